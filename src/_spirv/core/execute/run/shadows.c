#include "shadows.h"

uint32_t *sv_result_shadow(sv_batch *self, uint32_t which) {
    uint32_t index = self->results[which], *shadow = self->shadows + (size_t)index * self->lanes;
    if (!(self->states[index] & SV_HAS_SHADOW)) memset(shadow, 0, self->lanes * sizeof *shadow);
    self->states[index] |= SV_HAS_SHADOW;
    return shadow;
}

SV_WIDE void merge(const sv_batch *self, uint32_t *restrict to, const uint32_t *from) {
    SV_EACH_LANE(lane) to[lane] = sv_max(to[lane], from[lane]);
}

static bool is_undefined_anywhere(const sv_batch *self, uint32_t which) {
    return sv_has_shadow(self, which) &&
           sv_any_lane(self, sv_operand_shadow(self, which), self->active);
}

void sv_inherit_shadows(sv_batch *self, uint32_t first, uint32_t end) {
    for (uint32_t which = first; self->checks && which < end; which++) {
        if (!is_undefined_anywhere(self, which)) continue;
        for (uint32_t result = 0; result < self->step->result_count; result++)
            merge(self, sv_result_shadow(self, result), sv_operand_shadow(self, which));
    }
}

/* Whether a defined operand with this value decides the result alone. */
static bool absorbs(const sv_operation *operation, uint64_t value) {
    switch (operation->code) {
    case SV_DO_LogicalAnd:
    case SV_DO_BitwiseAnd:
    case SV_DO_IMul: return value == 0;
    case SV_DO_LogicalOr: return value == 1;
    case SV_DO_BitwiseOr: return value == sv_low_bits(operation->from.width);
    default: return false;
    }
}

/* An operation's three operands in one lane. */
typedef struct {
    uint64_t values[3];
    uint32_t marks[3];
} lane_operands;

static lane_operands operands_at(const sv_batch *self, size_t lane) {
    uint32_t words = self->step->result_count;
    lane_operands found;
    for (uint32_t at = 0; at < 3; at++) {
        found.marks[at] = sv_max(sv_operand_shadow(self, at * words)[lane],
                                 sv_operand_shadow(self, at * words + words - 1)[lane]);
        found.values[at] =
            words == 1 ? sv_operand_at(self, at, lane) : sv_pair_at(self, at * 2, lane);
    }
    return found;
}

static uint32_t result_mark(const sv_batch *self, size_t lane) {
    const sv_operation *operation = &self->step->operate.operation;
    lane_operands given = operands_at(self, lane);
    const uint32_t *marks = given.marks;
    if (operation->code == SV_DO_Select)
        return marks[0] ? marks[0] : marks[given.values[0] ? 1 : 2];
    for (size_t at = 0; at < 2; at++)
        if (marks[at] == 0 && absorbs(operation, given.values[at])) return 0;
    uint32_t inherited = sv_max(sv_max(marks[0], marks[1]), marks[2]);
    if (inherited != 0) return inherited;
    return sv_find_flaws(operation, given.values[1], given.values[2]) ? sv_step_mark(self) : 0;
}

/* No flaw depends on the first operand, and the others are most often uniform. */
static bool may_have_flaw(const sv_batch *self) {
    if (self->step->operate.flaws == 0) return false;
    for (uint32_t which = self->step->result_count; which < self->step->operand_count; which++)
        if (!sv_is_uniform(self, which)) return true;
    lane_operands given = operands_at(self, self->first);
    return sv_find_flaws(&self->step->operate.operation, given.values[1], given.values[2]) != 0;
}

void sv_shadow_operation(sv_batch *self) {
    bool inherits = false;
    for (uint32_t which = 0; which < self->step->operand_count; which++)
        inherits |= is_undefined_anywhere(self, which);
    if (!inherits && !may_have_flaw(self)) return;
    SV_EACH_LANE(lane) {
        uint32_t mark = self->active[lane] ? result_mark(self, lane) : 0;
        for (uint32_t result = 0; mark != 0 && result < self->step->result_count; result++)
            sv_result_shadow(self, result)[lane] = mark;
    }
}

void sv_run_undefined(sv_batch *self) {
    sv_set_uniform(self, 0, 0);
    sv_fill_lanes(sv_result_shadow(self, 0), sv_step_mark(self), self->lanes);
}

void sv_run_require(sv_batch *self) { sv_require_defined(self, 0, 1, "an output"); }

static const char *cause_of(const sv_step *origin) {
    switch (origin->kind) {
    case SV_STEP_OPERATE:
    case SV_STEP_OPERATE_WIDE: return sv_flaw_cause(sv_lowest_bit(origin->operate.flaws));
    case SV_STEP_SHUFFLE: return "a read of an invocation that isn't active";
    case SV_STEP_UNDEFINED:
        if (origin->variable == 0) return "an OpUndef, or a component that isn't there";
        break;
    default: break;
    }
    return "memory that nothing has written";
}

void sv_require_defined_lanes(sv_batch *self, uint32_t which, const uint32_t *mask,
                              const char *reaches) {
    const uint32_t *marks = sv_operand_shadow(self, which);
    if (!sv_any_lane(self, marks, mask)) return;
    SV_EACH_LANE(lane) {
        if (!(marks[lane] & mask[lane] & self->real[lane])) continue;
        const sv_step *origin = sv_step_at(self, marks[lane] - 1);
        sv_add_finding(self->machine, &(sv_finding){
                                          .rule = SV_RULE_UNDEFINED_VALUE,
                                          .event = sv_event_of(self, lane),
                                          .other = {.number = origin->number},
                                          .variable = origin->variable,
                                          .reached = self->step->variable,
                                          .detail = sv_say("a value from %s reaches %s",
                                                           cause_of(origin), reaches),
                                      });
        return;
    }
}
