/* The dominators and loop depths of a function's blocks. */
#ifndef SV_DOMINATORS_H
#define SV_DOMINATORS_H

#include "core/binary/blocks.h"

/* Fills each block's immediate dominator, or SV_NONE for the entry and the unreachable, and the
 * number of loops that it is in. */
bool sv_blocks_analyse(const sv_blocks *function, uint32_t *dominators, uint32_t *loop_depths,
                       sv_error *error);

#endif
