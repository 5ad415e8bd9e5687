#include "effects.h"

#include "classes.h"

/* A name that ends in `*` stands for all that start with the rest. */
typedef struct {
    const char *name;
    sv_effect effect;
} named_effect;

/* The grammar's classes whose instructions only compute, provided that they have a result. */
static const named_effect class_effects[] = {
    {"Arithmetic", SV_EFFECT_PURE},   {"Composite", SV_EFFECT_PURE},
    {"Conversion", SV_EFFECT_PURE},   {"Relational_and_Logical", SV_EFFECT_PURE},
    {"Bit", SV_EFFECT_PURE},          {"Miscellaneous", SV_EFFECT_PURE},
    {"Image", SV_EFFECT_READS},       {"Derivative", SV_EFFECT_READS},
    {"Non-Uniform", SV_EFFECT_READS}, {"Group", SV_EFFECT_READS},
    {"Tensor", SV_EFFECT_READS},      {"Pipe", SV_EFFECT_WRITES},
    {"Barrier", SV_EFFECT_WRITES},    {"Device-Side_Enqueue", SV_EFFECT_WRITES},
    {NULL, SV_EFFECT_UNKNOWN},
};

/* Families of opcodes that the grammar leaves without a useful class. */
static const named_effect family_effects[] = {
    {"OpRayQueryGet*", SV_EFFECT_READS},
    {"OpRayQueryIs*", SV_EFFECT_READS},
    {"OpHitObjectGet*", SV_EFFECT_READS},
    {"OpHitObjectIs*", SV_EFFECT_READS},
    {"OpFetchMicroTriangle*", SV_EFFECT_READS},
    {"OpCooperativeVectorMatrixMul*", SV_EFFECT_READS},
    {"OpConvert*", SV_EFFECT_PURE},
    {"OpCreateTensor*", SV_EFFECT_PURE},
    {"OpTensorLayout*", SV_EFFECT_PURE},
    {"OpTensorView*", SV_EFFECT_PURE},
    {"OpFDot*", SV_EFFECT_PURE},
    {NULL, SV_EFFECT_UNKNOWN},
};

static const named_effect glsl_effects[] = {
    {"Modf", SV_EFFECT_WRITES},
    {"Frexp", SV_EFFECT_WRITES},
    {"InterpolateAt*", SV_EFFECT_READS},
    {NULL, SV_EFFECT_PURE},
};

static const named_effect opencl_effects[] = {
    {"vload*", SV_EFFECT_READS},    {"vstore*", SV_EFFECT_WRITES}, {"printf", SV_EFFECT_WRITES},
    {"prefetch", SV_EFFECT_WRITES}, {"fract", SV_EFFECT_WRITES},   {"frexp", SV_EFFECT_WRITES},
    {"lgamma_r", SV_EFFECT_WRITES}, {"modf", SV_EFFECT_WRITES},    {"remquo", SV_EFFECT_WRITES},
    {"sincos", SV_EFFECT_WRITES},   {NULL, SV_EFFECT_PURE},
};

/* The other extended sets, by import name. */
static const named_effect set_effects[] = {
    {"NonSemantic.Shader.DebugInfo.*", SV_EFFECT_PURE},
    {"NonSemantic.Graph.DebugInfo.*", SV_EFFECT_PURE},
    {"OpenCL.DebugInfo.*", SV_EFFECT_PURE},
    {"DebugInfo", SV_EFFECT_PURE},
    {"NonSemantic.DebugPrintf", SV_EFFECT_WRITES},
    {"NonSemantic.DebugBreak", SV_EFFECT_WRITES},
    {"SPV_AMD_shader_trinary_minmax", SV_EFFECT_PURE},
    {"SPV_AMD_*", SV_EFFECT_READS},
    {NULL, SV_EFFECT_UNKNOWN},
};

/* The row without a name ends a table, and has the effect of all other names. */
static sv_effect look_up(const named_effect *row, const char *name) {
    for (; row->name != NULL; row++) {
        size_t at = 0;
        while (name[at] != 0 && name[at] == row->name[at]) at++;
        if (row->name[at] == '*' || row->name[at] == name[at]) break;
    }
    return row->effect;
}

static sv_effect extended_effect(const sv_grammar *grammar, uint32_t import, uint32_t number) {
    uint32_t set = import & SV_IMPORT_KIND;
    const sv_entry_row *entry = set != 0 ? sv_find_value(grammar, set, number) : NULL;
    if (entry == NULL) return SV_EFFECT_UNKNOWN;
    const char *set_name = sv_string(grammar, grammar->kinds[set].import_name);
    const char *name = sv_string(grammar, entry->name);
    if (strcmp(set_name, "GLSL.std.450") == 0) return look_up(glsl_effects, name);
    if (strcmp(set_name, "OpenCL.std") == 0) return look_up(opencl_effects, name);
    return look_up(set_effects, set_name);
}

static sv_effect opcode_effect(const sv_grammar *grammar, const sv_entry_row *entry) {
    uint32_t opcode = entry->value;
    if (sv_is_access_chain(opcode) || sv_is_untyped_access_chain(opcode)) return SV_EFFECT_PURE;
    if (sv_is_terminator(opcode) || sv_is_merge(opcode)) return SV_EFFECT_CONTROL;
    if (sv_is_atomic(opcode)) return SV_EFFECT_WRITES;
    switch (opcode) {
    case SV_OpLabel:
    case SV_OpFunction:
    case SV_OpFunctionEnd:
    case SV_OpLoopControlINTEL: return SV_EFFECT_CONTROL;
    case SV_OpFunctionCall:
    case SV_OpFunctionPointerCallINTEL:
    case SV_OpCooperativeMatrixReduceEXT:
    case SV_OpCooperativeMatrixPerElementOpEXT:
    case SV_OpCooperativeMatrixLoadTensorNV: return SV_EFFECT_CALLS;
    case SV_OpGroupAsyncCopy:
    case SV_OpUntypedGroupAsyncCopyKHR:
    case SV_OpRayQueryProceedKHR:
    case SV_OpReportIntersectionKHR: return SV_EFFECT_WRITES;
    case SV_OpPhi:
    case SV_OpFunctionParameter:
    case SV_OpVariable:
    case SV_OpUntypedVariableKHR:
    case SV_OpLoad:
    case SV_OpCooperativeMatrixLoadKHR:
    case SV_OpCooperativeMatrixLoadNV:
    case SV_OpCooperativeVectorLoadNV:
    case SV_OpFragmentFetchAMD:
    case SV_OpFragmentMaskFetchAMD:
    case SV_OpReadClockKHR:
    case SV_OpIsHelperInvocationEXT: return SV_EFFECT_READS;
    case SV_OpSampledImage:
    case SV_OpImage:
    case SV_OpImageTexelPointer:
    case SV_OpUntypedImageTexelPointerEXT:
    case SV_OpRawAccessChainNV:
    case SV_OpBufferPointerEXT:
    case SV_OpArrayLength:
    case SV_OpUntypedArrayLengthKHR:
    case SV_OpGenericPtrMemSemantics:
    case SV_OpPtrEqual:
    case SV_OpPtrNotEqual:
    case SV_OpPtrDiff:
    case SV_OpCooperativeMatrixMulAddNV:
    case SV_OpCooperativeMatrixLengthNV: return SV_EFFECT_PURE;
    default: break;
    }
    if (entry->section != SV_SECTION_FUNCTIONS) return SV_EFFECT_PURE;
    /* What runs and gives no result is there for its effect. */
    if (!(entry->flags & SV_ENTRY_RESULT)) return SV_EFFECT_WRITES;
    const sv_detail_row *detail = &grammar->details[entry - grammar->entries];
    sv_effect effect = look_up(class_effects, sv_string(grammar, detail->class_name));
    if (effect != SV_EFFECT_UNKNOWN) return effect;
    return look_up(family_effects, sv_string(grammar, entry->name));
}

static uint32_t word_or_zero(const uint8_t *words, uint32_t count, uint32_t at) {
    return at < count ? sv_load(words, at) : 0;
}

static bool is_volatile(uint32_t opcode, const uint8_t *words, uint32_t count) {
    switch (opcode) {
    case SV_OpLoad:
        return word_or_zero(words, count, SV_OpLoad_MemoryAccess) & SV_MemoryAccess_Volatile;
    case SV_OpCooperativeMatrixLoadKHR:
        return word_or_zero(words, count, SV_OpCooperativeMatrixLoadKHR_MemoryOperand) &
               SV_MemoryAccess_Volatile;
    case SV_OpCooperativeMatrixLoadNV:
        return word_or_zero(words, count, SV_OpCooperativeMatrixLoadNV_MemoryAccess) &
               SV_MemoryAccess_Volatile;
    case SV_OpCooperativeVectorLoadNV:
        return word_or_zero(words, count, SV_OpCooperativeVectorLoadNV_MemoryAccess) &
               SV_MemoryAccess_Volatile;
    case SV_OpImageRead:
    case SV_OpImageSparseRead:
        return word_or_zero(words, count, SV_OpImageRead_ImageOperands) &
               SV_ImageOperands_VolatileTexel;
    default: return false;
    }
}

sv_effect sv_effect_of(const sv_grammar *grammar, const sv_idmap *imports, const uint8_t *words,
                       uint32_t count) {
    assert(count > 0);
    uint32_t opcode = sv_load(words, 0) & 0xFFFF;
    const sv_entry_row *entry = sv_opcode_entry(grammar, opcode);
    if (entry == NULL) return SV_EFFECT_UNKNOWN;
    if (sv_is_extended(opcode)) {
        uint32_t import = sv_idmap_get(imports, word_or_zero(words, count, SV_OpExtInst_Set));
        return extended_effect(grammar, import,
                               word_or_zero(words, count, SV_OpExtInst_Instruction));
    }
    return is_volatile(opcode, words, count) ? SV_EFFECT_WRITES : opcode_effect(grammar, entry);
}
