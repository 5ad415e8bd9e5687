/* The steps of a reducer. Each dooms some instructions or redirects some branches, and then mends
 * phis and the uses of what is gone. */
#include <stdlib.h>

#include "passes.h"
#include "core/analysis/accesses.h"
#include "core/analysis/availability.h"
#include "core/analysis/image_operands.h"
#include "core/analysis/shapes.h"
#include "core/analysis/source_lines.h"
#include "core/analysis/values/arithmetic.h"
#include "core/edit/notes.h"
#include "core/grammar/effects.h"

enum { MOST_PARTS = 4 };

typedef struct {
    uint32_t uses;
    uint32_t strict_uses; /* those that take a constant, and no OpUndef */
    uint32_t block;       /* for a label: its place among its function's blocks */
    /* The id that takes the place of its result, or zero. For a type, its OpUndef or its ones. */
    uint32_t stand_in;
    bool is_entry; /* for a function: an entry point that stays names it */
} facts;

typedef struct {
    uint32_t only_target; /* the block that it now branches to, or SV_NONE if it is unchanged */
    uint32_t merge, continue_target; /* SV_NONE once its merge instruction is dropped */
    uint32_t predecessors, last_parent;
    bool is_reached, is_named, is_loop_exit; /* a merge instruction names it; its loop is gone */
} block_facts;

typedef struct {
    sv_draft *draft;
    sv_context *context;
    const sv_module *module; /* a copy, which stays as it is */
    sv_declared declared;
    const uint8_t *chosen;
    bool *doomed;
    facts *facts;
    sv_buffer words, pending;
    /* For the visitors of ids. */
    sv_instruction user;
    int use_change;    /* what each of its uses adds to a count */
    bool is_rewritten; /* one of its operands got a stand-in */
    sv_error *error;
    bool failed;
    bool makes_ones; /* in place of OpUndef */
} reducer;

static bool takes_constant(const reducer *self, uint32_t at) {
    const sv_entry_row *entry = sv_opcode_entry(self->module->grammar, self->user.opcode);
    sv_image_words image = sv_image_words_of(self->user);
    return at == image.offset || at == image.offsets || sv_is_variable(self->user.opcode) ||
           (entry != NULL && entry->section <= SV_SECTION_GLOBALS);
}

static void count_use(void *context, uint32_t at, uint32_t id, uint32_t form) {
    reducer *self = context;
    uint32_t number = sv_definition_number(self->module, id), opcode = self->user.opcode;
    bool is_weak = ((sv_is_note(opcode) || sv_is_execution_mode(opcode) ||
                     opcode == SV_OpTypeForwardPointer) &&
                    at == SV_OpDecorate_Target) ||
                   (sv_is_group_application(opcode) && at >= SV_OpGroupDecorate_Targets) ||
                   (opcode == SV_OpEntryPoint && at > SV_OpEntryPoint_Name);
    if (form == SV_FORM_RESULT_ID || number == SV_NONE || is_weak) return;
    self->facts[number].uses += (uint32_t)self->use_change;
    if (takes_constant(self, at)) self->facts[number].strict_uses += (uint32_t)self->use_change;
}

static void count_uses(reducer *self, uint32_t number, int change) {
    self->user = sv_instruction_at(self->module, number);
    self->use_change = change;
    (void)sv_visit_ids(self->module, self->user, count_use, self, NULL);
}

static bool can_be_undefined(const reducer *self, sv_instruction value) {
    uint32_t type = sv_type_of(self->module, value),
             section = sv_opcode_entry(self->module->grammar, value.opcode)->section;
    if (type == 0 || sv_definition(self->module, type).opcode == SV_OpTypeVoid ||
        value.opcode == SV_OpUndef || value.opcode == SV_OpFunction)
        return false;
    return !sv_is_handle_type(self->module, type) &&
           !sv_is_only_for_storage(&self->declared, type) &&
           (section != SV_SECTION_GLOBALS || sv_is_composite_constant(value.opcode) ||
            value.opcode == SV_OpSpecConstantOp);
}

static void doom(reducer *self, uint32_t number) {
    if (!self->doomed[number]) count_uses(self, number, -1);
    self->doomed[number] = true;
}

/* Entry points come before their modes. */
static void remove_orphaned_modes(reducer *self) {
    for (uint32_t number = 0; number < self->module->count; number++) {
        sv_instruction next = sv_instruction_at(self->module, number);
        bool is_entry = next.opcode == SV_OpEntryPoint;
        if (!is_entry && !sv_is_execution_mode(next.opcode)) continue;
        uint32_t function = sv_definition_number(
            self->module,
            sv_word(next, is_entry ? SV_OpEntryPoint_EntryPoint : SV_OpExecutionMode_EntryPoint));
        if (function == SV_NONE) continue;
        if (is_entry) self->facts[function].is_entry |= !self->doomed[number];
        else if (!self->facts[function].is_entry) doom(self, number);
    }
}

/* From the end, so that a user is gone before its operands are looked at. */
static void remove_chosen(reducer *self) {
    const sv_module *module = self->module;
    uint32_t workgroup_size = sv_essential_workgroup_size(module);
    for (uint32_t number = 0; number < module->count; number++) count_uses(self, number, 1);
    for (uint32_t number = module->count, end = number; number-- > 0;) {
        sv_instruction candidate = sv_instruction_at(module, number);
        if (candidate.opcode == SV_OpFunctionEnd) end = number + 1;
        if (!self->chosen[number] || candidate.opcode == SV_OpFunctionParameter ||
            sv_is_vulkan_essential(candidate) || number == workgroup_size)
            continue;
        for (uint32_t inner = number;
             candidate.opcode == SV_OpFunction && self->facts[number].uses == 0 && inner < end;
             inner++)
            doom(self, inner);
        if (sv_effect_of(module->grammar, &module->imports, candidate.bytes, candidate.count) ==
            SV_EFFECT_CONTROL)
            continue;
        if (self->facts[number].uses == 0 ||
            (self->facts[number].strict_uses == 0 && can_be_undefined(self, candidate)))
            doom(self, number);
    }
    remove_orphaned_modes(self);
}

/* A predicate that runs its module can't use an OpUndef, and a zero hides most faults. */
static void make_chosen_one(reducer *self) {
    const sv_module *module = self->module;
    for (uint32_t number = 0; number < module->count; number++) count_uses(self, number, 1);
    for (uint32_t number = module->count; number-- > 0;) {
        sv_instruction value = sv_instruction_at(module, number);
        sv_shape shape = sv_shape_of(module, sv_type_of(module, value));
        if (sv_node_at(self->draft, sv_draft_node_of(self->draft, number))->section <=
            SV_SECTION_GLOBALS)
            break;
        if (self->chosen[number] && sv_is_number(shape.scalar) && shape.rows <= MOST_PARTS &&
            shape.columns <= MOST_PARTS && value.opcode != SV_OpFunctionParameter &&
            self->facts[number].uses > 0 && can_be_undefined(self, value))
            doom(self, number);
    }
}

/* A function's blocks, and what the step makes of them. */
typedef struct {
    sv_blocks list;
    block_facts *facts;
} flow;

static uint32_t label_of(const reducer *self, const flow *function, uint32_t block) {
    return sv_word(sv_instruction_at(self->module, function->list.blocks[block].first),
                   SV_OpLabel_Result);
}

static uint32_t edge_count(const flow *function, uint32_t block) {
    return function->facts[block].only_target != SV_NONE ? 1
                                                         : function->list.blocks[block].edge_count;
}

static uint32_t edge_of(const flow *function, uint32_t block, uint32_t edge) {
    return function->facts[block].only_target != SV_NONE
               ? function->facts[block].only_target
               : function->list.edges[function->list.blocks[block].edges + edge];
}

static void drop_merge(reducer *self, flow *function, uint32_t block) {
    uint32_t before_last = function->list.blocks[block].terminator - 1;
    if (function->facts[block].merge != SV_NONE &&
        sv_is_merge(sv_instruction_at(self->module, before_last).opcode))
        self->doomed[before_last] = true;
    function->facts[block].merge = function->facts[block].continue_target = SV_NONE;
}

/* A loop that runs once leaves where it would go back, and nowhere else. */
static void open_loops(reducer *self, flow *function) {
    uint32_t *exits = sv_reserve(&self->pending, (size_t)function->list.count * 4)
                          ? sv_items(&self->pending)
                          : NULL;
    for (uint32_t at = 0; exits != NULL && at < function->list.count; at++) {
        const sv_block *block = &function->list.blocks[at];
        exits[at] =
            function->facts[at].continue_target != SV_NONE && self->chosen[block->terminator]
                ? function->facts[at].merge
                : SV_NONE;
        if (exits[at] != SV_NONE) {
            function->facts[exits[at]].is_loop_exit = true;
            drop_merge(self, function, at);
        }
        for (uint32_t edge = 0; edge < block->edge_count; edge++) {
            uint32_t target = function->list.edges[block->edges + edge];
            if (target <= at && exits[target] != SV_NONE)
                function->facts[at].only_target = exits[target];
            else if (block->edge_count == 2 && function->facts[at].merge == SV_NONE &&
                     function->facts[target].is_loop_exit &&
                     function->facts[at].only_target == SV_NONE)
                function->facts[at].only_target = function->list.edges[block->edges + 1 - edge];
        }
    }
}

static void redirect(reducer *self, flow *function, sv_reduction how) {
    for (uint32_t at = 0; at < function->list.count; at++) {
        const sv_block *block = &function->list.blocks[at];
        bool is_loop = function->facts[at].continue_target != SV_NONE;
        if (!self->chosen[block->terminator] ||
            (how == SV_REDUCE_SKIP ? function->facts[at].merge == SV_NONE
                                   : is_loop || block->edge_count < 2))
            continue;
        function->facts[at].only_target =
            how == SV_REDUCE_SKIP
                ? function->facts[at].merge
                : edge_of(function, at, how == SV_REDUCE_TAKE_FIRST ? 0 : block->edge_count - 1);
        drop_merge(self, function, at);
    }
    if (how == SV_REDUCE_TAKE_FIRST) open_loops(self, function);
}

static void reach(reducer *self, flow *function, uint32_t block) {
    if (block == SV_NONE || function->facts[block].is_reached) return;
    function->facts[block].is_reached = true;
    sv_push(&self->pending, block);
}

static void find_reached(reducer *self, flow *function) {
    for (reach(self, function, 0); self->pending.size > 0;) {
        uint32_t at = sv_pop(&self->pending);
        const uint32_t named[] = {function->facts[at].merge, function->facts[at].continue_target};
        for (size_t which = 0; which < SV_COUNT(named); which++) {
            reach(self, function, named[which]);
            if (named[which] != SV_NONE) function->facts[named[which]].is_named = true;
        }
        for (uint32_t edge = 0; edge < edge_count(function, at); edge++) {
            block_facts *target = &function->facts[edge_of(function, at, edge)];
            target->predecessors += target->last_parent != at + 1;
            target->last_parent = at + 1;
            reach(self, function, edge_of(function, at, edge));
        }
    }
}

static bool leads_to(const reducer *self, const flow *function, uint32_t parent, uint32_t block) {
    uint32_t at = self->facts[parent].block;
    if (at >= function->list.count || function->list.blocks[at].first != parent ||
        !function->facts[at].is_reached)
        return false;
    return function->facts[at].only_target == SV_NONE || function->facts[at].only_target == block;
}

/* A phi loses the parents that no longer lead to it. One that would need a new value goes. */
static bool mend_phi(reducer *self, const flow *function, uint32_t block, uint32_t number) {
    sv_instruction phi = sv_instruction_at(self->module, number);
    sv_append(&self->words, phi.bytes, (size_t)sv_min(phi.count, SV_OpPhi_Variable) * 4);
    for (uint32_t at = SV_OpPhi_Variable; at + 1 < phi.count; at += 2) {
        uint32_t parent = sv_definition_number(self->module, sv_word(phi, at + 1));
        if (parent != SV_NONE && leads_to(self, function, parent, block))
            sv_append(&self->words, phi.bytes + (size_t)at * 4, 2 * sizeof(uint32_t));
    }
    uint32_t pairs = (sv_length(&self->words) - SV_OpPhi_Variable) / 2;
    self->doomed[number] = pairs == 0 || pairs != function->facts[block].predecessors;
    return sv_draft_rewrite(self->draft, sv_draft_node_of(self->draft, number), &self->words,
                            self->error);
}

static bool rewrite_block(reducer *self, const flow *function, uint32_t at, sv_reduction how) {
    const sv_block *block = &function->list.blocks[at];
    for (uint32_t number = block->first; number < block->end; number++) {
        if (!function->facts[at].is_reached) self->doomed[number] = true;
        else if (sv_instruction_at(self->module, number).opcode == SV_OpPhi)
            SV_TRY(mend_phi(self, function, at, number));
    }
    if (!function->facts[at].is_reached) return true;
    if (function->facts[at].only_target != SV_NONE) {
        sv_append(
            &self->words,
            (uint32_t[]){SV_OpBranch, label_of(self, function, function->facts[at].only_target)},
            2 * sizeof(uint32_t));
        return sv_draft_rewrite(self->draft, sv_draft_node_of(self->draft, block->terminator),
                                &self->words, self->error);
    }
    if (how != SV_REDUCE_JOIN || !self->chosen[block->terminator] ||
        function->facts[at].merge != SV_NONE || block->edge_count != 1 ||
        edge_of(function, at, 0) != at + 1)
        return true;
    const sv_block *next = block + 1;
    if (function->facts[at + 1].predecessors != 1 || function->facts[at + 1].is_named ||
        sv_instruction_at(self->module, next->first + 1).opcode == SV_OpPhi)
        return true;
    self->doomed[block->terminator] = self->doomed[next->first] = true;
    self->facts[next->first].stand_in = self->doomed[block->first]
                                            ? self->facts[block->first].stand_in
                                            : label_of(self, function, at);
    return true;
}

static bool reduce_function(reducer *self, uint32_t first, sv_reduction how) {
    const sv_blocks *blocks = sv_context_blocks(self->context, first, self->error);
    SV_TRY(blocks != NULL);
    flow function = {*blocks, calloc((size_t)blocks->count + 1, sizeof(block_facts))};
    if (function.facts == NULL) return sv_no_memory(self->error);
    for (uint32_t at = 0; at < function.list.count; at++) {
        function.facts[at] = (block_facts){.only_target = SV_NONE,
                                           .merge = blocks->blocks[at].merge,
                                           .continue_target = blocks->blocks[at].continue_target};
        self->facts[function.list.blocks[at].first].block = at;
    }
    if (how != SV_REDUCE_JOIN) redirect(self, &function, how);
    if (function.list.count > 0) find_reached(self, &function);
    bool ok = true;
    for (uint32_t at = 0; ok && at < function.list.count; at++)
        ok = rewrite_block(self, &function, at, how);
    free(function.facts);
    return ok;
}

/* The id of a constant whose other words are these. It is declared unless it is there. */
static uint32_t find_or_declare(reducer *self, uint32_t *words, uint32_t count) {
    enum { TYPE = SV_OpConstant_ResultType, RESULT = SV_OpConstant_Result, REST = RESULT + 1 };
    for (uint32_t number = 0; number < self->module->count; number++) {
        sv_instruction other = sv_instruction_at(self->module, number);
        if (other.opcode == words[0] && other.count == count &&
            sv_word(other, TYPE) == words[TYPE] &&
            memcmp(other.bytes + REST * sizeof *words, words + REST,
                   (count - REST) * sizeof *words) == 0)
            return sv_word(other, RESULT);
    }
    self->failed |= !sv_draft_declare(self->draft, words, count, RESULT, self->error);
    return words[RESULT];
}

/* NOLINTNEXTLINE(misc-no-recursion): a matrix has vectors, and those have numbers. */
static uint32_t ones_of(reducer *self, uint32_t type) {
    sv_instruction declaration = sv_definition(self->module, type);
    uint32_t *known = &self->facts[sv_definition_number(self->module, type)].stand_in;
    uint32_t words[SV_OpConstant_Value + MOST_PARTS] = {SV_OpConstant, type},
                                         count = SV_OpConstant_Value;
    if (*known != 0) return *known;
    if (sv_is_number(declaration.opcode)) {
        sv_number_format format = sv_scalar_format(self->module, type);
        uint64_t bits = format.real ? sv_round_to(format.real, 1) : 1;
        words[count++] = (uint32_t)bits;
        if (format.width > 32) words[count++] = (uint32_t)(bits >> 32);
    } else {
        uint32_t part = ones_of(self, sv_word(declaration, SV_OpTypeVector_ComponentType));
        words[0] = SV_OpConstantComposite;
        while (count - SV_OpConstant_Value < sv_word(declaration, SV_OpTypeVector_ComponentCount))
            words[count++] = part;
    }
    return *known = find_or_declare(self, words, count);
}

static void put_stand_in(void *context, uint32_t at, uint32_t id, uint32_t form) {
    reducer *self = context;
    uint32_t number = form == SV_FORM_ID ? sv_definition_number(self->module, id) : SV_NONE;
    if (number == SV_NONE || !self->doomed[number] || self->failed) return;
    uint32_t type = sv_value_type(self->module, id),
             type_number = sv_definition_number(self->module, type);
    uint32_t *stand_in = &self->facts[type_number == SV_NONE ? number : type_number].stand_in;
    if (self->makes_ones && type_number != SV_NONE) ones_of(self, type);
    if (*stand_in == 0 && type_number != SV_NONE) {
        uint32_t words[] = {SV_OpUndef, type, 0};
        self->failed =
            !sv_draft_declare(self->draft, words, SV_COUNT(words), SV_OpUndef_Result, self->error);
        *stand_in = words[SV_OpUndef_Result];
    }
    if (*stand_in != 0) sv_items(&self->words)[at] = *stand_in;
    self->is_rewritten = true;
}

static bool mend_uses(reducer *self) {
    for (uint32_t number = 0; number < self->module->count; number++) {
        sv_instruction user = sv_instruction_at(self->module, number);
        uint32_t node = sv_draft_node_of(self->draft, number),
                 type = sv_definition_number(self->module, sv_word(user, SV_OpUndef_ResultType));
        uint32_t section = sv_node_at(self->draft, node)->section;
        if (self->doomed[number] || section < SV_SECTION_GLOBALS ||
            user.opcode == SV_OpTypeForwardPointer)
            continue;
        if (user.opcode == SV_OpUndef && section == SV_SECTION_GLOBALS && type != SV_NONE &&
            !self->makes_ones)
            self->facts[type].stand_in = sv_word(user, SV_OpUndef_Result);
        user = sv_draft_instruction(self->draft, node);
        self->pending.size = self->words.size = 0;
        sv_append(&self->pending, user.bytes,
                  (size_t)user.count * 4); /* declaring moves the draft's words */
        sv_append(&self->words, user.bytes, (size_t)user.count * 4);
        if (self->words.failed || self->pending.failed) return sv_no_memory(self->error);
        user.bytes = (const uint8_t *)self->pending.data;
        self->is_rewritten = false;
        (void)sv_visit_ids(self->module, user, put_stand_in, self, NULL);
        SV_TRY(!self->failed && (!self->is_rewritten ||
                                 sv_draft_rewrite(self->draft, node, &self->words, self->error)));
    }
    return true;
}

static bool reduce(reducer *self, sv_reduction how) {
    if (how == SV_REDUCE_REMOVE) remove_chosen(self);
    if (self->makes_ones) make_chosen_one(self);
    bool redirects = how != SV_REDUCE_REMOVE && !self->makes_ones;
    for (uint32_t number = 0; redirects && number < self->module->count; number++)
        if (sv_instruction_at(self->module, number).opcode == SV_OpFunction)
            SV_TRY(reduce_function(self, number, how));
    return mend_uses(self) &&
           sv_draft_sweep(self->draft, self->doomed, self->module->count, self->error);
}

bool sv_draft_reduce(sv_draft *draft, sv_reduction how, const uint8_t *chosen, size_t count,
                     sv_error *error) {
    SV_TRY(sv_draft_flatten(draft, error));
    if (count != draft->writer.module.count || how >= SV_REDUCTIONS)
        return sv_fail(error, SV_BAD_MEANING, 0, "no such reduction");
    sv_snapshot original;
    bool ok = sv_draft_snapshot(draft, &original, error);
    reducer self = {.draft = draft,
                    .context = &original.context,
                    .module = original.module,
                    .chosen = chosen,
                    .makes_ones = how == SV_REDUCE_MAKE_ONE,
                    .error = error,
                    .doomed = calloc(count + 1, sizeof(bool)),
                    .facts = calloc(count + 1, sizeof(facts))};
    ok = ok && ((self.doomed != NULL && self.facts != NULL) || sv_no_memory(error)) &&
         sv_declared_read(&self.declared, self.module, error) && reduce(&self, how);
    sv_declared_free(&self.declared);
    sv_snapshot_free(&original);
    free(self.doomed);
    free(self.facts);
    sv_buffer_free(&self.words);
    sv_buffer_free(&self.pending);
    return ok;
}
