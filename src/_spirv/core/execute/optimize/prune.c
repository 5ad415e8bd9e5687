/* Drops the steps that nothing needs. */
#include "optimizer.h"

/* With checks, an access that is out of bounds, or that races, counts even if nothing uses it. */
static bool has_effect(const sv_optimizer *self, const sv_step *step) {
    bool is_checked = sv_step_is(step, SV_CAN_FAULT) || step->kind == SV_STEP_READ_TEXEL;
    return sv_step_is(step, SV_HAS_EFFECT) || (is_checked && self->program->recipe.checks);
}

static void drop_unread(sv_optimizer *self) {
    for (uint32_t index = self->step_count; index-- > 0;) {
        const sv_step *step = &self->steps[index];
        const uint32_t *registers = self->arguments + step->first;
        bool is_needed = self->is_dropped[index] || has_effect(self, step);
        for (uint32_t at = 0; at < step->result_count; at++)
            is_needed |= self->lives[registers[at]].reads > 0;
        if (is_needed) continue;
        self->is_dropped[index] = true;
        for (uint32_t at = step->result_count; at < sv_argument_count(step); at++)
            self->lives[registers[at]].reads--;
    }
}

void sv_drop_unused(sv_optimizer *self) {
    for (const sv_step *step = self->steps; step < self->steps + self->step_count; step++)
        for (uint32_t at = step->result_count; at < sv_argument_count(step); at++)
            self->lives[self->arguments[step->first + at]].reads++;
    /* A variable's last reader may lie before its moves, which the next round then drops. */
    for (int round = 0; round < 2; round++) drop_unread(self);
}

/* A copy is needless if it is only read in its own block, before its variable changes. */
void sv_drop_copies(sv_optimizer *self) {
    for (uint32_t index = self->step_count, block_end = 0; index-- > 0;) {
        const sv_step *step = &self->steps[index];
        const uint32_t *registers = self->arguments + step->first;
        if (self->is_dropped[index]) continue;
        if (sv_step_is(step, SV_ENDS_BLOCK)) block_end = index;
        if (step->kind == SV_STEP_MOVE) self->lives[registers[0]].next_move = index;
        for (uint32_t at = step->result_count; at < sv_argument_count(step); at++)
            self->lives[registers[at]].last_read =
                sv_max(self->lives[registers[at]].last_read, index);
        if (step->kind != SV_STEP_COPY) continue;
        uint32_t last = self->lives[registers[0]].last_read,
                 next_move = self->lives[registers[1]].next_move;
        if (last > block_end || (next_move != 0 && next_move <= last)) continue;
        self->lives[registers[0]].stands_for = registers[1];
        self->is_dropped[index] = true;
    }
}
