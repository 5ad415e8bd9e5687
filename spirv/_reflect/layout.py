"""Layout: a block of memory, and the ways between its bytes and Python's values."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from .._analysis.types import STRUCT, Type, without_arrays
from .._spirv import Error, pack_block, unpack_block
from .._support.display_hook import Displayable
from .._support.public import public
from .._support.records import Stored, deferred, record
from .members import Member

if TYPE_CHECKING:
    import numpy
    from typing_extensions import Buffer


@public
@record
@deferred("type", "members")
@dataclass(slots=True)
class Layout(Stored, Displayable):
    """A block of memory. `size` is the largest end of a member, unpadded.

    `stride` is the distance between the targets of a pointer that can be indexed. `transposed`
    says that the source language's rows are SPIR-V's columns, as in HLSL and Slang.
    """

    type: Type
    size: int
    members: list[Member]
    stride: int | None = field(default=None, compare=False, kw_only=True)
    transposed: bool = field(default=False, compare=False, kw_only=True)

    def dtype(self, count: int = 0) -> numpy.dtype[Any]:
        """A NumPy structured dtype with the block's offsets. A runtime array gets `count` elements.

        Where a stride leaves a gap after each scalar or vector, those are in a field "value".
        """
        from .dtypes import block_dtype

        self._require_block("dtype")
        return block_dtype(self.type, self.members, count, self._extent)

    def pack(self, values: object) -> bytes:
        """The block's bytes from offset 0, for a dict of its members. Those left out are zero.

        A matrix is `m[row][column]` as the source language sees it. This needs NumPy.
        """
        return self._pack(values, None)

    def _pack(self, values: object, gaps: list[tuple[int, int]] | None) -> bytes:
        """`gaps` gets the start and the end of each member or run of elements that is left out."""
        from . import packing

        self._require_block("members")
        return pack_block(self, self._extent, values, packing, gaps)

    def unpack(self, data: Buffer) -> dict[str, Any]:
        """The reverse of `pack`: a dict of arrays, with a list for each array of structs."""
        from . import packing

        self._require_block("members")
        view = memoryview(data)
        if view.nbytes < self._extent:
            raise Error(f"the block takes {self._extent:,} bytes, but the data has {view.nbytes:,}")
        name = getattr(self, "name", "") or "data"
        return unpack_block(self, view if view.c_contiguous else view.tobytes(), name, packing)

    @property
    def _extent(self) -> int:
        """The bytes that a host gives it, from offset 0 on, with an empty runtime array."""
        return max(self.size, self.stride or 0)

    def _require_block(self, wanted: str) -> None:
        if not self.members and without_arrays(self.type).opcode != STRUCT:
            raise Error(f"{self.type!r} isn't a block, so it has no {wanted}")
