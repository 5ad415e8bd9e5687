/* Execution modes and decorations: those that the engine refuses, and what the rest ask of it. */
#include "translator.h"

bool sv_require_support(sv_translator *self, sv_feature_kind kind, uint32_t value) {
    static const struct {
        const char *in_grammar, *words;
    } KINDS[] = {[SV_EXECUTION_MODES] = {"ExecutionMode", "execution mode"},
                 [SV_DECORATIONS] = {"Decoration", "decoration"},
                 [SV_IMAGE_OPERANDS] = {"ImageOperands", "image operand"}};
    if (sv_is_supported(kind, value)) return true;
    const char *name = sv_enumerant_name(self->module->grammar, KINDS[kind].in_grammar, value);
    return sv_refuse(self, name ? sv_say("the engine lacks the %s %s", KINDS[kind].words, name)
                                : sv_say("the engine lacks the %s %u", KINDS[kind].words, value));
}

static void read_mode(sv_translator *self) {
    uint32_t mode = sv_word(self->instruction, SV_OpExecutionMode_Mode);
    uint32_t width = sv_word(self->instruction, SV_OpExecutionMode_Mode + 1);
    sv_modes *modes = &self->modes;
    if (self->recipe->stage != SV_NONE) sv_require_support(self, SV_EXECUTION_MODES, mode);
    switch (mode) {
    case SV_ExecutionMode_RoundingModeRTZ: modes->truncating_widths |= width; break;
    case SV_ExecutionMode_DenormFlushToZero: modes->flushing_widths |= width; break;
    case SV_ExecutionMode_PixelCenterInteger: modes->has_integer_centres = true; break;
    case SV_ExecutionMode_DerivativeGroupQuadsKHR:
    case SV_ExecutionMode_DerivativeGroupLinearKHR: modes->has_derivative_groups = true; break;
    default: break;
    }
}

/* What is in a function is looked at if it is translated, and an unused variable not at all. */
static bool concerns_all(const sv_translator *self, uint32_t id, uint32_t first_function) {
    uint32_t opcode = sv_definition(self->module, id).opcode;
    if (opcode == SV_OpFunction || opcode == SV_OpFunctionParameter) return true;
    if (sv_definition_number(self->module, id) > first_function) return false;
    return !sv_is_variable(opcode) || sv_usage_of(self->usage, id) != SV_NONE;
}

void sv_read_features(sv_translator *self) {
    uint32_t first_function = 0;
    while (sv_instruction_at(self->module, first_function).opcode != SV_OpFunction)
        first_function++;
    self->entry = self->recipe->stage == SV_NONE ? 0 : self->recipe->function;
    for (uint32_t number = 0; number < first_function; number++) {
        sv_turn_to_instruction(self, number);
        uint32_t opcode = self->instruction.opcode;
        uint32_t target = sv_word(self->instruction, SV_OpDecorate_Target);
        if (opcode == SV_OpEntryPoint && self->entry == 0)
            self->entry = sv_word(self->instruction, SV_OpEntryPoint_EntryPoint);
        if (sv_is_execution_mode(opcode) && target == self->entry) read_mode(self);
        if (!sv_is_id_decoration(opcode) && !sv_is_member_decoration(opcode)) continue;
        uint32_t decoration = sv_word(self->instruction, sv_is_id_decoration(opcode)
                                                             ? SV_OpDecorate_Decoration
                                                             : SV_OpMemberDecorate_Decoration);
        if (!sv_is_supported(SV_DECORATIONS, decoration) &&
            concerns_all(self, target, first_function))
            sv_require_support(self, SV_DECORATIONS, decoration);
    }
}

void sv_read_traits(sv_translator *self) {
    self->traits = (sv_traits){.rounding = SV_NONE};
    uint32_t at = sv_result_word(self->module->grammar, self->instruction);
    if (at == 0) return;
    sv_annotation annotation;
    for (sv_annotation_cursor cursor = sv_annotations_of(
             self->program->types.annotations, self->module, sv_word(self->instruction, at));
         sv_next_annotation(&cursor, &annotation);) {
        sv_instruction decorate = sv_instruction_at(self->module, annotation.number);
        uint32_t decoration = sv_word(decorate, annotation.at);
        if (sv_is_naming(decorate.opcode) || !sv_require_support(self, SV_DECORATIONS, decoration))
            continue;
        if (decoration == SV_Decoration_FPRoundingMode)
            self->traits.rounding = sv_word(decorate, annotation.at + 1);
    }
}
