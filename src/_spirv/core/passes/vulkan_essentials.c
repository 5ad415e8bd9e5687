/* What the reducer must leave, since Vulkan asks for it and the verifier doesn't. */
#include "passes.h"

static bool is_optional_decoration(uint32_t decoration) {
    switch (decoration) {
    case SV_Decoration_RelaxedPrecision:
    case SV_Decoration_SpecId:
    case SV_Decoration_NoPerspective:
    case SV_Decoration_Centroid:
    case SV_Decoration_Sample:
    case SV_Decoration_Invariant:
    case SV_Decoration_Coherent:
    case SV_Decoration_NoContraction:
    case SV_Decoration_FPFastMathMode:
    case SV_Decoration_NoSignedWrap:
    case SV_Decoration_NoUnsignedWrap:
    case SV_Decoration_CounterBuffer:
    case SV_Decoration_UserSemantic:
    case SV_Decoration_UserTypeGOOGLE: return true;
    default: return false;
    }
}

static bool is_optional_mode(uint32_t mode) {
    switch (mode) {
    case SV_ExecutionMode_EarlyFragmentTests:
    case SV_ExecutionMode_DepthGreater:
    case SV_ExecutionMode_DepthLess:
    case SV_ExecutionMode_DepthUnchanged:
    case SV_ExecutionMode_ContractionOff:
    case SV_ExecutionMode_DenormPreserve:
    case SV_ExecutionMode_DenormFlushToZero:
    case SV_ExecutionMode_SignedZeroInfNanPreserve:
    case SV_ExecutionMode_RoundingModeRTE:
    case SV_ExecutionMode_RoundingModeRTZ: return true;
    default: return false;
    }
}

/* No opcode or enumerant shows whether these are still needed. */
static bool is_needed_unseen(uint32_t capability) {
    switch (capability) {
    case SV_Capability_Float16:
    case SV_Capability_Int16:
    case SV_Capability_Int8:
    case SV_Capability_Int64Atomics:
    case SV_Capability_StorageBuffer16BitAccess:
    case SV_Capability_UniformAndStorageBuffer16BitAccess:
    case SV_Capability_StoragePushConstant16:
    case SV_Capability_StorageInputOutput16:
    case SV_Capability_StorageBuffer8BitAccess:
    case SV_Capability_UniformAndStorageBuffer8BitAccess:
    case SV_Capability_StoragePushConstant8:
    case SV_Capability_RuntimeDescriptorArray:
    case SV_Capability_StorageImageReadWithoutFormat:
    case SV_Capability_StorageImageWriteWithoutFormat:
    case SV_Capability_StorageImageMultisample:
    case SV_Capability_ImageMSArray:
    case SV_Capability_VariablePointers:
    case SV_Capability_VariablePointersStorageBuffer:
    case SV_Capability_VulkanMemoryModelDeviceScope:
    case SV_Capability_WorkgroupMemoryExplicitLayoutKHR:
    case SV_Capability_WorkgroupMemoryExplicitLayout8BitAccessKHR:
    case SV_Capability_WorkgroupMemoryExplicitLayout16BitAccessKHR: return true;
    default: return false;
    }
}

bool sv_is_vulkan_essential(sv_instruction instruction) {
    uint32_t opcode = instruction.opcode;
    if (opcode == SV_OpCapability)
        return is_needed_unseen(sv_word(instruction, SV_OpCapability_Capability));
    if (sv_is_id_decoration(opcode))
        return !is_optional_decoration(sv_word(instruction, SV_OpDecorate_Decoration));
    if (sv_is_member_decoration(opcode))
        return !is_optional_decoration(sv_word(instruction, SV_OpMemberDecorate_Decoration));
    if (sv_is_execution_mode(opcode))
        return !is_optional_mode(sv_word(instruction, SV_OpExecutionMode_Mode));
    return sv_is_group_application(opcode);
}

uint32_t sv_essential_workgroup_size(const sv_module *module) {
    bool has_size_mode = false, has_derivatives = false;
    for (uint32_t number = 0; number < module->count; number++) {
        sv_instruction note = sv_instruction_at(module, number);
        if (sv_is_execution_mode(note.opcode)) {
            uint32_t mode = sv_word(note, SV_OpExecutionMode_Mode);
            has_size_mode |=
                mode == SV_ExecutionMode_LocalSize || mode == SV_ExecutionMode_LocalSizeId;
            has_derivatives |= mode == SV_ExecutionMode_DerivativeGroupQuadsKHR ||
                               mode == SV_ExecutionMode_DerivativeGroupLinearKHR;
        } else if (note.opcode == SV_OpDecorate && (!has_size_mode || has_derivatives) &&
                   sv_word(note, SV_OpDecorate_Decoration) == SV_Decoration_BuiltIn &&
                   sv_word(note, SV_OpDecorate_Decoration + 1) == SV_BuiltIn_WorkgroupSize) {
            return sv_definition_number(module, sv_word(note, SV_OpDecorate_Target));
        }
    }
    return SV_NONE;
}
