"""Inserts a piece of assembly text into a draft."""

from __future__ import annotations

import re
from typing import Any

from .._binary.instruction import Instruction
from .._grammar.schema import Section
from .._module.text import assemble
from .._spirv import AssemblyError, Error, Id
from .._support.escaping import label
from .._text.assembling import named_ids
from ..enums import Op
from .declarations import NEVER_SHARED, constant, declare
from .drafting import Place, Workspace, id_of
from .instructions import insert, replace_uses

# The names that a snippet may use without defining them.
_BUILT_IN = {
    "void": "OpTypeVoid",
    "bool": "OpTypeBool",
    "int": "OpTypeInt 32 1",
    "uint": "OpTypeInt 32 0",
    "float": "OpTypeFloat 32",
    "glsl": 'OpExtInstImport "GLSL.std.450"',
    **{
        f"v{n}{scalar}": f"OpTypeVector %{scalar} {n}"
        for scalar in ("bool", "int", "uint", "float")
        for n in (2, 3, 4)
    },
}
_NOT_CODE = re.compile(r'"(?:[^"\\]|\\.)*+"?|;[^\n]*+')


def insert_snippet(
    work: Workspace, place: Place | None, text: str, values: dict[str, Any]
) -> dict[str, Id]:
    """Gives the id of each name that the text defines. A failure may leave declarations behind."""
    before = None if place is None else _start_of(work, place)
    code = _NOT_CODE.sub("", text)
    defined, mentioned = re.findall(r"%(\w+)\s*=", code), dict.fromkeys(re.findall(r"%(\w+)", code))
    for name in values.keys() - (mentioned.keys() - set(defined)):
        raise Error(f"the snippet has no free id %{name}")
    given = {name: _given(work, name, values) for name in mentioned if name not in defined}
    # The assembler must know types and imports, to read literals and extended instructions.
    prelude = " ".join(_stand_in(work, name, id) for name, id in given.items())
    whole = f"{prelude}\n{text}"
    try:
        module = assemble(
            re.sub(r"%([0-9])", r"%_\1", whole) if re.search(r"%[0-9]", code) else whole,
            grammar=work.original.grammar,
        )
    except AssemblyError as error:
        error.line -= 1
        error.args = (re.sub(r"^line \d+", f"line {error.line}", str(error)),)
        raise
    numbers = named_ids(*module._text, work.original.grammar)
    number_of = {name: numbers[f"_{name}" if name[0].isdigit() else name] for name in mentioned}
    ids = {number_of[name]: Id(id) for name, id in given.items()}
    first = len(re.findall(r"%\w+ = ", prelude))
    decorated = {
        instruction.operands[0]
        for instruction in module[first:]
        if _section(work, instruction) == Section.ANNOTATIONS and instruction.operands
    }
    for instruction in module[first:]:
        _add(work, before, instruction, ids, instruction.result_id in decorated)
    return {name: ids[number_of[name]] for name in defined}


def _given(work: Workspace, name: str, values: dict[str, Any]) -> int:
    value = id_of(values.get(name))
    if isinstance(value, Id) or (value is None and name.isdigit()):
        return work.id(value or int(name))
    if value is None and name in _BUILT_IN:
        opcode, *operands = _BUILT_IN[name].split()
        parts = [
            _given(work, o[1:], {}) if o[0] == "%" else int(o) if o.isdigit() else o.strip('"')
            for o in operands
        ]
        return declare(work, opcode, *parts)
    if not isinstance(value, (int, float)):
        raise Error(f"the snippet uses %{name}, so it needs {name}= with an id or a number")
    if isinstance(value, (bool, float)):
        return constant(
            work, _given(work, "bool" if isinstance(value, bool) else "float", {}), value
        )
    return constant(work, _given(work, "int" if value < 0 else "uint", {}), int(value))


def _stand_in(work: Workspace, name: str, id: int) -> str:
    node = work.draft.definition(id)
    definition = None if node is None else work.decode(node)
    if definition and definition.opcode == Op.OpExtInstImport:
        return '%{} = OpExtInstImport "{}"'.format(
            name, re.sub(r'["\\]', r"\\\g<0>", definition.operands[0])
        )
    if definition and definition.opcode in (Op.OpTypeInt, Op.OpTypeFloat):
        return " ".join(
            [f"%{name} =", work.opname(definition.opcode), *map(label, definition.operands)]
        )
    if (
        definition
        and definition.type_id
        and work.draft.outline(work.node(definition.type_id))[0] == Op.OpTypeInt
    ):
        type = _stand_in(work, f"{name}__type", definition.type_id)
        return f"{type} %{name} = OpUndef %{name}__type"
    return f"%{name} = OpLabel"


def _section(work: Workspace, instruction: Instruction) -> int:
    return work.opcode(instruction.opcode)[-1]


def _add(
    work: Workspace,
    before: Place | None,
    instruction: Instruction,
    ids: dict[int, Id],
    is_decorated: bool,
) -> None:
    def mapped(value: Any) -> Any:
        if type(value) is not Id:
            return value
        if value not in ids:
            ids[value] = work.draft.new_id()
        return ids[value]

    operands, type_id, result = (
        list(map(mapped, instruction.operands)),
        mapped(instruction.type_id),
        instruction.result_id,
    )
    is_shared = (
        _section(work, instruction) in (Section.GLOBALS, Section.IMPORTS)
        and instruction.opcode not in NEVER_SHARED
    )
    if result is not None and is_shared and not is_decorated:
        found = declare(work, instruction.opcode, *operands, type_id=type_id)
        if result in ids:  # it was mentioned before this, its definition
            replace_uses(work, ids[result], found)
            work.draft.copy_notes(ids[result], found)
            work.draft.remove_notes(ids[result])
        ids[result] = found
    else:
        node = None if before is None else work.node(before)
        insert(work, node, False, instruction.opcode, tuple(operands), type_id, mapped(result))


def _start_of(work: Workspace, place: Place) -> Place:
    node = work.node(place)
    if type(place).__name__ not in ("Block", "Function"):
        return place
    start = work.draft.body_start(node, False)
    if start is None:
        raise work.error(node, "it has no code to insert before")
    return work.instruction(start)
