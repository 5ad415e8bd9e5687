#include "optimizer.h"

/* Other lanes read a helper's values, and a loop may need them to end. */
static bool needs_helpers(const sv_program *program, const sv_step *step, uint32_t index) {
    for (uint32_t at = 0; sv_step_is(step, SV_HAS_TARGETS) && at < step->targets.count; at++)
        if (sv_block_at(program, sv_targets_of(program, step)[at].block)->first_step <= index)
            return true;
    return step->kind == SV_STEP_DERIVATIVE || step->kind == SV_STEP_BALLOT ||
           step->kind == SV_STEP_SHUFFLE || step->kind == SV_STEP_REDUCE;
}

static void find_last_step_for_helpers(sv_program *program) {
    for (uint32_t index = 0; index < SV_ROW_COUNT(sv_step, &program->steps); index++)
        if (needs_helpers(program, SV_ROWS(sv_step, &program->steps) + index, index))
            program->last_step_for_helpers = index;
}

bool sv_optimize(sv_translator *translator) {
    sv_program *program = translator->program;
    size_t steps = SV_ROW_COUNT(sv_step, &program->steps);
    sv_optimizer self = {
        .program = program,
        .registers = SV_ROWS(sv_register, &translator->registers),
        .steps = SV_ROWS(sv_step, &program->steps),
        .arguments = sv_items(&program->arguments),
        .step_count = (uint32_t)steps,
        .lives = calloc(SV_ROW_COUNT(sv_register, &translator->registers), sizeof(sv_lifetime)),
        .is_dropped = calloc(steps, sizeof(bool))};
    bool ok = self.lives != NULL && self.is_dropped != NULL;
    if (ok) {
        sv_drop_unused(&self);
        sv_fuse_products(&self);
        sv_drop_copies(&self);
        ok = sv_assign_homes(&self) && sv_find_live_variables(program);
    }
    if (ok) find_last_step_for_helpers(program);
    free(self.lives);
    free(self.is_dropped);
    return ok || sv_no_memory(translator->error);
}
