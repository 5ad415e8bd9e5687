"""Problem: one thing that is wrong with a module, a pipeline or a device's support for it."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

from .._analysis.debug_info import SourceLocation
from .._binary.instruction import Instruction, safe_line
from .._module.module import Module
from .._spirv import Error
from .._support.display_hook import Displayable
from .._support.escaping import printable
from .._support.public import public

Severity = Literal["error", "warning"]

_REPR_PROBLEMS = 100


@public
@dataclass(frozen=True)
class Problem(Displayable):
    """A rule that is broken, and where.

    `rule` is the name of one of the verifier's rules, or a VUID. `severity` is "error" or
    "warning". `instruction` is None if no one instruction is at fault. `location` and
    `source_line` are None unless the module's debug data gives them.
    """

    rule: str
    severity: Severity
    message: str
    instruction: Instruction | None = None
    location: SourceLocation | None = None
    source_line: str | None = None

    def __str__(self) -> str:
        place = f"{self.location.file}:{self.location.line}: " if self.location else ""
        lines = [printable(f"{place}{self.severity}: {self.message} [{self.rule}]")]
        if self.instruction is not None:
            lines.append(f"  byte {self.instruction.offset:#x}: {safe_line(self.instruction)}")
        if self.location and self.source_line:
            lines.append(f"  line {self.location.line}: {printable(self.source_line.strip())}")
        return "\n".join(lines)

    def _plain(self) -> dict[str, object]:
        """Its form in JSON."""
        return {
            "rule": self.rule,
            "severity": self.severity,
            "message": self.message,
            "offset": None if self.instruction is None else self.instruction.offset,
            "file": self.location and self.location.file,
            "line": self.location and self.location.line,
        }


@public
class ProblemList(list[Problem], Displayable):
    """A list of problems that prints as a report, and has a view in a notebook."""

    def __str__(self) -> str:
        return "\n".join(map(str, self))

    def __repr__(self) -> str:
        lines = list(map(str, self[:_REPR_PROBLEMS]))
        if len(self) > _REPR_PROBLEMS:
            lines.append(f"... and {len(self) - _REPR_PROBLEMS:,} more: str() gives all")
        return "\n".join(lines) or "[]"


def problem_at(
    module: Module, instruction: Instruction | None, rule: str, severity: Severity, message: str
) -> Problem:
    """A problem, with the source line that the module gives its instruction."""
    if instruction is None:
        return Problem(rule, severity, message)
    try:
        location = module.location(instruction)
        line = location and module.source_line(instruction)
    except Error:  # the debug data of a faulty module may be faulty too
        location, line = None, None
    return Problem(rule, severity, message, instruction, location, line)
