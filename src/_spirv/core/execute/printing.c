/* A program as text, for tests and for whoever debugs the engine. */
#include "program.h"

#include "core/grammar/grammar.h"

typedef struct {
    const sv_program *program;
    sv_buffer *text;
    sv_idmap constants; /* a register to its row + 1 */
} printer;

static void add(const printer *self, sv_phrase phrase) {
    sv_append(self->text, phrase.text, strlen(phrase.text));
}

static void add_register(const printer *self, uint32_t index) {
    uint32_t row = sv_idmap_get(&self->constants, index);
    if (row == 0) {
        add(self, sv_say("r%u", index));
        return;
    }
    uint32_t value = SV_ROWS(sv_constant_register, &self->program->constants)[row - 1].value;
    add(self, value < 0x10000 ? sv_say("%u", value) : sv_say("%#x", value));
}

static void add_registers(const printer *self, uint32_t first, uint32_t count) {
    for (uint32_t at = 0; at < count; at++) {
        if (at > 0) add(self, sv_say(", "));
        add_register(self, sv_items(&self->program->arguments)[first + at]);
    }
}

static sv_phrase operation_name(const sv_operation *operation) {
    return sv_say(" %s.%u", sv_operator_name(operation->code), operation->to.width);
}

static const char *enumerant(const printer *self, const char *kind_name, uint32_t value) {
    const char *name = sv_enumerant_name(self->program->module->grammar, kind_name, value);
    return name ? name : "none";
}

static sv_phrase fields_of(const printer *self, const sv_step *step) {
    static const char *const ATOMICS[] = {"load", "store", "exchange", "compare_exchange"};
    static const char *const REACHES[] = {"invocation", "subgroup", "workgroup", "device"};
    static const char *const INTERPOLATIONS[] = {"smooth", "noperspective", "flat"};
    static const char *const LOOKUPS[] = {"filter", "gather", "lod"};
    switch (step->kind) {
    case SV_STEP_OPERATE:
    case SV_STEP_OPERATE_WIDE: return operation_name(&step->operate.operation);
    case SV_STEP_BUILT_IN:
        return sv_say(" %s[%u]", enumerant(self, "BuiltIn", step->built_in.which),
                      step->built_in.component);
    case SV_STEP_DERIVATIVE:
        return sv_say(" %s %c", step->derivative.is_fine ? "fine" : "coarse",
                      step->derivative.axis == 0 ? 'x' : 'y');
    case SV_STEP_REDUCE:
        return sv_say("%s %s cluster=%u", operation_name(&step->reduce.operation).text,
                      enumerant(self, "GroupOperation", step->reduce.how),
                      step->reduce.cluster_size);
    case SV_STEP_MULTIPLY:
        return sv_say(" %ux%ux%u %s.%u", step->product.rows, step->product.columns,
                      step->product.depth, step->product.is_float ? "float" : "integer",
                      step->product.words * 32);
    case SV_STEP_DOUBT:
    case SV_STEP_EXPECT:
    case SV_STEP_EXPECT_UNIFORM: return sv_say(" \"%s\"", SV_CAUSES[step->doubt.cause].words);
    case SV_STEP_BINDING: return sv_say(" %%%u", step->variable);
    case SV_STEP_LENGTH:
    case SV_STEP_INDEX: return sv_say(" stride=%u", step->array.stride);
    case SV_STEP_LOAD:
    case SV_STEP_STORE:
    case SV_STEP_OUTPUT:
        return sv_say(" size=%u offset=%u", step->access.size, step->access.offset);
    case SV_STEP_INPUT:
        return sv_say(" size=%u offset=%u", step->input.span.size, step->input.span.offset);
    case SV_STEP_VARYING:
        return sv_say(" size=%u offset=%u %s corner=%u", step->varying.span.size,
                      step->varying.span.offset, INTERPOLATIONS[step->varying.how],
                      step->varying.corner);
    case SV_STEP_BLEND:
        return sv_say(" size=%u offset=%u", step->blend.span.size, step->blend.span.offset);
    case SV_STEP_ATOMIC:
        return step->atomic.action == SV_ATOMIC_OPERATE
                   ? operation_name(&step->atomic.operation)
                   : sv_say(" %s", ATOMICS[step->atomic.action]);
    case SV_STEP_FORGET: return sv_say(" region=%u", step->forget.region);
    case SV_STEP_BARRIER:
        return sv_say(" waiting=%s scope=%s classes=%#x", REACHES[step->barrier.waiting],
                      REACHES[step->sharing.reach], step->sharing.semantics.classes);
    case SV_STEP_SAMPLE:
        return sv_say(" %s axes=%u", LOOKUPS[step->image.action], step->image.axes);
    case SV_STEP_REFUSE:
        return sv_say(
            " \"%.190s\"",
            SV_ROWS(sv_finding, &self->program->refusals)[step->refuse.finding].detail.text);
    default: return (sv_phrase){""};
    }
}

static void add_step(const printer *self, const sv_step *step) {
    add(self, sv_say("    "));
    add_registers(self, step->first, step->result_count);
    add(self, sv_say("%s%s", step->result_count ? " = " : "", SV_STEP_FACTS[step->kind].name));
    add(self, fields_of(self, step));
    if (step->operand_count > 0) {
        add(self, sv_say(" ("));
        add_registers(self, step->first + step->result_count, step->operand_count);
        add(self, sv_say(")"));
    }
    for (uint32_t at = 0; sv_step_is(step, SV_HAS_TARGETS) && at < step->targets.count; at++) {
        sv_target target = sv_targets_of(self->program, step)[at];
        add(self, sv_say(at == 0 ? " to " : ", "));
        if (step->kind == SV_STEP_SWITCH && at > 0)
            add(self, sv_say("%llu: ", (unsigned long long)target.value));
        add(self, sv_say("block %u", target.block));
    }
    add(self, sv_say("\n"));
}

void sv_print_program(const sv_program *program, sv_buffer *text) {
    printer self = {program, text, {0}};
    for (uint32_t row = 0; row < SV_ROW_COUNT(sv_constant_register, &program->constants); row++)
        sv_idmap_set(&self.constants, SV_ROWS(sv_constant_register, &program->constants)[row].index,
                     row + 1);
    for (uint32_t block = 0; block < sv_block_count(program); block++) {
        add(&self, sv_say("block %u:\n", block));
        for (const sv_step *step =
                 SV_ROWS(sv_step, &program->steps) + sv_block_at(program, block)->first_step;
             step <= sv_last_step(program, block); step++)
            add_step(&self, step);
    }
    text->failed |= self.constants.failed;
    sv_idmap_free(&self.constants);
}
