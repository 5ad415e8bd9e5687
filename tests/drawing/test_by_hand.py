"""Draws of one triangle, whose results are worked out here and need no driver."""

import numpy as np
import pytest
from flat_scenes import SIZE, draw, screens, vertex

import spirv

BARYCENTRIC = "\n#extension GL_EXT_fragment_shader_barycentric : require\n"
MARK = "layout(location = 1) in float given; layout(location = 0) out float mark;"


@pytest.mark.parametrize("has_perspective", [True, False])
def test_barycentrics_and_the_values_of_each_vertex(has_perspective):
    w, marks = np.array([1, 2, 4]), [3, 5, 9]
    positions = np.hstack([screens(0.5), np.ones((3, 1))]) * w[:, None]
    before = vertex("mark = given;", MARK)
    weights = "gl_BaryCoordEXT" if has_perspective else "gl_BaryCoordNoPerspEXT"
    body = f"color = vec4({weights}, mark[0] * 100 + mark[1] * 10 + mark[2]);"
    declarations = BARYCENTRIC + "layout(location = 0) pervertexEXT in float mark[];"
    color = draw(body, declarations, positions, before, {"given": marks}).outputs["color"]
    y, x = (np.indices(SIZE[::-1]) + 0.5) / np.array(SIZE[::-1])[:, None, None] / 2
    expected = np.stack([1 - x - y, y, x], -1) / (w if has_perspective else 1)
    assert np.allclose(color[..., :3], expected / expected.sum(-1, keepdims=True), atol=1e-6)
    assert (color[..., 3] == 359).all()


@pytest.mark.parametrize(
    ("keywords", "words"),
    [
        ({"onto": np.zeros((6, 8, 4))}, "onto takes the result of an earlier draw"),
        ({"instances": 1.5}, "instances is a count, not float"),
        ({"vertices": "3"}, "vertices is a count, not str"),
    ],
)
def test_a_keyword_of_the_wrong_type(keywords, words):
    with pytest.raises(TypeError, match=words):
        draw("color = vec4(1);", **keywords)


def test_blending_by_alpha_takes_no_part_of_a_location():
    parts = "layout(location = 1, component = 2) out vec2 upper;"
    assert draw("upper = vec2(2);", parts, blend="add").outputs["upper"].min() == 2
    with pytest.raises(spirv.ExecutionError, match="needs whole outputs, unlike 'upper'"):
        draw("upper = vec2(2);", parts, blend="alpha")


def test_a_fragment_reads_no_more_clip_distances_than_were_written():
    before = vertex("gl_ClipDistance[0] = 2;")
    color = draw("color = vec4(gl_ClipDistance[0]);", before=before).outputs["color"]
    assert (color == 2).all()
    with pytest.raises(spirv.Error, match="doesn't write all of the input"):
        draw("color = vec4(gl_ClipDistance[1]);", before=before)
