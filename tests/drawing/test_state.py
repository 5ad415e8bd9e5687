"""What a draw does before and after it covers pixels, against the same draw on lavapipe."""

import lavapipe
import numpy as np
import pytest
from execution import triangles as kinds
from execution.drawing import on_lavapipe
from glsl import fragment, shader

import spirv

SIZE = (37, 26)
COMPARISONS = "never less equal less_or_equal greater not_equal greater_or_equal always"
VARYINGS = """layout(location = 0) {0} vec4 shade; layout(location = 1) flat {0} ivec2 source;"""
COUNTS = "layout(binding = 0) buffer Counts { uint counts[]; };"


def scene(body="color = shade;", declarations="", *, vertex="", count=36, seed=0, **keywords):
    """Random triangles in perspective. `source` is the provoking vertex and its instance."""
    random = np.random.default_rng(seed)
    inputs = {
        "position": kinds.large(random, count // 3, SIZE).reshape(-1, 4),
        "tint": random.uniform(0.1, 1, (count, 4)).astype("f4"),
    }
    text = f"""layout(location = 0) in vec4 position; layout(location = 1) in vec4 tint;
        {VARYINGS.format("out")} void main() {{
        gl_Position = position; shade = tint; source = ivec2(gl_VertexIndex, gl_InstanceIndex);
        {vertex} }}"""
    return {
        "vertex": shader("vert", text),
        "fragment": fragment(body, VARYINGS.format("in") + declarations),
        "size": SIZE,
        **keywords,
        "inputs": inputs | keywords.get("inputs", {}),
    }


def assert_same(ours, theirs, tolerance=1e-4, where=...):
    for name, expected in theirs.outputs.items():
        actual = ours.outputs[name].reshape(*expected.shape[:2], -1)
        expected = expected[..., : actual.shape[-1]]
        np.testing.assert_allclose(actual[where], expected[where], atol=tolerance, rtol=tolerance)
    if theirs.depth is not None:
        np.testing.assert_allclose(ours.depth[where], theirs.depth[where], atol=1e-5)


def compare(arguments, tolerance=1e-4):
    ours, theirs = spirv.draw(**arguments), on_lavapipe(**arguments)
    assert_same(ours, theirs, tolerance)
    assert (ours.covered == theirs.outputs["color"].any(-1)).all()
    assert ours.covered.any()
    return ours, theirs


def restarting(dtype):
    """Strips of 5, 2, 0, 3, 1 and 6 indices, and one triangle without an area."""
    indices = [0, 1, 2, 3, 4, -1, 5, 6, -1, -1, 7, 8, 9, -1, 10, -1, 11, 3, 3, 12, 13, 14, -1]
    return np.array(indices).astype(dtype)


ASSEMBLIES = {
    "a list": {},
    "a list with two vertices over": {"vertices": 14},
    "an indexed list": {"indices": np.arange(31, dtype="u2") * 7 % 15},
    "a strip": {"topology": "triangle_strip"},
    "a fan": {"topology": "triangle_fan"},
    "strips": {"topology": "triangle_strip", "indices": restarting("u2")},
    "strips of 32 bits": {"topology": "triangle_strip", "indices": restarting("u4")},
    "fans": {"topology": "triangle_fan", "indices": restarting("i8")},
    "instances of a list": {"instances": 3},
    "instances of fans": {"topology": "triangle_fan", "indices": restarting("u1"), "instances": 2},
}


@pytest.mark.parametrize("cull", ["none", pytest.param("back", marks=pytest.mark.thorough)])
@pytest.mark.parametrize("name", ASSEMBLIES)
def test_primitives_have_lavapipes_vertices_numbers_and_faces(name, cull):
    """Each fragment adds its numbers, so hidden ones count too."""
    body = "color = vec4(source, gl_PrimitiveID, gl_FrontFacing ? 1 : 64);"
    arguments = scene(
        body, vertex="gl_Position.xy /= 1 << gl_InstanceIndex;", count=15, size=(16, 16),
        cull=cull, depth=None, blend="add", **ASSEMBLIES[name],
    )  # fmt: skip
    ours = spirv.draw(**arguments).outputs["color"]
    theirs = lavapipe.answer(
        ("assembly", name, cull, arguments["inputs"]["position"].tobytes()),
        lambda: on_lavapipe(**arguments).outputs["color"].astype("u2").tobytes(),
    )
    assert ours.any()
    assert (ours.ravel() == np.frombuffer(theirs, "u2")).all()


@pytest.mark.parametrize("topology", ["triangle_strip", "triangle_fan"])
def test_strips_and_fans_interpolate(topology):
    compare(scene(topology=topology, depth=None, blend="alpha"))


@pytest.mark.thorough
@pytest.mark.parametrize("comparison", COMPARISONS.split())
def test_a_second_draw_compares_depths(comparison):
    """Depths are quarters, so that many are equal."""
    body = "color = shade; gl_FragDepth = source.x % 4 / 4.0;"
    first, second = scene(body, depth="always"), scene(body, seed=1, depth=comparison)
    ours, theirs = compare(first)
    assert_same(spirv.draw(**second, onto=ours), on_lavapipe(**second, onto=theirs))


@pytest.mark.parametrize("depth", ["less", pytest.param(None, marks=pytest.mark.thorough)])
@pytest.mark.parametrize("blend", [None, "alpha", "premultiplied", "add"])
def test_blends_take_effect_in_order(blend, depth):
    """Values go past 0 and 1, which a float attachment doesn't clamp."""
    body = "color = shade * 1.5 - 0.3; glow = shade.wzyx;"
    state = {"declarations": "layout(location = 1) out vec4 glow;", "blend": blend, "depth": depth}
    ours, theirs = compare(scene(body, **state))
    second = scene(body, seed=1, **state)
    assert_same(spirv.draw(**second, onto=ours), on_lavapipe(**second, onto=theirs))


def test_outputs_have_their_types():
    declarations = """layout(location = 1) out ivec2 ids; layout(location = 2) out uint bits;
        layout(location = 3) out vec3 rgb;"""
    body = "color = shade; ids = -source; bits = ~uint(source.x); rgb = shade.bgr;"
    ours, theirs = compare(scene(body, declarations))
    assert (ours.outputs["bits"] == theirs.outputs["bits"][..., 0]).all()


@pytest.mark.parametrize(
    "body",
    [
        "color = gl_FragCoord;",
        "color = vec4(dFdxFine(shade.xy), dFdyFine(shade.zw));",
        "color = vec4(dFdxFine(gl_FragCoord.zw), dFdyFine(gl_FragCoord.zw));",
        "color = vec4(subgroupQuadSwapDiagonal(shade.xy), subgroupQuadSwapVertical(p));",
        "color = vec4(dFdxFine(float(gl_HelperInvocation)), dFdyFine(float(source.x)), 1, 1);",
        "if (int(p.x + p.y + source.x) % 5 < 2) discard; color = shade;",
        "if (int(p.x) % 3 == 0) demote; color = dFdxFine(shade);",
        "color = shade; gl_FragDepth = 1 - gl_FragCoord.z;",
    ],
)
def test_fragment_shaders_agree(body):
    """Most quads at an edge are partly covered, so their helpers' inputs are extrapolated."""
    compare(scene(body), 1e-3)


def test_helpers_extrapolate_around_tiny_triangles():
    position = kinds.small(np.random.default_rng(0), 200, SIZE).reshape(-1, 4)
    position /= position[:, 3:]
    body = "color = vec4(dFdxFine(shade.xy), dFdyFine(shade.zw));"
    compare(scene(body, count=600, inputs={"position": position}), 1e-3)


@pytest.mark.parametrize("early", ["", "layout(early_fragment_tests) in;"])
@pytest.mark.parametrize("ending", ["", "if (int(p.x) % 3 == 0) discard;", "gl_FragDepth = 0.5;"])
def test_hidden_fragments_store_unless_tests_are_early(early, ending):
    """With early tests, a discarded fragment has written its depth, and FragDepth does nothing."""
    body = f"atomicAdd(counts[source.x / 3], 1); color = shade; {ending}"
    arguments = scene(body, early + COUNTS, resources={"Counts": np.zeros(12, "u4")})
    ours, theirs = spirv.draw(**arguments), on_lavapipe(**arguments)
    assert_same(ours, theirs)
    assert ours["Counts"].any()
    assert ours["Counts"].tolist() == theirs["Counts"].tolist()


def test_cull_distances_drop_whole_triangles():
    vertex = "gl_CullDistance[0] = tint.x - 0.7; gl_CullDistance[1] = 0.4 - tint.y;"
    ours, _ = compare(scene(vertex=vertex, depth=None, blend="add"))
    assert ours.covered.sum() < spirv.draw(**scene()).covered.sum()


def test_clip_distances_cut_triangles():
    """The fragment shader reads them too. Pixels on a cut may go either way."""
    vertex = "gl_ClipDistance[0] = tint.x - 0.5; gl_ClipDistance[1] = 0.7 - tint.y;"
    body = "color = vec4(gl_ClipDistance[0], gl_ClipDistance[1], source.x, 1);"
    arguments = scene(body, vertex=vertex, depth=None, blend="add")
    ours, theirs = spirv.draw(**arguments), on_lavapipe(**arguments)
    is_alike = ours.outputs["color"][..., 3] == theirs.outputs["color"][..., 3]
    assert (~is_alike).sum() <= 2 and ours.covered.sum() > 50
    assert_same(ours, theirs, 1e-3, is_alike)


@pytest.mark.parametrize(
    ("dtype", "components"),
    [("u1", 3), ("i1", 4), ("u2", 1), ("i2", 2), ("f2", 4), ("f4", 3), ("f8", 2)],
)
def test_attributes_convert_as_formats_do(dtype, components):
    tint = np.random.default_rng(0).uniform(-2, 2, (36, components))
    if dtype[0] != "f":
        limits = np.iinfo(dtype)
        tint = np.interp(tint, (-1.5, 1.5), (limits.min, limits.max))
    compare(scene(inputs={"tint": tint.astype(dtype)}))


@pytest.mark.thorough
@pytest.mark.parametrize("dtype", ["u1", "i1", "u2", "i2", "u4", "i4"])
def test_integer_attributes_keep_their_values(dtype):
    type = "ivec4" if dtype[0] == "i" else "uvec4"
    vertex = f"""layout(location = 0) in vec4 position; layout(location = 1) in {type} tint;
        layout(location = 0) flat out {type} shade;
        void main() {{ gl_Position = position; shade = tint; }}"""
    pixel = fragment("color = vec4(shade);", f"layout(location = 0) flat in {type} shade;")
    tint = np.random.default_rng(0).integers(-1 << 31, 1 << 31, (36, 2)).astype(dtype)
    compare(scene(inputs={"tint": tint}) | {"vertex": shader("vert", vertex), "fragment": pixel}, 0)


@pytest.mark.parametrize("tint", [(0.5, 0.25), np.arange(12, dtype="u1").reshape(4, 1, 3) * 20])
def test_an_attribute_has_one_value_or_one_for_each_instance(tint):
    vertex = "gl_Position.xy /= 1 << gl_InstanceIndex;"
    compare(scene(vertex=vertex, inputs={"tint": tint}, instances=4, depth=None, blend="add"))


def test_inputs_are_matched_by_location_and_component():
    vertex = """layout(location = 0) in vec4 position; layout(location = 1) in vec4 tint;
        layout(location = 5, component = 1) out vec2 middle;
        layout(location = 5, component = 3) out float last;
        layout(location = 0) out float unread;
        layout(location = 1) out Block { mat2 matrix; noperspective float list[2]; };
        void main() {
            gl_Position = position; middle = tint.xy; last = tint.z; unread = 9;
            matrix = mat2(tint); list = float[](tint.w, tint.x);
        }"""
    declarations = """layout(location = 5, component = 3) in float b;
        layout(location = 5, component = 1) in vec2 a;
        layout(location = 1) in Block { mat2 matrix; noperspective float list[2]; };"""
    pixel = fragment("color = vec4(a * matrix, b, list[0] - 2 * list[1]);", declarations)
    compare(scene() | {"vertex": shader("vert", vertex), "fragment": pixel})


@pytest.mark.thorough
@pytest.mark.parametrize("topology", ["triangle_list", "triangle_strip", "triangle_fan"])
@pytest.mark.parametrize(
    ("weights", "qualifier"), [("gl_BaryCoordEXT", ""), ("gl_BaryCoordNoPerspEXT", "noperspective")]
)
def test_barycentrics_weigh_vertices_as_interpolation_does(weights, qualifier, topology):
    """Lavapipe has no barycentrics, so it draws the plain input. Vertex 0 is the provoking one."""
    by_hand = f"""#extension GL_EXT_fragment_shader_barycentric : require
        layout(location = 0) pervertexEXT in vec4 shade[]; layout(location = 0) out vec4 color;
        layout(location = 1) pervertexEXT in ivec2 source[];
        void main() {{
            color = mat3x4(shade[0], shade[1], shade[2]) * {weights} + source[0].x;
        }}"""
    declarations = f"layout(location = 0) {qualifier} in vec4 shade;"
    declarations += "layout(location = 1) flat in ivec2 source;"
    arguments = scene(topology=topology)
    ours = spirv.draw(**arguments | {"fragment": shader("frag", by_hand)})
    plain = fragment("color = shade + source.x;", declarations)
    assert_same(ours, on_lavapipe(**arguments | {"fragment": plain}))
