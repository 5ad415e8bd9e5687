#include "pattern.h"

static bool give_up(sv_pattern *pattern) {
    pattern->next = pattern->end;
    pattern->depth = 0;
    return false;
}

bool sv_pattern_push(sv_pattern *pattern, uint32_t mask_kind, uint32_t mask) {
    if (pattern->depth == SV_PATTERN_DEPTH) return give_up(pattern);
    pattern->stack[pattern->depth++] =
        (sv_pattern_frame){pattern->next, pattern->end, mask, mask_kind};
    pattern->next = pattern->end;
    return true;
}

bool sv_pattern_resume(sv_pattern *pattern) {
    while (pattern->next == pattern->end) {
        if (pattern->depth == 0) return false;
        sv_pattern_frame *frame = &pattern->stack[pattern->depth - 1];
        if (frame->mask == 0) {
            pattern->next = frame->next;
            pattern->end = frame->end;
            pattern->depth--;
            continue;
        }
        /* A mask's parameters follow in ascending bit order. */
        const sv_entry_row *bit =
            sv_find_value(pattern->grammar, frame->mask_kind, 1u << sv_lowest_bit(frame->mask));
        frame->mask &= frame->mask - 1;
        if (bit == NULL) return give_up(pattern);
        sv_pattern_nest(pattern, bit->operands, bit->operand_count);
    }
    return true;
}

const sv_operand_row *sv_pattern_open_pair(sv_pattern *pattern, const sv_operand_row *pair) {
    const sv_kind_row *kind = &pattern->grammar->kinds[pair->kind];
    return sv_pattern_nest(pattern, kind->bases, kind->base_count) ? pattern->next++ : NULL;
}

/* SPIRV-Tools reads the pairs of an OpPhi as a plain list of ids, so the last may be incomplete. */
static bool is_within_id_pair(const sv_pattern *pattern) {
    if (pattern->depth != 1 || pattern->next + 1 != pattern->end) return false;
    const sv_pattern_frame *frame = &pattern->stack[0];
    return frame->next != frame->end && frame->next->form == SV_FORM_PAIR &&
           pattern->grammar->kinds[frame->next->kind].base_count == 2 &&
           pattern->next->form == SV_FORM_ID && pattern->next[-1].form == SV_FORM_ID;
}

const sv_operand_row *sv_pattern_search_required(sv_pattern *pattern) {
    if (is_within_id_pair(pattern)) pattern->next++;
    for (; sv_pattern_resume(pattern); pattern->next++)
        if (pattern->next->quantifier == SV_QUANTIFIER_ONE) return pattern->next;
    return NULL;
}

static bool has_parameters(const sv_pattern *pattern, uint32_t kind) {
    return pattern->grammar->kinds[kind].flags & SV_KIND_PARAMETERS;
}

bool sv_pattern_unknown_enumerant(sv_pattern *pattern, uint32_t kind) {
    return has_parameters(pattern, kind) && give_up(pattern);
}

bool sv_pattern_several_bits(sv_pattern *pattern, uint32_t kind, uint32_t mask) {
    /* The known bits below an unknown one keep their parameters. */
    bool nested = !has_parameters(pattern, kind) || sv_pattern_push(pattern, kind, mask);
    return nested && sv_mask_is_known(pattern->grammar, kind, mask);
}

bool sv_pattern_inner_opcode(sv_pattern *pattern, const sv_entry_row *entry) {
    const uint32_t results = SV_ENTRY_RESULT | SV_ENTRY_RESULT_TYPE;
    if (entry == NULL || (entry->flags & results) != results || entry->operand_count < 2)
        return give_up(pattern);
    return sv_pattern_nest(pattern, entry->operands + 2, entry->operand_count - 2);
}

bool sv_pattern_extended(sv_pattern *pattern, uint32_t import, const sv_entry_row *entry) {
    /* Only a non-semantic instruction keeps the trailing ids that OpExtInst allows. */
    bool non_semantic = import & SV_IMPORT_NON_SEMANTIC;
    if (!non_semantic) give_up(pattern);
    return entry ? sv_pattern_nest(pattern, entry->operands, entry->operand_count) : non_semantic;
}

const char *sv_operand_label(const sv_grammar *grammar, const sv_operand_row *row) {
    const char *name = sv_string(grammar, row->name);
    return *name ? name : sv_string(grammar, grammar->kinds[row->kind].name);
}
