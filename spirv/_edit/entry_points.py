"""Entry points and their execution modes."""

from __future__ import annotations

from typing import Any

from .._grammar.schema import Section
from .._spirv import Error, opcodes_of
from .._support.escaping import label
from ..enums import BuiltIn, Decoration, ExecutionMode, Op
from .declarations import constant, declare
from .decorations import with_value
from .drafting import Decoded, Place, Workspace, id_of

_MODES = opcodes_of("execution_mode")
_SIZE_MODES = (ExecutionMode.LocalSize, ExecutionMode.LocalSizeId)


def rename_entry_point(work: Workspace, old: str, new: str, stage: int | str | None) -> None:
    node, entry = _entry_point(work, old, stage)
    model, function, _, *interface = entry.operands
    if any(
        other != node and known.operands[0] == model for other, known in _entry_points(work, new)
    ):
        raise Error(f"a {label(model)} entry point is already named {new!r}")
    work.rewrite(node, [model, function, new, *interface])
    imports = [
        work.decode(imported).operands[0] for imported, _ in work.draft.in_section(Section.IMPORTS)
    ]
    if not any(str(name).startswith("NonSemantic.ClspvReflection") for name in imports):
        return
    # clspv's reflection repeats a kernel's name, and spirv-val compares the two.
    for user in {user for user, _ in work.draft.uses(function, Section.FUNCTIONS)}:
        match work.decode(user):
            case Decoded(Op.OpExtInst, operands=(set_id, kind, kernel, name, *rest)) if (
                label(kind) == "Kernel"
            ):
                if work.decode(work.node(name)).operands == (old,):
                    work.rewrite(
                        user, [set_id, kind, kernel, declare(work, Op.OpString, new), *rest]
                    )


def keep_entry_point(work: Workspace, name: str, stage: int | str | None) -> None:
    kept, entry = _entry_point(work, name, stage)
    for node, _ in work.draft.in_section(Section.ENTRY_POINTS):
        if node != kept:
            work.draft.discard(node)
    for node, _ in work.draft.in_section(Section.EXECUTION_MODES):
        if work.decode(node).operands[0] != entry.operands[1]:
            work.draft.discard(node)
    work.draft.remove_unused(False)


def add_execution_mode(
    work: Workspace,
    entry_point: str | Place,
    mode: int | str,
    *operands: Any,
    stage: int | str | None,
) -> None:
    function = (
        _entry_point(work, entry_point, stage)[1].operands[1]
        if isinstance(entry_point, str)
        else work.id(entry_point)
    )
    info, operands = work.enumerant("ExecutionMode", mode), tuple(map(id_of, operands))
    takes_ids = any(operand.kind.startswith("Id") for operand in info.operands)
    words = work.draft.encode(
        Op.OpExecutionModeId if takes_ids else Op.OpExecutionMode,
        0,
        0,
        (function, info.value, *operands),
    )
    if info.value in _SIZE_MODES:
        _resize_built_in(work, operands, takes_ids)
    # Some modes stand once for each float type, which is then their first operand.
    is_for_type = bool(info.operands) and info.operands[0].name.startswith("Target")
    for node, _ in reversed(work.draft.uses(function, Section.EXECUTION_MODES)):
        if work.draft.outline(node)[0] not in _MODES:
            continue
        _, kind, *known = work.decode(node).operands
        is_same = kind == info.value and (not is_for_type or known[:1] == [*operands[:1]])
        if is_same or (kind in _SIZE_MODES and info.value in _SIZE_MODES):
            work.draft.replace(node, words)
            return
    work.append(Section.EXECUTION_MODES, words)


def _entry_points(work: Workspace, name: str) -> list[tuple[int, Decoded]]:
    if "entry points" not in work.caches:
        work.caches["entry points"] = {}
        for node, _ in work.draft.in_section(Section.ENTRY_POINTS):
            work.remember(node)
    nodes = [
        node
        for node in work.caches["entry points"].get(name, ())
        if work.draft.section_of(node) is not None
    ]
    found = [(node, work.decode(node)) for node in nodes]
    return [
        (node, entry)
        for node, entry in found
        if entry.opcode == Op.OpEntryPoint and entry.operands[2] == name
    ]


def _entry_point(work: Workspace, name: str, stage: int | str | None) -> tuple[int, Decoded]:
    model = None if stage is None else work.enumerant("ExecutionModel", stage).value
    found = [pair for pair in _entry_points(work, name) if model in (None, pair[1].operands[0])]
    if len(found) != 1:
        entries = [
            entry
            for known in work.caches["entry points"]
            for _, entry in _entry_points(work, known)
        ]
        known = ", ".join(f"{e.operands[2]!r} ({label(e.operands[0])})" for e in entries)
        problem = "pass stage=: several entry points are" if found else "no entry point is"
        raise Error(f"{problem} named {name!r}; the module has {known or 'none'}")
    return found[0]


def _resize_built_in(work: Workspace, size: tuple[Any, ...], are_ids: bool) -> None:
    """A WorkgroupSize constant overrides the modes of all entry points, so it must agree."""
    for id, _ in with_value(work, Decoration.BuiltIn, BuiltIn.WorkgroupSize):
        built_in = work.decode(node := work.node(id))
        if built_in.opcode == Op.OpVariable:
            continue
        if len(work.draft.in_section(Section.ENTRY_POINTS)) > 1:
            raise work.error(node, "this WorkgroupSize overrides the size of every entry point")
        scalar = work.decode(work.node(built_in.type_id)).operands[0]
        parts = list(size) if are_ids else [constant(work, scalar, length) for length in size]
        is_open = are_ids or built_in.opcode != Op.OpConstantComposite
        work.rewrite(node, parts, Op.OpSpecConstantComposite if is_open else Op.OpConstantComposite)
