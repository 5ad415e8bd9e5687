"""Adapter: what a physical device offers, and the choice of one."""

from __future__ import annotations

from functools import cached_property
from typing import Any

from ..._vulkan.demands import Demand
from ..._vulkan.devices import Device
from ..._vulkan.registry import HOMES, RENAMED, Version
from ..errors import unsupported
from .loader import vk
from .portability import SubsetFeatures

_CORE_FEATURES = "VkPhysicalDeviceFeatures"
_SUBSET_FEATURES = "VkPhysicalDevicePortabilitySubsetFeaturesKHR"
_FEATURES_1_2 = "VkPhysicalDeviceVulkan12Features"
_PREFERRED = (vk.VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU, vk.VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU)
# The version or the extension that brings each struct of properties.
_PROPERTY_STRUCTS = {
    "VkPhysicalDeviceSubgroupProperties": ((1, 1), ""),
    "VkPhysicalDeviceMaintenance3Properties": ((1, 1), ""),
    "VkPhysicalDeviceFloatControlsProperties": ((1, 2), "VK_KHR_shader_float_controls"),
    "VkPhysicalDeviceMaintenance4Properties": ((1, 3), "VK_KHR_maintenance4"),
}
_FLAG_PREFIXES = {
    "subgroupSupportedOperations": "VK_SUBGROUP_FEATURE_",
    "subgroupSupportedStages": "VK_SHADER_STAGE_",
}
# The vulkan package is older than these structs' promotion.
_EARLIER_NAMES = {
    "VkPhysicalDeviceComputeShaderDerivativesFeaturesKHR": (
        "VkPhysicalDeviceComputeShaderDerivativesFeaturesNV"
    )
}


def feature_chain(
    features: set[str], extensions: set[str], value: bool
) -> tuple[Any, dict[str, Any]]:
    """A VkPhysicalDeviceFeatures2, and the struct that holds each feature."""
    homes = {name: HOMES[name][0] for name in features}
    if _FEATURES_1_2 in homes.values():
        # That struct can't be chained with those that it absorbed, and must agree with extensions.
        homes |= {name: _FEATURES_1_2 for name in features if HOMES[name][2] == (1, 2)}
        if "VK_KHR_sampler_mirror_clamp_to_edge" in extensions:
            homes["samplerMirrorClampToEdge"] = _FEATURES_1_2
    members: dict[str, dict[str, bool]] = {_CORE_FEATURES: {}}
    for name in sorted(homes):
        members.setdefault(homes[name], {})[HOMES[name][1]] = value
    structs: dict[str, Any] = {}
    link = None
    if subset := members.pop(_SUBSET_FEATURES, None):
        structs[_SUBSET_FEATURES] = SubsetFeatures(**subset)
        link = vk.ffi.from_buffer(structs[_SUBSET_FEATURES])
    for struct, values in reversed(members.items()):
        names = (struct, f"{struct}KHR", f"{struct}EXT", _EARLIER_NAMES.get(struct, struct))
        make = next(filter(None, (getattr(vk, name, None) for name in names)), None)
        if make is None:
            raise unsupported(f"the vulkan package doesn't know the feature {next(iter(values))}")
        if struct == _CORE_FEATURES:
            link = vk.VkPhysicalDeviceFeatures2(pNext=link, features=make(**values))
            structs[struct] = link.features
        else:
            link = structs[struct] = make(pNext=link, **values)
    return link, {name: structs[homes[name]] for name in features}


def _members(struct: Any) -> dict[str, Any]:
    """Copies, which outlast the struct."""
    return {
        name: list(getattr(struct, name)) if field.type.kind == "array" else getattr(struct, name)
        for name, field in vk.ffi.typeof(struct).fields
        if name not in ("sType", "pNext")
    }


class Adapter:
    """`version` is the lower of the device's and the instance's."""

    def __init__(self, handle: Any, instance_version: Version) -> None:
        self.handle = handle
        self._basics = basics = vk.vkGetPhysicalDeviceProperties(handle)
        self.name: str = basics.deviceName
        self.rank = (*_PREFERRED, basics.deviceType).index(basics.deviceType)
        version = vk.VK_VERSION_MAJOR(basics.apiVersion), vk.VK_VERSION_MINOR(basics.apiVersion)
        self.version: Version = min(version, instance_version)
        listed = vk.vkEnumerateDeviceExtensionProperties(handle, None)
        self.extensions: set[str] = {entry.extensionName for entry in listed}

    def queue_families(self, flags: int) -> list[int]:
        families = vk.vkGetPhysicalDeviceQueueFamilyProperties(self.handle)
        return [n for n, family in enumerate(families) if family.queueFlags & flags == flags]

    def offered(self, names: set[str]) -> set[str]:
        """Those of some extensions and features that it has."""
        known = {name for name in names & HOMES.keys() if self._knows(*HOMES[name][2:])}
        chain, holders = feature_chain(known, set(), False)
        vk.vkGetPhysicalDeviceFeatures2(self.handle, chain)
        features = {name for name in known if getattr(holders[name], HOMES[name][1])}
        return features | names & self.extensions

    def _knows(self, core: Version | None, extensions: tuple[str, ...]) -> bool:
        is_core = core is not None and core <= self.version
        return is_core or not self.extensions.isdisjoint(extensions)

    @cached_property
    def properties(self) -> dict[str, Any]:
        """With the limits, as in `Device.properties`."""
        found = _members(self._basics.limits)
        for name, (core, extension) in _PROPERTY_STRUCTS.items():
            if self._knows(core, (extension,)):
                struct = getattr(vk, name)()
                chain = vk.VkPhysicalDeviceProperties2(pNext=struct)
                vk.vkGetPhysicalDeviceProperties2(self.handle, chain)
                for member, value in _members(struct).items():
                    found[RENAMED.get((name, member), member)] = value
        for name, prefix in _FLAG_PREFIXES.items():
            found[name] = [
                flag
                for flag, bit in vars(vk).items()
                if flag.startswith(prefix) and "_BIT" in flag and (bit or 0) & found[name]
            ]
        return found

    def require_within(self, limit: str, value: float, cause: str, most: int | None = None) -> None:
        """`most` is the limit's value, where that isn't one of the properties."""
        allowed = self.properties[limit] if most is None else most
        if not value <= allowed:
            raise unsupported(
                f"{cause} is {value:,}, past the limit {limit} of {self.name}, which is {allowed:,}"
            )

    def require_properties(self, demands: list[Demand]) -> None:
        """The demands for limits and properties. The choice of the adapter has met the others."""
        device = Device(self.name, self.version, properties=self.properties)
        for demand in demands:
            ways = demand.ways
            is_ours = ways and all(way.kind in ("limit", "property") for way in ways)
            if not is_ours or any(map(device._offers, ways)):
                continue
            lack = f"which {self.name} lacks"
            if ways[0].kind == "limit":
                lack = f"but the limit of {self.name} is {self.properties.get(ways[0].name)}"
            needed = " or ".join(map(str, ways))
            raise unsupported(
                f"in {demand.stage}, {demand.cause} needs {needed}, {lack}", demand.instruction
            )


def choose_adapter(instance: Any, version: Version, names: set[str], queue_flags: int) -> Adapter:
    """The best that has these extensions and features."""
    adapters = [Adapter(handle, version) for handle in vk.vkEnumeratePhysicalDevices(instance)]
    reasons = []
    for adapter in sorted(adapters, key=lambda adapter: adapter.rank):
        if adapter.version < version:
            lacking = {"Vulkan {}.{}".format(*version)}
        elif not adapter.queue_families(queue_flags):
            lacking = {"a suitable queue"}
        else:
            lacking = names - adapter.offered(names)
        if not lacking:
            return adapter
        reasons.append(f"{adapter.name} lacks {', '.join(sorted(lacking))}")
    raise unsupported("; ".join(reasons) or "there is no Vulkan device")
