"""Block layouts as NumPy dtypes."""

from __future__ import annotations

from typing import Any

import numpy

from .._analysis.types import MATRIX, STRUCT, VECTORS, Type, scalar_of, without_arrays
from .._spirv import Error
from .members import Member
from .packing import scalar_dtype

DType = numpy.dtype[Any]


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
    fields: dict[str, tuple[DType, int]] = {}
    for index, member in enumerate(members):
        name = member.name if member.name and member.name not in fields else f"member{index}"
        while name in fields:
            name += "_"
        fields[name] = _member(member, count), member.offset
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
    type = without_arrays(member.type)
    if type.opcode == STRUCT:
        dtype = _struct(member.members, count, member.array_strides[-1] if member.dims else 0)
    else:
        dtype = scalar_dtype(scalar_of(type))
    if type.opcode in VECTORS:
        dtype = numpy.dtype((dtype, (type.count or 0,)))
    elif type.opcode == MATRIX and type.element:
        shape = type.count or 0, type.element.count or 0
        major, minor = reversed(shape) if member.row_major else shape
        dtype = _repeated(numpy.dtype((dtype, (minor,))), major, member.matrix_stride or 0)
    for length, stride in zip(reversed(member.dims), reversed(member.array_strides), strict=True):
        dtype = _repeated(dtype, count if length is None else length, stride)
    return dtype
