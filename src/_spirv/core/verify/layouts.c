/* That a shader's buffers are laid out explicitly, that no bool is seen outside it, and that
 * built-ins aren't mixed with others.
 * spirv-val asks for layouts only in Vulkan's environments, so those problems are warnings. */
#include "verifier.h"

enum { ANY_BOOL = 1, USER_BOOL = 2 /* one that is no built-in */ };

typedef struct {
    sv_verifier *verifier;
    sv_buffer pending; /* types */
    sv_idmap seen;
    sv_idmap bools; /* a type to the kinds of bool in it */
} checker;

static void reach(checker *self, uint32_t type) {
    uint32_t opcode = sv_opcode_of(self->verifier, type);
    if ((opcode != SV_OpTypeStruct && !sv_is_array(opcode)) || sv_idmap_get(&self->seen, type))
        return;
    sv_idmap_set(&self->seen, type, 1);
    if (!self->seen.failed) sv_push(&self->pending, type);
}

/* Members mostly come in order of offset, and only neighbours that do are compared. An array, a
 * matrix or a struct may end in padding that the next member uses, so only its start counts. */
static void check_offsets(sv_verifier *self) {
    uint64_t start = 0, end = 0;
    for (uint32_t at = SV_OpTypeStruct_Member0Type; at < self->instruction.count; at++) {
        uint32_t offset = self->offsets[self->instruction.start + at],
                 member = at - SV_OpTypeStruct_Member0Type;
        sv_shape shape =
            sv_shape_of(self->module, sv_without_arrays(self->module, sv_operand_word(self, at)));
        uint32_t scalar_size = shape.width / 8;
        if (offset >= start && offset < end)
            sv_warn(self, "layout", "its member %u overlaps the one before", member);
        else if (scalar_size != 0 && offset % scalar_size != 0)
            sv_warn(self, "layout", "its member %u isn't aligned to %u bytes", member, scalar_size);
        start = offset;
        end = start + (uint64_t)scalar_size * (shape.columns > 1 ? 1 : shape.rows);
    }
}

static void check_struct(checker *self, uint32_t id) {
    sv_verifier *verifier = self->verifier;
    bool has_offsets = true;
    for (uint32_t member = 0; member + SV_OpTypeStruct_Member0Type < verifier->instruction.count;
         member++) {
        uint32_t type = sv_part_type(verifier->instruction, member);
        reach(self, type);
        if (sv_is_foreign_type(verifier, type) ||
            sv_is_descriptor_type(sv_opcode_of(verifier, type)))
            return;
        if (!sv_is_decorated(verifier, id, member, SV_Decoration_Offset))
            has_offsets = sv_warn(verifier, "layout", "its member %u needs an Offset", member);
        if (sv_opcode_of(verifier, sv_without_arrays(verifier->module, type)) != SV_OpTypeMatrix)
            continue;
        if (!sv_is_decorated(verifier, id, member, SV_Decoration_MatrixStride))
            sv_warn(verifier, "layout", "its member %u needs a MatrixStride", member);
        if (!sv_is_decorated(verifier, id, member, SV_Decoration_RowMajor) &&
            !sv_is_decorated(verifier, id, member, SV_Decoration_ColMajor))
            sv_warn(verifier, "layout", "its member %u needs RowMajor or ColMajor", member);
    }
    if (has_offsets && !verifier->has_member_groups) check_offsets(verifier);
}

static void check_pending(checker *self) {
    sv_verifier *verifier = self->verifier;
    while (self->pending.size > 0) {
        uint32_t id = sv_pop(&self->pending);
        sv_turn_to(verifier, sv_definition_number(verifier->module, id));
        if (verifier->instruction.opcode == SV_OpTypeStruct) {
            check_struct(self, id);
            continue;
        }
        reach(self, sv_part_type(verifier->instruction, 0));
        if (!sv_is_decorated(verifier, id, SV_NONE, SV_Decoration_ArrayStride) &&
            !sv_has_capability(verifier, SV_Capability_DescriptorHeapEXT))
            sv_warn(verifier, "layout", "an array in a buffer needs an ArrayStride");
    }
}

static void check_built_ins(sv_verifier *self) {
    uint32_t id = sv_operand_word(self, SV_OpTypeStruct_Result),
             count = self->instruction.count - SV_OpTypeStruct_Member0Type, found = 0;
    for (uint32_t member = 0; member < count; member++)
        found += sv_is_decorated(self, id, member, SV_Decoration_BuiltIn);
    if (found != 0 && found != count)
        sv_report(self, "decorations", "if one member is a built-in, all must be");
}

static void reach_buffer(checker *self) {
    sv_verifier *verifier = self->verifier;
    uint32_t storage = sv_operand_word(verifier, SV_OpVariable_StorageClass);
    uint32_t block = sv_without_arrays(verifier->module,
                                       sv_variable_type(verifier->module, verifier->instruction));
    if ((storage == SV_StorageClass_Uniform || storage == SV_StorageClass_StorageBuffer ||
         storage == SV_StorageClass_PushConstant) &&
        (sv_is_decorated(verifier, block, SV_NONE, SV_Decoration_Block) ||
         sv_is_decorated(verifier, block, SV_NONE, SV_Decoration_BufferBlock)))
        reach(self, block);
}

static void note_bools(checker *self) {
    sv_verifier *verifier = self->verifier;
    sv_instruction type = verifier->instruction;
    uint32_t id = sv_word(type, SV_OpTypeBool_Result),
             parts = type.opcode == SV_OpTypeStruct ? type.count : 1,
             kinds = type.opcode == SV_OpTypeBool ? ANY_BOOL | USER_BOOL : 0;
    for (uint32_t at = 0; at < parts && sv_part_type(type, at) != 0; at++) {
        uint32_t inner = sv_idmap_get(&self->bools, sv_part_type(type, at));
        if (inner != 0)
            kinds |= sv_is_decorated(verifier, id, at, SV_Decoration_BuiltIn) ? ANY_BOOL : inner;
    }
    if (kinds != 0) sv_idmap_set(&self->bools, id, kinds);
}

/* A bool has no size and no pattern of bits. spirv-val looks only at variables. */
static void check_bools(checker *self) {
    sv_verifier *verifier = self->verifier;
    sv_instruction global = verifier->instruction;
    if (global.opcode == SV_OpTypePointer &&
        sv_word(global, SV_OpTypePointer_StorageClass) == SV_StorageClass_PhysicalStorageBuffer &&
        sv_idmap_get(&self->bools, sv_word(global, SV_OpTypePointer_Type)))
        sv_warn(verifier, "interfaces", "a buffer can't hold a bool");
    if (!sv_is_variable(global.opcode)) return;
    uint32_t kinds = sv_idmap_get(&self->bools, sv_variable_type(verifier->module, global));
    switch (sv_word(global, SV_OpVariable_StorageClass)) {
    case SV_StorageClass_Uniform:
    case SV_StorageClass_StorageBuffer:
    case SV_StorageClass_PushConstant:
    case SV_StorageClass_ShaderRecordBufferKHR:
        if (kinds != 0) sv_report(verifier, "interfaces", "a buffer can't hold a bool");
        break;
    case SV_StorageClass_Input:
    case SV_StorageClass_Output:
        if (kinds & USER_BOOL && !sv_is_decorated(verifier, sv_word(global, SV_OpVariable_Result),
                                                  SV_NONE, SV_Decoration_BuiltIn))
            sv_report(verifier, "interfaces", "of inputs and outputs, only built-ins can be bools");
        break;
    default: break;
    }
}

void sv_check_layouts(sv_verifier *verifier) {
    if (!sv_has_capability(verifier, SV_Capability_Shader) || verifier->has_unknown) return;
    checker self = {.verifier = verifier};
    for (uint32_t number = 0;
         number < verifier->module->count && verifier->places[number].function == SV_NONE;
         number++) {
        uint32_t opcode = sv_opcode_at(verifier, number);
        bool minds_bools = opcode == SV_OpTypeBool || self.bools.sparse_count > 0;
        if (opcode != SV_OpTypeStruct && !sv_is_variable(opcode) && !minds_bools) continue;
        sv_turn_to(verifier, number);
        if (opcode == SV_OpTypeStruct && verifier->instruction.count > SV_OpTypeStruct_Member0Type)
            check_built_ins(verifier);
        if (sv_is_variable(opcode)) reach_buffer(&self);
        if (!minds_bools) continue;
        note_bools(&self);
        check_bools(&self);
    }
    check_pending(&self);
    verifier->failed |= self.pending.failed || self.seen.failed || self.bools.failed;
    sv_buffer_free(&self.pending);
    sv_idmap_free(&self.seen);
    sv_idmap_free(&self.bools);
}
