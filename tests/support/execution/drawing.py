"""The call of `spirv.draw`, made on lavapipe."""

from dataclasses import dataclass

import lavapipe
import numpy as np
from execution.scenes import full_screen

import spirv
from spirv._execute.resources import Resources, slot_of
from spirv._support.records import names_of

# The factors of the source's colour and of the destination. The source's alpha has ONE.
BLENDS = {
    None: ("ONE", "ZERO"),
    "alpha": ("SRC_ALPHA", "ONE_MINUS_SRC_ALPHA"),
    "premultiplied": ("ONE", "ONE_MINUS_SRC_ALPHA"),
    "add": ("ONE", "ONE"),
}
DTYPES = {"SFLOAT": "f4", "SINT": "i4", "UINT": "u4"}


@dataclass
class Picture:
    outputs: dict  # by name, each with four channels
    depth: np.ndarray | None
    resources: Resources  # the fragment shader's

    def __getitem__(self, key):
        return self.resources.result(key)


def _constant(name):
    return getattr(lavapipe.require(), f"VK_{name.upper()}")


def _numbers_of(variable):
    return variable.format.name.rpartition("_")[2]


def _attribute(variable, value):
    """The array as it goes into a vertex buffer, and its format."""
    array, numbers = np.asarray(value), _numbers_of(variable)
    if array.itemsize >= 4:
        array = array.astype(DTYPES[numbers])
    elif array.dtype.kind != "f":
        sign = "S" if array.dtype.kind == "i" else "U"
        numbers = sign + ("NORM" if numbers == "SFLOAT" else "INT")
    channels = "".join(f"{channel}{8 * array.itemsize}" for channel in "RGBA"[: array.shape[-1]])
    return array, _constant(f"FORMAT_{channels}_{numbers}")


def _resources_of(stage, given):
    known = {key for b in stage.bindings for key in (*names_of(b), slot_of(b))}
    given = {key: value for key, value in (given or {}).items() if key in known}
    return Resources(stage.reflection, stage.entry.bindings, given)


class _Attachment:
    def __init__(self, gpu, size, format, first=None):
        vk = lavapipe.require()
        is_depth, self.gpu = format == "D32_SFLOAT", gpu
        self.dtype, self.shape = DTYPES[format.partition("_")[2]], (*size[::-1], *[4][is_depth:])
        aspect = vk.VK_IMAGE_ASPECT_DEPTH_BIT if is_depth else vk.VK_IMAGE_ASPECT_COLOR_BIT
        usage = _constant(f"IMAGE_USAGE_{'DEPTH_STENCIL' if is_depth else 'COLOR'}_ATTACHMENT_BIT")
        usage |= vk.VK_IMAGE_USAGE_TRANSFER_SRC_BIT | vk.VK_IMAGE_USAGE_TRANSFER_DST_BIT
        format, extent = _constant(f"FORMAT_{format}"), vk.VkExtent3D(*size, 1)
        self.image = gpu.create(
            "Image", imageType=vk.VK_IMAGE_TYPE_2D, format=format, extent=extent, mipLevels=1,
            arrayLayers=1, samples=1, usage=usage,
        )  # fmt: skip
        memory = gpu.allocate(vk.vkGetImageMemoryRequirements(gpu.device, self.image), False)
        vk.vkBindImageMemory(gpu.device, self.image, memory, 0)
        self.whole = vk.VkImageSubresourceRange(aspect, 0, 1, 0, 1)
        self.view = gpu.create(
            "ImageView", image=self.image, viewType=vk.VK_IMAGE_VIEW_TYPE_2D, format=format,
            subresourceRange=self.whole,
        )  # fmt: skip
        self.region = vk.VkBufferImageCopy(
            imageSubresource=vk.VkImageSubresourceLayers(aspect, 0, 0, 1), imageExtent=extent
        )
        self.clear = vk.VkClearValue()
        self.clear.depthStencil.depth = float(is_depth)
        pixels = np.zeros(self.shape, self.dtype) if first is None else first
        copies = vk.VK_BUFFER_USAGE_TRANSFER_SRC_BIT | vk.VK_BUFFER_USAGE_TRANSFER_DST_BIT
        self.buffer, self.mapped = gpu.buffer(pixels.tobytes(), copies)
        if first is not None:
            self._upload()

    def _upload(self):
        vk = lavapipe.require()
        general, transfer = vk.VK_IMAGE_LAYOUT_GENERAL, vk.VK_PIPELINE_STAGE_TRANSFER_BIT
        barrier = vk.VkImageMemoryBarrier(
            dstAccessMask=vk.VK_ACCESS_TRANSFER_WRITE_BIT, newLayout=general, image=self.image,
            subresourceRange=self.whole,
        )  # fmt: skip
        with self.gpu.commands() as commands:
            vk.vkCmdPipelineBarrier(commands, transfer, transfer, 0, 0, None, 0, None, 1, [barrier])
            vk.vkCmdCopyBufferToImage(commands, self.buffer, self.image, general, 1, [self.region])

    def download(self, commands):
        vk = lavapipe.require()
        general = vk.VK_IMAGE_LAYOUT_GENERAL
        vk.vkCmdCopyImageToBuffer(commands, self.image, general, self.buffer, 1, [self.region])

    def pixels(self):
        return np.frombuffer(self.mapped, self.dtype).reshape(self.shape).copy()


class Drawing:
    """Takes the arguments of `spirv.draw`, with inputs by name. Use it in a `with` block."""

    def __init__(
        self, vertex, fragment, resources=None, *, size, inputs=None, indices=None, vertices=None,
        instances=1, topology="triangle_list", cull="none", depth="less", blend=None, onto=None,
        push=None,
    ):  # fmt: skip
        vk = lavapipe.require()
        from spirv._execute.driver.descriptors import WISHES
        from spirv._execute.driver.device import Gpu

        self.pipeline = spirv.pipeline(vertex, fragment)
        self.size, self.count, self.instances = size, vertices, instances
        self.gpu = Gpu(self.pipeline.needs, WISHES, vk.VK_QUEUE_GRAPHICS_BIT)
        self._bind_resources(resources, push)
        self._attach(depth is not None, onto)
        self.states = {
            "pVertexInputState": self._bind_attributes(inputs),
            "pInputAssemblyState": vk.VkPipelineInputAssemblyStateCreateInfo(
                topology=_constant(f"PRIMITIVE_TOPOLOGY_{topology}"),
                primitiveRestartEnable=topology != "triangle_list",
            ),
            "pRasterizationState": vk.VkPipelineRasterizationStateCreateInfo(
                cullMode=_constant(f"CULL_MODE_{cull}" + "_BIT" * (cull != "none")), lineWidth=1
            ),
            "pDepthStencilState": vk.VkPipelineDepthStencilStateCreateInfo(
                depthTestEnable=depth is not None,
                depthWriteEnable=depth is not None,
                depthCompareOp=_constant(f"COMPARE_OP_{depth or 'always'}"),
            ),
            "pColorBlendState": self._blending(blend),
        }
        self._bind_indices(indices)
        self.build()

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.gpu.close()

    def _bind_resources(self, given, push):
        """Stages that both have push constants must declare the same block."""
        from spirv._execute.driver.descriptors import Descriptors
        from spirv._execute.driver.slots import fill_slots

        self.push, slots = b"", {}
        for stage in self.pipeline._stages:
            self.resources = _resources_of(stage, given)
            self.push = self.resources.bind_push(stage.entry.push_constants, push) or self.push
            filled = fill_slots(type(self.pipeline)([stage]), self.resources, {})
            slots |= {slot.key: slot for slot in filled}
        self.slots = [slots[binding.set, binding.binding] for binding in self.pipeline.bindings]
        for slot, binding in zip(self.slots, self.pipeline.bindings, strict=True):
            slot.binding = binding
        self.descriptors = Descriptors(self.gpu, self.pipeline, self.slots)

    def _attach(self, has_depth, onto):
        """The outputs' locations must count from 0."""
        gpu, size = self.gpu, self.size
        outputs = [v for v in self.pipeline.entry_points[-1].outputs if v.built_in is None]
        outputs.sort(key=lambda output: output.location)
        formats = {output.name: f"R32G32B32A32_{_numbers_of(output)}" for output in outputs}
        self.colors = {
            name: _Attachment(gpu, size, format, onto and onto.outputs[name])
            for name, format in formats.items()
        }
        self.depth = has_depth and _Attachment(gpu, size, "D32_SFLOAT", onto and onto.depth)
        self.attachments = [*self.colors.values(), *[self.depth] * has_depth]
        self.passes = lavapipe.render_pass(gpu, formats.values(), has_depth, onto is None)
        self.target = gpu.create(
            "Framebuffer", renderPass=self.passes, width=size[0], height=size[1], layers=1,
            pAttachments=[attachment.view for attachment in self.attachments],
        )  # fmt: skip

    def _bind_attributes(self, inputs):
        """Each has a buffer. One that has a single value has a stride of 0."""
        vk = lavapipe.require()
        self.buffers, bindings, attributes = [], [], []
        variables = [v for v in self.pipeline.entry_points[0].inputs if v.built_in is None]
        for n, variable in enumerate(variables):
            array, format = _attribute(variable, inputs[variable.name])
            stride = array[0].nbytes if array.ndim > 1 else 0
            bindings.append(vk.VkVertexInputBindingDescription(n, stride, array.ndim == 3))
            attributes.append(vk.VkVertexInputAttributeDescription(variable.location, n, format, 0))
            usage = vk.VK_BUFFER_USAGE_VERTEX_BUFFER_BIT
            self.buffers.append(self.gpu.buffer(array.tobytes(), usage)[0])
            if array.ndim == 2 and self.count is None:
                self.count = len(array)
        return vk.VkPipelineVertexInputStateCreateInfo(
            pVertexBindingDescriptions=bindings or None,
            pVertexAttributeDescriptions=attributes or None,
        )

    def _bind_indices(self, indices):
        self.indices = None
        if indices is not None:
            indices = np.asarray(indices)
            if indices.dtype != "u2":
                indices = np.where(~indices == 0, np.uint32(0xFFFFFFFF), indices.astype("u4"))
            usage = _constant("BUFFER_USAGE_INDEX_BUFFER_BIT")
            self.indices, self.count = self.gpu.buffer(indices.tobytes(), usage)[0], indices.size
            self.index_type = _constant(f"INDEX_TYPE_UINT{8 * indices.itemsize}")

    def _blending(self, blend):
        vk = lavapipe.require()
        source, destination = (_constant(f"BLEND_FACTOR_{factor}") for factor in BLENDS[blend])
        state = vk.VkPipelineColorBlendAttachmentState(
            blendEnable=blend is not None, colorWriteMask=15,
            srcColorBlendFactor=source, dstColorBlendFactor=destination,
            srcAlphaBlendFactor=vk.VK_BLEND_FACTOR_ONE, dstAlphaBlendFactor=destination,
        )  # fmt: skip
        return vk.VkPipelineColorBlendStateCreateInfo(pAttachments=[state] * len(self.colors))

    def build(self):
        self.handle = lavapipe.graphics_pipeline(
            self.gpu, self.pipeline, self.descriptors.layout, self.passes, self.size, **self.states
        )

    def draw(self):
        vk = lavapipe.require()
        from spirv._execute.driver.slots import store_results

        begin = vk.VkRenderPassBeginInfo(
            renderPass=self.passes, framebuffer=self.target,
            pClearValues=[attachment.clear for attachment in self.attachments],
            renderArea=vk.VkRect2D(extent=vk.VkExtent2D(*self.size)),
        )  # fmt: skip
        with self.gpu.commands() as commands:
            vk.vkCmdBeginRenderPass(commands, begin, vk.VK_SUBPASS_CONTENTS_INLINE)
            vk.vkCmdBindPipeline(commands, vk.VK_PIPELINE_BIND_POINT_GRAPHICS, self.handle)
            self.descriptors.bind(commands, vk.VK_PIPELINE_BIND_POINT_GRAPHICS, self.push)
            for n, buffer in enumerate(self.buffers):
                vk.vkCmdBindVertexBuffers(commands, n, 1, [buffer], [0])
            if self.indices is None:
                vk.vkCmdDraw(commands, self.count, self.instances, 0, 0)
            else:
                vk.vkCmdBindIndexBuffer(commands, self.indices, 0, self.index_type)
                vk.vkCmdDrawIndexed(commands, self.count, self.instances, 0, 0, 0)
            vk.vkCmdEndRenderPass(commands)
        with self.gpu.commands() as commands:
            for attachment in self.attachments:
                attachment.download(commands)
        store_results(self.slots, self.descriptors.read_back(), self.resources)
        outputs = {name: attachment.pixels() for name, attachment in self.colors.items()}
        return Picture(outputs, self.depth.pixels() if self.depth else None, self.resources)


def on_lavapipe(*arguments, **keywords):
    with Drawing(*arguments, **keywords) as drawing:
        return drawing.draw()


def filled(*arguments):
    """The colours of `scenes.full_screen` on lavapipe."""
    return on_lavapipe(**full_screen(*arguments)).outputs["color"]
