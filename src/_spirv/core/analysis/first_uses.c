#include "first_uses.h"

#include "core/binary/walker.h"

#include "selection.h"
#include "shapes.h"

typedef struct {
    const sv_grammar *grammar;
    bool *seen; /* by entry */
    sv_buffer *triples;
    uint32_t number;
} first_uses;

static void note_use(first_uses *self, uint32_t kind, const sv_entry_row *entry) {
    if (entry == NULL || self->seen[entry - self->grammar->entries]) return;
    self->seen[entry - self->grammar->entries] = true;
    const uint32_t triple[] = {kind, entry->value, self->number};
    sv_append(self->triples, triple, sizeof triple);
}

/* Whether any entry point's code uses what a BuiltIn decoration describes. */
static bool is_used(const sv_selection *usage, sv_instruction decoration) {
    uint32_t target = sv_word(decoration, SV_OpDecorate_Target);
    if (!sv_is_member_decoration(decoration.opcode)) return sv_usage_of(usage, target) != SV_NONE;
    for (uint32_t at = 0; at < sv_length(&usage->roots); at++) {
        uint32_t node = sv_usage_of(usage, sv_items(&usage->roots)[at]);
        if (sv_usage_node_at(usage->usage, node)->type == target &&
            sv_usage_of_member(usage, node, sv_word(decoration, SV_OpMemberDecorate_Member)) !=
                SV_NONE)
            return true;
    }
    return false;
}

static bool select_all(sv_selection *usage, sv_context *context, sv_error *error) {
    SV_TRY(sv_selection_init(usage, context, error));
    const sv_module *module = usage->usage->module;
    for (uint32_t number = 0; number < module->count; number++)
        if (sv_instruction_at(module, number).opcode == SV_OpEntryPoint)
            SV_TRY(sv_select(usage, sv_instruction_at(module, number), error));
    return true;
}

static bool is_optional_built_in(sv_instruction own) {
    uint32_t at =
        own.opcode == SV_OpDecorate ? SV_OpDecorate_Decoration : SV_OpMemberDecorate_Decoration;
    return (own.opcode == SV_OpDecorate || own.opcode == SV_OpMemberDecorate) &&
           sv_word(own, at) == SV_Decoration_BuiltIn &&
           sv_needs_capability_only_if_used(sv_word(own, at + 1));
}

bool sv_find_first_uses(sv_context *context, sv_buffer *triples, sv_error *error) {
    const sv_module *module = sv_context_module(context, error);
    SV_TRY(module != NULL);
    const sv_grammar *grammar = module->grammar;
    first_uses self = {grammar, calloc((size_t)grammar->entries_count + 1, sizeof(bool)), triples,
                       0};
    if (self.seen == NULL) return sv_no_memory(error);
    sv_walker walker = {0};
    sv_selection usage = {0};
    uint32_t checks_left = 64; /* each takes a look at all variables */
    for (; self.number < module->count && !walker.failed; self.number++) {
        sv_instruction instruction = sv_instruction_at(module, self.number);
        note_use(&self, SV_KIND_OP, sv_opcode_entry(grammar, instruction.opcode));
        if (is_optional_built_in(instruction) && checks_left > 0) {
            checks_left--;
            walker.failed = usage.usage == NULL && !select_all(&usage, context, error);
            if (walker.failed || !is_used(&usage, instruction)) continue;
        }
        sv_walk_begin(&walker, module, instruction, error);
        for (sv_operand operand; sv_walk(&walker, &operand);) {
            uint32_t form = operand.form;
            if (form == SV_FORM_VALUE_ENUM || form == SV_FORM_EXT_OPCODE ||
                form == SV_FORM_SPEC_OPCODE)
                note_use(&self, operand.kind, operand.entry);
            for (uint32_t mask = form == SV_FORM_BIT_ENUM ? operand.value : 0; mask != 0;
                 mask &= mask - 1)
                note_use(&self, operand.kind,
                         sv_find_value(grammar, operand.kind, mask & (0 - mask)));
        }
    }
    free(self.seen);
    sv_selection_free(&usage);
    return !walker.failed && (!triples->failed || sv_no_memory(error));
}
