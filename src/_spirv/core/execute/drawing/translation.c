/* The steps that join a fragment shader to the rasteriser and to its attachments. */
#include "core/execute/translate/translator.h"

#define BIT(name) (1u << SV_HAS_##name)

sv_scalars sv_read_varying(sv_translator *self, uint32_t id, uint32_t type_id, uint32_t region) {
    uint32_t vertex_type = type_id, corners = 1;
    uint32_t type = sv_type_index(self, type_id), on_variable = sv_decorations_of(self, id).present;
    if (!sv_goes_on(self)) return (sv_scalars){0};
    if ((on_variable | sv_row(self, sv_row(self, type)->inner)->on_any_member) &
        BIT(PerVertexKHR)) {
        const sv_type_row *array = sv_row(self, type);
        if (!sv_is_array(array->instruction.opcode) || array->count > 3)
            sv_refuse(self, sv_say("a per-vertex input is an array of up to three"));
        if (!sv_goes_on(self)) return (sv_scalars){0};
        vertex_type = sv_row(self, array->element)->id;
        corners = (uint32_t)array->count;
    }
    uint32_t count = sv_find_leaves(self, vertex_type, (sv_scalars){0}),
             first = sv_begin_value(self);
    for (uint32_t corner = 0; corner < corners; corner++) {
        for (uint32_t at = 0, offset = 0; at < count && sv_goes_on(self);
             offset += sv_leaf_at(self, at++).span.size) {
            sv_leaf leaf = sv_leaf_at(self, at);
            sv_number_format format = sv_scalar_format(self->module, sv_row(self, leaf.type)->id);
            uint32_t present = on_variable | leaf.decorations, results[2] = {SV_ZERO, SV_ZERO};
            bool is_flat =
                present & (BIT(Flat) | BIT(PerVertexKHR)) || !(sv_mode_width(format) & (16 | 32));
            sv_step step = {.kind = SV_STEP_VARYING,
                            .variable = id,
                            .varying = {{offset, leaf.span.size},
                                        is_flat                        ? SV_FLAT
                                        : present & BIT(NoPerspective) ? SV_LINEAR_ON_SCREEN
                                                                       : SV_SMOOTH,
                                        corner}};
            sv_emit(self, step, results, leaf.span.size > 4 ? 2 : 1, &region, 1);
            sv_scalar value = {results[0], results[1]};
            sv_add_scalar(self, is_flat
                                    ? value
                                    : sv_convert(self, SV_DO_FConvert, SV_FLOAT32, format, value));
        }
    }
    return sv_end_value(self, first);
}

bool sv_is_drawn_built_in(uint32_t built_in) {
    return built_in == SV_BuiltIn_FrontFacing || built_in == SV_BuiltIn_PrimitiveId ||
           built_in == SV_BuiltIn_BaryCoordKHR || built_in == SV_BuiltIn_BaryCoordNoPerspKHR;
}

void sv_note_tested_output(sv_translator *self) {
    uint32_t id = sv_word(self->instruction, SV_OpVariable_Result);
    if (sv_word(self->instruction, SV_OpVariable_StorageClass) != SV_StorageClass_Output) return;
    const sv_decorations decorations = sv_decorations_of(self, id);
    uint32_t count =
        sv_find_leaves(self, sv_variable_type(self->module, self->instruction), (sv_scalars){0});
    /* Backward, so that a mask's first word is the one that stays. */
    for (uint32_t at = count; at-- > 0 && sv_goes_on(self);) {
        sv_leaf leaf = sv_leaf_at(self, at);
        uint32_t built_in =
            sv_decoration_or(sv_member_decorations(self, leaf.member), SV_HAS_BuiltIn,
                             sv_decoration_or(&decorations, SV_HAS_BuiltIn, SV_NONE));
        bool is_depth = built_in == SV_BuiltIn_FragDepth && !self->program->has_early_tests;
        if (!is_depth && built_in != SV_BuiltIn_SampleMask) continue;
        sv_scalar start = sv_scalar_at(self, sv_value_of(self, id), 0);
        self->tested[is_depth ? SV_TESTED_DEPTH : SV_TESTED_MASK] =
            sv_load_scalar(self, start, leaf.span, id).low;
        *(is_depth ? &self->program->replaces_depth : &self->program->can_discard) = true;
    }
}

bool sv_blend_scalar(sv_translator *self, sv_step output, uint32_t region, uint32_t type,
                     sv_scalars value, uint32_t at) {
    sv_number_format format =
        sv_scalar_format(self->module, sv_row(self, sv_leaf_at(self, at).type)->id);
    SV_TRY(self->recipe->blend != SV_BLEND_NONE && sv_mode_width(format) != 0);
    const sv_type_row *element = sv_row(self, sv_row(self, type)->inner);
    bool has_alpha = sv_is_vector(element->instruction.opcode) && element->count == 4;
    sv_scalar scalar = sv_scalar_at(self, value, at);
    sv_scalar alpha = has_alpha ? sv_scalar_at(self, value, at | 3) : sv_real(self, format, 1);
    sv_step step = {.kind = SV_STEP_BLEND,
                    .variable = output.variable,
                    .blend = {output.access, has_alpha && at % 4 == 3}};
    sv_emit(self, step, NULL, 0,
            (const uint32_t[]){region, scalar.low, scalar.high, alpha.low, alpha.high}, 5);
    return true;
}
