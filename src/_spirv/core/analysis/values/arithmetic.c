/* Operations on one scalar. Each row of the tables becomes a case, for formats without a kernel. */
#include "arithmetic.h"

#include <fenv.h>
#include <math.h>

#include "formulas.h"
#include "kernels.h"
#include "generated/constants.h"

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

/* NOLINTBEGIN(misc-redundant-expression,bugprone-branch-clone,bugprone-macro-parentheses) */
#define INTEGER_CASE(name, result, flaws)                                                          \
    case SV_DO_##name: return (uint64_t)(result);
#define FLOAT_CASE(name, result, flaws)                                                            \
    case SV_DO_##name: return sv_round_to(operation->to.real, (double)(result));
#define F(function) function
#define QUOTIENT(type, a, b) ((a) / (b))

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
    if (sv_has_lane_kernel(operation)) {
        const uint32_t words[] = {(uint32_t)a,         (uint32_t)(a >> 32), (uint32_t)b,
                                  (uint32_t)(b >> 32), (uint32_t)c,         (uint32_t)(c >> 32)};
        uint32_t low = 0, high = 0;
        sv_compute_each(operation, &(sv_lanes){{{words, words + 1, false},
                                                {words + 2, words + 3, false},
                                                {words + 4, words + 5, false}},
                                               &low,
                                               &high,
                                               NULL,
                                               1,
                                               3});
        return low | (uint64_t)high << 32;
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

sv_operator sv_power_operator(double exponent) {
#define CHOOSE(unused, n)                                                                          \
    if (exponent == (n)) return SV_DO_Pow##n;
    SV_WHOLE_POWERS(CHOOSE, 0)
#undef CHOOSE
    return SV_DO_Pow;
}
