/* What each operation on scalars computes. The engine and the constant evaluator both ask here. */
#ifndef SV_ANALYSIS_VALUES_ARITHMETIC_H
#define SV_ANALYSIS_VALUES_ARITHMETIC_H

#include "core/binary/numbers.h"

/* What can leave a result undefined. A row has a name, the condition, and the cause in words. */
/* clang-format off */
#define SV_FLAWS(X) \
    X(ZERO_DIVISOR, b == 0, "a division by zero") \
    X(LONG_SHIFT, b >= width, "too large a shift") \
    X(LONG_FIELD, b > width || c > width - b, "a bit field that is shifted past the width")
#define SV_DECLARE_FLAW(name, condition, cause) SV_FLAW_##name,
typedef enum { SV_FLAWS(SV_DECLARE_FLAW) SV_FLAW_COUNT } sv_flaw;
#define SV_IF(flaw) (1u << SV_FLAW_##flaw)

/* A row has a name, the result, and the flaws for which SPIR-V leaves that result undefined. The
 * operands are `a`, `b` and `c` as unsigned integers of `width` bits, `sa` and `sb` as signed ones,
 * and `x`, `y` and `z` as floats. `F(name)` is the C function for the floats' type. */
#define SV_INTEGER_OPCODES(X) \
    X(IAdd, a + b, 0) \
    X(ISub, a - b, 0) \
    X(IMul, a * b, 0) \
    X(SNegate, 0 - a, 0) \
    X(UDiv, b ? a / b : ~b, SV_IF(ZERO_DIVISOR)) \
    X(UMod, b ? a % b : ~b, SV_IF(ZERO_DIVISOR)) \
    X(SDiv, sb == 0 ? 0 : sb == -1 ? 0 - a : (bits)(sa / sb), SV_IF(ZERO_DIVISOR)) \
    X(SRem, sb == 0 || sb == -1 ? 0 : sa % sb, SV_IF(ZERO_DIVISOR)) \
    X(SMod, sb == 0 || sb == -1 ? 0 : sa % sb + (sa % sb && (sa < 0) != (sb < 0) ? sb : 0), SV_IF(ZERO_DIVISOR)) \
    X(Not, ~a, 0) \
    X(BitwiseAnd, a & b, 0) \
    X(BitwiseOr, a | b, 0) \
    X(BitwiseXor, a ^ b, 0) \
    X(ShiftLeftLogical, b < width ? a << b : 0, SV_IF(LONG_SHIFT)) \
    X(ShiftRightLogical, b < width ? a >> b : 0, SV_IF(LONG_SHIFT)) \
    X(ShiftRightArithmetic, sa >> (b < width ? b : width - 1), SV_IF(LONG_SHIFT)) \
    X(BitFieldUExtract, bit_field(a, b, c), SV_IF(LONG_FIELD)) \
    X(BitFieldSExtract, sv_sign_extend(bit_field(a, b, c), (uint32_t)c), SV_IF(LONG_FIELD)) \
    X(BitReverse, reversed(a) >> (64 - width), 0) \
    X(BitCount, count_ones(a), 0) \
    X(IEqual, a == b, 0) \
    X(INotEqual, a != b, 0) \
    X(ULessThan, a < b, 0) \
    X(ULessThanEqual, a <= b, 0) \
    X(UGreaterThan, a > b, 0) \
    X(UGreaterThanEqual, a >= b, 0) \
    X(SLessThan, sa < sb, 0) \
    X(SLessThanEqual, sa <= sb, 0) \
    X(SGreaterThan, sa > sb, 0) \
    X(SGreaterThanEqual, sa >= sb, 0) \
    X(LogicalAnd, a & b, 0) \
    X(LogicalOr, a | b, 0) \
    X(LogicalNot, a ^ 1, 0) \
    X(LogicalEqual, a == b, 0) \
    X(LogicalNotEqual, a != b, 0) \
    X(Select, a ? b : c, 0)
#define SV_INTEGER_FUNCTIONS(X) \
    X(SAbs, sa < 0 ? 0 - a : a, 0) \
    X(SSign, (sa > 0) - (sa < 0), 0) \
    X(UMin, a < b ? a : b, 0) \
    X(UMax, a > b ? a : b, 0) \
    X(SMin, sa < sb ? a : b, 0) \
    X(SMax, sa > sb ? a : b, 0) \
    X(FindILsb, highest_bit(a & (0 - a)), 0) \
    X(FindUMsb, highest_bit(a), 0) \
    X(FindSMsb, highest_bit((uint64_t)(sa < 0 ? ~sa : sa)), 0)
/* Parts of instructions. */
#define SV_INTEGER_PARTS(X) \
    X(UMulHigh, unsigned_high(a, b, width), 0) \
    X(SMulHigh, unsigned_high(a, b, width) - (sa < 0 ? b : 0) - (sb < 0 ? a : 0), 0) \
    X(PlainOffset, a & 0x7FFFFFFF, 0) /* without the flag of an index out of bounds */ \
    X(FieldMask, b < width ? sv_low_bits((uint32_t)c) << b : 0, SV_IF(LONG_FIELD))

#define SV_FLOAT_OPCODES(X) \
    X(FAdd, x + y, 0) \
    X(FSub, x - y, 0) \
    X(FMul, x * y, 0) \
    X(FDiv, x / y, 0) \
    X(FNegate, -x, 0) \
    X(FRem, F(fmod)(x, y), 0) \
    X(FMod, floored_remainder(x, y), 0) \
    X(FmaKHR, F(fma)(x, y, z), 0) \
    X(QuantizeToF16, quantized(x), 0)
#define SV_FLOAT_FUNCTIONS(X) \
    X(Round, F(rint)(x), 0) \
    X(RoundEven, F(rint)(x), 0) \
    X(Trunc, F(trunc)(x), 0) \
    X(Floor, F(floor)(x), 0) \
    X(Ceil, F(ceil)(x), 0) \
    X(Fract, x - F(floor)(x), 0) \
    X(FAbs, F(fabs)(x), 0) \
    X(FSign, x > 0 ? 1 : x < 0 ? -1 : x, 0) \
    X(Radians, x * (real)0.017453292519943295, 0) \
    X(Degrees, x * (real)57.29577951308232, 0) \
    X(Sin, F(sin)(x), 0) \
    X(Cos, F(cos)(x), 0) \
    X(Tan, F(tan)(x), 0) \
    X(Asin, F(asin)(x), 0) \
    X(Acos, F(acos)(x), 0) \
    X(Atan, F(atan)(x), 0) \
    X(Atan2, F(atan2)(x, y), 0) \
    X(Sinh, F(sinh)(x), 0) \
    X(Cosh, F(cosh)(x), 0) \
    X(Tanh, F(tanh)(x), 0) \
    X(Asinh, F(asinh)(x), 0) \
    X(Acosh, F(acosh)(x), 0) \
    X(Atanh, F(atanh)(x), 0) \
    X(Pow, F(power)(x, y), 0) \
    X(Exp, F(raise_e)(x), 0) \
    X(Log, F(log_e)(x), 0) \
    X(Exp2, F(raise_2)(x), 0) \
    X(Log2, F(log_2)(x), 0) \
    X(Sqrt, F(sqrt)(x), 0) \
    X(InverseSqrt, 1 / F(sqrt)(x), 0) \
    X(FMin, y < x || x != x ? y : x, 0) \
    X(FMax, y > x || x != x ? y : x, 0) \
    X(NMin, y < x || x != x ? y : x, 0) \
    X(NMax, y > x || x != x ? y : x, 0) \
    X(FMix, x * (1 - z) + y * z, 0) \
    X(Step, y < x ? 0 : 1, 0) \
    X(Fma, x * y + z, 0) \
    X(Ldexp, F(ldexp)(x, (int32_t)b), 0)
#define SV_FLOAT_PARTS(X) \
    X(Significand, significand_of(x), 0) \
    X(Fraction, F(modf)(x, &(real){0}), 0) \
    X(FlushBelow, F(fabs)(x) < y ? F(copysign)(0, x) : x, 0)

/* From floats to bools and integers. */
#define SV_FLOAT_TEST_OPCODES(X) \
    X(FOrdEqual, x == y, 0) \
    X(FOrdNotEqual, x < y || x > y, 0) \
    X(FOrdLessThan, x < y, 0) \
    X(FOrdLessThanEqual, x <= y, 0) \
    X(FOrdGreaterThan, x > y, 0) \
    X(FOrdGreaterThanEqual, x >= y, 0) \
    X(FUnordEqual, !(x < y || x > y), 0) \
    X(FUnordNotEqual, x != y, 0) \
    X(FUnordLessThan, !(x >= y), 0) \
    X(FUnordLessThanEqual, !(x > y), 0) \
    X(FUnordGreaterThan, !(x <= y), 0) \
    X(FUnordGreaterThanEqual, !(x < y), 0) \
    X(IsNan, x != x, 0) \
    X(IsInf, F(fabs)(x) == INFINITY, 0)
#define SV_FLOAT_TEST_PARTS(X) X(Exponent, exponent_of(x), 0)

#define SV_CONVERSION_OPCODES(X) \
    X(UConvert, 0, 0) X(SConvert, 0, 0) X(FConvert, 0, 0) \
    X(ConvertUToF, 0, 0) X(ConvertSToF, 0, 0) X(ConvertFToU, 0, 0) X(ConvertFToS, 0, 0)

#define SV_INTEGER_OPERATIONS(X) SV_INTEGER_OPCODES(X) SV_INTEGER_FUNCTIONS(X) SV_INTEGER_PARTS(X)
#define SV_FLOAT_OPERATIONS(X) SV_FLOAT_OPCODES(X) SV_FLOAT_FUNCTIONS(X) SV_FLOAT_PARTS(X)
#define SV_FLOAT_TESTS(X) SV_FLOAT_TEST_OPCODES(X) SV_FLOAT_TEST_PARTS(X)

#define SV_OPERATIONS(X) \
    SV_INTEGER_OPERATIONS(X) SV_FLOAT_OPERATIONS(X) SV_FLOAT_TESTS(X) SV_CONVERSION_OPCODES(X)

#define SV_DECLARE_OPERATION(name, result, flaws) SV_DO_##name,
typedef enum { SV_DO_NOTHING, SV_OPERATIONS(SV_DECLARE_OPERATION) } sv_operator;
/* clang-format on */

/* An operator with the formats of its first operand and of its result, of at most 64 bits. */
typedef struct {
    sv_operator code;
    sv_number_format from, to;
    uint32_t rounding; /* an FPRoundingMode, of which zero is to the nearest */
} sv_operation;

/* The operator of an opcode, or of a GLSL.std.450 instruction, that works on each component by
 * itself. SV_DO_NOTHING for any other. */
sv_operator sv_opcode_operator(uint32_t opcode);
sv_operator sv_glsl_operator(uint32_t instruction);

/* Whether the formats are of the kinds, integer or float, that the operator needs. */
bool sv_operation_is_sound(const sv_operation *operation);
/* Operands and results are bits, with zeros above their width. */
uint64_t sv_compute(const sv_operation *operation, uint64_t a, uint64_t b, uint64_t c);
const char *sv_operator_name(sv_operator code);
/* The bits of the flaws that an operator can have, and of those that it has with these operands. */
uint32_t sv_possible_flaws(sv_operator code);
uint32_t sv_find_flaws(const sv_operation *operation, uint64_t b, uint64_t c);

/* The nearest value of a format. Past its range that is infinity, or its largest value. */
uint64_t sv_round_to(const sv_float_format *format, double value);

/* The same as sv_compute for each of `count` lanes. */
typedef void (*sv_kernel)(uint32_t *restrict out, const uint32_t *a, const uint32_t *b,
                          const uint32_t *c, size_t count);
/* NULL unless both formats are of 32 bits, and it rounds to the nearest. */
sv_kernel sv_kernel_of(const sv_operation *operation);

SV_INLINE float sv_as_float(uint32_t bits) {
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

SV_INLINE uint32_t sv_float_bits(float value) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

SV_INLINE double sv_as_double(uint64_t bits) {
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

SV_INLINE uint64_t sv_double_bits(double value) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

#endif
