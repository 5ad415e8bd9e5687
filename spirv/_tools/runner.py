"""Runs a program from PATH, for all functions that stand on one."""

from __future__ import annotations

import os
import shutil
import subprocess
from collections.abc import Iterable
from typing import NamedTuple

from .._spirv import Error
from .._support.escaping import printable

_PACKAGED = (
    "{0} (`apt install {1}`, `brew install {2}`, "
    "`conda install -c conda-forge {2}` or the Vulkan SDK)"
)
_SPIRV_TOOLS = _PACKAGED.format("SPIRV-Tools", "spirv-tools", "spirv-tools")
_HOW_TO_INSTALL = {
    "spirv-val": _SPIRV_TOOLS,
    "spirv-opt": _SPIRV_TOOLS,
    "spirv-cross": (
        "SPIRV-Cross (`apt install spirv-cross`, `brew install spirv-cross` or the Vulkan SDK)"
    ),
    "glslang": _PACKAGED.format("glslang", "glslang-tools", "glslang"),
    "slangc": "Slang (the Vulkan SDK has slangc, and so has a release of shader-slang/slang)",
    "dxc": "DXC or Slang (the Vulkan SDK has both)",
}

Executable = str | os.PathLike[str] | None


class Outcome(NamedTuple):
    status: int
    output: bytes
    errors: bytes

    def failure(self, name: str) -> Error:
        report = (self.errors or self.output).decode(errors="backslashreplace").strip()
        return Error(f"{name} failed with status {self.status}: {safe_lines(report)}")


def safe_lines(report: str) -> str:
    return "\n".join(map(printable, report.splitlines()))


def find_program(names: tuple[str, ...], executable: Executable) -> str:
    """The given one, or else the first of these names that is on PATH."""
    wanted = names if executable is None else (os.fspath(executable),)
    for path in filter(None, map(shutil.which, wanted)):
        return os.path.abspath(path)
    raise Error(
        f"{wanted[0]} wasn't found. Install {_HOW_TO_INSTALL[names[0]]}, or pass executable=."
    )


def arguments_of(flags: Iterable[str]) -> list[str]:
    if isinstance(flags, str):
        raise TypeError("flags is a list of arguments, not one string")
    return list(flags)


def run_program(
    program: str, arguments: list[str], data: bytes = b"", folder: str | None = None
) -> Outcome:
    result = subprocess.run([program, *arguments], input=data, capture_output=True, cwd=folder)
    return Outcome(result.returncode, result.stdout, result.stderr)
