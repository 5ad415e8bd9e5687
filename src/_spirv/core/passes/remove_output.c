/* Takes a variable out of a stage's outputs. */
#include "passes.h"
#include "core/analysis/availability.h"
#include "core/analysis/shapes.h"
#include "core/analysis/source_lines.h"
#include "core/edit/edits.h"
#include "core/edit/notes.h"

typedef struct {
    sv_draft *draft;
    sv_buffer pointers; /* the variable, and the access chains into it */
    sv_buffer stores;   /* nodes */
    bool must_stay;     /* it is read, or debug data tells of it */
    bool is_read;
} finder;

static bool classify_use(finder *self, uint32_t node, uint32_t at, sv_error *error) {
    const sv_module *module = &self->draft->writer.module;
    sv_instruction user = sv_draft_instruction(self->draft, node);
    if (sv_node_at(self->draft, node)->section < SV_SECTION_GLOBALS) return true;
    bool copies = user.opcode == SV_OpCopyMemory;
    if (sv_is_access_chain(user.opcode) || user.opcode == SV_OpCopyObject)
        sv_push(&self->pointers, sv_word(user, SV_OpAccessChain_Result));
    else if ((user.opcode == SV_OpStore || copies) && at == SV_OpStore_Pointer)
        sv_push(&self->stores, node);
    else if (user.opcode == SV_OpLoad || copies || sv_is_extended(user.opcode))
        self->must_stay = true;
    else
        return sv_fail_at(module, user.start, SV_BAD_MEANING, error,
                          "it uses the output in a way that only an output allows");
    self->is_read |= user.opcode == SV_OpLoad || (copies && at != SV_OpStore_Pointer);
    return true;
}

static bool find_uses(finder *self, sv_error *error) {
    sv_buffer uses = {0};
    bool ok = true;
    /* A sound module's pointers form a tree, so there are fewer of them than instructions. */
    for (uint32_t next = 0;
         ok && next < sv_min(sv_length(&self->pointers), sv_node_count(self->draft)); next++) {
        ok = sv_draft_uses(self->draft, sv_items(&self->pointers)[next], SV_SECTION_FUNCTIONS,
                           &uses, error);
        while (ok && uses.size > 0) {
            uint32_t at = sv_pop(&uses), node = sv_pop(&uses);
            ok = classify_use(self, node, at, error);
        }
    }
    sv_buffer_free(&uses);
    return ok && (!(self->pointers.failed || self->stores.failed) || sv_no_memory(error));
}

static bool remove_all(finder *self, sv_error *error) {
    while (self->stores.size > 0) sv_draft_discard(self->draft, sv_pop(&self->stores));
    while (self->pointers.size > 0) {
        uint32_t node = sv_draft_definition(self->draft, sv_pop(&self->pointers));
        if (node != SV_NONE) SV_TRY(sv_remove(self->draft, node, &self->stores, error));
    }
    return true;
}

static bool is_same(void *wanted, uint32_t id) { return id == *(uint32_t *)wanted; }

/* The invocations of these stages can read what each other wrote. */
static bool shares_outputs(sv_instruction entry) {
    uint32_t stage = sv_word(entry, SV_OpEntryPoint_ExecutionModel);
    return stage == SV_ExecutionModel_TessellationControl || stage == SV_ExecutionModel_MeshNV;
}

static bool leave_interface(finder *self, uint32_t variable, sv_error *error) {
    sv_draft *draft = self->draft;
    bool lists_all = sv_lists_all_globals(sv_load(draft->writer.module.bytes, SV_HEADER_VERSION));
    self->stores.size = 0;
    SV_TRY(sv_draft_uses(draft, variable, SV_SECTION_ANNOTATIONS, &self->stores, error));
    const uint32_t *uses = sv_items(&self->stores);
    for (uint32_t at = 0; at < sv_length(&self->stores); at += 2) {
        sv_instruction user = sv_draft_instruction(draft, uses[at]);
        if (user.opcode == SV_OpEntryPoint && self->is_read && shares_outputs(user))
            return sv_fail(error, SV_BAD_MEANING, 0,
                           "the output %%%u is read back, perhaps by another invocation", variable);
    }
    for (uint32_t at = 0; at < sv_length(&self->stores); at += 2) {
        if (sv_node_at(draft, uses[at])->number == SV_NONE) continue;
        uint32_t opcode = sv_draft_instruction(draft, uses[at]).opcode;
        if (sv_is_id_decoration(opcode)) sv_draft_discard(draft, uses[at]);
        else if (sv_is_group_application(opcode) || (opcode == SV_OpEntryPoint && !lists_all))
            SV_TRY(sv_prune_list(draft, uses[at], is_same, &variable, error));
    }
    return true;
}

/* Appends the types that a variable's is made of, and that one, unless `seen` has them. */
static void list_types(const sv_module *module, sv_instruction variable, sv_idmap *seen,
                       sv_buffer *types) {
    sv_buffer pending = {0};
    for (sv_push(&pending, sv_variable_type(module, variable)); pending.size > 0;) {
        uint32_t id = sv_pop(&pending);
        sv_instruction type = sv_definition(module, id);
        if (sv_idmap_get(seen, id) || seen->failed) continue;
        sv_idmap_set(seen, id, 1);
        sv_push(types, id);
        uint32_t parts = type.opcode == SV_OpTypeStruct ? type.count : 1;
        for (uint32_t at = 0; at < parts && sv_part_type(type, at) != 0; at++)
            sv_push(&pending, sv_part_type(type, at));
    }
    types->failed |= pending.failed || seen->failed;
    sv_buffer_free(&pending);
}

/* Vulkan allows these on no type of a private variable. */
static bool is_layout_note(sv_instruction note) {
    if (note.opcode == SV_OpMemberDecorate)
        return sv_word(note, SV_OpMemberDecorate_Decoration) == SV_Decoration_Offset;
    return note.opcode == SV_OpDecorate &&
           sv_word(note, SV_OpDecorate_Decoration) == SV_Decoration_Block;
}

/* Fills a set with the types in the other global variables, but for private ones. */
static bool find_shared_types(sv_draft *draft, uint32_t variable, sv_idmap *shared,
                              sv_error *error) {
    sv_buffer types = {0};
    for (uint32_t node = sv_draft_next(draft, draft->head);
         node != SV_NONE && sv_node_at(draft, node)->section <= SV_SECTION_GLOBALS;
         node = sv_draft_next(draft, node)) {
        sv_instruction other = sv_draft_instruction(draft, node);
        if (other.opcode == SV_OpVariable && sv_word(other, SV_OpVariable_Result) != variable &&
            sv_word(other, SV_OpVariable_StorageClass) != SV_StorageClass_Private)
            list_types(&draft->writer.module, other, shared, &types);
    }
    bool failed = types.failed;
    sv_buffer_free(&types);
    return !failed || sv_no_memory(error);
}

/* Appends the nodes of the decorations that its types must lose to be a private variable's. */
static bool find_layout_notes(sv_draft *draft, uint32_t variable, sv_buffer *notes,
                              sv_error *error) {
    const sv_module *module = &draft->writer.module;
    sv_declared declared;
    sv_idmap seen = {0}, shared = {0};
    sv_buffer types = {0}, uses = {0};
    list_types(module, sv_definition(module, variable), &seen, &types);
    bool ok = sv_declared_read(&declared, module, error) &&
              find_shared_types(draft, variable, &shared, error);
    for (uint32_t at = 0; ok && at < sv_length(&types); at++) {
        uint32_t type = sv_items(&types)[at];
        ok = !sv_is_only_for_storage(&declared, type)
                 ? sv_draft_uses(draft, type, SV_SECTION_ANNOTATIONS, &uses, error)
                 : sv_fail(error, SV_BAD_MEANING, 0,
                           "the output %%%u is read back, and no private variable may hold its "
                           "narrow numbers",
                           variable);
        while (ok && uses.size > 0) {
            (void)sv_pop(&uses);
            uint32_t node = sv_pop(&uses);
            if (!is_layout_note(sv_draft_instruction(draft, node))) continue;
            sv_push(notes, node);
            ok = !sv_idmap_get(&shared, type) ||
                 sv_fail(error, SV_BAD_MEANING, 0,
                         "the output %%%u is read back, and shares its block with another variable",
                         variable);
        }
    }
    ok = ok && (!(types.failed || notes->failed) || sv_no_memory(error));
    sv_declared_free(&declared);
    sv_idmap_free(&seen);
    sv_idmap_free(&shared);
    sv_buffer_free(&types);
    sv_buffer_free(&uses);
    return ok;
}

static bool make_private(finder *self, uint32_t variable, sv_error *error) {
    sv_draft *draft = self->draft;
    const sv_module *module = &draft->writer.module;
    sv_idmap types = {0};
    sv_buffer notes = {0};
    bool ok =
        find_layout_notes(draft, variable, &notes, error) && leave_interface(self, variable, error);
    while (ok && notes.size > 0) sv_draft_discard(draft, sv_pop(&notes));
    sv_buffer_free(&notes);
    for (uint32_t at = 0; ok && at < sv_length(&self->pointers); at++) {
        uint32_t id = sv_items(&self->pointers)[at],
                 pointee = sv_pointee(module, sv_value_type(module, id));
        uint32_t words[] = {SV_OpTypePointer, sv_idmap_get(&types, pointee),
                            SV_StorageClass_Private, pointee};
        if (words[SV_OpTypePointer_Result] == 0)
            ok = sv_draft_declare(draft, words, SV_COUNT(words), SV_OpTypePointer_Result, error);
        sv_idmap_set(&types, pointee, words[SV_OpTypePointer_Result]);
        uint32_t node = sv_draft_definition(draft, id);
        ok = ok && (node == SV_NONE || sv_draft_set_word(draft, node, SV_OpVariable_ResultType,
                                                         words[SV_OpTypePointer_Result], error));
    }
    sv_idmap_free(&types);
    return ok && sv_draft_set_word(draft, sv_draft_definition(draft, variable),
                                   SV_OpVariable_StorageClass, SV_StorageClass_Private, error);
}

bool sv_draft_remove_output(sv_draft *draft, uint32_t variable, sv_error *error) {
    uint32_t node = sv_draft_definition(draft, variable);
    if (node == SV_NONE || sv_draft_instruction(draft, node).opcode != SV_OpVariable)
        return sv_fail(error, SV_BAD_MEANING, 0, "%%%u isn't a variable", variable);
    finder self = {.draft = draft};
    sv_push(&self.pointers, variable);
    bool ok = find_uses(&self, error) &&
              (self.must_stay ? make_private(&self, variable, error) : remove_all(&self, error));
    sv_buffer_free(&self.pointers);
    sv_buffer_free(&self.stores);
    return ok;
}
