"""Image and Sampler, and their memory for the engine."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from .._analysis.types import FLOAT, POINTERS, Type
from .._reflect.reflection import Binding
from .._spirv import TEXEL_KINDS, Error, decode_texels, encode_texels
from .._support.display_hook import Displayable
from .._support.mipmaps import SHRINKING_AXES, likely_axes, mip_levels
from .._support.public import public
from .._support.warning import warn_caller
from ..enums import Dim
from .arrays import as_array
from .launch import Memory

# A kind, the bits of four channels, and whether it is sRGB, as in core/formats/formats.h.
TexelFormat = tuple[int, tuple[int, ...], bool]

# In the order of Vulkan's values.
_FILTERS = ("nearest", "linear")
_ADDRESS_MODES = (
    "repeat",
    "mirrored_repeat",
    "clamp_to_edge",
    "clamp_to_border",
    "mirror_clamp_to_edge",
)
COMPARISONS = (
    "never",
    "less",
    "equal",
    "less_or_equal",
    "greater",
    "not_equal",
    "greater_or_equal",
    "always",
)
# Pillow's modes whose arrays don't hold red, green and blue.
_INDIRECT_MODES = ("P", "PA", "CMYK", "YCbCr", "HSV", "LAB")
# The arrays that floats can be stored in, by NumPy's kind and size.
_FLOAT_STORAGE = {
    ("u", 1): "UNORM",
    ("u", 2): "UNORM",
    ("i", 1): "SNORM",
    ("i", 2): "SNORM",
    ("f", 2): "FLOAT",
}


@public
class Image(Displayable):
    """An image with mip levels: a list of arrays, each half the size of the one before.

    With `srgb`, the colour channels are decoded as they are read. With `mipmaps`, it takes one
    array and makes the other levels with a box filter. `levels` then holds those of a flat image
    or of its layers, and a shader that reads it as 1-D or 3-D gets levels of that kind.
    """

    _filtered_axes: tuple[str, ...] | None = None

    def __init__(self, levels: Any, srgb: bool = False, *, mipmaps: bool = False) -> None:
        self.levels: list[Any] = list(levels) if isinstance(levels, (list, tuple)) else [levels]
        self.srgb = srgb
        if not self.levels:
            raise Error("an image needs at least one level")
        if mipmaps:
            if len(self.levels) > 1:
                raise Error(f"mipmaps=True takes one array, not a list of {len(self.levels)}")
            base = colors_of(self.levels[0], "the image")
            self._filtered_axes = likely_axes(base.shape)
            self.levels = mip_levels(base, self._filtered_axes, srgb)

    def __repr__(self) -> str:
        shape = getattr(self.levels[0], "shape", "?")
        return f"<Image {shape}: {len(self.levels)} levels{', sRGB' * self.srgb}>"


def colors_of(value: Any, label: str) -> Any:
    """An array, which for a Pillow image holds its colours."""
    is_indirect = getattr(value, "mode", None) in _INDIRECT_MODES
    return as_array(value.convert("RGBA") if is_indirect else value, label)


@public
@dataclass(frozen=True)
class Sampler:
    """How an image is filtered. The words are Vulkan's, in lower case.

    `filter` is "nearest" or "linear". `min_filter` and `mipmap` are the same unless given.
    `address` is one mode, such as "repeat", "mirrored_repeat", "clamp_to_edge" or
    "clamp_to_border", or one for each axis. `compare` is for depth comparisons.
    """

    filter: str = "linear"
    address: str | tuple[str, ...] = "repeat"
    border: tuple[float, float, float, float] = (0.0, 0.0, 0.0, 0.0)
    compare: str = "less_or_equal"
    min_filter: str | None = None
    mipmap: str | None = None
    lod_bias: float = 0.0
    min_lod: float = 0.0
    max_lod: float = math.inf

    def __post_init__(self) -> None:
        self._memory()

    def _memory(self) -> Memory:
        modes = (self.address,) if isinstance(self.address, str) else tuple(self.address)
        if not 1 <= len(modes) <= 3 or len(self.border) != 4:
            raise Error("a sampler has up to three address modes, and a border of four numbers")
        return {
            "mag_filter": _choice("filter", self.filter, _FILTERS),
            "min_filter": _choice("min_filter", self.min_filter or self.filter, _FILTERS),
            "mipmap_mode": _choice("mipmap", self.mipmap or self.filter, _FILTERS),
            "address_modes": tuple(
                _choice("address", m, _ADDRESS_MODES) for m in (modes + modes[-1:] * 2)[:3]
            ),
            "compare": _choice("compare", self.compare, COMPARISONS),
            "border": tuple(self.border),
            "lod_bias": self.lod_bias,
            "min_lod": self.min_lod,
            "max_lod": self.max_lod,
        }


def _choice(what: str, word: str, words: Sequence[str]) -> int:
    if word not in words:
        raise Error(f"a sampler's {what} is one of {', '.join(words)}; not {word!r}")
    return words.index(word)


def as_floats(array: Any) -> Any:
    """What a shader reads as floats from 8- and 16-bit integers. Other arrays stay as they are."""
    import numpy

    if array.dtype.kind not in "iu" or array.itemsize > 2:
        return array
    kind = TEXEL_KINDS[_FLOAT_STORAGE[array.dtype.kind, array.itemsize]]
    stored = numpy.ascontiguousarray(array, array.dtype.newbyteorder("="))
    floats = numpy.empty(array.size, "f4")
    decode_texels((kind, (8 * array.itemsize, 0, 0, 0), False), stored.ravel(), floats)
    return floats.reshape(array.shape)


def axes_of(binding: Binding) -> tuple[str, ...]:
    """What the axes of an array for this image are, without its channels."""
    assert binding.image is not None
    dim, _, arrayed, multisampled, *_ = binding.image
    flat = ("width",) if dim in (Dim.Dim1D, Dim.Buffer) else ("height", "width")
    outer = ("depth",) if dim == Dim.Dim3D else ("layers",) if arrayed or dim == Dim.Cube else ()
    return outer + flat + (("samples",) if multisampled else ())


def sampled_type(binding: Binding) -> Type:
    """It stops at a pointer, which in a damaged module can lead back to the image."""
    sampled = binding.type
    while sampled.element is not None and sampled.opcode not in POINTERS:
        sampled = sampled.element
    return sampled


def _channel_type(binding: Binding) -> str:
    sampled = sampled_type(binding)
    if sampled.opcode == FLOAT:
        return "f4"
    return f"{'i' if sampled.signed else 'u'}{8 if sampled.width == 64 else 4}"


class BoundImage:
    """An image in the engine's form: 32 bits for each channel, and all levels in one array.

    A 64-bit image has one channel, whose two words the engine counts as channels.
    """

    def __init__(self, binding: Binding, value: Any, label: str) -> None:
        import numpy

        self.value, self.label = value, label
        image = value if isinstance(value, Image) else Image([value])
        self.srgb = image.srgb
        self.axes, self.dtype = axes_of(binding), numpy.dtype(_channel_type(binding))
        self.levels = [self._texels(level) for level in image.levels]
        if image._filtered_axes not in (None, self.axes):
            self._filter_again(binding)
        self.fields = self._shape(binding)
        self._check_level_count(binding)
        if self.srgb and self.dtype.kind != "f":
            raise Error(f"{label} is read as integers, so it can't be sRGB")
        self.data = self._decoded()
        self.fields["format"] = self._storage(self.levels[0])[1]

    @property
    def channels(self) -> int:
        return int(self.fields["channels"] * 4 // self.dtype.itemsize)

    def serves(self, binding: Binding) -> bool:
        """Whether another variable of its slot can use it. Only unconverted bits can be recast."""
        if binding.image is None or axes_of(binding) != self.axes:
            return False
        wanted = _channel_type(binding)
        is_as_wide = self.dtype.str[-1] == wanted[-1]
        return is_as_wide and self.dtype in (wanted, self.levels[0].dtype)

    def _texels(self, level: Any) -> Any:
        """Integers keep what a Pillow image stores, such as its palette's indices."""
        array = (colors_of if self.dtype.kind == "f" else as_array)(level, self.label)
        is_narrowed = self.dtype in ("i4", "u4") and array.dtype.kind in "iu" and array.itemsize > 4
        if is_narrowed and ((array < -(1 << 31)) | (array >= 1 << 32)).any():
            warn_caller(f"{self.label} keeps only the low 32 bits of its values")
        return array

    def _filter_again(self, binding: Binding) -> None:
        """Only the shader tells layers, which keep their number, from a depth, which shrinks."""
        del self.levels[1:]
        self._shape(binding)  # refuses an array that doesn't fit these axes
        self.levels = mip_levels(self.levels[0], self.axes, self.srgb)

    def _shape(self, binding: Binding) -> Memory:
        axes, shape = self.axes, self.levels[0].shape
        if len(shape) == len(axes):
            shape += (1,)
        is_cube = binding.image is not None and binding.image.dim == Dim.Cube
        if len(shape) != len(axes) + 1 or not 1 <= shape[-1] <= 4 or 0 in shape:
            raise Error(
                f"{self.label} takes an array of the shape ({', '.join(axes)}, channels), "
                f"with 1 to 4 channels; not {self.levels[0].shape}"
            )
        if self.dtype.itemsize == 8 and shape[-1] != 1:
            raise Error(f"{self.label} is a 64-bit image, which has one channel; not {shape[-1]}")
        if is_cube and (shape[0] % 6 or shape[1] != shape[2]):
            raise Error(
                f"{self.label} is a cube, which has six square layers; not the shape {shape}"
            )
        for number, level in enumerate(self.levels):
            halved = [
                max(n >> number, 1) if axis in SHRINKING_AXES else n
                for axis, n in zip(axes, shape, strict=False)
            ]
            wanted = (*halved, *self.levels[0].shape[len(axes) :])
            if level.shape != wanted or level.dtype.kind not in (
                "biuf" if self.dtype.kind == "f" else "biu"
            ):
                raise Error(
                    f"level {number} of {self.label} needs {self.dtype.name} values of the shape "
                    f"{wanted}; not {level.dtype} of {level.shape}"
                )
        ones = dict.fromkeys(("width", "height", "depth", "layers", "samples"), 1)
        counts = {"channels": shape[-1] * self.dtype.itemsize // 4, "levels": len(self.levels)}
        return ones | dict(zip(axes, shape[:-1], strict=True)) | counts

    def _check_level_count(self, binding: Binding) -> None:
        """The last level has one texel. Texel buffers and multisampled images have no mips."""
        info = binding.image
        longest = max(self.fields[axis] for axis in SHRINKING_AXES)
        most = 1 if info and (info.dim == Dim.Buffer or info.multisampled) else longest.bit_length()
        if len(self.levels) > most:
            raise Error(f"{self.label} has {len(self.levels)} levels, but can have at most {most}")

    def _storage(self, level: Any) -> tuple[Any, TexelFormat]:
        """The dtype and the format of a level's texels. NumPy casts what has no format."""
        kind = _FLOAT_STORAGE.get((level.dtype.kind, level.itemsize))
        if kind and self.dtype.kind == "f":
            dtype = level.dtype.newbyteorder("=")
        else:
            dtype, kind = self.dtype, "FLOAT" if self.dtype.kind == "f" else "UINT"
        bits = (8 * dtype.itemsize,) * self.channels + (0,) * (4 - self.channels)
        return dtype, (TEXEL_KINDS[kind], bits, self.srgb)

    def _parts(self, data: Any) -> Iterator[tuple[Any, Any]]:
        """Each level, and its part of the data."""
        start = 0
        for level in self.levels:
            yield level, data[start : start + level.size]
            start += level.size

    def _decoded(self) -> Any:
        import numpy

        data = numpy.empty(sum(level.size for level in self.levels), self.dtype)
        for level, words in self._parts(data):
            dtype, format = self._storage(level)
            decode_texels(format, numpy.ascontiguousarray(level, dtype), words)
        return data

    def result(self) -> Any:
        """Its texels now, in the form that went in."""
        import numpy

        levels = []
        for level, words in self._parts(self.data):
            dtype, format = self._storage(level)
            encode_texels(format, words, stored := numpy.empty(level.shape, dtype))
            levels.append(stored.astype(level.dtype, copy=False))
        return Image(levels, self.srgb) if isinstance(self.value, Image) else levels[0]
