#include "source_lines.h"

bool sv_is_shader_debug_info(const sv_module *module, sv_instruction instruction) {
    static const char prefix[] = "NonSemantic.Shader.DebugInfo.";
    size_t length = 0;
    sv_instruction import = sv_definition(module, sv_word(instruction, SV_OpExtInst_Set));
    const char *name = import.opcode == SV_OpExtInstImport
                           ? sv_string_at(import, SV_OpExtInstImport_Name, &length)
                           : NULL;
    return name != NULL && length >= sizeof prefix - 1 &&
           memcmp(name, prefix, sizeof prefix - 1) == 0;
}

void sv_find_line_marks(const sv_module *module, uint8_t *marks) {
    uint32_t mark = SV_NONE;
    bool in_block = false;
    for (uint32_t number = 0; number < module->count; number++) {
        sv_instruction instruction = sv_instruction_at(module, number);
        uint32_t opcode = instruction.opcode,
                 inner =
                     sv_is_extended(opcode) ? sv_word(instruction, SV_OpExtInst_Instruction) : 0;
        if ((inner == SV_NonSemanticShaderDebugInfo100_DebugLine ||
             inner == SV_NonSemanticShaderDebugInfo100_DebugNoLine) &&
            sv_is_shader_debug_info(module, instruction))
            opcode = inner == SV_NonSemanticShaderDebugInfo100_DebugLine ? SV_OpLine : SV_OpNoLine;
        if (opcode == SV_OpLine || opcode == SV_OpNoLine)
            mark = opcode == SV_OpLine ? number : SV_NONE;
        if (opcode == SV_OpLabel || opcode == SV_OpFunctionEnd) {
            /* A mark ends with its block, but one just before a label is for the next. */
            if (in_block && mark != number - 1) mark = SV_NONE;
            in_block = opcode == SV_OpLabel;
        }
        sv_store(marks, number, mark);
    }
}

bool sv_is_debug_data(const sv_module *module, sv_instruction instruction) {
    if (sv_is_line(instruction.opcode)) return true;
    if (instruction.opcode == SV_OpExtInstImport)
        return sv_idmap_get(&module->imports, sv_word(instruction, SV_OpExtInstImport_Result)) &
               SV_IMPORT_DEBUG;
    if (sv_is_extended(instruction.opcode))
        return sv_idmap_get(&module->imports, sv_word(instruction, SV_OpExtInst_Set)) &
               SV_IMPORT_DEBUG;
    const sv_entry_row *entry = sv_opcode_entry(module->grammar, instruction.opcode);
    return entry != NULL && entry->section >= SV_SECTION_SOURCES &&
           entry->section <= SV_SECTION_PROCESSES;
}
