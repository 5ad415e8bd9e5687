#include "optimizer.h"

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
    free(self.lives);
    free(self.is_dropped);
    return ok || sv_no_memory(translator->error);
}
