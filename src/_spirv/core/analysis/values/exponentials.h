/* Powers and logarithms of floats, without calls or branches, so that a loop of them vectorises.
 *
 * They work in doubles to about ten digits, and so round to the nearest float all but always. */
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
    double t = (m - 1) / (m + 1), s = t * t;
    double series =
        1 + s * (1.0 / 3 + s * (1.0 / 5 + s * (1.0 / 7 + s * (1.0 / 9 + s * (1.0 / 11)))));
    float special = x == 0 ? -INFINITY : x > 0 ? x : NAN;
    float whole = (float)(exponent - (is_subnormal ? SUBNORMAL_SHIFT : 0));
    return (x > 0 && x < INFINITY ? whole : special) + t * series * (2 / SV_LN_2);
}

/* 2^y is 2^n * e^f, for the whole number n that is nearest to y. */
SV_INLINE float sv_exp2(double y) {
    const double rounder = 0x1.8p52; /* adding it leaves n in the low bits */
    y = y > 200 ? 200 : y;
    y = y < -200 ? -200 : y;
    double sum = y + rounder, f = (y - (sum - rounder)) * SV_LN_2;
    double tail = 1.0 / 120 + f * (1.0 / 720 + f * (1.0 / 5040 + f * (1.0 / 40320)));
    double series = 1 + f * (1 + f * (1.0 / 2 + f * (1.0 / 6 + f * (1.0 / 24 + f * tail))));
    return (float)(series * sv_as_double((sv_double_bits(sum) << 52) + sv_double_bits(1)));
}

#endif
