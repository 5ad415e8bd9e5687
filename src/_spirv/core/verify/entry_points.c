/* Entry points: their functions, their interfaces and their execution modes. */
#include "verifier.h"

#include "core/analysis/selection.h"

enum { IS_ENTRY = 1, HAS_ORIGIN = 2, HAS_INPUT_PRIMITIVE = 4, HAS_OUTPUT_PRIMITIVE = 8 };

typedef struct {
    sv_verifier *verifier;
    sv_idmap functions; /* to the bits above */
    sv_idmap listed_by; /* a variable to the number + 1 of the last entry point that lists it */
    sv_idmap names;     /* a hash of a stage and a name to such a number */
    uint32_t variable_count; /* of those that belong in an interface */
    sv_selection selection;
    bool is_unreadable; /* some code in reach is */
} checker;

static void check_mode(checker *self) {
    sv_verifier *verifier = self->verifier;
    uint32_t function = sv_operand_word(verifier, SV_OpExecutionMode_EntryPoint),
             mode = sv_operand_word(verifier, SV_OpExecutionMode_Mode);
    uint32_t bits = sv_idmap_get(&self->functions, function);
    if (bits == 0) {
        sv_report(verifier, "entry points", "%%%u is no entry point's function", function);
        return;
    }
    if (mode == SV_ExecutionMode_OriginUpperLeft || mode == SV_ExecutionMode_OriginLowerLeft)
        bits |= HAS_ORIGIN;
    if (mode >= SV_ExecutionMode_InputPoints && mode <= SV_ExecutionMode_InputTrianglesAdjacency)
        bits |= HAS_INPUT_PRIMITIVE;
    if (mode >= SV_ExecutionMode_OutputPoints && mode <= SV_ExecutionMode_OutputTriangleStrip)
        bits |= HAS_OUTPUT_PRIMITIVE;
    sv_idmap_set(&self->functions, function, bits);
}

static void check_unlisted(checker *self) {
    sv_verifier *verifier = self->verifier;
    sv_error error;
    if (!self->is_unreadable && self->selection.marks == NULL) {
        self->is_unreadable = !sv_selection_init(&self->selection, verifier->context, &error);
        verifier->failed |= self->is_unreadable && error.status == SV_NO_MEMORY;
    }
    if (self->is_unreadable) return;
    sv_selection_clear(&self->selection);
    verifier->failed |= !sv_select(&self->selection, verifier->instruction, &error);
    for (uint32_t at = 0; at < sv_length(&self->selection.roots); at++) {
        uint32_t id = sv_items(&self->selection.roots)[at];
        if (sv_belongs_in_interface(verifier->module, sv_definition(verifier->module, id)) &&
            sv_idmap_get(&self->listed_by, id) != verifier->number + 1)
            sv_report(verifier, "interfaces", "it uses the variable %%%u, but doesn't list it", id);
    }
}

static void check_interface(checker *self) {
    sv_verifier *verifier = self->verifier;
    uint32_t listed = 0;
    bool lists_all = sv_lists_all_globals(verifier->declared.version);
    for (uint32_t at = sv_interface_start(verifier->instruction); at < verifier->instruction.count;
         at++) {
        uint32_t id = sv_operand_word(verifier, at);
        sv_instruction variable = sv_definition(verifier->module, id);
        bool belongs = sv_belongs_in_interface(verifier->module, variable),
             is_repeated = sv_idmap_get(&self->listed_by, id) == verifier->number + 1;
        listed += belongs && !is_repeated;
        if (variable.count != 0 && !belongs)
            sv_report(verifier, "interfaces", "%%%u isn't %s", id,
                      lists_all ? "a global variable"
                                : "an input or an output, as it must be before SPIR-V 1.4");
        else if (is_repeated && lists_all)
            sv_report(verifier, "interfaces", "it lists %%%u twice", id);
        sv_idmap_set(&self->listed_by, id, verifier->number + 1);
    }
    /* Most list every variable, and then their code needn't be traced. */
    if (listed < self->variable_count) check_unlisted(self);
}

static void check_name(checker *self) {
    sv_verifier *verifier = self->verifier;
    uint32_t end = sv_interface_start(verifier->instruction),
             stage = sv_operand_word(verifier, SV_OpEntryPoint_ExecutionModel);
    uint64_t hash = stage;
    for (uint32_t at = SV_OpEntryPoint_Name; at < end; at++)
        hash = sv_mix(hash, sv_operand_word(verifier, at));
    uint32_t earlier = sv_idmap_get(&self->names, (uint32_t)hash);
    sv_idmap_set(&self->names, (uint32_t)hash, verifier->number + 1);
    if (earlier == 0) return;
    sv_instruction other = sv_instruction_at(verifier->module, earlier - 1);
    bool is_same = sv_word(other, SV_OpEntryPoint_ExecutionModel) == stage;
    for (uint32_t at = SV_OpEntryPoint_Name; at < end; at++)
        is_same &= sv_word(other, at) == sv_operand_word(verifier, at);
    if (is_same) sv_report(verifier, "entry points", "another entry point has this stage and name");
}

static void check_entry(checker *self) {
    sv_verifier *verifier = self->verifier;
    uint32_t id = sv_operand_word(verifier, SV_OpEntryPoint_EntryPoint),
             stage = sv_operand_word(verifier, SV_OpEntryPoint_ExecutionModel);
    uint32_t bits = sv_idmap_get(&self->functions, id);
    sv_instruction function = sv_definition(verifier->module, id);
    sv_instruction type =
        sv_definition(verifier->module, sv_word(function, SV_OpFunction_FunctionType));
    if (function.count != 0 && function.opcode != SV_OpFunction)
        sv_report(verifier, "entry points", "%%%u isn't a function", id);
    else if (type.opcode == SV_OpTypeFunction &&
             (sv_opcode_of(verifier, sv_type_of(verifier->module, function)) != SV_OpTypeVoid ||
              (type.count > SV_OpTypeFunction_Parameter0Type && stage != SV_ExecutionModel_Kernel)))
        sv_report(verifier, "entry points",
                  "its function must return nothing, and only a kernel has parameters");
    if (stage == SV_ExecutionModel_Fragment && !(bits & HAS_ORIGIN))
        sv_report(verifier, "entry points",
                  "a fragment shader needs the mode OriginUpperLeft or OriginLowerLeft");
    if (stage == SV_ExecutionModel_Geometry &&
        !(bits & HAS_INPUT_PRIMITIVE && bits & HAS_OUTPUT_PRIMITIVE))
        sv_report(verifier, "entry points",
                  "a geometry shader needs modes for its input and its output primitive");
    check_name(self);
    check_interface(self);
}

static void check_all(checker *self) {
    sv_verifier *verifier = self->verifier;
    const sv_module *module = verifier->module;
    uint32_t last_entry = SV_NONE;
    bool has_other_entry = verifier->has_unknown ||
                           sv_has_capability(verifier, SV_Capability_Linkage) ||
                           sv_has_capability(verifier, SV_Capability_GraphARM) ||
                           sv_has_capability(verifier, SV_Capability_SpecConditionalINTEL);
    for (uint32_t number = 0; number < module->count; number++) {
        uint32_t opcode = sv_opcode_at(verifier, number);
        if (sv_is_variable(opcode)) {
            self->variable_count +=
                sv_belongs_in_interface(module, sv_instruction_at(module, number));
        } else if (opcode == SV_OpEntryPoint) {
            last_entry = number;
            uint32_t id = sv_word(sv_instruction_at(module, number), SV_OpEntryPoint_EntryPoint);
            sv_idmap_set(&self->functions, id, sv_idmap_get(&self->functions, id) | IS_ENTRY);
        } else if (sv_is_execution_mode(opcode) &&
                   !sv_has_capability(verifier, SV_Capability_SpecConditionalINTEL)) {
            sv_turn_to(verifier, number);
            check_mode(self);
        } else if (opcode == SV_OpFunctionCall) {
            sv_turn_to(verifier, number);
            if (sv_idmap_get(&self->functions,
                             sv_operand_word(verifier, SV_OpFunctionCall_Function)))
                sv_report(verifier, "calls", "an entry point's function can't be called");
        }
    }
    verifier->number = SV_NONE;
    if (last_entry == SV_NONE && !has_other_entry)
        sv_report(verifier, "entry points",
                  "the module needs an entry point, or the capability Linkage");
    if (last_entry == SV_NONE) return;
    for (uint32_t number = 0; number <= last_entry; number++) {
        sv_turn_to(verifier, number);
        if (verifier->instruction.opcode == SV_OpEntryPoint) check_entry(self);
    }
}

void sv_check_entry_points(sv_verifier *verifier) {
    checker self = {.verifier = verifier, .is_unreadable = verifier->has_unknown};
    check_all(&self);
    verifier->failed |= self.functions.failed || self.listed_by.failed || self.names.failed;
    sv_idmap_free(&self.functions);
    sv_idmap_free(&self.listed_by);
    sv_idmap_free(&self.names);
    sv_selection_free(&self.selection);
}
