#include "first_uses.h"

#include "core/binary/walker.h"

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

bool sv_find_first_uses(const sv_module *module, sv_buffer *triples, sv_error *error) {
    const sv_grammar *grammar = module->grammar;
    first_uses self = {grammar, calloc((size_t)grammar->entries_count + 1, sizeof(bool)), triples,
                       0};
    if (self.seen == NULL) return sv_no_memory(error);
    sv_walker walker = {0};
    for (; self.number < module->count && !walker.failed; self.number++) {
        sv_instruction instruction = sv_instruction_at(module, self.number);
        note_use(&self, SV_KIND_OP, sv_opcode_entry(grammar, instruction.opcode));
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
    return !walker.failed && (!triples->failed || sv_no_memory(error));
}
