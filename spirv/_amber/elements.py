"""The type of a buffer's elements: where each number lies, and how it is stored."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy

from .._execute.rows import Array
from .._vulkan.block_rules import Alignment, aggregate_alignment, vector_alignment
from .texels import Format, vector_format
from .tokens import Number, ScriptError

MAX_NUMBERS = 1 << 16  # in one element


class Field(NamedTuple):
    offset: int
    dtype: numpy.dtype[numpy.generic]


@dataclass(frozen=True)
class Element:
    """`size` includes the padding up to the next element. `format` is that of a texel like it."""

    fields: tuple[Field, ...]
    size: int
    alignment: int = 1
    format: Format | None = None
    rows: int = 4  # the numbers in a vector or a column, which tolerances go by

    def extent(self, count: int) -> int:
        """The bytes up to the end of so many numbers."""
        whole, last = divmod(count - 1, len(self.fields))
        offset, dtype = self.fields[last]
        return whole * self.size + offset + dtype.itemsize if count else 0

    def padded_extent(self, count: int) -> int:
        return -(-count // len(self.fields)) * self.size

    def columns(self, data: bytearray, start: int, count: int) -> Iterator[tuple[slice, Array]]:
        """For each field: which of so many numbers are its, and a view of them in the data."""
        for at, (offset, dtype) in enumerate(self.fields[:count]):
            length = len(range(at, count, len(self.fields)))
            view: Array = numpy.ndarray(length, dtype, data, start + offset, (self.size,))
            yield slice(at, None, len(self.fields)), view

    def write(self, data: bytearray, start: int, numbers: Sequence[Number]) -> None:
        for chosen, view in self.columns(data, start, len(numbers)):
            view[...] = stored_as(numbers[chosen], view.dtype)


def stored_as(numbers: Sequence[Number] | Array, dtype: numpy.dtype[numpy.generic]) -> Array:
    """As Amber converts: an integer keeps its low bits, and a half is rounded towards zero."""
    if dtype.kind != "f":
        if isinstance(numbers, numpy.ndarray):
            return numbers.astype(dtype)
        return numpy.array([_whole(number) % (1 << 64) for number in numbers], "u8").astype(dtype)
    if dtype.itemsize == 2:
        kept: Array = numpy.array(numbers, "f4").view("u4") >> 13 << 13
        return kept.view("f4").astype(dtype)
    return numpy.array(numbers, "f8").astype(dtype)


def _whole(number: Number) -> int:
    if isinstance(number, float) and not number.is_integer():
        raise ScriptError(f"the buffer holds integers, which {number} isn't")
    return int(number)


def _rounded_up(size: int, alignment: int) -> int:
    return size + -size % alignment


def texel_element(format: Format) -> Element:
    fields, offset = [], 0
    for dtype in map(numpy.dtype, format.stored_types):
        fields.append(Field(offset, dtype))
        offset += dtype.itemsize
    return Element(tuple(fields), offset, fields[0].dtype.itemsize, format)


def vector(scalar: str, count: int) -> Element:
    dtype = numpy.dtype(scalar)
    fields = tuple(Field(at * dtype.itemsize, dtype) for at in range(count))
    alignment = vector_alignment(dtype.itemsize, count)
    return Element(fields, alignment, alignment, vector_format(dtype, count), count)


def array_of(element: Element, count: int, rule: Alignment, stride: int = 0) -> Element:
    """A matrix is an array of columns."""
    alignment = aggregate_alignment(element.alignment, rule)
    stride = stride or _rounded_up(element.size, alignment)
    _check_count(count * len(element.fields))
    if stride < element.extent(len(element.fields)):
        raise ScriptError(f"the stride {stride} is less than an element's size")
    fields = (Field(at * stride + o, dtype) for at in range(count) for o, dtype in element.fields)
    return Element(tuple(fields), count * stride, alignment, None, element.rows)


def struct_of(
    members: Sequence[tuple[Element, int | None]], rule: Alignment, stride: int = 0
) -> Element:
    """Each member comes with its offset, if the script gives one."""
    _check_count(sum(len(member.fields) for member, _ in members))
    fields: list[Field] = []
    end = 0
    for member, offset in members:
        start = _rounded_up(end, member.alignment) if offset is None else offset
        if start < end:
            raise ScriptError(f"the member at offset {start} overlaps the one before it")
        fields += (Field(start + inner, dtype) for inner, dtype in member.fields)
        end = start + (member.format.size if member.format else member.size)
    alignment = aggregate_alignment(max(member.alignment for member, _ in members), rule)
    if 0 < stride < end:
        raise ScriptError(f"the stride {stride} is less than the struct's size, {end}")
    return Element(tuple(fields), stride or _rounded_up(end, alignment), alignment)


def _check_count(count: int) -> None:
    if count > MAX_NUMBERS:
        raise ScriptError(f"a type is limited to {MAX_NUMBERS:,} numbers", rule="unsupported")
