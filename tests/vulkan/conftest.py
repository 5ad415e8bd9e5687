import contextlib
import re

import lavapipe
import pytest
import reference

import spirv


@pytest.fixture
def layer(capfd):
    """Creates a device and a pipeline from what we say, and gives the validation layer's VUIDs."""
    vk = lavapipe.require()
    from spirv._execute.driver.descriptors import make_layout
    from spirv._execute.driver.device import Gpu
    from spirv._execute.driver.dispatching import make_compute_pipeline

    try:
        info = vk.VkInstanceCreateInfo(ppEnabledLayerNames=["VK_LAYER_KHRONOS_validation"])
        vk.vkDestroyInstance(vk.vkCreateInstance(info, None), None)
    except vk.VkError:
        reference.missing("VK_LAYER_PATH doesn't lead to Khronos's validation layer")

    def create(pipeline, needs=None):
        gpu = Gpu(needs or pipeline.needs, queue_flags=vk.VK_QUEUE_GRAPHICS_BIT)
        # The layer has spoken by the time that the driver refuses something.
        with gpu, contextlib.suppress(vk.VkError):
            layout, _ = make_layout(gpu, pipeline, pipeline.bindings)
            if pipeline._stages[0].name == "compute":
                make_compute_pipeline(gpu, pipeline._stages[0], layout, {})
            else:
                lavapipe.graphics_pipeline(gpu, pipeline, layout, lavapipe.render_pass(gpu))
        create.report = "".join(capfd.readouterr())
        return set(re.findall(r"Validation Error: \[ (\S+) \]", create.report))

    return create


@pytest.fixture(scope="session")
def lavapipe_device(tmp_path_factory):
    lavapipe.require()
    path = tmp_path_factory.mktemp("device") / "lavapipe.json"
    reference.run("vulkaninfo", "--json", "-o", path)
    return spirv.Device.load(path)
