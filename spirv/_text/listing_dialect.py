"""A grammar as glslang's listing spells it."""

from __future__ import annotations

from dataclasses import dataclass
from functools import lru_cache

from .._grammar.grammar import Grammar
from .._grammar.model import Kind, OperandInfo
from .._spirv import listing_dialect

_NAMES, _LAYOUTS = listing_dialect()
NAMES_WITH_SPACES = [name for _, _, name in _NAMES if " " in name]


@dataclass(frozen=True)
class Vocabulary:
    """The names of one kind. Opcodes go without their "Op"."""

    kind: Kind
    values: dict[str, int]
    # Names that glslang has for values that the grammar lacks.
    too_new: frozenset[str]
    # A bit with one literal parameter, of which glslang prints the parameter alone; or zero.
    silent_bit: int
    has_parameters: bool

    def parameters(self, value: int) -> list[OperandInfo]:
        """What follows an enumerant, or a mask, whose bits take turns from the lowest."""
        if not self.has_parameters:
            return []
        is_mask = self.kind.category == "BitEnum"
        values = [1 << bit for bit in range(32) if value >> bit & 1] if is_mask else [value]
        entries = self.kind.entries
        return [operand for v in values if v in entries for operand in entries[v].operands]


@dataclass(frozen=True)
class Layout:
    """How a listing gives an instruction. core/listing_dialect.h describes the tails."""

    has_type: bool
    has_result: bool
    # Without the type and the result.
    operands: tuple[OperandInfo, ...]
    tail: str
    tail_at: int | None


class Dialect:
    """The vocabularies and layouts of one grammar, each made on first use."""

    def __init__(self, grammar: Grammar) -> None:
        self.kinds = grammar._model.kinds
        self._vocabularies: dict[str, Vocabulary] = {}
        self._layouts: dict[int, Layout] = {}

    def vocabulary(self, kind: str) -> Vocabulary:
        if kind not in self._vocabularies:
            self._vocabularies[kind] = _vocabulary(self.kinds.get(kind) or Kind(kind, "ValueEnum"))
        return self._vocabularies[kind]

    def layout(self, opcode: int) -> Layout:
        """The layout of an opcode that the grammar has."""
        if opcode not in self._layouts:
            row = next((row for row in _LAYOUTS if row[0] == opcode), (opcode, opcode, "", 0))
            _, shape, tail, tail_at = row
            entries = self.kinds["Op"].entries
            operands = entries.get(shape, entries[opcode]).operands
            kinds = [operand.kind for operand in operands]
            has_type, has_result = "IdResultType" in kinds, "IdResult" in kinds
            rest = operands[has_type + has_result :]
            layout = Layout(has_type, has_result, rest, tail, tail_at if tail else None)
            self._layouts[opcode] = layout
        return self._layouts[opcode]


@lru_cache(maxsize=8)
def dialect_of(grammar: Grammar) -> Dialect:
    return Dialect(grammar)


def _vocabulary(kind: Kind) -> Vocabulary:
    prefix = "Op" if kind.name == "Op" else ""
    own = {name: value for kind_name, value, name in _NAMES if kind_name == kind.name}
    silent_bit = own.pop("", 0)
    # A withdrawn name's value may have come to mean something else, so it isn't taken.
    names = dict(kind.names()) | own
    return Vocabulary(
        kind,
        {n.removeprefix(prefix): value for n, value in names.items() if value in kind.entries},
        frozenset(n.removeprefix(prefix) for n, value in own.items() if value not in kind.entries),
        silent_bit,
        any(entry.operands for entry in kind.entries.values()),
    )
