/* The instructions that OpSpecConstantOp can hold. */
#include "arithmetic.h"
#include "constants.h"
#include "core/analysis/shapes.h"

enum { FIRST_OPERAND = SV_OpSpecConstantOp_Opcode + 1, UNDEFINED_COMPONENT = -1 };

typedef struct {
    sv_constants *constants;
    sv_instruction instruction;
    uint32_t number, type;
    uint64_t parts_spent;
    uint32_t result;
} expression;

static uint32_t operand_count(const expression *self) {
    return self->instruction.count - FIRST_OPERAND;
}
static uint32_t literal(const expression *self, uint32_t which) {
    return sv_word(self->instruction, FIRST_OPERAND + which);
}
static uint32_t operand(const expression *self, uint32_t which) {
    return sv_idmap_get(&self->constants->index_of, literal(self, which)) - 1;
}

/* A copy, since adding values moves them. What has no value is like a null pointer. */
static sv_value value_at(const expression *self, uint32_t index) {
    return index == SV_NONE ? (sv_value){.kind = SV_VALUE_NULL}
                            : *sv_value_at(self->constants, index);
}

static uint32_t component_count(sv_value value) { return sv_has_parts(&value) ? value.count : 1; }

/* A scalar stands for any component. */
static uint32_t component(const expression *self, uint32_t index, uint32_t at) {
    sv_value value = value_at(self, index);
    if (!sv_has_parts(&value)) return index;
    return at < value.count ? sv_value_part(self->constants, &value, at) : SV_NONE;
}

static bool give_up(expression *self, const char *reason) {
    self->result = sv_add_value(
        self->constants,
        (sv_value){.kind = SV_VALUE_UNKNOWN, .number = self->number, .reason = reason});
    return true;
}

static void push_scalar(expression *self, uint64_t bits) {
    const sv_module *module = self->constants->module;
    sv_value value = {.kind = SV_VALUE_NUMBER, .bits = bits, .number = self->number};
    value.format = sv_scalar_format(module, self->type);
    uint32_t component = sv_part_type(sv_definition(module, self->type), 0);
    if (sv_definition(module, component ? component : self->type).opcode == SV_OpTypeBool)
        value.kind = SV_VALUE_BOOL;
    sv_push(&self->constants->parts, sv_add_value(self->constants, value));
    self->parts_spent += 8;
}

/* The parts that were pushed since `first` become the result: a vector, or one scalar. */
static bool finish(expression *self, uint32_t first) {
    sv_constants *constants = self->constants;
    if (constants->parts.failed || constants->values.failed) return true;
    if (!sv_is_scalar(sv_definition(constants->module, self->type).opcode))
        self->result = sv_add_composite(constants, first, self->number);
    else if (sv_length(&constants->parts) == first + 1) self->result = sv_pop(&constants->parts);
    else return false;
    return true;
}

static bool by_component(expression *self, sv_operator code) {
    sv_operation operation = {.code = code,
                              .to = sv_scalar_format(self->constants->module, self->type)};
    uint32_t first = sv_length(&self->constants->parts);
    uint32_t count = component_count(value_at(self, operand(self, 0)));
    for (uint32_t at = 0; at < count && self->parts_spent <= SV_MAX_CONSTANT_PARTS; at++) {
        uint64_t bits[3] = {0};
        for (uint32_t which = 0; which < sv_min(operand_count(self), 3); which++) {
            sv_value scalar = value_at(self, component(self, operand(self, which), at));
            if (scalar.kind == SV_VALUE_WIDE_NUMBER || operation.to.width > 64)
                return give_up(self, "only a driver can compute with such numbers");
            if (scalar.kind != SV_VALUE_NUMBER && scalar.kind != SV_VALUE_BOOL) return false;
            if (which == 0) operation.from = scalar.format;
            bits[which] = scalar.bits;
        }
        if (!sv_operation_is_sound(&operation)) return false;
        if (sv_find_flaws(&operation, sv_possible_flaws(code) & SV_IF(ZERO_DIVISOR), bits, 0))
            return give_up(self, "it divides by zero");
        push_scalar(self, sv_compute(&operation, bits[0], bits[1], bits[2]));
    }
    return finish(self, first);
}

/* Lower components hold lower bits. */
static bool bitcast(expression *self) {
    uint32_t from = operand(self, 0), first = sv_length(&self->constants->parts), filled = 0;
    uint32_t width = sv_scalar_format(self->constants->module, self->type).width;
    uint32_t count = component_count(value_at(self, from));
    uint64_t bits = 0;
    for (uint32_t at = 0; at < count && self->parts_spent <= SV_MAX_CONSTANT_PARTS; at++) {
        sv_value scalar = value_at(self, component(self, from, at));
        if (scalar.kind != SV_VALUE_NUMBER || width - 1 >= 64) return give_up(self, NULL);
        for (uint32_t bit = 0; bit < scalar.format.width; bit++) {
            bits |= (scalar.bits >> bit & 1) << filled++;
            if (filled < width) continue;
            push_scalar(self, bits);
            bits = filled = 0;
        }
    }
    return filled == 0 && finish(self, first);
}

static bool choose(expression *self) {
    sv_value condition = value_at(self, operand(self, 0));
    if (!sv_has_parts(&condition)) {
        self->result = operand(self, condition.bits ? 1 : 2);
        return self->result != SV_NONE;
    }
    uint32_t first = sv_length(&self->constants->parts);
    self->parts_spent += condition.count;
    for (uint32_t at = 0; at < condition.count; at++) {
        bool holds = value_at(self, component(self, operand(self, 0), at)).bits;
        uint32_t chosen = component(self, operand(self, holds ? 1 : 2), at);
        if (chosen == SV_NONE) return false;
        sv_push(&self->constants->parts, chosen);
    }
    return finish(self, first);
}

static bool shuffle(expression *self) {
    uint32_t first = sv_length(&self->constants->parts);
    uint32_t in_first = component_count(value_at(self, operand(self, 0)));
    for (uint32_t which = 2; which < operand_count(self); which++) {
        uint32_t at =
            literal(self, which) == (uint32_t)UNDEFINED_COMPONENT ? 0 : literal(self, which);
        uint32_t chosen = at < in_first ? component(self, operand(self, 0), at)
                                        : component(self, operand(self, 1), at - in_first);
        if (chosen == SV_NONE) return false;
        sv_push(&self->constants->parts, chosen);
    }
    return finish(self, first);
}

static uint32_t part_of(const expression *self, uint32_t index, uint32_t at) {
    sv_value whole = value_at(self, index);
    return sv_has_parts(&whole) ? component(self, index, at) : SV_NONE;
}

static bool extract(expression *self) {
    self->result = operand(self, 0);
    for (uint32_t which = 1; which < operand_count(self); which++)
        self->result = part_of(self, self->result, literal(self, which));
    return self->result != SV_NONE;
}

static bool insert(expression *self) {
    uint32_t levels[SV_MAX_TYPE_DEPTH + 1] = {operand(self, 1)}, depth = operand_count(self) - 2;
    if (depth > SV_MAX_TYPE_DEPTH || operand(self, 0) == SV_NONE) return false;
    for (uint32_t at = 0; at < depth; at++)
        levels[at + 1] = part_of(self, levels[at], literal(self, at + 2));
    if (levels[depth] == SV_NONE) return false;
    self->result = operand(self, 0);
    while (depth-- > 0 && self->parts_spent <= SV_MAX_CONSTANT_PARTS) {
        uint32_t first = sv_length(&self->constants->parts);
        uint32_t count = value_at(self, levels[depth]).count, changed = literal(self, depth + 2);
        self->parts_spent += count;
        for (uint32_t at = 0; at < count; at++)
            sv_push(&self->constants->parts,
                    at == changed ? self->result : component(self, levels[depth], at));
        self->result = sv_add_composite(self->constants, first, self->number);
    }
    return true;
}

/* False if the operands don't suit the instruction. */
static bool evaluate(expression *self, uint32_t opcode) {
    switch (opcode) {
    case SV_OpBitcast: return bitcast(self);
    case SV_OpSelect: return choose(self);
    case SV_OpVectorShuffle: return shuffle(self);
    case SV_OpCompositeExtract: return extract(self);
    case SV_OpCompositeInsert: return insert(self);
    default: break;
    }
    sv_operator code = sv_opcode_operator(opcode);
    return code == SV_DO_NOTHING ? give_up(self, NULL) : by_component(self, code);
}

bool sv_evaluate_expression(sv_constants *constants, uint32_t number, uint64_t *parts_spent,
                            uint32_t *index, sv_error *error) {
    sv_instruction instruction = sv_instruction_at(constants->module, number);
    expression self = {constants,    instruction,
                       number,       sv_word(instruction, SV_OpSpecConstantOp_ResultType),
                       *parts_spent, SV_NONE};
    bool suits = evaluate(&self, sv_word(instruction, SV_OpSpecConstantOp_Opcode));
    *index = self.result;
    *parts_spent = self.parts_spent;
    return suits || sv_fail_at(constants->module, instruction.start, SV_BAD_MEANING, error,
                               "its operands don't suit it");
}
