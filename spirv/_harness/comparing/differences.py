"""What two runs have left differently in their buffers, images and outputs."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy

from ..._analysis.types import VECTORS
from ..._execute.images import BoundImage
from ..._execute.resources import label_of
from ..._execute.rows import Array
from ..._execute.stages import describe
from ..._reflect.interface import InterfaceVariable
from ..._reflect.layout import Layout
from ..._reflect.members import Member
from ..._spirv import Error
from ..._vulkan.matching import cells_of
from .scalars import (
    Scalars,
    Tolerance,
    first_difference,
    plain_scalars,
    scalars_of_block,
    scalars_of_image,
)
from .sides import Place, Side


class Mismatch(NamedTuple):
    """In a resource it has a `place` and an `offset`, and else a `row` of the two `outputs`."""

    words: str
    values: tuple[Any, ...] = ()
    total: int = 1
    place: Place | None = None
    offset: int = 0
    row: int | None = None
    outputs: tuple[Column, ...] = ()


class Column(NamedTuple):
    """One scalar of an output, in each invocation."""

    output: InterfaceVariable
    suffix: str
    values: Array
    defined: Array


def in_resources(a: Side, b: Side, tolerance: Tolerance) -> Iterator[Mismatch]:
    """A side that doesn't write a resource leaves it as it was at the start."""
    for place, start in (b.start | a.start).items():
        left, right = a.contents.get(place, start), b.contents.get(place, start)
        writers = [side for side in (a, b) if place in side.contents]
        label = _label(writers[0], place)
        if len(left.data) != len(right.data):
            raise Error(f"{label} is of another kind in each module, so it can't be compared")
        views = [view for side in writers for view in _views(side, place)]
        views.sort(key=lambda view: view.dtype.kind != "f")
        views.append(plain_scalars("u1", len(start.data)))
        if found := first_difference(views, left, right, tolerance):
            words = f"{label} differs at {found.name}"
            yield Mismatch(words, found.values, found.total, place, found.offset)


def _label(side: Side, place: Place) -> str:
    bound, (slot, index) = side.prepared.bound, place
    if isinstance(slot, int):
        return f"the buffer at {slot:#x}"
    binding = next(binding for binding in bound.used if bound.place_of(binding) == slot)
    return f"{f'element {index} of ' * (len(bound.bound[slot]) > 1)}{label_of(binding)}"


def _views(side: Side, place: Place) -> Iterator[Scalars]:
    bound, (slot, index) = side.prepared.bound, place
    element, size = bound.bound[slot][index], len(side.start[place].data)
    if isinstance(element, BoundImage):
        yield from scalars_of_image(element)
    elif isinstance(slot, int):
        yield plain_scalars(_referenced_type(side), size)
    else:
        for binding in bound.used:
            if bound.place_of(binding) == slot:
                yield from scalars_of_block(binding.members, size)


def _referenced_type(side: Side) -> str:
    """Nothing says what lies at an address, unless all references lead to numbers of one type."""
    reflection = side.prepared.reflection
    blocks: list[Layout | Member] = [*reflection.bindings, *reflection.push_constants]
    targets: dict[int, Layout] = {}
    for block in blocks:
        blocks += block.members
        if isinstance(block, Member) and block.pointee and id(block.pointee) not in targets:
            targets[id(block.pointee)] = block.pointee
            blocks.append(block.pointee)
    views = (
        view
        for target in targets.values()
        for view in scalars_of_block(target.members, target.size + 1)
    )
    types = {view.dtype.str for view in views} - {"<u8"}  # which references to others are
    return types.pop() if len(types) == 1 else "u4"


def _flattened(
    values: Array, defined: Array, is_vector: bool, suffix: str = ""
) -> Iterator[tuple[str, Array, Array]]:
    if values.ndim > 1:
        for at in range(values.shape[1]):
            step = f".{'xyzw'[at]}" if is_vector and values.shape[1] <= 4 else f"[{at}]"
            yield from _flattened(values[:, at], defined[:, at], False, suffix + step)
    elif values.dtype.names is None:
        yield suffix, values, defined != 0
    else:
        for name in values.dtype.names:
            yield from _flattened(values[name], defined[name], False, f"{suffix}.member{name}")


def columns_of(side: Side) -> dict[object, Column]:
    """By location and component, or by built-in. An output that no code writes has none."""
    columns: dict[object, Column] = {}
    for output in side.prepared.entry.outputs:
        if not output.used:
            continue
        parts = list(_flattened(*side.rows_of(output), output.type.opcode in VECTORS))
        cells = cells_of(output)
        places = (
            cells[:: len(cells) // len(parts)]
            if parts and len(cells) >= len(parts)
            else range(len(parts))
        )
        for cell, part in zip(places, parts, strict=False):
            columns[output.built_in, output.index, cell] = Column(output, *part)
    return columns


def in_outputs(a: Side, b: Side, tolerance: Tolerance) -> Iterator[Mismatch]:
    left, right = columns_of(a), columns_of(b)
    found: dict[int, Mismatch] = {}  # by the Python id of an output
    for key, column in (right | left).items():
        label, pair = f"the output {describe(column.output)}", (left.get(key), right.get(key))
        if pair[0] is None or pair[1] is None:
            if column.defined.any():
                part = f"{column.suffix} of {label}" if column.suffix else label
                words = f"only {(a if pair[0] else b).name} writes {part}"
                found.setdefault(id(column.output), Mismatch(words))
            continue
        differs = (
            tolerance.separates(pair[0].values, pair[1].values) & pair[0].defined & pair[1].defined
        )
        if not differs.any():
            continue
        row, earlier = int(differs.argmax()), found.get(id(column.output))
        values = pair[0].values[row], pair[1].values[row]
        words = f"{label} differs{' at ' * bool(column.suffix)}{column.suffix}"
        mismatch = Mismatch(words, values, int(differs.sum()), row=row, outputs=(pair[0], pair[1]))
        found[id(column.output)] = (
            mismatch if earlier is None else earlier._replace(total=earlier.total + mismatch.total)
        )
    yield from found.values()


def in_discards(a: Side, b: Side) -> Iterator[Mismatch]:
    if (
        a.result.discarded is None
        or not (differs := a.result.discarded != b.result.discarded).any()
    ):
        return
    row = int(differs.argmax())
    name, pixel = (a if a.result.discarded.flat[row] else b).name, a.prepared.plan.locate(row)
    yield Mismatch(f"only {name} discards the pixel {pixel}", total=int(differs.sum()), row=row)


def lost_definitions(a: Side, b: Side) -> Iterator[str]:
    """What `a` defines and `b` doesn't. It isn't compared, but it may be a fault of `b`."""
    for place in a.contents.keys() & b.contents.keys():
        if (a.contents[place].defined > b.contents[place].defined).any():
            yield _label(a, place)
    left, right = columns_of(a), columns_of(b)
    is_kept = True if b.result.discarded is None else ~b.result.discarded.ravel()
    lost = [
        left[key].output
        for key in left
        if key in right and numpy.any((left[key].defined > right[key].defined) & is_kept)
    ]
    yield from dict.fromkeys(f"the output {describe(output)}" for output in lost)
