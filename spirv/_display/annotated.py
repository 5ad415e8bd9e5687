"""Source with a margin: a cost, and the counts of a run. Without source, assembly."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import Any, NamedTuple

from .._analysis.cost import CLASSES, Cost
from .._binary.instruction import safe_line
from .._execute.counts import Counts
from .._execute.observations import located
from .._module.module import Module
from .._support.escaping import label
from .markup import cut_note, section, table, text
from .tables import NOT_CYCLES, tables_of

MAX_LINES = 600
# From cold to hot, at even steps.
HEAT_COLORS = (50, 90, 220), (30, 180, 170), (240, 210, 40), (250, 130, 30), (230, 30, 50)
_UNBROKEN = 48  # characters of a remark that stay on one line

Place = tuple[str, int]


class Row(NamedTuple):
    heat: float  # from 0 to 1; on a Scale, the count itself
    cells: Sequence[object]  # of the margin
    code: str
    remark: str = ""
    below: str = ""  # HTML


class Scale:
    """Counts differ by factors, so heat is their logarithm, from the least to the most."""

    def __init__(self, counts: Iterable[float]) -> None:
        positive = [count for count in counts if count > 0] or [1]
        self.least, self.most = min(positive), max(positive)
        self.span = math.log(self.most / self.least) or 1

    def color(self, count: float, opacity: float) -> str:
        place = math.log(count / self.least) / self.span * (len(HEAT_COLORS) - 1)
        at = min(int(place), len(HEAT_COLORS) - 2)
        pairs = zip(HEAT_COLORS[at], HEAT_COLORS[at + 1], strict=True)
        channels = (round(cold + (hot - cold) * (place - at)) for cold, hot in pairs)
        return f"rgba({','.join(map(str, channels))},{opacity})"

    def legend(self, unit: str) -> str:
        last, ratio = len(HEAT_COLORS) - 1, self.most / self.least
        counts = dict.fromkeys(round(self.least * ratio ** (at / last)) for at in range(last + 1))
        keys = " ".join(
            f'<span style="border-color:{self.color(count, 1)}">{count:,}</span>'
            for count in counts
        )
        return f'<div class="sv-legend">{keys} {text(unit)}</div>'


def _unbroken(remark: str) -> str:
    """A browser would break a line inside 1e-05. A short value stays with its name too."""
    pieces = re.split("(?<=;) ", remark if len(remark) <= 2000 else f"{remark[:2000]}...")
    parts = [part for p in pieces for part in ([p] if len(p) <= _UNBROKEN else p.split())]
    return " ".join(f"<span>{text(part, 200)}</span>" for part in parts)


def grid(heads: Sequence[str], rows: list[Row], scale: Scale | None = None) -> str:
    titles = "".join(f"<th>{text(head)}</th>" for head in heads)
    lines = [f"<tr>{titles}<th></th></tr>"] if heads else []
    for heat, cells, code, remark, below in rows[:MAX_LINES]:
        style = ""
        if heat and scale:
            edge = f"box-shadow:inset 5px 0 {scale.color(heat, 1)}"
            style = f' style="background:{scale.color(heat, 0.3)};{edge}"'
        elif heat:
            style = f' style="background:rgba(240,110,40,{0.06 + 0.4 * heat:.2f})"'
        margin = "".join(
            f'<td class="sv-count">{text(cell) if cell else ""}</td>' for cell in cells
        )
        ending = f" <b>&larr; {_unbroken(remark)}</b>" if remark else ""
        lines.append(
            f"<tr{style}>{margin}<td><pre>{text(code, 200)}{ending}</pre>{below}</td></tr>"
        )
    return (
        f'<div class="sv-scroll"><table class="sv-annotated">{"".join(lines)}</table></div>'
        + cut_note(MAX_LINES, len(rows), "lines")
    )


def _heat_map(heads: Sequence[str], rows: list[Row], unit: str) -> str:
    scale = Scale(row.heat for row in rows)
    return scale.legend(unit) * any(row.heat for row in rows) + grid(heads, rows, scale)


def source_around(module: Module, places: Iterable[Place]) -> list[tuple[Place, str]]:
    """The lines from just before the first place to just after the last, in each file."""
    lines, found = module._source_lines, []
    for file, group in groupby(sorted(places), key=lambda place: place[0]):
        numbers = [number for _, number in group]
        shown = {
            number
            for name, number in lines
            if name == file and numbers[0] - 2 <= number <= numbers[-1] + 1
        }
        found += [
            ((file, number), lines.get((file, number), f"({file})"))
            for number in sorted(shown.union(numbers))
        ]
    return found


def cost(measured: Cost) -> str:
    module, names = measured._module, [kind.name.lower() for kind in CLASSES]
    assert isinstance(module, Module)
    columns = zip(*(measured.lines[name] for name in (*names, "loop_depth")), strict=True)
    by_place = dict(
        zip(zip(measured.lines["file"], measured.lines["line"], strict=True), columns, strict=True)
    )
    rows: list[Row] = []
    for place, code in source_around(module, by_place):
        cells = by_place.get(place, (0,) * (len(names) + 1))
        rows.append(Row(sum(cells[:-1]), (*cells, place[1]), code))
    heads = [*names, "loop depth", "line"]
    if not rows:
        classes, heads = module.columns()["class"], ["class", "loop depth"]
        numbers = [
            n for function in module.functions for n in range(function._first, function._last + 1)
        ]
        for at, number in enumerate(numbers):
            name = classes[number] and CLASSES[classes[number] - 1].name.lower()
            rows.append(
                Row(
                    bool(name) * min(measured._depths[number] / 3, 1),
                    (name, measured._depths[number]),
                    safe_line(module[number]) if at < MAX_LINES else "",
                )
            )
    body = _heat_map(heads, rows, "instructions") if by_place else grid(heads, rows)
    title = f"{'Source' if by_place else 'Assembly'}: {NOT_CYCLES}"
    return table(tables_of(measured)[0]) + section(title, body)


def counts(whole: Counts) -> str:
    """A draw's are of two modules, and each has its own scale of heat."""
    parts = whole._parts
    return "".join(_counts_of(part, _stages_of(part.module) * (len(parts) > 1)) for part in parts)


def _stages_of(module: Module) -> str:
    stages = dict.fromkeys(label(entry.operands[0]) for entry in module.find("OpEntryPoint"))
    return f" ({', '.join(stages)})"


def _counts_of(part: Counts, stages: str) -> str:
    module, lines = part.module, part.lines

    def row(
        count: int | None, margin: tuple[int, ...], code: str, diverged: bool, partly: bool = False
    ) -> Row:
        remarks = ["never ran"] if count == 0 else ["a part never ran"] if count and partly else []
        if diverged:
            remarks.append("diverged")
        return Row(
            count or 0,
            ("" if count is None else f"{count:,}", *margin),
            code,
            ", ".join(remarks),
        )

    if not lines:
        branches = {branch.offset for branch in part.diverged}
        rows = [row(count, (), safe_line(i), i.offset in branches) for i, count in part._code()]
        return section(f"How often each instruction ran{stages}", _heat_map(["runs"], rows, "runs"))
    diverged, unrun = (
        {place[:2] for i in group if (place := located(module, i))}
        for group in (part.diverged, part.never_ran)
    )
    rows = [
        row(lines.get(place), place[1:], code, place in diverged, place in unrun)
        for place, code in source_around(module, lines)
    ]
    return section(f"How often each line ran{stages}", _heat_map(["runs", "line"], rows, "runs"))


def spelt(value: Any) -> str:
    if isinstance(value, tuple):
        return f"({', '.join(map(spelt, value[:16]))}{', ...' * (len(value) > 16)})"
    return f"{value:.6g}" if isinstance(value, float) else str(value)
