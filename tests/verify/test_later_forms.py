"""Uses of old instructions that only later versions allow, and bools that others would see."""

import pytest
import spirv_tools
from slips import with_version

import spirv

FRAME = """OpCapability Shader OpCapability Linkage OpCapability Int64 {head}
OpMemoryModel {addressing} GLSL450 {notes}
%void = OpTypeVoid %action = OpTypeFunction %void %bool = OpTypeBool %yes = OpConstantTrue %bool
%int = OpTypeInt 32 0 %long = OpTypeInt 64 0 %three = OpConstant %int 3 %float = OpTypeFloat 32
%vec2 = OpTypeVector %float 2 %Private = OpTypePointer Private %int %p = OpVariable %Private Private
{globals}
%main = OpFunction %void None %action %start = OpLabel {code} OpReturn OpFunctionEnd"""


def module(**parts):
    empty = dict.fromkeys(("head", "notes", "globals", "code"), "")
    return spirv.assemble(FRAME.format_map(empty | {"addressing": "Logical"} | parts))


def select(type):
    return module(globals=f"%T = {type} %v = OpConstantNull %T", code="%r = OpSelect %T %yes %v %v")


def broadcast(opcode, index):
    return module(
        head="OpCapability GroupNonUniformBallot OpCapability GroupNonUniformQuad",
        code=f"%n = OpNot %int %three %r = OpGroupNonUniform{opcode} %int %three %n {index}",
    )


# Each with the first minor version that allows it, of those from 1.3 on.
FORMS = [
    (select("OpTypeArray %int %three"), 4),
    (select("OpTypeStruct %int"), 4),
    (select("OpTypeMatrix %vec2 2"), 4),
    (select("OpTypeVector %int 2"), 4),
    (select("OpTypeInt 32 1"), 3),
    (module(code="OpCopyMemory %p %p Volatile Volatile"), 4),
    (module(code="OpCopyMemory %p %p Aligned 4 None"), 4),
    (module(code="OpCopyMemory %p %p Aligned 4"), 3),
    (module(globals="%r = OpSpecConstantOp %long UConvert %three"), 4),
    (module(globals="%r = OpSpecConstantOp %long SConvert %three"), 3),
    (module(notes="OpDecorate %p NonWritable"), 4),
    (broadcast("Broadcast", "%n"), 5),
    (broadcast("QuadBroadcast", "%n"), 5),
    (broadcast("Broadcast", "%three"), 3),
    (
        module(
            head="OpCapability Addresses",
            addressing="Physical64",
            globals="%pair = OpTypeVector %int 2",
            code="%r = OpBitcast %pair %p",
        ),
        5,
    ),
]


def test_each_form_needs_its_version():
    cases = [
        (with_version(m, (1, minor)), minor < first) for m, first in FORMS for minor in (3, 4, 5)
    ]
    modules, are_too_new = zip(*cases, strict=True)
    assert [[p.rule for p in spirv.verify(m)] for m in modules] == [
        ["versions"] * is_too_new for is_too_new in are_too_new
    ]
    assert tuple(map(bool, spirv_tools.complaints(modules))) == are_too_new
    assert [max(m.requirements().version.value[1], 3) for m, _ in FORMS] == [n for _, n in FORMS]


def test_a_sampled_image_of_a_buffer_is_gone_in_the_last_version():
    types = "%I = OpTypeImage %float Buffer 0 0 0 1 Unknown %S = OpTypeSampledImage %I"
    made = module(head="OpCapability SampledBuffer", globals=types)
    modules = [with_version(made, (1, minor)) for minor in (5, 6)]
    assert [[p.rule for p in spirv.verify(m)] for m in modules] == [[], ["versions"]]
    assert list(map(bool, spirv_tools.complaints(modules))) == [False, True]


def holder(storage, member, notes=""):
    return module(
        notes=notes,
        globals=f"""%bools = OpTypeVector %bool 2 %Inner = OpTypeStruct %int %bools
        %Array = OpTypeArray %Inner %three %S = OpTypeStruct {member}
        %P = OpTypePointer {storage} %S %v = OpVariable %P {storage}""",
    )


def test_no_bool_is_seen_outside_a_shader():
    seen = ("Uniform", "StorageBuffer", "PushConstant", "Input", "Output")
    cases = [
        (holder(storage, member), storage in seen and member != "%int")
        for storage in (*seen, "Private", "Workgroup")
        for member in ("%bool", "%Array", "%int")
    ]
    cases.append((holder("Input", "%bool", "OpMemberDecorate %S 0 BuiltIn FrontFacing"), False))
    modules, are_faulty = zip(*cases, strict=True)
    assert tuple("bool" in str(list(spirv.verify(m))) for m in modules) == are_faulty
    assert tuple("OpTypeBool" in said for said in spirv_tools.complaints(modules)) == are_faulty


@pytest.mark.parametrize(("type", "severities"), [("%bool", ["warning"]), ("%int", [])])
def test_a_bool_behind_a_reference_is_a_warning_since_spirv_val_accepts_it(type, severities):
    made = module(
        head="OpCapability PhysicalStorageBufferAddresses",
        addressing="PhysicalStorageBuffer64",
        globals=f"%P = OpTypePointer PhysicalStorageBuffer {type}",
    )
    assert [problem.severity for problem in spirv.verify(made)] == severities
    assert spirv_tools.complaints([made]) == [""]
