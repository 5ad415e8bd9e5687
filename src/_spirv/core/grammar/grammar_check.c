/* The check that stands between tables built at run time and the core. */
#include "grammar.h"

static bool in_range(uint32_t first, uint32_t count, uint32_t total) {
    return first <= total && count <= total - first;
}

static bool is_string(const sv_grammar *g, uint32_t offset) {
    return offset < g->strings_count - SV_STRING_PADDING;
}

static bool is_name(const sv_grammar *g, uint32_t offset, uint32_t length) {
    return is_string(g, offset) && length > 0 && length <= SV_MAX_GRAMMAR_NAME &&
           strlen(sv_string(g, offset)) == length;
}

static bool kind_is_sound(const sv_grammar *g, const sv_kind_row *kind) {
    if (!is_string(g, kind->name) || !is_string(g, kind->import_name) ||
        !in_range(kind->entries, kind->entry_count, g->entries_count) ||
        !in_range(kind->names, kind->name_count, g->names_count) ||
        !in_range(kind->bases, kind->base_count, g->operands_count))
        return false;
    /* A pair consumes no word itself, so its halves must. */
    for (uint32_t at = kind->bases; at < kind->bases + kind->base_count; at++)
        if (g->operands[at].form == SV_FORM_PAIR || g->operands[at].quantifier != SV_QUANTIFIER_ONE)
            return false;
    return true;
}

static bool entry_is_sound(const sv_grammar *g, const sv_entry_row *entry,
                           const sv_detail_row *detail) {
    uint32_t result_words = (entry->flags & SV_ENTRY_RESULT) + (entry->flags >> 1 & 1);
    return is_name(g, entry->name, entry->name_length) &&
           in_range(entry->operands, entry->operand_count, g->operands_count) &&
           entry->leading_ids <= entry->operand_count && entry->leading_ids < 32 &&
           entry->result_word == result_words && result_words <= entry->leading_ids &&
           entry->fixed_words <= 32 && ((uint64_t)entry->id_mask >> entry->fixed_words) == 0 &&
           !(entry->id_mask & 1) && entry->section <= SV_SECTION_EITHER &&
           is_string(g, detail->capabilities) && is_string(g, detail->extensions) &&
           is_string(g, detail->class_name);
}

static bool operand_is_sound(const sv_grammar *g, const sv_operand_row *operand) {
    return operand->kind < g->kinds_count && operand->form <= SV_FORM_PAIR &&
           is_string(g, operand->name) &&
           (operand->form != SV_FORM_PAIR || g->kinds[operand->kind].base_count > 0);
}

static bool name_is_sound(const sv_grammar *g, const sv_name_row *name) {
    return is_name(g, name->text, name->length) && is_string(g, name->identifier) &&
           name->kind < g->kinds_count &&
           (name->entry == SV_NONE || name->entry < g->entries_count);
}

static bool sizes_are_sound(const sv_grammar *g) {
    static const char padding[SV_STRING_PADDING + 1] = {0};
    return g->strings_count >= sizeof padding &&
           memcmp(g->strings + g->strings_count - sizeof padding, padding, sizeof padding) == 0 &&
           g->kinds_count > 0 && g->kinds_count <= 0xFFFF && g->details_count == g->entries_count &&
           g->salts_count == g->names_count && g->slots_count == g->names_count &&
           g->header_count == 2 && g->opcodes_count <= 0x10000;
}

bool sv_grammar_is_sound(const sv_grammar *g) {
    bool sound = sizes_are_sound(g);
    for (uint32_t at = 0; sound && at < g->kinds_count; at++)
        sound = kind_is_sound(g, &g->kinds[at]);
    for (uint32_t at = 0; sound && at < g->entries_count; at++)
        sound = entry_is_sound(g, &g->entries[at], &g->details[at]);
    for (uint32_t at = 0; sound && at < g->operands_count; at++)
        sound = operand_is_sound(g, &g->operands[at]);
    for (uint32_t at = 0; sound && at < g->names_count; at++)
        sound = name_is_sound(g, &g->names[at]) && g->slots[at] < g->names_count;
    for (uint32_t at = 0; sound && at < g->vendors_count; at++)
        sound = is_string(g, g->vendors[at].vendor) && is_string(g, g->vendors[at].tool);
    for (uint32_t at = 0; sound && at < g->opcodes_count; at++)
        sound = g->opcodes[at] == SV_NONE || g->opcodes[at] < g->entries_count;
    return sound;
}
