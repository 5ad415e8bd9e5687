"""A module's blocks as a host's structs, with all padding spelt out. No language is chosen yet."""

from __future__ import annotations

import keyword
import math
import re
from dataclasses import dataclass, field
from typing import NamedTuple

from .._analysis.types import FLOAT, MATRIX, STRUCT, Type, scalar_of, scalar_size, without_arrays
from .._reflect.layout import Layout
from .._reflect.members import Member
from .._reflect.reflection import Reflection
from .._spirv import Error
from ..enums import StorageClass

_MAX_SIZE = 1 << 31
# The keywords, macros and type names of C, C++, Rust and Python. A name that is one gets a `_`.
_HOST_WORDS = """
    NULL Self _Bool abstract alignas alignof and_eq asm auto become bitand bitor bool box case
    catch char co_await co_return co_yield compl concept const const_cast consteval constexpr
    constinit core crate ctypes decltype default delete do double dyn dynamic_cast enum explicit
    export extern false final float fn friend gen goto impl inline int let linux long loop macro
    match mod move mut mutable namespace new noexcept not_eq nullptr offsetof operator or_eq
    override priv private protected pub public ref register reinterpret_cast requires restrict
    self short signed sizeof static static_assert static_cast std struct super switch template
    this thread_local throw trait true type typedef typeid typename typeof union unix unsafe
    unsigned unsized use using usize virtual void volatile where xor xor_eq
"""
_RESERVED = {*keyword.kwlist, *_HOST_WORDS.split()}
_RESERVED_FORMS = re.compile(r"[uif](8|16|32|64)|\w+_t|[A-Z0-9_]+_(MIN|MAX|WIDTH)")


class Scalar(NamedTuple):
    """`kind` is "f", "i" or "u". A float that hosts lack, such as a half, is its bits."""

    kind: str
    size: int


class Part(NamedTuple):
    name: str
    offset: int
    element: Scalar | Struct
    lengths: tuple[int, ...]

    @property
    def size(self) -> int:
        return self.element.size * math.prod(self.lengths)


@dataclass(eq=False)
class Struct:
    """It is packed if a compiler's own padding would move a part or change its size."""

    name: str
    parts: list[Part]
    size: int
    remarks: list[str] = field(default_factory=list)
    is_packed: bool = False
    alignment: int = 1


def identifier(text: str, taken: set[str], fallback: str) -> str:
    name = re.sub(r"[\W_]+", "_", text, flags=re.ASCII).strip("_")[:80] or fallback
    name = f"{fallback}_{name}" if name[0].isdigit() else name
    stem = name = f"{name}_" if name in _RESERVED or _RESERVED_FORMS.fullmatch(name) else name
    number = len(taken) if f"{stem.rstrip('_')}_9" in taken else 1
    while name in taken:
        name = f"{stem.rstrip('_')}_{(number := number + 1)}"
    taken.add(name)
    return name


def _alignment(element: Scalar | Struct) -> int:
    return element.alignment if isinstance(element, Struct) else element.size


def _scalar(type: Type) -> Scalar:
    size = scalar_size(type)
    if size not in (1, 2, 4, 8):
        raise Error(f"a host has no type for a {type!r}")
    return Scalar("f" if type.opcode == FLOAT and size >= 4 else "i" if type.signed else "u", size)


class Structs:
    """`structs` has each after those that it holds, and `constants` places runtime arrays."""

    def __init__(self, reflection: Reflection) -> None:
        self.structs: list[Struct] = []
        self.constants: dict[str, int] = {}
        self.names: set[str] = set()
        self.known: dict[object, Struct] = {}
        records = [
            v for v in reflection.variables if v.storage_class == StorageClass.ShaderRecordBufferKHR
        ]
        self.blocks: list[Layout] = [*reflection.bindings, *reflection.push_constants, *records]
        self.pointees: set[int] = set()
        for block in self.blocks:  # the list grows, as buffer references lead on
            if block.members:
                self.struct(
                    without_arrays(block.type).name or getattr(block, "name", ""),
                    block.members,
                    block.stride if (block.stride or 0) >= block.size else None,
                    _MAX_SIZE,
                )

    def struct(self, name: str, members: list[Member], size: int | None, room: int) -> Struct:
        """Of `size` bytes if that is given, and else padded as far as `room` allows."""
        parts: list[Part] = []
        taken: set[str] = set()
        remarks, endless = [], []
        named = [(m, identifier(m.name, taken, f"member{n}")) for n, m in enumerate(members)]
        named.sort(key=lambda pair: pair[0].offset)
        ends = [*(member.offset for member, _ in named[1:]), size or room]
        for (member, part_name), end in zip(named, ends, strict=False):
            if member.pointee and member.pointee.type.id not in self.pointees:
                self.pointees.add(member.pointee.type.id)
                self.blocks.append(member.pointee)
            if member.dims and member.dims[0] is None:
                element, lengths = self.padded(part_name, member, 1, member.array_strides[0])
                endless.append((part_name, member))
                spelling = getattr(element, "name", None) or f"{element.size * 8}-bit numbers"
                remarks.append(
                    f"{part_name} follows at byte {member.offset}: "
                    f"any number of {spelling}{''.join(f'[{n}]' for n in lengths)}."
                )
            elif parts and member.offset < parts[-1].offset + parts[-1].size:
                remarks.append(
                    f"{part_name}, at byte {member.offset}, is left out: "
                    f"it overlaps {parts[-1].name}."
                )
            else:
                parts += self.parts(part_name, member, member.offset, 0, end - member.offset, taken)
        struct = self.declare(
            name,
            parts,
            size or max((m.offset for _, m in endless), default=None),
            room,
            remarks,
            taken,
        )
        for part_name, member in endless:
            for what, value in (("offset", member.offset), ("stride", member.array_strides[0])):
                if self.constants.get(f"{struct.name}_{part_name}_{what}") != value:
                    self.constants[
                        identifier(f"{struct.name}_{part_name}_{what}", self.names, "value")
                    ] = value
        return struct

    def parts(
        self, name: str, member: Member, offset: int, depth: int, room: int, taken: set[str]
    ) -> list[Part]:
        """Where HLSL puts a member into an array's last padding, the last element stands apart."""
        axes = _axes(member)
        if depth == len(axes):
            return [Part(name, offset, *self.element(member, None, room))]
        length, stride = axes[depth]
        element, lengths = self.padded(name, member, depth + 1, stride)
        if length * stride <= room or room <= (length - 1) * stride:
            return [Part(name, offset, element, (length, *lengths))] if length * stride else []
        first = [Part(name, offset, element, (length - 1, *lengths))] if length > 1 else []
        used = (length - 1) * stride
        return first + self.parts(
            identifier(f"{name}_last", taken, "last") if first else name,
            member,
            offset + used,
            depth + 1,
            room - used,
            taken,
        )

    def element(
        self, member: Member, size: int | None, room: int
    ) -> tuple[Scalar | Struct, tuple[int, ...]]:
        """What is within all of a member's arrays and a matrix's columns or rows."""
        type = without_arrays(member.type)
        if type.opcode == STRUCT:
            return self.struct(type.name or member.name, member.members, size, room), ()
        count = (
            type.element.count
            if type.opcode == MATRIX and type.element and not member.row_major
            else type.count
        )
        return _scalar(scalar_of(type)), (count,) if count else ()

    def padded(
        self, name: str, member: Member, depth: int, stride: int
    ) -> tuple[Scalar | Struct, tuple[int, ...]]:
        """An element `depth` axes into a member, as something of `stride` bytes."""
        if depth == len(_axes(member)) and member.members:
            return self.element(member, stride, stride)
        taken = {"value"}
        parts = self.parts("value", member, 0, depth, stride, taken)
        if len(parts) == 1 and parts[0].size == stride:
            return parts[0].element, parts[0].lengths
        inner = without_arrays(member.type)
        label = inner.element if inner.opcode == MATRIX and not member.row_major else inner
        return self.declare(
            f"{label if depth == len(_axes(member)) else name}_padded{stride}",
            parts,
            stride,
            stride,
            [],
            taken,
        ), ()

    def declare(
        self,
        name: str,
        parts: list[Part],
        size: int | None,
        room: int,
        remarks: list[str],
        taken: set[str],
    ) -> Struct:
        end = max((part.offset + part.size for part in parts), default=0)
        alignment = max((_alignment(part.element) for part in parts), default=1)
        if size is None:
            size = end + -end % alignment if end + -end % alignment <= room else end
        if max(size, end) >= _MAX_SIZE or end > size:
            raise Error(
                f"{name!r} takes {end:,} bytes, which "
                + ("its stride has no room for" if end > size else "is past the limit of 2 GiB")
            )
        key = name, tuple(parts), size, tuple(remarks)
        if key not in self.known:
            whole, at = [], 0
            for part in (*parts, None):
                start = size if part is None else part.offset
                if start > at:
                    whole.append(
                        Part(
                            identifier(f"pad{at}", taken, "pad"), at, Scalar("u", 1), (start - at,)
                        )
                    )
                if part is not None and part.size:
                    whole.append(part)
                at = start + (part.size if part else 0)
            is_packed = bool(size % alignment) or any(
                part.offset % _alignment(part.element) for part in parts
            )
            self.known[key] = Struct(
                identifier(name.removeprefix("type."), self.names, "Block"),
                whole,
                size,
                remarks,
                is_packed,
                1 if is_packed else alignment,
            )
            self.structs.append(self.known[key])
        return self.known[key]


def _axes(member: Member) -> list[tuple[int, int]]:
    """The length and the stride of each array, and then of a matrix's columns or rows."""
    axes = [
        (length or 0, stride)
        for length, stride in zip(member.dims, member.array_strides, strict=True)
    ]
    type = without_arrays(member.type)
    if type.opcode == MATRIX and type.element:
        axes.append(
            (
                (type.element.count if member.row_major else type.count) or 0,
                member.matrix_stride or 0,
            )
        )
    return axes
