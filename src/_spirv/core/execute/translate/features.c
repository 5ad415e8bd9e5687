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

static void read_fast_math_default(sv_translator *self) {
    uint32_t type = sv_word(self->instruction, SV_OpExecutionMode_Mode + 1);
    uint32_t width = sv_mode_width(sv_scalar_format(self->module, type));
    uint64_t flags = 0;
    (void)sv_fixed_integer(self->module, sv_word(self->instruction, SV_OpExecutionMode_Mode + 2),
                           &flags);
    if (flags & SV_FPFastMathMode_NotNaN) self->modes.widths_without_nan |= width;
    if (flags & SV_FPFastMathMode_NotInf) self->modes.widths_without_infinity |= width;
}

/* A quad is two by two invocations, or four in a row. */
static void read_derivative_groups(sv_translator *self, bool are_square) {
    const uint32_t *size = self->recipe->workgroup_size;
    if (self->recipe->stage != SV_ExecutionModel_GLCompute) return;
    if (are_square && (size[0] | size[1]) % 2 != 0)
        sv_refuse(self,
                  sv_say("for derivatives in quads, a workgroup's width and height must be even"));
    else if (self->program->group_size % 4 != 0)
        sv_refuse(self, sv_say("for derivatives, a workgroup's size must be a multiple of 4"));
    self->modes.has_derivative_groups = true;
    self->program->has_square_quads = are_square;
}

static void read_mode(sv_translator *self) {
    uint32_t mode = sv_word(self->instruction, SV_OpExecutionMode_Mode);
    uint32_t width = sv_word(self->instruction, SV_OpExecutionMode_Mode + 1);
    sv_modes *modes = &self->modes;
    if (self->recipe->stage != SV_NONE) sv_require_support(self, SV_EXECUTION_MODES, mode);
    switch (mode) {
    case SV_ExecutionMode_RoundingModeRTZ: modes->truncating_widths |= width; break;
    case SV_ExecutionMode_DenormFlushToZero: modes->flushing_widths |= width; break;
    case SV_ExecutionMode_DenormPreserve: modes->preserving_widths |= width; break;
    case SV_ExecutionMode_FPFastMathDefault: read_fast_math_default(self); break;
    case SV_ExecutionMode_PixelCenterInteger: modes->has_integer_centres = true; break;
    case SV_ExecutionMode_EarlyFragmentTests: self->program->has_early_tests = true; break;
    case SV_ExecutionMode_PixelInterlockOrderedEXT:
    case SV_ExecutionMode_PixelInterlockUnorderedEXT:
    case SV_ExecutionMode_SampleInterlockOrderedEXT:
    case SV_ExecutionMode_SampleInterlockUnorderedEXT:
    case SV_ExecutionMode_ShadingRateInterlockOrderedEXT:
    case SV_ExecutionMode_ShadingRateInterlockUnorderedEXT:
        self->program->has_interlock = true;
        break;
    case SV_ExecutionMode_OriginLowerLeft:
    case SV_ExecutionMode_EarlyAndLateFragmentTestsAMD:
        if (self->recipe->is_drawn)
            sv_refuse(self,
                      sv_say("a draw lacks the execution mode %s",
                             sv_enumerant_name(self->module->grammar, "ExecutionMode", mode)));
        break;
    case SV_ExecutionMode_DerivativeGroupQuadsKHR: read_derivative_groups(self, true); break;
    case SV_ExecutionMode_DerivativeGroupLinearKHR: read_derivative_groups(self, false); break;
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
        self->has_matrix_types |= opcode == SV_OpTypeCooperativeMatrixKHR;
        self->has_vectors_by_id |= opcode == SV_OpTypeVectorIdEXT;
        if (opcode == SV_OpMemoryModel)
            self->program->has_vulkan_model =
                sv_word(self->instruction, SV_OpMemoryModel_MemoryModel) == SV_MemoryModel_Vulkan;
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
        if (decoration == SV_Decoration_SaturatedToLargestFloat8NormalConversionEXT &&
            sv_definition(self->module, target).opcode == SV_OpSpecConstantOp)
            sv_refuse(self, sv_say("the engine lacks saturated conversions of constants"));
    }
    if (self->recipe->flushes_denormals)
        self->modes.flushing_widths |= 32 & ~self->modes.preserving_widths;
}

void sv_read_traits(sv_translator *self) {
    self->traits = SV_NO_TRAITS;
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
        sv_traits *traits = &self->traits;
        switch (decoration) {
        case SV_Decoration_FPRoundingMode:
            traits->rounding = sv_word(decorate, annotation.at + 1);
            break;
        case SV_Decoration_FPFastMathMode:
            traits->fast_math = sv_word(decorate, annotation.at + 1);
            break;
        case SV_Decoration_NoSignedWrap: traits->wraps |= SV_SIGNED_WRAPS; break;
        case SV_Decoration_NoUnsignedWrap: traits->wraps |= SV_UNSIGNED_WRAPS; break;
        case SV_Decoration_RelaxedPrecision: traits->is_relaxed = true; break;
        case SV_Decoration_NonUniform: traits->is_non_uniform = true; break;
        case SV_Decoration_SaturatedToLargestFloat8NormalConversionEXT:
            traits->saturates = true;
            break;
        case SV_Decoration_Uniform: traits->is_uniform = true; break;
        default: break;
        }
    }
}

sv_scalars sv_relaxed_value(sv_translator *self, sv_scalars value, uint32_t type_id) {
    if (sv_scalar_format(self->module, type_id).real != sv_float32) return value;
    uint32_t first = sv_begin_value(self);
    for (uint32_t at = 0; at < value.count; at++)
        sv_add_scalar(self, sv_relaxed(self, sv_scalar_at(self, value, at)));
    return sv_end_value(self, first);
}

void sv_apply_traits(sv_translator *self) {
    sv_traits traits = self->traits;
    uint32_t id = sv_word(self->instruction, SV_OpUndef_Result),
             type = sv_type_of(self->module, self->instruction);
    self->traits = SV_NO_TRAITS;
    if (!(traits.is_relaxed || traits.is_non_uniform || traits.is_uniform) || type == 0 ||
        !sv_idmap_get(&self->value_of, id))
        return;
    sv_scalars value = sv_value_of(self, id);
    if (traits.is_relaxed) value = sv_relaxed_value(self, value, type);
    value.is_relaxed |= traits.is_relaxed && sv_is_variable(self->instruction.opcode);
    value.is_non_uniform |= traits.is_non_uniform;
    value.sampler_is_non_uniform |= traits.is_non_uniform;
    for (uint32_t at = 0; traits.is_uniform && at < value.count; at++)
        sv_expect_uniform(self, SV_CAUSE_UNIFORM_OPERAND, 0, sv_scalar_at(self, value, at).low,
                          self->recipe->subgroup_size);
    sv_define(self, id, value);
}
