"""extract: the modules inside other files."""

from __future__ import annotations

import mmap
import os
import stat
from collections.abc import Iterator
from typing import TYPE_CHECKING

from .._spirv import Error, carve
from .._support import files
from .module import Module

if TYPE_CHECKING:
    from typing_extensions import Buffer

    from .._grammar.grammar import Grammar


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
