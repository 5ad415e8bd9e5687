#include "edits.h"

#include "notes.h"
#include "core/analysis/shapes.h"
#include "core/analysis/source_lines.h"

static uint32_t opcode_at(const sv_draft *draft, uint32_t node) {
    return node == SV_NONE || sv_node_at(draft, node)->number == SV_NONE
               ? SV_NONE
               : sv_draft_instruction(draft, node).opcode;
}

static uint32_t result_at(const sv_draft *draft, uint32_t node) {
    sv_instruction instruction = sv_draft_instruction(draft, node);
    uint32_t at = sv_result_word(draft->writer.module.grammar, instruction);
    return at ? sv_word(instruction, at) : 0;
}

static bool is_same(void *wanted, uint32_t id) { return id == *(uint32_t *)wanted; }

static bool remove_one(sv_draft *draft, uint32_t node, sv_buffer *others, sv_error *error) {
    uint32_t id = result_at(draft, node), opcode = opcode_at(draft, node);
    sv_buffer uses = {0};
    bool ok = id == 0 || sv_remove_notes(draft, id, error);
    if (ok && (sv_is_variable(opcode) || opcode == SV_OpFunction))
        ok = sv_draft_uses(draft, id, SV_SECTION_EXECUTION_MODES, &uses, error);
    while (ok && uses.size > 0) {
        sv_pop(&uses);
        uint32_t user = sv_pop(&uses), kind = opcode_at(draft, user);
        if (opcode == SV_OpFunction && (kind == SV_OpEntryPoint || sv_is_execution_mode(kind))) {
            sv_draft_discard(draft, user);
            sv_push(others, user);
        } else if (kind == SV_OpEntryPoint) {
            ok = sv_prune_list(draft, user, is_same, &id, error);
        }
    }
    sv_buffer_free(&uses);
    if (ok) sv_draft_discard(draft, node);
    return ok;
}

bool sv_remove(sv_draft *draft, uint32_t node, sv_buffer *others, sv_error *error) {
    bool is_in_function = opcode_at(draft, node) == SV_OpFunction;
    SV_TRY(remove_one(draft, node, others, error));
    while (is_in_function && (node = sv_draft_next(draft, node)) != SV_NONE &&
           opcode_at(draft, node) != SV_OpFunction) {
        is_in_function = opcode_at(draft, node) != SV_OpFunctionEnd;
        sv_push(others, node);
        SV_TRY(remove_one(draft, node, others, error));
    }
    return !others->failed || sv_no_memory(error);
}

/* Whether a use only describes the id, and so stays with it. */
static bool describes(uint32_t opcode, uint32_t at) {
    return (sv_is_note(opcode) && at == SV_OpDecorate_Target) || sv_is_group_application(opcode);
}

typedef struct {
    uint32_t id, seen;
} repeat;

static bool is_repeat(void *context, uint32_t id) {
    repeat *listed = context;
    return id == listed->id && listed->seen++ > 0;
}

/* `uses` ends with those of one node. It takes them off, and gives them the new id. */
static bool replace_in_node(sv_draft *draft, sv_buffer *uses, uint32_t new_id, sv_buffer *changed,
                            sv_error *error) {
    uint32_t node = sv_items(uses)[sv_length(uses) - 2];
    sv_instruction instruction = sv_draft_instruction(draft, node);
    sv_buffer words = {0};
    while (uses->size > 0 && sv_items(uses)[sv_length(uses) - 2] == node) {
        uint32_t at = sv_pop(uses);
        sv_pop(uses);
        if (describes(instruction.opcode, at)) continue;
        if (words.size == 0) sv_append(&words, instruction.bytes, (size_t)instruction.count * 4);
        if (!words.failed) sv_items(&words)[at] = new_id;
    }
    if (words.size == 0 && !words.failed) return true;
    sv_push(changed, node);
    SV_TRY(sv_draft_rewrite(draft, node, &words, error));
    return instruction.opcode != SV_OpEntryPoint ||
           sv_prune_list(draft, node, is_repeat, &(repeat){new_id, 0}, error);
}

bool sv_replace_uses(sv_draft *draft, uint32_t old, uint32_t new_id, sv_buffer *changed,
                     sv_error *error) {
    sv_buffer uses = {0};
    bool ok = sv_draft_uses(draft, old, SV_SECTION_FUNCTIONS, &uses, error);
    while (ok && uses.size > 0) ok = replace_in_node(draft, &uses, new_id, changed, error);
    sv_buffer_free(&uses);
    return ok && (!changed->failed || sv_no_memory(error));
}

/* The nearest node with an opcode, at or before a node and within its function; or SV_NONE. */
static uint32_t search_back(const sv_draft *draft, uint32_t node, uint32_t wanted) {
    while (node != SV_NONE && opcode_at(draft, node) != wanted)
        node = opcode_at(draft, node) == SV_OpFunction ? SV_NONE : sv_draft_previous(draft, node);
    return node;
}

uint32_t sv_body_start(const sv_draft *draft, uint32_t node, bool of_function) {
    if (opcode_at(draft, node) != SV_OpFunction)
        node = search_back(draft, node, of_function ? SV_OpFunction : SV_OpLabel);
    while (node != SV_NONE && opcode_at(draft, node) != SV_OpLabel)
        node = opcode_at(draft, node) == SV_OpFunctionEnd ? SV_NONE : sv_draft_next(draft, node);
    uint32_t last = node;
    while (node != SV_NONE && (node = sv_draft_next(draft, node)) != SV_NONE) {
        sv_instruction instruction = sv_draft_instruction(draft, node);
        if (instruction.opcode == SV_OpPhi || sv_is_variable(instruction.opcode)) last = node;
        else if (!sv_is_debug_data(&draft->writer.module, instruction)) break;
    }
    return last == SV_NONE ? SV_NONE : sv_draft_next(draft, last);
}

static bool move_phi_parents(sv_draft *draft, uint32_t old, uint32_t label, sv_error *error) {
    sv_buffer uses = {0};
    bool ok = sv_draft_uses(draft, old, SV_SECTION_FUNCTIONS, &uses, error);
    while (ok && uses.size > 0) {
        uint32_t at = sv_pop(&uses), node = sv_pop(&uses);
        if (opcode_at(draft, node) == SV_OpPhi)
            ok = sv_draft_set_word(draft, node, at, label, error);
    }
    sv_buffer_free(&uses);
    return ok;
}

bool sv_split_block(sv_draft *draft, uint32_t node, uint32_t *label, sv_error *error) {
    uint32_t start = search_back(draft, node, SV_OpLabel), merge = SV_NONE, at = node;
    if (sv_is_merge(opcode_at(draft, sv_draft_previous(draft, node))) &&
        opcode_at(draft, sv_draft_previous(draft, node)) != SV_OpLoopMerge)
        at = node = sv_draft_previous(draft, node);
    for (; at != SV_NONE && !sv_is_terminator(opcode_at(draft, at));
         at = sv_draft_next(draft, at)) {
        uint32_t opcode = opcode_at(draft, at);
        if (opcode == SV_OpPhi || opcode == SV_OpLabel || sv_is_variable(opcode)) start = SV_NONE;
        if (start == SV_NONE) break;
    }
    if (start == SV_NONE || at == SV_NONE)
        return sv_fail(error, SV_BAD_MEANING, 0,
                       "a block can be split only after its label, its phis and its variables");
    if (opcode_at(draft, sv_draft_previous(draft, at)) == SV_OpLoopMerge)
        merge = sv_draft_previous(draft, at);
    if (merge == node) node = at;
    *label = sv_draft_new_id(draft);
    if (*label == 0)
        return sv_fail(error, SV_BAD_MEANING, 0, "no id is left: renumber the module first");
    uint32_t old = result_at(draft, start);
    /* The way back leads to the first half, so that stays the loop's header. */
    if (merge != SV_NONE) sv_draft_move(draft, merge, node);
    if (merge != SV_NONE &&
        sv_word(sv_draft_instruction(draft, merge), SV_OpLoopMerge_ContinueTarget) == old)
        SV_TRY(sv_draft_set_word(draft, merge, SV_OpLoopMerge_ContinueTarget, *label, error));
    SV_TRY(sv_draft_insert(draft, node, (uint32_t[]){SV_OpBranch, *label}, 2, error));
    SV_TRY(sv_draft_insert(draft, node, (uint32_t[]){SV_OpLabel, *label}, 2, error));
    return move_phi_parents(draft, old, *label, error);
}
