#include "work.h"

#include "image_operands.h"
#include "shapes.h"
#include "source_lines.h"

/* GLSL.std.450 and OpenCL.std name these alike, but for case and OpenCL's prefixes. */
static const char *const TRANSCENDENTALS[] = {
    "sin",   "cos",     "tan",         "asin", "acos",  "atan",  "exp", "log",    "pow",   "sqrt",
    "rsqrt", "refract", "inversesqrt", "cbrt", "rootn", "hypot", "erf", "lgamma", "tgamma"};
/* These take a square root of a vector's dot product. Of a scalar they are abs or sign. */
static const char *const MEASURES[] = {"length", "distance", "normalize"};

/* `prefix` is in lower case. */
static bool starts_with(const char *name, const char *prefix) {
    while (*prefix != 0 && (*name | ' ') == (*prefix | ' ')) name++, prefix++;
    return *prefix == 0;
}

/* Locals, inputs and outputs are registers on a GPU, so moving their values is no work. */
static sv_work work_through(const sv_module *module, uint32_t pointer) {
    switch (sv_storage_class(module, sv_value_type(module, pointer))) {
    case SV_StorageClass_Function:
    case SV_StorageClass_Private:
    case SV_StorageClass_Input:
    case SV_StorageClass_Output: return SV_WORK_OTHER;
    default: return SV_WORK_MEMORY;
    }
}

/* An image, a sampler and the like are only named by a load. Their use is the work. */
static bool is_handle(const sv_module *module, uint32_t type_id) {
    uint32_t opcode = sv_definition(module, sv_without_arrays(module, type_id)).opcode;
    return opcode == SV_OpTypeImage || opcode == SV_OpTypeSampler ||
           opcode == SV_OpTypeSampledImage || opcode == SV_OpTypeAccelerationStructureKHR;
}

static bool is_load(uint32_t opcode) {
    return opcode == SV_OpLoad || opcode == SV_OpCooperativeMatrixLoadKHR ||
           opcode == SV_OpCooperativeMatrixLoadNV || opcode == SV_OpCooperativeMatrixLoadTensorNV ||
           opcode == SV_OpCooperativeVectorLoadNV;
}

static bool is_store(uint32_t opcode) {
    return opcode == SV_OpStore || opcode == SV_OpCooperativeMatrixStoreKHR ||
           opcode == SV_OpCooperativeMatrixStoreNV ||
           opcode == SV_OpCooperativeMatrixStoreTensorNV || opcode == SV_OpCooperativeVectorStoreNV;
}

static bool is_access(uint32_t opcode) {
    return is_load(opcode) || is_store(opcode) || opcode == SV_OpCopyMemory ||
           opcode == SV_OpCopyMemorySized;
}

/* Every kind of load has its pointer at the same word, and so has every kind of store. */
static sv_work work_of_access(const sv_module *module, sv_instruction access) {
    if (is_store(access.opcode)) return work_through(module, sv_word(access, SV_OpStore_Pointer));
    if (is_load(access.opcode))
        return is_handle(module, sv_word(access, SV_OpLoad_ResultType))
                   ? SV_WORK_OTHER
                   : work_through(module, sv_word(access, SV_OpLoad_Pointer));
    return work_through(module, sv_word(access, SV_OpCopyMemory_Target)) == SV_WORK_MEMORY
               ? SV_WORK_MEMORY
               : work_through(module, sv_word(access, SV_OpCopyMemory_Source));
}

static sv_work extended_work(const sv_module *module, sv_instruction extended) {
    uint32_t import = sv_idmap_get(&module->imports, sv_word(extended, SV_OpExtInst_Set)),
             set = import & SV_IMPORT_KIND;
    const sv_entry_row *entry =
        set ? sv_find_value(module->grammar, set, sv_word(extended, SV_OpExtInst_Instruction))
            : NULL;
    if (entry == NULL || import & SV_IMPORT_DEBUG) return SV_WORK_OTHER;
    const char *name = sv_string(module->grammar, entry->name);
    if (starts_with(name, "prefetch")) return SV_WORK_MEMORY;
    if (starts_with(name, "vload"))
        return work_through(module, sv_word(extended, SV_OpExtInst_Operand1 + 1));
    if (starts_with(name, "vstore"))
        return work_through(module, sv_word(extended, SV_OpExtInst_Operand1 + 2));
    if (starts_with(name, "half_") || starts_with(name, "native_") || starts_with(name, "fast_"))
        name = strchr(name, '_') + 1;
    for (size_t at = 0; at < SV_COUNT(MEASURES); at++) {
        if (!starts_with(name, MEASURES[at])) continue;
        uint32_t type_id = sv_value_type(module, sv_word(extended, SV_OpExtInst_Operand1));
        if (sv_is_vector(sv_definition(module, type_id).opcode)) return SV_WORK_TRANSCENDENTAL;
    }
    for (size_t at = 0; at < SV_COUNT(TRANSCENDENTALS); at++)
        if (starts_with(name, TRANSCENDENTALS[at])) return SV_WORK_TRANSCENDENTAL;
    return SV_WORK_ARITHMETIC;
}

static sv_work work_of_class(const char *name) {
    static const char *const COMPUTING[] = {
        "Arithmetic", "Bit",         "Conversion", "Relational_and_Logical",
        "Derivative", "Non-Uniform", "Group"};
    for (size_t at = 0; at < SV_COUNT(COMPUTING); at++)
        if (name[0] == COMPUTING[at][0] && strcmp(name, COMPUTING[at]) == 0)
            return SV_WORK_ARITHMETIC;
    return strcmp(name, "Barrier") == 0 ? SV_WORK_CONTROL : SV_WORK_OTHER;
}

sv_work sv_work_of(const sv_module *module, sv_instruction instruction) {
    const sv_grammar *grammar = module->grammar;
    const sv_entry_row *entry = sv_opcode_entry(grammar, instruction.opcode);
    if (sv_is_extended(instruction.opcode)) return extended_work(module, instruction);
    if (entry == NULL || entry->section != SV_SECTION_FUNCTIONS) return SV_WORK_OTHER;
    if (is_access(instruction.opcode)) return work_of_access(module, instruction);
    if (sv_is_atomic(instruction.opcode)) return SV_WORK_MEMORY;
    if (sv_is_terminator(instruction.opcode) || instruction.opcode == SV_OpFunctionCall ||
        instruction.opcode == SV_OpDemoteToHelperInvocation)
        return SV_WORK_CONTROL;
    if (sv_image_words_of(instruction).action != SV_IMAGE_NONE) return SV_WORK_TEXTURE;
    return work_of_class(sv_string(grammar, grammar->details[entry - grammar->entries].class_name));
}

static uint32_t line_of(const sv_module *module, uint32_t mark) {
    if (mark == SV_NONE) return 0;
    sv_instruction marker = sv_instruction_at(module, mark);
    uint64_t line = 0;
    if (marker.opcode == SV_OpLine) return sv_word(marker, SV_OpLine_Line);
    return sv_fixed_integer(module, sv_word(marker, SV_OpExtInst_Operand1 + 1), &line)
               ? (uint32_t)line
               : 0;
}

void sv_fill_work_columns(const sv_module *module, uint8_t *columns) {
    /* Only the class of an access or an extended instruction depends on more than its opcode. */
    uint8_t known[512] = {0}; /* by opcode, its sv_work + 1 */
    sv_find_line_marks(module, columns);
    for (uint32_t number = 0; number < module->count; number++) {
        sv_instruction instruction = sv_instruction_at(module, number);
        bool is_kept = instruction.opcode < sizeof known && instruction.opcode != SV_OpExtInst &&
                       !is_access(instruction.opcode);
        uint32_t work = is_kept && known[instruction.opcode] ? known[instruction.opcode] - 1u
                                                             : sv_work_of(module, instruction);
        if (is_kept) known[instruction.opcode] = (uint8_t)(work + 1);
        sv_store(columns, number, line_of(module, sv_load(columns, number)));
        sv_store(columns, (size_t)module->count + number, work);
    }
}
