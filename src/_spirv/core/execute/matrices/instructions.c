/* Which instructions may have a cooperative matrix, and the translation of its products. The
 * verifier leaves these types alone, so their rules are checked here. */
#include "matrices.h"

#include "core/binary/walker.h"

enum { A, B, C, RESULT, PRODUCT_MATRICES };

static bool is_matrix(const sv_translator *self, uint32_t type_id) {
    return sv_definition(self->module, type_id).opcode == SV_OpTypeCooperativeMatrixKHR;
}

bool sv_refuse_matrix_operands(sv_translator *self) {
    const sv_grammar *grammar = self->module->grammar;
    const sv_entry_row *entry = sv_opcode_entry(grammar, self->instruction.opcode);
    return sv_refuse(self, sv_say("the operands of %s break the rules of cooperative matrices",
                                  sv_string(grammar, entry->name)));
}

static uint32_t dimension(sv_translator *self, uint32_t type_id, uint32_t word) {
    uint32_t id = sv_word(sv_definition(self->module, type_id), word);
    uint64_t bits = 0;
    sv_constant_bits(self, sv_scalar_at(self, sv_value_of(self, id), 0), &bits);
    return (uint32_t)bits;
}

sv_matrix_type sv_matrix_type_of(sv_translator *self, uint32_t type_id) {
    if (!is_matrix(self, type_id)) sv_refuse_matrix_operands(self);
    if (!sv_goes_on(self)) return (sv_matrix_type){0};
    uint32_t type = sv_type_index(self, type_id);
    if (!sv_require_type(self, type)) return (sv_matrix_type){0};
    uint32_t rows = dimension(self, type_id, SV_OpTypeCooperativeMatrixKHR_Rows);
    uint32_t columns = dimension(self, type_id, SV_OpTypeCooperativeMatrixKHR_Columns);
    if (sv_scalar_count(self, type) > SV_MAX_SCALARS)
        sv_refuse(self, sv_say("a value is limited to %u scalars", SV_MAX_SCALARS));
    return (sv_matrix_type){rows, columns, sv_scalar_count(self, type),
                            sv_format_of(self, type_id)};
}

/* For an instruction that needs all the invocations of a subgroup. */
static void require_whole_subgroups(sv_translator *self) {
    uint32_t size = self->recipe->subgroup_size, words[4], differs = SV_ZERO;
    self->program->uses_subgroups = true;
    if (self->recipe->stage != SV_ExecutionModel_GLCompute)
        sv_refuse(self, sv_say("the engine has cooperative matrices only in compute shaders"));
    if (self->program->group_size % size != 0)
        sv_refuse(self, sv_say("cooperative matrices need whole subgroups, but the workgroup has "
                               "%u invocations and the subgroup size is %u",
                               self->program->group_size, size));
    if (!self->recipe->checks) return;
    uint32_t one = sv_word_constant(self, 1);
    uint32_t all = sv_word_constant(self, (uint32_t)sv_low_bits(sv_min(size, 32)));
    sv_emit(self, (sv_step){.kind = SV_STEP_BALLOT}, words, 4, &one, 1);
    for (uint32_t word = 0; word * 32 < size; word++)
        differs = sv_apply_words(self, SV_DO_IAdd, differs,
                                 sv_apply_words(self, SV_DO_INotEqual, words[word], all));
    sv_expect_false(self, SV_CAUSE_PARTIAL_SUBGROUP, 0, differs);
}

/* An operand of a product, or its result. */
typedef struct {
    sv_matrix_type type;
    bool is_signed;
    sv_scalars value;
} factor;

static sv_scalars converted(sv_translator *self, const factor *given, sv_number_format to) {
    sv_number_format from = given->type.format;
    sv_operator code = given->is_signed ? SV_DO_SConvert : SV_DO_UConvert;
    if (to.real != NULL) code = given->is_signed ? SV_DO_ConvertSToF : SV_DO_ConvertUToF;
    if (from.real != NULL) code = SV_DO_FConvert;
    uint32_t first = sv_begin_value(self);
    for (uint32_t at = 0; at < given->type.length; at++)
        sv_add_scalar(self, sv_convert(self, code, from, to, sv_scalar_at(self, given->value, at)));
    return sv_end_value(self, first);
}

/* Narrow numbers are multiplied and added with 32 bits. */
static sv_number_format working_format(const factor *given) {
    sv_number_format result = given[RESULT].type.format;
    if (result.real == NULL) return result.width > 32 ? SV_UINT64 : SV_UINT32;
    for (uint32_t which = A; which <= RESULT; which++) {
        sv_number_format format = given[which].type.format;
        if (format.real != NULL && format.width > 32) return format;
    }
    return SV_FLOAT32;
}

/* A * B + C, in the working format. */
static factor emit_product(sv_translator *self, const factor *given) {
    factor sum = {.type = given[RESULT].type};
    sum.type.format = working_format(given);
    uint32_t words = sum.type.format.width / 32, length = sum.type.length;
    sv_scalars values[RESULT];
    for (uint32_t which = A; which <= C; which++)
        values[which] = converted(self, &given[which], sum.type.format);

    sv_buffer registers = {0}; /* the results, and then the operands */
    for (uint32_t at = 0; at < words * length; at++) sv_push(&registers, SV_ZERO);
    for (uint32_t word = 0; word < words; word++)
        for (uint32_t which = A; which <= C; which++)
            for (uint32_t at = 0; at < given[which].type.length; at++) {
                sv_scalar scalar = sv_scalar_at(self, values[which], at);
                sv_push(&registers, word == 0 ? scalar.low : scalar.high);
            }
    self->failed |= registers.failed && !sv_no_memory(self->error);
    if (sv_goes_on(self)) {
        uint32_t *results = sv_items(&registers), first = sv_begin_value(self);
        sv_step step = {.kind = SV_STEP_MULTIPLY,
                        .product = {sum.type.rows, sum.type.columns, given[A].type.columns, words,
                                    sum.type.format.real != NULL}};
        sv_emit(self, step, results, words * length, results + (size_t)words * length,
                sv_length(&registers) - words * length);
        for (uint32_t at = 0; at < length; at++)
            sv_add_scalar(self,
                          (sv_scalar){results[at], words > 1 ? results[length + at] : SV_ZERO});
        sum.value = sv_end_value(self, first);
    }
    sv_buffer_free(&registers);
    return sum;
}

static bool have_one_shape(sv_matrix_type a, sv_matrix_type b) {
    return a.rows == b.rows && a.columns == b.columns;
}

static bool make_a_product(const factor *given) {
    sv_matrix_type a = given[A].type, b = given[B].type, result = given[RESULT].type;
    for (uint32_t which = A; which <= C; which++)
        SV_TRY(result.format.real != NULL || given[which].type.format.real == NULL);
    return a.rows == result.rows && a.columns == b.rows && b.columns == result.columns &&
           have_one_shape(given[C].type, result);
}

/* Only the addition of C saturates. */
static sv_scalars saturated_product(sv_translator *self, factor *given) {
    sv_number_format format = given[RESULT].type.format;
    sv_scalars addends = converted(self, &given[C], format);
    given[C].value = (sv_scalars){0};
    factor product = emit_product(self, given);
    sv_scalars products = converted(self, &product, format);
    uint32_t first = sv_begin_value(self);
    for (uint32_t at = 0; at < products.count; at++)
        sv_add_scalar(self, sv_saturating_sum(self, format, given[RESULT].is_signed,
                                              sv_scalar_at(self, products, at),
                                              sv_scalar_at(self, addends, at)));
    return sv_end_value(self, first);
}

static void multiply_and_add(sv_translator *self) {
    const uint32_t saturates = SV_CooperativeMatrixOperands_SaturatingAccumulationKHR;
    uint32_t flags = sv_word(self->instruction, SV_OpCooperativeMatrixMulAddKHR_C + 1);
    factor given[PRODUCT_MATRICES] = {0};
    for (uint32_t which = A; which <= RESULT; which++) {
        uint32_t word = SV_OpCooperativeMatrixMulAddKHR_A + which;
        given[which].type =
            sv_matrix_type_of(self, which == RESULT ? sv_type_of(self->module, self->instruction)
                                                    : sv_operand_type(self, word));
        given[which].is_signed = flags & SV_CooperativeMatrixOperands_MatrixASignedComponentsKHR
                                             << which;
        if (which != RESULT) given[which].value = sv_operand_value(self, word);
    }
    sv_number_format format = given[RESULT].type.format;
    if (!make_a_product(given) || flags >= 2 * saturates || (flags & saturates && format.real))
        sv_refuse_matrix_operands(self);
    if (!sv_goes_on(self)) return;
    uint32_t id = sv_word(self->instruction, SV_OpCooperativeMatrixMulAddKHR_Result);
    if (flags & saturates) {
        sv_define(self, id, saturated_product(self, given));
        return;
    }
    factor sum = emit_product(self, given);
    sv_define(self, id, converted(self, &sum, format));
}

static void define_length(sv_translator *self) {
    sv_matrix_type type =
        sv_matrix_type_of(self, sv_word(self->instruction, SV_OpCooperativeMatrixLengthKHR_Type));
    sv_shape result = sv_shape_of(self->module, sv_type_of(self->module, self->instruction));
    if (result.opcode != SV_OpTypeInt || result.width != 32) sv_refuse_matrix_operands(self);
    sv_define(self, sv_word(self->instruction, SV_OpCooperativeMatrixLengthKHR_Result),
              sv_single(self, sv_constant(self, type.length)));
}

typedef struct {
    const sv_translator *translator;
    bool is_found;
} search;

static void look_for_matrix(void *context, uint32_t at, uint32_t id, uint32_t form) {
    search *self = context;
    (void)at;
    (void)form;
    self->is_found |= is_matrix(self->translator, sv_value_type(self->translator->module, id));
}

static bool has_matrix(sv_translator *self) {
    search found = {self, is_matrix(self, sv_type_of(self->module, self->instruction))};
    self->failed |=
        !sv_visit_ids(self->module, self->instruction, look_for_matrix, &found, self->error);
    return found.is_found;
}

/* Whether the operands of an instruction that works element by element suit its result. */
static bool have_result_shape(sv_translator *self, bool converts) {
    uint32_t type_id = sv_type_of(self->module, self->instruction);
    sv_matrix_type result = sv_matrix_type_of(self, type_id);
    for (uint32_t word = SV_OpIAdd_Operand1; word < self->instruction.count; word++) {
        sv_matrix_type operand = sv_matrix_type_of(self, sv_operand_type(self, word));
        SV_TRY(have_one_shape(operand, result));
        SV_TRY(converts || operand.format.width == result.format.width);
    }
    return true;
}

static bool is_component(sv_translator *self, uint32_t word) {
    sv_instruction type = sv_definition(self->module, sv_type_of(self->module, self->instruction));
    return sv_operand_type(self, word) ==
           sv_word(type, SV_OpTypeCooperativeMatrixKHR_ComponentType);
}

/* Whether a core instruction may have the matrices that it has. */
static bool suits_matrices(sv_translator *self) {
    uint32_t type_id = sv_type_of(self->module, self->instruction);
    switch (self->instruction.opcode) {
    case SV_OpLoad:
    case SV_OpStore:
    case SV_OpVariable:
    case SV_OpUntypedVariableKHR:
    case SV_OpFunctionCall:
    case SV_OpCopyObject:
    case SV_OpCompositeExtract:
    case SV_OpCompositeInsert: return true;
    case SV_OpSelect: return !is_matrix(self, sv_operand_type(self, SV_OpSelect_Condition));
    case SV_OpCompositeConstruct:
    case SV_OpCompositeConstructReplicateEXT:
        return !is_matrix(self, type_id) ||
               (self->instruction.count == SV_OpCompositeConstruct_Constituents + 1 &&
                is_component(self, SV_OpCompositeConstruct_Constituents));
    case SV_OpMatrixTimesScalar:
        return sv_operand_type(self, SV_OpMatrixTimesScalar_Matrix) == type_id &&
               is_component(self, SV_OpMatrixTimesScalar_Scalar);
    case SV_OpConvertFToU:
    case SV_OpConvertFToS:
    case SV_OpConvertSToF:
    case SV_OpConvertUToF:
    case SV_OpUConvert:
    case SV_OpSConvert:
    case SV_OpFConvert: return have_result_shape(self, true);
    case SV_OpBitcast:
    case SV_OpSNegate:
    case SV_OpFNegate:
    case SV_OpIAdd:
    case SV_OpFAdd:
    case SV_OpISub:
    case SV_OpFSub:
    case SV_OpIMul:
    case SV_OpFMul:
    case SV_OpUDiv:
    case SV_OpSDiv:
    case SV_OpFDiv: return have_result_shape(self, false);
    default: return false;
    }
}

bool sv_translate_matrix(sv_translator *self) {
    switch (self->instruction.opcode) {
    case SV_OpCooperativeMatrixLengthKHR: define_length(self); return true;
    case SV_OpCooperativeMatrixLoadKHR:
        require_whole_subgroups(self);
        sv_load_matrix(self);
        return true;
    case SV_OpCooperativeMatrixStoreKHR:
        require_whole_subgroups(self);
        sv_store_matrix(self);
        return true;
    case SV_OpCooperativeMatrixMulAddKHR:
        require_whole_subgroups(self);
        multiply_and_add(self);
        return true;
    default:
        if (self->has_matrix_types && has_matrix(self) && !suits_matrices(self))
            sv_refuse_matrix_operands(self);
        return self->is_refused;
    }
}
