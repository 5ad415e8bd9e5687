"""The forms that an object can ask for through `_support/display_hook.py`."""

from __future__ import annotations

from .._analysis.control_flow import CallGraph, Function
from .._execute.observations import Trace, TraceEntry
from .._spirv import Error
from .._support.tables import format_table
from . import graphs, traces, views
from .markup import note, page
from .tables import tables_of


def html(value: object) -> str | None:
    """None for a list of something that has no view."""
    try:
        body = views.view(value)
    except Error as error:
        body = note(f"Can't be shown: {error}")
    return None if body is None else page(body)


def dot(value: Function | CallGraph) -> str:
    return graphs.to_dot(
        graphs.of_function(value) if isinstance(value, Function) else graphs.of_calls(value)
    )


def plain(value: object) -> str:
    if isinstance(value, Trace):
        return traces.plain(value)
    if isinstance(value, TraceEntry):
        return traces.plain_entry(value)
    tables = [format_table(table) for table in tables_of(value) if table.rows]
    return "\n\n".join(tables) or (
        repr(list(value)) if isinstance(value, list) else "No entry points or resources"
    )
