"""Images, texel buffers and samplers on a driver, each checked against the device first."""

from __future__ import annotations

from typing import Any

from ...enums import Dim
from ..errors import unsupported
from .device import Gpu
from .loader import vk
from .samplers import MIRROR_CLAMP_TO_EDGE, SamplerState
from .textures import Texture

MIRROR_CLAMP = "VK_KHR_sampler_mirror_clamp_to_edge"
ANY_DEPTH = "VK_EXT_depth_range_unrestricted"
_TRANSFERS = vk.VK_IMAGE_USAGE_TRANSFER_SRC_BIT | vk.VK_IMAGE_USAGE_TRANSFER_DST_BIT
_STAGING = vk.VK_BUFFER_USAGE_TRANSFER_SRC_BIT | vk.VK_BUFFER_USAGE_TRANSFER_DST_BIT
_AXES: dict[int, str] = {Dim.Dim1D: "1D", Dim.Dim2D: "2D", Dim.Dim3D: "3D", Dim.Cube: "2D"}


def make_sampler(gpu: Gpu, state: SamplerState, label: str) -> Any:
    if MIRROR_CLAMP_TO_EDGE in state.address_modes:
        gpu.require(MIRROR_CLAMP, f"the address mode of {label}")
    if state.comparison is not None:
        gpu.require("mutableComparisonSamplers", f"the depth comparison of {label}")
    if state.lod_bias:
        gpu.require("samplerMipLodBias", cause := f"the lod_bias of {label}")
        gpu.adapter.require_within("maxSamplerLodBias", abs(state.lod_bias), f"the size of {cause}")
    gpu.count_toward("maxSamplerAllocationCount", "the number of samplers")
    (magnify, minify, mipmap), (u, v, w) = state.filters, state.address_modes
    return gpu.create(
        "Sampler", magFilter=magnify, minFilter=minify, mipmapMode=mipmap,
        addressModeU=u, addressModeV=v, addressModeW=w,
        mipLodBias=state.lod_bias, minLod=state.min_lod, maxLod=state.max_lod,
        compareEnable=state.comparison is not None, compareOp=state.comparison,
        borderColor=getattr(vk, f"VK_BORDER_COLOR_{state.border}"),
    )  # fmt: skip


def _require_format(gpu: Gpu, texture: Texture, features: list[str]) -> None:
    name = texture.format_name
    properties = vk.vkGetPhysicalDeviceFormatProperties(gpu.adapter.handle, getattr(vk, name))
    is_buffer = texture.info.dim == Dim.Buffer
    offered = properties.bufferFeatures if is_buffer else properties.optimalTilingFeatures
    for feature in features:
        if not offered & getattr(vk, flag := f"VK_FORMAT_FEATURE_{feature}_BIT"):
            raise unsupported(
                f"{texture.label} needs {flag} for {name}, which {gpu.adapter.name} lacks"
            )


class TexelBuffer:
    def __init__(self, gpu: Gpu, texture: Texture, is_storage: bool) -> None:
        kind = "STORAGE_TEXEL_BUFFER" if is_storage else "UNIFORM_TEXEL_BUFFER"
        _require_format(gpu, texture, [kind] + [f"{kind}_ATOMIC"] * texture.has_atomics)
        length = texture.size[0]
        gpu.adapter.require_within(
            "maxTexelBufferElements", length, f"the length of {texture.label}"
        )
        buffer, self.mapped = gpu.buffer(texture.data, getattr(vk, f"VK_BUFFER_USAGE_{kind}_BIT"))
        format, size = getattr(vk, texture.format_name), length * texture.texel_size
        self.view = gpu.create("BufferView", buffer=buffer, format=format, range=size)

    def read_back(self) -> bytes:
        return bytes(self.mapped)


class DriverImage:
    def __init__(self, gpu: Gpu, texture: Texture, is_storage: bool) -> None:
        self.gpu, self.texture = gpu, texture
        self.aspect = (
            vk.VK_IMAGE_ASPECT_DEPTH_BIT if texture.is_depth else vk.VK_IMAGE_ASPECT_COLOR_BIT
        )
        usage = vk.VK_IMAGE_USAGE_STORAGE_BIT if is_storage else vk.VK_IMAGE_USAGE_SAMPLED_BIT
        # In the order of vkGetPhysicalDeviceImageFormatProperties's parameters.
        kind = {
            "format": getattr(vk, texture.format_name),
            "imageType": getattr(vk, f"VK_IMAGE_TYPE_{_AXES[texture.info.dim]}"),
            "tiling": vk.VK_IMAGE_TILING_OPTIMAL,
            "usage": usage | _TRANSFERS,
            "flags": vk.VK_IMAGE_CREATE_CUBE_COMPATIBLE_BIT * (texture.info.dim == Dim.Cube),
        }
        self._check_features(is_storage)
        self._check_size(kind)
        self.image = gpu.create(
            "Image", **kind, extent=self._extent(0), mipLevels=texture.levels,
            arrayLayers=texture.layers, samples=1,
        )  # fmt: skip
        requirements = vk.vkGetImageMemoryRequirements(gpu.device, self.image)
        memory = gpu.allocate(requirements, mappable=False)
        vk.vkBindImageMemory(gpu.device, self.image, memory, 0)
        self.view = self._make_view(kind["format"])
        self.buffer, self.mapped = gpu.buffer(texture.data, _STAGING)
        self._upload()

    def _check_features(self, is_storage: bool) -> None:
        gpu, texture = self.gpu, self.texture
        features = ["STORAGE_IMAGE" if is_storage else "SAMPLED_IMAGE"]
        features += ["STORAGE_IMAGE_ATOMIC"] * texture.has_atomics
        features += ["SAMPLED_IMAGE_FILTER_LINEAR"] * texture.is_filtered
        _require_format(gpu, texture, features)
        if texture.exceeds_depth_range:
            gpu.require(ANY_DEPTH, f"a depth outside 0 to 1 in {texture.label}")
        if texture.info.dim == Dim.Cube and texture.info.arrayed:
            gpu.require("imageCubeArray", texture.label)

    def _check_size(self, kind: dict[str, int]) -> None:
        """The device has limits for all images, and may have tighter ones for a format."""
        adapter, texture = self.gpu.adapter, self.texture
        label, dim = texture.label, texture.info.dim
        limit = "maxImageDimension" + ("Cube" if dim == Dim.Cube else _AXES[dim])
        adapter.require_within(limit, max(texture.size), f"the longest side of {label}")
        adapter.require_within("maxImageArrayLayers", texture.layers, f"the layer count of {label}")
        try:
            most = vk.vkGetPhysicalDeviceImageFormatProperties(adapter.handle, *kind.values())
        except vk.VkErrorFormatNotSupported:
            raise unsupported(
                f"{adapter.name} has no image like {label} in {texture.format_name}"
            ) from None
        for limit, value, allowed, what in (
            ("maxExtent", texture.size[0], most.maxExtent.width, "width"),
            ("maxExtent", texture.size[1], most.maxExtent.height, "height"),
            ("maxExtent", texture.size[2], most.maxExtent.depth, "depth"),
            ("maxMipLevels", texture.levels, most.maxMipLevels, "level count"),
            ("maxArrayLayers", texture.layers, most.maxArrayLayers, "layer count"),
            ("maxResourceSize", len(texture.data), most.maxResourceSize, "size"),
        ):
            cause = f"in {texture.format_name}, the {what} of {label}"
            adapter.require_within(limit, value, cause, allowed)

    def _make_view(self, format: int) -> Any:
        info, layers = self.texture.info, self.texture.layers
        shape = "CUBE" if info.dim == Dim.Cube else _AXES[info.dim]
        shape += "_ARRAY" * info.arrayed
        return self.gpu.create(
            "ImageView",
            image=self.image,
            viewType=getattr(vk, f"VK_IMAGE_VIEW_TYPE_{shape}"),
            format=format,
            subresourceRange=self._range(6 if shape == "CUBE" else layers),
        )

    def _range(self, layers: int) -> Any:
        return vk.VkImageSubresourceRange(self.aspect, 0, self.texture.levels, 0, layers)

    def _upload(self) -> None:
        barrier = vk.VkImageMemoryBarrier(
            dstAccessMask=vk.VK_ACCESS_TRANSFER_WRITE_BIT,
            newLayout=vk.VK_IMAGE_LAYOUT_GENERAL,
            image=self.image,
            subresourceRange=self._range(self.texture.layers),
        )
        stages = vk.VK_PIPELINE_STAGE_TOP_OF_PIPE_BIT, vk.VK_PIPELINE_STAGE_TRANSFER_BIT
        with self.gpu.commands() as commands:
            vk.vkCmdPipelineBarrier(commands, *stages, 0, 0, None, 0, None, 1, [barrier])
            vk.vkCmdCopyBufferToImage(
                commands, self.buffer, self.image, vk.VK_IMAGE_LAYOUT_GENERAL, *self._regions()
            )

    def _extent(self, level: int) -> Any:
        return vk.VkExtent3D(*(max(length >> level, 1) for length in self.texture.size))

    def _regions(self) -> tuple[int, list[Any]]:
        regions, layers = [], self.texture.layers
        for level, offset in enumerate(self.texture.level_offsets()):
            part = vk.VkImageSubresourceLayers(self.aspect, level, 0, layers)
            extent = self._extent(level)
            regions.append(
                vk.VkBufferImageCopy(bufferOffset=offset, imageSubresource=part, imageExtent=extent)
            )
        return len(regions), regions

    def read_back(self) -> bytes:
        with self.gpu.commands() as commands:
            vk.vkCmdCopyImageToBuffer(
                commands, self.image, vk.VK_IMAGE_LAYOUT_GENERAL, self.buffer, *self._regions()
            )
        return bytes(self.mapped)
