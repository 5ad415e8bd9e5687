"""The limits that a pipeline comes up against, and the values that every device reaches."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterator
from typing import Any

from .._reflect.vulkan_enums import DescriptorType as D
from ..enums import BuiltIn, ExecutionMode, ExecutionModel, StorageClass
from .demands import RUNTIME, Demand, Way
from .layouts import PipelineBinding
from .matching import cells_of
from .stages import S, Stage, layout_rule

_LAYOUT = "VUID-VkPipelineLayoutCreateInfo-"
_LOCATIONS = RUNTIME + "Location-06272"

# From the table "Required Limits": what Vulkan 1.0 guarantees, and what later versions raise.
MINIMUMS: dict[str, dict[str, Any]] = {
    "1.0": {
        "maxUniformBufferRange": 16384, "maxPushConstantsSize": 128, "maxBoundDescriptorSets": 4,
        "maxPerStageDescriptorSamplers": 16, "maxPerStageDescriptorUniformBuffers": 12,
        "maxPerStageDescriptorStorageBuffers": 4, "maxPerStageDescriptorSampledImages": 16,
        "maxPerStageDescriptorStorageImages": 4, "maxPerStageDescriptorInputAttachments": 4,
        "maxPerStageResources": 128, "maxDescriptorSetSamplers": 96,
        "maxDescriptorSetUniformBuffers": 72, "maxDescriptorSetStorageBuffers": 24,
        "maxDescriptorSetSampledImages": 96, "maxDescriptorSetStorageImages": 24,
        "maxDescriptorSetInputAttachments": 4, "maxVertexInputAttributes": 16,
        "maxVertexOutputComponents": 64, "maxFragmentInputComponents": 64,
        "maxFragmentOutputAttachments": 4, "maxComputeSharedMemorySize": 16384,
        "maxComputeWorkGroupInvocations": 128, "maxComputeWorkGroupSize": [128, 128, 64],
        "maxFragmentCombinedOutputResources": 4, "maxSampleMaskWords": 1,
        # These count where the device has the feature that they belong to.
        "maxTessellationPatchSize": 32, "maxTessellationControlPerVertexInputComponents": 64,
        "maxTessellationControlPerVertexOutputComponents": 64,
        "maxTessellationEvaluationInputComponents": 64,
        "maxTessellationEvaluationOutputComponents": 64, "maxGeometryShaderInvocations": 32,
        "maxGeometryInputComponents": 64, "maxGeometryOutputComponents": 64,
        "maxGeometryOutputVertices": 256, "maxClipDistances": 8, "maxCullDistances": 8,
        "maxTaskWorkGroupInvocations": 128, "maxTaskWorkGroupSize": [128, 128, 128],
        "maxTaskSharedMemorySize": 32768, "maxTaskPayloadSize": 16384,
        "maxMeshWorkGroupInvocations": 128, "maxMeshWorkGroupSize": [128, 128, 128],
        "maxMeshSharedMemorySize": 28672, "maxMeshOutputVertices": 256,
        "maxMeshOutputPrimitives": 256, "maxMeshOutputComponents": 128,
        "maxGeometryTotalOutputComponents": 1024, "maxCombinedClipAndCullDistances": 8,
        "maxTessellationControlPerPatchOutputComponents": 120,
        "maxTessellationControlTotalOutputComponents": 2048,
        "maxTaskPayloadAndSharedMemorySize": 32768, "maxMeshPayloadAndSharedMemorySize": 28672,
    },
    "1.1": {
        "subgroupSupportedStages": ["VK_SHADER_STAGE_COMPUTE_BIT"],
        "subgroupSupportedOperations": ["VK_SUBGROUP_FEATURE_BASIC_BIT"],
    },
    "1.4": {
        "maxUniformBufferRange": 65536, "maxPushConstantsSize": 256, "maxBoundDescriptorSets": 7,
        "maxPerStageDescriptorUniformBuffers": 15, "maxPerStageResources": 200,
        "maxDescriptorSetUniformBuffers": 90, "maxDescriptorSetStorageBuffers": 96,
        "maxDescriptorSetStorageImages": 144, "maxComputeWorkGroupInvocations": 256,
        "maxComputeWorkGroupSize": [256, 256, 64], "maxFragmentCombinedOutputResources": 16,
        "shaderSignedZeroInfNanPreserveFloat16": True,
        "shaderSignedZeroInfNanPreserveFloat32": True,
    },
}  # fmt: skip

# The descriptors that count toward each pair of limits, and their VUIDs for a stage and for all.
_DESCRIPTOR_CLASSES = {
    "Samplers": ((D.SAMPLER, D.COMBINED_IMAGE_SAMPLER), "03016", "03028"),
    "UniformBuffers": ((D.UNIFORM_BUFFER,), "03017", "03029"),
    "StorageBuffers": ((D.STORAGE_BUFFER,), "03018", "03031"),
    "SampledImages": (
        (D.COMBINED_IMAGE_SAMPLER, D.SAMPLED_IMAGE, D.UNIFORM_TEXEL_BUFFER),
        "06939",
        "03033",
    ),
    "StorageImages": ((D.STORAGE_IMAGE, D.STORAGE_TEXEL_BUFFER), "03020", "03034"),
    "InputAttachments": ((D.INPUT_ATTACHMENT,), "03021", "03035"),
}
# The limits on a stage's inputs and on its outputs. Those on components count four to a location.
_INTERFACE_LIMITS = {
    S.VERTEX: ("maxVertexInputAttributes", "maxVertexOutputComponents"),
    S.TESSELLATION_CONTROL: (
        "maxTessellationControlPerVertexInputComponents",
        "maxTessellationControlPerVertexOutputComponents",
    ),
    S.TESSELLATION_EVALUATION: (
        "maxTessellationEvaluationInputComponents",
        "maxTessellationEvaluationOutputComponents",
    ),
    S.GEOMETRY: ("maxGeometryInputComponents", "maxGeometryOutputComponents"),
    S.MESH_EXT: ("", "maxMeshOutputComponents"),
    S.FRAGMENT: ("maxFragmentInputComponents", "maxFragmentOutputAttachments"),
}
# The word in a limit's name, and the VUIDs of each axis, the invocations and the memory.
_WORKGROUP_LIMITS: dict[int | None, tuple[str, ...]] = {
    ExecutionModel.GLCompute: ("Compute", "x-06429 y-06430 z-06431", "x-06432", "Workgroup-06530"),
    ExecutionModel.TaskEXT: (
        "Task",
        "TaskEXT-07291 TaskEXT-07292 TaskEXT-07293",
        "TaskEXT-07294",
        "maxTaskSharedMemorySize-08759",
    ),
    ExecutionModel.MeshEXT: (
        "Mesh",
        "MeshEXT-07295 MeshEXT-07296 MeshEXT-07297",
        "MeshEXT-07298",
        "maxMeshSharedMemorySize-08754",
    ),
}
_STAGE_RULE = "VUID-VkPipelineShaderStageCreateInfo-"
_MODE_LIMITS: dict[tuple[int | None, int], tuple[str, str]] = {
    (ExecutionModel.Geometry, ExecutionMode.OutputVertices): (
        "maxGeometryOutputVertices",
        _STAGE_RULE + "stage-00714",
    ),
    (ExecutionModel.Geometry, ExecutionMode.Invocations): (
        "maxGeometryShaderInvocations",
        _STAGE_RULE + "stage-00715",
    ),
    (ExecutionModel.TessellationControl, ExecutionMode.OutputVertices): (
        "maxTessellationPatchSize",
        _STAGE_RULE + "stage-00713",
    ),
    (ExecutionModel.TessellationEvaluation, ExecutionMode.OutputVertices): (
        "maxTessellationPatchSize",
        _STAGE_RULE + "stage-00713",
    ),
    (ExecutionModel.MeshEXT, ExecutionMode.OutputVertices): (
        "maxMeshOutputVertices",
        RUNTIME + "MeshEXT-07115",
    ),
    (ExecutionModel.MeshEXT, ExecutionMode.OutputPrimitivesEXT): (
        "maxMeshOutputPrimitives",
        RUNTIME + "MeshEXT-07116",
    ),
}
_PAYLOAD_RULES = {"Task": "08760", "Mesh": "08755"}
_TOTAL_OUTPUTS = {
    S.TESSELLATION_CONTROL: "maxTessellationControlTotalOutputComponents",
    S.GEOMETRY: "maxGeometryTotalOutputComponents",
}
_BUILT_IN_LENGTHS: dict[int | None, tuple[str, str]] = {
    BuiltIn.ClipDistance: ("maxClipDistances", _STAGE_RULE + "maxClipDistances-00708"),
    BuiltIn.CullDistance: ("maxCullDistances", _STAGE_RULE + "maxCullDistances-00709"),
    BuiltIn.SampleMask: ("maxSampleMaskWords", _STAGE_RULE + "maxSampleMaskWords-00711"),
}

# A limit, the value that it must reach, its VUID, the cause, and the id to blame if there is one.
Reached = Iterator[tuple[str, Any, str | tuple[str, ...], str, int | None]]


def limit_demands(stages: list[Stage], bindings: list[PipelineBinding]) -> Iterator[Demand]:
    for stage in stages:
        visible = [binding for binding in bindings if binding.stages & stage.flag]
        reached = [
            *_resources(stage, visible),
            *_interface(stage),
            *_total_output(stage),
            *_workgroups(stage),
        ]
        if stage is stages[0]:
            reached += _all_descriptors(bindings)
        for limit, value, rule, cause, id in reached:
            if value:
                blamed = stage.declaration if id is None else stage.module.definition(id)
                yield Demand((Way("limit", limit, value),), rule, cause, stage, blamed)


def pool_sizes(bindings: list[PipelineBinding]) -> Counter[D]:
    """An array whose length the host chooses counts as one."""
    sizes: Counter[D] = Counter()
    for binding in bindings:
        sizes[binding.descriptor_type] += binding.count or 1
    return sizes


def _all_descriptors(bindings: list[PipelineBinding]) -> Reached:
    sizes = pool_sizes(bindings)
    for name, (kinds, _, number) in _DESCRIPTOR_CLASSES.items():
        count = sum(sizes[kind] for kind in kinds)
        yield (
            f"maxDescriptorSet{name}",
            count,
            f"{_LAYOUT}descriptorType-{number}",
            "the descriptors of all stages",
            None,
        )


def _resources(stage: Stage, bindings: list[PipelineBinding]) -> Reached:
    sizes = pool_sizes(bindings)
    for name, (kinds, number, _) in _DESCRIPTOR_CLASSES.items():
        count = sum(sizes[kind] for kind in kinds)
        yield (
            f"maxPerStageDescriptor{name}",
            count,
            f"{_LAYOUT}descriptorType-{number}",
            "its descriptors",
            None,
        )
    attachments = 0
    if stage.flag == S.FRAGMENT:
        attachments = len({cell // 4 for v in stage.entry.outputs for cell in cells_of(v)})
        stored = sizes[D.STORAGE_BUFFER] + sizes[D.STORAGE_IMAGE] + sizes[D.STORAGE_TEXEL_BUFFER]
        cause = "its attachments, storage buffers and storage images"
        rule = RUNTIME + "Location-06428"
        yield "maxFragmentCombinedOutputResources", attachments + stored, rule, cause, None
    total = sizes.total() - sizes[D.SAMPLER] + attachments
    yield (
        "maxPerStageResources",
        total,
        layout_rule(stage, "01688", "01687", "03428"),
        "its resources",
        None,
    )
    for binding in stage.bindings:
        name = repr(binding.name or binding.type_name)
        yield (
            "maxBoundDescriptorSets",
            (binding.set or 0) + 1,
            _LAYOUT + "setLayoutCount-00286",
            f"the set of {name}",
            binding.id,
        )
        if binding.descriptor_type == D.UNIFORM_BUFFER:
            rule = "VUID-VkWriteDescriptorSet-descriptorType-00332"
            yield "maxUniformBufferRange", binding.size, rule, f"the size of {name}", binding.id
    for block in stage.push_constants:
        yield (
            "maxPushConstantsSize",
            block.offset + block.size,
            "VUID-VkPushConstantRange-size-00298",
            "its push constants",
            block.id,
        )


def _interface(stage: Stage) -> Reached:
    sides = stage.entry.inputs, stage.entry.outputs
    for limit, variables in zip(_INTERFACE_LIMITS.get(stage.flag, ()), sides, strict=False):
        for v in variables:
            if v.location is not None and limit:
                end = (v.location + v.locations) * (4 if limit.endswith("Components") else 1)
                name = limit.replace("PerVertexOutput", "PerPatchOutput") if v.patch else limit
                yield name, end, _LOCATIONS, f"the location of {v.name!r}", v.id
            elif v.built_in in _BUILT_IN_LENGTHS and v.used:
                name, rule = _BUILT_IN_LENGTHS[v.built_in]
                yield name, v.type.count, rule, f"the length of {v.name!r}", v.id
        lengths = {v.built_in: v.type.count or 0 for v in variables if v.used}
        clip, cull = lengths.get(BuiltIn.ClipDistance), lengths.get(BuiltIn.CullDistance)
        if clip and cull:
            name = "maxCombinedClipAndCullDistances"
            yield (
                name,
                clip + cull,
                f"{_STAGE_RULE}{name}-00710",
                "its clip and cull distances",
                None,
            )


def _total_output(stage: Stage) -> Reached:
    """A built-in counts if it is used, but the tessellation levels never do."""
    if stage.flag in _TOTAL_OUTPUTS:
        (vertices,) = stage.entry.execution_modes.get(ExecutionMode.OutputVertices, (1,))
        total = sum(
            (len(cells_of(v)) or (v.type.count or 1) * (v.used and not v.patch))
            * (1 if v.patch else vertices)
            for v in stage.entry.outputs
        )
        yield _TOTAL_OUTPUTS[stage.flag], total, _LOCATIONS, "the outputs of all its vertices", None


def _workgroups(stage: Stage) -> Reached:
    entry = stage.entry
    for mode, operands in entry.execution_modes.items():
        if (entry.stage, mode) in _MODE_LIMITS:
            limit, rule = _MODE_LIMITS[entry.stage, mode]
            yield limit, operands[0], rule, "its execution mode", None
    if entry.stage not in _WORKGROUP_LIMITS or entry.workgroup_size is None:
        return
    kind, size, invocations, memory = _WORKGROUP_LIMITS[entry.stage]
    yield (
        f"max{kind}WorkGroupSize",
        entry.workgroup_size,
        tuple(RUNTIME + axis for axis in size.split()),
        "its workgroup size",
        None,
    )
    yield (
        f"max{kind}WorkGroupInvocations",
        math.prod(entry.workgroup_size),
        RUNTIME + invocations,
        "its workgroup size",
        None,
    )
    yield (
        f"max{kind}SharedMemorySize",
        entry.workgroup_memory,
        RUNTIME + memory,
        "its workgroup memory",
        None,
    )
    for v in entry.variables:
        if v.storage_class == StorageClass.TaskPayloadWorkgroupEXT:
            yield (
                "maxTaskPayloadSize",
                v.size,
                RUNTIME + "maxTaskPayloadSize-08758",
                f"the size of {v.name!r}",
                v.id,
            )
            if kind in _PAYLOAD_RULES and entry.workgroup_memory:
                name = f"max{kind}PayloadAndSharedMemorySize"
                rule, cause = f"{RUNTIME}{name}-{_PAYLOAD_RULES[kind]}", "its payload and memory"
                yield name, v.size + entry.workgroup_memory, rule, cause, v.id
