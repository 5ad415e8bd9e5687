"""Tables of values, and their plain text."""

from __future__ import annotations

from typing import NamedTuple

from .escaping import printable

_MAX_CELL = 200


class Table(NamedTuple):
    title: str
    heads: tuple[str, ...]
    rows: list[tuple[object, ...]]


def cell(value: object) -> str:
    if value is None or value is False:
        return ""
    text = "yes" if value is True else str(value)
    return printable(text if len(text) <= _MAX_CELL else text[:_MAX_CELL] + "...")


def filled_columns(table: Table) -> list[list[str]]:
    """The head and the cells of each column that has anything in it."""
    columns = zip(table.heads, *table.rows, strict=True)
    texts = [list(map(cell, column)) for column in columns]
    return [column for column in texts if any(column[1:])]


def format_table(table: Table) -> str:
    columns = [
        [text.ljust(width) for text in column]
        for column in filled_columns(table)
        for width in [max(map(len, column))]
    ]
    lines = ("  " + "  ".join(row).rstrip() for row in zip(*columns, strict=True))
    return "\n".join([table.title, *lines])
