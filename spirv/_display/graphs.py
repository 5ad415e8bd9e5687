"""Control flow and calls as graphs, in Graphviz's language, Mermaid's, and SVG."""

from __future__ import annotations

import re
import shutil
import subprocess
from collections.abc import Iterator
from typing import NamedTuple

from .._analysis.control_flow import Block, CallGraph, Function
from .._support.escaping import printable
from ..enums import Op

MAX_NODES = 120
_MAX_EDGES = 400
_MAX_CASES = 4
_DOT_SECONDS = 5
_DOT_STYLES = {
    "": "",
    "loop": ", penwidth=2, color=darkorange3",
    "selection": ", penwidth=2, color=royalblue",
    "back": ", color=darkorange3",
    "merge": ", style=dashed, color=royalblue",
    "continue": ", style=dotted, color=darkorange3",
}
_MERMAID_STYLES = {"loop": "stroke:#d9822b", "selection": "stroke:#2f81f7"}


class Node(NamedTuple):
    id: int
    lines: tuple[str, ...]
    role: str = ""


class Edge(NamedTuple):
    source: int
    target: int
    role: str = ""
    label: str = ""


class Graph(NamedTuple):
    name: str
    nodes: list[Node]
    edges: list[Edge]
    sideways: bool = False


def _name(function: Function) -> str:
    return (function.name or f"%{function.id}")[:200]


def _block_node(block: Block) -> Node:
    role = "loop" if block.continue_target else "selection" if block.merge else ""
    count = block._span.stop - block._span.start
    title = f"%{block.id} {(block.function._module.name(block.id) or role)[:200]}".rstrip()
    return Node(block.id, (title, f"{count} instructions, {block.terminator.opname}"), role)


def _conditions(block: Block) -> dict[int, str]:
    """When each successor is taken, if the block has a choice."""
    end = block.terminator
    if len(block.successors) < 2 or end.opcode not in (Op.OpBranchConditional, Op.OpSwitch):
        return {}
    _, first, *rest = end.operands
    if end.opcode == Op.OpBranchConditional:
        return {first: "true", rest[0]: "false"}
    cases = {first: ["default"]}
    for value, target in zip(rest[::2], rest[1::2], strict=False):
        cases.setdefault(target, []).append(str(value))
    return {
        target: ", ".join(values[:_MAX_CASES]) + ", ..." * (len(values) > _MAX_CASES)
        for target, values in cases.items()
    }


def _block_edges(block: Block) -> Iterator[Edge]:
    labels = _conditions(block)
    for to in block.successors:
        yield Edge(block.id, to.id, "back" if to.dominates(block) else "", labels.get(to.id, ""))
    for role, target in (("merge", block.merge), ("continue", block.continue_target)):
        if target:
            yield Edge(block.id, target.id, role, role)


def of_function(function: Function, limit: int | None = None) -> Graph:
    blocks = function.blocks[:limit]
    edges = [edge for block in blocks for edge in _block_edges(block)]
    return Graph(_name(function), list(map(_block_node, blocks)), edges)


def _callers_with_callees(graph: CallGraph, limit: int) -> list[Function]:
    """A library's first functions may call nothing, which would leave a graph without edges."""
    chosen: dict[Function, None] = {}
    for function in graph.functions:
        if len(chosen) >= limit:
            break
        if function.callees:
            chosen |= dict.fromkeys([function, *function.callees])
    return list(chosen | dict.fromkeys(graph.functions[:limit]))[:limit]


def of_calls(graph: CallGraph, limit: int | None = None) -> Graph:
    functions = graph.functions
    if limit is not None and len(functions) > limit:
        functions = _callers_with_callees(graph, limit)
    nodes = [Node(function.id, (_name(function),)) for function in functions]
    edges = [Edge(function.id, callee.id) for function in functions for callee in function.callees]
    return Graph("calls", nodes, edges, sideways=True)


def shortened(value: Function | CallGraph) -> tuple[Graph, str]:
    """As much of the graph as is worth drawing, and a note if that isn't all."""
    if isinstance(value, Function):
        graph, total = of_function(value, MAX_NODES), len(value.blocks)
    else:
        graph, total = of_calls(value, MAX_NODES), len(value.functions)
    shown = {node.id for node in graph.nodes}
    edges = [edge for edge in graph.edges if edge.target in shown][:_MAX_EDGES]
    cut = total > MAX_NODES or len(edges) < len(graph.edges)
    note = f"Cut off: {len(shown)} of {total:,} nodes and {len(edges)} edges. to_dot() has all."
    return graph._replace(edges=edges), note if cut else ""


def _quoted(*lines: str) -> str:
    """Graphviz reads backslash escapes and HTML entities in a label."""
    text = "\n".join(map(printable, lines)).replace("\\", "\\\\").replace('"', '\\"')
    return '"' + text.replace("&", "&amp;").replace("\n", "\\n") + '"'


def to_dot(*graphs: Graph) -> str:
    """One digraph. Several graphs become its clusters."""
    font = 'fontname="Helvetica,Arial,sans-serif", fontsize=10'
    sideways = any(graph.sideways for graph in graphs)
    spacing = "rankdir=LR, nodesep=0.1" if sideways else "ranksep=0.3"
    lines = [
        "digraph {",
        f"  graph [{font}, {spacing}];",
        f"  node [{font}, shape=box, style=rounded, height=0.3];",
        f"  edge [{font}, arrowsize=0.7];",
    ]
    for number, graph in enumerate(graphs):
        body = [
            f'  {n.id} [label={_quoted(*n.lines)}, class="{n.role}"{_DOT_STYLES[n.role]}];'
            for n in graph.nodes
        ]
        for source, target, role, label in graph.edges:
            parts = [f'class="{role}"{_DOT_STYLES[role]}'] if role else []
            parts += [f'label=" {label} "'] if label else []
            attributes = f" [{', '.join(parts)}]" if parts else ""
            body.append(f"  {source} -> {target}{attributes};")
        if len(graphs) > 1:
            body = [
                f"  subgraph cluster_{number} {{",
                f"  label={_quoted(graph.name)};",
                *body,
                "  }",
            ]
        lines += body
    return "\n".join([*lines, "}\n"])


def to_mermaid(graph: Graph) -> str:
    lines = ["flowchart LR" if graph.sideways else "flowchart TD"]
    for node in graph.nodes:
        # An entity code for all but letters and digits keeps names from being read as syntax.
        safe = (
            re.sub(r"[^A-Za-z0-9 ]", lambda c: f"#{ord(c[0])};", printable(line))
            for line in node.lines
        )
        lines.append(f'  n{node.id}("{"<br>".join(safe)}")')
        if node.role:
            lines.append(f"  style n{node.id} {_MERMAID_STYLES[node.role]},stroke-width:3px")
    for source, target, role, label in graph.edges:
        arrow = {"": "-->", "back": "==>"}.get(role, "-.->") + (f"|{label}|" if label else "")
        lines.append(f"  n{source} {arrow} n{target}")
    return "\n".join(lines) + "\n"


def to_svg(graph: Graph) -> str | None:
    """None without a working Graphviz."""
    dot = shutil.which("dot")
    if dot is None:
        return None
    command = [dot, "-Tsvg", "-Gbgcolor=transparent"]
    try:
        result = subprocess.run(
            command,
            input=to_dot(graph),
            capture_output=True,
            encoding="utf-8",
            timeout=_DOT_SECONDS,
            check=True,
        )
    except (OSError, subprocess.SubprocessError):
        return None
    # Graphviz numbers its elements alike in every picture, and a page's ids must be unique.
    svg = re.sub(r'<g id="[^"]*"', "<g", result.stdout[result.stdout.find("<svg") :])
    # Its titles would show as tooltips, and only repeat the ids.
    return re.sub(r"<title>.*?</title>|<!--.*?-->", "", svg)
