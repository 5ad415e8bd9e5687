/* Stops a stage from writing a part of an output, which stays in its interface. */
#include "passes.h"
#include "core/analysis/shapes.h"

/* A pointer or a store, and how many of the path's members lead to what it points to. */
typedef struct {
    uint32_t subject, depth;
} place;

typedef struct {
    sv_draft *draft;
    const sv_module *module;
    const uint32_t *path;
    uint32_t length;
    sv_buffer pointers, stores; /* places, of ids and of nodes */
    bool is_read;
} finder;

/* The depth of a chain's result, or SV_NONE if it leads to another member. */
static uint32_t depth_after(const finder *self, sv_instruction chain, uint32_t depth) {
    sv_chain_words words = sv_chain_words_of(chain.opcode);
    uint32_t type_id =
        sv_pointee(self->module, sv_value_type(self->module, sv_word(chain, words.base)));
    for (uint32_t at = words.first_index; at < chain.count && depth < self->length; at++) {
        sv_instruction type = sv_definition(self->module, type_id);
        uint64_t index = 0;
        (void)sv_fixed_integer(self->module, sv_word(chain, at), &index);
        if (type.opcode == SV_OpTypeStruct && index != self->path[depth++]) return SV_NONE;
        type_id = sv_part_type(type, index);
    }
    return depth;
}

static void classify_use(finder *self, uint32_t node, uint32_t at, uint32_t depth) {
    sv_instruction user = sv_draft_instruction(self->draft, node);
    if (sv_node_at(self->draft, node)->section != SV_SECTION_FUNCTIONS) return;
    if (sv_is_access_chain(user.opcode)) {
        place result = {sv_word(user, SV_OpAccessChain_Result), depth_after(self, user, depth)};
        if (result.depth != SV_NONE) sv_append(&self->pointers, &result, sizeof result);
    } else if ((user.opcode == SV_OpStore || user.opcode == SV_OpCopyMemory) &&
               at == SV_OpStore_Pointer) {
        sv_append(&self->stores, &(place){node, depth}, sizeof(place));
    } else {
        self->is_read = true;
    }
}

static bool find_uses(finder *self, sv_error *error) {
    sv_buffer uses = {0};
    bool ok = true;
    /* A sound module's pointers form a tree, so there are fewer of them than instructions. */
    for (uint32_t next = 0;
         ok && next < sv_min(SV_ROW_COUNT(place, &self->pointers), sv_node_count(self->draft));
         next++) {
        place pointer = SV_ROWS(place, &self->pointers)[next];
        ok = sv_draft_uses(self->draft, pointer.subject, SV_SECTION_FUNCTIONS, &uses, error);
        while (ok && uses.size > 0) {
            uint32_t at = sv_pop(&uses), node = sv_pop(&uses);
            classify_use(self, node, at, pointer.depth);
        }
    }
    sv_buffer_free(&uses);
    return ok && (!(self->pointers.failed || self->stores.failed) || sv_no_memory(error));
}

/* A store of a struct that is built for it gets a copy, in which the member is undefined. */
static bool leave_out_member(finder *self, uint32_t node, sv_error *error) {
    sv_instruction store = sv_draft_instruction(self->draft, node);
    sv_instruction built = sv_definition(self->module, sv_word(store, SV_OpStore_Object));
    sv_instruction type = sv_definition(self->module, sv_type_of(self->module, built));
    uint32_t member = self->path[self->length - 1];
    if (store.opcode != SV_OpStore || built.opcode != SV_OpCompositeConstruct ||
        type.opcode != SV_OpTypeStruct || sv_part_type(type, member) == 0 ||
        SV_OpCompositeConstruct_Constituents + member >= built.count)
        return true;
    uint32_t undefined[] = {SV_OpUndef, sv_part_type(type, member), 0};
    sv_buffer copy = {0};
    sv_append(&copy, built.bytes, (size_t)built.count * 4);
    uint32_t id = sv_draft_new_id(self->draft);
    bool ok =
        (id != 0 || sv_fail(error, SV_BAD_MEANING, 0, "the module has no id left")) &&
        (!copy.failed || sv_no_memory(error)) &&
        sv_draft_declare(self->draft, undefined, SV_COUNT(undefined), SV_OpUndef_Result, error);
    if (ok) {
        uint32_t *words = sv_items(&copy);
        words[SV_OpCompositeConstruct_Result] = id;
        words[SV_OpCompositeConstruct_Constituents + member] = undefined[SV_OpUndef_Result];
        ok = sv_draft_insert(self->draft, node, words, sv_length(&copy), error) &&
             sv_draft_set_word(self->draft, node, SV_OpStore_Object, id, error);
    }
    sv_buffer_free(&copy);
    return ok;
}

bool sv_draft_remove_stores(sv_draft *draft, uint32_t variable, const uint32_t *path,
                            uint32_t length, sv_error *error) {
    finder self = {.draft = draft, .module = &draft->writer.module, .path = path, .length = length};
    sv_append(&self.pointers, &(place){variable, 0}, sizeof(place));
    bool ok = find_uses(&self, error);
    for (uint32_t at = 0; ok && !self.is_read && at < SV_ROW_COUNT(place, &self.stores); at++) {
        place store = SV_ROWS(place, &self.stores)[at];
        if (sv_node_at(draft, store.subject)->number == SV_NONE) continue;
        if (store.depth == length) sv_draft_discard(draft, store.subject);
        else if (store.depth + 1 == length) ok = leave_out_member(&self, store.subject, error);
    }
    sv_buffer_free(&self.pointers);
    sv_buffer_free(&self.stores);
    return ok;
}
