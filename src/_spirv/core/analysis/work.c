#include "work.h"

#include "image_operands.h"
#include "shapes.h"
#include "source_lines.h"

/* GLSL.std.450 and OpenCL.std name these alike, but for case and OpenCL's prefixes. */
static const char *const TRANSCENDENTALS[] = {
    "sin",  "cos",   "tan",         "asin", "acos",  "atan",  "exp", "log",    "pow",
    "sqrt", "rsqrt", "inversesqrt", "cbrt", "rootn", "hypot", "erf", "lgamma", "tgamma"};

/* `prefix` is in lower case. */
static bool starts_with(const char *name, const char *prefix) {
    while (*prefix != 0 && (*name | ' ') == (*prefix | ' ')) name++, prefix++;
    return *prefix == 0;
}

static sv_work extended_work(const sv_module *module, sv_instruction extended) {
    uint32_t import = sv_idmap_get(&module->imports, sv_word(extended, SV_OpExtInst_Set)),
             set = import & SV_IMPORT_KIND;
    const sv_entry_row *entry =
        set ? sv_find_value(module->grammar, set, sv_word(extended, SV_OpExtInst_Instruction))
            : NULL;
    if (entry == NULL || import & SV_IMPORT_DEBUG) return SV_WORK_OTHER;
    const char *name = sv_string(module->grammar, entry->name);
    if (starts_with(name, "vload") || starts_with(name, "vstore") || starts_with(name, "prefetch"))
        return SV_WORK_MEMORY;
    if (starts_with(name, "half_") || starts_with(name, "native_")) name = strchr(name, '_') + 1;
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
    if (instruction.opcode == SV_OpLoad || instruction.opcode == SV_OpStore ||
        instruction.opcode == SV_OpCopyMemory || instruction.opcode == SV_OpCopyMemorySized ||
        sv_is_atomic(instruction.opcode))
        return SV_WORK_MEMORY;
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
    /* Only an extended instruction's class depends on more than its opcode. */
    uint8_t known[512] = {0}; /* by opcode, its sv_work + 1 */
    sv_find_line_marks(module, columns);
    for (uint32_t number = 0; number < module->count; number++) {
        sv_instruction instruction = sv_instruction_at(module, number);
        bool is_kept = instruction.opcode < sizeof known && instruction.opcode != SV_OpExtInst;
        uint32_t work = is_kept && known[instruction.opcode] ? known[instruction.opcode] - 1u
                                                             : sv_work_of(module, instruction);
        if (is_kept) known[instruction.opcode] = (uint8_t)(work + 1);
        sv_store(columns, number, line_of(module, sv_load(columns, number)));
        sv_store(columns, (size_t)module->count + number, work);
    }
}
