#include "match.h"

#include <stdlib.h>

#include "structure_hash.h"

/* Keys for each instruction, from the finest to the coarsest. */
typedef enum {
    DEEP,    /* its structure, with that of its operands */
    SHALLOW, /* its words but its ids */
    OPCODE,
    ROLE,  /* one key for all values, so that a replaced one keeps its name and its users */
    FINAL, /* its words, with each id replaced by its twin */
    KEY_KINDS
} key_kind;

typedef struct {
    const sv_module *modules[2];
    uint64_t *keys[2];
    sv_idmap twins, taken; /* from an id of b to one of a; the latter */
    sv_match found;
    bool failed;
} matcher;

static uint64_t *keys_of(const matcher *self, size_t side, key_kind kind) {
    return self->keys[side] + (size_t)kind * self->modules[side]->count;
}

static uint32_t result_of(const matcher *self, size_t side, uint32_t number) {
    sv_instruction own = sv_instruction_at(self->modules[side], number);
    uint32_t at = sv_result_word(self->modules[side]->grammar, own);
    return at ? sv_word(own, at) : 0;
}

static void pair(matcher *self, uint32_t a_number, uint32_t b_number) {
    uint32_t a = result_of(self, 0, a_number), b = result_of(self, 1, b_number);
    if (a == 0 || b == 0 || sv_idmap_get(&self->twins, b) || sv_idmap_get(&self->taken, a)) return;
    sv_idmap_set(&self->twins, b, a);
    sv_idmap_set(&self->taken, a, 1);
    sv_append(&self->found.twins, (uint32_t[]){b, a}, 2 * sizeof(uint32_t));
}

/* Pairs what has equal keys within the gaps, and leaves the gaps that remain. */
static void pair_within_gaps(matcher *self, key_kind kind) {
    sv_buffer old = self->found.gaps, *gaps = &self->found.gaps;
    *gaps = (sv_buffer){.failed = old.failed};
    for (uint32_t at = 0; at < SV_ROW_COUNT(sv_gap, &old); at++) {
        sv_gap rest = SV_ROWS(sv_gap, &old)[at];
        uint32_t next = SV_ROW_COUNT(sv_gap, gaps);
        sv_align(keys_of(self, 0, kind), keys_of(self, 1, kind), rest, gaps);
        for (; next <= SV_ROW_COUNT(sv_gap, gaps) && !gaps->failed; next++) {
            sv_gap gap = next < SV_ROW_COUNT(sv_gap, gaps) ? SV_ROWS(sv_gap, gaps)[next]
                                                           : (sv_gap){.a_start = rest.a_end};
            while (kind != FINAL && rest.a_start < gap.a_start)
                pair(self, rest.a_start++, rest.b_start++);
            rest.a_start = gap.a_end;
            rest.b_start = gap.b_end;
        }
    }
    sv_buffer_free(&old);
}

/* Pairs definitions that only moved, so that their users don't show as changed. */
static void pair_moved(matcher *self) {
    sv_idmap places[2] = {{0}, {0}}; /* a key's only place + 1, or SV_NONE if it has several */
    const sv_gap *gaps = SV_ROWS(sv_gap, &self->found.gaps);
    uint32_t count = SV_ROW_COUNT(sv_gap, &self->found.gaps);
    for (size_t side = 0; side < 2; side++) {
        for (uint32_t at = 0; at < count; at++) {
            for (uint32_t number = side ? gaps[at].b_start : gaps[at].a_start;
                 number < (side ? gaps[at].b_end : gaps[at].a_end); number++) {
                uint32_t key = (uint32_t)keys_of(self, side, DEEP)[number];
                sv_idmap_set(&places[side], key,
                             sv_idmap_get(&places[side], key) ? SV_NONE : number + 1);
            }
        }
    }
    for (uint32_t at = 0; at < count; at++) {
        for (uint32_t number = gaps[at].b_start; number < gaps[at].b_end; number++) {
            uint32_t key = (uint32_t)keys_of(self, 1, DEEP)[number],
                     other = sv_idmap_get(&places[0], key);
            if (other != 0 && other != SV_NONE && sv_idmap_get(&places[1], key) != SV_NONE)
                pair(self, other - 1, number);
        }
    }
    self->failed |= places[0].failed || places[1].failed;
    sv_idmap_free(&places[0]);
    sv_idmap_free(&places[1]);
}

static void open_whole(matcher *self) {
    self->found.gaps.size = 0;
    sv_append(&self->found.gaps, &(sv_gap){0, self->modules[0]->count, 0, self->modules[1]->count},
              sizeof(sv_gap));
}

/* Pairs ids by ever coarser keys, and finds what then differs. */
static bool attempt(matcher *self, key_kind first, sv_error *error) {
    sv_idmap_init(&self->twins, self->modules[1]->definitions.dense_count);
    sv_idmap_init(&self->taken, self->modules[0]->definitions.dense_count);
    open_whole(self);
    for (key_kind kind = first; kind < FINAL; kind++) {
        pair_within_gaps(self, kind);
        if (kind == first) pair_moved(self);
    }
    /* An id without a twin gets a key that no other has. */
    bool ok = sv_structure_hashes(self->modules[1], &self->twins, (uint64_t)1 << 32,
                                  keys_of(self, 1, FINAL), error);
    open_whole(self);
    pair_within_gaps(self, FINAL);
    self->failed |= self->twins.failed || self->taken.failed || self->found.gaps.failed ||
                    self->found.twins.failed;
    sv_idmap_free(&self->twins);
    sv_idmap_free(&self->taken);
    return ok && (!self->failed || sv_no_memory(error));
}

static uint64_t size_of(const sv_match *match) {
    uint64_t size = 0;
    for (uint32_t at = 0; at < SV_ROW_COUNT(sv_gap, &match->gaps); at++) {
        sv_gap gap = SV_ROWS(sv_gap, &match->gaps)[at];
        size += (uint64_t)(gap.a_end - gap.a_start) + (gap.b_end - gap.b_start);
    }
    return size;
}

static bool find_keys(matcher *self, size_t side, sv_error *error) {
    const sv_module *module = self->modules[side];
    const sv_idmap none = {0};
    sv_idmap structure = {0};
    self->keys[side] = calloc((size_t)module->count * KEY_KINDS + 1, sizeof(uint64_t));
    if (self->keys[side] == NULL) return sv_no_memory(error);
    for (uint32_t number = 0; number < module->count; number++) {
        sv_instruction own = sv_instruction_at(module, number);
        keys_of(self, side, OPCODE)[number] = own.opcode;
        keys_of(self, side, ROLE)[number] = sv_type_of(module, own) ? 0 : own.opcode + 1;
    }
    bool ok = sv_structural_keys(module, &structure, error) &&
              sv_structure_hashes(module, &structure, 0, keys_of(self, side, DEEP), error);
    sv_idmap_free(&structure);
    SV_TRY(ok && sv_structure_hashes(module, &none, 0, keys_of(self, side, SHALLOW), error));
    return side == 1 || sv_structure_hashes(module, &none, 1, keys_of(self, side, FINAL), error);
}

static void compare_words(matcher *self) {
    for (size_t side = 0; side < 2; side++)
        for (uint32_t number = 0; number < self->modules[side]->count; number++)
            keys_of(self, side, FINAL)[number] =
                sv_hash_words(sv_instruction_at(self->modules[side], number));
    self->found.twins.size = 0;
    open_whole(self);
    pair_within_gaps(self, FINAL);
}

/* Structure tells similar instructions apart, but one change to a type or a name alters the
 * structure of all that follows from it. So it is tried with structure first, and without. */
static bool match(matcher *self, bool must_differ, sv_error *error) {
    SV_TRY(find_keys(self, 0, error) && find_keys(self, 1, error) && attempt(self, DEEP, error));
    uint32_t a_count = self->modules[0]->count, b_count = self->modules[1]->count;
    if (size_of(&self->found) > sv_max(1, sv_max(a_count, b_count) - sv_min(a_count, b_count))) {
        sv_match other = self->found;
        self->found = (sv_match){0};
        bool ok = attempt(self, SHALLOW, error);
        if (size_of(&other) <= size_of(&self->found)) {
            sv_match second = self->found;
            self->found = other;
            other = second;
        }
        sv_buffer_free(&other.gaps);
        sv_buffer_free(&other.twins);
        SV_TRY(ok);
    }
    if (must_differ && self->found.gaps.size == 0) compare_words(self);
    return !self->found.gaps.failed || sv_no_memory(error);
}

bool sv_match_modules(const sv_module *a, const sv_module *b, bool must_differ, sv_match *found,
                      sv_error *error) {
    matcher self = {.modules = {a, b}};
    bool ok = match(&self, must_differ, error);
    free(self.keys[0]);
    free(self.keys[1]);
    *found = self.found;
    return ok;
}
