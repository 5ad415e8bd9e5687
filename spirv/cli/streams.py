"""The command's input and output, where "-" means a standard stream."""

from __future__ import annotations

import os
import re
import sys
from argparse import Namespace
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from .._module.loading import blame, from_buffer
from .._module.module import Module
from .._spirv import Error
from .._support import files
from .._support.escaping import printable
from .output import write_standard_output

if TYPE_CHECKING:
    from .._grammar.grammar import Grammar

_COLOR = r"\x1b\[(?:0|3[1-4]|1;30)m"


def grammar_of(arguments: Namespace) -> Grammar | None:
    if not arguments.grammar:
        return None
    from .._grammar.grammar import Grammar

    folders = [path for path in arguments.grammar if os.path.isdir(path)]
    if len(folders) > 1:
        raise Error("--grammar takes at most one folder")
    fragments = [path for path in arguments.grammar if path not in folders]
    return Grammar.load(folders[0] if folders else None, *fragments)


def read_input(name: str) -> bytes:
    if name == "-" and sys.stdin is None:
        raise Error("standard input is closed")
    return files.read_stream(sys.stdin.buffer.read) if name == "-" else files.read_path(name)


@contextmanager
def reading(name: str) -> Iterator[bytes]:
    """Gives the input's bytes, and puts its name on errors about them."""
    try:
        yield read_input(name)
    except Error as error:
        blame(error, "<stdin>" if name == "-" else name)
        raise


@contextmanager
def module_from(arguments: Namespace, name: str | None = None) -> Iterator[Module]:
    grammar = grammar_of(arguments)
    with reading(name or arguments.file) as data:
        yield from_buffer(data, grammar)


def is_terminal(output: str) -> bool:
    return output == "-" and sys.stdout is not None and sys.stdout.isatty()


def wants_color(arguments: Namespace) -> bool:
    if arguments.color is not None:
        return bool(arguments.color)
    return is_terminal(arguments.output) and not os.environ.get("NO_COLOR")


def has_color_codes(text: str) -> bool:
    return re.search(_COLOR, text) is not None


def protect_inputs(report: str, inputs: Iterable[str]) -> None:
    """Refuses to put a report on several files in the place of one of them."""
    is_file = report != "-" and os.path.isfile(report)
    if is_file and files.identity(report) in map(files.identity, inputs):
        raise Error(printable(f"the output {report} is also an input"))


def write_binary(output: str, data: bytes) -> None:
    if output != "-":
        files.write_atomically(output, data)
    elif is_terminal(output):
        raise Error("a binary isn't for a terminal: pass -o FILE, or redirect the output")
    else:
        write_standard_output(data)


def write_text(output: str, text: str, colored: bool = False) -> None:
    """`colored` says that the text's colour codes are ours, and that no name holds any."""
    if not is_terminal(output):
        write_binary(output, files.encode(text))
        return
    pieces = re.split(rf"(\r?\n|\t|{_COLOR})" if colored else r"(\r?\n|\t)", text)
    pieces[::2] = map(printable, pieces[::2])
    write_standard_output("".join(pieces).encode())


def complain(message: str) -> None:
    """Writes a line to standard error, if that can be written."""
    try:
        if sys.stderr is not None:
            print(message, file=sys.stderr, flush=True)
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stderr.fileno())


def explain(error: BaseException) -> str:
    if isinstance(error, OSError) and error.filename is not None:
        return printable(f"{error.filename}: {error.strerror}")
    return "\n".join(map(printable, str(error).split("\n"))) or "out of memory"
