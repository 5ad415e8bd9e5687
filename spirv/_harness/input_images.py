"""Made-up images, of every dimension and type."""

from __future__ import annotations

from collections.abc import Sequence

from .._analysis.types import FLOAT
from .._execute.images import Image, axes_of, sampled_type
from .._reflect.reflection import Binding
from .._spirv import Error
from .._support.mipmaps import SHRINKING_AXES
from ..enums import Dim
from .input_numbers import Array, Place, fractions, numbers
from .input_ranges import Ranges

_STORAGE = 2
_NO_LEVELS = (Dim.Buffer, Dim.Rect, Dim.SubpassData)


def image(binding: Binding, place: Place, reach: Sequence[int], ranges: Ranges) -> Image | Array:
    """It has a texel for each invocation of a launch whose extent is `reach`."""
    info, scalar = binding.image, sampled_type(binding)
    assert info is not None
    if scalar.width not in (8, 16, 32, 64):
        raise Error(f"{binding!r} can't get random texels of the type {scalar!r}")
    axes = axes_of(binding)
    sides = _sides(binding, reach)
    has_levels = info.sampled != _STORAGE and info.dim not in _NO_LEVELS and not info.multisampled
    longest = max(sides[axis] for axis in axes if axis in SHRINKING_AXES)
    channels = 1 if scalar.width == 64 else 4
    levels = []
    for level in range(longest.bit_length() if has_levels else 1):
        shape = [max(sides[a] >> level, 1) if a in SHRINKING_AXES else sides[a] for a in axes]
        # Nearer to grey than other floats are, so that a normal map's x and y leave room for z.
        drawn = fractions((*place, level), (*shape, channels))
        drawn = 0.0625 + 0.875 * drawn if scalar.opcode == FLOAT else drawn
        texels = numbers(scalar, drawn, ranges.least, ranges.most)
        levels.append(texels.astype("f4") if scalar.opcode == FLOAT else texels)
    return Image(levels) if has_levels else levels[0]


def _sides(binding: Binding, reach: Sequence[int]) -> dict[str, int]:
    assert binding.image is not None
    dim, _, arrayed, *_ = binding.image
    least = 16 if dim in (Dim.Dim3D, Dim.Cube) or arrayed else 32
    # A pass may read an image of twice the size that it writes.
    scale = 1 if binding.writes or dim == Dim.Dim3D else 2
    width, height, depth = (max(least, min(scale * length, 2048)) for length in (*reach, 1, 1)[:3])
    layers = max(4, min((*reach, 1, 1)[2], 64))
    if dim == Dim.Dim3D:
        depth = min(depth, 64)
    elif dim == Dim.Cube:
        width = height = min(max(width, height), 64)
        layers = 24 if arrayed else 6
    elif dim == Dim.Buffer:
        width = max(1024, 4 * width)
    return {"width": width, "height": height, "depth": depth, "layers": layers, "samples": 8}
