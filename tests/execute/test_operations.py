"""Each arithmetic and extended instruction on edge and random values, against NumPy or lavapipe."""

import itertools

import lavapipe
import numpy as np
import pytest
from glsl import compute, optimized
from hypothesis import given, settings
from hypothesis import strategies as st

import spirv

TYPES = {
    "int8_t": "i1", "uint8_t": "u1", "int16_t": "i2", "uint16_t": "u2", "int": "i4", "uint": "u4",
    "int64_t": "i8", "uint64_t": "u8", "float16_t": "f2", "float": "f4", "double": "f8",
}  # fmt: skip
INTEGERS, FLOATS = list(TYPES)[:8], list(TYPES)[8:]
COUNT = 512


def operands(kind):
    """Three columns: all pairs of edge values, and then random ones."""
    dtype, random = np.dtype(TYPES[kind]), np.random.default_rng(3)
    if dtype.kind == "f":
        info = np.finfo(dtype)
        edges = [0, -0.0, 0.5, 1, -1, 1.5, 2.5, -2.5, info.max, info.tiny, info.smallest_subnormal]
        edges += [np.inf, -np.inf, np.nan]
        values = (random.normal(size=(3, COUNT)) * 4).astype(dtype)
    else:
        info = np.iinfo(dtype)
        edges = [0, 1, 2, 7, info.min, info.min + 1, info.max, info.max - 1, info.max // 2 + 1]
        edges += [-1, -7] if dtype.kind == "i" else []
        values = random.integers(info.min, info.max, (3, COUNT), dtype, endpoint=True)
    pairs = np.array(list(itertools.product(edges, repeat=2)), dtype)
    values[:2, : len(pairs)] = pairs.T
    return values


def evaluate(kind, expressions, values, **keywords):
    """A row of results for each expression of a, b and c."""
    reads = ", ".join(f"{name} = given[{n * COUNT} + i]" for n, name in enumerate("abc"))
    writes = (f"data[{n * COUNT} + i] = {kind}({text});" for n, text in enumerate(expressions))
    body = f"{kind} {reads}, t; uint u, v; int e;\n" + "\n".join(writes)
    declarations = f"#define T {kind}\nlayout(binding = 1) readonly buffer G {{ {kind} given[]; }};"
    module = compute(body, "\n" + declarations, 64, kind)
    resources = {"D": np.zeros((len(expressions), COUNT), values.dtype), "G": values}
    return spirv.run(module, resources, COUNT // 64, **keywords)["D"]


def differing(expressions, ours, right, tolerance=0):
    same = (ours == right) | ((ours != ours) & (right != right))
    if tolerance:
        same |= np.isclose(ours, right, tolerance, tolerance)
    wrong = [(text, np.flatnonzero(~row)) for text, row in zip(expressions, same, strict=True)]
    return [
        (text, at[0], ours[n, at[0]], right[n, at[0]])
        for n, (text, at) in enumerate(wrong)
        if at.size
    ]


def check(kind, table, values, tolerance=0, **keywords):
    with np.errstate(all="ignore"):
        right = np.array([np.asarray(f(*values)).astype(values.dtype) for f in table.values()])
        assert differing(table, evaluate(kind, table, values, **keywords), right, tolerance) == []


def divisor(b):
    return np.where(b > 0, b, 1).astype(b.dtype)


INTEGER_OPERATIONS = {
    "a + b": lambda a, b, c: a + b,
    "a - b": lambda a, b, c: a - b,
    "a * b": lambda a, b, c: a * b,
    "-a": lambda a, b, c: -a,
    "a / max(b, T(1))": lambda a, b, c: (a - np.fmod(a, divisor(b))) // divisor(b),
    "a % max(b, T(1))": lambda a, b, c: a % divisor(b),
    "a & b": lambda a, b, c: a & b,
    "a | b": lambda a, b, c: a | b,
    "a ^ ~b": lambda a, b, c: a ^ ~b,
    "a << (b & T(7))": lambda a, b, c: a << (b & 7),
    "a >> (b & T(7))": lambda a, b, c: a >> (b & 7),
    "a < b": lambda a, b, c: a < b,
    "a <= b": lambda a, b, c: a <= b,
    "a > b != a >= c": lambda a, b, c: (a > b) != (a >= c),
    "a == b ? c : a": lambda a, b, c: np.where(a == b, c, a),
    "clamp(a, min(b, c), max(b, c))": lambda a, b, c: np.sort([a, b, c], 0)[1],
    "int8_t(a)": lambda a, b, c: a.astype("i1"),
    "int64_t(a) >> 3": lambda a, b, c: a.astype("i8") >> 3,
    "float(a) / 4": lambda a, b, c: a.astype("f4") / 4,
    "double(a) / 4": lambda a, b, c: a.astype("f8") / 4,
}
EXACT_OPERATIONS = {
    "a + b": lambda a, b, c: a + b,
    "a - b": lambda a, b, c: a - b,
    "a * b + c": lambda a, b, c: a * b + c,
    "a / b": lambda a, b, c: a / b,
    "-a": lambda a, b, c: -a,
    "a < b": lambda a, b, c: a < b,
    "a >= b": lambda a, b, c: a >= b,
    "a != b": lambda a, b, c: a != b,
    "isnan(a) || isinf(b)": lambda a, b, c: np.isnan(a) | np.isinf(b),
    "abs(a)": lambda a, b, c: abs(a),
    "floor(a)": lambda a, b, c: np.floor(a),
    "ceil(a)": lambda a, b, c: np.ceil(a),
    "trunc(a)": lambda a, b, c: np.trunc(a),
    "roundEven(a)": lambda a, b, c: np.rint(a),
    "fract(a)": lambda a, b, c: a - np.floor(a),
    "sqrt(a)": lambda a, b, c: np.sqrt(a),
    "float16_t(a)": lambda a, b, c: a.astype("f2"),
    "float(a)": lambda a, b, c: a.astype("f4"),
    "int(c)": lambda a, b, c: c.astype("i4"),
    "uint64_t(abs(c))": lambda a, b, c: abs(c).astype("u8"),
    "ldexp(a, int(c))": lambda a, b, c: np.ldexp(a, c.astype("i4")),
    "frexp(c, e)": lambda a, b, c: np.frexp(c)[0],
    "e": lambda a, b, c: np.frexp(c)[1],
    "modf(c, t)": lambda a, b, c: np.modf(c)[0],
    "t": lambda a, b, c: np.modf(c)[1],
}
TRANSCENDENTALS = {
    **{
        f"{name}(a)": getattr(np, name)
        for name in ["sin", "cos", "tan", "sinh", "cosh", "tanh", "exp", "exp2"]
    },
    **{f"{name}(a)": getattr(np, name) for name in ("log", "log2", "radians", "degrees")},
    **{
        f"a{name}(a)": getattr(np, f"arc{name}")
        for name in ["sin", "cos", "tan", "sinh", "cosh", "tanh"]
    },
    "inversesqrt(a)": lambda a: 1 / np.sqrt(a),
}


@pytest.mark.filterwarnings("ignore:undefined arithmetic")  # remainders of negative numbers
@pytest.mark.parametrize("checks", [True, False])
@pytest.mark.parametrize("kind", INTEGERS)
def test_integers(kind, checks):
    check(kind, INTEGER_OPERATIONS, operands(kind), check=checks)


@pytest.mark.filterwarnings("ignore:undefined arithmetic", "ignore:nan in")  # on purpose
@pytest.mark.parametrize("checks", [True, False])
@pytest.mark.parametrize("kind", FLOATS)
def test_floats_have_numpys_bits(kind, checks):
    check(kind, EXACT_OPERATIONS, operands(kind), check=checks)


@pytest.mark.parametrize(("kind", "tolerance"), [("float16_t", 1e-3), ("float", 5e-7)])
def test_transcendentals(kind, tolerance):
    table = {text: lambda a, b, c, f=f: f(a.astype("f8")) for text, f in TRANSCENDENTALS.items()}
    table["atan(a, b)"] = lambda a, b, c: np.arctan2(a.astype("f8"), b)
    table["pow(abs(a), b)"] = lambda a, b, c: abs(a.astype("f8")) ** b
    values = operands(kind)
    # Vulkan asks nothing of a huge angle's sine, and MinGW's is wrong.
    values[values == np.finfo(values.dtype).max] = 60_000
    check(kind, table, values, tolerance, check=False)


A, B = "vec3(a, b, c)", "vec3(c, a + 1, -b)"
M = f"mat3({A}, {B}, vec3(1, 2, 30))"
M4 = f"(mat4({M}) + mat4(0, 0, 0, a, 0, 0, 0, 0, 0, 0, 0, 0, b, 0, 1, 9))"
ON_LAVAPIPE = {
    "float": f"""sign(a); round(a); min(a, b); max(a, b); clamp(a, -1, 2); mix(a, b, c); step(a, b);
        smoothstep(-1, 3, a); fma(a, b, c); mod(a, b); length({A}); distance({A}, {B});
        dot({A}, {B}); cross({A}, {B}).y; normalize({A}).z; faceforward({A}, {B}, {B}.zxy).x;
        reflect({A}, normalize({B})).y; refract(normalize({A}), normalize({B}), 1.2).x;
        ({M} * {A}).y; ({A} * {M}).y; ({M} * transpose({M}))[1][2]; ({M} * a)[2][1];
        outerProduct({A}, vec2(b, c))[1][2]; determinant({M}); determinant({M4});
        determinant(mat2(a, b, c, 1)); inverse(mat2(a, b, c, 20))[0][1];
        inverse({M} + mat3(40))[1][2] * 40; inverse({M4} + mat4(40))[3][0] * 40;
        any(lessThan({A}, {B})); all(greaterThan({A}, vec3(-2))); mix({A}, {B}, bvec3(a > 0)).y;
        {A}[i % 3]; unpackHalf2x16(packHalf2x16(vec2(a, b))).y;
        unpackUnorm4x8(packUnorm4x8(vec4({A} / 4, 1))).z;
        unpackSnorm4x8(packSnorm4x8({A}.xyzx / 4)).y;
        unpackUnorm2x16(packUnorm2x16(vec2(a, b) / 4)).y;
        unpackSnorm2x16(packSnorm2x16(vec2(a / 4))).x""",
    "int": """abs(a); sign(a); findLSB(a); findMSB(a); bitCount(a); bitfieldReverse(a);
        bitfieldExtract(a, b & 15, c & 15); bitfieldInsert(a, b, c & 15, c >> 4 & 15);
        (imulExtended(a, b, t, e), t); e; unpack8(a).z; pack32(i16vec2(a, b))""",
    "uint": """findMSB(a); bitfieldExtract(a, int(b & 15), int(c & 15)); uaddCarry(a, b, u); u;
        usubBorrow(a, b, u); u; (umulExtended(a, b, u, v), u); v; bitfieldInsert(a, b, 0, 32);
        unpackDouble2x32(packDouble2x32(uvec2(a, b >> 2))).y; floatBitsToUint(float(a))""",
}


@pytest.mark.parametrize("kind", ON_LAVAPIPE)
def test_the_rest_agrees_with_lavapipe(kind):
    lavapipe.require()
    expressions, values = [text.strip() for text in ON_LAVAPIPE[kind].split(";")], operands(kind)
    if kind == "float":  # Vulkan leaves these undefined for infinities and NaNs
        values = np.random.default_rng(4).normal(size=(3, COUNT)).astype("f4") * 3
    ours, right = (evaluate(kind, expressions, values, engine=e) for e in ("builtin", "vulkan"))
    assert differing(expressions, ours, right, 2e-4 if kind == "float" else 0) == []


SUBGROUPS = """subgroupAdd(a); subgroupMul(a); subgroupMin(a); subgroupMax(a); subgroupAnd(a | b);
    subgroupOr(a & b); subgroupXor(a); subgroupInclusiveAdd(a); subgroupExclusiveMin(a);
    subgroupExclusiveMul(a); subgroupClusteredAdd(a, 4); subgroupElect(); subgroupAll(a > 9);
    subgroupAny(a < 9); subgroupAllEqual(a >> 31); subgroupBroadcast(a, 3);
    subgroupBroadcastFirst(a); subgroupBallot(a > b).x; subgroupInverseBallot(uvec4(0x5A));
    subgroupBallotBitExtract(uvec4(a), b % 8); subgroupBallotBitCount(subgroupBallot(a > b));
    subgroupBallotInclusiveBitCount(uvec4(a)); subgroupBallotExclusiveBitCount(uvec4(a));
    subgroupBallotFindLSB(uvec4(a | 64)); subgroupBallotFindMSB(uvec4(a | 1));
    subgroupShuffle(a, b % 8); subgroupShuffleXor(a, 5); subgroupQuadBroadcast(a, 2);
    subgroupQuadSwapVertical(a); subgroupQuadSwapHorizontal(a);
    (u = subgroupShuffleUp(a, 1), gl_SubgroupInvocationID > 0 ? u : 0);
    (u = subgroupShuffleDown(a, 2), gl_SubgroupInvocationID < 6 ? u : 0);
    a > b ? subgroupInclusiveAdd(c) : subgroupBroadcastFirst(c); subgroupAdd(float(a % 64));
    gl_SubgroupID + 100 * gl_NumSubgroups; gl_SubgroupLtMask.x; gl_SubgroupGeMask.x"""


def test_subgroups_agree_with_lavapipe():
    lavapipe.require()
    expressions, values = [text.strip() for text in SUBGROUPS.split(";")], operands("uint")
    size = int(evaluate("uint", ["gl_SubgroupSize"], values, engine="vulkan")[0, 0])
    if size < 8:
        pytest.skip("lavapipe's subgroups are too small on this processor")
    ours = evaluate("uint", expressions, values, subgroup_size=size)
    assert (
        differing(expressions, ours, evaluate("uint", expressions, values, engine="vulkan")) == []
    )


@pytest.mark.parametrize("size", [1, 4, 32, 64])
def test_the_subgroup_size_is_chosen(size):
    table = {"subgroupAdd(a)": lambda a, b, c: a.reshape(-1, size).sum(1, "u4").repeat(size)}
    check("uint", table, operands("uint"), subgroup_size=size)


FLOW = """uint x = data[i], table[4] = uint[](3, 1, 4, 1);
for (uint n = 0; n < (x & 15); n++) {
    if (n == table[x >> 4 & 3]) continue;
    switch (x >> n & 3) { case 0: table[n % 4] += n; case 1: x += 7; break; case 2: twice(x); }
    if (x % 11 == 0) break;
    if (x % 13 == 0) { data[i] = 13; return; }
}
data[i] = x + table[x % 4];"""


def flow(x):
    table, n = [3, 1, 4, 1], -1
    while (n := n + 1) < x & 15:
        if n == table[x >> 4 & 3]:
            continue
        case = x >> n & 3
        table[n % 4] += n if case == 0 else 0
        x = (x + 7 if case < 2 else 2 * x + 1 if case == 2 and x & 1 else x) % 2**32
        if x % 11 == 0:
            break
        if x % 13 == 0:
            return 13
    return (x + table[x % 4]) % 2**32


@pytest.fixture(scope="module")
def flows():
    module = compute(FLOW, "void twice(inout uint x) { if (x % 2 == 0) return; x += x + 1; }", 7)
    return module, optimized(module)


@settings(max_examples=40)
@given(st.lists(st.integers(0, 2**32 - 1), min_size=21, max_size=21), st.booleans())
def test_divergent_control_flow_agrees_with_python(flows, numbers, checks):
    for module in flows:
        result = spirv.run(module, {"D": np.array(numbers, "u4")}, 3, check=checks)
        assert result["D"].tolist() == list(map(flow, numbers))
