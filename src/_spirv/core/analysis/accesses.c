#include "accesses.h"

#include "shapes.h"
#include "usage.h"
#include "core/grammar/effects.h"

bool sv_is_handle_type(const sv_module *module, uint32_t type_id) {
    uint32_t opcode = sv_definition(module, sv_without_arrays(module, type_id)).opcode;
    return sv_is_pointer(opcode) || sv_is_descriptor_type(opcode);
}

uint32_t sv_parameter_for(const sv_module *module, sv_instruction call, uint32_t at) {
    uint32_t number = sv_definition_number(module, sv_word(call, SV_OpFunctionCall_Function));
    if (number == SV_NONE || at < SV_OpFunctionCall_Argument0) return 0;
    for (uint32_t left = at - SV_OpFunctionCall_Argument0; ++number < module->count;) {
        sv_instruction parameter = sv_instruction_at(module, number);
        if (parameter.opcode == SV_OpLabel || parameter.opcode == SV_OpFunctionEnd) break;
        if (parameter.opcode == SV_OpFunctionParameter && left-- == 0)
            return sv_word(parameter, SV_OpFunctionParameter_Result);
    }
    return 0;
}

static bool holds_handles(const sv_module *module, uint32_t pointer, uint32_t held_type) {
    uint32_t storage = sv_storage_class(module, sv_value_type(module, pointer));
    return (storage == SV_StorageClass_Function || storage == SV_StorageClass_Private ||
            storage == SV_StorageClass_UniformConstant ||
            storage == SV_StorageClass_TileAttachmentQCOM) &&
           sv_is_handle_type(module, held_type);
}

static sv_access store_access(const sv_module *module, sv_instruction store, uint32_t at) {
    uint32_t pointer = sv_word(store, SV_OpStore_Pointer);
    bool keeps_handle =
        holds_handles(module, pointer, sv_value_type(module, sv_word(store, SV_OpStore_Object)));
    if (at == SV_OpStore_Pointer) return (sv_access){keeps_handle ? 0 : SV_USE_WRITES, 0};
    if (keeps_handle && sv_is_variable(sv_definition(module, pointer).opcode))
        return (sv_access){0, pointer};
    return (sv_access){SV_USE_READS | SV_USE_WRITES, 0};
}

sv_access sv_access_of(const sv_module *module, sv_instruction user, uint32_t at) {
    const sv_access reads = {SV_USE_READS, 0}, writes = {SV_USE_WRITES, 0}, neither = {0, 0};
    const sv_access passes_on = {0, sv_word(user, sv_result_word(module->grammar, user))};
    if (sv_is_access_chain(user.opcode)) return passes_on;
    switch (user.opcode) {
    case SV_OpLoad:
        return holds_handles(module, sv_word(user, at), sv_type_of(module, user)) ? passes_on
                                                                                  : reads;
    case SV_OpStore: return store_access(module, user, at);
    case SV_OpFunctionCall: return (sv_access){0, sv_parameter_for(module, user, at)};
    case SV_OpCopyMemory:
    case SV_OpCopyMemorySized: return at == SV_OpCopyMemory_Target ? writes : reads;
    case SV_OpAtomicLoad:
    case SV_OpTraceRayKHR:
    case SV_OpTraceNV:
    case SV_OpRayQueryInitializeKHR: return reads;
    case SV_OpAtomicStore:
    case SV_OpImageWrite:
    case SV_OpTensorWriteARM:
    case SV_OpCooperativeMatrixStoreKHR:
    case SV_OpCooperativeMatrixStoreNV:
    case SV_OpCooperativeVectorStoreNV: return writes;
    case SV_OpPhi: return passes_on;
    case SV_OpImageQuerySize:
    case SV_OpImageQuerySizeLod:
    case SV_OpImageQueryLevels:
    case SV_OpImageQuerySamples: return neither;
    default: break;
    }
    sv_effect effect = sv_effect_of(module->grammar, &module->imports, user.bytes, user.count);
    if (effect == SV_EFFECT_PURE) return passes_on;
    if (effect == SV_EFFECT_READS || (user.opcode == SV_OpImageRead)) return reads;
    return (sv_access){SV_USE_READS | SV_USE_WRITES, 0};
}
