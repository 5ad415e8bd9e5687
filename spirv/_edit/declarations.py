"""Types and constants, which are found if they exist and else added."""

from __future__ import annotations

from typing import Any, NamedTuple

from .._grammar.schema import Section
from .._spirv import Error, Id, opcodes_of
from ..enums import Op
from .drafting import Decoded, Place, Workspace, declaration_key, id_of
from .instructions import encode, type_word

NEVER_SHARED = opcodes_of("scalar_spec_constant") | opcodes_of("variable")
_UNIQUE_IF_DECORATED = {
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


def declare(work: Workspace, opcode: int | str, *operands: Any, type_id: Place | None = None) -> Id:
    number, has_type, has_result, section = work.opcode(opcode)
    shareable = (
        section in (Section.GLOBALS, Section.IMPORTS, Section.SOURCES) or number == Op.OpUndef
    )
    if not has_result or not shareable or number in NEVER_SHARED:
        raise Error(f"{work.opname(number)} declares nothing that can be shared: use add()")
    operands = tuple(map(id_of, operands))
    words = work.draft.encode(number, type_word(work, number, has_type, type_id), 1, operands)
    key = declaration_key(words, has_type)
    candidates = work.known_declarations().get(key, [])
    while candidates:
        if (found := _reusable(work, candidates[-1], key)) is not None:
            return found
        candidates.pop()
    result = work.draft.new_id()
    words, _ = encode(work, number, operands, type_id, result, None)
    work.append(min(section, Section.GLOBALS), words)
    return result


def _reusable(work: Workspace, node: int, key: bytes) -> Id | None:
    if work.draft.section_of(node) is None or work.key_of(node) != key:
        return None
    found = work.decode(node)
    users = (
        work.draft.uses(found.result_id, Section.ANNOTATIONS)
        if found.opcode in _UNIQUE_IF_DECORATED
        else ()
    )
    is_decorated = any(work.draft.section_of(user) == Section.ANNOTATIONS for user, _ in users)
    return None if is_decorated else Id(found.result_id)


def constant(work: Workspace, type_id: Place, value: Any) -> Id:
    return _declare_planned(work, _plan_constant(work, work.id(type_id), value))


def _plan_constant(work: Workspace, type_id: int, value: Any) -> _Plan:
    """All is checked before anything is added."""
    type = work.decode(work.node(type_id))
    if value is None:
        return _Plan(Op.OpConstantNull, type_id, ())
    if type.opcode == Op.OpTypeBool and value in (0, 1):
        return _Plan(Op.OpConstantTrue if value else Op.OpConstantFalse, type_id, ())
    if type.opcode in (Op.OpTypeInt, Op.OpTypeFloat):
        work.draft.encode(Op.OpConstant, type_id, 1, (value,))
        return _Plan(Op.OpConstant, type_id, (value,))
    types = _part_types(work, type, len(value)) if hasattr(value, "__len__") else None
    if types is None:
        raise Error(f"{value!r} doesn't suit %{type_id}, an {work.opname(type.opcode)}")
    parts = [
        Id(work.id(part)) if isinstance(part, Id) else _plan_constant(work, part_type, part)
        for part_type, part in zip(types, map(id_of, value), strict=True)
    ]
    return _Plan(Op.OpConstantComposite, type_id, tuple(parts))


def _declare_planned(work: Workspace, plan: _Plan) -> Id:
    operands = [
        _declare_planned(work, part) if isinstance(part, _Plan) else part for part in plan.operands
    ]
    return declare(work, plan.opcode, *operands, type_id=plan.type_id)


def _part_types(work: Workspace, type: Decoded, count: int) -> tuple[int, ...] | None:
    if type.opcode == Op.OpTypeStruct:
        return type.operands if len(type.operands) == count else None
    if type.opcode == Op.OpTypeArray:
        length = work.decode(work.node(type.operands[1]))
        suits = length.opcode != Op.OpConstant or length.operands == (count,)
    else:
        suits = type.opcode in (Op.OpTypeVector, Op.OpTypeMatrix) and type.operands[1] == count
    return type.operands[:1] * count if suits else None
