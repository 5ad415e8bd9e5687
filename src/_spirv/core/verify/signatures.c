/* The types of results and operands, as a table by class of instruction. */
#include "verifier.h"

#include <stdio.h>

/* What a result or an operand must be. Without SCALAR, VECTOR or MATRIX it may be a scalar or a
 * vector. */
enum {
    FLOAT = 1 << 0,
    INT = 1 << 1,
    BOOL = 1 << 2,
    POINTER = 1 << 3,
    UNSIGNED = 1 << 4,
    SCALAR = 1 << 5,
    VECTOR = 1 << 6,
    MATRIX = 1 << 7,
    BITS_32 = 1 << 8,
    TWO = 1 << 9, /* components */
    THREE = 1 << 10,
    FOUR = 1 << 11,
    SQUARE = 1 << 12,
    /* How it relates to the result, or to the first operand. */
    RESULT = 1 << 13,
    COUNT = 1 << 14,
    WIDTH = 1 << 15,
    COMPONENT = 1 << 16,
    OF_RESULTS = 1 << 17, /* its components have the result's type */
    FIRST = 1 << 18,
    FIRST_WIDTH = 1 << 19,
    ANY = 1 << 20, /* a literal, or what another rule checks */

    NUMBER = FLOAT | INT,
    VALUE = FLOAT | INT | BOOL,
    LIKE_INT = INT | COUNT | WIDTH,
    INDEX = INT | SCALAR,
    SCOPE = INT | SCALAR | BITS_32,
    CONDITION = BOOL | SCALAR,
    BALLOT = INT | VECTOR | FOUR | BITS_32,
    PACKED = INT | SCALAR | BITS_32,
};

typedef struct {
    uint32_t result, operands[4];
} signature;

#define IS(...)                                                                                    \
    return (signature) { __VA_ARGS__ }
#define RANGE(first, last) (opcode >= SV_Op##first && opcode <= SV_Op##last)

/* clang-format off */
static signature of_group_opcode(uint32_t opcode) {
    switch (opcode) {
    case SV_OpGroupNonUniformElect: IS(CONDITION, {SCOPE});
    case SV_OpGroupNonUniformAll: case SV_OpGroupNonUniformAny: IS(CONDITION, {SCOPE, CONDITION});
    case SV_OpGroupNonUniformAllEqual: IS(CONDITION, {SCOPE, VALUE});
    case SV_OpGroupNonUniformBroadcastFirst: IS(VALUE, {SCOPE, RESULT});
    case SV_OpGroupNonUniformBallot: IS(BALLOT, {SCOPE, CONDITION});
    case SV_OpGroupNonUniformInverseBallot: IS(CONDITION, {SCOPE, BALLOT});
    case SV_OpGroupNonUniformBallotBitExtract: IS(CONDITION, {SCOPE, BALLOT, INDEX});
    case SV_OpGroupNonUniformBallotBitCount: IS(INDEX, {SCOPE, ANY, BALLOT});
    case SV_OpGroupNonUniformBallotFindLSB: case SV_OpGroupNonUniformBallotFindMSB: IS(INDEX, {SCOPE, BALLOT});
    case SV_OpGroupNonUniformBroadcast: case SV_OpGroupNonUniformQuadBroadcast:
    case SV_OpGroupNonUniformQuadSwap: case SV_OpGroupNonUniformRotateKHR: IS(VALUE, {SCOPE, RESULT, INDEX});
    case SV_OpGroupNonUniformFAdd: case SV_OpGroupNonUniformFMul: case SV_OpGroupNonUniformFMin:
    case SV_OpGroupNonUniformFMax: IS(FLOAT, {SCOPE, ANY, RESULT, INT});
    default: break;
    }
    if (RANGE(GroupNonUniformShuffle, GroupNonUniformShuffleDown)) IS(VALUE, {SCOPE, RESULT, INDEX});
    if (RANGE(GroupNonUniformIAdd, GroupNonUniformBitwiseXor)) IS(INT, {SCOPE, ANY, RESULT, INT});
    if (RANGE(GroupNonUniformLogicalAnd, GroupNonUniformLogicalXor)) IS(BOOL, {SCOPE, ANY, RESULT, INT});
    IS(0);
}

static signature of_opcode(uint32_t opcode) {
    switch (opcode) {
    case SV_OpFNegate: case SV_OpFAdd: case SV_OpFSub: case SV_OpFMul: case SV_OpFDiv: case SV_OpFRem:
    case SV_OpFMod: case SV_OpFmaKHR: case SV_OpQuantizeToF16: IS(FLOAT, {RESULT, RESULT, RESULT});
    case SV_OpSNegate: case SV_OpIAdd: case SV_OpISub: case SV_OpIMul: case SV_OpSDiv: case SV_OpSRem:
    case SV_OpSMod: case SV_OpNot: case SV_OpBitwiseAnd: case SV_OpBitwiseOr: case SV_OpBitwiseXor:
        IS(INT, {LIKE_INT, LIKE_INT});
    case SV_OpUDiv: case SV_OpUMod: IS(INT | UNSIGNED, {RESULT, RESULT});
    case SV_OpShiftLeftLogical: case SV_OpShiftRightLogical: case SV_OpShiftRightArithmetic:
        IS(INT, {LIKE_INT, INT | COUNT});
    case SV_OpBitFieldInsert: IS(INT, {RESULT, RESULT, INDEX, INDEX});
    case SV_OpBitFieldSExtract: case SV_OpBitFieldUExtract: case SV_OpBitReverse: IS(INT, {RESULT, INDEX, INDEX});
    case SV_OpBitCount: case SV_OpSConvert: IS(INT, {INT | COUNT});
    case SV_OpUConvert: IS(INT | UNSIGNED, {INT | COUNT});
    case SV_OpFConvert: IS(FLOAT, {FLOAT | COUNT});
    case SV_OpConvertFToU: IS(INT | UNSIGNED, {FLOAT | COUNT});
    case SV_OpConvertFToS: IS(INT, {FLOAT | COUNT});
    case SV_OpConvertSToF: case SV_OpConvertUToF: IS(FLOAT, {INT | COUNT});
    case SV_OpConvertPtrToU: IS(INT, {POINTER});
    case SV_OpConvertUToPtr: IS(POINTER, {INT});
    case SV_OpPtrEqual: case SV_OpPtrNotEqual: IS(CONDITION, {POINTER, POINTER});
    case SV_OpPtrDiff: IS(INDEX, {POINTER, FIRST});
    case SV_OpVectorTimesScalar: IS(FLOAT | VECTOR, {RESULT, COMPONENT});
    case SV_OpMatrixTimesScalar: IS(FLOAT | MATRIX, {RESULT, COMPONENT});
    case SV_OpDot: IS(FLOAT | SCALAR, {VECTOR | OF_RESULTS, FIRST});
    case SV_OpSDot: case SV_OpUDot: case SV_OpSUDot: IS(INDEX, {INT, INT | FIRST_WIDTH});
    case SV_OpSDotAccSat: case SV_OpUDotAccSat: case SV_OpSUDotAccSat: IS(INDEX, {INT, INT | FIRST_WIDTH, RESULT});
    case SV_OpVectorExtractDynamic: IS(VALUE | POINTER | SCALAR, {VECTOR | OF_RESULTS, INDEX});
    case SV_OpVectorInsertDynamic: IS(VECTOR, {RESULT, COMPONENT, INDEX});
    case SV_OpAny: case SV_OpAll: IS(CONDITION, {BOOL | VECTOR});
    case SV_OpControlBarrier: case SV_OpMemoryBarrier: IS(ANY, {SCOPE, SCOPE, SCOPE});
    default: break;
    }
    if (RANGE(IsNan, SignBitSet)) IS(BOOL, {FLOAT | COUNT});
    if (RANGE(LogicalEqual, LogicalNot)) IS(BOOL, {RESULT, RESULT});
    if (RANGE(IEqual, SLessThanEqual)) IS(BOOL, {INT | COUNT, INT | COUNT | FIRST_WIDTH});
    if (RANGE(FOrdEqual, FUnordGreaterThanEqual) || RANGE(LessOrGreater, Unordered)) IS(BOOL, {FLOAT | COUNT, FIRST});
    if (sv_is_derivative(opcode)) IS(FLOAT, {RESULT});
    return of_group_opcode(opcode);
}

#define GLSL(name) case SV_GLSLstd450_##name:

static signature of_glsl(uint32_t instruction) {
    switch (instruction) {
    GLSL(SAbs) GLSL(SSign) GLSL(UMin) GLSL(SMin) GLSL(UMax) GLSL(SMax) GLSL(UClamp) GLSL(SClamp)
    GLSL(FindILsb) GLSL(FindSMsb) GLSL(FindUMsb) IS(INT, {LIKE_INT, LIKE_INT, LIKE_INT});
    GLSL(Determinant) IS(FLOAT | SCALAR, {MATRIX | SQUARE | OF_RESULTS});
    GLSL(MatrixInverse) IS(FLOAT | MATRIX | SQUARE, {RESULT});
    GLSL(Modf) GLSL(Frexp) IS(FLOAT, {RESULT, POINTER});
    GLSL(ModfStruct) GLSL(FrexpStruct) IS(ANY, {FLOAT});
    GLSL(Ldexp) IS(FLOAT, {RESULT, INT | COUNT});
    GLSL(PackSnorm4x8) GLSL(PackUnorm4x8) IS(PACKED, {FLOAT | FOUR | BITS_32});
    GLSL(PackSnorm2x16) GLSL(PackUnorm2x16) GLSL(PackHalf2x16) IS(PACKED, {FLOAT | TWO | BITS_32});
    GLSL(UnpackSnorm4x8) GLSL(UnpackUnorm4x8) IS(FLOAT | FOUR | BITS_32, {PACKED});
    GLSL(UnpackSnorm2x16) GLSL(UnpackUnorm2x16) GLSL(UnpackHalf2x16) IS(FLOAT | TWO | BITS_32, {PACKED});
    GLSL(PackDouble2x32) IS(FLOAT | SCALAR, {INT | TWO | BITS_32});
    GLSL(UnpackDouble2x32) IS(INT | TWO | BITS_32, {FLOAT | SCALAR});
    GLSL(Length) GLSL(Distance) IS(FLOAT | SCALAR, {OF_RESULTS, FIRST});
    GLSL(Cross) IS(FLOAT | THREE, {RESULT, RESULT});
    GLSL(Refract) IS(FLOAT, {RESULT, RESULT, FLOAT | SCALAR});
    GLSL(InterpolateAtCentroid) GLSL(InterpolateAtSample) IS(FLOAT, {POINTER, SCOPE});
    GLSL(InterpolateAtOffset) IS(FLOAT, {POINTER, FLOAT | TWO});
    default: break;
    }
    if (instruction == 0 || instruction > SV_GLSLstd450_NClamp) IS(0);
    IS(FLOAT, {RESULT, RESULT, RESULT});
}
/* clang-format on */

static bool has_kind(sv_shape shape, uint32_t rule) {
    uint32_t kind = shape.scalar == SV_OpTypeFloat  ? FLOAT
                    : shape.scalar == SV_OpTypeInt  ? INT
                    : shape.scalar == SV_OpTypeBool ? BOOL
                    : sv_is_pointer(shape.scalar)   ? POINTER
                                                    : 0;
    uint32_t form = shape.opcode == SV_OpTypeMatrix   ? MATRIX
                    : shape.opcode == SV_OpTypeVector ? VECTOR
                                                      : SCALAR;
    uint32_t kinds = rule & (VALUE | POINTER), forms = rule & (SCALAR | VECTOR | MATRIX);
    uint32_t count = rule & TWO ? 2 : rule & THREE ? 3 : rule & FOUR ? 4 : shape.rows;
    return (kinds ? kinds : VALUE | POINTER) & kind && (forms ? forms : SCALAR | VECTOR) & form &&
           sv_rows_may_agree(shape.rows, count) && !(rule & UNSIGNED && shape.is_signed) &&
           !(rule & BITS_32 && shape.width != 32) &&
           !(rule & SQUARE && shape.rows != shape.columns);
}

static bool fits(sv_shape shape, uint32_t rule, sv_shape result, sv_shape first) {
    return has_kind(shape, rule) &&
           !(rule & COUNT && !sv_rows_may_agree(shape.rows, result.rows)) &&
           !(rule & WIDTH && shape.width != result.width) &&
           !(rule & OF_RESULTS && shape.scalar_id != result.id) &&
           !(rule & FIRST_WIDTH && shape.width != first.width);
}

static void report(sv_verifier *self, uint32_t id, uint32_t rule) {
    static const struct {
        uint32_t bit;
        const char *words;
    } PHRASES[] = {{UNSIGNED, "unsigned"},
                   {BITS_32, "32-bit"},
                   {FLOAT, "float"},
                   {INT, "integer"},
                   {BOOL, "bool"},
                   {POINTER, "pointer"},
                   {SCALAR, "scalar"},
                   {VECTOR, "vector"},
                   {SQUARE, "square"},
                   {MATRIX, "matrix"},
                   {TWO, "2 components"},
                   {THREE, "3 components"},
                   {FOUR, "4 components"},
                   {COUNT, "as many components as the result"},
                   {WIDTH, "as wide as the result"},
                   {OF_RESULTS, "components of the result's type"},
                   {FIRST_WIDTH, "as wide as the first operand"}};
    char wanted[200] = "";
    for (size_t at = 0, used = 0; at < SV_COUNT(PHRASES) && used < sizeof wanted; at++)
        if (rule & PHRASES[at].bit)
            used += (size_t)snprintf(wanted + used, sizeof wanted - used, "%s%s", used ? ", " : "",
                                     PHRASES[at].words);
    if (id == 0) sv_report(self, "types", "its result has the wrong type; it needs: %s", wanted);
    else sv_report(self, "types", "%%%u has the wrong type; it needs: %s", id, wanted);
}

static void check(sv_verifier *self, const signature *rules, uint32_t first_word) {
    sv_shape result = sv_value_shape(self, sv_result_type(self)), first = {0};
    if (rules->result != ANY && !has_kind(result, rules->result)) {
        if (!sv_is_foreign_type(self, result.id)) report(self, 0, rules->result);
        return;
    }
    for (uint32_t which = 0;
         which < SV_COUNT(rules->operands) && first_word + which < self->instruction.count;
         which++) {
        uint32_t rule = rules->operands[which], at = first_word + which;
        if (rule == 0 || rule == ANY) continue;
        if (rule & (RESULT | COMPONENT | FIRST)) {
            sv_expect_type(self, at,
                           rule == RESULT  ? result.id
                           : rule == FIRST ? first.id
                                           : result.scalar_id);
            continue;
        }
        sv_shape shape = sv_operand_shape(self, at);
        if (which == 0) first = shape;
        if (fits(shape, rule, result, first)) continue;
        if (!sv_is_foreign_type(self, shape.id)) report(self, sv_operand_word(self, at), rule);
        return;
    }
}

bool sv_check_signature(sv_verifier *self) {
    bool is_glsl = self->instruction.opcode == SV_OpExtInst &&
                   sv_is_of_set(self->module, self->instruction, "GLSL.std.450");
    signature rules = is_glsl ? of_glsl(sv_operand_word(self, SV_OpExtInst_Instruction))
                              : of_opcode(self->instruction.opcode);
    if (rules.result == 0) return false;
    check(self, &rules,
          is_glsl ? SV_OpExtInst_Operand1 : sv_result_word(self->grammar, self->instruction) + 1);
    return true;
}
