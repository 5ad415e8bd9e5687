"""What shaders need of a device, and what devices offer."""

import copy
import json

import pytest
import reference
import sound
from glsl import compute, fragment, shader

import spirv
from spirv import Device

PLAIN = "void main() { gl_Position = vec4(1); }"
STORE = "layout(binding = 0) buffer B { uint n; };"


def enabling(extension, declarations, body):
    head = f"#extension GL_{extension} : require\n{STORE} {declarations}"
    return shader("comp", f"{head} void main() {{ {body} }}")


NEEDY = {
    "shaderInt64": lambda: [compute("data[0] = uint(uint64_t(i) * data[1] >> 32);")],
    "shaderFloat16": lambda: [compute("data[0] = uint(float16_t(i) * 2.5hf);")],
    "storageBuffer16BitAccess": lambda: [compute("data[0] = uint16_t(i);", kind="uint16_t")],
    "storagePushConstant8": lambda: [
        compute("data[0] = n;", "layout(push_constant) uniform P { uint8_t n; };")
    ],
    "scalarBlockLayout": lambda: [
        compute("data[0] = v[1].x;", "layout(binding = 1, scalar) buffer S { uvec3 v[2]; };")
    ],
    "uniformBufferStandardLayout": lambda: [
        compute("data[0] = v[1];", "layout(binding = 1, std430) uniform U { uint v[2]; };")
    ],
    "shaderSharedInt64Atomics": lambda: [compute("atomicAdd(n, 1);", "shared uint64_t n;")],
    "shaderBufferFloat32AtomicAdd": lambda: [compute("atomicAdd(data[0], 1);", kind="float")],
    "shaderSubgroupExtendedTypes": lambda: [compute("data[0] = uint(subgroupAdd(int16_t(i)));")],
    "workgroupMemoryExplicitLayoutScalarBlockLayout": lambda: [
        enabling(
            "EXT_shared_memory_block",
            "layout(scalar) shared S { float s; vec3 v[2]; };",
            "v[n] = vec3(1);",
        )
    ],
    "fragmentStoresAndAtomics": lambda: [shader("vert", PLAIN), fragment("n = 1;", STORE)],
    "vertexPipelineStoresAndAtomics": lambda: [
        shader("vert", STORE + "void main() { n = 1; }"),
        fragment(""),
    ],
    "sampleRateShading": lambda: [shader("vert", PLAIN), fragment("color.x = gl_SampleID;")],
    "shaderDemoteToHelperInvocation": lambda: [shader("vert", PLAIN), fragment("demote;")],
}


@pytest.mark.parametrize("feature", NEEDY)
def test_a_need_is_enough_and_is_needed(feature, layer):
    pipeline = spirv.pipeline(*NEEDY[feature]())
    assert pipeline.needs.features[feature].instruction is not None
    assert layer(pipeline) == set(), layer.report
    fewer = copy.deepcopy(pipeline.needs)
    del fewer.features[feature]
    assert layer(pipeline, fewer) != set()


# The vulkan package is too old to enable these, so spirv-val's flags stand in for them.
LATE = {
    "maintenance8": lambda: [
        enabling(
            "EXT_texture_offset_non_const",
            "layout(binding = 1) uniform usampler2D t;",
            "n = textureLodOffset(t, vec2(0), 0, ivec2(n)).x;",
        )
    ],
    "maintenance9": lambda: [compute("data[0] = uint(bitCount(uint64_t(i)));")],
}
FLAGS = {
    "maintenance8": "--allow-offset-texture-operand",
    "maintenance9": "--allow-vulkan-32-bit-bitwise",
}


@pytest.mark.parametrize("feature", LATE)
def test_spirv_val_asks_for_a_late_feature(feature):
    (module,) = LATE[feature]()
    assert feature in spirv.pipeline(module).needs.features
    assert not reference.is_valid(module, "--target-env", "vulkan1.2")
    assert reference.is_valid(module, "--target-env", "vulkan1.2", FLAGS[feature])


@pytest.mark.thorough
def test_the_corpus_raises_no_message_about_a_need_or_a_layout(layer):
    """Lavapipe lacks some features, and a shader alone may break rules on other state."""
    created, complaints = 0, {}
    for name, module in sound.modules().items():
        entries = spirv.reflect(module).entry_points
        if (
            len(entries) != 1
            or entries[0].stage not in (0, 5)
            or not name.startswith(("reflect", "cross"))
        ):
            continue
        pipeline = spirv.pipeline(module)
        if (
            pipeline.problems
            or pipeline.needs.unsupported
            or not reference.is_valid(module, "--target-env", "vulkan1.3", "--scalar-block-layout")
        ):
            continue
        try:
            messages = layer(pipeline)
        except spirv.ExecutionError:
            continue
        created += 1
        # The rule is about Block, but the layer holds a BufferBlock to it too.
        if "BufferBlock" in str(module):
            messages.discard("VUID-RuntimeSpirv-uniformAndStorageBuffer16BitAccess-06332")
        if messages:
            complaints[name] = messages
    assert complaints == {} and created > 100


def test_a_report_of_vulkaninfo(lavapipe_device):
    assert lavapipe_device.version == (1, 4) and "shaderInt64" in lavapipe_device.features
    assert [
        name for name, stages in NEEDY.items() if spirv.pipeline(*stages()).check(lavapipe_device)
    ] == []


def test_each_sample_loads():
    paths = sorted((reference.data() / "corpus/profiles").glob("*.json"))
    assert len(paths) == 5
    for path in paths:
        for name in json.loads(path.read_bytes())["profiles"]:
            device = Device.load(path, name)
            assert device.properties["maxPushConstantsSize"] >= 128, name
            assert spirv.pipeline(reference.SHADERS / "scale.comp.spv").check(device) == []


PROFILES = {
    "capabilities": {
        "base": {"features": {"VkPhysicalDeviceFeatures": {"shaderInt64": True}}},
        "old name": {
            "extensions": {"VK_KHR_shader_float16_int8": 1},
            "features": {"VkPhysicalDeviceShaderFloat16Int8FeaturesKHR": {"shaderFloat16": True}},
        },
        "both": {
            "features": {
                "VkPhysicalDeviceVulkan12Features": {"shaderFloat16": True, "shaderInt8": True}
            }
        },
        "roomy": {
            "properties": {
                "VkPhysicalDeviceProperties": {"limits": {"maxComputeSharedMemorySize": 32768}}
            }
        },
    },
    "profiles": {
        "LOW": {"api-version": "1.2.0", "capabilities": ["base"]},
        "HIGH": {
            "api-version": "1.2.0",
            "profiles": ["LOW"],
            "capabilities": [["old name", "both"], "roomy"],
        },
    },
}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_profiles_require_others_and_have_alternatives(tmp_path, encoding):
    path = tmp_path / "profiles.json"
    path.write_text(json.dumps(PROFILES, indent=1), encoding, newline="\r\n")
    low, high = Device.load(path, "LOW"), Device.load(path, "HIGH")
    assert {"shaderInt64", "shaderFloat16"} <= high.features and "shaderInt8" not in high.features
    pipeline = spirv.pipeline(
        compute("data[0] = uint(float16_t(big[i]) * 2.5hf);", "shared uint big[5000];")
    )
    assert pipeline.check(high) == []
    feature, limit = map(str, pipeline.check(low))
    assert "needs shaderFloat16" in feature and "LOW lacks" in feature
    assert "maxComputeSharedMemorySize >= 20000, but LOW has 16384" in limit
    with pytest.raises(spirv.Error, match="name one of its profiles: LOW, HIGH"):
        Device.load(path)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("VULKANINFO\n====", "isn't JSON"),
        ('{"devices": []}', "no Vulkan Profiles file"),
        ('{"capabilities": {}, "profiles": {"A": {}}}', "lacks 'api-version'"),
        (
            '{"capabilities": {}, "profiles": {"A": {"api-version": "1.1", "profiles": ["B"]}}}',
            "requires the profile B",
        ),
    ],
)
def test_another_file_is_named_as_such(tmp_path, content, message):
    (tmp_path / "other.json").write_text(content)
    with pytest.raises(spirv.Error, match=f"other.json: .*{message}"):
        Device.load(tmp_path / "other.json")
