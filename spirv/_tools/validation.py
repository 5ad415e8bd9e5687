"""validate: runs Khronos's spirv-val."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable
from typing import TYPE_CHECKING

from .._binary.instruction import Instruction
from .._module.loading import Source, load
from .._module.module import Module
from .._spirv import Error
from .._support.escaping import printable
from .._support.public import public
from .runner import arguments_of, find_program, run_program, safe_lines

if TYPE_CHECKING:
    from .._grammar.grammar import Grammar

_VERDICT = r"^error: (line )?\d+: "


@public
class ValidationError(Error):
    """spirv-val refused a module. `instruction` is the one that it blamed, or None."""

    instruction: Instruction | None = None


def validate(
    source: Source,
    target_env: str | None = None,
    *,
    executable: str | os.PathLike[str] = "spirv-val",
    flags: Iterable[str] = (),
    grammar: Grammar | None = None,
) -> None:
    """Raises ValidationError unless spirv-val accepts the module.

    `flags` are further arguments for it, such as "--scalar-block-layout".
    """
    arguments = [*(["--target-env", target_env] if target_env else []), *arguments_of(flags), "-"]
    module = load(source, grammar=grammar)
    result = run_program(
        find_program(("spirv-val",), executable), arguments, module.words.tobytes()
    )
    if result.status == 0:
        return
    report = (result.errors or result.output).decode(errors="backslashreplace").strip()
    if not re.search(_VERDICT, report, re.MULTILINE):
        cause = (
            printable(report.partition("\n")[0]) if result.errors else "it refused its arguments"
        )
        raise Error(f"spirv-val gave no verdict (status {result.status}): {cause}")
    message = safe_lines(report)
    blamed = _blamed(module, report)
    place = (
        f"byte {blamed.offset:#x}, instruction {module.index(blamed)} ({blamed.opname}): "
        if blamed
        else ""
    )
    error = ValidationError(place + re.sub(_VERDICT, "", message))
    error.instruction = blamed
    raise error


def _blamed(module: Module, report: str) -> Instruction | None:
    """spirv-val calls an instruction's number, from 1, its line."""
    found = re.search(r"^error: line (\d+):", report, re.MULTILINE)
    return module[int(found[1]) - 1] if found and 0 < int(found[1]) <= len(module) else None
