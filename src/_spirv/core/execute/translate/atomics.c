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

static uint32_t constant_at(sv_translator *self, uint32_t at) {
    uint64_t bits = 0;
    sv_constant_bits(self, sv_operand_scalar(self, at), &bits);
    return (uint32_t)bits;
}

/* Lanes run together anyway, so only the checks need a step. */
static void barrier(sv_translator *self, uint32_t waiting, uint32_t semantics) {
    self->program->uses_subgroups |= waiting == SV_Scope_Subgroup;
    if (self->recipe->checks)
        sv_emit(self, (sv_step){.kind = SV_STEP_BARRIER, .barrier = {waiting, semantics}}, NULL, 0,
                NULL, 0);
}

static void atomic(sv_translator *self) {
    const uint32_t both =
        SV_MemorySemantics_AcquireRelease | SV_MemorySemantics_SequentiallyConsistent;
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
    if (sv_shape_of(self->module, type).rows != 1 ||
        (action == SV_ATOMIC_OPERATE && !sv_operation_is_sound(&step.atomic.operation)))
        sv_refuse_instruction(self);
    if (!sv_goes_on(self)) return;
    sv_expect_aligned(self, at, format.width / 8);
    sv_scalar start = sv_address_at(self, at);
    sv_scalar value = value_at < self->instruction.count ? sv_operand_scalar(self, value_at)
                                                         : sv_constant(self, 1);
    sv_scalar expected = sv_operand_scalar(self, SV_OpAtomicCompareExchange_Comparator);
    uint32_t semantics = constant_at(self, at + 2);
    self->program->granule = sv_min(self->program->granule, format.width / 8);
    if (semantics & (both | SV_MemorySemantics_Release)) barrier(self, SV_NONE, semantics);
    sv_emit(self, step, results, 2,
            (const uint32_t[]){start.low, start.high, value.low, value.high, expected.low,
                               expected.high},
            6);
    if (semantics & (both | SV_MemorySemantics_Acquire)) barrier(self, SV_NONE, semantics);
    if (action != SV_ATOMIC_STORE)
        sv_define(
            self, sv_word(self->instruction, SV_OpAtomicLoad_Result),
            sv_single(self, (sv_scalar){results[0], format.width > 32 ? results[1] : SV_ZERO}));
}

bool sv_translate_atomic(sv_translator *self) {
    uint32_t opcode = self->instruction.opcode;
    if (opcode == SV_OpControlBarrier) {
        uint32_t waiting = constant_at(self, SV_OpControlBarrier_Execution);
        barrier(self, waiting, constant_at(self, SV_OpControlBarrier_Semantics));
    } else if (opcode == SV_OpMemoryBarrier) {
        barrier(self, SV_NONE, constant_at(self, SV_OpMemoryBarrier_Semantics));
    } else if (sv_is_atomic(opcode)) {
        atomic(self);
    } else {
        return false;
    }
    return true;
}
