/* Atomics and barriers. */
#include "translator.h"

static sv_operator operator_of(uint32_t opcode) {
    switch (opcode) {
    case SV_OpAtomicIIncrement:
    case SV_OpAtomicIAdd: return SV_DO_IAdd;
    case SV_OpAtomicIDecrement:
    case SV_OpAtomicISub: return SV_DO_ISub;
    case SV_OpAtomicSMin: return SV_DO_SMin;
    case SV_OpAtomicUMin: return SV_DO_UMin;
    case SV_OpAtomicSMax: return SV_DO_SMax;
    case SV_OpAtomicUMax: return SV_DO_UMax;
    case SV_OpAtomicAnd: return SV_DO_BitwiseAnd;
    case SV_OpAtomicOr: return SV_DO_BitwiseOr;
    case SV_OpAtomicXor: return SV_DO_BitwiseXor;
    case SV_OpAtomicFAddEXT: return SV_DO_FAdd;
    case SV_OpAtomicFMinEXT: return SV_DO_FMin;
    case SV_OpAtomicFMaxEXT: return SV_DO_FMax;
    default: return SV_DO_NOTHING;
    }
}

static sv_atomic_action action_of(uint32_t opcode) {
    switch (opcode) {
    case SV_OpAtomicLoad: return SV_ATOMIC_LOAD;
    case SV_OpAtomicStore: return SV_ATOMIC_STORE;
    case SV_OpAtomicExchange: return SV_ATOMIC_EXCHANGE;
    case SV_OpAtomicCompareExchange: return SV_ATOMIC_COMPARE_EXCHANGE;
    default: return SV_ATOMIC_OPERATE;
    }
}

/* Its memory scope is at a word, and its semantics at the next. Lanes run together anyway, so only
 * the checks need a step for a fence. */
static void barrier(sv_translator *self, sv_reach waiting, uint32_t at) {
    sv_step step = {.kind = SV_STEP_BARRIER,
                    .sharing = {.reach = (uint8_t)sv_reach_at(self, at),
                                .semantics = sv_semantics_at(self, at + 1)},
                    .barrier.waiting = waiting};
    self->program->uses_subgroups |= waiting == SV_TO_SUBGROUP;
    if (self->recipe->checks || waiting != SV_TO_INVOCATION) sv_emit(self, step, NULL, 0, NULL, 0);
}

static sv_sharing sharing_of(sv_translator *self, uint32_t pointer_at) {
    uint32_t storage = sv_storage_class(self->module, sv_operand_type(self, pointer_at));
    sv_sharing sharing = {.reach = (uint8_t)sv_reach_at(self, pointer_at + 1),
                          .memory = (uint8_t)sv_memory_class_of(storage),
                          .semantics = sv_semantics_at(self, pointer_at + 2)};
    if (self->instruction.opcode == SV_OpAtomicCompareExchange)
        sharing.if_unequal = sv_semantics_at(self, SV_OpAtomicCompareExchange_Unequal);
    return sharing;
}

static void atomic(sv_translator *self) {

    uint32_t opcode = self->instruction.opcode, results[2];
    sv_atomic_action action = action_of(opcode);
    /* A pointer, a scope and semantics come first, and then most have a value. */
    uint32_t at = sv_result_word(self->module->grammar, self->instruction) + 1;
    uint32_t value_at =
        action == SV_ATOMIC_COMPARE_EXCHANGE ? SV_OpAtomicCompareExchange_Value : at + 3;
    uint32_t type = action == SV_ATOMIC_STORE ? sv_operand_type(self, value_at)
                                              : sv_type_of(self->module, self->instruction);
    sv_number_format format = sv_format_of(self, type);
    sv_step step = {.kind = SV_STEP_ATOMIC,
                    .variable = sv_operand_value(self, at).variable,
                    .atomic = {sv_plain(operator_of(opcode), format, format), action}};
    if (sv_is_vector(sv_definition(self->module, type).opcode) ||
        (action == SV_ATOMIC_OPERATE && !sv_operation_is_sound(&step.atomic.operation)))
        sv_refuse_instruction(self);
    if (!sv_goes_on(self)) return;
    sv_expect_aligned(self, at, format.width / 8);
    sv_scalar start = sv_address_at(self, at);
    sv_scalar value = value_at < self->instruction.count ? sv_operand_scalar(self, value_at)
                                                         : sv_constant(self, 1);
    sv_scalar expected = sv_operand_scalar(self, SV_OpAtomicCompareExchange_Comparator);
    step.sharing = sharing_of(self, at);
    self->program->granule = sv_min(self->program->granule, format.width / 8);

    sv_emit(self, step, results, 2,
            (const uint32_t[]){start.low, start.high, value.low, value.high, expected.low,
                               expected.high},
            6);

    if (action != SV_ATOMIC_STORE)
        sv_define(
            self, sv_word(self->instruction, SV_OpAtomicLoad_Result),
            sv_single(self, (sv_scalar){results[0], format.width > 32 ? results[1] : SV_ZERO}));
}

bool sv_translate_atomic(sv_translator *self) {
    uint32_t opcode = self->instruction.opcode;
    if (opcode == SV_OpControlBarrier) {
        barrier(self, sv_reach_at(self, SV_OpControlBarrier_Execution), SV_OpControlBarrier_Memory);
    } else if (opcode == SV_OpMemoryBarrier) {
        barrier(self, SV_TO_INVOCATION, SV_OpMemoryBarrier_Memory);
    } else if (sv_is_atomic(opcode)) {
        atomic(self);
    } else {
        return false;
    }
    return true;
}
