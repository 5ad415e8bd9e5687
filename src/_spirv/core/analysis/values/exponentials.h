/* Powers and logarithms of floats, without calls or branches, so that a loop of them vectorises.
 *
 * They work in doubles to about ten digits, and so round to the nearest float all but always.
 * Their series are grouped in pairs of terms, which a processor computes side by side. */
#ifndef SV_ANALYSIS_VALUES_EXPONENTIALS_H
#define SV_ANALYSIS_VALUES_EXPONENTIALS_H

#include <math.h>

#include "arithmetic.h"

#define SV_LN_2 0.6931471805599453

/* With x = m * 2^exponent and m near 1, ln(m) is 2 * atanh((m - 1) / (m + 1)). */
SV_INLINE double sv_log2(float x) {
    enum { FRACTION_BITS = 23, ROOT_OF_HALF = 0x3F3504F3, SUBNORMAL_SHIFT = 24 };
    bool is_subnormal = x < 0x1p-126f;
    uint32_t bits = sv_float_bits(is_subnormal ? x * 0x1p24f : x);
    int32_t exponent = (int32_t)(bits - ROOT_OF_HALF) >> FRACTION_BITS;
    double m = sv_as_float(bits - ((uint32_t)exponent << FRACTION_BITS));
    double t = (m - 1) / (m + 1), s = t * t, s2 = s * s;
    double series =
        (1 + s * (1.0 / 3)) + s2 * (1.0 / 5 + s * (1.0 / 7)) + s2 * s2 * (1.0 / 9 + s * (1.0 / 11));
    float special = x == 0 ? -INFINITY : x > 0 ? x : NAN;
    float whole = (float)(exponent - (is_subnormal ? SUBNORMAL_SHIFT : 0));
    return (x > 0 && x < INFINITY ? whole : special) + t * series * (2 / SV_LN_2);
}

/* 2^y as scale * (1 + excess), where the scale is the power of two that is nearest. */
typedef struct {
    double scale, excess;
} sv_power;

SV_INLINE sv_power sv_split_power(double y) {
    const double rounder = 0x1.8p52; /* adding it leaves a whole number in the low bits */
    y = y > 200 ? 200 : y;
    y = y < -200 ? -200 : y;
    double sum = y + rounder, f = (y - (sum - rounder)) * SV_LN_2, f2 = f * f;
    double head = (1 + f * (1.0 / 2)) + f2 * (1.0 / 6 + f * (1.0 / 24));
    double tail = (1.0 / 120 + f * (1.0 / 720)) + f2 * (1.0 / 5040 + f * (1.0 / 40320));
    return (sv_power){sv_as_double((sv_double_bits(sum) << 52) + sv_double_bits(1)),
                      f * (head + f2 * f2 * tail)};
}

SV_INLINE float sv_exp2(double y) {
    sv_power power = sv_split_power(y);
    return (float)((1 + power.excess) * power.scale);
}

/* It is m / (m + 2), for m = e^2x - 1. */
SV_INLINE float sv_tanh(float x) {
    sv_power power = sv_split_power(fabsf(x) * (2 / SV_LN_2));
    double m = power.scale * power.excess + (power.scale - 1);
    return copysignf((float)(m / (m + 2)), x);
}

#endif
