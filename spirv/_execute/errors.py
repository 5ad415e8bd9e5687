"""Finding, and the two ways in which one interrupts: ExecutionError and ShaderWarning."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from .._binary.instruction import Instruction
from .._spirv import Error
from .._support.escaping import printable
from .._support.public import public
from .._verify.problem import Problem

if TYPE_CHECKING:
    from .observations import Trace

Invocation = tuple[int, ...]


@public
@dataclass(frozen=True)
class Finding(Problem):
    """Something undefined or doubtful that a run saw, at one instruction.

    `kind` is the family of its `rule`. `count` is how many invocations had it, and `invocation` is
    the first of them. `calls` are the OpFunctionCall instructions that led there, innermost first.
    """

    kind: str = ""
    count: int = 1
    invocation: Invocation | None = None
    calls: tuple[Instruction, ...] = ()
    _report: str = field(default="", repr=False)
    # The parts of the report that a notebook lays out around the source.
    _headline: str = field(default="", repr=False)
    _other: tuple[Instruction, str] | None = field(default=None, repr=False)
    _advice: str = field(default="", repr=False)

    def __str__(self) -> str:
        place = f"{self.location.file}:{self.location.line}: " if self.location else ""
        return f"{printable(place)}{self.severity}: {self._report}"

    def _plain(self) -> dict[str, object]:
        more = {"kind": self.kind, "count": self.count, "invocation": self.invocation}
        return super()._plain() | more


@public
class ShaderWarning(UserWarning):
    """A finding whose severity is "warning", as `warnings` gets it."""

    finding: Finding


@public
class ExecutionError(Error):
    """A shader did something undefined, or needs what the engine lacks.

    `kind` is "out of bounds", "undefined value", "data race", "divergent barrier", "unreachable",
    "step limit" or "unsupported". `invocation` is a global invocation id (x, y, z), a pixel (x, y)
    or a row (n,). It and `instruction` are None where none is at fault. `trace` is what `trace=`
    had recorded by then. `finding` is the same as a Finding.
    """

    kind: str = "unsupported"
    instruction: Instruction | None = None
    invocation: Invocation | None = None
    trace: Trace | None = None
    finding: Finding | None = None


def error_of(finding: Finding) -> ExecutionError:
    error = ExecutionError(finding._report)
    error.finding, error.kind = finding, finding.kind
    error.instruction, error.invocation = finding.instruction, finding.invocation
    return error


def unsupported(cause: str, instruction: Instruction | None = None) -> ExecutionError:
    kind, message = "unsupported", printable(f"unsupported: {cause}")
    return error_of(
        Finding(kind, "error", message, instruction, kind=kind, count=0, _report=message)
    )


def warning_of(finding: Finding) -> ShaderWarning:
    warning = ShaderWarning(finding._report)
    warning.finding = finding
    return warning
