/* What each operation on scalars computes. The engine and the constant evaluator both ask here. */
#ifndef SV_ANALYSIS_VALUES_ARITHMETIC_H
#define SV_ANALYSIS_VALUES_ARITHMETIC_H

#include "flaws.h"
#include "core/binary/numbers.h"

/* A row has a name, the result, and the flaws that the result can have. The
 * operands are `a`, `b` and `c` as unsigned integers of `width` bits, `sa` and `sb` as signed ones,
 * and `x`, `y` and `z` as floats. `F(name)` is the C function for the floats' type, and
 * `QUOTIENT` divides integers. */
/* clang-format off */
#define SV_FIELD_ONES (c < width ? ((bits)1 << c) - 1 : ~(bits)0)
#define SV_FIELD_SIGN (SV_FIELD_ONES ^ SV_FIELD_ONES >> 1)
#define SV_FIELD (b < width ? a >> b & SV_FIELD_ONES : 0)
#define SV_REMAINDER (sa - QUOTIENT(signed_bits, sa, sb) * sb)
#define SV_INTEGER_OPCODES(X) \
    X(IAdd, a + b, SV_IF(SIGNED_SUM) | SV_IF(UNSIGNED_SUM)) \
    X(ISub, a - b, SV_IF(SIGNED_DIFFERENCE) | SV_IF(UNSIGNED_DIFFERENCE)) \
    X(IMul, a * b, SV_IF(SIGNED_PRODUCT) | SV_IF(UNSIGNED_PRODUCT)) \
    X(SNegate, 0 - a, SV_IF(SIGNED_NEGATION)) \
    X(UDiv, b ? QUOTIENT(bits, a, b) : ~b, SV_IF(ZERO_DIVISOR)) \
    X(UMod, b ? a - QUOTIENT(bits, a, b) * b : ~b, SV_IF(ZERO_DIVISOR)) \
    X(SDiv, sb == 0 ? 0 : sb == -1 ? 0 - a : (bits)QUOTIENT(signed_bits, sa, sb), SV_IF(ZERO_DIVISOR) | SV_IF(DIVISION_OVERFLOW)) \
    X(SRem, sb == 0 || sb == -1 ? 0 : SV_REMAINDER, SV_IF(ZERO_DIVISOR) | SV_IF(NEGATIVE_REMAINDER)) \
    X(SMod, sb == 0 || sb == -1 ? 0 : SV_REMAINDER + (SV_REMAINDER && (sa < 0) != (sb < 0) ? sb : 0), SV_IF(ZERO_DIVISOR) | SV_IF(NEGATIVE_REMAINDER)) \
    X(Not, ~a, 0) \
    X(BitwiseAnd, a & b, 0) \
    X(BitwiseOr, a | b, 0) \
    X(BitwiseXor, a ^ b, 0) \
    X(ShiftLeftLogical, b < width ? a << b : 0, SV_IF(LONG_SHIFT) | SV_IF(SIGNED_SHIFT) | SV_IF(UNSIGNED_SHIFT)) \
    X(ShiftRightLogical, b < width ? a >> b : 0, SV_IF(LONG_SHIFT)) \
    X(ShiftRightArithmetic, sa >> (b < width ? b : width - 1), SV_IF(LONG_SHIFT)) \
    X(BitFieldUExtract, SV_FIELD, SV_IF(LONG_FIELD)) \
    X(BitFieldSExtract, (SV_FIELD ^ SV_FIELD_SIGN) - SV_FIELD_SIGN, SV_IF(LONG_FIELD)) \
    X(BitReverse, reversed(a) >> (64 - width), 0) \
    X(BitCount, sv_count_ones(a), 0) \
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
    X(UMean, (a & b) + ((a ^ b) >> 1), 0) \
    X(ProductPlus, a * b + c, 0) \
    X(PlainOffset, a & 0x7FFFFFFF, 0) /* without the flag of an index out of bounds */ \
    X(FieldMask, b < width ? SV_FIELD_ONES << b : 0, SV_IF(LONG_FIELD))

#define SV_FLOAT_OPCODES(X) \
    X(FAdd, x + y, SV_IF(MAKES_NAN)) \
    X(FSub, x - y, SV_IF(MAKES_NAN)) \
    X(FMul, x * y, SV_IF(MAKES_NAN)) \
    X(FDiv, x / y, SV_IF(MAKES_NAN)) \
    X(FNegate, -x, 0) \
    X(FRem, F(fmod)(x, y), SV_IF(ZERO_MODULUS) | SV_IF(MAKES_NAN)) \
    X(FMod, floored_remainder(x, y), SV_IF(ZERO_MODULUS) | SV_IF(MAKES_NAN)) \
    X(FmaKHR, F(fma)(x, y, z), SV_IF(MAKES_NAN)) \
    X(QuantizeToF16, quantized(x), 0)
#define SV_FLOAT_FUNCTIONS(X) \
    X(Round, F(rint)(x), 0) \
    X(RoundEven, F(rint)(x), 0) \
    X(Trunc, F(trunc)(x), 0) \
    X(Floor, F(floor)(x), 0) \
    X(Ceil, F(ceil)(x), 0) \
    X(Fract, x - F(floor)(x), SV_IF(MAKES_NAN)) \
    X(FAbs, F(fabs)(x), 0) \
    X(FSign, x > 0 ? 1 : x < 0 ? -1 : x, 0) \
    X(Radians, x * (real)0.017453292519943295, 0) \
    X(Degrees, x * (real)57.29577951308232, 0) \
    X(Sin, F(sin)(x), SV_IF(MAKES_NAN)) \
    X(Cos, F(cos)(x), SV_IF(MAKES_NAN)) \
    X(Tan, F(tan)(x), SV_IF(MAKES_NAN)) \
    X(Asin, F(asin)(x), SV_IF(BEYOND_ONE) | SV_IF(MAKES_NAN)) \
    X(Acos, F(acos)(x), SV_IF(BEYOND_ONE) | SV_IF(MAKES_NAN)) \
    X(Atan, F(atan)(x), 0) \
    X(Atan2, F(atan2)(x, y), SV_IF(NO_ANGLE)) \
    X(Sinh, F(sinh)(x), 0) \
    X(Cosh, F(cosh)(x), 0) \
    X(Tanh, F(squashed)(x), 0) \
    X(Asinh, F(asinh)(x), 0) \
    X(Acosh, F(acosh)(x), SV_IF(BELOW_ONE) | SV_IF(MAKES_NAN)) \
    X(Atanh, F(atanh)(x), SV_IF(NOT_WITHIN_ONE) | SV_IF(MAKES_NAN)) \
    X(Pow, F(power)(x, y), SV_IF(BAD_POWER) | SV_IF(MAKES_NAN)) \
    X(Exp, F(raise_e)(x), 0) \
    X(Log, F(log_e)(x), SV_IF(NOT_POSITIVE) | SV_IF(MAKES_NAN)) \
    X(Exp2, F(raise_2)(x), 0) \
    X(Log2, F(log_2)(x), SV_IF(NOT_POSITIVE) | SV_IF(MAKES_NAN)) \
    X(Sqrt, F(sqrt)(x), SV_IF(NEGATIVE_ROOT) | SV_IF(MAKES_NAN)) \
    X(InverseSqrt, 1 / F(sqrt)(x), SV_IF(NOT_POSITIVE) | SV_IF(MAKES_NAN)) \
    X(FMin, y < x || x != x ? y : x, SV_IF(NAN_OPERAND)) \
    X(FMax, y > x || x != x ? y : x, SV_IF(NAN_OPERAND)) \
    X(NMin, y < x || x != x ? y : x, 0) \
    X(NMax, y > x || x != x ? y : x, 0) \
    X(FMix, x * (1 - z) + y * z, SV_IF(MAKES_NAN)) \
    X(Step, y < x ? 0 : 1, 0) \
    X(Fma, x * y + z, SV_IF(MAKES_NAN)) \
    X(Ldexp, F(ldexp)(x, (int32_t)b), SV_IF(LARGE_EXPONENT))
/* The exponents that shaders use most. Each is quicker than Pow. */
#define SV_WHOLE_POWERS(ROW, X) ROW(X, 2) ROW(X, 3) ROW(X, 4) ROW(X, 5) ROW(X, 8) ROW(X, 16) ROW(X, 32) ROW(X, 64)
#define SV_POWER_ROW(X, n) X(Pow##n, whole_power(x + (x < 0 ? NAN : 0), n), SV_IF(BAD_POWER) | SV_IF(MAKES_NAN))
#define SV_FLOAT_PARTS(X) \
    SV_WHOLE_POWERS(SV_POWER_ROW, X) \
    X(Significand, significand_of(x), SV_IF(NOT_FINITE)) \
    X(Fraction, F(modf)(x, &(real){0}), 0) \
    X(ProductMinus, x * y - z, SV_IF(MAKES_NAN)) \
    X(MinusProduct, z - x * y, SV_IF(MAKES_NAN)) \
    X(Same, x, 0) \
    X(RoundToHalf, half_rounded((float)x), 0) \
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
#define SV_FLOAT_TEST_PARTS(X) X(Exponent, exponent_of(x), SV_IF(NOT_FINITE))

#define SV_CONVERSION_OPCODES(X) \
    X(UConvert, 0, 0) X(SConvert, 0, 0) X(FConvert, 0, 0) \
    X(ConvertUToF, 0, 0) X(ConvertSToF, 0, 0) \
    X(ConvertFToU, 0, SV_IF(UNFIT_UNSIGNED)) X(ConvertFToS, 0, SV_IF(UNFIT_SIGNED))

#define SV_INTEGER_OPERATIONS(X) SV_INTEGER_OPCODES(X) SV_INTEGER_FUNCTIONS(X) SV_INTEGER_PARTS(X)
#define SV_FLOAT_OPERATIONS(X) SV_FLOAT_OPCODES(X) SV_FLOAT_FUNCTIONS(X) SV_FLOAT_PARTS(X)
#define SV_FLOAT_TESTS(X) SV_FLOAT_TEST_OPCODES(X) SV_FLOAT_TEST_PARTS(X)

#define SV_OPERATIONS(X) \
    SV_INTEGER_OPERATIONS(X) SV_FLOAT_OPERATIONS(X) SV_FLOAT_TESTS(X) SV_CONVERSION_OPCODES(X)

#define SV_DECLARE_OPERATION(name, result, flaws) SV_DO_##name,
typedef enum { SV_DO_NOTHING, SV_OPERATIONS(SV_DECLARE_OPERATION) SV_OPERATOR_COUNT } sv_operator;
/* clang-format on */

/* An operator with the formats of its first operand and of its result, of at most 64 bits. */
typedef struct sv_operation {
    sv_operator code;
    sv_number_format from, to;
    uint32_t rounding; /* an FPRoundingMode, of which zero is to the nearest */
} sv_operation;

/* The operator of an opcode, or of a GLSL.std.450 instruction, that works on each component by
 * itself. SV_DO_NOTHING for any other. */
sv_operator sv_opcode_operator(uint32_t opcode);
sv_operator sv_glsl_operator(uint32_t instruction);

/* The one for Pow with a constant exponent. */
sv_operator sv_power_operator(double exponent);

/* Whether the formats are of the kinds, integer or float, that the operator needs. */
bool sv_operation_is_sound(const sv_operation *operation);
/* Operands and results are bits, with zeros above their width. */
uint64_t sv_compute(const sv_operation *operation, uint64_t a, uint64_t b, uint64_t c);
const char *sv_operator_name(sv_operator code);
/* The bits of the flaws that an operator can have. */
uint32_t sv_possible_flaws(sv_operator code);
double sv_real_value(const sv_float_format *format, uint64_t bits);

/* Those of a format's largest finite number. */
uint64_t sv_largest_bits(const sv_float_format *format);
/* The nearest value of a format. Past its range that is infinity, else a NaN, else its largest. */
uint64_t sv_round_to(const sv_float_format *format, double value);

/* Kernels go by runs of this many lanes. One run stands for all of an operand that is uniform. */
#define SV_RUN 16u
/* The same as sv_compute for one lane, or for some runs. `varying` has a bit for each operand that
 * isn't uniform. False only if no result is a NaN. */
typedef bool (*sv_kernel)(uint32_t *restrict out, const uint32_t *a, const uint32_t *b,
                          const uint32_t *c, size_t count, uint32_t varying);
/* NULL unless it rounds to the nearest, and its formats have 32 bits or are halves that the
 * processor converts. */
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
