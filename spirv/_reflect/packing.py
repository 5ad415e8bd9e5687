"""What the extension asks of Python as it packs and unpacks: NumPy's objects, and errors' words."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy

from .._analysis.types import Type
from .._spirv import Error
from .._support.escaping import printable
from .._support.foreign_arrays import plain_numbers
from .._support.text_errors import suggestion

Axes = Sequence[tuple[int | None, int]]


def as_numbers(value: Any, scalar: Type) -> object:
    """The value as a number, a list or an array of the host's types, if it can be one."""
    if is_list(value) and not isinstance(value, (numpy.ndarray, memoryview)):
        return list(value)  # an array would round a mix of large and small integers
    numbers = plain_numbers(value, f"a member of {scalar}", scalar._detail)
    try:
        array = numpy.asarray(numbers)
    except ValueError:
        return None
    if array.dtype.kind in "biuf":
        return array.astype(f"{array.dtype.kind}{min(array.itemsize, 8)}", copy=False)
    if array.dtype.kind != "O":
        return None
    item = array.tolist()
    with suppress(TypeError, ValueError, OverflowError):
        if hasattr(item, "as_integer_ratio"):  # such as a Fraction
            numerator, denominator = item.as_integer_ratio()
            return numerator if denominator == 1 else float(item)
    return item


def as_dict(value: object) -> dict[Any, Any] | None:
    if isinstance(value, numpy.void) and value.dtype.names:
        return {name: value[name] for name in value.dtype.names}
    return dict(value.items()) if isinstance(value, Mapping) else None


def is_list(value: object) -> bool:
    if isinstance(value, numpy.ndarray):
        return value.ndim > 0
    return isinstance(value, Sequence) and not isinstance(value, (str, bytes))


def shape_of(value: Any) -> tuple[int, ...] | None:
    """None if its rows differ in length."""
    try:
        return tuple(numpy.shape(value))
    except ValueError:
        return None


def new_array(axes: Axes, dtype: str) -> object:
    """None if NumPy has no array of that shape."""
    try:
        return numpy.empty([length or 0 for length, _ in axes], dtype)
    except ValueError:
        return None


def refusal(path: str, cause: str) -> Error:
    return Error(printable(f"{path or 'the block'}: {cause}"))


def unknown_member(path: str, key: object, keys: Iterable[str]) -> Error:
    hint = suggestion(str(key), keys) or f"; it has {', '.join(keys):.300}"
    return refusal(path, f"no member is named {key!r}{hint}")


def too_many(path: str, length: int, count: int) -> Error:
    return refusal(path, f"it has room for {length:,} elements, not {count:,}")


def wrong_shape(path: str, axes: Axes, value: Any) -> Error:
    lengths = tuple(length for length, _ in axes)
    wanted = f"the shape {lengths}".replace("None", "n") if axes else "one number"
    if (shape := shape_of(value)) is None:
        return refusal(path, "its rows differ in length")
    return refusal(
        path, f"expected {wanted}, not {f'the shape {shape}' if shape else 'one number'}"
    )
