/* A function's blocks in the order in which they run, and the loops that they form in it. */
#ifndef SV_ANALYSIS_BLOCK_ORDER_H
#define SV_ANALYSIS_BLOCK_ORDER_H

#include "context.h"

/* Every branch leads to a later place, but for a loop's way back. A construct's blocks come before
 * its continue target, and those before its merge block. */
typedef struct {
    sv_blocks function;
    uint32_t count;      /* of the blocks that have a place: those that the structure reaches */
    uint32_t *blocks;    /* by place */
    uint32_t *places;    /* by block, or SV_NONE */
    uint32_t *loop_ends; /* by place: the last place of the innermost loop around it, or SV_NONE */
} sv_block_order;

/* `first` is the number of an OpFunction. Free the order either way. */
bool sv_order_blocks(sv_block_order *order, sv_context *context, uint32_t first, sv_error *error);
void sv_block_order_free(sv_block_order *order);

#endif
