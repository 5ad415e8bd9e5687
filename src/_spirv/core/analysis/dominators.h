/* The dominators and loop depths of a function's blocks. */
#ifndef SV_DOMINATORS_H
#define SV_DOMINATORS_H

#include "core/binary/blocks.h"

/* Ranks the blocks in a preorder of the dominator tree. `spans` gets two numbers for each: its
 * rank, or SV_NONE if it is unreachable, and how many blocks it dominates. */
bool sv_dominator_spans(uint32_t count, const uint32_t *dominators, uint32_t *spans,
                        sv_error *error);

SV_INLINE uint32_t sv_dominator_rank(const uint32_t *spans, uint32_t block) {
    return spans[(size_t)block * 2];
}

/* `b` is reachable. */
SV_INLINE bool sv_dominates(const uint32_t *spans, uint32_t a, uint32_t b) {
    return sv_dominator_rank(spans, b) - sv_dominator_rank(spans, a) < spans[(size_t)a * 2 + 1];
}

/* A copy of a function in which each header also has edges to its merge block and its continue
 * target, and has those first. It goes into an empty store. */
bool sv_add_structural_edges(const sv_blocks *function, sv_blocks *structured,
                             sv_block_store *store, sv_error *error);

/* Fills each block's immediate dominator, or SV_NONE for the entry and the unreachable, and the
 * number of loops that it is in, unless `loop_depths` is NULL. */
bool sv_blocks_analyse(const sv_blocks *function, uint32_t *dominators, uint32_t *loop_depths,
                       sv_error *error);

#endif
