"""Images that make their levels, and outputs as the next pass's textures."""

import pickle

import numpy as np
import pytest
from glsl import fragment, shader
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image as Pillow

import spirv

pytestmark = pytest.mark.filterwarnings("error")


def levels(array, srgb=False):
    return spirv.Image(array, srgb, mipmaps=True).levels


def halved(array, axis):
    """Cuts each texel into equal pieces, and deals those out."""
    size, half = array.shape[axis], max(array.shape[axis] // 2, 1)
    pieces = np.moveaxis(array, axis, -1).repeat(half, -1)
    return np.moveaxis(pieces.reshape(*pieces.shape[:-1], half, size).mean(-1), -1, axis)


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.integers(1, 21), st.integers(1, 21), st.sampled_from([(), (1,), (3,), (4,)]))
def test_a_texel_is_the_mean_of_its_area(height, width, channels):
    expected = np.random.default_rng(height).random((height, width, *channels))
    made = levels(expected)
    assert len(made) == max(height, width).bit_length()
    for level in made:
        np.testing.assert_allclose(level, expected, strict=True)
        expected = halved(halved(expected, 0), 1)


def test_even_sizes_agree_with_pillow():
    picture = Pillow.fromarray(np.random.default_rng(0).integers(0, 256, (16, 32, 3), "u1"))
    for number, level in enumerate(levels(picture)[:5]):
        assert np.abs(level.astype(int) - picture.reduce(1 << number)).max() <= 1
    assert levels(picture.convert("P"))[1].shape == (8, 16, 4)


@pytest.mark.parametrize(
    ("row", "dtype", "mean"),
    [
        ([255, 255, 254], "u1", 255),
        ([0, 1, 0, 1, 0, 1, 1, 1], "u1", 1),  # rounding each level from the last would give 0
        ([-128, -128, -127], "i1", -128),
        ([(1 << 32) - 1] * 3, "u4", (1 << 32) - 1),
        ([65504, 65504], "f2", 65504),
        ([np.inf, 0, 0], "f4", np.inf),
        ([np.inf, -np.inf], "f4", np.nan),
    ],
)
def test_a_level_keeps_its_type(row, dtype, mean):
    last = levels(np.array([row], dtype))[-1]
    np.testing.assert_array_equal(last, np.array([[mean]], dtype), strict=True)


def test_a_mask_becomes_fractions():
    assert levels(np.array([[True, False, False, False]]))[-1] == 0.25


def test_srgb_is_averaged_in_linear_light_but_not_its_alpha():
    pair = np.array([[[0] * 4, [1] * 4]], "f4")
    grey = 1.055 * 0.5 ** (1 / 2.4) - 0.055
    np.testing.assert_allclose(levels(pair, True)[1][0, 0], [grey, grey, grey, 0.5], 1e-6)
    assert levels((pair * 255).astype("u1"), True)[1].tolist() == [[[188, 188, 188, 128]]]
    flat = np.arange(256, dtype="u1").repeat(25).reshape(256, 5, 5)
    assert levels(flat, True)[-1].ravel().tolist() == list(range(256))


@pytest.mark.parametrize(
    ("kind", "at", "shape", "count", "averaged"),
    [
        ("1D", "0.5", (8, 2), 4, np.s_[:, 0]),
        ("1DArray", "vec2(0.5, 1)", (16, 4), 3, np.s_[1]),
        ("2D", "vec2(0.5)", (5, 3), 3, np.s_[:]),
        ("2DArray", "vec3(0.5, 0.5, 1)", (2, 4, 4), 3, np.s_[1]),
        ("2DArray", "vec3(0.5, 0.5, 1)", (3, 6, 5, 2), 3, np.s_[1, ..., 0]),
        ("Cube", "vec3(-1, 0, 0)", (6, 4, 4, 3), 3, np.s_[1, ..., 0]),
        ("3D", "vec3(0.5)", (9, 2, 3, 4), 4, np.s_[..., 0]),
        ("3D", "vec3(0.5)", (8, 8, 8), 4, np.s_[:]),
    ],
)
def test_the_shader_decides_which_axes_shrink(kind, at, shape, count, averaged):
    body = f"color = vec4(textureLod(t, {at}, 99).x, textureQueryLevels(t), 0, 0);"
    module = fragment(body, f"layout(binding = 0) uniform sampler{kind} t;")
    array = np.random.default_rng(0).random(shape, "f4")
    image = pickle.loads(pickle.dumps(spirv.Image(array, mipmaps=True)))
    result = spirv.run(module, {"t": (image, spirv.Sampler("nearest"))}, size=(1, 1))
    assert result.outputs[0][0, 0, :2] == pytest.approx([array[averaged].mean(), count])


@pytest.mark.parametrize(
    ("value", "words"),
    [
        ([np.ones((2, 2)), np.ones((1, 1))], "one array"),
        (np.ones((0, 2)), r"not \(0, 2\)"),
        (np.ones((2, 2, 2, 5)), "1 to 4 channels"),
        (np.ones((2, 2), "c8"), "complex64"),
        (np.full((2, 2), 1 << 60), r"2\*\*53"),
    ],
)
def test_what_has_no_levels_is_refused(value, words):
    with pytest.raises(spirv.Error, match=words):
        levels(value)


@pytest.mark.parametrize("count", [1, 2, 3, 4])
@pytest.mark.parametrize(
    ("scalar", "vector", "prefix"),
    [
        ("float", "vec", ""),
        ("float16_t", "f16vec", ""),
        ("int", "ivec", "i"),
        ("uint", "uvec", "u"),
    ],
)
def test_an_output_is_the_texture_of_the_next_pass(scalar, vector, prefix, count):
    type = scalar if count == 1 else f"{vector}{count}"
    body = f"c = {type}(gl_FragCoord.x * 2 + vec4(0, 1, 2, 3));"
    write = f"layout(location = 0) out {type} c; void main() {{ {body} }}"
    first = spirv.run(shader("frag", write), size=(3, 2)).outputs[0]
    read = fragment(
        "color = vec4(texelFetch(t, ivec2(p), 0));",
        f"layout(binding = 0) uniform {prefix}sampler2D t;",
    )
    expected = [*range(5, 5 + count), *[0, 0, 0, 1][count:]]
    for texture in (first, first.reshape(2, 3, -1), spirv.Image(first, mipmaps=True)):
        assert spirv.run(read, {"t": texture}, size=(3, 2)).outputs[0][1, 2].tolist() == expected


def test_a_draws_depth_is_a_shadow_map():
    place = "layout(location = 0) in vec4 at; void main() { gl_Position = at; }"
    left = np.float32([(0, -1, 0.25), (-9, -1, 0.25), (0, 7, 0.25)])
    stages = shader("vert", place), shader("frag", "void main() {}")
    first = spirv.draw(*stages, inputs={"at": left}, size=(2, 1))
    body = "color = vec4(texture(t, vec3(p.x / 2, 0.5, 0.5)));"
    lit = fragment(body, "layout(binding = 0) uniform sampler2DShadow t;")
    assert spirv.run(lit, {"t": first.depth}, size=(2, 1)).outputs[0][0, :, 0].tolist() == [0, 1]
