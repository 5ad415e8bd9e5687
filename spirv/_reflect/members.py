"""Member: where one part of a block lies in memory."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from .._analysis.types import Type
from .._support.escaping import declaration
from .._support.public import public
from .._support.records import Stored, record

if TYPE_CHECKING:
    from .layout import Layout


@public
@record
@dataclass(slots=True)
class Member(Stored):
    """A member of a block or of a struct in it. Sizes and offsets are in bytes.

    `offset` is from the enclosing struct, and `absolute_offset` from the block, in the first
    element of any array on the way. `dims` and `array_strides` run from the outermost array in; a
    runtime array's length is None, and its size 0. `members` are those of a struct, or of an
    array's struct. `pointee` is what a buffer reference points to, and `pointer_stride` how far
    apart those lie, if the pointer can be indexed.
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
    pointer_stride: int | None = field(default=None, compare=False, kw_only=True)

    def __repr__(self) -> str:
        place = f"offset {self.offset}, {self.size:,} bytes"
        return f"<Member {declaration(self.type, self.name)}: {place}>"
