"""A scan's tables as text, CSV and JSON."""

from __future__ import annotations

import csv
import io
import json

from .._display.summary import scan_tables
from .._scan.scanning import Columns, Scan
from .._support.escaping import printable
from .._support.tables import format_table

SCHEMA_VERSION = 1


def _as_text(value: object) -> object:
    """A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first."""
    if not isinstance(value, str):
        return value
    text = printable(value)
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text


def to_csv(table: Columns) -> str:
    out = io.StringIO()
    writer = csv.writer(out, lineterminator="\n")
    writer.writerow(table)
    writer.writerows(zip(*(map(_as_text, column) for column in table.values()), strict=True))
    return out.getvalue()


def to_json(scan: Scan) -> str:
    return json.dumps({"schema_version": SCHEMA_VERSION, **vars(scan)}) + "\n"


def to_text(scan: Scan) -> str:
    return "\n\n".join(map(format_table, scan_tables(scan))) + "\n"
