"""Texture: an image's texels in the format that a driver will hold them in, and the way back."""

from __future__ import annotations

import math
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import Any

from ..._analysis.types import ImageInfo
from ..._spirv import TEXEL_KINDS, decode_texels, encode_texels, image_format
from ..._support.escaping import label
from ...enums import Dim, ImageFormat
from ..errors import unsupported
from ..images import BoundImage, TexelFormat
from .uses import Use

_KINDS = {value: name.replace("FLOAT", "SFLOAT") for name, value in TEXEL_KINDS.items()}
_PACKED_FORMATS: dict[int, str] = {
    ImageFormat.R11fG11fB10f: "B10G11R11_UFLOAT_PACK32",
    ImageFormat.Rgb10A2: "A2B10G10R10_UNORM_PACK32",
    ImageFormat.Rgb10a2ui: "A2B10G10R10_UINT_PACK32",
}
_WHOLE_WORDS = {"f": "FLOAT", "i": "SINT", "u": "UINT"}
_DIMS = (Dim.Dim1D, Dim.Dim2D, Dim.Dim3D, Dim.Cube, Dim.Buffer)


@dataclass
class Texture:
    label: str
    info: ImageInfo
    size: tuple[int, int, int]
    layers: int
    levels: int
    given_channels: int
    format: TexelFormat
    is_depth: bool
    has_atomics: bool
    data: bytes = b""  # each level starts at a multiple of 4 bytes, as a copy needs
    exceeds_depth_range: bool = False
    is_filtered: bool = False  # by a linear sampler

    @property
    def channels(self) -> int:
        return 4 - self.format[1].count(0)

    @property
    def texel_size(self) -> int:
        return sum(self.format[1]) // 8

    def level_sizes(self) -> list[int]:
        """In bytes, without padding."""
        areas = (math.prod(max(n >> level, 1) for n in self.size) for level in range(self.levels))
        return [area * self.layers * self.texel_size for area in areas]

    def level_offsets(self) -> list[int]:
        return [0, *accumulate(size + -size % 4 for size in self.level_sizes()[:-1])]

    @property
    def is_integer(self) -> bool:
        return _KINDS[self.format[0]].endswith("INT")

    @property
    def format_name(self) -> str:
        kind, bits, _ = self.format
        letters = "D" if self.is_depth else "RGBA"
        layout = "".join(f"{letter}{n}" for letter, n in zip(letters, bits, strict=False) if n)
        packed = None if self.is_depth else _PACKED_FORMATS.get(self.info.format)
        return "VK_FORMAT_" + (packed or f"{layout}_{_KINDS[kind]}")


def texture_of(image: BoundImage, info: ImageInfo, uses: list[Use], is_written: bool) -> Texture:
    import numpy

    fields, is_depth = image.fields, any(use.compares for use in uses)
    if info.multisampled:
        raise unsupported(f"a driver can't be given the samples of {image.label}")
    if info.dim not in _DIMS:
        raise unsupported(f"a driver can't be given {image.label}, a {label(info.dim)} image")
    if is_depth and image.channels > 1 and any(use.reads_colors for use in uses):
        raise unsupported(f"{image.label} is compared as depth, so a driver takes only one channel")
    texture = Texture(
        image.label,
        info,
        (fields["width"], fields["height"], fields["depth"]),
        fields["layers"],
        fields["levels"],
        image.channels,
        _depth_format(image) if is_depth else _color_format(image, info, is_written),
        is_depth,
        has_atomics=any(use.is_atomic for use in uses),
    )
    given = _kept_channels(image, texture)
    texels = numpy.zeros((len(given), texture.channels), given.dtype)
    texels[:, 3:], texels[:, : given.shape[1]] = 1, given
    encode_texels(texture.format, texels, stored := bytearray(len(texels) * texture.texel_size))
    ends = list(accumulate(texture.level_sizes()))
    levels = (stored[start:end] for start, end in pairwise([0, *ends]))
    texture.data = b"".join(level + bytes(-len(level) % 4) for level in levels)
    texture.exceeds_depth_range = is_depth and not ((texels >= 0) & (texels <= 1)).all()
    return texture


def store_texels(image: BoundImage, texture: Texture, data: bytes) -> None:
    import numpy

    kept = _kept_channels(image, texture)
    texels = numpy.empty((len(kept), texture.channels), kept.dtype)
    levels = zip(texture.level_offsets(), texture.level_sizes(), strict=True)
    decode_texels(texture.format, b"".join(data[at : at + size] for at, size in levels), texels)
    kept[...] = texels[:, : kept.shape[1]]


def _kept_channels(image: BoundImage, texture: Texture) -> Any:
    return image.data.reshape(-1, texture.given_channels)[:, : texture.channels]


def _depth_format(image: BoundImage) -> TexelFormat:
    """Only a UNORM format clamps the reference. 16 bits hold each value of 8 bits exactly."""
    kind, _, _ = image.fields["format"]
    if kind == TEXEL_KINDS["UNORM"]:
        return kind, (16, 0, 0, 0), False
    return TEXEL_KINDS["FLOAT"], (32, 0, 0, 0), False


def _color_format(image: BoundImage, info: ImageInfo, is_written: bool) -> TexelFormat:
    """The declared one; or the array's, which rounds what is written; or 32 bits a channel."""
    if info.format:
        declared = image_format(info.format)
        if declared is None or (64 in declared[1]) != (image.dtype.itemsize == 8):
            raise unsupported(f"a driver can't be given {image.label}, as {label(info.format)}")
        return declared
    kind, (bits, *_), is_srgb = image.fields["format"]
    if bits == 32 or is_srgb or not is_written:
        kind, bits = TEXEL_KINDS[_WHOLE_WORDS[image.dtype.kind]], 8 * image.dtype.itemsize
    channels = 4 if image.channels == 3 else image.channels  # few have RGB
    return kind, (bits,) * channels + (0,) * (4 - channels), False
