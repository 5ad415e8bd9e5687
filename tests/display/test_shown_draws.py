"""What notebooks show of a draw."""

import glsl
import numpy as np
import pytest
from test_shown_pictures import pictures, shown

import spirv

pytestmark = pytest.mark.filterwarnings("error")
# On 4 x 2 pixels it covers the left half, and its depth grows downwards.
LEFT = np.float32([(0, -1, 0.2), (-9, -1, 0.2), (0, 7, 1)])


def draw(fragment="color = uv.xyxy;", vertex="uv = vec2(1);", flags=("-g",), **keywords):
    head = "layout(location = 0) in vec4 position; layout(location = 0) out vec2 uv;"
    main = f"void main() {{ gl_Position = position;\n{vertex}\n}}"
    stages = (
        glsl.shader("vert", f"{head}\n{main}", *flags),
        glsl.fragment(fragment, "layout(location = 0) in vec2 uv;", flags),
    )
    return spirv.draw(*stages, inputs={"position": LEFT}, size=(4, 2), check="report", **keywords)


def test_pixels_without_a_fragment_are_marked_and_left_out_of_the_range():
    result = draw("color = vec4(0.5, 0.5, 0.5, 1); if (p.x < 1) discard;")
    assert shown(result) == (
        "color 4 x 2 pixels values: 0.5 2 discarded (checkered), the first at (0, 0) "
        "4 not covered (striped) alpha is 1 "
        "Depth black is 0.25, and white is 0.35"
    )
    color, depth = pictures(result).values()
    assert color[0].tolist() == [[160] * 3, [128] * 3, [58, 72, 98], [58, 72, 98]]
    assert depth[:, 1].tolist() == [[0] * 3, [255] * 3] and (depth[:, 2:] == color[:, 2:]).all()


def test_a_draw_without_depths_or_without_fragments():
    assert shown(draw(depth=None)).endswith("black is 0, and white is 1 values: 1")
    empty = draw(depth="never", trace=(0, 0))
    assert "8 not covered" in shown(empty) and "values" not in shown(empty)
    assert "no fragment is visible" in shown(empty.trace)


@pytest.mark.parametrize("flags", [("-g",), ()])
def test_a_trace_names_the_primitive_and_opens_a_vertex_with_a_nan(flags):
    vertex = "uv = normalize(position.xy - vec2(0, 7));"
    trace = draw(vertex=vertex, flags=flags, indices=[0, 0, 0, 1, 2, 0], trace=(1, 0)).trace
    assert "from primitive 1 of instance 0, with the vertices 1, 2, 0." in shown(trace)
    assert "<details open><summary>Vertex 2, with a NaN" in trace._repr_html_()
    assert "<details><summary>Vertex 0<" in trace._repr_html_()
    assert ("uv = (0, -1)" if flags else "← (0, -1)") in shown(trace).partition("Vertex 0")[2]


def test_counts_show_each_module_with_its_own_lines():
    fragment, vertex = shown(draw().counts).split("How often each line ran ")[1:]
    assert fragment.startswith("(Fragment)") and "4 3 color = uv.xyxy;" in fragment
    assert vertex.startswith("(Vertex)") and "3 3 uv = vec2(1);" in vertex
    assert "test.vert" not in fragment
    assert "instruction ran (Vertex)" in shown(draw(flags=()).counts)


def test_a_finding_shows_the_lines_of_both_stages():
    text = shown(draw(vertex="uv.x = 1;").problems)
    assert "3 color = uv.xyxy; ← unwritten output" in text
    assert "3 uv.x = 1; ← the vertex shader can leave it unwritten" in text
