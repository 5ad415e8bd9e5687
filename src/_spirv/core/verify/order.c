/* The order of a module's sections, and the shape of its functions and blocks. */
#include "verifier.h"

#include "core/analysis/source_lines.h"

/* How far a function has come. */
typedef enum { OUTSIDE, PARAMETERS, VARIABLES, PHIS, BODY, BETWEEN_BLOCKS, GRAPH } stage;

typedef struct {
    stage stage;
    sv_place place;
    uint32_t section, memory_models;
    bool has_definition, awaits_branch;
} reader;

static const char *const SECTION_NAMES[] = {"capabilities",
                                            "extensions",
                                            "imports",
                                            "the memory model",
                                            "entry points",
                                            "execution modes",
                                            "source text",
                                            "names",
                                            "processes",
                                            "decorations",
                                            "types, constants and variables",
                                            "functions"};

static void misshapen(sv_verifier *self, const char *cause) {
    self->is_misshapen = true;
    sv_report(self, "blocks", "%s", cause);
}

static uint32_t import_bits(const sv_verifier *self) {
    return sv_is_extended(self->instruction.opcode)
               ? sv_idmap_get(&self->module->imports, sv_operand_word(self, SV_OpExtInst_Set))
               : 0;
}

/* These may stand anywhere from the globals on. */
static bool is_aside(const sv_verifier *self) {
    return sv_is_line(self->instruction.opcode) || (import_bits(self) & SV_IMPORT_DEBUG);
}

static void check_outside(sv_verifier *self, reader *at) {
    uint32_t opcode = self->instruction.opcode, section = self->entry->section;
    if (section == SV_SECTION_FUNCTIONS && opcode >= SV_FIRST_EXTENSION_OPCODE) return;
    if (section == SV_SECTION_FUNCTIONS || opcode == SV_OpNop ||
        (sv_is_extended(opcode) && import_bits(self) && !is_aside(self))) {
        misshapen(self, "it belongs in a function");
        return;
    }
    if (section == SV_SECTION_EITHER)
        section = is_aside(self) ? sv_max(at->section, SV_SECTION_GLOBALS) : SV_SECTION_GLOBALS;
    if (section < at->section && at->section < SV_COUNT(SECTION_NAMES))
        sv_report(self, "sections", "it belongs with %s, which come before %s",
                  SECTION_NAMES[section], SECTION_NAMES[at->section]);
    at->section = sv_max(at->section, section);
    at->memory_models += opcode == SV_OpMemoryModel;
    if (opcode == SV_OpMemoryModel && at->memory_models > 1)
        sv_report(self, "sections", "a module has only one OpMemoryModel");
}

static void check_in_block(sv_verifier *self, reader *at) {
    uint32_t opcode = self->instruction.opcode;
    if (at->awaits_branch && !sv_is_branch(opcode))
        sv_report(self, "merges", "only a branch may follow a merge instruction");
    at->awaits_branch = sv_is_merge(opcode);
    if (is_aside(self)) return;
    if (sv_is_variable(opcode)) {
        if (at->stage != VARIABLES)
            sv_report(self, "blocks", "variables come first in a function's first block");
    } else if (opcode == SV_OpPhi) {
        if (at->stage != PHIS)
            sv_report(self, "phis", "phis come first in a block, and not in a function's first");
    } else {
        at->stage = sv_is_terminator(opcode) ? BETWEEN_BLOCKS : BODY;
    }
}

static void end_function(sv_verifier *self, reader *at) {
    if (at->stage == PARAMETERS && at->has_definition)
        sv_report(self, "sections", "functions without a body come before those with one");
    else if (at->stage != PARAMETERS && at->stage != BETWEEN_BLOCKS)
        misshapen(self, "the function's last block has no terminator");
    at->has_definition |= at->stage != PARAMETERS;
    at->stage = OUTSIDE;
}

static void check_in_function(sv_verifier *self, reader *at) {
    uint32_t opcode = self->instruction.opcode;
    if (opcode == SV_OpFunctionEnd) {
        end_function(self, at);
    } else if (opcode == SV_OpLabel) {
        if (at->stage != PARAMETERS && at->stage != BETWEEN_BLOCKS)
            misshapen(self, "the block before it has no terminator");
        at->stage = ++at->place.block == 0 ? VARIABLES : PHIS;
        at->awaits_branch = false;
    } else if (opcode == SV_OpFunctionParameter) {
        if (at->stage != PARAMETERS) misshapen(self, "parameters come before a function's blocks");
    } else if (self->entry->section < SV_SECTION_FUNCTIONS) {
        sv_report(self, "sections", "it belongs with %s, not in a function",
                  SECTION_NAMES[self->entry->section]);
    } else if (at->stage != PARAMETERS && at->stage != BETWEEN_BLOCKS) {
        check_in_block(self, at);
    } else if (!sv_is_line(opcode) &&
               (!is_aside(self) || import_bits(self) & SV_IMPORT_NON_SEMANTIC)) {
        if (is_aside(self) && sv_is_shader_debug_info(self->module, self->instruction)) return;
        misshapen(self, "it is in no block: a label must come before it");
        at->stage = sv_is_terminator(opcode) ? BETWEEN_BLOCKS : BODY;
    }
}

static void check_instruction(sv_verifier *self, reader *at) {
    uint32_t opcode = self->instruction.opcode;
    if (opcode == SV_OpFunction || opcode == SV_OpGraphARM) {
        if (at->stage != OUTSIDE) misshapen(self, "the function before it has no OpFunctionEnd");
        at->stage = opcode == SV_OpFunction ? PARAMETERS : GRAPH;
        at->place = (sv_place){self->number, SV_NONE};
        at->section = SV_SECTION_FUNCTIONS;
    } else if (at->stage == GRAPH) {
        if (opcode == SV_OpGraphEndARM) at->stage = OUTSIDE;
    } else if (at->stage == OUTSIDE) {
        at->place = (sv_place){SV_NONE, SV_NONE};
        check_outside(self, at);
    } else {
        check_in_function(self, at);
    }
}

static sv_summary summarise(const sv_verifier *self) {
    sv_instruction instruction = self->instruction;
    bool is_value = sv_entry_result_word(self->entry) == SV_OpUndef_Result &&
                    instruction.opcode != SV_OpFunction;
    return (sv_summary){instruction.opcode, is_value ? sv_result_type(self) : 0};
}

void sv_check_order(sv_verifier *self) {
    reader at = {.place = {SV_NONE, SV_NONE}};
    for (uint32_t number = 0; number < self->module->count; number++) {
        sv_turn_to(self, number);
        self->summaries[number + 1] = summarise(self);
        bool ends_block = false;
        if (self->entry != NULL) check_instruction(self, &at);
        else self->has_unknown = true;
        /* An unknown instruction at the end of a block may be its terminator. */
        if (self->entry == NULL && at.place.block != SV_NONE && number + 1 < self->module->count) {
            uint32_t next = sv_instruction_at(self->module, number + 1).opcode;
            ends_block = at.stage != OUTSIDE && (next == SV_OpLabel || next == SV_OpFunctionEnd);
        }
        if (ends_block) at.stage = BETWEEN_BLOCKS;
        self->places[number] = at.place;
    }
    if (at.stage != OUTSIDE) misshapen(self, "the module ends inside a function");
    self->number = SV_NONE;
    if (at.memory_models == 0) sv_report(self, "sections", "the module has no OpMemoryModel");
}
