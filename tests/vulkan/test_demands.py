"""A case for each demand on a device, beside its harmless twin.

The expected values are model-labelled, from Vulkan's specification. The layer confirms the limits
that lavapipe lets us pass, and test_needs.py asks it about features.
"""

import collections
import mmap
import os
import re
from pathlib import Path

import pytest
import reference
from sketches import sketch, slot

import spirv
from spirv import Device


class Boundless(dict):
    """Properties that reach every limit."""

    def get(self, name):
        return ([1 << 30] * 3 if name.endswith("GroupSize") else 1 << 30) if "max" in name else None


def lacks(*stages, version=(1, 1)):
    """The end of each rule that a device without options breaks, and what would mend it."""
    problems = spirv.pipeline(*stages).check(Device("D", version, properties=Boundless()))
    return [
        f"{p.rule[-5:]} {p.instruction and p.instruction.opname[2:]}: "
        + p.message.partition(", ")[2].removesuffix(", which D lacks")
        for p in problems
    ]


def compute(*variables, **keywords):
    return sketch("GLCompute", *variables, **keywords)


def atomic(storage, type, opcode):
    operands = "%p <1> <0>" + " %v" * (opcode != "Load")
    head = "" if opcode == "Store" else "%r ="
    return compute(
        globals=f"%P = OpTypePointer {storage} <{type}> %p = OpUndef %P %v = OpUndef <{type}>",
        code=f"{head} OpAtomic{opcode} {head and f'<{type}>'} {operands}",
    )


def group(model, opcode, result, type, more=""):
    code = f"%v = OpUndef <{type}> %r = OpGroupNonUniform{opcode} <{result}> <3> {more} %v"
    return sketch(model, code=code + " <0>" * ("Quad" in opcode))


def indexed(variable, index):
    storage, type = variable.split()
    return compute(
        f"unused {variable}[2] v {slot(0)}",
        globals=f"%P = OpTypePointer {storage} <{type}> %open = OpSpecConstant <uint> 0",
        code=f"%any = OpNot <uint> <0> %p = OpAccessChain %P %v {index} %r = OpLoad <{type}> %p",
    )


def stage_of(flag):
    return f"subgroupSupportedStages with VK_SHADER_STAGE_{flag}"


INT64 = "08740 Capability: the capability Int64 needs shaderInt64"
FLOAT64 = "08740 Capability: the capability Float64 needs shaderFloat64"
STORE = f"StorageBuffer {{int@0}} b {slot(0)}"
WRITABLE = "Variable: 'b', which isn't declared read-only needs"
ADD = "GroupNonUniformIAdd: OpGroupNonUniformIAdd"
SWAP = "GroupNonUniformQuadSwap: OpGroupNonUniformQuadSwap"
EQUAL = "GroupNonUniformAllEqual: OpGroupNonUniformAllEqual"
CASES = [
    (compute(), []),
    (compute(capabilities="Int64 Float64"), [INT64, FLOAT64]),
    (compute(capabilities="Kernel Addresses"), [
        f"08739 Capability: the capability {name} isn't allowed in Vulkan"
        for name in ("Kernel", "Addresses")
    ]),
    (compute(extensions="SPV_KHR_multiview SPV_KHR_shader_clock SPV_ACME"), [
        "08742 Extension: the extension SPV_KHR_shader_clock needs VK_KHR_shader_clock",
        "08741 Extension: the extension SPV_ACME isn't allowed in Vulkan",
    ]),
    *((sketch(model), [f"{rule} EntryPoint: a {model[:4].lower()} shader needs {feature}"])
      for model, rule, feature in [
        ("TaskEXT", "02092", "taskShader"), ("MeshEXT", "02091", "meshShader"),
        ("TaskNV", "02092", "taskShaderNV"), ("MeshNV", "02091", "meshShaderNV"),
    ]),
    # Stores.
    (compute(STORE), []),
    (sketch("Vertex", STORE), [f"06341 {WRITABLE} vertexPipelineStoresAndAtomics"]),
    (sketch("Fragment", f"{STORE}, NonWritable", f"Uniform {{uint@0}} u {slot(1)}"), []),
    *((sketch("Fragment", f"UniformConstant texture t {slot(0)}", f"{kind} b {slot(1)}"),
       [f"06340 {WRITABLE} fragmentStoresAndAtomics"])
      for kind in ("Buffer {int@0}", "UniformConstant image", "UniformConstant storage_texels")),
    (compute(f"UniformConstant AccelerationStructureKHR a {slot(0)}"),
     ["03611 Variable: the acceleration structure 'a' needs accelerationStructure"]),
    # Narrow numbers, at any depth.
    *((compute(f"{storage} {{int@0,{{{type}@0}}@16}} v {slot(0)}"),
       [f"{rule} Variable: {bits}-bit numbers in {kind} memory needs {feature}"])
      for storage, kind, type, bits, rule, feature in [
        ("StorageBuffer", "storage", "byte[2:1]", 8, "06328", "storageBuffer8BitAccess"),
        ("Uniform", "uniform", "byte", 8, "06329", "uniformAndStorageBuffer8BitAccess"),
        ("PushConstant", "push", "byte", 8, "06330", "storagePushConstant8"),
        ("StorageBuffer", "storage", "hvec2", 16, "11161", "storageBuffer16BitAccess"),
        ("ShaderRecordBufferKHR", "storage", "half", 16, "11161", "storageBuffer16BitAccess"),
        ("Uniform", "uniform", "short", 16, "06332", "uniformAndStorageBuffer16BitAccess"),
        ("PushConstant", "push", "half", 16, "06333", "storagePushConstant16"),
        ("PushConstant", "storage", "*{*{half@0}@0}", 16, "11161", "storageBuffer16BitAccess"),
    ]),
    *((sketch("Vertex", f"{side} half v Location 0"),
       ["11162 Variable: 16-bit numbers in interface memory needs storageInputOutput16"])
      for side in ("Input", "Output")),
    (compute("Workgroup {half} w", "Private half p", "TaskPayloadWorkgroupEXT {half} t"), []),
    (compute("PushConstant {byte@0,half@2} p"),
     ["06330 Variable: 8-bit numbers in push memory needs storagePushConstant8",
      "06333 Variable: 16-bit numbers in push memory needs storagePushConstant16"]),
    (compute(f"Uniform {{int@0}} a {slot(0)}", f"Uniform {{int[2:4]@0}} b {slot(1)}"),
     ["08737 Variable: the layout of S2 needs uniformBufferStandardLayout or scalarBlockLayout"]),
    *((compute(
        globals=f"%P = OpTypePointer {storage} <uint> %v = OpVariable %P {storage} <0>",
        code="%r = OpLoad <uint> %v",
      ), ["06372 Variable: the initializer of '' needs shaderZeroInitializeWorkgroupMemory"] * n)
      for storage, n in (("Workgroup", 1), ("Private", 0))),
    # Atomics.
    (atomic("Workgroup", "int", "IAdd"), []),
    *((atomic(storage, type, opcode), [f"{rule} Atomic{opcode}: OpAtomic{opcode} needs {feature}"])
      for storage, type, opcode, rule, feature in [
        ("StorageBuffer", "float", "Load", "06284", "shaderBufferFloat32Atomics"),
        ("StorageBuffer", "float", "Store", "06284", "shaderBufferFloat32Atomics"),
        ("Workgroup", "half", "FAddEXT", "06285", "shaderSharedFloat16AtomicAdd"),
        ("Image", "float", "FMinEXT", "06286", "shaderImageFloat32AtomicMinMax"),
        ("Uniform", "float", "FMaxEXT", "06284", "shaderBufferFloat32AtomicMinMax"),
    ]),
    *((atomic(storage, "long", "IAdd"),
       [INT64, f"{rule} AtomicIAdd: a 64-bit OpAtomicIAdd needs shader{memory}Int64Atomics"])
      for storage, rule, memory in [
        ("Uniform", "06278", "Buffer"), ("Workgroup", "06279", "Shared"),
        ("Image", "06288", "Image"),
    ]),
    # Subgroups and clocks.
    (group("MissKHR", "IAdd", "int", "int", "Reduce"),
     [f"06343 {ADD} needs {stage_of('MISS_BIT_KHR')}"]),
    (group("GLCompute", "IAdd", "double", "double", "Reduce"),
     [FLOAT64, f"06343 {ADD} needs {stage_of('COMPUTE_BIT')}"]),
    (group("GLCompute", "IAdd", "long", "long", "Reduce"),
     [INT64, f"06343 {ADD} needs {stage_of('COMPUTE_BIT')}",
      f"06275 {ADD} on a uint64_t needs shaderSubgroupExtendedTypes"]),
    (group("GLCompute", "AllEqual", "bool", "hvec2"),
     [f"06343 {EQUAL} needs {stage_of('COMPUTE_BIT')}",
      f"06275 {EQUAL} on a float16_t needs shaderSubgroupExtendedTypes"]),
    *((group(model, "QuadSwap", "bool", "bool"), [f"06343 {SWAP} needs {stage_of(flag)}"])
      for model, flag in (("Fragment", "FRAGMENT_BIT"), ("GLCompute", "COMPUTE_BIT"))),
    (group("Vertex", "QuadSwap", "int", "int"),
     [f"06343 {SWAP} needs {stage_of('VERTEX_BIT')}",
      f"06342 {SWAP} needs subgroupQuadOperationsInAllStages"]),
    (compute(code="%a = OpReadClockKHR <uvec2> <3> %b = OpReadClockKHR <uvec2> <1>"),
     ["06267 ReadClockKHR: OpReadClockKHR needs shaderSubgroupClock",
      "06268 ReadClockKHR: OpReadClockKHR needs shaderDeviceClock"]),
    # Modes.
    (compute(modes="LocalSizeId <1> <1> <1>"),
     ["06434 ExecutionModeId: LocalSizeId needs maintenance4"]),
    *((sketch("Vertex", modes=f"Xfb, {mode} 16"),
       [f"{rule} ExecutionMode: the mode {mode} needs shader{mode}Float16"])
      for mode, rule in (("DenormPreserve", "06296"), ("DenormFlushToZero", "06299"),
                         ("SignedZeroInfNanPreserve", "06293"), ("RoundingModeRTE", "06302"),
                         ("RoundingModeRTZ", "06305"))),
    (sketch("Vertex", modes="RoundingModeRTZ 64"),
     ["06307 ExecutionMode: the mode RoundingModeRTZ needs shaderRoundingModeRTZFloat64"]),
    (sketch("Vertex", modes="RoundingModeRTZ 8"),
     ["08737 ExecutionMode: RoundingModeRTZ for 8 bits isn't allowed in Vulkan"]),
    *((sketch("Fragment", modes=mode), [f"{rule} ExecutionMode: {mode} needs shader{feature}"])
      for mode, rule, feature in [
        ("SubgroupUniformControlFlowKHR", "06379", "SubgroupUniformControlFlow"),
        ("MaximallyReconvergesKHR", "08742", "MaximalReconvergence"),
        ("EarlyAndLateFragmentTestsAMD", "06767", "EarlyAndLateFragmentTests"),
    ]),
    # Indices of descriptors, and operands that must be constants or have 32 bits.
    *((indexed(variable, index),
       [f"{rule} AccessChain: an index of 'v' that isn't a constant needs "
        f"shader{kind}ArrayDynamicIndexing"] * (index == "%any"))
      for index in ("%any", "%open", "<1>")
      for variable, kind, rule in [
        ("Uniform {int@0}", "UniformBuffer", "10127"),
        ("UniformConstant Sampler", "SampledImage", "10128"),
        ("UniformConstant texture", "SampledImage", "10128"),
        ("UniformConstant combined", "SampledImage", "10128"),
        ("StorageBuffer {int@0}", "StorageBuffer", "10129"),
        ("UniformConstant image", "StorageImage", "10130"),
        ("UniformConstant attachment", "InputAttachment", "10131"),
        ("UniformConstant texels", "UniformTexelBuffer", "10132"),
        ("UniformConstant storage_texels", "StorageTexelBuffer", "10133"),
    ]),
    *((group("GLCompute", opcode, "int", "int", "%v"),
       [f"06343 GroupNonUniform{opcode}: OpGroupNonUniform{opcode} needs {stage_of('COMPUTE_BIT')}",
        *(f"{rule} GroupNonUniform{opcode}: OpGroupNonUniform{opcode} with an index that isn't a "
          "constant needs subgroupBroadcastDynamicId" for rule in rules)])
      for opcode, rules in (("Broadcast", ["06277"]), ("Shuffle", []), ("RotateKHR", []))),
    (group("GLCompute", "RotateKHR", "int", "int", "%v <1>"),
     [f"06343 GroupNonUniformRotateKHR: OpGroupNonUniformRotateKHR needs {stage_of('COMPUTE_BIT')}",
      "09566 GroupNonUniformRotateKHR: a clustered rotation needs shaderSubgroupRotateClustered"]),
    (compute(code="%r = OpBitReverse <int> <1>"), []),
    (compute(code="%v = OpUndef <short> %r = OpBitReverse <short> %v"),
     ["10824 BitReverse: OpBitReverse on a uint16_t needs maintenance9"]),
    (compute(code="%v = OpUndef <vec2> %r = OpFmaKHR <vec2> %v %v %v"),
     ["10978 FmaKHR: a 32-bit OpFmaKHR needs shaderFmaFloat32"]),
    (compute(code="%r = OpImageFetch <vec4> %i %p ConstOffset %o %s = OpImageGather <vec4> %i %p "
                  "<0> Offset %o"), []),
    (compute(code="%r = OpImageFetch <vec4> %i %p Lod|Offset <0> %o"),
     ["10213 ImageFetch: OpImageFetch with an offset that isn't a constant needs maintenance8"]),
    (compute(f"Uniform {{vec4[:16]@0}} u {slot(0)}"),
     ["11806 Variable: the runtime array in S1 needs shaderUniformBufferUnsizedArray"]),
]  # fmt: skip


@pytest.mark.parametrize(("stage", "expected"), CASES)
def test_what_a_plain_device_lacks(stage, expected):
    assert lacks(stage) == expected


@pytest.mark.parametrize(("type", "count"), [("vec2", 0), ("vec3", 1), ("ivec3", 0)])
def test_a_longer_output_needs_a_feature(type, count):
    vertex = sketch("Vertex", f"Output {type} v Location 1")
    fragment = sketch("Fragment", "Input int lost Location 0", "Input vec2 v Location 1")
    cause = "the input 'v', which is shorter than the vertex stage's output"
    assert lacks(vertex, fragment) == [f"06817 Variable: {cause} needs maintenance4"] * count


def test_a_stage_demands_only_for_its_code_and_its_modes():
    module = spirv.assemble(
        """OpCapability Shader OpMemoryModel Logical GLSL450
        OpEntryPoint Vertex %idle "idle" OpEntryPoint Vertex %busy "busy"
        OpExecutionMode %idle Xfb OpExecutionMode %busy DenormPreserve 32
        %void = OpTypeVoid %action = OpTypeFunction %void %int = OpTypeInt 32 0
        %three = OpConstant %int 3
        %idle = OpFunction %void None %action %1 = OpLabel OpReturn OpFunctionEnd
        %busy = OpFunction %void None %action %2 = OpLabel %3 = OpFunctionCall %void %near
        OpReturn OpFunctionEnd
        %near = OpFunction %void None %action %4 = OpLabel %5 = OpFunctionCall %void %far
        OpReturn OpFunctionEnd
        %far = OpFunction %void None %action %6 = OpLabel %7 = OpReadClockKHR %int %three
        OpReturn OpFunctionEnd""",
        target_env="spv1.3",
    )
    assert lacks((module, "idle")) == []
    assert [line[:5] for line in lacks((module, "busy"))] == ["06297", "06267"]


@pytest.mark.parametrize(
    ("version", "vulkan", "alternatives"),
    [
        ((1, 0), (1, 0), ()),
        *(((1, minor), (1, 1), ()) for minor in (1, 2, 3)),
        ((1, 4), (1, 2), ("VK_KHR_spirv_1_4",)),
        ((1, 5), (1, 2), ()),
        ((1, 6), (1, 3), ()),
    ],
)
def test_each_version_of_spirv_needs_one_of_vulkan(version, vulkan, alternatives):
    stage = sketch("Vertex", version=version)
    needs = spirv.pipeline(stage).needs
    (need,) = needs
    assert (needs.version, need.alternatives) == (vulkan, alternatives)
    assert (need.kind, need.name) == ("version", "{}.{}".format(*vulkan))
    assert lacks(stage, version=vulkan) == []
    assert vulkan == (1, 0) or len(lacks(stage, version=(1, vulkan[1] - 1))) == 1


@pytest.mark.parametrize("version", [(1, 7), (2, 0)])
def test_vulkan_has_no_way_to_some_things(version):
    stages = [
        sketch(model, version=version, capabilities="Kernel") for model in ("Vertex", "Fragment")
    ]
    unsupported = ["SPIR-V {}.{}".format(*version), "the capability Kernel"]
    assert spirv.pipeline(*stages).needs.unsupported == unsupported


def chosen(stage):
    return {
        need.name: need.value or " or ".join(need.alternatives)
        for need in spirv.pipeline(stage).needs
        if need.kind != "limit"
    }


@pytest.mark.parametrize(
    ("version", "declared", "needs"),
    [
        # An extension is preferred to a higher version, and is needless in that version.
        ((1, 0), "SPV_KHR_storage_buffer_storage_class",
         {"1.0": "", "VK_KHR_storage_buffer_storage_class": "Vulkan 1.1"}),
        ((1, 3), "SPV_KHR_storage_buffer_storage_class", {"1.1": ""}),
        # A feature brings its extension, unless it is in the core.
        ((1, 3), "Int8", {"1.1": "", "VK_KHR_shader_float16_int8": "Vulkan 1.2", "shaderInt8": ""}),
        ((1, 5), "Int8", {"1.2": "", "shaderInt8": ""}),
        ((1, 3), "VariablePointers",
         {"1.1": "", "variablePointers": "", "variablePointersStorageBuffer": ""}),
        ((1, 5), "VulkanMemoryModelDeviceScope",
         {"1.2": "", "vulkanMemoryModelDeviceScope": "", "vulkanMemoryModel": ""}),
        # An extension brings those that it depends on.
        ((1, 5), "RayQueryKHR",
         {"1.2": "", "VK_KHR_ray_query": "", "VK_KHR_acceleration_structure": "",
          "VK_KHR_deferred_host_operations": "", "rayQuery": ""}),
        # Flags add up, and a property raises the version, which makes the extension needless.
        ((1, 0), "SPV_KHR_storage_buffer_storage_class GroupNonUniformVote GroupNonUniformBallot",
         {"1.1": "", "subgroupSupportedOperations":
          ("VK_SUBGROUP_FEATURE_VOTE_BIT", "VK_SUBGROUP_FEATURE_BALLOT_BIT")}),
    ],
)  # fmt: skip
def test_the_least_that_meets_all_demands(version, declared, needs):
    names = collections.defaultdict(str)
    for name in declared.split():
        names["extensions" if name.startswith("SPV") else "capabilities"] += f" {name}"
    assert chosen(sketch("Vertex", version=version, **names)) == needs


def test_a_demand_with_one_way_settles_a_demand_with_two():
    blocks = f"Uniform {{int[2:4]@0}} a {slot(0)}", f"StorageBuffer {{vec3[2:12]@0}} b {slot(1)}"
    assert chosen(compute(blocks[0], version=(1, 5))) == {
        "1.2": "",
        "uniformBufferStandardLayout": "scalarBlockLayout",
    }
    assert chosen(compute(*blocks, version=(1, 5))) == {"1.2": "", "scalarBlockLayout": ""}


def test_a_need_names_its_cause():
    needs = spirv.pipeline(compute(capabilities="Int8")).needs
    feature, extension = (
        needs.features["shaderInt8"],
        needs.extensions["VK_KHR_shader_float16_int8"],
    )
    assert (feature.cause, extension.cause) == (
        "the capability Int8, in the compute stage",
        "shaderInt8",
    )
    assert feature.instruction == extension.instruction and "Int8" in str(feature.instruction)
    assert "shaderInt8" in repr(needs)


def limits_of(*stages):
    """Without `max`, and each with the end of its rule."""
    pipeline = spirv.pipeline(*stages)
    rules = {}
    for problem in pipeline.check(Device("D", (1, 4))):
        if " >= " in problem.message:
            rules[problem.message.partition(" needs ")[2].split()[0]] = problem.rule[-5:]
    return {name[3:]: (need.value, rules[name]) for name, need in pipeline.needs.limits.items()}


def test_descriptors_count_in_each_stage_and_in_all():
    kinds = "Sampler combined texture texels image storage_texels attachment"
    variables = [
        f"UniformConstant {kind}[{1 << n}] v{n} {slot(n)}" for n, kind in enumerate(kinds.split())
    ]
    variables += [
        f"Uniform {{vec4@32}}[128] u {slot(0, 2)}",
        f"Buffer {{int@64}}[256] b {slot(1, 1)}",
    ]
    variables += [
        "Output vec4 c Location 0",
        "Output vec4 d Location 3",
        "Output float z BuiltIn FragDepth",
    ]
    vertex = sketch("Vertex", f"UniformConstant Sampler[2] s {slot(9)}", "Output int o Location 0")
    assert limits_of(vertex, sketch("Fragment", *variables)) == {
        "FragmentCombinedOutputResources": (16 + 32 + 256 + 2, "06428"),
        "PerStageDescriptorSamplers": (1 + 2, "03016"),
        "PerStageDescriptorSampledImages": (2 + 4 + 8, "06939"),
        "PerStageDescriptorStorageImages": (16 + 32, "03020"),
        "PerStageDescriptorInputAttachments": (64, "03021"),
        "PerStageDescriptorUniformBuffers": (128, "03017"),
        "PerStageDescriptorStorageBuffers": (256, "03018"),
        "DescriptorSetSamplers": (1 + 2 + 2, "03028"),
        "DescriptorSetSampledImages": (2 + 4 + 8, "03033"),
        "DescriptorSetStorageImages": (16 + 32, "03034"),
        "DescriptorSetInputAttachments": (64, "03035"),
        "DescriptorSetUniformBuffers": (128, "03029"),
        "DescriptorSetStorageBuffers": (256, "03031"),
        "PerStageResources": (510 + 2, "01688"),  # all but the sampler, and two attachments
        "BoundDescriptorSets": (3, "00286"),
        "UniformBufferRange": (48, "00332"),
        "VertexOutputComponents": (4, "06272"),
        "FragmentOutputAttachments": (4, "06272"),
    }


def sides(input, output):
    return f"Input {input} i Location 2", f"Output {output} o Location 4"


def workgroup(kind, rules):
    values = {"WorkGroupSize": (2, 3, 5), "WorkGroupInvocations": 30, "SharedMemorySize": 28}
    return {kind + n: (v, rule) for (n, v), rule in zip(values.items(), rules.split(), strict=True)}


PLACE, SHARED, SIZE = "06272", "Workgroup int[7] w", "LocalSize 2 3 5"
LIMITS = [
    (sketch("Vertex", *sides("mat2", "float[3]"), "Output float[5] c BuiltIn ClipDistance",
            "unused Output float[6] d BuiltIn CullDistance"),
     {"VertexInputAttributes": (4, PLACE), "VertexOutputComponents": (28, PLACE),
      "ClipDistances": (5, "00708")}),
    (sketch("Fragment", "Input float i Location 2", "Input float[6] d BuiltIn CullDistance"),
     {"FragmentInputComponents": (12, PLACE), "CullDistances": (6, "00709")}),
    (sketch("TessellationControl", *sides("float[9]", "float[3]")),
     {"TessellationControlPerVertexInputComponents": (12, PLACE),
      "TessellationControlPerVertexOutputComponents": (20, PLACE),
      "TessellationControlTotalOutputComponents": (3, PLACE),
      "TessellationPatchSize": (3, "00713")}),
    (sketch("TessellationControl", "Output vec2 o Location 1, Patch",
            "Output vec4[3] p BuiltIn Position", "Output float[4] l BuiltIn TessLevelOuter, Patch"),
     {"TessellationControlPerPatchOutputComponents": (8, PLACE),
      "TessellationControlTotalOutputComponents": (2 + 3 * 4, PLACE),
      "TessellationPatchSize": (3, "00713")}),
    (sketch("TessellationEvaluation", modes="OutputVertices 5"),
     {"TessellationPatchSize": (5, "00713")}),
    (sketch("Vertex", "Output float[5] c BuiltIn ClipDistance",
            "Output float[6] d BuiltIn CullDistance"),
     {"ClipDistances": (5, "00708"), "CullDistances": (6, "00709"),
      "CombinedClipAndCullDistances": (11, "00710")}),
    (sketch("Fragment", "Output int[2] m BuiltIn SampleMask", "Output vec4[3] o Location 0"),
     {"SampleMaskWords": (2, "00711"), "FragmentOutputAttachments": (3, PLACE),
      "FragmentCombinedOutputResources": (3, "06428"), "PerStageResources": (3, "01688")}),
    (sketch("TessellationEvaluation", *sides("float[9]", "float")),
     {"TessellationEvaluationInputComponents": (12, PLACE),
      "TessellationEvaluationOutputComponents": (20, PLACE)}),
    (sketch("Geometry", *sides("float[1]", "float"), modes="OutputVertices 7, Invocations 3"),
     {"GeometryInputComponents": (12, PLACE), "GeometryOutputComponents": (20, PLACE),
      "GeometryTotalOutputComponents": (7, PLACE),
      "GeometryOutputVertices": (7, "00714"), "GeometryShaderInvocations": (3, "00715")}),
    (compute(SHARED, "PushConstant {vec2@120} p", modes=SIZE),
     {**workgroup("Compute", "06429 06432 06530"), "PushConstantsSize": (128, "00298")}),
    (sketch("TaskEXT", SHARED, "TaskPayloadWorkgroupEXT vec4 p", modes=SIZE),
     {**workgroup("Task", "07291 07294 08759"), "TaskPayloadSize": (16, "08758"),
      "TaskPayloadAndSharedMemorySize": (44, "08760")}),
    (sketch("MeshEXT", SHARED, *sides("int", "float[7]"),
            modes=f"{SIZE}, OutputVertices 7, OutputPrimitivesEXT 9"),
     {**workgroup("Mesh", "07295 07298 08754"), "MeshOutputComponents": (20, PLACE),
      "MeshOutputVertices": (7, "07115"), "MeshOutputPrimitives": (9, "07116")}),
    (sketch("MeshNV", SHARED, modes=SIZE), {}),
    (compute(SHARED, modes=""), {}),
]  # fmt: skip


@pytest.mark.parametrize(("stage", "limits"), LIMITS)
def test_the_limits_of_each_stage(stage, limits):
    assert limits_of(stage) == limits


def test_a_limit_names_its_cause():
    resources = sketch("Vertex", f"Uniform {{int@0}} u {slot(0)}")
    stages = [resources, *(stage for stage, _ in LIMITS)]
    needs = [need for stage in stages for need in spirv.pipeline(stage).needs.limits.values()]
    assert {need.cause.partition(", in the ")[0] for need in needs} == {
        *(f"its {what}" for what in ("descriptors", "resources", "push constants")),
        *(f"its {what}" for what in ("execution mode", "workgroup size", "workgroup memory")),
        *("the outputs of all its vertices", "its payload and memory", "the length of 'm'"),
        *("its clip and cull distances", "its attachments, storage buffers and storage images"),
        *("the descriptors of all stages", "the set of 'u'", "the size of 'u'", "the size of 'p'"),
        *("the location of 'i'", "the location of 'o'", "the length of 'c'", "the length of 'd'"),
    }


def test_the_layer_knows_each_rule_by_our_name():
    folder = Path(os.environ.get("VK_LAYER_PATH", ""), "../../../lib")
    if not (path := folder / "libVkLayer_khronos_validation.so").exists():
        reference.missing("VK_LAYER_PATH doesn't lead to Khronos's validation layer")
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        known = set(map(bytes.decode, re.findall(rb"VUID-[\w-]+", data)))
    stages = [sketch(model, STORE) for model in ("Vertex", "GLCompute", "MissKHR")]
    stages += [stage for stage, _ in CASES + LIMITS]
    rules = {p.rule for stage in stages for p in spirv.pipeline(stage).check(Device("D", (1, 0)))}
    assert len(rules) > 50
    assert rules - known == set()


def test_a_limit_is_the_largest_of_all_and_blames_what_reaches_it():
    inputs = (
        "Input int a Location 1",
        "Input int b Location 5",
        "Input int c Location 5, Component 1",
    )
    need = spirv.pipeline(sketch("Vertex", *inputs)).needs.limits["maxVertexInputAttributes"]
    assert (need.value, need.cause) == (6, "the location of 'b', in the vertex stage")
    assert str(need.instruction).startswith("%b = ")
    two = compute(modes="LocalSize 8 1 2"), compute(modes="LocalSize 2 4 1")
    need = spirv.pipeline(*two).needs.limits["maxComputeWorkGroupSize"]
    assert (need.value, need.instruction.opname) == ((8, 4, 2), "OpEntryPoint")


@pytest.mark.parametrize("excess", [0, 1])
def test_the_layer_draws_each_line_where_we_do(excess, layer, lavapipe_device):
    most = lavapipe_device.properties
    for stage in (
        compute(f"PushConstant {{int@{most['maxPushConstantsSize'] + 4 * (excess - 1)}}} p"),
        compute(f"Workgroup int[{most['maxComputeSharedMemorySize'] // 4 + excess}] w"),
        compute(modes=f"LocalSize 2 {most['maxComputeWorkGroupInvocations'] // 2 + excess} 1"),
    ):
        pipeline = spirv.pipeline(stage)
        ours = {problem.rule for problem in pipeline.check(lavapipe_device)}
        assert len(ours) == excess
        said = layer(pipeline, spirv.Needs((1, 1)))
        assert ours <= said and bool(said) == bool(excess), layer.report


@pytest.mark.parametrize(
    ("size", "rule"), [("129 1 1", "x-06429"), ("1 129 1", "y-06430"), ("1 1 65", "z-06431")]
)
def test_each_axis_of_a_workgroup_has_its_rule(size, rule):
    limits = {"maxComputeWorkGroupSize": [128, 128, 64], "maxComputeWorkGroupInvocations": 256}
    pipeline = spirv.pipeline(compute(modes=f"LocalSize {size}"))
    (problem,) = pipeline.check(Device("D", (1, 1), properties=limits))
    assert problem.rule == f"VUID-RuntimeSpirv-{rule}"
