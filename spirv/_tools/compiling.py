"""compile: source text to a module, through glslang, slangc or dxc."""

from __future__ import annotations

import math
import os
import re
import tempfile
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from enum import Enum
from pathlib import Path, PurePath

from .._edit.editor import Editor
from .._module.loading import load
from .._module.module import Module
from .._spirv import Error
from .._support import files
from .._support.escaping import printable
from .._support.public import public
from .._text.assembling import TARGET_ENVIRONMENTS
from .runner import Executable, Outcome, arguments_of, find_program, run_program, safe_lines

# glslang's name for each stage, with Slang's and the start of DXC's profile.
STAGES = {
    "vert": ("vertex", "vs"), "tesc": ("hull", "hs"), "tese": ("domain", "ds"),
    "geom": ("geometry", "gs"), "frag": ("fragment", "ps"), "comp": ("compute", "cs"),
    "task": ("amplification", "as"), "mesh": ("mesh", "ms"), "rgen": ("raygeneration", "lib"),
    "rint": ("intersection", "lib"), "rahit": ("anyhit", "lib"), "rchit": ("closesthit", "lib"),
    "rmiss": ("miss", "lib"), "rcall": ("callable", "lib"),
}  # fmt: skip
_CLASSIC_STAGES = ("vert", "tesc", "tese", "geom", "frag", "comp")
_PROGRAMS = {
    "glsl": ("glslang", "glslangValidator"),
    "slang": ("slangc",),
    "hlsl": ("dxc", "slangc"),
}
# DXC's environment for each minor version of SPIR-V. It has none for 1.1 and 1.2.
_DXC_TARGETS = (*["vulkan1.0"] * 3, "vulkan1.1", "vulkan1.1spirv1.4", "vulkan1.2", "vulkan1.3")
# The file, the line and the column, as glslang, slangc, older slangc and dxc write them.
_PLACES = (
    r"^ERROR: (.+?):(\d+):(?:(\d+):)?",
    r"^(?:fatal )?error.*\n *--> (.+?):(\d+):(\d+)",
    r"^(.+?)\((\d+)(?:, *(\d+))?\): (?:fatal )?error",
    r"^(.+?):(\d+):(\d+): (?:fatal )?error",
)


@public
class CompileError(Error):
    """A compiler refused the source. `file`, `line` and `column` place its first error, if any."""

    file: str | None = None
    line: int | None = None
    column: int | None = None


@dataclass
class _Job:
    name: str
    stage: str
    entry_point: str
    target_env: str
    debug: bool

    def if_debug(self, flag: str) -> list[str]:
        return [flag] if self.debug else []

    def glslang(self) -> list[str]:
        named = (
            ["-e", self.entry_point, "--source-entrypoint", "main"]
            if self.entry_point != "main"
            else []
        )
        target = self.target_env.replace("spv", " spirv").split()
        environments = [word for part in target for word in ("--target-env", part)]
        return [
            "-V",
            "--quiet",
            "--error-column",
            "-S",
            self.stage,
            *environments,
            *named,
            *self.if_debug("-g"),
        ]

    def slangc(self) -> list[str]:
        minor = TARGET_ENVIRONMENTS[self.target_env]
        if minor < 4 and self.stage not in _CLASSIC_STAGES:
            raise Error(
                f"slangc's {self.stage} stage needs SPIR-V 1.4, which {self.target_env} lacks"
            )
        profile = f"spirv_1_{max(minor, 3)}"  # it writes nothing older
        entry = [
            "-entry",
            self.entry_point,
            "-stage",
            STAGES[self.stage][0],
            "-fvk-use-entrypoint-name",
        ]
        return ["-target", "spirv", "-profile", profile, *entry, "-O0", *self.if_debug("-g2")]

    def dxc(self) -> list[str]:
        entry = ["-T", f"{STAGES[self.stage][1]}_6_6", "-E", self.entry_point]
        target = _DXC_TARGETS[TARGET_ENVIRONMENTS[self.target_env]]
        return ["-spirv", *entry, f"-fspv-target-env={target}", *self.if_debug("-Zi")]


def compile(
    text: str | os.PathLike[str],
    stage: str | None = None,
    *,
    language: str | None = None,
    entry_point: str = "main",
    target_env: str | None = None,
    defines: Mapping[str, object] | None = None,
    include: Iterable[str | os.PathLike[str]] = (),
    debug: bool = True,
    flags: Iterable[str] = (),
    executable: Executable = None,
) -> Module:
    """Compiles source text, or a file, whose name may give the stage and the language.

    `stage` is one of glslang's, such as "vert", "frag" or "comp". `language` is "glsl", "hlsl" or
    "slang". `debug` keeps the source and its lines in the module. `flags` go to the compiler.
    """
    path = None if isinstance(text, str) and not _is_file_name(text) else Path(text)
    suffixes = [suffix[1:] for suffix in reversed(path.suffixes)] if path else []
    language = language or next((suffix for suffix in suffixes if suffix in _PROGRAMS), "glsl")
    stage = stage or next((suffix for suffix in suffixes if suffix in STAGES), None)
    stage = next((key for key, (long, _) in STAGES.items() if stage == long), stage)
    if stage not in STAGES:
        problem = "it is needed here" if stage is None else f"not {stage!r}"
        raise Error(f"stage is one of {', '.join(STAGES)}; {problem}")
    if language not in _PROGRAMS:
        raise Error(f"language is one of {', '.join(_PROGRAMS)}; not {language!r}")
    is_target_chosen = bool(target_env)
    target_env = target_env or ("vulkan1.1" if stage in _CLASSIC_STAGES else "vulkan1.2")
    if target_env not in TARGET_ENVIRONMENTS or not target_env.startswith(("vulkan", "spv")):
        raise Error(f'target_env is one such as "vulkan1.3" or "spv1.5", not {target_env!r}')
    source = files.decode(files.read_path(path)) if path else str(text).removeprefix("\ufeff")
    if "\0" in source:
        raise Error("the source is UTF-16 text or a binary: save text as UTF-8")
    source = files.with_line_feeds(source.replace("\r\n", "\n"))
    folders = [
        *([path.parent] if path else []),  # compilers look beside the file first
        *([include] if isinstance(include, (str, os.PathLike)) else include),
    ]
    arguments = [f"-I{os.path.abspath(folder)}" for folder in folders] + arguments_of(flags)
    arguments += [_definition(macro, value) for macro, value in (defines or {}).items()]
    name = path.name.lstrip("-@") if path else f"shader.{stage if language == 'glsl' else language}"
    job = _Job(name, stage, entry_point, target_env, debug)
    program = find_program(_PROGRAMS[language], executable)
    if language == "glsl":
        arguments = [*job.glslang(), *arguments, "-o"]
    elif Path(program).stem.startswith("dxc"):
        arguments = [*job.dxc(), *arguments, "-Fo"]
    else:
        arguments = [*job.slangc(), *arguments, "-o"]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, name).write_bytes(files.encode(source))
        output = Path(folder, f"{name}.spv")
        result = run_program(program, [*arguments, output.name, name], folder=folder)
        if result.status or not output.exists():
            raise _compile_error(result, name, source)
        module = _without_folder(load(output.read_bytes()), os.path.basename(folder), name)
    return _within(module, target_env) if is_target_chosen else module


def _definition(macro: str, value: object) -> str:
    """#if takes a word that it doesn't know, such as True or inf, for 0."""
    if isinstance(value, Enum):
        value = value.value
    if getattr(value, "ndim", None) == 0 and hasattr(value, "item"):  # one of NumPy's scalars
        value = value.item()
    if isinstance(value, float) and not math.isfinite(value):
        raise Error(f"the macro {macro!r} is {value}, for which shaders have no literal")
    if isinstance(value, bool):
        value = int(value)
    definition = f"-D{macro}" if value is None else f"-D{macro}={value}"
    if "\n" in definition.rstrip():  # glslang would drop the rest
        raise Error(f"the macro {macro!r} must fit on one line")
    return definition


def _within(module: Module, target_env: str) -> Module:
    """slangc may write a newer version than it was asked for."""
    newest = (1, TARGET_ENVIRONMENTS[target_env])
    if module.version <= newest:
        return module
    try:
        return Editor(module, version=newest).build()
    except Error as error:
        raise CompileError(
            f"the compiler wrote SPIR-V 1.{module.version[1]}, "
            f"which can't be converted for {target_env}: {error}"
        ) from None


def _is_file_name(text: str) -> bool:
    return "\n" not in text and PurePath(text).suffix[1:] in (*STAGES, *_PROGRAMS)


def _without_folder(module: Module, folder: str, name: str) -> Module:
    """slangc notes the source's whole path, which would make each build differ."""
    editor = Editor(module)
    for string in module.find("OpString"):
        if PurePath(string.operands[0]).parts[-2:] == (folder, name):
            editor.set_operand(string, 0, name)
    return editor.build()


def _compile_error(result: Outcome, name: str, source: str) -> CompileError:
    report = (
        (result.output + result.errors)
        .decode(errors="backslashreplace")
        .replace("\r\n", "\n")
        .strip()
    )
    report = report.removeprefix(f"{name}\n")
    error = CompileError(safe_lines(report) or f"the compiler failed with status {result.status}")
    found = next(
        filter(None, (re.search(pattern, report, re.MULTILINE) for pattern in _PLACES)), None
    )
    if found:
        error.file, error.line, error.column = (
            found[1],
            int(found[2]),
            int(found[3]) if found[3] else None,
        )
        lines = source.split("\n")
        if (
            error.file == name
            and 0 < error.line <= len(lines)
            and "-->" not in report
            and "#line" not in source
        ):
            quoted = printable(lines[error.line - 1].replace("\t", " "))[:200]
            error.args = (
                f"{error}\n    {quoted}"
                + (f"\n    {'^':>{min(error.column, 200)}}" if error.column else ""),
            )
    return error
