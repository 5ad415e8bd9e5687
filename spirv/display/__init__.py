"""Static HTML and SVG for notebooks. Objects reach this through `showing.Displayable`."""

from __future__ import annotations

from .._spirv import Error
from ..flow import CallGraph, Function
from . import graphs, views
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
