"""The two kinds of golden picture: how each is stored, and how far pixels lie from it."""

from __future__ import annotations

import io
from importlib.util import find_spec
from pathlib import Path
from tokenize import TokenError
from typing import Any, NamedTuple

import numpy

from .._display.pictures import NAN_COLOR
from .._spirv import Error
from .._support import files
from .._support.warning import warn_caller

_PNG_DEPTH_OFFSET = 24
_ROUNDING = 1e-9  # so that a tolerance of n / 255 allows n steps


class Distance(NamedTuple):
    """`by_pixel` is the largest difference of a channel. `golden` is in the actual's units."""

    by_pixel: Any
    is_wrong: Any
    golden: Any


def with_channels(array: Any) -> Any:
    """As (height, width, channels)."""
    shape = (*array.shape, 1) if array.ndim == 2 else array.shape
    if len(shape) != 3 or 0 in shape or shape[2] > 4 or array.dtype.kind not in "biuf":
        raise Error(
            "a picture is an array of numbers with the shape (height, width[, channels]), "
            f"and 1 to 4 channels; not {array.dtype} of {array.shape}"
        )
    return array.reshape(shape)


def _white(array: Any) -> int:
    return int(numpy.iinfo(array.dtype).max) if array.dtype.kind == "u" else 1


def _steps(pixels: Any, white: int) -> Any:
    """As an attachment of a UNORM format stores them."""
    fractions = numpy.nan_to_num(pixels.astype("f8") / _white(pixels)).clip(0, 1)
    return numpy.rint(fractions * white).astype("i4")


def _as_rgba(steps: Any, white: int) -> Any:
    """One channel is grey. Otherwise a missing blue is 0, and a missing alpha is opaque."""
    rgba = numpy.full((*steps.shape[:2], 4), (0, 0, 0, white), "i4")
    rgba[..., : 3 if steps.shape[2] == 1 else steps.shape[2]] = steps
    return rgba


class Png:
    """Colours are compared, so a program may save the file with a palette or without its alpha."""

    def __init__(self, pixels: Any, tolerance: float) -> None:
        if find_spec("PIL") is None:
            raise ImportError("a golden PNG needs the Pillow package: pip install pillow")
        if pixels.dtype.kind == "i" or (pixels.dtype.kind == "u" and pixels.itemsize > 2):
            raise Error(
                f"a PNG holds no {pixels.dtype}: name a .npy file, or convert with astype('uint8')"
            )
        self.pixels, self.tolerance = pixels, tolerance
        self.unstorable = ~numpy.isfinite(pixels).all(-1)
        self._has_lost_bits = False
        if pixels.dtype.kind == "f":
            self._warn_if_clamped(pixels[~self.unstorable])

    @staticmethod
    def _warn_if_clamped(values: Any) -> None:
        margin = 0.5 / 255  # what rounds to 0 or to 1 loses nothing
        if count := ((values < -margin) | (values > 1 + margin)).any(-1).sum():
            warn_caller(
                f"{count:,} pixels are clamped to 0..1 for a PNG (values from {values.min():.6g} "
                f"to {values.max():.6g}): name a .npy file, or pass array.clip(0, 1)"
            )

    def encoded(self) -> bytes:
        """What can't be stored is magenta, which only a failure's picture ever has."""
        from PIL import Image

        channels, is_marked = self.pixels.shape[2], self.unstorable.any()
        white = _white(self.pixels) if channels == 1 and self.pixels.dtype.kind == "u" else 255
        rgba = _as_rgba(_steps(self.pixels, white), white).astype("u1" if white == 255 else "u2")
        rgba[self.unstorable] = (*NAN_COLOR, 255)
        kept = rgba[..., 0] if channels == 1 and not is_marked else rgba[..., : max(channels, 3)]
        Image.fromarray(kept).save(stream := io.BytesIO(), "PNG")
        return stream.getvalue()

    def read(self, path: Path) -> Any:
        from PIL import Image, UnidentifiedImageError

        data = files.read_path(path)
        try:
            Image.open(io.BytesIO(data), formats=["PNG"]).verify()  # decoding skips the checksums
            picture = Image.open(io.BytesIO(data), formats=["PNG"])
            is_deep_grey = picture.mode == "I;16"
            golden = numpy.asarray(picture if is_deep_grey else picture.convert("RGBA"))
        except UnidentifiedImageError:
            raise Error("it doesn't start as a PNG does") from None
        except (OSError, SyntaxError, IndexError, Image.DecompressionBombError) as error:
            raise Error(str(error)) from None
        self._has_lost_bits = data[_PNG_DEPTH_OFFSET] == 16 and not is_deep_grey
        if self._has_lost_bits and self.tolerance < 1 / 255:
            raise Error("Pillow reads 8 of its 16 bits, too few for this tolerance")
        return with_channels(golden)

    def misfit(self, golden: Any) -> str:
        return ""

    def distance(self, golden: Any) -> Distance:
        white, channels = _white(golden), self.pixels.shape[2]
        steps = (
            _steps(self.pixels, 0xFFFF) >> 8 if self._has_lost_bits else _steps(self.pixels, white)
        )
        expected = _as_rgba(golden, white)
        apart = abs(_as_rgba(steps, white) - expected).max(-1) / white
        apart[self.unstorable] = numpy.inf
        if (_as_rgba(expected[..., :channels], white) == expected).all():
            expected = expected[..., :channels]
        is_wrong = (apart > self.tolerance + _ROUNDING) | self.unstorable
        return Distance(apart, is_wrong, expected / white * _white(self.pixels))


class Npy:
    """Numbers are compared as they are. A NaN or an infinity matches only its like."""

    def __init__(self, pixels: Any, tolerance: float) -> None:
        self.pixels, self.tolerance = pixels, tolerance
        self.unstorable = numpy.zeros(pixels.shape[:2], bool)

    def encoded(self) -> bytes:
        kept = self.pixels[..., 0] if self.pixels.shape[2] == 1 else self.pixels
        numpy.save(stream := io.BytesIO(), kept, allow_pickle=False)
        return stream.getvalue()

    def read(self, path: Path) -> Any:
        try:
            # A mapping takes no memory for a size that a damaged header claims.
            return with_channels(numpy.array(numpy.lib.format.open_memmap(path, "r")))
        except (SyntaxError, TokenError, TypeError, OverflowError) as error:
            raise Error(f"its header is damaged: {error}") from None

    def misfit(self, golden: Any) -> str:
        theirs, ours = golden.shape[2], self.pixels.shape[2]
        return "" if theirs == ours else f"has {theirs} channels, and the actual picture has {ours}"

    def distance(self, golden: Any) -> Distance:
        actual = self.pixels
        is_same = (actual == golden) | (numpy.isnan(actual) & numpy.isnan(golden))
        is_wide = any(a.dtype.kind in "iu" and a.itemsize == 8 for a in (actual, golden))
        exact = object if is_wide else "f8"  # a double can't tell large integers apart
        with numpy.errstate(invalid="ignore", over="ignore"):
            apart = abs(actual.astype(exact) - golden.astype(exact)).astype("f8")
        apart[numpy.isnan(apart)] = numpy.inf
        apart = numpy.where(is_same, 0, apart).max(-1)
        return Distance(apart, apart > self.tolerance, golden)
