"""One dispatch of a compute shader on a driver."""

from __future__ import annotations

import struct
from typing import Any

from ..._analysis.types import FLOAT, scalar_size
from ..._module.module import Module
from ..._spirv import Error, opcodes_of, require_sound
from ..._vulkan.pipelines import Pipeline
from ..._vulkan.stages import Stage
from ...enums import ExecutionMode, Op, StorageClass
from ..errors import unsupported
from ..resources import Resources
from .descriptors import WISHES, Descriptors
from .device import PROMISE, Gpu
from .isolation import isolated
from .loader import vk
from .offsets import check_offsets
from .slots import Slot, fill_slots, store_results

_MEMORY_ACCESSES = (
    *opcodes_of("atomic"),
    *(op for op in Op if any(verb in op.name for verb in ("Load", "Store", "CopyMemory"))),
)
# The validation layer wants these for any variable that a module declares, even if it is unused
# or a BufferBlock.
_DECLARATION_WISHES = (
    "uniformAndStorageBuffer16BitAccess",
    "VK_KHR_8bit_storage",
    "uniformAndStorageBuffer8BitAccess",
    "VK_KHR_zero_initialize_workgroup_memory",
    "shaderZeroInitializeWorkgroupMemory",
)
_REQUIRE_FULL_SUBGROUPS = 2  # a flag of a stage, for which the vulkan package has no value
_NO_ADDRESSES = "a driver chooses device addresses itself, so those need the built-in engine"


def _code(gpu: Gpu, module: Module) -> bytes:
    """A module may not ask for a promise that the device doesn't make."""
    requests = (
        "SPV_KHR_subgroup_uniform_control_flow",
        ExecutionMode.SubgroupUniformControlFlowKHR,
    )
    dropped = {
        declaration.offset
        for declaration in module.find(Op.OpExtension, Op.OpExecutionMode)
        if declaration.operands[declaration.opcode == Op.OpExecutionMode] in requests
    }
    if not dropped or PROMISE in gpu.enabled:
        return module.words.tobytes()
    kept = (instruction.words for instruction in module if instruction.offset not in dropped)
    return b"".join([module.words[:5], *kept])


def stage_info(gpu: Gpu, stage: Stage, values: dict[int, float]) -> Any:
    """A VkPipelineShaderStageCreateInfo."""
    data, entries = b"", []
    constants = {constant.spec_id: constant for constant in stage.reflection.spec_constants}
    for constant in constants.values():
        if constant.spec_id in values:
            value, size = stage.module.constant(constant.id, values), scalar_size(constant.type)
            entries.append(vk.VkSpecializationMapEntry(constant.spec_id, len(data), size))
            is_float = constant.type.opcode == FLOAT
            data += (
                struct.pack({2: "<e", 4: "<f", 8: "<d"}[size], value)
                if is_float
                else (value % 256**size).to_bytes(size, "little")
            )
    info = (
        vk.VkSpecializationInfo(
            pMapEntries=entries, dataSize=len(data), pData=vk.ffi.from_buffer(data)
        )
        if data
        else None
    )
    code = _code(gpu, stage.module)
    shader = gpu.create("ShaderModule", codeSize=len(code), pCode=code)
    is_full = stage.flag == vk.VK_SHADER_STAGE_COMPUTE_BIT and "computeFullSubgroups" in gpu.enabled
    return vk.VkPipelineShaderStageCreateInfo(
        flags=_REQUIRE_FULL_SUBGROUPS * is_full,
        stage=stage.flag,
        module=shader,
        pName=stage.entry.name,
        pSpecializationInfo=info,
    )


def make_compute_pipeline(gpu: Gpu, stage: Stage, layout: Any, values: dict[int, float]) -> Any:
    program = stage_info(gpu, stage, values)  # it owns memory that the next struct points to
    info = vk.VkComputePipelineCreateInfo(stage=program, layout=layout)
    handle = vk.vkCreateComputePipelines(gpu.device, vk.VK_NULL_HANDLE, 1, [info], None)[0]
    gpu.callback(vk.vkDestroyPipeline, gpu.device, handle, None)
    return handle


def submit(
    descriptors: Descriptors, handle: Any, groups: tuple[int, ...], push: bytes
) -> list[list[bytes]]:
    with descriptors.gpu.commands() as commands:
        vk.vkCmdBindPipeline(commands, vk.VK_PIPELINE_BIND_POINT_COMPUTE, handle)
        descriptors.bind(commands, vk.VK_PIPELINE_BIND_POINT_COMPUTE, push)
        vk.vkCmdDispatch(commands, *groups)
    return descriptors.read_back()


def dispatch(
    stage: Stage,
    resources: Resources,
    groups: tuple[int, ...],
    push: bytes,
    values: dict[int, float],
) -> None:
    """Leaves the results in the resources."""
    require_sound(stage.module)
    pipeline = Pipeline([stage])
    for problem in pipeline.problems:
        if problem.severity == "error":
            raise Error(str(problem))
    for cause in pipeline.needs.unsupported:
        raise unsupported(f"Vulkan doesn't allow {cause}")
    _refuse_empty_sizes(stage, values)
    if "bufferDeviceAddress" in pipeline.needs.features:
        _refuse_addresses(stage, resources)
    slots = fill_slots(pipeline, resources, values)
    store_results(slots, isolated(_execute, pipeline, slots, groups, push, values), resources)


def _refuse_empty_sizes(stage: Stage, values: dict[int, float]) -> None:
    """A valid module may be invalid once it is specialized."""
    if 0 in (size := stage.entry.workgroup_size or ()):
        raise unsupported(f"Vulkan doesn't allow a workgroup of the size {size}")
    for array in stage.module.find(Op.OpTypeArray):
        try:
            length = stage.module.constant(array.operands[1], values)
        except Error:  # only a device knows some lengths, such as a cooperative matrix's
            continue
        if length < 1:
            raise unsupported(f"Vulkan doesn't allow an array of the length {length}", array)


def _refuse_addresses(stage: Stage, resources: Resources) -> None:
    """No address that the caller knows is valid on the device."""
    if any(isinstance(key, int) for key in resources.given):
        raise unsupported(_NO_ADDRESSES)
    module = stage.module
    for access in stage.find(*_MEMORY_ACCESSES):
        # A store's second operand is the value, which may be a reference that nothing follows.
        pointers = access.operands[: 2 if "CopyMemory" in access.opname else 1]
        for definition in map(module.definition, pointers):
            type = module.type(definition.type_id) if definition and definition.type_id else None
            if type and type.storage_class == StorageClass.PhysicalStorageBuffer:
                raise unsupported(f"the shader follows a buffer reference: {_NO_ADDRESSES}", access)


def _refuse_partial_subgroups(gpu: Gpu, stage: Stage) -> None:
    size, lanes = stage.entry.workgroup_size, gpu.adapter.properties["subgroupSize"]
    if size and size[0] % lanes and stage.module.find(Op.OpTypeCooperativeMatrixKHR):
        raise unsupported(
            f"cooperative matrices need whole subgroups, but the workgroup's width is {size[0]} "
            f"and a subgroup of {gpu.adapter.name} has {lanes} invocations"
        )


def _execute(
    pipeline: Pipeline,
    slots: list[Slot],
    groups: tuple[int, ...],
    push: bytes,
    values: dict[int, float],
) -> list[list[bytes]]:
    (stage,) = pipeline._stages
    try:
        with Gpu(pipeline.needs, WISHES + _DECLARATION_WISHES) as gpu:
            for axis, count, most in zip(
                "xyz", groups, gpu.adapter.properties["maxComputeWorkGroupCount"], strict=True
            ):
                cause = f"the number of groups along {axis}"
                gpu.adapter.require_within("maxComputeWorkGroupCount", count, cause, most)
            _refuse_partial_subgroups(gpu, stage)
            check_offsets(gpu.adapter, stage, values)
            descriptors = Descriptors(gpu, pipeline, slots)
            handle = make_compute_pipeline(gpu, stage, descriptors.layout, values)
            return submit(descriptors, handle, groups, push)
    except (vk.VkError, vk.VkException) as error:
        raise Error(f"the Vulkan driver failed with {type(error).__name__}") from None
