"""Tables of values, and their plain text."""

from __future__ import annotations

from typing import NamedTuple

from .escaping import printable

MAX_ROWS = 100  # that a notebook shows
_MAX_CELL = 200


class Table(NamedTuple):
    title: str
    heads: tuple[str, ...]
    rows: list[tuple[object, ...]]
    wraps: bool = False  # its cells are sentences, which are never cut short


def cell(value: object, limit: int = _MAX_CELL) -> str:
    if value is None or value is False:
        return ""
    text = "yes" if value is True else str(value)
    return printable(text if len(text) <= limit else text[:limit] + "...")


def filled_columns(table: Table) -> list[list[str]]:
    """The head and the cells of each column that has anything in it."""
    columns = zip(table.heads, *table.rows, strict=True)
    texts = [
        [cell(value, _MAX_CELL * (10 if table.wraps else 1)) for value in column]
        for column in columns
    ]
    return [column for column in texts if any(column[1:])]


def format_table(table: Table) -> str:
    columns = [
        [text.ljust(width) for text in column]
        for column in filled_columns(table)
        for width in [max(map(len, column))]
    ]
    lines = ("  " + "  ".join(row).rstrip() for row in zip(*columns, strict=True))
    return "\n".join([table.title, *lines])
