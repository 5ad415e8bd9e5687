/* The one operand walker. Decoding, printing, def-use and renumbering all go through it. */
#ifndef SV_WALKER_H
#define SV_WALKER_H

#include "numbers.h"
#include "core/grammar/pattern.h"

typedef struct {
    uint32_t form, kind; /* for an EXT_OPCODE, the kind is its set, or zero */
    uint32_t at, words;  /* within the instruction */
    uint32_t value;      /* the first word */
    bool known;          /* false for a value or word that the grammar can't account for */
    union {
        const sv_entry_row *entry; /* VALUE_ENUM, EXT_OPCODE, SPEC_OPCODE; may be NULL */
        sv_number_format format;   /* FLOAT, NUMBER, CASE */
        size_t length;             /* STRING */
    };
} sv_operand;

typedef struct {
    const sv_module *module;
    sv_instruction instruction;
    uint32_t at;
    uint32_t visible_end; /* definitions from this instruction number on are not seen */
    bool failed;
    /* Set once an operand depended on other instructions, which needs a mapped module. */
    bool used_definitions;
    sv_error *error;
    sv_pattern pattern;
} sv_walker;

SV_INLINE void sv_walk_begin(sv_walker *walker, const sv_module *module, sv_instruction instruction,
                             sv_error *error) {
    walker->module = module;
    walker->instruction = instruction;
    walker->at = 1;
    walker->visible_end = SV_NONE;
    walker->failed = walker->used_definitions = false;
    walker->error = error;
    sv_pattern_begin(&walker->pattern, module->grammar,
                     sv_opcode_entry(module->grammar, instruction.opcode));
}

void sv_walk_missing(sv_walker *walker, const sv_operand_row *row);
bool sv_walk_complex(sv_walker *walker, const sv_operand_row *row, sv_operand *operand);

/* False at the end, and at a fault, which sets `failed`. */
SV_INLINE bool sv_walk(sv_walker *walker, sv_operand *operand) {
    uint32_t at = walker->at;
    if (at >= walker->instruction.count) {
        const sv_operand_row *missing = sv_pattern_finish(&walker->pattern);
        if (SV_UNLIKELY(missing != NULL)) sv_walk_missing(walker, missing);
        return false;
    }
    const sv_operand_row *row = sv_pattern_take(&walker->pattern);
    operand->at = at;
    operand->words = 1;
    operand->value = sv_load(walker->instruction.bytes, at);
    operand->known = row != NULL;
    operand->form = row ? row->form : SV_FORM_UNKNOWN;
    operand->kind = row ? row->kind : 0;
    walker->at = at + 1;
    if (row == NULL || row->form <= SV_FORM_INTEGER) return true;
    if (row->form == SV_FORM_BIT_ENUM) {
        operand->known = sv_pattern_mask(&walker->pattern, row->kind, operand->value);
    } else if (row->form == SV_FORM_VALUE_ENUM) {
        operand->entry = sv_find_value(walker->pattern.grammar, row->kind, operand->value);
        operand->known = sv_pattern_enumerant(&walker->pattern, row->kind, operand->entry);
    } else {
        return sv_walk_complex(walker, row, operand);
    }
    return true;
}

/* How many words after the first are ids, whatever follows them. Most operands are among these. */
SV_INLINE uint32_t sv_leading_ids(const sv_entry_row *entry, sv_instruction instruction) {
    return entry != NULL && entry->leading_ids < instruction.count ? entry->leading_ids : 0;
}

#define SV_MAX_SKIPPED_INTEGERS 2u

/* Adds to `skipped` operands of one word each the required integers that come next. */
SV_INLINE uint32_t sv_skip_integers(const sv_grammar *grammar, const sv_entry_row *entry,
                                    sv_instruction instruction, uint32_t skipped) {
    const sv_operand_row *rows = &grammar->operands[entry->operands];
    uint32_t end = sv_min(sv_min(instruction.count - 1, entry->operand_count),
                          skipped + SV_MAX_SKIPPED_INTEGERS);
    while (skipped < end && rows[skipped].form == SV_FORM_INTEGER &&
           rows[skipped].quantifier == SV_QUANTIFIER_ONE)
        skipped++;
    return skipped;
}

/* Starts a walk after operands of one word each, such as the leading ids. */
SV_INLINE void sv_walk_skip(sv_walker *walker, uint32_t leading_ids) {
    walker->at += leading_ids;
    walker->pattern.next += leading_ids;
}

/* Whether the entry's id_mask and tail describe every word, so that no walk is needed. */
SV_INLINE bool sv_is_simple(const sv_entry_row *entry, uint32_t count) {
    return entry != NULL && (count == entry->fixed_words ||
                             (count > entry->fixed_words && entry->tail != SV_TAIL_OTHER));
}

SV_INLINE bool sv_has_only_ids(const sv_entry_row *entry, uint32_t count) {
    return entry != NULL && entry->leading_ids + 1 == entry->fixed_words &&
           (count == entry->fixed_words ||
            (count > entry->fixed_words && entry->tail == SV_TAIL_IDS));
}

/* Many instructions end in one enumerant with at most a number for its parameter, as in
 * "Aligned 4". This gives that enumerant, so that no walk is needed, or NULL. Before it come
 * `skipped` operands of one word each. */
SV_INLINE const sv_entry_row *sv_closing_enumerant(const sv_grammar *grammar,
                                                   const sv_entry_row *entry,
                                                   sv_instruction instruction, uint32_t skipped,
                                                   uint32_t *kind) {
    if (entry == NULL) return NULL;
    uint32_t at = skipped + 1, rows = entry->operand_count - skipped;
    uint32_t parameters = instruction.count - at - 1;
    if (rows - 1 > 1 || parameters > 1) return NULL;
    const sv_operand_row *row = &grammar->operands[entry->operands + skipped];
    uint32_t value = sv_load(instruction.bytes, at);
    bool is_single = row->form == SV_FORM_VALUE_ENUM ||
                     (row->form == SV_FORM_BIT_ENUM && (value & (value - 1)) == 0);
    if (!is_single || (rows == 2 && row[1].quantifier == SV_QUANTIFIER_ONE)) return NULL;
    const sv_entry_row *found = sv_find_value(grammar, *kind = row->kind, value);
    bool fits = found != NULL && found->operand_count == parameters &&
                (parameters == 0 ||
                 (value != 0 && grammar->operands[found->operands].form == SV_FORM_INTEGER));
    return fits ? found : NULL;
}

/* Gets each word that is an id, with SV_FORM_RESULT_ID or SV_FORM_ID, and each word that might
 * be one, with SV_FORM_UNKNOWN. */
typedef void (*sv_id_visitor)(void *context, uint32_t at, uint32_t id, uint32_t form);

SV_INLINE bool sv_visit_ids(const sv_module *module, sv_instruction instruction,
                            sv_id_visitor visit, void *context, sv_error *error) {
    const sv_entry_row *entry = sv_opcode_entry(module->grammar, instruction.opcode);
    uint32_t leading = sv_leading_ids(entry, instruction), result = sv_entry_result_word(entry);
    for (uint32_t at = 1; at <= leading; at++)
        visit(context, at, sv_load(instruction.bytes, at),
              at == result ? SV_FORM_RESULT_ID : SV_FORM_ID);
    if (sv_is_simple(entry, instruction.count)) {
        for (uint32_t mask = entry->id_mask >> leading >> 1; mask != 0; mask &= mask - 1) {
            uint32_t at = sv_lowest_bit(mask) + leading + 1;
            visit(context, at, sv_load(instruction.bytes, at), SV_FORM_ID);
        }
        for (uint32_t at = entry->fixed_words; at < instruction.count && entry->tail == SV_TAIL_IDS;
             at++)
            visit(context, at, sv_load(instruction.bytes, at), SV_FORM_ID);
        return true;
    }
    uint32_t kind;
    if (sv_closing_enumerant(module->grammar, entry, instruction, leading, &kind)) return true;
    sv_walker walker;
    sv_walk_begin(&walker, module, instruction, error);
    sv_walk_skip(&walker, leading);
    for (sv_operand operand; sv_walk(&walker, &operand);) {
        if (operand.form <= SV_FORM_ID || operand.form == SV_FORM_UNKNOWN)
            visit(context, operand.at, operand.value,
                  operand.form == SV_FORM_TYPE_ID ? SV_FORM_ID : operand.form);
    }
    return !walker.failed;
}

/* The SV_IMPORT bits of an id, or zero. */
uint32_t sv_import_bits(const sv_module *module, uint32_t id, uint32_t visible_end);
/* Whether an instruction is of an imported set of which the grammar knows nothing. It is printed
 * with those of its words as ids that the module defines. */
SV_INLINE bool sv_is_of_unknown_set(const sv_module *module, sv_instruction instruction,
                                    uint32_t visible_end) {
    return instruction.opcode == SV_OpExtInst && instruction.count > SV_OpExtInst_Instruction &&
           sv_import_bits(module, sv_word(instruction, SV_OpExtInst_Set), visible_end) ==
               SV_IMPORT_PRESENT;
}
/* The format of a NUMBER or CASE operand; `first` is its instruction's first operand. */
sv_number_format sv_operand_format(const sv_module *module, uint32_t form, uint32_t first,
                                   uint32_t visible_end);

bool sv_check_operands(const sv_module *module, sv_instruction instruction, sv_error *error);
/* Whether the instruction is well-formed and the grammar accounts for all of it. */
bool sv_is_understood(const sv_module *module, sv_instruction instruction, uint32_t visible_end);

#endif
