/* Drops the steps that nothing needs, and lets values share registers, so that a batch's registers
 * stay in the processor's cache. */
#include "translator.h"

#include <stdlib.h>

typedef struct {
    uint32_t reads, defined_at, last_read;
    uint32_t next_move;  /* the first move into a variable after the step in hand */
    uint32_t stands_for; /* the variable that it is a needless copy of */
    uint32_t home;       /* its register in the program + 1 */
    uint32_t next_ending;
} lifetime;

typedef struct {
    sv_program *program;
    const sv_register *registers;
    sv_step *steps;
    uint32_t *arguments, step_count;
    lifetime *lives;
    uint32_t *endings;   /* by step: the first register that is free after it */
    uint32_t *loop_ends; /* by step: the last step of the loop that starts there, or zero */
    bool *is_dropped;
    sv_buffer loops, free_homes;
} allocator;

/* With checks, an access that is out of bounds, or that races, counts even if nothing uses it. */
static bool has_effect(const allocator *self, const sv_step *step) {
    bool is_checked = sv_step_is(step, SV_CAN_FAULT) || step->kind == SV_STEP_READ_TEXEL;
    return sv_step_is(step, SV_HAS_EFFECT) || (is_checked && self->program->recipe.checks);
}

static uint32_t argument_count(const sv_step *step) {
    return step->result_count + step->operand_count;
}

static void drop_unused(allocator *self) {
    for (uint32_t index = self->step_count; index-- > 0;) {
        const sv_step *step = &self->steps[index];
        const uint32_t *registers = self->arguments + step->first;
        bool is_needed = self->is_dropped[index] || has_effect(self, step);
        for (uint32_t at = 0; at < step->result_count; at++)
            is_needed |= self->lives[registers[at]].reads > 0;
        if (is_needed) continue;
        self->is_dropped[index] = true;
        for (uint32_t at = step->result_count; at < argument_count(step); at++)
            self->lives[registers[at]].reads--;
    }
}

/* A copy is needless if it is only read in its own block, before its variable changes.  */
static void drop_copies(allocator *self) {
    for (uint32_t index = self->step_count, block_end = 0; index-- > 0;) {
        const sv_step *step = &self->steps[index];
        const uint32_t *registers = self->arguments + step->first;
        if (self->is_dropped[index]) continue;
        if (sv_step_is(step, SV_ENDS_BLOCK)) block_end = index;
        if (step->kind == SV_STEP_MOVE) self->lives[registers[0]].next_move = index;
        for (uint32_t at = step->result_count; at < argument_count(step); at++)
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

static void find_loops(allocator *self) {
    const sv_program_block *blocks = SV_ROWS(sv_program_block, &self->program->blocks);
    for (uint32_t index = 0; index < self->step_count; index++) {
        const sv_step *step = &self->steps[index];
        for (uint32_t at = 0; sv_step_is(step, SV_HAS_TARGETS) && at < step->targets.count; at++) {
            uint32_t start = blocks[sv_targets_of(self->program, step)[at].block].first_step;
            if (start <= index) self->loop_ends[start] = index;
        }
    }
}

/* A value that was there before a loop must last through all its iterations. */
static void end_life(allocator *self, uint32_t index, uint32_t step) {
    lifetime *life = &self->lives[index];
    const uint32_t *loops = sv_items(&self->loops);
    for (uint32_t at = sv_length(&self->loops); at > 0 && loops[at - 1] > life->defined_at; at--)
        step = sv_max(step, self->loop_ends[loops[at - 1]]);
    life->last_read = SV_NONE;
    life->next_ending = self->endings[step];
    self->endings[step] = index;
}

static uint32_t home_of(allocator *self, uint32_t index, uint32_t step) {
    if (self->lives[index].stands_for != 0) index = self->lives[index].stands_for;
    lifetime *life = &self->lives[index];
    const sv_register *facts = &self->registers[index];
    bool is_fixed = facts->is_steady || facts->is_variable;
    if (life->home == 0) {
        life->defined_at = step;
        life->home = !is_fixed && self->free_homes.size > 0 ? sv_pop(&self->free_homes)
                                                            : ++self->program->register_count;
        if (facts->is_constant)
            sv_append(&self->program->constants,
                      &(sv_constant_register){life->home - 1, facts->value},
                      sizeof(sv_constant_register));
    }
    if (!is_fixed && life->last_read <= step) end_life(self, index, step);
    return life->home - 1;
}

static void assign_homes(allocator *self) {
    sv_program_block *blocks = SV_ROWS(sv_program_block, &self->program->blocks);
    uint32_t kept = 0, block = 0,
             block_count = SV_ROW_COUNT(sv_program_block, &self->program->blocks);
    home_of(self, SV_ZERO, 0);
    for (uint32_t index = 0; index < self->step_count; index++) {
        sv_step step = self->steps[index];
        if (block < block_count && blocks[block].first_step == index)
            blocks[block++].first_step = kept;
        while (self->loops.size > 0 &&
               self->loop_ends[sv_items(&self->loops)[sv_length(&self->loops) - 1]] < index)
            sv_pop(&self->loops);
        if (self->loop_ends[index] != 0) sv_push(&self->loops, index);
        for (uint32_t at = step.first;
             at < step.first + argument_count(&step) && !self->is_dropped[index]; at++)
            self->arguments[at] = home_of(self, self->arguments[at], index);
        if (!self->is_dropped[index]) self->steps[kept++] = step;
        for (uint32_t ended = self->endings[index]; ended != 0;
             ended = self->lives[ended].next_ending)
            sv_push(&self->free_homes, self->lives[ended].home);
    }
    self->program->steps.size = kept * sizeof(sv_step);
}

static void allocate(allocator *self) {
    for (uint32_t index = 0; index < self->step_count; index++)
        for (uint32_t at = self->steps[index].result_count;
             at < argument_count(&self->steps[index]); at++)
            self->lives[self->arguments[self->steps[index].first + at]].reads++;
    /* A variable's last reader may lie before the moves into it, which the next round then drops.
     */
    for (int round = 0; round < 2; round++) drop_unused(self);
    drop_copies(self);
    find_loops(self);
    assign_homes(self);
}

bool sv_allocate_registers(sv_translator *translator) {
    sv_program *program = translator->program;
    size_t steps = SV_ROW_COUNT(sv_step, &program->steps);
    allocator self = {
        .program = program,
        .registers = SV_ROWS(sv_register, &translator->registers),
        .steps = SV_ROWS(sv_step, &program->steps),
        .arguments = sv_items(&program->arguments),
        .step_count = (uint32_t)steps,
        .lives = calloc(SV_ROW_COUNT(sv_register, &translator->registers), sizeof(lifetime)),
        .endings = calloc(steps * 2, sizeof(uint32_t)),
        .is_dropped = calloc(steps, sizeof(bool))};
    bool ok = self.lives != NULL && self.endings != NULL && self.is_dropped != NULL;
    if (ok) {
        self.loop_ends = self.endings + steps;
        allocate(&self);
    }
    ok = ok && !self.loops.failed && !self.free_homes.failed && !program->constants.failed;
    free(self.lives);
    free(self.endings);
    free(self.is_dropped);
    sv_buffer_free(&self.loops);
    sv_buffer_free(&self.free_homes);
    return ok || sv_no_memory(translator->error);
}
