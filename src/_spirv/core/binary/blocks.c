#include "blocks.h"

#include "walker.h"

typedef struct {
    const sv_module *module;
    sv_blocks *function;
    sv_buffer *edges;
    uint32_t first_edge; /* the function's, in `edges` */
} linker;

static void note_fault(linker *self, sv_edge_fault fault) {
    sv_edge_fault *kept = &self->function->fault;
    if (kept->kind == SV_EDGES_WHOLE ||
        (fault.kind == SV_EDGES_MALFORMED_BRANCH && kept->kind != fault.kind))
        *kept = fault;
}

static uint32_t find_block(linker *self, uint32_t user, uint32_t label) {
    const sv_blocks *function = self->function;
    uint32_t number = sv_definition_number(self->module, label), low = 0, high = function->count;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (function->blocks[middle].first == number) return middle;
        if (function->blocks[middle].first < number) low = middle + 1;
        else high = middle;
    }
    note_fault(self, (sv_edge_fault){SV_EDGES_STRAY_TARGET, user, label});
    return SV_NONE;
}

static void link_successors(linker *self, uint32_t number, sv_instruction branch) {
    sv_walker walker;
    sv_error ignored;
    sv_walk_begin(&walker, self->module, branch, &ignored);
    for (sv_operand operand; sv_walk(&walker, &operand);) {
        if (operand.form == SV_FORM_UNKNOWN && branch.opcode == SV_OpSwitch)
            note_fault(self, (sv_edge_fault){SV_EDGES_UNTYPED_SELECTOR, number, 0});
        /* Every id but the condition or the selector is a target. */
        if (operand.form != SV_FORM_ID || (operand.at == 1 && branch.opcode != SV_OpBranch))
            continue;
        uint32_t target = find_block(self, number, operand.value);
        if (target != SV_NONE) sv_push(self->edges, target);
    }
    if (walker.failed) note_fault(self, (sv_edge_fault){SV_EDGES_MALFORMED_BRANCH, number, 0});
}

static void link_block(linker *self, sv_block *block) {
    block->edges = sv_length(self->edges) - self->first_edge;
    for (uint32_t number = block->first; number < block->end; number++) {
        sv_instruction instruction = sv_instruction_at(self->module, number);
        uint32_t opcode = instruction.opcode;
        if (opcode == SV_OpLine || opcode == SV_OpNoLine || sv_is_extended(opcode)) continue;
        block->terminator = number;
        if (opcode == SV_OpLoopMerge || opcode == SV_OpSelectionMerge)
            block->merge =
                find_block(self, number, sv_word(instruction, SV_OpLoopMerge_MergeBlock));
        if (opcode == SV_OpLoopMerge)
            block->continue_target =
                find_block(self, number, sv_word(instruction, SV_OpLoopMerge_ContinueTarget));
    }
    sv_instruction last = sv_instruction_at(self->module, block->terminator);
    if (last.opcode == SV_OpBranch || last.opcode == SV_OpBranchConditional ||
        last.opcode == SV_OpSwitch)
        link_successors(self, block->terminator, last);
    block->edge_count = sv_length(self->edges) - self->first_edge - block->edges;
}

/* Leaves the function's pointers to be set once the store has stopped growing. */
static void append_function(sv_blocks *function, sv_block_store *store, const sv_module *module,
                            uint32_t first) {
    uint32_t first_block = SV_ROW_COUNT(sv_block, &store->blocks), end = first;
    for (; end < module->count; end++) {
        uint32_t opcode = sv_instruction_at(module, end).opcode;
        if (opcode == SV_OpFunctionEnd && end > first) break;
        if (opcode == SV_OpLabel)
            sv_append(&store->blocks, &(sv_block){end, 0, end, SV_NONE, SV_NONE, 0, 0},
                      sizeof(sv_block));
    }
    uint32_t count = SV_ROW_COUNT(sv_block, &store->blocks) - first_block;
    *function = (sv_blocks){.count = count, .first = first, .end = end};
    if (count == 0) return;
    sv_block *blocks = SV_ROWS(sv_block, &store->blocks) + first_block;
    function->blocks = blocks;
    linker self = {module, function, &store->edges, sv_length(&store->edges)};
    for (uint32_t at = 0; at < count; at++) {
        blocks[at].end = at + 1 < count ? blocks[at + 1].first : end;
        link_block(&self, &blocks[at]);
    }
    function->edge_count = sv_length(&store->edges) - self.first_edge;
}

bool sv_block_store_view(const sv_block_store *store, sv_blocks *function, sv_error *error) {
    function->blocks = SV_ROWS(sv_block, &store->blocks);
    function->count = SV_ROW_COUNT(sv_block, &store->blocks);
    function->edges = sv_items(&store->edges);
    function->edge_count = sv_length(&store->edges);
    return !(store->blocks.failed || store->edges.failed) || sv_no_memory(error);
}

void sv_block_store_free(sv_block_store *store) {
    sv_buffer_free(&store->blocks);
    sv_buffer_free(&store->edges);
}

bool sv_blocks_read(sv_blocks *function, sv_block_store *store, const sv_module *module,
                    uint32_t first, sv_error *error) {
    append_function(function, store, module, first);
    return sv_block_store_view(store, function, error);
}

bool sv_functions_build(sv_functions *functions, const sv_module *module, sv_error *error) {
    sv_block_store *store = &functions->store;
    for (uint32_t number = 0; number < module->count; number++) {
        if (sv_instruction_at(module, number).opcode != SV_OpFunction) continue;
        sv_blocks function;
        append_function(&function, store, module, number);
        sv_append(&functions->rows, &function, sizeof function);
        number = function.end;
    }
    sv_blocks rest;
    SV_TRY(sv_block_store_view(store, &rest, error));
    for (uint32_t at = 0; at < SV_ROW_COUNT(sv_blocks, &functions->rows); at++) {
        sv_blocks *function = &SV_ROWS(sv_blocks, &functions->rows)[at];
        function->blocks = rest.blocks;
        function->edges = rest.edges;
        /* An empty store's pointers are null, and take no offset. */
        if (function->count > 0) rest.blocks += function->count;
        if (function->edge_count > 0) rest.edges += function->edge_count;
    }
    return !functions->rows.failed || sv_no_memory(error);
}

void sv_functions_free(sv_functions *functions) {
    sv_buffer_free(&functions->rows);
    sv_block_store_free(&functions->store);
}

const sv_blocks *sv_function_at(const sv_functions *functions, uint32_t number) {
    const sv_blocks *rows = SV_ROWS(sv_blocks, &functions->rows);
    for (uint32_t low = 0, high = SV_ROW_COUNT(sv_blocks, &functions->rows); low < high;) {
        uint32_t middle = low + (high - low) / 2;
        if (rows[middle].first == number) return &rows[middle];
        if (rows[middle].first < number) low = middle + 1;
        else high = middle;
    }
    return NULL;
}

static bool check_edges(const sv_module *module, sv_edge_fault fault, sv_error *error) {
    sv_instruction branch = sv_instruction_at(module, fault.number);
    switch (fault.kind) {
    case SV_EDGES_WHOLE: return true;
    case SV_EDGES_STRAY_TARGET:
        return sv_fail_at(module, branch.start, SV_BAD_MEANING, error,
                          "%%%u isn't a block of this function", fault.label);
    case SV_EDGES_UNTYPED_SELECTOR:
        return sv_fail_at(module, branch.start, SV_BAD_MEANING, error,
                          "the selector has no known integer type");
    default:
        SV_TRY(sv_check_operands(module, branch, error));
        return sv_fail(error, SV_BAD_MEANING, 0, "the buffer has changed since it was read");
    }
}

const sv_blocks *sv_whole_function_at(const sv_functions *functions, const sv_module *module,
                                      uint32_t number, sv_error *error) {
    const sv_blocks *function = sv_function_at(functions, number);
    if (function != NULL) return check_edges(module, function->fault, error) ? function : NULL;
    sv_fail_at(module, module->starts[number], SV_BAD_MEANING, error, "no function starts here");
    return NULL;
}
