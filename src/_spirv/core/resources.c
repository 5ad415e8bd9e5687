#include "resources.h"

enum {
    VK_SAMPLER = 0,
    VK_COMBINED_IMAGE_SAMPLER = 1,
    VK_SAMPLED_IMAGE = 2,
    VK_STORAGE_IMAGE = 3,
    VK_UNIFORM_TEXEL_BUFFER = 4,
    VK_STORAGE_TEXEL_BUFFER = 5,
    VK_UNIFORM_BUFFER = 6,
    VK_STORAGE_BUFFER = 7,
    VK_INPUT_ATTACHMENT = 10,
    VK_ACCELERATION_STRUCTURE = 1000150000,
    VK_SAMPLE_WEIGHT_IMAGE = 1000440000,
    VK_BLOCK_MATCH_IMAGE = 1000440001,
    VK_TENSOR = 1000460000,
};

typedef struct {
    uint32_t name, set, binding;
    uint32_t special_image; /* a descriptor type that a decoration selects */
    bool buffer_block, built_in;
} facts;

static facts facts_of(const sv_module *module, const sv_notes *notes, uint32_t id) {
    facts found = {SV_NONE, SV_NONE, SV_NONE, SV_NONE, false, false};
    sv_note note;
    for (sv_note_cursor cursor = sv_notes_of(notes, module, id); sv_next_note(&cursor, &note);) {
        if (note.member != SV_NONE) continue;
        sv_instruction instruction = sv_instruction_at(module, note.number);
        if (sv_is_naming(instruction.opcode)) {
            if (found.name == SV_NONE) found.name = note.number;
            continue;
        }
        uint32_t decoration = sv_word(instruction, note.at),
                 value = sv_word(instruction, note.at + 1);
        if (decoration == SV_Decoration_DescriptorSet && found.set == SV_NONE) found.set = value;
        if (decoration == SV_Decoration_Binding && found.binding == SV_NONE) found.binding = value;
        if (decoration == SV_Decoration_WeightTextureQCOM)
            found.special_image = VK_SAMPLE_WEIGHT_IMAGE;
        if (decoration == SV_Decoration_BlockMatchTextureQCOM)
            found.special_image = VK_BLOCK_MATCH_IMAGE;
        found.buffer_block |= decoration == SV_Decoration_BufferBlock;
        found.built_in |= decoration == SV_Decoration_BuiltIn;
    }
    return found;
}

uint32_t sv_variable_type(const sv_module *module, sv_instruction variable) {
    if (variable.opcode == SV_OpUntypedVariableKHR) return sv_word(variable, 4);
    sv_instruction pointer = sv_definition(module, sv_word(variable, 1));
    return pointer.opcode == SV_OpTypePointer ? sv_word(pointer, 3) : 0;
}

static uint32_t opaque_descriptor(const sv_module *module, sv_instruction type,
                                  uint32_t special_image) {
    bool combined = type.opcode == SV_OpTypeSampledImage;
    if (combined) type = sv_definition(module, sv_word(type, 2));
    if (type.opcode == SV_OpTypeSampler) return VK_SAMPLER;
    if (type.opcode == SV_OpTypeAccelerationStructureKHR) return VK_ACCELERATION_STRUCTURE;
    if (type.opcode == SV_OpTypeTensorARM) return VK_TENSOR;
    if (type.opcode != SV_OpTypeImage) return SV_NONE;
    uint32_t dim = sv_word(type, 3);
    bool storage = sv_word(type, 7) == 2;
    if (dim == SV_Dim_Buffer) return storage ? VK_STORAGE_TEXEL_BUFFER : VK_UNIFORM_TEXEL_BUFFER;
    if (dim == SV_Dim_SubpassData) return VK_INPUT_ATTACHMENT;
    if (special_image != SV_NONE) return special_image;
    return combined ? VK_COMBINED_IMAGE_SAMPLER : storage ? VK_STORAGE_IMAGE : VK_SAMPLED_IMAGE;
}

static uint32_t times_length(const sv_module *module, uint32_t count, sv_instruction array) {
    if (array.opcode == SV_OpTypeRuntimeArray || count == SV_COUNT_UNBOUNDED)
        return SV_COUNT_UNBOUNDED;
    sv_instruction length = sv_definition(module, sv_word(array, 3));
    uint64_t product = (uint64_t)count * sv_word(length, 3);
    bool plain =
        length.opcode == SV_OpConstant && length.count == 4 && product > 0 && product < INT32_MAX;
    return plain ? (uint32_t)product : SV_COUNT_COMPUTED;
}

typedef struct {
    const sv_module *module;
    const sv_notes *notes;
    /* A block's name + 2 and its BufferBlock bit, since many variables can share one block. */
    sv_idmap blocks;
    sv_error *error;
} finder;

static bool describe(finder *self, sv_instruction variable, sv_resource *resource) {
    const sv_module *module = self->module;
    facts own = facts_of(module, self->notes, sv_word(variable, 2));
    uint32_t storage = sv_word(variable, 3), type_id = sv_variable_type(module, variable);
    *resource = (sv_resource){sv_word(variable, 2),
                              storage,
                              type_id,
                              own.set,
                              own.binding,
                              SV_NONE,
                              1,
                              own.name,
                              SV_NONE};
    if (type_id == 0 && variable.opcode == SV_OpVariable)
        return sv_fail_at(module, variable.start, SV_BAD_MEANING, self->error,
                          "%%%u isn't a pointer type", sv_word(variable, 1));
    bool is_buffer = storage == SV_StorageClass_Uniform || storage == SV_StorageClass_StorageBuffer;
    if (own.built_in || (!is_buffer && storage != SV_StorageClass_UniformConstant)) return true;
    sv_instruction type = sv_definition(module, type_id);
    for (uint32_t depth = 0; sv_is_array(type.opcode); depth++) {
        if (depth == SV_MAX_TYPE_DEPTH)
            return sv_fail_at(module, type.start, SV_BAD_MEANING, self->error,
                              "types are limited to a depth of %u", SV_MAX_TYPE_DEPTH);
        resource->count = times_length(module, resource->count, type);
        type = sv_definition(module, type_id = sv_word(type, 2));
    }
    if (type_id != 0 && type.count == 0)
        return sv_fail_at(module, variable.start, SV_BAD_MEANING, self->error,
                          "its type %%%u is not defined", type_id);
    if (!is_buffer) {
        resource->descriptor_type = opaque_descriptor(module, type, own.special_image);
        return true;
    }
    uint32_t block = sv_idmap_get(&self->blocks, type_id);
    if (block == 0) {
        facts found = facts_of(module, self->notes, type_id);
        sv_idmap_set(&self->blocks, type_id, block = (found.name + 2) << 1 | found.buffer_block);
    }
    resource->type_name = (block >> 1) - 2;
    resource->descriptor_type = storage == SV_StorageClass_StorageBuffer || (block & 1)
                                    ? VK_STORAGE_BUFFER
                                    : VK_UNIFORM_BUFFER;
    return true;
}

bool sv_find_resources(const sv_module *module, const sv_notes *notes, sv_buffer *out,
                       sv_error *error) {
    finder self = {.module = module, .notes = notes, .error = error};
    bool ok = true;
    for (uint32_t number = 0; ok && number < module->count; number++) {
        sv_instruction instruction = sv_instruction_at(module, number);
        if (instruction.opcode == SV_OpFunction) break;
        sv_resource resource = {
            sv_word(instruction, 2), SV_NONE, 0, SV_NONE, SV_NONE, SV_NONE, 1, SV_NONE, SV_NONE};
        bool composite = instruction.opcode == SV_OpConstantComposite ||
                         instruction.opcode == SV_OpSpecConstantComposite ||
                         instruction.opcode == SV_OpConstantCompositeReplicateEXT ||
                         instruction.opcode == SV_OpSpecConstantCompositeReplicateEXT;
        if (sv_is_variable(instruction.opcode)) ok = describe(&self, instruction, &resource);
        else if (!composite || !facts_of(module, notes, resource.id).built_in) continue;
        sv_append(out, &resource, sizeof resource);
    }
    sv_idmap_free(&self.blocks);
    return ok && (!out->failed || sv_no_memory(error));
}
