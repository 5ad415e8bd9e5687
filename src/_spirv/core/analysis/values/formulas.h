/* The functions that the table of operations names, beside the C library's. */
#ifndef SV_ANALYSIS_VALUES_FORMULAS_H
#define SV_ANALYSIS_VALUES_FORMULAS_H

#include "exponentials.h"

SV_INLINE uint64_t reversed(uint64_t bits) {
    uint64_t low_halves = UINT64_MAX;
    for (int size = 32; size > 0; size /= 2) {
        low_halves ^= low_halves << size;
        bits = (bits & low_halves) << size | (bits >> size & low_halves);
    }
    return bits;
}

SV_INLINE int64_t highest_bit(uint64_t bits) {
    for (int shift = 1; shift < 64; shift *= 2) bits |= bits >> shift;
    return (int64_t)sv_count_ones(bits) - 1;
}

SV_INLINE uint64_t unsigned_high(uint64_t a, uint64_t b, uint32_t width) {
    if (width <= 32) return a * b >> width;
#ifdef __SIZEOF_INT128__
    return (uint64_t)((__uint128_t)a * b >> 64);
#else
    uint64_t a_low = (uint32_t)a, b_low = (uint32_t)b, a_high = a >> 32, b_high = b >> 32;
    uint64_t middle = a_high * b_low + (a_low * b_low >> 32);
    return a_high * b_high + (middle >> 32) + ((a_low * b_high + (uint32_t)middle) >> 32);
#endif
}

SV_INLINE double floored_remainder(double x, double y) {
    double rest = fmod(x, y);
    return rest != 0 && (rest < 0) != (y < 0) ? rest + y : rest;
}

SV_INLINE double quantized(double x) {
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

SV_INLINE double significand_of(double x) { return frexp(x, &(int){0}); }

SV_INLINE int exponent_of(double x) {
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

/* The exponent is a constant below 128, so only the factors that it needs remain. */
SV_INLINE double whole_power(double x, int exponent) {
    double x2 = x * x, x4 = x2 * x2, x8 = x4 * x4, x16 = x8 * x8, x32 = x16 * x16;
    return (exponent & 1 ? x : 1) * (exponent & 2 ? x2 : 1) * (exponent & 4 ? x4 : 1) *
           (exponent & 8 ? x8 : 1) * (exponent & 16 ? x16 : 1) * (exponent & 32 ? x32 : 1) *
           (exponent & 64 ? x32 * x32 : 1);
}

/* The tables' names for the rest, which the C library serves only for doubles. */
SV_INLINE double raise_2(double x) { return exp2(x); }
SV_INLINE double raise_e(double x) { return exp(x); }
SV_INLINE double log_2(double x) { return log2(x); }
SV_INLINE double log_e(double x) { return log(x); }
SV_INLINE double squashed(double x) { return tanh(x); }
SV_INLINE float squashedf(float x) { return sv_tanh(x); }
SV_INLINE float raise_2f(float x) { return sv_exp2(x); }
SV_INLINE float raise_ef(float x) { return sv_exp2(x * (1 / SV_LN_2)); }
SV_INLINE float log_2f(float x) { return (float)sv_log2(x); }
SV_INLINE float log_ef(float x) { return (float)(sv_log2(x) * SV_LN_2); }

/* What is out of range is undefined. It saturates here, and a NaN gives zero. */
SV_INLINE uint64_t float_to_unsigned(double x, uint32_t width) {
    return x >= (double)sv_low_bits(width) ? sv_low_bits(width) : x > 0 ? (uint64_t)x : 0;
}

SV_INLINE uint64_t float_to_signed(double x, uint32_t width) {
    uint64_t largest = sv_low_bits(width - 1);
    if (x >= (double)largest) return largest;
    return x < -(double)largest ? ~largest : x == x ? (uint64_t)(int64_t)x : 0;
}

#endif
