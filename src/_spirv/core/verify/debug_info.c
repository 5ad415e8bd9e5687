/* What lines, imports and the instructions of NonSemantic.Shader.DebugInfo refer to. */
#include "verifier.h"

#include "core/analysis/source_lines.h"

typedef enum { ANYTHING, STRING, NUMBER, DEBUG_INFO } referent;

/* The grammar's names of operands tell what they are. */
static referent referent_of(const char *name) {
    static const struct {
        const char *name;
        referent wanted;
    } OPERANDS[] = {
        {"Name", STRING},           {"File", STRING},
        {"Text", STRING},           {"Linkage Name", STRING},
        {"Line", NUMBER},           {"Column", NUMBER},
        {"Line Start", NUMBER},     {"Line End", NUMBER},
        {"Column Start", NUMBER},   {"Column End", NUMBER},
        {"Flags", NUMBER},          {"Scope Line", NUMBER},
        {"Encoding", NUMBER},       {"Tag", NUMBER},
        {"Version", NUMBER},        {"Language", NUMBER},
        {"Source", DEBUG_INFO},     {"Parent", DEBUG_INFO},
        {"Scope", DEBUG_INFO},      {"Type", DEBUG_INFO},
        {"Base Type", DEBUG_INFO},  {"Local Variable", DEBUG_INFO},
        {"Expression", DEBUG_INFO},
    };
    for (size_t at = 0; at < SV_COUNT(OPERANDS); at++)
        if (name[0] == OPERANDS[at].name[0] && strcmp(name, OPERANDS[at].name) == 0)
            return OPERANDS[at].wanted;
    return ANYTHING;
}

static void expect(sv_verifier *self, uint32_t at, referent wanted) {
    static const char *const NAMES[] = {"", "an OpString", "an integer", "debug information"};
    uint32_t opcode = sv_opcode_of(self, sv_operand_word(self, at));
    bool fits = wanted == STRING ? opcode == SV_OpString
                : wanted == NUMBER
                    ? sv_operand_shape(self, at).opcode == SV_OpTypeInt
                    : wanted == ANYTHING || sv_is_extended(opcode) || opcode == SV_OpTypeVoid;
    if (!fits)
        sv_report(self, "debug data", "%%%u isn't %s", sv_operand_word(self, at), NAMES[wanted]);
}

static void check_extended(sv_verifier *self) {
    uint32_t import = sv_idmap_get(&self->module->imports, sv_operand_word(self, SV_OpExtInst_Set));
    if (!(import & SV_IMPORT_KIND) || !sv_is_shader_debug_info(self->module, self->instruction))
        return;
    const sv_entry_row *entry = sv_find_value(self->grammar, import & SV_IMPORT_KIND,
                                              sv_operand_word(self, SV_OpExtInst_Instruction));
    if (sv_opcode_of(self, sv_result_type(self)) != SV_OpTypeVoid)
        sv_report(self, "debug data", "its result type must be void");
    for (uint32_t which = 0; entry != NULL && which < entry->operand_count; which++) {
        const sv_operand_row *row = &self->grammar->operands[entry->operands + which];
        if (SV_OpExtInst_Operand1 + which >= self->instruction.count ||
            row->quantifier == SV_QUANTIFIER_MANY)
            break;
        expect(self, SV_OpExtInst_Operand1 + which,
               referent_of(sv_string(self->grammar, row->name)));
    }
}

static void check_import(sv_verifier *self) {
    static const char EXTENSION[] = "SPV_KHR_non_semantic_info";
    if (sv_idmap_get(&self->module->imports, sv_operand_word(self, SV_OpExtInstImport_Result)) &
            SV_IMPORT_NON_SEMANTIC &&
        self->declared.version < 0x10600 && !sv_declares_extension(&self->declared, EXTENSION))
        sv_report(self, "extensions", "a non-semantic set needs the extension %s", EXTENSION);
}

bool sv_check_debug_info(sv_verifier *self) {
    if (self->instruction.opcode == SV_OpLine) expect(self, SV_OpLine_File, STRING);
    else if (self->instruction.opcode == SV_OpExtInstImport) check_import(self);
    else if (sv_is_extended(self->instruction.opcode)) check_extended(self);
    else return false;
    return true;
}
