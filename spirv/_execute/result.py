"""Result: what a run leaves."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, NoReturn

from .._spirv import Error, Program
from .._support.display_hook import Displayable
from .._support.public import public
from .._verify.problem import ProblemList
from .counts import Counts
from .observations import Trace
from .resources import Key, Resources


@public
@dataclass(repr=False, eq=False)
class Result(Mapping[Key, Any], Displayable):
    """What `run` and `draw` give. `result[key]` is a resource afterwards, in the form that went in.

    It is a mapping whose keys are the slots and addresses that were given, and it takes names too.
    `outputs` has an array for each output, by name, location or BuiltIn. `discarded` marks a
    fragment shader's discarded pixels, whose outputs are zero. `counts` is None on a driver, and
    `trace` unless one was asked for. `printed` has the lines of debugPrintfEXT, by invocation.
    `problems` has a Finding for each rule and instruction, in the order first seen.
    A draw also has `depth`, and `covered` for the pixels that a fragment has reached.
    """

    _resources: Resources
    outputs: Mapping[Any, Any] = field(default_factory=dict)
    discarded: Any = None
    counts: Counts | None = None
    trace: Trace | None = None
    printed: list[str] = field(default_factory=list)
    problems: ProblemList = field(default_factory=ProblemList)
    depth: Any = field(default=None, kw_only=True)
    covered: Any = field(default=None, kw_only=True)
    _blamed: Any = None  # by pixel, 1 for a warning and 2 for an error, as bits
    _program: Program | None = None
    _costs: Any = None  # by pixel, how many instructions that do work ran for it
    _read: dict[Key, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self._resources.copy_unused()

    def __getitem__(self, key: Key) -> Any:
        try:
            slot = self._resources.slot(key)
        except Error as error:
            raise KeyError(str(error)) from None
        if slot not in self._read:
            self._read[slot] = self._resources.result(key)
        return self._read[slot]

    def __iter__(self) -> Iterator[Key]:
        return iter(self._resources.given | self._resources.samplers)

    def __len__(self) -> int:
        return len(self._resources.given | self._resources.samplers)

    def __bool__(self) -> bool:
        return True  # a run without resources has a result too

    # Arrays have no one answer to `==`.
    __eq__, __hash__ = object.__eq__, object.__hash__

    def __reduce__(self) -> NoReturn:
        raise TypeError("a Result doesn't pickle, but its arrays, its counts and its trace do")

    def __repr__(self) -> str:
        outputs = f"; outputs {', '.join(map(repr, self.outputs))}" if self.outputs else ""
        return f"<Result: resources {', '.join(map(repr, self)) or 'none'}{outputs}>"
