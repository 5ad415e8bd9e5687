"""The verifier accepts what spirv-val accepts, and names the slips that passes make."""

import random
from collections import Counter

import pytest
import reference
import slips
import sound
from hypothesis import given, settings
from hypothesis import strategies as st

import spirv
from spirv import Op

SOUND = """OpCapability Shader
%glsl = OpExtInstImport "GLSL.std.450"
OpMemoryModel Logical GLSL450
OpEntryPoint Fragment %main "main" %push %in %out
OpExecutionMode %main OriginUpperLeft
OpDecorate %in Location 0
OpDecorate %out Location 0
OpDecorate %Block Block
OpMemberDecorate %Block 0 Offset 0
OpMemberDecorate %Block 1 Offset 8
%void = OpTypeVoid
%bool = OpTypeBool
%int = OpTypeInt 32 1
%float = OpTypeFloat 32
%vec2 = OpTypeVector %float 2
%Block = OpTypeStruct %float %vec2
%action = OpTypeFunction %void
%unary = OpTypeFunction %float %float
%In = OpTypePointer Input %float
%Out = OpTypePointer Output %float
%Push = OpTypePointer PushConstant %Block
%Part = OpTypePointer PushConstant %vec2
%one = OpConstant %int 1
%half = OpConstant %float 0.5
%in = OpVariable %In Input
%out = OpVariable %Out Output
%push = OpVariable %Push PushConstant
%main = OpFunction %void None %action
%entry = OpLabel
%x = OpLoad %float %in
%less = OpFOrdLessThan %bool %x %half
OpSelectionMerge %merge None
OpBranchConditional %less %then %merge
%then = OpLabel
%part = OpAccessChain %Part %push %one
%pair = OpLoad %vec2 %part
%y = OpCompositeExtract %float %pair 1
%called = OpFunctionCall %float %root %y
OpBranch %merge
%merge = OpLabel
%z = OpPhi %float %x %entry %called %then
OpStore %out %z
OpReturn
OpFunctionEnd
%root = OpFunction %float None %unary
%a = OpFunctionParameter %float
%body = OpLabel
%b = OpExtInst %float %glsl Sqrt %a
OpReturnValue %b
OpFunctionEnd
"""


def errors(source):
    return [problem for problem in spirv.verify(source) if problem.severity == "error"]


def test_a_sound_module_has_no_problem():
    assert reference.is_valid(spirv.assemble(SOUND))
    assert spirv.verify(SOUND) == []


@pytest.mark.parametrize(
    ("old", "new", "blamed"),
    [
        ("OpCapability Shader\n", "", "OpMemoryModel"),
        ("OpMemoryModel Logical GLSL450\n", "", None),
        ("%void = OpTypeVoid", "%void = OpTypeVoid OpCapability Int64", "OpCapability"),
        ("%int = OpTypeInt 32 1", "%int = OpTypeInt 64 1", "OpTypeInt"),
        ("%bool = OpTypeBool", "%bool = OpTypeBool %again = OpTypeBool", "OpTypeBool"),
        ("OpStore %out %z", "OpStore %out %nowhere", "OpStore"),
        ("OpStore %out %z", "OpStore %out %y", "OpStore"),
        ("OpStore %out %z", "OpStore %out %a", "OpStore"),
        ("OpStore %out %z", "OpStore %out %one", "OpStore"),
        ("OpStore %out %z", "OpStore %in %z", "OpStore"),
        ("OpBranch %merge\n", "", "OpLabel"),
        ("OpSelectionMerge %merge None\n", "", "OpBranchConditional"),
        ("%x %entry %called %then", "%x %entry", "OpPhi"),
        ("%x %entry %called %then", "%called %entry %x %then", "OpPhi"),
        ("%bool %x %half", "%bool %x %one", "OpFOrdLessThan"),
        ("Sqrt %a", "Sqrt %one", "OpExtInst"),
        ("%root %y", "%root %pair", "OpFunctionCall"),
        ("%root %y", "%root", "OpFunctionCall"),
        ("%Part %push %one", "%Part %push %half", "OpAccessChain"),
        ("%float %pair 1", "%float %pair 2", "OpCompositeExtract"),
        ("OpReturnValue %b", "OpReturn", "OpReturn"),
        ("%push %in %out", "%push %in", "OpEntryPoint"),
        ("OpExecutionMode %main OriginUpperLeft\n", "", "OpEntryPoint"),
        ("OpDecorate %in Location 0", "OpDecorate %float Location 0", "OpDecorate"),
        ("%Block 1 Offset 8", "%Block 1 Offset 8 OpMemberDecorate %Block 1 Offset 8", None),
        ("%Block 1 Offset 8", "%Block 2 Offset 8", "OpMemberDecorate"),
    ],
)
def test_each_family_of_rules(old, new, blamed):
    module = spirv.assemble(SOUND.replace(old, new))
    assert not reference.is_valid(module)
    found = errors(module)
    assert found and (blamed is None or blamed in [p.instruction.opname for p in found])


def test_all_problems_come_at_once_with_their_source_lines():
    module = spirv.load(reference.SHADERS / "lighting.lines.spv")
    editor = spirv.Editor(module)
    for name in ("GLSL.std.450.Pow", "OpImageSampleImplicitLod"):
        editor.remove(module.find(name)[0])
    sample, power = errors(editor.build())
    assert "lighting.frag:39" in str(sample) and "color = texture(" in str(sample)
    assert (power.instruction.opcode, power.location.line) == (Op.OpReturnValue, 26)


def test_a_function_of_several_blocks_and_no_branch():
    text = SOUND.replace("OpReturnValue %b\n", "OpReturnValue %b\n%dead = OpLabel\nOpUnreachable\n")
    assert reference.is_valid(spirv.assemble(text))
    assert spirv.verify(text) == []


def test_what_it_doesnt_know_it_accepts():
    assert errors(SOUND.replace("OpReturn\n", "OpUnknown(60000, 2) 7 OpReturn\n")) == []


@settings(max_examples=60)
@given(st.sampled_from(slips.KINDS), st.integers().map(random.Random))
def test_it_refuses_only_what_spirv_val_refuses(kind, chance):
    binary, _ = slips.slip(spirv.assemble(SOUND), kind, chance)
    assert not (errors(binary) and reference.is_valid(binary))


def test_no_error_on_what_spirv_val_accepts():
    assert len(sound.modules()) > 1000
    assert sound.failures(errors) == {}
    assert errors(reference.libclc()) == []


@pytest.mark.thorough
def test_it_catches_nearly_all_slips():
    chance, refused, missed = random.Random(1), 0, Counter()
    shaders = [m for name, m in sound.modules().items() if name.startswith(("cross", "reflect"))]
    for module in shaders:
        for kind in slips.KINDS * 2:
            binary, instruction = slips.slip(module, kind, chance)
            if not reference.is_valid(binary):
                refused += 1
                if not errors(binary):
                    missed[kind, instruction.opname] += 1
    print(f"{missed.total()} of {refused} missed: {missed.most_common(6)}")
    assert missed.total() <= 0.05 * refused
