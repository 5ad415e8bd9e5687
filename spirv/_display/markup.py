"""The pieces of HTML that every view is made of. All text goes through `text`."""

from __future__ import annotations

import html
import re
from collections.abc import Iterable, Sequence
from functools import cache
from importlib.resources import files

from .._support.escaping import printable
from .._support.tables import MAX_ROWS, Table, filled_columns


def text(value: object, limit: int = 2000) -> str:
    plain = str(value)
    shown = plain if len(plain) <= limit else f"{plain[:limit]}... ({len(plain):,} characters)"
    return html.escape("\n".join(map(printable, shown.replace("\t", "    ").splitlines())))


@cache
def _style() -> str:
    rules = files(__package__).joinpath("style.css").read_text("utf-8")
    return " ".join(re.sub(r"/\*.*?\*/", "", rules).split())


def page(body: str) -> str:
    # The last two classes keep MathJax from reading dollar signs.
    return f'<div class="spirv tex2jax_ignore mathjax_ignore"><style>{_style()}</style>{body}</div>'


def note(message: str) -> str:
    return f'<div class="sv-note">{text(message)}</div>'


def cut_note(shown: int, total: int, things: str) -> str:
    return note(f"Cut off: the first {shown:,} of {total:,} {things}.") if total > shown else ""


def section(title: str, body: str) -> str:
    heading = f'<div class="sv-title">{text(title)}</div>' if title else ""
    return f'<div class="sv-section">{heading}{body}</div>'


def side_by_side(parts: Iterable[str]) -> str:
    return f'<div class="sv-row">{"".join(parts)}</div>'


def folded(title: str, body: str, is_open: bool = False) -> str:
    return f"<details{' open' * is_open}><summary>{text(title)}</summary>{body}</details>"


def facts(pairs: Iterable[tuple[str, str]]) -> str:
    rows = (
        f"<tr><th>{text(name)}</th><td>{text(value)}</td></tr>" for name, value in pairs if value
    )
    return f'<table class="sv-facts">{"".join(rows)}</table>'


def table(data: Table, title: str | None = None) -> str:
    shown = data._replace(rows=data.rows[:MAX_ROWS])
    columns = []
    for head, *cells in filled_columns(shown):
        align = ' class="sv-count"' if all(cell.isdigit() for cell in cells if cell) else ""
        columns.append(
            [f"<th{align}>{text(head)}</th>", *(f"<td{align}>{text(cell)}</td>" for cell in cells)]
        )
    rows = "".join(f"<tr>{''.join(row)}</tr>" for row in zip(*columns, strict=True))
    body = f'<table class="sv-table{" sv-wraps" * data.wraps}">{rows}</table>'
    return section(title or data.title, body + cut_note(MAX_ROWS, len(data.rows), "rows"))


def bars(title: str, counts: Sequence[tuple[str, int]]) -> str:
    largest = max((count for _, count in counts), default=0) or 1
    rows = "".join(
        f'<tr><td>{text(name)}</td><td class="sv-count">{count:,}</td>'
        f'<td><div class="sv-bar" style="width:{max(1, 140 * count // largest)}px"></div></td></tr>'
        for name, count in counts
    )
    return section(title, f'<table class="sv-bars">{rows}</table>')
