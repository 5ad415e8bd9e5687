"""What a run left: pictures for a fragment shader, and tables for the others."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from .._execute.images import Image
from .._execute.resources import label_of
from .._execute.result import Result
from .._support.tables import MAX_ROWS, Table
from . import pictures
from .annotated import spelt
from .markup import cut_note, folded, note, side_by_side, table, text

_SHOWN_ROWS = 16


def _pictures(run: Result, arrays: dict[str, Any]) -> list[str]:
    shape = (*run.discarded.shape, -1)
    reached = run.discarded | (True if run.covered is None else run.covered)
    gaps = pictures.Gaps(run.discarded, ~reached)
    outputs = {name: array.reshape(shape) for name, array in arrays.items() if array.size}
    shown = [
        part for name, values in outputs.items() for part in pictures.output(name, values, gaps)
    ]
    if run.depth is not None:
        shown.append(pictures.depth(run.depth, gaps))
    if run._blamed is not None and run._blamed.any():
        backdrop = next(iter(outputs.values()), run.discarded.reshape(shape))
        shown.append(pictures.blame(run._blamed, backdrop, gaps))
    return shown + ([] if run._costs is None else pictures.costs(run._costs))


def _cell(value: Any) -> str:
    def nested(part: Any) -> Any:
        return tuple(map(nested, part)) if isinstance(part, (list, tuple)) else part

    if isinstance(value, Mapping):
        return ", ".join(f"{key}: {_cell(part)}" for key, part in value.items())
    if getattr(value, "size", 1) > MAX_ROWS or (
        isinstance(value, list) and len(value) > _SHOWN_ROWS
    ):
        return f"{len(value):,} items: {', '.join(map(_cell, value[:4]))}, ..."
    return (
        ", ".join(map(_cell, value))
        if isinstance(value, list)
        else spelt(nested(value.tolist() if hasattr(value, "tolist") else value))
    )


def _rows(title: str, columns: dict[str, Any]) -> str:
    count = max(map(len, columns.values()))
    rows: list[tuple[object, ...]] = [
        (n, *(_cell(column[n]) for column in columns.values()))
        for n in range(min(count, _SHOWN_ROWS))
    ]
    shown = table(Table(title, ("index", *columns), rows))
    return f"<div>{shown}{cut_note(_SHOWN_ROWS, count, 'rows')}</div>"


def _resource(title: str, value: Any) -> str:
    if isinstance(value, Mapping):
        return table(
            Table(title, ("member", "value"), [(key, _cell(part)) for key, part in value.items()])
        )
    if isinstance(value, (bytes, bytearray)):
        starts = range(0, min(len(value), 16 * _SHOWN_ROWS), 16)
        lines = [value[at : at + 16].hex(" ", -4) for at in starts] or [""]
        return _rows(title, {"bytes": lines}) + note(f"{len(value):,} bytes")
    value = value.levels[0] if isinstance(value, Image) else value
    is_sequence = hasattr(value, "__len__") and getattr(value, "ndim", 1) > 0 and len(value) > 0
    return _rows(title, {"value": value if is_sequence else [value]})


def result(run: Result) -> str:
    arrays = {
        str(getattr(key, "name", key)): value
        for key, value in zip(run.outputs, run.outputs.values(), strict=True)
        if not isinstance(value, Mapping)
    }
    if run.discarded is not None:
        parts = _pictures(run, arrays)
    else:
        parts = [_rows("Outputs", arrays)] if arrays else []
    written = {
        run._resources.place_of(binding): label_of(binding)
        for binding in run._resources.used
        if binding.writes and binding.binding is not None
    }
    parts += [_resource(title, run[slot]) for slot, title in written.items()]
    lines = "\n".join(run.printed[:MAX_ROWS])
    printed = (
        folded(
            "Printed",
            f"<pre>{text(lines, 20_000)}</pre>" + cut_note(MAX_ROWS, len(run.printed), "lines"),
            True,
        )
        if lines
        else ""
    )
    return (side_by_side(parts) if parts else note("The shader wrote nothing.")) + printed
