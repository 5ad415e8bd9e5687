#include "printing_order.h"

#include "core/binary/blocks.h"

#define LEAVING 0x80000000u

typedef struct {
    uint32_t level;
    bool has_level, visited;
} mark;

static void reach(mark *marks, sv_buffer *stack, uint32_t block, uint32_t level) {
    if (block == SV_NONE) return;
    if (!marks[block].has_level) marks[block] = (mark){level, true, false};
    if (stack) sv_push(stack, block);
}

/* spirv-dis looks at a block's last two instructions only, so an OpLine there hides the rest. */
static sv_block as_spirv_dis_sees(const sv_module *module, sv_block block) {
    uint32_t second_last =
        block.end - block.first > 2 ? sv_instruction_at(module, block.end - 2).opcode : SV_NONE;
    if (second_last != SV_OpLoopMerge && second_last != SV_OpSelectionMerge)
        block.merge = block.continue_target = SV_NONE;
    if (block.terminator != block.end - 1) block.edge_count = 0;
    return block;
}

/* A depth-first search in which a merge block finishes first, and so is printed last. */
static void search(const sv_module *module, const sv_blocks *function, mark *marks,
                   sv_buffer *stack, sv_buffer *finished) {
    reach(marks, stack, 0, 0);
    while (stack->size > 0) {
        uint32_t index = sv_pop(stack);
        if (index & LEAVING) sv_push(finished, index & ~LEAVING);
        if ((index & LEAVING) || marks[index].visited) continue;
        marks[index].visited = true;
        sv_push(stack, index | LEAVING);
        sv_block block = as_spirv_dis_sees(module, function->blocks[index]);
        uint32_t level = marks[index].level;
        reach(marks, NULL, block.merge, level);
        reach(marks, NULL, block.continue_target, level + 1);
        bool straight = block.merge == SV_NONE &&
                        sv_instruction_at(module, block.terminator).opcode == SV_OpBranch;
        for (uint32_t edge = 0; edge < block.edge_count; edge++)
            reach(marks, stack, function->edges[block.edges + edge], straight ? level : level + 2);
        reach(marks, stack, block.continue_target, 0);
        reach(marks, stack, block.merge, 0);
    }
}

static void place(sv_buffer *out, const sv_blocks *function, const mark *marks, uint32_t index) {
    sv_placed_block placed = {function->blocks[index].first, function->blocks[index].end,
                              marks[index].level};
    sv_append(out, &placed, sizeof placed);
}

bool sv_order_for_printing(const sv_module *module, uint32_t *number, bool reorder, sv_buffer *out,
                           sv_error *error) {
    sv_blocks function;
    sv_block_store store = {0};
    sv_buffer stack = {0}, finished = {0};
    bool ok = sv_blocks_read(&function, &store, module, *number, error);
    mark *marks = ok ? calloc((size_t)function.count + 1, sizeof *marks) : NULL;
    if (marks != NULL && function.count > 0) {
        search(module, &function, marks, &stack, &finished);
        while (reorder && finished.size > 0) place(out, &function, marks, sv_pop(&finished));
        for (uint32_t index = 0; index < function.count; index++)
            if (!reorder || !marks[index].visited) place(out, &function, marks, index);
    }
    *number = function.end;
    if (ok && (marks == NULL || stack.failed || finished.failed || out->failed))
        ok = sv_no_memory(error);
    free(marks);
    sv_buffer_free(&stack);
    sv_buffer_free(&finished);
    sv_block_store_free(&store);
    return ok;
}
