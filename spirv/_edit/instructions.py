"""Edits of single instructions."""

from __future__ import annotations

from typing import Any

from .._grammar.schema import Section
from .._spirv import Error, Id, opcodes_of
from ..enums import Op, StorageClass
from .drafting import Place, Workspace, id_of

_VARIABLES = opcodes_of("variable")


def add(work: Workspace, opcode: int, *operands: Any, type_id: Place | None = None) -> Any:
    """At the end of its section."""
    return insert(work, None, False, opcode, operands, type_id, None)


def insert(
    work: Workspace,
    node: int | None,
    after: bool,
    opcode: int | str,
    operands: tuple[Any, ...],
    type_id: Place | None,
    result_id: int | None,
) -> Id | None:
    number, _, _, section = work.opcode(opcode)
    operands = tuple(map(id_of, operands))
    words, result = encode(work, number, operands, type_id, result_id, None)
    near = None if node is None else work.draft.section_of(node)
    home = _home(work, number, operands, section, near)
    if node is None or home != near:
        work.last_added = work.append(home, words)
    elif after:
        last = work.caches.setdefault("last after", {})
        work.last_added = last[node] = work.remember(
            work.draft.insert(last.get(node, node), True, words)
        )
    else:
        work.last_added = work.remember(work.draft.insert(node, False, words))
    return result


def replace(
    work: Workspace,
    place: Place,
    opcode: int | str,
    *operands: Any,
    type_id: Place | None,
    result_id: int | None,
) -> Any:
    node = work.node(place)
    old = work.decode(node)
    number, has_type, has_result, section = work.opcode(opcode)
    operands = tuple(map(id_of, operands))
    type_id = type_id or (old.type_id if has_type else 0) or None
    result_id = result_id or (old.result_id if has_result else 0) or None
    words, result = encode(work, number, operands, type_id, result_id, node)
    home = _home(work, number, operands, section, old.section)
    if home == old.section:
        work.remember(work.draft.replace(node, words))
    else:
        work.draft.discard(node)
        work.append(home, words)
    if old.result_id and old.result_id != result:
        work.draft.remove_notes(old.result_id)
    return result


def remove(work: Workspace, place: Place) -> None:
    swept = work.caches.setdefault("swept", {})
    if isinstance(place, int) or work.position(place) not in swept:
        swept.update(dict.fromkeys(work.draft.remove(work.node(place))))


def set_operand(work: Workspace, place: Place, index: int, value: Any) -> None:
    node = work.node(place)
    operands = list(work.understood(node).operands)
    if not -len(operands) <= index < len(operands):
        raise work.error(node, f"it has {len(operands)} operands, so none at index {index}")
    operands[index] = id_of(value)
    work.rewrite(node, operands)


def replace_uses(work: Workspace, old: Place, new: Place) -> None:
    old, new = work.id(old), work.id(new)
    if (unknown := work.draft.unknown_use(old)) is not None:
        raise work.error(unknown, f"the grammar doesn't say whether its word {old} is an id")
    for node in work.draft.replace_uses(old, new):
        work.remember(node)


def type_word(work: Workspace, opcode: int, has_type: bool, type_id: Place | None) -> int:
    if has_type != (type_id is not None):
        raise Error(f"{work.opname(opcode)} {'needs a' if has_type else 'takes no'} type_id")
    return 0 if type_id is None else work.id(type_id)


def encode(
    work: Workspace,
    opcode: int,
    operands: tuple[Any, ...],
    type_id: Place | None,
    result_id: int | None,
    replacing: int | None,
) -> tuple[bytes, Id | None]:
    """A refused instruction changes nothing, not even the bound."""
    _, has_type, has_result, _ = work.opcode(opcode)
    type = type_word(work, opcode, has_type, type_id)
    if result_id is not None:
        if not has_result:
            raise Error(f"{work.opname(opcode)} takes no result_id")
        result_id = work.id(result_id)
        if work.draft.definition(result_id) not in (None, replacing):
            raise Error(f"%{result_id} is already defined")
    words = work.draft.encode(opcode, type, result_id or has_result, operands)
    if not has_result:
        return words, None
    result, at = work.draft.new_id() if result_id is None else Id(result_id), 4 + 4 * has_type
    return words[:at] + result.to_bytes(4, "little") + words[at + 4 :], result


def _home(
    work: Workspace, opcode: int, operands: tuple[Any, ...], section: int, near: int | None
) -> int:
    """The section for an instruction that is put near one of section `near`."""
    if opcode in _VARIABLES:
        local = operands[0] in (StorageClass.Function, "Function")
        return Section.FUNCTIONS if local else Section.GLOBALS
    if section != Section.EITHER:
        return section
    if near is None:
        return Section.FUNCTIONS if work.draft.in_function() else Section.GLOBALS
    return near if opcode == Op.OpNop else max(near, Section.GLOBALS)
