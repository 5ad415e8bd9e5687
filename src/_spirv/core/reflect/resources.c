#include "resources.h"

#include "core/binary/walker.h"

#include "core/analysis/shapes.h"

static uint32_t opaque_descriptor(const sv_module *module, sv_instruction type,
                                  const sv_decorations *variable) {
    bool combined = type.opcode == SV_OpTypeSampledImage;
    if (combined) type = sv_definition(module, sv_word(type, SV_OpTypeSampledImage_ImageType));
    if (type.opcode == SV_OpTypeSampler) return SV_VK_SAMPLER;
    if (type.opcode == SV_OpTypeAccelerationStructureKHR) return SV_VK_ACCELERATION_STRUCTURE_KHR;
    if (type.opcode == SV_OpTypeTensorARM) return SV_VK_TENSOR_ARM;
    if (type.opcode != SV_OpTypeImage) return SV_NONE;
    uint32_t dim = sv_word(type, SV_OpTypeImage_Dim);
    bool storage = sv_word(type, SV_OpTypeImage_Sampled) == 2;
    if (dim == SV_Dim_Buffer)
        return storage ? SV_VK_STORAGE_TEXEL_BUFFER : SV_VK_UNIFORM_TEXEL_BUFFER;
    if (dim == SV_Dim_SubpassData) return SV_VK_INPUT_ATTACHMENT;
    if (sv_has(variable, SV_HAS_WeightTextureQCOM)) return SV_VK_SAMPLE_WEIGHT_IMAGE_QCOM;
    if (sv_has(variable, SV_HAS_BlockMatchTextureQCOM)) return SV_VK_BLOCK_MATCH_IMAGE_QCOM;
    return combined  ? SV_VK_COMBINED_IMAGE_SAMPLER
           : storage ? SV_VK_STORAGE_IMAGE
                     : SV_VK_SAMPLED_IMAGE;
}

static uint32_t times_length(const sv_module *module, uint32_t count, sv_instruction array) {
    if (array.opcode != SV_OpTypeArray || count == SV_COUNT_UNBOUNDED) return SV_COUNT_UNBOUNDED;
    sv_instruction length = sv_definition(module, sv_word(array, SV_OpTypeArray_Length));
    uint64_t product = (uint64_t)count * sv_word(length, SV_OpConstant_Value);
    bool plain =
        length.opcode == SV_OpConstant && length.count == 4 && product > 0 && product < INT32_MAX;
    return plain ? (uint32_t)product : SV_COUNT_COMPUTED;
}

typedef struct {
    const sv_module *module;
    const sv_annotations *annotations;
    sv_buffer *found;
    sv_idmap blocks; /* a block to its first variable + 1, since many can share one */
    sv_error *error;
} finder;

static bool describe_buffer(finder *self, uint32_t block, sv_resource *resource) {
    uint32_t first = sv_idmap_get(&self->blocks, block);
    if (first != 0) {
        resource->type_name = sv_resource_at(self->found, first - 1)->type_name;
        resource->is_buffer_block = sv_resource_at(self->found, first - 1)->is_buffer_block;
    } else {
        sv_decorations decorations;
        if (!sv_read_decorations(&decorations, self->module, self->annotations, block, self->error))
            return false;
        resource->type_name = decorations.name;
        resource->is_buffer_block = sv_has(&decorations, SV_HAS_BufferBlock);
        sv_idmap_set(&self->blocks, block, sv_resource_count(self->found) + 1);
    }
    bool is_storage =
        resource->storage_class == SV_StorageClass_StorageBuffer || resource->is_buffer_block;
    resource->descriptor_type = is_storage ? SV_VK_STORAGE_BUFFER : SV_VK_UNIFORM_BUFFER;
    return true;
}

static bool describe(finder *self, sv_instruction variable, sv_resource *resource) {
    const sv_module *module = self->module;
    uint32_t storage = resource->storage_class = sv_word(variable, SV_OpVariable_StorageClass);
    uint32_t type_id = resource->type = sv_variable_type(module, variable);
    if (type_id == 0 && variable.opcode == SV_OpVariable)
        return sv_fail_at(module, variable.start, SV_BAD_MEANING, self->error,
                          "%%%u isn't a pointer type", sv_word(variable, SV_OpVariable_ResultType));
    bool is_buffer = storage == SV_StorageClass_Uniform || storage == SV_StorageClass_StorageBuffer;
    if (sv_has(&resource->decorations, SV_HAS_BuiltIn) ||
        (!is_buffer && storage != SV_StorageClass_UniformConstant &&
         storage != SV_StorageClass_TileAttachmentQCOM))
        return true;
    sv_instruction type = sv_definition(module, type_id);
    for (uint32_t depth = 0; sv_is_array(type.opcode); depth++) {
        if (depth == SV_MAX_TYPE_DEPTH)
            return sv_fail_at(module, type.start, SV_BAD_MEANING, self->error,
                              "types are limited to a depth of %u", SV_MAX_TYPE_DEPTH);
        resource->count = times_length(module, resource->count, type);
        type = sv_definition(module, type_id = sv_word(type, SV_OpTypeArray_ElementType));
    }
    if (type_id != 0 && type.count == 0)
        return sv_fail_at(module, variable.start, SV_BAD_MEANING, self->error,
                          "its type %%%u is not defined", type_id);
    if (is_buffer) return describe_buffer(self, type_id, resource);
    resource->descriptor_type = opaque_descriptor(module, type, &resource->decorations);
    return true;
}

bool sv_find_resources(const sv_module *module, const sv_annotations *annotations, sv_buffer *out,
                       sv_error *error) {
    finder self = {.module = module, .annotations = annotations, .found = out, .error = error};
    bool ok = true;
    for (uint32_t number = 0; ok && number < module->count; number++) {
        sv_instruction instruction = sv_instruction_at(module, number);
        if (instruction.opcode == SV_OpFunction) break;
        bool is_variable = sv_is_variable(instruction.opcode);
        if (!is_variable && !sv_is_composite_constant(instruction.opcode) &&
            !sv_is_replicated_constant(instruction.opcode))
            continue;
        sv_resource resource = {.id = sv_word(instruction, SV_OpVariable_Result),
                                .storage_class = SV_NONE,
                                .descriptor_type = SV_NONE,
                                .count = 1};
        if (sv_definition_number(module, resource.id) != number) {
            ok = !is_variable || (sv_check_operands(module, instruction, error) &&
                                  sv_fail_at(module, instruction.start, SV_BAD_MEANING, error,
                                             "%%%u is already defined", resource.id));
            continue;
        }
        ok = sv_read_decorations(&resource.decorations, module, annotations, resource.id, error) &&
             (!is_variable || describe(&self, instruction, &resource));
        if (is_variable || sv_has(&resource.decorations, SV_HAS_BuiltIn))
            sv_append(out, &resource, sizeof resource);
        ok = ok && (!out->failed || sv_no_memory(error));
    }
    sv_idmap_free(&self.blocks);
    return ok;
}
