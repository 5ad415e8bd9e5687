"""Two modules are the same if they compute the same."""

from collections import Counter

import numpy as np
import pytest
import reference
import sound
from glsl import compute, fragment, optimized, shader, slang
from hypothesis import given
from hypothesis import strategies as st

import spirv

G = ("-g",)
FLOATS = {"kind": "float", "size": 4, "flags": G}
UV = "layout(location = 0) in vec2 uv;"


def stripped(module):
    editor = spirv.Editor(module)
    editor.strip_debug()
    editor.renumber()
    return editor.build()


def only_message(a, b, **keywords):
    (problem,) = spirv.compare(a, b, **keywords)
    assert (problem.rule, problem.severity) == ("difference", "error")
    return problem.message


@pytest.mark.parametrize("name", ["scale.comp.spv", "transform.vert.spv", "lighting.lines.spv"])
def test_builds_of_one_shader_agree_and_a_wrong_one_doesnt(name):
    module = spirv.load(reference.SHADERS / name)
    assert spirv.compare(module, stripped(optimized(module))) == []
    wrong = spirv.assemble(
        str(module).replace("OpFAdd", "OpFSub").replace("float 1\n", "float 2\n")
    )
    assert spirv.compare(module, stripped(wrong)) != []


def test_a_problem_says_where_who_and_why():
    declarations = "struct P { float mass; vec3 place; };"
    declarations += "layout(binding = 1) buffer B { uint n; P parts[]; } body;"
    lines = "float scaled = data[i] * 2;\nfloat moved = i == 2 ? scaled {} 1 : scaled;\n"
    lines += "body.parts[3 - i].place.y = moved;"
    a, b = (compute(lines.format(sign), declarations, **FLOATS) for sign in "+-")
    given = {"D": np.arange(4, dtype="f4"), "body": bytes(16 + 4 * 32)}
    (problem,) = spirv.compare(a, b, resources=given)
    first, in_a, in_b, cause = problem.message.split(";")
    assert first == "'body' (set 0, binding 1) differs at parts[1].place.y: 5.0 in a, and 3.0 in b"
    for side, words in ("a", in_a), ("b", in_b):
        assert f"in {side}, invocation (2, 0, 0) wrote it at test.comp:5: body.parts" in words
    assert "5.0 in a, and 3.0 in b, at test.comp:4" in cause
    assert (problem.location.line, problem.instruction.opcode) == (5, spirv.Op.OpStore)


def test_the_first_difference_is_the_lowest_and_all_members_count():
    block = "layout(binding = 1) buffer B { uint count; float low, high; };"
    a, b = (compute(f"count = {n}; low = high = {n};", block) for n in (1, 2))
    message = only_message(a, b, resources={"B": bytes(12)})
    assert "differs at count: 1 in a, and 2 in b (3 differ in all)" in message


def test_a_buffer_and_an_image_at_one_slot_cant_be_compared():
    a = compute("words[0] = 1;", "layout(binding = 1) buffer B { float words[]; };")
    image = "layout(binding = 1, r32f) uniform image2D canvas;"
    b = compute("imageStore(canvas, ivec2(0), vec4(1));", image)
    with pytest.raises(spirv.Error, match="is of another kind in each module"):
        spirv.compare(a, b, resources={(0, 1): np.ones((2, 2), "u1")})


def test_a_struct_among_the_outputs_is_compared_by_member():
    pair = "struct Pair { float first; vec2 second; }; layout(location = 0) out Pair pairs[2];"
    main = "void main() {{ pairs[0] = Pair(1, vec2(2)); pairs[1] = Pair(1, vec2(2, {})); }}"
    a, b = (shader("vert", pair + main.format(n)) for n in (3, 4))
    message = only_message(a, b)
    assert "pairs" in message and "3.0 in a, and 4.0 in b" in message


def test_a_buffer_that_b_alone_leaves_undefined_is_a_warning():
    a, b = compute("data[0] = 1;"), compute("uint unset; data[0] = unset;")
    with pytest.warns(UserWarning, match="b leaves parts of 'D' .* undefined"):
        assert spirv.compare(a, b) == []


@pytest.mark.parametrize(
    ("keywords", "error", "words"),
    [
        ({"inputs": [1]}, TypeError, "resources and inputs are dicts"),
        ({"inputs": {"st": 1}}, spirv.Error, "no input 'st'"),
        ({"resources": {"U": {"size": 1}}}, spirv.Error, "size"),
    ],
)
def test_data_that_suits_neither_side_is_refused(keywords, error, words):
    module = fragment(
        "color = uv.xyxy * scale;", UV + "layout(binding = 0) uniform U { float scale; };"
    )
    with pytest.raises(error, match=words):
        spirv.compare(module, module, **keywords)


def test_the_first_difference_is_found_by_line_where_ids_differ():
    body = "float x = data[i];\nfloat y = x {} 1;\ndata[i] = y * y;"
    a, b = compute(body.format("+"), **FLOATS), compute(body.format("-"), **FLOATS)
    given = {"D": np.full(4, 3, "f4")}
    lines = spirv.disassemble(b, raw_ids=True).replace("%", "%100").splitlines()
    with_lines, without = (
        spirv.assemble("\n".join(line for line in lines if dropped not in line), preserve_ids=True)
        for dropped in ("OpNop", "OpLine")
    )
    assert "4.0 in a, and 2.0 in b, at test.comp:4" in only_message(a, with_lines, resources=given)
    assert "first value" not in only_message(a, without, resources=given)


def test_a_port_that_drops_an_input_and_a_binding_agrees():
    original = fragment(
        "color = vec4(uv * scale, 0 * unused + 0 * noise, 1);",
        UV
        + """layout(location = 1) in float unused;
        layout(binding = 0) uniform U { float scale; };
        layout(binding = 1) uniform N { float noise; };""",
    )
    port = """cbuffer Constants : register(b0) { float gain; };
        float4 main(float2 place : TEXCOORD) : SV_Target { return float4(place * gain, 0, %s); }"""
    assert spirv.compare(original, slang("fragment", port % 1)) == []
    assert spirv.compare(slang("fragment", port % 1), original) == []
    given = {
        "resources": {"U": {"scale": 2}, "N": {"noise": 1}},
        "inputs": {"place": (1, 2), "unused": np.ones((2, 3))},
    }
    assert spirv.compare(slang("fragment", port % 1), original, **given) == []
    assert "differs at .w: 1.0 in a, and 0.5 in b (6 differ in all)" in only_message(
        original, slang("fragment", port % 0.5), **given
    )


def test_each_buffer_image_and_output_is_reported():
    declarations = """layout(location = 1) out ivec2 ids;
        layout(binding = 0) buffer B { mat2 m[]; } many[2];
        layout(binding = 1, rgba32f) uniform image2DArray canvas;"""
    body = """color = vec4(1);\ncolor.z = N;\nids = ivec2(N); if (p.x < 1) many[1].m[1][1][0] = N;
        imageStore(canvas, ivec3(p, 1), vec4(0, p.x > 1 ? N : 0, 0, 0));"""
    a, b = (
        fragment(body, f"{declarations} const int N = {n};".replace("\n", ""), G) for n in (2, 3)
    )
    given = {"many": [bytes(32)] * 2, "canvas": np.zeros((2, 1, 2, 4), "f4")}
    problems = spirv.compare(a, b, resources=given, size=(2, 1))
    image, buffer, color, ids = sorted(problem.message for problem in problems)
    assert buffer.startswith(
        "element 1 of 'many' (set 0, binding 0) differs at m[1][1][0]: 2.0 in a"
    )
    assert (
        "differs at layer 1, y = 0, x = 1, channel 1: 2.0 in a" in image
        and "invocation (1, 0)" in image
    )
    assert (
        "'color' (vec4, location 0) differs at .z" in color and "wrote it at test.frag:4" in color
    )
    assert "differs at .x: 2 in a, and 3 in b (4 differ in all)" in ids


def test_what_only_one_side_does_is_a_difference():
    writes, reads = compute("data[1] = 7;"), compute("")
    assert "7 in a, and 0 in b" in (
        message := only_message(writes, reads, resources={"D": bytes(8)})
    )
    assert "b never writes it" in message
    plain, more = (
        fragment("color = vec4(1);"),
        fragment("color = vec4(1); extra = 1;", "layout(location = 1) out float extra;"),
    )
    assert "only b writes the output 'extra'" in only_message(plain, more)
    assert "only a discards the pixel (2, 0)" in only_message(
        fragment("if (p.x > 2) discard; color = vec4(1);"), plain
    )


@given(value=st.floats(width=32), factor=st.sampled_from([1, 1 + 1e-6, 1.01, -1]))
def test_floats_have_a_tolerance(value, factor):
    scaled = "layout(constant_id = 0) const float F = 1;"
    a, b = (
        compute("data[0] = data[0];", kind="float"),
        compute("data[0] *= F;", scaled, kind="float"),
    )
    keywords = {"resources": {"D": np.array([value], "f4")}, "specialization": {"F": factor}}
    with np.errstate(all="ignore"):
        result = np.float32(value) * np.float32(factor)
        is_close = np.isclose(np.float64(result), value, rtol=1e-4, atol=1e-5, equal_nan=True)
    assert (spirv.compare(a, b, **keywords) == []) == is_close
    assert (spirv.compare(a, b, rtol=0, atol=0, **keywords) == []) == (
        result == value or value != value
    )


def test_integers_have_none():
    a, b = compute("data[0] = 1000000;"), compute("data[0] = 1000001;")
    assert "1000000 in a, and 1000001 in b" in only_message(a, b, rtol=0.5, atol=9)


@pytest.mark.parametrize(
    "undefined",
    [
        "float unset; data[i] = unset + {};",
        "data[i] = max(pow(-data[i], 1.5), {});",
        "float unset; data[4 + i] = unset; data[i] = data[4 + i] + {};",
        "data[i] = float(int(1e20 * data[i])) * {};",
    ],
)
def test_undefined_bytes_arent_compared(undefined):
    a, b = (compute(undefined.format(n), **FLOATS) for n in (1, 2))
    assert spirv.compare(a, b, resources={"D": np.ones(8, "f4")}) == []
    twins = (compute(undefined.format(n) + f"data[i] = {n};", **FLOATS) for n in (1, 2))
    assert spirv.compare(*twins, resources={"D": np.ones(8, "f4")}) != []


def test_what_b_alone_leaves_undefined_is_a_warning():
    whole, part = fragment("color = vec4(1);"), fragment("color.rgb = vec3(1);")
    assert spirv.compare(part, whole) == []
    with pytest.warns(UserWarning, match="b leaves parts of the output 'color'"):
        assert spirv.compare(whole, part) == []


def test_a_buffer_is_left_as_it_was():
    memory = spirv.Buffer(16)
    memory[:4] = np.ones(1, "u4")
    a, b = (compute(f"data[0] += {n}; data[1] = data[2] + {n};") for n in (1, 2))
    assert "differs at data[0]: 2 in a, and 3 in b;" in only_message(a, b, resources={"D": memory})
    assert np.frombuffer(memory, "u4").tolist() == [1, 0, 0, 0]


def test_it_tries_several_seeds():
    always, seeds = compute("data[1] = 0;", kind="float"), range(4)
    firsts = [
        np.frombuffer(spirv.random_inputs(always, seed)["resources"][0, 0], "f4")[0]
        for seed in seeds
    ]
    rarely = compute(
        "data[1] = data[0] == RARE ? 1 : 0;",
        "layout(constant_id = 0) const float RARE = 0;",
        kind="float",
    )
    assert only_message(always, rarely, specialization={0: float(firsts[3])}).startswith(
        "with the seed 3, "
    )


@pytest.mark.parametrize(
    ("body", "kind"),
    [
        ("data[0] = clock2x32ARB().x;", "unsupported"),
        ("data[1 << 28] = 1;", "out of bounds"),
        ("while (data[0] != data[0] + 1) data[1]++;", "step limit"),
        ("uint unset; if (unset > 1) data[0] = 1;", "undefined value"),
    ],
)
def test_a_side_that_cant_run_is_never_agreement(body, kind):
    faulty, sound = (
        compute(body, "\n#extension GL_ARB_shader_clock : enable\n"),
        compute("data[0] = 1;"),
    )
    for name, pair in ("a", (faulty, faulty)), ("b", (sound, faulty)):
        with pytest.raises(spirv.ExecutionError, match=f"^can't run {name}: ") as caught:
            spirv.compare(*pair, max_steps=1000)
        assert caught.value.kind == kind


@pytest.mark.parametrize(
    ("keywords", "error", "message"),
    [
        ({"group": 1}, TypeError, "keyword argument 'group'"),
        ({"rtol": float("nan")}, spirv.Error, "can't be negative or NaN"),
        ({"resources": {"typo": b""}}, spirv.Error, "no resource 'typo'"),
        ({"resources": {}}, spirv.Error, "can't run a: the shader needs the resource"),
    ],
)
def test_mistakes_are_named(keywords, error, message):
    with pytest.raises(error, match=message):
        spirv.compare(compute("data[0] = 1;"), compute("data[0] = 1;"), **keywords)


def test_stages_must_be_alike():
    with pytest.raises(spirv.Error, match="a is a GLCompute shader, but b is a Vertex shader"):
        spirv.compare(compute(""), shader("vert", "void main() {}"))


@pytest.mark.parametrize("keywords", [{"check": False}, {"check": "report"}])
def test_it_takes_the_keywords_of_run(keywords):
    a, b = (
        compute(f"data[i] = gl_SubgroupSize == 4 ? {n} : 0; data[1 << 28] = 0;") for n in (1, 2)
    )
    assert spirv.compare(a, b, groups=3, **keywords) == []
    assert "(3 differ in all); in a, invocation (0, 0, 0)" in only_message(
        a, b, groups=3, subgroup_size=4, **keywords
    )


def test_inputs_that_share_a_location_go_by_component():
    inputs = "layout(location = 0) in float x; layout(location = 0, component = 1) in float y;"
    module = fragment("color = vec4(x, y, 0, 0);", inputs)
    assert spirv.compare(module, stripped(module), inputs={"x": 1, "y": 2}, size=1) == []


def verdict(a, b):
    try:
        return "differs" if spirv.compare(a, b, max_steps=20_000) else "agrees"
    except spirv.ExecutionError as error:
        return str(error).partition(":")[0]


@pytest.mark.filterwarnings("ignore:b leaves parts")
@pytest.mark.thorough
def test_the_corpus_agrees_with_its_optimized_builds_and_not_with_wrong_ones():
    stages = (
        spirv.ExecutionModel.Vertex,
        spirv.ExecutionModel.Fragment,
        spirv.ExecutionModel.GLCompute,
    )
    optimized_builds, wrong_builds = {}, Counter()
    for name, module in sound.modules().items():
        entries = spirv.reflect(module).entry_points
        if name.startswith("listings") or len(entries) != 1 or entries[0].stage not in stages:
            continue
        built = reference.run("spirv-opt", "-O", "-", "-o", "-", input=module, check=False)
        if built.returncode == 0:
            optimized_builds[name] = verdict(module, built.stdout)
        if module.count("OpFAdd"):
            words = bytearray(module)
            for addition in module.find("OpFAdd"):
                words[addition.offset] = spirv.Op.OpFSub
            wrong_builds[verdict(module, words)] += 1
    counts = Counter(optimized_builds.values())
    print(counts, wrong_builds)
    assert {n: v for n, v in optimized_builds.items() if v not in ("agrees", "can't run a")} == {}
    assert counts["agrees"] > 300
    # In most of the rest, no sum reaches an output.
    assert wrong_builds["differs"] >= 0.85 * (wrong_builds["differs"] + wrong_builds["agrees"])
