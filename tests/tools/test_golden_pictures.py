"""spirv.testing.assert_image."""

import io
import os
import struct
import zlib

import glsl
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from PIL import Image

import spirv
from spirv.testing import assert_image

pytestmark = pytest.mark.filterwarnings("error")
COLORS = np.random.default_rng(1).integers(0, 250, (3, 5, 4), "u1")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("SPIRV_UPDATE_GOLDEN", raising=False)
    return tmp_path


def failure(*arguments, **keywords):
    with pytest.raises(AssertionError) as caught:
        assert_image(*arguments, **keywords)
    return str(caught.value)


def read(name):
    with Image.open(name) as picture:
        return np.asarray(picture)


@st.composite
def pictures(draw):
    dtype = np.dtype(draw(st.sampled_from(["?", "u1", "u2", ">u2", "f2", "f4", "f8"])))
    shape = draw(arrays.array_shapes(min_dims=2, max_dims=3, max_side=4))
    elements = {"min_value": 0, "max_value": 1} if dtype.kind == "f" else None
    return draw(arrays.arrays(dtype, shape, elements=elements))


def test_what_was_just_written_passes_exactly():
    @settings(max_examples=80, derandomize=True, deadline=None)
    @given(pictures(), st.sampled_from(["a.png", "a.npy"]))
    def check(picture, name):
        assert_image(picture, name, tolerance=0, update=True)
        assert_image(picture, name, tolerance=0)
        assert_image(picture, name)
        white = np.iinfo(picture.dtype).max if picture.dtype.kind == "u" else 1
        picture.flat[-1] = 0 if picture.flat[-1] > white / 2 else white
        assert "differs in 1 of" in failure(picture, name)

    check()


@pytest.mark.parametrize(
    ("pixel", "stored"),
    [
        (np.float32([0.5, 0.2, 1, 0]), [128, 51, 255, 0]),
        (np.float32([1, 0.2]), [255, 51, 0]),
        (np.float32([0.2]), 51),
        (np.uint8([1, 2, 3]), [1, 2, 3]),
        (np.uint16([1234]), 1234),
        (np.uint16([257, 65535, 0]), [1, 255, 0]),
        (np.array([True]), 255),
    ],
)
def test_a_png_holds_what_an_attachment_would(pixel, stored):
    assert_image(pixel.reshape(1, 1, -1), "new/a.png", update=True)
    assert read("new/a.png")[0, 0].tolist() == stored


def test_a_failure_names_the_worst_pixel_and_leaves_pictures_until_it_passes(folder):
    golden = np.zeros((3, 5, 3), "u1")
    Image.fromarray(golden).save("a.png")
    before, actual = (folder / "a.png").read_bytes(), golden.copy()
    actual[0, 0, 0], actual[1, 1, 1], actual[2, 4, 2] = 1, 2, 200
    message = failure(actual, "a.png")
    assert "differs in 2 of 15 pixels" in message
    assert "at (4, 2): actual (0, 0, 200), golden (0, 0, 0)" in message
    assert "a.actual.png and a.diff.png" in message
    assert (read("a.actual.png") == actual).all()
    assert np.argwhere(read("a.diff.png")[..., 0] == 255).tolist() == [[1, 1], [2, 4]]
    assert read("a.diff.png")[2, 4].tolist() == [255, 255, 0]
    assert_image(actual, "a.png", tolerance=200 / 255, update=True)
    assert os.listdir() == ["a.png"] and (folder / "a.png").read_bytes() == before


@pytest.mark.parametrize("steps", [0, 1, 3, 33])
def test_a_tolerance_allows_its_steps_and_no_more(steps):
    ramp = np.arange(220).reshape(1, -1)
    assert_image(ramp / 255, "a.png", update=True)
    assert_image((ramp + steps) / 255, "a.png", steps / 255)
    assert "220 of 220" in failure((ramp + steps + 1) / 255, "a.png", steps / 255)


@pytest.mark.parametrize("value", [np.nan, np.inf, -np.inf])
@pytest.mark.parametrize("channels", [1, 4])
@pytest.mark.parametrize("update", [False, True])
def test_a_png_never_takes_what_is_no_number(value, channels, update):
    picture = np.zeros((2, 3, channels))
    assert_image(picture, "a.png", update=True)
    picture[1, 2, -1] = value
    for name in ("a.png", "missing.png"):
        message = failure(picture, name, tolerance=np.inf, update=update)
        assert "1 of 6 pixels are NaN or infinite" in message and "at (2, 1)" in message
    assert not read("a.png").any() and not os.path.exists("missing.png")
    assert read("a.actual.png")[1, 2, :3].tolist() == [255, 0, 255]


def test_clamping_warns_at_the_callers_line():
    assert_image(np.float32([[-0.001, 1.001]]), "a.png", update=True)
    with pytest.warns(UserWarning, match="2 pixels are clamped.* -3 to 40") as caught:
        assert_image(np.float32([[-3, 40]]), "a.png", tolerance=0)
    assert caught[0].filename == __file__


@pytest.mark.parametrize(
    ("golden", "other"),
    [(40.0, 40.01), (np.nan, 0.0), (0.0, np.nan), (np.inf, -np.inf), (1 << 62, (1 << 62) + 1)],
)
def test_npy_keeps_any_number(golden, other):
    assert_image([[0, golden]], "a.npy", update=True)
    np.testing.assert_array_equal(np.load("a.npy"), [[0, golden]])
    assert f"at (1, 0): actual {other:{'g' * isinstance(other, float)}}," in failure(
        [[0, other]], "a.npy"
    )
    np.testing.assert_array_equal(np.load("a.actual.npy"), [[0, other]])
    assert read("a.npy.diff.png")[0, :, 0].tolist() == [0, 255]
    assert read("a.npy.actual.png").shape == (1, 2, 3)
    assert_image([[0, golden]], "a.npy", tolerance=0)
    assert os.listdir() == ["a.npy"]


@pytest.mark.parametrize("name", ["a.png", "a.npy", "A.PNG"])
def test_a_missing_file_another_size_and_other_channels(name):
    assert "doesn't exist" in failure(COLORS, name) and not os.path.exists(name)
    assert_image(COLORS, name, update=True)
    assert os.listdir() == [name]
    assert "is 5 x 3 pixels, and the actual picture is 5 x 1" in failure(COLORS[:1], name)
    words = "has 4 channels, and the actual picture has 3" if name == "a.npy" else "15 of 15"
    assert words in failure(COLORS[..., :3], name)


def test_an_update_makes_the_folders_on_the_way():
    assert_image(COLORS, "golden/lit/a.png", update=True)
    assert (read("golden/lit/a.png") == COLORS).all()


@pytest.mark.parametrize("mode", ["1", "L", "LA", "P", "RGB", "RGBA"])
def test_a_png_may_be_saved_in_any_mode(mode):
    mask = COLORS[..., 0] > 128
    picture = Image.fromarray(mask).convert("L").convert(mode)
    picture.save("a.png")
    rgba = np.dstack([mask, mask, mask, np.ones_like(mask)]).astype("f4")
    for actual in (mask, rgba, rgba[..., :3], picture):
        assert_image(actual, "a.png", tolerance=0)
    assert "15 of 15" in failure(~mask, "a.png")


def test_a_palettes_transparency_counts():
    picture = Image.new("P", (1, 1))
    picture.putpalette([9, 8, 7])
    picture.save("a.png", transparency=0)
    assert_image(np.uint8([[[9, 8, 7, 0]]]), "a.png", tolerance=0)
    assert "actual (9, 8, 7), golden (9, 8, 7, 0)" in failure(np.uint8([[[9, 8, 7]]]), "a.png")


def test_sixteen_bits(folder):
    Image.fromarray(np.uint16([[1000]])).save("grey.png")
    assert_image(np.float32([[1000 / 65535]]), "grey.png", tolerance=0)
    assert "actual 1001, golden 1000" in failure(np.uint16([[1001]]), "grey.png", tolerance=0)

    color = np.array([[[255, 30000, 65280]]], ">u2")
    header, row = struct.pack(">2I5B", 1, 1, 16, 2, 0, 0, 0), b"\0" + color.tobytes()
    chunks = b"IHDR" + header, b"IDAT" + zlib.compress(row), b"IEND"
    parts = [(len(c) - 4).to_bytes(4) + c + zlib.crc32(c).to_bytes(4) for c in chunks]
    (folder / "color.png").write_bytes(b"\x89PNG\r\n\x1a\n" + b"".join(parts))
    assert_image(color, "color.png")
    assert "differs" in failure(color - 1000 * (color == 30000).astype("u2"), "color.png")
    assert "8 of its 16 bits" in failure(color, "color.png", tolerance=0)


@pytest.mark.filterwarnings("ignore")  # NumPy warns of some headers that it then refuses
@pytest.mark.parametrize("name", ["a.png", "a.npy"])
def test_a_damaged_file_fails_by_name_and_can_be_replaced(name, folder):
    assert_image(COLORS, name, update=True)
    sound = (folder / name).read_bytes()
    cut = [sound[:size] for size in range(0, len(sound) - 12, 7)]
    changed = [sound[:at] + b"(" + sound[at + 1 :] for at in range(0, 48, 3)]
    np.save(objects := io.BytesIO(), np.full((3, 5), None))
    for data in (*cut, *changed, objects.getvalue(), b"version https://git-lfs.github.com/"):
        (folder / name).write_bytes(data)
        assert f"{name} can't be read: " in failure(COLORS, name)
    assert_image(COLORS, name, update=True)
    assert (folder / name).read_bytes() == sound


def test_a_failed_write_keeps_the_golden_file_and_the_verdict(monkeypatch):
    def fail(*_):
        raise OSError(28, "No space left on device")

    assert_image(COLORS, "a.png", update=True)
    monkeypatch.setattr(os, "replace", fail)
    message = failure(COLORS + 5, "a.png")
    assert "15 of 15" in message and "couldn't be written: [Errno 28]" in message
    with pytest.raises(OSError, match="No space"):
        assert_image(COLORS + 5, "a.png", update=True)
    assert os.listdir() == ["a.png"] and (read("a.png") == COLORS).all()


def test_results_and_images():
    result = spirv.run(glsl.fragment("color = vec4(p / 5, 0, 1);"), size=(2, 1))
    assert_image(result, "a.png", update=True)
    assert np.abs(read("a.png") - [[[25.5, 25.5, 0, 255], [76.5, 25.5, 0, 255]]]).max() <= 0.5
    assert_image(spirv.Image(result.outputs[0]), "a.png", tolerance=0)
    two = glsl.fragment("color = other = vec4(1);", "layout(location = 1) out vec4 other;")
    with pytest.raises(spirv.Error, match=r"one of result\.outputs.*'other'"):
        assert_image(spirv.run(two, size=(1, 1)), "a.png")
    with pytest.raises(spirv.Error, match="only a draw"):
        assert_image(spirv.run(glsl.compute("data[0] = i;"), {"D": bytes(4)}), "a.png")


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ((COLORS, "a.jpg"), r"\.png or a \.npy"),
        ((COLORS, "a.png", -1), "0 or more"),
        ((COLORS, "a.png", np.nan), "0 or more"),
        ((COLORS.astype("u4"), "a.png"), "no uint32: name a .npy"),
        ((COLORS.astype("i1"), "a.png"), "no int8"),
        ((COLORS[:0], "a.png"), r"not uint8 of \(0, 5, 4\)"),
        ((COLORS[0, 0], "a.npy"), "height, width"),
        ((np.zeros((3, 8, 8)), "a.png"), "1 to 4 channels"),
        (("actual.png", "a.png"), "array of numbers"),
        ((spirv.Image([COLORS, COLORS[:1, :2]]), "a.png"), "2 levels"),
    ],
)
def test_what_is_no_picture_is_refused(arguments, words):
    with pytest.raises(spirv.Error, match=words):
        assert_image(*arguments, update=True)
    assert os.listdir() == []


def test_the_plugins_flag_updates_pictures(pytester):
    pytester.makepyfile("""
        from spirv.testing import assert_image
        def test_picture(): assert_image([[0.2]], "a.png")""")
    options = "-p", "no:hypothesispytest"
    pytester.runpytest_inprocess(*options).assert_outcomes(failed=1)
    pytester.runpytest_inprocess("--spirv-update-golden", *options).assert_outcomes(passed=1)
    assert read("a.png").tolist() == [[51]]


def test_a_draw_its_depth_and_its_coverage():
    place = glsl.shader(
        "vert", "layout(location = 0) in vec4 at; void main() { gl_Position = at; }"
    )
    left = np.float32([(0, -1, 0.2), (-9, -1, 0.2), (0, 7, 0.2)])
    drawn = spirv.draw(place, glsl.fragment("color = vec4(1);"), inputs={"at": left}, size=(2, 1))
    expected = [[255] * 4, [0] * 4], [51, 255], [255, 0]
    for actual, row in zip((drawn, drawn.depth, drawn.covered), expected, strict=True):
        Image.fromarray(np.uint8([row])).save("a.png")
        assert_image(actual, "a.png", tolerance=0)
