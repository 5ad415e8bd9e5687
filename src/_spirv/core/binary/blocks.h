/* The blocks of one function, and the edges between them. */
#ifndef SV_BLOCKS_H
#define SV_BLOCKS_H

#include "reader.h"

/* Links to other blocks are indices, or SV_NONE. */
typedef struct {
    uint32_t first, end; /* instruction numbers: its label, and the next block's */
    uint32_t terminator; /* its last instruction that isn't debug information */
    uint32_t merge, continue_target;
    uint32_t edges, edge_count; /* its successors in operand order, repeats included */
} sv_block;

typedef struct {
    sv_block *blocks;
    uint32_t count;
    uint32_t end; /* the number of the OpFunctionEnd, or the module's count */
    const uint32_t *edges;
    sv_buffer block_memory, edge_memory;
} sv_blocks;

/* Reads from instruction `first` to the next OpFunctionEnd. A target that isn't a block of the
 * function is an error if `strict`, and otherwise dropped. */
bool sv_blocks_read(sv_blocks *function, const sv_module *module, uint32_t first, bool strict,
                    sv_error *error);
void sv_blocks_free(sv_blocks *function);

#endif
