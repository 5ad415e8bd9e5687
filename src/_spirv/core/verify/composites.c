/* Making composites and taking them apart, and products of matrices. */
#include "verifier.h"

/* The number of a composite type's parts, or SV_NONE if only specialization or the host knows. */
static uint32_t part_count(const sv_verifier *self, sv_instruction type) {
    uint64_t length = SV_NONE;
    if (type.opcode == SV_OpTypeStruct) return type.count - SV_OpTypeStruct_Member0Type;
    if (type.opcode == SV_OpTypeVector || type.opcode == SV_OpTypeMatrix)
        return sv_word(type, SV_OpTypeVector_ComponentCount);
    if (type.opcode == SV_OpTypeArray || type.opcode == SV_OpTypeVectorIdEXT)
        (void)sv_fixed_integer(self->module, sv_word(type, SV_OpTypeArray_Length), &length);
    return length < SV_NONE ? (uint32_t)length : SV_NONE;
}

static bool is_composite(sv_instruction type) {
    return type.opcode == SV_OpTypeStruct || sv_part_type(type, 0) != 0;
}

void sv_check_constituents(sv_verifier *self) {
    sv_instruction type = sv_definition(self->module, sv_result_type(self));
    if (sv_is_foreign_type(self, sv_result_type(self))) return;
    if (!is_composite(type)) {
        sv_report(self, "composites", "its result type isn't a composite");
        return;
    }
    bool takes_vectors =
        sv_is_vector(type.opcode) && self->instruction.opcode == SV_OpCompositeConstruct;
    uint32_t wanted = part_count(self, type), given = 0;
    for (uint32_t at = SV_OpCompositeConstruct_Constituents; at < self->instruction.count;
         at++, given++) {
        sv_shape part = sv_operand_shape(self, at);
        if (takes_vectors && sv_is_foreign_type(self, part.id)) return;
        if (takes_vectors && part.opcode == SV_OpTypeVector &&
            part.scalar_id == sv_part_type(type, 0)) {
            given += sv_max(part.rows, 1) - 1;
            if (part.rows == 0) wanted = SV_NONE;
        } else if (given < wanted && !sv_expect_type(self, at, sv_part_type(type, given))) {
            return;
        }
    }
    if (wanted != SV_NONE && given != wanted)
        sv_report(self, "composites", "it has %u parts, but its type has %u", given, wanted);
}

/* The type that literal indices lead to, or zero if they are faulty or the type isn't known. */
static uint32_t follow_indices(sv_verifier *self, uint32_t type_id, uint32_t first) {
    if (first == self->instruction.count) return sv_report(self, "composites", "it has no index");
    for (uint32_t at = first; at < self->instruction.count; at++) {
        sv_instruction type = sv_definition(self->module, type_id);
        uint32_t index = sv_operand_word(self, at);
        if (sv_is_foreign_type(self, type_id)) return 0;
        if (!is_composite(type) || type.opcode == SV_OpTypeRuntimeArray)
            return sv_report(self, "composites", "it indexes what is no composite");
        if (index >= part_count(self, type))
            return sv_report(self, "composites", "the index %u is past the end of %%%u", index,
                             type_id);
        type_id = sv_part_type(type, index);
    }
    return type_id;
}

static void check_extract(sv_verifier *self) {
    uint32_t part = follow_indices(self, sv_operand_type(self, SV_OpCompositeExtract_Composite),
                                   SV_OpCompositeExtract_Indexes);
    if (part != 0) sv_expect_result(self, part);
}

static void check_insert(sv_verifier *self) {
    if (!sv_expect_type(self, SV_OpCompositeInsert_Composite, sv_result_type(self))) return;
    uint32_t part = follow_indices(self, sv_result_type(self), SV_OpCompositeInsert_Indexes);
    if (part != 0) sv_expect_type(self, SV_OpCompositeInsert_Object, part);
}

static void check_shuffle(sv_verifier *self) {
    sv_shape result = sv_value_shape(self, sv_result_type(self));
    sv_shape a = sv_operand_shape(self, SV_OpVectorShuffle_Vector1),
             b = sv_operand_shape(self, SV_OpVectorShuffle_Vector2);
    if (sv_is_foreign_type(self, result.id) || sv_is_foreign_type(self, a.id) ||
        sv_is_foreign_type(self, b.id))
        return;
    if (result.opcode != SV_OpTypeVector || a.opcode != SV_OpTypeVector ||
        b.opcode != SV_OpTypeVector || a.scalar_id != result.scalar_id ||
        b.scalar_id != result.scalar_id) {
        sv_report(self, "composites",
                  "its operands and result must be vectors of one component type");
        return;
    }
    if (!sv_rows_may_agree(self->instruction.count - SV_OpVectorShuffle_Components, result.rows))
        sv_report(self, "composites", "it needs an index for each of its %u components",
                  result.rows);
    for (uint32_t at = SV_OpVectorShuffle_Components; at < self->instruction.count; at++)
        if (sv_operand_word(self, at) != SV_NONE && a.rows != 0 && b.rows != 0 &&
            sv_operand_word(self, at) >= (uint64_t)a.rows + b.rows)
            sv_report(self, "composites", "the index %u is past both vectors",
                      sv_operand_word(self, at));
}

static void check_product(sv_verifier *self) {
    uint32_t opcode = self->instruction.opcode;
    sv_shape result = sv_value_shape(self, sv_result_type(self));
    sv_shape a = sv_operand_shape(self, SV_OpMatrixTimesMatrix_LeftMatrix);
    sv_shape b =
        opcode == SV_OpTranspose ? a : sv_operand_shape(self, SV_OpMatrixTimesMatrix_RightMatrix);
    bool fits = a.opcode == SV_OpTypeMatrix && result.rows == a.columns && result.columns == a.rows;
    if (opcode == SV_OpVectorTimesMatrix)
        fits = a.opcode == SV_OpTypeVector && b.opcode == SV_OpTypeMatrix && a.rows == b.rows &&
               result.rows == b.columns && result.columns == 1;
    else if (opcode == SV_OpOuterProduct)
        fits = a.opcode == SV_OpTypeVector && b.opcode == SV_OpTypeVector &&
               result.rows == a.rows && result.columns == b.rows;
    else if (opcode != SV_OpTranspose)
        fits = a.opcode == SV_OpTypeMatrix && a.columns == b.rows && result.rows == a.rows &&
               result.columns == b.columns &&
               b.opcode == (opcode == SV_OpMatrixTimesVector ? SV_OpTypeVector : SV_OpTypeMatrix);
    if (!fits || result.scalar != SV_OpTypeFloat || a.scalar_id != result.scalar_id ||
        b.scalar_id != result.scalar_id)
        sv_report(self, "types",
                  "its operands and its result don't have matching rows, columns and components");
}

static void check_select(sv_verifier *self) {
    sv_shape condition = sv_operand_shape(self, SV_OpSelect_Condition);
    sv_shape result = sv_value_shape(self, sv_result_type(self));
    sv_expect_type(self, SV_OpSelect_Object1, result.id);
    sv_expect_type(self, SV_OpSelect_Object2, result.id);
    if (sv_is_foreign_type(self, result.id) || sv_is_foreign_type(self, condition.id)) return;
    bool chooses_all = condition.opcode == SV_OpTypeBool;
    bool chooses_each =
        result.opcode == SV_OpTypeVector && sv_rows_may_agree(condition.rows, result.rows);
    if (condition.scalar != SV_OpTypeBool || !(chooses_all || chooses_each))
        sv_report(self, "types", "its condition must be a bool for each component");
}

static void check_bitcast(sv_verifier *self) {
    sv_shape to = sv_value_shape(self, sv_result_type(self)),
             from = sv_operand_shape(self, SV_OpBitcast_Operand);
    if (sv_is_foreign_type(self, to.id) || sv_is_foreign_type(self, from.id)) return;
    bool fits = sv_is_number(to.scalar) && sv_is_number(from.scalar) && to.columns == 1 &&
                from.columns == 1 &&
                (to.rows == 0 || from.rows == 0 ||
                 (uint64_t)to.rows * to.width == (uint64_t)from.rows * from.width);
    if (sv_is_pointer(to.scalar)) fits = sv_is_pointer(from.scalar) || from.scalar == SV_OpTypeInt;
    else if (sv_is_pointer(from.scalar)) fits = to.scalar == SV_OpTypeInt;
    if (!fits)
        sv_report(self, "types",
                  "its operand and its result must be numbers or pointers of one size");
}

/* The instructions that give two results as a struct. */
static void check_pair(sv_verifier *self) {
    sv_instruction type = sv_definition(self->module, sv_result_type(self));
    uint32_t member = sv_part_type(type, 0);
    if (type.opcode != SV_OpTypeStruct || part_count(self, type) != 2 ||
        sv_part_type(type, 1) != member ||
        (sv_value_shape(self, member).scalar != SV_OpTypeInt && !sv_is_foreign_type(self, member)))
        sv_report(self, "types", "its result must be a struct of two like integers");
    else if (sv_expect_type(self, SV_OpIAddCarry_Operand1, member))
        sv_expect_type(self, SV_OpIAddCarry_Operand2, member);
}

static void check_logical_copy(sv_verifier *self) {
    sv_instruction to = sv_definition(self->module, sv_result_type(self));
    sv_instruction from =
        sv_definition(self->module, sv_operand_type(self, SV_OpCopyLogical_Operand));
    if (to.opcode != from.opcode || to.start == from.start ||
        (to.opcode != SV_OpTypeStruct && !sv_is_array(to.opcode)) ||
        part_count(self, to) != part_count(self, from))
        sv_report(self, "types",
                  "its operand and its result must be different types of one structure");
}

bool sv_check_composite(sv_verifier *self) {
    switch (self->instruction.opcode) {
    case SV_OpCompositeConstruct: sv_check_constituents(self); break;
    case SV_OpCompositeExtract: check_extract(self); break;
    case SV_OpCompositeInsert: check_insert(self); break;
    case SV_OpVectorShuffle: check_shuffle(self); break;
    case SV_OpCopyObject:
        sv_expect_type(self, SV_OpCopyObject_Operand, sv_result_type(self));
        break;
    case SV_OpCopyLogical: check_logical_copy(self); break;
    case SV_OpSelect: check_select(self); break;
    case SV_OpBitcast: check_bitcast(self); break;
    case SV_OpTranspose:
    case SV_OpOuterProduct:
    case SV_OpVectorTimesMatrix:
    case SV_OpMatrixTimesVector:
    case SV_OpMatrixTimesMatrix: check_product(self); break;
    case SV_OpIAddCarry:
    case SV_OpISubBorrow:
    case SV_OpUMulExtended:
    case SV_OpSMulExtended: check_pair(self); break;
    default: return false;
    }
    return true;
}
