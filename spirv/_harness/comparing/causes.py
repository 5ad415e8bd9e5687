"""Who wrote a value that differs, and where the two runs first went apart."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Hashable
from typing import Any, NamedTuple

import numpy

from ..._binary.instruction import Instruction
from ..._execute.errors import Invocation
from ..._execute.naming import describe_place
from ..._execute.observations import Trace, TraceEntry
from ..._module.module import Module
from ..._spirv import opcodes_of
from ...enums import Op
from .differences import Column, Mismatch
from .scalars import Tolerance
from .sides import Side

_CHAINS = opcodes_of("access_chain")
# Two builds share ids if at least this part of those in both traces have the same opcode.
_LEAST_AGREEMENT = 0.8


class Writer(NamedTuple):
    invocation: Invocation | None
    instruction: Instruction | None


def spell(value: Any) -> str:
    """With the digits that tell a float from its neighbours."""
    if isinstance(value, tuple):
        return f"({', '.join(map(spell, value[:16]))}{', ...' * (len(value) > 16)})"
    with numpy.errstate(all="ignore"):
        return str(
            numpy.float32(value)
            if isinstance(value, float) and numpy.float32(value).item() == value
            else value
        )


def writer_of(side: Side, mismatch: Mismatch) -> Writer:
    """An output's instruction is still to be found in the trace."""
    locate = side.prepared.plan.locate
    if mismatch.row is not None:
        return Writer(locate(mismatch.row), None)
    if mismatch.place not in side.writers or not side.writers[mismatch.place][1]:
        return Writer(None, None)
    _, number, invocation = side.writers[mismatch.place].tolist()
    return Writer(locate(invocation), side.module[number])


def _root_of(module: Module, pointer: int) -> int:
    while (chain := module.definition(pointer)) and chain.opcode in _CHAINS:
        pointer = chain.operands[0]
    return pointer


def last_store(trace: Trace, column: Column, value: Any) -> Instruction | None:
    """The last to the output that has the value, or else the last of any."""
    stores = [
        entry
        for entry in trace
        if entry.instruction.opcode == Op.OpStore
        and _root_of(trace.module, entry.instruction.operands[0]) == column.output.id
    ]
    fitting = [
        entry for entry in stores if spell(value.item()) in map(spell, _numbers(entry.value))
    ]
    return (fitting or stores)[-1].instruction if stores else None


def _numbers(value: Any) -> list[Any]:
    if isinstance(value, tuple):
        return [number for part in value for number in _numbers(part)]
    return [] if value is None else [value]


def _by_id(entry: TraceEntry) -> Hashable:
    return (
        None
        if entry.instruction.opcode in (Op.OpVariable, *_CHAINS)
        else entry.instruction.result_id
    )


def _by_line(entry: TraceEntry) -> Hashable:
    if entry.location is None or entry.instruction.opcode in (Op.OpVariable, *_CHAINS):
        return None
    is_store = entry.instruction.opcode == Op.OpStore
    return (
        (entry.location.line, entry.variable)
        if is_store
        else (*entry.location[:2], entry.instruction.opcode)
    )


def _share_ids(a: Trace, b: Trace) -> bool:
    left, right = ({_by_id(entry): entry.instruction.opcode for entry in trace} for trace in (a, b))
    shared = (left.keys() & right.keys()) - {None}
    same = sum(left[id] == right[id] for id in shared)
    return same >= max(_LEAST_AGREEMENT * len(shared), min(len(left), len(right)) / 2)


def _numbered(
    trace: Trace, key_of: Callable[[TraceEntry], Hashable]
) -> tuple[dict[tuple[Hashable, int], TraceEntry], Counter[Hashable]]:
    """The entries with values by key and by visit, and how many visits each key had."""
    entries: dict[tuple[Hashable, int], TraceEntry] = {}
    visits = Counter[Hashable]()
    for entry in trace:
        if entry.value is not None and (key := key_of(entry)) is not None:
            entries[key, visits[key]] = entry
            visits[key] += 1
    return entries, visits


def first_divergence(a: Trace, b: Trace, tolerance: Tolerance) -> str | None:
    """The first value that differs, by id or else by line. None if they share neither."""
    by_id = _share_ids(a, b)
    (left, left_visits), (right, right_visits) = (
        _numbered(trace, _by_id if by_id else _by_line) for trace in (a, b)
    )
    for (key, visit), ours in left.items():
        theirs = right.get((key, visit))
        # On one line, an optimiser may have dropped some of the operations of one kind.
        is_named = by_id or ours.instruction.opcode == Op.OpStore
        if theirs is None or not (is_named or left_visits[key] == right_visits[key]):
            continue
        numbers = _numbers(ours.value), _numbers(theirs.value)
        if list(map(type, numbers[0])) != list(map(type, numbers[1])):
            continue
        if any(
            x != y and (not isinstance(x, float) or tolerance.separates(x, y))
            for x, y in zip(*numbers, strict=True)
        ):
            name = (
                ours.variable
                or a.module.name(ours.instruction.result_id or 0)
                or f"%{ours.instruction.result_id}"
            )
            return (
                f"the first value that differs is {name}: {spell(ours.value)} in a, and "
                f"{spell(theirs.value)} in b, at {describe_place(b.module, theirs.instruction)}"
            )
    return None
