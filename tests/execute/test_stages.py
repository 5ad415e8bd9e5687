"""Vertex and fragment shaders, and what a run shows of itself."""

import functools

import numpy as np
import pytest
import reference
from execution import drawing, scenes
from glsl import fragment, shader

import spirv
from spirv import BuiltIn

RANDOM = np.random.default_rng(1)
NAN_SOURCE = """float total = 0.0;
for (int n = 0; n < 3; n++) {
    total += sqrt(p.x - n);
}
if (p.y > 9.0) {
    total = 0.0;
}
color = vec4(total);"""


def test_a_vertex_shader_agrees_with_numpy():
    view, model, points = RANDOM.random((4, 4)), RANDOM.random((3, 4)), RANDOM.random((1000, 3))
    result = spirv.run(
        reference.SHADERS / "transform.vert.spv",
        {"camera": {"view_projection": view, "model": model}},
        inputs={"in_position": points, 1: (0, 0, 1), "in_uv": points[:, :2]},
    )
    world = np.c_[points, np.ones(1000)] @ model.T
    assert np.allclose(result.outputs["position"], world)
    assert np.allclose(result.outputs[BuiltIn.Position], np.c_[world, np.ones(1000)] @ view.T)
    assert (result.outputs[1] == (0, 0, 1)).all()


def test_built_in_inputs_have_defaults_and_can_be_given():
    module = shader(
        "vert", "void main() { gl_Position = vec4(gl_VertexIndex, gl_InstanceIndex, 0, 1); }"
    )
    assert spirv.run(module, size=3).outputs["gl_Position"][:, :2].tolist() == [
        [0, 0],
        [1, 0],
        [2, 0],
    ]
    result = spirv.run(module, inputs={BuiltIn.VertexIndex: [7, 9], BuiltIn.InstanceIndex: 4})
    assert result.outputs[BuiltIn.Position][:, :2].tolist() == [[7, 4], [9, 4]]
    module = fragment("color = vec4(p, gl_FrontFacing, gl_FragCoord.w); gl_FragDepth = p.x / 8;")
    result = spirv.run(module, size=(3, 2))
    assert result.outputs[0][1, 2].tolist() == [2.5, 1.5, 1, 1]
    assert result.outputs[BuiltIn.FragDepth][0].tolist() == [1 / 16, 3 / 16, 5 / 16]


@pytest.mark.parametrize(
    "body",
    [
        "float v = p.x * p.x * p.y; color = vec4(dFdxFine(v), dFdyFine(v), fwidthFine(v), v);",
        "color = vec4(dFdxCoarse(3 * p.x + p.y), dFdy(2 * p.y), fwidth(p.x - p.y), 1);",
        "if (int(p.x + p.y) % 3 == 0) discard; color = vec4(p, 1, 1);",
        "if (p.x > p.y) demote; color = vec4(dFdxFine(p.x * p.y), dFdyFine(p.x * p.y), 1, 1);",
        "color = vec4(subgroupQuadSwapDiagonal(p), subgroupQuadBroadcast(p, 1));",
    ],
)
def test_quads_agree_with_lavapipe(body):
    """The size is odd, so that the last quads have helper invocations."""
    result = spirv.run(fragment(body), size=(21, 19))
    assert (result.outputs["color"] == drawing.filled(fragment(body), (21, 19))).all()
    assert (result.discarded == ~result.outputs["color"].any(-1)).all()


def test_helpers_and_discarded_pixels_dont_store():
    body = "if (p.x < 1) demote; atomicAdd(count, 1); color = vec4(1);"
    module = fragment(body, "layout(binding = 0) buffer B { uint count; };")
    result = spirv.run(module, {"B": {}}, size=(3, 3))
    assert result["B"] == {"count": 6}
    assert result.discarded.tolist() == [[True, False, False]] * 3


def test_the_lighting_shader_agrees_with_lavapipe(lighting):
    resources, inputs, push = scenes.lit_plane((40, 30))
    ours = spirv.run(lighting, resources, inputs=inputs, push=push).outputs["color"]
    theirs = drawing.filled(lighting, (40, 30), resources, push)
    assert np.allclose(ours, theirs, atol=0.02)


@pytest.mark.parametrize(
    ("inputs", "message"),
    [
        ({}, r"needs the input 'uv' \(vec2, location 0\)"),
        ({"vu": (0, 0)}, "no input 'vu'; it has"),
        ({"uv": (0, 0, 0)}, r"shape must end in \(2,\)"),
        ({"uv": np.zeros((5, 5, 2))}, r"an array of \(2, 3\)"),
    ],
)
def test_wrong_inputs_are_named(inputs, message):
    module = fragment("color = uv.xyxy;", "layout(location = 0) in vec2 uv;")
    with pytest.raises(spirv.Error, match=message):
        spirv.run(module, inputs=inputs, size=(3, 2))


@pytest.mark.parametrize(
    ("stage", "text", "name"),
    [
        ("geom", "layout(points) in; layout(points, max_vertices = 1) out;", "Geometry"),
        ("tesc", "layout(vertices = 3) out;", "TessellationControl"),
        ("rgen", "", "RayGeneration"),
    ],
)
def test_other_stages_are_refused_by_name(stage, text, name):
    with pytest.raises(spirv.ExecutionError, match=name) as raised:
        spirv.run(shader(stage, text + " void main() {}"))
    assert raised.value.kind == "unsupported"


@pytest.mark.filterwarnings("ignore:undefined arithmetic")  # the root of a negative number
@pytest.mark.parametrize("debug", ["-g", "-gVS"])
def test_a_trace_finds_the_first_nan(debug):
    trace = spirv.run(fragment(NAN_SOURCE, flags=(debug,)), size=(4, 4), trace=(1, 3)).trace
    first = trace.first_nan()
    assert (first.instruction.operands[1].name, first.location.line) == ("Sqrt", 5)
    stores = [e.value for e in trace if e.variable == "total" and e.instruction.opname == "OpStore"]
    assert np.allclose(stores, [0, 1.5**0.5, 1.5**0.5 + 0.5**0.5, np.nan], equal_nan=True)
    assert "the first NaN; total = 1.22474 ... nan (3 values, 1 with a NaN)" in str(trace)
    assert spirv.run(trace.module, size=(4, 4), trace=(3, 3)).trace.first_nan() is None


def test_a_trace_without_debug_data_shows_assembly_and_has_a_limit():
    module = fragment("color = vec4(0); for (int n = 0; n < 50000; n++) color += p.x;")
    trace = spirv.run(module, size=(1, 1), trace=0).trace
    assert len(trace) == 100_000 and trace.omitted > 400_000
    assert "OpSLessThan" in trace._repr_html_()


@pytest.mark.filterwarnings("ignore:undefined arithmetic")  # the root of a negative number
def test_counts_add_up_to_coverage():
    module = fragment(NAN_SOURCE, flags=("-g",))
    low, high = (spirv.run(module, size=(2, height)).counts for height in (4, 12))
    assert (low.lines["test.frag", 5], low.lines["test.frag", 8]) == (24, 0)
    assert low[module.find("GLSL.std.450.Sqrt")[0]] == 24
    assert {module.location(own).line for own in low.never_ran} <= {8, 9} and low.never_ran
    assert ([module.location(own).line for own in high.diverged], low.diverged) == ([7], [])
    assert sum([low, high]).never_ran == [] and (low + high).lines["test.frag", 5] == 96
    assert "never ran" in low._repr_html_() and "diverged" in high._repr_html_()


@pytest.mark.filterwarnings("ignore:undefined arithmetic")  # the root of a negative number
def test_a_picture_marks_odd_pixels():
    module = fragment("if (p.y > 3) discard; color = vec4(sqrt(p.x - 1), 1 / (p.x - 2.5), 0, 1);")
    page = spirv.run(module, size=(4, 4))._repr_html_()
    assert "data:image/png" in page
    assert "3 NaN (magenta), the first at (0, 0)" in page
    assert "3 infinite (cyan), the first at (2, 0)" in page and "4 discarded" in page


PACKED_OUTPUTS = """OpCapability Shader
OpMemoryModel Logical GLSL450
OpEntryPoint Vertex %main "main" %out
OpMemberName %Block 0 "a"
OpMemberName %Block 1 "inner"
OpMemberName %Block 2 "d"
OpMemberName %Inner 0 "b"
OpMemberName %Inner 1 "c"
OpDecorate %Block Block
OpMemberDecorate %Block 0 Location {0}
OpMemberDecorate %Block 1 Location 1
OpMemberDecorate %Block 2 Location {1}
OpMemberDecorate %Block 2 Component 3
%void = OpTypeVoid
%signature = OpTypeFunction %void
%float = OpTypeFloat 32
%Inner = OpTypeStruct %float %float
%Block = OpTypeStruct %float %Inner %float
%pointer = OpTypePointer Output %Block
%out = OpVariable %pointer Output
%a = OpConstant %float 10
%b = OpConstant %float 20
%c = OpConstant %float 30
%d = OpConstant %float 40
%inner = OpConstantComposite %Inner %b %c
%all = OpConstantComposite %Block %a %inner %d
%main = OpFunction %void None %signature
%entry = OpLabel
OpStore %out %all
OpReturn
OpFunctionEnd
"""


@pytest.mark.parametrize("locations", [(0, 3), (3, 0), (0, 1)], ids=["plain", "reversed", "packed"])
def test_each_member_of_a_block_is_found_whatever_its_location(locations):
    """spirv-val refuses the packed one, where `d` lies between the members of `inner`."""
    outputs = spirv.run(spirv.assemble(PACKED_OUTPUTS.format(*locations)), size=1).outputs
    values = {name: array[0] for name, array in outputs.items()}
    assert values == {"a": 10, "inner.b": 20, "inner.c": 30, "d": 40}
    assert outputs[2][0] == 30


@pytest.mark.parametrize("size", [(5, 3), (17, 2), (2, 33), (19, 17)])
@pytest.mark.parametrize("type", ["vec2", "f16vec2"])
def test_derivatives_hold_up_to_an_odd_edge(size, type):
    module = fragment(
        "color = vec4(dFdxFine(uv.x), dFdyCoarse(uv.y), fwidth(uv.y), dFdx(level));",
        f"layout(location = 0) in {type} uv; layout(location = 1) flat in float level;",
    )
    x, y = np.meshgrid(*map(np.arange, size))
    inputs = {"uv": np.stack([2 * x + y, 3 * y - x], -1), "level": x // 2}
    color = spirv.run(module, inputs=inputs).outputs["color"]
    assert (color == (2, 3, 4, 0)).all()


GLOBALS = """
layout(binding = 1) uniform U { float scale; };
layout(location = 0) in float shade;
float twice(float x) { return 2 * x; }
float pi = 3, tau = 2 * pi, weights[2] = float[](1, tau), scaled = scale * tau;
float shaded = shade, doubled = twice(pi), scratch;
float area(float r) { return pi * r * r; }
float weight(int n) { return weights[n]; }
float both(float r) { return scaled + scale * r; }
float of_shade() { return shaded; }
float of_call() { return doubled; }
float reused(float r) { scratch = r; return scratch; }
"""
USES = """pi = 4; scratch = shade;
    color = vec4(area(1), weight(0), both(1), of_shade() + of_call() + reused(1));"""


@pytest.mark.parametrize("check", [True, False])
def test_a_call_sees_the_initializers_of_globals_or_says_why_not(check):
    module = fragment(USES, GLOBALS)
    call = functools.partial(spirv.call, module, resources={"U": {"scale": 10}}, check=check)
    assert (call("area", 2), call("both", 1), call("reused", 5)) == (12, 70, 5)
    assert call("weight", [0, 1]).tolist() == [1, 6]
    for function in ("of_shade", "of_call"):
        with pytest.raises(spirv.ExecutionError, match=r"unsupported: .* its first value"):
            call(function)
