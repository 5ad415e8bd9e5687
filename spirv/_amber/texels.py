"""Vulkan's formats by their names, in terms of the core's conversions."""

from __future__ import annotations

import re
from dataclasses import dataclass

import numpy

from .._execute.images import TexelFormat
from .._execute.rows import Array
from .._spirv import TEXEL_KINDS, decode_texels, encode_texels
from .tokens import lacking

# For each numeric format: the core's kind, and NumPy's for a stored channel.
_KINDS = {
    "UNORM": ("UNORM", "u"), "SRGB": ("UNORM", "u"), "SNORM": ("SNORM", "i"),
    "UINT": ("UINT", "u"), "USCALED": ("UINT", "u"), "SINT": ("SINT", "i"),
    "SSCALED": ("SINT", "i"), "SFLOAT": ("FLOAT", "f"), "UFLOAT": ("FLOAT", "f"),
}  # fmt: skip
_NAME = re.compile(
    rf"(?P<channels>(?:[RGBADS][1-9][0-9]?|X8_){{1,4}})_(?P<numeric>{'|'.join(_KINDS)})"
    r"(?:_PACK(?P<packed>8|16|32)|(?P<stencil>_S8_UINT))?"
)


@dataclass(frozen=True)
class Format:
    """`channels` and `bits` go from a texel's lowest bit up. Depth counts as red."""

    name: str
    channels: str
    bits: tuple[int, ...]
    numeric: str
    is_packed: bool = False
    has_stencil: bool = False

    @property
    def size(self) -> int:
        """Without the stencil, which is the byte after these."""
        return sum(self.bits) // 8

    @property
    def stored_types(self) -> list[str]:
        """Those of the numbers that a script gives for a texel."""
        if self.is_packed or self.bits == (24,):
            return [f"u{4 if self.size == 3 else self.size}"]
        return [f"{_KINDS[self.numeric][1]}{bits // 8}" for bits in self.bits] + (
            ["u1"] * self.has_stencil
        )

    @property
    def dtype(self) -> numpy.dtype[numpy.generic]:
        """That of a decoded channel."""
        kind = {"UINT": "u", "SINT": "i"}.get(self.numeric, "f")
        return numpy.dtype(f"{kind}{8 if self.bits[0] == 64 else 4}")

    @property
    def _in_core(self) -> TexelFormat:
        bits = (*self.bits, 0, 0, 0)[:4]
        return TEXEL_KINDS[_KINDS[self.numeric][0]], bits, self.numeric == "SRGB"

    @property
    def _word_type(self) -> numpy.dtype[numpy.generic]:
        is_scaled = self.numeric.endswith("SCALED")
        return numpy.dtype(f"{_KINDS[self.numeric][1]}4") if is_scaled else self.dtype

    @property
    def _order(self) -> list[int]:
        """Where red, green, blue and alpha are stored."""
        return [self.channels.index(name) for name in "RGBA" if name in self.channels]

    def decode(self, stored: Array) -> Array:
        """From bytes along the last axis to channels, red first."""
        stored = numpy.ascontiguousarray(stored[..., : self.size])
        if self.bits[0] == 64:
            return stored.view(self.dtype).copy()
        words = numpy.empty((*stored.shape[:-1], len(self.bits)), self._word_type)
        try:
            decode_texels(self._in_core, stored.ravel(), words.ravel())
        except ValueError:
            raise lacking(f"the format {self.name}") from None
        return words[..., self._order].astype(self.dtype, order="C")

    def encode(self, texels: Array) -> Array:
        """The reverse. Channels that the format lacks are dropped."""
        words = numpy.zeros((*texels.shape[:-1], len(self.bits)), self._word_type)
        words[..., self._order] = texels[..., : len(self._order)]
        if self.bits[0] == 64:
            return words.view("u1")
        stored = numpy.empty((*words.shape[:-1], self.size), "u1")
        try:
            encode_texels(self._in_core, words.ravel(), stored.ravel())
        except ValueError:
            raise lacking(f"the format {self.name}") from None
        return stored


def format_named(name: str) -> Format | None:
    if not (found := _NAME.fullmatch(name)):
        return None
    parts = re.findall(r"([A-Z])([0-9]+)", found["channels"])[:: -1 if found["packed"] else 1]
    channels = "".join(channel for channel, _ in parts).replace("D", "R").replace("S", "R")
    bits, numeric = tuple(int(width) for _, width in parts), found["numeric"]
    widths = (16, 32, 64) if numeric.endswith("FLOAT") else (8, 16, 32, 64)
    if found["packed"]:
        is_sound = sum(bits) == int(found["packed"])
    else:
        is_sound = name == "D24_UNORM_S8_UINT" or (len(set(bits)) == 1 and bits[0] in widths)
    if not is_sound or "".join(sorted(channels.strip("X"))) not in ("R", "GR", "BGR", "ABGR"):
        return None
    return Format(name, channels, bits, numeric, bool(found["packed"]), bool(found["stencil"]))


def vector_format(scalar: numpy.dtype[numpy.generic], count: int) -> Format | None:
    numeric = {"f": "SFLOAT", "i": "SINT", "u": "UINT"}[scalar.kind]
    channels = "".join(f"{name}{8 * scalar.itemsize}" for name in "RGBA"[:count])
    return format_named(f"{channels}_{numeric}")


def with_four_channels(texels: Array) -> Array:
    filled = numpy.zeros((*texels.shape[:-1], 4), texels.dtype)
    filled[..., 3] = 1
    filled[..., : texels.shape[-1]] = texels
    return filled


def recast(values: Array, dtype: numpy.dtype[numpy.generic]) -> Array:
    """Between integers and floats, Vulkan defines nothing, and GPUs keep the bits."""
    if (values.dtype.kind == "f") != (dtype.kind == "f") and values.itemsize == dtype.itemsize:
        return values.view(dtype)
    return values.astype(dtype)
