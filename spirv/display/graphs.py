"""Control flow and calls as graphs, in Graphviz's language, Mermaid's, and SVG."""

from __future__ import annotations

import re
import shutil
import subprocess
from typing import NamedTuple

from ..flow import Block, CallGraph, Function
from ..showing import printable

MAX_NODES = 120
_MAX_EDGES = 400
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


class Graph(NamedTuple):
    name: str
    nodes: list[Node]
    edges: list[Edge]


def _name(function: Function) -> str:
    return (function.name or f"%{function.id}")[:200]


def _block_node(block: Block) -> Node:
    role = "loop" if block.continue_target else "selection" if block.merge else ""
    count = block._span.stop - block._span.start
    title = f"%{block.id} {(block.function._module.name(block.id) or role)[:200]}".rstrip()
    return Node(block.id, (title, f"{count} instructions, {block.terminator.opname}"), role)


def of_function(function: Function, limit: int | None = None) -> Graph:
    edges, blocks = [], function.blocks[:limit]
    for block in blocks:
        edges += [
            Edge(block.id, s.id, "back" if s.dominates(block) else "") for s in block.successors
        ]
        for role, target in (("merge", block.merge), ("continue", block.continue_target)):
            edges += [Edge(block.id, target.id, role)] if target else []
    return Graph(_name(function), list(map(_block_node, blocks)), edges)


def of_calls(graph: CallGraph, limit: int | None = None) -> Graph:
    functions = graph.functions[:limit]
    edges = [Edge(function.id, callee.id) for function in functions for callee in function.callees]
    return Graph("calls", [Node(function.id, (_name(function),)) for function in functions], edges)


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
    safe = (re.sub(r'["\\]', r"\\\g<0>", printable(line)).replace("&", "&amp;") for line in lines)
    return '"' + "\\n".join(safe) + '"'


def to_dot(*graphs: Graph) -> str:
    """One digraph. Several graphs become its clusters."""
    font = 'fontname="Helvetica,Arial,sans-serif", fontsize=10'
    lines = [
        "digraph {",
        f"  graph [{font}, ranksep=0.3];",
        f"  node [{font}, shape=box, style=rounded, height=0.3];",
        f"  edge [{font}, arrowsize=0.7];",
    ]
    for number, graph in enumerate(graphs):
        body = [
            f'  {n.id} [label={_quoted(*n.lines)}, class="{n.role}"{_DOT_STYLES[n.role]}];'
            for n in graph.nodes
        ]
        for source, target, role in graph.edges:
            label = f', label=" {role}"' if role in ("merge", "continue") else ""
            attributes = f' [class="{role}"{_DOT_STYLES[role]}{label}]' if role else ""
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
    lines = ["flowchart TD"]
    for node in graph.nodes:
        # An entity code for all but letters and digits keeps names from being read as syntax.
        safe = (
            re.sub(r"[^A-Za-z0-9 ]", lambda c: f"#{ord(c[0])};", printable(line))
            for line in node.lines
        )
        lines.append(f'  n{node.id}("{"<br>".join(safe)}")')
        if node.role:
            lines.append(f"  style n{node.id} {_MERMAID_STYLES[node.role]},stroke-width:3px")
    for source, target, role in graph.edges:
        arrow = f"-.->|{role}|" if role in ("merge", "continue") else "==>" if role else "-->"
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
    return re.sub(r'<g id="[^"]*"', "<g", result.stdout[result.stdout.find("<svg") :])
