"""A trace as source with its values, and a table for each loop. Without source, assembly."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from .._analysis.control_flow import Block
from .._binary.instruction import number_of, owner_of, safe_line
from .._execute.naming import describe_place, is_debug_copy
from .._execute.observations import Trace, TraceEntry
from .._module.module import Module
from .._spirv import Error
from .._support.escaping import label
from .._support.tables import MAX_ROWS, Table, cell
from ..enums import Op
from .annotated import MAX_LINES, Place, Row, grid, source_around, spelt
from .markup import cut_note, folded, note, section, table

_MAX_NAMES = 12  # on a line, or in a table
_MAX_TABLES = 24
_LAST_PASSES = 20
_MAX_PRINTED = 200
_ORIGIN = "the first NaN"
_NOTHING = "Nothing ran. In a draw, no fragment is visible there."
# These have a space, so that no variable of the source has the same name.
_CONDITION, _RETURNED = "the condition", "the result"


class Pass(NamedTuple):
    """One time through a loop's body, or one call of a function, without its inner loops."""

    number: int
    values: dict[tuple[Place, str], str]


class Values:
    """What a trace stored, decided and returned: by line and name, and by pass."""

    def __init__(self, steps: Trace) -> None:
        self.lines: dict[Place, dict[str, list[str]]] = {}
        # By a loop's header, or a function's first block.
        self.passes: dict[Block, list[Pass]] = defaultdict(list)
        self.starts: dict[Block, Place] = {}  # likewise, its first line
        self._module = steps.module
        self._has_names = steps.module.count(Op.OpName) > 0
        self._stored: dict[tuple[Block, str], tuple[bool, str]] = {}
        last = None
        for entry, head in self._with_heads(steps):
            if entry.location:
                place = entry.location[:2]
                names = self.lines.setdefault(place, {})
                self.starts[head] = min(self.starts.get(head, place), place)
                if named := self._named(entry, last, head):
                    name, value = named
                    names.setdefault(name, []).append(value)
                    self.passes[head][-1].values[place, name] = value
            last = entry

    def _with_heads(self, steps: Trace) -> Iterator[tuple[TraceEntry, Block]]:
        """Each entry with the head of its pass. It starts the passes."""
        labels = self._module._columns()["block"]
        blocks = {int(block.id): block for f in self._module.functions for block in f.blocks}
        nests: dict[Block, list[Block]] = {}  # by function: itself, and the loops that it is in
        entered: set[Block] = set()
        for entry in steps:
            if (block := blocks.get(labels[number := number_of(entry.instruction)])) is None:
                continue
            start = block.function.blocks[0]
            nest = nests.setdefault(start, [])
            if block not in entered and (block is start or block.continue_target or not nest):
                goes_on = block is start or block in nest
                passes = self.passes[block]
                passes.append(Pass(passes[-1].number + 1 if passes and goes_on else 1, {}))
                nest[block.loop_depth :] = [block]
            del nest[block.loop_depth + 1 :]
            (entered.discard if number == block._terminator else entered.add)(block)
            yield entry, nest[-1]

    def _named(
        self, entry: TraceEntry, last: TraceEntry | None, head: Block
    ) -> tuple[str, str] | None:
        instruction, name = entry.instruction, entry.variable or ""
        if instruction.opcode == Op.OpStore:
            if name == "param" or (name.startswith("%") and self._has_names):
                return None  # a compiler's temporary
            key, value = (head.function.blocks[0], name), spelt(entry.value)
            is_copy = is_debug_copy(self._module, instruction.operands[0])
            if self._stored.get(key) == (not is_copy, value):
                return None  # Slang stores a loop's variable twice
            self._stored[key] = is_copy, value
            return name, value
        if instruction.opcode not in (Op.OpBranchConditional, Op.OpReturnValue):
            return None
        if (
            last
            and last.value is not None
            and last.instruction.result_id == instruction.operands[0]
        ):
            is_branch = instruction.opcode == Op.OpBranchConditional
            return (
                (_CONDITION, str(last.value).lower())
                if is_branch
                else (_RETURNED, spelt(last.value))
            )
        return None


def _summary(name: str, values: list[str]) -> str:
    kinds = Counter(values)
    if name == _CONDITION:
        counted = (f"{value} x{count:,}" for value, count in kinds.items())
        return values[0] if len(kinds) == 1 else ", ".join(counted)
    start = "returns" if name == _RETURNED else f"{name} ="
    if len(kinds) == 1:
        return f"{start} {values[0]}"
    if len(values) == 2:
        return f"{start} {values[0]}, then {values[1]}"
    nans = sum(count for value, count in kinds.items() if "nan" in value)
    counts = f"{len(values):,} values{f', {nans:,} with a NaN' * bool(nans)}"
    return f"{start} {values[0]} ... {values[-1]} ({counts})"


def _source(steps: Trace, values: Values) -> dict[Place, Row]:
    nan, rows = steps.first_nan(), {}
    for place, code in source_around(steps.module, values.lines):
        names = list(values.lines.get(place, {}).items())
        remarks = [_summary(*pair) for pair in names[:_MAX_NAMES]]
        remarks += [f"{len(names) - _MAX_NAMES:,} more"] * (len(names) > _MAX_NAMES)
        is_origin = bool(nan and nan.location and nan.location[:2] == place)
        heat = 0.9 if is_origin else 0.01 * (place in values.lines)
        rows[place] = Row(heat, place[1:], code, "; ".join([_ORIGIN] * is_origin + remarks))
    return rows


def _assembly(steps: Trace) -> list[Row]:
    nan, rows = steps.first_nan(), []
    for step, entry in enumerate(steps[:MAX_LINES], 1):
        value = "" if entry.value is None else spelt(entry.value)
        heat, remark = (0.9, f"{_ORIGIN}; {value}") if entry is nan else (0, value)
        rows.append(Row(heat, (step,), safe_line(entry.instruction), remark))
    return rows


def _without_exits(passes: list[Pass]) -> list[Pass]:
    """The test that ends a loop isn't a pass."""
    return [
        each
        for each, following in zip(passes, [*passes[1:], Pass(1, {})], strict=True)
        if following.number > 1 or [name for _, name in each.values] != [_CONDITION]
    ]


def _folds(values: Values) -> Iterator[tuple[Place, str]]:
    """For each loop or function, a table of the values that change, and the line that it is for."""
    for head, started in values.passes.items():
        passes = _without_exits(started) if head.continue_target else started
        columns: dict[tuple[Place, str], set[str]] = defaultdict(set)
        for each in passes:
            for key, value in each.values.items():
                columns[key].add(value)
        if not (changing := [key for key, kinds in columns.items() if len(kinds) > 1]):
            continue
        keys = changing[:_MAX_NAMES]
        word, words = ("pass", "passes") if head.continue_target else ("call", "calls")
        gap = max(len(passes) - MAX_ROWS + 1, 0) if len(passes) > MAX_ROWS else 0
        kept = passes[: -_LAST_PASSES - gap] + passes[-_LAST_PASSES:]
        rows: list[tuple[object, ...]] = [(n, *map(each.get, keys)) for n, each in kept]
        if gap:
            rows.insert(-_LAST_PASSES, (f"{gap:,} more", *["..."] * len(keys)))
        heads = (f"{line}: {name.removeprefix('the ')}" for (_, line), name in keys)
        body = table(Table("", (word, *heads), rows)) + cut_note(
            _MAX_NAMES, len(changing), "columns"
        )
        subject = (
            "this loop" if head.continue_target else head.function.plain_name or "this function"
        )
        yield values.starts[head], folded(f"{len(passes):,} {words} of {subject}", body)


def _notes(steps: Trace) -> list[str]:
    notes = []
    if nan := steps.first_nan():
        notes.append(f"The first NaN comes from {describe_place(steps.module, nan.instruction)}")
        if nan.location:
            notes.append(f"Its instruction is {safe_line(nan.instruction)}.")
    if steps.omitted:
        notes.append(f"{steps.omitted:,} later instructions weren't kept.")
    return notes


def _origin(steps: Trace) -> str:
    vertices = ", ".join(map(str, steps.vertices))
    origin = f"primitive {steps.primitive} of instance {steps.instance}"
    return f"The fragment is from {origin}, with the vertices {vertices}."


def _body(steps: Trace) -> str:
    values = Values(steps)
    if rows := _source(steps, values):
        folds = list(_folds(values))
        for place, fold in folds[:_MAX_TABLES]:
            rows[place] = rows[place]._replace(below=rows[place].below + fold)
        body = grid(["line"], list(rows.values())) + cut_note(_MAX_TABLES, len(folds), "tables")
    else:
        body = grid(["step"], _assembly(steps)) + cut_note(MAX_LINES, len(steps), "instructions")
    return body + "".join(map(note, _notes(steps)))


def html(steps: Trace) -> str:
    if not steps and not steps.omitted and not steps.vertices:
        return section("Trace", note(_NOTHING))
    body = (note(_origin(steps)) if steps.vertices else "") + _body(steps)
    for number, vertex in zip(steps.vertices, steps.vertex_traces, strict=True):
        has_nan = vertex.first_nan() is not None
        body += folded(f"Vertex {number}{', with a NaN' * has_nan}", _body(vertex), has_nan)
    return section("Trace", body)


def plain(steps: Trace) -> str:
    """Only the lines that have values."""
    if not steps and not steps.omitted and not steps.vertices:
        return _NOTHING
    lines = [f"Trace of {len(steps):,} instructions", *[_origin(steps)] * bool(steps.vertices)]
    rows = [
        (f"{file}:{line}", row)
        for (file, line), row in _source(steps, Values(steps)).items()
        if row.remark
    ]
    total, things = (len(rows), "lines") if rows else (len(steps), "instructions")
    rows = rows or [(str(row.cells[0]), row) for row in _assembly(steps)]
    for place, row in rows[:_MAX_PRINTED]:
        remark = f"  <- {cell(row.remark, 600)}" * bool(row.remark)
        lines.append(f"{cell(place)}: {cell(' '.join(row.code.split()))}{remark}")
    if total > _MAX_PRINTED:
        lines.append(f"Cut off: the first {_MAX_PRINTED} of {total:,} {things}.")
    return "\n".join(lines + [cell(words, 600) for words in _notes(steps)])


def plain_entry(entry: TraceEntry) -> str:
    instruction = entry.instruction
    place = describe_place(Module(owner_of(instruction)), instruction)
    name = instruction.opname
    with suppress(Error):
        name = label(instruction.operands[1]) if instruction.opcode == Op.OpExtInst else name
    value = spelt(entry.value)
    if entry.value is not None:
        name = f"{entry.variable} = {value}" if entry.variable else f"{name} gives {value}"
    return f"<TraceEntry {cell(place)}  <- {cell(name, 600)}>"
