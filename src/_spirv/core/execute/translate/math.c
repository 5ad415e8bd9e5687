/* The core instructions that compute, as operations on scalars. */
#include "translator.h"

enum { FIRST = SV_OpIAdd_Operand1 };

/* The instruction in hand, with its first operands. */
typedef struct {
    sv_scalars a, b, c;
    sv_shape result;
    uint32_t first; /* where the result's scalars start */
} operands;

static sv_number_format format_at(sv_translator *self, uint32_t word) {
    return sv_format_of(self, sv_operand_type(self, word));
}

/* A scalar stands for each component. */
static sv_scalar component(const sv_translator *self, sv_scalars value, uint32_t at) {
    return sv_scalar_at(self, value, value.count == 1 ? 0 : at);
}

/* A float or an integer as a float within the finite range of `to`. A NaN stays. */
static sv_scalar saturated(sv_translator *self, sv_operation operation, sv_scalar value) {
    sv_number_format wide =
        operation.from.real && operation.from.width == 64 ? operation.from : SV_FLOAT32;
    double largest = sv_float_value(operation.to.real, sv_largest_bits(operation.to.real));
    sv_scalar most = sv_real(self, wide, largest), least = sv_real(self, wide, -largest);
    value = sv_convert(self, operation.code, operation.from, wide, value);
    value = sv_choose(self, sv_apply(self, SV_DO_FOrdGreaterThan, wide, value, most), most, value);
    value = sv_choose(self, sv_apply(self, SV_DO_FOrdLessThan, wide, value, least), least, value);
    return sv_convert(self, SV_DO_FConvert, wide, operation.to, value);
}

static void convert_to_floats(sv_translator *self, const operands *given) {
    sv_operation operation = sv_plain(sv_opcode_operator(self->instruction.opcode),
                                      format_at(self, FIRST), sv_format_of(self, given->result.id));
    const sv_float_format *to = operation.to.real;
    sv_float_style style = to ? to->style : SV_FLOAT_IEEE;
    /* Their extension doesn't say how a number rounds to these. */
    if (style == SV_FLOAT_POWER || style == SV_FLOAT_FIXED_POINT)
        sv_refuse(self, sv_say("the engine lacks conversions to %s", to->name));
    bool saturates = to != NULL && (self->traits.saturates || style == SV_FLOAT_FINITE);
    for (uint32_t at = 0; at < given->a.count; at++) {
        sv_scalar value = sv_scalar_at(self, given->a, at), none = sv_narrow(SV_ZERO);
        sv_add_scalar(self, saturates ? saturated(self, operation, value)
                                      : sv_operate(self, operation, value, none, none));
    }
}

static void extract_bits(sv_translator *self, const operands *given) {
    sv_number_format base = {.width = format_at(self, FIRST).width};
    sv_scalar count = sv_constant(self, sv_format_of(self, given->result.id).width);
    for (uint32_t at = 0; at < given->a.count; at++) {
        sv_scalar field =
            sv_operate(self, sv_plain(SV_DO_BitFieldUExtract, base, base),
                       sv_scalar_at(self, given->a, at), sv_scalar_at(self, given->b, 0), count);
        sv_add_scalar(self, sv_narrow(field.low));
    }
}

static void by_component(sv_translator *self, const operands *given, sv_operator code) {
    sv_operation operation =
        sv_plain(code, format_at(self, FIRST), sv_format_of(self, given->result.id));
    for (uint32_t at = 0; at < given->a.count; at++)
        sv_add_scalar(self,
                      sv_operate(self, operation, sv_scalar_at(self, given->a, at),
                                 component(self, given->b, at), component(self, given->c, at)));
}

sv_scalar sv_dot(sv_translator *self, sv_number_format format, sv_scalars a, uint32_t step,
                 sv_scalars b, uint32_t count) {
    sv_scalar sum = sv_narrow(SV_ZERO);
    for (uint32_t at = 0; at < count; at++) {
        sv_scalar product = sv_apply(self, SV_DO_FMul, format, sv_scalar_at(self, a, at * step),
                                     sv_scalar_at(self, b, at));
        sum = at == 0 ? product : sv_apply(self, SV_DO_FAdd, format, sum, product);
    }
    return sum;
}

/* A vector on the left is one row, and so is one on the right of an outer product. */
static void product(sv_translator *self, const operands *given) {
    uint32_t opcode = self->instruction.opcode;
    sv_number_format format = sv_format_of(self, given->result.id);
    uint32_t rows = opcode == SV_OpVectorTimesMatrix || opcode == SV_OpDot ? 1 : given->result.rows;
    if (opcode == SV_OpMatrixTimesVector) rows = given->a.count / sv_max(given->b.count, 1);
    uint32_t inner = given->a.count / sv_max(rows, 1), columns = given->b.count / sv_max(inner, 1);
    for (uint32_t column = 0; column < columns && sv_goes_on(self); column++)
        for (uint32_t row = 0; row < rows; row++)
            sv_add_scalar(self, sv_dot(self, format, sv_slice(given->a, row, SV_NONE), rows,
                                       sv_slice(given->b, (uint64_t)column * inner, inner), inner));
}

void sv_add_recast(sv_translator *self, sv_scalars value, uint32_t from_width, uint32_t to_width) {
    uint32_t words[2] = {SV_ZERO, SV_ZERO}, piece = sv_min(sv_min(from_width, to_width), 32);
    if (value.count * from_width % to_width != 0)
        sv_refuse(self, sv_say("its operand and its result have different sizes"));
    for (uint32_t bit = 0; bit < value.count * from_width; bit += piece) {
        sv_scalar source = sv_scalar_at(self, value, bit / from_width);
        uint32_t from = bit % from_width, to = bit % to_width,
                 word = from < 32 ? source.low : source.high;
        if (from % 32 != 0)
            word = sv_apply_words(self, SV_DO_ShiftRightLogical, word,
                                  sv_word_constant(self, from % 32));
        /* A mark stands for all 32 bits, so with checks even a narrow number is masked. */
        if (piece < 32 && (piece < from_width || self->recipe->checks))
            word = sv_apply_words(self, SV_DO_BitwiseAnd, word,
                                  sv_word_constant(self, (1u << piece) - 1));
        if (to % 32 != 0)
            word = sv_apply_words(self, SV_DO_BitwiseOr, words[to / 32],
                                  sv_apply_words(self, SV_DO_ShiftLeftLogical, word,
                                                 sv_word_constant(self, to % 32)));
        words[to / 32] = word;
        if (to + piece == to_width) sv_add_scalar(self, (sv_scalar){words[0], words[1]});
    }
}

static void insert_bits(sv_translator *self, const operands *given, sv_scalar count) {
    sv_number_format format = sv_format_of(self, given->result.id);
    sv_scalar offset = sv_scalar_at(self, given->c, 0);
    sv_scalar mask = sv_operate(self, sv_plain(SV_DO_FieldMask, format, format), sv_narrow(SV_ZERO),
                                offset, count);
    sv_scalar rest = sv_apply(self, SV_DO_Not, format, mask, mask);
    for (uint32_t at = 0; at < given->a.count; at++) {
        sv_scalar shifted = sv_apply(self, SV_DO_ShiftLeftLogical, format,
                                     sv_scalar_at(self, given->b, at), offset);
        sv_scalar kept =
            sv_apply(self, SV_DO_BitwiseAnd, format, sv_scalar_at(self, given->a, at), rest);
        sv_add_scalar(self, sv_apply(self, SV_DO_BitwiseOr, format, kept,
                                     sv_apply(self, SV_DO_BitwiseAnd, format, shifted, mask)));
    }
}

/* The low halves of the results come first, and then the carries or the high halves. */
static void two_results(sv_translator *self, const operands *given) {
    uint32_t opcode = self->instruction.opcode;
    sv_number_format format = format_at(self, FIRST);
    sv_operator low = opcode == SV_OpIAddCarry    ? SV_DO_IAdd
                      : opcode == SV_OpISubBorrow ? SV_DO_ISub
                                                  : SV_DO_IMul;
    sv_operator high = opcode == SV_OpUMulExtended   ? SV_DO_UMulHigh
                       : opcode == SV_OpSMulExtended ? SV_DO_SMulHigh
                                                     : SV_DO_ULessThan;
    for (uint32_t at = 0; at < given->a.count; at++)
        sv_add_scalar(self, sv_apply(self, low, format, sv_scalar_at(self, given->a, at),
                                     sv_scalar_at(self, given->b, at)));
    sv_scalars left = opcode == SV_OpIAddCarry ? sv_end_value(self, given->first) : given->a;
    for (uint32_t at = 0; at < given->a.count; at++)
        sv_add_scalar(self, sv_apply(self, high, format, sv_scalar_at(self, left, at),
                                     sv_scalar_at(self, given->b, at)));
}

sv_scalar sv_saturating_sum(sv_translator *self, sv_number_format format, bool is_signed,
                            sv_scalar a, sv_scalar b) {
    sv_scalar sum = sv_apply(self, SV_DO_IAdd, format, a, b), zero = sv_narrow(SV_ZERO);
    if (!is_signed)
        return sv_choose(self, sv_apply(self, SV_DO_ULessThan, format, sum, a),
                         sv_constant(self, sv_low_bits(format.width)), sum);
    sv_scalar falls = sv_apply(self, SV_DO_SLessThan, format, b, zero),
              fell = sv_apply(self, SV_DO_SLessThan, format, sum, a);
    uint64_t largest = sv_low_bits(format.width - 1);
    sv_scalar limit =
        sv_choose(self, falls, sv_constant(self, largest + 1), sv_constant(self, largest));
    return sv_choose(self,
                     sv_narrow(sv_apply_words(self, SV_DO_LogicalNotEqual, falls.low, fell.low)),
                     limit, sum);
}

static void integer_dot(sv_translator *self, operands *given) {
    uint32_t opcode = self->instruction.opcode;
    bool saturates = opcode >= SV_OpSDotAccSat;
    if (saturates) opcode -= SV_OpSDotAccSat - SV_OpSDot;
    sv_number_format from = format_at(self, FIRST), to = sv_format_of(self, given->result.id);
    if (!sv_is_vector(sv_definition(self->module, sv_operand_type(self, FIRST))
                          .opcode)) { /* four bytes in each word */
        sv_add_recast(self, given->a, 32, from.width = 8);
        sv_add_recast(self, given->b, 32, 8);
        given->a = sv_slice(sv_end_value(self, given->first), 0, 4);
        given->b = sv_slice(sv_end_value(self, given->first), 4, 4);
        given->first = sv_begin_value(self);
    }
    sv_scalar sum = sv_narrow(SV_ZERO);
    for (uint32_t at = 0; at < given->a.count; at++) {
        sv_scalar a = sv_convert(self, opcode == SV_OpUDot ? SV_DO_UConvert : SV_DO_SConvert, from,
                                 to, sv_scalar_at(self, given->a, at));
        sv_scalar b = sv_convert(self, opcode == SV_OpSDot ? SV_DO_SConvert : SV_DO_UConvert, from,
                                 to, sv_scalar_at(self, given->b, at));
        sum = sv_apply(self, SV_DO_IAdd, to, sum, sv_apply(self, SV_DO_IMul, to, a, b));
    }
    sv_add_scalar(self, saturates ? sv_saturating_sum(self, to, opcode != SV_OpUDot, sum,
                                                      sv_scalar_at(self, given->c, 0))
                                  : sum);
}

/* The extension leaves the precision open. This sums in 32 bits, and rounds once to the result. */
static void mixed_dot(sv_translator *self, operands *given) {
    sv_number_format to = sv_format_of(self, given->result.id);
    sv_scalars factors[] = {given->a, given->b};
    for (uint32_t which = 0; which < SV_COUNT(factors); which++) {
        sv_number_format from = format_at(self, FIRST + which);
        for (uint32_t at = 0; at < factors[which].count; at++)
            sv_add_scalar(self, sv_convert(self, SV_DO_FConvert, from, SV_FLOAT32,
                                           sv_scalar_at(self, factors[which], at)));
        factors[which] = sv_end_value(self, given->first);
        given->first = sv_begin_value(self);
    }
    sv_scalar sum = sv_dot(self, SV_FLOAT32, factors[0], 1, factors[1], given->a.count);
    sv_scalar start =
        sv_convert(self, SV_DO_FConvert, to, SV_FLOAT32, sv_scalar_at(self, given->c, 0));
    sv_add_scalar(self, sv_convert(self, SV_DO_FConvert, SV_FLOAT32, to,
                                   sv_apply(self, SV_DO_FAdd, SV_FLOAT32, sum, start)));
}

uint32_t sv_derivative(sv_translator *self, uint32_t value, uint32_t axis, bool is_fine) {
    if (!sv_has_quads(self))
        sv_refuse(
            self,
            sv_say(
                "derivatives need a fragment shader, or a compute shader with derivative groups"));
    if (sv_register_at(self, value)->is_constant) return SV_ZERO;
    return sv_emit_one(self, (sv_step){.kind = SV_STEP_DERIVATIVE, .derivative = {axis, is_fine}},
                       &value, 1);
}

/* The opcodes go DPdx, DPdy and Fwidth: plain, then fine, then coarse. */
static void derivatives(sv_translator *self, const operands *given) {
    uint32_t which = (self->instruction.opcode - SV_OpDPdx) % 3;
    bool is_fine = self->instruction.opcode < SV_OpDPdxCoarse;
    sv_number_format format = sv_format_of(self, given->result.id);
    for (uint32_t at = 0; at < given->a.count; at++) {
        uint32_t value =
            sv_convert(self, SV_DO_FConvert, format, SV_FLOAT32, sv_scalar_at(self, given->a, at))
                .low;
        sv_scalar x = sv_narrow(sv_derivative(self, value, 0, is_fine)),
                  y = sv_narrow(sv_derivative(self, value, 1, is_fine));
        if (which == 2)
            x = sv_apply(self, SV_DO_FAdd, SV_FLOAT32, sv_apply(self, SV_DO_FAbs, SV_FLOAT32, x, x),
                         sv_apply(self, SV_DO_FAbs, SV_FLOAT32, y, y));
        sv_add_scalar(self,
                      sv_convert(self, SV_DO_FConvert, SV_FLOAT32, format, which == 1 ? y : x));
    }
}

static void any_or_all(sv_translator *self, const operands *given) {
    uint32_t result = sv_scalar_at(self, given->a, 0).low;
    for (uint32_t at = 1; at < given->a.count; at++)
        result = sv_apply_words(
            self, self->instruction.opcode == SV_OpAny ? SV_DO_LogicalOr : SV_DO_LogicalAnd, result,
            sv_scalar_at(self, given->a, at).low);
    sv_add_scalar(self, sv_narrow(result));
}

static sv_scalar undefined_component(sv_translator *self) {
    uint32_t width =
        sv_scalar_format(self->module, sv_type_of(self->module, self->instruction)).width;
    return sv_undefined(self, SV_CAUSE_UNDEF, 0, width > 32);
}

/* An index that is out of range gives an undefined result. */
static void dynamic_component(sv_translator *self, const operands *given) {
    bool extracts = self->instruction.opcode == SV_OpVectorExtractDynamic;
    sv_scalar index = sv_scalar_at(self, extracts ? given->b : given->c, 0),
              found = undefined_component(self);
    sv_scalar is_missing = sv_narrow(sv_apply_words(self, SV_DO_UGreaterThanEqual, index.low,
                                                    sv_word_constant(self, given->a.count)));
    for (uint32_t at = 0; at < given->a.count; at++) {
        sv_scalar is_it =
            sv_narrow(sv_apply_words(self, SV_DO_IEqual, index.low, sv_word_constant(self, at)));
        if (extracts) found = sv_choose(self, is_it, sv_scalar_at(self, given->a, at), found);
        else
            sv_add_scalar(self, sv_doubted(self, SV_CAUSE_NO_COMPONENT,
                                           sv_choose(self, is_it, sv_scalar_at(self, given->b, 0),
                                                     sv_scalar_at(self, given->a, at)),
                                           is_missing));
    }
    if (extracts) sv_add_scalar(self, found);
}

static bool compute(sv_translator *self, operands *given) {
    switch (self->instruction.opcode) {
    case SV_OpSelect:
        for (uint32_t at = 0; at < given->b.count; at++)
            sv_add_scalar(self, sv_choose(self, component(self, given->a, at),
                                          sv_scalar_at(self, given->b, at),
                                          sv_scalar_at(self, given->c, at)));
        break;
    case SV_OpVectorTimesScalar:
    case SV_OpMatrixTimesScalar: /* a cooperative matrix may have integers */
        by_component(self, given, format_at(self, FIRST).real ? SV_DO_FMul : SV_DO_IMul);
        break;
    case SV_OpConvertPtrToU:
    case SV_OpConvertUToPtr: by_component(self, given, SV_DO_UConvert); break;
    case SV_OpDot:
    case SV_OpOuterProduct:
    case SV_OpVectorTimesMatrix:
    case SV_OpMatrixTimesVector:
    case SV_OpMatrixTimesMatrix: product(self, given); break;
    case SV_OpFDot2MixAcc32VALVE:
    case SV_OpFDot2MixAcc16VALVE:
    case SV_OpFDot4MixAcc32VALVE: mixed_dot(self, given); break;
    case SV_OpFConvert:
    case SV_OpConvertSToF:
    case SV_OpConvertUToF: convert_to_floats(self, given); break;
    case SV_OpBitcastExtractEXT: extract_bits(self, given); break;
    case SV_OpTranspose:
        for (uint32_t at = 0; at < given->a.count && given->result.rows != 0; at++)
            sv_add_scalar(self, sv_scalar_at(self, given->a,
                                             at % given->result.rows * given->result.columns +
                                                 at / given->result.rows));
        break;
    case SV_OpBitcast:
        sv_add_recast(self, given->a, format_at(self, FIRST).width,
                      sv_format_of(self, given->result.id).width);
        break;
    case SV_OpIAddCarry:
    case SV_OpISubBorrow:
    case SV_OpUMulExtended:
    case SV_OpSMulExtended: two_results(self, given); break;
    case SV_OpAny:
    case SV_OpAll: any_or_all(self, given); break;
    case SV_OpVectorExtractDynamic:
    case SV_OpVectorInsertDynamic: dynamic_component(self, given); break;
    default:
        if (sv_is_derivative(self->instruction.opcode)) derivatives(self, given);
        else if (self->instruction.opcode >= SV_OpSDot &&
                 self->instruction.opcode <= SV_OpSUDotAccSat)
            integer_dot(self, given);
        else if (sv_opcode_operator(self->instruction.opcode) != SV_DO_NOTHING)
            by_component(self, given, sv_opcode_operator(self->instruction.opcode));
        else return false;
    }
    return true;
}

/* The scalars of a composite that the literal indices from a word on lead to. */
static sv_scalars part_of(sv_translator *self, uint32_t composite_at, sv_scalars whole) {
    uint32_t type = sv_type_index(self, sv_operand_type(self, composite_at));
    uint64_t first = 0;
    for (uint32_t word = composite_at + 1; word < self->instruction.count && sv_goes_on(self);
         word++) {
        const sv_type_row *row = sv_row(self, type);
        uint32_t index = sv_word(self->instruction, word);
        if (row->instruction.opcode == SV_OpTypeCooperativeMatrixKHR && index >= row->count)
            sv_refuse(self, sv_say("the index is %u, but an invocation holds %u of the cooperative "
                                   "matrix's elements",
                                   index, (uint32_t)row->count));
        if (sv_is_vector(row->instruction.opcode) && index >= row->count)
            sv_refuse(self, sv_say("the index %u is past the end of its vector", index));
        if (row->element != SV_NONE) {
            type = row->element;
            first += (uint64_t)index * sv_scalar_count(self, type);
        }
        for (uint32_t at = 0; at <= index && at < row->member_count; at++) {
            type = sv_member_at(&self->program->types, row, at)->type;
            if (at < index) first += sv_scalar_count(self, type);
            self->work++;
        }
    }
    return sv_slice(whole, first, sv_scalar_count(self, type));
}

static void insert(sv_translator *self) {
    sv_scalars object = sv_operand_value(self, SV_OpCompositeInsert_Object),
               whole = sv_operand_value(self, SV_OpCompositeInsert_Composite);
    sv_scalars old = part_of(self, SV_OpCompositeInsert_Composite, whole);
    uint32_t first = sv_begin_value(self), start = old.first - whole.first;
    for (uint32_t at = 0; at < whole.count; at++)
        sv_add_scalar(self, at - start < old.count ? sv_scalar_at(self, object, at - start)
                                                   : sv_scalar_at(self, whole, at));
    sv_define_result(self, first);
}

static void construct(sv_translator *self) {
    sv_buffer parts = {0};
    uint64_t given = 0;
    for (uint32_t word = FIRST; word < self->instruction.count; word++) {
        sv_scalars part = sv_operand_value(self, word);
        sv_append(&parts, &part, sizeof part);
        given += part.count;
    }
    uint32_t first = sv_begin_value(self);
    uint32_t count =
        sv_find_leaves(self, sv_type_of(self->module, self->instruction), (sv_scalars){0});
    self->failed |= parts.failed && !sv_no_memory(self->error);
    if (self->instruction.opcode == SV_OpCompositeConstruct && given != count &&
        sv_is_vector(
            sv_definition(self->module, sv_type_of(self->module, self->instruction)).opcode))
        sv_refuse(self, sv_say("its parts don't add up to its %u components", count));
    /* The one part of OpCompositeConstructReplicateEXT repeats. */
    uint32_t most = parts.size > 0 ? count + SV_ROW_COUNT(sv_scalars, &parts) : 0;
    for (uint32_t which = 0;
         which < most && sv_begin_value(self) - first < count && sv_goes_on(self); which++) {
        sv_scalars part = SV_ROWS(sv_scalars, &parts)[which % SV_ROW_COUNT(sv_scalars, &parts)];
        for (uint32_t at = 0; at < part.count; at++)
            sv_add_scalar(self, sv_scalar_at(self, part, at));
    }
    sv_buffer_free(&parts);
    sv_define_result(self, first);
}

static void shuffle(sv_translator *self) {
    sv_scalars a = sv_operand_value(self, SV_OpVectorShuffle_Vector1),
               b = sv_operand_value(self, SV_OpVectorShuffle_Vector2);
    uint32_t first = sv_begin_value(self);
    for (uint32_t word = SV_OpVectorShuffle_Components; word < self->instruction.count; word++) {
        uint32_t at = sv_word(self->instruction, word);
        if (at != SV_NONE && at >= a.count + b.count)
            sv_refuse(self, sv_say("the index %u is past both vectors", at));
        if (at == SV_NONE) sv_add_scalar(self, undefined_component(self));
        else
            sv_add_scalar(self, at < a.count ? sv_scalar_at(self, a, at)
                                             : sv_scalar_at(self, b, at - a.count));
    }
    sv_define_result(self, first);
}

static bool rearrange(sv_translator *self) {
    uint32_t result = sv_word(self->instruction, SV_OpCopyObject_Result);
    switch (self->instruction.opcode) {
    case SV_OpCopyObject:
    case SV_OpCopyLogical:
    case SV_OpExpectKHR:
    case SV_OpImage: sv_define(self, result, sv_operand_value(self, FIRST)); break;
    case SV_OpCompositeExtract:
        sv_define(self, result, part_of(self, FIRST, sv_operand_value(self, FIRST)));
        break;
    case SV_OpCompositeInsert: insert(self); break;
    case SV_OpCompositeConstruct:
    case SV_OpCompositeConstructReplicateEXT: construct(self); break;
    case SV_OpVectorShuffle: shuffle(self); break;
    default: return false;
    }
    return true;
}

bool sv_translate_math(sv_translator *self) {
    if (rearrange(self)) return true;
    const sv_entry_row *entry = sv_opcode_entry(self->module->grammar, self->instruction.opcode);
    if (sv_entry_result_word(entry) != SV_OpIAdd_Result) return false;
    operands given = {.result =
                          sv_shape_of(self->module, sv_type_of(self->module, self->instruction))};
    sv_scalars *values[] = {&given.a, &given.b, &given.c};
    for (uint32_t at = 0; at < SV_COUNT(values) && FIRST + at <= entry->leading_ids; at++)
        if (sv_operand_type(self, FIRST + at) != 0)
            *values[at] = sv_operand_value(self, FIRST + at);
    if (self->instruction.opcode != SV_OpOuterProduct)
        sv_require_like_vectors(self, FIRST, entry->leading_ids + 1u);
    bool inserts_bits = self->instruction.opcode == SV_OpBitFieldInsert;
    sv_scalar count =
        inserts_bits ? sv_operand_scalar(self, SV_OpBitFieldInsert_Count) : sv_narrow(SV_ZERO);
    given.first = sv_begin_value(self);
    if (inserts_bits) insert_bits(self, &given, count);
    else if (!compute(self, &given)) return false;
    sv_define_result(self, given.first);
    return true;
}
