/* A move must leave a variable as it is in the lanes that wait, but only if they may yet read it.
 * This finds the last block at whose start each variable is live, for 64 variables at a time. */
#include "optimizer.h"

/* Past this many visits of steps and blocks, the other variables count as live everywhere. */
#define MAX_WORK ((uint64_t)1 << 24)

/* With a bit for each variable. */
typedef struct {
    uint64_t live_at_start, written;
} block_facts;

typedef struct {
    const sv_program *program;
    uint32_t *numbers;     /* by register: its number among the variables + 1, or zero */
    uint32_t *last_blocks; /* by such a number */
    block_facts *blocks;
    uint32_t first; /* the number of the lowest bit */
    uint64_t work;
} finder;

static uint64_t bit_of(const finder *self, uint32_t index) {
    uint32_t place = self->numbers[index] - 1 - self->first;
    return place < 64 ? (uint64_t)1 << place : 0;
}

static void read_blocks(finder *self) {
    const sv_program *program = self->program;
    const sv_step *step = SV_ROWS(sv_step, &program->steps);
    for (uint32_t block = 0; block < sv_block_count(program); block++) {
        block_facts facts = {0};
        for (const sv_step *last = sv_last_step(program, block); step <= last; step++) {
            const uint32_t *registers = sv_items(&program->arguments) + step->first;
            for (uint32_t at = step->result_count; at < sv_argument_count(step); at++)
                facts.live_at_start |= bit_of(self, registers[at]) & ~facts.written;
            if (step->kind == SV_STEP_MOVE) facts.written |= bit_of(self, registers[0]);
        }
        self->blocks[block] = facts;
    }
    self->work += sv_length(&program->arguments);
}

/* True if anything has changed. */
static bool spread_backward(finder *self) {
    const sv_program *program = self->program;
    uint64_t news = 0;
    for (uint32_t block = sv_block_count(program); block-- > 0;) {
        const sv_step *last = sv_last_step(program, block);
        block_facts *facts = &self->blocks[block];
        uint64_t live = 0;
        for (uint32_t at = 0; sv_step_is(last, SV_HAS_TARGETS) && at < last->targets.count; at++)
            live |= self->blocks[sv_targets_of(program, last)[at].block].live_at_start;
        news |= live & ~facts->written & ~facts->live_at_start;
        facts->live_at_start |= live & ~facts->written;
    }
    self->work += sv_block_count(program) + SV_ROW_COUNT(sv_target, &program->targets);
    return news != 0;
}

static void note_last_blocks(finder *self) {
    uint64_t seen = 0;
    for (uint32_t block = sv_block_count(self->program); block-- > 0;) {
        uint64_t news = self->blocks[block].live_at_start & ~seen;
        seen |= news;
        for (uint32_t number = self->first; news != 0; number++, news >>= 1)
            if (news & 1) self->last_blocks[number] = block;
    }
}

static void find(finder *self, sv_step *steps, const sv_step *end) {
    const uint32_t *arguments = sv_items(&self->program->arguments);
    uint32_t count = 0;
    for (const sv_step *step = steps; step < end; step++)
        if (step->kind == SV_STEP_MOVE && self->numbers[arguments[step->first]] == 0)
            self->numbers[arguments[step->first]] = ++count;
    for (; self->first < count; self->first += 64) {
        read_blocks(self);
        while (self->work < MAX_WORK && spread_backward(self)) continue;
        if (self->work >= MAX_WORK) break;
        note_last_blocks(self);
    }
    for (sv_step *step = steps; step < end; step++) {
        if (step->kind != SV_STEP_MOVE) continue;
        uint32_t number = self->numbers[arguments[step->first]] - 1;
        step->move.last_live_block =
            number < self->first ? self->last_blocks[number] : sv_block_count(self->program);
    }
}

bool sv_find_live_variables(sv_program *program) {
    sv_step *steps = SV_ROWS(sv_step, &program->steps);
    finder self = {.program = program,
                   .numbers = calloc(program->register_count, 2 * sizeof(uint32_t)),
                   .blocks = calloc(sv_block_count(program), sizeof(block_facts))};
    bool ok = self.numbers != NULL && self.blocks != NULL;
    if (ok) {
        self.last_blocks = self.numbers + program->register_count;
        find(&self, steps, steps + SV_ROW_COUNT(sv_step, &program->steps));
    }
    free(self.numbers);
    free(self.blocks);
    return ok;
}
