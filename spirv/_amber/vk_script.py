"""Reads VkScript, as far as it concerns compute shaders."""

from __future__ import annotations

import re
from collections.abc import Iterator

from .._vulkan.block_rules import Alignment
from .elements import Element, array_of, vector
from .script import (
    MAX_COMMANDS,
    Attached,
    Command,
    Descriptors,
    Dispatch,
    ExpectNumbers,
    Pipeline,
    Script,
    Shader,
    Storage,
    View,
    Write,
    past_limit,
)
from .tokens import Lines, ScriptError, Statement, Text, Tolerance, at_line, lacking

SECTION = re.compile(r"^[ \t]*+\[([a-z][a-z \t]*+)\][ \t]*+(?:#.*)?$", re.MULTILINE)

_LANGUAGES = {
    "compute shader": "GLSL",
    "compute shader spirv": "SPIRV-ASM",
    "compute shader spirv hex": "SPIRV-HEX",
}
_GRAPHICS_SECTIONS = "vertex", "fragment", "geometry", "tessellation", "indices"
_GRAPHICS_COMMANDS = re.compile(
    r"draw|clear|relative|patch|vertex|fragment|geometry|tessellation|topology"
    r"|(?:front|back)\.\w+|[a-z]+[A-Z]\w+"
)
_SCALARS = {"int": "i4", "uint": "u4", "float": "f4", "double": "f8", "float16_t": "f2"} | {
    f"{sign}int{8 * size}_t": f"{sign or 'i'}{size}" for sign in ("", "u") for size in (1, 2, 4, 8)
}
_PREFIXES = {"": "f4", "d": "f8", "f16": "f2", "i": "i4", "u": "u4"} | {
    f"{sign}{8 * size}": f"{sign}{size}" for sign in "iu" for size in (1, 2, 8)
}
_SHAPED = re.compile(rf"({'|'.join(_PREFIXES)})(?:vec([234])|mat([234])(?:x([234]))?)")
_SLOT = re.compile(r"(?:([0-9]{1,9}):)?([0-9]{1,9})")
_BYTE = vector("i1", 1)


def read_vk_script(text: str, file: str) -> Script:
    reader = _Reader(file)
    for name, line, body in _sections(text):
        with at_line(line):
            reader.section(name, line, body)
    return reader.finish()


def _sections(text: str) -> Iterator[tuple[str, int, Text]]:
    before, *parts = SECTION.split(text)
    for words in Lines(before):
        raise words.unexpected("a section, such as [test]")
    line = 1 + before.count("\n")
    for name, body in zip(parts[::2], parts[1::2], strict=True):
        yield " ".join(name.split()), line, Text(body[1:], line + 1)
        line += body.count("\n")


def _element(words: Statement, rule: Alignment = Alignment.BASE) -> Element:
    if words.next in _SCALARS:
        return vector(_SCALARS[words.word("a type")], 1)
    if not (shaped := _SHAPED.fullmatch(words.next)):
        raise words.unexpected("a type", _SCALARS)
    words.word("a type")
    prefix, length, columns, rows = shaped.groups()
    column = vector(_PREFIXES[prefix], int(length or rows or columns))
    return array_of(column, int(columns), rule) if columns else column


class _Reader:
    def __init__(self, file: str) -> None:
        self.script, self.pipeline = Script(file), Pipeline(True, 1)
        self.entry_point = "main"
        self.tolerances: list[Tolerance] = []
        self.lengths: list[tuple[int, Storage, int]] = []
        self.ends: dict[Storage, tuple[int, int]] = {}  # the largest, and its line

    def section(self, name: str, line: int, body: Text) -> None:
        if name in _LANGUAGES:
            if self.pipeline.stages:
                raise ScriptError("there is already a compute shader")
            shader = Shader("compute", _LANGUAGES[name], body, self.script.file, line)
            self.script.shaders.append(shader)
            self.pipeline.stages["compute"] = Attached(shader)
        elif name == "require":
            for words in Lines(*body):
                while words.next:
                    self.script.requirements.add(words.word("a requirement"))
        elif name == "test":
            for words in Lines(*body):
                with at_line(words.line):
                    if command := self._command(words):
                        self.script.commands.append((words.line, command))
                    if len(self.script.commands) > MAX_COMMANDS:
                        raise past_limit("a script is", MAX_COMMANDS, "commands")
        elif name.startswith(_GRAPHICS_SECTIONS):
            raise lacking(f"drawing in VkScript ([{name[:60]}])")
        elif name != "comment":
            raise ScriptError(f"there is no section [{name[:60]}]")

    def finish(self) -> Script:
        """A buffer has its final size from the start. `ssbo` counts in its type, known by now."""
        for line, storage, length in self.lengths:
            self._reach(storage, length * storage.element.size, line)
        for storage, (end, line) in self.ends.items():
            with at_line(line):
                self.script.resize(storage, end)
        for line, command in self.script.commands if not self.pipeline.stages else ():
            if isinstance(command, Dispatch):
                raise ScriptError("there is no compute shader to run", line)
        return self.script

    def _reach(self, storage: Storage, end: int, line: int) -> None:
        self.ends[storage] = max(self.ends.get(storage, (0, 0)), (end, line))

    def _command(self, words: Statement) -> Command | None:
        if _GRAPHICS_COMMANDS.fullmatch(words.next):
            raise lacking(f"drawing in VkScript ({words.next[:60]})")
        match words.choice("compute", "ssbo", "uniform", "probe", "tolerance"):
            case "compute" if words.accept("entrypoint"):
                self.entry_point = words.word("a name")
            case "compute":
                groups = words.integer(), words.integer(), words.integer()
                return Dispatch(self.pipeline, groups, self.entry_point)
            case "ssbo":
                storage = self._buffer(words, "storage")
                if words.accept("subdata"):
                    return self._write(storage, _element(words), words)
                self.lengths.append((words.line, storage, words.integer()))
            case "uniform" if words.accept("ubo"):
                storage = self._buffer(words, "uniform")
                return self._write(storage, _element(words, Alignment.EXTENDED), words)
            case "uniform":
                self.pipeline.push = self.pipeline.push or Storage("push constants", _BYTE)
                return self._write(self.pipeline.push, _element(words), words)
            case "probe":
                return self._probe(words)
            case _:
                self.tolerances = words.tolerances()
        return None

    def _buffer(self, words: Statement, kind: str | None) -> Storage:
        """With a kind, it is made if it is new."""
        if not (found := _SLOT.fullmatch(words.next)):
            raise words.unexpected("a binding, such as 1 or 0:1")
        name, slot = words.word("a binding"), (int(found[1] or 0), int(found[2]))
        if slot not in self.pipeline.descriptors:
            if kind is None:
                raise words.error(f"there is no buffer at {name}")
            views = [View(Storage(name, _BYTE))]
            self.pipeline.descriptors[slot] = Descriptors(kind, views, words.line)
        return self.pipeline.descriptors[slot].views[0].storage

    def _write(self, storage: Storage, element: Element, words: Statement) -> Write:
        offset, numbers = words.integer(), words.numbers()
        if len(numbers) % len(element.fields):
            raise words.error(f"the type takes {len(element.fields)} numbers at a time")
        storage.element = element if storage.element is _BYTE else storage.element
        self._reach(storage, offset + element.padded_extent(len(numbers)), words.line)
        return Write(storage, element, offset, numbers)

    def _probe(self, words: Statement) -> ExpectNumbers:
        if kind := words.accept("all", "rect", "rgb", "rgba"):
            raise lacking(f"drawing in VkScript (probe {kind})")
        words.choice("ssbo")
        element, storage, offset = _element(words), self._buffer(words, None), words.integer()
        storage.element = element if storage.element is _BYTE else storage.element
        comparison = words.choice("==", "!=", "<", "<=", ">", ">=", "~=")
        tolerances = self.tolerances if comparison == "~=" else []
        comparison = comparison.replace("~", "=")
        return ExpectNumbers(storage, element, offset, comparison, words.numbers(), tolerances)
