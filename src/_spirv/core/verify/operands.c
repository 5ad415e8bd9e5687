/* That operands are whole, and that ids are defined once, before they are used. */
#include "verifier.h"

#include "core/binary/walker.h"

SV_INLINE bool check_result(sv_verifier *self, uint32_t id) {
    uint32_t bound = sv_load(self->module->bytes, SV_HEADER_BOUND);
    if (id == 0 || id >= bound)
        return sv_report(self, "ids", "%%%u isn't between 1 and the header's bound, %u", id, bound);
    return sv_definition_number(self->module, id) == self->number ||
           sv_report(self, "ids", "%%%u is already defined", id);
}

static bool may_refer_ahead(const sv_verifier *self, uint32_t at, uint32_t id) {
    uint32_t opcode = self->instruction.opcode, target = sv_opcode_of(self, id);
    if (opcode == SV_OpTypeForwardPointer || opcode == SV_OpExtInstWithForwardRefsKHR ||
        opcode == SV_OpGraphEntryPointARM)
        return true;
    if (opcode == SV_OpPhi) return at != SV_OpPhi_ResultType;
    if (target == SV_OpLabel || target == SV_OpFunction) return true;
    if (self->entry->section == SV_SECTION_GLOBALS && sv_idmap_get(&self->forward_pointers, id))
        return true;
    uint32_t import = opcode == SV_OpExtInst ? sv_idmap_get(&self->module->imports,
                                                            sv_operand_word(self, SV_OpExtInst_Set))
                                             : 0;
    return (import & SV_IMPORT_DEBUG) && !(import & SV_IMPORT_NON_SEMANTIC);
}

/* What only debug instructions and annotations may refer to. */
SV_INLINE bool is_no_operand(const sv_verifier *self, uint32_t definition) {
    if (!sv_is_extended(sv_opcode_at(self, definition))) return false;
    sv_instruction used = sv_instruction_at(self->module, definition);
    return !sv_is_extended(self->instruction.opcode) &&
           sv_idmap_get(&self->module->imports, sv_word(used, SV_OpExtInst_Set)) &
               SV_IMPORT_NON_SEMANTIC;
}

SV_INLINE bool check_use(sv_verifier *self, uint32_t at, uint32_t id) {
    uint32_t definition = sv_definition_number(self->module, id);
    if (SV_UNLIKELY(definition == SV_NONE))
        return !self->has_unknown && sv_report(self, "ids", "%%%u is not defined", id);
    bool is_preamble = self->entry->section < SV_SECTION_GLOBALS;
    if (is_preamble && self->instruction.opcode != SV_OpSource) return true;
    if (SV_UNLIKELY(definition >= self->number) && (is_preamble || !may_refer_ahead(self, at, id)))
        return sv_report(self, "ids", "%%%u is used before it is defined", id);
    sv_place home = self->places[definition], here = self->places[self->number];
    if (home.function == SV_NONE || home.function == definition || is_preamble) return true;
    if (home.function != here.function &&
        (here.function != SV_NONE || !sv_is_extended(self->instruction.opcode)))
        return sv_report(self, "dominance", "%%%u belongs to another function", id);
    if (is_no_operand(self, definition))
        return sv_report(self, "ids", "%%%u is non-semantic, so nothing may compute with it", id);
    if (home.block != here.block && self->instruction.opcode != SV_OpPhi &&
        here.function != SV_NONE)
        sv_check_dominance(self, id, definition, here.block);
    return true;
}

SV_INLINE bool check_id(sv_verifier *self, uint32_t at, uint32_t id, uint32_t result) {
    if (at == result) return check_result(self, id);
    SV_TRY(check_use(self, at, id));
    return at > result || sv_is_type(self, id) ||
           sv_report(self, "types", "its result type %%%u isn't a type", id);
}

/* These two say whether the grammar knows the value. */
SV_INLINE bool check_enumerant(sv_verifier *self, uint32_t kind, const sv_entry_row *entry) {
    if (entry != NULL) sv_check_availability(self, kind, entry);
    return entry != NULL;
}

static bool check_mask(sv_verifier *self, uint32_t kind, uint32_t mask) {
    bool is_known = true;
    for (; mask != 0; mask &= mask - 1)
        is_known &=
            check_enumerant(self, kind, sv_find_value(self->grammar, kind, mask & (0 - mask)));
    return is_known;
}

/* A set that isn't defined has been reported as such. */
static bool check_set(sv_verifier *self) {
    uint32_t set = sv_operand_word(self, SV_OpExtInst_Set);
    return sv_idmap_get(&self->module->imports, set) != 0 ||
           (sv_definition_number(self->module, set) != SV_NONE &&
            sv_report(self, "ids", "%%%u isn't an imported set", set));
}

/* The operands after the leading ids, if they are numbers and then at most an enumerant, a
 * constant's word or a string. That is so of most names, decorations and constants. False if it
 * takes a walk to tell. */
SV_INLINE bool check_usual_operands(sv_verifier *self, uint32_t skipped) {
    const sv_entry_row *entry = self->entry;
    const sv_operand_row *rows = &self->grammar->operands[entry->operands];
    uint32_t words = self->instruction.count - 1, kind;
    skipped = sv_skip_integers(self->grammar, entry, self->instruction, skipped);
    if (skipped >= entry->operand_count) return skipped == words;
    bool is_last = skipped + 1 == entry->operand_count;
    if (skipped == words) return is_last && rows[skipped].quantifier != SV_QUANTIFIER_ONE;
    if (rows[skipped].form == SV_FORM_NUMBER)
        return is_last && skipped + 1 == words &&
               sv_type_format(self->module, sv_result_type(self), SV_NONE).width <= 32;
    size_t length = 0;
    if (rows[skipped].form == SV_FORM_STRING)
        return is_last && sv_string_at(self->instruction, skipped + 1, &length) != NULL &&
               skipped + 1 + length / 4 == words;
    const sv_entry_row *closing =
        sv_closing_enumerant(self->grammar, entry, self->instruction, skipped, &kind);
    if (closing != NULL && (closing->value != 0 || rows[skipped].form == SV_FORM_VALUE_ENUM))
        sv_check_availability(self, kind, closing);
    return closing != NULL;
}

/* Where each word has one meaning, as in a pointer's type. */
SV_NOINLINE bool check_fixed_operands(sv_verifier *self, uint32_t leading_ids) {
    bool ok = true;
    for (uint32_t at = leading_ids + 1; at < self->instruction.count; at++) {
        const sv_operand_row *row = &self->grammar->operands[self->entry->operands + at - 1];
        uint32_t word = sv_operand_word(self, at);
        if (row->form <= SV_FORM_ID) ok &= check_id(self, at, word, self->entry->result_word);
        else if (row->form == SV_FORM_BIT_ENUM) ok &= check_mask(self, row->kind, word);
        else if (row->form == SV_FORM_VALUE_ENUM)
            ok &= check_enumerant(self, row->kind, sv_find_value(self->grammar, row->kind, word));
    }
    return ok;
}

SV_NOINLINE bool walk_operands(sv_verifier *self, uint32_t leading_ids) {
    sv_error fault;
    sv_walker walker;
    bool ok = true;
    sv_walk_begin(&walker, self->module, self->instruction, &fault);
    sv_walk_skip(&walker, leading_ids);
    for (sv_operand operand; sv_walk(&walker, &operand);) {
        uint32_t form = operand.form;
        bool is_surplus = form == SV_FORM_UNKNOWN && ok &&
                          !sv_is_extended(self->instruction.opcode) &&
                          self->instruction.opcode != SV_OpSwitch;
        if (is_surplus) return sv_report(self, "operands", "it has too many operands");
        if (form == SV_FORM_UNKNOWN) return self->instruction.opcode == SV_OpSwitch;
        if (form == SV_FORM_EXT_OPCODE) SV_TRY(check_set(self));
        ok &= operand.known || form == SV_FORM_EXT_OPCODE;
        if (form <= SV_FORM_ID)
            ok &= check_id(self, operand.at, operand.value, sv_entry_result_word(self->entry));
        else if (form == SV_FORM_BIT_ENUM) check_mask(self, operand.kind, operand.value);
        else if (form == SV_FORM_VALUE_ENUM || form == SV_FORM_EXT_OPCODE)
            check_enumerant(self, operand.kind, operand.entry);
    }
    if (!walker.failed) return ok;
    const char *cause = strstr(fault.message, "): ");
    return sv_report(self, "operands", "%s", cause ? cause + 3 : fault.message);
}

bool sv_check_ids(sv_verifier *self) {
    const sv_instruction instruction = self->instruction;
    bool ok = true, has_only_ids = sv_has_only_ids(self->entry, instruction.count);
    uint32_t result = sv_entry_result_word(self->entry);
    uint32_t leading =
        has_only_ids ? instruction.count - 1 : sv_leading_ids(self->entry, instruction);
    for (uint32_t at = 1; at <= leading; at++)
        ok &= check_id(self, at, sv_load(instruction.bytes, at), result);
    if (has_only_ids) return ok;
    if (instruction.count == self->entry->fixed_words)
        return check_fixed_operands(self, leading) && ok;
    if (check_usual_operands(self, leading)) return ok;
    return walk_operands(self, leading) && ok;
}
