"""A pipeline's layout on a driver, and descriptor sets that hold the caller's resources."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

from ..._reflect.vulkan_enums import DescriptorType
from ..._vulkan.layouts import PipelineBinding
from ..._vulkan.limits import limit_demands, pool_sizes
from ..._vulkan.pipelines import Pipeline
from ...enums import Dim
from ..errors import unsupported
from .device import Gpu
from .images import ANY_DEPTH, MIRROR_CLAMP, DriverImage, TexelBuffer, make_sampler
from .loader import vk
from .samplers import SamplerState
from .slots import BufferRange, Contents, Slot

# What some resources need, and what keeps an access out of bounds inside its resource.
WISHES = (
    ANY_DEPTH,
    MIRROR_CLAMP,
    "imageCubeArray",
    "robustBufferAccess",
    "VK_EXT_image_robustness",
    "robustImageAccess",
)
_BUFFER_USAGE = vk.VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | vk.VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT
_STORAGE_IMAGES = (DescriptorType.STORAGE_IMAGE, DescriptorType.STORAGE_TEXEL_BUFFER)


def make_layout(
    gpu: Gpu, pipeline: Pipeline, bindings: list[PipelineBinding]
) -> tuple[Any, list[Any]]:
    """A pipeline layout, and the layouts of its sets."""
    sets = []
    for number in range(max((binding.set + 1 for binding in bindings), default=0)):
        members = [
            vk.VkDescriptorSetLayoutBinding(b.binding, b.descriptor_type, b.count or 1, b.stages)
            for b in bindings
            if b.set == number
        ]
        sets.append(gpu.create("DescriptorSetLayout", pBindings=members or None))
    ranges = [vk.VkPushConstantRange(*span) for span in pipeline.push_constant_ranges]
    return gpu.create(
        "PipelineLayout", pSetLayouts=sets or None, pPushConstantRanges=ranges or None
    ), sets


def _check_layout(gpu: Gpu, pipeline: Pipeline, bindings: list[PipelineBinding]) -> None:
    """Only now is the length of each array of descriptors known."""
    gpu.adapter.require_properties([*pipeline._demands, *limit_demands(pipeline._stages, bindings)])
    for number in {binding.set for binding in bindings}:
        count = pool_sizes([binding for binding in bindings if binding.set == number]).total()
        cause = f"the number of descriptors in set {number}"
        gpu.adapter.require_within("maxPerSetDescriptors", count, cause)


class Descriptors:
    def __init__(self, gpu: Gpu, pipeline: Pipeline, slots: list[Slot]) -> None:
        self.gpu, self.pipeline = gpu, pipeline
        self.buffers: dict[Contents, tuple[Any, memoryview]] = {}
        self._samplers: dict[SamplerState, Any] = {}
        bindings = [slot.binding._replace(count=slot.count) for slot in slots]
        _check_layout(gpu, pipeline, bindings)
        self.layout, layouts = make_layout(gpu, pipeline, bindings)
        self.sets = self._allocate(layouts, bindings) if layouts else []
        self._readers = [self._fill(slot) for slot in slots]

    def _allocate(self, layouts: list[Any], bindings: list[PipelineBinding]) -> Any:
        sizes = [vk.VkDescriptorPoolSize(*size) for size in pool_sizes(bindings).items()]
        pool = self.gpu.create("DescriptorPool", maxSets=len(layouts), pPoolSizes=sizes)
        info = vk.VkDescriptorSetAllocateInfo(descriptorPool=pool, pSetLayouts=layouts)
        return vk.vkAllocateDescriptorSets(self.gpu.device, info)

    def _fill(self, slot: Slot) -> list[Callable[[], bytes]]:
        """Gives what reads each element back, if the shader may write them."""
        is_storage = slot.binding.descriptor_type in _STORAGE_IMAGES
        readers: list[Callable[[], bytes]] = []
        if slot.buffers:
            buffers = [self._buffer(slot, part) for part in slot.buffers]
            self._write(slot, "pBufferInfo", [info for info, _ in buffers])
            readers += [partial(bytes, mapped) for _, mapped in buffers]
        elif slot.textures and slot.textures[0].info.dim == Dim.Buffer:
            texels = [TexelBuffer(self.gpu, texture, is_storage) for texture in slot.textures]
            self._write(slot, "pTexelBufferView", [buffer.view for buffer in texels])
            readers += [buffer.read_back for buffer in texels]
        elif slot.textures or slot.binding.descriptor_type == DescriptorType.SAMPLER:
            images = [DriverImage(self.gpu, texture, is_storage) for texture in slot.textures]
            views = _padded([image.view for image in images] or [None], slot.count)
            samplers = [self._sampler(slot, state) for state in slot.samplers] or [None]
            infos = [
                vk.VkDescriptorImageInfo(sampler, view, vk.VK_IMAGE_LAYOUT_GENERAL)
                for sampler, view in zip(_padded(samplers, slot.count), views, strict=True)
            ]
            self._write(slot, "pImageInfo", infos)
            readers += [image.read_back for image in images]
        return readers if slot.is_written else []

    def _buffer(self, slot: Slot, part: BufferRange) -> tuple[Any, memoryview]:
        contents, offset, size = part
        adapter = self.gpu.adapter
        is_uniform = slot.binding.descriptor_type == DescriptorType.UNIFORM_BUFFER
        kind = "Uniform" if is_uniform else "Storage"
        adapter.require_within(f"max{kind}BufferRange", size, f"the size of {slot.label}")
        limit = f"min{kind}BufferOffsetAlignment"
        if offset % adapter.properties[limit]:
            raise unsupported(
                f"{slot.label} starts {offset:,} bytes into the views that it overlaps, but "
                f"the {limit} of {adapter.name} is {adapter.properties[limit]}"
            )
        if contents not in self.buffers:
            self.buffers[contents] = self.gpu.buffer(contents.data, _BUFFER_USAGE)
        buffer, mapped = self.buffers[contents]
        # A range can't be empty, but one byte holds no element either.
        return vk.VkDescriptorBufferInfo(buffer, offset, size or 1), mapped[offset : offset + size]

    def _sampler(self, slot: Slot, state: SamplerState) -> Any:
        if state not in self._samplers:
            self._samplers[state] = make_sampler(self.gpu, state, slot.label)
        return self._samplers[state]

    def _write(self, slot: Slot, field: str, items: list[Any]) -> None:
        write = vk.VkWriteDescriptorSet(
            dstSet=self.sets[slot.binding.set],
            dstBinding=slot.binding.binding,
            descriptorCount=slot.count,
            descriptorType=slot.binding.descriptor_type,
            **{field: _padded(items, slot.count)},
        )
        vk.vkUpdateDescriptorSets(self.gpu.device, 1, [write], 0, None)

    def bind(self, commands: Any, point: int, push: bytes) -> None:
        if len(self.sets):
            vk.vkCmdBindDescriptorSets(
                commands, point, self.layout, 0, len(self.sets), self.sets, 0, None
            )
        for stages, offset, size in self.pipeline.push_constant_ranges:
            data = push[offset : offset + size].ljust(size, b"\0")
            vk.vkCmdPushConstants(
                commands, self.layout, stages, offset, size, vk.ffi.from_buffer(data)
            )

    def read_back(self) -> list[list[bytes]]:
        """For each slot, the contents of its elements; nothing if it isn't written."""
        return [[read() for read in readers] for readers in self._readers]


def _padded(items: list[Any], count: int) -> list[Any]:
    return items + items[-1:] * (count - len(items))
