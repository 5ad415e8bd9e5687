"""A buffer's bytes for the engine, and its value afterwards."""

from __future__ import annotations

import sys
import warnings
from collections.abc import Mapping
from typing import Any

from .._analysis.types import MATRIX, scalar_size, without_arrays
from .._reflect.layout import Layout
from .._reflect.members import Member
from .._spirv import Error
from .launch import MAX_BUFFER_SIZE


def _is_numpy(value: object) -> bool:
    return isinstance(value, getattr(sys.modules.get("numpy"), "ndarray", ()))


class BoundBuffer:
    """A buffer's bytes, which are a copy if the shader may write them."""

    def __init__(self, layout: Layout | None, value: Any, label: str, is_written: bool) -> None:
        self.layout, self.value, self.label = layout, value, label
        if (
            layout is not None
            and not hasattr(value, "__array_interface__")
            and not _is_buffer(value)
        ):
            try:
                data: Any = bytearray(layout.pack(value))
            except Error as error:
                raise Error(f"{label}: {error}") from None
        elif _is_numpy(value):
            if layout is not None:
                _warn_if_too_wide(value, layout, label)
            data = value.copy() if is_written or not value.flags.c_contiguous else value
            data = data.reshape(-1).view("u1")
        elif _is_buffer(value):
            data = bytearray(memoryview(value))
        else:
            raise Error(f"{label} takes bytes or an array, not {type(value).__name__}")
        self.data = data
        if len(data) > MAX_BUFFER_SIZE:
            raise Error(f"{label}: a buffer is limited to 2 GiB")
        if layout is not None and len(data) < (needed := _last_byte(layout)):
            raise Error(
                f"{label} needs at least {needed:,} bytes for {layout.type!r}, "
                f"but got {len(data):,}"
            )

    def result(self) -> Any:
        value = self.value
        if _is_numpy(value):
            array = self.data.view(value.dtype).reshape(value.shape)
            return array.copy() if sys.modules["numpy"].may_share_memory(array, value) else array
        if isinstance(value, (bytes, bytearray)):
            return type(value)(self.data)
        if hasattr(value, "typecode"):
            return type(value)(value.typecode, bytes(self.data))
        if self.layout is None or _is_buffer(value):
            return memoryview(self.data).cast(memoryview(value).format)  # type: ignore[call-overload]
        members = self.layout.unpack(self.data)
        return members if isinstance(value, Mapping) else next(iter(members.values()))


def _warn_if_too_wide(array: Any, layout: Layout, label: str) -> None:
    """NumPy's default types have 64 bits, which few shaders use."""
    if array.dtype.char in "dlq" and array.itemsize == 8 and not _has_64_bits(layout.members):
        warnings.warn(
            f"{label} has no 64-bit member, but is given the bytes of {array.dtype} values: "
            "convert them with astype(), or pass a dict of members",
            stacklevel=1,
        )


def _has_64_bits(members: list[Member]) -> bool:
    return any(
        _has_64_bits(own.members) or scalar_size(without_arrays(own.type)) == 8 for own in members
    )


def _is_buffer(value: Any) -> bool:
    try:
        memoryview(value)
    except TypeError:
        return False
    return True


def _last_byte(layout: Layout) -> int:
    """The end of the last member that the shader uses, without the padding after an array."""
    return max((_end(member) for member in layout.members if member.used), default=0)


def _end(member: Member) -> int:
    if None in member.dims or not member.dims:
        inner = max(map(_end, member.members), default=member.size) if not member.dims else 0
        return member.offset + inner
    steps = zip(member.dims, member.array_strides, strict=True)
    last = sum(((length or 1) - 1) * stride for length, stride in steps)
    element = without_arrays(member.type)
    plain = (
        scalar_size(element) * (element.count or 1)
        if element.opcode != MATRIX
        else member.array_strides[-1]
    )
    return member.offset + last + max(map(_end, member.members), default=plain)
