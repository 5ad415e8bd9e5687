"""Drivers that offer only a subset of Vulkan, such as MoltenVK."""

from __future__ import annotations

import ctypes

from .loader import vk

# Such a driver is hidden from an instance without the first, and its device must have the second.
ENUMERATION = "VK_KHR_portability_enumeration"
SUBSET = "VK_KHR_portability_subset"
# In the order of the struct's members.
FEATURES = (
    "constantAlphaColorBlendFactors", "events", "imageViewFormatReinterpretation",
    "imageViewFormatSwizzle", "imageView2DOn3DImage", "multisampleArrayImage",
    "mutableComparisonSamplers", "pointPolygons", "samplerMipLodBias", "separateStencilMaskRef",
    "shaderSampleRateInterpolationFunctions", "tessellationIsolines", "tessellationPointMode",
    "triangleFans", "vertexAttributeAccessBeyondStride",
)  # fmt: skip


class SubsetFeatures(ctypes.Structure):
    """VkPhysicalDevicePortabilitySubsetFeaturesKHR, which the `vulkan` package can't make."""

    _fields_ = (
        ("sType", ctypes.c_int32),
        ("pNext", ctypes.c_void_p),
        *((name, ctypes.c_uint32) for name in FEATURES),
    )

    def __init__(self, **features: bool) -> None:
        kind = vk.VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PORTABILITY_SUBSET_FEATURES_KHR
        super().__init__(sType=kind, **features)
