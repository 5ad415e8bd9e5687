#include "uses.h"

#include "core/binary/walker.h"

typedef struct {
    sv_idmap last_use;
    uint32_t *earlier_use;
    sv_buffer *unknown;
    uint32_t start;
} builder;

SV_INLINE void record_use(void *context, uint32_t at, uint32_t id, uint32_t form) {
    builder *self = context;
    uint32_t position = self->start + at;
    if (form == SV_FORM_ID) {
        self->earlier_use[position] = sv_idmap_get(&self->last_use, id);
        sv_idmap_set(&self->last_use, id, position);
    } else if (form == SV_FORM_UNKNOWN) {
        sv_push(self->unknown, position);
    }
}

bool sv_uses_update(sv_uses *index, const sv_module *module, sv_error *error) {
    if (index->last_use.dense == NULL && !index->last_use.failed)
        sv_idmap_init(&index->last_use, module->definitions.dense_count);
    if (!sv_reserve(&index->earlier_use, module->size - index->earlier_use.size))
        return sv_no_memory(error);
    index->earlier_use.size = module->size;
    builder self = {index->last_use, sv_items(&index->earlier_use), &index->unknown, 0};
    bool ok = true;
    uint32_t number = index->count;
    for (; ok && number < module->count; number++) {
        sv_instruction instruction = sv_instruction_at(module, number);
        self.start = instruction.start;
        ok = sv_visit_ids(module, instruction, record_use, &self, error);
    }
    index->count = number;
    index->last_use = self.last_use;
    return ok && (!(index->last_use.failed || index->unknown.failed) || sv_no_memory(error));
}

void sv_uses_free(sv_uses *index) {
    sv_idmap_free(&index->last_use);
    sv_buffer_free(&index->earlier_use);
    sv_buffer_free(&index->unknown);
    index->count = 0;
}

void sv_find_users(const sv_uses *index, const sv_module *module, uint32_t id, sv_buffer *numbers) {
    uint32_t start = SV_NONE;
    for (uint32_t at = sv_idmap_get(&index->last_use, id); at != 0;
         at = sv_items(&index->earlier_use)[at]) {
        if (at >= start) continue;
        uint32_t number = sv_number_of_word(module, at);
        start = module->starts[number];
        sv_push(numbers, number);
    }
}
