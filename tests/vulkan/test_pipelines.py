"""Stages that fit or don't, with Khronos's validation layer as the judge."""

import json

import pytest
import reference
from glsl import compute, fragment, shader, slang

import spirv
from spirv import ShaderStage

VERTEX, FRAGMENT = (
    reference.SHADERS / name for name in ("transform.vert.spv", "lighting.frag.spv")
)
OUT, IN = "layout(location = 0) out", "layout(location = 0) in"


def vertex(declarations, body=""):
    return shader("vert", f"{declarations} void main() {{ gl_Position = vec4(1); {body} }}")


def tessellation(output, input):
    control = f"layout(vertices = 3) out; {output} void main() {{}}"
    evaluation = f"layout(triangles) in; {input} void main() {{ gl_Position = vec4(1); }}"
    return (
        vertex(""),
        shader("tesc", control),
        shader("tese", evaluation),
        fragment("color = p.xyxy;"),
    )


def pair(output, input, write="", read="vec4(1)"):
    return vertex(output, write), fragment(f"color = {read};", input)


def test_a_layout(layer):
    pipeline = spirv.pipeline(FRAGMENT, VERTEX)
    assert [
        (b.set, b.binding, b.descriptor_type.name, b.count, b.stages) for b in pipeline.bindings
    ] == [
        (0, 0, "UNIFORM_BUFFER", 1, 0x10),
        (0, 1, "UNIFORM_BUFFER", 1, 0x01),
        (1, 0, "COMBINED_IMAGE_SAMPLER", 1, 0x10),
    ]
    assert pipeline.push_constant_ranges == [(ShaderStage.FRAGMENT, 0, 16)]
    assert [(own.format.name, own.offset) for own in pipeline.vertex_inputs] == [
        ("R32G32B32_SFLOAT", 0),
        ("R32G32B32_SFLOAT", 12),
        ("R32G32_SFLOAT", 24),
    ]
    assert (pipeline.vertex_stride, list(pipeline.pool_sizes.values())) == (32, [1, 2])
    assert (pipeline.problems, layer(pipeline)) == ([], set())


def test_its_json_and_its_view():
    pipeline = spirv.pipeline(VERTEX, (FRAGMENT, "main"))
    plain = json.loads(json.dumps(pipeline.to_dict()))
    assert (plain["schema_version"], plain["bindings"][1]["stages"]) == (1, ["VERTEX"])
    page = (reference.ROOT / "docs/pipelines.md").read_text("utf-8")
    assert [key for key in plain if f"`{key}`" not in page] == []
    assert (
        "albedo" in pipeline._repr_html_()
        and "maxPushConstantsSize" in pipeline.needs._repr_html_()
    )


SOUND = {
    "a longer vector": lambda: pair(f"{OUT} vec4 v;", f"{IN} vec2 v;", "v = vec4(1);", "v.xyxy"),
    "a block and its members": lambda: pair(
        f"{OUT} B {{ vec2 a; mat2 b; }};",
        f"{IN} vec2 a; layout(location = 1) in mat2 b;",
        "a = vec2(1); b = mat2(1);",
        "(b * a).xyxy",
    ),
    "components": lambda: pair(
        f"{OUT} vec2 a; layout(location = 0, component = 2) out float b;",
        "layout(location = 0, component = 2) in float b;",
        "a = vec2(1); b = 1;",
        "vec4(b)",
    ),
    "wide attributes": lambda: pair(
        f"{IN} mat3 m; layout(location = 3) in ivec2 n[2];", "", "gl_Position.xyz = m[n[1].x];"
    ),
    "overlapping push blocks": lambda: pair(
        "layout(push_constant) uniform P { vec4 a; vec4 b; };",
        "layout(push_constant) uniform P { layout(offset = 16) vec4 b; float c; };",
        "gl_Position = a + b;",
        "b * c",
    ),
    "an image and a sampler in one slot": lambda: pair(
        "",
        "layout(binding = 0) uniform texture2D t; layout(binding = 0) uniform sampler s;",
        read="texture(sampler2D(t, s), p)",
    ),
    "tessellation": lambda: tessellation(
        "layout(location = 0) patch out vec2 v;", "layout(location = 0) patch in vec2 v;"
    ),
    "a mesh": lambda: (
        shader(
            "mesh",
            f"""#extension GL_EXT_mesh_shader : require
            layout(triangles, max_vertices = 3, max_primitives = 1) out; {OUT} vec4 v[];
            void main() {{ SetMeshOutputsEXT(3, 1); v[0] = vec4(1); }}""",
        ),
        fragment("color = v;", f"{IN} vec4 v;"),
    ),
    "Slang": lambda: (
        slang(
            "vertex",
            """struct O { float4 p : SV_Position; float2 uv : UV; }; ConstantBuffer<float4x4> m;
            O main(float4 p : P, uint n : SV_VertexID) { return {mul(m, p), float2(n)}; }""",
        ),
        slang(
            "fragment",
            """[[vk::binding(1)]] Sampler2D t;
            float4 main(float2 uv : UV) : SV_Target { return t.Sample(uv); }""",
        ),
    ),
}


@pytest.mark.parametrize("name", SOUND)
def test_a_sound_pipeline_has_no_error_and_raises_no_message(name, layer):
    pipeline = spirv.pipeline(*SOUND[name]())
    assert [str(own) for own in pipeline.problems if own.severity == "error"] == []
    assert layer(pipeline) == set(), layer.report


MISTAKES = {
    "an unwritten input": lambda: pair("", f"{IN} vec4 v;", read="v"),
    "too few components": lambda: pair(f"{OUT} vec2 v;", f"{IN} vec4 v;", "v = vec2(1);", "v"),
    "another type": lambda: pair(f"{OUT} vec4 v;", f"{IN} flat ivec4 v;", "v = vec4(1);", "v"),
    "another length": lambda: pair(
        f"{OUT} float v[2];", f"{IN} float v[3];", "v[0] = 1;", "vec4(v[2])"
    ),
    "another component": lambda: pair(
        f"{OUT} float v;", "layout(location = 0, component = 1) in float v;", "v = 1;", "vec4(v)"
    ),
    "two descriptor types": lambda: pair(
        "layout(binding = 0) uniform U { vec4 u; };",
        "layout(binding = 0) uniform sampler2D t;",
        "gl_Position = u;",
        "texture(t, p)",
    ),
    "half a tessellation": lambda: tessellation("", "")[:2],
    "two vertex stages": lambda: (vertex(""), vertex("int n;"), fragment("")),
}


@pytest.mark.parametrize("name", MISTAKES)
def test_each_error_raises_its_message(name, layer):
    pipeline = spirv.pipeline(*MISTAKES[name]())
    rules = {own.rule for own in pipeline.problems if own.severity == "error"}
    assert rules and rules <= layer(pipeline), layer.report


def test_patch_must_match():
    """The specification says so, but the layer doesn't check it."""
    stages = tessellation("layout(location = 0) patch out vec2 v;", f"{IN} vec2 v[];")
    assert spirv.pipeline(*stages).problems[0].rule == "VUID-RuntimeSpirv-OpVariable-08746"


def test_a_problem_names_both_sides():
    (problem,) = spirv.pipeline(*MISTAKES["another type"]()).problems
    assert problem.message == (
        "the fragment stage's input 'v' (ivec4, location 0) doesn't have the type of "
        "the vertex stage's output 'v' (vec4, location 0)"
    )
    assert spirv.pipeline(compute(""), FRAGMENT).problems[0].severity == "error"


def ray(stage, declaration, body):
    return shader(stage, f"layout(location = 0) {declaration} load; void main() {{ {body} }}")


@pytest.mark.parametrize(
    ("rule", "stages"),
    [
        ("unread output", lambda: pair(f"{OUT} vec4 v;", "", "v = vec4(1);")),
        (
            "different blocks",
            lambda: pair(
                "layout(binding = 0) uniform U { vec4 a, b; };",
                "layout(binding = 0) uniform U { vec4 b, a; };",
                "gl_Position = a;",
                "a",
            ),
        ),
        (
            "different constants",
            lambda: pair(
                "layout(constant_id = 1) const int N = 1;",
                "layout(constant_id = 1) const float N = 1;",
                "gl_Position.x = N;",
                "vec4(N)",
            ),
        ),
        (
            "different payloads",
            lambda: (
                ray("rgen", "callableDataEXT vec4", "executeCallableEXT(0, 0);"),
                ray("rcall", "callableDataInEXT vec2", "load.x = 1;"),
            ),
        ),
    ],
)
def test_warnings(rule, stages):
    assert [(own.rule, own.severity) for own in spirv.pipeline(*stages()).problems] == [
        (rule, "warning")
    ]


def test_trimming_takes_unread_outputs_and_their_code():
    stages = pair(
        f"{IN} vec4 a; {OUT} vec4 v; layout(location = 1) out vec4 w;",
        "layout(location = 1) in vec4 w;",
        "v = sin(a); w = vec4(2);",
        "w",
    )
    first, second = spirv.pipeline(*stages).trimmed()
    assert reference.is_valid(first) and first.count("GLSL.std.450.Sin") == 0
    assert spirv.pipeline(first, second).problems == spirv.pipeline(first).vertex_inputs == []


@pytest.mark.parametrize(
    ("output", "input"),
    [("", ""), ("out @;", "in @ gl_in[];"), ("out @;", ""), ("", "in @ gl_in[];")],
)
def test_blocks_of_built_ins_have_the_same_members(output, input, layer):
    output, input = (s.replace("@", "gl_PerVertex { vec4 gl_Position; }") for s in (output, input))
    head = "layout(triangles) in; layout(points, max_vertices = 1) out;"
    main = "void main() { gl_Position = gl_in[0].gl_Position; EmitVertex(); }"
    pipeline = spirv.pipeline(vertex(output), shader("geom", head + input + main), fragment(""))
    rules = {problem.rule for problem in pipeline.problems}
    assert len(rules) == (bool(output) != bool(input))
    assert rules == layer(pipeline), layer.report


MEMBERS = "{ float wave; vec4 paint; }"
WAVE = "sin(float(gl_VertexIndex))"


@pytest.mark.parametrize(
    ("declaration", "write", "paint", "sines"),
    [
        (f"@ Link {MEMBERS} v;", f"v.wave = {WAVE}; v.paint = vec4(cos(T));", "v.paint", 0),
        (f"@ Link {MEMBERS} v;", f"v.wave = {WAVE}; v.paint = vec4(cos(v.wave));", "v.paint", 1),
        (f"@ Link {MEMBERS} v;", f"v.wave = {WAVE}; v.paint = vec4(cos(T));", "v.paint*v.wave", 1),
        (f"struct S {MEMBERS}; @ S v;", f"v = S({WAVE}, vec4(cos(T)));", "v.paint", 0),
        (f"struct S {MEMBERS}; @ Link {{ S a; S b; }} v;",
         f"v.a.paint.x = v.b.wave = {WAVE}; v.b.paint = vec4(cos(T));", "v.b.paint", 0),
    ],
)  # fmt: skip
def test_trimming_takes_the_code_behind_unread_members(declaration, write, paint, sines):
    write = write.replace("T)", "float(gl_InstanceIndex))")
    stages = pair(declaration.replace("@", OUT), declaration.replace("@", IN), write, paint)
    first, second = spirv.pipeline(*stages).trimmed()
    assert (first.count("GLSL.std.450.Sin"), first.count("GLSL.std.450.Cos")) == (sines, 1)
    assert reference.is_valid(first, "--target-env", "vulkan1.2")
    assert {problem.rule for problem in spirv.pipeline(first, second).problems} <= {"unread output"}


@pytest.mark.parametrize(
    "output",
    [
        f"{OUT} Data {{ vec4 world; }} data;",
        "out Data { layout(location = 0) flat vec4 world; } data;",
        f"struct S {{ vec4 world; }}; {OUT} S data;",
    ],
)
def test_a_block_that_is_read_back_becomes_a_plain_private_variable(output):
    stage = vertex(output, "data.world = vec4(gl_VertexIndex); gl_Position = data.world;")
    trimmed, _ = spirv.pipeline(stage, fragment("")).trimmed()
    assert [v.name for v in spirv.reflect(trimmed).outputs if v.location is not None] == []
    assert reference.is_valid(trimmed, "--target-env", "vulkan1.2")
