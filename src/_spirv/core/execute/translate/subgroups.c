/* Subgroup instructions, made of three steps: a ballot, a shuffle and a reduction. */
#include "translator.h"

#include <math.h>

enum { BALLOT_WORDS = 4 };

#define WORDS(name, a, b) sv_apply_words(self, SV_DO_##name, a, b)
#define WORD(bits) sv_word_constant(self, bits)

static uint32_t this_lane(sv_translator *self) {
    return sv_built_in(self, SV_BuiltIn_SubgroupLocalInvocationId, 0);
}

static sv_scalar shuffled(sv_translator *self, sv_scalar value, uint32_t lane) {
    const sv_step step = {.kind = SV_STEP_SHUFFLE};
    value.low = sv_emit_one(self, step, (const uint32_t[]){value.low, lane}, 2);
    if (value.high != SV_ZERO)
        value.high = sv_emit_one(self, step, (const uint32_t[]){value.high, lane}, 2);
    return value;
}

static sv_scalar reduced(sv_translator *self, sv_operation operation, uint32_t how,
                         uint32_t cluster, sv_scalar value, uint64_t identity) {
    sv_scalar start = sv_constant(self, identity);
    uint32_t results[2];
    if (!sv_operation_is_sound(&operation) || how > SV_GroupOperation_ClusteredReduce ||
        cluster == 0 || cluster & (cluster - 1))
        sv_refuse_instruction(self);
    sv_step step = {.kind = SV_STEP_REDUCE,
                    .reduce = {operation, how, sv_min(cluster, self->recipe->subgroup_size)}};
    sv_emit(self, step, results, 2,
            (const uint32_t[]){value.low, value.high, start.low, start.high}, 4);
    return (sv_scalar){results[0], operation.to.width > 32 ? results[1] : SV_ZERO};
}

static uint32_t reduced_words(sv_translator *self, sv_operator code, uint32_t value,
                              uint32_t cluster) {
    return reduced(self, sv_plain(code, SV_UINT32, SV_UINT32), SV_GroupOperation_Reduce, cluster,
                   sv_narrow(value), 0)
        .low;
}

static uint32_t first_lane(sv_translator *self) {
    return reduced_words(self, SV_DO_UMin, this_lane(self), self->recipe->subgroup_size);
}

static sv_operator arithmetic_operator(uint32_t opcode) {
    /* In the order of their opcodes. */
    static const sv_operator OPERATORS[] = {
        SV_DO_IAdd,       SV_DO_FAdd,       SV_DO_IMul,       SV_DO_FMul,
        SV_DO_SMin,       SV_DO_UMin,       SV_DO_FMin,       SV_DO_SMax,
        SV_DO_UMax,       SV_DO_FMax,       SV_DO_BitwiseAnd, SV_DO_BitwiseOr,
        SV_DO_BitwiseXor, SV_DO_LogicalAnd, SV_DO_LogicalOr,  SV_DO_LogicalNotEqual};
    uint32_t at = opcode - SV_OpGroupNonUniformIAdd;
    return at < SV_COUNT(OPERATORS) ? OPERATORS[at] : SV_DO_NOTHING;
}

static uint64_t identity_of(sv_operator code, sv_number_format format) {
    switch (code) {
    case SV_DO_IMul:
    case SV_DO_LogicalAnd: return 1;
    case SV_DO_UMin:
    case SV_DO_BitwiseAnd: return sv_low_bits(format.width);
    case SV_DO_SMin: return sv_low_bits(format.width - 1);
    case SV_DO_SMax: return sv_low_bits(format.width - 1) + 1;
    default: break;
    }
    if (format.real == NULL || code == SV_DO_FAdd) return 0;
    return sv_round_to(format.real, code == SV_DO_FMul   ? 1
                                    : code == SV_DO_FMin ? INFINITY
                                                         : -INFINITY);
}

static void arithmetic(sv_translator *self, sv_operator code) {
    sv_number_format format = sv_format_of(self, sv_type_of(self->module, self->instruction));
    sv_scalars value = sv_operand_value(self, SV_OpGroupNonUniformIAdd_Value);
    uint32_t how = sv_word(self->instruction, SV_OpGroupNonUniformIAdd_Operation);
    uint64_t cluster = self->recipe->subgroup_size;
    if (how == SV_GroupOperation_ClusteredReduce)
        sv_constant_bits(self, sv_operand_scalar(self, SV_OpGroupNonUniformIAdd_ClusterSize),
                         &cluster);
    uint32_t first = sv_begin_value(self);
    for (uint32_t at = 0; at < value.count; at++)
        sv_add_scalar(
            self, sv_doubted(self, SV_CAUSE_LARGE_CLUSTER,
                             reduced(self, sv_plain(code, format, format), how, (uint32_t)cluster,
                                     sv_scalar_at(self, value, at), identity_of(code, format)),
                             sv_constant(self, cluster > self->recipe->subgroup_size)));
    sv_define_result(self, first);
}

static uint32_t uniform(sv_translator *self, uint32_t value, uint32_t cluster_size) {
    sv_expect_uniform(self, SV_CAUSE_UNIFORM_OPERAND, 0, value, cluster_size);
    return value;
}

static uint32_t doubted(sv_translator *self, sv_cause cause, uint32_t value, uint32_t condition) {
    return sv_doubted(self, cause, sv_narrow(value), sv_narrow(condition)).low;
}

/* The lane that an instruction reads its value in, or SV_NONE if it is no such instruction. */
static uint32_t source_lane(sv_translator *self, uint32_t operand, uint32_t cluster) {
    switch (self->instruction.opcode) {
    case SV_OpSubgroupFirstInvocationKHR:
    case SV_OpGroupNonUniformBroadcastFirst: return first_lane(self);
    case SV_OpSubgroupReadInvocationKHR:
    case SV_OpGroupNonUniformBroadcast: return uniform(self, operand, self->recipe->subgroup_size);
    case SV_OpGroupNonUniformShuffle: return operand;
    case SV_OpGroupNonUniformShuffleXor: return WORDS(BitwiseXor, this_lane(self), operand);
    case SV_OpGroupNonUniformShuffleUp: return WORDS(ISub, this_lane(self), operand);
    case SV_OpGroupNonUniformShuffleDown: return WORDS(IAdd, this_lane(self), operand);
    case SV_OpGroupNonUniformQuadSwap:
        operand = WORDS(IAdd, operand, WORD(1));
        return WORDS(BitwiseXor, this_lane(self), operand);
    case SV_OpGroupNonUniformQuadBroadcast:
        cluster = WORD(4);
        operand = doubted(self, SV_CAUSE_OUTSIDE_QUAD, uniform(self, operand, 4),
                          WORDS(UGreaterThanEqual, operand, cluster));
        break;
    case SV_OpGroupNonUniformRotateKHR:
        operand = WORDS(IAdd, this_lane(self), uniform(self, operand, self->recipe->subgroup_size));
        break;
    default: return SV_NONE;
    }
    uint32_t within = WORDS(UMod, operand, cluster), lane = this_lane(self);
    return WORDS(IAdd, WORDS(ISub, lane, WORDS(UMod, lane, cluster)), within);
}

/* A word of a ballot, without the bits of lanes past the subgroup or outside a built-in mask. */
static uint32_t ballot_word(sv_translator *self, sv_scalars ballot, uint32_t at, uint32_t mask) {
    uint32_t size = self->recipe->subgroup_size;
    uint32_t kept = mask != SV_NONE
                        ? sv_built_in(self, mask, at)
                        : WORD(size > at * 32 ? (uint32_t)sv_low_bits(size - at * 32) : 0);
    return WORDS(BitwiseAnd, sv_scalar_at(self, ballot, at).low, kept);
}

static uint32_t count_bits(sv_translator *self, sv_scalars ballot, uint32_t mask) {
    uint32_t sum = SV_ZERO;
    for (uint32_t at = 0; at < BALLOT_WORDS; at++)
        sum = WORDS(IAdd, sum, WORDS(BitCount, ballot_word(self, ballot, at, mask), SV_ZERO));
    return sum;
}

static uint32_t find_bit(sv_translator *self, sv_scalars ballot, bool highest) {
    sv_scalar found = sv_constant(self, SV_NONE);
    for (uint32_t turn = 0; turn < BALLOT_WORDS; turn++) {
        uint32_t at = highest ? turn : BALLOT_WORDS - 1 - turn,
                 word = ballot_word(self, ballot, at, SV_NONE);
        uint32_t bit = highest ? WORDS(FindUMsb, word, SV_ZERO) : WORDS(FindILsb, word, SV_ZERO);
        found = sv_choose(self, sv_narrow(word), sv_narrow(WORDS(IAdd, bit, WORD(at * 32))), found);
    }
    return doubted(self, SV_CAUSE_NO_BIT, found.low, WORDS(IEqual, found.low, WORD(SV_NONE)));
}

static uint32_t extract_bit(sv_translator *self, sv_scalars ballot, uint32_t index) {
    uint32_t which = WORDS(ShiftRightLogical, index, WORD(5));
    sv_scalar word = sv_narrow(SV_ZERO);
    for (uint32_t at = 0; at < BALLOT_WORDS; at++)
        word = sv_choose(self, sv_narrow(WORDS(IEqual, which, WORD(at))),
                         sv_scalar_at(self, ballot, at), word);
    uint32_t shifted = WORDS(ShiftRightLogical, word.low, WORDS(BitwiseAnd, index, WORD(31)));
    return WORDS(BitwiseAnd, shifted, WORD(1));
}

static uint32_t all_equal(sv_translator *self, sv_scalars value, sv_number_format format) {
    uint32_t lane = first_lane(self), same = WORD(1);
    for (uint32_t at = 0; at < value.count; at++) {
        sv_scalar scalar = sv_scalar_at(self, value, at);
        same = WORDS(LogicalAnd, same,
                     sv_apply(self, format.real ? SV_DO_FOrdEqual : SV_DO_IEqual, format, scalar,
                              shuffled(self, scalar, lane))
                         .low);
    }
    return reduced_words(self, SV_DO_LogicalAnd, same, self->recipe->subgroup_size);
}

/* The register of a result of one word, or SV_NONE if it is no such instruction. */
static uint32_t word_result(sv_translator *self, uint32_t value_at, sv_scalars value,
                            uint32_t operand) {
    uint32_t predicate = sv_scalar_at(self, value, 0).low, size = self->recipe->subgroup_size, how;
    switch (self->instruction.opcode) {
    case SV_OpGroupNonUniformElect:
        predicate = first_lane(self);
        return WORDS(IEqual, this_lane(self), predicate);
    case SV_OpSubgroupAllKHR:
    case SV_OpGroupNonUniformAll: return reduced_words(self, SV_DO_LogicalAnd, predicate, size);
    case SV_OpSubgroupAnyKHR:
    case SV_OpGroupNonUniformAny: return reduced_words(self, SV_DO_LogicalOr, predicate, size);
    case SV_OpGroupNonUniformQuadAllKHR: return reduced_words(self, SV_DO_LogicalAnd, predicate, 4);
    case SV_OpGroupNonUniformQuadAnyKHR: return reduced_words(self, SV_DO_LogicalOr, predicate, 4);
    case SV_OpSubgroupAllEqualKHR:
    case SV_OpGroupNonUniformAllEqual:
        return all_equal(self, value, sv_format_of(self, sv_operand_type(self, value_at)));
    case SV_OpGroupNonUniformInverseBallot:
        for (uint32_t at = 0; at < BALLOT_WORDS; at++)
            uniform(self, sv_scalar_at(self, value, at).low, size);
        return extract_bit(self, value, this_lane(self));
    case SV_OpGroupNonUniformBallotBitExtract:
        return doubted(self, SV_CAUSE_NO_BIT, extract_bit(self, value, operand),
                       WORDS(UGreaterThanEqual, operand, WORD(size)));
    case SV_OpGroupNonUniformBallotFindLSB: return find_bit(self, value, false);
    case SV_OpGroupNonUniformBallotFindMSB: return find_bit(self, value, true);
    case SV_OpGroupNonUniformBallotBitCount:
        how = sv_word(self->instruction, SV_OpGroupNonUniformBallotBitCount_Operation);
        return count_bits(self, value,
                          how == SV_GroupOperation_InclusiveScan   ? SV_BuiltIn_SubgroupLeMask
                          : how == SV_GroupOperation_ExclusiveScan ? SV_BuiltIn_SubgroupLtMask
                                                                   : SV_NONE);
    default: return SV_NONE;
    }
}

/* The word of an instruction's value, or zero if it is no subgroup instruction. */
static uint32_t value_word(uint32_t opcode) {
    if (opcode == SV_OpGroupNonUniformBallotBitCount)
        return SV_OpGroupNonUniformBallotBitCount_Value;
    if ((opcode >= SV_OpGroupNonUniformElect && opcode <= SV_OpGroupNonUniformQuadSwap) ||
        opcode == SV_OpGroupNonUniformRotateKHR)
        return SV_OpGroupNonUniformShuffle_Value;
    bool has_no_scope =
        opcode == SV_OpSubgroupBallotKHR || opcode == SV_OpSubgroupFirstInvocationKHR ||
        (opcode >= SV_OpSubgroupAllKHR && opcode <= SV_OpSubgroupReadInvocationKHR) ||
        opcode == SV_OpGroupNonUniformQuadAllKHR || opcode == SV_OpGroupNonUniformQuadAnyKHR;
    return has_no_scope ? SV_OpSubgroupBallotKHR_Predicate : 0;
}

bool sv_translate_subgroup(sv_translator *self) {
    uint32_t opcode = self->instruction.opcode, value_at = value_word(opcode), found;
    if (value_at == 0) return false;
    self->program->uses_subgroups = true;
    if (arithmetic_operator(opcode) != SV_DO_NOTHING) {
        arithmetic(self, arithmetic_operator(opcode));
        return true;
    }
    sv_scalars value = sv_operand_value(self, value_at);
    uint32_t operand = sv_operand_scalar(self, value_at + 1).low;
    uint32_t cluster = value_at + 2 < self->instruction.count
                           ? sv_operand_scalar(self, value_at + 2).low
                           : WORD(self->recipe->subgroup_size);
    uint32_t first = sv_begin_value(self);
    if (opcode == SV_OpGroupNonUniformBallot || opcode == SV_OpSubgroupBallotKHR) {
        uint32_t words[BALLOT_WORDS], predicate = sv_scalar_at(self, value, 0).low;
        sv_emit(self, (sv_step){.kind = SV_STEP_BALLOT}, words, BALLOT_WORDS, &predicate, 1);
        for (uint32_t at = 0; at < BALLOT_WORDS; at++) sv_add_scalar(self, sv_narrow(words[at]));
    } else {
        found = word_result(self, value_at, value, operand);
        uint32_t lane = found == SV_NONE ? source_lane(self, operand, cluster) : SV_NONE;
        if (found == SV_NONE && lane == SV_NONE) return false;
        if (found != SV_NONE) sv_add_scalar(self, sv_narrow(found));
        for (uint32_t at = 0; lane != SV_NONE && at < value.count; at++)
            sv_add_scalar(self, shuffled(self, sv_scalar_at(self, value, at), lane));
    }
    sv_define_result(self, first);
    return true;
}
