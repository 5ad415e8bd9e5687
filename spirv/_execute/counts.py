"""Counts: how often each instruction ran."""

from __future__ import annotations

from array import array
from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import chain
from operator import add
from typing import Any

from .._binary.instruction import Instruction
from .._module.module import Module
from .._spirv import Error, opcodes_of
from .._support.display_hook import Displayable
from .._support.public import public
from ..enums import Op
from .observations import located

_BOOKKEEPING = {Op.OpFunction, Op.OpFunctionParameter, Op.OpFunctionEnd, Op.OpLabel, Op.OpVariable,
                Op.OpUnreachable, *opcodes_of("line")}  # fmt: skip


@public
class Counts(Mapping[Instruction, int], Displayable):
    """How often each instruction ran, over all invocations. `a + b` adds those of two runs.

    The index is an instruction of `module`, or its position there. Counts of several modules, as
    those of a draw are, also take the instructions of the others, and `lines` adds them up.
    """

    module: Module
    _others: tuple[Counts, ...] = ()

    def __init__(self, module: Module, runs: array[int], divergences: array[int]) -> None:
        self.module = module
        self._runs, self._divergences = runs, divergences

    @property
    def _parts(self) -> list[Counts]:
        """Those of each module alone."""
        return [Counts(self.module, self._runs, self._divergences), *self._others]

    def __getitem__(self, instruction: Instruction | int) -> int:
        if not isinstance(instruction, Instruction):
            return self._runs[instruction]
        for other in self._others:
            if instruction in other:
                return other[instruction]
        return self._runs[self.module.index(instruction)]

    def __contains__(self, instruction: Any) -> bool:
        with suppress(Error, IndexError, TypeError):
            return self[instruction] >= 0
        return False

    def __iter__(self) -> Iterator[Instruction]:
        return chain(self.module, *self._others)

    def __len__(self) -> int:
        return len(self._runs) + sum(map(len, self._others))

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Counts):
            return False
        return (self.module, self._runs, self._others) == (other.module, other._runs, other._others)

    def __add__(self, other: Counts | int) -> Counts:
        if not isinstance(other, Counts):
            return self if other == 0 else NotImplemented  # `sum` starts from zero
        parts = self._parts
        for added in other._parts:
            modules = [part.module for part in parts]
            if added.module not in modules:
                parts.append(added)
                continue
            same = parts[at := modules.index(added.module)]
            runs = array("Q", map(add, same._runs, added._runs))
            divergences = array("Q", map(add, same._divergences, added._divergences))
            parts[at] = Counts(same.module, runs, divergences)
        parts[0]._others = tuple(parts[1:])
        return parts[0]

    __radd__ = __add__

    @property
    def lines(self) -> dict[tuple[str, int], int]:
        """For each source line with code, by file and number: the count of its busiest part."""
        lines: dict[tuple[str, int], int] = {}
        for instruction, count in self._code():
            if place := located(self.module, instruction):
                lines[place[:2]] = max(count, lines.get(place[:2], 0))
        for other in self._others:
            lines |= {place: lines.get(place, 0) + count for place, count in other.lines.items()}
        return dict(sorted(lines.items()))

    @property
    def never_ran(self) -> list[Instruction]:
        """The instructions of functions that no invocation executed."""
        return [step for part in self._parts for step, count in part._code() if count == 0]

    @property
    def diverged(self) -> list[Instruction]:
        """The branches at which invocations that ran together went different ways."""
        return [
            part.module[number]
            for part in self._parts
            for number, count in enumerate(part._divergences)
            if count
        ]

    def _code(self) -> Iterator[tuple[Instruction, int]]:
        columns = self.module.columns()
        for number, (block, opcode) in enumerate(
            zip(columns["block"], columns["opcode"], strict=True)
        ):
            if block and opcode not in _BOOKKEEPING and not self.module._is_debug(number):
                yield self.module[number], self._runs[number]

    def __repr__(self) -> str:
        total = sum(sum(part._runs) for part in self._parts)
        return f"<Counts: {total:,} instructions ran, {len(self.never_ran):,} never did>"
