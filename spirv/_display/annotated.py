"""Source with a margin: a cost, the counts of a run, and a trace. Without source, assembly."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import Any

from .._analysis.cost import CLASSES, Cost
from .._binary.instruction import safe_line
from .._execute.counts import Counts
from .._execute.naming import describe_place
from .._execute.observations import Trace, TraceEntry, located
from .._module.module import Module
from .._support.escaping import label
from ..enums import Op
from .markup import cut_note, folded, note, section, table, text
from .tables import NOT_CYCLES, tables_of

_MAX_ROWS = 600
_MAX_VALUES = 12

_ORIGIN = "the first NaN; "

Place = tuple[str, int]
# A heat from 0 to 1, the cells of the margin, the code, and a remark.
Row = tuple[float, Sequence[object], str, str]


def grid(heads: Sequence[str], rows: list[Row]) -> str:
    titles = "".join(f"<th>{text(head)}</th>" for head in heads)
    lines = [f"<tr>{titles}<th></th></tr>"] if heads else []
    for heat, cells, code, remark in rows[:_MAX_ROWS]:
        style = f' style="background:rgba(240,110,40,{0.06 + 0.4 * heat:.2f})"' if heat else ""
        margin = "".join(
            f'<td class="sv-count">{text(cell) if cell else ""}</td>' for cell in cells
        )
        ending = f" <b>&larr; {text(remark, 600)}</b>" if remark else ""
        lines.append(f"<tr{style}>{margin}<td><pre>{text(code, 200)}{ending}</pre></td></tr>")
    return (
        f'<div class="sv-scroll"><table class="sv-annotated">{"".join(lines)}</table></div>'
        + cut_note(_MAX_ROWS, len(rows), "lines")
    )


def _source_around(module: Module, places: Iterable[Place]) -> list[tuple[Place, str]]:
    """The lines from just before the first place to just after the last, in each file."""
    lines, found = module._source_lines, []
    for file, own in groupby(sorted(places), key=lambda place: place[0]):
        numbers = [number for _, number in own]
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


def cost(own: Cost) -> str:
    module, names = own._module, [kind.name.lower() for kind in CLASSES]
    assert isinstance(module, Module)
    columns = zip(*(own.lines[name] for name in (*names, "loop_depth")), strict=True)
    by_place = dict(
        zip(zip(own.lines["file"], own.lines["line"], strict=True), columns, strict=True)
    )
    most = max((sum(cells[:-1]) for cells in by_place.values()), default=1)
    rows: list[Row] = []
    for place, code in _source_around(module, by_place):
        cells = by_place.get(place, (0,) * (len(names) + 1))
        rows.append((sum(cells[:-1]) / most, (*cells, place[1]), code, ""))
    heads = [*names, "loop depth", "line"]
    if not rows:
        classes, heads = module.columns()["class"], ["class", "loop depth"]
        numbers = [
            n for function in module.functions for n in range(function._first, function._last + 1)
        ]
        for at, number in enumerate(numbers):
            name = classes[number] and CLASSES[classes[number] - 1].name.lower()
            rows.append(
                (
                    bool(name) * min(own._depths[number] / 3, 1),
                    (name, own._depths[number]),
                    safe_line(module[number]) if at < _MAX_ROWS else "",
                    "",
                )
            )
    return table(tables_of(own)[0]) + section(
        f"{'Source' if by_place else 'Assembly'}: {NOT_CYCLES}", grid(heads, rows)
    )


def counts(whole: Counts) -> str:
    """A draw's are of two modules, and each has its own scale of heat."""
    parts = whole._parts
    return "".join(_counts_of(part, _stages_of(part.module) * (len(parts) > 1)) for part in parts)


def _stages_of(module: Module) -> str:
    stages = dict.fromkeys(label(entry.operands[0]) for entry in module.find("OpEntryPoint"))
    return f" ({', '.join(stages)})"


def _counts_of(part: Counts, stages: str) -> str:
    module, lines = part.module, part.lines
    most = math.log1p(max(part._runs, default=0)) or 1

    def row(
        count: int | None, margin: tuple[int, ...], code: str, diverged: bool, partly: bool = False
    ) -> Row:
        remarks = ["never ran"] if count == 0 else ["a part never ran"] if count and partly else []
        if diverged:
            remarks.append("diverged")
        return (
            math.log1p(count or 0) / most,
            ("" if count is None else f"{count:,}", *margin),
            code,
            ", ".join(remarks),
        )

    if not lines:
        branches = {branch.offset for branch in part.diverged}
        rows = [row(count, (), safe_line(i), i.offset in branches) for i, count in part._code()]
        return section(f"How often each instruction ran{stages}", grid(["runs"], rows))
    diverged, unrun = (
        {place[:2] for i in group if (place := located(module, i))}
        for group in (part.diverged, part.never_ran)
    )
    rows = [
        row(lines.get(place), place[1:], code, place in diverged, place in unrun)
        for place, code in _source_around(module, lines)
    ]
    return section(f"How often each line ran{stages}", grid(["runs", "line"], rows))


def spelt(value: Any) -> str:
    if isinstance(value, tuple):
        return f"({', '.join(map(spelt, value[:16]))}{', ...' * (len(value) > 16)})"
    return f"{value:.6g}" if isinstance(value, float) else str(value)


def _values(entries: list[TraceEntry]) -> list[str]:
    """What one visit to a line stored and which way it branched, or else its last result."""
    words = []
    for last, entry in zip([None, *entries], entries, strict=False):
        if entry.instruction.opcode == Op.OpStore and entry.variable != "param":
            words.append(f"{entry.variable} = {spelt(entry.value)}")
        elif (
            entry.instruction.opcode == Op.OpBranchConditional
            and last
            and isinstance(last.value, bool)
        ):
            words.append(str(last.value).lower())
        elif entry.instruction.opcode == Op.OpReturnValue and last and last.value is not None:
            words.append(f"returns {spelt(last.value)}")
    return words


def _traced_source(own: Trace, nan: TraceEntry | None) -> list[Row]:
    visits: dict[Place, list[str]] = {}
    located_entries = ((entry.location[:2], entry) for entry in own if entry.location)
    for place, pairs in groupby(located_entries, key=lambda pair: pair[0]):
        values = visits.setdefault(place, [])
        if words := _values([entry for _, entry in pairs]):
            values.append(", ".join(words))
    rows: list[Row] = []
    for place, code in _source_around(own.module, visits):
        values = visits.get(place, [])
        if len(values) > _MAX_VALUES:
            values[_MAX_VALUES - 1 : -1] = [f"... {len(values) - _MAX_VALUES} more ..."]
        if nan and nan.location and nan.location[:2] == place:
            rows.append((0.9, place[1:], code, _ORIGIN + " | ".join(values)))
        else:
            rows.append((0.01 if place in visits else 0, place[1:], code, " | ".join(values)))
    return rows


def _traced_assembly(own: Trace, nan: TraceEntry | None) -> list[Row]:
    rows: list[Row] = []
    for step, entry in enumerate(own[:_MAX_ROWS], 1):
        value = "" if entry.value is None else spelt(entry.value)
        heat, remark = (0.9, _ORIGIN + value) if entry is nan else (0, value)
        rows.append((heat, (step,), safe_line(entry.instruction), remark))
    return rows


def _steps(steps: Trace) -> tuple[str, str]:
    """A title and a body."""
    nan = steps.first_nan()
    if rows := _traced_source(steps, nan):
        title, body = "Trace, with a bar between iterations", grid(["line"], rows)
    else:
        title, body = "Trace", grid(["step"], _traced_assembly(steps, nan))
        body += cut_note(_MAX_ROWS, len(steps), "instructions")
    if nan:
        body += note(f"The first NaN comes from {describe_place(steps.module, nan.instruction)}")
        if nan.location:
            body += note(f"Its instruction is {safe_line(nan.instruction)}.")
    if steps.omitted:
        body += note(f"{steps.omitted:,} later instructions weren't kept.")
    return title, body


def trace(steps: Trace) -> str:
    if not steps and not steps.omitted and not steps.vertices:
        return section("Trace", note("Nothing ran. In a draw, no fragment is visible there."))
    title, body = _steps(steps)
    if steps.vertices:
        vertices = ", ".join(map(str, steps.vertices))
        origin = f"primitive {steps.primitive} of instance {steps.instance}"
        body = note(f"The fragment is from {origin}, with the vertices {vertices}.") + body
    for number, vertex in zip(steps.vertices, steps.vertex_traces, strict=True):
        has_nan = vertex.first_nan() is not None
        body += folded(f"Vertex {number}{', with a NaN' * has_nan}", _steps(vertex)[1], has_nan)
    return section(title, body)
