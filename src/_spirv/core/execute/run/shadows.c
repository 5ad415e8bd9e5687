/* How marks spread from a step's operands to its results. */
#include "shadows.h"

uint32_t *sv_result_shadow(sv_batch *self, uint32_t which) {
    uint32_t index = self->results[which], *shadow = self->shadows + (size_t)index * self->lanes;
    if (!(self->states[index] & SV_HAS_SHADOW)) memset(shadow, 0, self->lanes * sizeof *shadow);
    self->states[index] |= SV_HAS_SHADOW;
    return shadow;
}

SV_WIDE void merge(const sv_batch *self, uint32_t *restrict to, const uint32_t *from) {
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
    if (is_bad_anywhere(self, 0))
        sv_blend_lanes(self, sv_result_shadow(self, 0), sv_operand_shadow(self, 0), self->active);
}

/* One operand of an operation, or its result, in one lane. */
typedef struct {
    uint64_t value, bad_bits;
    uint32_t mark;
} shadowed;

static shadowed operand_at(const sv_batch *self, uint32_t operand, size_t lane) {
    uint32_t words = self->step->result_count;
    shadowed found = {0};
    for (uint32_t word = 0; word < words; word++) {
        uint32_t mark = sv_operand_shadow(self, operand * words + word)[lane];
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
    case SV_DO_PlainOffset: return a.mark && sv_cause_of(self, a.mark) == SV_CAUSE_INDEX ? 0 : all;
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

static shadowed result_at(sv_batch *self, size_t lane) {
    const sv_operation *operation = &self->step->operate.operation;
    const shadowed given[3] = {operand_at(self, 0, lane), operand_at(self, 1, lane),
                               operand_at(self, 2, lane)};
    shadowed result = {.bad_bits = spoilt_bits(self, given), .mark = inherited_mark(self, given)};
    uint32_t flaws = sv_find_flaws(operation, given[1].value, given[2].value);
    if (flaws != 0 && (given[1].mark | given[2].mark) == 0)
        result = (shadowed){.bad_bits = UINT64_MAX, .mark = sv_mark_of(self, sv_lowest_bit(flaws))};
    result.bad_bits &= sv_low_bits(operation->to.width);
    return result;
}

/* No flaw depends on the first operand, and the others are most often uniform. */
static bool may_have_flaw(const sv_batch *self) {
    if (self->step->operate.flaws == 0) return false;
    for (uint32_t which = self->step->result_count; which < self->step->operand_count; which++)
        if (!sv_is_uniform(self, which)) return true;
    uint32_t words = self->step->result_count;
    return sv_find_flaws(&self->step->operate.operation,
                         words == 1 ? sv_uniform(self, 1) : sv_pair_at(self, 2, 0),
                         words == 1 ? sv_uniform(self, 2) : sv_pair_at(self, 4, 0)) != 0;
}

void sv_shadow_operation(sv_batch *self) {
    bool inherits = false;
    for (uint32_t which = 0; which < self->step->operand_count; which++)
        inherits |= is_bad_anywhere(self, which);
    if (!inherits && !may_have_flaw(self)) return;
    SV_EACH_LANE(lane) {
        if (!self->active[lane]) continue;
        shadowed result = result_at(self, lane);
        for (uint32_t word = 0; result.mark != 0 && word < self->step->result_count; word++) {
            uint32_t mark =
                sv_with_bits(self, result.mark, (uint32_t)(result.bad_bits >> 32 * word));
            if (mark != 0) sv_result_shadow(self, word)[lane] = mark;
        }
    }
}
