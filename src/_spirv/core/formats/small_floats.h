/* The bits of a 32-bit float to and from those of a float of 10, 11 or 16 bits. These all have five
 * bits of exponent, and only the last has a sign. Unlike sv_round_to, the code vectorises. */
#ifndef SV_FORMATS_SMALL_FLOATS_H
#define SV_FORMATS_SMALL_FLOATS_H

#include "core/analysis/values/arithmetic.h"

enum { SV_FLOAT_FRACTION = 23, SV_SMALL_TOP_EXPONENT = 31, SV_BIAS_DIFFERENCE = 127 - 15 };
#define SV_FLOAT_INFINITY 0x7F800000u
#define SV_LEAST_SMALL_NORMAL 0x1p-14f

SV_INLINE uint32_t sv_small_fraction_bits(uint32_t bits) {
    return bits == 16 ? 10 : bits == 11 ? 6 : 5;
}

SV_INLINE uint32_t sv_from_small_float(uint32_t stored, uint32_t bits) {
    uint32_t fraction_bits = sv_small_fraction_bits(bits), magnitude = stored & 0x7FFF;
    uint32_t exponent = magnitude >> fraction_bits;
    uint32_t widened = magnitude << (SV_FLOAT_FRACTION - fraction_bits);
    float least_step = SV_LEAST_SMALL_NORMAL / (float)(1 << fraction_bits);
    uint32_t subnormal = sv_float_bits((float)(int32_t)magnitude * least_step);
    uint32_t normal = widened + (SV_BIAS_DIFFERENCE << SV_FLOAT_FRACTION);
    uint32_t special = widened | SV_FLOAT_INFINITY, sign = stored >> 15 << 31;
    return sign | (exponent == 0                       ? subnormal
                   : exponent == SV_SMALL_TOP_EXPONENT ? special
                                                       : normal);
}

SV_INLINE uint32_t sv_to_small_float(uint32_t word, uint32_t bits) {
    uint32_t fraction_bits = sv_small_fraction_bits(bits),
             dropped = SV_FLOAT_FRACTION - fraction_bits;
    uint32_t magnitude = word & 0x7FFFFFFF, infinity = SV_SMALL_TOP_EXPONENT << fraction_bits;
    /* The floats from `large` up are a subnormal's step apart, so a sum with it does the rounding.
     */
    float size = sv_as_float(magnitude), large = SV_LEAST_SMALL_NORMAL * (float)(1 << dropped);
    uint32_t subnormal = sv_float_bits(size + large) - sv_float_bits(large);
    /* Just under half a step is added, or exactly half to an odd value, so a tie goes to even. */
    uint32_t rounded = magnitude + ((1u << (dropped - 1)) - 1) + (magnitude >> dropped & 1);
    uint32_t normal =
        sv_min((rounded - (SV_BIAS_DIFFERENCE << SV_FLOAT_FRACTION)) >> dropped, infinity);
    uint32_t payload = magnitude >> dropped & ((1u << fraction_bits) - 1);
    uint32_t nan = infinity | (payload ? payload : 1u << (fraction_bits - 1));
    uint32_t number = size < SV_LEAST_SMALL_NORMAL ? subnormal : normal;
    uint32_t sign = bits == 16 ? 0x8000 : 0, if_negative = 0 - (word >> 31);
    /* Without a sign, a negative number becomes zero. */
    number &= ~(if_negative & (sign ? 0 : UINT32_MAX));
    return (magnitude > SV_FLOAT_INFINITY ? nan : number) | (if_negative & sign);
}

#endif
