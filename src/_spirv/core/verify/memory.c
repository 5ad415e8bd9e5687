/* Variables, loads and stores, access chains and atomics. */
#include "verifier.h"

static void check_variable(sv_verifier *self) {
    uint32_t storage = sv_operand_word(self, SV_OpVariable_StorageClass),
             type = sv_result_type(self);
    if (sv_opcode_of(self, type) != SV_OpTypePointer ||
        sv_storage_class(self->module, type) != storage) {
        sv_report(self, "variables", "its type must be a pointer of its storage class");
        return;
    }
    if ((storage == SV_StorageClass_Function) != (self->places[self->number].function != SV_NONE))
        sv_report(self, "variables",
                  "the storage class Function is for the variables in functions, and no others");
    if (self->instruction.count <= SV_OpVariable_Initializer) return;
    uint32_t initializer = sv_operand_word(self, SV_OpVariable_Initializer);
    if (sv_expect_type(self, SV_OpVariable_Initializer, sv_pointee(self->module, type)) &&
        self->places[sv_definition_number(self->module, initializer)].function != SV_NONE)
        sv_report(self, "variables", "its initializer must be a constant or a global variable");
}

/* What the pointer at a word points to. Zero if it is untyped, or no pointer. */
SV_INLINE uint32_t expect_pointer(sv_verifier *self, uint32_t at) {
    uint32_t type = sv_operand_type(self, at);
    if (!sv_is_pointer(sv_opcode_of(self, type)))
        return sv_report(self, "memory", "%%%u isn't a pointer", sv_operand_word(self, at));
    return sv_pointee(self->module, type);
}

static uint32_t expect_writable(sv_verifier *self, uint32_t at) {
    uint32_t storage = sv_storage_class(self->module, sv_operand_type(self, at));
    if (storage == SV_StorageClass_Input || storage == SV_StorageClass_PushConstant ||
        storage == SV_StorageClass_UniformConstant)
        sv_report(self, "memory", "%%%u points to memory that is read-only",
                  sv_operand_word(self, at));
    return expect_pointer(self, at);
}

static void check_copy(sv_verifier *self) {
    uint32_t target = expect_pointer(self, SV_OpCopyMemory_Target),
             source = expect_pointer(self, SV_OpCopyMemory_Source);
    if (target != 0 && source != 0 && target != source)
        sv_report(self, "memory", "its two pointers must point to one type");
}

/* The type that a chain's indices lead to, or zero if they are faulty or it isn't known. */
static uint32_t follow_chain(sv_verifier *self, uint32_t type_id, uint32_t first) {
    for (uint32_t at = first; at < self->instruction.count; at++) {
        sv_instruction type = sv_definition(self->module, type_id);
        uint64_t index = 0;
        if (sv_opcode_of(self, sv_operand_type(self, at)) != SV_OpTypeInt)
            return sv_report(self, "access chains", "the index %%%u isn't an integer",
                             sv_operand_word(self, at));
        if (sv_is_foreign_type(self, type_id)) return 0;
        if (type.opcode == SV_OpTypeStruct &&
            !sv_fixed_integer(self->module, sv_operand_word(self, at), &index))
            return sv_report(self, "access chains", "the index %%%u of a member isn't a constant",
                             sv_operand_word(self, at));
        if (sv_part_type(type, index) == 0)
            return sv_report(self, "access chains", "the index %%%u leads to no part of %%%u",
                             sv_operand_word(self, at), type_id);
        type_id = sv_part_type(type, index);
    }
    return type_id;
}

static void check_chain(sv_verifier *self) {
    sv_chain_words words = sv_chain_words_of(self->instruction.opcode);
    uint32_t type = expect_pointer(self, words.base), result = sv_result_type(self);
    if (words.base_type != 0) type = sv_operand_word(self, words.base_type);
    if (type == 0) return;
    if (words.element != 0 && sv_operand_shape(self, words.element).opcode != SV_OpTypeInt)
        sv_report(self, "access chains", "its element must be an integer");
    if (sv_storage_class(self->module, result) !=
        sv_storage_class(self->module, sv_operand_type(self, words.base))) {
        sv_report(self, "access chains",
                  "its result must be a pointer of its base's storage class");
        return;
    }
    type = follow_chain(self, type, words.first_index);
    if (type != 0 && words.base_type == 0 && sv_pointee(self->module, result) != type)
        sv_report(self, "access chains", "it leads to %%%u, so its result must point to that",
                  type);
}

static void check_array_length(sv_verifier *self) {
    sv_instruction block =
        sv_definition(self->module, expect_pointer(self, SV_OpArrayLength_Structure));
    uint32_t member = sv_operand_word(self, SV_OpArrayLength_ArrayMember);
    if (sv_opcode_of(self, sv_result_type(self)) != SV_OpTypeInt)
        sv_report(self, "types", "its result must be an integer");
    if (block.opcode != SV_OpTypeStruct ||
        sv_opcode_of(self, sv_part_type(block, member)) != SV_OpTypeRuntimeArray)
        sv_report(self, "memory",
                  "it needs a pointer to a struct whose member %u is a runtime array", member);
}

static void check_atomic(sv_verifier *self) {
    uint32_t opcode = self->instruction.opcode,
             pointer = sv_result_word(self->grammar, self->instruction) + 1;
    uint32_t type = expect_pointer(self, pointer), values = pointer + 3;
    if (opcode == SV_OpAtomicCompareExchange || opcode == SV_OpAtomicCompareExchangeWeak)
        values = SV_OpAtomicCompareExchange_Value;
    for (uint32_t at = pointer + 1; at < values; at++)
        if (sv_operand_shape(self, at).opcode != SV_OpTypeInt ||
            sv_operand_shape(self, at).width != 32)
            sv_report(self, "types", "a scope and its semantics must be 32-bit integers");
    if (type == 0 || opcode == SV_OpAtomicFlagTestAndSet || opcode == SV_OpAtomicFlagClear) return;
    if (!sv_is_number(sv_shape_of(self->module, type).scalar))
        sv_report(self, "memory", "an atomic works on a number");
    else if (opcode != SV_OpAtomicStore) sv_expect_result(self, type);
    for (uint32_t at = values; at < self->instruction.count; at++) sv_expect_type(self, at, type);
}

bool sv_check_memory(sv_verifier *self) {
    uint32_t opcode = self->instruction.opcode, type;
    switch (opcode) {
    case SV_OpLoad:
        type = expect_pointer(self, SV_OpLoad_Pointer);
        if (type != 0) sv_expect_result(self, type);
        return true;
    case SV_OpStore:
        type = expect_writable(self, SV_OpStore_Pointer);
        if (type != 0) sv_expect_type(self, SV_OpStore_Object, type);
        return true;
    case SV_OpVariable: check_variable(self); return true;
    case SV_OpCopyMemory: check_copy(self); return true;
    case SV_OpArrayLength: check_array_length(self); return true;
    default: break;
    }
    if (sv_is_access_chain(opcode) || sv_is_untyped_access_chain(opcode)) check_chain(self);
    else if (sv_is_atomic(opcode)) check_atomic(self);
    else return false;
    return true;
}
