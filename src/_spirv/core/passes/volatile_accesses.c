/* Finds what reads or writes memory that has the Volatile decoration. */
#include <stdlib.h>

#include "passes.h"
#include "core/analysis/accesses.h"
#include "core/analysis/shapes.h"
#include "core/edit/notes.h"

typedef struct {
    sv_draft *draft;
    const sv_module *module;
    bool *accesses;
    /* By word. At an instruction's first: a group has the decoration, a type has a volatile part,
     * or a value leads to volatile memory. At a member's type: the member is volatile. */
    bool *marks;
    sv_buffer pending; /* marked values, whose uses are yet to be seen */
} finder;

static bool is_marked(const finder *self, uint32_t id) {
    sv_instruction definition = sv_definition(self->module, id);
    return definition.count != 0 && self->marks[definition.start];
}

static void mark(finder *self, uint32_t id) {
    sv_instruction definition = sv_definition(self->module, id);
    if (definition.count == 0 || self->marks[definition.start]) return;
    self->marks[definition.start] = true;
    if (sv_is_handle_type(self->module, sv_value_type(self->module, id)))
        sv_push(&self->pending, id);
}

/* The word of a member's type, or zero if there is no such member. */
static size_t member_word(sv_instruction type, uint64_t member) {
    if (type.opcode != SV_OpTypeStruct || sv_part_type(type, member) == 0) return 0;
    return (size_t)type.start + SV_OpTypeStruct_Member0Type + (size_t)member;
}

static void mark_member(finder *self, uint32_t id, uint32_t member) {
    size_t word = member_word(sv_definition(self->module, id), member);
    if (word != 0) self->marks[word] = true;
    mark(self, id);
}

static void apply_group(finder *self, sv_instruction application) {
    for (uint32_t at = SV_OpGroupDecorate_Targets; at < application.count;
         at += sv_target_step(application.opcode)) {
        if (application.opcode == SV_OpGroupDecorate) mark(self, sv_word(application, at));
        else mark_member(self, sv_word(application, at), sv_word(application, at + 1));
    }
}

static bool enters_volatile_member(const finder *self, sv_instruction chain) {
    const sv_module *module = self->module;
    sv_chain_words words = sv_chain_words_of(chain.opcode);
    uint32_t type_id = words.base_type != 0
                           ? sv_word(chain, words.base_type)
                           : sv_pointee(module, sv_value_type(module, sv_word(chain, words.base)));
    for (uint32_t at = words.first_index; at < chain.count && is_marked(self, type_id); at++) {
        sv_instruction type = sv_definition(module, type_id);
        uint64_t index = 0;
        (void)sv_fixed_integer(module, sv_word(chain, at), &index);
        if (self->marks[member_word(type, index)]) return true;
        type_id = sv_part_type(type, index);
    }
    return false;
}

static bool is_volatile_decoration(sv_instruction note) {
    uint32_t at =
        note.opcode == SV_OpDecorate ? SV_OpDecorate_Decoration : SV_OpMemberDecorate_Decoration;
    return (note.opcode == SV_OpDecorate || note.opcode == SV_OpMemberDecorate) &&
           sv_word(note, at) == SV_Decoration_Volatile;
}

/* Decorations come before types, and types before code. */
static void read_instruction(finder *self, uint32_t number) {
    sv_instruction next = sv_instruction_at(self->module, number);
    uint32_t first = sv_word(next, SV_OpDecorate_Target);
    if (is_volatile_decoration(next)) {
        if (next.opcode == SV_OpDecorate) mark(self, first);
        else mark_member(self, first, sv_word(next, SV_OpMemberDecorate_Member));
    } else if (sv_is_group_application(next.opcode)) {
        if (is_marked(self, first)) apply_group(self, next);
    } else if (next.opcode == SV_OpTypeStruct || sv_is_array(next.opcode)) {
        for (uint32_t at = SV_OpTypeStruct_Member0Type; at < next.count; at++)
            if (is_marked(self, sv_word(next, at))) mark(self, first);
    } else if (sv_is_access_chain(next.opcode) || sv_is_untyped_access_chain(next.opcode)) {
        if (enters_volatile_member(self, next)) mark(self, sv_word(next, SV_OpAccessChain_Result));
    } else if (next.opcode == SV_OpLoad) {
        self->accesses[number] = is_marked(self, sv_word(next, SV_OpLoad_ResultType));
    }
}

static bool follow_uses(finder *self, sv_error *error) {
    sv_buffer uses = {0};
    bool ok = true;
    while (ok && self->pending.size > 0) {
        ok = sv_draft_uses(self->draft, sv_pop(&self->pending), SV_SECTION_FUNCTIONS, &uses, error);
        while (ok && uses.size > 0) {
            uint32_t at = sv_pop(&uses);
            const sv_node *user = sv_node_at(self->draft, sv_pop(&uses));
            sv_instruction instruction = sv_instruction_at(self->module, user->number);
            if (user->section != SV_SECTION_FUNCTIONS) continue;
            sv_access access = sv_access_of(self->module, instruction, at);
            /* Debug data may name the memory, but doesn't touch it. */
            self->accesses[user->number] |= access.how != 0 && !sv_is_extended(instruction.opcode);
            mark(self, access.heir);
        }
    }
    sv_buffer_free(&uses);
    return ok && (!self->pending.failed || sv_no_memory(error));
}

bool sv_find_volatile_accesses(sv_draft *draft, bool *accesses, sv_error *error) {
    const sv_module *module = &draft->writer.module;
    uint32_t first = 0;
    while (first < module->count && !is_volatile_decoration(sv_instruction_at(module, first)))
        first++;
    if (first == module->count) return true;
    sv_instruction last = sv_instruction_at(module, module->count - 1);
    finder self = {.draft = draft,
                   .module = module,
                   .accesses = accesses,
                   .marks = calloc((size_t)last.start + last.count, sizeof(bool))};
    if (self.marks == NULL) return sv_no_memory(error);
    for (uint32_t number = first; number < module->count; number++) read_instruction(&self, number);
    bool ok = follow_uses(&self, error);
    free(self.marks);
    sv_buffer_free(&self.pending);
    return ok;
}
