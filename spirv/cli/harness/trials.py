"""What `spirv run` does with one file."""

from __future__ import annotations

import os
from argparse import Namespace
from dataclasses import dataclass, field
from functools import cache
from typing import TYPE_CHECKING

from ..._amber.playing import is_script, play
from ..._analysis.debug_info import SourceLocation
from ..._execute.counts import Counts
from ..._execute.coverage.measuring import Build
from ..._execute.errors import ExecutionError, unsupported
from ..._execute.running import run
from ..._harness.inputs import random_inputs
from ..._spirv import AssemblyError, Error
from ..._support.escaping import label
from ..._tools.compiling import CompileError
from ..._verify.problem import Problem
from ...enums import ExecutionModel
from ..streams import grammar_of
from .messages import Message, message_of
from .shaders import Entry, NoStageError, find_source, read_entries

if TYPE_CHECKING:
    from ..._grammar.grammar import Grammar

_STAGES = (ExecutionModel.GLCompute, ExecutionModel.Vertex, ExecutionModel.Fragment)


@dataclass
class Trial:
    """It holds no module, so that it is cheap to send from a worker."""

    path: str
    has_made_up_inputs: bool = False
    is_left_out: bool = False
    messages: list[Message] = field(default_factory=list)
    builds: list[Build] = field(default_factory=list)

    def add(self, problem: Problem, entry_point: str | None = None) -> None:
        self.messages.append(message_of(problem, self.path) | {"entry_point": entry_point})

    def add_counts(self, counts: Counts | None) -> None:
        """The paths are absolute, so that one file has one name however it was reached."""

        def renamed(name: str) -> str:
            if found := find_source(name, self.path):
                return os.path.abspath(found)
            self.add(Problem("coverage", "warning", f"its source {name} wasn't found"))
            return name

        for part in counts._parts if counts is not None else ():
            try:
                self.builds.append(part._build().renamed(renamed))
            except Error as error:
                if not is_script(
                    self.path
                ):  # a script's own stages, such as PASSTHROUGH, have none
                    self.add(Problem("coverage", "warning", str(error)))


def lost(path: str, cause: str) -> Trial:
    (trial := Trial(path)).add(Problem("crash", "error", f"the process that ran it died ({cause})"))
    return trial


def _problem_of(error: Exception, path: str) -> Problem:
    if isinstance(error, ExecutionError) and error.finding:
        return error.finding
    if isinstance(error, CompileError | AssemblyError):
        file = getattr(error, "file", None) or path
        place = SourceLocation(file, error.line, 0) if error.line else None
        return Problem("compile", "error", str(error), location=place)
    if isinstance(error, Error | OSError | MemoryError):
        cause = getattr(error, "strerror", None) or str(error) or "out of memory"
        return Problem("input", "error", cause)
    return Problem("crash", "error", f"a fault of spirv itself: {error!r}")


@cache
def _grammar(paths: tuple[str, ...]) -> Grammar | None:
    return grammar_of(Namespace(grammar=paths))


@dataclass(frozen=True)
class Settings:
    checks: bool
    ignore: tuple[str, ...]
    engine: str
    seed: int
    wants_coverage: bool
    grammar: tuple[str, ...]

    def try_file(self, path: str) -> Trial:
        trial = Trial(path)
        try:
            if is_script(path):
                self._play(trial)
            else:
                for entry in read_entries(path, _grammar(tuple(self.grammar))):
                    self._run(trial, entry)
        except NoStageError as error:
            trial.is_left_out = True
            trial.add(Problem("input", "error", str(error)))
        except Exception as error:
            trial.add(_problem_of(error, path))
        return trial

    def _play(self, trial: Trial) -> None:
        played = play(trial.path, check=self.checks, ignore=self.ignore, engine=self.engine)
        for problem in played.problems:
            trial.add(problem)
        if self.wants_coverage:
            trial.add_counts(played.counts)

    def _run(self, trial: Trial, entry: Entry) -> None:
        try:
            if entry.stage not in _STAGES:
                raise unsupported(f"no engine runs {label(entry.stage)} shaders")
            keywords = random_inputs(entry.module, self.seed, entry_point=entry.name)
            trial.has_made_up_inputs = True
            result = run(
                entry.module,
                **keywords,
                check="report" if self.checks and self.engine == "builtin" else False,
                ignore=self.ignore,
                engine=self.engine,
            )
        except Exception as error:
            trial.add(_problem_of(error, trial.path), entry.name)
            return
        for problem in result.problems:
            trial.add(problem, entry.name)
        if self.wants_coverage:
            trial.add_counts(result.counts)
