"""Made-up bytes for buffers and push constants, and for all that their pointers lead to."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby, islice
from typing import NamedTuple

import numpy

from .._analysis.types import (
    FLOAT,
    MATRIX,
    POINTERS,
    STRUCT,
    VECTORS,
    Type,
    scalar_size,
    without_arrays,
)
from .._reflect.dtypes import scalar_dtype
from .._reflect.layout import Layout
from .._reflect.members import Member
from .._spirv import Error, stored_axes
from .input_numbers import (
    Array,
    Place,
    floats,
    fractions,
    integers,
    near_identity,
    numbers,
    shortened,
)
from .input_ranges import Ranges
from .input_roles import Path, Roles

_MAX_BYTES = 1 << 28
_MAX_MEMBERS = 1 << 16
_TARGETS_OF_A_MEMBER = 4
_MAX_DEPTH = 8
_MAX_TARGETS = 4096  # halved at each depth, so that a tree leaves some for other pointers
_LARGE_BLOCKS = 16  # those after them get shorter runtime arrays
_PERIOD = 4093  # after which a long array repeats. No usual stride is a multiple of it

# A length, which is None for a runtime array, and a stride.
Axis = tuple[int | None, int]


class Block(NamedTuple):
    layout: Layout
    roles: Roles  # those of its module


class _Leaf(NamedTuple):
    """A member that is no struct, in all elements of the arrays around it."""

    member: Member
    scalar: Type
    offset: int
    axes: tuple[Axis, ...]
    path: Path
    is_matrix: bool
    rank: tuple[int, int]  # its place in a run of members of one type, and that run's length

    @property
    def is_parameter(self) -> bool:
        return len(self.axes) == (self.member.type.opcode in VECTORS)


class Blocks:
    """Makes the blocks of one run. `targets` has what their pointers lead to, by address."""

    def __init__(self, ranges: Ranges, invocations: int) -> None:
        self.ranges, self.invocations = ranges, invocations
        self.targets: dict[int, bytes] = {}
        self._addresses: dict[Place, int] = {}
        self._wanted: dict[Place, list[Block]] = {}
        self._pending: deque[tuple[Place, int]] = deque()
        self._bytes = self._members = 0

    def make(self, blocks: Sequence[Block], place: Place) -> bytes:
        """Bytes that suit each of the blocks. Where they disagree, the first wins."""
        data = self._block(blocks, place, 0)
        while self._pending:
            target, depth = self._pending.popleft()
            wanted = self._wanted.pop(target)
            self.targets[self._addresses[target]] = self._block(wanted, target, depth)
        return data

    def _block(self, blocks: Sequence[Block], place: Place, depth: int) -> bytes:
        parts = [list(islice(_leaves_of(block.layout), _MAX_MEMBERS + 1)) for block in blocks]
        size = max(self._size(b.layout, leaves) for b, leaves in zip(blocks, parts, strict=True))
        self._bytes += size
        self._members += max(map(len, parts))
        if self._bytes > _MAX_BYTES or self._members > _MAX_MEMBERS:
            raise Error(
                f"random inputs are limited to {_MAX_BYTES >> 20} MiB of buffers, "
                f"with {_MAX_MEMBERS:,} members"
            )
        data = numpy.zeros(size, "u1")
        for block, leaves in reversed(list(zip(blocks, parts, strict=True))):
            for leaf in leaves:
                if (view := _view(data, leaf)) is not None:
                    shape = (min(len(view), _PERIOD), *view.shape[1:]) if view.ndim else ()
                    made = self._values(leaf, block.roles, shape, (*place, leaf.offset), depth)
                    _repeat(made, view)
        return data.tobytes()

    def _size(self, layout: Layout, leaves: list[_Leaf]) -> int:
        is_early = self._bytes < _LARGE_BLOCKS * self.ranges.array_bytes
        size = layout._extent
        for length, stride in {leaf.axes[0] for leaf in leaves if leaf.axes}:
            if length is None and stride:
                least = max(64, self.invocations * (4 if stride <= 16 else 1))
                count = max(least, min(self.ranges.array_bytes * is_early // stride, 1 << 18))
                start = 0 if _is_indexed(layout) else layout.members[-1].offset
                size = max(size, start + stride * max(1, min(count, (1 << 24) // stride)))
        return size

    def _values(
        self, leaf: _Leaf, roles: Roles, shape: tuple[int, ...], place: Place, depth: int
    ) -> Array:
        scalar, ranges = leaf.scalar, self.ranges
        if scalar.opcode in POINTERS:
            return self._pointers(leaf.member.pointee, roles, shape, place, depth)
        if scalar.opcode == FLOAT:
            return _floats(leaf, fractions(place, shape))
        width = (scalar.width or 32) // 8
        if leaf.path in roles.addresses and width == 8:
            return self._pointers(roles.addresses[leaf.path], roles, shape, place, depth)
        if leaf.path in roles.addresses and width == 4 and shape[-1:] == (2,):
            whole = self._pointers(roles.addresses[leaf.path], roles, shape[:-1], place, depth)
            return whole[..., None].view("<u4")
        if (packed := roles.packed.get(leaf.path)) and width >= int(packed[1]):
            drawn = fractions(place, (*shape, width // int(packed[1])))
            parts = integers(drawn, 0, 255) if packed == "u1" else floats(drawn)
            return parts.astype(f"<{packed}").view(f"<u{width}")[..., 0]
        if leaf.path in roles.counters:
            return numpy.zeros(shape, "u1")
        drawn = fractions(place, shape)
        if not leaf.is_parameter:
            return numbers(scalar, drawn, ranges.least, ranges.most_datum)
        if not ranges.size:
            return numbers(scalar, drawn, ranges.least, ranges.most)
        risen = (ranges.size + 1) // 2 + leaf.rank[0] if ranges.sizes_rise else ranges.size
        return numpy.full(shape, min(risen, ranges.size))

    def _pointers(
        self, target: Layout | None, roles: Roles, shape: tuple[int, ...], place: Place, depth: int
    ) -> Array:
        """Those of one array share a few targets."""
        if target and roles.makes_pointers and not target.stride:
            target = replace(target, stride=target.size)
        count = min(math.prod(shape), 1 if depth else _TARGETS_OF_A_MEMBER)
        addresses = [
            self._address(Block(target, roles), (*place, n), depth + 1) if target else 0
            for n in range(count)
        ]
        return numpy.resize(numpy.array(addresses, "<u8"), shape)

    def _address(self, target: Block, place: Place, depth: int) -> int:
        """Null ends a chain, as it does a real list or tree."""
        if place not in self._addresses:
            if depth > _MAX_DEPTH or (depth > 1 and len(self._addresses) >= _MAX_TARGETS >> depth):
                return 0
            self._addresses[place] = (len(self._addresses) + 1) << 32
            self._pending.append((place, depth))
        self._wanted.setdefault(place, []).insert(0, target)
        return self._addresses[place]


def _floats(leaf: _Leaf, drawn: Array) -> Array:
    """Neighbours of one type rise, since a pair of limits has the lower one first."""
    if leaf.scalar._detail is not None:
        return numbers(leaf.scalar, drawn)
    if leaf.is_matrix:
        return near_identity(drawn)
    at, count = leaf.rank if leaf.is_parameter else (0, 1)
    made = floats((at + drawn) / count)
    return shortened(made) if without_arrays(leaf.member.type).opcode in VECTORS else made


def _repeat(values: Array, view: Array) -> None:
    if not view.ndim:
        view[...] = values
        return
    for start in range(0, len(view), len(values)):
        part = view[start : start + len(values)]
        part[...] = values[: len(part)]
        values = view[: len(values)]  # which needs no conversion


def _is_indexed(layout: Layout) -> bool:
    """Whether it is the target of a pointer that can step to the next one."""
    return bool(layout.stride) and not any(None in member.dims for member in layout.members)


def _leaves_of(layout: Layout) -> Iterator[_Leaf]:
    outer = ((None, layout._extent),) if _is_indexed(layout) else ()
    root = getattr(layout, "id", layout.type.id)
    is_bare = not hasattr(layout, "id") and layout.type.opcode != STRUCT
    for leaf in _leaves(layout.members, 0, outer, (root,)):
        yield leaf._replace(path=(root, *leaf.path[2:])) if is_bare else leaf


def _leaves(
    members: list[Member], start: int, outer: tuple[Axis, ...], path: Path
) -> Iterator[_Leaf]:
    runs = [len(list(run)) for _, run in groupby(member.type.id for member in members)]
    ranks = [(at, count) for count in runs for at in range(count)]
    for n, member in enumerate(members):
        type, axes = stored_axes(member)
        offset, all_axes = start + member.offset, (*outer, *axes)
        if type.opcode == STRUCT:
            yield from _leaves(member.members, offset, all_axes, (*path, n))
            continue
        # Slang wraps some matrices as a struct with one array of vectors.
        is_wrapped = (
            len(path) > 1 and len(members) == 1 and len(axes) == 2 and member.dims in ((3,), (4,))
        )
        is_matrix = is_wrapped or without_arrays(member.type).opcode == MATRIX
        yield _Leaf(member, type, offset, all_axes, (*path, n), is_matrix, ranks[n])


def _view(data: Array, leaf: _Leaf) -> Array | None:
    """A runtime array gets all the elements that fit."""
    if leaf.scalar.opcode not in POINTERS and scalar_size(leaf.scalar) not in (1, 2, 4, 8):
        raise Error(f"{leaf.member!r} can't get random values, since the host has no such type")
    dtype = scalar_dtype(leaf.scalar).newbyteorder("<")
    fixed = sum((length - 1) * stride for length, stride in leaf.axes if length)
    room = len(data) - leaf.offset - fixed - dtype.itemsize
    shape = []
    for length, stride in leaf.axes:
        shape.append(length if length is not None else room // stride + 1 if stride else 1)
        room = min(room, 0) if length is None else room
    if room < 0 or 0 in shape:
        return None
    if math.prod(shape) > len(data):
        raise Error(f"the elements of {leaf.member!r} overlap, so they can't get random values")
    return numpy.ndarray(shape, dtype, data, leaf.offset, [stride for _, stride in leaf.axes])
