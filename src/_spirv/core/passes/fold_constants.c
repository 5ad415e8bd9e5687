/* Turns specialization constants into plain ones. */
#include <stdlib.h>

#include "passes.h"
#include "core/analysis/shapes.h"
#include "core/analysis/values/constants.h"

typedef struct {
    sv_draft *draft;
    const sv_module *original; /* the evaluator reads this, while the draft changes */
    sv_constants constants;
    sv_idmap is_open;  /* the ids that a specialization can still change */
    sv_idmap declared; /* a value's index to the id of a constant for it */
    bool has_open_operand;
} folder;

static uint32_t plain_opcode(uint32_t opcode) {
    switch (opcode) {
    case SV_OpSpecConstant: return SV_OpConstant;
    case SV_OpSpecConstantTrue: return SV_OpConstantTrue;
    case SV_OpSpecConstantFalse: return SV_OpConstantFalse;
    case SV_OpSpecConstantComposite: return SV_OpConstantComposite;
    case SV_OpSpecConstantCompositeReplicateEXT: return SV_OpConstantCompositeReplicateEXT;
    default: return 0;
    }
}

static void note_operand(void *context, uint32_t at, uint32_t id, uint32_t form) {
    folder *self = context;
    self->has_open_operand |=
        at > SV_OpConstant_Result && (form == SV_FORM_UNKNOWN || sv_idmap_get(&self->is_open, id));
}

static bool is_spelt_out(const sv_value *value) {
    return value->kind <= SV_VALUE_NUMBER || sv_has_parts(value);
}

/* Fills `words` with a constant of a value, and declares its parts. */
/* NOLINTNEXTLINE(misc-no-recursion): the depth is bounded. */
static bool spell(folder *self, uint32_t index, uint32_t type, uint32_t depth, sv_buffer *words,
                  sv_error *error) {
    const sv_module *module = self->original;
    const sv_value value = *sv_value_at(&self->constants, index);
    if (depth > SV_MAX_TYPE_DEPTH || !(is_spelt_out(&value) || value.kind == SV_VALUE_NULL) ||
        (sv_has_parts(&value) && value.count > SV_MAX_INSTRUCTION_WORDS))
        return sv_fail(error, SV_BAD_MEANING, 0,
                       "a part of a constant of the type %%%u can't be written out", type);
    uint32_t opcode = value.kind == SV_VALUE_BOOL
                          ? (value.bits ? SV_OpConstantTrue : SV_OpConstantFalse)
                      : value.kind == SV_VALUE_NUMBER ? SV_OpConstant
                      : value.kind == SV_VALUE_NULL   ? SV_OpConstantNull
                                                      : SV_OpConstantComposite;
    sv_append(words, (uint32_t[]){opcode, type, 0}, 3 * sizeof(uint32_t));
    sv_shape shape = sv_shape_of(module, type);
    if (opcode == SV_OpConstant)
        sv_push_number(words,
                       shape.is_signed ? (uint64_t)sv_sign_extend(value.bits, shape.width)
                                       : value.bits & sv_low_bits(shape.width),
                       shape.width);
    for (uint32_t at = 0; sv_has_parts(&value) && at < value.count; at++) {
        uint32_t part = sv_value_part(&self->constants, &value, at),
                 part_type = sv_part_type(sv_definition(module, type), at),
                 id = sv_idmap_get(&self->declared, part);
        if (id == 0 || sv_value_type(&self->draft->writer.module, id) != part_type) {
            sv_buffer part_words = {0};
            bool ok = spell(self, part, part_type, depth + 1, &part_words, error) &&
                      sv_draft_declare(self->draft, sv_items(&part_words), sv_length(&part_words),
                                       SV_OpConstant_Result, error);
            if (ok)
                sv_idmap_set(&self->declared, part,
                             id = sv_items(&part_words)[SV_OpConstant_Result]);
            sv_buffer_free(&part_words);
            SV_TRY(ok);
        }
        sv_push(words, id);
    }
    return !words->failed || sv_no_memory(error);
}

/* One that only a driver can compute stays open. */
static bool fold_expression(folder *self, uint32_t node, sv_instruction expression,
                            sv_error *error) {
    uint32_t id = sv_word(expression, SV_OpConstant_Result), index;
    bool is_known = sv_evaluate(&self->constants, id, id, &index, error);
    SV_TRY(is_known || error->status != SV_NO_MEMORY);
    if (!is_known || !is_spelt_out(sv_value_at(&self->constants, index))) {
        sv_idmap_set(&self->is_open, id, 1);
        return true;
    }
    sv_buffer words = {0};
    if (spell(self, index, sv_word(expression, SV_OpConstant_ResultType), 0, &words, error)) {
        sv_items(&words)[SV_OpConstant_Result] = id;
        return sv_draft_rewrite(self->draft, node, &words, error);
    }
    sv_buffer_free(&words);
    return false;
}

static bool fold(folder *self, bool all, sv_error *error) {
    const sv_module *module = self->original;
    for (uint32_t number = 0; number < module->count; number++) {
        sv_instruction constant = sv_instruction_at(module, number);
        uint32_t node = sv_draft_node_of(self->draft, number),
                 plain = plain_opcode(constant.opcode);
        if (constant.opcode == SV_OpFunction) break;
        if (all && constant.opcode == SV_OpDecorate &&
            sv_word(constant, SV_OpDecorate_Decoration) == SV_Decoration_SpecId)
            sv_draft_discard(self->draft, node);
        if (plain == 0 && constant.opcode != SV_OpSpecConstantOp) continue;
        bool is_continued = number + 1 < module->count &&
                            sv_is_continuation(sv_instruction_at(module, number + 1).opcode);
        self->has_open_operand =
            is_continued || (!all && sv_is_scalar_spec_constant(constant.opcode));
        SV_TRY(sv_visit_ids(module, constant, note_operand, self, error));
        if (self->has_open_operand)
            sv_idmap_set(&self->is_open, sv_word(constant, SV_OpConstant_Result), 1);
        else
            SV_TRY(plain ? sv_draft_set_word(self->draft, node, 0, plain, error)
                         : fold_expression(self, node, constant, error));
        if (self->is_open.failed) return sv_no_memory(error);
    }
    return true;
}

bool sv_draft_fold_constants(sv_draft *draft, bool all, sv_error *error) {
    sv_snapshot original;
    bool ok = sv_draft_snapshot(draft, &original, error);
    folder self = {
        .draft = draft, .original = original.module, .constants.module = original.module};
    ok = ok && fold(&self, all, error);
    sv_constants_free(&self.constants);
    sv_snapshot_free(&original);
    sv_idmap_free(&self.is_open);
    sv_idmap_free(&self.declared);
    return ok;
}
