#include "structure_hash.h"

#include "core/binary/walker.h"

/* The two low bits of a structural key. */
enum { PRESENT = 1, USED = 2 };

typedef struct {
    const sv_module *module;
    const sv_idmap *keys;
    uint64_t scale;
    sv_instruction instruction;
    uint32_t next; /* the first word that isn't in `state` yet */
    uint64_t state;
} hasher;

SV_INLINE void hash_literals(hasher *self, uint32_t end) {
    for (; self->next < end; self->next++)
        self->state = sv_mix(self->state, sv_word(self->instruction, self->next));
}

SV_INLINE void hash_id(void *context, uint32_t at, uint32_t id, uint32_t form) {
    hasher *self = context;
    if (form == SV_FORM_UNKNOWN && sv_definition_number(self->module, id) == SV_NONE) return;
    hash_literals(self, at);
    uint64_t key = sv_idmap_get(self->keys, id);
    if (key == 0 && sv_definition_number(self->module, id) != SV_NONE) key = id * self->scale;
    self->state = sv_mix(self->state, key);
    self->next++;
}

uint64_t sv_hash_words(sv_instruction instruction) {
    hasher self = {.instruction = instruction};
    hash_literals(&self, instruction.count);
    return self.state;
}

/* What prints as OpUnknown shows all its words as numbers, and so they count as numbers. */
static bool is_opaque(const sv_module *module, sv_instruction instruction) {
    return !sv_has_only_ids(sv_opcode_entry(module->grammar, instruction.opcode),
                            instruction.count) &&
           !sv_is_understood(module, instruction, SV_NONE) &&
           !sv_is_of_unknown_set(module, instruction, SV_NONE);
}

static bool hash_instruction(const sv_module *module, sv_instruction instruction,
                             const sv_idmap *keys, uint64_t scale, uint64_t *hash,
                             sv_error *error) {
    hasher self = {.module = module, .keys = keys, .scale = scale, .instruction = instruction};
    bool ok = sv_visit_ids(module, instruction, hash_id, &self, error);
    hash_literals(&self, instruction.count);
    *hash = is_opaque(module, instruction) ? sv_hash_words(instruction) : self.state;
    return ok;
}

static void mark_used(void *context, uint32_t at, uint32_t id, uint32_t form) {
    (void)at;
    sv_idmap *keys = context;
    if (form == SV_FORM_ID) sv_idmap_set(keys, id, sv_idmap_get(keys, id) | USED);
}

bool sv_structural_keys(const sv_module *module, sv_idmap *keys, sv_error *error) {
    sv_idmap_init(keys, module->definitions.dense_count);
    bool ok = true;
    for (uint32_t number = 0; ok && number < module->count; number++) {
        sv_instruction instruction = sv_instruction_at(module, number);
        /* A name or a decoration goes into its target's key, which goes into the definition's. */
        bool describes = instruction.opcode == SV_OpName || instruction.opcode == SV_OpDecorate;
        uint32_t at = describes ? 1 : sv_result_word(module->grammar, instruction);
        uint64_t hash = 0;
        if (at == 0) continue;
        ok = hash_instruction(module, instruction, keys, 0, &hash, error);
        sv_idmap_set(keys, sv_word(instruction, at), (uint32_t)hash << 2 | PRESENT);
    }
    /* This tells an inserted copy of an instruction from the original beside it. */
    for (uint32_t number = 0; ok && number < module->count; number++)
        ok = sv_visit_ids(module, sv_instruction_at(module, number), mark_used, keys, error);
    return ok && (!keys->failed || sv_no_memory(error));
}

bool sv_structure_hashes(const sv_module *module, const sv_idmap *keys, uint64_t scale,
                         uint64_t *hashes, sv_error *error) {
    for (uint32_t number = 0; number < module->count; number++)
        SV_TRY(hash_instruction(module, sv_instruction_at(module, number), keys, scale,
                                &hashes[number], error));
    return true;
}
