"""Each kind of image operation and sampler, against a draw on lavapipe."""

import lavapipe
import numpy as np
import pytest
from execution import drawing
from glsl import compute, fragment

import spirv
from spirv import Image, Sampler

SIZE = (16, 12)
# Vulkan asks for 4 bits between texels and between levels, and lavapipe has 8 or more.
FILTERING = 0.01
# Lavapipe approximates a level of detail, so blends of two levels differ by more.
LEVELS = 0.07
UV = "vec2 uv = p / vec2(7.3, 5.9) - 0.613; vec3 d = vec3(uv - 0.4, sin(p.x + 3 * p.y));"


def texels(*shape):
    return np.random.default_rng(shape).random(shape, "f4")


def mipmapped(*outer, size=(16, 8), channels=4):
    """Each level is brighter than the last, so that a wrong level shows."""
    height, width = size
    shapes = [(*outer, max(height >> n, 1), max(width >> n, 1), channels) for n in range(5)]
    return Image([0.1 * texels(*shape) + 0.2 * n for n, shape in enumerate(shapes)])


def compare(kind, expression, image, sampler=None, tolerance=FILTERING):
    module = fragment(f"{UV} color = vec4({expression});", f"layout(binding = 0) uniform {kind} t;")
    resources = {"t": image if sampler is None else (image, sampler)}
    ours = spirv.run(module, resources, size=SIZE).outputs["color"]
    np.testing.assert_allclose(ours, drawing.filled(module, SIZE, resources), atol=tolerance)
    assert ours.any()


@pytest.mark.parametrize("filter", ["nearest", "linear"])
@pytest.mark.parametrize(
    "address",
    ["repeat", "mirrored_repeat", "clamp_to_edge", "clamp_to_border", "mirror_clamp_to_edge",
     ("repeat", "clamp_to_border")],
)  # fmt: skip
def test_samplers(filter, address):
    sampler = Sampler(filter, address, border=(1, 1, 1, 1))
    compare("sampler2D", "texture(t, uv)", texels(5, 7, 4), sampler)


@pytest.mark.parametrize(
    ("kind", "expression", "shape"),
    [
        ("sampler1D", "texture(t, uv.x)", (9, 4)),
        ("sampler1DArray", "texture(t, vec2(uv.x, p.y / 3.1 - 1))", (3, 9, 2)),
        ("sampler2D", "texture(t, uv)", (5, 7, 1)),
        ("sampler2D", "texture(t, uv)", (5, 7, 3)),
        ("sampler2D", "textureOffset(t, uv, ivec2(2, -3))", (5, 7, 4)),
        ("sampler2D", "textureProj(t, vec3(uv, 1.7))", (5, 7, 4)),
        ("sampler2D", "textureProj(t, vec4(uv, 9, 0.7))", (5, 7, 4)),
        ("sampler2D", "texelFetch(t, ivec2(p) % 5, 0)", (5, 7, 4)),
        ("sampler2D", "texelFetchOffset(t, ivec2(p) % 3, 0, ivec2(2, 1))", (5, 7, 4)),
        ("sampler2D", "textureGather(t, uv, 2)", (5, 7, 4)),
        ("sampler2D", "textureGatherOffset(t, uv, ivec2(p) % 3, 1)", (5, 7, 4)),
        (
            "sampler2D",
            "textureGatherOffsets(t, uv, ivec2[](ivec2(0), ivec2(1, 2), ivec2(-2), ivec2(3, 0)))",
            (5, 7, 4),
        ),
        ("sampler2DArray", "texture(t, vec3(uv, p.x / 3.3 - 1))", (3, 5, 7, 4)),
        ("sampler2DArray", "textureSize(t, 0), textureQueryLevels(t)", (3, 5, 7, 4)),
        ("sampler3D", "texture(t, d)", (3, 5, 7, 4)),
        ("sampler3D", "texelFetch(t, ivec3(p, p.x + p.y) % 3, 0)", (3, 5, 7, 4)),
        ("samplerCube", "texture(t, d)", (6, 8, 8, 4)),
        ("samplerCubeArray", "texture(t, vec4(d, p.y / 5.1))", (12, 8, 8, 4)),
        ("samplerCubeArray", "textureSize(t, 0), 1", (12, 8, 8, 4)),
        ("samplerBuffer", "texelFetch(t, int(p.x + p.y)) + textureSize(t)", (40, 4)),
        ("texture2D", "texelFetch(t, ivec2(p) % 5, 0)", (5, 7, 2)),
        ("layout(rgba32f) readonly image2D", "imageLoad(t, ivec2(p) % 5)", (5, 7, 4)),
        ("layout(r32f) readonly image3D", "imageSize(t), imageLoad(t, ivec3(1)).x", (3, 5, 7, 1)),
        ("layout(rg32f) readonly imageCube", "imageLoad(t, ivec3(p, p.x) % 4)", (6, 4, 4, 2)),
    ],
)
def test_operations(kind, expression, shape):
    compare(kind, expression, texels(*shape))


@pytest.mark.parametrize("mipmap", ["nearest", "linear"])
@pytest.mark.parametrize(
    "expression",
    [
        "texture(t, uv)",
        "texture(t, uv * 3.9)",
        "texture(t, uv, 0.9)",
        "textureLod(t, uv, p.x / 3.1 - 0.6)",
        "textureGrad(t, uv, vec2(0.52, 0), vec2(0, 0.05))",
        "texelFetch(t, ivec2(p) % 2, 2)",
        "textureSize(t, 3), textureQueryLevels(t), 0",
    ],
)
def test_levels(expression, mipmap):
    compare("sampler2D", expression, mipmapped(), Sampler(mipmap=mipmap), LEVELS)


def test_the_level_of_detail():
    compare("sampler2D", "textureQueryLod(t, uv), 0, 0", mipmapped(), tolerance=0.1)
    sampler = Sampler(lod_bias=1.5, min_lod=0.5, max_lod=2.25)
    compare("sampler2D", "textureLod(t, uv, p.x / 4 - 2)", mipmapped(), sampler, LEVELS)
    direction = "vec3(p / 64 - 0.1, 1)"
    compare("samplerCube", f"texture(t, {direction}, 4)", mipmapped(6, size=(16, 16)), None, LEVELS)


@pytest.mark.parametrize("comparison", ["less", "less_or_equal", "greater", "not_equal", "always"])
@pytest.mark.parametrize(
    ("kind", "expression", "shape"),
    [
        ("sampler2DShadow", "texture(t, vec3(uv, 0.4))", (5, 7)),
        ("sampler2DShadow", "textureProj(t, vec4(uv, 0.7, 2))", (5, 7)),
        ("sampler2DShadow", "textureGather(t, uv, 0.4)", (5, 7)),
        ("sampler2DArrayShadow", "texture(t, vec4(uv, 1, 0.4))", (2, 5, 7)),
    ],
)
def test_depth_comparisons(kind, expression, shape, comparison):
    compare(kind, expression, texels(*shape), Sampler(compare=comparison))


@pytest.mark.parametrize(("kind", "dtype"), [("isampler2D", "i4"), ("usampler2D", "u1")])
def test_integers(kind, dtype):
    compare(kind, "texture(t, uv)", (texels(5, 7, 4) * 200).astype(dtype), Sampler("nearest"))


def shade(declarations, expression, resources):
    module = fragment(f"color = vec4({expression});", declarations)
    return spirv.run(module, resources, size=(3, 2)).outputs[0]


def test_bytes_are_unorm_and_may_be_srgb():
    image, fetch = np.full((2, 3, 4), 128, "u1"), "texelFetch(t, ivec2(p), 0)"
    declaration = "layout(binding = 0) uniform sampler2D t;"
    assert np.allclose(shade(declaration, fetch, {"t": image}), 128 / 255)
    decoded = shade(declaration, fetch, {"t": Image(image, srgb=True)})
    assert np.allclose(decoded, (0.2158605,) * 3 + (128 / 255,))


@pytest.mark.parametrize(
    ("dtype", "srgb"),
    [(dtype, False) for dtype in ("u1", "i1", "u2", ">u2", "i2", "f2", "f4", "f8", "i4", "?")]
    + [(dtype, True) for dtype in ("u1", "f2", "f4")],
)
def test_an_image_comes_back_in_the_form_that_went_in(dtype, srgb):
    module = compute(
        "data[0] = imageLoad(t, ivec2(1, 0)).a; imageStore(t, ivec2(0), vec4(0));",
        "layout(binding = 1, rgba32f) uniform image2D t;",
        kind="float",
    )
    levels = [np.ones((2, 4, 4), dtype)[:, ::2], np.ones((1, 1, 4), dtype)]
    result = spirv.run(module, {"D": np.zeros(1, "f4"), "t": Image(levels, srgb)})
    is_normalized = dtype[-2:] in ("u1", "i1", "u2", "i2")
    assert result["D"][0] == np.float32(1 / np.iinfo(dtype).max if is_normalized else 1)
    levels[0][0, 0] = 0
    for ours, expected in zip(result["t"].levels, levels, strict=True):
        assert ours.dtype == dtype
        np.testing.assert_allclose(ours, expected, atol=1e-6 * srgb)


def test_what_a_driver_cant_be_given():
    """Samples and input attachments come from earlier draws, so NumPy is the reference here."""
    samples = texels(2, 3, 4, 4)
    declaration = "layout(binding = 0) uniform sampler2DMS t;"
    fetched = shade(declaration, "texelFetch(t, ivec2(p), 2) * textureSamples(t)", {"t": samples})
    assert (fetched == samples[:, :, 2] * 4).all()
    declaration = "layout(binding = 0, input_attachment_index = 0) uniform subpassInput t;"
    assert (shade(declaration, "subpassLoad(t)", {"t": samples[:, :, 0]}) == samples[:, :, 0]).all()


@pytest.mark.parametrize("slot", [0, 1], ids=["shared, as DXC makes it", "apart"])
def test_separate_images_and_samplers(slot):
    declarations = f"""layout(binding = 0) uniform texture2D t[2];
        layout(binding = {slot}) uniform sampler s;"""
    images = [np.arange(2, dtype="f4").reshape(1, 2) + 10 * n for n in range(2)]
    nearest = Sampler("nearest")
    resources = {"t": images, "s": nearest} if slot else {"t": [(one, nearest) for one in images]}
    sample = "texture(sampler2D(t[nonuniformEXT(int(p.y))], s), vec2(0.6))"
    assert shade(declarations, sample, resources)[:, 0, 0].tolist() == [1, 11]
    assert np.allclose(shade(declarations, sample, {"t": images})[:, 0, 0], [0.7, 10.7])


@pytest.mark.parametrize("engine", ["builtin", "vulkan"])
def test_storage_images_are_written(engine):
    if engine == "vulkan":
        lavapipe.require()
    module = compute(
        """imageStore(colors, ivec2(i, 1), vec4(i / 3.0, 2, -1, 0.25));
        imageAtomicAdd(counts, ivec2(i % 2, 0), i + 1);
        imageStore(line, int(i), imageLoad(line, int(i)) * 2);""",
        """layout(binding = 1, rgba8) uniform image2D colors;
        layout(binding = 2, r32ui) uniform uimage2D counts;
        layout(binding = 3, r32f) uniform imageBuffer line;""",
        size=4,
    )
    given = {"colors": np.zeros((2, 4, 4), "u1"), "counts": np.ones((1, 2), "u4")}
    result = spirv.run(module, given | {"line": np.arange(4, dtype="f4")}, engine=engine)
    assert result["colors"][1].tolist() == [[85 * n, 255, 0, 64] for n in range(4)]
    assert result["counts"].tolist() == [[5, 7]]
    assert result["line"].tolist() == [0, 2, 4, 6]
    assert not given["colors"].any()


@pytest.mark.parametrize(
    ("kind", "image", "message"),
    [
        ("sampler2D", np.zeros(4), r"shape \(height, width, channels\)"),
        ("sampler2D", np.zeros((4, 4, 5)), "1 to 4 channels"),
        ("samplerCube", np.zeros((5, 4, 4, 4)), "six square layers"),
        ("sampler2D", Image([np.zeros((4, 4, 4))] * 2), r"level 1 .* \(2, 2, 4\)"),
        ("sampler2D", Image([np.zeros((1, 1))] * 2), "2 levels, but can have at most 1"),
        ("usampler2D", np.zeros((4, 4, 4)), "needs uint32 values"),
        ("usampler2D", Image(np.zeros((4, 4, 4), "u1"), srgb=True), "can't be sRGB"),
    ],
)
def test_a_wrong_image_is_named(kind, image, message):
    with pytest.raises(spirv.Error, match=message):
        shade(f"layout(binding = 0) uniform {kind} t;", "textureSize(t, 0).x", {"t": image})


@pytest.mark.parametrize(
    ("kind", "place", "shape", "message"),
    [
        ("sampler2D", "ivec2(4, -1), 0", (2, 4), r"texel \(4, -1, 0\) is outside 4 x 2 x 1"),
        ("sampler2D", "ivec2(0), 1", (2, 4), "the level is 1, but the image has 1"),
        ("sampler2DArray", "ivec3(0, 0, 3), 0", (3, 2, 4), "the layer is 3, but the image has 3"),
        ("sampler2DMS", "ivec2(0), 2", (4, 4, 2), "the sample is 2, but the image has 2"),
    ],
)
def test_a_fetch_out_of_bounds_names_what_is_missing(kind, place, shape, message):
    declaration = f"layout(binding = 0) uniform {kind} t;"
    with pytest.raises(spirv.ExecutionError, match=message):
        shade(declaration, f"texelFetch(t, {place})", {"t": np.zeros((*shape, 4))})


AS_INTEGERS = "usampler2D other", "texelFetch(other, ivec2(0), 0)"
AS_VOLUME = "sampler3D other", "texture(other, p.xyy)"
AS_BLOCK = "U { vec4 v; } other", "other.v"


def shade_with_alias(alias, resources):
    both = f"layout(binding = 0) uniform sampler2D t; layout(binding = 0) uniform {alias[0]};"
    return shade(both, f"texture(t, p) + {alias[1]}", resources)


@pytest.mark.parametrize("alias", [AS_VOLUME, AS_BLOCK, AS_INTEGERS])
def test_one_resource_cant_serve_unlike_variables(alias):
    with pytest.raises(spirv.Error, match=r"'other' .* shares its slot with 't'.* by name"):
        shade_with_alias(alias, {(0, 0): np.ones((4, 4, 4), "u1")})


@pytest.mark.parametrize("first", ["t", (0, 0)])
@pytest.mark.parametrize(
    ("alias", "value"),
    [
        (AS_VOLUME, np.full((2, 2, 2, 4), 7)),
        (AS_BLOCK, {"v": [7] * 4}),
        (AS_INTEGERS, np.full((1, 1, 4), 7)),
    ],
)
def test_variables_of_one_slot_can_each_have_a_resource(alias, value, first):
    assert (shade_with_alias(alias, {first: np.ones((4, 4, 4)), "other": value}) == 8).all()


def test_an_alias_sees_the_bits_of_floats():
    assert (shade_with_alias(AS_INTEGERS, {"t": np.ones((4, 4, 4), "f4")}) == 0x3F800000).all()


def test_a_buffer_an_image_and_a_sampler_in_one_slot():
    module = compute(
        "data[0] = textureLod(sampler2D(t, s), vec2(0.6), 0).x;",
        "layout(binding = 0) uniform texture2D t; layout(binding = 0) uniform sampler s;",
        kind="float",
    )
    row, nearest = np.array([[2.0, 4.0]]), Sampler("nearest")
    for given in {"t": (row, nearest)}, {"t": row, "s": nearest}:
        result = spirv.run(module, {"D": np.zeros(1, "f4")} | given)
        assert result["D"].tolist() == [4]
    with pytest.raises(spirv.Error, match=r"'s' .* takes a spirv.Sampler"):
        spirv.run(module, {"D": bytes(4), "t": row, "s": row})
    with pytest.raises(spirv.Error, match="given twice"):
        spirv.run(module, {"D": bytes(4), "data": bytes(4), "t": row})
    with pytest.raises(spirv.ExecutionError, match="one resource for each slot"):
        spirv.run(module, {"D": bytes(4), "t": row}, engine="vulkan")


# By Vulkan's conversions, for the texel (2.5, -3, 0.3, 0.75), or (300, -3, 7, 2) for integers.
FORMATS = {
    "rgba8": [1, 0, 76 / 255, 191 / 255],
    "rgba8_snorm": [1, -1, 38 / 127, 95 / 127],
    "rg16": [1, 0, 0, 1],
    "rgba16f": [2.5, -3, 0.300048828125, 0.75],
    "r11f_g11f_b10f": [2.5, 0, 0.296875, 1],
    "rgb10_a2": [1, 0, 307 / 1023, 2 / 3],
    "r32f": [2.5, 0, 0, 1],
    "rg8i": [44, -3, 0, 1],
}


@pytest.mark.parametrize("format", FORMATS)
def test_a_storage_image_holds_what_its_format_can(format):
    prefix, dtype = ("i", "i4") if format.endswith("i") else ("", "f4")
    texel = (300, -3, 7, 2) if prefix else (2.5, -3, 0.3, 0.75)
    module = compute(
        f"""imageStore(canvas, ivec2(0), {prefix}vec4{texel});
        for (int x = 0; x < 2; x++) data[x] = imageLoad(canvas, ivec2(x, 0));""",
        f"layout(binding = 1, {format}) uniform {prefix}image2D canvas;",
        kind="vec4",
    )
    canvas = np.array([[(0, 0, 0, 1), texel]], dtype)
    result = spirv.run(module, {"D": np.zeros((2, 4), "f4"), "canvas": canvas})
    for seen in (*result["D"], result["canvas"][0, 0]):
        np.testing.assert_allclose(seen, FORMATS[format], 1e-6)


@pytest.mark.parametrize(("dtype", "wanted"), [("u1", [1, 1]), ("u2", [1, 1]), ("f4", [0, 0])])
def test_only_a_unorm_depth_clamps_the_reference(dtype, wanted):
    module = compute(
        """data[0] = textureLod(far, vec3(0.5, 0.5, 1.25), 0);
        data[1] = textureGather(near, vec2(0.5), -0.25).x;""",
        """layout(binding = 1) uniform sampler2DShadow far;
        layout(binding = 2) uniform sampler2DShadow near;""",
        kind="float",
    )
    one = 1 if dtype == "f4" else np.iinfo(dtype).max
    near = np.zeros((2, 2), dtype), spirv.Sampler(compare="greater_or_equal")
    given = {"D": np.zeros(2, "f4"), "far": np.full((2, 2), one, dtype), "near": near}
    assert spirv.run(module, given)["D"].tolist() == wanted
