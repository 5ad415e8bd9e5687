"""The basic edits, which work on single instructions. Editor adds the everyday ones."""

from __future__ import annotations

import struct
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

from .._binary.instruction import Instruction, error_at
from .._grammar.schema import Section
from .._module.loading import Source, load
from .._module.module import Module
from .._spirv import Draft, Error, Id, swap_words
from .._support.escaping import label
from ..enums import Op, StorageClass

if TYPE_CHECKING:
    from .._grammar.grammar import Grammar

# An instruction of the module that the editor started from, or an id for its definition.
Place: TypeAlias = Instruction | int

_VARIABLES = {Op.OpVariable, Op.OpUntypedVariableKHR}
_GROUP_DECORATES = {Op.OpGroupDecorate: 1, Op.OpGroupMemberDecorate: 2}
_NEVER_SHARED = {Op.OpSpecConstant, Op.OpSpecConstantTrue, Op.OpSpecConstantFalse, *_VARIABLES}
_OWN_IF_DECORATED = {
    Op.OpSpecConstantComposite,
    Op.OpTypeStruct,
    Op.OpTypeArray,
    Op.OpTypeRuntimeArray,
}


class Decoded(NamedTuple):
    """An instruction of the draft. An absent id is zero."""

    opcode: int
    type_id: int
    result_id: int
    operands: tuple[Any, ...]
    understood: bool
    section: int


def _key(words: bytes, has_type: bool) -> bytes:
    """A declaration's words without its result id."""
    return words[: 4 + 4 * has_type] + words[8 + 4 * has_type :]


class BasicEditor:
    def __init__(
        self,
        source: Source | None = None,
        *,
        version: tuple[int, int] | None = None,
        grammar: Grammar | None = None,
    ) -> None:
        if source is None:
            source, version = struct.pack("<5I", 0x07230203, 0, 0, 1, 0), version or (1, 0)
        if version is not None and not all(0 <= part < 256 for part in version):
            raise Error(f"a version looks like (1, 3), not {version!r}")
        self._original = load(source, grammar=grammar)
        self._version = version
        self._tables = self._original._tables
        self._draft = Draft(self._original)
        self._last_inserted: dict[int, int] = {}
        self._declarations: dict[bytes, list[int]] | None = None

    def build(self) -> Module:
        """A new Module with the edits so far. The editor can go on."""
        binary = self._draft.build()
        if self._version is not None:
            binary = binary[:4] + bytes((0, self._version[1], self._version[0], 0)) + binary[8:]
        return self._original._like(swap_words(binary) if self._original._is_big_endian else binary)

    def new_id(self) -> Id:
        """An unused id. Pass it as `result_id` later, to refer to something before it is added."""
        return self._draft.new_id()

    def add(
        self,
        opcode: int | str,
        *operands: Any,
        type_id: int | None = None,
        result_id: int | None = None,
    ) -> Any:
        """Adds an instruction at the end of its section, and returns its result Id or None.

        Operands are as `Instruction.operands` gives them; an enumerant may also be its name.
        """
        return self._insert(None, False, opcode, operands, type_id, result_id)

    def insert_before(
        self,
        place: Place,
        opcode: int | str,
        *operands: Any,
        type_id: int | None = None,
        result_id: int | None = None,
    ) -> Any:
        """Like `add`, but before an instruction of the original, or before an id's definition.

        An instruction that doesn't belong in that section goes to the end of its own.
        """
        return self._insert(self._node(place), False, opcode, operands, type_id, result_id)

    def insert_after(
        self,
        place: Place,
        opcode: int | str,
        *operands: Any,
        type_id: int | None = None,
        result_id: int | None = None,
    ) -> Any:
        """Like `insert_before`. Insertions after one place stay in the order of the calls."""
        return self._insert(self._node(place), True, opcode, operands, type_id, result_id)

    def replace(
        self,
        place: Place,
        opcode: int | str,
        *operands: Any,
        type_id: int | None = None,
        result_id: int | None = None,
    ) -> Any:
        """Replaces an instruction. The new one keeps the old result id and type unless given."""
        node = self._node(place)
        old = self._decode(node)
        number, has_type, has_result, section = self._opcode(opcode)
        type_id = type_id or (old.type_id if has_type else 0) or None
        result_id = result_id or (old.result_id if has_result else 0) or None
        words, result = self._encode(number, operands, type_id, result_id, node)
        home = self._home(number, operands, section, old.section)
        if home == old.section:
            self._remember(self._draft.replace(node, words))
        else:
            self._draft.discard(node)
            self._append(home, words)
        if old.result_id and old.result_id != result:
            self._remove_notes(old.result_id)
        return result

    def remove(self, place: Place) -> None:
        """Removes an instruction, with the names and decorations of its result."""
        node = self._node(place)
        result_id = self._decode(node).result_id
        if result_id:
            self._remove_notes(result_id)
        self._draft.discard(node)

    def set_operand(self, place: Place, index: int, value: Any) -> None:
        """Changes `operands[index]` of an instruction."""
        node = self._node(place)
        operands = list(self._understood(node).operands)
        if not -len(operands) <= index < len(operands):
            raise self._error(node, f"it has {len(operands)} operands, so none at index {index}")
        operands[index] = value
        self._rewrite(node, operands)

    def replace_uses(self, old: int, new: int) -> None:
        """Makes all that uses one id use another. Its names and decorations stay with it."""
        self._check_id(new)
        uses = self._draft.uses(old, Section.FUNCTIONS)
        if (unknown := self._draft.unknown_use(old)) is not None:
            raise self._error(unknown, f"the grammar doesn't say whether its word {old} is an id")
        notes = self._notes_of(old)
        by_node: dict[int, list[int]] = {}
        for node, at in uses:
            if at not in notes.get(node, ()):
                by_node.setdefault(node, []).append(at)
        for node, positions in by_node.items():
            self._set_words(node, dict.fromkeys(positions, new))
        for node in by_node.keys() & dict(self._draft.in_section(Section.ENTRY_POINTS)).keys():
            entry = self._decode(node)
            if entry.opcode == Op.OpEntryPoint and entry.operands[3:].count(new) > 1:
                self._rewrite(node, [*entry.operands[:3], *dict.fromkeys(entry.operands[3:])])

    def declare(self, opcode: int | str, *operands: Any, type_id: int | None = None) -> Id:
        """The Id of a type, a constant, an import or a string: found if it exists, else added.

        A struct or array that has decorations is never found, since its layout is its own.
        """
        number, has_type, has_result, section = self._opcode(opcode)
        shareable = (
            section in (Section.GLOBALS, Section.IMPORTS, Section.SOURCES) or number == Op.OpUndef
        )
        if not has_result or not shareable or number in _NEVER_SHARED:
            raise Error(f"{self._opname(number)} declares nothing that can be shared: use add()")
        words = self._draft.encode(number, self._type_word(number, has_type, type_id), 1, operands)
        key = _key(words, has_type)
        candidates = self._known_declarations().get(key, [])
        while candidates:
            if (found := self._reusable(candidates[-1], key)) is not None:
                return found
            candidates.pop()
        result = self.new_id()
        words, _ = self._encode(number, operands, type_id, result, None)
        self._append(min(section, Section.GLOBALS), words)
        return result

    def constant(self, type_id: int, value: Any) -> Id:
        """The Id of a constant, found or added. A composite is a sequence, and null is None."""
        type = self._decode(self._node(type_id))
        if value is None:
            return self.declare(Op.OpConstantNull, type_id=type_id)
        if type.opcode == Op.OpTypeBool and value in (0, 1):
            return self.declare(Op.OpConstantTrue if value else Op.OpConstantFalse, type_id=type_id)
        if type.opcode in (Op.OpTypeInt, Op.OpTypeFloat):
            return self.declare(Op.OpConstant, value, type_id=type_id)
        parts = self._part_types(type, len(value)) if hasattr(value, "__len__") else None
        if parts is None:
            raise Error(f"{value!r} doesn't suit %{type_id}, an {self._opname(type.opcode)}")
        ids = [
            part if isinstance(part, Id) else self.constant(t, part)
            for t, part in zip(parts, value, strict=True)
        ]
        return self.declare(Op.OpConstantComposite, *ids, type_id=type_id)

    def _part_types(self, type: Decoded, count: int) -> tuple[int, ...] | None:
        if type.opcode == Op.OpTypeStruct:
            return type.operands if len(type.operands) == count else None
        if type.opcode == Op.OpTypeArray:
            length = self._decode(self._node(type.operands[1]))
            suits = length.opcode != Op.OpConstant or length.operands == (count,)
        else:
            suits = type.opcode in (Op.OpTypeVector, Op.OpTypeMatrix) and type.operands[1] == count
        return type.operands[:1] * count if suits else None

    def _decode(self, node: int) -> Decoded:
        return Decoded._make(self._draft.decode(node))

    def _understood(self, node: int) -> Decoded:
        decoded = self._decode(node)
        if not decoded.understood:
            raise self._error(node, "the grammar doesn't know all of it, so it can't be edited")
        return decoded

    def _error(self, node: int, cause: str) -> Error:
        if node < len(self._original):
            return error_at(self._original[node], cause)
        return Error(f"an added {self._opname(self._decode(node).opcode)}: {cause}")

    def _node(self, place: Place) -> int:
        if isinstance(place, Instruction):
            node = self._original.index(place)
            self._draft.words(node)  # fails if it has been removed
            return node
        self._check_id(place)
        definition = self._draft.definition(place)
        if definition is None:
            raise Error(f"%{place} is not defined")
        return definition

    def _check_id(self, id: object) -> None:
        plain = hasattr(id, "__index__") and not hasattr(id, "name") and not isinstance(id, bool)
        if not plain or not 0 < id <= self._draft.id_limit():  # type: ignore[operator]
            raise Error(f"{id!r} isn't an id of this module, or one from new_id()")

    def _opname(self, number: int) -> str:
        info = self._tables.opcode_info(number)
        return info[0] if info else f"opcode {number}"

    def _opcode(self, opcode: int | str) -> tuple[int, bool, bool, int]:
        """Its number, whether it has a type and a result, and its section."""
        number = self._tables.look_up("Op", opcode) if isinstance(opcode, str) else opcode
        is_op = type(number) is int or type(number).__name__ == "Op"
        info = (
            self._tables.opcode_info(number)
            if is_op and number is not None and 0 <= number <= 0xFFFF
            else None
        )
        if number is None or info is None:
            hint = self._original.grammar._hint(opcode) if isinstance(opcode, str) else ""
            raise Error(f"the grammar has no opcode {label(opcode)}{hint}")
        return number, *info[1:]

    def _type_word(self, opcode: int, has_type: bool, type_id: int | None) -> int:
        if has_type != (type_id is not None):
            raise Error(f"{self._opname(opcode)} {'needs a' if has_type else 'takes no'} type_id")
        if type_id is not None:
            self._check_id(type_id)
        return type_id or 0

    def _encode(
        self,
        opcode: int,
        operands: tuple[Any, ...],
        type_id: int | None,
        result_id: int | None,
        replacing: int | None,
    ) -> tuple[bytes, Id | None]:
        """A refused instruction changes nothing, not even the bound."""
        _, has_type, has_result, _ = self._opcode(opcode)
        type_word = self._type_word(opcode, has_type, type_id)
        if result_id is not None:
            if not has_result:
                raise Error(f"{self._opname(opcode)} takes no result_id")
            self._check_id(result_id)
            if self._draft.definition(result_id) not in (None, replacing):
                raise Error(f"%{result_id} is already defined")
        words = self._draft.encode(opcode, type_word, result_id or has_result, operands)
        if not has_result:
            return words, None
        result, at = self.new_id() if result_id is None else Id(result_id), 4 + 4 * has_type
        return words[:at] + result.to_bytes(4, "little") + words[at + 4 :], result

    def _home(self, opcode: int, operands: tuple[Any, ...], section: int, near: int | None) -> int:
        """The section for an instruction that is put near one of section `near`."""
        if opcode in _VARIABLES:
            local = operands[0] in (StorageClass.Function, "Function")
            return Section.FUNCTIONS if local else Section.GLOBALS
        if section != Section.EITHER:
            return section
        if near is None:
            return Section.FUNCTIONS if self._draft.in_function() else Section.GLOBALS
        return near if opcode == Op.OpNop else max(near, Section.GLOBALS)

    def _insert(
        self,
        node: int | None,
        after: bool,
        opcode: int | str,
        operands: tuple[Any, ...],
        type_id: int | None,
        result_id: int | None,
    ) -> Id | None:
        number, _, _, section = self._opcode(opcode)
        words, result = self._encode(number, operands, type_id, result_id, None)
        near = None if node is None else self._draft.section_of(node)
        home = self._home(number, operands, section, near)
        if node is None or home != near:
            self._append(home, words)
        elif after:
            added = self._draft.insert(self._last_inserted.get(node, node), True, words)
            self._last_inserted[node] = self._remember(added)
        else:
            self._remember(self._draft.insert(node, False, words))
        return result

    def _append(self, section: int, words: bytes) -> int:
        return self._remember(self._draft.insert(self._draft.section_end(section), False, words))

    def _rewrite(self, node: int, operands: list[Any], opcode: int | None = None) -> None:
        old = self._decode(node)
        words = self._draft.encode(
            opcode or old.opcode, old.type_id, old.result_id, tuple(operands)
        )
        self._remember(self._draft.replace(node, words))

    def _set_words(self, node: int, values: dict[int, int]) -> None:
        words = bytearray(self._draft.words(node))
        for at, value in values.items():
            struct.pack_into("<I", words, 4 * at, value)
        self._remember(self._draft.replace(node, bytes(words)))

    def _notes_of(self, id: int) -> dict[int, set[int]]:
        """The nodes that name or decorate an id, and the words in which they do."""
        notes: dict[int, set[int]] = {}
        for node, at in self._draft.uses(id, Section.ANNOTATIONS):
            in_group = int.from_bytes(self._draft.words(node)[:2], "little") in _GROUP_DECORATES
            if self._draft.section_of(node) in (Section.NAMES, Section.ANNOTATIONS) and (
                at == 1 or in_group
            ):
                notes.setdefault(node, set()).add(at)
        return dict(sorted(notes.items()))

    def _remove_notes(self, id: int) -> None:
        for node, positions in self._notes_of(id).items():
            if 1 in positions:
                self._draft.discard(node)
            else:
                self._leave_group(node, positions)

    def _leave_group(self, node: int, positions: set[int]) -> None:
        """Takes the targets at these words out of an instruction that applies a group."""
        old = self._decode(node)
        step, targets = _GROUP_DECORATES[Op(old.opcode)], old.operands[1:]
        kept = [value for n, value in enumerate(targets) if n - n % step + 2 not in positions]
        if kept:
            self._rewrite(node, [old.operands[0], *kept])
        else:
            self._draft.discard(node)

    def _known_declarations(self) -> dict[bytes, list[int]]:
        """Nodes by what they declared when last written; the best to reuse is last."""
        if self._declarations is None:
            self._declarations = {}
            for section in (Section.IMPORTS, Section.SOURCES, Section.GLOBALS):
                for node, _ in reversed(self._draft.in_section(section)):
                    self._remember(node)
        return self._declarations

    def _declaration_key(self, node: int) -> bytes | None:
        words = self._draft.words(node)
        info = self._tables.opcode_info(int.from_bytes(words[:2], "little"))
        return _key(words, info[1]) if info and info[2] else None

    def _remember(self, node: int) -> int:
        is_global = self._draft.section_of(node) != Section.FUNCTIONS
        if self._declarations is not None and is_global and (key := self._declaration_key(node)):
            self._declarations.setdefault(key, []).append(node)
        return node

    def _reusable(self, node: int, key: bytes) -> Id | None:
        if self._draft.section_of(node) is None or self._declaration_key(node) != key:
            return None
        found = self._decode(node)
        notes = self._notes_of(found.result_id) if found.opcode in _OWN_IF_DECORATED else ()
        return (
            None
            if Section.ANNOTATIONS in map(self._draft.section_of, notes)
            else Id(found.result_id)
        )
