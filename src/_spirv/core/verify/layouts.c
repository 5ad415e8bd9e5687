/* That a shader's buffers are laid out explicitly, and that built-ins aren't mixed with others. */
#include "verifier.h"

#include "core/analysis/types.h"

typedef struct {
    sv_verifier *verifier;
    sv_buffer pending; /* types */
    sv_idmap seen;
    sv_constants constants;
    sv_types types;
} checker;

static void reach(checker *self, uint32_t type) {
    uint32_t opcode = sv_opcode_of(self->verifier, type);
    if ((opcode != SV_OpTypeStruct && !sv_is_array(opcode)) || sv_idmap_get(&self->seen, type))
        return;
    sv_idmap_set(&self->seen, type, 1);
    if (!self->seen.failed) sv_push(&self->pending, type);
}

/* Only Vulkan forbids these, so they are warnings. Members mostly come in order of offset, and only
 * neighbours that do are compared. */
static void check_offsets(checker *self, uint32_t id) {
    sv_error error;
    uint32_t index;
    self->types.annotations = sv_context_annotations(self->verifier->context, &error);
    if (self->types.annotations == NULL || !sv_find_type(&self->types, id, id, &index, &error)) {
        self->verifier->failed |= error.status == SV_NO_MEMORY;
        return;
    }
    const sv_type_row *type = sv_type_at(&self->types, index);
    uint64_t start = 0, end = 0;
    for (uint32_t at = 0; at < type->member_count; at++) {
        const sv_member_row *member = sv_member_at(&self->types, type, at);
        const sv_type_row *own = sv_type_at(&self->types, member->type);
        uint32_t scalar_size = sv_type_at(&self->types, own->inner)->scalar_size;
        if (member->offset >= start && member->offset < end)
            sv_warn(self->verifier, "layout", "its member %u overlaps the one before", at);
        else if (scalar_size != 0 && member->offset % scalar_size != 0)
            sv_warn(self->verifier, "layout", "its member %u isn't aligned to %u bytes", at,
                    scalar_size);
        start = member->offset;
        end = sv_sum(start, sv_size_of(&self->types, own, &member->decorations));
    }
}

static void check_struct(checker *self, uint32_t id) {
    sv_verifier *verifier = self->verifier;
    bool has_offsets = true;
    for (uint32_t member = 0; member + SV_OpTypeStruct_Member0Type < verifier->own.count;
         member++) {
        uint32_t type = sv_part_type(verifier->own, member);
        reach(self, type);
        if (sv_is_foreign_type(verifier, type) ||
            sv_is_descriptor_type(sv_opcode_of(verifier, type)))
            return;
        if (!sv_is_decorated(verifier, id, member, SV_Decoration_Offset))
            has_offsets = sv_report(verifier, "layout", "its member %u needs an Offset", member);
        if (sv_opcode_of(verifier, sv_without_arrays(verifier->module, type)) != SV_OpTypeMatrix)
            continue;
        if (!sv_is_decorated(verifier, id, member, SV_Decoration_MatrixStride))
            sv_report(verifier, "layout", "its member %u needs a MatrixStride", member);
        if (!sv_is_decorated(verifier, id, member, SV_Decoration_RowMajor) &&
            !sv_is_decorated(verifier, id, member, SV_Decoration_ColMajor))
            sv_report(verifier, "layout", "its member %u needs RowMajor or ColMajor", member);
    }
    if (has_offsets) check_offsets(self, id);
}

static void check_pending(checker *self) {
    sv_verifier *verifier = self->verifier;
    while (self->pending.size > 0) {
        uint32_t id = sv_pop(&self->pending);
        sv_turn_to(verifier, sv_definition_number(verifier->module, id));
        if (verifier->own.opcode == SV_OpTypeStruct) {
            check_struct(self, id);
            continue;
        }
        reach(self, sv_part_type(verifier->own, 0));
        if (!sv_is_decorated(verifier, id, SV_NONE, SV_Decoration_ArrayStride) &&
            !sv_has_capability(verifier, SV_Capability_DescriptorHeapEXT))
            sv_report(verifier, "layout", "an array in a buffer needs an ArrayStride");
    }
}

static void check_built_ins(sv_verifier *self) {
    uint32_t id = sv_own(self, SV_OpTypeStruct_Result),
             count = self->own.count - SV_OpTypeStruct_Member0Type, found = 0;
    for (uint32_t member = 0; member < count; member++)
        found += sv_is_decorated(self, id, member, SV_Decoration_BuiltIn);
    if (found != 0 && found != count)
        sv_report(self, "decorations", "if one member is a built-in, all must be");
}

static void reach_buffer(checker *self) {
    sv_verifier *verifier = self->verifier;
    uint32_t storage = sv_own(verifier, SV_OpVariable_StorageClass);
    uint32_t block =
        sv_without_arrays(verifier->module, sv_variable_type(verifier->module, verifier->own));
    if ((storage == SV_StorageClass_Uniform || storage == SV_StorageClass_StorageBuffer ||
         storage == SV_StorageClass_PushConstant) &&
        (sv_is_decorated(verifier, block, SV_NONE, SV_Decoration_Block) ||
         sv_is_decorated(verifier, block, SV_NONE, SV_Decoration_BufferBlock)))
        reach(self, block);
}

void sv_check_layouts(sv_verifier *verifier) {
    if (!sv_has_capability(verifier, SV_Capability_Shader) || verifier->has_unknown) return;
    checker self = {.verifier = verifier, .constants.module = verifier->module};
    self.types = (sv_types){.module = verifier->module, .constants = &self.constants};
    for (uint32_t number = 0;
         number < verifier->module->count && verifier->places[number].function == SV_NONE;
         number++) {
        sv_turn_to(verifier, number);
        if (verifier->own.opcode == SV_OpTypeStruct &&
            verifier->own.count > SV_OpTypeStruct_Member0Type)
            check_built_ins(verifier);
        if (sv_is_variable(verifier->own.opcode)) reach_buffer(&self);
    }
    check_pending(&self);
    verifier->failed |= self.pending.failed || self.seen.failed;
    sv_buffer_free(&self.pending);
    sv_idmap_free(&self.seen);
    sv_types_free(&self.types);
    sv_constants_free(&self.constants);
}
