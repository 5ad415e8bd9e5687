/* How marks spread from a step's operands to its results. */
#include "shadows.h"

#include <math.h>

uint32_t *sv_result_shadow(sv_batch *self, uint32_t which) {
    uint32_t index = self->results[which], *shadow = self->shadows + (size_t)index * self->lanes;
    if (!(self->states[index] & SV_HAS_SHADOW)) memset(shadow, 0, self->lanes * sizeof *shadow);
    self->states[index] |= SV_HAS_SHADOW;
    return shadow;
}

static void merge(const sv_batch *self, uint32_t *restrict to, const uint32_t *from) {
    SV_EACH_LANE(lane) to[lane] = sv_max(to[lane], from[lane]) & ~SV_IS_PARTIAL;
}

static bool is_bad_anywhere(const sv_batch *self, uint32_t which) {
    return sv_has_shadow(self, which) &&
           sv_any_lane(self, sv_operand_shadow(self, which), self->active);
}

void sv_inherit_shadows(sv_batch *self, uint32_t first, uint32_t end) {
    for (uint32_t which = first; self->checks && which < end; which++) {
        if (!is_bad_anywhere(self, which)) continue;
        for (uint32_t result = 0; result < self->step->result_count; result++)
            merge(self, sv_result_shadow(self, result), sv_operand_shadow(self, which));
    }
}

void sv_copy_shadow(sv_batch *self) {
    sv_need_mask(self);
    if (is_bad_anywhere(self, 0))
        sv_blend_lanes(self, sv_result_shadow(self, 0), sv_operand_shadow(self, 0), self->active);
}

/* One operand of an operation, or its result, in one lane. */
typedef struct {
    uint64_t value, bad_bits;
    uint32_t mark;
} shadowed;

/* It sees only the marks of errors, or only those of warnings. */
static shadowed operand_at(const sv_batch *self, uint32_t operand, size_t lane, uint32_t gravity) {
    uint32_t words = self->step->result_count;
    shadowed found = {0};
    for (uint32_t word = 0; word < words; word++) {
        uint32_t mark = sv_operand_shadow(self, operand * words + word)[lane];
        if ((mark & SV_IS_GRAVE) != gravity) mark = 0;
        found.value |= (uint64_t)sv_operand_at(self, operand * words + word, lane) << 32 * word;
        found.bad_bits |= (uint64_t)sv_bad_bits(self, mark) << 32 * word;
        found.mark = sv_max(found.mark, mark);
    }
    return found;
}

/* The bits of a result that bad bits of its operands can change. */
static uint64_t spoilt_bits(const sv_batch *self, const shadowed given[3]) {
    const sv_operation *operation = &self->step->operate.operation;
    const shadowed a = given[0], b = given[1], c = given[2];
    uint64_t either = a.bad_bits | b.bad_bits, operand_bits = sv_low_bits(operation->from.width);
    uint64_t all = (either | c.bad_bits) != 0 ? UINT64_MAX : 0;
    /* A good zero decides an `and` or a product, and a good one an `or`. */
    uint64_t may_be_one = (a.value | a.bad_bits) & (b.value | b.bad_bits);
    uint64_t may_be_zero = (~a.value | a.bad_bits) & (~b.value | b.bad_bits);
    switch (operation->code) {
    case SV_DO_Select: return a.bad_bits ? all : a.value ? b.bad_bits : c.bad_bits;
    case SV_DO_LogicalAnd: return either & may_be_one & 1 ? all : 0;
    case SV_DO_LogicalOr: return either & may_be_zero & 1 ? all : 0;
    case SV_DO_BitwiseAnd: return either & may_be_one;
    case SV_DO_BitwiseOr: return either & may_be_zero;
    case SV_DO_BitwiseXor: return either;
    case SV_DO_Not: return a.bad_bits;
    case SV_DO_IMul: return (a.value | a.bad_bits) && (b.value | b.bad_bits) ? all : 0;
    case SV_DO_PlainOffset: return sv_cause_of(self, a.mark) == SV_CAUSE_INDEX ? 0 : all;
    case SV_DO_ShiftLeftLogical:
    case SV_DO_ShiftRightLogical:
    case SV_DO_ShiftRightArithmetic:
    case SV_DO_BitFieldUExtract:
    case SV_DO_BitFieldSExtract:
    case SV_DO_UConvert:
    case SV_DO_SConvert:
        if (b.bad_bits | c.bad_bits) return all;
        return sv_compute(operation, a.bad_bits & operand_bits, b.value, c.value);
    default: return all;
    }
}

static uint32_t inherited_mark(const sv_batch *self, const shadowed given[3]) {
    if (self->step->operate.operation.code == SV_DO_Select && given[0].mark == 0)
        return given[given[0].value ? 1 : 2].mark;
    return sv_max(sv_max(given[0].mark, given[1].mark), given[2].mark);
}

/* Engines whose compilers drop `isnan` compare a float's bits with those of infinity instead. */
static bool tests_for_nan(const sv_operation *operation, const shadowed given[3]) {
    sv_operator code = operation->code;
    const shadowed other = given[given[0].mark != 0];
    if (code == SV_DO_IsNan || code == SV_DO_IsInf) return true;
    return code >= SV_DO_IEqual && code <= SV_DO_SGreaterThanEqual && other.mark == 0 &&
           other.value == sv_float_bits(INFINITY);
}

/* Whether the infinity that a half would hold gives the same result as the large value, as it does
 * in a comparison or a sigmoid. Below the least normal half, a GPU may give zero anyway. */
static bool absorbs_overflow(const sv_operation *operation, const shadowed given[3]) {
    const float least_overflow = 65520, least_normal = 0x1p-14f;
    uint64_t large[3], infinite[3];
    if (operation->from.real != sv_float32) return false;
    for (uint32_t at = 0; at < 3; at++) {
        float value = sv_as_float((uint32_t)given[at].value);
        large[at] = infinite[at] = given[at].value;
        if (given[at].mark == 0) continue;
        if (!(fabsf(value) >= least_overflow)) return false;
        if (isinf(value)) large[at] = sv_float_bits(copysignf(least_overflow, value));
        infinite[at] = sv_float_bits(copysignf(INFINITY, value));
    }
    uint64_t meant = sv_compute(operation, large[0], large[1], large[2]);
    uint64_t got = sv_compute(operation, infinite[0], infinite[1], infinite[2]);
    const sv_float_format *format = operation->to.real;
    if (format == NULL) return meant == got;
    return fabs(sv_real_value(format, meant) - sv_real_value(format, got)) < least_normal;
}

/* Whether the result would be the same on any driver, whatever went wrong with an operand. */
static bool forgives(const sv_batch *self, const shadowed given[3], uint32_t mark,
                     uint64_t result) {
    const sv_operation *operation = &self->step->operate.operation;
    sv_operator code = operation->code;
    sv_cause cause = sv_cause_of(self, mark);
    bool skips_nan = code == SV_DO_NMin || code == SV_DO_NMax;
    if (cause == SV_CAUSE_MAKES_NAN)
        return tests_for_nan(operation, given) ||
               (skips_nan && !isnan(sv_real_value(operation->to.real, result)));
    if (cause != SV_CAUSE_HALF_RANGE) return false;
    if (skips_nan || code == SV_DO_FMin || code == SV_DO_FMax)
        return (given[0].mark == 0 && result == given[0].value) ||
               (given[1].mark == 0 && result == given[1].value);
    return absorbs_overflow(operation, given);
}

/* The mark of the first flaw that isn't ignored. Only a NaN made of numbers is one. */
static uint32_t flaw_mark(sv_batch *self, const shadowed given[3], uint64_t result, uint32_t flaws,
                          uint32_t source) {
    const sv_operation *operation = &self->step->operate.operation;
    const uint64_t values[3] = {given[0].value, given[1].value, given[2].value};
    uint32_t mark = 0;
    if (flaws != 0) flaws = sv_find_flaws(operation, flaws, values, result);
    if (flaws & SV_IF(MAKES_NAN) && sv_find_flaws(operation, SV_IF(PROMISED_NUMBER), values, 0))
        flaws ^= SV_IF(MAKES_NAN);
    for (; flaws != 0 && mark == 0; flaws &= flaws - 1)
        mark = sv_mark_from(self, sv_lowest_bit(flaws), source);
    return mark;
}

/* What becomes of the marks of one gravity. A warning never makes an error of a value. */
static shadowed result_at(sv_batch *self, size_t lane, uint32_t gravity) {
    const uint32_t grave_flaws = SV_FLAWS_FROM(ZERO_DIVISOR, LONG_FIELD);
    const shadowed given[3] = {operand_at(self, 0, lane, gravity),
                               operand_at(self, 1, lane, gravity),
                               operand_at(self, 2, lane, gravity)};
    shadowed result = {.bad_bits = spoilt_bits(self, given), .mark = inherited_mark(self, given)};
    for (uint32_t word = 0; word < self->step->result_count; word++)
        result.value |= (uint64_t)sv_word_at(self, self->results[word], lane) << 32 * word;
    if (result.bad_bits == 0 || forgives(self, given, result.mark, result.value)) result.mark = 0;
    /* A flaw that a bad operand brought about is no news, but for a NaN that min or max may hide.
     */
    uint32_t flaws = self->step->operate.flaws & (gravity ? grave_flaws : ~grave_flaws), source = 0;
    if (sv_cause_of(self, result.mark) == SV_CAUSE_MAKES_NAN) source = result.mark;
    if (gravity ? given[1].mark | given[2].mark : result.mark)
        flaws &= source ? SV_IF(NAN_OPERAND) : 0;
    uint32_t mark = flaw_mark(self, given, result.value, flaws, source);
    if (mark != 0) result = (shadowed){.bad_bits = UINT64_MAX, .mark = mark};
    result.bad_bits &= sv_low_bits(self->step->operate.operation.to.width);
    return result;
}

static bool has_flaw_in(const sv_batch *self, size_t lane) {
    uint32_t words = self->step->result_count;
    uint64_t values[4] = {0}; /* and the result */
    for (uint32_t at = 0; at < 4 * words; at++)
        values[at / words] |=
            (uint64_t)sv_word_at(
                self, at < 3 * words ? self->operands[at] : self->results[at % words], lane)
            << 32 * (at % words);
    return sv_find_flaws(&self->step->operate.operation, self->step->operate.flaws, values,
                         values[3]);
}

/* The NaNs that a processor makes are quiet, which shows in the top word of any format. */
static bool has_nan(const sv_batch *self, const sv_float_format *format) {
    uint32_t skipped = format->width > 32 ? 32 : 0, first = self->first;
    uint32_t size =
        self->loops->highest_bits(sv_lanes_of(self, self->results[skipped / 32]) + first,
                                  (uint32_t)(sv_low_bits(format->width - 1) >> skipped),
                                  self->active + first, self->end - first);
    return size > sv_low_bits(format->exponent_bits) << format->fraction_bits >> skipped;
}

static bool may_have_flaw(sv_batch *self) {
    const sv_operation *operation = &self->step->operate.operation;
    uint32_t flaws = self->step->operate.flaws;
    if (flaws == 0) return false;
    if (self->states[self->results[0]] & SV_IS_UNIFORM) return has_flaw_in(self, self->first);
    if (flaws == SV_IF(MAKES_NAN) && operation->to.real->style == SV_FLOAT_IEEE)
        return has_nan(self, operation->to.real);
    if (self->step->kind == SV_STEP_OPERATE || sv_has_lane_kernel(operation)) {
        sv_lanes lanes;
        sv_find_operation_lanes(self, &lanes, true);
        return sv_has_flaw_anywhere(operation, flaws, &lanes);
    }
    SV_EACH_LANE(lane) if (self->active[lane] && has_flaw_in(self, lane)) return true;
    return false;
}

void sv_shadow_operation(sv_batch *self) {
    bool inherits = false;
    sv_need_mask(self);
    for (uint32_t which = 0; which < self->step->operand_count; which++)
        inherits |= is_bad_anywhere(self, which);
    if (!inherits && !may_have_flaw(self)) return;
    SV_EACH_LANE(lane) {
        if (!self->active[lane]) continue;
        shadowed result = result_at(self, lane, SV_IS_GRAVE);
        if (result.mark == 0 || result.bad_bits == 0) result = result_at(self, lane, 0);
        for (uint32_t word = 0; result.mark != 0 && word < self->step->result_count; word++) {
            uint32_t mark =
                sv_with_bits(self, result.mark, (uint32_t)(result.bad_bits >> 32 * word));
            if (mark != 0) sv_result_shadow(self, word)[lane] = mark;
        }
    }
}
