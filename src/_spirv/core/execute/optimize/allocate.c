/* Gives each value a register of the program, which it shares with values that are dead by then. */
#include "optimizer.h"

typedef struct {
    sv_optimizer code;
    uint32_t *endings;   /* by step: the first register that is free after it */
    uint32_t *loop_ends; /* by step: the last step of the loop that starts there, or zero */
    sv_buffer loops, free_homes;
} allocator;

static void find_loops(allocator *self) {
    const sv_program_block *blocks = SV_ROWS(sv_program_block, &self->code.program->blocks);
    for (uint32_t index = 0; index < self->code.step_count; index++) {
        const sv_step *step = &self->code.steps[index];
        for (uint32_t at = 0; sv_step_is(step, SV_HAS_TARGETS) && at < step->targets.count; at++) {
            uint32_t start = blocks[sv_targets_of(self->code.program, step)[at].block].first_step;
            if (start <= index) self->loop_ends[start] = index;
        }
    }
}

/* A value that was there before a loop must last through all its iterations. */
static void end_life(allocator *self, uint32_t index, uint32_t step) {
    sv_lifetime *life = &self->code.lives[index];
    const uint32_t *loops = sv_items(&self->loops);
    for (uint32_t at = sv_length(&self->loops); at > 0 && loops[at - 1] > life->defined_at; at--)
        step = sv_max(step, self->loop_ends[loops[at - 1]]);
    life->last_read = SV_NONE;
    life->next_ending = self->endings[step];
    self->endings[step] = index;
}

static uint32_t home_of(allocator *self, uint32_t index, uint32_t step) {
    if (self->code.lives[index].stands_for != 0) index = self->code.lives[index].stands_for;
    sv_lifetime *life = &self->code.lives[index];
    const sv_register *facts = &self->code.registers[index];
    bool is_fixed = facts->is_steady || facts->is_variable;
    if (life->home == 0) {
        life->defined_at = step;
        life->home = !is_fixed && self->free_homes.size > 0 ? sv_pop(&self->free_homes)
                                                            : ++self->code.program->register_count;
        if (facts->is_constant)
            sv_append(&self->code.program->constants,
                      &(sv_constant_register){life->home - 1, facts->value},
                      sizeof(sv_constant_register));
    }
    if (!is_fixed && life->last_read <= step) end_life(self, index, step);
    return life->home - 1;
}

static void assign_homes(allocator *self) {
    sv_program_block *blocks = SV_ROWS(sv_program_block, &self->code.program->blocks);
    uint32_t kept = 0, block = 0,
             block_count = SV_ROW_COUNT(sv_program_block, &self->code.program->blocks);
    home_of(self, SV_ZERO, 0);
    for (uint32_t index = 0; index < self->code.step_count; index++) {
        sv_step step = self->code.steps[index];
        if (block < block_count && blocks[block].first_step == index)
            blocks[block++].first_step = kept;
        while (self->loops.size > 0 &&
               self->loop_ends[sv_items(&self->loops)[sv_length(&self->loops) - 1]] < index)
            sv_pop(&self->loops);
        if (self->loop_ends[index] != 0) sv_push(&self->loops, index);
        for (uint32_t at = step.first;
             at < step.first + sv_argument_count(&step) && !self->code.is_dropped[index]; at++)
            self->code.arguments[at] = home_of(self, self->code.arguments[at], index);
        /* A move has one operand, and only that can end at it. */
        if (step.kind == SV_STEP_MOVE && self->endings[index] != 0) step.move.ends_operand = true;
        if (!self->code.is_dropped[index]) self->code.steps[kept++] = step;
        for (uint32_t ended = self->endings[index]; ended != 0;
             ended = self->code.lives[ended].next_ending)
            sv_push(&self->free_homes, self->code.lives[ended].home);
    }
    self->code.program->steps.size = kept * sizeof(sv_step);
}

bool sv_assign_homes(sv_optimizer *code) {
    allocator self = {.code = *code, .endings = calloc(code->step_count, 2 * sizeof(uint32_t))};
    SV_TRY(self.endings != NULL);
    self.loop_ends = self.endings + code->step_count;
    find_loops(&self);
    assign_homes(&self);
    bool ok = !self.loops.failed && !self.free_homes.failed && !code->program->constants.failed;
    free(self.endings);
    sv_buffer_free(&self.loops);
    sv_buffer_free(&self.free_homes);
    return ok;
}
