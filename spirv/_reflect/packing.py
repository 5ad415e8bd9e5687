"""Python values to a block's bytes, and back."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy

from .._analysis.types import FLOAT, Type, scalar_size
from .._spirv import Error
from .._support.escaping import printable
from .._support.text_errors import suggestion
from .source_view import Axis, Field, without_wrapper

if TYPE_CHECKING:
    from typing_extensions import Buffer

Array = numpy.ndarray[Any, Any]

MAX_SIZE = 1 << 32
_IEEE_FLOATS = ("float", "double", "float16_t")


def scalar_dtype(scalar: Type) -> numpy.dtype[Any]:
    """NumPy lacks the other float encodings, so those come as their bits."""
    is_float = scalar.opcode == FLOAT and str(scalar) in _IEEE_FLOATS
    return numpy.dtype(
        f"<{'f' if is_float else 'i' if scalar.signed else 'u'}{scalar_size(scalar)}"
    )


def pack(fields: tuple[Field, ...], size: int, values: object) -> bytes:
    """At least `size` bytes; a runtime array adds what its values need."""
    packer = _Packer()
    packer.grow(size, "the block")
    packer.struct(fields, 0, values, "")
    return bytes(packer.data)


def unpack(fields: tuple[Field, ...], size: int, data: Buffer, lone_name: str) -> dict[str, Any]:
    """`lone_name` is the key for a block's only member, if that has no name."""
    binary = memoryview(data).tobytes()
    if len(binary) < size:
        raise Error(f"the block takes {size:,} bytes, but the data has {len(binary):,}")
    if len(fields) == 1 and not fields[0].name:
        fields = (fields[0]._replace(name=lone_name),)
    return {key: _read(field, binary, 0, (), key) for key, field in _by_key(fields).items()}


def _by_key(fields: tuple[Field, ...]) -> dict[str, Field]:
    keyed: dict[str, Field] = {}
    for index, field in enumerate(fields):
        key = field.name if field.name and field.name not in keyed else f"member{index}"
        while key in keyed:
            key += "_"
        keyed[key] = field
    return keyed


def _fail(path: str, cause: str) -> Error:
    return Error(printable(f"{path or 'the block'}: {cause}"))


def _dtype(field: Field, path: str) -> numpy.dtype[Any]:
    assert field.scalar is not None
    if scalar_size(field.scalar) not in (1, 2, 4, 8):
        raise _fail(path, f"the host can't hold a {field.scalar}")
    return scalar_dtype(field.scalar)


def _view(
    data: bytes | bytearray, start: int, axes: tuple[Axis, ...], dtype: Any, path: str
) -> Array:
    shape = [axis.length or 0 for axis in axes]
    if 0 in shape:
        return numpy.empty(shape, dtype)
    try:
        view: Array = numpy.ndarray(shape, dtype, data, start, [axis.stride for axis in axes])
    except (ValueError, TypeError, OverflowError):
        raise _fail(path, "its layout doesn't fit inside the block") from None
    if view.nbytes > len(data):
        raise _fail(path, "its strides make its elements overlap")
    return view


def _read(field: Field, data: bytes, base: int, outer: tuple[Axis, ...], path: str) -> Any:
    """The field's values in all elements of the `outer` arrays of structs, nested as those are."""
    start, arrays = base + field.offset, field.arrays
    if arrays and arrays[0].length is None:
        stride = arrays[0].stride
        arrays = (Axis(max(len(data) - start, 0) // max(stride, 1), stride), *arrays[1:])
    axes = outer + arrays
    if field.scalar is not None:
        return _view(data, start, axes + field.components, _dtype(field, path), path).copy()[()]
    columns = {
        key: _read(inner, data, start, axes, f"{path}.{key}")
        for key, inner in _by_key(field.fields).items()
    }
    if not columns and axes:
        raise _fail(path, "it is an array of empty structs")
    return _rows(columns, len(axes))


def _rows(columns: dict[str, Any], depth: int) -> Any:
    """Turns a dict of nested lists inside out, into nested lists of dicts."""
    if depth == 0:
        return columns
    rows = zip(*columns.values(), strict=True)
    return [_rows(dict(zip(columns, row, strict=True)), depth - 1) for row in rows]


def _is_list(value: object) -> bool:
    if isinstance(value, numpy.ndarray):
        return value.ndim > 0
    return isinstance(value, Sequence) and not isinstance(value, (str, bytes))


def _numbers(field: Field, value: object, path: str) -> Array:
    """The value in the field's type. Floats are rounded, but an integer must fit exactly."""
    dtype = _dtype(field, path)
    try:
        given = numpy.asarray(value)
    except ValueError:
        raise _fail(path, "its rows differ in length") from None
    if given.dtype.kind == "f" and dtype.kind != "f" and not isinstance(value, numpy.ndarray):
        given = numpy.asarray(value, object)  # a float would round a mix of large and small ints
    is_bits = dtype.kind != "f" and field.scalar is not None and field.scalar.opcode == FLOAT
    items = given.flat if given.dtype.kind == "O" else ()
    kinds = {given.dtype.kind, *(numpy.asarray(item).dtype.kind for item in items)} - {"O"}
    if not kinds <= set("biu" if is_bits else "biuf") or not (kinds or given.size == 0):
        wanted = f"the bits of {field.scalar}" if is_bits else f"numbers that fit {field.scalar}"
        raise _fail(path, f"expected {wanted}, not {value!r:.60}")
    try:
        with numpy.errstate(all="ignore"):
            numbers = given.astype(dtype)
    except (TypeError, ValueError, OverflowError):
        raise _fail(path, f"{value!r:.60} doesn't fit {field.scalar}") from None
    if dtype.kind != "f" and (wrong := numbers != given).any():
        raise _fail(path, f"{given[wrong].flat[0]} doesn't fit {field.scalar}")
    return numbers


class _Packer:
    def __init__(self) -> None:
        self.data = bytearray()

    def grow(self, size: int, path: str) -> None:
        if size > MAX_SIZE:
            raise _fail(path, "a packed block is limited to 4 GiB")
        self.data += bytes(max(size - len(self.data), 0))

    def struct(self, fields: tuple[Field, ...], start: int, values: object, path: str) -> None:
        if isinstance(values, numpy.void) and values.dtype.names:
            values = {name: values[name] for name in values.dtype.names}
        if not isinstance(values, Mapping):
            if len(fields) != 1:
                raise _fail(path, f"expected a dict of members, not {values!r:.60}")
            self.field(fields[0], start, values, path or fields[0].name)
            return
        keyed = _by_key(fields)
        if len(fields) == 1 and not values.keys() <= keyed.keys():
            if (inner := without_wrapper(fields)) is not fields:
                self.struct(inner, start, values, path)
                return
            if len(values) == 1 and not fields[0].name:
                keyed = dict.fromkeys(values, fields[0])  # as a StructuredBuffer's has none
        for key, value in values.items():
            if key not in keyed:
                hint = suggestion(str(key), keyed) or f"; it has {', '.join(keyed):.300}"
                raise _fail(path, f"no member is named {key!r}{hint}")
            self.field(keyed[key], start, value, f"{path}.{key}" if path else str(key))

    def field(self, field: Field, base: int, value: Any, path: str) -> None:
        if field.scalar is not None:
            self.numbers(field, base, _numbers(field, value, path), path)
        elif not field.arrays:
            self.struct(field.fields, base + field.offset, value, path)
        elif not _is_list(value):
            raise _fail(path, f"expected a list, not {value!r:.60}")
        else:
            self.make_room(field, base, len(value), path)
            element, stride = field._replace(arrays=field.arrays[1:]), field.arrays[0].stride
            for index, item in enumerate(value):
                self.field(element, base + index * stride, item, f"{path}[{index}]")

    def make_room(self, array: Field, base: int, count: int, path: str) -> None:
        length, stride = array.arrays[0]
        if length is None:
            self.grow(base + array.offset + count * stride, path)
        elif count > length:
            raise _fail(path, f"it has room for {length:,} elements, not {count:,}")

    def numbers(self, field: Field, base: int, numbers: Array, path: str) -> None:
        axes = field.arrays + field.components
        wanted = tuple(axis.length for axis in axes)
        if field.arrays and numbers.shape == (0,):
            return
        if field.arrays and numbers.ndim == len(axes):  # an array's last elements may be missing
            self.make_room(field, base, len(numbers), path)
            axes = (Axis(len(numbers), axes[0].stride), *axes[1:])
        if numbers.shape != tuple(axis.length for axis in axes):
            shape = f"the shape {wanted}".replace("None", "n") if wanted else "one number"
            raise _fail(path, f"expected {shape}, not the shape {numbers.shape}")
        _view(self.data, base + field.offset, axes, numbers.dtype, path)[...] = numbers
