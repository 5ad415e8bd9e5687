"""A buffer's bytes for the engine, and its value afterwards."""

from __future__ import annotations

import copy
import mmap
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from .._analysis.types import MATRIX, scalar_size, without_arrays
from .._reflect.layout import Layout
from .._reflect.members import Member
from .._spirv import Error
from .._support.foreign_arrays import Tensor, is_numpy, is_tensor
from .arrays import as_plain_array, is_bytes_like
from .lasting import Buffer
from .launch import MAX_BUFFER_SIZE, Memory


class BoundBuffer:
    """A Buffer's very bytes, or else a copy, so that neither shader nor caller changes the other's.

    `written` has a zero for each byte that is unwritten, and is None if none is. In a block that
    `is_constant`, as uniforms are, those are also the members that a dict left out.
    """

    def __init__(
        self, layout: Layout | None, value: Any, label: str, is_constant: bool = False
    ) -> None:
        self.layout, self.value, self.label = layout, value, label
        self.format = ""
        is_array = is_numpy(value)
        self.tensor = Tensor(value, label) if not is_array and is_tensor(value) else None
        self.written: bytearray | memoryview | None = None
        if isinstance(value, Buffer):
            data: Any = value._data()
            self.written = value._marks()
        elif self.tensor or is_array:
            self.array = (self.tensor.array if self.tensor else as_plain_array(value, label)).copy()
            data = self.array.ravel().view("u1")
        elif is_bytes_like(value):
            data = bytearray(memoryview(value))
            self.format = memoryview(value).format
        elif layout is not None and not hasattr(value, "__array_interface__"):
            gaps: list[tuple[int, int]] = []
            data = _packed(layout, value, label, gaps if is_constant else None)
            self.written = _marks_around(gaps, len(data))
        else:
            raise Error(f"{label} takes bytes or an array, not {type(value).__name__}")
        self.data = data
        if len(data) > MAX_BUFFER_SIZE:
            advice = ", so bind a slice of the Buffer" if isinstance(value, Buffer) else ""
            raise Error(f"{label}: a buffer is limited to 2 GiB{advice}")
        if layout is not None and len(data) < (needed := _last_byte(layout)):
            raise Error(
                f"{label} needs at least {needed:,} bytes for {layout.type!r}, "
                f"but got {len(data):,}"
            )

    def memory(self) -> Memory:
        if self.written is None:
            return {"data": self.data}
        lacks_members = not isinstance(self.value, Buffer)
        return {"data": self.data, "written": self.written, "lacks_members": lacks_members}

    def store(self, data: bytes) -> None:
        """Replaces all of its bytes."""
        (self.value if isinstance(self.value, Buffer) else memoryview(self.data))[:] = data

    def result(self) -> Any:
        """Its bytes now, in the form that went in."""
        value = self.value
        if isinstance(value, Buffer):
            return value
        if self.tensor:
            return self.tensor.like(self.array)
        if is_numpy(value):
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
    """A deep copy of a resource, but for its Buffers. The standard one refuses views."""
    if isinstance(value, Buffer):
        return value
    if type(value) in (list, tuple):
        return type(value)(map(copy_of, value))
    if isinstance(value, Mapping):
        return {name: copy_of(member) for name, member in value.items()}
    if isinstance(value, (memoryview, mmap.mmap)):
        return BoundBuffer(None, value, "a resource").result()
    return copy.deepcopy(value)


def _packed(
    layout: Layout, value: Any, label: str, gaps: list[tuple[int, int]] | None
) -> bytearray:
    # Packing would take each byte of a Buffer for a number.
    parts = (
        value.values() if isinstance(value, Mapping) else value[:1] if type(value) is list else ()
    )
    if any(isinstance(part, Buffer) for part in parts):
        raise Error(f"{label} takes a Buffer as the whole block, not inside a dict or a list")
    try:
        return bytearray(layout._pack(value, gaps))
    except Error as error:
        raise Error(f"{label}: {error}") from None


def _marks_around(gaps: list[tuple[int, int]], size: int) -> bytearray | None:
    if not gaps:
        return None
    marks = bytearray(b"\1") * size
    for start, stop in gaps:
        marks[start:stop] = bytes(stop - start)
    return marks


def _last_byte(layout: Layout) -> int:
    """The end of the last member that the shader uses, without the padding after an array."""
    last = 0
    for member in layout.members:
        if member.used:
            last = max(last, _end(member))
    return last


def _end(member: Member) -> int:
    if None in member.dims:
        return member.offset
    if not member.dims:
        return member.offset + max(map(_end, member.members), default=member.size)
    steps = zip(member.dims, member.array_strides, strict=True)
    last = sum(((length or 1) - 1) * stride for length, stride in steps)
    element = without_arrays(member.type)
    plain = (
        scalar_size(element) * (element.count or 1)
        if element.opcode != MATRIX
        else member.array_strides[-1]
    )
    return member.offset + last + max(map(_end, member.members), default=plain)
