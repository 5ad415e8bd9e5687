"""A Vulkan device with just what some shaders need, which frees all that is made on it."""

from __future__ import annotations

import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from ..._spirv import Error
from ..._vulkan.needs import Needs
from ..._vulkan.registry import HOMES
from ..errors import unsupported

try:
    import vulkan as vk
except (ImportError, OSError) as error:
    raise Error(
        f'engine="vulkan" needs `pip install spirv[vulkan]` and a Vulkan loader: {error}'
    ) from None

__all__ = ["Gpu", "vk"]

_CORE_FEATURES = "VkPhysicalDeviceFeatures"
# These features add no instruction, so a device without one can still run the shader.
_PROMISES = ("shaderSubgroupUniformControlFlow",)
_PREFERRED = (vk.VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU, vk.VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU)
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


def _extensions_of(adapter: Any) -> set[str]:
    return {own.extensionName for own in vk.vkEnumerateDeviceExtensionProperties(adapter, None)}


def _feature_chain(features: set[str], value: bool) -> tuple[Any, dict[str, Any]]:
    """A VkPhysicalDeviceFeatures2, and the struct that holds each feature."""
    members: dict[str, dict[str, bool]] = {_CORE_FEATURES: {}}
    for name in sorted(features):
        members.setdefault(HOMES[name][0], {})[HOMES[name][1]] = value
    structs, link = {}, None
    for struct, values in reversed(members.items()):
        make = next(
            filter(None, (getattr(vk, struct + end, None) for end in ("", "KHR", "EXT"))), None
        )
        if make is None:
            raise unsupported(f"the vulkan package doesn't know the feature {next(iter(values))}")
        if struct == _CORE_FEATURES:
            link = vk.VkPhysicalDeviceFeatures2(pNext=link, features=make(**values))
            structs[struct] = link.features
        else:
            link = structs[struct] = make(pNext=link, **values)
    return link, {name: structs[HOMES[name][0]] for name in features}


class Gpu(ExitStack):
    """The best device that meets the needs, with a queue of these abilities."""

    def __init__(
        self,
        needs: Needs,
        more_features: tuple[str, ...] = (),
        queue_flags: int = vk.VK_QUEUE_COMPUTE_BIT,
    ) -> None:
        super().__init__()
        try:
            self._open(needs, {*needs.features, *more_features}, queue_flags)
        except BaseException:
            self.close()
            raise

    def _open(self, needs: Needs, features: set[str], queue_flags: int) -> None:
        version = vk.VK_MAKE_VERSION(*max(needs.version, (1, 1)), 0)
        info = vk.VkInstanceCreateInfo(pApplicationInfo=vk.VkApplicationInfo(apiVersion=version))
        self.instance = vk.vkCreateInstance(info, None)
        self.callback(vk.vkDestroyInstance, self.instance, None)
        promised = {HOMES[name][3][0]: name for name in _PROMISES}
        extensions = set(needs.extensions)
        wanted = extensions - promised.keys(), features - set(_PROMISES)
        self.adapter, self.family = self._choose_adapter(version, *wanted, queue_flags)
        for extension in extensions - _extensions_of(self.adapter):
            warnings.warn(
                f"the device lacks {extension}, so it doesn't promise what the shader asks",
                stacklevel=1,
            )
            extensions.remove(extension)
            features.discard(promised[extension])
        chain, _ = _feature_chain(features, True)
        queues = [vk.VkDeviceQueueCreateInfo(queueFamilyIndex=self.family, pQueuePriorities=[1.0])]
        info = vk.VkDeviceCreateInfo(
            pNext=chain,
            pQueueCreateInfos=queues,
            ppEnabledExtensionNames=sorted(extensions) or None,
        )
        self.device = vk.vkCreateDevice(self.adapter, info, None)
        self.callback(vk.vkDestroyDevice, self.device, None)
        memory = vk.vkGetPhysicalDeviceMemoryProperties(self.adapter)
        self.memory_flags = [
            memory.memoryTypes[n].propertyFlags for n in range(memory.memoryTypeCount)
        ]
        self.command_pool = self.create("CommandPool", queueFamilyIndex=self.family)

    def _choose_adapter(
        self, version: int, extensions: set[str], features: set[str], queue_flags: int
    ) -> tuple[Any, int]:
        adapters = [
            (a, vk.vkGetPhysicalDeviceProperties(a))
            for a in vk.vkEnumeratePhysicalDevices(self.instance)
        ]
        adapters.sort(key=lambda pair: (*_PREFERRED, pair[1].deviceType).index(pair[1].deviceType))
        reasons = []
        for adapter, properties in adapters:
            queues = vk.vkGetPhysicalDeviceQueueFamilyProperties(adapter)
            families = [
                n for n, queue in enumerate(queues) if queue.queueFlags & queue_flags == queue_flags
            ]
            lacking = extensions - _extensions_of(adapter)
            if properties.apiVersion < version or not families:
                lacking = {"the Vulkan version" if families else "a suitable queue"}
            if not lacking:
                chain, holders = _feature_chain(features, False)
                vk.vkGetPhysicalDeviceFeatures2(adapter, chain)
                lacking = {name for name in features if not getattr(holders[name], HOMES[name][1])}
            if not lacking:
                return adapter, families[0]
            reasons.append(f"{properties.deviceName} lacks {', '.join(sorted(lacking))}")
        raise unsupported("; ".join(reasons) or "there is no Vulkan device")

    def create(self, name: str, **fields: Any) -> Any:
        """Calls vkCreate{name}. The object is destroyed with the device."""
        handle = getattr(vk, f"vkCreate{name}")(
            self.device, getattr(vk, f"Vk{name}CreateInfo")(**fields), None
        )
        self.callback(getattr(vk, f"vkDestroy{name}"), self.device, handle, None)
        return handle

    def allocate(self, requirements: Any, mappable: bool) -> Any:
        index = choose_memory_type(self.memory_flags, requirements.memoryTypeBits, mappable)
        info = vk.VkMemoryAllocateInfo(allocationSize=requirements.size, memoryTypeIndex=index)
        memory = vk.vkAllocateMemory(self.device, info, None)
        self.callback(vk.vkFreeMemory, self.device, memory, None)
        return memory

    def buffer(self, data: Any, usage: int) -> tuple[Any, memoryview]:
        """A buffer that holds some bytes, and a view of them."""
        size = max(len(data), 4)
        buffer = self.create("Buffer", size=size, usage=usage)
        memory = self.allocate(vk.vkGetBufferMemoryRequirements(self.device, buffer), mappable=True)
        vk.vkBindBufferMemory(self.device, buffer, memory, 0)
        mapped = memoryview(vk.vkMapMemory(self.device, memory, 0, size, 0))[: len(data)]
        mapped[:] = data
        return buffer, mapped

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
