"""A Vulkan device with just what some shaders need, which frees all that is made on it."""

from __future__ import annotations

import warnings
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from ..._vulkan.needs import Needs
from ..errors import unsupported
from . import portability
from .adapters import Adapter, choose_adapter, feature_chain
from .loader import vk

# This feature adds no instruction, so a device without it can still run the shader.
PROMISE = "shaderSubgroupUniformControlFlow"
_PROMISE_EXTENSION = "VK_KHR_shader_subgroup_uniform_control_flow"
_MAPPABLE = vk.VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | vk.VK_MEMORY_PROPERTY_HOST_COHERENT_BIT


def choose_memory_type(flags_by_type: list[int], allowed: int, mappable: bool) -> int:
    """The host reads cached memory fastest, and the device its own."""
    needed = _MAPPABLE if mappable else 0
    wanted = (
        vk.VK_MEMORY_PROPERTY_HOST_CACHED_BIT
        if mappable
        else vk.VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT
    )
    usable = [
        index
        for index, flags in enumerate(flags_by_type)
        if allowed >> index & 1 and flags & needed == needed
    ]
    if not usable:
        raise unsupported("the device has no suitable type of memory")
    return min(usable, key=lambda index: not flags_by_type[index] & wanted)


class Gpu(ExitStack):
    """The best device that meets the needs, with a queue of these abilities.

    `wishes` are features and extensions that are enabled where the device has them.
    """

    def __init__(
        self,
        needs: Needs,
        wishes: tuple[str, ...] = (),
        queue_flags: int = vk.VK_QUEUE_COMPUTE_BIT,
    ) -> None:
        super().__init__()
        self.counts: Counter[str] = Counter()
        try:
            self._open(needs, wishes, queue_flags)
        except BaseException:
            self.close()
            raise

    def _open(self, needs: Needs, wishes: tuple[str, ...], queue_flags: int) -> None:
        version = max(needs.version, (1, 1))
        required = {*needs.extensions, *needs.features} - {PROMISE, _PROMISE_EXTENSION}
        instance = self._make_instance(version)
        self.adapter: Adapter = choose_adapter(instance, version, required, queue_flags)
        if _PROMISE_EXTENSION in needs.extensions.keys() - self.adapter.extensions:
            warnings.warn(
                f"the device lacks {_PROMISE_EXTENSION}, "
                "so it doesn't promise what the shader asks",
                stacklevel=1,
            )
        self.enabled = self.adapter.offered(
            {*needs.extensions, *needs.features, *wishes, portability.SUBSET}
            | set(portability.FEATURES)
        )
        extensions = self.enabled & self.adapter.extensions
        self.family = self.adapter.queue_families(queue_flags)[0]
        chain, _ = feature_chain(self.enabled - extensions, extensions, True)
        queues = [vk.VkDeviceQueueCreateInfo(queueFamilyIndex=self.family, pQueuePriorities=[1.0])]
        info = vk.VkDeviceCreateInfo(
            pNext=chain,
            pQueueCreateInfos=queues,
            ppEnabledExtensionNames=sorted(extensions) or None,
        )
        self.device = vk.vkCreateDevice(self.adapter.handle, info, None)
        self.callback(vk.vkDestroyDevice, self.device, None)
        self.command_pool = self.create("CommandPool", queueFamilyIndex=self.family)

    def _make_instance(self, version: tuple[int, int]) -> Any:
        offered = vk.vkEnumerateInstanceExtensionProperties(None)
        lists_all = any(entry.extensionName == portability.ENUMERATION for entry in offered)
        info = vk.VkInstanceCreateInfo(
            flags=vk.VK_INSTANCE_CREATE_ENUMERATE_PORTABILITY_BIT_KHR * lists_all,
            pApplicationInfo=vk.VkApplicationInfo(apiVersion=vk.VK_MAKE_VERSION(*version, 0)),
            ppEnabledExtensionNames=[portability.ENUMERATION] if lists_all else None,
        )
        instance = vk.vkCreateInstance(info, None)
        self.callback(vk.vkDestroyInstance, instance, None)
        return instance

    def require(self, name: str, cause: str) -> None:
        """Of a feature or an extension that was a wish."""
        if name in portability.FEATURES and portability.SUBSET not in self.enabled:
            return  # a complete driver has them all
        if name not in self.enabled:
            raise unsupported(f"{cause} needs {name}, which {self.adapter.name} lacks")

    def count_toward(self, limit: str, cause: str) -> None:
        self.counts[limit] += 1
        self.adapter.require_within(limit, self.counts[limit], cause)

    def create(self, name: str, **fields: Any) -> Any:
        """Calls vkCreate{name}. The object is destroyed with the device."""
        handle = getattr(vk, f"vkCreate{name}")(
            self.device, getattr(vk, f"Vk{name}CreateInfo")(**fields), None
        )
        self.callback(getattr(vk, f"vkDestroy{name}"), self.device, handle, None)
        return handle

    def allocate(self, requirements: Any, mappable: bool) -> Any:
        memory = vk.vkGetPhysicalDeviceMemoryProperties(self.adapter.handle)
        types = [memory.memoryTypes[n] for n in range(memory.memoryTypeCount)]
        flags = [type.propertyFlags for type in types]
        index = choose_memory_type(flags, requirements.memoryTypeBits, mappable)
        size, heap = requirements.size, memory.memoryHeaps[types[index].heapIndex]
        self.count_toward("maxMemoryAllocationCount", "the number of buffers and images")
        self.adapter.require_within("maxMemoryAllocationSize", size, "a resource's size")
        self.adapter.require_within("VkMemoryHeap::size", size, "a resource's size", heap.size)
        info = vk.VkMemoryAllocateInfo(allocationSize=size, memoryTypeIndex=index)
        allocation = vk.vkAllocateMemory(self.device, info, None)
        self.callback(vk.vkFreeMemory, self.device, allocation, None)
        return allocation

    def buffer(self, data: bytes, usage: int) -> tuple[Any, memoryview]:
        """A buffer that holds some bytes, and a view of them."""
        size = max(len(data), 4)
        if "maxBufferSize" in self.adapter.properties:
            self.adapter.require_within("maxBufferSize", size, "a resource's size")
        buffer = self.create("Buffer", size=size, usage=usage)
        memory = self.allocate(vk.vkGetBufferMemoryRequirements(self.device, buffer), mappable=True)
        vk.vkBindBufferMemory(self.device, buffer, memory, 0)
        mapped = memoryview(vk.vkMapMemory(self.device, memory, 0, size, 0))
        mapped[:] = data.ljust(size, b"\0")
        return buffer, mapped[: len(data)]

    @contextmanager
    def commands(self) -> Iterator[Any]:
        """Records and runs commands, and waits until later work and the host see the result."""
        info = vk.VkCommandBufferAllocateInfo(commandPool=self.command_pool, commandBufferCount=1)
        buffers = vk.vkAllocateCommandBuffers(self.device, info)
        vk.vkBeginCommandBuffer(buffers[0], vk.VkCommandBufferBeginInfo())
        yield buffers[0]
        seen = (
            vk.VK_ACCESS_HOST_READ_BIT
            | vk.VK_ACCESS_MEMORY_READ_BIT
            | vk.VK_ACCESS_MEMORY_WRITE_BIT
        )
        barrier = vk.VkMemoryBarrier(
            srcAccessMask=vk.VK_ACCESS_MEMORY_WRITE_BIT, dstAccessMask=seen
        )
        everything = vk.VK_PIPELINE_STAGE_ALL_COMMANDS_BIT
        vk.vkCmdPipelineBarrier(
            buffers[0],
            everything,
            everything | vk.VK_PIPELINE_STAGE_HOST_BIT,
            0,
            1,
            [barrier],
            0,
            None,
            0,
            None,
        )
        vk.vkEndCommandBuffer(buffers[0])
        queue = vk.vkGetDeviceQueue(self.device, self.family, 0)
        vk.vkQueueSubmit(
            queue, 1, [vk.VkSubmitInfo(pCommandBuffers=[buffers[0]])], vk.VK_NULL_HANDLE
        )
        vk.vkQueueWaitIdle(queue)
        vk.vkFreeCommandBuffers(self.device, self.command_pool, 1, buffers)
