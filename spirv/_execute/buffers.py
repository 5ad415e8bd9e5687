"""A buffer's bytes for the engine, and its value afterwards."""

from __future__ import annotations

import copy
import mmap
import sys
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from .._analysis.types import MATRIX, scalar_size, without_arrays
from .._reflect.layout import Layout
from .._reflect.members import Member
from .._spirv import Error
from .arrays import as_array
from .launch import MAX_BUFFER_SIZE


def _is_numpy(value: object) -> bool:
    return isinstance(value, getattr(sys.modules.get("numpy"), "ndarray", ()))


class BoundBuffer:
    """A copy of a buffer's bytes, so that neither the shader nor the caller changes the other's."""

    def __init__(self, layout: Layout | None, value: Any, label: str) -> None:
        self.layout, self.value, self.label = layout, value, label
        self.format = ""
        if _is_numpy(value):
            if value.dtype.hasobject:
                raise Error(f"{label} takes numbers, not objects: convert them with astype()")
            self.array = as_array(value, label).copy()
            data: Any = self.array.reshape(-1).view("u1")
        elif _is_buffer(value):
            data = bytearray(memoryview(value))
            self.format = memoryview(value).format
        elif layout is not None and not hasattr(value, "__array_interface__"):
            try:
                data = bytearray(layout.pack(value))
            except Error as error:
                raise Error(f"{label}: {error}") from None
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
        """Its bytes now, in the form that went in."""
        value = self.value
        if _is_numpy(value):
            return self.array.view(type(value))
        if isinstance(value, (bytes, bytearray)):
            return type(value)(self.data)
        if hasattr(value, "typecode"):
            return type(value)(value.typecode, bytes(self.data))
        if hasattr(type(value), "from_buffer_copy"):  # ctypes
            return type(value).from_buffer_copy(self.data)
        if self.format or self.layout is None:
            with suppress(TypeError, ValueError):  # Python casts only to plain, native formats
                return memoryview(self.data).cast(self.format.lstrip("<"))  # type: ignore[call-overload]
            return memoryview(self.data)
        members = self.layout.unpack(self.data)
        return members if isinstance(value, Mapping) else next(iter(members.values()))


def copy_of(value: Any) -> Any:
    """A deep copy of a resource. The standard one refuses views."""
    if type(value) in (list, tuple):
        return type(value)(map(copy_of, value))
    if isinstance(value, Mapping):
        return {name: copy_of(member) for name, member in value.items()}
    if isinstance(value, (memoryview, mmap.mmap)):
        return BoundBuffer(None, value, "a resource").result()
    return copy.deepcopy(value)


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
