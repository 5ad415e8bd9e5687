/* Look-ups in a grammar's tables, whether compiled in or built at run time. */
#ifndef SV_GRAMMAR_H
#define SV_GRAMMAR_H

#include "core/support/hash.h"
#include "generated/constants.h"
#include "generated/positions.h"
#include "generated/schema.h"

#define SV_KIND_OP 0u
#define SV_MAX_GRAMMAR_NAME 255u
/* Zero bytes after the last string, so that a short name can be copied as one block. */
#define SV_STRING_PADDING 32u

/* What is known of an imported instruction set. */
enum {
    SV_IMPORT_KIND = 0xFFFF, /* the set's index among the kinds, or 0 if the grammar lacks it */
    SV_IMPORT_PRESENT = 1 << 16,
    SV_IMPORT_NON_SEMANTIC = 1 << 17,
    SV_IMPORT_DEBUG = 1 << 18, /* non-semantic, or one of the older DebugInfo sets */
};

SV_INLINE const char *sv_string(const sv_grammar *grammar, uint32_t offset) {
    return grammar->strings + offset;
}

SV_INLINE const sv_entry_row *sv_opcode_entry(const sv_grammar *grammar, uint32_t opcode) {
    uint32_t index = opcode < grammar->opcodes_count ? grammar->opcodes[opcode] : SV_NONE;
    return index == SV_NONE ? NULL : &grammar->entries[index];
}

const sv_entry_row *sv_search_value(const sv_grammar *grammar, uint32_t kind, uint32_t value);

/* The entry of a kind that has this value, or NULL. */
SV_INLINE const sv_entry_row *sv_find_value(const sv_grammar *grammar, uint32_t kind,
                                            uint32_t value) {
    const sv_kind_row *row = &grammar->kinds[kind];
    if (value < row->entry_count && grammar->entries[row->entries + value].value == value)
        return &grammar->entries[row->entries + value];
    return sv_search_value(grammar, kind, value);
}

/* The twin of `slot` in spirv/_grammar/perfect_hash.py. */
SV_INLINE uint32_t sv_hash_slot(uint64_t state, uint32_t salt, uint32_t count) {
    return (uint32_t)((uint64_t)sv_hash_bits(state ^ salt) * count >> 32);
}

SV_INLINE const sv_name_row *sv_find_key(const sv_grammar *grammar, uint32_t kind,
                                         const sv_key *key) {
    uint32_t count = grammar->names_count;
    if (count == 0 || key->length > SV_MAX_GRAMMAR_NAME) return NULL;
    uint64_t state = sv_hash_key(kind, key);
    uint32_t salt = grammar->salts[sv_hash_slot(state, 0, count)];
    const sv_name_row *name = &grammar->names[grammar->slots[sv_hash_slot(state, salt, count)]];
    bool same = name->kind == kind && name->length == key->length &&
                sv_key_matches(key, sv_string(grammar, name->text), SV_STRING_PADDING);
    return same ? name : NULL;
}

/* A withdrawn name has no entry, unless another name has its value. */
SV_INLINE const sv_entry_row *sv_entry_named(const sv_grammar *grammar, const sv_name_row *name) {
    if (SV_UNLIKELY(name->entry == SV_NONE))
        return sv_search_value(grammar, name->kind, name->value);
    return &grammar->entries[name->entry];
}

const sv_name_row *sv_find_name(const sv_grammar *grammar, uint32_t kind, const char *text,
                                size_t length);
/* These give an index into the kinds, or SV_NONE. */
uint32_t sv_find_kind(const sv_grammar *grammar, const char *name);
uint32_t sv_find_set(const sv_grammar *grammar, const char *import_name, size_t length);
/* The name of a value of the kind with that name, or NULL. */
const char *sv_enumerant_name(const sv_grammar *grammar, const char *kind_name, uint32_t value);
const sv_vendor_row *sv_find_vendor(const sv_grammar *grammar, uint32_t number);
/* Whether the grammar names every set bit of a mask. */
bool sv_mask_is_known(const sv_grammar *grammar, uint32_t kind, uint32_t mask);

/* Whether every index in the tables is in range. The rest of the core relies on that. */
bool sv_grammar_is_sound(const sv_grammar *grammar);

#endif
