"""Data as people pass it: read rightly, refused by name, or warned of."""

import array
import ctypes

import numpy as np
import pytest
import reference
from glsl import compute, fragment, shader

import spirv

pytestmark = pytest.mark.filterwarnings("error")

MASKED = np.ma.array(np.ones(4, "f4"), mask=[0, 1, 0, 0])
PARTICLE = "struct P { vec3 at; float mass; vec2 speed; };"


def run_block(members, given, layout="std430", declarations=""):
    block = f"layout(binding = 0, {layout}) buffer B {{ {members} }} b;"
    module = shader("comp", f"{declarations} {block} void main() {{ b.v[0] = b.v[1]; }}")
    return spirv.run(module, {"b": given})["b"]


@pytest.mark.parametrize(
    ("members", "wrong", "words", "sound"),
    [
        ("float v[];", np.ones(8, "i4"), "no 32-bit integer member.* int32", np.ones(8, "f4")),
        ("float v[];", np.ones(8, "u4"), "uint32", np.ones(8, "c8")),
        ("float v[];", np.ones(8, "f2"), "no 16-bit member", np.ones(8, "f2").view("u1")),
        ("float v[];", np.ones(8, ">f4"), "byte order", np.ones(8, ">f4").tobytes()),
        ("float v[];", array.array("d", range(8)), "64-bit", array.array("f", range(8))),
        ("float v[];", (ctypes.c_double * 4)(), "64-bit", (ctypes.c_float * 4)()),
        ("float v[];", memoryview(np.ones(8, "i4")), "integer", memoryview(bytes(32))),
        ("float v[];", np.array(["1", "2"]), "text", np.zeros(2, "V4")),
        ("uint v[];", np.ones(8, "f4"), "no 32-bit float member", np.ones(8, "i4")),
        ("bool v[];", np.ones(8, bool), "8-bit", np.ones(8, "u4")),
        ("double v[];", np.ones(8, "i8"), "64-bit integer", np.ones(8)),
        ("uint64_t n; float v[];", np.ones(8), "64-bit float", np.ones(8, "f4")),
        ("vec2 v[];", np.ones(4, "f4,f8"), "64-bit", np.ones(4, "f4,u4")),
        ("vec3 v[];", np.ones((8, 3), "f4"), "stride of 16 .* of 12", np.ones((8, 4), "f4")),
        ("vec3 v[];", np.ones((2, 4, 3), "f4"), "stride of 16", np.ones((2, 8), "f4")),
        ("vec3 v[];", np.ones(15, "f4"), "stride of 16", np.ones(16, "f4")),
        ("vec3 v[2];", np.ones((4, 3), "f4"), "stride of 16", np.ones((2, 4), "f4")),
        ("mat3 v[];", np.ones((4, 3, 3), "f4"), "stride of 48", np.ones((4, 3, 4), "f4")),
        ("P v[];", np.ones(4, "3f4,f4,2f4"), "32 .* 24", np.ones(4, "3f4,f4,2f4,2u4")),
        ("P v[];", np.ones((4, 6), "f4"), "stride of 32", np.ones((4, 8), "f4")),
    ],
)
def test_an_array_that_would_be_misread_warns(members, wrong, words, sound):
    with pytest.warns(UserWarning, match=f"^'b' .*{words}"):
        warned = run_block(members, wrong, declarations=PARTICLE)
    assert bytes(warned) == run_block(members, bytes(wrong), declarations=PARTICLE)
    assert type(run_block(members, sound, declarations=PARTICLE)) is type(sound)


@pytest.mark.parametrize(
    ("members", "layout", "wrong", "sound"),
    [("vec3 v[];", "scalar", (6, 4), (6, 3)), ("float v[];", "std140", 8, (8, 4))],
)
def test_the_stride_is_the_layouts(members, layout, wrong, sound):
    with pytest.warns(UserWarning, match="stride"):
        run_block(members, np.ones(wrong, "f4"), layout)
    assert run_block(members, np.ones(sound, "f4"), layout).shape == sound


def test_a_buffer_may_suit_any_view_of_its_slot():
    module = compute("data[0] = uint(f[1]);", "layout(binding = 0) buffer F { float f[]; };")
    assert spirv.run(module, {(0, 0): np.float32([0, 3])})[0, 0].view("u4")[0] == 3
    assert spirv.run(module, {(0, 0): np.uint32([1, 0])})[0, 0][0] == 0


def test_untyped_words_take_floats():
    """DXC says so in the block's name. Slang's can't be told from an array of uint."""
    block = "layout(binding = 0) buffer RWByteAddressBuffer { uint v[]; } b;"
    module = shader("comp", block + "void main() { b.v[0] = b.v[1]; }")
    assert spirv.run(module, {"b": np.float32([1, 2])})["b"].tolist() == [2, 2]


def test_push_constants_and_addresses_warn_too():
    module = compute("data[0] = uint(x);", "layout(push_constant) uniform P { float x; };")
    with pytest.warns(UserWarning, match="^push .*float64"):
        spirv.run(module, {"D": [0]}, push=np.float64(3))
    with pytest.warns(UserWarning, match="0x100 .*byte order"):
        result = spirv.run(module, {"D": [0], 256: np.ones(1, ">u4")}, push=np.float32(3))
    assert result["D"] == [3]


@pytest.mark.parametrize(
    "form",
    [
        np.ma.array,
        lambda numbers: numbers.view(np.matrix),
        lambda numbers: (ctypes.c_float * 4)(*numbers),
        lambda numbers: memoryview((ctypes.c_float * 4)(*numbers)),
    ],
)
def test_other_kinds_of_array_come_back_as_they_went_in(form):
    given = form(np.float32([1, 2, 3, 4]))
    result = run_block("float v[];", given)
    assert (type(result), np.ravel(result).tolist()) == (type(given), [2, 2, 3, 4])


def textured(image, prefix=""):
    declaration = f"layout(binding = 0) uniform {prefix}sampler2D t;"
    module = fragment("color = vec4(texelFetch(t, ivec2(0), 0));", declaration)
    return spirv.run(module, {"t": image}, size=(1, 1)).outputs[0][0, 0].tolist()


def shaded(value):
    module = fragment("color = v;", "layout(location = 0) in vec4 v;")
    return spirv.run(module, inputs={"v": value}, size=(1, 1))


@pytest.mark.parametrize(
    ("attempt", "words"),
    [
        (lambda: run_block("float v[];", MASKED), "'b' .*masked"),
        (lambda: run_block("float v[];", np.ones(4, object)), "'b' .*objects"),
        (lambda: textured(MASKED.reshape(2, 2)), "'t' .*masked"),
        (lambda: textured([[1, 2], [3]]), "'t' .*differ in length"),
        (lambda: shaded(MASKED.reshape(1, 1, 4)), "'v' .*masked"),
        (lambda: shaded([[1, 2], [3]]), "'v' .*differ in length"),
    ],
)
def test_what_holds_no_plain_numbers_is_refused_by_name(attempt, words):
    with pytest.raises(spirv.Error, match=words):
        attempt()


@pytest.mark.parametrize("mode", ["P", "PA", "CMYK", "HSV", "RGB"])
def test_a_pillow_image_gives_its_colours(mode):
    image = reference.package("PIL.Image").new("RGB", (1, 1), (0, 255, 0))
    image = image.convert("P").convert(mode) if mode == "PA" else image.convert(mode)
    assert textured(image) == textured(spirv.Image([image])) == [0, 1, 0, 1]


def test_integers_read_a_palettes_indices():
    assert textured(reference.package("PIL.Image").new("P", (1, 1), 7), "u")[0] == 7


def test_texels_that_lose_bits_warn():
    with pytest.warns(UserWarning, match="'t' .*low 32 bits"):
        textured(np.full((1, 1), 1 << 32, "i8"), "u")
    assert textured(np.full((1, 1), 1 << 31, "i8"), "u")[0] == 1 << 31


@pytest.mark.parametrize(
    "type", ["float", "uint", "float16_t", "i64vec2", "vec3", "mat2", "uint8_t"]
)
def test_a_flat_array_draws_the_warnings_that_a_view_of_it_does(type):
    """NumPy's arrays have a shorter way through the check."""

    def warns(value):
        try:
            run_block(f"{type} v[];", value)
        except UserWarning:
            return True
        return False

    dtypes = ["f2", "f4", "f8", ">f4", ">u4", "i1", "u1", "i4", "u4", "i8", "?"]
    arrays = [np.zeros(99, dtype) for dtype in dtypes]
    assert list(map(warns, arrays)) == [warns(memoryview(given)) for given in arrays]
    assert any(map(warns, arrays))
