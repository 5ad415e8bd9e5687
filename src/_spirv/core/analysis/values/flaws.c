/* Each row of the table becomes a test of one lane, and a loop over 32-bit lanes. */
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

#define F(function) function##f
#define SCREEN(name, condition, ...)                                                               \
    SV_WIDE bool has_##name(const sv_flaw_lanes *lanes) {                                          \
        const uint32_t width = 32;                                                                 \
        const int32_t lowest = INT32_MIN;                                                          \
        const float range = 0x1p32f;                                                               \
        uint32_t any = 0;                                                                          \
        for (size_t lane = 0; lane < lanes->count; lane++) {                                       \
            uint32_t a = lanes->operands[0][lane], b = lanes->operands[1][lane];                   \
            uint32_t c = lanes->operands[2][lane], r = lanes->results[lane];                       \
            int32_t sa = (int32_t)a, sb = (int32_t)b, sr = (int32_t)r;                             \
            float x = sv_as_float(a), y = sv_as_float(b), z = sv_as_float(c), fr = sv_as_float(r); \
            (void)width, (void)lowest, (void)range, (void)sa, (void)sb, (void)sr;                  \
            (void)x, (void)y, (void)z, (void)fr;                                                   \
            any |= lanes->mask[lane] & (0u - (uint32_t)(condition));                               \
        }                                                                                          \
        return any != 0;                                                                           \
    }
SV_FLAWS(SCREEN)

bool sv_has_flaw_anywhere(sv_flaw flaw, const sv_flaw_lanes *lanes) {
#define CASE(name, ...)                                                                            \
    case SV_FLAW_##name: return has_##name(lanes);
    switch (flaw) {
        SV_FLAWS(CASE)
    default: return false;
    }
}
/* NOLINTEND(misc-redundant-expression,bugprone-macro-parentheses) */
