"""The type of an id, after the edits so far."""

from __future__ import annotations

import struct
from graphlib import CycleError, TopologicalSorter

from .._analysis.types import Type
from .._grammar.schema import Section
from .._spirv import Error, Id
from ..enums import Op
from .drafting import Decoded, Place, Workspace


def type_of(work: Workspace, id: Place) -> Type:
    definition = work.decode(work.node(work.id(id)))
    if definition.section != Section.GLOBALS and not definition.type_id:
        raise Error(
            f"%{definition.result_id} is an {work.opname(definition.opcode)}, which has no type"
        )
    # A module of only the declarations that it takes, with their names and decorations.
    ids, nodes = [definition.type_id or definition.result_id], {}
    for part in ids:
        node = work.node(part)
        if node not in nodes:
            decoded = nodes[node] = work.decode(node)
            ids += [
                word
                for word in (Id(decoded.type_id), *decoded.operands)
                if type(word) is Id and word
            ]
    named = [d.result_id for d in nodes.values() if d.opcode == Op.OpTypeStruct]
    notes = {node for id in named for node, _ in work.draft.uses(id, Section.NAMES)}
    header = struct.pack("<5I", 0x07230203, 0x10600, 0, 0xFFFFFFFF, 0)
    words = map(work.draft.words, [*sorted(notes), *_operands_first(nodes)])
    return work.original._like(header + b"".join(words)).type(ids[0])


def _operands_first(nodes: dict[int, Decoded]) -> list[int]:
    """Only a pointer may come before what it refers to."""
    by_id = {decoded.result_id: node for node, decoded in nodes.items()}
    needs = {
        node: [
            by_id[id] for id in (Id(decoded.type_id), *decoded.operands) if type(id) is Id and id
        ]
        for node, decoded in nodes.items()
        if decoded.opcode != Op.OpTypePointer
    }
    try:
        return list(TopologicalSorter(dict.fromkeys(nodes, ()) | needs).static_order())
    except CycleError:
        raise Error("its type contains itself") from None
