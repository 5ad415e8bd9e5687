/* What a stage asks of the host, by Vulkan's rules: formats, arrays of vertices, push ranges and
 * workgroups. */
#ifndef SV_REFLECT_STAGES_H
#define SV_REFLECT_STAGES_H

#include "resources.h"
#include "core/analysis/types.h"

/* The VkFormat of a number or a vector, or of those in a matrix or an array. Zero for none. */
uint32_t sv_vertex_format(const sv_types *types, const sv_type_row *type);
/* Whether a stage has one of an input or an output for each vertex or primitive. */
bool sv_is_arrayed(const sv_types *types, uint32_t stage, const sv_resource *variable,
                   const sv_type_row *type);

typedef struct {
    uint64_t offset, size;
} sv_push_range;

/* The smallest VkPushConstantRange that holds a block's members. */
sv_push_range sv_push_range_of(const sv_types *types, const sv_type_row *block);

/* A workgroup's size in each dimension, and the constant that gives it, or zero. */
typedef struct {
    bool is_known;
    uint64_t lengths[3];
    uint32_t ids[3];
} sv_workgroup_size;

SV_INLINE bool sv_has_workgroups(uint32_t stage) {
    return stage == SV_ExecutionModel_GLCompute || stage == SV_ExecutionModel_Kernel ||
           stage == SV_ExecutionModel_TaskEXT || stage == SV_ExecutionModel_MeshEXT ||
           stage == SV_ExecutionModel_TaskNV || stage == SV_ExecutionModel_MeshNV;
}

SV_INLINE bool sv_is_size_mode(sv_instruction mode) {
    uint32_t kind = sv_word(mode, SV_OpExecutionMode_Mode);
    return kind == SV_ExecutionMode_LocalSize || kind == SV_ExecutionMode_LocalSizeId;
}

/* The id of the constant that is the WorkgroupSize built-in, or zero. */
uint32_t sv_workgroup_size_constant(const sv_buffer *resources);
/* That constant overrides `mode`, which is the entry point's size mode or no instruction. */
bool sv_find_workgroup_size(sv_constants *constants, sv_instruction entry, sv_instruction mode,
                            uint32_t built_in, sv_workgroup_size *size, sv_error *error);

/* Whether a column of SPIR-V is a row of the module's source language, as in HLSL and Slang. */
bool sv_has_transposed_source(const sv_module *module);

#endif
