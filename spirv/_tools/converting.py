"""optimize and decompile: spirv-opt and spirv-cross."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

from .._module.loading import Source, load
from .._module.module import Module
from .._spirv import Error
from .._support import files
from .runner import Executable, arguments_of, find_program, run_program

if TYPE_CHECKING:
    from .._grammar.grammar import Grammar

_LANGUAGE_FLAGS = {"glsl": "--vulkan-semantics", "hlsl": "--hlsl", "msl": "--msl"}
# Oldest first. spirv-cross refuses a feature that the version lacks, and never picks a newer one.
_VERSIONS = {
    "glsl": ("", "--version 460 --no-es"),
    "hlsl": ("--shader-model 60", "--shader-model 62 --hlsl-enable-16bit-types"),
    "msl": ("--msl-version 20100", "--msl-version 20400", "--msl-version 30100"),
}
_VERSION_FLAGS = {"--version", "--es", "--shader-model", "--msl-version"}


def optimize(
    source: Source,
    flags: Iterable[str] = ("-O",),
    *,
    executable: Executable = None,
    grammar: Grammar | None = None,
) -> Module:
    """The module after spirv-opt. `flags` are its arguments, such as "-Os" or a pass."""
    module = load(source, grammar=grammar)
    arguments = [*arguments_of(flags), "-", "-o", "-"]
    result = run_program(
        find_program(("spirv-opt",), executable), arguments, module.words.tobytes()
    )
    if result.status:
        raise result.failure("spirv-opt")
    return module._like(result.output)


def decompile(
    source: Source,
    language: str = "glsl",
    *,
    flags: Iterable[str] = (),
    executable: Executable = None,
    grammar: Grammar | None = None,
) -> str:
    """The module as "glsl", "hlsl" or "msl", from spirv-cross. `flags` are further arguments."""
    if language not in _LANGUAGE_FLAGS:
        raise Error(f"language is one of {', '.join(_LANGUAGE_FLAGS)}; not {language!r}")
    further = arguments_of(flags)
    data = load(source, grammar=grammar).words.tobytes()
    program = find_program(("spirv-cross",), executable)
    versions = _VERSIONS[language]
    for version in versions if _VERSION_FLAGS.isdisjoint(further) else versions[:1]:
        arguments = ["-", _LANGUAGE_FLAGS[language], *version.split(), *further]
        result = run_program(program, arguments, data)
        if result.status == 0:
            return files.decode(result.output).replace("\r\n", "\n")
    raise result.failure("spirv-cross")
