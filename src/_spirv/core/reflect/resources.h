/* A module's global variables, and which Vulkan descriptor each needs. */
#ifndef SV_RESOURCES_H
#define SV_RESOURCES_H

#include "core/analysis/types.h"

/* VkDescriptorType */
enum {
    SV_VK_SAMPLER = 0,
    SV_VK_COMBINED_IMAGE_SAMPLER = 1,
    SV_VK_SAMPLED_IMAGE = 2,
    SV_VK_STORAGE_IMAGE = 3,
    SV_VK_UNIFORM_TEXEL_BUFFER = 4,
    SV_VK_STORAGE_TEXEL_BUFFER = 5,
    SV_VK_UNIFORM_BUFFER = 6,
    SV_VK_STORAGE_BUFFER = 7,
    SV_VK_INPUT_ATTACHMENT = 10,
    SV_VK_ACCELERATION_STRUCTURE = 1000150000,
    SV_VK_SAMPLE_WEIGHT_IMAGE = 1000440000,
    SV_VK_BLOCK_MATCH_IMAGE = 1000440001,
    SV_VK_TENSOR = 1000460000,
};

#define SV_COUNT_UNBOUNDED 0u
#define SV_COUNT_COMPUTED SV_NONE /* some array length isn't a plain 32-bit constant */

/* Absent numbers are SV_NONE. */
typedef struct {
    uint32_t id, storage_class;
    uint32_t type; /* of the data, or zero for an untyped variable without one */
    uint32_t descriptor_type, count;
    sv_decorations decorations;
    sv_text_span type_name; /* of a buffer's block */
    bool is_buffer_block;
} sv_resource;

SV_INLINE uint32_t sv_resource_count(const sv_buffer *resources) {
    return (uint32_t)(resources->size / sizeof(sv_resource));
}
SV_INLINE const sv_resource *sv_resource_at(const sv_buffer *resources, uint32_t index) {
    return (const sv_resource *)(void *)resources->data + index;
}

/* Appends an sv_resource for each variable outside functions, and one without a storage class for
 * each constant that is a built-in, as the workgroup size can be. */
bool sv_find_resources(const sv_module *module, const sv_annotations *annotations, sv_buffer *out,
                       sv_error *error);

/* The type that a variable holds, or zero. */
uint32_t sv_variable_type(const sv_module *module, sv_instruction variable);

#endif
