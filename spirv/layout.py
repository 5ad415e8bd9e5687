"""Where the members of a block lie in memory."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from ._spirv import Source
from .datatypes import ARRAYS, MATRIX, POINTERS, STRUCT, VECTORS, Type
from .definitions import NO_NOTES, error_about
from .enums import Decoration, Op
from .showing import Displayable, declaration

if TYPE_CHECKING:
    import numpy

MAX_MEMBERS = 500_000
Usage = dict[int | None, Any]
_ALL_USED: Usage = {None: None}
_OFFSET, _MATRIX_STRIDE, _ROW_MAJOR = (
    Decoration.Offset,
    Decoration.MatrixStride,
    Decoration.RowMajor,
)
NON_WRITABLE, NON_READABLE = Decoration.NonWritable, Decoration.NonReadable


@dataclass(slots=True)
class Member:
    """A member of a block or of a struct in it. Sizes and offsets are in bytes.

    `offset` is from the enclosing struct, and `absolute_offset` from the block, in the first
    element of any array on the way. `dims` and `array_strides` run from the outermost array in; a
    runtime array's length is None, and its size 0. `members` are those of a struct, or of an
    array's struct. `pointee` is what a buffer reference points to.
    """

    name: str
    type: Type
    offset: int
    absolute_offset: int
    size: int
    dims: tuple[int | None, ...]
    array_strides: tuple[int, ...]
    matrix_stride: int | None
    row_major: bool
    read_only: bool
    write_only: bool
    used: bool
    members: list[Member]
    pointee: Layout | None = field(default=None, compare=False)

    def __repr__(self) -> str:
        place = f"offset {self.offset}, {self.size:,} bytes"
        return f"<Member {declaration(self.type, self.name)}: {place}>"


@dataclass(slots=True)
class Layout(Displayable):
    """A block of memory. `size` is the largest end of a member, unpadded."""

    type: Type
    size: int
    members: list[Member]

    def dtype(self, count: int = 0) -> numpy.dtype[Any]:
        """A NumPy structured dtype with the block's offsets. A runtime array gets `count` elements.

        Where a stride leaves a gap after each scalar or vector, those are in a field "value".
        """
        from .dtypes import block_dtype

        return block_dtype(self, count)


class MemberBudget:
    """Refuses a layout before expanding it if that would pass the limit."""

    def __init__(self, source: Source) -> None:
        self.source, self.left = source, MAX_MEMBERS

    def spend(self, type: Type, extra: int = 0) -> None:
        self.left -= type._member_total + extra
        self.check(type.id)

    def check(self, id: int) -> None:
        if self.left < 0:
            cause = f"expanded layouts are limited to {MAX_MEMBERS:,} members in all"
            raise error_about(self.source, id, cause)


class Layouts:
    """Lays out blocks, marking their members by one set of entry points' usage."""

    def __init__(self, budget: MemberBudget, usage: dict[int, Usage]) -> None:
        self.budget, self.usage = budget, usage
        self.pointees: dict[int, Layout] = {}
        self.pending: list[Layout] = []

    def block(self, type: Type, usage: Usage | None) -> tuple[int, list[Member]]:
        """The size and the members of a struct."""
        self.budget.spend(type)
        result = self._members(type, 0, usage)
        while self.pending:
            pointee = self.pending.pop()
            target, used = pointee.type, self.usage.get(pointee.type.id)
            self.budget.spend(target, 1)
            if target.opcode == STRUCT:
                pointee.size, pointee.members = self._members(target, 0, used)
            else:
                whole = self._member("", target, NO_NOTES, 0, 0, used)
                pointee.size, pointee.members = whole.size, [whole]
        return result

    def _members(self, struct: Type, base: int, usage: Usage | None) -> tuple[int, list[Member]]:
        members, end, all_notes, names = [], 0, struct._notes, struct.member_names
        whole = usage is not None and None in usage
        for index, type in enumerate(struct.members):
            notes = all_notes.get(index, NO_NOTES)
            # Early compilers left some offsets out. Such a member follows the one before.
            offset = notes[_OFFSET][0] if _OFFSET in notes else end
            used = _ALL_USED if whole else usage.get(index) if usage else None
            if type._size:  # most members, and they need nothing worked out
                member = Member(
                    names[index], type, offset, base + offset, type._size, (), (), None, False,
                    NON_WRITABLE in notes, NON_READABLE in notes, used is not None, [],
                )  # fmt: skip
            else:
                member = self._member(names[index], type, notes, offset, base, used)
            members.append(member)
            if offset + member.size > end:
                end = offset + member.size
        return end, members

    def _member(
        self,
        name: str,
        type: Type,
        notes: dict[Any, Any],
        offset: int,
        base: int,
        usage: Usage | None,
    ) -> Member:
        inner, arrays = type, []
        while inner.opcode in ARRAYS and inner.element:
            arrays.append(inner)
            inner = inner.element
        members: list[Member] = []
        matrix_stride = pointee = None
        row_major = False
        if inner._size:
            size = inner._size
        elif inner.opcode == STRUCT:
            size, members = self._members(inner, base + offset, usage)
        elif inner.opcode == MATRIX and inner.element:
            row_major = _ROW_MAJOR in notes
            columns, rows = inner.count or 0, inner.element.count or 0
            packed = scalar_size(inner) * (columns if row_major else rows)
            matrix_stride = notes[_MATRIX_STRIDE][0] if _MATRIX_STRIDE in notes else packed
            size = matrix_stride * (rows if row_major else columns)
        else:
            size = scalar_size(inner) * ((inner.count or 0) if inner.opcode in VECTORS else 1)
            pointee = self._pointee(inner.element) if inner.opcode in POINTERS else None
        dims: tuple[int | None, ...] = ()
        strides: tuple[int, ...] = ()
        for array in reversed(arrays):
            stride = size if array._stride is None else array._stride
            dims, strides, size = (
                (array.count, *dims),
                (stride, *strides),
                stride * (array.count or 0),
            )
        if len(arrays) > 1:
            self.budget.left -= len(arrays)
            self.budget.check(type.id)
        return Member(
            name, type, offset, base + offset, size, dims, strides, matrix_stride, row_major,
            NON_WRITABLE in notes, NON_READABLE in notes, usage is not None, members, pointee,
        )  # fmt: skip

    def _pointee(self, type: Type | None) -> Layout | None:
        if type is None:
            return None
        if type.id not in self.pointees:
            self.pointees[type.id] = Layout(type, 0, [])
            self.pending.append(self.pointees[type.id])
        return self.pointees[type.id]


def scalar_of(type: Type) -> Type:
    """The component type of a vector or a matrix, or the type itself."""
    while (type.opcode in VECTORS or type.opcode == MATRIX) and type.element:
        type = type.element
    return type


def scalar_size(type: Type) -> int:
    """Zero for an opaque type, whose size only a driver knows."""
    scalar = scalar_of(type)
    if scalar.width is not None:
        return scalar._size
    return 8 if scalar.opcode in POINTERS else 4 if scalar.opcode == Op.OpTypeBool else 0
