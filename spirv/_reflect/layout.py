"""Where the members of a block lie in memory."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from .._analysis.types import Type
from .._support.display_hook import Displayable
from .._support.escaping import declaration
from .._support.public import public

if TYPE_CHECKING:
    import numpy


@public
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


@public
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
