"""A block's bytes as a grid, with the padding hatched."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from .._analysis.types import MATRIX, scalar_size, without_arrays
from .._reflect.layout import Layout
from .._reflect.members import Member
from .markup import note, text

_ROW = 16
_MAX_ROWS = 48
_MAX_FIELDS = 4000
_HUES = 5
# An array of more than _SHORT_ARRAY elements shows _FIRST_ELEMENTS, and the rest as one run.
_SHORT_ARRAY = 4
_FIRST_ELEMENTS = 2


class _Run(NamedTuple):
    """Bytes that belong together. `endless` marks the rest of a runtime array."""

    start: int
    stop: int
    name: str
    style: str
    endless: bool = False


class _Place(NamedTuple):
    """A member, or an element `depth` arrays into it."""

    member: Member
    start: int
    name: str
    hue: int
    depth: int = 0


def _parts(place: _Place) -> Iterator[_Place | _Run]:
    member, start, name, hue, depth = place
    type, name, style = without_arrays(member.type), name[-200:], f"sv-hue{hue % _HUES}"
    if depth < len(member.dims):
        stride, length = member.array_strides[depth], member.dims[depth]
        shown = _FIRST_ELEMENTS if length is None or length > _SHORT_ARRAY else length
        for n in range(shown):
            yield _Place(member, start + n * stride, f"{name}[{n}]", hue, depth + 1)
        rest = start + shown * stride
        if length is None:
            stop = rest + (-rest % _ROW or _ROW)
            yield _Run(rest, stop, f"{name}[{shown}] and on", f"{style} sv-rest", endless=True)
        elif length > shown:
            stop = start + length * stride
            yield _Run(rest, stop, f"{name}[{shown}] to [{length - 1}]", f"{style} sv-rest")
    elif member.members:
        for n, inner in enumerate(member.members):
            yield _Place(inner, start + inner.offset, f"{name}.{inner.name or n}", hue + n)
    elif type.opcode == MATRIX and type.element:
        shape = type.count or 0, type.element.count or 0
        major, minor = reversed(shape) if member.row_major else shape
        for n in range(min(major, _ROW)):
            at = start + n * (member.matrix_stride or 0)
            label = f"{name} {'row' if member.row_major else 'column'} {n}"
            yield _Run(at, at + minor * scalar_size(type), label, style)
    else:
        yield _Run(start, start + scalar_size(type) * (type.count or 1), name, style)


def _fields(members: list[Member]) -> Iterator[_Run]:
    """Scalars, vectors and the rests of arrays, by offset within each struct."""

    def last_first(parts: Iterator[_Place | _Run]) -> list[_Place | _Run]:
        return sorted(parts, key=lambda part: part.start)[::-1]

    pending = last_first(_Place(m, m.offset, m.name or f"[{n}]", n) for n, m in enumerate(members))
    while pending:
        part = pending.pop()
        if isinstance(part, _Run):
            yield part
        else:
            # An empty run for each step, so that arrays of nothing count towards the limit too.
            yield _Run(part.start, part.start, "", "")
            pending += last_first(_parts(part))


def _runs(block: Layout) -> tuple[list[_Run], bool]:
    """Fields and the padding between them, without overlaps, and whether those are all."""
    fields = list(islice(_fields(block.members), _MAX_FIELDS))
    complete = len(fields) < _MAX_FIELDS
    end = max(member.offset + member.size for member in block.members) if complete else 0
    at, runs = fields[0].start // _ROW * _ROW if fields else 0, []
    for field in [*sorted(fields), _Run(end, end, "", "")]:
        for run in (_Run(at, field.start, "padding", "sv-padding"), field):
            if run.stop > at:
                runs.append(run._replace(start=at))
                at = run.stop
    return runs, complete


def _cells(run: _Run) -> Iterator[tuple[int, str]]:
    """The offset and the markup of each cell. Whole rows of one run share a cell."""
    extent = f"from byte {run.start}" if run.endless else f"bytes {run.start} to {run.stop - 1}"
    title = text(f"{run.name}: {extent}", 300)
    at = run.start
    while at < run.stop:
        width = min(run.stop - at, _ROW - at % _ROW)
        size = (run.stop - at) // _ROW * _ROW if width == _ROW else width
        label = (
            "padding"
            if run.style == "sv-padding" and width >= 4
            else ""
            if run.style == "sv-padding"
            else run.name[-80:]
        )
        if size > _ROW:
            label = f"{label or run.name}: {run.stop - run.start:,} bytes"
        attributes = f'class="{run.style}" colspan="{width}" title="{title}"'
        yield at, f"<td {attributes}><bdi>{text(label or '-')}</bdi></td>"
        at += size


def byte_map(block: Layout) -> str:
    runs, complete = _runs(block)
    cells, rows = [], 0
    for at, cell in (cell for run in runs for cell in _cells(run)):
        if at % _ROW == 0:
            if rows == _MAX_ROWS:
                complete = False
                break
            cells.append(f'</tr><tr><td class="sv-offset">{at}</td>')
            rows += 1
        cells.append(cell)
    ending = "" if complete else note(f"Cut off: the first {rows} rows.")
    ruler = "".join(f'<th colspan="4">+{at}</th>' for at in range(0, _ROW, 4))
    return f'<table class="sv-map"><tr><th></th>{ruler}{"".join(cells)}</tr></table>{ending}'
