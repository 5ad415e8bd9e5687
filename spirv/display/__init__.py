"""Static HTML and SVG for notebooks. Objects reach this through `showing.Displayable`."""

from __future__ import annotations

from ..flow import CallGraph, Function
from . import graphs, views
from .markup import page


def html(value: object) -> str | None:
    """None for a graph that only Mermaid can draw here."""
    body = views.view(value)
    return None if body is None else page(body)


def markdown(value: object) -> str | None:
    """A graph for the notebook to draw, where Graphviz can't."""
    if not isinstance(value, (Function, CallGraph)):
        return None
    graph, note = graphs.shortened(value)
    return f"```mermaid\n{graphs.to_mermaid(graph)}```\n{note}"
