/* Each row of the table becomes a test of one lane. */
#include "arithmetic.h"

#include <math.h>

/* NOLINTBEGIN(misc-redundant-expression,bugprone-macro-parentheses) */
static double real_of(sv_number_format format, uint64_t bits) {
    return format.real ? sv_real_value(format.real, bits) : 0;
}

uint32_t sv_find_flaws(const sv_operation *operation, uint32_t candidates,
                       const uint64_t operands[3], uint64_t r) {
#define F(function) function
#define TEST(name, condition, ...)                                                                 \
    if (candidates & SV_IF(name) && (condition)) found |= SV_IF(name);
    uint32_t width = operation->from.width, found = 0;
    uint64_t a = operands[0], b = operands[1], c = operands[2];
    int64_t sa = sv_sign_extend(a, width), sb = sv_sign_extend(b, width);
    int64_t sr = sv_sign_extend(r, width), lowest = (int64_t)~sv_low_bits(width - 1);
    double x = real_of(operation->from, a), y = real_of(operation->from, b);
    double z = real_of(operation->from, c), fr = real_of(operation->to, r);
    double range = 2 * (double)((uint64_t)1 << (operation->to.width - 1));
    SV_FLAWS(TEST)
    return found;
#undef F
}

/* NOLINTEND(misc-redundant-expression,bugprone-macro-parentheses) */
