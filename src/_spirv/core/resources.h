/* A module's global variables, and which Vulkan descriptor each needs. */
#ifndef SV_RESOURCES_H
#define SV_RESOURCES_H

#include "notes.h"

#define SV_COUNT_UNBOUNDED 0u
#define SV_COUNT_COMPUTED SV_NONE /* some array length isn't a plain 32-bit constant */

/* Absent numbers are SV_NONE. */
typedef struct {
    uint32_t id, storage_class;
    uint32_t type; /* of the data, or zero for an untyped variable without one */
    uint32_t set, binding;
    uint32_t descriptor_type; /* a VkDescriptorType */
    uint32_t count;
    uint32_t name, type_name; /* the numbers of the OpName of the variable and of its block */
} sv_resource;

/* Appends an sv_resource for each variable outside functions, and one without a storage class for
 * each constant that is a built-in, as the workgroup size can be. */
bool sv_find_resources(const sv_module *module, const sv_notes *notes, sv_buffer *out,
                       sv_error *error);

/* The type that a variable holds, or zero. */
uint32_t sv_variable_type(const sv_module *module, sv_instruction variable);

SV_INLINE bool sv_is_array(uint32_t opcode) {
    return opcode == SV_OpTypeArray || opcode == SV_OpTypeRuntimeArray;
}

#endif
