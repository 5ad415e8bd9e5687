"""Samplers, images and buffers mean the same on a driver as in the built-in engine."""

import numpy as np
import pytest
from execution.engines import evaluate, on_both, uniforms
from glsl import compute, slang

import spirv
from spirv import Image, Sampler

HALF = np.full((2, 2), 0.5, "f4")
IDS = np.arange(16, dtype="u4").reshape(4, 4)
COMPARE = "textureLod(sampler2DShadow(t, {}), vec3(0.5, 0.5, 0.25), 0)"
SAMPLE = "textureLod(sampler2D(t, {}), vec2(0.5), 0).x"
FUNCTIONS = f"""float lit(texture2D t, sampler s) {{ return {COMPARE.format("s")}; }}
    float seen(texture2D t, sampler s) {{ return {SAMPLE.format("s")}; }}"""


@pytest.mark.parametrize(
    ("samplers", "expression"),
    [
        (("sampler a", "sampler b"), f"{COMPARE.format('a')}, {SAMPLE.format('b')}"),
        (("sampler a", "sampler b"), "lit(t, a), seen(t, b)"),
        (("sampler s[2]",), "lit(t, s[1]), seen(t, s[0])"),
    ],
)
def test_a_sampler_compares_just_where_its_instruction_does(samplers, expression):
    declarations = uniforms("texture2D t", *samplers) + FUNCTIONS
    assert on_both(declarations, f"{expression}, 0, 0", {"t": HALF}) == [1, 0.5, 0, 0]


def test_an_image_whose_type_doesnt_say_depth_is_compared():
    module = slang(
        "compute",
        """RWStructuredBuffer<float> lit; Texture2D<float> depth; SamplerComparisonState how;
        [numthreads(1, 1, 1)] void main() { lit[0] = depth.SampleCmpLevelZero(how, 0.5, 0.25); }""",
    )
    result = spirv.run(module, {"lit": np.zeros(1, "f4"), "depth": HALF}, engine="vulkan")
    assert result["lit"] == 1


@pytest.mark.parametrize(
    ("depth", "lit"),
    [(np.uint16(65535), 1), (np.uint8(255), 1), (np.float32(1), 0), (np.float32(2), 1)],
)
def test_only_a_unorm_depth_clamps_the_reference(depth, lit):
    image = Image([np.full((1, n), depth) for n in (7, 3, 1)])
    sample = "textureLod(t, vec3(0.5, 0.5, 1.25), 2)"
    assert evaluate(uniforms("sampler2DShadow t"), sample, {"t": image}) == [lit] * 4


def test_an_integer_image_isnt_filtered():
    samples = "textureLod(t, vec2(0.55), 0).x, texelFetch(u, ivec2(1), 0).x, 0, 0"
    both = uniforms("usampler2D t", "isampler2D u")
    assert on_both(both, samples, {"t": IDS, "u": IDS}) == [10, 5, 0, 0]


@pytest.mark.parametrize(
    ("prefix", "channels", "border", "seen"),
    [
        ("u", 1, (1, 1, 1, 1), [1, 0, 0, 1]),
        ("i", 4, (0, 0, 0, 1), [0, 0, 0, 1]),
        ("", 4, (0, 0, 0, 0), [0, 0, 0, 0]),
        ("", 3, (0, 0, 0, 0), [0, 0, 0, 1]),
        ("", 2, (1, 1, 0, 0), [1, 1, 0, 1]),
    ],
)
def test_borders(prefix, channels, border, seen):
    given = np.full((2, 2, channels), 5), Sampler("nearest", "clamp_to_border", border)
    outside = "textureLod(t, vec2(5), 0)"
    assert on_both(uniforms(f"{prefix}sampler2D t"), outside, {"t": given}) == seen


@pytest.mark.parametrize(
    "sampler",
    [
        Sampler(address="mirror_clamp_to_edge"),
        Sampler(border=(0.5, 0, 0, 0)),
        Sampler(min_lod=2000),
        Sampler(lod_bias=-16),
    ],
)
def test_unusual_samplers(sampler):
    sample = "textureLod(t, vec2(-0.5), 0)"
    assert on_both(uniforms("sampler2D t"), sample, {"t": (HALF, sampler)}) == [0.5, 0, 0, 1]


MIXED = "textureLod(usampler2D(u, s), vec2(0), 0).x + " + SAMPLE.format("s")


@pytest.mark.parametrize(
    ("expression", "given", "message"),
    [
        ("lit(t, s) + seen(t, s)", {}, "both with and without a depth comparison"),
        (MIXED, {}, "both integers and floats"),
        ("seen(t, s)", {"s": Sampler(min_lod=2, max_lod=1)}, "min_lod of 's'"),
        ("seen(t, s)", {"s": Sampler("linear", "clamp_to_border", (0.5, 0, 0, 0))}, "or white"),
        ("lit(t, s) + texelFetch(t, ivec2(0), 0)", {"t": np.ones((1, 1, 2))}, "only one channel"),
    ],
)
def test_what_no_state_can_do_is_refused(expression, given, message):
    declarations = uniforms("texture2D t", "utexture2D u", "sampler s") + FUNCTIONS
    with pytest.raises(spirv.ExecutionError, match=message):
        evaluate(declarations, expression, {"t": HALF, "u": IDS} | given)


def test_a_nearest_sampler_serves_integers_and_floats():
    declarations = uniforms("texture2D t", "utexture2D u", "sampler s")
    given = {"t": HALF, "u": IDS + 1, "s": Sampler("nearest")}
    assert on_both(declarations, MIXED, given) == [1.5] * 4


def test_unlike_variables_cant_share_a_view():
    aliases = uniforms("sampler2D t") + uniforms("usampler2D u")
    with pytest.raises(spirv.ExecutionError, match="one view for each slot"):
        evaluate(aliases, "texelFetch(t, ivec2(0), 0) + texelFetch(u, ivec2(0), 0)", {"t": HALF})


def test_a_cube_takes_the_first_six_layers():
    faces = np.arange(12.0).reshape(12, 1, 1), Sampler("nearest")
    assert (
        on_both(uniforms("samplerCube t"), "textureLod(t, vec3(0, 0, -1), 0).x", {"t": faces})[0]
        == 5
    )


@pytest.mark.parametrize("dtype", ["u1", "i1", "u2", "f2", "f4"])
def test_an_image_without_a_format_has_that_of_its_array(dtype):
    module = compute(
        "imageStore(t, ivec2(0), vec4(2.5, -3, 0, 1)); data[0] = imageLoad(t, ivec2(0));",
        "\n#extension GL_EXT_shader_image_load_formatted : require\n" + uniforms("image2D t"),
        kind="vec4",
    )
    given = {"D": np.zeros(4, "f4"), "t": Image([np.ones((1, n, 2), dtype) for n in (3, 1)])}
    ours, theirs = (spirv.run(module, given, engine=engine) for engine in ("builtin", "vulkan"))
    assert ours["D"].tolist() == theirs["D"].tolist()
    for our_level, their_level in zip(ours["t"].levels, theirs["t"].levels, strict=True):
        assert our_level.tolist() == their_level.tolist()


@pytest.mark.parametrize(
    ("element", "size", "length"),
    [("float", 0, 0), ("float", 3, 0), ("uint16_t", 0, 0), ("uint16_t", 2, 1), ("uint8_t", 3, 3)],
)
def test_the_length_of_a_short_array(element, size, length):
    block = f"layout(binding = 1) buffer B {{ {element} items[]; }};"
    assert on_both(block, "items.length()", {"B": bytes(size)}) == [length] * 4


def test_an_empty_array_of_bytes_is_refused():
    block = "layout(binding = 1) buffer B { uint8_t items[]; };"
    with pytest.raises(spirv.ExecutionError, match="can't be empty"):
        evaluate(block, "items.length()", {"B": b""})


def test_narrow_push_constants():
    block = "layout(push_constant) uniform P { layout(offset = 2) uint16_t a; uint8_t b; };"
    assert on_both(block, "a, b, 0, 0", push={"a": 3, "b": 4}) == [3, 4, 0, 0]


def test_what_is_listed_but_not_used_needs_no_resource():
    unused = uniforms("sampler2D t", "sampler s", "U { float u; }")
    assert on_both(unused, "7") == [7] * 4
