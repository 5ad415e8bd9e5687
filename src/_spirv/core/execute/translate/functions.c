/* Functions, their blocks and their calls. */
#include "translator.h"

#include "core/analysis/accesses.h"
#include "core/analysis/block_order.h"
#include "core/analysis/work.h"
#include "core/binary/walker.h"

#define MAX_CALL_DEPTH 128u
#define MAX_TRACED_SCALARS 64u
#define ESCAPES SV_NONE

/* One call of a function. Labels number the program's blocks before those are placed. */
typedef struct {
    sv_block_order order;
    uint32_t first_label, return_label;
    uint32_t place; /* of the block in hand */
    /* An id that a loop defines to that loop's end + 1, or to ESCAPES if it is used after that. */
    sv_idmap loop_of;
    sv_idmap arrivals; /* a phi to the index + 1 of the value that its predecessors write */
    sv_scalars result;
    uint32_t returns;
} frame;

static sv_label *label_at(const sv_translator *self, uint32_t label) {
    return &SV_ROWS(sv_label, &self->labels)[label];
}

uint32_t sv_new_labels(sv_translator *self, uint32_t count) {
    uint32_t first = SV_ROW_COUNT(sv_label, &self->labels);
    for (uint32_t at = 0; at < count; at++)
        sv_append(&self->labels, &(sv_label){.block = SV_NONE}, sizeof(sv_label));
    self->failed |= self->labels.failed && !sv_no_memory(self->error);
    return first;
}

static void start_epoch(sv_translator *self) {
    self->epoch++;
    self->first_step_of_epoch = SV_ROW_COUNT(sv_step, &self->program->steps);
}

/* Takes the last block's jump back, if it leads to a label, so that the block goes on there. */
static bool takes_jump_back(sv_translator *self) {
    sv_program *program = self->program;
    uint32_t last = sv_block_count(program) - 1;
    SV_TRY(last != SV_SETUP_BLOCK && sv_last_step(program, last)->kind == SV_STEP_JUMP);
    program->steps.size -= sizeof(sv_step);
    program->targets.size -= sizeof(sv_target);
    return true;
}

void sv_place_label(sv_translator *self, uint32_t label, uint32_t first_number) {
    if (!sv_goes_on(self)) return;
    sv_program *program = self->program;
    sv_label *placed = label_at(self, label);
    /* What variables hold is still known if the only way here is from the block before. */
    bool follows = placed->jumps == 1 && placed->last_source + 1 == sv_block_count(program) &&
                   !placed->heads_loop;
    if (!follows) start_epoch(self);
    if (!follows || !takes_jump_back(self)) {
        placed->block = sv_block_count(program);
        sv_program_block block = {.first_step = SV_ROW_COUNT(sv_step, &program->steps)};
        sv_append(&program->blocks, &block, sizeof block);
    }
    sv_stretch stretch = {sv_block_count(program) - 1, first_number, first_number, 0};
    sv_append(&program->stretches, &stretch, sizeof stretch);
}

static void add_target(sv_translator *self, uint64_t value, uint32_t label) {
    if (!sv_goes_on(self)) return;
    label_at(self, label)->jumps++;
    label_at(self, label)->last_source = sv_block_count(self->program) - 1;
    sv_append(&self->program->targets, &(sv_target){value, label}, sizeof(sv_target));
}

static uint32_t target_count(const sv_translator *self) {
    return SV_ROW_COUNT(sv_target, &self->program->targets);
}

static sv_stretch *last_stretch(const sv_translator *self) {
    const sv_buffer *stretches = &self->program->stretches;
    return SV_ROWS(sv_stretch, stretches) + SV_ROW_COUNT(sv_stretch, stretches) - 1;
}

void sv_end_block(sv_translator *self, sv_step last, sv_scalar operand, uint32_t end_number) {
    if (!sv_goes_on(self)) return;
    sv_emit(self, last, NULL, 0, (const uint32_t[]){operand.low, operand.high},
            SV_STEP_FACTS[last.kind].operands);
    sv_stretch *stretch = last_stretch(self);
    if (stretch->first_number != SV_NONE) stretch->end_number = end_number;
    sv_program_block *blocks = SV_ROWS(sv_program_block, &self->program->blocks);
    blocks[stretch->block].instruction_count += stretch->end_number - stretch->first_number;
    const sv_program *program = self->program;
    if (!program->recipe.checks || program->recipe.stage != SV_ExecutionModel_Fragment) return;
    for (uint32_t number = stretch->first_number; number < stretch->end_number; number++)
        blocks[stretch->block].cost +=
            sv_work_of(program->module, sv_instruction_at(program->module, number)) !=
            SV_WORK_OTHER;
}

void sv_jump(sv_translator *self, uint32_t label, uint32_t end_number) {
    sv_step jump = {.kind = SV_STEP_JUMP, .targets = {target_count(self), 1}};
    add_target(self, 0, label);
    sv_end_block(self, jump, sv_narrow(SV_ZERO), end_number);
}

static const sv_block *block_in_hand(const frame *call) {
    return &call->order.function.blocks[call->order.blocks[call->place]];
}

static void note_use(void *context, uint32_t at, uint32_t id, uint32_t form) {
    (void)at;
    frame *call = context;
    uint32_t end = sv_idmap_get(&call->loop_of, id);
    if (form == SV_FORM_ID && end != 0 && call->place >= end)
        sv_idmap_set(&call->loop_of, id, ESCAPES);
}

/* Lanes that leave a loop early need such values kept from the later iterations of other lanes. */
static void find_escapes(sv_translator *self, frame *call) {
    const sv_block_order *order = &call->order;
    bool has_loops = false;
    for (call->place = 0; call->place < order->count; call->place++) {
        uint32_t end = order->loop_ends[call->place];
        has_loops |= end != SV_NONE;
        for (uint32_t number = block_in_hand(call)->first + 1;
             end != SV_NONE && number < block_in_hand(call)->end; number++) {
            sv_instruction instruction = sv_instruction_at(self->module, number);
            if (sv_type_of(self->module, instruction) != 0)
                sv_idmap_set(&call->loop_of, sv_word(instruction, SV_OpUndef_Result), end + 1);
        }
    }
    for (uint32_t place = 0; has_loops && place < order->count; place++) {
        const sv_block *block = &order->function.blocks[order->blocks[place]];
        for (uint32_t number = block->first; number < block->end; number++) {
            sv_instruction instruction = sv_instruction_at(self->module, number);
            /* A loop's phi is read at the end of that loop, and any other before its instruction
             * block. */
            call->place = instruction.opcode == SV_OpPhi && block->continue_target != SV_NONE &&
                                  order->loop_ends[place] != SV_NONE
                              ? order->loop_ends[place]
                              : place;
            (void)sv_visit_ids(self->module, instruction, note_use, call, NULL);
        }
    }
    self->failed |= call->loop_of.failed && !sv_no_memory(self->error);
}

static uint32_t kept_register(sv_translator *self, uint32_t index) {
    if (sv_register_at(self, index)->is_steady) return index;
    uint32_t kept = sv_new_register(self, true);
    sv_move(self, sv_narrow(kept), sv_narrow(index));
    return kept;
}

static void keep_for_later(sv_translator *self, uint32_t id) {
    sv_scalars value = sv_value_of(self, id);
    uint32_t first = sv_begin_value(self);
    for (uint32_t at = 0; at < value.count; at++) {
        sv_scalar scalar = sv_scalar_at(self, value, at);
        scalar.low = kept_register(self, scalar.low);
        scalar.high = kept_register(self, scalar.high);
        sv_add_scalar(self, scalar);
    }
    value.first = first;
    value.count = sv_end_value(self, first).count;
    sv_define(self, id, value);
}

static sv_scalars arrival_of(sv_translator *self, frame *call, sv_instruction phi) {
    uint32_t id = sv_word(phi, SV_OpPhi_Result), index = sv_idmap_get(&call->arrivals, id);
    if (index != 0) return SV_ROWS(sv_scalars, &self->values)[index - 1];
    sv_scalars arrival = sv_new_variables(self, sv_type_of(self->module, phi));
    sv_append(&self->values, &arrival, sizeof arrival);
    if (!self->values.failed)
        sv_idmap_set(&call->arrivals, id, SV_ROW_COUNT(sv_scalars, &self->values));
    self->failed |= call->arrivals.failed && !sv_no_memory(self->error);
    return arrival;
}

static void copy_result(sv_translator *self, sv_scalars from) {
    uint32_t first = sv_begin_value(self);
    for (uint32_t at = 0; at < from.count; at++)
        sv_add_scalar(self, sv_copy(self, sv_scalar_at(self, from, at)));
    sv_define_result(self, first);
}

/* Writes what a block's phis get from the block in hand. It does no harm in lanes that go
 * elsewhere, since the block that they then come from writes again. */
static void prepare_phis(sv_translator *self, frame *call, uint32_t target) {
    const sv_block *block = &call->order.function.blocks[target];
    uint32_t from =
        sv_word(sv_instruction_at(self->module, block_in_hand(call)->first), SV_OpLabel_Result);
    for (uint32_t number = block->first + 1; number < block->end && sv_goes_on(self); number++) {
        sv_instruction phi = sv_instruction_at(self->module, number);
        if (phi.opcode != SV_OpPhi && !sv_is_line(phi.opcode) && !sv_is_extended(phi.opcode)) break;
        self->work += phi.count / 8;
        for (uint32_t at = SV_OpPhi_Variable; phi.opcode == SV_OpPhi && at < phi.count; at += 2) {
            if (sv_word(phi, at + 1) != from) continue;
            sv_scalars value = sv_value_of(self, sv_word(phi, at));
            sv_move_all(self, arrival_of(self, call, phi), value);
        }
    }
}

/* The value for which the instruction in hand takes an edge. Only a switch's cases have one. */
static uint64_t case_value(sv_translator *self, uint32_t edge) {
    if (self->instruction.opcode != SV_OpSwitch || edge == 0) return 0;
    uint32_t width = sv_format_of(self, sv_operand_type(self, SV_OpSwitch_Selector)).width;
    uint32_t words = width > 32 ? 2 : 1;
    return sv_number_bits(self->instruction, SV_OpSwitch_Target + (edge - 1) * (words + 1), words) &
           sv_low_bits(width);
}

/* The edge that all lanes take, or SV_NONE if that isn't known yet. */
static uint32_t taken_edge(sv_translator *self, sv_scalar choice, uint32_t edge_count) {
    uint64_t bits;
    if (!sv_constant_bits(self, choice, &bits)) return SV_NONE;
    switch (self->instruction.opcode) {
    case SV_OpBranchConditional: return bits ? 0 : 1;
    case SV_OpSwitch:
        for (uint32_t edge = 1; edge < edge_count; edge++)
            if (case_value(self, edge) == bits) return edge;
        return 0;
    default: return 0;
    }
}

static void add_edge(sv_translator *self, frame *call, uint32_t edge) {
    uint32_t target = call->order.function.edges[block_in_hand(call)->edges + edge];
    prepare_phis(self, call, target);
    add_target(self, case_value(self, edge), call->first_label + target);
    /* What this iteration stored may not be what a lane that left earlier holds. */
    if (call->order.places[target] <= call->place) start_epoch(self);
}

static void branch(sv_translator *self, frame *call) {
    const sv_block *block = block_in_hand(call);
    uint32_t opcode = self->instruction.opcode;
    if (block->edge_count < (opcode == SV_OpBranchConditional ? 2u : 1u)) {
        sv_refuse_instruction(self);
        return;
    }
    sv_scalar choice =
        opcode == SV_OpBranch ? sv_narrow(SV_ZERO) : sv_operand_scalar(self, SV_OpSwitch_Selector);
    uint32_t taken = taken_edge(self, choice, block->edge_count);
    sv_step last = {.kind = SV_STEP_JUMP, .targets = {target_count(self), 1}};
    if (taken != SV_NONE) {
        add_edge(self, call, taken);
        if (opcode != SV_OpBranch && sv_goes_on(self)) last_stretch(self)->fixed_way = taken + 1;
    } else {
        last.kind = opcode == SV_OpSwitch ? SV_STEP_SWITCH : SV_STEP_BRANCH;
        last.targets.count = block->edge_count;
        for (uint32_t edge = 0; edge < block->edge_count && sv_goes_on(self); edge++)
            add_edge(self, call, edge);
    }
    sv_end_block(self, last, choice, block->end);
}

/* A function's only return, if it is at the end, hands its value over as it is. */
static void return_from(sv_translator *self, frame *call) {
    if (self->instruction.opcode == SV_OpReturnValue) {
        sv_scalars value = sv_operand_value(self, SV_OpReturnValue_Value);
        bool is_last =
            call->place + 1 == call->order.count && call->order.loop_ends[call->place] == SV_NONE;
        if (call->returns++ == 0)
            call->result =
                is_last ? value
                        : sv_new_variables(self, sv_operand_type(self, SV_OpReturnValue_Value));
        if (call->returns > 1 || !is_last) sv_move_all(self, call->result, value);
    }
    sv_jump(self, call->return_label, block_in_hand(call)->end);
}

static void record(sv_translator *self, sv_step_kind kind, uint32_t first_word, uint32_t end_word) {
    sv_buffer words = {0};
    for (uint32_t word = first_word; word < end_word; word++) {
        sv_scalars value = sv_operand_value(self, word);
        for (uint32_t at = 0; at < sv_min(value.count, MAX_TRACED_SCALARS); at++) {
            sv_scalar scalar = sv_scalar_at(self, value, at);
            sv_push(&words, scalar.low);
            sv_push(&words, scalar.high);
        }
    }
    self->failed |= words.failed && !sv_no_memory(self->error);
    sv_emit(self, (sv_step){.kind = kind}, NULL, 0, sv_items(&words), sv_length(&words));
    sv_buffer_free(&words);
}

static void trace(sv_translator *self) {
    uint32_t word = self->instruction.opcode == SV_OpStore
                        ? SV_OpStore_Object
                        : sv_result_word(self->module->grammar, self->instruction);
    bool has_value = word != 0 && sv_idmap_get(&self->value_of, sv_word(self->instruction, word)) &&
                     !sv_is_handle_type(self->module, sv_operand_type(self, word));
    if (self->recipe->traces) record(self, SV_STEP_TRACE, word, word + has_value);
}

/* NOLINTBEGIN(misc-no-recursion): calls are at most MAX_CALL_DEPTH deep. */
static void call_function(sv_translator *self) {
    uint32_t number = self->number;
    sv_instruction call = self->instruction;
    for (uint32_t at = SV_OpFunctionCall_Argument0; at < call.count && sv_goes_on(self); at++) {
        self->work += at / 8;
        sv_define(self, sv_parameter_for(self->module, call, at),
                  sv_value_of(self, sv_word(call, at)));
    }
    uint32_t caller = self->call;
    sv_append(&self->program->calls, &(sv_call){number, caller}, sizeof(sv_call));
    self->call = SV_ROW_COUNT(sv_call, &self->program->calls);
    self->traits = SV_NO_TRAITS;
    sv_scalars result =
        sv_inline_function(self, sv_word(call, SV_OpFunctionCall_Function), number + 1);
    self->call = caller;
    sv_turn_to_instruction(self, number);
    sv_define(self, sv_word(call, SV_OpFunctionCall_Result), result);
}

static bool translate_control(sv_translator *self, frame *call) {
    uint32_t opcode = self->instruction.opcode, end = block_in_hand(call)->end;
    if (sv_is_branch(opcode)) branch(self, call);
    else if (sv_is_return(opcode)) return_from(self, call);
    else if (opcode == SV_OpKill || opcode == SV_OpTerminateInvocation)
        sv_end_block(self, (sv_step){.kind = SV_STEP_DISCARD}, sv_narrow(SV_ZERO), end);
    else if (opcode == SV_OpUnreachable)
        sv_end_block(self, (sv_step){.kind = SV_STEP_UNREACHABLE}, sv_narrow(SV_ZERO), end);
    else return false;
    self->is_final |= self->is_refused; /* some of its edges may be there already */
    return true;
}

static bool translate_other(sv_translator *self) {
    uint32_t result = sv_word(self->instruction, SV_OpUndef_Result);
    switch (self->instruction.opcode) {

    case SV_OpFunctionCall: call_function(self); return true;
    case SV_OpAssumeTrueKHR:
        sv_expect_false(self, SV_CAUSE_ASSUMPTION, 0,
                        sv_apply_words(self, SV_DO_LogicalNot,
                                       sv_operand_scalar(self, SV_OpAssumeTrueKHR_Condition).low,
                                       SV_ZERO));
        return true;
    case SV_OpDemoteToHelperInvocation:
        sv_emit(self, (sv_step){.kind = SV_STEP_DEMOTE}, NULL, 0, NULL, 0);
        sv_update_helper_variable(self);
        return true;
    case SV_OpIsHelperInvocationEXT:
        sv_define(self, result,
                  sv_single(self, sv_narrow(sv_built_in(self, SV_BuiltIn_HelperInvocation, 0))));
        return true;
    case SV_OpExtInst:
        if (!sv_is_of_set(self->module, self->instruction, "NonSemantic.DebugPrintf"))
            return sv_translate_glsl(self);
        record(self, SV_STEP_PRINT, SV_OpExtInst_Operand1 + 1, self->instruction.count);
        return true;
    default: return false;
    }
}

static bool does_nothing(const sv_translator *self) {
    uint32_t opcode = self->instruction.opcode;
    if (sv_is_extended(opcode))
        return sv_idmap_get(&self->module->imports, sv_word(self->instruction, SV_OpExtInst_Set)) &
                   SV_IMPORT_DEBUG &&
               !sv_is_of_set(self->module, self->instruction, "NonSemantic.DebugPrintf");
    return sv_support_of(SV_OPCODES, opcode) == SV_HARMLESS;
}

void sv_translate_plain(sv_translator *self) {
    sv_read_traits(self);
    bool is_done =
        sv_is_supported(SV_OPCODES, self->instruction.opcode) &&
        (sv_translate_matrix(self) || sv_translate_memory(self) || translate_other(self) ||
         sv_translate_image(self) || sv_translate_subgroup(self) || sv_translate_math(self));
    if (!is_done) sv_refuse_instruction(self);
    else if (sv_type_of(self->module, self->instruction) != 0)
        sv_require_filled(self, sv_word(self->instruction, SV_OpUndef_Result));
    sv_apply_traits(self);
}

static void end_with_refusal(sv_translator *self) {
    uint32_t finding = SV_ROW_COUNT(sv_finding, &self->program->refusals) - 1;
    self->is_refused = false;
    sv_end_block(self, (sv_step){.kind = SV_STEP_REFUSE, .refuse.finding = finding},
                 sv_narrow(SV_ZERO), self->number);
}

static void require_definition(void *context, uint32_t at, uint32_t id, uint32_t form) {
    sv_translator *self = context;
    (void)at;
    if (form == SV_FORM_ID && sv_definition_number(self->module, id) == SV_NONE)
        sv_refuse(self, sv_say("nothing that the engine knows defines %%%u", id));
}

/* An unknown instruction may define any id, so the verifier passes over what uses one that seems
 * undefined. A phi's values are taken at the branches that lead to it. */
static bool has_known_operands(sv_translator *self) {
    if (self->instruction.opcode != SV_OpPhi)
        (void)sv_visit_ids(self->module, self->instruction, require_definition, self, NULL);
    return !self->is_refused;
}

static void translate_block(sv_translator *self, frame *call) {
    const sv_block *block = block_in_hand(call);
    uint32_t label = call->first_label + call->order.blocks[call->place];
    label_at(self, label)->heads_loop = block->continue_target != SV_NONE;
    sv_place_label(self, label, block->first);
    for (uint32_t number = block->first + 1; number < block->end && sv_goes_on(self); number++) {
        sv_turn_to_instruction(self, number);
        if (does_nothing(self)) continue;
        if (!has_known_operands(self)) break;
        if (sv_is_terminator(self->instruction.opcode)) trace(self);
        if (translate_control(self, call)) return;
        if (self->instruction.opcode == SV_OpPhi) {
            sv_read_traits(self);
            copy_result(self, arrival_of(self, call, self->instruction));
            sv_apply_traits(self);
        } else {
            sv_translate_plain(self);
        }
        uint32_t result = sv_word(self->instruction, SV_OpUndef_Result);
        if (sv_type_of(self->module, self->instruction) &&
            sv_idmap_get(&call->loop_of, result) == ESCAPES &&
            sv_idmap_get(&self->value_of, result))
            keep_for_later(self, result);
        trace(self);
    }
    sv_refuse(self, sv_say("its block has no terminator that the engine knows"));
    if (!self->is_final) end_with_refusal(self);
}

sv_scalars sv_inline_function(sv_translator *self, uint32_t id, uint32_t next_number) {
    frame call = {0};
    uint32_t first = sv_definition_number(self->module, id);
    if (++self->depth > MAX_CALL_DEPTH)
        sv_refuse_all(self, sv_say("calls are limited to a depth of %u, and can't be recursive",
                                   MAX_CALL_DEPTH));
    if (sv_goes_on(self))
        self->failed = !sv_order_blocks(&call.order, self->recipe->context, first, self->error);
    if (sv_goes_on(self) && call.order.count == 0)
        sv_refuse(self, sv_say("the function %%%u has no body", id));
    if (sv_goes_on(self)) {
        self->work += call.order.function.end - first;
        find_escapes(self, &call);
        call.first_label = sv_new_labels(self, call.order.function.count + 1);
        call.return_label = call.first_label + call.order.function.count;
        sv_jump(self, call.first_label, next_number);
    }
    for (call.place = 0; call.place < call.order.count && sv_goes_on(self); call.place++)
        if (label_at(self, call.first_label + call.order.blocks[call.place])->jumps > 0)
            translate_block(self, &call);
    sv_place_label(self, call.return_label, next_number);
    sv_block_order_free(&call.order);
    sv_idmap_free(&call.loop_of);
    sv_idmap_free(&call.arrivals);
    self->depth--;
    return call.result;
}
/* NOLINTEND(misc-no-recursion) */
