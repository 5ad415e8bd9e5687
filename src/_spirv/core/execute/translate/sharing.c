/* Scopes, semantics and memory operands, in the terms of both memory models. */
#include "translator.h"

static uint32_t constant_at(sv_translator *self, uint32_t at) {
    uint64_t bits = 0;
    sv_constant_bits(self, sv_operand_scalar(self, at), &bits);
    return (uint32_t)bits;
}

sv_reach sv_reach_at(sv_translator *self, uint32_t at) {
    switch (at == 0 ? SV_Scope_Invocation : constant_at(self, at)) {
    case SV_Scope_Invocation: return SV_TO_INVOCATION;
    case SV_Scope_Subgroup: return SV_TO_SUBGROUP;
    case SV_Scope_Workgroup: return SV_TO_WORKGROUP;
    default: return SV_TO_DEVICE;
    }
}

sv_semantics sv_semantics_at(sv_translator *self, uint32_t at) {
    const uint32_t both =
        SV_MemorySemantics_AcquireRelease | SV_MemorySemantics_SequentiallyConsistent;
    uint32_t bits = constant_at(self, at);
    sv_semantics found = {.acquires = bits & (both | SV_MemorySemantics_Acquire),
                          .releases = bits & (both | SV_MemorySemantics_Release),
                          .makes_available = bits & SV_MemorySemantics_MakeAvailable,
                          .makes_visible = bits & SV_MemorySemantics_MakeVisible};
    if (bits & SV_MemorySemantics_WorkgroupMemory) found.classes |= 1u << SV_WORKGROUP_MEMORY;
    if (bits & SV_MemorySemantics_UniformMemory) found.classes |= 1u << SV_BUFFER_MEMORY;
    if (bits & SV_MemorySemantics_ImageMemory) found.classes |= 1u << SV_IMAGE_MEMORY;
    /* Older compilers leave the order out of a fence. */
    if (!self->program->has_vulkan_model && !sv_is_atomic(self->instruction.opcode) &&
        !found.acquires && !found.releases)
        found.acquires = found.releases = true;
    return found.classes != 0 ? found : (sv_semantics){0};
}

sv_memory_class sv_memory_class_of(uint32_t storage) {
    if (storage == SV_StorageClass_Workgroup) return SV_WORKGROUP_MEMORY;
    return storage == SV_StorageClass_Image ? SV_IMAGE_MEMORY : SV_BUFFER_MEMORY;
}

/* A pointer that was chosen among several variables gets the benefit of the doubt. */
static bool is_coherent(sv_translator *self, sv_scalars target, uint32_t storage) {
    sv_decorations decorations;
    if (target.is_coherent) return true;
    if (target.variable == 0) return storage != SV_StorageClass_PhysicalStorageBuffer;
    self->failed |= !sv_read_decorations(
        &decorations, self->module, self->program->types.annotations, target.variable, self->error);
    return decorations.present & SV_COHERENT_DECORATIONS;
}

sv_sharing sv_plain_sharing(sv_translator *self, sv_scalars target, uint32_t storage,
                            sv_sharing_operands operands) {
    sv_sharing sharing = {.memory = (uint8_t)sv_memory_class_of(storage)};

    if (self->program->has_vulkan_model) {
        sharing.reach = (uint8_t)sv_reach_at(self, operands.scope);
        sharing.is_private = !operands.is_non_private;
    } else {
        bool is_shared = operands.is_volatile || is_coherent(self, target, storage);
        sharing.reach = is_shared ? SV_TO_DEVICE : SV_TO_WORKGROUP;
    }
    return sharing;
}
