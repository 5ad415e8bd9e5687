"""What a run shows of itself: counts, the trace of one invocation, and printed lines."""

from __future__ import annotations

import math
import struct
from array import array
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from functools import partial
from operator import add
from typing import Any, NamedTuple

from .._analysis.debug_info import SourceLocation
from .._analysis.types import FLOAT, STRUCT, Type, float_from_bits
from .._binary.instruction import Instruction
from .._module.module import Module
from .._spirv import Error, opcodes_of
from .._support.display_hook import Displayable
from .._support.public import public
from ..enums import Op
from .naming import path_of
from .printf import Printf

_BOOKKEEPING = {Op.OpFunction, Op.OpFunctionParameter, Op.OpFunctionEnd, Op.OpLabel, Op.OpVariable,
                Op.OpUnreachable, *opcodes_of("line")}  # fmt: skip


def located(module: Module, instruction: Instruction) -> SourceLocation | None:
    with suppress(Error):
        return module.location(instruction)
    return None


@public
class Counts(Mapping[Instruction, int], Displayable):
    """How often each instruction ran, over all invocations. `a + b` adds those of two runs.

    The index is an instruction of `module`, or its position there.
    """

    module: Module

    def __init__(self, module: Module, runs: array[int], divergences: array[int]) -> None:
        self.module = module
        self._runs, self._divergences = runs, divergences

    def __getitem__(self, instruction: Instruction | int) -> int:
        by_position = not isinstance(instruction, Instruction)
        return self._runs[instruction if by_position else self.module.index(instruction)]  # type: ignore[arg-type, index]

    def __contains__(self, instruction: Any) -> bool:
        with suppress(Error, IndexError, TypeError):
            return self[instruction] >= 0
        return False

    def __iter__(self) -> Iterator[Instruction]:
        return iter(self.module)

    def __len__(self) -> int:
        return len(self._runs)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Counts) and (self.module, self._runs) == (
            other.module,
            other._runs,
        )

    def __add__(self, other: Counts | int) -> Counts:
        if not isinstance(other, Counts):
            return self if other == 0 else NotImplemented  # `sum` starts from zero
        if other.module != self.module:
            raise Error("counts add up only for runs of one module")
        runs = array("Q", map(add, self._runs, other._runs))
        return Counts(
            self.module, runs, array("Q", map(add, self._divergences, other._divergences))
        )

    __radd__ = __add__

    @property
    def lines(self) -> dict[tuple[str, int], int]:
        """For each source line with code, by file and number: the count of its busiest part."""
        lines: dict[tuple[str, int], int] = {}
        for instruction, count in self._code():
            if place := located(self.module, instruction):
                lines[place[:2]] = max(count, lines.get(place[:2], 0))
        return dict(sorted(lines.items()))

    @property
    def never_ran(self) -> list[Instruction]:
        """The instructions of functions that no invocation executed."""
        return [instruction for instruction, count in self._code() if count == 0]

    @property
    def diverged(self) -> list[Instruction]:
        """The branches at which invocations that ran together went different ways."""
        return [self.module[number] for number, count in enumerate(self._divergences) if count]

    def _code(self) -> Iterator[tuple[Instruction, int]]:
        columns = self.module.columns()
        for number, (block, opcode) in enumerate(
            zip(columns["block"], columns["opcode"], strict=True)
        ):
            if block and opcode not in _BOOKKEEPING and not self.module._is_debug(number):
                yield self.module[number], self._runs[number]

    def __repr__(self) -> str:
        return f"<Counts: {sum(self._runs):,} instructions ran, {len(self.never_ran):,} never did>"


@public
class TraceEntry(NamedTuple):
    """An instruction that ran. `value` is its result or what it stored, and else None.

    `variable` is the name of what a store wrote or a load read. A matrix is a tuple of columns.
    """

    instruction: Instruction
    value: Any
    location: SourceLocation | None
    variable: str | None


@public
class Trace(list[TraceEntry], Displayable):
    """The instructions that one invocation executed. `omitted` counts those past the limit."""

    module: Module
    omitted: int = 0

    def first_nan(self) -> TraceEntry | None:
        """The first entry whose value holds a NaN, or None."""
        return next((entry for entry in self if _holds(math.isnan, entry.value)), None)

    def first_inf(self) -> TraceEntry | None:
        """The first entry whose value holds an infinity, or None."""
        return next((entry for entry in self if _holds(math.isinf, entry.value)), None)

    def __repr__(self) -> str:
        more = f", and {self.omitted:,} more that weren't kept" if self.omitted else ""
        return f"<Trace: {len(self):,} instructions{more}>"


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
