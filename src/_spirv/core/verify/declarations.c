/* Types and constants. */
#include "verifier.h"

static bool expect_data_type(sv_verifier *self, uint32_t at) {
    return sv_is_data_type(self, sv_operand_word(self, at)) ||
           sv_report(self, "types", "%%%u isn't a type that has values", sv_operand_word(self, at));
}

static void need_capability(sv_verifier *self, const uint32_t *choices, size_t count,
                            const char *name) {
    for (size_t at = 0; at < count; at++)
        if (sv_has_capability(self, choices[at])) return;
    if (!self->declared.has_unknown_capability)
        sv_report(self, "capabilities", "a number of %u bits needs the capability %s",
                  sv_operand_word(self, SV_OpTypeInt_Width), name);
}

#define NEED(name, ...)                                                                            \
    need_capability(self, (const uint32_t[]){SV_Capability_##name, __VA_ARGS__},                   \
                    SV_COUNT(((const uint32_t[]){SV_Capability_##name, __VA_ARGS__})), #name)
#define STORAGE_16_BIT                                                                             \
    SV_Capability_StorageBuffer16BitAccess, SV_Capability_StoragePushConstant16,                   \
        SV_Capability_StorageInputOutput16,                                                        \
        SV_Capability_WorkgroupMemoryExplicitLayout16BitAccessKHR

static void check_number(sv_verifier *self) {
    uint32_t width = sv_operand_word(self, SV_OpTypeInt_Width);
    if (self->instruction.opcode == SV_OpTypeFloat) {
        if (self->instruction.count > SV_OpTypeFloat_FloatingPointEncoding) return;
        if (width == 64) NEED(Float64, SV_Capability_Float64);
        else if (width != 16 && width != 32)
            sv_report(self, "types", "no float has %u bits", width);
        else if (width == 16 &&
                 !sv_declares_extension(&self->declared, "SPV_AMD_gpu_shader_half_float") &&
                 !sv_declares_extension(&self->declared, "SPV_AMD_gpu_shader_half_float_fetch"))
            NEED(Float16, SV_Capability_Float16Buffer, STORAGE_16_BIT);
        return;
    }
    if (sv_operand_word(self, SV_OpTypeInt_Signedness) > 1)
        sv_report(self, "types", "its signedness must be 0 or 1");
    if (width == 64) NEED(Int64, SV_Capability_Int64);
    else if (width == 8)
        NEED(Int8, SV_Capability_StorageBuffer8BitAccess, SV_Capability_StoragePushConstant8,
             SV_Capability_WorkgroupMemoryExplicitLayout8BitAccessKHR);
    else if (width == 16 && !sv_declares_extension(&self->declared, "SPV_AMD_gpu_shader_int16"))
        NEED(Int16, STORAGE_16_BIT);
    else if (width != 16 && width != 32)
        NEED(ArbitraryPrecisionIntegersINTEL, SV_Capability_Int4TypeINTEL);
}

static void check_vector(sv_verifier *self) {
    uint32_t component = sv_opcode_of(self, sv_operand_word(self, SV_OpTypeVector_ComponentType));
    uint32_t count = sv_operand_word(self, SV_OpTypeVector_ComponentCount);
    if (!sv_is_scalar(component) && !sv_is_pointer(component))
        sv_report(self, "types", "a vector's components must be scalars");
    bool may_be_long =
        sv_has_capability(self, SV_Capability_LongVectorEXT) ||
        sv_has_capability(self, SV_Capability_VectorAnyINTEL) ||
        ((count == 8 || count == 16) && sv_has_capability(self, SV_Capability_Vector16));
    if (count == 0 || ((count < 2 || count > 4) && !may_be_long))
        sv_report(self, "types", "a vector can't have %u components", count);
}

static void check_matrix(sv_verifier *self) {
    sv_shape column = sv_shape_of(self->module, sv_operand_word(self, SV_OpTypeMatrix_ColumnType));
    uint32_t count = sv_operand_word(self, SV_OpTypeMatrix_ColumnCount);
    if (column.opcode != SV_OpTypeVector || column.scalar != SV_OpTypeFloat || count < 2 ||
        count > 4)
        sv_report(self, "types", "a matrix has two to four columns, which are vectors of floats");
}

static bool is_constant(const sv_verifier *self, uint32_t id) {
    sv_instruction definition = sv_definition(self->module, id);
    const sv_entry_row *entry = sv_opcode_entry(self->grammar, definition.opcode);
    return entry != NULL && entry->flags & SV_ENTRY_RESULT_TYPE &&
           (entry->section == SV_SECTION_GLOBALS || definition.opcode == SV_OpUndef ||
            definition.opcode == SV_OpPoisonKHR);
}

static void check_array(sv_verifier *self) {
    uint32_t length = sv_operand_word(self, SV_OpTypeArray_Length);
    sv_shape type = sv_operand_shape(self, SV_OpTypeArray_Length);
    uint64_t value = 1;
    expect_data_type(self, SV_OpTypeArray_ElementType);
    if (!is_constant(self, length) || type.opcode != SV_OpTypeInt)
        sv_report(self, "types", "its length %%%u isn't an integer constant", length);
    else if (sv_fixed_integer(self->module, length, &value) &&
             (value == 0 || (type.is_signed && sv_sign_extend(value, type.width) < 0)))
        sv_report(self, "types", "its length must be at least 1");
}

static void check_members(sv_verifier *self, uint32_t first) {
    for (uint32_t at = first; at < self->instruction.count; at++) expect_data_type(self, at);
}

static void check_forward_pointer(sv_verifier *self) {
    uint32_t id = sv_operand_word(self, SV_OpTypeForwardPointer_PointerType);
    sv_idmap_set(&self->forward_pointers, id, 1);
    if (sv_storage_class(self->module, id) !=
        sv_operand_word(self, SV_OpTypeForwardPointer_StorageClass))
        sv_report(self, "types", "%%%u isn't a pointer of that storage class", id);
}

/* Two types with the same operands are an error, unless they are aggregates or pointers. */
static void check_uniqueness(sv_verifier *self) {
    uint64_t hash = self->instruction.opcode;
    for (uint32_t at = SV_OpTypeVoid_Result + 1; at < self->instruction.count; at++)
        hash = sv_mix(hash, sv_operand_word(self, at));
    uint32_t earlier = sv_idmap_get(&self->unique_types, (uint32_t)hash);
    sv_idmap_set(&self->unique_types, (uint32_t)hash, self->number + 1);
    if (earlier == 0) return;
    sv_instruction other = sv_instruction_at(self->module, earlier - 1);
    bool is_same =
        other.opcode == self->instruction.opcode && other.count == self->instruction.count;
    for (uint32_t at = SV_OpTypeVoid_Result + 1; is_same && at < other.count; at++)
        is_same = sv_word(other, at) == sv_operand_word(self, at);
    if (is_same)
        sv_report(self, "types", "%%%u is already this type", sv_word(other, SV_OpTypeVoid_Result));
}

static void check_composite_constant(sv_verifier *self) {
    for (uint32_t at = SV_OpConstantComposite_Constituents; at < self->instruction.count; at++)
        if (!is_constant(self, sv_operand_word(self, at)) &&
            !sv_is_variable(sv_opcode_of(self, sv_operand_word(self, at)))) {
            sv_report(self, "constants", "%%%u isn't a constant", sv_operand_word(self, at));
            return;
        }
    bool continues = self->number + 1 < self->module->count &&
                     sv_is_continuation(sv_instruction_at(self->module, self->number + 1).opcode);
    if (!continues) sv_check_constituents(self);
}

static void check_scalar_constant(sv_verifier *self) {
    bool is_number =
        self->instruction.opcode == SV_OpConstant || self->instruction.opcode == SV_OpSpecConstant;
    uint32_t type = sv_opcode_of(self, sv_result_type(self));
    if (is_number ? !sv_is_number(type) : type != SV_OpTypeBool)
        sv_report(self, "constants", "its type must be %s", is_number ? "a number's" : "bool");
}

static bool check_type(sv_verifier *self) {
    uint32_t first = sv_operand_word(self, SV_OpTypeImage_SampledType);
    switch (self->instruction.opcode) {
    case SV_OpTypeInt:
    case SV_OpTypeFloat: check_number(self); break;
    case SV_OpTypeVector: check_vector(self); break;
    case SV_OpTypeMatrix: check_matrix(self); break;
    case SV_OpTypeArray: check_array(self); return true;
    case SV_OpTypeRuntimeArray:
    case SV_OpTypeStruct: check_members(self, SV_OpTypeStruct_Member0Type); return true;
    case SV_OpTypeForwardPointer: check_forward_pointer(self); return true;
    case SV_OpTypePointer:
        if (!sv_is_type(self, sv_operand_word(self, SV_OpTypePointer_Type)))
            sv_report(self, "types", "%%%u isn't a type",
                      sv_operand_word(self, SV_OpTypePointer_Type));
        return true;
    case SV_OpTypeFunction:
        if (!sv_is_type(self, first)) sv_report(self, "types", "%%%u isn't a type", first);
        check_members(self, SV_OpTypeFunction_Parameter0Type);
        break;
    case SV_OpTypeImage:
        if (!sv_is_number(sv_opcode_of(self, first)) && sv_opcode_of(self, first) != SV_OpTypeVoid)
            sv_report(self, "types", "an image's sampled type must be a number or void");
        break;
    case SV_OpTypeSampledImage:
        if (sv_opcode_of(self, first) != SV_OpTypeImage)
            sv_report(self, "types", "%%%u isn't an image type", first);
        else if (self->declared.version >= 0x10600 &&
                 sv_word(sv_definition(self->module, first), SV_OpTypeImage_Dim) == SV_Dim_Buffer)
            sv_report(self, "versions", "a sampled image of a buffer is gone after SPIR-V 1.5");
        break;
    case SV_OpTypeVoid:
    case SV_OpTypeBool:
    case SV_OpTypeSampler: break;
    default: return false;
    }
    check_uniqueness(self);
    return true;
}

bool sv_check_declaration(sv_verifier *self) {
    uint32_t opcode = self->instruction.opcode;
    if (sv_is_scalar_constant(opcode)) check_scalar_constant(self);
    else if (sv_is_composite_constant(opcode)) check_composite_constant(self);
    else if (opcode == SV_OpConstantNull) expect_data_type(self, SV_OpConstantNull_ResultType);
    else return check_type(self);
    return true;
}
