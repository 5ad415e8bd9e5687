"""Mip levels, made from an array with a box filter."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from .._spirv import TEXEL_KINDS, Error, decode_texels, encode_texels

SHRINKING_AXES = ("width", "height", "depth")
_LARGEST_EXACT_DOUBLE = 1 << 53


def likely_axes(shape: tuple[int, ...]) -> tuple[str, ...]:
    """Without a shader to say, an array is a flat image, in layers if it has an axis to spare."""
    count = len(shape) - (len(shape) > 2 and shape[-1] <= 4)
    if not 1 <= count <= 3 or 0 in shape:
        raise Error(
            "an image has the shape ([layers or depth,] height, width, channels), "
            f"with 1 to 4 channels; not {shape}"
        )
    return ("layers", "height", "width")[-count:]


def mip_levels(base: Any, axes: tuple[str, ...], srgb: bool) -> list[Any]:
    """`base`, and the levels down to one texel. Each is rounded once, so errors don't add up."""
    import numpy

    if base.dtype.kind not in "biuf":
        raise Error(f"mip levels are made of real numbers, not of {base.dtype}")
    if base.dtype.kind == "b":
        base = base.astype("f4")
    is_integer = base.dtype.kind != "f"
    is_wide = is_integer and base.itemsize == 8
    if is_wide and max(int(base.max()), -int(base.min())) > _LARGEST_EXACT_DOUBLE:
        raise Error("mip levels can't be made of integers past 2**53: give a list of levels")
    channels = base.shape[-1] if base.ndim > len(axes) else 1
    white = numpy.iinfo(base.dtype).max if is_integer and base.itemsize <= 2 else 1
    shrinking = [number for number, axis in enumerate(axes) if axis in SHRINKING_AXES]
    levels = [base]
    with numpy.errstate(invalid="ignore"):  # opposite infinities average to NaN
        light = _transfer(decode_texels, base / white, channels) if srgb else base
        while long_axes := [axis for axis in shrinking if light.shape[axis] > 1]:
            for axis in long_axes:
                light = _halved(light, axis)
            level = _transfer(encode_texels, light, channels) * white if srgb else light
            levels.append((numpy.rint(level) if is_integer else level).astype(base.dtype, "C"))
    return levels


def _halved(values: Any, axis: int) -> Any:
    """Each texel is the mean of the area that it covers, which in an odd size meets three."""
    import numpy

    rows = numpy.moveaxis(values, axis, 0)
    size, half = len(rows), len(rows) // 2
    if size % 2 == 0:
        means = numpy.add(rows[::2], rows[1::2], dtype="f8") / 2
    else:
        at = numpy.arange(half, dtype="f8").reshape(-1, *[1] * (rows.ndim - 1))
        parts = (
            (half - at, rows[:-1:2]),
            (numpy.full_like(at, half), rows[1::2]),
            (at + 1, rows[2::2]),
        )
        means = sum(weight * part for weight, part in parts) / size
    return numpy.moveaxis(means, 0, axis)


def _transfer(convert: Callable[..., None], values: Any, channels: int) -> Any:
    """From sRGB to linear light or back, as the engine does it. Alpha stays as it is."""
    import numpy

    format = TEXEL_KINDS["FLOAT"], (32,) * channels + (0,) * (4 - channels), True
    converted = numpy.empty(values.shape, "f4")
    convert(format, numpy.ascontiguousarray(values, "f4"), converted)
    return converted
