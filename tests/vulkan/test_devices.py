"""What a file of profiles adds up to, and what a device then offers."""

import json

import pytest
from sketches import sketch

import spirv
from spirv import Device

STAGES = "subgroupSupportedStages"
VERTEX, FRAGMENT, COMPUTE = (f"VK_SHADER_STAGE_{n}_BIT" for n in ("VERTEX", "FRAGMENT", "COMPUTE"))


@pytest.fixture
def load(tmp_path):
    """Loads a profile with these blocks. A list of blocks holds alternatives."""

    def load(*entries, version="1.1.7", file="p.json", name="P", **profile):
        blocks = {json.dumps(b): b for e in entries for b in (e if isinstance(e, list) else [e])}
        names = [
            list(map(json.dumps, e)) if isinstance(e, list) else json.dumps(e) for e in entries
        ]
        profiles = {name: {"api-version": version, "capabilities": names, **profile}}
        (tmp_path / file).write_text(json.dumps({"capabilities": blocks, "profiles": profiles}))
        return Device.load(tmp_path / file)

    return load


def properties(**values):
    return {"properties": {"VkPhysicalDeviceProperties": values}}


def features(**values):
    return {"features": {"VkPhysicalDeviceFeatures": values}}


@pytest.mark.parametrize(
    ("a", "b", "either", "both"),
    [
        (300, 200, 300, 200),
        (200, 300, 300, 200),
        ([1, 9], [4, 2], [4, 9], [1, 2]),
        (["A", "B"], ["B", "C"], ["A", "B", "C"], ["B"]),
        (True, False, True, False),
        ("old", "new", "new", "old"),
    ],
)
def test_blocks_add_up_and_alternatives_leave_what_all_offer(a, b, either, both, load):
    first, second = properties(x=a, only=1), properties(x=b)
    assert load(first, second).properties["x"] == either
    in_one_block = {"properties": {"A": {"x": a}, "B": {"limits": {"x": b}}}}
    assert load(in_one_block).properties["x"] == either
    common = load([first, second]).properties
    assert (common["x"], "only" in common) == (both, False)


@pytest.mark.parametrize(
    ("name", "better", "worse"),
    [
        ("minUniformBufferOffsetAlignment", 64, 256),
        ("minTexelOffset", -32, -8),
        ("minInterpolationOffset", -2, -0.5),
        ("nonCoherentAtomSize", 1, 64),
        ("minMemoryMapAlignment", 4096, 64),
        ("maxSamplerAnisotropy", 16.0, 2),
        ("maxPushDataSize", 512, 256),
        ("pointSizeRange", [0.5, 256], [1, 64]),
        ("minFragmentDensityTexelSize", {"width": 1, "height": 2}, {"width": 8, "height": 8}),
    ],
)
def test_each_limit_has_its_better_direction(name, better, worse, load):
    blocks = [properties(**{name: value}) for value in (better, worse)]
    for order in (blocks, blocks[::-1]):
        assert load(*order).properties[name] == better
        assert load(order).properties[name] == worse


def test_features_and_extensions(load):
    device = load(
        features(shaderInt64=True, shaderInt16=False), {"extensions": {"VK_KHR_ray_query": 1}}
    )
    assert (device.name, device.version, device.extensions) == ("P", (1, 1), {"VK_KHR_ray_query"})
    # The version and the extension each guarantee one.
    assert {"shaderInt64", "multiview", "rayQuery"} <= device.features
    assert not {"shaderInt16", "VK_KHR_ray_query", "maxPushConstantsSize"} & device.features
    assert not {"shaderInt64", "VK_KHR_ray_query"} & device.properties.keys()
    assert "multiview" not in load(version="1.0.0").features
    assert repr(Device("D", (1, 2), {"a"}, {"b", "c"})) == (
        "<Device D: Vulkan 1.2, 1 extensions, 2 features>"
    )


def test_a_profile_cant_fall_short_of_vulkan_but_a_device_can(load):
    for more, size in (({}, 128), ({"deviceName": "GPU"}, 64)):
        device = load(properties(limits={"maxPushConstantsSize": 64}, **more))
        assert device.properties["maxPushConstantsSize"] == size
    assert "multiview" not in load(features(multiview=False)).features


# Model-labelled, from the table "Required Limits" of Vulkan's specification.
GUARANTEED = {
    1: "SampleMaskWords",
    4: """BoundDescriptorSets PerStageDescriptorStorageBuffers PerStageDescriptorStorageImages
        PerStageDescriptorInputAttachments DescriptorSetInputAttachments
        FragmentOutputAttachments FragmentCombinedOutputResources""",
    8: "ClipDistances CullDistances CombinedClipAndCullDistances",
    12: "PerStageDescriptorUniformBuffers",
    16: "PerStageDescriptorSamplers PerStageDescriptorSampledImages VertexInputAttributes",
    24: "DescriptorSetStorageBuffers DescriptorSetStorageImages",
    32: "TessellationPatchSize GeometryShaderInvocations",
    64: """VertexOutputComponents FragmentInputComponents GeometryInputComponents
        GeometryOutputComponents TessellationControlPerVertexInputComponents
        TessellationControlPerVertexOutputComponents TessellationEvaluationInputComponents
        TessellationEvaluationOutputComponents""",
    72: "DescriptorSetUniformBuffers",
    96: "DescriptorSetSamplers DescriptorSetSampledImages",
    120: "TessellationControlPerPatchOutputComponents",
    128: """PushConstantsSize PerStageResources ComputeWorkGroupInvocations TaskWorkGroupInvocations
        MeshWorkGroupInvocations MeshOutputComponents""",
    256: "GeometryOutputVertices MeshOutputVertices MeshOutputPrimitives",
    1024: "GeometryTotalOutputComponents",
    2048: "TessellationControlTotalOutputComponents",
    16384: "UniformBufferRange ComputeSharedMemorySize TaskPayloadSize",
    28672: "MeshSharedMemorySize MeshPayloadAndSharedMemorySize",
    32768: "TaskSharedMemorySize TaskPayloadAndSharedMemorySize",
}


def test_what_each_version_guarantees(load):
    first = {f"max{name}": value for value, names in GUARANTEED.items() for name in names.split()}
    first |= {f"max{kind}WorkGroupSize": [128] * 3 for kind in ("Task", "Mesh")}
    first["maxComputeWorkGroupSize"] = [128, 128, 64]
    assert load(version="1.0.0").properties == first
    first |= {STAGES: [COMPUTE], "subgroupSupportedOperations": ["VK_SUBGROUP_FEATURE_BASIC_BIT"]}
    assert load(version="1.1.0").properties == load(version="1.3.0").properties == first
    assert load(version="1.4.0").properties == first | {
        "maxBoundDescriptorSets": 7, "maxPerStageDescriptorUniformBuffers": 15,
        "maxDescriptorSetUniformBuffers": 90, "maxDescriptorSetStorageBuffers": 96,
        "maxDescriptorSetStorageImages": 144, "maxPerStageResources": 200,
        "maxPushConstantsSize": 256, "maxUniformBufferRange": 65536,
        "maxComputeWorkGroupInvocations": 256, "maxComputeWorkGroupSize": [256, 256, 64],
        "maxFragmentCombinedOutputResources": 16,
        **{f"shaderSignedZeroInfNanPreserveFloat{bits}": True for bits in (16, 32)},
    }  # fmt: skip


def test_a_required_profile_may_be_in_a_file_beside(load, tmp_path):
    (tmp_path / "a.json").write_text("not JSON")
    load(file="b.json", name="OTHER")
    load(features(shaderInt64=True), file="c.json", name="BASE")
    load(features(shaderInt16=True), file="d.json", name="MIDDLE", profiles=["BASE"])
    assert {"shaderInt16", "shaderInt64"} <= load(profiles=["MIDDLE"]).features
    with pytest.raises(spirv.Error, match="the profile BASE requires itself"):
        load(file="c.json", name="BASE", profiles=["P"])
    with pytest.raises(spirv.Error, match="name one of its profiles: P"):
        Device.load(tmp_path / "p.json", "Q")


@pytest.mark.parametrize(
    ("block", "message"),
    [
        (properties(maxPushConstantsSize="big"), "the limit maxPushConstantsSize can't be 'big'"),
        ({"features": []}, "it doesn't follow the schema of Vulkan Profiles: 'list' object"),
    ],
)
def test_a_faulty_block(block, message, load):
    with pytest.raises(spirv.Error, match=rf"p\.json: {message}"):
        load(block)


@pytest.mark.parametrize(
    ("model", "flags", "is_offered"),
    [
        ("Vertex", [VERTEX, COMPUTE], True),
        ("Vertex", [FRAGMENT], False),
        ("Vertex", None, False),
        ("MissKHR", ["VK_SHADER_STAGE_MISS_BIT_NV"], True),
        ("Vertex", ["VK_SHADER_STAGE_ALL_GRAPHICS"], True),
        ("Fragment", ["VK_SHADER_STAGE_ALL_GRAPHICS"], True),
        ("GLCompute", ["VK_SHADER_STAGE_ALL_GRAPHICS"], False),
        # vulkaninfo writes that name whenever any one of its bits is set.
        ("Vertex", [FRAGMENT, "VK_SHADER_STAGE_ALL_GRAPHICS"], False),
    ],
)
def test_a_flag_in_any_spelling(model, flags, is_offered):
    stage = sketch(model, code="%r = OpGroupNonUniformElect <bool> <3>")
    problems = spirv.pipeline(stage).check(Device("D", (1, 1), properties={STAGES: flags}))
    assert any(STAGES in problem.message for problem in problems) != is_offered


@pytest.mark.parametrize(("size", "count"), [([4, 2, 1], 0), ([9, 9, 9], 0), ([9, 1, 9], 1)])
def test_each_axis_of_a_limit_counts(size, count, load):
    device = load(properties(maxComputeWorkGroupSize=size, deviceName="GPU"))
    problems = spirv.pipeline(sketch("GLCompute", modes="LocalSize 4 2 1")).check(device)
    wanted = "its workgroup size needs maxComputeWorkGroupSize >= (4, 2, 1), but P has [9, 1, 9]"
    assert [p.message for p in problems] == [f"in the compute stage, {wanted}"] * count


@pytest.mark.parametrize(
    ("offers", "count"),
    [
        ({}, 3),
        ({"extensions": {"VK_KHR_spirv_1_4"}}, 2),
        ({"features": {"shaderInt64"}}, 2),
        ({"properties": {"shaderDenormPreserveFloat32": True}}, 2),
        ({"properties": {"shaderDenormPreserveFloat32": False}}, 3),
    ],
)
def test_any_way_will_do_and_each_lack_is_told_once(offers, count):
    keywords = {"version": (1, 4), "capabilities": "Int64", "modes": "DenormPreserve 32"}
    pipeline = spirv.pipeline(sketch("Vertex", **keywords), sketch("Fragment", **keywords))
    assert len(pipeline.check(Device("D", (1, 1), **offers))) == count
