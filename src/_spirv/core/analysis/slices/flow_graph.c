#include "flow_graph.h"

#include <stdlib.h>

#include "core/analysis/dominators.h"

/* For each block of a function, on average. */
#define MAX_CONTROLLERS 32u

void sv_add_link(sv_flow_graph *graph, uint32_t *list, uint32_t value) {
    sv_append(&graph->links, &(sv_link){value, *list}, sizeof(sv_link));
    if (!graph->links.failed) *list = SV_ROW_COUNT(sv_link, &graph->links);
}

/* Block 0 stands for the function's end, and the others follow it. */
static void reverse(const sv_flow_graph *graph, const sv_blocks *function, uint32_t base,
                    sv_block_store *reversed) {
    for (uint32_t at = 0; at <= function->count; at++) {
        sv_block block = {
            .merge = SV_NONE, .continue_target = SV_NONE, .edges = sv_length(&reversed->edges)};
        for (uint32_t other = 0; at == 0 && other < function->count; other++)
            if (function->blocks[other].edge_count == 0) sv_push(&reversed->edges, other + 1);
        SV_EACH_LINK(before, graph,
                     at ? SV_ROWS(sv_flow_block, &graph->blocks)[base + at - 1].predecessors : 0)
            sv_push(&reversed->edges, before.value - base + 1);
        block.edge_count = sv_length(&reversed->edges) - block.edges;
        sv_append(&reversed->blocks, &block, sizeof block);
    }
}

/* A branch controls the blocks from each of its targets up to its own post-dominator. */
static bool link_controllers(sv_flow_graph *graph, const sv_blocks *function, uint32_t base,
                             const uint32_t *post_dominators) {
    uint64_t budget = (uint64_t)function->count * MAX_CONTROLLERS;
    for (uint32_t at = 0; at < function->count; at++) {
        const sv_block *block = &function->blocks[at];
        if (post_dominators[at + 1] == SV_NONE) return false;
        for (uint32_t edge = 0; block->edge_count > 1 && edge < block->edge_count; edge++) {
            for (uint32_t next = function->edges[block->edges + edge] + 1;
                 next != post_dominators[at + 1]; next = post_dominators[next]) {
                if (next - 1 >= function->count || budget-- == 0) return false;
                sv_add_link(graph,
                            &SV_ROWS(sv_flow_block, &graph->blocks)[base + next - 1].controllers,
                            base + at);
            }
        }
    }
    return true;
}

static bool add_function(sv_flow_graph *graph, const sv_module *module, const sv_blocks *function,
                         sv_error *error) {
    uint32_t first = function->first, base = SV_ROW_COUNT(sv_flow_block, &graph->blocks);
    for (uint32_t at = 0; at < function->count; at++) {
        const sv_block *block = &function->blocks[at];
        sv_append(&graph->blocks, &(sv_flow_block){block->first, block->terminator, first, 0, 0},
                  sizeof(sv_flow_block));
        for (uint32_t number = at ? block->first : first; number < block->end; number++)
            graph->facts[number].block = base + at + 1;
        if (block->edge_count > 1)
            sv_add_link(graph, &graph->facts[first].branches, block->terminator);
        if (sv_is_return(sv_instruction_at(module, block->terminator).opcode))
            sv_add_link(graph, &graph->facts[first].returns, block->terminator);
    }
    if (graph->blocks.failed) return sv_no_memory(error);
    for (uint32_t at = 0; at < function->count; at++)
        for (uint32_t edge = 0; edge < function->blocks[at].edge_count; edge++)
            sv_add_link(
                graph,
                &SV_ROWS(sv_flow_block,
                         &graph->blocks)[base + function->edges[function->blocks[at].edges + edge]]
                     .predecessors,
                base + at);
    if (graph->facts[first].branches == 0) return true;
    sv_blocks reversed;
    sv_block_store store = {0};
    reverse(graph, function, base, &store);
    uint32_t *dominators = calloc((size_t)function->count + 1, sizeof *dominators);
    bool ok = (dominators != NULL || sv_no_memory(error)) &&
              sv_block_store_view(&store, &reversed, error) &&
              sv_blocks_analyse(&reversed, dominators, NULL, error);
    graph->facts[first].is_tangled = ok && !link_controllers(graph, function, base, dominators);
    sv_block_store_free(&store);
    free(dominators);
    return ok;
}

bool sv_flow_graph_build(sv_flow_graph *graph, sv_context *context, sv_error *error) {
    *graph = (sv_flow_graph){0};
    const sv_module *module = sv_context_module(context, error);
    SV_TRY(module != NULL);
    graph->facts = calloc((size_t)module->count + 1, sizeof *graph->facts);
    if (graph->facts == NULL) return sv_no_memory(error);
    for (uint32_t number = 0, end = 0; number < module->count; number++) {
        sv_instruction instruction = sv_instruction_at(module, number);
        uint32_t callee =
            instruction.opcode == SV_OpFunctionCall
                ? sv_definition_number(module, sv_word(instruction, SV_OpFunctionCall_Function))
                : SV_NONE;
        if (callee != SV_NONE && graph->facts[number].block != 0)
            sv_add_link(graph, &graph->facts[callee].calls, number);
        if (instruction.opcode != SV_OpFunction || number < end) continue;
        const sv_blocks *function = sv_context_blocks(context, number, error);
        SV_TRY(function != NULL && add_function(graph, module, function, error));
        end = function->end;
    }
    return !graph->links.failed || sv_no_memory(error);
}

void sv_flow_graph_free(sv_flow_graph *graph) {
    sv_buffer_free(&graph->blocks);
    sv_buffer_free(&graph->links);
    free(graph->facts);
}
