#include "blocks.h"

#include "walker.h"

typedef struct {
    sv_blocks *function;
    const sv_module *module;
    bool strict, failed;
    sv_error *error;
} linker;

static uint32_t find_block(linker *self, sv_instruction user, uint32_t label) {
    const sv_blocks *function = self->function;
    uint32_t number = sv_definition_number(self->module, label), low = 0, high = function->count;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (function->blocks[middle].first == number) return middle;
        if (function->blocks[middle].first < number) low = middle + 1;
        else high = middle;
    }
    if (self->strict && !self->failed)
        self->failed = !sv_fail_at(self->module, user.start, SV_BAD_MEANING, self->error,
                                   "%%%u isn't a block of this function", label);
    return SV_NONE;
}

static void link_successors(linker *self, sv_instruction branch) {
    sv_walker walker;
    sv_walk_begin(&walker, self->module, branch, self->error);
    for (sv_operand operand; !self->failed && sv_walk(&walker, &operand);) {
        if (operand.form == SV_FORM_UNKNOWN && self->strict && branch.opcode == SV_OpSwitch)
            self->failed = !sv_fail_at(self->module, branch.start, SV_BAD_MEANING, self->error,
                                       "the selector has no known integer type");
        /* Every id but the condition or the selector is a target. */
        if (operand.form != SV_FORM_ID || (operand.at == 1 && branch.opcode != SV_OpBranch))
            continue;
        uint32_t target = find_block(self, branch, operand.value);
        if (target != SV_NONE) sv_push(&self->function->edge_memory, target);
    }
    self->failed |= walker.failed;
}

static void link_block(linker *self, sv_block *block) {
    block->edges = sv_length(&self->function->edge_memory);
    for (uint32_t number = block->first; number < block->end; number++) {
        sv_instruction instruction = sv_instruction_at(self->module, number);
        uint32_t opcode = instruction.opcode;
        if (opcode == SV_OpLine || opcode == SV_OpNoLine || sv_is_extended(opcode)) continue;
        block->terminator = number;
        if (opcode == SV_OpLoopMerge || opcode == SV_OpSelectionMerge)
            block->merge =
                find_block(self, instruction, sv_word(instruction, SV_OpLoopMerge_MergeBlock));
        if (opcode == SV_OpLoopMerge)
            block->continue_target =
                find_block(self, instruction, sv_word(instruction, SV_OpLoopMerge_ContinueTarget));
    }
    sv_instruction last = sv_instruction_at(self->module, block->terminator);
    if (last.opcode == SV_OpBranch || last.opcode == SV_OpBranchConditional ||
        last.opcode == SV_OpSwitch)
        link_successors(self, last);
    block->edge_count = sv_length(&self->function->edge_memory) - block->edges;
}

bool sv_blocks_read(sv_blocks *function, const sv_module *module, uint32_t first, bool strict,
                    sv_error *error) {
    *function = (sv_blocks){0};
    uint32_t number = first;
    for (; number < module->count; number++) {
        uint32_t opcode = sv_instruction_at(module, number).opcode;
        if (opcode == SV_OpFunctionEnd && number > first) break;
        sv_block block = {number, 0, number, SV_NONE, SV_NONE, 0, 0};
        if (opcode == SV_OpLabel) sv_append(&function->block_memory, &block, sizeof block);
    }
    if (function->block_memory.failed) return sv_no_memory(error);
    function->end = number;
    function->blocks = (sv_block *)(void *)function->block_memory.data;
    function->count = (uint32_t)(function->block_memory.size / sizeof(sv_block));
    linker self = {function, module, strict, false, error};
    for (uint32_t at = 0; at < function->count && !self.failed; at++) {
        function->blocks[at].end =
            at + 1 < function->count ? function->blocks[at + 1].first : number;
        link_block(&self, &function->blocks[at]);
    }
    function->edges = sv_items(&function->edge_memory);
    return !self.failed && (!function->edge_memory.failed || sv_no_memory(error));
}

void sv_blocks_free(sv_blocks *function) {
    sv_buffer_free(&function->block_memory);
    sv_buffer_free(&function->edge_memory);
}
