/* A module's global variables, and which Vulkan descriptor each needs. */
#ifndef SV_RESOURCES_H
#define SV_RESOURCES_H

#include "core/analysis/types.h"

#include "generated/vulkan.h"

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

SV_INLINE bool sv_is_buffer_descriptor(uint32_t kind) {
    return kind == SV_VK_UNIFORM_BUFFER || kind == SV_VK_STORAGE_BUFFER;
}

SV_INLINE bool sv_is_writable_descriptor(uint32_t kind) {
    return kind == SV_VK_STORAGE_BUFFER || kind == SV_VK_STORAGE_IMAGE ||
           kind == SV_VK_STORAGE_TEXEL_BUFFER || kind == SV_VK_TENSOR_ARM;
}

/* Whether a variable is memory that the host or another stage shares, but is no descriptor, push
 * constant, input or output: a payload, workgroup memory or one of OpenGL's plain uniforms. */
SV_INLINE bool sv_is_other_variable(const sv_resource *variable) {
    uint32_t storage = variable->storage_class;
    return variable->descriptor_type == SV_NONE && storage != SV_NONE &&
           storage != SV_StorageClass_PushConstant && storage != SV_StorageClass_Input &&
           storage != SV_StorageClass_Output && storage != SV_StorageClass_Private &&
           storage != SV_StorageClass_Function;
}

#endif
