/* Each row of the tables becomes a loop over 32-bit lanes, and a case for all other widths. */
#include "arithmetic.h"

#include <fenv.h>
#include <math.h>

#include "exponentials.h"
#include "generated/constants.h"

SV_INLINE uint64_t bit_field(uint64_t bits, uint64_t offset, uint64_t count) {
    return offset < 64 ? bits >> offset & sv_low_bits((uint32_t)count) : 0;
}

SV_INLINE uint64_t reversed(uint64_t bits) {
    uint64_t result = 0;
    for (int at = 0; at < 64; at++) result = result << 1 | (bits >> at & 1);
    return result;
}

SV_INLINE uint32_t count_ones(uint64_t bits) {
    uint32_t count = 0;
    for (; bits != 0; bits &= bits - 1) count++;
    return count;
}

SV_INLINE int64_t highest_bit(uint64_t bits) {
    int64_t index = -1;
    for (; bits != 0; bits >>= 1) index++;
    return index;
}

SV_INLINE uint64_t unsigned_high(uint64_t a, uint64_t b, uint32_t width) {
    if (width <= 32) return a * b >> width;
    uint64_t a_low = (uint32_t)a, b_low = (uint32_t)b, a_high = a >> 32, b_high = b >> 32;
    uint64_t middle = a_high * b_low + (a_low * b_low >> 32);
    return a_high * b_high + (middle >> 32) + ((a_low * b_high + (uint32_t)middle) >> 32);
}

static double floored_remainder(double x, double y) {
    double rest = fmod(x, y);
    return rest != 0 && (rest < 0) != (y < 0) ? rest + y : rest;
}

static double quantized(double x) {
    const sv_float_format *half = sv_find_float_format(16, SV_NONE);
    double rounded = sv_float_value(half, sv_round_to(half, x));
    return fabs(rounded) < 0x1p-14 ? copysign(0, x) : rounded;
}

/* Adding a large enough power of two drops the bits that a half lacks, with ties to even. */
SV_INLINE float half_rounded(float x) {
    float size = fabsf(x), power = sv_as_float(sv_float_bits(size) & 0x7F800000);
    float rounder = (power > 0x1p-14f ? power : 0x1p-14f) * 0x1p13f;
    return copysignf(size >= 65520 ? INFINITY : size + rounder - rounder, x);
}

static double significand_of(double x) { return frexp(x, &(int){0}); }

static int exponent_of(double x) {
    int exponent = 0;
    (void)frexp(x, &exponent);
    return isfinite(x) ? exponent : 0;
}

/* A negative base is undefined. Drivers compute exp2(y * log2(x)), which gives a NaN. */
SV_INLINE double power(double x, double y) { return x < 0 ? NAN : pow(x, y); }
SV_INLINE float powerf(float x, float y) {
    float result = sv_exp2(y * sv_log2(x));
    return x < 0 ? NAN : x == 1 || y == 0 ? 1 : result;
}

/* The tables' names for the rest, which the C library serves only for doubles. */
SV_INLINE double raise_2(double x) { return exp2(x); }
SV_INLINE double raise_e(double x) { return exp(x); }
SV_INLINE double log_2(double x) { return log2(x); }
SV_INLINE double log_e(double x) { return log(x); }
SV_INLINE float raise_2f(float x) { return sv_exp2(x); }
SV_INLINE float raise_ef(float x) { return sv_exp2(x * (1 / SV_LN_2)); }
SV_INLINE float log_2f(float x) { return (float)sv_log2(x); }
SV_INLINE float log_ef(float x) { return (float)(sv_log2(x) * SV_LN_2); }

uint64_t sv_largest_bits(const sv_float_format *format) {
    uint64_t ones = sv_low_bits(format->width - (format->style != SV_FLOAT_POWER));
    if (format->style == SV_FLOAT_IEEE) return ones - ((uint64_t)1 << format->fraction_bits);
    return ones - (format->style == SV_FLOAT_ONE_NAN || format->style == SV_FLOAT_POWER);
}

/* What lies past the largest number rounds to that, or else to infinity, with ties to even. */
static double within_range(const sv_float_format *format, double value) {
    uint64_t bits = sv_largest_bits(format);
    double largest = sv_float_value(format, bits), size = fabs(value);
    if (!(size > largest)) return value;
    double tie = largest + (largest - sv_float_value(format, bits - 1)) / 2;
    return copysign(size < tie || (size == tie && bits % 2 == 0) ? largest : INFINITY, value);
}

uint64_t sv_round_to(const sv_float_format *format, double value) {
    if (format->width == 64) return sv_double_bits(value);
    if (format->width == 32) return sv_float_bits((float)value);
    if (format->encoding == SV_FPEncoding_BFloat16KHR) value = (float)value; /* as SPIR-V says */
    uint64_t bits = 0;
    if (!sv_encode_float(format, within_range(format, value), &bits) && !isnan(value))
        (void)sv_encode_float(format, copysign(INFINITY, value), &bits);
    return bits;
}

double sv_real_value(const sv_float_format *format, uint64_t bits) {
    if (format->width == 64) return sv_as_double(bits);
    return format->width == 32 ? sv_as_float((uint32_t)bits) : sv_float_value(format, bits);
}

/* Rounds once. Bits that a double can't hold still count, as the lowest bit that it can. */
static uint64_t integer_to_float(const sv_float_format *format, uint64_t magnitude, bool negative) {
    if (format->width < 64 && magnitude >> 53 != 0 && (magnitude & 0x7FF) != 0)
        magnitude = (magnitude & ~(uint64_t)0x7FF) | 0x800;
    return sv_round_to(format, negative ? -(double)magnitude : (double)magnitude);
}

/* What is out of range is undefined. It saturates here, and a NaN gives zero. */
SV_INLINE uint64_t float_to_unsigned(double x, uint32_t width) {
    return x >= (double)sv_low_bits(width) ? sv_low_bits(width) : x > 0 ? (uint64_t)x : 0;
}

SV_INLINE uint64_t float_to_signed(double x, uint32_t width) {
    uint64_t largest = sv_low_bits(width - 1);
    if (x >= (double)largest) return largest;
    return x < -(double)largest ? ~largest : x == x ? (uint64_t)(int64_t)x : 0;
}

/* NOLINTBEGIN(misc-redundant-expression,bugprone-branch-clone,bugprone-macro-parentheses) */
#define KERNEL(name, result)                                                                       \
    SV_WIDE void name(uint32_t *restrict out, const uint32_t *first, const uint32_t *second,       \
                      const uint32_t *third, size_t count) {                                       \
        const uint32_t width = 32;                                                                 \
        for (size_t lane = 0; lane < count; lane++) {                                              \
            uint32_t a = first[lane], b = second[lane], c = third[lane];                           \
            int32_t sa = (int32_t)a, sb = (int32_t)b;                                              \
            float x = sv_as_float(a), y = sv_as_float(b), z = sv_as_float(c);                      \
            (void)width, (void)sa, (void)sb, (void)x, (void)y, (void)z;                            \
            out[lane] = result;                                                                    \
        }                                                                                          \
    }
#define INTEGER_KERNEL(name, result, flaws) KERNEL(lanes_##name, (uint32_t)(result))
#define FLOAT_KERNEL(name, result, flaws) KERNEL(lanes_##name, sv_float_bits((float)(result)))
#define F(function) function##f
#define real float
#define bits uint32_t
SV_INTEGER_OPERATIONS(INTEGER_KERNEL)
SV_FLOAT_TESTS(INTEGER_KERNEL)
SV_FLOAT_OPERATIONS(FLOAT_KERNEL)
KERNEL(lanes_ConvertUToF, sv_float_bits((float)a))
KERNEL(lanes_ConvertSToF, sv_float_bits((float)sa))
KERNEL(lanes_ConvertFToU, (uint32_t)float_to_unsigned(x, width))
KERNEL(lanes_ConvertFToS, (uint32_t)float_to_signed(x, width))
#undef F
#undef real
#undef bits

sv_kernel sv_kernel_of(const sv_operation *operation) {
#define CASE(name, result, flaws)                                                                  \
    case SV_DO_##name: return lanes_##name;
    if (operation->from.width != 32 || operation->to.width != 32 || operation->rounding != 0)
        return NULL;
    switch (operation->code) {
        SV_INTEGER_OPERATIONS(CASE)
        SV_FLOAT_OPERATIONS(CASE)
        SV_FLOAT_TESTS(CASE)
        CASE(ConvertUToF, 0, 0)
        CASE(ConvertSToF, 0, 0)
        CASE(ConvertFToU, 0, 0)
        CASE(ConvertFToS, 0, 0)
    default: return NULL;
    }
#undef CASE
}

#define INTEGER_CASE(name, result, flaws)                                                          \
    case SV_DO_##name: return (uint64_t)(result);
#define FLOAT_CASE(name, result, flaws)                                                            \
    case SV_DO_##name: return sv_round_to(operation->to.real, (double)(result));
#define F(function) function

static uint64_t compute_integers(const sv_operation *operation, uint64_t a, uint64_t b,
                                 uint64_t c) {
    typedef uint64_t bits;
    uint32_t width = operation->from.width;
    int64_t sa = sv_sign_extend(a, width), sb = sv_sign_extend(b, width);
    switch (operation->code) {
        SV_INTEGER_OPERATIONS(INTEGER_CASE)
    case SV_DO_SConvert: return (uint64_t)sa;
    case SV_DO_ConvertUToF: return integer_to_float(operation->to.real, a, false);
    case SV_DO_ConvertSToF:
        return integer_to_float(operation->to.real, sa < 0 ? 0 - (bits)sa : (bits)sa, sa < 0);
    default: return a;
    }
}

/* A double holds a narrower float's exact sum or product closely enough to round it once. */
static uint64_t compute_floats(const sv_operation *operation, uint64_t a, uint64_t b, uint64_t c) {
    typedef double real;
    const sv_float_format *format = operation->from.real;
    real x = sv_real_value(format, a), y = sv_real_value(format, b), z = sv_real_value(format, c);
    switch (operation->code) {
        SV_FLOAT_OPERATIONS(FLOAT_CASE)
        SV_FLOAT_TESTS(INTEGER_CASE)
    case SV_DO_ConvertFToU: return float_to_unsigned(x, operation->to.width);
    case SV_DO_ConvertFToS: return float_to_signed(x, operation->to.width);
    default: return sv_round_to(operation->to.real, x);
    }
}

static uint64_t compute_plainly(const sv_operation *operation, uint64_t a, uint64_t b, uint64_t c) {
    sv_kernel kernel = sv_kernel_of(operation);
    if (kernel != NULL) {
        uint32_t result, operands[] = {(uint32_t)a, (uint32_t)b, (uint32_t)c};
        kernel(&result, &operands[0], &operands[1], &operands[2], 1);
        return result;
    }
    uint64_t result = operation->from.real ? compute_floats(operation, a, b, c)
                                           : compute_integers(operation, a, b, c);
    return result & sv_low_bits(operation->to.width);
}

/* The processor rounds to a double in the same direction, which a second rounding can't spoil. */
static uint64_t compute_directed(const sv_operation *operation, uint64_t a, uint64_t b,
                                 uint64_t c) {
    static const int DIRECTIONS[] = {FE_TONEAREST, FE_TOWARDZERO, FE_UPWARD, FE_DOWNWARD};
    const sv_float_format *format = operation->to.real;
    sv_operation wide = {.code = operation->code,
                         .from = operation->from,
                         .to = {sv_find_float_format(64, SV_NONE), 64, false}};
    int direction = DIRECTIONS[operation->rounding % SV_COUNT(DIRECTIONS)], usual = fegetround();
    volatile uint64_t between = a; /* so that the compiler leaves the work between the two calls */
    (void)fesetround(direction);
    between = compute_plainly(&wide, between, b, c);
    (void)fesetround(usual);
    double value = sv_as_double(between);
    uint64_t bits = sv_round_to(format, value);
    double excess = fabs(sv_real_value(format, bits)) - fabs(value);
    if (direction == (value < 0 ? FE_DOWNWARD : FE_UPWARD)) return bits + (excess < 0);
    return bits - (excess > 0);
}

uint64_t sv_compute(const sv_operation *operation, uint64_t a, uint64_t b, uint64_t c) {
    assert(sv_operation_is_sound(operation));
    if (operation->rounding != 0 && operation->to.real != NULL)
        return compute_directed(operation, a, b, c);
    return compute_plainly(operation, a, b, c);
}

#define FACTS(name, result, flaws) [SV_DO_##name] = {#name, flaws},
static const struct {
    const char *name;
    uint32_t flaws;
} OPERATORS[] = {SV_OPERATIONS(FACTS)};

const char *sv_operator_name(sv_operator code) { return OPERATORS[code].name; }

uint32_t sv_possible_flaws(sv_operator code) { return OPERATORS[code].flaws; }

bool sv_operation_is_sound(const sv_operation *operation) {
#define CASE(name, result, flaws) case SV_DO_##name:
    bool from_float = operation->from.real != NULL, to_float = operation->to.real != NULL;
    if (operation->from.width - 1 >= 64 || operation->to.width - 1 >= 64) return false;
    switch (operation->code) {
    case SV_DO_NOTHING: return false; SV_FLOAT_OPERATIONS(CASE)
    case SV_DO_FConvert: return from_float && to_float; SV_FLOAT_TESTS(CASE)
    case SV_DO_ConvertFToU:
    case SV_DO_ConvertFToS: return from_float && !to_float;
    case SV_DO_ConvertUToF:
    case SV_DO_ConvertSToF: return !from_float && to_float;
    default: return !from_float && !to_float;
    }
#undef CASE
}
/* NOLINTEND(misc-redundant-expression,bugprone-branch-clone,bugprone-macro-parentheses) */

sv_operator sv_opcode_operator(uint32_t opcode) {
#define CASE(name, result, flaws)                                                                  \
    case SV_Op##name: return SV_DO_##name;
    switch (opcode) {
        SV_INTEGER_OPCODES(CASE)
        SV_FLOAT_OPCODES(CASE)
        SV_FLOAT_TEST_OPCODES(CASE)
        SV_CONVERSION_OPCODES(CASE)
    default: return SV_DO_NOTHING;
    }
#undef CASE
}

sv_operator sv_glsl_operator(uint32_t instruction) {
#define CASE(name, result, flaws)                                                                  \
    case SV_GLSLstd450_##name: return SV_DO_##name;
    switch (instruction) {
        SV_INTEGER_FUNCTIONS(CASE)
        SV_FLOAT_FUNCTIONS(CASE)
    default: return SV_DO_NOTHING;
    }
#undef CASE
}
