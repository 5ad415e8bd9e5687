"""Block layouts as NumPy dtypes."""

from __future__ import annotations

from typing import Any

import numpy

from .._analysis.types import STRUCT, Type
from .._spirv import Error, dtype_name, member_keys, stored_axes
from .members import Member

DType = numpy.dtype[Any]


def scalar_dtype(scalar: Type) -> DType:
    """NumPy lacks the other float encodings, so those come as their bits."""
    return numpy.dtype(dtype_name(scalar))


def block_dtype(type: Type, members: list[Member], count: int, least_size: int) -> DType:
    try:
        return _struct(members, count, least_size)
    except (ValueError, TypeError, OverflowError) as error:
        raise Error(f"NumPy can't express the layout of {type!r}: {error}") from None


def _record(fields: dict[str, tuple[DType, int]], least_size: int) -> DType:
    size = max([least_size, *(dtype.itemsize + offset for dtype, offset in fields.values())])
    formats, offsets = [f[0] for f in fields.values()], [f[1] for f in fields.values()]
    return numpy.dtype(
        {"names": list(fields), "formats": formats, "offsets": offsets, "itemsize": size}
    )


def _struct(members: list[Member], count: int, least_size: int) -> DType:
    keys = member_keys(tuple(member.name for member in members))
    fields = {
        key: (_member(member, count), member.offset)
        for key, member in zip(keys, members, strict=True)
    }
    return _record(fields, least_size)


def _repeated(element: DType, length: int, stride: int) -> DType:
    if element.itemsize > stride:
        raise ValueError(
            f"a stride of {stride} is less than its element's {element.itemsize} bytes"
        )
    if element.itemsize < stride:
        element = _record({"value": (element, 0)}, stride)
    return numpy.dtype((element.base, (length, *element.shape)))


def _member(member: Member, count: int) -> DType:
    type, axes = stored_axes(member)
    if type.opcode == STRUCT:
        dtype = _struct(member.members, count, member.array_strides[-1] if member.dims else 0)
    else:
        dtype = scalar_dtype(type)
    for length, stride in reversed(axes):
        dtype = _repeated(dtype, count if length is None else length, stride)
    return dtype
