"""A block's bytes as a grid, with the padding hatched."""

from __future__ import annotations

from typing import NamedTuple

from ..datatypes import MATRIX, without_arrays
from ..layout import Layout, Member, scalar_size
from .markup import cut_note, text

_ROW = 16
_MAX_BYTES = 384
_MAX_STEPS = 4000
_HUES = 5
_RUNTIME_ELEMENTS = 2


class _Field(NamedTuple):
    start: int
    stop: int
    name: str
    hue: int


def _fields(members: list[Member], limit: int) -> list[_Field]:
    """The scalars and vectors that start before `limit`."""
    found = []
    pending = [
        (member, member.offset, member.name or f"[{n}]", 0, n) for n, member in enumerate(members)
    ][::-1]
    for _ in range(_MAX_STEPS):
        if not pending:
            break
        member, start, name, depth, hue = pending.pop()
        type, name = without_arrays(member.type), name[-200:]
        if start >= limit:
            continue
        if depth < len(member.dims):
            stride, length = member.array_strides[depth], member.dims[depth]
            count = min(_RUNTIME_ELEMENTS if length is None else length, _MAX_BYTES)
            pending += [
                (member, start + n * stride, f"{name}[{n}]", depth + 1, hue)
                for n in reversed(range(count))
            ]
        elif member.members:
            inner = enumerate(member.members[:_MAX_BYTES])
            pending += [
                (m, start + m.offset, f"{name}.{m.name or n}", 0, hue + n) for n, m in inner
            ][::-1]
        elif type.opcode == MATRIX and type.element:
            shape = type.count or 0, type.element.count or 0
            major, minor = reversed(shape) if member.row_major else shape
            for n in range(min(major, _ROW)):
                at = start + n * (member.matrix_stride or 0)
                label = f"{name} {'row' if member.row_major else 'column'} {n}"
                found.append(_Field(at, at + minor * scalar_size(type), label, hue))
        else:
            found.append(_Field(start, start + scalar_size(type) * (type.count or 1), name, hue))
    return sorted(found)


def byte_map(block: Layout) -> str:
    first = min((member.offset for member in block.members), default=0) // _ROW * _ROW
    limit, at, cells = first + _MAX_BYTES, first, []

    def fill(stop: int, style: str, name: str) -> None:
        nonlocal at
        title = text(f"{name}: bytes {at} to {stop - 1}", 300)
        while at < min(stop, limit):
            if at % _ROW == 0:
                cells.append(f'<div class="sv-offset">{at}</div>')
            width = min(stop - at, _ROW - at % _ROW)
            label = "" if style == "sv-padding" else text(name, 80)
            attributes = f'class="{style}" style="grid-column:span {width}" title="{title}"'
            cells.append(f"<div {attributes}>{label}</div>")
            at += width

    for field in _fields(block.members, limit):
        fill(field.start, "sv-padding", "padding")
        fill(field.stop, f"sv-hue{field.hue % _HUES}", field.name)
    end = max((member.offset + member.size for member in block.members), default=0)
    fill(end, "sv-padding", "padding")
    return f'<div class="sv-map">{"".join(cells)}</div>' + cut_note(limit, end, "bytes")
