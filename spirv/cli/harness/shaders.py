"""The entry points in a file of any form, and the files that their lines are in."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path, PureWindowsPath
from typing import TYPE_CHECKING, NamedTuple

from ..._edit.editor import Editor
from ..._module.loading import from_buffer, load
from ..._module.module import Module
from ..._spirv import Error
from ..._support import files
from ..._tools.compiling import STAGES, compile
from ...enums import ExecutionModel
from ..streams import read_input

if TYPE_CHECKING:
    from ..._grammar.grammar import Grammar

SOURCES = tuple(f".{suffix}" for suffix in (*STAGES, "glsl", "hlsl", "slang"))

_COMMENT = r'("(?:[^"\\\n]|\\.)*+")|//[^\n]*+|/\*.*?(?:\*/|\Z)'
# Attributes in brackets, and the name of the function that they are for, if they are for one.
_ATTRIBUTED = r"((?:\[\[?[^\[\]]*+\]\]?\s*+)++)(?:[\w\s<>,:]*?\b(\w++)\s*+\()?"


class NoStageError(Error):
    """Nothing says what a source is for, as in a file that others include."""


class Entry(NamedTuple):
    module: Module
    name: str
    stage: ExecutionModel


def require_numpy() -> None:
    if not find_spec("numpy"):
        raise Error("this command needs NumPy: pip install numpy")


def is_source(path: str) -> bool:
    return path.lower().endswith(SOURCES)


def _marked_functions(path: str) -> Iterator[tuple[str, str]]:
    """The name and the stage of each function that HLSL's or Slang's attributes give a stage."""
    text = re.sub(_COMMENT, r"\1 ", files.decode(files.read_path(path)), flags=re.DOTALL)
    for attributes, name in re.findall(_ATTRIBUTED, text):
        if name and (marked := re.search(r'\bshader\s*\(\s*"(\w+)"', attributes)):
            yield name, {"pixel": "fragment"}.get(marked[1], marked[1])
        elif name and re.search(r"(?i)\bnumthreads\b", attributes):
            yield name, ""


def _compiled(path: str) -> list[Module]:
    suffixes = [suffix[1:].lower() for suffix in reversed(Path(path).suffixes)]
    language = next((suffix for suffix in suffixes if suffix in ("hlsl", "slang")), "glsl")
    named_stage = next((suffix for suffix in suffixes if suffix in STAGES), None)
    marked = dict(_marked_functions(path)) if language != "glsl" else {}
    if not marked and not named_stage:
        raise NoStageError(f"nothing gives its stage, as a name such as a.comp.{language} does")
    return [
        compile(Path(path), stage or named_stage or "comp", language=language, entry_point=name)
        for name, stage in (marked or {"main": ""}).items()
    ]


def _entries_of(module: Module) -> Iterator[Entry]:
    """Stages may share a name, by which `run` couldn't choose. Each then gets a copy that hides
    the others' names, with every instruction where it was."""
    declared = module.find("OpEntryPoint")
    for entry in declared:
        stage, _, name = entry.operands[:3]
        alone = module
        if namesakes := [e for e in declared if e != entry and e.operands[2] == name]:
            editor = Editor(module)
            for namesake in namesakes:
                editor.set_operand(namesake, 2, "?" * len(files.encode(name)))
            alone = editor.build()
        yield Entry(alone, name, stage)


def read_entries(path: str, grammar: Grammar | None) -> list[Entry]:
    if is_source(path):
        modules = [load(module, grammar=grammar) for module in _compiled(path)]
    else:
        modules = [from_buffer(read_input(path), grammar)]
    if entries := [entry for module in modules for entry in _entries_of(module)]:
        return entries
    raise Error("it has no entry point")


def find_source(name: str, path: str) -> str | None:
    """The file that a module from `path` calls `name`, which is as its compiler was given it."""
    folder, last = os.path.dirname(path), PureWindowsPath(name).name
    if name == path or (is_source(path) and name == os.path.basename(path).lstrip("-@")):
        return path
    above = (os.path.join(parent, name) for parent in Path(os.path.abspath(folder)).parents)
    places = os.path.join(folder, name), name, *above, os.path.join(folder, last)
    return next((os.path.normpath(place) for place in places if os.path.isfile(place)), None)
