"""Instructions and diffs, highlighted from the C printer's tokens."""

from __future__ import annotations

import html
import re
import secrets
from collections.abc import Iterator, Sequence
from itertools import groupby, zip_longest

from .. import _spirv
from .._binary.instruction import Instruction, number_of, owner_of, safe_line
from .._diff.diff import Diff
from .._module.module import Module
from .._spirv import Error
from .._text.tokens import Token, TokenType
from ..enums import Op
from .markup import cut_note, note, text

MAX_LINES = 1500
_MAX_DIFF_ROWS = MAX_LINES // 2
_MAX_SIZE = 400_000
# What a listing may add to a notebook when it wasn't asked for.
SMALL_SIZE = 36_000
# JupyterLab follows a link within a page by itself, and so `:target` never matches there.
_ON_CLICK = (
    "const link=event.target.closest('a[href]'),"
    "to=link&&document.getElementById(link.hash.slice(1));"
    "if(to){this.querySelector('.sv-chosen')?.classList.remove('sv-chosen');"
    "to.classList.add('sv-chosen');"
    "to.scrollIntoView({block:'nearest'});event.preventDefault();event.stopPropagation()}"
)
_MAX_TOKENS = 256
_OPCODE_COLUMN = 15
_CLASSES = {type.value: f"sv-{type.name.lower()}" for type in TokenType}


def _span(token: Token) -> str:
    equals = " =" if token[0] == TokenType.RESULT else ""
    return f'<span class="{_CLASSES[token[0]]}">{text(token[1])}</span>{equals}'


def _line(spans: Iterator[str], tokens: Sequence[Token]) -> str:
    return " ".join(spans) + (" ..." if len(tokens) > _MAX_TOKENS else "")


class Listing:
    """Lines of one module. Its anchors are unique, so that outputs in a notebook don't mix."""

    def __init__(self, module: Module) -> None:
        self.module = module
        self.anchor = f"spirv-{secrets.token_hex(6)}-"
        self.defined: set[int] = set()
        self.titles: dict[int, str] = {}
        self.place: tuple[str, int] | None = None
        try:
            self.source_lines = self.module._source_lines
        except Error:
            self.source_lines = {}

    def title(self, id: int) -> str:
        if id not in self.titles:
            try:
                what = str(self.module.type(id))
            except Error:
                definition = self.module.definition(id)
                what = definition.opname if definition else "unknown"
            self.titles[id] = text(f"%{id}: {what}", 80)
        return self.titles[id]

    def span(self, token: Token) -> str:
        type, name, id = token
        if type == TokenType.RESULT:
            anchor = "" if id in self.defined else f' id="{self.anchor}{id}"'
            self.defined.add(id)
            return f'<span class="sv-result"{anchor} title="{self.title(id)}">{text(name)}</span> ='
        if type == TokenType.ID:
            return f'<a href="#{self.anchor}{id}" title="{self.title(id)}">{text(name)}</a>'
        return _span(token)

    def source_line(self, instruction: Instruction) -> str:
        try:
            location = self.module.location(instruction)
        except Error:
            location = None
        if location is None or location[:2] == self.place:
            return ""
        self.place = file, line = location[:2]
        quoted = text(self.source_lines.get(self.place, "").strip(), 200)
        return f'<span class="sv-source">; {text(file[-80:])}:{line}  {quoted}</span>\n'

    def line(self, instruction: Instruction) -> str:
        try:
            tokens = _spirv.tokens(self.module, number_of(instruction))
        except Error as error:
            return f"; {text(error)}"
        result = len(tokens[0][1]) + 3 if tokens[0][0] == TokenType.RESULT else 0
        indent = " " * (_OPCODE_COLUMN - result)
        return (
            self.source_line(instruction)
            + indent
            + _line(map(self.span, tokens[:_MAX_TOKENS]), tokens)
        )

    def without_dead_links(self, markup: str) -> str:
        def keep_if_shown(link: re.Match[str]) -> str:
            return link[0] if int(link[1]) in self.defined else "<a"

        return re.sub(r'<a href="#spirv-\w+-(\d+)"', keep_if_shown, markup)


def linked(markup: str) -> str:
    return f'<div onclick="{html.escape(_ON_CLICK)}">{markup}</div>'


def preformatted(markup: str) -> str:
    """Exporters collapse the spaces between tags, except in a pre."""
    return f'<pre class="sv-code">{markup}</pre>'


def brief(module: Module) -> str:
    """A module's listing in a small size: without links if need be, and then from its code on."""
    if len(module) * 100 < SMALL_SIZE and len(rich := instructions(module[:])) < SMALL_SIZE:
        return rich
    functions = module.find(Op.OpFunction) if module.words.nbytes * 2 > SMALL_SIZE else []
    first = module.index(functions[0]) if functions else 0
    lines, size = [], 0
    for number in range(first, len(module)):
        size += len(line := text(safe_line(module[number]))) + 2
        if size > SMALL_SIZE:
            break
        lines.append(line)
    remark = "Show a function or a slice for links and colours."
    if len(lines) < len(module):
        start = ", from the first function on" if first else ""
        remark = f"Cut off: {len(lines):,} of {len(module):,} instructions{start}. {remark}"
    return preformatted("\n".join(lines)) + note(remark)


def instructions(items: Sequence[Instruction]) -> str:
    listings: dict[object, Listing] = {}
    lines, size = [], 0
    for instruction in items[:MAX_LINES]:
        if size > _MAX_SIZE:
            break
        owner = owner_of(instruction)
        if owner not in listings:
            listings[owner] = Listing(Module(owner))
        lines.append(listings[owner].line(instruction))
        size += len(lines[-1].encode())
    markup = "\n".join(lines)
    for listing in listings.values():
        markup = listing.without_dead_links(markup)
    if not lines:
        return note("No instructions.")
    return linked(preformatted(markup)) + cut_note(len(lines), len(items), "instructions")


def _cell(tokens: list[Token] | None, other: list[Token] | None, style: str) -> str:
    """One side of a row. Where the other side has the same shape, what differs is marked."""
    if tokens is None:
        return "<td></td>"
    twins = other if other and _shape(other) == _shape(tokens) else tokens
    spans = (
        _span(token) if token[1] == twin[1] else f"<mark>{_span(token)}</mark>"
        for token, twin in zip(tokens[:_MAX_TOKENS], twins, strict=False)
    )
    mark = {"sv-removed": "-", "sv-added": "+"}.get(style, "&nbsp;")
    return f'<td class="{style}">{mark}&nbsp;{_line(spans, tokens)}</td>'


def _shape(tokens: list[Token]) -> list[str]:
    return [name if type == TokenType.OPCODE else "" for type, name, _ in tokens]


def _diff_rows(difference: Diff) -> Iterator[str]:
    # A row takes at most two lines, so a hunk that is cut short here overflows the table too.
    for (a0, _, b0, _), lines in difference._hunks(MAX_LINES):
        left, right = (text(label, 200) for label in difference._labels)
        yield f"<tr><th>{left}, instruction {a0}</th><th>{right}, instruction {b0}</th></tr>"
        for unchanged, group in groupby(lines, key=lambda line: line[0] == " "):
            run = list(group)
            old, new = ([tokens for mark, tokens in run if mark != other] for other in "+-")
            styles = ("", "") if unchanged else ("sv-removed", "sv-added")
            for a, b in zip_longest(old, new):
                yield f"<tr>{_cell(a, b, styles[0])}{_cell(b, a, styles[1])}</tr>"


def diff(difference: Diff) -> str:
    rows: list[str] = []
    size, ending = 0, ""
    for row in _diff_rows(difference):
        if size > _MAX_SIZE or len(rows) == _MAX_DIFF_ROWS:
            ending = note("Cut off: print the diff to see all of it.")
            break
        rows.append(row)
        size += len(row.encode())
    return (
        f'<div class="sv-scroll"><table class="sv-diff">{"".join(rows)}</table></div>{ending}'
        if rows
        else note("No differences.")
    )
