/* Removes names, sources, lines and non-semantic instructions from a draft. */
#include "passes.h"
#include "core/binary/walker.h"

static bool is_debug(const sv_module *module, sv_instruction instruction) {
    static const char extension[] = "SPV_KHR_non_semantic_info";
    size_t length = 0;
    const char *name = NULL;
    switch (instruction.opcode) {
    case SV_OpLine:
    case SV_OpNoLine: return true;
    case SV_OpExtInstImport:
        return sv_idmap_get(&module->imports, sv_word(instruction, 1)) & SV_IMPORT_DEBUG;
    case SV_OpExtInst:
    case SV_OpExtInstWithForwardRefsKHR:
        return sv_idmap_get(&module->imports, sv_word(instruction, 3)) & SV_IMPORT_DEBUG;
    case SV_OpExtension:
        name = sv_string_at(instruction, 1, &length);
        return name != NULL && length == sizeof extension - 1 &&
               memcmp(name, extension, length) == 0;
    default: break;
    }
    const sv_entry_row *entry = sv_opcode_entry(module->grammar, instruction.opcode);
    return entry != NULL && entry->section >= SV_SECTION_SOURCES &&
           entry->section <= SV_SECTION_PROCESSES;
}

typedef struct {
    sv_draft *draft;
    bool *doomed; /* by node */
} stripper;

/* A string stays if anything that stays refers to it, or might. */
static void keep_string(void *context, uint32_t at, uint32_t id, uint32_t form) {
    (void)at;
    stripper *self = context;
    if (form == SV_FORM_RESULT_ID ||
        sv_definition(&self->draft->writer.module, id).opcode != SV_OpString)
        return;
    uint32_t node = sv_draft_definition(self->draft, id);
    if (node != SV_NONE) self->doomed[node] = false;
}

static bool decorates_doomed(const stripper *self, sv_instruction instruction) {
    uint32_t opcode = instruction.opcode;
    if (opcode != SV_OpDecorate && opcode != SV_OpDecorateId && opcode != SV_OpDecorateString)
        return false;
    uint32_t target = sv_draft_definition(self->draft, sv_word(instruction, 1));
    return target != SV_NONE && self->doomed[target];
}

bool sv_draft_strip_debug(sv_draft *draft, sv_error *error) {
    const sv_module *module = &draft->writer.module;
    stripper self = {draft, calloc(sv_node_count(draft), sizeof(bool))};
    if (self.doomed == NULL) return sv_no_memory(error);
    bool ok = true, any_string = false;
    uint32_t first = sv_draft_next(draft, draft->head);
    for (uint32_t node = first; node != SV_NONE; node = sv_draft_next(draft, node)) {
        sv_instruction instruction = sv_draft_instruction(draft, node);
        self.doomed[node] = is_debug(module, instruction);
        any_string |= instruction.opcode == SV_OpString;
    }
    for (uint32_t node = first; ok && any_string && node != SV_NONE;
         node = sv_draft_next(draft, node))
        if (!self.doomed[node])
            ok = sv_visit_ids(module, sv_draft_instruction(draft, node), keep_string, &self, error);
    for (uint32_t node = first;
         ok && node != SV_NONE && sv_node_at(draft, node)->section <= SV_SECTION_ANNOTATIONS;
         node = sv_draft_next(draft, node))
        self.doomed[node] |= decorates_doomed(&self, sv_draft_instruction(draft, node));
    for (uint32_t node = 0; ok && node < sv_node_count(draft); node++)
        if (self.doomed[node]) sv_node_at(draft, node)->number = SV_NONE;
    free(self.doomed);
    return ok;
}
