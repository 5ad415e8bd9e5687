"""Mesa's lavapipe as a reference: pipelines under Khronos's validation layer."""

import functools

import reference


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


def render_pass(gpu, colors=("R32G32B32A32_SFLOAT",), has_depth=False, clears=True):
    """An attachment for each format, and then one for depth. All are left ready to be copied."""
    vk = require()
    general = vk.VK_IMAGE_LAYOUT_GENERAL
    attachments = [
        vk.VkAttachmentDescription(
            format=getattr(vk, f"VK_FORMAT_{format}"), samples=1, finalLayout=general,
            loadOp=vk.VK_ATTACHMENT_LOAD_OP_CLEAR if clears else vk.VK_ATTACHMENT_LOAD_OP_LOAD,
            initialLayout=vk.VK_IMAGE_LAYOUT_UNDEFINED if clears else general,
            stencilLoadOp=vk.VK_ATTACHMENT_LOAD_OP_DONT_CARE,
        )
        for format in [*colors, *["D32_SFLOAT"] * has_depth]
    ]  # fmt: skip
    references = [vk.VkAttachmentReference(n, general) for n in range(len(attachments))]
    subpass = vk.VkSubpassDescription(
        pColorAttachments=references[: len(colors)] or None,
        pDepthStencilAttachment=references[-1] if has_depth else None,
    )
    return gpu.create("RenderPass", pAttachments=attachments, pSubpasses=[subpass])


def graphics_pipeline(gpu, pipeline, layout, passes, size=(1, 1), **chosen_states):
    """Made from nothing but what `spirv.pipeline` says, and any states that are given."""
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
    info = vk.VkGraphicsPipelineCreateInfo(
        **states | chosen_states, layout=layout, renderPass=passes
    )
    handle = vk.vkCreateGraphicsPipelines(gpu.device, vk.VK_NULL_HANDLE, 1, [info], None)[0]
    gpu.callback(vk.vkDestroyPipeline, gpu.device, handle, None)
    return handle
