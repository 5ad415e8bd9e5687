/* Undefined values: where they spread, and where they become a fault. */
#include "state.h"

uint32_t *sv_result_shadow(sv_machine *self, uint32_t which) {
    uint32_t index = self->arguments[which], *shadow = sv_shadow_of(self, index);
    if (!(self->states[index] & SV_HAS_UNDEFINED)) memset(shadow, 0, self->lanes * sizeof *shadow);
    self->states[index] |= SV_HAS_UNDEFINED;
    return shadow;
}

static bool has_shadow(const sv_machine *self, uint32_t which) {
    return self->states[sv_operand_index(self, which)] & SV_HAS_UNDEFINED;
}

SV_WIDE void merge(const sv_machine *self, uint32_t *restrict to, const uint32_t *from) {
    SV_EACH_LANE(lane) to[lane] = sv_max(to[lane], from[lane]);
}

SV_WIDE bool any_active(const sv_machine *self, const uint32_t *shadow) {
    uint32_t any = 0;
    SV_EACH_LANE(lane) any |= shadow[lane] & self->active[lane];
    return any != 0;
}

void sv_inherit_shadows(sv_machine *self, uint32_t first, uint32_t end) {
    for (uint32_t which = first; self->checks && which < end; which++)
        for (uint32_t result = 0; has_shadow(self, which) && result < self->step->result_count;
             result++)
            merge(self, sv_result_shadow(self, result), sv_operand_shadow(self, which));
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

/* The shadow of an operation's result in a lane. `words` is how many each operand has. */
static uint32_t origin_of(const sv_machine *self, uint32_t words, size_t lane) {
    const sv_operation *operation = &self->step->operation;
    uint32_t shadows[3];
    uint64_t values[3];
    for (uint32_t at = 0; at < 3; at++) {
        shadows[at] = sv_max(sv_operand_shadow(self, at * words)[lane],
                             sv_operand_shadow(self, at * words + words - 1)[lane]);
        values[at] = words == 1 ? sv_operand_at(self, at, lane) : sv_pair_at(self, at * 2, lane);
    }
    if (operation->code == SV_DO_Select)
        return shadows[0] ? shadows[0] : shadows[values[0] ? 1 : 2];
    if ((!shadows[0] && absorbs(operation, values[0])) ||
        (!shadows[1] && absorbs(operation, values[1])))
        return 0;
    uint32_t origin = sv_max(sv_max(shadows[0], shadows[1]), shadows[2]);
    return origin == 0 && sv_is_undefined(operation, values[1], values[2]) ? sv_step_mark(self)
                                                                           : origin;
}

void sv_shadow_operation(sv_machine *self) {
    uint32_t words = self->step->result_count;
    bool inherits = false, is_uniform = true;
    for (uint32_t which = 0; which < 3 * words; which++) {
        inherits |= has_shadow(self, which) && any_active(self, sv_operand_shadow(self, which));
        is_uniform &= which < words || sv_is_uniform(self, which);
    }
    if (!inherits && (!self->step->detail ||
                      (is_uniform && origin_of(self, words, self->first) != sv_step_mark(self) &&
                       !has_shadow(self, 0))))
        return;
    SV_EACH_LANE(lane) {
        uint32_t origin = self->active[lane] ? origin_of(self, words, lane) : 0;
        for (uint32_t result = 0; origin != 0 && result < words; result++)
            sv_result_shadow(self, result)[lane] = origin;
    }
}

void sv_shadow_move(sv_machine *self) {
    uint32_t *to = sv_result_shadow(self, 0);
    const uint32_t *from = sv_operand_shadow(self, 0);
    SV_EACH_LANE(lane) to[lane] = self->active[lane] ? from[lane] : to[lane];
}

void sv_shadow_copy(sv_machine *self) {
    if (any_active(self, sv_operand_shadow(self, 0))) sv_inherit_shadows(self, 0, 1);
}

static const char *cause_of(const sv_step *origin) {
    if (origin->kind == SV_STEP_SHUFFLE) return "a read of an invocation that isn't active";
    if (origin->kind == SV_STEP_LOAD || origin->kind == SV_STEP_ATOMIC || origin->variable != 0)
        return "memory that nothing has written";
    if (origin->kind == SV_STEP_UNDEFINED) return "an OpUndef, or a component that isn't there";
    return sv_is_undefined(&origin->operation, 0, 0) ? "a division by zero" : "too large a shift";
}

bool sv_require_defined(sv_machine *self, uint32_t first, uint32_t end, const char *reaches) {
    for (uint32_t which = first; which < end; which++) {
        if (!has_shadow(self, which)) continue;
        const uint32_t *shadow = sv_operand_shadow(self, which);
        SV_EACH_LANE(lane) {
            if (shadow[lane] == 0 || !sv_is_real(self, lane)) continue;
            const sv_step *origin = &self->steps[shadow[lane] - 1];
            SV_FAULT("undefined value", lane, "a value from %s reaches %s", cause_of(origin),
                     reaches);
            self->findings.fault.other_number = origin->number;
            self->findings.fault.variable = origin->variable;
            self->findings.fault.reached = self->step->variable;
            return false;
        }
    }
    return true;
}
