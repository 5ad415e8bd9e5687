"""Mesa's lavapipe as a reference: draws, and pipelines under Khronos's validation layer."""

import functools

import numpy as np
import reference
from glsl import shader

import spirv
from spirv._execute.resources import Resources

TRIANGLE = """void main() {
    gl_Position = vec4(gl_VertexIndex == 1 ? 3 : -1, gl_VertexIndex == 2 ? 3 : -1, 0, 1);
}"""


LIT_TRIANGLE = """layout(location = 0) out vec3 position; layout(location = 1) out vec3 normal;
layout(location = 2) out vec2 uv;
void main() {
    uv = vec2(gl_VertexIndex == 1 ? 2 : 0, gl_VertexIndex == 2 ? 2 : 0);
    position = vec3(uv, 0); normal = vec3(0, 0, 1); gl_Position = vec4(uv * 2 - 1, 0, 1);
}"""


def lit_scene(size):
    """For lighting.frag: resources, the inputs that LIT_TRIANGLE gives it, and push constants."""
    lights = [{"position": (n / 3, 0.5, 0.4), "radius": 2, "color": (1, n, 0)} for n in range(4)]
    scene = {"normal_matrix": np.eye(3), "ambient": 0.1, "lights": lights}
    resources = {"scene": scene, "albedo": np.random.default_rng(1).random((8, 8, 4), "f4")}
    uv = ((np.stack(np.meshgrid(*map(range, size)), -1) + 0.5) / size).astype("f4")
    inputs = {"uv": uv, "position": np.dstack([uv, 0 * uv[..., 0]]), "normal": (0, 0, 1)}
    return resources, inputs, {"tint": (1, 0.5, 1, 1)}


@functools.cache
def _missing():
    try:
        import vulkan._vulkan as vk  # tests/vulkan would pass for a missing package itself
    except (ImportError, OSError):
        return "the vulkan package or the Vulkan loader isn't installed"
    try:
        instance = vk.vkCreateInstance(vk.VkInstanceCreateInfo(), None)
        adapters = vk.vkEnumeratePhysicalDevices(instance)
    except vk.VkError:
        return "no Vulkan driver works"
    found = [vk.vkGetPhysicalDeviceProperties(adapter) for adapter in adapters]
    suits = all("llvmpipe" in gpu.deviceName and gpu.apiVersion >> 12 >= 0x404 for gpu in found)
    vk.vkDestroyInstance(instance, None)
    return None if found and suits else "VK_DRIVER_FILES doesn't name a lavapipe with Vulkan 1.4"


def require():
    """The `vulkan` package, if lavapipe is its only device."""
    if reason := _missing():
        reference.missing(reason)
    return reference.package("vulkan")


def answer(request, ask):
    """`ask()` on lavapipe, or its recording. Only for results that no processor would change."""
    return reference.answer("lavapipe", request, ask, lambda _: not _missing())


def render_pass(gpu):
    """It has one attachment of four floats, which it clears and leaves ready to be copied."""
    vk = require()
    attachment = vk.VkAttachmentDescription(
        format=vk.VK_FORMAT_R32G32B32A32_SFLOAT, samples=1, loadOp=vk.VK_ATTACHMENT_LOAD_OP_CLEAR,
        finalLayout=vk.VK_IMAGE_LAYOUT_GENERAL,
    )  # fmt: skip
    colors = [vk.VkAttachmentReference(0, vk.VK_IMAGE_LAYOUT_GENERAL)]
    subpass = vk.VkSubpassDescription(pColorAttachments=colors)
    return gpu.create("RenderPass", pAttachments=[attachment], pSubpasses=[subpass])


def graphics_pipeline(gpu, pipeline, layout, passes, size=(1, 1)):
    """Made from nothing but what `spirv.pipeline` says."""
    from spirv._execute.driver.dispatching import stage_info

    vk = require()
    attributes = [
        vk.VkVertexInputAttributeDescription(input.location, 0, input.format, input.offset)
        for input in pipeline.vertex_inputs
    ]
    buffers = [vk.VkVertexInputBindingDescription(0, pipeline.vertex_stride, 0)]
    area = vk.VkRect2D(extent=vk.VkExtent2D(*size))
    has_patches = any("tessellation" in stage.name for stage in pipeline._stages)
    shape = "PATCH_LIST" if has_patches else "TRIANGLE_LIST"
    blending = [vk.VkPipelineColorBlendAttachmentState(colorWriteMask=15)]
    states = {
        "pStages": [stage_info(gpu, stage, {}) for stage in pipeline._stages],
        "pVertexInputState": vk.VkPipelineVertexInputStateCreateInfo(
            pVertexBindingDescriptions=buffers if attributes else None,
            pVertexAttributeDescriptions=attributes or None,
        ),
        "pInputAssemblyState": vk.VkPipelineInputAssemblyStateCreateInfo(
            topology=getattr(vk, f"VK_PRIMITIVE_TOPOLOGY_{shape}")
        ),
        "pTessellationState": vk.VkPipelineTessellationStateCreateInfo(patchControlPoints=3),
        "pViewportState": vk.VkPipelineViewportStateCreateInfo(
            pViewports=[vk.VkViewport(0, 0, *size, 0, 1)], pScissors=[area]
        ),
        "pRasterizationState": vk.VkPipelineRasterizationStateCreateInfo(lineWidth=1),
        "pMultisampleState": vk.VkPipelineMultisampleStateCreateInfo(rasterizationSamples=1),
        "pColorBlendState": vk.VkPipelineColorBlendStateCreateInfo(pAttachments=blending),
    }
    info = vk.VkGraphicsPipelineCreateInfo(**states, layout=layout, renderPass=passes)
    handle = vk.vkCreateGraphicsPipelines(gpu.device, vk.VK_NULL_HANDLE, 1, [info], None)[0]
    gpu.callback(vk.vkDestroyPipeline, gpu.device, handle, None)
    return handle


class Drawing:
    """A fragment shader over a full-screen triangle. Use it in a `with` block."""

    def __init__(self, fragment, size, resources=None, push=None, vertex=TRIANGLE):
        vk = require()
        from spirv._execute.driver.descriptors import WISHES, Descriptors
        from spirv._execute.driver.device import Gpu
        from spirv._execute.driver.slots import fill_slots

        self.pipeline = spirv.pipeline(shader("vert", vertex), fragment)
        self.size, stage = size, self.pipeline._stages[-1]
        self.resources = Resources(stage.reflection, stage.entry.bindings, resources)
        self.push = self.resources.bind_push(stage.entry.push_constants, push)
        self.slots = fill_slots(self.pipeline, self.resources, {})
        self.gpu = gpu = Gpu(self.pipeline.needs, WISHES, vk.VK_QUEUE_GRAPHICS_BIT)
        self.descriptors = Descriptors(gpu, self.pipeline, self.slots)
        self.passes, format = render_pass(gpu), vk.VK_FORMAT_R32G32B32A32_SFLOAT
        usage = vk.VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT | vk.VK_IMAGE_USAGE_TRANSFER_SRC_BIT
        self.image = gpu.create(
            "Image", imageType=vk.VK_IMAGE_TYPE_2D, format=format, extent=vk.VkExtent3D(*size, 1),
            mipLevels=1, arrayLayers=1, samples=1, usage=usage,
        )  # fmt: skip
        memory = gpu.allocate(vk.vkGetImageMemoryRequirements(gpu.device, self.image), False)
        vk.vkBindImageMemory(gpu.device, self.image, memory, 0)
        view = gpu.create(
            "ImageView", image=self.image, viewType=vk.VK_IMAGE_VIEW_TYPE_2D, format=format,
            subresourceRange=vk.VkImageSubresourceRange(vk.VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1),
        )  # fmt: skip
        self.target = gpu.create(
            "Framebuffer", renderPass=self.passes, pAttachments=[view], width=size[0],
            height=size[1], layers=1,
        )  # fmt: skip
        pixels = bytes(size[0] * size[1] * 16)
        self.buffer, self.mapped = gpu.buffer(pixels, vk.VK_BUFFER_USAGE_TRANSFER_DST_BIT)
        self.build()

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.gpu.close()

    def build(self):
        layout = self.descriptors.layout
        self.handle = graphics_pipeline(self.gpu, self.pipeline, layout, self.passes, self.size)

    def draw(self):
        vk = require()
        from spirv._execute.driver.slots import store_results

        begin = vk.VkRenderPassBeginInfo(
            renderPass=self.passes, framebuffer=self.target, pClearValues=[vk.VkClearValue()],
            renderArea=vk.VkRect2D(extent=vk.VkExtent2D(*self.size)),
        )  # fmt: skip
        with self.gpu.commands() as commands:
            vk.vkCmdBeginRenderPass(commands, begin, vk.VK_SUBPASS_CONTENTS_INLINE)
            vk.vkCmdBindPipeline(commands, vk.VK_PIPELINE_BIND_POINT_GRAPHICS, self.handle)
            self.descriptors.bind(commands, vk.VK_PIPELINE_BIND_POINT_GRAPHICS, self.push)
            vk.vkCmdDraw(commands, 3, 1, 0, 0)
            vk.vkCmdEndRenderPass(commands)
        region = vk.VkBufferImageCopy(
            imageSubresource=vk.VkImageSubresourceLayers(vk.VK_IMAGE_ASPECT_COLOR_BIT, 0, 0, 1),
            imageExtent=vk.VkExtent3D(*self.size, 1),
        )
        with self.gpu.commands() as commands:
            general = vk.VK_IMAGE_LAYOUT_GENERAL
            vk.vkCmdCopyImageToBuffer(commands, self.image, general, self.buffer, 1, [region])
        store_results(self.slots, self.descriptors.read_back(), self.resources)
        return np.frombuffer(self.mapped, "f4").reshape(*self.size[::-1], 4).copy()


def draw(*arguments, **keywords):
    with Drawing(*arguments, **keywords) as drawing:
        return drawing.draw()
