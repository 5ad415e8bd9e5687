"""The caller's arrays: what they hold, and whether a shader would misread their bytes."""

from __future__ import annotations

import math
import struct
import sys
from collections.abc import Iterator, Sequence
from numbers import Number as Scalar
from typing import Any

from .._analysis.types import FLOAT, STRUCT, VECTORS, Type, scalar_of, scalar_size, without_arrays
from .._reflect.layout import Layout
from .._reflect.members import Member
from .._spirv import BufferBase, Error
from .._support.escaping import printable
from .._support.foreign_arrays import (
    NAMES_BY_ENCODING,
    Tensor,
    has_ml_dtype,
    is_numpy,
    is_tensor,
    plain_numbers,
)
from .._support.warning import warn_caller
from ..enums import Op

Number = tuple[str, int]  # "float" or "integer", and its bits

_OPCODES_BY_CODE = dict.fromkeys("efd", FLOAT) | dict.fromkeys("bBhHiIlLqQ", Op.OpTypeInt)
_FOREIGN_ORDERS = ">!" if sys.byteorder == "little" else "<"


def is_bytes_like(value: Any) -> bool:
    try:
        memoryview(value)
    except TypeError:
        return False
    return True


def as_array(value: Any, label: str, encoding: int | None = None) -> Any:
    """A plain NumPy array, which may share the value's memory. Floats of `encoding` are bits."""
    return plain_numbers(value if is_tensor(value) else _unwrapped(value, label), label, encoding)


def _unwrapped(value: Any, label: str) -> Any:
    import numpy

    if type(value) is numpy.ndarray:
        return value.view()

    if isinstance(value, BufferBase):
        raise Error(
            printable(
                f"{label} takes an array, and a Buffer is only for buffers and push constants: "
                "numpy.frombuffer gives its numbers"
            )
        )
    if hasattr(value, "mask") and numpy.ma.is_masked(value):
        raise Error(printable(f"{label} has masked values: choose numbers for them with filled()"))
    try:
        return numpy.asarray(value).view()
    except ValueError:
        raise Error(printable(f"{label} isn't an array: its rows differ in length")) from None


def as_plain_array(value: Any, label: str) -> Any:
    """The same, for an array whose very bytes are wanted."""
    if value.dtype.hasobject:
        raise Error(f"{label} takes numbers, not objects: convert them with astype()")
    return _unwrapped(value, label)


def bytes_of(value: Any, label: str, wanted: str) -> memoryview:
    """An array's bytes, row after row. They may be the value's memory."""
    if is_tensor(value):
        value = Tensor(value, label).array
    if is_numpy(value):
        return memoryview(as_plain_array(value, label).ravel().view("u1"))
    if isinstance(value, Scalar) or not is_bytes_like(value):
        raise TypeError(f"{label} takes {wanted}, not {type(value).__name__}")
    view = memoryview(value)
    return view.cast("B") if view.c_contiguous and view.nbytes else memoryview(view.tobytes())


def warn_if_misread(value: Any, layouts: Sequence[Layout], label: str) -> None:
    """A buffer's bytes are never converted. `layouts` are the shader's views of them."""
    if len(layouts) == 1 and is_numpy(value) and _is_flat_match(value, layouts[0]):
        return
    narrow_name = value.dtype.name if has_ml_dtype(value) else None
    if is_tensor(value):
        tensor = Tensor(value, label)
        value, narrow_name = tensor.array, tensor.narrow_name
    if narrow_name:
        _warn_if_all([_wrong_encoding(narrow_name, layout) for layout in layouts], label)
        return
    try:
        view = memoryview(value)
    except (TypeError, ValueError):  # packed values, or a dtype that Python has no format for
        return
    format = view.format
    if format in ("B", "<B", "<c", "c"):
        return
    numbers, is_swapped = _numbers_in(format)
    if is_swapped:
        _warn_if_all(["is given numbers in the other byte order"], label)
        return
    name, problems = getattr(value, "dtype", None), []
    for layout in layouts:
        problem = _wrong_type(numbers, repr(format) if name is None else name, layout)
        problems.append(problem or _wrong_stride(view, layout))
    _warn_if_all(problems, label)


def _is_flat_match(array: Any, layout: Layout) -> bool:
    """The usual case, which is quick to see: a block of one array of such numbers, without gaps."""
    if array.ndim != 1 or len(layout.members) != 1:
        return False
    (member,), dtype = layout.members, array.dtype
    if len(member.dims) != 1 or (element := member.type.element) is None:
        return False
    scalar = (element.element or element) if element.opcode in VECTORS else element
    return bool(
        scalar.opcode == _OPCODES_BY_CODE.get(dtype.char)
        and scalar._detail is None
        and scalar.width == 8 * dtype.itemsize
        and dtype.isnative
        and member.array_strides[0] == dtype.itemsize * (element.count or 1)
    )


def _warn_if_all(problems: list[str], label: str) -> None:
    if problems and all(problems):
        advice = "convert them, or pass a dict of members. If the bytes are meant, pass bytes"
        warn_caller(printable(f"{label} {problems[0]}: {advice}"))


def _numbers_in(format: str) -> tuple[set[Number], bool]:
    """The numbers in a format of the buffer protocol, and whether any has its bytes swapped."""
    order, is_swapped = "@", False
    numbers: set[Number] = set()
    for code in "".join(format.split(":")[::2]):  # a field's name stands between colons
        if code in "@=<>!":
            order = code
        elif code in "?bBhHiIlLqQefd":
            numbers.add(
                ("float" if code in "efd" else "integer", 8 * struct.calcsize(order + code))
            )
            is_swapped |= order in _FOREIGN_ORDERS
        elif code in "gw":  # no shader has long doubles or text
            numbers.add(("float", 128) if code == "g" else ("text", 32))
    return numbers, is_swapped


def _scalars_of(members: list[Member]) -> Iterator[Type]:
    for member in members:
        scalar = scalar_of(without_arrays(member.type))
        if scalar.opcode == STRUCT:
            yield from _scalars_of(member.members)
        else:
            yield scalar


def _number_of(scalar: Type) -> Number:
    """NumPy holds a float of another encoding as its bits."""
    is_float = scalar.opcode == FLOAT and scalar._detail is None
    return "float" if is_float else "integer", 8 * scalar_size(scalar)


def _wrong_encoding(name: str, layout: Layout) -> str:
    """Shaders often take narrow floats as integers, and decode them."""
    for scalar in _scalars_of(layout.members):
        if scalar.opcode != FLOAT or NAMES_BY_ENCODING.get(scalar._detail) == name:
            return ""
    return f"has no {name} member, but is given the bytes of such values"


def _wrong_type(given: set[Number], name: object, layout: Layout) -> str:
    """A record may have fields for padding, and a block of several types takes any of them."""
    held = set(map(_number_of, _scalars_of(layout.members)))
    strange = given - held
    if not strange:
        return ""
    if strange != given or "ByteAddressBuffer" in str(layout.type):  # HLSL's untyped words
        strange = {(kind, bits) for kind, bits in strange if bits >= 64}
    if not strange:
        return ""
    kind, bits = max(strange, key=lambda number: number[::-1])
    what = f"{bits}-bit {kind}" if any(bits == size for _, size in held) else f"{bits}-bit"
    return f"has no {what} member, but is given the bytes of {name} values"


def _wrong_stride(view: memoryview, layout: Layout) -> str:
    """Compares the array's rows with the elements of the array that makes up the block."""
    if not layout.members or view.nbytes <= view.itemsize:
        return ""
    *others, member = layout.members
    while not others and not member.dims and member.members:
        *others, member = member.members
    if not member.dims:
        return ""
    stride, is_open = member.array_strides[-1], None in member.dims
    if not stride or (others and not is_open):
        return ""
    shape = view.shape or ()
    has_records = view.format.startswith("T")
    if depths := range(1, len(shape) + has_records):
        rows = [view.itemsize * math.prod(shape[at:]) for at in depths]
        row = rows[-1]
        fits = row % stride == 0 or stride in rows
    else:
        # A flat array may hold the padding too, unless that leaves a part of an element over.
        element = without_arrays(member.type)
        row = scalar_size(element) * (element.count or 1)
        is_whole = (view.nbytes - member.absolute_offset) % stride == 0
        is_padded = is_open and not member.members and not member.matrix_stride and row < stride
        fits = not is_padded or (is_whole and element.count is not None)
    if fits:
        return ""
    return f"has a {member.type} with a stride of {stride} bytes, but is given rows of {row}"
