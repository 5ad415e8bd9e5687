/* Unsigned division by a constant, which no processor does for several lanes at once. */
#include "translator.h"

/* With 2^(shift-1) < divisor < 2^shift: 2^width * (2^shift - divisor) / divisor + 1, rounded down.
 * This is the multiplier of Granlund and Montgomery, which is exact for every dividend. */
static uint64_t multiplier_of(uint64_t divisor, uint32_t shift, uint32_t width) {
    uint64_t rest = sv_low_bits(shift) - divisor + 1, quotient = 0;
    for (uint32_t bit = 0; bit < width; bit++) {
        bool fits = rest >= divisor - rest;
        rest = fits ? rest - (divisor - rest) : rest * 2;
        quotient = quotient << 1 | fits;
    }
    return quotient + 1;
}

#define DO(code, a, b) sv_apply(self, SV_DO_##code, format, a, b)

static sv_scalar quotient_of(sv_translator *self, sv_number_format format, sv_scalar dividend,
                             uint64_t divisor) {
    uint32_t shift = 0;
    while (shift < 64 && (divisor - 1) >> shift != 0) shift++;
    if (sv_count_ones(divisor) == 1)
        return DO(ShiftRightLogical, dividend, sv_constant(self, shift));
    sv_scalar high =
        DO(UMulHigh, dividend, sv_constant(self, multiplier_of(divisor, shift, format.width)));
    return DO(ShiftRightLogical, DO(UMean, dividend, high), sv_constant(self, shift - 1));
}

sv_scalar sv_divide_by_constant(sv_translator *self, sv_operation operation, sv_scalar dividend,
                                uint64_t divisor) {
    sv_number_format format = operation.from;
    if (operation.code == SV_DO_UDiv) return quotient_of(self, format, dividend, divisor);
    if (sv_count_ones(divisor) == 1)
        return DO(BitwiseAnd, dividend, sv_constant(self, divisor - 1));
    sv_scalar negated = sv_constant(self, (0 - divisor) & sv_low_bits(format.width));
    return sv_operate(self, sv_plain(SV_DO_ProductPlus, format, format),
                      quotient_of(self, format, dividend, divisor), negated, dividend);
}
