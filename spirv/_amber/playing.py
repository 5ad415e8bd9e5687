"""play: a script's file to its problems, each at a line."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

from .._analysis.debug_info import SourceLocation
from .._execute.counts import Counts
from .._spirv import Error
from .._support import files
from .._verify.problem import Problem
from .tokens import ScriptError


class Played(NamedTuple):
    """`counts` are those of all runs, or None if there was none in the built-in engine."""

    problems: list[Problem]
    counts: Counts | None


def is_script(path: str | os.PathLike[str]) -> bool:
    return os.fspath(path).lower().endswith((".amber", ".vkscript"))


def play(
    path: str | os.PathLike[str],
    *,
    check: bool = True,
    ignore: str | Iterable[str] = (),
    engine: str = "builtin",
) -> Played:
    """Goes on past findings and failed expectations. Whatever ends it is the last problem."""
    from .player import Player, read_script  # they need NumPy

    file, lines = os.fspath(path), list[str]()
    player = Player(check, [ignore] if isinstance(ignore, str) else list(ignore), engine)
    problems: dict[object, Problem] = {}

    def add(line: int, problem: Problem) -> None:
        place = problem.location or SourceLocation(file, line, 0)
        text = lines[place.line - 1 : place.line] if place.file == file else []
        problem = replace(
            problem, location=place, source_line=problem.source_line or "".join(text)[:200] or None
        )
        problems.setdefault((problem.rule, place, problem.instruction), problem)

    try:
        lines = re.split(r"\r*\n|\r", files.decode(files.read_path(file)))
        for line, problem in player.play(read_script("\n".join(lines), file)):
            add(line, problem)
    except ScriptError as error:
        add(error.line or 1, Problem(error.rule, "error", str(error)))
    except (OSError, Error) as error:
        add(1, Problem("script", "error", getattr(error, "strerror", None) or str(error)))
    return Played(list(problems.values()), player.counts)
