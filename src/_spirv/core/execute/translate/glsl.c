/* GLSL.std.450, by the formulas of its specification. */
#include "translator.h"

typedef struct {
    sv_translator *translator;
    sv_number_format format; /* of the first operand */
    sv_scalars x, y, z;
} call;

#define DO(name, a, b) sv_apply(self->translator, SV_DO_##name, self->format, a, b)
#define AT(value, at) sv_scalar_at(self->translator, value, at)
#define REAL(value) sv_real(self->translator, self->format, value)
#define ADD(scalar) sv_add_scalar(self->translator, scalar)

static sv_scalar dot(const call *self, sv_scalars a, sv_scalars b) {
    return sv_dot(self->translator, self->format, a, 1, b, a.count);
}

static sv_scalar length(const call *self, sv_scalars value) {
    sv_scalar first = AT(value, 0), square = dot(self, value, value);
    return value.count == 1 ? DO(FAbs, first, first) : DO(Sqrt, square, square);
}

static sv_scalar clamped(const call *self, sv_scalar value, double least, double most) {
    return DO(FMin, DO(FMax, value, REAL(least)), REAL(most));
}

static void clamp(const call *self, sv_operator max, sv_operator min, sv_operator is_above) {
    for (uint32_t at = 0; at < self->x.count; at++) {
        sv_scalar raised =
            sv_apply(self->translator, max, self->format, AT(self->x, at), AT(self->y, at));
        sv_scalar crosses =
            sv_apply(self->translator, is_above, self->format, AT(self->y, at), AT(self->z, at));
        ADD(sv_doubted(self->translator, SV_CAUSE_CROSSED_LIMITS,
                       sv_apply(self->translator, min, self->format, raised, AT(self->z, at)),
                       crosses));
    }
}

static void smooth_step(const call *self) {
    for (uint32_t at = 0; at < self->x.count; at++) {
        sv_scalar rise = DO(FSub, AT(self->z, at), AT(self->x, at));
        rise = sv_doubted(self->translator, SV_CAUSE_CROSSED_EDGES, rise,
                          DO(FOrdGreaterThanEqual, AT(self->x, at), AT(self->y, at)));
        sv_scalar t =
            clamped(self, DO(FDiv, rise, DO(FSub, AT(self->y, at), AT(self->x, at))), 0, 1);
        sv_scalar square = DO(FMul, t, t);
        ADD(DO(FMul, square, DO(FSub, REAL(3), DO(FMul, REAL(2), t))));
    }
}

static sv_scalar difference_of_products(const call *self, sv_scalar a, sv_scalar b, sv_scalar c,
                                        sv_scalar d) {
    sv_scalar left = DO(FMul, a, b);
    return DO(FSub, left, DO(FMul, c, d));
}

/* The determinant of the rows and columns of `x` that are in two masks, by its first column. */
/* NOLINTNEXTLINE(misc-no-recursion): a matrix has at most four columns. */
static sv_scalar determinant(const call *self, uint32_t size, uint32_t rows, uint32_t columns) {
    uint32_t column = sv_lowest_bit(columns), terms = 0;
    sv_scalar sum = sv_narrow(SV_ZERO);
    for (uint32_t left = rows; left != 0; left &= left - 1, terms++) {
        uint32_t row = sv_lowest_bit(left);
        sv_scalar term = AT(self->x, column * size + row);
        if (rows != 1u << row)
            term =
                DO(FMul, term, determinant(self, size, rows ^ 1u << row, columns ^ 1u << column));
        sum = terms == 0 ? term : terms % 2 ? DO(FSub, sum, term) : DO(FAdd, sum, term);
    }
    return sum;
}

static void matrix_function(const call *self, bool inverts) {
    uint32_t size = self->x.count == 16 ? 4 : self->x.count == 9 ? 3 : 2, all = (1u << size) - 1;
    sv_scalar whole = determinant(self, size, all, all);
    if (!inverts) ADD(whole);
    else
        whole = sv_doubted(self->translator, SV_CAUSE_SINGULAR, whole,
                           DO(FOrdEqual, whole, sv_narrow(SV_ZERO)));
    for (uint32_t at = 0; inverts && at < size * size; at++) {
        uint32_t column = at / size, row = at % size;
        sv_scalar minor = determinant(self, size, all ^ 1u << column, all ^ 1u << row);
        ADD(DO(FDiv, (row + column) % 2 ? DO(FNegate, minor, minor) : minor, whole));
    }
}

static void refract(const call *self, sv_scalar eta) {
    sv_scalar cosine = dot(self, self->y, self->x), one = REAL(1), eta_squared = DO(FMul, eta, eta);
    sv_scalar k = DO(FSub, one, DO(FMul, eta_squared, DO(FSub, one, DO(FMul, cosine, cosine))));
    sv_scalar root = DO(Sqrt, k, k), reflects = DO(FOrdLessThan, k, REAL(0));
    sv_scalar scale = DO(FAdd, DO(FMul, eta, cosine), root);
    for (uint32_t at = 0; at < self->x.count; at++)
        ADD(sv_choose(self->translator, reflects, sv_narrow(SV_ZERO),
                      difference_of_products(self, eta, AT(self->x, at), scale, AT(self->y, at))));
}

/* Adds the result, and gives where it starts among the scalars, or SV_NONE for another function. */
static uint32_t geometry(const call *self, uint32_t instruction) {
    sv_translator *translator = self->translator;
    uint32_t first = sv_begin_value(translator), count = self->x.count;
    sv_scalar factor;
    switch (instruction) {
    case SV_GLSLstd450_Length: ADD(length(self, self->x)); return first;
    case SV_GLSLstd450_Distance:
        for (uint32_t at = 0; at < count; at++) ADD(DO(FSub, AT(self->x, at), AT(self->y, at)));
        return sv_single(translator, length(self, sv_end_value(translator, first))).first;
    case SV_GLSLstd450_Normalize:
        factor = length(self, self->x);
        for (uint32_t at = 0; at < count; at++) ADD(DO(FDiv, AT(self->x, at), factor));
        return first;
    case SV_GLSLstd450_Cross:
        for (uint32_t at = 1; at <= 3; at++)
            ADD(difference_of_products(self, AT(self->x, at % 3), AT(self->y, (at + 1) % 3),
                                       AT(self->y, at % 3), AT(self->x, (at + 1) % 3)));
        return first;
    case SV_GLSLstd450_FaceForward:
        factor = DO(FOrdLessThan, dot(self, self->z, self->y), sv_narrow(SV_ZERO));
        for (uint32_t at = 0; at < count; at++)
            ADD(sv_choose(translator, factor, AT(self->x, at),
                          DO(FNegate, AT(self->x, at), factor)));
        return first;
    case SV_GLSLstd450_Reflect:
        factor = dot(self, self->y, self->x);
        factor = DO(FAdd, factor, factor);
        for (uint32_t at = 0; at < count; at++)
            ADD(DO(FSub, AT(self->x, at), DO(FMul, factor, AT(self->y, at))));
        return first;
    case SV_GLSLstd450_Refract:
        refract(self,
                sv_convert(translator, SV_DO_FConvert,
                           sv_format_of(translator,
                                        sv_operand_type(translator, SV_OpExtInst_Operand1 + 2)),
                           self->format, AT(self->z, 0)));
        return first;
    default: return SV_NONE;
    }
}

/* How a function packs floats into a word. `scale` is zero for half floats. */
typedef struct {
    uint32_t width;
    double scale;
    bool is_signed;
} packing;

static sv_number_format packed_format(packing how) {
    return (sv_number_format){how.scale == 0 ? sv_find_float_format(16, SV_NONE) : NULL, how.width,
                              how.is_signed};
}

static uint32_t pack(const call *self, packing how) {
    sv_translator *translator = self->translator;
    uint32_t first = sv_begin_value(translator);
    for (uint32_t at = 0; at < self->x.count; at++) {
        sv_scalar value = AT(self->x, at);
        if (how.scale != 0)
            value = DO(FMul, clamped(self, value, -(double)how.is_signed, 1), REAL(how.scale));
        if (how.scale != 0) value = DO(Round, value, value);
        ADD(sv_convert(translator,
                       how.scale == 0  ? SV_DO_FConvert
                       : how.is_signed ? SV_DO_ConvertFToS
                                       : SV_DO_ConvertFToU,
                       SV_FLOAT32, packed_format(how), value));
    }
    sv_scalars parts = sv_end_value(translator, first);
    sv_add_recast(translator, parts, how.width, 32);
    return parts.first + parts.count;
}

static uint32_t unpack(call *self, packing how) {
    sv_translator *translator = self->translator;
    uint32_t first = sv_begin_value(translator);
    sv_add_recast(translator, self->x, 32, how.width);
    sv_scalars parts = sv_end_value(translator, first);
    self->format = SV_FLOAT32;
    for (uint32_t at = 0; at < parts.count; at++) {
        sv_scalar value = sv_convert(translator,
                                     how.scale == 0  ? SV_DO_FConvert
                                     : how.is_signed ? SV_DO_ConvertSToF
                                                     : SV_DO_ConvertUToF,
                                     packed_format(how), SV_FLOAT32, AT(parts, at));
        ADD(how.scale == 0 ? value : clamped(self, DO(FDiv, value, REAL(how.scale)), -1, 1));
    }
    return parts.first + parts.count;
}

static uint32_t packing_function(call *self, uint32_t instruction) {
    const packing snorm8 = {8, 127, true}, unorm8 = {8, 255, false}, half = {16, 0, false};
    const packing snorm16 = {16, 32767, true}, unorm16 = {16, 65535, false};
    switch (instruction) {
    case SV_GLSLstd450_PackSnorm4x8: return pack(self, snorm8);
    case SV_GLSLstd450_PackUnorm4x8: return pack(self, unorm8);
    case SV_GLSLstd450_PackSnorm2x16: return pack(self, snorm16);
    case SV_GLSLstd450_PackUnorm2x16: return pack(self, unorm16);
    case SV_GLSLstd450_PackHalf2x16: return pack(self, half);
    case SV_GLSLstd450_UnpackSnorm4x8: return unpack(self, snorm8);
    case SV_GLSLstd450_UnpackUnorm4x8: return unpack(self, unorm8);
    case SV_GLSLstd450_UnpackSnorm2x16: return unpack(self, snorm16);
    case SV_GLSLstd450_UnpackUnorm2x16: return unpack(self, unorm16);
    case SV_GLSLstd450_UnpackHalf2x16: return unpack(self, half);
    default: return geometry(self, instruction);
    }
}

/* Modf and Frexp. The second part goes into the result's struct, or through a pointer. */
static void split(const call *self, bool has_exponent, bool has_pointer) {
    sv_translator *translator = self->translator;
    const sv_module *module = translator->module;
    uint32_t first = sv_begin_value(translator), count = self->x.count;
    uint32_t second_type =
        has_pointer
            ? sv_pointee(module, sv_operand_type(translator, SV_OpExtInst_Operand1 + 1))
            : sv_part_type(sv_definition(module, sv_type_of(module, translator->instruction)), 1);
    sv_operation second = sv_plain(has_exponent ? SV_DO_Exponent : SV_DO_Trunc, self->format,
                                   sv_format_of(translator, second_type));
    for (uint32_t at = 0; at < count; at++) {
        sv_scalar x = AT(self->x, at);
        ADD(has_exponent ? DO(Significand, x, x) : DO(Fraction, x, x));
    }
    for (uint32_t at = 0; at < count; at++)
        ADD(sv_operate(translator, second, AT(self->x, at), sv_narrow(SV_ZERO),
                       sv_narrow(SV_ZERO)));
    sv_scalars both = sv_end_value(translator, first);
    sv_define(translator, sv_word(translator->instruction, SV_OpExtInst_Result),
              sv_slice(both, 0, has_pointer ? count : SV_NONE));
    if (has_pointer)
        sv_store_through(translator, SV_OpExtInst_Operand1 + 1, sv_slice(both, count, count));
}

static void by_component(const call *self, sv_operator code) {
    sv_translator *translator = self->translator;
    sv_operation operation = sv_plain(code, self->format, self->format);
    for (uint32_t at = 0; at < self->x.count; at++) {
        sv_scalar y = AT(self->y, at);
        if (code == SV_DO_Ldexp) { /* any larger exponent gives the same result */
            sv_number_format format =
                sv_format_of(translator, sv_operand_type(translator, SV_OpExtInst_Operand1 + 1));
            if (format.width > 32) {
                y = sv_apply(translator, SV_DO_SMin, format, y, sv_constant(translator, INT16_MAX));
                y = sv_apply(translator, SV_DO_SMax, format, y,
                             sv_constant(translator, (uint64_t)INT16_MIN));
            }
            y = sv_convert(translator, SV_DO_SConvert, format, SV_UINT32, y);
        }
        ADD(sv_operate(translator, operation, AT(self->x, at), y, AT(self->z, at)));
    }
}

static uint32_t compute(call *self, uint32_t instruction) {
    uint32_t first = sv_begin_value(self->translator);
    switch (instruction) {
    case SV_GLSLstd450_FClamp:
        clamp(self, SV_DO_FMax, SV_DO_FMin, SV_DO_FOrdGreaterThan);
        return first;
    case SV_GLSLstd450_NClamp:
        clamp(self, SV_DO_NMax, SV_DO_NMin, SV_DO_FOrdGreaterThan);
        return first;
    case SV_GLSLstd450_UClamp:
        clamp(self, SV_DO_UMax, SV_DO_UMin, SV_DO_UGreaterThan);
        return first;
    case SV_GLSLstd450_SClamp:
        clamp(self, SV_DO_SMax, SV_DO_SMin, SV_DO_SGreaterThan);
        return first;
    case SV_GLSLstd450_SmoothStep: smooth_step(self); return first;
    case SV_GLSLstd450_Determinant: matrix_function(self, false); return first;
    case SV_GLSLstd450_MatrixInverse: matrix_function(self, true); return first;
    case SV_GLSLstd450_PackDouble2x32:
        sv_add_recast(self->translator, self->x, 32, 64);
        return first;
    case SV_GLSLstd450_UnpackDouble2x32:
        sv_add_recast(self->translator, self->x, 64, 32);
        return first;
    default: break;
    }
    if (sv_glsl_operator(instruction) == SV_DO_NOTHING) return packing_function(self, instruction);
    by_component(self, sv_glsl_operator(instruction));
    return first;
}

/* There is one sample, at the centre. An offset from it follows the input's derivatives. */
static void interpolate(call *self, bool has_offset) {
    sv_translator *translator = self->translator;
    uint32_t type = sv_type_of(translator->module, translator->instruction);
    sv_scalars value = sv_load_value(translator, self->x, type, SV_StorageClass_Input);
    uint32_t first = sv_begin_value(translator);
    self->format = sv_format_of(translator, type);
    if (has_offset && self->format.width != 32) sv_refuse_instruction(translator);
    for (uint32_t at = 0; at < value.count; at++) {
        sv_scalar sum = AT(value, at);
        for (uint32_t axis = 0; has_offset && axis < 2; axis++)
            sum = DO(FAdd, sum,
                     DO(FMul, sv_narrow(sv_derivative(translator, AT(value, at).low, axis, true)),
                        AT(self->y, axis)));
        ADD(sum);
    }
    sv_define_result(translator, first);
}

bool sv_translate_glsl(sv_translator *translator) {
    if (translator->instruction.opcode != SV_OpExtInst ||
        !sv_is_of_set(translator->module, translator->instruction, "GLSL.std.450"))
        return false;
    uint32_t instruction = sv_word(translator->instruction, SV_OpExtInst_Instruction);
    call self = {.translator = translator,
                 .format =
                     sv_format_of(translator, sv_operand_type(translator, SV_OpExtInst_Operand1))};
    sv_require_like_vectors(translator, SV_OpExtInst_Operand1, translator->instruction.count);
    self.x = sv_operand_value(translator, SV_OpExtInst_Operand1);
    self.y = sv_operand_value(translator, SV_OpExtInst_Operand1 + 1);
    self.z = sv_operand_value(translator, SV_OpExtInst_Operand1 + 2);
    switch (instruction) {
    case SV_GLSLstd450_Modf:
    case SV_GLSLstd450_ModfStruct:
        split(&self, false, instruction == SV_GLSLstd450_Modf);
        return true;
    case SV_GLSLstd450_Frexp:
    case SV_GLSLstd450_FrexpStruct:
        split(&self, true, instruction == SV_GLSLstd450_Frexp);
        return true;
    case SV_GLSLstd450_InterpolateAtCentroid:
    case SV_GLSLstd450_InterpolateAtSample:
    case SV_GLSLstd450_InterpolateAtOffset:
        interpolate(&self, instruction == SV_GLSLstd450_InterpolateAtOffset);
        return true;
    default: break;
    }
    uint32_t first = compute(&self, instruction);
    if (first == SV_NONE) sv_refuse_instruction(translator);
    else sv_define_result(translator, first);
    return true;
}
