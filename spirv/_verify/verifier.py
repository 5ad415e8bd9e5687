"""verify: the core's structural rules, as a list of problems."""

from __future__ import annotations

from typing import TYPE_CHECKING

from .._module.loading import Source, load
from .._spirv import DecodeError, find_problems, find_problems_in_bytes
from .problem import ProblemList, problem_at

if TYPE_CHECKING:
    from .._grammar.grammar import Grammar


def verify(source: Source, *, grammar: Grammar | None = None) -> ProblemList:
    """All that is unsound in a module, in the order of its instructions. Empty if nothing is.

    It checks the rules that edits tend to break. `validate` gives spirv-val's full verdict.
    """
    listed = None
    if type(source) is bytes and grammar is None:
        try:
            if not (listed := find_problems_in_bytes(source)):
                return ProblemList()
        except DecodeError:
            pass  # it may be text or padded, which `load` reads
    module = load(source, grammar=grammar)._frozen()
    problems = ProblemList()
    for found in listed or find_problems(module):
        instruction = None if found["number"] is None else module[found["number"]]
        problems.append(
            problem_at(module, instruction, found["rule"], found["severity"], found["message"])
        )
    return problems
