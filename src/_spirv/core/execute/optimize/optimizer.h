/* What becomes of a program once it is translated. No result or finding changes by any of it. */
#ifndef SV_EXECUTE_OPTIMIZE_OPTIMIZER_H
#define SV_EXECUTE_OPTIMIZE_OPTIMIZER_H

#include "core/execute/translate/translator.h"

/* Of one of the translation's registers. Places are indices of steps. */
typedef struct {
    uint32_t reads, defined_at, last_read;
    uint32_t next_move;  /* the first move into a variable after the step in hand */
    uint32_t stands_for; /* the variable that it is a needless copy of */
    uint32_t home;       /* its register in the program + 1 */
    uint32_t next_ending;
} sv_lifetime;

typedef struct {
    sv_program *program;
    const sv_register *registers;
    sv_step *steps;
    uint32_t *arguments, step_count;
    sv_lifetime *lives;
    bool *is_dropped; /* by step */
} sv_optimizer;

SV_INLINE uint32_t sv_argument_count(const sv_step *step) {
    return step->result_count + step->operand_count;
}

/* These run in this order. Those that give a bool give false for want of memory. */
/* Counts the reads, and drops the steps that nothing needs. */
void sv_drop_unused(sv_optimizer *self);
/* Makes one step of a product and the sum that alone uses it. */
void sv_fuse_products(sv_optimizer *self);
void sv_drop_copies(sv_optimizer *self);
/* Lets values share registers, so that a batch stays in the processor's cache. */
bool sv_assign_homes(sv_optimizer *self);
/* Tells each move which waiting lanes may still read its variable. */
bool sv_find_live_variables(sv_program *program);

#endif
