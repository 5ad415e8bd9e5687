/* Removes many instructions at once, in one walk. */
#include "passes.h"
#include "core/edit/notes.h"

typedef struct {
    const sv_module *module;
    const bool *doomed;
    uint32_t count;
} sweeper;

static bool is_doomed(void *context, uint32_t id) {
    const sweeper *self = context;
    uint32_t number = sv_definition_number(self->module, id);
    return number < self->count && self->doomed[number];
}

bool sv_draft_sweep(sv_draft *draft, const bool *doomed, uint32_t count, sv_error *error) {
    sweeper self = {&draft->writer.module, doomed, count};
    for (uint32_t number = 0; number < count; number++) {
        uint32_t node = sv_draft_node_of(draft, number);
        if (sv_node_at(draft, node)->number == SV_NONE) continue;
        sv_instruction instruction = sv_draft_instruction(draft, node);
        bool follows = sv_is_note(instruction.opcode) ||
                       sv_is_group_application(instruction.opcode) ||
                       sv_is_execution_mode(instruction.opcode) ||
                       instruction.opcode == SV_OpTypeForwardPointer;
        if (doomed[number] ||
            (follows && is_doomed(&self, sv_word(instruction, SV_OpDecorate_Target))))
            sv_draft_discard(draft, node);
        else if (instruction.opcode == SV_OpEntryPoint ||
                 sv_is_group_application(instruction.opcode))
            SV_TRY(sv_prune_list(draft, node, is_doomed, &self, error));
    }
    return true;
}
