"""What all of an editor's functions work on: a draft, and the places in it."""

from __future__ import annotations

import copy
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol, TypeAlias

from .._binary.instruction import Instruction, error_at
from .._grammar.model import EnumerantInfo
from .._grammar.schema import Section
from .._module.module import Module
from .._spirv import Draft, Error, Id
from .._support.escaping import label
from .._support.public import public
from ..enums import Op


class HasId(Protocol):
    """A Function, a Block, a Type, or something that reflection found."""

    @property
    def id(self) -> int: ...


@public
@dataclass(frozen=True)
class EditedInstruction:
    """An instruction that an editor added or changed, as it was when it was asked for.

    It has the fields of an `Instruction`, and serves as a place in that editor.
    """

    opcode: int
    opname: str
    type_id: Id | None
    result_id: Id | None
    operands: tuple[Any, ...]
    _node: int = field(repr=False)
    _owner: object = field(repr=False, compare=False)


# An instruction, or what stands for an id and so for its definition.
Place: TypeAlias = int | Instruction | EditedInstruction | HasId


class Decoded(NamedTuple):
    """An instruction of the draft. An absent id is zero."""

    opcode: int
    type_id: int
    result_id: int
    operands: tuple[Any, ...]
    understood: bool
    section: int


_PLAIN = {int, Id, float, str, bool}


def id_of(value: Any) -> Any:
    """The id that an object stands for. Any other value stays as it is."""
    if type(value) in _PLAIN:
        return value
    if isinstance(value, (Instruction, EditedInstruction)):
        if value.result_id is None:
            raise Error(f"an {value.opname} has no result, so it can't stand for an id")
        return value.result_id
    id = getattr(value, "id", None)
    return id if type(id) is Id else value


def declaration_key(words: bytes, has_type: bool) -> bytes:
    """A declaration's words without its result id."""
    return words[: 4 + 4 * has_type] + words[8 + 4 * has_type :]


class Workspace:
    """An editor's state: its draft, the places in it, and the look-ups that follow its edits."""

    def __init__(self, original: Module) -> None:
        self.original, self.tables, self.draft = original, original._tables, Draft(original)
        self.version: tuple[int, ...] = tuple(original.version)
        # This editor, and those that it is a copy of.
        self.owners: tuple[object, ...] = (object(),)
        self.caches: dict[str, dict[Any, Any]] = {}
        self.last_added: int | None = None

    def copy(self) -> Workspace:
        twin = copy.copy(self)
        twin.draft, twin.caches = self.draft.copy(), copy.deepcopy(self.caches)
        twin.owners = (*self.owners, object())
        return twin

    def decode(self, node: int) -> Decoded:
        return Decoded._make(self.draft.decode(node))

    def understood(self, node: int) -> Decoded:
        decoded = self.decode(node)
        if not decoded.understood:
            raise self.error(node, "the grammar doesn't know all of it, so it can't be edited")
        return decoded

    def error(self, node: int, cause: str) -> Error:
        if node < len(self.original):
            return error_at(self.original[node], cause)
        return Error(f"an added {self.opname(self.decode(node).opcode)}: {cause}")

    def position(self, place: Place) -> int:
        """The node of a place, which may have been removed."""
        if isinstance(place, Instruction):
            return self.original.index(place)
        if isinstance(place, EditedInstruction):
            if place._owner not in self.owners:
                raise Error(f"that {place.opname} belongs to another editor")
            return place._node
        id = self.id(place)
        definition = self.draft.definition(id)
        if definition is None:
            raise Error(f"%{id} is not defined")
        return definition

    def node(self, place: Place) -> int:
        node = self.position(place)
        self.draft.outline(node)  # fails if it has been removed
        return node

    def id(self, value: object) -> int:
        id: Any = id_of(value)
        plain = hasattr(id, "__index__") and not hasattr(id, "name") and not isinstance(id, bool)
        if not plain or not 0 < id <= self.draft.id_limit():
            raise Error(f"{id!r} isn't an id of this module, or one from new_id()")
        return int(id)

    def opname(self, number: int) -> str:
        info = self.tables.opcode_info(number)
        return info[0] if info else f"opcode {number}"

    def opcode(self, opcode: int | str) -> tuple[int, bool, bool, int]:
        """Its number, whether it has a type and a result, and its section."""
        number = self.tables.look_up("Op", opcode) if isinstance(opcode, str) else opcode
        is_op = type(number) is int or type(number).__name__ == "Op"
        info = (
            self.tables.opcode_info(number)
            if is_op and number is not None and 0 <= number <= 0xFFFF
            else None
        )
        if number is None or info is None:
            hint = self.original.grammar._hint(opcode) if isinstance(opcode, str) else ""
            raise Error(f"the grammar has no opcode {label(opcode)}{hint}")
        return number, *info[1:]

    def enumerant(self, kind: str, value: int | str) -> EnumerantInfo:
        try:
            if not hasattr(value, "name") or type(value).__name__ == kind:
                return self.original.grammar.enumerant(kind, value)
        except KeyError:
            pass
        hint = self.original.grammar._hint(value, kind) if isinstance(value, str) else ""
        raise Error(f"the grammar has no {kind} {value!r}{hint}")

    def instruction(self, node: int) -> Instruction | EditedInstruction:
        _, _, is_edited = self.draft.outline(node)
        if not is_edited and self.draft.words(node) == self.original[node].words.tobytes():
            return self.original[node]
        decoded = self.decode(node)
        type_id, result_id = (Id(id) if id else None for id in (decoded.type_id, decoded.result_id))
        opcode: Any = Op._value2member_map_.get(decoded.opcode, decoded.opcode)
        return EditedInstruction(
            opcode,
            self.opname(decoded.opcode),
            type_id,
            result_id,
            decoded.operands,
            node,
            self.owners[-1],
        )

    def append(self, section: int, words: bytes) -> int:
        return self.remember(self.draft.append(section, words))

    def rewrite(self, node: int, operands: list[Any], opcode: int | None = None) -> None:
        old = self.decode(node)
        words = self.draft.encode(opcode or old.opcode, old.type_id, old.result_id, tuple(operands))
        self.remember(self.draft.replace(node, words))

    def run(self, change: Any, *arguments: Any) -> Any:
        """For a pass that rewrites declarations."""
        self.caches.pop("declarations", None)
        return change(*arguments)

    def known_declarations(self) -> dict[bytes, list[int]]:
        """Nodes by what they declared when last written; the best to reuse is last."""
        if "declarations" not in self.caches:
            self.caches["declarations"] = {}
            for section in (Section.IMPORTS, Section.SOURCES, Section.GLOBALS):
                for node, _ in reversed(self.draft.in_section(section)):
                    self.remember(node)
        return self.caches["declarations"]

    def key_of(self, node: int) -> bytes | None:
        words = self.draft.words(node)
        info = self.tables.opcode_info(int.from_bytes(words[:2], "little"))
        return declaration_key(words, info[1]) if info and info[2] else None

    def remember(self, node: int) -> int:
        """Keeps the look-ups of declarations and of entry points up to date."""
        section = self.draft.section_of(node)
        if section == Section.ENTRY_POINTS and "entry points" in self.caches:
            entry = self.decode(node)
            name = next((operand for operand in entry.operands if isinstance(operand, str)), None)
            self.caches["entry points"].setdefault(name, {})[node] = None
        elif (
            section != Section.FUNCTIONS
            and "declarations" in self.caches
            and (key := self.key_of(node))
        ):
            self.caches["declarations"].setdefault(key, []).append(node)
        return node
