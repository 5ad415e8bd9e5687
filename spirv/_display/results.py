"""What a run left: pictures for a fragment shader, and tables for the others."""

from __future__ import annotations

import base64
import struct
import zlib
from collections.abc import Mapping, Sequence
from typing import Any

from .._execute.images import Image
from .._execute.resources import label_of
from .._execute.result import Result
from .._support.tables import MAX_ROWS, Table
from .annotated import spelt
from .markup import cut_note, folded, note, section, side_by_side, table, text

_MOST_PIXELS = 768
_LEAST_PIXELS = 256
_SHOWN_ROWS = 16
_MARKS = {"NaN (magenta)": (255, 0, 255), "infinite (cyan)": (0, 255, 255)}
_BLAME = {"with an error (red)": (255, 48, 48), "with a warning (yellow)": (255, 208, 0)}
_WARNING_BIT, _ERROR_BIT = 1, 2

Color = tuple[int, int, int]


def _png(rgb: Any) -> bytes:
    def chunk(kind: bytes, data: bytes) -> bytes:
        return (
            struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))
        )

    header = struct.pack(">2I5B", rgb.shape[1], rgb.shape[0], 8, 2, 0, 0, 0)  # 8-bit RGB
    rows = zlib.compress(b"".join(b"\0" + row.tobytes() for row in rgb))
    return (
        b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", header) + chunk(b"IDAT", rows) + chunk(b"IEND", b"")
    )


def _count(mask: Any, words: str) -> list[str]:
    """A line on the pixels of a mask, if it has any."""
    y, x = divmod(int(mask.argmax()), mask.shape[1])
    return [f"{mask.sum():,} {words}, the first at ({x}, {y})"] if mask.any() else []


def _hidden(values: Any, discarded: Any, brightest: float) -> list[str]:
    """What the colours of a picture don't tell."""
    import numpy

    colors = values[..., :3]
    clamped = ((colors < 0) | (colors > brightest)) & numpy.isfinite(colors) & ~discarded[..., None]
    lines = [] if values.dtype.kind == "f" else [f"full brightness is {brightest}"]
    if clamped.any():
        outside = f"values from {_extent(colors[clamped])}"
        lines += _count(clamped.any(-1), f"clamped to 0..{brightest} ({outside})")
    rest = values[~discarded, 3:]
    if values.shape[2] > 4:
        lines.append(f"only the first 3 of {values.shape[2]} components are shown")
    elif (rest != 1).any():
        lines.append(f"alpha isn't shown (values from {_extent(rest)})")
    return lines


def _extent(values: Any) -> str:
    return f"{spelt(values.min().item())} to {spelt(values.max().item())}"


def _step(pixels: Any) -> int:
    """A picture shows one in this many rows and columns."""
    return int(-(-max(pixels.shape[:2]) // _MOST_PIXELS))


def _brightest(values: Any) -> int:
    return 1 if values.dtype.kind == "f" else max(int(values[..., :3].max()), 1)


def _colors(values: Any, discarded: Any) -> Any:
    """Floats show from 0 to 1, and integers from 0 to the largest."""
    import numpy

    step = _step(discarded)
    colors = numpy.nan_to_num(values[::step, ::step, :3].astype(float)) / _brightest(values)
    rgb = numpy.zeros((*colors.shape[:2], 3), "u1")
    rgb[..., : 3 if colors.shape[2] == 1 else colors.shape[2]] = numpy.rint(colors.clip(0, 1) * 255)
    y, x = numpy.nonzero(discarded[::step, ::step])
    rgb[y, x] = numpy.where((x // 4 + y // 4) % 2, 96, 160)[:, None]
    return rgb


def _mark(rgb: Any, marks: Mapping[str, Color], masks: Sequence[Any]) -> list[str]:
    """Paints the masks, the first on top, and gives their lines of the legend."""
    legend: list[str] = []
    for (words, color), mask in reversed(list(zip(marks.items(), masks, strict=True))):
        y, x = mask.nonzero()  # a single one stays visible in a picture that has shrunk
        rgb[y // _step(mask), x // _step(mask)] = color
        legend = _count(mask, words) + legend
    return legend


def _figure(name: str, rgb: Any, legend: list[str]) -> str:
    zoom = max(_LEAST_PIXELS // max(rgb.shape[:2]), 1)
    data = base64.b64encode(_png(rgb)).decode()
    image = (
        f'<img alt="{text(name)}" width="{rgb.shape[1] * zoom}" src="data:image/png;base64,{data}">'
    )
    return section(name, image + "".join(map(note, legend)))


def _picture(name: str, values: Any, discarded: Any) -> str:
    """The legend says what the colours lose."""
    import numpy

    height, width = discarded.shape
    rgb, step = _colors(values, discarded), _step(discarded)
    legend = [f"{width} x {height} pixels"]
    legend += _mark(rgb, _MARKS, (numpy.isnan(values).any(-1), numpy.isinf(values).any(-1)))
    legend += _count(discarded, "discarded (checkered)")
    if step > 1:
        legend.append(f"shrunk: only 1 in {step} rows and columns is shown")
    return _figure(name, rgb, legend + _hidden(values, discarded, _brightest(values)))


def _blame(blamed: Any, backdrop: Any, discarded: Any) -> str:
    """A picture apart, over a dim grey copy of an output, so that the output keeps its colours."""
    rgb = _colors(backdrop, discarded)
    rgb[...] = 32 + rgb.mean(-1, keepdims=True) / 2
    legend = _mark(rgb, _BLAME, (blamed & _ERROR_BIT != 0, blamed & _WARNING_BIT != 0))
    return _figure("Pixels with findings", rgb, legend)


def _pictures(run: Result, arrays: dict[str, Any]) -> list[str]:
    shape = (*run.discarded.shape, -1)
    outputs = {name: array.reshape(shape) for name, array in arrays.items() if array.size}
    pictures = [_picture(name, values, run.discarded) for name, values in outputs.items()]
    if run._blamed is not None and run._blamed.any():
        backdrop = next(iter(outputs.values()), run.discarded.reshape(shape))
        pictures.append(_blame(run._blamed, backdrop, run.discarded))
    return pictures


def _cell(value: Any) -> str:
    def nested(part: Any) -> Any:
        return tuple(map(nested, part)) if isinstance(part, (list, tuple)) else part

    if isinstance(value, Mapping):
        return ", ".join(f"{key}: {_cell(part)}" for key, part in value.items())
    if getattr(value, "size", 1) > MAX_ROWS or (
        isinstance(value, list) and len(value) > _SHOWN_ROWS
    ):
        return f"{len(value):,} items: {', '.join(map(_cell, value[:4]))}, ..."
    return (
        ", ".join(map(_cell, value))
        if isinstance(value, list)
        else spelt(nested(value.tolist() if hasattr(value, "tolist") else value))
    )


def _rows(title: str, columns: dict[str, Any]) -> str:
    count = max(map(len, columns.values()))
    rows: list[tuple[object, ...]] = [
        (n, *(_cell(column[n]) for column in columns.values()))
        for n in range(min(count, _SHOWN_ROWS))
    ]
    shown = table(Table(title, ("index", *columns), rows))
    return f"<div>{shown}{cut_note(_SHOWN_ROWS, count, 'rows')}</div>"


def _resource(title: str, value: Any) -> str:
    if isinstance(value, Mapping):
        return table(
            Table(title, ("member", "value"), [(key, _cell(part)) for key, part in value.items()])
        )
    if isinstance(value, (bytes, bytearray)):
        starts = range(0, min(len(value), 16 * _SHOWN_ROWS), 16)
        lines = [value[at : at + 16].hex(" ", -4) for at in starts] or [""]
        return _rows(title, {"bytes": lines}) + note(f"{len(value):,} bytes")
    value = value.levels[0] if isinstance(value, Image) else value
    is_sequence = hasattr(value, "__len__") and getattr(value, "ndim", 1) > 0 and len(value) > 0
    return _rows(title, {"value": value if is_sequence else [value]})


def result(run: Result) -> str:
    arrays = {
        str(getattr(key, "name", key)): value
        for key, value in zip(run.outputs, run.outputs.values(), strict=True)
        if not isinstance(value, Mapping)
    }
    if run.discarded is not None:
        parts = _pictures(run, arrays)
    else:
        parts = [_rows("Outputs", arrays)] if arrays else []
    written = {
        run._resources.place_of(binding): label_of(binding)
        for binding in run._resources.used
        if binding.writes and binding.binding is not None
    }
    parts += [_resource(title, run[slot]) for slot, title in written.items()]
    lines = "\n".join(run.printed[:MAX_ROWS])
    printed = (
        folded(
            "Printed",
            f"<pre>{text(lines, 20_000)}</pre>" + cut_note(MAX_ROWS, len(run.printed), "lines"),
            True,
        )
        if lines
        else ""
    )
    return (side_by_side(parts) if parts else note("The shader wrote nothing.")) + printed
