"""Made-up bytes for buffers and push constants, and for all that their pointers lead to."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy

from .._analysis.types import MATRIX, POINTERS, STRUCT, Type, without_arrays
from .._reflect.dtypes import scalar_dtype
from .._reflect.layout import Layout
from .._reflect.members import Member
from .._spirv import Error, stored_axes
from .input_numbers import Array, Place, fractions, near_identity, numbers

MAX_BYTES = 1 << 28
_GENEROUS_BYTES = 1 << 20
_TARGETS_OF_A_MEMBER = 4
_MAX_DEPTH = 4
_MAX_TARGETS = 256

# A length, which is None for a runtime array, and a stride.
Axis = tuple[int | None, int]


class _Leaf(NamedTuple):
    """A member that is no struct, in all elements of the arrays around it."""

    member: Member
    scalar: Type
    offset: int
    axes: tuple[Axis, ...]


def _leaves(members: list[Member], start: int = 0, outer: tuple[Axis, ...] = ()) -> Iterator[_Leaf]:
    for member in members:
        type, axes = stored_axes(member)
        if type.opcode == STRUCT:
            yield from _leaves(member.members, start + member.offset, (*outer, *axes))
        else:
            yield _Leaf(member, type, start + member.offset, (*outer, *axes))


class Blocks:
    """Makes the blocks of one run. `targets` has what their pointers lead to, by address."""

    def __init__(self, invocations: int) -> None:
        self.invocations = invocations
        self.targets: dict[int, Array] = {}
        self._addresses: dict[Place, int] = {}
        self._wanted: dict[Place, list[Layout]] = {}
        self._pending: deque[tuple[Place, int]] = deque()
        self._spent = 0

    def make(self, layouts: Sequence[Layout], place: Place) -> Array:
        """Bytes that suit each of the layouts. Where they disagree, the first wins."""
        data = self._block(layouts, place, 0)
        while self._pending:
            target, depth = self._pending.popleft()
            layouts = self._wanted.pop(target)
            self.targets[self._addresses[target]] = self._block(layouts, target, depth)
        return data

    def _block(self, layouts: Sequence[Layout], place: Place, depth: int) -> Array:
        parts = [_parts_of(layout) for layout in layouts]
        size = max(map(self._size, layouts, parts))
        self._spent += size
        if self._spent > MAX_BYTES:
            raise Error(f"random inputs are limited to {MAX_BYTES >> 20} MiB of buffers")
        data = numpy.zeros(size, "u1")
        for leaves in reversed(parts):
            for leaf in leaves:
                if (view := _view(data, leaf)) is not None:
                    view[...] = self._values(leaf, view.shape, (*place, leaf.offset), depth)
        return data

    def _size(self, layout: Layout, leaves: list[_Leaf]) -> int:
        size = layout._extent
        for leaf in leaves:
            for length, stride in leaf.axes[:1]:
                if length is None:
                    generous = min(
                        max(1024, 16 * self.invocations), _GENEROUS_BYTES // (stride or 1)
                    )
                    start = 0 if layout.stride else layout.members[-1].offset
                    size = max(size, start + stride * max(generous, 4))
        return size

    def _values(self, leaf: _Leaf, shape: tuple[int, ...], place: Place, depth: int) -> Array:
        drawn = fractions(place, shape)
        if leaf.scalar.opcode in POINTERS:
            count = min(drawn.size, 1 if depth else _TARGETS_OF_A_MEMBER)
            addresses = [self._address(leaf.member, (*place, n), depth + 1) for n in range(count)]
            return numpy.resize(numpy.array(addresses, "u8"), shape)
        if without_arrays(leaf.member.type).opcode == MATRIX:
            return near_identity(drawn)
        return numbers(leaf.scalar, drawn, 1, 3)

    def _address(self, pointer: Member, place: Place, depth: int) -> int:
        """Null ends a chain, as it does a real list or tree."""
        if pointer.pointee is None:
            return 0
        if place not in self._addresses:
            if depth > _MAX_DEPTH or (depth > 1 and len(self._addresses) >= _MAX_TARGETS):
                return 0
            self._addresses[place] = len(self._addresses) + 1 << 32
            self._pending.append((place, depth))
        self._wanted.setdefault(place, []).insert(0, pointer.pointee)
        return self._addresses[place]


def _parts_of(layout: Layout) -> list[_Leaf]:
    """What a pointer can index is laid out as a runtime array."""
    is_open = any(None in member.dims for member in layout.members)
    outer = ((None, layout.stride),) if layout.stride and not is_open else ()
    return list(_leaves(layout.members, 0, outer))


def _view(data: Array, leaf: _Leaf) -> Array | None:
    """A runtime array gets all the elements that fit."""
    dtype = scalar_dtype(leaf.scalar).newbyteorder("<")
    fixed = sum((length - 1) * stride for length, stride in leaf.axes if length)
    room = len(data) - leaf.offset - fixed - dtype.itemsize
    if room < 0:
        return None
    shape = []
    for length, stride in leaf.axes:
        shape.append(room // max(stride, 1) + 1 if length is None else length)
        room = 0 if length is None else room
    return numpy.ndarray(shape, dtype, data, leaf.offset, [stride for _, stride in leaf.axes])
