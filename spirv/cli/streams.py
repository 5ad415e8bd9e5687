"""The command's input and output, where "-" means a standard stream."""

from __future__ import annotations

import os
import re
import sys
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from .._module.loading import blame, from_buffer
from .._module.module import Module
from .._spirv import Error
from .._support import files
from .._support.escaping import printable

if TYPE_CHECKING:
    from .._grammar.grammar import Grammar

# Control characters and undecodable bytes, but for line ends, tabs and the printer's colours.
_UNSAFE = r"(?!\x1b\[(?:0|3[1-4]|1;30)m|\r\n)[\x00-\x08\x0b-\x1f\x7f-\x9f\udc80-\udcff]"


def grammar_of(arguments: Namespace) -> Grammar | None:
    if not arguments.grammar:
        return None
    from .._grammar.grammar import Grammar

    folders = [path for path in arguments.grammar if os.path.isdir(path)]
    if len(folders) > 1:
        raise Error("--grammar takes at most one folder")
    fragments = [path for path in arguments.grammar if path not in folders]
    return Grammar.load(folders[0] if folders else None, *fragments)


@contextmanager
def reading(name: str) -> Iterator[bytes]:
    """Gives the input's bytes, and puts its name on errors about them."""
    try:
        yield files.read_stream(sys.stdin.buffer.read) if name == "-" else files.read_path(name)
    except Error as error:
        blame(error, "<stdin>" if name == "-" else name)
        raise


@contextmanager
def module_from(arguments: Namespace, name: str | None = None) -> Iterator[Module]:
    grammar = grammar_of(arguments)
    with reading(name or arguments.file) as data:
        yield from_buffer(data, grammar)


def is_terminal(output: str) -> bool:
    return output == "-" and sys.stdout.isatty()


def wants_color(arguments: Namespace) -> bool:
    if arguments.color is not None:
        return bool(arguments.color)
    return is_terminal(arguments.output) and not os.environ.get("NO_COLOR")


def write_binary(output: str, data: bytes) -> None:
    if output != "-":
        files.write_atomically(output, data)
    elif sys.stdout.isatty():
        raise Error("a binary isn't for a terminal: pass -o FILE, or redirect the output")
    else:
        sys.stdout.buffer.write(data)


def write_text(output: str, text: str) -> None:
    if is_terminal(output):
        sys.stdout.buffer.write(re.sub(_UNSAFE, lambda found: printable(found[0]), text).encode())
    else:
        write_binary(output, files.encode(text))
