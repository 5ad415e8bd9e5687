"""Instructions on whole vectors and matrices, and those that GLSL can't spell, against NumPy."""

import functools
import re
from typing import NamedTuple

import numpy as np
import pytest
from execution import assembly

import spirv

COUNT = 60


class Case(NamedTuple):
    """`code` makes the result from %a, %b, %c and %d, with any steps before it."""

    name: str
    result: str
    code: str
    operands: list[str]
    rule: object


CASES = []


def add(signature, code, rule):
    """`signature` is as in "f32x3 f32 -> f32x3". Without operands, the code takes all in turn."""
    operands, result = signature.split("->")
    *steps, last = code.split(";")
    opname, *rest = last.split()
    rest = (
        rest if "%" in last else [*(f"%{name}" for name in "abcd"[: len(operands.split())]), *rest]
    )
    head = f"{opname} %{result.strip()}"
    head = head if opname.startswith("Op") else f"OpExtInst %{result.strip()} %glsl {opname}"
    text = ";".join([*steps, f"%result = {head} {' '.join(rest)}"])
    name = f"{' '.join(re.findall('Op[A-Za-z]+|^[A-Z][A-Za-z0-9]+', code))} {signature}"
    CASES.append(Case(name, result.strip(), text, operands.split(), rule))


def dtype_of(type):
    scalar = type.split("x")[0]
    return np.dtype("?" if scalar == "bool" else f"{scalar[0]}{int(scalar[1:]) // 8}")


def values_of(type, seed):
    """A matrix has the shape (rows, columns). Integers start with pairs of extremes."""
    dtype, random = dtype_of(type), np.random.default_rng(seed)
    shape = (COUNT, *map(int, type.split("x")[1:]))
    if dtype.kind == "b":
        return random.random(shape) < 0.6
    if dtype.kind == "f":
        return (random.integers(-40, 41, shape) / 16 + random.choice([1, 3], shape) / 64).astype(
            dtype
        )
    info = np.iinfo(dtype)
    values = random.integers(info.min, info.max, shape, dtype, endpoint=True)
    extremes = np.array([0, 1, info.min, info.max, ~dtype.type(0)], dtype)
    values.T[..., :25] = extremes.repeat(5) if seed % 2 else np.tile(extremes, 5)
    return values


def dot(a, b):
    return (a * b).sum(-1, keepdims=True)


def norm(a):
    return np.sqrt(dot(a, a))


def chosen(index):
    return index[:, None] % 3 == np.arange(3)


def refracted(incident, normal, eta):
    eta, cosine = eta[:, None].astype("f8"), dot(normal, incident)
    k = 1 - eta * eta * (1 - cosine * cosine)
    return np.where(k < 0, 0, eta * incident - (eta * cosine + np.sqrt(abs(k))) * normal)


def smooth_step(a, b, c):
    t = ((c - a) / (abs(b) + 1)).clip(0, 1)
    return t * t * (3 - 2 * t)


# Geometry and interpolation
for t in "f16", "f32", "f64":
    v = f"{t}x3"
    add(f"{v} -> {t}", "Length", lambda a: norm(a)[:, 0])
    add(f"{t} -> {t}", "Length", abs)
    add(f"{t}x4 {t}x4 -> {t}", "Distance", lambda a, b: norm(a - b)[:, 0])
    add(f"{t} {t} -> {t}", "Distance", lambda a, b: abs(a - b))
    add(f"{t}x2 -> {t}x2", "Normalize", lambda a: a / norm(a))
    add(f"{v} {v} -> {v}", "Cross", np.cross)
    add(f"{v} {v} {v} -> {v}", "FaceForward", lambda a, b, c: np.where(dot(c, b) < 0, a, -a))
    add(f"{v} {v} -> {v}", "Reflect", lambda a, b: a - 2 * dot(a, b) * b)
    add(f"{v} {v} {v} -> {v}", "FMix", lambda a, b, c: a * (1 - c) + b * c)
    add(f"{v} {v} {v} -> {v}", "Fma", lambda a, b, c: a * b + c)
    add(f"{v} {v} -> {v}", "Step", lambda a, b: b >= a)
    add(f"{v} {v} -> {v}", "OpFRem", np.fmod)
    add(f"{v} {v} -> {v}", "OpFMod", np.mod)
    add(f"{v} {t} -> {v}", "OpVectorTimesScalar", lambda a, b: a * b[:, None])
    add(f"{t}x4 {t}x4 -> {t}", "OpDot", lambda a, b: dot(a, b)[:, 0])
    wider = f"%size = OpExtInst %{v} %glsl FAbs %b; %edge = OpFAdd %{v} %a %size"
    ones = f"%ones = OpCompositeConstruct %{v} %{t}_1 %{t}_1 %{t}_1; %far = OpFAdd %{v} %edge %ones"
    add(f"{v} {v} {v} -> {v}", f"{wider}; {ones}; SmoothStep %a %far %c", smooth_step)
    for clamp in "FClamp", "NClamp":
        code = f"{wider}; {clamp} %c %a %edge"
        add(f"{v} {v} {v} -> {v}", code, lambda a, b, c: c.clip(a, a + abs(b)))
    for exponent in "i16", "i32", "i64":
        code = f"%small = OpSRem %{exponent} %b %{exponent}_7; Ldexp %a %small"
        add(f"{t} {exponent} -> {t}", code, lambda a, b: a * 2.0 ** np.fmod(b, 7))
add("f32 -> f32", "Ldexp %a %i64_m4294967295", lambda a: 0 * a)
add("f32 -> f32", "Ldexp %a %i64_4294967297", lambda a: np.inf * a)
add("f32x3 f32x3 f32 -> f32x3", "Refract", refracted)
add("f64x2 f64x2 f64 -> f64x2", "Refract", refracted)

# Matrices
for t in "f32", "f64":
    add(f"{t}x3x2 {t}x2x4 -> {t}x3x4", "OpMatrixTimesMatrix", np.matmul)
    add(f"{t}x3x2 {t}x2 -> {t}x3", "OpMatrixTimesVector", lambda a, b: dot(a, b[:, None])[..., 0])
    add(f"{t}x3 {t}x3x4 -> {t}x4", "OpVectorTimesMatrix", lambda a, b: (a[:, None] @ b)[:, 0])
    add(f"{t}x2x3 {t} -> {t}x2x3", "OpMatrixTimesScalar", lambda a, b: a * b[:, None, None])
    add(f"{t}x2 {t}x3 -> {t}x2x3", "OpOuterProduct", lambda a, b: a[..., None] * b[:, None])
    add(f"{t}x2x4 -> {t}x4x2", "OpTranspose", lambda a: a.swapaxes(1, 2))
for m in "f64x2x2", "f64x3x3", "f64x4x4":
    add(f"{m} -> f64", "Determinant", np.linalg.det)
    add(f"{m} -> {m}", "MatrixInverse", np.linalg.inv)

# Packing and bit casts
for name, part, scale in [
    ("Snorm4x8", "i1", 127), ("Unorm4x8", "u1", 255), ("Snorm2x16", "i2", 32767),
    ("Unorm2x16", "u2", 65535),
]:  # fmt: skip
    v, least = f"f32x{name[5]}", -(name[0] == "S")
    add(
        f"{v} -> u32",
        f"Pack{name}",
        lambda a, p=part, s=scale, least=least: (
            np.rint(a.clip(least, 1) * s).astype(p).view("u4")[:, 0]
        ),
    )
    for word in "u32", "i32":
        add(
            f"{word} -> {v}",
            f"Unpack{name}",
            lambda a, p=part, s=scale: (a[:, None].view(p) / s).clip(-1),
        )
add("f32x2 -> u32", "PackHalf2x16", lambda a: a.astype("f2").view("u4")[:, 0])
add("u32 -> f32x2", "UnpackHalf2x16", lambda a: a[:, None].view("f2"))
add("f64 -> u32x2", "UnpackDouble2x32", lambda a: a[:, None].view("u4"))
code = "%d = OpExtInst %f64 %glsl PackDouble2x32 %a; OpBitcast %d"
add("u32x2 -> u64", code, lambda a: a.view("u8")[:, 0])
for a, b in [
    ("u8x4", "u32"), ("u8x4", "u16x2"), ("u16x4", "u64"), ("u16x4", "u32x2"), ("u32x4", "u64x2"),
    ("u8x2", "i16"), ("i64x2", "u64x2"), ("i8x3", "u8x3"),
]:  # fmt: skip
    for source, target in (a, b), (b, a):
        add(
            f"{source} -> {target}",
            "OpBitcast",
            lambda a, t=target: a.reshape(COUNT, -1).view(dtype_of(t)).squeeze(),
        )


def exactly(rule):
    """The rule on Python's integers, which don't overflow."""
    return lambda *operands: rule(*(operand.astype(object) for operand in operands))


def as_signed(a):
    return a.view(f"i{a.itemsize}").astype(object)


def as_unsigned(a):
    return a.view(f"u{a.itemsize}").astype(object)


# Integers, and results in two parts
STRUCTS = {}
for width in 8, 16, 32, 64:
    v, s = f"u{width}x2", f"i{width}x2"
    STRUCTS[f"pair{width}"] = v, v
    for opname, rule, view in [
        ("IAddCarry", np.add, as_unsigned), ("ISubBorrow", np.subtract, as_unsigned),
        ("UMulExtended", np.multiply, as_unsigned), ("SMulExtended", np.multiply, as_signed),
    ]:  # fmt: skip
        for part in 0, 1:
            sign = -1 if part and opname == "ISubBorrow" else 1
            add(
                f"{v} {v} -> {v}",
                f"%both = Op{opname} %pair{width} %a %b; OpCompositeExtract %both {part}",
                lambda a, b, f=rule, v=view, by=part * width, s=sign: s * (f(v(a), v(b)) >> by),
            )
    for prefix, t in ("U", v), ("S", s):
        low, high = (f"OpExtInst %{t} %glsl {prefix}{name} %b %c" for name in ("Min", "Max"))
        code = f"%low = {low}; %high = {high}; {prefix}Clamp %a %low %high"
        add(f"{t} {t} {t} -> {t}", code, lambda *operands: np.sort(operands, 0)[1])
    mask = 0b111 << width - 4
    add(
        f"{v} {v} -> {v}",
        f"OpBitFieldInsert %a %b %u32_{width - 4} %u32_3",
        exactly(lambda a, b, mask=mask, by=width - 4: a & ~mask | b << by & mask),
    )
    add(
        f"{v} -> {v}",
        f"OpBitFieldSExtract %a %u32_{width - 5} %u32_5",
        lambda a, by=width - 5: as_signed(a) >> by,
    )
    add(f"i{width} -> i{width}", f"OpSRem %a %i{width}_m7", lambda a: np.fmod(a, -7))
    add(f"i{width} -> i{width}", f"OpSMod %a %i{width}_m7", lambda a: a % -7)
for t in "f16", "f64":
    STRUCTS |= {f"whole{t}": (f"{t}x3", f"{t}x3"), f"power{t}": (f"{t}x3", "i32x3")}
    for name, pair, rule in ("Modf", f"whole{t}", np.modf), ("Frexp", f"power{t}", np.frexp):
        for part, type in enumerate(STRUCTS[pair]):
            code = (
                f"%both = OpExtInst %{pair} %glsl {name}Struct %a; OpCompositeExtract %both {part}"
            )
            add(f"{t}x3 -> {type}", code, lambda a, rule=rule, part=part: rule(a)[part])
        through = f"%out = OpVariable %Function_{type} Function"
        through += f"; %first = OpExtInst %{t}x3 %glsl {name} %a %out"
        add(f"{t}x3 -> {t}x3", f"{through}; OpCopyObject %first", lambda a, rule=rule: rule(a)[0])
        add(f"{t}x3 -> {type}", f"{through}; OpLoad %out", lambda a, rule=rule: rule(a)[1])


def integer_dot(views, a, b, c=None):
    a, b = (x[:, None].view("u1") if x.ndim == 1 else x for x in (a, b))
    total = dot(views[0](a), views[1](b))[:, 0]
    return total if c is None else (total + c.astype(object)).clip(*limits(c.dtype))


def limits(dtype):
    return np.iinfo(dtype).min, np.iinfo(dtype).max


for prefix, views in {
    "U": (as_unsigned, as_unsigned), "S": (as_signed, as_signed), "SU": (as_signed, as_unsigned),
}.items():  # fmt: skip
    sign, rule = "u" if prefix == "U" else "i", functools.partial(integer_dot, views)
    for t, width, packing in (
        ("u8x4", 32, ""),
        ("u16x3", 64, ""),
        ("u32", 32, "PackedVectorFormat4x8Bit"),
    ):
        add(f"{t} {t} -> {sign}{width}", f"Op{prefix}Dot {packing}", rule)
        add(f"{t} {t} {sign}{width} -> {sign}{width}", f"Op{prefix}DotAccSat {packing}", rule)

# Comparisons with NaN
for name, rule in {
    "Equal": np.equal, "NotEqual": np.not_equal, "LessThan": np.less, "GreaterThan": np.greater,
    "LessThanEqual": np.less_equal, "GreaterThanEqual": np.greater_equal,
}.items():  # fmt: skip
    # The root of a negative whole number is NaN, and the other roots are often equal.
    roots = "; ".join(
        f"%{x}1 = OpExtInst %f32 %glsl Floor %{x}; %{x}2 = OpExtInst %f32 %glsl Sqrt %{x}1"
        for x in "ab"
    )
    for order, with_nan in ("Ord", False), ("Unord", True):
        add(
            "f32 f32 -> bool",
            f"{roots}; OpF{order}{name} %a2 %b2",
            lambda a, b, f=rule, n=with_nan: np.where((a < 0) | (b < 0), n, f(a // 1, b // 1)),
        )

# Composites
add("boolx4 -> bool", "OpAll", lambda a: a.all(1))
add("boolx3 -> bool", "OpAny", lambda a: a.any(1))
add("boolx3 u64x3 u64x3 -> u64x3", "OpSelect", np.where)
add("bool f32x2x2 f32x2x2 -> f32x2x2", "OpSelect", lambda a, b, c: np.where(a[:, None, None], b, c))
add("u64x2 u64x3 -> u64x4", "OpVectorShuffle 4 0 2 1", lambda a, b: np.c_[a, b][:, [4, 0, 2, 1]])
code = "%some = OpVectorShuffle %u8x3 %a %a 1 4294967295 0; OpVectorShuffle %some %some 2 0"
add("u8x2 -> u8x2", code, lambda a: a)
add("u8 u8x2 u8 -> u8x4", "OpCompositeConstruct", lambda a, b, c: np.c_[a, b, c])
add("u64 -> u64x3", "OpCompositeConstructReplicateEXT", lambda a: np.c_[a, a, a])
add("f32x3x4 -> f32", "OpCompositeExtract 2 1", lambda a: a[:, 1, 2])
add("f32x3x4 -> f32x3", "OpCompositeExtract 3", lambda a: a[..., 3])
add(
    "f32x2 f32x2x3 -> f32x2x3",
    "OpCompositeInsert 1",
    lambda a, b: np.dstack([b[..., 0], a, b[..., 2]]),
)
add("u32 -> u32", "OpExpectKHR %a %u32_1", lambda a: a)
for index in "u8", "u32", "u64":
    at = f"%at = OpUMod %{index} %b %{index}_3"
    code = f"{at}; OpVectorExtractDynamic %a %at"
    add(f"u64x3 {index} -> u64", code, lambda a, b: a[chosen(b)])
    code = f"{at}; OpVectorInsertDynamic %a %c %at"
    add(f"u64x3 {index} u64 -> u64x3", code, lambda a, b, c: np.where(chosen(b), c[:, None], a))

STRUCTS |= {"inner": ("u8x2", "u8"), "outer": ("u8x3", "inner", "inner", "u8")}
STRUCTS |= {"other_inner": STRUCTS["inner"], "other_outer": ("u8x3", "other_inner", "inner", "u8")}
NESTED = """%first = OpCompositeConstruct %inner %b %u8_1
    %second = OpCompositeConstruct %inner %b %c
    %whole = OpCompositeConstruct %outer %a %first %second %u8_2
    %changed = OpCompositeInsert %outer %u8_3 %whole 2 0 1
    %copy = OpCopyLogical %other_outer %changed""".replace("\n", ";")
for path, rule in {
    "0 2": lambda a, b, c: a[:, 2], "1 0 1": lambda a, b, c: b[:, 1], "1 1": lambda *_: 1,
    "2 0 0": lambda a, b, c: b[:, 0], "2 0 1": lambda *_: 3, "2 1": lambda a, b, c: c,
    "3": lambda *_: 2,
}.items():  # fmt: skip
    add("u8x3 u8x2 u8 -> u8", f"{NESTED}; OpCompositeExtract %copy {path}", rule)


@pytest.fixture(scope="module")
def functions():
    """A module with the function "case N" for each case."""
    types = {f"%{name} = OpTypeStruct %{' %'.join(parts)}": 0 for name, parts in STRUCTS.items()}
    names, code = [], []
    for n, case in enumerate(CASES):
        signature = "of_" + "_".join([case.result, *case.operands])
        types[f"%{signature} = OpTypeFunction %{' %'.join([case.result, *case.operands])}"] = 0
        names.append(f'OpName %function{n} "case {n}"')
        text = "".join(
            f"%{x} = OpFunctionParameter %{t};" for x, t in zip("abcd", case.operands, strict=False)
        )
        text += f"%entry = OpLabel; {case.code}; OpReturnValue %result; OpFunctionEnd"
        local_names = "|".join(re.findall(r"%(\w+) =", text))
        text = re.sub(rf"%({local_names})\b", rf"%case{n}_\1", text)
        code.append(f"%function{n} = OpFunction %{case.result} None %{signature}; {text}")
    return assembly.module(
        declarations=";".join(types),
        annotations=";".join(names),
        functions=";".join(code),
        capabilities="DotProduct DotProductInputAll DotProductInput4x8Bit "
        "DotProductInput4x8BitPacked ReplicatedCompositesEXT ExpectAssumeKHR",
        extensions="EXT_replicated_composites KHR_expect_assume",
    )


@pytest.mark.filterwarnings("ignore:undefined arithmetic")  # some operands are outside a domain
@pytest.mark.parametrize("number", range(len(CASES)), ids=[case.name for case in CASES])
def test_against_numpy(functions, number):
    case = CASES[number]
    operands = [values_of(type, seed) for seed, type in enumerate(case.operands)]
    dtype = dtype_of(case.result)
    with np.errstate(all="ignore"):
        right = np.asarray(case.rule(*operands))
        if right.dtype == object:
            right = (right % 256**dtype.itemsize).astype(f"u{dtype.itemsize}").view(dtype)
    ours = spirv.call(functions, f"case {number}", *operands, check=number % 2 == 0)
    if dtype.kind == "f":
        tolerance = {2: 4e-3, 4: 2e-6, 8: 1e-11}[dtype.itemsize]
        np.testing.assert_allclose(ours, right, tolerance, tolerance)
    else:
        np.testing.assert_array_equal(ours, right)
