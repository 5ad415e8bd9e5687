"""The forms that an object can ask for through `_support/display_hook.py`."""

from __future__ import annotations

from .._analysis.control_flow import CallGraph, Function
from .._reflect.reflection import Reflection
from .._spirv import Error
from . import graphs, summary, views
from .markup import note, page


def html(value: object) -> str | None:
    """None for a graph that only Mermaid can draw here."""
    try:
        body = views.view(value)
    except Error as error:
        body = note(f"Can't be shown: {error}")
    return None if body is None else page(body)


def markdown(value: object) -> str | None:
    """A graph for the notebook to draw, where Graphviz can't."""
    if not isinstance(value, (Function, CallGraph)):
        return None
    try:
        graph, cut = graphs.shortened(value)
    except Error:
        return None  # the HTML gives the reason
    return f"```mermaid\n{graphs.to_mermaid(graph)}```\n{cut}" if graph.nodes else None


def dot(value: Function | CallGraph) -> str:
    return graphs.to_dot(
        graphs.of_function(value) if isinstance(value, Function) else graphs.of_calls(value)
    )


def plain(value: Reflection) -> str:
    return summary.describe_reflection(value)
