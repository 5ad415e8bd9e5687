/* It works without recursion, since expressions can be chained to any length. */
#include "constants.h"

#include <stdlib.h>

#include "arithmetic.h"
#include "core/analysis/shapes.h"
#include "core/binary/walker.h"

typedef struct {
    sv_constants *constants;
    const sv_module *module;
    sv_buffer pending, needs; /* ids */
    sv_idmap opened;
    uint64_t parts_spent;
    sv_error *error;
} evaluator;

uint32_t sv_add_value(sv_constants *constants, sv_value value) {
    sv_append(&constants->values, &value, sizeof value);
    if (constants->values.failed || constants->parts.failed) return SV_NONE;
    return SV_ROW_COUNT(sv_value, &constants->values) - 1;
}

uint32_t sv_add_composite(sv_constants *constants, uint32_t first, uint32_t number) {
    uint32_t count = sv_length(&constants->parts) - first;
    return sv_add_value(
        constants,
        (sv_value){.kind = SV_VALUE_COMPOSITE, .count = count, .first = first, .number = number});
}

static uint32_t known(const evaluator *self, uint32_t id) {
    return sv_idmap_get(&self->constants->index_of, id) - 1;
}

static bool blame(const evaluator *self, uint32_t user, uint32_t id, const char *cause) {
    sv_instruction instruction = sv_definition(self->module, user);
    if (instruction.count == 0)
        return sv_fail(self->error, SV_BAD_MEANING, 0, "%%%u %s", id, cause);
    return sv_fail_at(self->module, instruction.start, SV_BAD_MEANING, self->error, "%%%u %s", id,
                      cause);
}

static bool refuse(const evaluator *self, sv_instruction instruction, const char *cause) {
    return sv_fail_at(self->module, instruction.start, SV_BAD_MEANING, self->error, "%s", cause);
}

static bool is_null(uint32_t opcode) { return opcode == SV_OpConstantNull || opcode == SV_OpUndef; }

static bool repeats(uint32_t opcode) {
    return sv_is_vector(opcode) || opcode == SV_OpTypeMatrix || opcode == SV_OpTypeArray;
}

/* The one constituent of a cooperative matrix stands for all its elements. */
static bool is_replicated(const evaluator *self, sv_instruction instruction) {
    if (!sv_is_composite_constant(instruction.opcode))
        return sv_is_replicated_constant(instruction.opcode);
    uint32_t type_id = sv_word(instruction, SV_OpConstantComposite_ResultType);
    return sv_is_dealt_out(self->constants, sv_definition(self->module, type_id).opcode);
}

static void add_need(void *context, uint32_t at, uint32_t id, uint32_t form) {
    if (form == SV_FORM_ID && at > SV_OpConstant_Result) sv_push(context, id);
}

/* Fills `needs` with the ids that a definition's value is made of. */
static bool find_needs(evaluator *self, sv_instruction instruction) {
    self->needs.size = 0;
    uint32_t opcode = instruction.opcode;
    SV_TRY(sv_check_operands(self->module, instruction, self->error));
    for (uint32_t at = SV_OpTypeCooperativeMatrixKHR_ComponentType;
         sv_is_dealt_out(self->constants, opcode) && at <= SV_OpTypeCooperativeMatrixKHR_Columns;
         at++)
        sv_push(&self->needs, sv_word(instruction, at));
    if (is_null(opcode) || is_replicated(self, instruction))
        sv_push(&self->needs, sv_word(instruction, SV_OpConstantNull_ResultType));
    if (repeats(opcode) ||
        (opcode == SV_OpTypeStruct && instruction.count > SV_OpTypeStruct_Member0Type))
        sv_push(&self->needs, sv_part_type(instruction, 0));
    bool continues = opcode == SV_OpTypeStruct || sv_is_composite_constant(opcode);
    if (continues || repeats(opcode) || sv_is_replicated_constant(opcode) ||
        opcode == SV_OpSpecConstantOp)
        SV_TRY(sv_visit_ids(self->module, instruction, add_need, &self->needs, self->error));
    while (continues &&
           sv_frame(self->module, instruction.start + instruction.count, &instruction) &&
           sv_is_continuation(instruction.opcode))
        for (uint32_t at = 1; at < instruction.count; at++)
            sv_push(&self->needs, sv_word(instruction, at));
    return !self->needs.failed || sv_no_memory(self->error);
}

static sv_value zero_of(const sv_module *module, uint32_t type_id, uint32_t number) {
    sv_value value = {.format = sv_scalar_format(module, type_id), .number = number};
    if (sv_definition(module, type_id).opcode == SV_OpTypeBool) value.kind = SV_VALUE_BOOL;
    else value.kind = value.format.width - 1 < 64 ? SV_VALUE_NUMBER : SV_VALUE_WIDE_NUMBER;
    return value;
}

static int compare_spec_ids(const void *key, const void *row) {
    uint32_t a = *(const uint32_t *)key, b = ((const sv_specialization *)row)->spec_id;
    return (a > b) - (a < b);
}

static const sv_specialization *specialization_of(const evaluator *self, uint32_t id) {
    const sv_buffer *given = &self->constants->specializations;
    if (given->size == 0) return NULL;
    sv_annotation annotation;
    for (sv_annotation_cursor cursor =
             sv_annotations_of(self->constants->annotations, self->module, id);
         sv_next_annotation(&cursor, &annotation);) {
        sv_instruction decorate = sv_instruction_at(self->module, annotation.number);
        if (!sv_is_id_decoration(decorate.opcode) ||
            sv_word(decorate, annotation.at) != SV_Decoration_SpecId)
            continue;
        uint32_t spec_id = sv_word(decorate, annotation.at + 1);
        return bsearch(&spec_id, given->data, SV_ROW_COUNT(sv_specialization, given),
                       sizeof(sv_specialization), compare_spec_ids);
    }
    return NULL;
}

/* False if what the host gave doesn't suit the value's type. */
static bool specialize(sv_value *value, const sv_specialization *given) {
    sv_number_format format = value->format;
    if (value->kind == SV_VALUE_WIDE_NUMBER) return false;
    if (value->kind == SV_VALUE_BOOL) {
        value->bits = given->real == 1;
        return given->is_real && (given->real == 0 || given->real == 1);
    }
    if (format.real != NULL) {
        value->bits = sv_round_to(format.real, given->real);
        return given->is_real;
    }
    value->bits = given->integer & sv_low_bits(format.width);
    int64_t extended = sv_sign_extend(value->bits, format.width);
    uint64_t held = format.is_signed ? (uint64_t)extended : value->bits;
    return given->is_integer && held == given->integer &&
           given->is_negative == (format.is_signed && extended < 0);
}

static bool read_scalar(const evaluator *self, sv_instruction instruction, sv_value *value) {
    uint32_t type_id = sv_word(instruction, SV_OpConstant_ResultType), opcode = instruction.opcode;
    if (!sv_is_scalar(sv_definition(self->module, type_id).opcode))
        return blame(self, sv_word(instruction, SV_OpConstant_Result), type_id,
                     "isn't a scalar type");
    *value = zero_of(self->module, type_id, value->number);
    if (opcode == SV_OpConstant || opcode == SV_OpSpecConstant)
        value->bits =
            sv_number_bits(instruction, SV_OpConstant_Value, 2) & sv_low_bits(value->format.width);
    else value->bits = opcode == SV_OpConstantTrue || opcode == SV_OpSpecConstantTrue;
    const sv_specialization *given =
        sv_is_scalar_spec_constant(opcode)
            ? specialization_of(self, sv_word(instruction, SV_OpConstant_Result))
            : NULL;
    return given == NULL || specialize(value, given) ||
           sv_fail_at(self->module, instruction.start, SV_BAD_MEANING, self->error,
                      "%s doesn't suit the type of SpecId %u", given->text, given->spec_id);
}

static const sv_value *need(const evaluator *self, uint32_t which) {
    return sv_value_at(self->constants, known(self, sv_items(&self->needs)[which]));
}

static bool read_repeated(evaluator *self, sv_instruction instruction, sv_value *value) {
    bool is_type = repeats(instruction.opcode);
    uint64_t count = sv_word(instruction, SV_OpTypeVector_ComponentCount);
    if (!is_type) count = sv_has_parts(need(self, 0)) ? need(self, 0)->count : 1;
    else if (sv_length(&self->needs) > 1 && need(self, 1)->kind != SV_VALUE_NUMBER)
        return refuse(self, instruction, "its operands don't suit it");
    else if (sv_length(&self->needs) > 1) count = need(self, 1)->bits;
    self->parts_spent += count < SV_NONE ? count : SV_NONE;
    value->kind = SV_VALUE_REPEATED;
    value->count = (uint32_t)count;
    value->first = known(self, sv_items(&self->needs)[is_type ? 0 : 1]);
    return true;
}

/* The null value of a cooperative matrix, which is unknown unless a subgroup shares it evenly. */
static void read_matrix(evaluator *self, sv_value *value) {
    enum { COMPONENT, SCOPE, ROWS, COLUMNS };
    uint64_t rows = need(self, ROWS)->bits, columns = need(self, COLUMNS)->bits;
    uint32_t size = self->constants->subgroup_size, component = sv_items(&self->needs)[COMPONENT];
    if (!sv_is_number(sv_definition(self->module, component).opcode))
        value->reason = "a cooperative matrix whose elements aren't numbers";
    else if (need(self, SCOPE)->bits != SV_Scope_Subgroup)
        value->reason = "a cooperative matrix whose scope isn't the subgroup";
    else if (rows - 1 >= SV_MAX_MATRIX_SIDE || columns - 1 >= SV_MAX_MATRIX_SIDE)
        value->reason = "a cooperative matrix whose sides aren't from 1 to 1,024";
    else if (rows * columns % size != 0)
        value->reason = "a cooperative matrix whose size isn't a multiple of the subgroup's";
    value->kind = value->reason ? SV_VALUE_UNKNOWN : SV_VALUE_REPEATED;
    value->count = value->reason ? 0 : (uint32_t)(rows * columns / size);
    value->first = known(self, component);
}

/* Whether it is an OpSpecConstantOp that gives the length of a cooperative matrix that has one. */
static bool is_matrix_length(const evaluator *self, sv_instruction instruction) {
    return instruction.opcode == SV_OpSpecConstantOp && sv_length(&self->needs) == 1 &&
           sv_word(instruction, SV_OpSpecConstantOp_Opcode) == SV_OpCooperativeMatrixLengthKHR &&
           sv_is_dealt_out(self->constants,
                           sv_definition(self->module, sv_items(&self->needs)[0]).opcode);
}

/* For an instruction whose value isn't made of other values. */
static bool read_opaque(const evaluator *self, sv_instruction instruction, uint32_t id,
                        sv_value *value) {
    const sv_grammar *grammar = self->module->grammar;
    const char *name = sv_string(grammar, sv_opcode_entry(grammar, instruction.opcode)->name);
    if (sv_is_scalar(instruction.opcode)) *value = zero_of(self->module, id, value->number);
    else if (strncmp(name, "OpType", 6) == 0) value->kind = SV_VALUE_NULL;
    else if (strstr(name, "Constant") || instruction.opcode == SV_OpExtInst) {
        value->kind = SV_VALUE_UNKNOWN;
        value->reason = "only a driver knows its value";
    } else return blame(self, id, id, "isn't a constant");
    return true;
}

/* The need that an instruction's value is the same as, or SV_NONE. An unknown one decides, unless a
 * known condition passes it over, as in `n == 0 ? 4 : 8 / n` and `n != 0 && 8 / n > 1`. */
static uint32_t decisive_need(const evaluator *self, sv_instruction instruction) {
    uint32_t count = sv_length(&self->needs), unknown = 0;
    while (unknown < count && need(self, unknown)->kind != SV_VALUE_UNKNOWN) unknown++;
    if (unknown == count) return SV_NONE;
    uint32_t inner = instruction.opcode == SV_OpSpecConstantOp
                         ? sv_word(instruction, SV_OpSpecConstantOp_Opcode)
                         : SV_OpNop;
    if (inner == SV_OpSelect && count == 3 && need(self, 0)->kind == SV_VALUE_BOOL)
        return need(self, 0)->bits ? 1 : 2;
    if ((inner == SV_OpLogicalAnd || inner == SV_OpLogicalOr) && count == 2) {
        const sv_value *other = need(self, 1 - unknown);
        if (other->kind == SV_VALUE_BOOL && other->bits == (inner == SV_OpLogicalOr))
            return 1 - unknown;
    }
    return unknown;
}

static bool compute(evaluator *self, uint32_t id, uint32_t *index) {
    sv_constants *constants = self->constants;
    sv_value value = {.number = sv_definition_number(self->module, id)};
    sv_instruction instruction = sv_instruction_at(self->module, value.number);
    uint32_t opcode = instruction.opcode, need_count = sv_length(&self->needs);
    uint32_t decisive = decisive_need(self, instruction);
    if (decisive != SV_NONE) {
        *index = known(self, sv_items(&self->needs)[decisive]);
        return true;
    }
    if (is_matrix_length(self, instruction)) {
        value = zero_of(self->module, sv_type_of(self->module, instruction), value.number);
        value.bits = need(self, 0)->count & sv_low_bits(value.format.width);
        *index = sv_add_value(constants, value);
        return true;
    }
    if (opcode == SV_OpSpecConstantOp)
        return sv_evaluate_expression(constants, value.number, &self->parts_spent, index,
                                      self->error);
    if (opcode == SV_OpTypeStruct ||
        (sv_is_composite_constant(opcode) && !is_replicated(self, instruction))) {
        uint32_t first = sv_length(&constants->parts);
        for (uint32_t at = 0; at < need_count; at++)
            sv_push(&constants->parts, known(self, sv_items(&self->needs)[at]));
        *index = sv_add_composite(constants, first, value.number);
        return true;
    }
    if (is_null(opcode) && need_count > 0) {
        value = *need(self, 0);
        value.is_undefined = opcode == SV_OpUndef;
    } else if (sv_is_dealt_out(constants, opcode)) {
        read_matrix(self, &value);
    } else if (need_count > (repeats(opcode) ? 0 : 1)) {
        SV_TRY(read_repeated(self, instruction, &value));
    } else if (sv_is_scalar_constant(opcode)) {
        SV_TRY(read_scalar(self, instruction, &value));
    } else {
        SV_TRY(read_opaque(self, instruction, id, &value));
    }
    *index = sv_add_value(constants, value);
    return true;
}

/* An id comes up twice: to queue what it needs, and again once those have values. */
static bool take_next(evaluator *self) {
    uint32_t id = sv_pop(&self->pending), index = SV_NONE;
    if (known(self, id) != SV_NONE) return true;
    sv_instruction instruction = sv_definition(self->module, id);
    assert(instruction.bytes != NULL); /* only what is defined is queued */
    SV_TRY(find_needs(self, instruction));
    size_t waiting = self->pending.size;
    for (uint32_t at = 0; at < sv_length(&self->needs); at++) {
        uint32_t needed = sv_items(&self->needs)[at];
        if (known(self, needed) != SV_NONE) continue;
        if (sv_definition(self->module, needed).count == 0)
            return blame(self, id, needed, "is not defined");
        if (self->pending.size == waiting) sv_push(&self->pending, id);
        sv_push(&self->pending, needed);
    }
    if (self->pending.failed || self->opened.failed) return sv_no_memory(self->error);
    if (self->pending.size > waiting) {
        if (sv_idmap_get(&self->opened, id))
            return refuse(self, instruction, "its value depends on itself");
        sv_idmap_set(&self->opened, id, 1);
        return true;
    }
    SV_TRY(compute(self, id, &index));
    if (self->parts_spent > SV_MAX_CONSTANT_PARTS)
        return refuse(self, instruction, "a constant is limited to 4,194,304 elements");
    if (index != SV_NONE) sv_idmap_set(&self->constants->index_of, id, index + 1);
    return (index != SV_NONE && !self->constants->index_of.failed) || sv_no_memory(self->error);
}

static bool evaluate(sv_constants *constants, uint32_t id, uint32_t *index, sv_error *error) {
    evaluator self = {.constants = constants, .module = constants->module, .error = error};

    if (known(&self, id) == SV_NONE) sv_push(&self.pending, id);
    bool ok = !self.pending.failed || sv_no_memory(error);
    while (ok && self.pending.size > 0) ok = take_next(&self);
    *index = known(&self, id);
    sv_buffer_free(&self.pending);
    sv_buffer_free(&self.needs);
    sv_idmap_free(&self.opened);
    return ok;
}

bool sv_evaluate(sv_constants *constants, uint32_t id, uint32_t user, uint32_t *index,
                 sv_error *error) {
    const evaluator self = {.module = constants->module, .error = error};
    sv_instruction instruction = sv_definition(self.module, id);
    if (instruction.count == 0) return blame(&self, user, id, "is not defined");
    if (sv_type_of(self.module, instruction) == 0)
        return blame(&self, user ? user : id, id, "isn't a constant");
    return evaluate(constants, id, index, error);
}

bool sv_evaluate_null(sv_constants *constants, uint32_t type_id, uint32_t *index, sv_error *error) {
    return evaluate(constants, type_id, index, error);
}

bool sv_explain_unknown(const sv_constants *constants, const sv_value *value, sv_error *error) {
    const sv_module *module = constants->module;
    sv_instruction cause = sv_instruction_at(module, value->number);
    if (value->reason != NULL)
        return sv_fail_at(module, cause.start, SV_BAD_MEANING, error, "%s", value->reason);
    const sv_entry_row *inner =
        sv_opcode_entry(module->grammar, sv_word(cause, SV_OpSpecConstantOp_Opcode));
    return sv_fail_at(module, cause.start, SV_BAD_MEANING, error, "only a driver can compute %s",
                      inner ? sv_string(module->grammar, inner->name) : "it");
}

void sv_constants_free(sv_constants *constants) {
    sv_buffer_free(&constants->specializations);
    sv_buffer_free(&constants->values);
    sv_buffer_free(&constants->parts);
    sv_idmap_free(&constants->index_of);
}
