"""Each instruction with each kind of wrong operand: the verdict must be spirv-val's."""

import pytest
import spirv_tools
from variations import assembled, disagreements, module_around, text_around, variations


def each(names, operands):
    return [f"= Op{name} {operands}" for name in names.split()]


def glsl(names, operands):
    result, rest = operands.split(" ", 1)
    return [f"= OpExtInst {result} %glsl {name} {rest}" for name in names.split()]


def group(names, operands):
    result, _, rest = operands.partition(" ")
    return [f"= OpGroupNonUniform{name} {result} %three {rest}".strip() for name in names.split()]


NUMBERS = "B I U L F D B2 I2 L2 F2 F3 M22"
SHAPES = "B B2 B3 I U F D I2 F2 F3 D2 M22 M23 M32 M33 DM A A3 S"
MEMORY = "U L F P_F P_I P_F2 P_A P_S W_F W_U W_B IN OUT PUSH FIXED zero one three open"
IMAGES = """I F I2 I3 F2 F3 F4 U4 M22 SAMPLER LINE FLAT LAYERS CUBE MULTI
    T_LINE T_FLAT T_LAYERS T_CUBE T_WHOLE"""
# Sound instructions, and what to put into them.
FAMILIES = {
    "arithmetic": (NUMBERS, [
        *each("FNegate QuantizeToF16 DPdx DPdyFine FwidthCoarse", "%F2 %f2"),
        *each("FAdd FSub FMul FDiv FRem FMod", "%F %f %f"),
        *each("SNegate Not BitReverse BitCount", "%I2 %i2"),
        *each("IAdd ISub IMul SDiv SRem SMod BitwiseAnd BitwiseOr BitwiseXor", "%I %i %i"),
        *each("ShiftLeftLogical ShiftRightLogical ShiftRightArithmetic", "%I2 %i2 %i2"),
        *each("UDiv UMod", "%U %u %u"),
        *each("BitFieldSExtract BitFieldUExtract", "%I2 %i2 %u %u"),
        "= OpBitFieldInsert %I2 %i2 %i2 %u %u",
        "= OpVectorTimesScalar %F2 %f2 %f",
        "= OpMatrixTimesScalar %M22 %m22 %f",
        "= OpDot %F %f2 %f2",
        *each("SDot UDot SUDot", "%U %u2 %u2"),
        *each("SDotAccSat UDotAccSat SUDotAccSat", "%U %u2 %u2 %u"),
        "OpControlBarrier %two %two %zero",
        "OpMemoryBarrier %two %zero",
    ]),
    "conversions": (NUMBERS + " FAR", [
        "= OpSConvert %I %l", "= OpUConvert %U %l", "= OpFConvert %F %d",
        "= OpConvertFToU %U %f", "= OpConvertFToS %I2 %f2",
        *each("ConvertSToF ConvertUToF", "%F %u"),
        "= OpConvertPtrToU %L %far", "= OpConvertUToPtr %FAR %l",
        "= OpBitcast %F2 %l", "= OpBitcast %L %far", "= OpBitcast %FAR %l", "= OpBitcast %I %f",
        *each("PtrEqual PtrNotEqual", "%B %w_f %w_f"), "= OpPtrDiff %I %w_f %w_f",
    ]),
    "comparisons": (NUMBERS, [
        *each("Any All", "%B %b2"),
        *each("IsNan IsInf", "%B2 %f2"),
        *each("LogicalEqual LogicalOr", "%B %b %b"), "= OpLogicalNot %B2 %b2",
        *each("IEqual UGreaterThan SLessThanEqual", "%B %i %u"),
        *each("FOrdEqual FOrdLessThan FUnordGreaterThanEqual", "%B2 %f2 %f2"),
    ]),
    "GLSL.std.450": ("I L F D I2 F2 F3 F4 D2 M22 M23", [
        *glsl("Round Sqrt Normalize", "%F2 %f2"), *glsl("Pow Reflect", "%F2 %f2 %f2"),
        *glsl("FMix NClamp", "%F %f %f %f"),
        *glsl("SAbs SSign FindILsb FindSMsb FindUMsb", "%I %i"),
        *glsl("UMin SMin UMax SMax", "%I2 %i2 %i2"), *glsl("UClamp SClamp", "%I %i %i %i"),
        *glsl("Determinant", "%F %m22"), *glsl("MatrixInverse", "%M22 %m22"),
        *glsl("Modf", "%F %f %p_f"), *glsl("Frexp", "%F %f %p_i"),
        *glsl("ModfStruct", "%FF %f"), *glsl("FrexpStruct", "%FI %f"),
        *glsl("Ldexp", "%F2 %f2 %i2"),
        *glsl("PackSnorm4x8 PackUnorm4x8", "%U %f4"),
        *glsl("PackSnorm2x16 PackUnorm2x16 PackHalf2x16", "%U %f2"),
        *glsl("UnpackSnorm4x8 UnpackUnorm4x8", "%F4 %u"),
        *glsl("UnpackSnorm2x16 UnpackUnorm2x16 UnpackHalf2x16", "%F2 %u"),
        *glsl("PackDouble2x32", "%D %u2"), *glsl("UnpackDouble2x32", "%U2 %d"),
        *glsl("Length", "%F %f2"), *glsl("Distance", "%F %f2 %f2"),
        *glsl("Cross", "%F3 %f3 %f3"), *glsl("Refract", "%F2 %f2 %f2 %f"),
        *glsl("InterpolateAtCentroid", "%F %in"), *glsl("InterpolateAtSample", "%F %in %i"),
        *glsl("InterpolateAtOffset", "%F %in %f2"),
    ]),
    "subgroups": ("B L F B2 U2 U4 L4 M22", [
        *group("Elect", "%B"), *group("All Any", "%B %b"), *group("AllEqual", "%B %f"),
        *group("BroadcastFirst", "%F %f"), *group("Ballot", "%U4 %b"),
        *group("InverseBallot", "%B %u4"), *group("BallotBitExtract", "%B %u4 %one"),
        *group("BallotBitCount", "%U Reduce %u4"), *group("BallotFindLSB BallotFindMSB", "%U %u4"),
        *group("Broadcast QuadBroadcast QuadSwap Shuffle ShuffleDown", "%F %f %one"),
        *group("FAdd FMul FMin FMax", "%F Reduce %f"), *group("FAdd", "%F ClusteredReduce %f %two"),
        *group("IAdd BitwiseXor", "%U ClusteredReduce %u %two"),
        *group("LogicalAnd LogicalXor", "%B ClusteredReduce %b %two"),
    ]),
    "composites": (SHAPES, [
        "= OpCompositeConstruct %F3 %f %f %f", "= OpCompositeConstruct %F4 %f %f2 %f",
        "= OpCompositeConstruct %M23 %f3 %f3", "= OpCompositeConstruct %A %f %f",
        "= OpCompositeConstruct %S %f %i2",
        "= OpCompositeExtract %F %f2 1", "= OpCompositeExtract %F %a 1",
        "= OpCompositeExtract %F %nest 2 1 2", "= OpCompositeExtract %I %nest 1 1 1",
        "= OpCompositeInsert %M23 %f %m23 1 2", "= OpCompositeInsert %S %i2 %s 1",
        "= OpVectorShuffle %F3 %f2 %f3 0 4 0xFFFFFFFF", "= OpVectorShuffle %F2 %f2 %f2 3 1",
        "= OpVectorExtractDynamic %F %f2 %i", "= OpVectorInsertDynamic %F2 %f2 %f %i",
        "= OpCopyObject %F %f", "= OpCopyLogical %A_TOO %a", "= OpCopyLogical %S_TOO %s",
        "= OpCopyLogical %A %a_too",
        "= OpSelect %F %b %f %f", "= OpSelect %F2 %b2 %f2 %f2", "= OpSelect %M22 %b %m22 %m22",
        "= OpTranspose %M32 %m23", "= OpOuterProduct %M23 %f3 %f2",
        "= OpVectorTimesMatrix %F2 %f3 %m23", "= OpMatrixTimesVector %F3 %m23 %f2",
        "= OpMatrixTimesMatrix %M33 %m23 %m32", "= OpMatrixTimesMatrix %M22 %m22 %m22",
        "= OpVectorTimesMatrix %F2 %f2 %m22", "= OpMatrixTimesVector %F2 %m22 %f2",
        "= OpOuterProduct %M22 %f2 %f2",
    ]),
    "pairs": ("U I F U2 UUU UI FF", [
        *each("IAddCarry ISubBorrow UMulExtended SMulExtended", "%UU %u %u"),
    ]),
    "memory": (MEMORY, [
        "= OpLoad %F %p_f", "OpStore %p_f %f", "OpCopyMemory %p_f %w_f",
        "= OpVariable %P_F Private", "= OpVariable %P_F Private %f",
        "= OpAccessChain %P_F %p_f2 %u", "= OpInBoundsAccessChain %P_F %p_s %zero",
        "= OpAccessChain %P_I %p_nest %one %one %zero", "= OpAccessChain %P_F %p_f",
        "= OpPtrAccessChain %W_F %w_f %u", "= OpArrayLength %U %buffer 1",
        "= OpAtomicLoad %U %w_u %two %zero", "OpAtomicStore %w_u %two %zero %u",
        "= OpAtomicIAdd %U %w_u %two %zero %u", "= OpAtomicIIncrement %U %w_u %two %zero",
        "= OpAtomicCompareExchange %U %w_u %two %zero %zero %u %u",
    ]),
    "images": (IMAGES, [
        "= OpSampledImage %T_FLAT %flat %sampler", "= OpSampledImage %T_FLAT %deep %sampler",
        "= OpImage %FLAT %t_flat",
        "= OpImageSampleImplicitLod %F4 %t_flat %f2",
        "= OpImageSampleImplicitLod %F4 %t_flat %f2 Bias|ConstOffset|MinLod %f %i2 %f",
        "= OpImageSampleExplicitLod %F4 %t_layers %f3 Lod %f",
        "= OpImageSampleExplicitLod %F4 %t_flat %f2 Grad %f2 %f2",
        "= OpImageSampleProjImplicitLod %F4 %t_flat %f3",
        "= OpImageSampleDrefImplicitLod %F %t_flat %f2 %f",
        "= OpImageSparseSampleImplicitLod %SPARSE %t_flat %f2",
        "= OpImageGather %F4 %t_flat %f2 %i", "= OpImageDrefGather %F4 %t_cube %f3 %f",
        "= OpImageFetch %F4 %flat %i2 Lod %i", "= OpImageFetch %F4 %multi %i2 Sample %i",
        "= OpImageRead %F4 %store %i2", "= OpImageRead %F %faces %i3",
        "OpImageWrite %store %i2 %f4",
        "= OpImageQuerySize %I2 %multi", "= OpImageQuerySizeLod %I3 %layers %i",
        "= OpImageQuerySizeLod %I2 %cube %i",
        "= OpImageQueryLevels %I %flat", "= OpImageQuerySamples %I %multi",
        "= OpImageQueryLod %F2 %t_flat %f2",
        "= OpImageTexelPointer %TEXEL %p_counts %i2 %zero",
    ]),
    "declarations": ("VOID ACTION B U F F2 I2 M22 A FLAT zero minus huge open b f", [
        "= OpTypeInt 32 1", "= OpTypeFloat 32", "= OpTypeVector %F 2", "= OpTypeVector %I 4",
        "= OpTypeMatrix %F2 2", "= OpTypeMatrix %F3 4", "= OpTypeArray %F %one",
        "= OpTypeRuntimeArray %F", "= OpTypeStruct %F %I", "= OpTypePointer Private %F",
        "= OpTypeFunction %F %F %I", "= OpTypeImage %F 3D 0 0 0 1 Unknown",
        "= OpTypeSampledImage %FLAT",
        *each("ConstantTrue SpecConstantFalse", "%B"), "= OpConstantNull %F",
        *each("Constant SpecConstant", "%U !7"),
        *each("ConstantComposite SpecConstantComposite", "%F2 %f %f"),
        "= OpConstantComposite %S %f %i2", "= OpConstantComposite %A %f %f",
    ]),
}  # fmt: skip
# spirv-val's words for the rules that the verifier leaves to it.
LEFT_OUT = [
    # Widths that one instruction doesn't take.
    "32-bit float scalar", "component width must be 32", "16 or 32-bit", "limited to 32-bit",
    "64-bit float scalar", "2 32-bit floats", "or 32-bit int vector", "32-bit float scalar or",
    # Conversions that convert nothing, and the integers that stand for pointers.
    "different bit width", "to be different from", "OpConvertPtrToU %[IL]",
    "OpConvertUToPtr.*%[il]2", "OpBitcast %L2 %far", "Operand 1 and Operand 2 must match",
    # The signs and lengths in a dot product of integers.
    "Dot.*(must be the same type|unsigned int)",
    # What the second result of an extended instruction goes into.
    "Modf .*operand I data type", "Frexp .*Exp data type", "Struct .*(Result Type|member)",
    "Interpolant data type",
    # The values of constants.
    "ClusterSize", "ids must be OpConstant", "memory order", "for the value 0",
    # Which kinds of pointer and image an instruction takes.
    "OpPtrAccessChain.*(logical pointer|ArrayStride)", "Image '(arrayed|Dim|Sampled|MS)'",
    "either 'MS'=1", "OpImageQueryLod %M22", "OpImageTexelPointer.*but given [34]",
    "Invalid use of function type", "cannot have a null value",
]  # fmt: skip
# spirv-val doesn't look at these, which the engine relies on.
STRICTER = [
    r"Ballot.* %[lL]4",
    r"ExplicitLod .*: %\d+ must have .* floats",
    "(Read|Write).*integers",
]


@pytest.mark.parametrize("family", FAMILIES)
def test_the_verdict_is_spirv_vals(family):
    palette, lines = FAMILIES[family]
    assert not any(spirv_tools.complaints(map(module_around, lines)))
    varied = dict.fromkeys([*lines, *(v for line in lines for v in variations(line, palette))])
    modules = assembled({line: text_around(line) for line in varied})
    assert disagreements(modules, LEFT_OUT + STRICTER) == {}
