"""What a run shows of itself: the trace of one invocation, and printed lines."""

from __future__ import annotations

import math
import struct
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple

from .._analysis.debug_info import SourceLocation
from .._analysis.types import FLOAT, STRUCT, Type, float_from_bits
from .._binary.instruction import Instruction
from .._module.module import Module
from .._spirv import Error
from .._support.display_hook import Displayable, displayed
from .._support.public import public
from ..enums import Op
from .naming import path_of
from .printf import Printf


def located(module: Module, instruction: Instruction) -> SourceLocation | None:
    with suppress(Error):
        return module.location(instruction)
    return None


@public
class TraceEntry(NamedTuple):
    """An instruction that ran. `value` is its result or what it stored, and else None.

    `variable` is the name of what a store wrote or a load read. A matrix is a tuple of columns.
    """

    instruction: Instruction
    value: Any
    location: SourceLocation | None
    variable: str | None

    def __repr__(self) -> str:
        return str(displayed(self, "plain"))


@public
class Trace(list[TraceEntry], Displayable):
    """The instructions that one invocation executed. `omitted` counts those past the limit.

    A draw's has the fragment's `primitive` and `instance`, the index of each of its three
    `vertices`, and their `vertex_traces`. If no fragment is visible, it is empty and has none.
    """

    module: Module
    omitted: int = 0
    primitive: int | None = None
    instance: int | None = None
    vertices: tuple[int, ...] = ()
    vertex_traces: tuple[Trace, ...] = ()

    def first_nan(self) -> TraceEntry | None:
        """The first entry whose value holds a NaN, or None."""
        return next((entry for entry in self if _holds(math.isnan, entry.value)), None)

    def first_inf(self) -> TraceEntry | None:
        """The first entry whose value holds an infinity, or None."""
        return next((entry for entry in self if _holds(math.isinf, entry.value)), None)

    def __str__(self) -> str:
        return str(displayed(self, "plain"))

    def __repr__(self) -> str:
        more = f", and {self.omitted:,} more that weren't kept" if self.omitted else ""
        source = f", in primitive {self.primitive} of the vertices {self.vertices}"
        return f"<Trace: {len(self):,} instructions{more}{source * bool(self.vertices)}>"


def _holds(test: Callable[[float], bool], value: Any) -> bool:
    if isinstance(value, tuple):
        return any(_holds(test, part) for part in value)
    return isinstance(value, float) and test(value)


def _records(data: bytes) -> Iterator[tuple[int, int, int, Iterator[int]]]:
    """An instruction's number, its call, an invocation, and the bits of some scalars."""
    at = 0
    while at < len(data):
        number, call, invocation, count = struct.unpack_from("<4I", data, at)
        yield number, call, invocation, iter(struct.unpack_from(f"<{count // 2}Q", data, at + 16))
        at += 16 + 4 * count


def _value(type: Type, scalars: Iterator[int]) -> Any:
    """None once the scalars have run out, since only the first of a large value are kept."""
    if type.opcode == Op.OpTypeCooperativeMatrixKHR and type.element:
        # Only the run knew how many elements an invocation holds, so it takes all that are left.
        return tuple(iter(partial(_value, type.element, scalars), None)) or None
    if type.opcode == STRUCT or type.count is not None:
        parts = type.members or (type.element or type,) * min(type.count or 0, 64)
        values = []
        for part in parts:
            is_sized = part.opcode != Op.OpTypeCooperativeMatrixKHR
            if not is_sized or (value := _value(part, scalars)) is None:
                break
            values.append(value)
        return tuple(values) or None
    bits, width = next(scalars, None), type.width or 64
    if bits is None or type.opcode == Op.OpTypeBool:
        return bits if bits is None else bool(bits)
    if type.opcode == FLOAT:
        return float_from_bits(type, bits)
    data = bits.to_bytes(8, "little")[: width // 8]
    return int.from_bytes(data, "little", signed=bool(type.signed))


def read_trace(module: Module, data: bytes, count: int) -> Trace:
    trace = Trace()
    known: dict[int, tuple[TraceEntry, Type | None]] = {}
    for number, _, _, scalars in _records(data):
        if number not in known:
            instruction = module[number]
            opcode, operands = instruction.opcode, instruction.operands
            id = operands[1] if opcode == Op.OpStore else instruction.type_id
            name = path_of(module, operands[0]) if opcode in (Op.OpLoad, Op.OpStore) else None
            known[number] = (
                TraceEntry(instruction, None, located(module, instruction), name),
                module.type(id) if id else None,
            )
        entry, type = known[number]
        trace.append(entry._replace(value=type and _value(type, scalars)))
    trace.module, trace.omitted = module, count - len(trace)
    return trace


def read_printed(module: Module, data: bytes) -> Iterator[tuple[int, str]]:
    """Each line of debugPrintfEXT, with its invocation."""
    known: dict[int, Printf] = {}
    for number, _, invocation, scalars in _records(data):
        if number not in known:
            known[number] = Printf(module, module[number])
        yield invocation, known[number].line(scalars)


def find_misfits(module: Module, data: bytes) -> Iterator[dict[str, Any]]:
    """For each debugPrintfEXT that ran with an unfit format, facts like those of the engine."""
    events: dict[int, dict[int, int]] = {}
    for number, call, invocation, _ in _records(data):
        events.setdefault(number, {}).setdefault(invocation, call)
    for number, calls in events.items():
        printf, first = Printf(module, module[number]), next(iter(calls))
        if misfit := printf.misfit():
            yield dict.fromkeys(("variable", "reached", "may_be_unused"), 0) | {
                "rule": "printf",
                "count": len(calls),
                "event": (number, calls[first], first),
                "other": (None, 0, None),
                "path": "",
                "detail": f"{printf.format!r:.200}: {misfit}",
            }
