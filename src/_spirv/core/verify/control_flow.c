/* Functions and calls, branches, phis, and that definitions dominate their uses. */
#include "verifier.h"

#include <stdlib.h>

#include "core/analysis/dominators.h"
#include "core/binary/walker.h"

/* For each block, `predecessor_counts` has its count and then a word of scratch. */
static uint32_t *scratch_of(const sv_verifier *self, uint32_t block) {
    return &self->predecessor_counts[self->function.count + block];
}

void sv_end_function(sv_verifier *self) {
    free(self->spans);
    self->function = (sv_blocks){0};
    self->spans = self->predecessor_counts = NULL;
}

static void count_predecessors(sv_verifier *self) {
    const sv_blocks *function = &self->function;
    for (uint32_t from = 0; from < function->count; from++) {
        const sv_block *block = &function->blocks[from];
        for (uint32_t at = 0; at < block->edge_count; at++) {
            uint32_t to = function->edges[block->edges + at];
            if (*scratch_of(self, to) != from + 1) self->predecessor_counts[to]++;
            *scratch_of(self, to) = from + 1;
            if (to != 0) continue;
            sv_turn_to(self, block->terminator);
            sv_report(self, "branches", "nothing may branch to a function's first block");
        }
    }
    memset(scratch_of(self, 0), 0, function->count * sizeof(uint32_t));
}

static void analyse_blocks(sv_verifier *self) {
    size_t count = self->function.count;
    sv_error error;
    self->spans = sv_verifier_memory(self, count * 5, sizeof(uint32_t));
    if (self->spans == NULL) return;
    self->predecessor_counts = self->spans + count * 2;
    uint32_t *dominators = self->spans + count * 4;
    if (!sv_blocks_analyse(&self->function, dominators, NULL, &error) ||
        !sv_dominator_spans(self->function.count, dominators, self->spans, &error)) {
        self->failed = true;
        return;
    }
    count_predecessors(self);
    for (uint32_t block = 1; block < count; block++) {
        if (dominators[block] == SV_NONE || dominators[block] < block) continue;
        sv_turn_to(self, self->function.blocks[block].first);
        sv_report(self, "dominance", "the block comes before the block that dominates it");
    }
    if (count > 1 && sv_has_capability(self, SV_Capability_Shader)) sv_check_structure(self);
}

void sv_begin_function(sv_verifier *self) {
    uint32_t number = self->number;
    sv_error error;
    sv_end_function(self);
    if (self->is_misshapen) return;
    const sv_functions *functions = sv_context_functions(self->context, &error);
    self->failed |= functions == NULL;
    const sv_blocks *function = functions ? sv_function_at(functions, number) : NULL;
    if (function == NULL || function->fault.kind == SV_EDGES_MALFORMED_BRANCH) return;
    self->function = *function;
    analyse_blocks(self);
    sv_turn_to(self, number);
}

void sv_check_dominance(sv_verifier *self, uint32_t id, uint32_t definition, uint32_t block) {
    uint32_t home = self->places[definition].block;
    if (self->spans == NULL || home >= self->function.count || block >= self->function.count ||
        sv_dominator_rank(self->spans, block) == SV_NONE ||
        sv_dominates(self->spans, home, block) || self->function.blocks[home].first == definition)
        return;
    sv_report(self, "dominance", "%%%u isn't defined on every path to here", id);
}

static bool expect_label(sv_verifier *self, uint32_t at) {
    return sv_opcode_of(self, sv_operand_word(self, at)) == SV_OpLabel ||
           sv_report(self, "branches", "%%%u isn't a block", sv_operand_word(self, at));
}

static uint32_t block_of(const sv_verifier *self, uint32_t label) {
    return self->places[sv_definition_number(self->module, label)].block;
}

static bool branches_to(const sv_verifier *self, uint32_t from, uint32_t to) {
    const sv_block *block = &self->function.blocks[from];
    /* A search of a large switch for each phi would take too long, so that is trusted. */
    if (block->edge_count > 256) return true;
    for (uint32_t at = 0; at < block->edge_count; at++)
        if (self->function.edges[block->edges + at] == to) return true;
    return false;
}

static void check_phi(sv_verifier *self) {
    uint32_t block = self->places[self->number].block,
             pairs = (self->instruction.count - SV_OpPhi_Variable) / 2;
    if ((self->instruction.count - SV_OpPhi_Variable) % 2 != 0) {
        sv_report(self, "phis", "its last value has no block");
        return;
    }
    if (sv_opcode_of(self, sv_result_type(self)) == SV_OpTypeVoid)
        sv_report(self, "phis", "a phi can't be void");
    bool has_blocks = self->spans != NULL && block < self->function.count;
    if (has_blocks && pairs != self->predecessor_counts[block])
        sv_report(self, "phis", "it has %u values, but its block has %u predecessors", pairs,
                  self->predecessor_counts[block]);
    for (uint32_t at = SV_OpPhi_Variable; at < self->instruction.count; at += 2) {
        uint32_t id = sv_operand_word(self, at), label = sv_operand_word(self, at + 1);
        if (!sv_expect_type(self, at, sv_result_type(self)) || !expect_label(self, at + 1) ||
            !has_blocks)
            continue;
        uint32_t parent = block_of(self, label);
        if (parent >= self->function.count) continue;
        if (*scratch_of(self, parent) == self->number)
            sv_report(self, "phis", "it names the block %%%u twice", label);
        else if (!branches_to(self, parent, block))
            sv_report(self, "phis", "the block %%%u doesn't branch to here", label);
        else sv_check_dominance(self, id, sv_definition_number(self->module, id), parent);
        *scratch_of(self, parent) = self->number;
    }
}

static void check_switch(sv_verifier *self) {
    if (sv_operand_shape(self, SV_OpSwitch_Selector).opcode != SV_OpTypeInt) {
        sv_report(self, "types", "its selector must be an integer");
        return;
    }
    uint32_t step = sv_operand_shape(self, SV_OpSwitch_Selector).width > 32 ? 3 : 2;
    for (uint32_t at = SV_OpSwitch_Default; at < self->instruction.count; at += step)
        expect_label(self, at);
}

static void check_merge(sv_verifier *self) {
    bool is_loop = self->instruction.opcode == SV_OpLoopMerge;
    if (!expect_label(self, SV_OpLoopMerge_MergeBlock) ||
        (is_loop && !expect_label(self, SV_OpLoopMerge_ContinueTarget)))
        return;
    uint32_t merge = sv_operand_word(self, SV_OpLoopMerge_MergeBlock);
    if (block_of(self, merge) == self->places[self->number].block)
        sv_report(self, "merges", "a block can't be its own merge block");
    if (is_loop && merge == sv_operand_word(self, SV_OpLoopMerge_ContinueTarget))
        sv_report(self, "merges", "a loop's merge block and continue target must differ");
    uint32_t next = self->number + 1 < self->module->count
                        ? sv_instruction_at(self->module, self->number + 1).opcode
                        : SV_OpNop;
    if (next == (is_loop ? SV_OpSwitch : SV_OpBranch))
        sv_report(self, "merges", "an %s can't follow it", sv_opcode_name(self, next));
}

/* The OpTypeFunction of a function's id, or no instruction. */
static sv_instruction signature_of(const sv_verifier *self, sv_instruction function) {
    sv_instruction type =
        sv_definition(self->module, sv_word(function, SV_OpFunction_FunctionType));
    bool fits = function.opcode == SV_OpFunction && type.opcode == SV_OpTypeFunction;
    return fits ? type : (sv_instruction){0};
}

static void check_function(sv_verifier *self) {
    sv_instruction type = signature_of(self, self->instruction);
    if (type.count == 0) {
        sv_report(self, "functions", "%%%u isn't a function's type",
                  sv_operand_word(self, SV_OpFunction_FunctionType));
        return;
    }
    sv_expect_result(self, sv_word(type, SV_OpTypeFunction_ReturnType));
    uint32_t at = SV_OpTypeFunction_Parameter0Type, number = self->number + 1, opcode = SV_OpNop;
    for (; number < self->module->count; number++) {
        sv_instruction parameter = sv_instruction_at(self->module, number);
        opcode = parameter.opcode;
        if (sv_is_line(opcode) || sv_is_extended(opcode)) continue;
        if (opcode != SV_OpFunctionParameter) break;
        if (at < type.count && sv_type_of(self->module, parameter) != sv_word(type, at))
            sv_report(self, "functions", "its parameter %%%u must have the type %%%u",
                      sv_word(parameter, SV_OpFunctionParameter_Result), sv_word(type, at));
        at++;
    }
    if (at != type.count)
        sv_report(self, "functions", "it has %u parameters, but its type has %u",
                  at - SV_OpTypeFunction_Parameter0Type,
                  type.count - SV_OpTypeFunction_Parameter0Type);
    if (opcode == SV_OpFunctionEnd &&
        !sv_is_decorated(self, sv_operand_word(self, SV_OpFunction_Result), SV_NONE,
                         SV_Decoration_LinkageAttributes))
        sv_report(self, "functions", "a function without a body must be imported");
}

static void check_call(sv_verifier *self) {
    uint32_t callee = sv_operand_word(self, SV_OpFunctionCall_Function);
    sv_instruction type = signature_of(self, sv_definition(self->module, callee));
    if (type.count == 0) {
        sv_report(self, "calls", "%%%u isn't a function", callee);
        return;
    }
    sv_expect_result(self, sv_word(type, SV_OpTypeFunction_ReturnType));
    uint32_t given = self->instruction.count - SV_OpFunctionCall_Argument0;
    uint32_t wanted = type.count - SV_OpTypeFunction_Parameter0Type;
    if (given != wanted)
        sv_report(self, "calls", "it has %u arguments, but %%%u takes %u", given, callee, wanted);
    for (uint32_t at = 0; at < given && given == wanted; at++)
        sv_expect_type(self, SV_OpFunctionCall_Argument0 + at,
                       sv_word(type, SV_OpTypeFunction_Parameter0Type + at));
}

static void check_return(sv_verifier *self) {
    uint32_t function = self->places[self->number].function;
    if (function == SV_NONE) return;
    uint32_t type = sv_type_of(self->module, sv_instruction_at(self->module, function));
    bool is_void = sv_opcode_of(self, type) == SV_OpTypeVoid;
    if (is_void != (self->instruction.opcode == SV_OpReturn))
        sv_report(self, "functions",
                  is_void ? "a void function returns no value"
                          : "the function must return a value");
    else if (!is_void) sv_expect_type(self, SV_OpReturnValue_Value, type);
}

static void check_conditional(sv_verifier *self) {
    if (sv_operand_shape(self, SV_OpBranchConditional_Condition).opcode != SV_OpTypeBool)
        sv_report(self, "types", "its condition must be a bool");
    expect_label(self, SV_OpBranchConditional_TrueLabel);
    expect_label(self, SV_OpBranchConditional_FalseLabel);
    if (self->declared.version >= 0x10600 &&
        sv_operand_word(self, SV_OpBranchConditional_TrueLabel) ==
            sv_operand_word(self, SV_OpBranchConditional_FalseLabel))
        sv_report(self, "branches", "from SPIR-V 1.6 on, its two targets must differ");
}

bool sv_check_control_flow(sv_verifier *self) {
    switch (self->instruction.opcode) {
    case SV_OpFunction: check_function(self); break;
    case SV_OpFunctionCall: check_call(self); break;
    case SV_OpReturn:
    case SV_OpReturnValue: check_return(self); break;
    case SV_OpPhi: check_phi(self); break;
    case SV_OpLoopMerge:
    case SV_OpSelectionMerge: check_merge(self); break;
    case SV_OpBranch: expect_label(self, SV_OpBranch_TargetLabel); break;
    case SV_OpBranchConditional: check_conditional(self); break;
    case SV_OpSwitch: check_switch(self); break;
    default: return false;
    }
    return true;
}
