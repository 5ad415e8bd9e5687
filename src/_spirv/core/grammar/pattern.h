/* Which operand the grammar expects next. The walker and both encoders step through this. */
#ifndef SV_PATTERN_H
#define SV_PATTERN_H

#include "grammar.h"

#define SV_PATTERN_DEPTH 8u

/* A list of operands to return to, after the parameters of a mask's remaining bits. */
typedef struct {
    const sv_operand_row *next, *end;
    uint32_t mask, mask_kind;
} sv_pattern_frame;

typedef struct {
    const sv_grammar *grammar;
    const sv_operand_row *next, *end;
    uint32_t depth;
    sv_pattern_frame stack[SV_PATTERN_DEPTH];
} sv_pattern;

/* Expects the operands of an instruction, or none if `entry` is NULL. */
SV_INLINE void sv_pattern_begin(sv_pattern *pattern, const sv_grammar *grammar,
                                const sv_entry_row *entry) {
    pattern->grammar = grammar;
    pattern->next = grammar->operands + (entry ? entry->operands : 0);
    pattern->end = pattern->next + (entry ? entry->operand_count : 0);
    pattern->depth = 0;
}

bool sv_pattern_push(sv_pattern *pattern, uint32_t mask_kind, uint32_t mask);
bool sv_pattern_resume(sv_pattern *pattern);
bool sv_pattern_unknown_enumerant(sv_pattern *pattern, uint32_t kind);
bool sv_pattern_several_bits(sv_pattern *pattern, uint32_t kind, uint32_t mask);
const sv_operand_row *sv_pattern_open_pair(sv_pattern *pattern, const sv_operand_row *pair);
const sv_operand_row *sv_pattern_search_required(sv_pattern *pattern);

/* Expects a range of the grammar's operands before the rest. False if they nest too deep. */
SV_INLINE bool sv_pattern_nest(sv_pattern *pattern, uint32_t first, uint32_t count) {
    if (count == 0) return true;
    if (pattern->next != pattern->end && !sv_pattern_push(pattern, 0, 0)) return false;
    pattern->next = pattern->grammar->operands + first;
    pattern->end = pattern->next + count;
    return true;
}

/* The operand that is present next, or NULL if the grammar has no more. Never a pair. */
SV_INLINE const sv_operand_row *sv_pattern_take(sv_pattern *pattern) {
    if (pattern->next == pattern->end && (pattern->depth == 0 || !sv_pattern_resume(pattern)))
        return NULL;
    const sv_operand_row *row = pattern->next;
    pattern->next += row->quantifier != SV_QUANTIFIER_MANY;
    return SV_UNLIKELY(row->form == SV_FORM_PAIR) ? sv_pattern_open_pair(pattern, row) : row;
}

/* Ends the pattern, and gives the first required operand that is left, or NULL. */
SV_INLINE const sv_operand_row *sv_pattern_finish(sv_pattern *pattern) {
    const sv_operand_row *next = pattern->next;
    if (next != pattern->end && next->quantifier != SV_QUANTIFIER_ONE) next++;
    return next == pattern->end && pattern->depth == 0 ? NULL : sv_pattern_search_required(pattern);
}

/* Each of these adds what an operand's value brings with it, and says whether the grammar knows
 * the value. If it doesn't, and more could follow, the pattern ends. */
SV_INLINE bool sv_pattern_enumerant(sv_pattern *pattern, uint32_t kind, const sv_entry_row *entry) {
    return entry ? sv_pattern_nest(pattern, entry->operands, entry->operand_count)
                 : sv_pattern_unknown_enumerant(pattern, kind);
}

SV_INLINE bool sv_pattern_mask(sv_pattern *pattern, uint32_t kind, uint32_t mask) {
    if (mask & (mask - 1)) return sv_pattern_several_bits(pattern, kind, mask);
    return mask == 0 ||
           sv_pattern_enumerant(pattern, kind, sv_find_value(pattern->grammar, kind, mask));
}

bool sv_pattern_inner_opcode(sv_pattern *pattern, const sv_entry_row *entry);
bool sv_pattern_extended(sv_pattern *pattern, uint32_t import, const sv_entry_row *entry);

/* The operand's name for messages: its own, or its kind's. */
const char *sv_operand_label(const sv_grammar *grammar, const sv_operand_row *row);

#endif
