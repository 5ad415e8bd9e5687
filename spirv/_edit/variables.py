"""New variables with all that they need, and outputs that go."""

from __future__ import annotations

from .._analysis.types import VECTORS, scalar_size
from .._grammar.schema import Section
from .._reflect.reflector import reflect
from .._spirv import Error, Id, lists_all_globals
from .._support.escaping import printable
from ..enums import Decoration, Op, StorageClass
from .building import build
from .capabilities import add_extension
from .declarations import declare
from .decorations import at_slot, decorate, decoration_words
from .drafting import Place, Workspace
from .instructions import add, insert
from .queries import type_of


def add_local(work: Workspace, function: Place, type: Place, name: str | None) -> Id:
    node = work.node(function)
    start = work.draft.body_start(node, True)
    if start is None:
        raise work.error(node, "it isn't in a function that has a body")
    pointer = declare(work, Op.OpTypePointer, StorageClass.Function, type)
    return _named(
        work,
        insert(work, start, False, Op.OpVariable, (StorageClass.Function,), pointer, None),
        name,
    )


def add_buffer(work: Workspace, element: Place, slot: tuple[int, int], name: str | None) -> Id:
    type = type_of(work, element)
    if (type.width is None and type.opcode not in VECTORS) or type.id != work.id(element):
        raise Error(f"a new buffer's element is the type of a number or a vector, not {type!r}")
    for number in slot:
        decoration_words(work, type.id, None, Decoration.Binding, (number,))
    if at_slot(work, *slot):
        raise Error(f"a variable already has the set and binding {tuple(slot)}")
    if work.version < (1, 3):
        add_extension(work, "SPV_KHR_storage_buffer_storage_class")
    array = add(work, Op.OpTypeRuntimeArray, type.id)
    decorate(
        work,
        array,
        Decoration.ArrayStride,
        scalar_size(type) * (4 if type.count == 3 else type.count or 1),
    )
    block = add(work, Op.OpTypeStruct, array)
    decorate(work, block, Decoration.Block)
    decorate(work, block, Decoration.Offset, 0, member=0)
    pointer = declare(work, Op.OpTypePointer, StorageClass.StorageBuffer, block)
    variable = add(work, Op.OpVariable, StorageClass.StorageBuffer, type_id=pointer)
    decorate(work, variable, Decoration.DescriptorSet, slot[0])
    decorate(work, variable, Decoration.Binding, slot[1])
    for node, opcode in work.draft.in_section(Section.ENTRY_POINTS):
        if opcode == Op.OpEntryPoint and lists_all_globals(work.version):
            work.rewrite(node, [*work.understood(node).operands, variable])
    return _named(work, variable, name)


def _named(work: Workspace, id: Id | None, name: str | None) -> Id:
    assert id is not None
    added = work.last_added
    if name is not None:
        add(work, Op.OpName, id, name)
    work.last_added = added
    return id


def remove_output(work: Workspace, location: int) -> bool:
    outputs = reflect(build(work)).outputs
    ids = {
        v.id
        for v in outputs
        if v.location is not None and v.location <= location < v.location + v.locations
    }
    for v in outputs:
        if v.id in ids and v.location != location:
            raise Error(
                printable(
                    f"the location {location} is only a part of the output that also holds "
                    f"{v.name!r}"
                )
            )
    draft = work.draft.copy()
    for id in sorted(ids):
        draft.remove_output(id)
    work.draft = draft
    return bool(ids)
