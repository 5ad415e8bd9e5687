"""What capabilities and extensions add to the core's rules, and the debug information's rules."""

import itertools
import re

import reference
from slips import with_version
from variations import assembled, disagreements

import spirv

HEAD = "OpCapability Shader OpCapability Linkage {} OpMemoryModel Logical GLSL450 "
ENABLERS = {
    "": "Matrix Int8 Int16 Int64 Float16 Float64 Float16Buffer Vector16 StorageBuffer8BitAccess "
    "StoragePushConstant8 StorageBuffer16BitAccess StoragePushConstant16 StorageInputOutput16",
    "SPV_KHR_workgroup_memory_explicit_layout": "WorkgroupMemoryExplicitLayout8BitAccessKHR "
    "WorkgroupMemoryExplicitLayout16BitAccessKHR",
    "SPV_EXT_long_vector": "LongVectorEXT",
    "SPV_KHR_bfloat16": "BFloat16TypeKHR",
    "SPV_AMD_gpu_shader_half_float": "Matrix",
    "SPV_AMD_gpu_shader_half_float_fetch": "Matrix",
    "SPV_AMD_gpu_shader_int16": "Matrix",
}


def test_each_width_and_length_with_each_capability():
    types = [f"%t = OpTypeInt {width} 0" for width in (7, 8, 9, 16, 32, 64)]
    types += [f"%t = OpTypeFloat {width}" for width in (8, 16, 32, 64)]
    types += [f"%f = OpTypeFloat 32 %t = OpTypeVector %f {n}" for n in (0, 1, 2, 4, 5, 8, 16, 17)]
    heads = [
        f"OpCapability {capability} " + (extension and f'OpExtension "{extension}"')
        for extension, capabilities in ENABLERS.items()
        for capability in capabilities.split()
    ]
    texts = {f"{head}: {type}": HEAD.format(head) + type for head in heads for type in types}
    texts["bfloat16"] = (
        HEAD.format('OpCapability BFloat16TypeKHR OpExtension "SPV_KHR_bfloat16"')
        + "%t = OpTypeFloat 16 BFloat16KHR"
    )
    texts["pointers"] = (
        HEAD.format(
            'OpCapability MaskedGatherScatterINTEL OpExtension "SPV_INTEL_masked_gather_scatter"'
        )
        + "%f = OpTypeFloat 32 %p = OpTypePointer Private %f %t = OpTypeVector %p 2"
    )
    # AMD's extension allows its type by its specification, but not for spirv-val.
    assert disagreements(assembled(texts), ["AMD_gpu_shader_int16"]) == {}


def test_what_a_version_changes():
    text = (
        HEAD.format("")
        + """%void = OpTypeVoid %action = OpTypeFunction %void
        %bool = OpTypeBool %pair = OpTypeVector %bool 2 %b = OpUndef %bool %p = OpUndef %pair
        %f = OpFunction %void None %action %start = OpLabel {} OpReturn OpFunctionEnd"""
    )
    bodies = [
        "%r = OpSelect %pair %b %p %p",
        "OpSelectionMerge %end None OpBranchConditional %b %end %end %end = OpLabel",
    ]
    modules = {
        f"{body} in 1.{minor}": with_version(spirv.assemble(text.format(body)), (1, minor))
        for body, minor in itertools.product(bodies, range(7))
    }
    assert disagreements(modules) == {}


MATRICES = """OpCapability Shader OpCapability Linkage OpCapability CooperativeMatrixKHR
OpCapability VulkanMemoryModel OpCapability LongVectorEXT OpExtension "SPV_EXT_long_vector"
OpExtension "SPV_KHR_cooperative_matrix" OpMemoryModel Logical Vulkan
%void = OpTypeVoid %action = OpTypeFunction %void %int = OpTypeInt 32 0 %float = OpTypeFloat 32
%bool = OpTypeBool %zero = OpConstant %int 0 %two = OpConstant %int 2 %three = OpConstant %int 3
%M = OpTypeCooperativeMatrixKHR %float %three %two %two %zero %m = OpUndef %M
%N = OpTypeCooperativeMatrixKHR %int %three %two %two %zero %f = OpUndef %float
%V = OpTypeVectorIdEXT %float %two %v = OpUndef %V %vec2 = OpTypeVector %float 2
%B = OpTypeVectorIdEXT %bool %two %b = OpUndef %B %p = OpUndef %vec2 %yes = OpConstantTrue %bool
%U = OpTypeVectorIdEXT %int %two %u = OpUndef %U %Pair = OpTypeStruct %U %U
%Whole = OpTypePointer Private %M %Part = OpTypePointer Private %float
%whole = OpVariable %Whole Private
%main = OpFunction %void None %action %start = OpLabel %r = {} OpReturn OpFunctionEnd"""


def test_the_types_of_extensions_take_part_in_core_instructions():
    lines = """OpFAdd %M %m %m, OpConvertFToU %N %m, OpBitcast %N %m, OpCompositeConstruct %M %f,
        OpCompositeExtract %float %m 0, OpCompositeInsert %M %f %m 0, OpDot %float %v %v,
        OpAccessChain %Part %whole %zero, OpBitcast %vec2 %u,
        OpVectorShuffle %V %p %p 0 1, OpVectorShuffle %vec2 %v %p 0 1, OpBitcast %U %p,
        OpVectorShuffle %vec2 %p %v 0 1, OpSelect %V %b %v %v, OpSelect %vec2 %b %p %p,
        OpIAddCarry %Pair %u %u"""
    modules = {line: spirv.assemble(MATRICES.format(line)) for line in lines.split(",")}
    assert {line: spirv.verify(m) for line, m in modules.items() if spirv.verify(m)} == {}
    assert disagreements(modules) == {}


def test_a_type_or_a_constant_may_go_on_in_another_instruction():
    head = 'OpCapability LongCompositesINTEL OpExtension "SPV_INTEL_long_composites"'
    text = (
        HEAD.format(head)
        + """OpMemberDecorate %S 1 RelaxedPrecision %f = OpTypeFloat 32
        %S = OpTypeStruct %f {} %x = OpConstant %f 1 %s = OpConstantComposite %S %x %x {}"""
    )
    more = "OpTypeStructContinuedINTEL %f", "OpConstantCompositeContinuedINTEL %x"
    assert spirv.verify(text.format(*more)) == []
    assert [p.rule for p in spirv.verify(text.format("", ""))] == ["decorations", "composites"]


def test_a_block_of_descriptors_needs_no_offsets():
    text = (
        HEAD.format("")
        + """OpDecorate %S Block %f = OpTypeFloat 32 %sampler = OpTypeSampler
        %S = OpTypeStruct {} %P = OpTypePointer Uniform %S %v = OpVariable %P Uniform"""
    )
    assert [len(spirv.verify(text.format(member))) for member in ("%sampler", "%f")] == [0, 1]


def test_only_the_older_debug_information_may_refer_ahead():
    text = """OpCapability Shader OpCapability Linkage %set = OpExtInstImport "{}"
        OpMemoryModel Logical GLSL450 %void = OpTypeVoid
        %a = OpExtInst %void %set DebugExpression %b %b = OpExtInst %void %set DebugInfoNone"""
    sets = "OpenCL.DebugInfo.100", "NonSemantic.Shader.DebugInfo.100"
    assert [[p.rule for p in spirv.verify(text.format(name))] for name in sets] == [[], ["ids"]]


def test_each_operand_of_debug_information_as_each_kind_of_id():
    module = spirv.load(reference.SHADERS / "lighting.debuginfo.spv")
    debug = {}
    for instruction in module.find("OpExtInst"):
        if name := re.search(r" (Debug\w+)", str(instruction)):
            debug.setdefault(name[1], instruction)
    integer = next(c for c in module.find("OpConstant") if module.type(c.type_id).signed is False)
    others = {
        "a string": module.find("OpString")[0].result_id,
        "an integer": integer.result_id,
        "a type": integer.type_id,
    }
    modules = {}
    for (name, instruction), (kind, id) in itertools.product(debug.items(), others.items()):
        for at in (1, *range(5, len(instruction.words))):
            binary = bytearray(bytes(module))
            start = instruction.offset + 4 * at
            binary[start : start + 4] = id.to_bytes(4, "little")
            modules[f"{name}, word {at}, {kind}"] = spirv.Module(bytes(binary))
    assert len(debug) > 15
    known = [
        # Operands that only one instruction has, and all values.
        "operand (Size|Offset|Return Type|Storage Class|DWARF|ArgNumber|Entry Point|Compil|Command"
        "|Variable|Vector|Members|Function|Definition)",
        "Count must be|is larger then|is less than",
        "(Composite, word 6|GlobalVariable, word 13).*only ours",  # it skips a Tag and these Flags
    ]
    assert disagreements(modules, known) == {}
