/* The blocks of functions, and the edges between them. */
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

/* Why some edges are missing. */
typedef struct {
    enum {
        SV_EDGES_WHOLE,
        SV_EDGES_STRAY_TARGET, /* `label` isn't a block of the function */
        SV_EDGES_UNTYPED_SELECTOR,
        SV_EDGES_MALFORMED_BRANCH,
    } kind;
    uint32_t number, label;
} sv_edge_fault;

/* One function. It is a view of a store, and holds until that grows. */
typedef struct {
    const sv_block *blocks;
    const uint32_t *edges;
    uint32_t count, edge_count;
    uint32_t first,
        end; /* instruction numbers: `end` is its OpFunctionEnd, or the module's count */
    sv_edge_fault fault; /* the first one, unless a later branch is malformed */
} sv_blocks;

typedef struct {
    sv_buffer blocks, edges;
} sv_block_store;

/* Views a store that holds one function. Fails if the store ran out of memory. */
bool sv_block_store_view(const sv_block_store *store, sv_blocks *function, sv_error *error);
void sv_block_store_free(sv_block_store *store);

/* Reads from instruction `first` to the next OpFunctionEnd, into an empty store. Fails only for
 * want of memory. */
bool sv_blocks_read(sv_blocks *function, sv_block_store *store, const sv_module *module,
                    uint32_t first, sv_error *error);

/* All functions of a module. An OpFunction inside another starts none. */
typedef struct {
    sv_buffer rows; /* sv_blocks, in module order */
    sv_block_store store;
} sv_functions;

/* Start from zeros, and free it either way. Fails only for want of memory. */
bool sv_functions_build(sv_functions *functions, const sv_module *module, sv_error *error);
void sv_functions_free(sv_functions *functions);
/* The function that starts at an instruction, or NULL. */
const sv_blocks *sv_function_at(const sv_functions *functions, uint32_t number);
/* The same, but NULL with an error also if an edge is missing. */
const sv_blocks *sv_whole_function_at(const sv_functions *functions, const sv_module *module,
                                      uint32_t number, sv_error *error);

#endif
