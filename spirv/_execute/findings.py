"""Which findings the caller ignores, and the rest in the words of the shader's source."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from .._analysis.debug_info import SourceLocation
from .._module.module import Module
from .._spirv import RULES, Error
from .._support.escaping import printable
from .._support.text_errors import suggestion
from .._verify.problem import Problem, problem_at
from ..enums import Op
from .errors import Finding, Invocation
from .naming import describe_place, part_loaded, subject_of, variable_name
from .observations import located

_UNUSED_READ = "unused read"
_USED_AT = "it is used at"


class Ignored(NamedTuple):
    rules: int  # a bit for each
    instructions: bytes  # a byte for each, or empty
    unused_reads: bool

    def covers(self, rule: str, number: int) -> bool:
        return bool(
            self.rules >> list(RULES).index(rule) & 1 or any(self.instructions[number:][:1])
        )


_NOTHING = Ignored(0, b"", False)


def read_ignored(module: Module, given: str | Iterable[str]) -> Ignored:
    rules, places, words = 0, [], [given] if isinstance(given, str) else list(given)
    if not words:
        return _NOTHING
    for word in words:
        if not isinstance(word, str):
            raise TypeError(f'ignore takes kinds, rules and "FILE:LINE" places, not {word!r}')
        if place := re.fullmatch(r"(.*):(\d+)", word):
            places.append((place[1].replace("\\", "/"), int(place[2])))
        elif word != _UNUSED_READ:
            rules |= _rules_named(word)
    marks = bytearray(len(module) if places else 0)
    lines = {line for _, line in places}
    for number, line in enumerate(module.columns()["line"] if places else ()):
        if line in lines and (location := located(module, module[number])):
            marks[number] = any(_is_at(location, *place) for place in places)
    return Ignored(rules, bytes(marks), _UNUSED_READ in words)


def _rules_named(word: str) -> int:
    allowed = [name for name, (_, severity) in RULES.items() if severity != "fatal"]
    if word in RULES and word not in allowed:
        raise Error(f"a run can't go on past {word!r}, so that can't be ignored")
    if word not in allowed:
        allowed.append(_UNUSED_READ)
        hint = suggestion(word, allowed) or f'; there are {", ".join(allowed)}, and "FILE:LINE"'
        raise Error(printable(f"no kind or rule of finding is named {word!r}{hint}"))
    return sum(
        1 << at for at, (name, (kind, _)) in enumerate(RULES.items()) if word in (name, kind)
    )


def _is_at(location: SourceLocation, file: str, line: int) -> bool:
    """The end of a path stands for the whole, whichever of the two is the longer."""
    ours, theirs = "/" + location.file.replace("\\", "/"), "/" + file
    return location.line == line and (ours.endswith(theirs) or theirs.endswith(ours))


def finding_of(
    module: Module,
    facts: dict[str, Any],
    locate: Callable[[int], Invocation],
    calls_of: Callable[[int], list[int]],
    other_module: Module | None = None,
) -> Finding:
    """`facts` are the engine's. `locate` turns its number of an invocation into a place.

    The other place may be in another module. What was reached is then in that of the use.
    """

    def invocation(number: int) -> str:
        return "invocation ({})".format(", ".join(map(str, locate(number))))

    rule, count = facts["rule"], facts["count"]
    kind, severity = RULES[rule]
    (number, call, culprit), (other_number, _, rival) = facts["event"], facts["other"]
    instruction = None if number is None else module[number]
    subject = subject_of(module, instruction, facts["variable"], facts["path"])
    if rule == "missing member" and instruction and instruction.opcode == Op.OpLoad:
        subject = f"'{part_loaded(module, instruction, facts['variable'])}': "
    other_module = module if other_module is None else other_module
    user = other_module if facts.get("other_is") == _USED_AT else module
    reached = f" '{variable_name(user, facts['reached'])}'" if facts["reached"] else ""
    who = "" if culprit is None else f" in {invocation(culprit)}"
    headline = f"{kind}{who}: {subject}{facts['detail']}{reached}"
    other = "" if rival is None else f"the other is {invocation(rival)}"
    other_place = None
    if other_number is not None:
        role = f"{other}, at" if other else facts["other_is"]
        other = f"{role} {describe_place(other_module, other_module[other_number])}"
        other_place = other_module[other_number], f"{role} this line"
    calls = tuple(module[at] for at in calls_of(call))
    lines = [
        *([f"at {describe_place(module, instruction)}"] if instruction else []),
        *(f"called from {describe_place(module, caller)}" for caller in calls),
        *([other] if other else []),
        *([f"seen in {count:,} invocations"] if count > 1 else []),
    ]
    message = f"{headline}; {other}" if other else headline
    problem = problem_at(
        module, instruction, rule, "warning" if severity == "warning" else "error", message
    )
    advice = "" if severity == "fatal" else _how_to_ignore(problem, facts["may_be_unused"])
    return Finding(
        **vars(problem),
        kind=kind,
        count=count,
        invocation=None if culprit is None else locate(culprit),
        calls=calls,
        _report="\n  ".join(map(printable, filter(None, [headline, *lines, advice]))),
        _headline=headline if other_place else message,
        _other=other_place,
        _advice=advice,
    )


class Carried(NamedTuple):
    """The bad values that a vertex shader has left for a fragment shader, with their facts."""

    module: Module
    function: int
    calls_of: Callable[[int], list[int]]
    made: list[dict[str, Any]]
    causes: bytes

    def finding_of(
        self,
        module: Module,
        use: dict[str, Any],
        locate: Callable[[int], Invocation],
        calls_of: Callable[[int], list[int]],
    ) -> Finding:
        """For facts about the use of one. Like any warning's, its place is where it was made."""
        made = self.made[use["carried"] - 1]
        (number, call, _), (used_at, _, pixel) = made["event"], use["event"]
        if use["rule"] == "unwritten output":
            other: dict[str, Any] = {
                "other": (self._first_use(number), 0, None),
                "path": made["path"],
            }
            other["other_is"] = "the vertex shader can leave it unwritten, at"
        elif RULES[use["rule"]][1] != "warning":
            other = {"other": (number, 0, None), "other_is": "it comes from"}
        else:
            other = {"event": (number, call, pixel), "other": (used_at, 0, None)}
            other |= {"other_is": _USED_AT, "variable": made["variable"]}
            return finding_of(self.module, use | other, locate, self.calls_of, module)
        return finding_of(module, use | other, locate, calls_of, self.module)

    def _first_use(self, number: int) -> int:
        """An output that no code uses has no line, so the shader's last line stands for it."""
        if self.module[number].opcode != Op.OpVariable:
            return number
        function = next(f for f in self.module.functions if f.id == self.function)
        code = (step for block in function.blocks[::-1] for step in block.instructions[::-1])
        last = next((step for step in code if located(self.module, step)), None)
        return number if last is None else self.module.index(last)


def _how_to_ignore(problem: Problem, may_be_unused: bool) -> str:
    ways = [f'ignore=["{problem.rule}"]']
    if problem.location:
        ways.append(f'ignore=["{problem.location.file}:{problem.location.line}"] for this line')
    if may_be_unused:
        ways.append(f'ignore=["{_UNUSED_READ}"] if the value is never used')
    return f"to go on past it, pass {', or '.join(ways)}"
