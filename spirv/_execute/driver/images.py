"""Images, texel buffers and samplers on a driver, from their form in the built-in engine."""

from __future__ import annotations

from typing import Any

import numpy

from ..._analysis.types import ImageInfo
from ..._spirv import TEXEL_KINDS, decode_texels, encode_texels, image_format
from ..._support.escaping import label
from ...enums import Dim, ImageFormat
from ..errors import unsupported
from ..images import BoundImage, Sampler
from .device import Gpu, vk

_ENDINGS = {value: name.replace("FLOAT", "SFLOAT") for name, value in TEXEL_KINDS.items()}
_PACKED_FORMATS: dict[int, int] = {
    ImageFormat.R11fG11fB10f: vk.VK_FORMAT_B10G11R11_UFLOAT_PACK32,
    ImageFormat.Rgb10A2: vk.VK_FORMAT_A2B10G10R10_UNORM_PACK32,
    ImageFormat.Rgb10a2ui: vk.VK_FORMAT_A2B10G10R10_UINT_PACK32,
}
_TRANSFERS = vk.VK_IMAGE_USAGE_TRANSFER_SRC_BIT | vk.VK_IMAGE_USAGE_TRANSFER_DST_BIT
_BORDERS = {
    (0, 0, 0, 0): vk.VK_BORDER_COLOR_FLOAT_TRANSPARENT_BLACK,
    (0, 0, 0, 1): vk.VK_BORDER_COLOR_FLOAT_OPAQUE_BLACK,
    (1, 1, 1, 1): vk.VK_BORDER_COLOR_FLOAT_OPAQUE_WHITE,
}


def make_sampler(gpu: Gpu, sampler: Sampler, compares: bool) -> Any:
    fields = sampler._memory()
    if fields["border"] not in _BORDERS:
        raise unsupported("on a driver, a border is transparent black, black or white")
    u, v, w = fields["address_modes"]
    return gpu.create(
        "Sampler", magFilter=fields["mag_filter"], minFilter=fields["min_filter"],
        mipmapMode=fields["mipmap_mode"], addressModeU=u, addressModeV=v, addressModeW=w,
        mipLodBias=fields["lod_bias"], minLod=fields["min_lod"],
        maxLod=min(fields["max_lod"], 1000), compareEnable=compares,
        compareOp=fields["compare"], borderColor=_BORDERS[fields["border"]],
    )  # fmt: skip


class DriverImage:
    """It has the format that the shader declares, or else 32 bits for each channel."""

    def __init__(self, gpu: Gpu, bound: BoundImage, info: ImageInfo, is_storage: bool) -> None:
        if info.multisampled:
            raise unsupported(f"a driver can't be given the samples of {bound.label}")
        self.gpu, self.bound, self.image = gpu, bound, None
        self._choose_format(info)
        given = bound.data.reshape(-1, bound.fields["channels"])[:, : self.channels]
        texels = numpy.zeros((len(given), self.channels), given.dtype)
        texels[:, 3:], texels[:, : given.shape[1]] = 1, given
        encode_texels(self.texel_format, texels, stored := bytearray(len(texels) * self.texel_size))
        usage = vk.VK_BUFFER_USAGE_TRANSFER_SRC_BIT | vk.VK_BUFFER_USAGE_TRANSFER_DST_BIT
        if info.dim == Dim.Buffer:
            usage = (
                vk.VK_BUFFER_USAGE_STORAGE_TEXEL_BUFFER_BIT
                if is_storage
                else vk.VK_BUFFER_USAGE_UNIFORM_TEXEL_BUFFER_BIT
            )
        self.buffer, self.mapped = gpu.buffer(bytes(stored), usage)
        if info.dim == Dim.Buffer:
            self.view = gpu.create(
                "BufferView", buffer=self.buffer, format=self.format, range=len(self.mapped)
            )
        else:
            self._make_image(
                info, vk.VK_IMAGE_USAGE_STORAGE_BIT if is_storage else vk.VK_IMAGE_USAGE_SAMPLED_BIT
            )

    def _choose_format(self, info: ImageInfo) -> None:
        channels = {1: "R", 2: "Rg"}.get(
            1 if info.depth == 1 else self.bound.fields["channels"], "Rgba"
        )
        numbers = self.bound.dtype.kind.replace("u", "ui")
        name = info.format or ImageFormat[f"{channels}32{numbers}"]
        texel_format = image_format(name)
        if texel_format is None or 64 in texel_format[1]:
            raise unsupported(
                f"{self.bound.label} has the format {label(name)}, "
                "which only the built-in engine takes"
            )
        kind, bits, _ = self.texel_format = texel_format
        self.channels, self.texel_size = 4 - bits.count(0), sum(bits) // 8
        layout = "".join(f"{c}{n}" for c, n in zip("RGBA", bits, strict=True) if n)
        self.format = _PACKED_FORMATS.get(name) or getattr(
            vk, f"VK_FORMAT_{'D32' if info.depth == 1 else layout}_{_ENDINGS[kind]}"
        )
        self.aspect = (
            vk.VK_IMAGE_ASPECT_DEPTH_BIT if info.depth == 1 else vk.VK_IMAGE_ASPECT_COLOR_BIT
        )

    def _make_image(self, info: ImageInfo, usage: int) -> None:
        gpu, shape, is_cube = self.gpu, self.bound.fields, info.dim == Dim.Cube
        axes = "1D" if info.dim == Dim.Dim1D else "3D" if info.dim == Dim.Dim3D else "2D"
        self.image = gpu.create(
            "Image", flags=vk.VK_IMAGE_CREATE_CUBE_COMPATIBLE_BIT * is_cube,
            imageType=getattr(vk, f"VK_IMAGE_TYPE_{axes}"), format=self.format,
            extent=self._extent(0), mipLevels=shape["levels"], arrayLayers=shape["layers"],
            samples=1, usage=usage | _TRANSFERS,
        )  # fmt: skip
        memory = gpu.allocate(
            vk.vkGetImageMemoryRequirements(gpu.device, self.image), mappable=False
        )
        vk.vkBindImageMemory(gpu.device, self.image, memory, 0)
        whole = vk.VkImageSubresourceRange(self.aspect, 0, shape["levels"], 0, shape["layers"])
        kind = getattr(
            vk, f"VK_IMAGE_VIEW_TYPE_{'CUBE' if is_cube else axes}{'_ARRAY' * info.arrayed}"
        )
        self.view = gpu.create(
            "ImageView", image=self.image, viewType=kind, format=self.format, subresourceRange=whole
        )
        barrier = vk.VkImageMemoryBarrier(
            dstAccessMask=vk.VK_ACCESS_TRANSFER_WRITE_BIT,
            newLayout=vk.VK_IMAGE_LAYOUT_GENERAL,
            image=self.image,
            subresourceRange=whole,
        )
        stages = vk.VK_PIPELINE_STAGE_TOP_OF_PIPE_BIT, vk.VK_PIPELINE_STAGE_TRANSFER_BIT
        with gpu.commands() as commands:
            vk.vkCmdPipelineBarrier(commands, *stages, 0, 0, None, 0, None, 1, [barrier])
            vk.vkCmdCopyBufferToImage(
                commands, self.buffer, self.image, vk.VK_IMAGE_LAYOUT_GENERAL, *self._regions()
            )

    def _extent(self, level: int) -> Any:
        return vk.VkExtent3D(
            *(max(self.bound.fields[axis] >> level, 1) for axis in ("width", "height", "depth"))
        )

    def _regions(self) -> tuple[int, list[Any]]:
        regions, offset, layers = [], 0, self.bound.fields["layers"]
        for level in range(self.bound.fields["levels"]):
            extent = self._extent(level)
            part = vk.VkImageSubresourceLayers(self.aspect, level, 0, layers)
            regions.append(
                vk.VkBufferImageCopy(bufferOffset=offset, imageSubresource=part, imageExtent=extent)
            )
            offset += extent.width * extent.height * extent.depth * layers * self.texel_size
        return len(regions), regions

    def read_back(self) -> None:
        if self.image is not None:
            with self.gpu.commands() as commands:
                vk.vkCmdCopyImageToBuffer(
                    commands, self.image, vk.VK_IMAGE_LAYOUT_GENERAL, self.buffer, *self._regions()
                )
        kept = self.bound.data.reshape(-1, self.bound.fields["channels"])[:, : self.channels]
        texels = numpy.empty((len(kept), self.channels), kept.dtype)
        decode_texels(self.texel_format, self.mapped, texels)
        kept[...] = texels[:, : kept.shape[1]]
