"""Decorations, and the edits that come down to them."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from .._grammar.schema import Section
from .._spirv import Error, opcodes_of
from .._support.escaping import label
from ..enums import BuiltIn, Decoration, Op, StorageClass
from .drafting import Place, Workspace, id_of

Slot = tuple[int, int]
Target = tuple[int, int | None]  # an id, and a member or None

_ARRAYS = opcodes_of("array")
# A target may have several of these, with different operands.
_ADD_UP = (Decoration.FuncParamAttr, Decoration.UserSemantic)
_FEW = 16
_STRUCT_HEAD = 2  # the words before its members


def decorate(
    work: Workspace, target: Place, decoration: int | str, *operands: Any, member: int | None = None
) -> None:
    kind, targets = work.enumerant("Decoration", decoration).value, _targets(work, target, member)
    changes = [
        decoration_words(work, *subject, kind, tuple(map(id_of, operands))) for subject in targets
    ]
    for subject, words in zip(targets, changes, strict=True):
        nodes = _ungrouped_decorations(work, *subject, kind)
        if kind in _ADD_UP:
            nodes = [node for node in nodes if work.draft.words(node) == words]
        for node in nodes[1:]:
            work.draft.discard(node)
        if nodes:
            work.draft.replace(nodes[0], words)
        else:
            work.append(Section.ANNOTATIONS, words)


def undecorate(
    work: Workspace, target: Place, decoration: int | str, member: int | None = None
) -> None:
    kind = work.enumerant("Decoration", decoration).value
    for subject in _targets(work, target, member):
        for node in _ungrouped_decorations(work, *subject, kind):
            work.draft.discard(node)


def rebind(work: Workspace, old: Slot | Mapping[Slot, Slot], new: Slot | None) -> None:
    pairs: list[Any] = list(old.items()) if isinstance(old, Mapping) else [(old, new)]
    well_formed = all(isinstance(s, (tuple, list)) and len(s) == 2 for p in pairs for s in p)
    if not well_formed or isinstance(old, Mapping) == (new is not None):
        raise TypeError("rebind takes two (set, binding) pairs, or one mapping of them")
    moves = [(tuple(source), target, at_slot(work, *source)) for source, target in pairs]
    for source, target, ids in moves:
        if not ids:
            raise Error(f"no variable has the set and binding {source}")
        for number in target:
            decoration_words(work, ids[0], None, Decoration.Binding, (number,))
    for source, target, ids in moves:
        for kind, before, after in zip(
            (Decoration.DescriptorSet, Decoration.Binding), source, target, strict=True
        ):
            for id in ids if before != after else ():
                decorate(work, id, kind, after)


def relocate(
    work: Workspace, storage_class: int | str, old: int | Mapping[int, int], new: int | None
) -> None:
    if isinstance(old, Mapping) == (new is not None):
        raise TypeError("relocate takes two locations, or one mapping of them")
    moves = old if isinstance(old, Mapping) else {old: new or 0}
    storage = work.enumerant("StorageClass", storage_class)
    classes: dict[int, set[int]] = {}
    changes = []
    for location, target in moves.items():
        found = with_value(work, Decoration.Location, location)
        classes |= {id: _storage_classes(work, id) for id, _ in found if id not in classes}
        found = [(id, member) for id, member in found if storage.value in classes[id]]
        if not found:
            raise Error(f"no {storage.name} variable has the location {location}")
        for id, member in found:
            if len(classes[id]) > 1:
                cause = (
                    "it holds the locations of both an input and an output, so one can't move alone"
                )
                raise work.error(work.node(id), cause)
            decoration_words(work, id, member, Decoration.Location, (target,))
            changes.append((id, member, target))
    for id, member, target in changes:
        decorate(work, id, Decoration.Location, target, member=member)


def with_value(
    work: Workspace, decoration: int, value: Any, limit: int = 0xFFFFFFFF
) -> list[Target]:
    if not hasattr(value, "__index__") or not 0 <= value < 1 << 32:
        return []
    return list(
        dict.fromkeys(
            note[:2] for note in reversed(work.draft.notes_with(decoration, value, limit))
        )
    )


def _value_of(work: Workspace, id: int, decoration: int, default: int | None = None) -> int | None:
    """Of several, the first counts."""
    notes = work.draft.notes_of(id, None, decoration)
    return min(notes, key=lambda note: note[2])[3] if notes else default


def at_slot(work: Workspace, group: int, binding: int) -> list[int]:
    """It starts from whichever of the two numbers few variables have."""
    found = with_value(work, Decoration.Binding, binding, _FEW)
    if len(found) > _FEW:
        by_set = with_value(work, Decoration.DescriptorSet, group, _FEW) if group else found
        found = by_set if len(by_set) <= _FEW else with_value(work, Decoration.Binding, binding)
    return [
        id
        for id, member in found
        if member is None
        and (
            _value_of(work, id, Decoration.DescriptorSet, 0),
            _value_of(work, id, Decoration.Binding),
        )
        == (group, binding)
    ]


def _storage_classes(work: Workspace, id: int) -> set[int]:
    """That of a variable, or those of the global variables that hold a struct."""
    classes, ids = set(), {id: None}
    for holder in (pending := [id]):
        node = work.draft.definition(holder)
        if node is not None and work.draft.outline(node)[0] == Op.OpVariable:
            classes.add(work.decode(node).operands[0])
            continue
        for user, _ in work.draft.uses(holder, Section.GLOBALS):
            if work.draft.outline(user)[0] in (*_ARRAYS, Op.OpTypePointer, Op.OpVariable):
                pending += {work.decode(user).result_id} - ids.keys()
                ids[pending[-1]] = None
    return classes & {StorageClass.Input, StorageClass.Output} or classes


def _targets(work: Workspace, target: Place, member: int | None) -> list[Target]:
    if type(target).__name__ != BuiltIn.__name__:
        return [(work.id(target), member)]
    found = with_value(work, Decoration.BuiltIn, target)
    if not found:
        raise Error(f"the module has no built-in {label(target)}")
    return found


def decoration_words(
    work: Workspace, id: int, member: int | None, decoration: int, operands: tuple[Any, ...]
) -> bytes:
    kinds = {operand.kind for operand in work.enumerant("Decoration", decoration).operands}
    if kinds == {"LiteralString"}:
        plain, for_member = Op.OpDecorateString, Op.OpMemberDecorateString
    elif any(kind.startswith("Id") for kind in kinds):
        plain, for_member = Op.OpDecorateId, Op.OpMemberDecorateIdEXT
    else:
        plain, for_member = Op.OpDecorate, Op.OpMemberDecorate
    if member is None:
        return work.draft.encode(plain, 0, 0, (id, decoration, *operands))
    opcode, count, _ = work.draft.outline(node := work.node(id))
    if opcode != Op.OpTypeStruct or member not in range(count - _STRUCT_HEAD):
        raise work.error(node, f"it has no member {member!r}")
    return work.draft.encode(for_member, 0, 0, (id, member, decoration, *operands))


def _ungrouped_decorations(
    work: Workspace, id: int, member: int | None, decoration: int
) -> list[int]:
    """The nodes that give a target a decoration, after taking it out of groups that do."""
    work.draft.ungroup(id, member, decoration)
    return sorted(node for _, _, node, _ in work.draft.notes_of(id, member, decoration))
