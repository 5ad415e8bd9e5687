"""Each kind of warning, at its line and in its invocation. Each has a harmless twin."""

import numpy as np
import pytest
from execution import assembly
from execution.tables import NOBODY, Launch, Table
from glsl import compute, fragment, shader

import spirv

ARITHMETIC, NAN = "undefined arithmetic", "nan"


def found(*arguments, **keywords):
    return spirv.run(*arguments, check="report", **keywords).problems


def kinds(*arguments, **keywords):
    return [finding.kind for finding in found(*arguments, **keywords)]


# An expression in a and b, values that break a rule, values at the edge of it, and the words.
FLOATS = [
    ("T(uint(a))", (-1, 0), (-0.9, 0), "doesn't fit the unsigned"),
    ("T(uint8_t(a))", (256, 0), (255.5, 0), "doesn't fit the unsigned"),
    ("T(int8_t(a))", (128, 0), (127.5, 0), "doesn't fit the integer"),
    ("T(int8_t(a))", (-129, 0), (-128.5, 0), "doesn't fit the integer"),
    ("T(int(a / b))", (1, 0), (1, 1), "doesn't fit the integer"),
    ("sqrt(a)", (-0.5, 0), (0, 0), "root of a negative"),
    ("inversesqrt(a)", (0, 0), (0.5, 0), "isn't positive"),
    ("mod(a, b)", (1, 0), (0, 1), "remainder of floats"),
    ("clamp(T(1), a, b)", (2, 1), (2, 2), "minimum is above"),
    ("smoothstep(a, b, T(1))", (2, 2), (1, 2), "first edge"),
    ("min(a / b, T(1))", (0, 0), (1, 0), "min, max or clamp of a NaN"),
    ("clamp(a / b, T(0), T(1))", (0, 0), (1, 0), "min, max or clamp of a NaN"),
    ("ldexp(a, int(b))", (1, 2000), (0, 2000), "ldexp"),
    ("frexp(a / b, exponent)", (1, 0), (0, 1), "frexp"),
    ("T(inverse(mat2(a, b, 1, 2))[0][0])", (1, 2), (1, 3), "singular"),
]
SINGLES = [
    ("log(a)", (0, 0), (0.5, 0), "isn't positive"),
    ("log2(a)", (-1, 0), (0.5, 0), "isn't positive"),
    ("asin(a)", (1.5, 0), (1, 0), "outside [-1, 1]"),
    ("acos(a)", (-1.5, 0), (-1, 0), "outside [-1, 1]"),
    ("atanh(a)", (1, 0), (0.5, 0), "outside (-1, 1)"),
    ("acosh(a)", (0.5, 0), (1, 0), "below 1"),
    ("atan(a, b)", (0, 0), (0, 1), "atan of (0, 0)"),
    ("pow(a, b)", (-2, 2), (0, 2), "pow of"),
    ("pow(a, b)", (0, 0), (2, 0), "pow of"),
    ("T(int(a))", (2.0**31, 0), (-(2.0**31), 0), "doesn't fit the integer"),
    ("T(uint(a))", (2.0**32, 0), (2.0**32 - 256, 0), "doesn't fit the unsigned"),
]
INTEGERS = [
    ("a / b", ("lowest", -1), ("lowest", 1), "lowest integer by -1"),
    ("a % b", (-1, 5), (0, 5), "negative operand"),
    ("a % b", (1, -5), (1, 5), "negative operand"),
    ("clamp(T(1), a, b)", (1, -1), (-1, 1), "minimum is above"),
]
NANS = [
    ("a / b", (0, 0), (1, 0)),
    ("a / b - a / b", (1, 0), (1, 1)),
    ("a / b * b", (1, 0), (1, 1)),
    ("a / b + -a / b", (1, 0), (1, 1)),
    ("fract(a / b)", (1, 0), (1, 1)),
    ("mix(a / b, a, a)", (1, 0), (1, 1)),
    ("T(normalize(vec2(a, b)).x)", (0, 0), (0, 1)),
]
DTYPES = {"float": "f4", "float16_t": "f2", "double": "f8", "int": "i4", "int16_t": "i2"}
DTYPES["int64_t"] = "i8"
OPERANDS = "layout(binding = 1) buffer Operands { T operands[]; }; int exponent;"
READ = "T a = operands[3 * i], b = operands[3 * i + 1]; operands[3 * i + 2] = "


def table(rows):
    return Table(dict.fromkeys(f"{READ}{row[0]};" for row in rows), OPERANDS)


FLOAT_TABLE, SINGLE_TABLE, INTEGER_TABLE = table(FLOATS + NANS), table(SINGLES), table(INTEGERS)


def check_row(table, type, expression, bad, good, kind, words):
    launch, dtype = Launch(48, 12), np.dtype(DTYPES[type])
    for lane in (*launch.lanes, None):
        operands = np.zeros((launch.count, 3), dtype)
        for rows, pair in [(slice(None), good), ([] if lane is None else lane, bad)]:
            operands[rows, :2] = [np.iinfo(dtype).min if x == "lowest" else x for x in pair]
        given = {"Operands": operands}
        problems = table.run(f"{READ}{expression};", launch, given, type, check="report").problems
        wanted = [] if lane is None else [(kind, (lane, 0, 0), 1, True)]
        assert [(p.kind, p.invocation, p.count, words in p.message) for p in problems] == wanted


@pytest.mark.parametrize("type", ["float", "float16_t", "double"])
def test_floats_outside_a_domain(type):
    for expression, bad, good, words in FLOATS:
        check_row(FLOAT_TABLE, type, expression, bad, good, ARITHMETIC, words)


@pytest.mark.parametrize("row", SINGLES, ids=lambda row: row[0])
def test_functions_outside_their_domain(row):
    check_row(SINGLE_TABLE, "float", *row[:3], ARITHMETIC, row[3])


@pytest.mark.parametrize("type", ["int", "int16_t", "int64_t"])
def test_integers(type):
    for expression, bad, good, words in INTEGERS:
        check_row(INTEGER_TABLE, type, expression, bad, good, ARITHMETIC, words)


@pytest.mark.parametrize("type", ["float", "float16_t", "double"])
def test_a_nan_made_of_numbers(type):
    for expression, bad, good in NANS:
        check_row(FLOAT_TABLE, type, expression, bad, good, NAN, "makes a NaN")


# What becomes of `bad`, a NaN in one lane, and whether that is a finding.
FATES = {
    "out_[i] = bad * 2 + 1;": True,
    "if (bad > 0) out_[i] = 1;": True,
    "out_[i] = out_[uint(bad) & 1];": True,
    "tile[local] = bad; barrier(); out_[i] = tile[local];": True,
    "out_[i] = i == LANE ? 0 : bad;": False,
    "out_[i] = isnan(bad) ? 0 : bad;": False,
    "out_[i] = (floatBitsToUint(bad) & 0x7FFFFFFF) > 0x7F800000 ? 0 : bad;": False,
    "out_[i] = 0x7F800000 == (floatBitsToInt(bad) & 0x7F800000) ? 0 : bad;": False,
    "out_[i] = (floatBitsToUint(bad) & 0x7FFFFFFF) > 0x3F800000 ? 0 : 1;": True,
    "out_[i] = bad != bad ? 0 : bad;": False,
    "if (bad == bad) out_[i] = bad;": False,
    "float kept = bad; if (i == LANE) kept = 1; out_[i] = kept;": False,
    "tile[local] = bad;": False,
    "out_[i] = out_[i] + uintBitsToFloat(0x7FC00000u + i);": False,
}
FATE = "float bad = float(i - LANE) / float(i - LANE);"
FATE_TABLE = Table(
    [f"{FATE} {fate}" for fate in FATES],
    "layout(binding = 1) buffer Out { float out_[]; }; shared float tile[64];",
    ["LANE"],
)


@pytest.mark.parametrize("fate", FATES)
def test_a_bad_value_counts_only_where_it_has_an_effect(fate):
    given, launch = {"Out": np.zeros(576, "f4")}, Launch(48, 12)
    for lane in (*launch.lanes, NOBODY):
        keywords = {"check": "report", "ignore": "data race", "LANE": lane}
        problems = FATE_TABLE.run(f"{FATE} {fate}", launch, given, **keywords).problems
        wanted = [("OpFDiv", (lane, 0, 0))] * (FATES[fate] and lane != NOBODY)
        assert [(p.instruction.opname, p.invocation) for p in problems] == wanted


def test_a_warning_neither_hides_an_error_nor_makes_one():
    head = "uint unset; uint doubtful = uint(-float(i + 1));"
    for body, wanted in [
        ("data[0] = doubtful + unset;", ["undefined value"]),
        ("data[0] = 5 / doubtful;", ["undefined value"]),
        ("data[0] = mix(unset, 1u, doubtful == 0);", [ARITHMETIC]),
    ]:
        assert kinds(compute(head + body), {"D": bytes(4)}) == wanted


def test_max_of_a_nan_names_the_line_that_made_it_too():
    module = fragment("vec3 n = normalize(vec3(p - 0.5, 0));\ncolor = max(n.xyzz, 0);", "", ("-g",))
    (finding,) = found(module, size=(2, 2))
    assert (finding.location.line, finding.invocation) == (4, (0, 0))
    assert "the NaN comes from test.frag:3: vec3 n = normalize" in finding.message


def instruction(code, decoration, a, b, type="u32", **keywords):
    """The kinds that `code` gives, with %a and %b from a buffer."""
    module = assembly.module(
        f"""%at_a = OpAccessChain %StorageBuffer_{type} %data %u32_0; %a = OpLoad %{type} %at_a
        %at_b = OpAccessChain %StorageBuffer_{type} %data %u32_1; %b = OpLoad %{type} %at_b
        {code}; OpStore %at_a %c""",
        f"""%block = OpTypeStruct %{type} %{type}; %fast = OpConstant %u32 3
        %data = OpVariable %StorageBuffer_block StorageBuffer""",
        f"""{decoration}; OpDecorate %block Block; OpMemberDecorate %block 0 Offset 0
        OpMemberDecorate %block 1 Offset {int(type[1:]) // 8}
        OpDecorate %data DescriptorSet 0; OpDecorate %data Binding 0""",
        **keywords,
    )
    dtype = f"{type[0]}{int(type[1:]) // 8}"
    return kinds(module, {(0, 0): np.array([a, b]).astype(dtype).tobytes()})


@pytest.mark.parametrize("width", [32, 64])
@pytest.mark.parametrize("signed", [True, False])
@pytest.mark.parametrize("name", ["IAdd", "ISub", "IMul", "ShiftLeftLogical", "SNegate"])
def test_overflow_where_a_decoration_rules_it_out(name, signed, width):
    if name == "SNegate" and not signed:
        return
    low, high = (-(1 << width - 1), (1 << width - 1) - 1) if signed else (0, (1 << width) - 1)
    exact = {"IAdd": int.__add__, "ISub": int.__sub__, "IMul": int.__mul__}
    exact |= {"ShiftLeftLogical": int.__lshift__, "SNegate": lambda a, _: -a}
    code = f"%c = Op{name} %u{width} %a {'%b' * (name != 'SNegate')}"
    decoration = f"OpDecorate %c No{'Signed' if signed else 'Unsigned'}Wrap"
    seconds = [0, 1, 2] + [-1, low] * (signed and name != "ShiftLeftLogical")
    for a in {low, low // 2, 0, 1, high // 2, high // 2 + 1, high, -1 if signed else 0}:
        for b in seconds:
            bits = [np.uint64(x % (1 << width)) for x in (a, b)]
            wanted = [ARITHMETIC] * (not low <= exact[name](a, b) <= high)
            assert instruction(code, decoration, *bits, f"u{width}") == wanted, (a, b)
    assert instruction(code, "", np.uint64(high), np.uint64(2), f"u{width}") == []


def test_fast_math_and_assumptions():
    product, keywords = "%c = OpFMul %f32 %a %b", {"type": "f32", "capabilities": "FloatControls2"}
    keywords["extensions"] = "KHR_float_controls2"
    default = "OpExecutionModeId %main FPFastMathDefault %f32 %fast"
    for decoration, a, wanted in [
        ("OpDecorate %c FPFastMathMode NotNaN", np.nan, True),
        ("OpDecorate %c FPFastMathMode NotNaN", np.inf, False),
        ("OpDecorate %c FPFastMathMode NotInf", 3e38, True),
        ("OpDecorate %c FPFastMathMode NotInf", np.nan, False),
        (default, np.nan, True),
        (default, np.inf, True),
        (default, 1, False),
        (f"{default}; OpDecorate %c FPFastMathMode None", np.inf, False),
    ]:
        assert instruction(product, decoration, a, 2, **keywords) == [ARITHMETIC] * wanted
    code = "%holds = OpULessThan %bool %a %b; OpAssumeTrueKHR %holds; %c = OpCopyObject %u32 %b"
    keywords = {"capabilities": "ExpectAssumeKHR", "extensions": "KHR_expect_assume"}
    assert [instruction(code, "", a, 2, **keywords) for a in (1, 2)] == [[], [ARITHMETIC]]
    code = """%two = OpCompositeConstruct %u32x2 %b %b
        %set = OpVectorInsertDynamic %u32x2 %two %b %a; %c = OpCompositeExtract %u32 %set 0"""
    assert [instruction(code, "", a, 2) for a in (1, 2)] == [[], [ARITHMETIC]]


# `wrong` is true in one lane, and `any_wrong` in its whole subgroup.
OTHERS = {
    "seen[i] = subgroupBallotFindLSB(uvec4(!wrong, 0, 0, 0));": ARITHMETIC,
    "seen[i] = uint(subgroupBallotBitExtract(uvec4(1), wrong ? 32 : 31));": ARITHMETIC,
    "seen[i] = subgroupQuadBroadcast(i, any_wrong ? 4 : 3);": ARITHMETIC,
    "seen[i] = textureSize(maps[0], wrong ? 1 : 0).x;": ARITHMETIC,
    "seen[i] = subgroupBroadcast(i, uint(wrong));": "non-uniform",
    "seen[i] = subgroupQuadBroadcast(i, uint(wrong));": "non-uniform",
    "seen[i] = uint(subgroupInverseBallot(uvec4(0, wrong, 0, 0)));": "non-uniform",
    "seen[i] = many[uint(wrong)].word;": "non-uniform",
    "atomicAdd(many[uint(wrong)].count, 1);": "non-uniform",
    "seen[i] = uint(textureLod(maps[uint(wrong)], vec2(0), 0).x);": "non-uniform",
    "seen[i] = uint(textureLod(sampler2D(bare, ways[uint(wrong)]), vec2(0), 0).x);": "non-uniform",
    "seen[i] = many[nonuniformEXT(uint(wrong))].word;": None,
    "seen[i] = uint(textureLod(maps[nonuniformEXT(uint(wrong))], vec2(0), 0).x);": None,
    "seen[i] = many[uint(any_wrong)].word;": None,
    "if (wrong) seen[i] = many[1].word; else seen[i] = many[local / 64].word;": None,
    "seen[i] = Far(4096ul + (wrong ? 4 : 8)).word;": "misaligned",
    "Far far = Far(wrong ? 4100ul : 4104ul); if (wrong) far.word = 1;": "misaligned",
}
WRONG = "bool wrong = i == LANE, any_wrong = subgroupAny(wrong);"
OTHER_TABLE = Table(
    [WRONG + case for case in OTHERS],
    """layout(binding = 1) buffer Many { uint word, count; } many[2];
    layout(binding = 2) uniform sampler2D maps[2]; layout(binding = 3) uniform texture2D bare;
    layout(binding = 4) uniform sampler ways[2];
    layout(buffer_reference, buffer_reference_align = 8) buffer Far { uint word; };""",
    ["LANE"],
)


@pytest.mark.parametrize("case", OTHERS)
def test_operands_that_must_be_uniform_aligned_or_in_range(case):
    texels = np.ones((1, 1), "f4")
    given = {"many": [bytes(8)] * 2, "maps": [texels] * 2, "bare": texels, 4096: bytes(16)}
    for lane in (*Launch(48, 12).lanes, NOBODY):
        result = OTHER_TABLE.run(WRONG + case, Launch(48, 12), given, check="report", LANE=lane)
        wanted = [OTHERS[case]] if OTHERS[case] and lane != NOBODY else []
        assert [finding.kind for finding in result.problems] == wanted


@pytest.mark.parametrize(
    ("image", "sampler", "blamed"),
    [
        ("nonuniformEXT(i)", "same", []),
        ("same", "nonuniformEXT(i)", []),
        ("nonuniformEXT(i)", "i", ["ways"]),
        ("i", "nonuniformEXT(i)", ["maps"]),
        ("same", "i", ["ways"]),
        ("i", "same", ["maps"]),
    ],
)
def test_an_image_and_its_sampler_are_judged_apart(image, sampler, blamed):
    module = compute(
        f"""for (uint same = 0; same < data.length() / 2; same++)
            data[i] = textureLod(sampler2D(maps[{image}], ways[{sampler}]), vec2(0), 0).x;""",
        """layout(binding = 1) uniform texture2D maps[2];
        layout(binding = 2) uniform sampler ways[2];""",
        size=2,
        kind="float",
    )
    problems = found(module, {"D": bytes(16), "maps": [np.ones((1, 1), "f4")] * 2})
    assert [finding.message.split("'")[1] for finding in problems] == blamed


def test_a_cluster_larger_than_the_subgroup():
    module = compute("data[i] = subgroupClusteredAdd(i, 8);", size=8)
    sizes = [kinds(module, {"D": bytes(32)}, subgroup_size=size) for size in (8, 4)]
    assert sizes == [[], [ARITHMETIC]]


@pytest.mark.parametrize(
    ("body", "count"),
    [
        ("if (p.x > 1) color = texture(map, p);", 4),
        ("if (p.y > 3) color = vec4(fwidth(p.x));", 4),
        ("if (p.x < 1) discard; color.xy = textureQueryLod(map, p);", 4),
        ("if (p.x < 1) return; color.x = dFdyCoarse(p.y);", 4),
        ("for (int n = 0; n < p.x; n++) color += texture(map, p);", 8),
        ("if (p.x > 2) color = texture(map, p);", 0),
        ("if (p.x < 1) demote; color = texture(map, p);", 0),
        ("if (p.x > 1) color = textureLod(map, p, 0);", 0),
        ("if (p.x > 1) color = texture(map, p); color = vec4(1);", 0),
        ("vec4 early = texture(map, p); if (p.x > 1) color = early;", 0),
    ],
)
def test_derivatives_in_a_quad_that_has_lost_a_lane(body, count):
    module = fragment(f"color = vec4(0); {body}", "layout(binding = 0) uniform sampler2D map;")
    problems = found(module, {"map": np.ones((2, 2), "f4")}, size=(4, 4))
    assert [(p.kind, p.count) for p in problems] == [("divergent derivative", count)] * bool(count)


@pytest.mark.parametrize(
    ("stage", "body", "words"),
    [
        ("frag", "color.rgb = vec3(1);", "'color.w': the shader ends without"),
        ("frag", "if (gl_FragCoord.x > 1) color = vec4(1);", "'color.x'"),
        ("frag", "color += 1;", "'color.x'"),
        ("frag", "if (color.x > 0) discard; color = vec4(1);", "reaches a branch"),
        ("frag", "color = vec4(1); if (gl_FragCoord.x > 1) gl_FragDepth = 0;", "gl_FragDepth"),
        ("frag", "if (gl_FragCoord.x < 1) discard; else color = vec4(1);", None),
        ("frag", "color = vec4(1);", None),
        ("vert", "gl_Position.xyz = vec3(1);", "gl_Position.w"),
        ("vert", "gl_Position = vec4(1); more[gl_VertexIndex] = 1;", "'more[0]'"),
        ("vert", "gl_Position = vec4(1); more[0] = more[1] = 1;", None),
    ],
)
def test_outputs_that_a_path_leaves_unwritten(stage, body, words):
    declarations = "layout(location = 0) out vec4 color; layout(location = 1) out float more[2];"
    module = shader(stage, f"{declarations}\nvoid main() {{\n{body}\n}}", "-g")
    problems = found(module, size=2)
    seen = [(p.kind, p.location.line, words in p.message) for p in problems]
    assert seen == [("unwritten output", 3, True)] * bool(words)


def mediump(body):
    declarations = "layout(location = 0) in mediump float x; layout(location = 1) in float high;"
    return shader(
        "frag", f"{declarations} layout(location = 0) out float y; void main() {{{body}}}"
    )


@pytest.mark.parametrize(
    ("body", "large", "fitting"),
    [
        ("y = sqrt(x * x);", 256, 255),
        ("mediump vec2 v = vec2(x); y = length(v);", 200, 100),
        ("y = x;", 65520, 65519),
        ("mediump float narrow = high; y = narrow;", -1e6, -6e4),
        ("y = x > 9 ? 1 : x * x;", None, 300),
        ("y = min(x * x, 1);", None, 300),
        ("y = float(x * x > 4);", None, 300),
        ("y = float(x * x < 1e9);", 300, 255),
        ("y = step(4, x * x) + sign(x * x) + tanh(x * x) + exp(-x * x);", None, 300),
        ("y = 1 / (1 + exp(x));", None, 20),
        ("y = 100 / (1 + exp(x));", 12, 11),
        ("y = inversesqrt(x * x);", 256, 255),
        ("y = step(0.1, 6e4 / (x * x));", 256, 255),
        ("y = high * high;", None, 1e6),
        ("y = 1 / (x - x);", None, 1),
    ],
)
def test_relaxed_values_past_the_range_of_a_half(body, large, fitting):
    for value, wanted in [(fitting, set())] + [(large, {"mediump overflow"})] * bool(large):
        assert set(kinds(mediump(body), inputs={"x": value, "high": value}, size=1)) == wanted


def test_relaxed_values_as_halves():
    x = np.random.default_rng(0).normal(0, 30, (1, 500)).astype("f4") ** 3 / 99
    x[0, :4] = 1e-7, 2.98e-8, 255.9, 256
    inputs, half = {"x": x, "high": x}, x.astype("f2")
    with np.errstate(over="ignore"):
        cases = {"x * x + x": half * half + half, "x": half, "high * high + high": x * x + x}
    for expression, wanted in cases.items():
        module = mediump(f"y = {expression};")
        for check in (False, "report"):
            result = spirv.run(module, inputs=inputs, relaxed_precision=16, check=check)
            assert (result.outputs["y"] == wanted).all()
    assert (spirv.run(mediump("y = x;"), inputs=inputs, check=False).outputs["y"] == x).all()


def test_denormals_can_be_flushed():
    module = compute("data[i] *= data[2];", kind="float", size=2)
    given = {"D": np.array([1e-20, 1e-40, 1e-20], "f4")}
    assert spirv.run(module, given, flush_denormals=True)["D"][:2].tolist() == [0, 0]
    assert spirv.run(module, given)["D"][0] == np.float32(1e-20) * np.float32(1e-20) > 0


@pytest.mark.parametrize(("format", "words"), [("%d %d", "too few"), ("%f", "a float"), ("%u", "")])
def test_a_format_that_doesnt_fit(format, words):
    module = compute(f'if (i > 0) debugPrintfEXT("{format}", i);', size=4, flags=("-g",))
    seen = [(p.kind, p.invocation, p.count, words in p.message) for p in found(module)]
    assert seen == [("printf", (1, 0, 0), 3, True)] * bool(words)
    assert found(module, ignore="printf") == found(module, ignore="test.comp:3") == []


@pytest.mark.parametrize(("value", "kinds"), [("i / 32", []), ("i / 16", ["non-uniform"])])
def test_a_value_that_is_decorated_uniform_must_be_so_in_a_subgroup(value, kinds):
    module = compute(f"data[i] = {value};", size=64)
    editor = spirv.Editor(module)
    editor.add("OpDecorate", module.find("OpUDiv")[0].result_id, spirv.Decoration.Uniform)
    result = spirv.run(editor.build(), {"D": bytes(256)}, check="report")
    assert [finding.kind for finding in result.problems] == kinds
