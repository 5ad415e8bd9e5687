"""Fragment inputs with a value for each vertex."""

import numpy as np
import pytest
from glsl import fragment

import spirv
from spirv import BuiltIn

RANDOM = np.random.default_rng(25)


def with_vertices(body, declarations):
    return fragment(
        body, f"\n#extension GL_EXT_fragment_shader_barycentric : enable\n{declarations}"
    )


@pytest.mark.parametrize("pixels", [(), (3, 5)], ids=["one triangle", "one for each pixel"])
def test_barycentric_coordinates_blend_vertices(pixels):
    module = with_vertices(
        "color = vec4(0); for (int n = 0; n < 3; n++) color += tint[n] * gl_BaryCoordEXT[n];",
        "layout(location = 0) pervertexEXT in vec4 tint[];",
    )
    tint, weights = RANDOM.random((*pixels, 3, 4), "f4"), RANDOM.random((3, 5, 3))
    result = spirv.run(module, inputs={"tint": tint, BuiltIn.BaryCoordKHR: weights}, size=(5, 3))
    assert np.allclose(result.outputs[0], (tint * weights[..., None]).sum(-2))
    with pytest.raises(spirv.ExecutionError, match="no value for this input"):
        spirv.run(module, inputs={"tint": tint}, size=(5, 3))
    with pytest.raises(spirv.Error, match=r"for each vertex, so its shape must end in \(3, 4\)"):
        spirv.run(module, inputs={"tint": np.ones((5, 4), "f4")}, size=(5, 1))


def test_the_members_of_a_block_have_their_vertices_first():
    module = with_vertices(
        "color = vec4(corners[2].uv, corners[1].turn[1][0], corners[at].weight);",
        """layout(location = 0) pervertexEXT in C { vec2 uv; mat2 turn; float weight; } corners[];
        layout(location = 5) flat in int at;""",
    )
    uv, turn = np.arange(6).reshape(3, 2), np.arange(12).reshape(3, 2, 2)
    inputs = {0: uv, 1: turn, 3: [7, 8, 9]}
    result = spirv.run(module, inputs=inputs | {"at": 1}, size=(1, 1))
    assert result.outputs[0].tolist() == [[[4, 5, turn[1, 0, 1], 8]]]
    with pytest.raises(spirv.ExecutionError, match="the index is 3, but the length is 3"):
        spirv.run(module, inputs=inputs | {"at": 3}, size=(1, 1))


def test_helpers_have_the_vertices_of_the_pixel_beside_them():
    module = with_vertices(
        "color = vec4(dFdx(depth[0]));", "layout(location = 0) pervertexEXT in float depth[];"
    )
    depths = np.arange(9.0).reshape(1, 3, 3)
    assert spirv.run(module, inputs={0: depths}, size=(3, 1)).outputs[0][0, :, 0].tolist() == [
        3,
        3,
        0,
    ]
