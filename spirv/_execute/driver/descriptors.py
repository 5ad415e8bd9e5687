"""A pipeline's layout on a driver, and descriptor sets that hold the caller's resources."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from functools import partial
from typing import Any

from ..._reflect.reflection import Binding
from ..._reflect.vulkan_enums import DescriptorType
from ..._vulkan.layouts import PipelineBinding
from ..._vulkan.pipelines import Pipeline
from ...enums import Dim
from ..buffers import BoundBuffer
from ..resources import BUFFERS, Resources, slot_of
from .device import Gpu, vk

_BUFFER_USAGE = vk.VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | vk.VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT
_STORAGE_IMAGES = (DescriptorType.STORAGE_IMAGE, DescriptorType.STORAGE_TEXEL_BUFFER)


def make_layout(
    gpu: Gpu, pipeline: Pipeline, bindings: list[PipelineBinding]
) -> tuple[Any, list[Any]]:
    """A pipeline layout, and the layouts of its sets."""
    sets = []
    for number in range(max((binding.set + 1 for binding in bindings), default=0)):
        own = [
            vk.VkDescriptorSetLayoutBinding(b.binding, b.descriptor_type, b.count or 1, b.stages)
            for b in bindings
            if b.set == number
        ]
        sets.append(gpu.create("DescriptorSetLayout", pBindings=own or None))
    ranges = [vk.VkPushConstantRange(*own) for own in pipeline.push_constant_ranges]
    return gpu.create(
        "PipelineLayout", pSetLayouts=sets or None, pPushConstantRanges=ranges or None
    ), sets


class Descriptors:
    def __init__(self, gpu: Gpu, pipeline: Pipeline, resources: Resources) -> None:
        self.gpu, self.pipeline, self.resources = gpu, pipeline, resources
        self.read_backs: list[Callable[[], None]] = []
        self.buffers: list[tuple[BoundBuffer, memoryview]] = []
        contents = {binding: self._content(binding) for binding in pipeline.bindings}
        bindings = [
            b._replace(count=b.count or max(map(len, own.values()), default=1))
            for b, own in contents.items()
        ]
        self.layout, layouts = make_layout(gpu, pipeline, bindings)
        self.sets: Any = []
        if not layouts:
            return
        sizes: Counter[int] = Counter()
        for binding in bindings:
            sizes[binding.descriptor_type] += binding.count or 1
        pool = gpu.create(
            "DescriptorPool",
            maxSets=len(layouts),
            pPoolSizes=[vk.VkDescriptorPoolSize(*size) for size in sizes.items()],
        )
        self.sets = vk.vkAllocateDescriptorSets(
            gpu.device, vk.VkDescriptorSetAllocateInfo(descriptorPool=pool, pSetLayouts=layouts)
        )
        for binding, content in contents.items():
            for field, items in content.items():
                items += items[-1:] * ((binding.count or 0) - len(items))
                write = vk.VkWriteDescriptorSet(
                    dstSet=self.sets[binding.set],
                    dstBinding=binding.binding,
                    descriptorCount=len(items),
                    descriptorType=binding.descriptor_type,
                    **{field: items},
                )
                vk.vkUpdateDescriptorSets(gpu.device, 1, [write], 0, None)

    def _content(self, slot: PipelineBinding) -> dict[str, list[Any]]:
        """The field of a VkWriteDescriptorSet. It is empty for what is listed but not used."""
        users = [b for b in self.resources.used if slot_of(b) == (slot.set, slot.binding)]
        if not users:
            return {}
        elements, writes = (
            self.resources.bound.get(slot_of(users[0]), []),
            any(b.writes for b in users),
        )
        if slot.descriptor_type in BUFFERS:
            return {"pBufferInfo": [self._buffer(element, writes) for element in elements]}
        return self._images(slot, next((b for b in users if b.image), users[0]), elements, writes)

    def _buffer(self, element: BoundBuffer, writes: bool) -> Any:
        buffer, mapped = self.gpu.buffer(element.data, _BUFFER_USAGE)
        self.buffers.append((element, mapped))
        if writes:
            self.read_backs.append(
                partial(memoryview(element.data).__setitem__, slice(None), mapped)
            )
        return vk.VkDescriptorBufferInfo(buffer, 0, max(len(mapped), 4))

    def _images(
        self, slot: PipelineBinding, binding: Binding, elements: list[Any], writes: bool
    ) -> dict[str, list[Any]]:
        from .images import DriverImage, make_sampler

        info, views = binding.image, []
        for element in elements if info else ():
            assert info is not None
            image = DriverImage(self.gpu, element, info, slot.descriptor_type in _STORAGE_IMAGES)
            views.append(image.view)
            self.read_backs += [image.read_back] * writes
        if info and info.dim == Dim.Buffer:
            return {"pTexelBufferView": views}
        compares = any(
            b.image and b.image.depth == 1 for b in ([binding] if info else self.resources.used)
        )
        samplers = [
            make_sampler(self.gpu, own, compares) for own in self.resources.samplers_of(binding)
        ]
        return {
            "pImageInfo": [
                vk.VkDescriptorImageInfo(
                    samplers[min(at, len(samplers) - 1)], view, vk.VK_IMAGE_LAYOUT_GENERAL
                )
                for at, view in enumerate(views or [None] * len(samplers))
            ]
        }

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

    def read_back(self) -> None:
        for copy in self.read_backs:
            copy()
