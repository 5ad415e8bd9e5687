/* Finds the loops that could wait: they read shared memory, and branch on something that was read.
 */
#include "waiting.h"

/* A loop with only plain reads is seldom one that waits. */
enum { VISITS_BEFORE_POLLING = 2, VISITS_BEFORE_READING = 64 };

/* Counts for all blocks before one. */
typedef struct {
    uint32_t reads, polls, decisions;
} totals;

bool sv_is_poll(const sv_step *step) {
    if (step->kind == SV_STEP_ATOMIC) return step->atomic.action != SV_ATOMIC_STORE;
    return step->result_count > 0 && step->sharing.reach == SV_TO_DEVICE;
}

static bool is_read(const sv_step *step) {
    return step->kind == SV_STEP_LOAD || step->kind == SV_STEP_READ_TEXEL ||
           step->kind == SV_STEP_ATOMIC;
}

/* Right after the setup, only what is steady is uniform. NULL if the region isn't. */
static const sv_region *steady_region(const sv_batch *batch, uint32_t index) {
    return batch->states[index] & SV_IS_UNIFORM
               ? sv_region_at(batch->job, batch->uniforms[index][0])
               : NULL;
}

/* Follows what is read through a step, and counts the step. */
static void follow(const sv_batch *batch, const sv_step *step, bool *is_tainted, totals *counts) {
    const uint32_t *results = sv_items(&batch->program->arguments) + step->first;
    const uint32_t *operands = results + step->result_count;
    bool taints = step->kind == SV_STEP_MOVE && is_tainted[results[0]];
    for (uint32_t at = 0; at < step->operand_count; at++) taints |= is_tainted[operands[at]];
    if (is_read(step)) {
        const sv_region *region = steady_region(batch, operands[SV_REGION]);
        bool is_shared = region == NULL || sv_is_shared(batch->job, region);
        taints |= is_shared || region->kind == SV_REGION_PRIVATE;
        counts->reads += is_shared;
        counts->polls += is_shared && sv_is_poll(step);
    }
    counts->decisions += taints && sv_step_is(step, SV_HAS_TARGETS);
    for (uint32_t at = 0; at < step->result_count; at++) is_tainted[results[at]] = taints;
}

static void count_steps(const sv_batch *batch, bool *is_tainted, totals *before) {
    const sv_program *program = batch->program;
    for (uint32_t block = SV_ENTRY_BLOCK; block < sv_block_count(program); block++) {
        before[block + 1] = before[block];
        for (const sv_step *step = sv_step_at(batch, sv_block_at(program, block)->first_step);
             step <= sv_last_step(program, block); step++)
            follow(batch, step, is_tainted, &before[block + 1]);
    }
}

/* Fills the countdowns and the loop ends after them, and says whether there are any. Without
 * `before`, it only says whether the program has a loop. */
static bool mark_headers(const sv_program *program, const totals *before, uint32_t *countdowns) {
    bool has_any = false;
    for (uint32_t block = 0; block < sv_block_count(program); block++) {
        const sv_step *last = sv_last_step(program, block);
        for (uint32_t at = 0; sv_step_is(last, SV_HAS_TARGETS) && at < last->targets.count; at++) {
            uint32_t header = sv_targets_of(program, last)[at].block;
            if (header > block) continue;
            if (before == NULL) return true;
            totals start = before[header], end = before[block + 1];
            if (start.reads == end.reads || start.decisions == end.decisions) continue;
            countdowns[header] =
                start.polls < end.polls ? VISITS_BEFORE_POLLING : VISITS_BEFORE_READING;
            countdowns[sv_block_count(program) + header] = block;
            has_any = true;
        }
    }
    return has_any;
}

static bool list_registers(sv_schedule *schedule, const sv_batch *batch, bool *is_listed) {
    const sv_program *program = batch->program;
    schedule->is_steady = calloc(program->register_count, sizeof(bool));
    SV_TRY(schedule->is_steady != NULL);
    for (uint32_t index = 0; index < program->register_count; index++) {
        schedule->is_steady[index] = batch->states[index] & SV_IS_UNIFORM;
        is_listed[index] = false;
    }
    for (uint32_t at = 0; at < SV_ROW_COUNT(sv_step, &program->steps); at++) {
        if (sv_step_at(batch, at)->kind != SV_STEP_MOVE) continue;
        uint32_t index = sv_items(&program->arguments)[sv_step_at(batch, at)->first];
        if (!is_listed[index]) sv_push(&schedule->variables, index);
        is_listed[index] = true;
    }
    return !schedule->variables.failed;
}

bool sv_find_watched_loops(sv_schedule *schedule, const sv_batch *batch) {
    const sv_program *program = batch->program;
    if (!mark_headers(program, NULL, NULL)) return true;
    bool *is_tainted = calloc(program->register_count, sizeof *is_tainted);
    totals *before = calloc((size_t)sv_block_count(program) + 1, sizeof *before);
    uint32_t *countdowns = calloc(sv_block_count(program), 2 * sizeof *countdowns);
    bool ok = is_tainted != NULL && before != NULL && countdowns != NULL;
    /* A variable can carry what was read back to an earlier step, and from there to another. */
    for (int round = 0; ok && round < 3; round++) count_steps(batch, is_tainted, before);
    if (ok && mark_headers(program, before, countdowns)) {
        schedule->first_countdowns = countdowns;
        schedule->loop_ends = countdowns + sv_block_count(program);
        ok = list_registers(schedule, batch, is_tainted);
    } else {
        free(countdowns);
    }
    free(is_tainted);
    free(before);
    return ok;
}
