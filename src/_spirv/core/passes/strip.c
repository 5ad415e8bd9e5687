/* Removes what is only there for debuggers, or only for reflection. */
#include <stdlib.h>

#include "passes.h"
#include "core/analysis/shapes.h"
#include "core/analysis/source_lines.h"
#include "core/edit/notes.h"

typedef struct {
    sv_draft *draft;
    bool *doomed; /* by node */
} stripper;

static bool is_extension(sv_instruction instruction, const char *name) {
    return instruction.opcode == SV_OpExtension &&
           sv_string_is(instruction, SV_OpExtension_Name, name);
}

/* Only debug sets need the first, and only they have instructions that need the second. */
static bool is_debug_extension(sv_instruction instruction) {
    return is_extension(instruction, "SPV_KHR_non_semantic_info") ||
           is_extension(instruction, "SPV_KHR_relaxed_extended_instruction");
}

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
    if (!sv_is_id_decoration(instruction.opcode)) return false;
    uint32_t target = sv_draft_definition(self->draft, sv_word(instruction, SV_OpDecorate_Target));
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
        self.doomed[node] =
            sv_is_debug_data(module, instruction) || is_debug_extension(instruction);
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
        if (self.doomed[node]) sv_draft_discard(draft, node);
    free(self.doomed);
    return ok;
}

static bool is_reflection(sv_instruction instruction) {
    if (is_extension(instruction, "SPV_GOOGLE_hlsl_functionality1") ||
        is_extension(instruction, "SPV_GOOGLE_user_type"))
        return true;
    if (!sv_is_id_decoration(instruction.opcode) && !sv_is_member_decoration(instruction.opcode))
        return false;
    uint32_t decoration = sv_word(instruction, sv_is_id_decoration(instruction.opcode)
                                                   ? SV_OpDecorate_Decoration
                                                   : SV_OpMemberDecorate_Decoration);
    return decoration == SV_Decoration_UserSemantic || decoration == SV_Decoration_UserTypeGOOGLE ||
           decoration == SV_Decoration_CounterBuffer;
}

bool sv_draft_strip_reflection(sv_draft *draft, sv_error *error) {
    (void)error;
    uint32_t extension = SV_NONE;
    bool has_strings = false;
    for (uint32_t node = sv_draft_next(draft, draft->head);
         node != SV_NONE && sv_node_at(draft, node)->section <= SV_SECTION_ANNOTATIONS;
         node = sv_draft_next(draft, node)) {
        sv_instruction instruction = sv_draft_instruction(draft, node);
        if (is_reflection(instruction)) sv_draft_discard(draft, node);
        else if (is_extension(instruction, "SPV_GOOGLE_decorate_string")) extension = node;
        else
            has_strings |= instruction.opcode == SV_OpDecorateString ||
                           instruction.opcode == SV_OpMemberDecorateString;
    }
    if (extension != SV_NONE && !has_strings) sv_draft_discard(draft, extension);
    return true;
}
