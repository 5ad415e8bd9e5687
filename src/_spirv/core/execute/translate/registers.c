/* Registers, and the steps that compute them. */
#include "translator.h"

/* Inlining can double a program at each level of calls. */
#define MAX_WORK ((uint64_t)SV_MAX_STEPS * 8)

bool sv_goes_on(sv_translator *self) {
    const sv_program *program = self->program;
    if (self->failed || self->is_refused) return false;
    if (self->registers.failed || self->scalars.failed || self->values.failed ||
        self->leaves.failed || self->type_facts.failed || self->cells.failed ||
        self->cell_at.failed || self->in_memory->failed || self->constant_registers.failed ||
        self->value_of.failed || self->slot_of.failed || self->first_access.failed ||
        program->calls.failed || self->uninitialized.failed || self->setup.failed ||
        self->setup_by_hash.failed || program->variable_types.failed || program->refusals.failed ||
        program->steps.failed || program->arguments.failed || program->targets.failed ||
        program->blocks.failed || program->stretches.failed || self->recent_by_hash.failed ||
        program->regions.failed) {
        self->failed = !sv_no_memory(self->error);
        return false;
    }
    size_t steps = (program->steps.size + self->setup.size) / sizeof(sv_step);
    if (++self->work <= MAX_WORK && steps <= SV_MAX_STEPS) return true;
    return sv_refuse_all(
        self, sv_say("with its calls inlined, a shader is limited to %u operations", SV_MAX_STEPS));
}

bool sv_refuse(sv_translator *self, sv_phrase detail) {
    sv_finding refusal = {.rule = SV_RULE_UNSUPPORTED,
                          .event = {.number = self->number, .call = self->call},
                          .detail = detail};
    if (!self->is_refused) sv_append(&self->program->refusals, &refusal, sizeof refusal);
    self->failed |= self->program->refusals.failed && !sv_no_memory(self->error);
    self->is_refused = true;
    return false;
}

bool sv_refuse_all(sv_translator *self, sv_phrase detail) {
    self->is_final = true;
    return sv_refuse(self, detail);
}

bool sv_refuse_instruction(sv_translator *self) {
    const sv_grammar *grammar = self->module->grammar;
    const sv_entry_row *entry = sv_opcode_entry(grammar, self->instruction.opcode);
    if (entry == NULL)
        return sv_refuse(self, sv_say("the engine lacks the opcode %u", self->instruction.opcode));
    uint32_t set =
        sv_is_extended(self->instruction.opcode)
            ? sv_idmap_get(&self->module->imports, sv_word(self->instruction, SV_OpExtInst_Set)) &
                  SV_IMPORT_KIND
            : 0;
    const sv_entry_row *inner =
        set ? sv_find_value(grammar, set, sv_word(self->instruction, SV_OpExtInst_Instruction))
            : NULL;
    return sv_refuse(
        self, sv_say("the engine lacks %s", sv_string(grammar, (inner ? inner : entry)->name)));
}

static uint32_t add_register(sv_translator *self, sv_register added) {
    sv_append(&self->registers, &added, sizeof added);
    return self->registers.failed ? SV_ZERO : SV_ROW_COUNT(sv_register, &self->registers) - 1;
}

uint32_t sv_new_register(sv_translator *self, bool is_variable) {
    return add_register(self, (sv_register){.is_variable = is_variable});
}

uint32_t sv_word_constant(sv_translator *self, uint32_t bits) {
    uint32_t index = sv_idmap_get(&self->constant_registers, bits);
    if (index != SV_ZERO || bits == 0) return index;
    index =
        add_register(self, (sv_register){.is_constant = true, .is_steady = true, .value = bits});
    if (index != SV_ZERO) sv_idmap_set(&self->constant_registers, bits, index);
    return index;
}

sv_scalar sv_constant(sv_translator *self, uint64_t bits) {
    uint32_t low = sv_word_constant(self, (uint32_t)bits);
    return (sv_scalar){low, sv_word_constant(self, (uint32_t)(bits >> 32))};
}

sv_scalar sv_real(sv_translator *self, sv_number_format format, double value) {
    return sv_constant(self, format.real ? sv_round_to(format.real, value) : 0);
}

bool sv_constant_bits(const sv_translator *self, sv_scalar scalar, uint64_t *bits) {
    const sv_register *registers = SV_ROWS(sv_register, &self->registers);
    *bits = registers[scalar.low].value | (uint64_t)registers[scalar.high].value << 32;
    return registers[scalar.low].is_constant && registers[scalar.high].is_constant;
}

static void append_step(sv_translator *self, sv_buffer *steps, sv_step step, uint32_t *results,
                        const uint32_t *operands) {
    sv_buffer *arguments = &self->program->arguments;
    const sv_step_facts *facts = &SV_STEP_FACTS[step.kind];
    assert(facts->results == SV_VARIES || facts->results == step.result_count);
    assert(facts->operands == SV_VARIES || facts->operands == step.operand_count);
    (void)facts;
    self->program->has_atomics |= step.kind == SV_STEP_ATOMIC;
    self->program->prints |= step.kind == SV_STEP_PRINT;
    self->program->can_discard |= step.kind == SV_STEP_DISCARD || step.kind == SV_STEP_DEMOTE;
    step.first = sv_length(arguments);
    for (uint32_t at = 0; at < step.result_count; at++) {
        if (step.kind != SV_STEP_MOVE)
            results[at] = add_register(self, (sv_register){.is_steady = steps == &self->setup});
        sv_push(arguments, results[at]);
    }
    for (uint32_t at = 0; at < step.operand_count; at++) sv_push(arguments, operands[at]);
    sv_append(steps, &step, sizeof step);
}

static sv_step completed(const sv_translator *self, sv_step step, uint32_t result_count,
                         uint32_t operand_count) {
    step.number = self->number;
    step.call = self->call;
    step.result_count = result_count;
    step.operand_count = operand_count;
    return step;
}

/* Floats of one width differ in their exponents. */
static uint64_t format_key(sv_number_format format) {
    return format.width << 4 | (format.real ? format.real->exponent_bits : 0);
}

/* What sets a pure step apart from others of its kind with the same operands. */
static uint64_t key_of(const sv_step *step) {
    const sv_operation *operation = &step->operate.operation;
    switch (step->kind) {
    case SV_STEP_BINDING: return step->variable;
    case SV_STEP_INDEX:
    case SV_STEP_LENGTH: return (uint64_t)step->array.stride << 32 | step->array.padding;
    case SV_STEP_LOAD: return (uint64_t)step->access.size << 32 | step->access.offset;
    case SV_STEP_MEASURE: return step->image.is_cube;
    case SV_STEP_OPERATE:
    case SV_STEP_OPERATE_WIDE:
        return (uint64_t)step->operate.flaws << 32 | operation->rounding << 30 |
               (uint32_t)operation->code << 22 | format_key(operation->from) << 11 |
               format_key(operation->to);
    default: return 0;
    }
}

/* Adds a step to the setup or to the other steps, unless one like it has run by then. */
static void append_once(sv_translator *self, sv_buffer *steps, sv_step step, uint32_t *results,
                        const uint32_t *operands) {
    uint32_t result_count = step.result_count, operand_count = step.operand_count;
    bool is_setup = steps == &self->setup;
    sv_idmap *by_hash = is_setup ? &self->setup_by_hash : &self->recent_by_hash;
    /* One that can make a bad value is kept for its instruction, which a finding will name. */
    bool operates = step.kind == SV_STEP_OPERATE || step.kind == SV_STEP_OPERATE_WIDE;
    bool is_named = operates ? step.operate.flaws != 0
                             : sv_step_is(&step, SV_CAN_FAULT) && self->recipe->checks;
    uint64_t key = key_of(&step), hash = sv_mix(step.kind, key);
    for (uint32_t at = 0; at < operand_count; at++) hash = sv_mix(hash, operands[at]);
    uint32_t index = sv_idmap_get(by_hash, (uint32_t)hash);
    if (index > (is_setup ? 0 : self->first_step_of_epoch) && sv_goes_on(self)) {
        const sv_step *earlier = &SV_ROWS(sv_step, steps)[index - 1];
        const uint32_t *registers = sv_items(&self->program->arguments) + earlier->first;
        bool is_same =
            earlier->kind == step.kind && key_of(earlier) == key &&
            (!is_named || (earlier->number == step.number && earlier->call == step.call));
        for (uint32_t at = 0; is_same && at < operand_count; at++)
            is_same = registers[result_count + at] == operands[at];
        if (is_same) {
            memcpy(results, registers, result_count * sizeof *results);
            return;
        }
    }
    append_step(self, steps, step, results, operands);
    sv_idmap_set(by_hash, (uint32_t)hash, SV_ROW_COUNT(sv_step, steps));
}

void sv_emit_steady(sv_translator *self, sv_step step, uint32_t *results, uint32_t result_count,
                    const uint32_t *operands, uint32_t operand_count) {
    append_once(self, &self->setup, completed(self, step, result_count, operand_count), results,
                operands);
}

void sv_emit(sv_translator *self, sv_step step, uint32_t *results, uint32_t result_count,
             const uint32_t *operands, uint32_t operand_count) {
    bool is_steady = sv_step_is(&step, SV_IS_PURE);
    bool is_repeatable = is_steady || (step.kind == SV_STEP_INDEX && !self->recipe->checks);
    for (uint32_t at = 0; is_repeatable && at < operand_count; at++) {
        is_steady &= sv_register_at(self, operands[at])->is_steady;
        is_repeatable = !sv_register_at(self, operands[at])->is_variable;
    }
    step = completed(self, step, result_count, operand_count);
    if (is_repeatable)
        append_once(self, is_steady ? &self->setup : &self->program->steps, step, results,
                    operands);
    else append_step(self, &self->program->steps, step, results, operands);
}

uint32_t sv_emit_one(sv_translator *self, sv_step step, const uint32_t *operands, uint32_t count) {
    uint32_t result = SV_ZERO;
    sv_emit(self, step, &result, 1, operands, count);
    return result;
}

/* `flaws` are those to look for. */
static sv_scalar operate(sv_translator *self, sv_operation operation, uint32_t flaws, sv_scalar a,
                         sv_scalar b, sv_scalar c) {
    uint64_t bits[3] = {0};
    if (!sv_operation_is_sound(&operation)) {
        sv_refuse(self, sv_say("the engine can't compute with its operands' types"));
        return sv_narrow(SV_ZERO);
    }
    bool are_later_fixed =
        sv_constant_bits(self, b, &bits[1]) && sv_constant_bits(self, c, &bits[2]);
    if (!self->recipe->checks) flaws = 0;
    if (are_later_fixed && operation.code == SV_DO_Pow)
        operation.code = sv_power_operator(sv_real_value(operation.from.real, bits[1]));
    if (are_later_fixed && sv_constant_bits(self, a, &bits[0])) {
        uint64_t result = sv_compute(&operation, bits[0], bits[1], bits[2]);
        if (flaws == 0 || sv_find_flaws(&operation, flaws, bits, result) == 0)
            return sv_constant(self, result);
    }
    if (are_later_fixed && flaws & SV_FLAWS_OF_LATER_OPERANDS)
        flaws = (flaws & ~SV_FLAWS_OF_LATER_OPERANDS) |
                sv_find_flaws(&operation, flaws & SV_FLAWS_OF_LATER_OPERANDS, bits, 0);
    bool divides = operation.code == SV_DO_UDiv || operation.code == SV_DO_UMod;
    if (divides && are_later_fixed && bits[1] != 0)
        return sv_divide_by_constant(self, operation, a, bits[1]);
    sv_step step = {.kind = SV_STEP_OPERATE,
                    .operate = {operation, sv_kernel_of(&operation),
                                c.low | c.high   ? 3
                                : b.low | b.high ? 2
                                                 : 1,
                                flaws}};
    if (step.operate.kernel != NULL)
        return sv_narrow(sv_emit_one(self, step, (const uint32_t[]){a.low, b.low, c.low}, 3));
    uint32_t results[2];
    step.kind = SV_STEP_OPERATE_WIDE;
    sv_emit(self, step, results, 2, (const uint32_t[]){a.low, a.high, b.low, b.high, c.low, c.high},
            6);
    return (sv_scalar){results[0], operation.to.width > 32 ? results[1] : SV_ZERO};
}

static sv_scalar flushed(sv_translator *self, sv_number_format format, sv_scalar value) {
    if (format.real == NULL || !(self->modes.flushing_widths & sv_mode_width(format)) ||
        sv_register_at(self, value.low)->is_flushed)
        return value;
    sv_scalar least_normal = sv_constant(self, (uint64_t)1 << format.real->fraction_bits);
    value = operate(self, sv_plain(SV_DO_FlushBelow, format, format), 0, value, least_normal,
                    sv_narrow(SV_ZERO));
    sv_register *result = sv_register_at(self, value.low);
    result->is_flushed = !result->is_constant; /* a constant's register serves all formats */
    return value;
}

static sv_scalar rounded_to_half(sv_translator *self, sv_scalar value) {
    if (self->recipe->relaxes_to_halves)
        value = operate(self, sv_plain(SV_DO_RoundToHalf, SV_FLOAT32, SV_FLOAT32), 0, value,
                        sv_narrow(SV_ZERO), sv_narrow(SV_ZERO));
    sv_register *result = sv_register_at(self, value.low);
    result->is_relaxed = !result->is_constant;
    return value;
}

sv_scalar sv_relaxed(sv_translator *self, sv_scalar value) {
    if (sv_register_at(self, value.low)->is_relaxed) return value;
    if (self->recipe->checks)
        value = operate(self, sv_plain(SV_DO_Same, SV_FLOAT32, SV_FLOAT32), SV_IF(HALF_RANGE),
                        value, sv_narrow(SV_ZERO), sv_narrow(SV_ZERO));
    return rounded_to_half(self, value);
}

static sv_scalar prepared(sv_translator *self, sv_number_format format, sv_scalar operand) {
    if (self->traits.is_relaxed && self->recipe->relaxes_to_halves && format.real == sv_float32)
        operand = sv_relaxed(self, operand);
    return flushed(self, format, operand);
}

static uint32_t flaws_of(const sv_translator *self, const sv_operation *operation) {
    const sv_traits *traits = &self->traits;
    uint32_t flaws = sv_possible_flaws(operation->code) &
                     (traits->wraps | ~(SV_SIGNED_WRAPS | SV_UNSIGNED_WRAPS));
    if (traits->is_relaxed && operation->to.real == sv_float32) flaws |= SV_IF(HALF_RANGE);
    if (operation->from.real == NULL || operation->to.real == NULL ||
        operation->code == SV_DO_Ldexp)
        return flaws;
    bool has_default = traits->fast_math == SV_NONE;
    uint32_t width = sv_mode_width(operation->from);
    if (has_default ? self->modes.widths_without_nan & width
                    : traits->fast_math & SV_FPFastMathMode_NotNaN)
        flaws |= SV_IF(PROMISED_NUMBER);
    if (has_default ? self->modes.widths_without_infinity & width
                    : traits->fast_math & SV_FPFastMathMode_NotInf)
        flaws |= SV_IF(PROMISED_FINITE);
    return flaws;
}

/* Other operations are exact, or only have to come near. */
static bool follows_rounding_mode(sv_operator code) {
    switch (code) {
    case SV_DO_FAdd:
    case SV_DO_FSub:
    case SV_DO_FMul:
    case SV_DO_FDiv:
    case SV_DO_Fma:
    case SV_DO_FmaKHR:
    case SV_DO_Fract:
    case SV_DO_Ldexp:
    case SV_DO_FConvert:
    case SV_DO_ConvertSToF:
    case SV_DO_ConvertUToF: return true;
    default: return false;
    }
}

sv_scalar sv_operate(sv_translator *self, sv_operation operation, sv_scalar a, sv_scalar b,
                     sv_scalar c) {
    /* `x != x` is a test for a NaN, and no use of one. */
    if (a.low == b.low && a.high == b.high &&
        (operation.code == SV_DO_FUnordNotEqual || operation.code == SV_DO_FOrdEqual)) {
        uint32_t is_nan =
            operate(self, sv_plain(SV_DO_IsNan, operation.from, operation.to), 0, a, c, c).low;
        if (operation.code == SV_DO_FUnordNotEqual) return sv_narrow(is_nan);
        return operate(self, sv_plain(SV_DO_LogicalNot, SV_UINT32, SV_UINT32), 0, sv_narrow(is_nan),
                       c, c);
    }
    if (follows_rounding_mode(operation.code)) {
        if (self->modes.truncating_widths & sv_mode_width(operation.to))
            operation.rounding = SV_FPRoundingMode_RTZ;
        if (self->traits.rounding <= SV_FPRoundingMode_RTN)
            operation.rounding = self->traits.rounding;
    }
    a = prepared(self, operation.from, a);
    if (operation.code != SV_DO_Ldexp) b = prepared(self, operation.from, b);
    c = prepared(self, operation.from, c);
    sv_scalar result =
        flushed(self, operation.to, operate(self, operation, flaws_of(self, &operation), a, b, c));
    return self->traits.is_relaxed && operation.to.real == sv_float32
               ? rounded_to_half(self, result)
               : result;
}

sv_scalar sv_apply(sv_translator *self, sv_operator code, sv_number_format format, sv_scalar a,
                   sv_scalar b) {
    sv_operation operation = sv_plain(code, format, format);
    if (!sv_operation_is_sound(&operation)) operation.to = SV_UINT32; /* it compares floats */
    return sv_operate(self, operation, a, b, sv_narrow(SV_ZERO));
}

uint32_t sv_apply_words(sv_translator *self, sv_operator code, uint32_t a, uint32_t b) {
    if (code == SV_DO_IAdd && (a == SV_ZERO || b == SV_ZERO)) return a == SV_ZERO ? b : a;
    return sv_apply(self, code, SV_UINT32, sv_narrow(a), sv_narrow(b)).low;
}

sv_scalar sv_choose(sv_translator *self, sv_scalar condition, sv_scalar a, sv_scalar b) {
    const sv_operation select = sv_plain(SV_DO_Select, SV_UINT32, SV_UINT32);
    uint64_t holds;
    condition.high = SV_ZERO;
    if (sv_constant_bits(self, condition, &holds)) return holds ? a : b;
    if (a.low != b.low)
        a.low = sv_operate(self, select, condition, sv_narrow(a.low), sv_narrow(b.low)).low;
    if (a.high != b.high)
        a.high = sv_operate(self, select, condition, sv_narrow(a.high), sv_narrow(b.high)).low;
    return a;
}

sv_scalar sv_convert(sv_translator *self, sv_operator code, sv_number_format from,
                     sv_number_format to, sv_scalar a) {
    if (from.width == to.width && from.real == to.real) return a;
    if (code == SV_DO_UConvert && from.width < sv_min(to.width, 32) && self->recipe->checks)
        a.low = sv_apply_words(
            self, SV_DO_BitwiseAnd, a.low,
            sv_word_constant(self, (1u << from.width) - 1)); /* the new bits are good */
    if (code == SV_DO_UConvert && to.width >= sv_min(from.width, 32))
        return to.width > 32 ? a : sv_narrow(a.low);
    return sv_operate(self, sv_plain(code, from, to), a, sv_narrow(SV_ZERO), sv_narrow(SV_ZERO));
}

sv_scalar sv_undefined(sv_translator *self, sv_cause cause, uint32_t variable, bool is_wide) {
    if (!self->recipe->checks) return sv_narrow(SV_ZERO);
    sv_step step = {.kind = SV_STEP_UNDEFINED, .variable = variable, .doubt.cause = cause};
    uint32_t word = sv_emit_one(self, step, NULL, 0);
    return (sv_scalar){word, is_wide ? word : SV_ZERO};
}

uint32_t sv_built_in(sv_translator *self, uint32_t which, uint32_t component) {
    return sv_emit_one(self, (sv_step){.kind = SV_STEP_BUILT_IN, .built_in = {which, component}},
                       NULL, 0);
}

sv_scalar sv_new_variable(sv_translator *self, bool is_wide) {
    uint32_t low = sv_new_register(self, true);
    return (sv_scalar){low, is_wide ? sv_new_register(self, true) : SV_ZERO};
}

void sv_move(sv_translator *self, sv_scalar to, sv_scalar from) {
    const sv_step move = {.kind = SV_STEP_MOVE};
    if (to.low != SV_ZERO) sv_emit(self, move, &to.low, 1, &from.low, 1);
    if (to.high != SV_ZERO) sv_emit(self, move, &to.high, 1, &from.high, 1);
}

sv_scalar sv_copy(sv_translator *self, sv_scalar from) {
    const sv_step copy = {.kind = SV_STEP_COPY};
    from.low = sv_emit_one(self, copy, &from.low, 1);
    if (from.high != SV_ZERO) from.high = sv_emit_one(self, copy, &from.high, 1);
    return from;
}
