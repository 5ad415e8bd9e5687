"""The editor puts each opcode into a section where spirv-val allows it."""

import re

import pytest
import reference

import spirv
from spirv import Op

BASE = """OpCapability Shader OpCapability Linkage OpMemoryModel Logical GLSL450
%void = OpTypeVoid %uint = OpTypeInt 32 0 %zero = OpConstant %uint 0 %type = OpTypeFunction %void
%main = OpFunction %void None %type %entry = OpLabel OpReturn OpFunctionEnd"""
MISPLACED = (
    rb"layout section|must appear in a (block|function)|cannot appear in|cannot appear before"
)
# These make the structure itself, so one alone is wrong anywhere.
STRUCTURAL = (
    "Op(Function(Parameter|End)?|Label|MemoryModel|Graph(Input|SetOutput|End|EntryPoint)?ARM)"
)


# Their specifications make them types and constants, but spirv-val asks for them in a block.
UNKNOWN_TO_SPIRV_VAL = r"OpConstantPipeStorage|Op(Type|(Spec)?Constant)\w+INTEL"


def plain_operands(module, info):
    for operand in info.operands:
        if operand.quantifier or operand.kind.startswith("IdResult"):
            continue
        if operand.kind.startswith("Id"):
            yield module.id("zero")
        elif operand.kind.startswith("Literal"):
            yield "a" if operand.kind == "LiteralString" else 0
        else:
            yield next(
                (e.value for e in module.grammar.enumerants(operand.kind) if not e.operands), 0
            )


def is_misplaced(binary):
    report = reference.run("spirv-val", "-", input=binary, check=False).stderr
    # A terminator is in its place, but leaves the OpReturn after it without a block.
    return bool(re.search(MISPLACED, report)) and b" Return must appear" not in report


@pytest.mark.thorough
def test_every_opcode():
    module, wrong, moved = spirv.assemble(BASE), [], 0
    (end,) = module.find(Op.OpReturn)
    for name in spirv.opname.values():
        info, editor = module.grammar.instruction(name), spirv.Editor(module)
        type = module.id("uint") if info.has_result_type else None
        if re.fullmatch(STRUCTURAL, name) or name in (
            "OpExtInst",
            "OpExtInstWithForwardRefsKHR",
            "OpSpecConstantOp",
        ):
            continue
        editor.insert_before(end, name, *plain_operands(module, info), type_id=type)
        built = editor.build()
        if is_misplaced(bytes(built)):
            wrong.append(name)
        (added,) = [
            own for own in built.find(name) if own.words not in [old.words for old in module]
        ] or [None]
        if added is not None and added.function is None:
            (editor := spirv.Editor(module)).insert_words(end, *added.words)
            moved += is_misplaced(editor.to_bytes(bound=99))
    assert [name for name in wrong if not re.fullmatch(UNKNOWN_TO_SPIRV_VAL, name)] == []
    assert moved > 50
