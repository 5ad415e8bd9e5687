"""load: a module from whatever holds one."""

from __future__ import annotations

import os
import re
from array import array
from collections.abc import Iterable
from typing import IO, TYPE_CHECKING, Any, TypeAlias

from .._binary.binary import MAGIC
from .._spirv import Error, unpadded_size
from .._support import files
from .._support.escaping import printable
from .._text.printing import Style
from .module import Module

if TYPE_CHECKING:
    from typing_extensions import Buffer

    from .._grammar.grammar import Grammar

Source: TypeAlias = "str | os.PathLike[str] | IO[Any] | Buffer | Iterable[int] | Module"

_INSTRUCTION = r"(?:%\w+\s*=|![0-9]|Op[A-Z]\w*(?:[\s(;]|$))"
_ASSEMBLY_START = r"; SPIR-V|(?:\s++|;[^\n]*+)*+" + _INSTRUCTION
_ONE_LINE_TEXT = (
    _INSTRUCTION + r"|.*?(?:7230203|(?:x0?3|03)\W+(?:0?x)?0?2\W)|03022307|AwIjB|b['\"]\\x"
)


def load(source: Source, *, grammar: Grammar | None = None) -> Module:
    """A Module from a path, a file, a buffer, a list of words, a Module or a str of text.

    Text may be assembly, a glslang listing or hex. Zero padding after a binary is dropped.
    """
    if type(source) is bytes:
        return from_buffer(source, grammar)
    if isinstance(source, Module):
        same = grammar is None or grammar is source.grammar
        return source if same else Module(source, grammar=grammar)
    if isinstance(source, str) and _is_text(source):
        return from_buffer(files.encode(source), grammar)
    is_path = isinstance(source, (str, os.PathLike))
    name = source if is_path else getattr(source, "name", None)
    try:
        return from_buffer(_buffer_of(source), grammar)
    except Error as error:
        if isinstance(name, (str, os.PathLike)):
            blame(error, os.fsdecode(name))
        raise


def blame(error: Error, file_name: str) -> None:
    """Starts an error's message with the file's name."""
    error.args = (f"{printable(file_name)}: {error}",)


def _is_text(source: str) -> bool:
    if "\n" in source:
        return True
    return (
        bool(re.match(_ONE_LINE_TEXT, source))
        and not source.endswith(".spv")
        and not os.path.exists(source)
    )


def _buffer_of(source: Any) -> Buffer:
    if isinstance(source, (str, os.PathLike)):
        return files.read_path(source)
    try:
        return memoryview(source)
    except TypeError:
        pass
    if hasattr(source, "read"):
        return files.read_stream(getattr(source, "buffer", source).read)
    if not isinstance(source, Iterable):
        raise TypeError(f"can't load a module from {type(source).__name__}")
    return _words(source)


def _words(numbers: Iterable[int]) -> bytes:
    try:
        return array("I", numbers).tobytes()
    except OverflowError:
        raise Error("a list of words takes numbers from 0 to 2**32 - 1") from None


def from_buffer(buffer: Buffer, grammar: Grammar | None) -> Module:
    if type(buffer) is bytes and buffer.startswith(MAGIC) and unpadded_size(buffer) == len(buffer):
        # The usual case, without the cost of views.
        return Module(buffer) if grammar is None else Module(buffer, grammar=grammar)
    view = memoryview(buffer)
    if not view.c_contiguous or not view.nbytes:
        return from_buffer(view.tobytes(), grammar) if view.nbytes else Module(b"")
    if view.itemsize == 8 and view.tobytes()[:8] == MAGIC[0] + bytes(4):  # one word in each item
        return from_buffer(_words(view.cast("B").cast("Q")), grammar)
    view = view.cast("B")
    if view[:4] in MAGIC:
        size = unpadded_size(view)
        return Module(buffer if size == len(view) else view[:size], grammar=grammar)
    is_text = len(view) <= files.MAX_SIZE and 0 not in view[:64]
    module = _from_text(files.decode(view.tobytes()), grammar) if is_text else None
    # What is no module in any form gets the decoder's account of what it looks like.
    return Module(view) if module is None else module


def _from_text(text: str, grammar: Grammar | None) -> Module | None:
    from .._binary import hex_text

    text = files.with_line_feeds(text)
    if re.match(_ASSEMBLY_START, text):
        return _assembled(text, "khronos", grammar)
    if re.search(r"//\s*+Module\s++Version\s++[0-9a-fA-F]", text):
        return _assembled(text, "glslang", grammar)
    if (binary := hex_text.parse(text)) is not None:
        return from_buffer(binary, grammar)
    if re.search(r"^[ \t]*+(?:OpCapability|OpMemoryModel)\s", text, re.MULTILINE):
        return _assembled(text, "khronos", grammar)  # for its error, which says where
    return None


def _assembled(text: str, style: Style, grammar: Grammar | None) -> Module:
    from .._text.assembling import assemble_words

    return Module(assemble_words(text, style, False, False, None, grammar), grammar=grammar)
