#include "block_order.h"

#include <stdlib.h>

#include "dominators.h"

/* Reverse postorder. What a block reaches first comes last, so the structural edges go first. */
static void place_blocks(sv_block_order *order, const sv_blocks *structured, uint32_t *stack) {
    uint32_t *next_edge = order->loop_ends, height = 1, total = structured->count;
    memset(order->places, 0xFF, total * sizeof *order->places);
    stack[0] = order->places[0] = 0;
    while (height > 0) {
        uint32_t index = stack[height - 1];
        const sv_block *block = &structured->blocks[index];
        if (next_edge[index] == block->edge_count) {
            order->blocks[total - ++order->count] = index;
            height--;
            continue;
        }
        uint32_t target = structured->edges[block->edges + next_edge[index]++];
        if (order->places[target] != SV_NONE) continue;
        order->places[target] = 0;
        stack[height++] = target;
    }
    memmove(order->blocks, order->blocks + total - order->count,
            order->count * sizeof *order->blocks);
    for (uint32_t place = 0; place < order->count; place++)
        order->places[order->blocks[place]] = place;
}

static void find_loops(sv_block_order *order, uint32_t *stack) {
    memset(order->loop_ends, 0xFF, order->count * sizeof *order->loop_ends);
    for (uint32_t place = 0; place < order->count; place++) {
        const sv_block *block = &order->function.blocks[order->blocks[place]];
        for (uint32_t at = 0; at < block->edge_count; at++) {
            uint32_t target = order->places[order->function.edges[block->edges + at]];
            if (target <= place) order->loop_ends[target] = place;
        }
    }
    for (uint32_t place = 0, height = 0; place < order->count; place++) {
        while (height > 0 && stack[height - 1] < place) height--;
        if (order->loop_ends[place] != SV_NONE) stack[height++] = order->loop_ends[place];
        if (height > 0) order->loop_ends[place] = stack[height - 1];
    }
}

bool sv_order_blocks(sv_block_order *order, sv_context *context, uint32_t first, sv_error *error) {
    *order = (sv_block_order){0};
    const sv_blocks *function = sv_context_blocks(context, first, error);
    SV_TRY(function != NULL);
    order->function = *function;
    size_t count = order->function.count;
    if (count == 0) return true;
    order->blocks = calloc(count * 4, sizeof *order->blocks);
    if (order->blocks == NULL) return sv_no_memory(error);
    order->places = order->blocks + count;
    order->loop_ends = order->places + count;
    sv_blocks structured;
    sv_block_store store = {0};
    bool ok = sv_add_structural_edges(&order->function, &structured, &store, error);
    if (ok) {
        place_blocks(order, &structured, order->loop_ends + count);
        find_loops(order, order->loop_ends + count);
    }
    sv_block_store_free(&store);
    return ok;
}

void sv_block_order_free(sv_block_order *order) { free(order->blocks); }
