"""What a script says, in either language: its buffers, shaders, pipelines and commands."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy

from .._execute.drawing.state import Viewport
from .._execute.images import Sampler
from .._execute.rows import Array
from .elements import Element
from .texels import Format
from .tokens import Number, ScriptError, Text, Tolerance

MAX_BYTES = 1 << 30  # in all buffers
MAX_COMMANDS = 100_000  # with their repeats
MAX_VERTICES = 1 << 24  # in one draw, with its instances

Slot = tuple[int, int]


def past_limit(what: str, limit: int, unit: str) -> ScriptError:
    return ScriptError(f"{what} limited to {limit:,} {unit}", rule="unsupported")


@dataclass(eq=False)
class Storage:
    """A buffer or an image. `extent` is an image's depth, height and width."""

    name: str
    element: Element
    levels: list[bytearray] = field(default_factory=lambda: [bytearray()])
    extent: tuple[int, int, int] | None = None
    # Depths before they were rounded to the format, since a draw tests its own unrounded.
    exact_depths: Array | None = None

    @property
    def data(self) -> bytearray:
        return self.levels[0]

    @property
    def count(self) -> int:
        return len(self.data) // self.element.size

    @property
    def format(self) -> Format:
        if self.element.format is None:
            raise ScriptError(f"{self.name!r} holds matrices or structs, which have no format")
        return self.element.format

    def extent_of(self, level: int) -> tuple[int, ...]:
        return tuple(max(side >> level, 1) for side in self.extent or (1, 1, self.count))

    def texels(self, level: int = 0) -> Array:
        """A view of the bytes, of the shape (depth, height, width, bytes)."""
        if level >= len(self.levels):
            raise ScriptError(f"{self.name!r} has no mip level {level}")
        if not self.levels[level]:
            raise ScriptError(f"{self.name!r} has no size: give it one, or draw to it")
        return numpy.frombuffer(self.levels[level], "u1").reshape(*self.extent_of(level), -1)


@dataclass(eq=False)
class Shader:
    """`file` is where its text is, and `line` where the script declares it."""

    stage: str
    language: str
    text: Text
    file: str
    line: int
    target_env: str | None = None
    is_apart: bool = False  # in a file of its own


class Attached(NamedTuple):
    shader: Shader
    entry_point: str = "main"
    constants: tuple[tuple[int, bytes], ...] = ()  # by SpecId
    passes: tuple[str, ...] = ()
    subgroup_size: int | None = None


class View(NamedTuple):
    """A descriptor's or an attachment's part of a storage."""

    storage: Storage
    offset: int = 0
    size: int | None = None
    level: int = 0
    sampler: Sampler | None = None


class Descriptors(NamedTuple):
    kind: str
    views: list[View]
    line: int


class Attribute(NamedTuple):
    storage: Storage
    format: Format
    offset: int
    stride: int
    is_per_instance: bool


@dataclass(eq=False)
class Pipeline:
    is_compute: bool
    line: int
    stages: dict[str, Attached] = field(default_factory=dict)
    descriptors: dict[Slot, Descriptors] = field(default_factory=dict)
    samplers: dict[Slot, list[Sampler]] = field(default_factory=dict)
    push: Storage | None = None
    size: tuple[int, int] = (250, 250)
    colors: dict[int, View] = field(default_factory=dict)
    depths: Storage | None = None
    attributes: dict[int, Attribute] = field(default_factory=dict)
    indices: Storage | None = None
    viewport: Viewport | None = None
    tests_depth: bool = False
    writes_depth: bool = False
    depth_comparison: str = "always"
    blend: str | None = None
    clear_values: dict[str, tuple[float, ...]] = field(default_factory=dict)


class Dispatch(NamedTuple):
    pipeline: Pipeline
    groups: tuple[int, ...]
    entry_point: str | None = None


class DrawRectangle(NamedTuple):
    """In pixels. With `cells`, it is a grid of so many columns and rows."""

    pipeline: Pipeline
    corner: tuple[float, float]
    size: tuple[float, float]
    cells: tuple[int, int] | None


class DrawArray(NamedTuple):
    pipeline: Pipeline
    topology: str
    is_indexed: bool
    first: int
    length: int
    first_instance: int
    instances: int


class SetClearValue(NamedTuple):
    pipeline: Pipeline
    aspect: str
    value: tuple[float, ...]


class Clear(NamedTuple):
    pipeline: Pipeline


class Copy(NamedTuple):
    source: Storage
    target: Storage


class Write(NamedTuple):
    storage: Storage
    element: Element
    offset: int
    numbers: list[Number]


class ExpectNumbers(NamedTuple):
    storage: Storage
    element: Element
    offset: int
    comparison: str
    numbers: list[Number]
    tolerances: list[Tolerance]


class ExpectColor(NamedTuple):
    storage: Storage
    corner: tuple[int, int]
    size: tuple[int, int]
    color: list[int]
    tolerances: list[Tolerance]


class ExpectAlike(NamedTuple):
    storage: Storage
    other: Storage
    measure: str
    tolerance: float


Expectation = ExpectNumbers | ExpectColor | ExpectAlike
Command = Dispatch | DrawRectangle | DrawArray | SetClearValue | Clear | Copy | Write | Expectation


@dataclass
class Script:
    """`commands` come with their lines, and repeats are written out."""

    file: str
    commands: list[tuple[int, Command]] = field(default_factory=list)
    shaders: list[Shader] = field(default_factory=list)
    requirements: set[str] = field(default_factory=set)
    _bytes: int = 0

    def resize(self, storage: Storage, size: int, level: int = 0) -> None:
        """What it holds stays, and the rest is zero."""
        data = storage.levels[level]
        self._bytes += size - len(data)
        if self._bytes > MAX_BYTES:
            raise past_limit("a script's buffers are", MAX_BYTES, "bytes")
        storage.levels[level] = bytearray(size)
        storage.levels[level][: min(size, len(data))] = data[:size]

    def shape(self, storage: Storage, extent: tuple[int, int, int]) -> None:
        storage.extent = extent
        for level in range(len(storage.levels)):
            depth, height, width = storage.extent_of(level)
            self.resize(storage, depth * height * width * storage.element.size, level)
