"""Errors that point into a text."""

from __future__ import annotations

from collections.abc import Iterable
from difflib import get_close_matches

from .._spirv import AssemblyError
from .escaping import printable

_CONTEXT = 100
NEWER_GRAMMAR = " (a name that is newer than the grammar needs grammar= or --grammar)"


def error_in(text: str, position: int, cause: str) -> AssemblyError:
    """An error at an index of `text`, with the line's text and a caret under the place."""
    start = text.rfind("\n", 0, position) + 1
    before = text[max(start, position - _CONTEXT) : position]
    after = text[position : position + _CONTEXT].partition("\n")[0].rstrip()
    if "\x1b[" in before + after:
        cause += " (the text has a terminal's colour codes: print it without colour)"
    before, after = (printable(part.replace("\t", " ")) for part in (before, after))
    line, column = text.count("\n", 0, start) + 1, position - start + 1
    error = AssemblyError(
        f"line {line}, column {column}: {printable(cause)}\n"
        f"    {before}{after}\n    {' ' * len(before)}^"
    )
    error.line, error.column = line, column
    return error


def suggestion(word: str, names: Iterable[str]) -> str:
    """The end of a message that offers the name nearest to a misspelt one, or nothing."""
    folded = {name.lower(): name for name in names}
    nearest = get_close_matches(word[:_CONTEXT].lower(), folded, n=1)
    return f"; did you mean '{folded[nearest[0]]}'?" if nearest else ""
