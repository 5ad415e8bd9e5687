"""One dispatch of a compute shader on a driver."""

from __future__ import annotations

import struct
from typing import Any

from ..._analysis.types import FLOAT, scalar_size
from ..._spirv import Error, require_sound
from ..._vulkan.pipelines import Pipeline
from ..._vulkan.stages import Stage
from ..errors import unsupported
from ..resources import Resources
from .descriptors import Descriptors
from .device import Gpu, vk


def stage_info(gpu: Gpu, stage: Stage, values: dict[int, float]) -> Any:
    """A VkPipelineShaderStageCreateInfo."""
    data, entries = b"", []
    for own in {
        constant.spec_id: constant for constant in stage.reflection.spec_constants
    }.values():
        if own.spec_id in values:
            value, size = stage.module.constant(own.id, values), scalar_size(own.type)
            entries.append(vk.VkSpecializationMapEntry(own.spec_id, len(data), size))
            is_float = own.type.opcode == FLOAT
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
    code = stage.module.words.tobytes()
    shader = gpu.create("ShaderModule", codeSize=len(code), pCode=code)
    return vk.VkPipelineShaderStageCreateInfo(
        stage=stage.flag, module=shader, pName=stage.entry.name, pSpecializationInfo=info
    )


def make_compute_pipeline(gpu: Gpu, stage: Stage, layout: Any, values: dict[int, float]) -> Any:
    program = stage_info(gpu, stage, values)  # it owns memory that the next struct points to
    info = vk.VkComputePipelineCreateInfo(stage=program, layout=layout)
    handle = vk.vkCreateComputePipelines(gpu.device, vk.VK_NULL_HANDLE, 1, [info], None)[0]
    gpu.callback(vk.vkDestroyPipeline, gpu.device, handle, None)
    return handle


def submit(descriptors: Descriptors, handle: Any, groups: tuple[int, ...], push: bytes) -> None:
    with descriptors.gpu.commands() as commands:
        vk.vkCmdBindPipeline(commands, vk.VK_PIPELINE_BIND_POINT_COMPUTE, handle)
        descriptors.bind(commands, vk.VK_PIPELINE_BIND_POINT_COMPUTE, push)
        vk.vkCmdDispatch(commands, *groups)
    descriptors.read_back()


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
    if "bufferDeviceAddress" in pipeline.needs.features and any(
        isinstance(key, int) for key in resources.given
    ):
        raise unsupported(
            "a driver chooses device addresses itself, so those need the built-in engine"
        )
    for problem in pipeline.problems:
        if problem.severity == "error":
            raise Error(str(problem))
    for cause in pipeline.needs.unsupported:
        raise unsupported(f"Vulkan doesn't allow {cause}")
    try:
        with Gpu(pipeline.needs, more_features=("robustBufferAccess",)) as gpu:
            _check_limits(gpu, pipeline, groups)
            descriptors = Descriptors(gpu, pipeline, resources)
            submit(
                descriptors,
                make_compute_pipeline(gpu, stage, descriptors.layout, values),
                groups,
                push,
            )
    except vk.VkError as error:
        raise Error(f"the Vulkan driver failed with {type(error).__name__}") from None


def _check_limits(gpu: Gpu, pipeline: Pipeline, groups: tuple[int, ...]) -> None:
    properties = vk.vkGetPhysicalDeviceProperties(gpu.adapter)
    wanted = {name: need.value for name, need in pipeline.needs.limits.items()}
    for name, value in (wanted | {"maxComputeWorkGroupCount": groups}).items():
        own = getattr(properties.limits, name)
        pairs = zip(value, own, strict=True) if isinstance(value, tuple) else [(value, own)]
        if any(needed > offered for needed, offered in pairs):
            raise unsupported(f"{value} is past the limit {name} of {properties.deviceName}")
