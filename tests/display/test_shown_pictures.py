"""The pictures that notebooks show, decoded by Pillow."""

import base64
import html
import io
import re

import glsl
import numpy as np
import pytest
from PIL import Image as Pillow

import spirv

pytestmark = pytest.mark.filterwarnings("error")


def shown(value):
    page = re.sub(r"<style.*?</style>", "", value._repr_html_(), flags=re.DOTALL)
    return " ".join(html.unescape(re.sub(r"<[^>]+>", " ", page)).split())


def pictures(value):
    return {
        name: np.asarray(Pillow.open(io.BytesIO(base64.b64decode(text))))
        for name, text in re.findall(r'alt="([^"]*)"[^>]*base64,([^"]*)', value._repr_html_())
    }


def test_alpha_has_a_picture_of_its_own():
    result = spirv.run(glsl.fragment("color = vec4(1, 0, 0, floor(p.x) / 5);"), size=(2, 1))
    assert {name: rgb[0].tolist() for name, rgb in pictures(result).items()} == {
        "color": [[255, 0, 0], [255, 0, 0]],
        "Alpha of color": [[0, 0, 0], [51, 51, 51]],
    }


def test_an_image_shows_its_levels():
    texels = np.uint8([[[200, 0, 0, 255], [0, 100, 0, 255]]])
    image = spirv.Image(texels, mipmaps=True)
    assert shown(image) == "2 x 1 texels, 4 x uint8, 2 levels Colour values: 0 to 200"
    assert {name: rgb[0].tolist() for name, rgb in pictures(image).items()} == {
        "Colour, level 0": [[200, 0, 0], [0, 100, 0]],
        "Colour, level 1": [[100, 50, 0]],
    }
    texels[0, 1, 3] = 7
    assert pictures(spirv.Image(texels))["Alpha, level 0"][0, :, 0].tolist() == [255, 7]


def test_an_image_shows_its_first_layers():
    image = spirv.Image(np.arange(7, dtype="u1").repeat(4).reshape(7, 2, 2, 1), mipmaps=True)
    assert [rgb[0, 0, 0] for rgb in pictures(image).values()] == np.arange(6).repeat(2).tolist()
    assert "the first 6 of 7 layers" in shown(image)
    volume = spirv.Image([np.ones((2, 2, 2, 3)), np.ones((1, 1, 1, 3))])
    assert [name[16:] for name in pictures(volume)] == ["0, level 0", "0, level 1", "1, level 0"]


@pytest.mark.parametrize(
    ("levels", "words"),
    [
        (np.float32([[0, np.nan]]), "1 NaN (magenta), the first at (1, 0)"),
        (np.float64([[1e308, -1e308]]), "2 clamped to 0..1"),
        (np.int8([[-5, 5]]), "1 clamped to 0..127"),
        (np.ones(800, bool), "only 1 in 2 rows"),
        (Pillow.new("P", (3, 2)), "3 x 2 texels, 4 x uint8"),
        ("albedo.png", "Can't be shown"),
        (np.ones((2, 0)), "Can't be shown"),
        ([np.ones((2, 2, 3)), np.ones((1, 1))], "Can't be shown"),
    ],
)
def test_any_image_shows_something(levels, words):
    assert words in shown(spirv.Image(levels))
