/* Gives a draft's ids the numbers 1, 2, 3... in order of first mention. */
#include "passes.h"
#include "core/binary/walker.h"

typedef struct {
    sv_idmap new_ids;
    sv_buffer *old_ids;
    uint8_t *copy; /* of the instruction in hand */
    bool unknown;
} renumberer;

SV_INLINE void renumber_id(void *context, uint32_t at, uint32_t id, uint32_t form) {
    renumberer *self = context;
    self->unknown |= form == SV_FORM_UNKNOWN;
    uint32_t new_id = sv_idmap_get(&self->new_ids, id);
    if (new_id == 0) {
        sv_push(self->old_ids, id);
        sv_idmap_set(&self->new_ids, id, new_id = sv_length(self->old_ids));
    }
    sv_store(self->copy, at, new_id);
}

static bool copy_renumbered(sv_draft *draft, sv_writer *fresh, sv_buffer *owners, renumberer *self,
                            sv_error *error) {
    const sv_module *module = &draft->writer.module;
    for (uint32_t node = sv_draft_next(draft, draft->head); node != SV_NONE;
         node = sv_draft_next(draft, node)) {
        sv_instruction instruction = sv_draft_instruction(draft, node);
        size_t start = fresh->words.size;
        sv_append(&fresh->words, instruction.bytes, (size_t)instruction.count * 4);
        sv_push(owners, node);
        if (!sv_writer_commit(fresh, error)) return false;
        self->copy = (uint8_t *)fresh->words.data + start;
        if (!sv_visit_ids(module, instruction, renumber_id, self, error)) return false;
        if (self->unknown)
            return sv_fail_at(
                module, instruction.start, SV_BAD_MEANING, error,
                "can't renumber, because the grammar doesn't say which of its words are ids");
        uint32_t number = fresh->module.count - 1;
        sv_record_definition(&fresh->module, sv_instruction_at(&fresh->module, number), number);
    }
    bool failed = owners->failed || self->new_ids.failed || self->old_ids->failed ||
                  fresh->module.definitions.failed || fresh->module.imports.failed;
    return !failed || sv_no_memory(error);
}

bool sv_draft_renumber(sv_draft *draft, sv_buffer *old_ids, sv_error *error) {
    const sv_module *module = &draft->writer.module;
    sv_writer fresh;
    sv_buffer owners = {0};
    renumberer self = {.old_ids = old_ids};
    sv_idmap_init(&self.new_ids, module->definitions.dense_count);
    bool ok = sv_writer_init(&fresh, module->grammar, module->size, module->count + 256, error);
    if (ok) memcpy(fresh.words.data, module->bytes, (size_t)SV_HEADER_WORDS * 4);
    ok = ok && copy_renumbered(draft, &fresh, &owners, &self, error);
    sv_idmap_free(&self.new_ids);
    if (!ok) {
        sv_writer_free(&fresh);
        sv_buffer_free(&owners);
        return false;
    }
    sv_draft_adopt(draft, &fresh, &owners);
    draft->highest_id = sv_length(old_ids);
    draft->bound = draft->highest_id + 1;
    return true;
}
