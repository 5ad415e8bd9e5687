"""Inserts a piece of assembly text into a draft."""

from __future__ import annotations

import re
from typing import Any

from .._binary.instruction import Instruction
from .._grammar.schema import Section
from .._module.text import assemble
from .._spirv import AssemblyError, Error, Id, opcodes_of
from .._support.escaping import label
from .._text.assembling import named_ids
from ..enums import Op
from .basic_editor import BasicEditor
from .drafting import Place, id_of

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
_NEVER_SHARED = opcodes_of("scalar_spec_constant") | opcodes_of("variable")
_NOT_CODE = re.compile(r'"(?:[^"\\]|\\.)*+"?|;[^\n]*+')


def insert_snippet(
    editor: BasicEditor, before: Place | None, text: str, values: dict[str, Any]
) -> dict[str, Id]:
    """Gives the id of each name that the text defines. A failure may leave declarations behind."""
    code = _NOT_CODE.sub("", text)
    defined, mentioned = re.findall(r"%(\w+)\s*=", code), dict.fromkeys(re.findall(r"%(\w+)", code))
    for name in values.keys() - (mentioned.keys() - set(defined)):
        raise Error(f"the snippet has no free id %{name}")
    given = {name: _given(editor, name, values) for name in mentioned if name not in defined}
    # The assembler must know types and imports, to read literals and extended instructions.
    prelude = " ".join(_stand_in(editor, name, id) for name, id in given.items())
    whole = f"{prelude}\n{text}"
    try:
        module = assemble(
            re.sub(r"%([0-9])", r"%_\1", whole) if re.search(r"%[0-9]", code) else whole,
            grammar=editor._original.grammar,
        )
    except AssemblyError as error:
        error.line -= 1
        error.args = (re.sub(r"^line \d+", f"line {error.line}", str(error)),)
        raise
    numbers = named_ids(*module._text, editor._original.grammar)
    number_of = {name: numbers[f"_{name}" if name[0].isdigit() else name] for name in mentioned}
    ids = {number_of[name]: Id(id) for name, id in given.items()}
    first = len(re.findall(r"%\w+ = ", prelude))
    decorated = {
        own.operands[0]
        for own in module[first:]
        if _section(editor, own) == Section.ANNOTATIONS and own.operands
    }
    for own in module[first:]:
        _add(editor, before, own, ids, own.result_id in decorated)
    return {name: ids[number_of[name]] for name in defined}


def _given(editor: BasicEditor, name: str, values: dict[str, Any]) -> int:
    value = id_of(values.get(name))
    if isinstance(value, Id) or (value is None and name.isdigit()):
        return editor._id(value or int(name))
    if value is None and name in _BUILT_IN:
        opcode, *operands = _BUILT_IN[name].split()
        parts = [
            _given(editor, o[1:], {}) if o[0] == "%" else int(o) if o.isdigit() else o.strip('"')
            for o in operands
        ]
        return editor.declare(opcode, *parts)
    if not isinstance(value, (int, float)):
        raise Error(f"the snippet uses %{name}, so it needs {name}= with an id or a number")
    if isinstance(value, (bool, float)):
        return editor.constant(
            _given(editor, "bool" if isinstance(value, bool) else "float", {}), value
        )
    return editor.constant(_given(editor, "int" if value < 0 else "uint", {}), int(value))


def _stand_in(editor: BasicEditor, name: str, id: int) -> str:
    node = editor._draft.definition(id)
    own = None if node is None else editor._decode(node)
    if own and own.opcode == Op.OpExtInstImport:
        return '%{} = OpExtInstImport "{}"'.format(
            name, re.sub(r'["\\]', r"\\\g<0>", own.operands[0])
        )
    if own and own.opcode in (Op.OpTypeInt, Op.OpTypeFloat):
        return " ".join([f"%{name} =", editor._opname(own.opcode), *map(label, own.operands)])
    if own and own.type_id and editor._draft.outline(editor._node(own.type_id))[0] == Op.OpTypeInt:
        return f"{_stand_in(editor, f'{name}__type', own.type_id)} %{name} = OpUndef %{name}__type"
    return f"%{name} = OpLabel"


def _section(editor: BasicEditor, own: Instruction) -> int:
    return editor._opcode(own.opcode)[-1]


def _add(
    editor: BasicEditor,
    before: Place | None,
    own: Instruction,
    ids: dict[int, Id],
    is_decorated: bool,
) -> None:
    def mapped(value: Any) -> Any:
        if type(value) is not Id:
            return value
        if value not in ids:
            ids[value] = editor.new_id()
        return ids[value]

    operands, type_id, result = list(map(mapped, own.operands)), mapped(own.type_id), own.result_id
    is_shared = (
        _section(editor, own) in (Section.GLOBALS, Section.IMPORTS)
        and own.opcode not in _NEVER_SHARED
    )
    if result is not None and is_shared and not is_decorated:
        found = editor.declare(own.opcode, *operands, type_id=type_id)
        if result in ids:  # it was mentioned before this, its definition
            editor.replace_uses(ids[result], found)
            editor._draft.copy_notes(ids[result], found)
            editor._draft.remove_notes(ids[result])
        ids[result] = found
    elif before is None:
        editor.add(own.opcode, *operands, type_id=type_id, result_id=mapped(result))
    else:
        editor.insert_before(
            before, own.opcode, *operands, type_id=type_id, result_id=mapped(result)
        )
