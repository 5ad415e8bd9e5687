"""Arrays as pictures, each with a legend of what its colours can't tell."""

from __future__ import annotations

import base64
import struct
import zlib
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from .._execute.images import Image, colors_of
from .._support.mipmaps import likely_axes
from .annotated import HEAT_COLORS, Scale, spelt
from .markup import cut_note, note, section, side_by_side, text

Color = tuple[int, int, int]

NAN_COLOR = (255, 0, 255)
_MOST_PIXELS = 768
_LEAST_PIXELS = 256
_LEAST_LEVEL_PIXELS = 16
_LEGEND_PIXELS = 320
_MOST_LAYERS = 6
_MARKS = {"NaN (magenta)": NAN_COLOR, "infinite (cyan)": (0, 255, 255)}
_BLAME = {"with an error (red)": (255, 48, 48), "with a warning (yellow)": (255, 208, 0)}
_WARNING_BIT, _ERROR_BIT = 1, 2
_CHECKERS = (160, 160, 160), (96, 96, 96)
_STRIPES = (58, 72, 98), (44, 55, 76)


class Gaps(NamedTuple):
    """Masks of the pixels that hold no value. No pixel is in both."""

    discarded: Any
    uncovered: Any

    @property
    def filled(self) -> Any:
        return ~(self.discarded | self.uncovered)


def png(rgb: Any) -> bytes:
    """Notebooks show pictures without Pillow."""

    def chunk(kind: bytes, data: bytes) -> bytes:
        return (
            struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))
        )

    header = struct.pack(">2I5B", rgb.shape[1], rgb.shape[0], 8, 2, 0, 0, 0)  # 8-bit RGB
    rows = zlib.compress(b"".join(b"\0" + row.tobytes() for row in rgb))
    return (
        b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", header) + chunk(b"IDAT", rows) + chunk(b"IEND", b"")
    )


def colors(values: Any, black: float, white: float) -> Any:
    """8-bit RGB of (height, width, channels). One channel is grey."""
    import numpy

    shades = numpy.nan_to_num(values[..., :3].astype(float)).clip(black, white)
    rgb = numpy.zeros((*shades.shape[:2], 3), "u1")
    count = 3 if shades.shape[2] == 1 else shades.shape[2]
    rgb[..., :count] = numpy.rint((shades - black) / (white - black or 1) * 255)
    return rgb


def _step(pixels: Any) -> int:
    """A picture shows one in this many rows and columns."""
    return int(-(-max(pixels.shape[:2]) // _MOST_PIXELS))


def _shrunk(pixels: Any) -> Any:
    return pixels[:: _step(pixels), :: _step(pixels)]


def _zoom(pixels: Any) -> int:
    return max(_LEAST_PIXELS // int(max(pixels.shape[:2])), 1)


def _brightest(values: Any) -> int:
    """Floats show from 0 to 1, and integers from 0 to the largest."""
    return 1 if values.dtype.kind == "f" else max(int(values[..., :3].max()), 1)


def _with_gaps(rgb: Any, gaps: Gaps) -> Any:
    import numpy

    y, x = _shrunk(gaps.discarded).nonzero()
    rgb[y, x] = numpy.array(_CHECKERS)[(x // 4 + y // 4) % 2]
    y, x = _shrunk(gaps.uncovered).nonzero()
    rgb[y, x] = numpy.array(_STRIPES)[(x + y) // 4 % 2]
    return rgb


def _count(mask: Any, words: str) -> list[str]:
    """A line on the pixels of a mask, if it has any."""
    y, x = divmod(int(mask.argmax()), mask.shape[1])
    return [f"{mask.sum():,} {words}, the first at ({x}, {y})"] if mask.any() else []


def _mark(rgb: Any, marks: Mapping[str, Color], masks: Sequence[Any]) -> list[str]:
    """Paints the masks, the first on top, and gives their lines of the legend."""
    legend: list[str] = []
    for (words, color), mask in reversed(list(zip(marks.items(), masks, strict=True))):
        y, x = mask.nonzero()  # a single one stays visible in a picture that has shrunk
        rgb[y // _step(mask), x // _step(mask)] = color
        legend = _count(mask, words) + legend
    return legend


def _painted(values: Any, black: float, white: float, gaps: Gaps | None) -> tuple[Any, list[str]]:
    """A picture, and the legend of its marks."""
    import numpy

    rgb = colors(_shrunk(values), black, white)
    rgb = _with_gaps(rgb, gaps) if gaps else rgb
    return rgb, _mark(rgb, _MARKS, (numpy.isnan(values).any(-1), numpy.isinf(values).any(-1)))


def _finite(values: Any) -> Any:
    import numpy

    return values[numpy.isfinite(values)]


def _extent(values: Any) -> str:
    least, most = spelt(values.min().item()), spelt(values.max().item())
    return least if least == most else f"{least} to {most}"


def _range(values: Any) -> list[str]:
    numbers = _finite(values)
    return [f"values: {_extent(numbers)}"] if numbers.size else []


def _clamped(values: Any, white: int) -> list[str]:
    import numpy

    outside = ((values < 0) | (values > white)) & numpy.isfinite(values)
    return _count(outside.any(-1), f"clamped to 0..{white}")


def _shrinkage(pixels: Any) -> list[str]:
    step = _step(pixels)
    return [f"shrunk: only 1 in {step} rows and columns is shown"] * (step > 1)


def _tag(name: str, rgb: Any, width: int) -> str:
    data = base64.b64encode(png(rgb)).decode()
    return f'<img alt="{text(name)}" width="{width}" src="data:image/png;base64,{data}">'


def _figure(name: str, rgb: Any, legend: list[str], key: str = "") -> str:
    width = rgb.shape[1] * _zoom(rgb)
    lines = (
        f'<div style="max-width:{max(width, _LEGEND_PIXELS)}px">{"".join(map(note, legend))}</div>'
    )
    return section(name, _tag(name, rgb, width) + key + lines)


def output(name: str, values: Any, gaps: Gaps) -> list[str]:
    """Its colours, and its alpha unless it is opaque. Alpha is apart, since it may be any data."""
    height, width, count = values.shape
    white = _brightest(values)
    rgb, marks = _painted(values, 0, white, gaps)
    legend = [f"{width} x {height} pixels", *_range(values[gaps.filled, :3])]
    legend += [f"full brightness is {white}"] * (values.dtype.kind != "f")
    legend += marks + _clamped(values[..., :3], white)
    legend += _count(gaps.discarded, "discarded (checkered)")
    legend += [f"{gaps.uncovered.sum():,} not covered (striped)"] if gaps.uncovered.any() else []
    legend += _shrinkage(values)
    legend += [f"only the first 3 of {count} components are shown"] * (count > 4)
    if count != 4 or not gaps.filled.any():
        return [_figure(name, rgb, legend)]
    alpha = values[..., 3:]
    if (alpha[gaps.filled] == 1).all():
        return [_figure(name, rgb, [*legend, "alpha is 1"])]
    grey, marks = _painted(alpha, 0, _brightest(alpha), gaps)
    about_alpha = _range(alpha[gaps.filled]) + marks + _clamped(alpha, _brightest(alpha))
    return [_figure(name, rgb, legend), _figure(f"Alpha of {name}", grey, about_alpha)]


def depth(values: Any, gaps: Gaps) -> str:
    """A perspective crowds depths together, so the greys span only those that occur."""
    numbers = _finite(values[gaps.filled])
    least, most = (float(numbers.min()), float(numbers.max())) if numbers.size else (0.0, 0.0)
    black, white = (least, most) if least < most else (0.0, 1.0)
    rgb, marks = _painted(values[..., None], black, white, gaps)
    scale = f"black is {spelt(black)}, and white is {spelt(white)}"
    return _figure("Depth", rgb, [scale, *(_range(numbers) if least == most else []), *marks])


def blame(blamed: Any, backdrop: Any, gaps: Gaps) -> str:
    """A picture apart, over a dim grey copy of an output, so that the output keeps its colours."""
    rgb = _with_gaps(colors(_shrunk(backdrop), 0, _brightest(backdrop)), gaps)
    rgb[...] = 32 + rgb.mean(-1, keepdims=True) / 2
    legend = _mark(rgb, _BLAME, (blamed & _ERROR_BIT != 0, blamed & _WARNING_BIT != 0))
    return _figure("Pixels with findings", rgb, legend)


def costs(counts: Any) -> list[str]:
    """Nothing if all pixels that were shaded cost the same."""
    import numpy

    shaded = counts[counts > 0]
    if not shaded.size or shaded.min() == shaded.max():
        return []
    scale = Scale([int(shaded.min()), int(shaded.max())])
    heats = numpy.log(_shrunk(counts).clip(1) / scale.least) / scale.span
    stops = numpy.linspace(0, 1, len(HEAT_COLORS))
    channels = [numpy.interp(heats, stops, channel) for channel in zip(*HEAT_COLORS, strict=True)]
    rgb = numpy.rint(numpy.dstack(channels)).astype("u1")
    rgb = _with_gaps(rgb, Gaps(numpy.zeros(counts.shape, bool), counts == 0))
    y, x = divmod(int(counts.argmax()), counts.shape[1])
    legend = [f"instructions, not cycles: {shaded.mean():,.0f} on average, the most at ({x}, {y})"]
    return [_figure("Cost of each pixel", rgb, legend + _shrinkage(counts), scale.legend(""))]


def _layers_of(image: Image) -> list[Any] | None:
    """Each level as (layers, height, width, channels), or None if they aren't alike."""
    levels = [colors_of(level, "the image") for level in image.levels]
    count = len(likely_axes(levels[0].shape))
    tail = levels[0].shape[count:]
    for level in levels:
        is_alike = (level.ndim, level.shape[count:]) == (levels[0].ndim, tail)
        if not is_alike or not level.size or level.dtype.kind not in "biuf":
            return None
    return [v.reshape(*(1, 1, *v.shape[:count])[-3:], -1) for v in levels]


def _white_of(level: Any) -> int:
    """A shader that reads floats sees 8- and 16-bit integers as fractions."""
    import numpy

    is_fraction = level.dtype.kind in "iu" and level.itemsize <= 2
    return int(numpy.iinfo(level.dtype).max) if is_fraction else _brightest(level)


def _chain(name: str, levels: list[Any], whites: list[int]) -> str:
    """One layer's levels, all at the same scale until they would be too small to see."""
    base, tags = levels[0], []
    scale = _zoom(base) / _step(base)
    legend = _range(base) + _clamped(base, whites[0])
    for number, (level, white) in enumerate(zip(levels, whites, strict=True)):
        rgb, marks = _painted(level, 0, white, None)
        width = level.shape[1] * max(scale, _LEAST_LEVEL_PIXELS / max(level.shape[:2]))
        tags.append(_tag(f"{name}, level {number}", rgb, max(round(width), 1)))
        legend += [] if number else marks + _shrinkage(level)
    return section(
        name, f'<div class="sv-levels">{" ".join(tags)}</div>' + "".join(map(note, legend))
    )


def image(image: Image) -> str:
    if (levels := _layers_of(image)) is None:
        return note("Can't be shown: its levels aren't arrays of numbers with the same channels.")
    layers, height, width, channels = levels[0].shape
    whites = [_white_of(v if v.dtype != levels[0].dtype else levels[0]) for v in levels]
    chains = []
    for layer in range(min(layers, _MOST_LAYERS)):
        present = [level[layer] for level in levels if layer < len(level)]  # a depth shrinks too
        ending, scales = f" of layer {layer}" * (layers > 1), whites[: len(present)]
        chains.append(_chain(f"Colour{ending}", [v[..., :3] for v in present], scales))
        if channels == 4 and any(
            (v[..., 3] != w).any() for v, w in zip(present, scales, strict=True)
        ):
            chains.append(_chain(f"Alpha{ending}", [v[..., 3:] for v in present], scales))
    facts = [f"{width} x {height} texels", f"{channels} x {levels[0].dtype}"]
    facts += [f"{len(levels)} levels"] * (len(levels) > 1) + ["sRGB, shown as stored"] * image.srgb
    return note(", ".join(facts)) + side_by_side(chains) + cut_note(_MOST_LAYERS, layers, "layers")
