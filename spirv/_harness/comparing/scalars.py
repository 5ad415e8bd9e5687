"""The numbers in a buffer, an image or an output, and those in which two runs differ."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy

from ..._analysis.types import MATRIX, VECTORS, Type, scalar_of, without_arrays
from ..._execute.images import BoundImage
from ..._execute.rows import Array
from ..._reflect.dtypes import scalar_dtype
from ..._reflect.members import Member
from ..._spirv import member_keys
from .sides import Contents


class Tolerance(NamedTuple):
    relative: float
    absolute: float

    def separates(self, a: Any, b: Any) -> Any:
        """Only floats have a tolerance, and a NaN equals a NaN."""
        if numpy.result_type(a, b).kind != "f":
            return a != b
        with numpy.errstate(all="ignore"):
            a, b = numpy.asarray(a, "f8"), numpy.asarray(b, "f8")
            allowed = self.absolute + self.relative * numpy.maximum(abs(a), abs(b))
            is_near = (abs(a - b) <= allowed) & numpy.isfinite(a) & numpy.isfinite(b)
            return ~(is_near | (a == b) | (numpy.isnan(a) & numpy.isnan(b)))


class Axis(NamedTuple):
    length: int
    stride: int
    label: str  # a format for an index


class Scalars(NamedTuple):
    """Numbers at regular distances in some bytes. `path` has an Axis in the place of each index."""

    dtype: numpy.dtype[Any]
    offset: int
    path: tuple[str | Axis, ...]

    @property
    def axes(self) -> list[Axis]:
        return [step for step in self.path if isinstance(step, Axis)]

    @property
    def end(self) -> int:
        return self.offset_of([axis.length - 1 for axis in self.axes]) + self.dtype.itemsize

    def offset_of(self, index: Sequence[int]) -> int:
        return self.offset + sum(
            at * axis.stride for at, axis in zip(index, self.axes, strict=True)
        )

    def view(self, data: Array) -> Array:
        shape, strides = [axis.length for axis in self.axes], [axis.stride for axis in self.axes]
        return numpy.ndarray(shape, self.dtype, data, self.offset, strides)

    def flags(self, data: Array) -> Array:
        """A last axis has the bytes of each number."""
        return Scalars(
            data.dtype, self.offset, (*self.path, Axis(self.dtype.itemsize, 1, ""))
        ).view(data)

    def name(self, index: Sequence[int]) -> str:
        places = iter(index)
        words = (
            step if isinstance(step, str) else _label(step, next(places)) for step in self.path
        )
        return "".join(words).removeprefix(".")


def _label(axis: Axis, at: int) -> str:
    return "." + "xyzw"[at] if axis.label == "." else axis.label.format(at)


def component_axis(count: int, stride: int) -> Axis:
    return Axis(count, stride, "." if count <= 4 else "[{}]")


def _axes_within(type: Type, member: Member, size: int) -> tuple[Axis, ...]:
    if type.opcode in VECTORS:
        return (component_axis(type.count or 0, size),)
    if type.opcode != MATRIX or type.element is None:
        return ()
    columns, rows = type.count or 0, type.element.count or 0
    stride = member.matrix_stride or rows * size
    across, down = (size, stride) if member.row_major else (stride, size)
    return Axis(columns, across, "[{}]"), Axis(rows, down, "[{}]")


def scalars_of_block(
    members: list[Member], size: int, start: int = 0, outer: tuple[str | Axis, ...] = ()
) -> Iterator[Scalars]:
    """As far as they begin within `size` bytes."""
    for key, member in zip(member_keys(tuple(m.name for m in members)), members, strict=True):
        offset, path = start + member.offset, (*outer, f".{key}")
        if offset >= size:
            continue
        for count, stride in zip(member.dims, member.array_strides, strict=True):
            most = -(-(size - offset) // max(stride, 1))
            path += (Axis(min(count or most, most), stride, "[{}]"),)
        if member.members:
            yield from scalars_of_block(member.members, size, offset, path)
        elif member.size or member.dims:
            type = without_arrays(member.type)
            if not type.members and (scalar_of(type).width or member.pointee is not None):
                dtype = scalar_dtype(scalar_of(type))
                yield Scalars(dtype, offset, (*path, *_axes_within(type, member, dtype.itemsize)))


def scalars_of_image(image: BoundImage) -> Iterator[Scalars]:
    offset = 0
    for number, level in enumerate(image.levels):
        counts = dict(zip(image.axes, level.shape, strict=False)) | {"": image.channels}
        strides = [
            math.prod([*counts.values()][at + 1 :]) * image.dtype.itemsize
            for at in range(len(counts))
        ]
        axes = [
            Axis(count, stride, _IMAGE_LABELS[name])
            for (name, count), stride in zip(counts.items(), strides, strict=True)
        ]
        yield Scalars(image.dtype, offset, (f"level {number}, " * bool(number), *axes))
        offset += level.size * image.dtype.itemsize


_IMAGE_LABELS = {
    "layers": "layer {}, ",
    "depth": "z = {}, ",
    "height": "y = {}, ",
    "width": "x = {}, ",
    "samples": "sample {}, ",
    "": "channel {}",
}


def plain_scalars(dtype: str, size: int) -> Scalars:
    """For bytes that no type describes."""
    width = numpy.dtype(dtype).itemsize
    return Scalars(
        numpy.dtype(dtype), 0, (Axis(size // width, width, "word {}" if width > 1 else "byte {}"),)
    )


class Difference(NamedTuple):
    """The first of `total` numbers that differ."""

    offset: int
    name: str
    values: tuple[Any, Any]
    total: int


def first_difference(
    views: Sequence[Scalars], a: Contents, b: Contents, tolerance: Tolerance
) -> Difference | None:
    """Of several views of a byte, the first decides."""
    size = len(a.data)
    defined = (a.defined != 0) & (b.defined != 0)
    unexplained = (a.data != b.data) & defined
    if not unexplained.any():
        return None
    # An array's last element may lack its padding, or some of its members.
    padding = (
        (0, max(view.end for view in views) - size)
        if any(view.end > size for view in views)
        else (0, 0)
    )
    left, right, defined, unexplained = (
        numpy.pad(x, padding) for x in (a.data, b.data, defined, unexplained)
    )
    found = []
    for view in views:
        is_suspect = view.flags(unexplained).any(-1) & view.flags(defined).all(-1)
        view.flags(unexplained)[...] = False
        values = view.view(left), view.view(right)
        differs = is_suspect & tolerance.separates(*values) if is_suspect.any() else is_suspect
        if differs.any():
            index = tuple(map(int, numpy.unravel_index(differs.argmax(), differs.shape)))
            pair = values[0][index], values[1][index]
            found.append(
                Difference(view.offset_of(index), view.name(index), pair, int(differs.sum()))
            )
    if not found:
        return None
    return min(found, key=lambda d: d.offset)._replace(total=sum(d.total for d in found))
