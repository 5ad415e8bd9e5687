"""A call is held against the device first. A lesser one is lavapipe with changed answers."""

import inspect
import os
from types import SimpleNamespace

import numpy as np
import pytest
import reference
from execution.engines import evaluate, uniforms
from glsl import compute, shader

import spirv
from spirv import Sampler

ONE = np.ones((1, 1), "f4")
FLAT = uniforms("sampler2D t"), "textureLod(t, vec2(0), 0)"
SHADOW = uniforms("sampler2DShadow t"), "textureLod(t, vec3(0), 0)"
MANY = uniforms("sampler2D t[]"), "textureLod(t[nonuniformEXT(i)], vec2(0), 0)"
STORAGE = "layout(binding = 1) buffer B { float x[]; } t;", "t.x[0]"


def sized(kind):
    return uniforms(f"{kind} t"), f"textureSize(t{', 0' * ('Buffer' not in kind)}).x"


@pytest.fixture
def in_process(monkeypatch):
    """So that a test's changes reach the driver."""
    from spirv._execute.driver import dispatching

    monkeypatch.setattr(dispatching, "isolated", lambda function, *arguments: function(*arguments))


@pytest.fixture
def lower(monkeypatch, in_process):
    """Changes some of the device's properties."""
    from spirv._execute.driver.adapters import Adapter

    real = Adapter.properties.func
    return lambda **changes: monkeypatch.setattr(
        Adapter, "properties", property(lambda adapter: real(adapter) | changes)
    )


@pytest.mark.thorough
@pytest.mark.parametrize(
    ("limit", "most", "case", "make"),
    [
        ("maxImageDimension2D", 16384, FLAT, lambda n: np.ones((1, n))),
        ("maxImageDimension1D", 16384, sized("sampler1D"), np.ones),
        ("maxImageDimension3D", 4096, sized("sampler3D"), lambda n: np.ones((n, 1, 1))),
        ("maxImageArrayLayers", 2048, sized("sampler2DArray"), lambda n: np.ones((n, 1, 1))),
        ("maxSamplerLodBias", 16, FLAT, lambda n: (ONE, Sampler(lod_bias=-n))),
        ("maxUniformBufferRange", 65536, (uniforms("U { float x; } t"), "t.x"), bytes),
    ],
)
def test_lavapipes_limits(limit, most, case, make):
    evaluate(*case, {"t": make(most)})
    with pytest.raises(spirv.ExecutionError, match=f"'t' .* {most + 1:,}.* {limit} .* {most:,}"):
        evaluate(*case, {"t": make(most + 1)})


@pytest.mark.thorough
@pytest.mark.parametrize(
    ("limit", "needed", "case", "given"),
    [
        ("maxStorageBufferRange", 64, STORAGE, bytes(64)),
        ("maxBufferSize", 64, STORAGE, bytes(64)),
        ("maxMemoryAllocationSize", 4096, STORAGE, bytes(4096)),
        ("maxMemoryAllocationCount", 2, STORAGE, bytes(4)),
        ("maxTexelBufferElements", 9, sized("samplerBuffer"), np.ones(9)),
        ("maxImageDimensionCube", 2, sized("samplerCube"), np.ones((6, 2, 2))),
        ("maxPerStageDescriptorSampledImages", 3, MANY, [ONE] * 3),
        ("maxPerSetDescriptors", 4, MANY, [ONE] * 3),
        ("maxSamplerAllocationCount", 2, MANY, [ONE, ONE, (ONE, Sampler("nearest"))]),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_the_limits_of_a_smaller_device(limit, needed, case, given, lower):
    lower(**{limit: needed})
    evaluate(*case, {"t": given})
    lower(**{limit: needed - 1})
    with pytest.raises(spirv.ExecutionError, match=limit):
        evaluate(*case, {"t": given})


ROUNDS_TO_ZERO = """#extension GL_EXT_spirv_intrinsics : require
spirv_execution_mode(extensions = ["SPV_KHR_float_controls"], capabilities = [4468], 4463, 32);"""


@pytest.mark.parametrize(
    ("name", "declarations", "body", "keywords"),
    [
        ("maxComputeWorkGroupCount", "", "", {"groups": (1, 1, 65536)}),
        ("maxComputeWorkGroupSize", "layout(local_size_x_id = 0) in;", "",
         {"specialization": {0: 4096}}),
        ("maxComputeSharedMemorySize", "shared int s[99999];", "s[0] = 1;", {}),
        ("maxBoundDescriptorSets", "layout(set = 60, binding = 0) buffer B { int b; };", "b = 1;",
         {"resources": {"B": bytes(4)}}),
        ("maxPushConstantsSize", "layout(push_constant) uniform P { int p[999]; };",
         "int x = p[998];", {"push": bytes(3996)}),
        ("shaderRoundingModeRTZFloat32", ROUNDS_TO_ZERO, "", {}),
        ("array of the length 0", "layout(constant_id = 0) const int n = 1; shared int s[n];",
         "s[0] = 1;", {"specialization": {0: 0}}),
        ("workgroup of", "layout(local_size_x_id = 0) in;", "", {"specialization": {0: 0}}),
    ],
)  # fmt: skip
def test_what_a_shader_asks_of_the_device(name, declarations, body, keywords):
    module = shader("comp", f"{declarations}\nvoid main() {{ {body} }}")
    with pytest.raises(spirv.ExecutionError, match=name):
        spirv.run(module, engine="vulkan", **keywords)


@pytest.mark.parametrize(
    ("lookup", "limit", "last", "past"),
    [
        ("textureGatherOffset(t, vec2(0), ivec2(0, {}))", "maxTexelGatherOffset", 31, 32),
        ("textureGatherOffset(t, vec2(0), ivec2({}, 0))", "minTexelGatherOffset", -32, -33),
        ("textureGradOffset(t, vec2(0), vec2(0), vec2(0), ivec2({}))", "maxTexelOffset", 3, 4),
    ],
)
def test_texel_offsets(lookup, limit, last, past, lower):
    lower(maxTexelOffset=3)
    assert evaluate(FLAT[0], lookup.format(last), {"t": ONE})[0] == 1
    with pytest.raises(spirv.ExecutionError, match=f"offset {past} is past the limit {limit}"):
        evaluate(FLAT[0], lookup.format(past), {"t": ONE})


def test_subgroup_operations_are_checked(lower):
    assert evaluate("", "subgroupAdd(i + 2)") == [2] * 4
    lower(subgroupSupportedOperations=["VK_SUBGROUP_FEATURE_BASIC_BIT"])
    with pytest.raises(spirv.ExecutionError, match="VK_SUBGROUP_FEATURE_ARITHMETIC_BIT"):
        evaluate("", "subgroupAdd(i + 2)")


def test_features_of_vulkan_1_2_are_enabled_together():
    module = compute("data[0] = uint(float16_t(data[0]) * 2.0hf);")
    text = spirv.disassemble(module).replace(
        "OpCapability", "OpCapability ShaderLayer OpCapability", 1
    )
    given = {"D": np.full(1, 3, "u4")}
    assert spirv.run(spirv.assemble(text), given, engine="vulkan")["D"] == 6


COUNTS = "layout(binding = 1, r32ui) uniform uimage{} t;"


@pytest.mark.parametrize(
    ("feature", "case", "given", "harmless"),
    [
        ("SAMPLED_IMAGE_FILTER_LINEAR", FLAT, ONE, "texelFetch(t, ivec2(0), 0)"),
        ("STORAGE_IMAGE_ATOMIC", (COUNTS.format("2D"), "imageAtomicAdd(t, ivec2(0), 1)"),
         ONE.astype("u4"), "imageLoad(t, ivec2(0))"),
        ("STORAGE_TEXEL_BUFFER_ATOMIC", (COUNTS.format("Buffer"), "imageAtomicAdd(t, 0, 1)"),
         np.ones(1, "u4"), "imageLoad(t, 0)"),
    ],
)  # fmt: skip
def test_a_formats_features(feature, case, given, harmless, vk, monkeypatch, in_process):
    flag, ask = f"VK_FORMAT_FEATURE_{feature}_BIT", vk.vkGetPhysicalDeviceFormatProperties

    def without(*arguments):
        found = ask(*arguments)
        found.optimalTilingFeatures &= ~getattr(vk, flag)
        found.bufferFeatures &= ~getattr(vk, flag)
        return found

    monkeypatch.setattr(vk, "vkGetPhysicalDeviceFormatProperties", without)
    assert evaluate(case[0], harmless, {"t": given})[0] == 1
    with pytest.raises(spirv.ExecutionError, match=f"{flag} for VK_FORMAT_R32_"):
        evaluate(*case, {"t": given})


def test_a_portability_driver_is_listed_and_its_subset_is_kept_to(vk, monkeypatch, in_process):
    """Lavapipe is made to list the subset, with one of its features."""
    from spirv._execute.driver import portability

    members = inspect.signature(vk.VkPhysicalDevicePortabilitySubsetFeaturesKHR).parameters
    assert list(members) == ["sType", "pNext", *portability.FEATURES]
    subset, seen = "VK_KHR_portability_subset", {}
    make_instance, make_info = vk.vkCreateInstance, vk.VkDeviceCreateInfo
    list_extensions = vk.vkEnumerateDeviceExtensionProperties
    ask_features = vk.vkGetPhysicalDeviceFeatures2

    def extensions(*arguments):
        names = [entry.extensionName for entry in list_extensions(*arguments)]
        return [SimpleNamespace(extensionName=name) for name in [*names, subset]]

    def subset_in(head):
        link = vk.ffi.cast("VkBaseOutStructure *", head.pNext)
        while link.pNext:
            link = link.pNext
        assert link.sType == 1000163000
        return portability.SubsetFeatures.from_address(int(vk.ffi.cast("uintptr_t", link)))

    def features(adapter, chain):
        ask_features(adapter, chain)
        if chain.pNext:
            subset_in(chain).samplerMipLodBias = True

    def instance(info, allocator):
        seen["flags"] = info.flags
        return make_instance(info, allocator)

    def device_info(**fields):
        seen["bias"] = subset_in(fields.pop("pNext")).samplerMipLodBias
        seen["extensions"] = fields.pop("ppEnabledExtensionNames")
        return make_info(**fields, ppEnabledExtensionNames=set(seen["extensions"]) - {subset})

    monkeypatch.setattr(vk, "vkEnumerateDeviceExtensionProperties", extensions)
    monkeypatch.setattr(vk, "vkGetPhysicalDeviceFeatures2", features)
    monkeypatch.setattr(vk, "vkCreateInstance", instance)
    monkeypatch.setattr(vk, "VkDeviceCreateInfo", device_info)
    assert evaluate(*FLAT, {"t": (ONE, Sampler(lod_bias=1))}) == [1, 0, 0, 1]
    assert seen["flags"] == vk.VK_INSTANCE_CREATE_ENUMERATE_PORTABILITY_BIT_KHR
    assert subset in seen["extensions"] and seen["bias"]
    with pytest.raises(spirv.ExecutionError, match="needs mutableComparisonSamplers"):
        evaluate(*SHADOW, {"t": ONE})


def test_the_validation_layer_is_watching(vk, capfd):
    if "VK_INSTANCE_LAYERS" not in os.environ:
        reference.missing("VK_LAYER_PATH doesn't lead to Khronos's validation layer")
    from spirv._execute.driver.device import Gpu

    with Gpu(spirv.pipeline(compute("")).needs) as gpu:
        gpu.create("Sampler", minLod=2, maxLod=1)
    assert "Validation Error: [ VUID-VkSamplerCreateInfo-maxLod-01973 ]" in capfd.readouterr().out


def test_a_driver_gets_memory_that_suits_a_gpu(vk):
    from spirv._execute.driver.device import choose_memory_type

    local, cached = vk.VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT, vk.VK_MEMORY_PROPERTY_HOST_CACHED_BIT
    host = vk.VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | vk.VK_MEMORY_PROPERTY_HOST_COHERENT_BIT
    types = [0, local, host, host | cached]
    assert [choose_memory_type(types, 15, mappable) for mappable in (False, True)] == [1, 3]
    assert choose_memory_type(types, 0b0101, True) == 2
