"""validate: runs Khronos's spirv-val."""

from __future__ import annotations

import os
import re
import shutil
import subprocess
from collections.abc import Iterable

from .._binary.instruction import Instruction
from .._module.loading import Source, load
from .._module.module import Module
from .._spirv import Error
from .._support.escaping import printable
from .._support.public import public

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
) -> None:
    """Raises ValidationError unless spirv-val accepts the module.

    `flags` are further arguments for it, such as "--scalar-block-layout".
    """
    if isinstance(flags, str):
        raise TypeError("flags is a list of arguments, not one string")
    module = load(source)
    program = shutil.which(os.fspath(executable))
    if program is None:
        raise Error(
            f"{os.fspath(executable)} wasn't found. Install SPIRV-Tools "
            "(`apt install spirv-tools`, `brew install spirv-tools`, "
            "`conda install -c conda-forge spirv-tools` or the Vulkan SDK), or pass executable=."
        )
    command = [program, *(["--target-env", target_env] if target_env else []), *flags, "-"]
    result = subprocess.run(command, input=module.words.tobytes(), capture_output=True)
    if result.returncode == 0:
        return
    report = (result.stderr or result.stdout).decode(errors="backslashreplace").strip()
    if not re.search(_VERDICT, report, re.MULTILINE):
        cause = (
            printable(report.partition("\n")[0]) if result.stderr else "it refused its arguments"
        )
        raise Error(f"spirv-val gave no verdict (status {result.returncode}): {cause}")
    message = "\n".join(map(printable, report.splitlines()))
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
