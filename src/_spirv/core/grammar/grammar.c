#include "grammar.h"

const sv_entry_row *sv_search_value(const sv_grammar *grammar, uint32_t kind, uint32_t value) {
    const sv_entry_row *entries = grammar->entries + grammar->kinds[kind].entries;
    uint32_t low = 0, high = grammar->kinds[kind].entry_count;
    if (value < high) high = value + 1; /* no entry's index exceeds its value */
    /* Values come in runs, so the last candidate's distance from it is usually the way to it. */
    uint32_t guess = high > 0 ? high - 1 - (entries[high - 1].value - value) : 0;
    if (guess < high && entries[guess].value == value) return &entries[guess];
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (entries[middle].value == value) return &entries[middle];
        if (entries[middle].value < value) low = middle + 1;
        else high = middle;
    }
    return NULL;
}

const sv_name_row *sv_find_name(const sv_grammar *grammar, uint32_t kind, const char *text,
                                size_t length) {
    sv_key key = sv_make_key(text, length, length);
    return sv_find_key(grammar, kind, &key);
}

uint32_t sv_find_kind(const sv_grammar *grammar, const char *name) {
    for (uint32_t kind = 0; kind < grammar->kinds_count; kind++)
        if (strcmp(sv_string(grammar, grammar->kinds[kind].name), name) == 0) return kind;
    return SV_NONE;
}

/* A letter in lower case, a digit, or zero for anything else. */
static int fold(char c) {
    if (c >= 'A' && c <= 'Z') return c - 'A' + 'a';
    return (c >= 'a' && c <= 'z') || (c >= '0' && c <= '9') ? c : 0;
}

/* Equal but for case, punctuation and digits at the end of `text`. */
static bool resembles(const char *stem, const char *text, size_t length) {
    for (size_t at = 0;; at++) {
        while (*stem && !fold(*stem)) stem++;
        if (at == length) return *stem == 0;
        int c = fold(text[at]);
        if (c == 0 || (*stem == 0 && c <= '9')) continue;
        if (c != fold(*stem)) return false;
        stem++;
    }
}

uint32_t sv_find_set(const sv_grammar *grammar, const char *import_name, size_t length) {
    uint32_t found = SV_NONE;
    for (uint32_t kind = 0; kind < grammar->kinds_count; kind++) {
        const sv_kind_row *row = &grammar->kinds[kind];
        if (row->form != SV_FORM_SET) continue;
        const char *known = sv_string(grammar, row->import_name);
        size_t known_length = strlen(known);
        bool starts = length >= known_length && memcmp(known, import_name, known_length) == 0;
        /* A versioned set's newest grammar serves all of its versions. */
        if (starts && (row->flags & SV_KIND_PREFIX)) return kind;
        if (starts && length == known_length) found = kind;
        if (found == SV_NONE && (row->flags & SV_KIND_LOOSE) &&
            resembles(known, import_name, length))
            found = kind;
    }
    return found;
}

const char *sv_enumerant_name(const sv_grammar *grammar, const char *kind_name, uint32_t value) {
    uint32_t kind = sv_find_kind(grammar, kind_name);
    const sv_entry_row *entry = kind == SV_NONE ? NULL : sv_find_value(grammar, kind, value);
    return entry ? sv_string(grammar, entry->name) : NULL;
}

const sv_vendor_row *sv_find_vendor(const sv_grammar *grammar, uint32_t number) {
    for (uint32_t at = 0; at < grammar->vendors_count; at++)
        if (grammar->vendors[at].number == number) return &grammar->vendors[at];
    return NULL;
}

bool sv_mask_is_known(const sv_grammar *grammar, uint32_t kind, uint32_t mask) {
    for (; mask != 0; mask &= mask - 1)
        if (sv_find_value(grammar, kind, 1u << sv_lowest_bit(mask)) == NULL) return false;
    return true;
}
