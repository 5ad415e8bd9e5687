"""The inputs and outputs of a stage, with blocks and structs taken apart."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from .._analysis.types import Type
from .._spirv import Id
from .._support.public import public
from .._support.records import Stored, record
from .vulkan_enums import VkFormat


class _Part(Stored):
    """`_path` has the member indices that lead from the variable to this part of it.

    Only runs need it, so it is no field, and pickles and copies leave it out.
    """

    __slots__ = ("_path",)
    _path: tuple[int, ...]

    def __getstate__(self) -> object:
        state: Any = super().__getstate__()
        state[1].pop("_path", None)
        return state


@public
@record
@dataclass(slots=True)
class InterfaceVariable(_Part):
    """An input or an output. Each member of a block or struct is one, named `block.member`.

    It takes `locations` locations from `location` on; a built-in has none. `format` is that of a
    matrix's column or an array's element. If `arrayed`, the stage has one for each vertex or
    primitive, and `type` leaves that array out. `index` is for dual-source blending.
    """

    id: Id
    name: str
    type: Type
    location: int | None
    locations: int
    component: int
    index: int
    built_in: int | None
    format: VkFormat | None
    semantic: str | None
    flat: bool
    patch: bool
    arrayed: bool
    used: bool
    per_primitive: bool = field(default=False, compare=False)
