/* The members of blocks, and the layouts that buffer references point to. */
#include "builder.h"

/* Pointers can lead on without end, so members wait here and nothing recurses. */
typedef struct {
    sv_range members;
    uint32_t type, usage;
    uint64_t base;
} promise;

bool sv_promise_members(sv_reflection_builder *self, uint32_t type, uint64_t base, uint32_t usage,
                        sv_range *members) {
    const sv_type_row *row = sv_type_at(self->types, type);
    uint32_t count = row->instruction.opcode == SV_OpTypeStruct ? row->member_count : 1;
    SV_TRY(sv_add_range(self, count, sizeof(sv_layout_member), members));
    sv_append(&self->unfilled, &(promise){*members, type, usage, base}, sizeof(promise));
    return !self->unfilled.failed || sv_no_memory(self->error);
}

static bool add_pointee(sv_reflection_builder *self, const sv_type_row *pointer) {
    const sv_type_row *type = sv_type_at(self->types, pointer->element);
    sv_layout layout = {.type = pointer->element,
                        .size = sv_size_of(self->types, type, &SV_NO_DECORATIONS),
                        .stride = sv_number_or_absent(&pointer->decorations, SV_HAS_ArrayStride)};
    SV_TRY(sv_count_members(self, sv_sum(type->member_total, 1), type->id));
    SV_TRY(sv_check_size(self, layout.size, type->id));
    uint32_t usage = sv_usage_of(&self->usage, type->id);
    SV_TRY(sv_promise_members(self, layout.type, 0, usage, &layout.members));
    sv_append(&self->pointees, &layout, sizeof layout);
    return !self->pointees.failed || sv_no_memory(self->error);
}

/* Pointers to one type share its layout, unless they have a stride to put in it. */
static bool find_pointee(sv_reflection_builder *self, const sv_type_row *pointer, uint32_t *index) {
    const sv_type_row *type = sv_type_at(self->types, pointer->element);
    uint32_t spelling = sv_text_weight(&sv_type_at(self->types, type->inner)->decorations);
    SV_TRY(sv_count_members(self, spelling, type->id));
    uint32_t key = sv_has(&pointer->decorations, SV_HAS_ArrayStride) ? pointer->id : type->id;
    *index = sv_idmap_get(&self->pointee_of, key) - 1;
    if (*index != SV_NONE) return true;
    *index = SV_ROW_COUNT(sv_layout, &self->pointees);
    sv_idmap_set(&self->pointee_of, key, *index + 1);
    return self->pointee_of.failed ? sv_no_memory(self->error) : add_pointee(self, pointer);
}

static bool add_dimensions(sv_reflection_builder *self, const sv_member_row *declared,
                           sv_layout_member *member) {
    const sv_type_row *array = sv_type_at(self->types, declared->type);
    uint32_t count = array->depth - sv_type_at(self->types, array->inner)->depth;
    if (count == 0) return true;
    if (count > 1) SV_TRY(sv_count_members(self, count, array->id));
    SV_TRY(sv_add_range(self, count, sizeof(uint64_t), &member->dims));
    SV_TRY(sv_add_range(self, count, sizeof(uint64_t), &member->array_strides));
    uint64_t *dims = SV_RANGE(uint64_t, self->reflection, member->dims);
    uint64_t *strides = SV_RANGE(uint64_t, self->reflection, member->array_strides);
    for (uint32_t at = 0; at < count; at++, array = sv_type_at(self->types, array->element)) {
        dims[at] = array->has_count ? array->count : SV_ABSENT;
        strides[at] = sv_array_stride(self->types, array, &declared->decorations);
        SV_TRY(sv_check_size(self, array->count, array->id));
        SV_TRY(sv_check_size(self, strides[at], array->id));
    }
    return true;
}

static bool describe(sv_reflection_builder *self, const sv_member_row *declared, uint64_t base,
                     uint32_t usage, sv_layout_member *member) {
    const sv_decorations *decorations = &declared->decorations;
    const sv_type_row *type = sv_type_at(self->types, declared->type);
    const sv_type_row *inner = sv_type_at(self->types, type->inner);
    *member = (sv_layout_member){.name = decorations->name,
                                 .type = declared->type,
                                 .pointee = SV_NONE,
                                 .offset = declared->offset,
                                 .absolute_offset = sv_sum(base, declared->offset),
                                 .size = sv_size_of(self->types, type, decorations),
                                 .matrix_stride = SV_ABSENT,
                                 .pointer_stride =
                                     sv_number_or_absent(&inner->decorations, SV_HAS_ArrayStride),
                                 .read_only = sv_has(decorations, SV_HAS_NonWritable),
                                 .write_only = sv_has(decorations, SV_HAS_NonReadable),
                                 .used = usage != SV_NONE};
    SV_TRY(sv_check_size(self, member->absolute_offset, type->id));
    SV_TRY(sv_check_size(self, member->size, type->id));
    SV_TRY(add_dimensions(self, declared, member));
    switch (inner->instruction.opcode) {
    case SV_OpTypeMatrix:
        member->row_major = sv_has(decorations, SV_HAS_RowMajor);
        member->matrix_stride = sv_matrix_stride(self->types, inner, decorations);
        return sv_check_size(self, member->matrix_stride, type->id);
    case SV_OpTypeStruct:
        return sv_promise_members(self, type->inner, member->absolute_offset, usage,
                                  &member->members);
    case SV_OpTypePointer: return find_pointee(self, inner, &member->pointee);
    default: return true;
    }
}

static bool keep(sv_reflection_builder *self, promise made) {
    const sv_type_row *type = sv_type_at(self->types, made.type);
    for (uint32_t at = 0; at < made.members.count; at++) {
        sv_layout_member member;
        if (type->instruction.opcode == SV_OpTypeStruct)
            SV_TRY(describe(self, sv_member_at(self->types, type, at), made.base,
                            sv_usage_of_member(&self->usage, made.usage, at), &member));
        else SV_TRY(describe(self, &(sv_member_row){.type = made.type}, 0, made.usage, &member));
        SV_RANGE(sv_layout_member, self->reflection, made.members)[at] = member;
    }
    return true;
}

bool sv_fill_members(sv_reflection_builder *self) {
    sv_buffer *unfilled = &self->unfilled;
    while (unfilled->size > 0) {
        unfilled->size -= sizeof(promise);
        SV_TRY(keep(self, SV_ROWS(promise, unfilled)[SV_ROW_COUNT(promise, unfilled)]));
    }
    return true;
}
