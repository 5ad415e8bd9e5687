"""The third layer of Editor: edits of single instructions."""

from __future__ import annotations

import struct
from typing import Any, NamedTuple

from .._grammar.schema import Section
from .._spirv import Error, Id, opcodes_of
from ..enums import Op, StorageClass
from .drafting import Decoded, EditedInstruction, Place, id_of
from .queries import Queries

_VARIABLES = opcodes_of("variable")
_NEVER_SHARED = opcodes_of("scalar_spec_constant") | _VARIABLES
_OWN_IF_DECORATED = {
    Op.OpSpecConstantComposite,
    Op.OpTypeStruct,
    Op.OpTypeArray,
    Op.OpTypeRuntimeArray,
}


class _Plan(NamedTuple):
    """A constant to declare. A composite's operands may be plans too."""

    opcode: int
    type_id: int
    operands: tuple[Any, ...]


def _key(words: bytes, has_type: bool) -> bytes:
    """A declaration's words without its result id."""
    return words[: 4 + 4 * has_type] + words[8 + 4 * has_type :]


class BasicEditor(Queries):
    _last_added: int | None = None

    @property
    def last_added(self) -> EditedInstruction:
        """The instruction that the last call added. It is a place, even if it has no result."""
        if self._last_added is None:
            raise Error("nothing has been added")
        added = self._instruction(self._last_added)
        assert isinstance(added, EditedInstruction)
        return added

    def add(
        self,
        opcode: int | str,
        *operands: Any,
        type_id: Place | None = None,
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
        type_id: Place | None = None,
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
        type_id: Place | None = None,
        result_id: int | None = None,
    ) -> Any:
        """Like `insert_before`. Insertions after one place stay in the order of the calls."""
        return self._insert(self._node(place), True, opcode, operands, type_id, result_id)

    def replace(
        self,
        place: Place,
        opcode: int | str,
        *operands: Any,
        type_id: Place | None = None,
        result_id: int | None = None,
    ) -> Any:
        """Replaces an instruction. The new one keeps the old result id and type unless given."""
        node = self._node(place)
        old = self._decode(node)
        number, has_type, has_result, section = self._opcode(opcode)
        operands = tuple(map(id_of, operands))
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
            self._draft.remove_notes(old.result_id)
        return result

    def remove(self, place: Place) -> None:
        """Removes an instruction, with its result's names, decorations and interface entries.

        A function takes its body and its entry points with it. Removing those again does nothing.
        """
        swept = self._caches.setdefault("swept", {})
        if isinstance(place, int) or self._position(place) not in swept:
            swept.update(dict.fromkeys(self._draft.remove(self._node(place))))

    def set_operand(self, place: Place, index: int, value: Any) -> None:
        """Changes `operands[index]` of an instruction."""
        node = self._node(place)
        operands = list(self._understood(node).operands)
        if not -len(operands) <= index < len(operands):
            raise self._error(node, f"it has {len(operands)} operands, so none at index {index}")
        operands[index] = id_of(value)
        self._rewrite(node, operands)

    def replace_uses(self, old: Place, new: Place) -> None:
        """Makes all that uses one id use another. Its names and decorations stay with it."""
        old, new = self._id(old), self._id(new)
        if (unknown := self._draft.unknown_use(old)) is not None:
            raise self._error(unknown, f"the grammar doesn't say whether its word {old} is an id")
        for node in self._draft.replace_uses(old, new):
            self._remember(node)

    def split_block(self, place: Place) -> Id:
        """Starts a new block at a place, and returns its label. Phis and merges stay right."""
        return self._draft.split_block(self._node(place))

    def insert_words(self, place: Place, *words: int) -> None:
        """Puts words before a place just as they are, to make a faulty module for a test."""
        if not words or not all(0 <= word < 1 << 32 for word in words):
            raise Error("insert_words takes one or more numbers from 0 to 2**32 - 1")
        self._last_added = self._draft.insert(
            self._node(place), False, struct.pack(f"<{len(words)}I", *words)
        )

    def declare(self, opcode: int | str, *operands: Any, type_id: Place | None = None) -> Id:
        """The Id of a type, a constant, an import or a string: found if it exists, else added.

        A struct or array that has decorations is never found, since its layout is its own.
        """
        number, has_type, has_result, section = self._opcode(opcode)
        shareable = (
            section in (Section.GLOBALS, Section.IMPORTS, Section.SOURCES) or number == Op.OpUndef
        )
        if not has_result or not shareable or number in _NEVER_SHARED:
            raise Error(f"{self._opname(number)} declares nothing that can be shared: use add()")
        operands = tuple(map(id_of, operands))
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

    def constant(self, type_id: Place, value: Any) -> Id:
        """The Id of a constant, found or added. A composite is a sequence, and null is None."""
        return self._declare_planned(self._plan_constant(self._id(type_id), value))

    def _plan_constant(self, type_id: int, value: Any) -> _Plan:
        """All is checked before anything is added."""
        type = self._decode(self._node(type_id))
        if value is None:
            return _Plan(Op.OpConstantNull, type_id, ())
        if type.opcode == Op.OpTypeBool and value in (0, 1):
            return _Plan(Op.OpConstantTrue if value else Op.OpConstantFalse, type_id, ())
        if type.opcode in (Op.OpTypeInt, Op.OpTypeFloat):
            self._draft.encode(Op.OpConstant, type_id, 1, (value,))
            return _Plan(Op.OpConstant, type_id, (value,))
        types = self._part_types(type, len(value)) if hasattr(value, "__len__") else None
        if types is None:
            raise Error(f"{value!r} doesn't suit %{type_id}, an {self._opname(type.opcode)}")
        parts = [
            Id(self._id(part)) if isinstance(part, Id) else self._plan_constant(own, part)
            for own, part in zip(types, map(id_of, value), strict=True)
        ]
        return _Plan(Op.OpConstantComposite, type_id, tuple(parts))

    def _declare_planned(self, plan: _Plan) -> Id:
        operands = [
            self._declare_planned(own) if isinstance(own, _Plan) else own for own in plan.operands
        ]
        return self.declare(plan.opcode, *operands, type_id=plan.type_id)

    def _part_types(self, type: Decoded, count: int) -> tuple[int, ...] | None:
        if type.opcode == Op.OpTypeStruct:
            return type.operands if len(type.operands) == count else None
        if type.opcode == Op.OpTypeArray:
            length = self._decode(self._node(type.operands[1]))
            suits = length.opcode != Op.OpConstant or length.operands == (count,)
        else:
            suits = type.opcode in (Op.OpTypeVector, Op.OpTypeMatrix) and type.operands[1] == count
        return type.operands[:1] * count if suits else None

    def _type_word(self, opcode: int, has_type: bool, type_id: Place | None) -> int:
        if has_type != (type_id is not None):
            raise Error(f"{self._opname(opcode)} {'needs a' if has_type else 'takes no'} type_id")
        return 0 if type_id is None else self._id(type_id)

    def _encode(
        self,
        opcode: int,
        operands: tuple[Any, ...],
        type_id: Place | None,
        result_id: int | None,
        replacing: int | None,
    ) -> tuple[bytes, Id | None]:
        """A refused instruction changes nothing, not even the bound."""
        _, has_type, has_result, _ = self._opcode(opcode)
        type_word = self._type_word(opcode, has_type, type_id)
        if result_id is not None:
            if not has_result:
                raise Error(f"{self._opname(opcode)} takes no result_id")
            result_id = self._id(result_id)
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
        type_id: Place | None,
        result_id: int | None,
    ) -> Id | None:
        number, _, _, section = self._opcode(opcode)
        operands = tuple(map(id_of, operands))
        words, result = self._encode(number, operands, type_id, result_id, None)
        near = None if node is None else self._draft.section_of(node)
        home = self._home(number, operands, section, near)
        if node is None or home != near:
            self._last_added = self._append(home, words)
        elif after:
            last = self._caches.setdefault("last after", {})
            self._last_added = last[node] = self._remember(
                self._draft.insert(last.get(node, node), True, words)
            )
        else:
            self._last_added = self._remember(self._draft.insert(node, False, words))
        return result

    def _append(self, section: int, words: bytes) -> int:
        return self._remember(self._draft.append(section, words))

    def _rewrite(self, node: int, operands: list[Any], opcode: int | None = None) -> None:
        old = self._decode(node)
        words = self._draft.encode(
            opcode or old.opcode, old.type_id, old.result_id, tuple(operands)
        )
        self._remember(self._draft.replace(node, words))

    def _known_declarations(self) -> dict[bytes, list[int]]:
        """Nodes by what they declared when last written; the best to reuse is last."""
        if "declarations" not in self._caches:
            self._caches["declarations"] = {}
            for section in (Section.IMPORTS, Section.SOURCES, Section.GLOBALS):
                for node, _ in reversed(self._draft.in_section(section)):
                    self._remember(node)
        return self._caches["declarations"]

    def _declaration_key(self, node: int) -> bytes | None:
        words = self._draft.words(node)
        info = self._tables.opcode_info(int.from_bytes(words[:2], "little"))
        return _key(words, info[1]) if info and info[2] else None

    def _remember(self, node: int) -> int:
        """Keeps the look-ups of declarations and of entry points up to date."""
        section = self._draft.section_of(node)
        if section == Section.ENTRY_POINTS and "entry points" in self._caches:
            own = self._decode(node)
            name = next((operand for operand in own.operands if isinstance(operand, str)), None)
            self._caches["entry points"].setdefault(name, {})[node] = None
        elif (
            section != Section.FUNCTIONS
            and "declarations" in self._caches
            and (key := self._declaration_key(node))
        ):
            self._caches["declarations"].setdefault(key, []).append(node)
        return node

    def _reusable(self, node: int, key: bytes) -> Id | None:
        if self._draft.section_of(node) is None or self._declaration_key(node) != key:
            return None
        found = self._decode(node)
        users = (
            self._draft.uses(found.result_id, Section.ANNOTATIONS)
            if found.opcode in _OWN_IF_DECORATED
            else ()
        )
        is_decorated = any(self._draft.section_of(user) == Section.ANNOTATIONS for user, _ in users)
        return None if is_decorated else Id(found.result_id)
