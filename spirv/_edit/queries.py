"""The second layer of Editor: questions that see the edits so far."""

from __future__ import annotations

import struct
from graphlib import CycleError, TopologicalSorter
from typing import Any

from .._analysis.types import Type
from .._binary.instruction import Instruction
from .._grammar.schema import Section
from .._spirv import Error, Id
from ..enums import Op
from .drafting import Decoded, Drafting, EditedInstruction, Place


class Queries(Drafting):
    def definition(self, id: Place) -> Instruction | EditedInstruction | None:
        """The instruction that now defines an id, or None."""
        node = self._draft.definition(self._id(id))
        return None if node is None else self._instruction(node)

    def uses(self, id: Place) -> list[Instruction | EditedInstruction]:
        """The instructions that now refer to an id: the original's first, then added ones."""
        nodes = {node for node, _ in self._draft.uses(self._id(id), Section.FUNCTIONS)}
        return list(map(self._instruction, sorted(nodes)))

    def name(self, id: Place, member: int | None = None) -> str | None:
        """The debug name that an id or a struct's member now has, or None."""
        nodes = [node for _, _, node, _ in self._draft.notes_of(self._id(id), member, None)]
        return str(self._decode(min(nodes)).operands[-1]) if nodes else None

    def type(self, id: Place) -> Type:
        """The type that an id now declares, or the type of the value that it names."""
        own = self._decode(self._node(self._id(id)))
        if own.section != Section.GLOBALS and not own.type_id:
            raise Error(f"%{own.result_id} is an {self._opname(own.opcode)}, which has no type")
        # A module of only the declarations that it takes, with their names and decorations.
        ids, nodes = [own.type_id or own.result_id], {}
        for part in ids:
            node = self._node(part)
            if node not in nodes:
                decoded = nodes[node] = self._decode(node)
                ids += [
                    word
                    for word in (Id(decoded.type_id), *decoded.operands)
                    if type(word) is Id and word
                ]
        named = [d.result_id for d in nodes.values() if d.opcode == Op.OpTypeStruct]
        notes = {node for id in named for node, _ in self._draft.uses(id, Section.NAMES)}
        header = struct.pack("<5I", 0x07230203, 0x10600, 0, 0xFFFFFFFF, 0)
        words = map(self._draft.words, [*sorted(notes), *_operands_first(nodes)])
        return self._original._like(header + b"".join(words)).type(ids[0])

    def _instruction(self, node: int) -> Instruction | EditedInstruction:
        _, _, is_edited = self._draft.outline(node)
        if not is_edited and self._draft.words(node) == self._original[node].words.tobytes():
            return self._original[node]
        own = self._decode(node)
        type_id, result_id = (Id(id) if id else None for id in (own.type_id, own.result_id))
        opcode: Any = Op._value2member_map_.get(own.opcode, own.opcode)
        return EditedInstruction(
            opcode,
            self._opname(own.opcode),
            type_id,
            result_id,
            own.operands,
            node,
            self._owners[-1],
        )


def _operands_first(nodes: dict[int, Decoded]) -> list[int]:
    """Only a pointer may come before what it refers to."""
    by_id = {own.result_id: node for node, own in nodes.items()}
    needs = {
        node: [by_id[id] for id in (Id(own.type_id), *own.operands) if type(id) is Id and id]
        for node, own in nodes.items()
        if own.opcode != Op.OpTypePointer
    }
    try:
        return list(TopologicalSorter(dict.fromkeys(nodes, ()) | needs).static_order())
    except CycleError:
        raise Error("its type contains itself") from None
