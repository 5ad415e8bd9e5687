"""Counts: how often each instruction ran."""

from __future__ import annotations

import struct
from array import array
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cached_property
from itertools import chain
from operator import add
from typing import Any

from .._binary.instruction import Instruction
from .._module.module import Module
from .._spirv import Error
from .._support.display_hook import Displayable
from .._support.public import public
from ..enums import Op
from .coverage.measuring import Build, Place, Ways, code_of, lines_of, measure


@public
class Counts(Mapping[Instruction, int], Displayable):
    """How often each instruction ran, over all invocations. `a + b` adds those of two runs.

    The index is an instruction of `module`, or its position there. Counts of several modules, as
    those of a draw are, also take the instructions of the others, and `lines` adds them up.
    """

    module: Module
    _ways: Ways | None = None  # earlier releases stored none
    # A sum only links its terms, in nested tuples, until there are twice as many as it had modules
    # when they were last merged. So a long sum takes linear time, and little memory.
    _others: tuple[Any, ...] = ()
    _terms = _modules = 1

    def __init__(
        self, module: Module, runs: array[int], divergences: array[int], ways: Ways | None = None
    ) -> None:
        self.module = module
        self._runs, self._divergences, self._ways = runs, divergences, ways

    def _first(self) -> Counts:
        return Counts(self.module, self._runs, self._divergences, self._ways)

    def _plus_same(self, other: Counts) -> Counts:
        ways = None
        if self._ways is not None and other._ways is not None:
            (ways := Counter(self._ways)).update(other._ways)
        runs = array("Q", map(add, self._runs, other._runs))
        divergences = array("Q", map(add, self._divergences, other._divergences))
        return Counts(self.module, runs, divergences, ways)

    @cached_property
    def _parts(self) -> list[Counts]:
        """Those of each module alone."""
        if not self._others:
            return [self._first()]
        parts: dict[Module, Counts] = {}
        pending: list[Any] = [self._others, self._first()]
        while pending:
            if isinstance(term := pending.pop(), tuple):
                pending += reversed(term)
            else:
                same = parts.get(term.module)
                parts[term.module] = term if same is None else same._plus_same(term)
        return list(parts.values())

    def _merged(self) -> Counts:
        merged = self._parts[0]._first()
        merged._others = tuple(self._parts[1:])
        merged._terms = merged._modules = len(self._parts)
        return merged

    def __getstate__(self) -> dict[str, Any]:
        return vars(self._merged())

    def __getitem__(self, instruction: Instruction | int) -> int:
        if not isinstance(instruction, Instruction):
            return self._parts[0]._runs[instruction]
        for part in self._parts[1:]:
            if instruction in part:
                return part[instruction]
        return self._parts[0]._runs[self.module.index(instruction)]

    def __contains__(self, instruction: Any) -> bool:
        with suppress(Error, IndexError, TypeError):
            return self[instruction] >= 0
        return False

    def __iter__(self) -> Iterator[Instruction]:
        return chain.from_iterable(part.module for part in self._parts)

    def __len__(self) -> int:
        return sum(len(part._runs) for part in self._parts)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Counts):
            return False
        ours, theirs = ([(part.module, part._runs) for part in c._parts] for c in (self, other))
        return ours == theirs

    def __add__(self, other: Counts | int) -> Counts:
        if not isinstance(other, Counts):
            return self if other == 0 else NotImplemented  # `sum` starts from zero
        total = self._first()
        total._others = (self._others, other._first(), other._others)
        total._terms, total._modules = (
            self._terms + other._terms,
            max(self._modules, other._modules),
        )
        return total._merged() if total._terms >= 2 * total._modules else total

    __radd__ = __add__

    @property
    def lines(self) -> dict[tuple[str, int], int]:
        """For each source line with code, by file and number: the count of its busiest part."""
        lines: Counter[Place] = Counter()
        for part in self._parts:
            lines.update(lines_of(part.module, part._runs))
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

    def to_lcov(self) -> str:
        """The lines, branches and functions of the source, as a tracefile for lcov's `genhtml`."""
        from .coverage.lcov import to_lcov

        return to_lcov([part._build() for part in self._parts])

    def _build(self) -> Build:
        if self._ways is None:
            raise Error("these counts were stored without their branches: run the shader again")
        build = measure(self.module, self._runs, self._ways)
        if not any(line > 0 for _, line in build.lines):
            entries = self.module.find(Op.OpEntryPoint)
            which = "".join(f" of the {e.operands[0].name} shader" for e in entries[:1])
            raise Error(
                f"coverage needs source lines, and the module{which} has none: compile it with -g"
            )
        return build

    def _code(self) -> Iterator[tuple[Instruction, int]]:
        return ((self.module[number], self._runs[number]) for number in code_of(self.module))

    def __repr__(self) -> str:
        total = sum(sum(part._runs) for part in self._parts)
        return f"<Counts: {total:,} instructions ran, {len(self.never_ran):,} never did>"


def read_counts(module: Module, report: Mapping[str, Any]) -> Counts:
    ways: dict[tuple[int, int], int] = {}
    for number, way, count in struct.iter_unpack("3Q", report["ways"]):
        ways[number, way] = ways.get((number, way), 0) + count
    return Counts(module, array("Q", report["runs"]), array("Q", report["divergences"]), ways)
