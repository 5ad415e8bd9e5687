"""bfloat16, floats of 8 bits or fewer, and mixed dot products, against ml_dtypes."""

import numpy as np
import pytest
import reference
from execution import assembly
from glsl import compute, fragment

import spirv

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

# The operands of OpTypeFloat, and the name in ml_dtypes.
FLOATS = {
    "bf16": ("16 BFloat16KHR", "bfloat16"),
    "e4m3": ("8 Float8E4M3EXT", "float8_e4m3fn"),
    "e5m2": ("8 Float8E5M2EXT", "float8_e5m2"),
    "e2m3": ("6 Float6E2M3EXT", "float6_e2m3fn"),
    "e3m2": ("6 Float6E3M2EXT", "float6_e3m2fn"),
    "e2m1": ("4 Float4E2M1EXT", "float4_e2m1fn"),
    "e8m0": ("8 Float8UnsignedE8M0EXT", "float8_e8m0fnu"),
    "mxint8": ("8 MXInt8EXT", None),
}
CAPABILITIES = """StorageBuffer8BitAccess StorageBuffer16BitAccess BFloat16TypeKHR
    BFloat16DotProductKHR Float8EXT Float6EXT Float4EXT Float8UnsignedE8M0EXT MXInt8EXT
    BitcastExtractEXT DotProductFloat16AccFloat32VALVE DotProductFloat16AccFloat16VALVE
    DotProductBFloat16AccVALVE DotProductFloat8AccFloat32VALVE RoundingModeRTZ DenormFlushToZero"""
EXTENSIONS = "KHR_bfloat16 EXT_float8 EXT_ocp_microscaling_types VALVE_mixed_float_dot_product"
SATURATED = "OpDecorate %r SaturatedToLargestFloat8NormalConversionEXT"


def dtype_of(type):
    scalar, _, count = type.partition("x")
    if scalar in FLOATS:
        dtype = getattr(reference.package("ml_dtypes"), FLOATS[scalar][1])
    else:
        dtype = f"{scalar[0]}{int(scalar[1:]) // 8}"
    return np.dtype((dtype, (int(count),)) if count else dtype)


def every(type):
    width = int(FLOATS[type][0].split()[0])
    return np.arange(1 << width, dtype="u2" if width > 8 else "u1").view(dtype_of(type))


def computed(signature, code, *operands, annotations="", constants="", **options):
    """`code` makes %r from %a, %b and %c. `signature` has their types, and then that of %r."""
    types = signature.split()
    declarations = [f"%{name} = OpTypeFloat {FLOATS[name][0]}" for name in FLOATS]
    declarations += [
        f"%{name}x{count} = OpTypeVector %{name} {count}" for name in FLOATS for count in (2, 4)
    ]
    declarations += [constants, "%id = OpVariable %Input_u32x3 Input"]
    annotations += "; OpDecorate %id BuiltIn GlobalInvocationId"
    body = "%ids = OpLoad %u32x3 %id; %i = OpCompositeExtract %u32 %ids 0"
    for n, type in enumerate(types):
        declarations += [
            f"%array{n} = OpTypeRuntimeArray %{type}; %block{n} = OpTypeStruct %array{n}",
            f"%buffer{n} = OpVariable %StorageBuffer_block{n} StorageBuffer",
        ]
        annotations += f"""; OpDecorate %array{n} ArrayStride {dtype_of(type).itemsize}
            OpDecorate %block{n} Block; OpMemberDecorate %block{n} 0 Offset 0
            OpDecorate %buffer{n} DescriptorSet 0; OpDecorate %buffer{n} Binding {n}"""
        body += f"; %at{n} = OpAccessChain %StorageBuffer_{type} %buffer{n} %u32_0 %i"
        body += f"; %{'abc'[n]} = OpLoad %{type} %at{n}" if n < len(operands) else ""
    module = assembly.module(
        f"{body}; {code}; OpStore %at{len(operands)} %r",
        "; ".join(declarations),
        annotations,
        capabilities=CAPABILITIES,
        extensions=EXTENSIONS,
    )
    count = len(operands[0])
    arrays = [*operands, np.zeros(count, dtype_of(types[-1]))]
    given = {(0, n): array for n, array in enumerate(arrays)}
    return spirv.run(module, given, count, **options)[0, len(operands)]


def converted(values, source, target, **options):
    opcode = {"i": "OpConvertSToF", "u": "OpConvertUToF"}.get(source[0], "OpFConvert")
    return computed(f"{source} {target}", f"%r = {opcode} %{target} %a", values, **options)


def assert_same(got, wanted):
    """Zeros have their signs, and all NaNs are alike."""
    assert got.dtype == wanted.dtype
    got, wanted = got.astype("f8"), wanted.astype("f8")
    np.testing.assert_array_equal(got, wanted)
    assert (np.signbit(got) == np.signbit(wanted))[~np.isnan(wanted)].all()


def around_ties(type):
    """Each number of a type, each tie, the floats on both sides of those, and some out of range."""
    sizes = np.unique(np.abs(every(type).astype("f8")))
    sizes = sizes[np.isfinite(sizes)]
    sizes = np.append(sizes, 2 * sizes[-1] - sizes[-2])
    points = np.concatenate([sizes, (sizes[1:] + sizes[:-1]) / 2, [1e30, np.inf]]).astype("f4")
    points = np.concatenate([points, np.nextafter(points, 0), np.nextafter(points, np.inf)])
    return np.concatenate([points, -points])


@pytest.mark.parametrize(
    ("source", "target"),
    [
        *((source, "f32") for source in ("bf16", "e4m3", "e5m2", "e8m0")),
        *[("bf16", "f16"), ("bf16", "e4m3"), ("e4m3", "e5m2"), ("e5m2", "e4m3"), ("e5m2", "f64")],
    ],
)
def test_every_value_converts(source, target):
    values = every(source)
    assert_same(converted(values, source, target), values.astype("f4").astype(dtype_of(target)))


@pytest.mark.parametrize("type", ["bf16", "e4m3", "e5m2"])
def test_floats_round_to_the_nearest(type):
    values = np.append(around_ties(type), np.float32("nan"))
    assert_same(converted(values, "f32", type), values.astype(dtype_of(type)))


@pytest.mark.parametrize("type", ["e2m3", "e3m2", "e2m1"])
def test_floats_below_a_byte_round_and_saturate(type):
    values, code = around_ties(type), f"%small = OpFConvert %{type} %a; %r = OpFConvert %f32 %small"
    assert_same(computed("f32 f32", code, values), values.astype(dtype_of(type)).astype("f4"))


@pytest.mark.parametrize(("type", "largest"), [("e4m3", 448), ("e5m2", 57344)])
@pytest.mark.parametrize("source", ["f32", "f64", "i32"])
def test_saturation(type, largest, source):
    values = np.append(around_ties(type), np.nan).astype(dtype_of(source))
    wanted = values.astype("f4").clip(-largest, largest).astype(dtype_of(type))
    assert_same(converted(values, source, type, annotations=SATURATED), wanted)


def test_halves_overflow_from_the_last_tie():
    values = np.array([65504, 65519.99, 65520, 65535, -65520], "f4")
    assert_same(converted(values, "f32", "f16"), values.astype("f2"))


def test_traces_and_printed_lines_have_the_numbers():
    module = compute(
        'bfloat16_t x = bfloat16_t(data[0]); debugPrintfEXT("%g", x);',
        "\n#extension GL_EXT_bfloat16 : enable\n",
        kind="float",
    )
    result = spirv.run(module, {"D": np.array([1.26], "f4")}, trace=0)
    assert result.printed == ["1.25781"]
    assert 1.2578125 in [entry.value for entry in result.trace]


def test_bfloat16_is_reached_through_a_float():
    """Rounding once would give the next number up."""
    assert converted(np.array([1 + 2**-8 + 2**-40]), "f64", "bf16")[0] == 1
    assert converted(np.array([2**30 + 2**22 + 1], "u4"), "u32", "bf16")[0] == 2**30


def test_to_integers():
    values = every("e4m3")[np.isfinite(every("e4m3"))]
    got = computed("e4m3 i32", "%r = OpConvertFToS %i32 %a", values)
    assert (got == values.astype("f4").astype("i4")).all()


@pytest.mark.parametrize("type", ["e2m3", "e3m2", "e2m1", "e4m3"])
@pytest.mark.parametrize("base", ["u16", "u32", "u64"])
def test_extracted_bits(type, base):
    values = every(type)
    offsets = np.arange(len(values), dtype="u4") % 9
    words = ((values.view("u1") + np.uint32(len(values))) << offsets).astype(dtype_of(base))
    code = f"%small = OpBitcastExtractEXT %{type} %a %b; %r = OpFConvert %f32 %small"
    assert_same(computed(f"{base} u32 f32", code, words, offsets), values.astype("f4"))


def test_bits_past_the_end_are_undefined():
    code = "%small = OpBitcastExtractEXT %e2m1 %a %u32_{}; %r = OpFConvert %f32 %small"
    assert computed("u8 f32", code.format(4), np.array([0x70], "u1")) == 6
    with pytest.raises(spirv.ExecutionError, match="bit field"):
        computed("u8 f32", code.format(5), np.array([0x70], "u1"))


def test_bitcasts():
    bytes = np.arange(256, dtype="u1")
    code = "%small = OpBitcast %e2m1x2 %a; %r = OpFConvert %f32x2 %small"
    wanted = every("e2m1")[np.stack([bytes & 15, bytes >> 4], 1)].astype("f4")
    assert_same(computed("u8 f32x2", code, bytes), wanted)
    code = "%small = OpBitcast %mxint8 %a; %r = OpFConvert %f32 %small"
    assert_same(computed("u8 f32", code, bytes), bytes.view("i1") / np.float32(64))


def test_a_conversion_without_a_rule_is_refused():
    with pytest.raises(spirv.ExecutionError, match="lacks conversions to fp8e8m0"):
        converted(np.ones(1, "f4"), "f32", "e8m0")


def test_a_saturated_constant_is_refused():
    constants = "%large = OpSpecConstant %f32 1000; %r = OpSpecConstantOp %e4m3 FConvert %large"
    assert np.isnan(computed("u8 e4m3", "", np.ones(1, "u1"), constants=constants))
    with pytest.raises(spirv.ExecutionError, match="saturated conversions of constants"):
        computed("u8 e4m3", "", np.ones(1, "u1"), constants=constants, annotations=SATURATED)


def test_a_table_of_nibbles():
    constants = """%x = OpConstant %e2m1 1.5; %y = OpConstant %e2m1 -6
        %pair = OpTypeArray %e2m1 %u32_2; %both = OpConstantComposite %pair %x %y
        %table = OpVariable %Private_pair Private %both"""
    code = """%at = OpAccessChain %Private_e2m1 %table %a; %small = OpLoad %e2m1 %at
        %r = OpFConvert %f32 %small"""
    got = computed("u32 f32", code, np.array([1, 0], "u4"), constants=constants)
    assert got.tolist() == [-6, 1.5]


def test_a_narrow_input_stays_the_same_past_the_edge():
    """No compiler writes such an input, and it has no slope to carry on to a quad's helpers."""
    halves = fragment(
        "color = vec4(float(x), dFdx(float(x)), 0, 0);", "layout(location = 0) in float16_t x;"
    )
    text = spirv.disassemble(halves).replace("OpTypeFloat 16", "OpTypeFloat 8 Float8E4M3EXT")
    text = text.replace("OpCapability", "OpCapability Float8EXT\nOpCapability", 1)
    result = spirv.run(spirv.assemble(text), inputs={"x": np.array([[1, 2, 3]], dtype_of("e4m3"))})
    assert result.outputs[0][0, 2].tolist() == [3, 0, 0, 0]


@pytest.mark.parametrize(("type", "name"), [("bf16", "bfloat16"), ("e4m3", "floate4m3")])
def test_cooperative_matrices(type, name):
    extensions = (
        "KHR_cooperative_matrix",
        "KHR_memory_scope_semantics",
        "EXT_bfloat16",
        "EXT_float_e4m3",
    )
    module = compute(
        f"""coopmat<{name}_t, gl_ScopeSubgroup, 16, 16, gl_MatrixUseA> a;
        coopmat<{name}_t, gl_ScopeSubgroup, 16, 16, gl_MatrixUseB> b;
        coopMatLoad(a, factors, 0, 16, 0); coopMatLoad(b, factors, 256, 16, 0);
        #define SUM coopmat<float, gl_ScopeSubgroup, 16, 16, gl_MatrixUseAccumulator>
        coopMatStore(coopMatMulAdd(a, b, SUM(0)), data, 0, 16, 0);""",
        "".join(f"\n#extension GL_{extension} : enable\n" for extension in extensions)
        + f"layout(binding = 1) buffer F {{ {name}_t factors[]; }};",
        size=32,
        kind="float",
    )
    factors = np.random.default_rng(0).integers(-99, 99, (2, 16, 16)).astype(dtype_of(type))
    result = spirv.run(module, {"D": np.zeros((16, 16), "f4"), "F": factors})
    assert_same(result["D"], np.matmul(*factors.astype("f4")))


def test_modes_are_only_for_ieee_floats():
    modes = "OpExecutionMode %main RoundingModeRTZ 16; OpExecutionMode %main DenormFlushToZero 16"
    values = np.array([1.007, 1e-39], "f4")
    assert_same(
        converted(values, "f32", "bf16", annotations=modes), values.astype(dtype_of("bf16"))
    )


def test_constants_and_uniform_bits_of_two_types():
    module = compute(
        """data[0] = float(uintBitsToFloate4m3EXT(uint8_t(bits)));
        data[1] = float(uintBitsToFloate5m2EXT(uint8_t(bits)));
        bfloat16_t table[2] = {bfloat16_t(1.5), bfloat16_t(-3)};
        data[2] = float(table[bits & 1]);""",
        """layout(push_constant) uniform P { uint bits; };""",
        kind="float",
        flags=[
            f"-P#extension GL_EXT_{name} : enable\n"
            for name in ("bfloat16", "float_e4m3", "float_e5m2", "shader_explicit_arithmetic_types")
        ],
    )
    result = spirv.run(module, {"D": np.zeros(3, "f4")}, push={"bits": 0x45})
    assert result["D"].tolist() == [3.25, 5, -3]


@pytest.mark.parametrize(
    ("name", "signature"),
    [
        ("2MixAcc32", "f16x2 f16x2 f32"),
        ("2MixAcc32", "bf16x2 bf16x2 f32"),
        ("2MixAcc16", "f16x2 f16x2 f16"),
        ("2MixAcc16", "bf16x2 bf16x2 bf16"),
        ("4MixAcc32", "e4m3x4 e5m2x4 f32"),
    ],
)
def test_mixed_dot_products(name, signature):
    random, types = np.random.default_rng(0), [dtype_of(type) for type in signature.split()]
    given = [random.normal(0, 30, (99, *type.shape)).astype(type.base) for type in types]
    result = signature.split()[-1]
    got = computed(f"{signature} {result}", f"%r = OpFDot{name}VALVE %{result} %a %b %c", *given)
    a, b, c = (values.astype("f4") for values in given)
    assert_same(got, ((a * b).cumsum(1)[:, -1] + c).astype(types[-1]))


def test_the_dot_product_of_bfloat16():
    a, b = np.random.default_rng(0).normal(0, 9, (2, 99, 2)).astype(dtype_of("bf16"))
    got = computed("bf16x2 bf16x2 bf16", "%r = OpDot %bf16 %a %b", a, b)
    assert_same(got, a[:, 0] * b[:, 0] + a[:, 1] * b[:, 1])
