"""Control flow and calls as graphs, in Graphviz's language and in SVG."""

from __future__ import annotations

import re
import shutil
import subprocess
from collections.abc import Iterator
from typing import NamedTuple

from .._analysis.control_flow import Block, CallGraph, Function
from .._support.escaping import printable
from ..enums import Op
from .blocks import Describer

# A larger graph would have to shrink until it can't be read.
MAX_NODES = 24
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


def _block_node(block: Block, describer: Describer) -> Node:
    role = "loop" if block.continue_target else "selection" if block.merge else ""
    title = f"%{block.id} {(block.function._module.name(block.id) or role)[:200]}".rstrip()
    return Node(block.id, (title, describer.work(block), *describer.source(block, 40)), role)


def conditions(block: Block) -> dict[int, str]:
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
    labels = conditions(block)
    for to in block.successors:
        yield Edge(block.id, to.id, "back" if to.dominates(block) else "", labels.get(to.id, ""))
    for role, target in (("merge", block.merge), ("continue", block.continue_target)):
        if target:
            yield Edge(block.id, target.id, role, role)


def of_function(function: Function) -> Graph:
    describer = Describer(function)
    edges = [edge for block in function.blocks for edge in _block_edges(block)]
    return Graph(
        _name(function), [_block_node(block, describer) for block in function.blocks], edges
    )


def of_calls(graph: CallGraph) -> Graph:
    functions = graph.functions
    nodes = [Node(function.id, (_name(function),)) for function in functions]
    edges = [Edge(function.id, callee.id) for function in functions for callee in function.callees]
    return Graph("calls", nodes, edges, sideways=True)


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
