"""What `draw` takes, what it gives back, and what it refuses."""

import numpy as np
import pytest
from flat_scenes import SIZE, draw, screens, vertex
from glsl import compute, fragment, shader, slang

import spirv

PIXELS = SIZE[0] * SIZE[1]
PASSED = "layout(location = 1) in vec4 tint; layout(location = 0) flat out vec4 passed;"
SHOW = "color = passed;", "layout(location = 0) flat in vec4 passed;"
COUNTER = "layout(binding = 0) buffer C { uint runs; };"


def shown(tint, **keywords):
    before = vertex("passed = tint;", PASSED)
    return (
        draw(*SHOW, before=before, inputs={"tint": tint}, **keywords)
        .outputs["color"][0, 0]
        .tolist()
    )


@pytest.mark.parametrize(
    ("tint", "seen"),
    [
        ((5, 6), [5, 6, 0, 1]),
        (np.array([[1, 2, 3], [0, 0, 0], [0, 0, 0]], "f2"), [1, 2, 3, 1]),
        (np.array([255, 0, 51], "u1"), [1, 0, np.float32(0.2), 1]),
        (np.array([-128, -127, 127, 0], "i1"), [-1, -1, 1, 0]),
        (np.array([65535], ">u2"), [1, 0, 0, 1]),
        (np.array([300, -2], "i4"), [300, -2, 0, 1]),
    ],
)
def test_attributes_convert_as_formats_do(tint, seen):
    assert shown(tint) == seen


def test_an_attribute_can_be_for_each_instance():
    tints = np.array([[[1, 0, 0, 0]], [[0, 10, 0, 0]], [[0, 0, 100, 0]]])
    assert shown(tints, instances=3, depth=None, blend="add") == [1, 10, 100, 0]


@pytest.mark.parametrize("restart", [np.uint8(255), np.uint16(65535), np.uint32(2**32 - 1), -1])
def test_only_named_vertices_are_shaded(restart):
    before = vertex(
        "seen[gl_InstanceIndex * 9 + gl_VertexIndex]++;",
        "layout(binding = 0) buffer S { uint seen[]; };",
    )
    indices = np.array([1, restart, 6, 7, 8, restart], np.asarray(restart).dtype)
    result = draw(
        "color = vec4(1);", positions=screens(0.1, 0.2, 0.3), before=before, indices=indices,
        instances=2, topology="triangle_strip", resources={"S": np.zeros(18, "u4")},
    )  # fmt: skip
    assert result["S"].tolist() == [0, 1, 0, 0, 0, 0, 1, 1, 1] * 2
    assert (result.depth == np.float32(0.3)).all()


def test_vertices_need_no_inputs():
    corners = "vec4(gl_VertexIndex % 3 == 1 ? 3 : -1, gl_VertexIndex % 3 == 2 ? 3 : -1, 0, 1)"
    stages = (
        shader("vert", f"void main() {{ gl_Position = {corners}; }}"),
        fragment("color = vec4(1);"),
    )
    assert spirv.draw(*stages, size=SIZE, vertices=3).covered.all()
    assert spirv.draw(*stages, size=SIZE, indices=[3 * 10**8, 1, 5]).covered.all()
    for nothing in (
        {"vertices": 2},
        {"vertices": 0},
        {"indices": []},
        {"vertices": 3, "instances": 0},
    ):
        empty = spirv.draw(*stages, size=SIZE, **nothing)
        assert not empty.covered.any() and not empty.outputs[0].any() and (empty.depth == 1).all()
    assert spirv.draw(*stages, size=(0, 3), vertices=3).outputs[0].shape == (3, 0, 4)
    with pytest.raises(spirv.Error, match="indices= or vertices="):
        spirv.draw(*stages, size=SIZE)


def test_one_dict_serves_both_stages():
    before = vertex(
        "gl_Position.z = depth * scale; log[gl_VertexIndex] = 7;",
        """layout(push_constant) uniform P { float depth; };
        layout(binding = 0) uniform U { float scale; };
        layout(binding = 1) buffer Written { uint log[]; };""",
    )
    result = draw(
        "color = vec4(tint, gain, entries[2], shade);",
        """layout(push_constant) uniform Q { layout(offset = 16) float tint; };
        layout(binding = 0) uniform V { float gain; float shade; };
        layout(binding = 1) readonly buffer Read { uint entries[]; };""",
        before=before,
        resources={"U": {"scale": 0.5, "shade": 9}, "Read": np.zeros(3, "u4")},
        push={"depth": 0.5, "tint": 3},
        check="report",
    )
    assert result.outputs["color"][0, 0].tolist() == [3, 0.5, 7, 9]
    assert (result.depth[0, 0], result["Written"].tolist(), result.problems) == (0.25, [7] * 3, [])


def test_blocks_that_differ_are_a_warning_and_a_misspelt_member_an_error():
    before = vertex("gl_Position.z = a * b;", "layout(push_constant) uniform P { float a, b; };")
    scene = "color = vec4(a, b, 0, 0);", "layout(push_constant) uniform P { float b, a; };"
    with pytest.warns(UserWarning, match="different blocks"):
        draw(*scene, before=before, push={"a": 0.5, "b": 1})
    with pytest.raises(spirv.Error, match="'c'"):
        draw(*scene, before=before, push={"a": 0.5, "b": 1, "c": 2}, check=False)


def test_inputs_match_by_location_and_component():
    before = vertex(
        """a = vec2(1, 2); b = 3; m = mat2(4, 5, 6, 7);
        block.wide = dvec2(8, 9); block.s.small = 10.5hf;""",
        """layout(location = 2, component = 1) out vec2 a;
        layout(location = 2, component = 3) out float b;
        layout(location = 3) out mat2 m; struct S { float16_t small; };
        layout(location = 5) out B { flat dvec2 wide; S s; } block;""",
    )
    result = draw(
        "color = vec4(joined, n[1].x); more = ivec2(other.wide.y, other.s.small * 2.0hf);",
        """layout(location = 2, component = 1) in vec3 joined; layout(location = 3) in mat2 n;
        struct S { float16_t small; }; layout(location = 5) in B { flat dvec2 wide; S s; } other;
        layout(location = 1) out ivec2 more;""",
        before=before,
    )
    assert (result.outputs[0] == [1, 2, 3, 6]).all() and (result.outputs["more"] == [9, 21]).all()


def test_both_stages_can_be_in_one_module_from_slang():
    source = """struct V { float4 position : SV_Position; float2 uv : TEXCOORD; };
        [shader("vertex")] V main(uint i : SV_VertexID) {
            V v; v.uv = float2(i == 1 ? 2 : 0, i == 2 ? 2 : 0);
            v.position = float4(v.uv * 2 - 1, 0, 1); return v; }
        [shader("fragment")] float2 paint(V v) : SV_Target { return v.uv; }"""
    module = slang(
        "vertex", source, "-entry", "paint", "-stage", "fragment", "-fvk-use-entrypoint-name"
    )
    result = spirv.draw(module, (module, "paint"), size=(4, 2), vertices=3)
    assert result.outputs[0][1, 2].tolist() == [0.625, 0.75]


def test_a_draw_goes_onto_a_copy_of_an_earlier_one():
    first = draw("color = vec4(1); id = 7;", "layout(location = 1) out uint id;")
    second = draw("if (p.x > 4) discard; color = vec4(2);", positions=screens(0.25), onto=first)
    hidden = draw("color = vec4(3);", positions=screens(0.75), onto=second)
    assert hidden.outputs[0][0, :, 0].tolist() == [2] * 4 + [1] * 4
    assert hidden.depth[0].tolist() == [0.25] * 4 + [0.5] * 4
    assert (hidden.outputs["id"] == 7).all() and hidden.covered.all() and not second.discarded.any()
    assert (first.outputs[0] == 1).all() and (first.depth == 0.5).all()


@pytest.mark.parametrize(
    ("ending", "layout", "runs", "depth", "covered"),
    [
        ("", "", 2, 0.25, True),
        ("", "layout(early_fragment_tests) in;", 1, 0.25, True),
        ("discard;", "", 2, 1, False),
        ("discard;", "layout(early_fragment_tests) in;", 1, 0.25, False),
        ("gl_FragDepth = 0.75 - gl_FragCoord.z;", "", 2, 0.25, True),
        ("gl_FragDepth = -5;", "", 2, 0, True),
        ("gl_SampleMask[0] = 2;", "", 2, 1, False),
    ],
)
def test_a_shader_with_stores_runs_before_the_depth_test(ending, layout, runs, depth, covered):
    body = f"atomicAdd(runs, 1); color = vec4(1); {ending}"
    result = draw(body, layout + COUNTER, screens(0.25, 0.5), resources={"C": {"runs": 0}})
    assert result["C"]["runs"] == runs * PIXELS
    assert (result.depth == depth).all() and (result.covered == covered).all()
    assert (result.discarded == ("discard" in ending)).all()


@pytest.mark.parametrize("check", [True, False])
@pytest.mark.parametrize("blend", [None, "alpha"])
def test_primitives_take_effect_in_order(blend, check):
    """It is long enough for more threads to start."""
    body = "color = vec4(gl_PrimitiveID, 0, 0, 0.5); id = gl_PrimitiveID; small = f16vec4(color);"
    outputs = "layout(location = 1) out int id; layout(location = 2) out f16vec4 small;"
    result = draw(
        body,
        outputs,
        screens(*[0.5] * 8),
        size=(101, 150),
        depth="less_or_equal",
        blend=blend,
        check=check,
    )
    red = sum(n / 2 ** (8 - n) for n in range(8)) if blend else 7
    alpha = 1 - 2**-8 if blend else 0.5
    for key in "color", "small":
        assert (result.outputs[key] == [red, 0, 0, alpha]).all()
    assert (result.outputs["id"] == 7).all()


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"topology": "point_list"}, "unsupported: .*'point_list'"),
        ({"topology": "line_strip"}, "unsupported: .*'line_strip'"),
        ({"topology": "triangles"}, "topology is one of 'triangle_list'"),
        ({"cull": "ccw"}, "cull is one of 'none'"),
        ({"depth": "lequal"}, "'less_or_equal'.* None; not 'lequal'"),
        ({"blend": True}, "blend is one of None, 'alpha'"),
        ({"size": (16385, 1)}, "limited to 16,384 pixels"),
        ({"indices": [0, 1, 3]}, r"indices\[2\] is 3, but there are 3 vertices"),
        ({"indices": [0, -2, 1]}, r"indices\[1\] is -2"),
        ({"indices": [0.0, 1, 2]}, "indices takes integers"),
        ({"vertices": 4}, "'position'.* has 3 vertices, but vertices=4"),
        ({"instances": -1}, "instances is a count"),
        ({"instances": 2**31}, "limited to 4294967294 vertices"),
        ({"positions": np.zeros((2, 3, 4)), "instances": 3}, r"\(3, 1\) of them for the instances"),
        ({"positions": np.zeros((3, 5))}, r"must end in \(4,\)"),
        ({"trace": (8, 0)}, "outside the run"),
        ({"resources": {"typo": b""}}, "no resource 'typo'"),
        ({"before": lambda: compute("")}, r"unsupported: .* Vertex entry point .*\(GLCompute\)"),
        (
            {
                "before": lambda: shader(
                    "vert", "layout(location = 0) in vec4 position; void main() {}"
                )
            },
            "never writes its Position",
        ),
        ({"onto": lambda: draw("color = vec4(1);", size=(2, 3))}, r"onto has the size \(2, 3\)"),
        (
            {
                "onto": lambda: spirv.run(
                    shader("frag", "layout(location = 0) out int n; void main() { n = 1; }"),
                    size=SIZE,
                )
            },
            "'color'.* can't be drawn onto 'n'",
        ),
    ],
)
def test_mistakes_are_named(keywords, message):
    keywords = {key: value() if callable(value) else value for key, value in keywords.items()}
    with pytest.raises(spirv.Error, match=message):
        draw("color = vec4(1);", **keywords)


def test_stages_that_dont_fit_raise_the_pipelines_error():
    (problem,) = spirv.pipeline(vertex(), fragment(*SHOW)).problems
    with pytest.raises(spirv.Error) as caught:
        draw(*SHOW)
    assert problem.message in str(caught.value) and problem.rule in str(caught.value)
    with pytest.raises(spirv.ExecutionError, match="lacks a stencil buffer"):
        draw("gl_FragStencilRefARB = 1;", "\n#extension GL_ARB_shader_stencil_export : enable\n")
    with pytest.raises(spirv.Error, match=r"different numbers of vertices: .*3 for 'position'"):
        shown(np.zeros((4, 4)))
