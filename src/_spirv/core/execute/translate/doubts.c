/* Steps that only the checks need. */
#include "translator.h"

static bool is_false(const sv_translator *self, uint32_t condition) {
    return !self->recipe->checks || condition == SV_ZERO;
}

sv_scalar sv_doubted(sv_translator *self, sv_cause cause, sv_scalar value, sv_scalar condition) {
    const sv_step step = {.kind = SV_STEP_DOUBT, .doubt.cause = cause};
    if (is_false(self, condition.low)) return value;
    value.low = sv_emit_one(self, step, (const uint32_t[]){value.low, condition.low}, 2);
    if (value.high != SV_ZERO)
        value.high = sv_emit_one(self, step, (const uint32_t[]){value.high, condition.low}, 2);
    return value;
}

void sv_expect_false(sv_translator *self, sv_cause cause, uint32_t variable, uint32_t condition) {
    if (!is_false(self, condition))
        sv_emit(self, (sv_step){.kind = SV_STEP_EXPECT, .variable = variable, .doubt.cause = cause},
                NULL, 0, &condition, 1);
}

/* The rows of a call have nothing to do with each other. */
void sv_expect_uniform(sv_translator *self, sv_cause cause, uint32_t variable, uint32_t value,
                       uint32_t cluster_size) {
    sv_step step = {.kind = SV_STEP_EXPECT_UNIFORM,
                    .variable = variable,
                    .doubt = {.cause = cause, .cluster_size = cluster_size}};
    if (self->recipe->checks && self->recipe->stage != SV_NONE &&
        !sv_register_at(self, value)->is_steady)
        sv_emit(self, step, NULL, 0, &value, 1);
}

/* Vulkan asks for NonUniform where the descriptor differs within a subgroup. */
void sv_expect_uniform_descriptor(sv_translator *self, sv_scalars value, uint32_t region) {
    const sv_slot *slot = sv_slot_of(self, value.variable);
    uint32_t type = sv_variable_type(self->module, sv_definition(self->module, value.variable));
    if (slot != NULL && !value.is_non_uniform &&
        sv_is_array(sv_definition(self->module, type).opcode))
        sv_expect_uniform(self, SV_CAUSE_DESCRIPTOR_INDEX, value.variable, region,
                          self->recipe->subgroup_size);
}

/* Only a device address can be anything but what its layout makes it. */
void sv_expect_aligned(sv_translator *self, uint32_t pointer_word, uint32_t alignment) {
    uint32_t storage = sv_storage_class(self->module, sv_operand_type(self, pointer_word));
    if (!self->recipe->checks || storage != SV_StorageClass_PhysicalStorageBuffer || alignment == 0)
        return;
    uint32_t address = sv_operand_scalar(self, pointer_word).low;
    sv_expect_false(
        self, SV_CAUSE_ALIGNMENT, 0,
        sv_apply_words(self, SV_DO_BitwiseAnd, address, sv_word_constant(self, alignment - 1)));
}
