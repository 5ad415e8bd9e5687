from types import ModuleType
from typing import Any, TypeAlias

from typing_extensions import Buffer

from .._analysis.types import Type
from .._reflect.layout import Layout
from .._reflect.members import Member

# Each has a length, or None for a runtime array, and a stride in bytes.
_Axes: TypeAlias = tuple[tuple[int | None, int], ...]

# `host` is `_reflect.packing`. The bytes are at least `size`; a runtime array adds to them.
# `gaps` gets the start and the end of each part that the values leave out.
def pack_block(
    layout: Layout,
    size: int,
    values: object,
    host: ModuleType,
    gaps: list[tuple[int, int]] | None,
    /,
) -> bytes: ...

# `name` is the key for a block's only member, if that has no name.
def unpack_block(
    layout: Layout, data: Buffer, name: str, host: ModuleType, /
) -> dict[str, Any]: ...

# The names on the way to each member that is numbers, its offset, its scalar and all its axes.
def block_leaves(layout: Layout, /) -> list[tuple[tuple[str, ...], int, Type, _Axes]]: ...
def dtype_name(scalar: Type, /) -> str: ...

# A member's scalar or struct, and the axes of its arrays and components in the order of memory.
def stored_axes(member: Member, /) -> tuple[Type, _Axes]: ...

# A key for each name, with its index. One that is empty or taken becomes like "member3".
def member_keys(names: tuple[str, ...], /) -> dict[str, int]: ...
