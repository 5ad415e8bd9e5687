"""Modules inside other files: finding them, and writing one as a C array."""

from __future__ import annotations

import mmap
import os
import re
import stat
from collections.abc import Iterator
from typing import TYPE_CHECKING

from . import files
from ._spirv import Error, carve, swap_words
from .module import Module

if TYPE_CHECKING:
    from typing_extensions import Buffer

    from .grammar import Grammar

_WORDS_PER_LINE = 8
_RESERVED = (
    "auto|bool|break|case|char|class|const|continue|default|delete|do|double|else|enum|extern|"
    "false|float|for|goto|if|inline|int|long|main|new|register|restrict|return|short|signed|"
    "sizeof|static|struct|switch|template|this|true|typedef|union|unsigned|void|volatile|while"
)


def extract(
    blob: Buffer | str | os.PathLike[str], *, grammar: Grammar | None = None
) -> Iterator[tuple[int, Module]]:
    """The offset and the Module of each whole module in a buffer or a file. Nothing is copied."""
    view = memoryview(_mapped(blob) if isinstance(blob, (str, os.PathLike)) else blob)
    if not view.c_contiguous:
        raise Error("the buffer isn't contiguous: pass a copy, such as bytes(buffer)")
    view = view.cast("B") if view.nbytes else memoryview(b"")
    spans = carve(view, grammar)
    return ((at, Module(view[at : at + size], grammar=grammar)) for at, size in spans)


def _mapped(path: str | os.PathLike[str]) -> Buffer:
    status = os.stat(path)
    if not stat.S_ISREG(status.st_mode) or not status.st_size:
        return files.read_path(path)
    with open(path, "rb") as file:
        return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)


def identifier_for(file_name: str) -> str:
    name = re.sub(r"\W", "_", os.path.basename(file_name), flags=re.ASCII)
    return name if _is_identifier(name) else f"shader_{name}"


def _is_identifier(name: str) -> bool:
    return name.isascii() and name.isidentifier() and not re.fullmatch(_RESERVED, name)


def c_array(module: Module, name: str) -> str:
    """C source for the module's words. None of the module's own text goes into it."""
    if not _is_identifier(name):
        raise Error(f"{name!r} can't be the name of a C array")
    digits = memoryview(swap_words(module.words.tobytes()))
    step = 4 * _WORDS_PER_LINE
    rows = (
        digits[at : at + step].hex(" ", 4).replace(" ", ", 0x")
        for at in range(0, len(digits), step)
    )
    body = "".join(f"    0x{row},\n" for row in rows)
    return f"#include <stdint.h>\n\nstatic const uint32_t {name}[] = {{\n{body}}};\n"
