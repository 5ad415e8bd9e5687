"""New values for specialization constants."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from .._analysis.constants import by_spec_id, has_names
from .._grammar.schema import Section
from .._spirv import Error
from ..enums import Decoration, Op
from .decorations import undecorate, with_value
from .drafting import Workspace

_FROZEN = {
    Op.OpSpecConstant: Op.OpConstant,
    Op.OpSpecConstantTrue: Op.OpConstantTrue,
    Op.OpSpecConstantFalse: Op.OpConstantFalse,
}


def specialize(work: Workspace, values: Mapping[Any, float], freeze: bool) -> None:
    # Only names need the edits so far, and building takes time.
    module = work.original._like(work.draft.build()) if has_names(values) else work.original
    changes: dict[int, bytes] = {}
    for spec_id, value in by_spec_id(values, module)[0].items():
        found = with_value(work, Decoration.SpecId, spec_id)
        if not found:
            raise Error(f"no specialization constant has the SpecId {spec_id!r}")
        changes |= {id: _specialized(work, id, value, freeze) for id, _ in found}
    for id, words in changes.items():
        work.remember(work.draft.replace(work.node(id), words))
        if freeze:
            undecorate(work, id, Decoration.SpecId)
    if freeze and any(_feeds_expression(work, id) for id in changes):
        work.run(work.draft.fold_constants, False)


def _feeds_expression(work: Workspace, id: int) -> bool:
    return any(
        work.draft.section_of(node) == Section.GLOBALS
        for node, _ in work.draft.uses(id, Section.GLOBALS)
    )


def _specialized(work: Workspace, id: int, value: float, freeze: bool) -> bytes:
    node = work.node(id)
    constant = work.understood(node)
    if constant.opcode not in _FROZEN:
        raise work.error(node, "it has a SpecId, but isn't a scalar specialization constant")
    operands: tuple[float, ...] = ()
    if constant.opcode == Op.OpSpecConstant:
        opcode, operands = Op.OpSpecConstant, (value,)
    elif value in (0, 1):
        opcode = Op.OpSpecConstantTrue if value else Op.OpSpecConstantFalse
    else:
        raise work.error(node, f"its value must be a bool, not {value!r}")
    return work.draft.encode(_FROZEN[opcode] if freeze else opcode, constant.type_id, id, operands)
