"""Checks a picture against a golden file, and leaves the evidence of a failure beside it."""

from __future__ import annotations

from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy

from .._display import pictures
from .._display.annotated import spelt
from .._execute.images import Image, colors_of
from .._execute.result import Result
from .._spirv import Error
from .._support import files
from ._golden_pictures import Distance, Npy, Png, with_channels

_KINDS: dict[str, type[Png | Npy]] = {".png": Png, ".npy": Npy}


def _pixels_of(actual: Any) -> Any:
    if isinstance(actual, Result):
        if actual.discarded is None:
            raise Error("only a draw or a fragment shader's run gives a picture: pass an array")
        if len(actual.outputs) != 1:
            raise Error(f"pass one of result.outputs, or result.depth: this is a {actual!r}")
        (actual,) = actual.outputs.values()
    elif isinstance(actual, Image):
        if len(actual.levels) > 1:
            raise Error(f"the image has {len(actual.levels)} levels: pass one of image.levels")
        (actual,) = actual.levels
    if getattr(actual, "mode", None) == "LA":  # two channels would be red and green
        actual = actual.convert("RGBA")
    return with_channels(colors_of(actual, "the picture"))


def _at(values: Any, index: Any) -> tuple[str, str]:
    """A pixel's place and its value."""
    y, x = divmod(int(index), values.shape[1])
    channels = tuple(values[y, x].tolist())
    return f"({x}, {y})", spelt(channels if len(channels) > 1 else channels[0])


def _size(pixels: Any) -> str:
    return f"{pixels.shape[1]} x {pixels.shape[0]}"


def _compare(kind: Png | Npy, path: Path) -> tuple[str, Distance | None]:
    """What is wrong with the golden file, if anything."""
    try:
        golden = kind.read(path)
    except FileNotFoundError:
        return "doesn't exist", None
    except ValueError as error:
        return f"can't be read: {error}", None
    if golden.shape[:2] != kind.pixels.shape[:2]:
        return f"is {_size(golden)} pixels, and the actual picture is {_size(kind.pixels)}", None
    if misfit := kind.misfit(golden):
        return misfit, None
    distance = kind.distance(golden)
    if not distance.is_wrong.any():
        return "", None
    worst = distance.by_pixel.argmax()
    (place, actual), (_, expected) = _at(kind.pixels, worst), _at(distance.golden, worst)
    return (
        f"differs in {distance.is_wrong.sum():,} of {distance.is_wrong.size:,} pixels by more "
        f"than {kind.tolerance:.3g}.\nThe worst is at {place}: actual {actual}, golden {expected}"
    ), distance


def _preview(pixels: Any) -> Any:
    """Numbers of any range as colours: from 0 to 1, or as much wider as they need."""
    is_finite = numpy.isfinite(pixels)
    numbers = pixels[..., :3][is_finite[..., :3]].astype("f8")
    rgb = pictures.colors(pixels, numbers.min(initial=0), numbers.max(initial=1))
    rgb[~is_finite.all(-1)] = pictures.NAN_COLOR
    return rgb


def _difference(pixels: Any, distance: Distance) -> bytes:
    """Over a dim grey copy, wrong pixels go from red to yellow, which is the worst."""
    rgb = _preview(pixels)
    rgb[...] = rgb.mean(-1, keepdims=True) / 3
    apart = distance.by_pixel[distance.is_wrong]
    most = apart[numpy.isfinite(apart)].max(initial=0) or 1
    rgb[distance.is_wrong] = (255, 0, 0)
    rgb[distance.is_wrong, 1] = numpy.minimum(apart, most) / most * 255
    return pictures.png(rgb)


def _evidence_paths(path: Path) -> tuple[Path, Path, Path]:
    """For the actual file, the difference, and a picture of a .npy. a.png and a.npy share none."""
    stem = path.stem if path.suffix.lower() == ".png" else path.name
    return (
        path.with_name(f"{path.stem}.actual{path.suffix}"),
        path.with_name(f"{stem}.diff.png"),
        path.with_name(f"{stem}.actual.png"),
    )


def _leave_evidence(kind: Png | Npy, path: Path, distance: Distance | None) -> str:
    actual, difference, preview = _evidence_paths(path)
    contents = {actual: kind.encoded()}
    if isinstance(kind, Npy):
        contents[preview] = pictures.png(_preview(kind.pixels))
    if distance:
        contents[difference] = _difference(kind.pixels, distance)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        for place, data in contents.items():
            files.write_atomically(place, data, durable=False)
    except OSError as error:
        return f"The pictures of this failure couldn't be written: {error}"
    return f"See {' and '.join(map(str, contents))}"


def failure_of(actual: Any, path: Path, tolerance: float, update: bool, advice: str) -> str:
    """The message of a failure, or nothing if the picture passes or has been written."""
    if path.suffix.lower() not in _KINDS:
        raise Error(f"a golden picture is a .png or a .npy file; not {path}")
    if not tolerance >= 0:
        raise Error(f"a tolerance is 0 or more; not {tolerance}")
    kind = _KINDS[path.suffix.lower()](_pixels_of(actual), tolerance)
    problem, distance = _compare(kind, path)
    for stale in _evidence_paths(path):
        with suppress(OSError):  # a read-only folder mustn't change the verdict
            stale.unlink()
    if kind.unstorable.any():
        place, value = _at(kind.pixels, kind.unstorable.argmax())
        return (
            f"{kind.unstorable.sum():,} of {kind.unstorable.size:,} pixels are NaN or infinite, "
            f"which {path} can't hold.\nThe first is at {place}: {value}.\n"
            f"{_leave_evidence(kind, path, distance)}\nIf they are meant, name a .npy file."
        )
    if problem and not update:
        evidence = _leave_evidence(kind, path, distance)
        return f"the golden file {path} {problem}.\n{evidence}\n{advice}"
    if problem:
        path.parent.mkdir(parents=True, exist_ok=True)
        files.write_atomically(path, kind.encoded())
    return ""
