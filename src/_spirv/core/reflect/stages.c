#include "stages.h"

#include "core/analysis/shapes.h"

/* Compilers, by their numbers in the registry of generators. */
enum { GENERATOR_DXC = 14, GENERATOR_SLANG = 40 };

uint32_t sv_vertex_format(const sv_types *types, const sv_type_row *type) {
    type = sv_type_at(types, type->inner);
    if (type->instruction.opcode == SV_OpTypeMatrix) type = sv_type_at(types, type->element);
    bool is_vector = sv_is_vector(type->instruction.opcode);
    uint64_t count = is_vector ? type->count : 1;
    sv_instruction scalar = (is_vector ? sv_type_at(types, type->element) : type)->instruction;
    bool is_float = scalar.opcode == SV_OpTypeFloat;
    bool is_encoded = is_float && scalar.count > SV_OpTypeFloat_FloatingPointEncoding;
    if (!sv_is_number(scalar.opcode) || is_encoded || count < 1 || count > 4) return 0;
    const unsigned char (*formats)[4] = is_float ? SV_VK_SFLOAT_FORMATS
                                        : sv_word(scalar, SV_OpTypeInt_Signedness)
                                            ? SV_VK_SINT_FORMATS
                                            : SV_VK_UINT_FORMATS;
    for (uint32_t row = 0; row < 4; row++)
        if (type->width == 8u << row) return formats[row][count - 1];
    return 0;
}

bool sv_is_arrayed(const sv_types *types, uint32_t stage, const sv_resource *variable,
                   const sv_type_row *type) {
    if (!sv_is_array(type->instruction.opcode)) return false;
    const sv_decorations *decorations = &variable->decorations;
    if (sv_has(decorations, SV_HAS_PerVertexKHR)) return true;
    const sv_type_row *inner = sv_type_at(types, type->inner);
    uint32_t built_in = sv_decoration_or(decorations, SV_HAS_BuiltIn, SV_NONE);
    uint32_t anywhere = decorations->present | inner->decorations.present | inner->on_any_member;
    if (anywhere >> SV_HAS_Patch & 1 || sv_has(decorations, SV_HAS_PerTaskNV) ||
        built_in == SV_BuiltIn_TessLevelOuter || built_in == SV_BuiltIn_TessLevelInner ||
        built_in == SV_BuiltIn_PrimitiveIndicesNV)
        return false;
    if (stage == SV_ExecutionModel_TessellationControl) return true;
    if (variable->storage_class == SV_StorageClass_Input)
        return stage == SV_ExecutionModel_TessellationEvaluation ||
               stage == SV_ExecutionModel_Geometry;
    return stage == SV_ExecutionModel_MeshEXT || stage == SV_ExecutionModel_MeshNV;
}

/* Both numbers are multiples of 4: VUID-VkPushConstantRange-offset-00295 and -size-00297. */
sv_push_range sv_push_range_of(const sv_types *types, const sv_type_row *block) {
    uint64_t end = block->instruction.opcode == SV_OpTypeStruct ? block->size : 0, start = end;
    for (uint32_t at = 0; at < block->member_count; at++) {
        uint64_t offset = sv_member_at(types, block, at)->offset;
        if (offset < start) start = offset;
    }
    start -= start % 4;
    end = sv_sum(end, 3);
    return (sv_push_range){start, end == SV_TOO_LARGE ? end : end - end % 4 - start};
}

uint32_t sv_workgroup_size_constant(const sv_buffer *resources) {
    for (uint32_t at = sv_resource_count(resources); at-- > 0;) {
        const sv_resource *resource = sv_resource_at(resources, at);
        if (resource->storage_class == SV_NONE &&
            sv_decoration_or(&resource->decorations, SV_HAS_BuiltIn, SV_NONE) ==
                SV_BuiltIn_WorkgroupSize)
            return resource->id;
    }
    return 0;
}

bool sv_find_workgroup_size(sv_constants *constants, sv_instruction entry, sv_instruction mode,
                            uint32_t built_in, sv_workgroup_size *size, sv_error *error) {
    sv_instruction composite = sv_definition(constants->module, built_in);
    bool by_id = sv_word(mode, SV_OpExecutionMode_Mode) == SV_ExecutionMode_LocalSizeId;
    *size = (sv_workgroup_size){.is_known = built_in != 0 || mode.count > 0};
    for (uint32_t axis = 0; axis < 3 && size->is_known; axis++) {
        uint32_t operand = sv_word(mode, SV_OpExecutionMode_Mode + 1 + axis), index;
        size->lengths[axis] = operand;
        if (built_in != 0)
            operand =
                sv_word(composite, SV_OpConstantComposite_Constituents +
                                       (sv_is_replicated_constant(composite.opcode) ? 0 : axis));
        else if (!by_id) continue;
        SV_TRY(sv_evaluate(constants, operand, built_in, &index, error));
        const sv_value *length = sv_value_at(constants, index);
        size->is_known = length->kind != SV_VALUE_UNKNOWN;
        if (size->is_known && (length->kind != SV_VALUE_NUMBER || length->format.real != NULL))
            return sv_fail_at(constants->module, entry.start, SV_BAD_MEANING, error,
                              "its workgroup size must be three integers");
        size->lengths[axis] = length->bits;
        size->ids[axis] = operand;
    }
    return true;
}

bool sv_has_transposed_source(const sv_module *module) {
    uint32_t generator = sv_load(module->bytes, SV_HEADER_GENERATOR) >> 16;
    for (uint32_t number = 0; number < module->count; number++) {
        sv_instruction source = sv_instruction_at(module, number);
        if (sv_is_naming(source.opcode) || sv_is_id_decoration(source.opcode)) break;
        if (source.opcode != SV_OpSource) continue;
        uint32_t language = sv_word(source, SV_OpSource_SourceLanguage);
        if (language != SV_SourceLanguage_Unknown)
            return language == SV_SourceLanguage_HLSL || language == SV_SourceLanguage_Slang;
    }
    return generator == GENERATOR_DXC || generator == GENERATOR_SLANG;
}
