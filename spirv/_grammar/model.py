"""A grammar as plain Python objects, independent of its JSON spelling and of the C tables."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Literal

from .._support.public import public

Version = tuple[int, int]
Category = Literal["Op", "Set", "ValueEnum", "BitEnum", "Id", "Literal", "Composite"]
# How an OpExtInstImport string selects a set. "loose" ignores case, punctuation and a version.
Match = Literal["exact", "prefix", "loose"]


class GrammarError(ValueError):
    """A grammar file is unusable. The message names the file and the entry."""


@public
@dataclass(frozen=True)
class OperandInfo:
    """One operand. `quantifier` is "" (required), "?" (optional) or "*" (any number)."""

    kind: str
    name: str = ""
    quantifier: str = ""

    def __str__(self) -> str:
        return self.kind + self.quantifier


@public
@dataclass(frozen=True, repr=False)
class EnumerantInfo:
    """What the grammar says of an enumerant. `version` is None if only an extension has it."""

    kind: str
    name: str
    value: int
    aliases: tuple[str, ...] = ()
    operands: tuple[OperandInfo, ...] = ()
    capabilities: tuple[str, ...] = ()
    extensions: tuple[str, ...] = ()
    version: Version | None = (1, 0)
    last_version: Version | None = None

    def __repr__(self) -> str:
        operands = "".join(f" {operand}" for operand in self.operands)
        return f"<{self.kind}.{self.name} = {self.value}{':' if operands else ''}{operands}>"


@public
@dataclass(frozen=True, repr=False)
class InstructionInfo(EnumerantInfo):
    """What the grammar says of an instruction. `kind` is "Op", or its extended set."""

    class_: str = ""

    @property
    def opcode(self) -> int:
        """The instruction's number."""
        return self.value

    @property
    def has_result(self) -> bool:
        """Whether it defines an id."""
        return self._has("IdResult")

    @property
    def has_result_type(self) -> bool:
        """Whether it names its result's type."""
        return self._has("IdResultType")

    def _has(self, kind: str) -> bool:
        # An extended instruction gets both from the OpExtInst that carries it.
        return self.kind != "Op" or any(operand.kind == kind for operand in self.operands)


@dataclass
class Kind:
    """An operand kind, the core opcodes ("Op") or an extended instruction set."""

    name: str
    category: Category
    entries: dict[int, EnumerantInfo] = field(default_factory=dict)
    bases: tuple[str, ...] = ()
    # Names that Khronos has dropped: looked up, never printed.
    withdrawn: dict[str, int] = field(default_factory=dict)
    # Declared by an extended set, and named with that set's name in front.
    local: bool = False
    import_name: str = ""
    match: Match = "exact"

    @property
    def is_enum(self) -> bool:
        return self.category in ("Op", "Set", "ValueEnum", "BitEnum")

    def sorted_entries(self) -> list[EnumerantInfo]:
        return [self.entries[value] for value in sorted(self.entries)]

    def names(self) -> list[tuple[str, int]]:
        """Every current name with its value: by value, the primary name before its aliases."""
        return [(n, e.value) for e in self.sorted_entries() for n in (e.name, *e.aliases)]

    def identifier(self, name: str) -> str:
        """The name as Khronos's headers spell it: `Dim2D`, `MaskNone`."""
        if name == "None" and self.category == "BitEnum":
            return "MaskNone"
        return self.name + name if name[0].isdigit() else name


@dataclass
class Model:
    """A whole grammar. The first kind is "Op"."""

    version: Version = (1, 0)
    revision: int = 0
    kinds: dict[str, Kind] = field(default_factory=lambda: {"Op": Kind("Op", "Op")})
    # Generator number to (vendor, tool).
    vendors: dict[int, tuple[str, str]] = field(default_factory=dict)

    def keep_names(self, kind_name: str, category: Category, names: dict[str, int]) -> None:
        """Keeps as withdrawn those of an earlier grammar's names that this one lacks."""
        kind = self.kinds.setdefault(kind_name, Kind(kind_name, category))
        current = {kind.identifier(name) for name, _ in kind.names()}
        kind.withdrawn |= {n: v for n, v in names.items() if kind.identifier(n) not in current}
