#include "builder.h"

#include "core/analysis/shapes.h"

bool sv_add_range(sv_reflection_builder *self, uint32_t count, size_t row_size, sv_range *range) {
    sv_buffer *arena = &self->reflection->arena;
    uint64_t size = ((uint64_t)count * row_size + 7) / 8 * 8; /* the next rows stay aligned */
    if (size > UINT32_MAX - arena->size || !sv_reserve(arena, (size_t)size))
        return sv_no_memory(self->error);
    *range = (sv_range){(uint32_t)arena->size, count};
    arena->size += (size_t)size;
    return true;
}

bool sv_copy_range(sv_reflection_builder *self, const sv_buffer *rows, size_t row_size,
                   sv_range *range) {
    if (rows->failed) return sv_no_memory(self->error);
    SV_TRY(sv_add_range(self, (uint32_t)(rows->size / row_size), row_size, range));
    if (rows->size > 0) memcpy(sv_range_start(self->reflection, *range), rows->data, rows->size);
    return true;
}

bool sv_blame_definition(sv_reflection_builder *self, uint32_t blamed, const char *cause) {
    sv_instruction definition = sv_definition(self->module, blamed);
    if (definition.count == 0) return sv_fail(self->error, SV_BAD_MEANING, 0, "%s", cause);
    return sv_fail_at(self->module, definition.start, SV_BAD_MEANING, self->error, "%s", cause);
}

bool sv_count_members(sv_reflection_builder *self, uint64_t members, uint32_t blamed) {
    self->members_spent = sv_sum(self->members_spent, members);
    return self->members_spent <= SV_MAX_MEMBERS ||
           sv_blame_definition(self, blamed,
                               "expanded layouts are limited to 500,000 members in all");
}

bool sv_expanded_type(sv_reflection_builder *self, const sv_resource *variable, uint32_t *type) {
    /* An untyped variable without a data type has only its pointer type. */
    uint32_t id = variable->type ? variable->type : sv_value_type(self->module, variable->id);
    SV_TRY(sv_find_type(self->types, id, variable->id, type, self->error));
    const sv_type_row *row = sv_type_at(self->types, *type);
    return sv_count_members(self, sv_expanded_weight(self->types, row, &variable->decorations), id);
}

const sv_resource *sv_resource_with_id(const sv_reflection_builder *self, uint32_t id) {
    uint32_t index = sv_idmap_get(&self->resource_of, id) - 1;
    return index == SV_NONE ? NULL : sv_resource_at(&self->reflection->resources, index);
}
