"""A block's members as its source language sees them, without the compilers' wrappers."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from .._analysis.types import MATRIX, STRUCT, VECTORS, Type, scalar_of, scalar_size, without_arrays

if TYPE_CHECKING:
    from .members import Member

# What DXC, Slang and glslang call the one member of a StructuredBuffer.
_MADE_UP_NAMES = ("", "__member0", "@data")


class Axis(NamedTuple):
    """One index into a field. A runtime array's length is None. The stride is in bytes."""

    length: int | None
    stride: int


class Field(NamedTuple):
    """A member: numbers of the type `scalar`, or else a struct of `fields`, in any `arrays`.

    `name` is empty if the source gave none. `offset` is from the enclosing struct. `components`
    has a vector's axis, or a matrix's rows and then its columns.
    """

    name: str
    offset: int
    arrays: tuple[Axis, ...]
    components: tuple[Axis, ...]
    scalar: Type | None
    fields: tuple[Field, ...]


def source_fields(members: list[Member], transposed: bool) -> tuple[Field, ...]:
    """`transposed` says that a column of SPIR-V is a row of the source, as in HLSL and Slang."""
    return tuple(_field(member, transposed) for member in members)


def without_wrapper(fields: tuple[Field, ...]) -> tuple[Field, ...]:
    """Takes the struct out of a block that holds nothing else, as in `cbuffer b { S s; }`."""
    if len(fields) != 1 or fields[0].arrays or not fields[0].fields:
        return fields
    return tuple(
        inner._replace(offset=fields[0].offset + inner.offset) for inner in fields[0].fields
    )


def _field(member: Member, transposed: bool) -> Field:
    type = without_arrays(member.type)
    name = "" if member.name in _MADE_UP_NAMES else member.name
    arrays = tuple(map(Axis, member.dims, member.array_strides))
    if type.opcode != STRUCT:
        components = _components(member, type, transposed)
        return Field(name, member.offset, arrays, components, scalar_of(type), ())
    fields = source_fields(member.members, transposed)
    wrapped = _wrapped_by_slang(type.name or "", fields)
    if wrapped is None:
        return Field(name, member.offset, arrays, (), None, fields)
    offset = member.offset + wrapped.offset
    return wrapped._replace(name=name, offset=offset, arrays=arrays + wrapped.arrays)


def _components(member: Member, type: Type, transposed: bool) -> tuple[Axis, ...]:
    size = scalar_size(type)
    if type.opcode in VECTORS:
        return (Axis(type.count, size),)
    if type.opcode != MATRIX or type.element is None:
        return ()
    stride = member.matrix_stride or 0
    rows = Axis(type.element.count, stride if member.row_major else size)
    columns = Axis(type.count, size if member.row_major else stride)
    return (columns, rows) if transposed else (rows, columns)


def _wrapped_by_slang(struct_name: str, fields: tuple[Field, ...]) -> Field | None:
    """Slang puts an array into a struct of its own, and some versions a matrix's vectors too."""
    if len(fields) != 1 or not fields[0].arrays:
        return None
    (data,) = fields
    if struct_name.startswith("_Array_"):
        return data
    if struct_name.startswith("_MatrixStorage") and len(data.arrays) == len(data.components) == 1:
        axes = data.arrays + data.components
        return data._replace(
            arrays=(), components=axes[::-1] if "ColMajor" in struct_name else axes
        )
    return None
