/* The canonical order. Fingerprints that users store depend on it, so it must never change.
 *
 * Entry points go by stage and name. Functions and globals follow in the order in which those come
 * to need them, and what they don't need goes by a hash of its structure. All other lists go by
 * their words, with each id replaced by its rank in that order. */
#include <stdlib.h>

#include "passes.h"
#include "core/analysis/annotations.h"
#include "core/analysis/shapes.h"
#include "core/analysis/source_lines.h"
#include "core/edit/notes.h"

typedef enum { NEW, OPENED, PLACED } state;

typedef struct {
    uint64_t notes, hash; /* of what describes it; of that and its structure */
    uint32_t rank;
    uint8_t state;
    uint32_t next_note; /* the next decoration with ids of this target, + 1 */
    bool is_operand;
    bool is_forward; /* a pointer type that types may use before its definition */
} facts;

typedef struct {
    uint64_t hash;
    const uint32_t *words;
    uint32_t start, count, number;
} sort_key;

typedef struct {
    sv_draft *draft;
    const sv_module *module;
    facts *facts; /* by instruction */
    uint32_t first_global, first_function, next_rank;
    bool has_unknown, knows_notes, keeps_functions;
    sv_buffer stack, deferred, functions, keys, words, interfaces;
    /* For the instruction in hand. */
    sv_instruction instruction;
    uint32_t function, first_word;
    uint64_t note_hash; /* if it is in the first sections */
} sorter;

static uint32_t section_of(const sorter *self, uint32_t number) {
    return sv_node_at(self->draft, sv_draft_node_of(self->draft, number))->section;
}

static void move_to_end(sorter *self, uint32_t number) {
    sv_draft_move(self->draft, sv_draft_node_of(self->draft, number),
                  sv_section_end(self->draft, section_of(self, number)));
}

static uint32_t opcode_of(const sorter *self, uint32_t number) {
    return number < self->module->count ? sv_instruction_at(self->module, number).opcode : SV_NONE;
}

/* Copies an instruction to the end of `words`, where the visitor replaces its ids. */
static bool copy_words(sorter *self, uint32_t number, sv_id_visitor replace, sv_error *error) {
    self->instruction = sv_instruction_at(self->module, number);
    self->first_word = sv_length(&self->words);
    sv_append(&self->words, self->instruction.bytes, (size_t)self->instruction.count * 4);
    if (self->words.failed) return sv_no_memory(error);
    SV_TRY(sv_visit_ids(self->module, self->instruction, replace, self, error));
    return !self->has_unknown ||
           sv_fail_at(self->module, self->instruction.start, SV_BAD_MEANING, error,
                      "can't sort, because the grammar doesn't say which of its words are ids");
}

static void put_hash(void *context, uint32_t at, uint32_t id, uint32_t form) {
    sorter *self = context;
    uint32_t number = sv_definition_number(self->module, id);
    uint64_t hash = 0;
    self->has_unknown |= form == SV_FORM_UNKNOWN;
    if (number != SV_NONE && form == SV_FORM_ID && self->knows_notes) {
        facts *operand = &self->facts[number];
        operand->is_operand |= self->instruction.opcode != SV_OpTypeForwardPointer &&
                               (self->function != 0 || !sv_is_extended(self->instruction.opcode));
        if (number < self->first_function)
            hash = operand->is_forward ? operand->notes : operand->hash;
        else
            hash =
                opcode_of(self, number) == SV_OpFunction ? operand->notes : number - self->function;
    }
    sv_items(&self->words)[self->first_word + at] = (uint32_t)hash;
}

static void put_rank(void *context, uint32_t at, uint32_t id, uint32_t form) {
    sorter *self = context;
    uint32_t number = form == SV_FORM_ID ? sv_definition_number(self->module, id) : SV_NONE;
    sv_items(&self->words)[self->first_word + at] =
        number == SV_NONE ? 0 : self->facts[number].rank;
}

static bool hash_instruction(sorter *self, uint32_t number, uint64_t *hash, sv_error *error) {
    self->words.size = 0;
    SV_TRY(copy_words(self, number, put_hash, error));
    uint32_t end = self->instruction.opcode == SV_OpEntryPoint
                       ? sv_interface_start(self->instruction)
                       : self->instruction.count;
    for (uint32_t at = 0; at < end; at++) *hash = sv_mix(*hash, sv_items(&self->words)[at]);
    return true;
}

/* What the first sections say of each id adds up, so their order doesn't count. */
static void add_note(void *context, uint32_t at, uint32_t id, uint32_t form) {
    sorter *self = context;
    uint32_t number = sv_definition_number(self->module, id);
    uint32_t place =
        self->instruction.opcode == SV_OpEntryPoint ? sv_min(at, SV_OpEntryPoint_Name) : at;
    if (number != SV_NONE && form == SV_FORM_ID)
        self->facts[number].notes += sv_mix(self->note_hash, place);
}

static bool hash_all(sorter *self, sv_error *error) {
    for (uint32_t number = 0; number < self->first_global; number++) {
        self->note_hash = 0;
        SV_TRY(hash_instruction(self, number, &self->note_hash, error));
        SV_TRY(sv_visit_ids(self->module, self->instruction, add_note, self, error));
    }
    self->knows_notes = true;
    for (uint32_t number = 0, is_inside = false; number < self->module->count; number++) {
        uint32_t opcode = opcode_of(self, number);
        if (number < self->first_global && opcode != SV_OpExtInstImport) continue;
        if (opcode == SV_OpFunction) self->function = number;
        is_inside |= opcode == SV_OpFunction;
        self->keeps_functions |=
            number >= self->first_function && !is_inside && !sv_is_line(opcode);
        uint64_t *hash = &self->facts[is_inside ? self->function : number].hash;
        *hash += self->facts[number].notes;
        SV_TRY(hash_instruction(self, number, hash, error));
        uint32_t pointer =
            opcode == SV_OpTypeForwardPointer
                ? sv_definition_number(
                      self->module, sv_word(self->instruction, SV_OpTypeForwardPointer_PointerType))
                : SV_NONE;
        if (pointer != SV_NONE) self->facts[pointer].is_forward = true;
        is_inside &= opcode != SV_OpFunctionEnd;
    }
    return true;
}

static int compare_keys(const void *left, const void *right) {
    const sort_key *a = left, *b = right;
    if (a->hash != b->hash) return a->hash < b->hash ? -1 : 1;
    for (uint32_t at = 1; at < a->count && at < b->count; at++)
        if (a->words[at] != b->words[at]) return a->words[at] < b->words[at] ? -1 : 1;
    if (a->count != 0 && a->words[0] != b->words[0]) return a->words[0] < b->words[0] ? -1 : 1;
    return (a->number > b->number) - (a->number < b->number);
}

static bool sort_keys(sorter *self, sv_error *error) {
    sort_key *keys = SV_ROWS(sort_key, &self->keys);
    uint32_t count = SV_ROW_COUNT(sort_key, &self->keys);
    for (uint32_t at = 0; at < count; at++)
        keys[at].words = keys[at].count ? sv_items(&self->words) + keys[at].start : NULL;
    if (count > 0) qsort(keys, count, sizeof *keys, compare_keys);
    return !self->keys.failed || sv_no_memory(error);
}

/* Leaves the section's instructions in `keys`. Of the annotations, declarations stay first. */
static bool sort_section(sorter *self, uint32_t section, sv_error *error) {
    self->keys.size = self->words.size = 0;
    for (uint32_t number = 0; number < self->first_global; number++) {
        if (section_of(self, number) != section) continue;
        if (section == SV_SECTION_ANNOTATIONS && !sv_is_note(opcode_of(self, number))) continue;
        SV_TRY(copy_words(self, number, put_rank, error));
        sv_append(&self->keys,
                  &(sort_key){0, NULL, self->first_word, self->instruction.count, number},
                  sizeof(sort_key));
    }
    SV_TRY(sort_keys(self, error));
    sv_instruction last = {0};
    for (uint32_t at = 0; at < SV_ROW_COUNT(sort_key, &self->keys); at++) {
        uint32_t number = SV_ROWS(sort_key, &self->keys)[at].number;
        sv_instruction item = sv_instruction_at(self->module, number);
        bool repeats = item.count == last.count && item.opcode != SV_OpEntryPoint &&
                       last.bytes != NULL &&
                       memcmp(item.bytes, last.bytes, (size_t)item.count * 4) == 0;
        if (repeats) sv_draft_discard(self->draft, sv_draft_node_of(self->draft, number));
        else move_to_end(self, number);
        last = item;
    }
    return true;
}

/* The lines before an instruction, and its continuations, go with it. */
static void place(sorter *self, uint32_t number, uint32_t end) {
    uint32_t first = number, section = section_of(self, number);
    while (first > self->first_global && sv_is_line(opcode_of(self, first - 1))) first--;
    while (sv_is_continuation(opcode_of(self, end))) end++;
    for (uint32_t at = first; at < end; at++) {
        sv_draft_move(self->draft, sv_draft_node_of(self->draft, at),
                      sv_section_end(self->draft, section));
        self->facts[at].state = PLACED;
    }
}

static void require(void *context, uint32_t at, uint32_t id, uint32_t form) {
    (void)at;
    sorter *self = context;
    uint32_t number = form == SV_FORM_ID ? sv_definition_number(self->module, id) : SV_NONE;
    if (number == SV_NONE || number < self->first_global || self->facts[number].state != NEW)
        return;
    bool is_type =
        self->instruction.opcode == SV_OpTypeStruct || sv_is_array(self->instruction.opcode) ||
        sv_is_pointer(self->instruction.opcode) || sv_is_continuation(self->instruction.opcode);
    if (opcode_of(self, number) == SV_OpFunction) {
        self->facts[number].state = OPENED;
        sv_push(&self->functions, number);
    } else if (number < self->first_function && !sv_is_extended(opcode_of(self, number))) {
        sv_push(self->facts[number].is_forward && is_type ? &self->deferred : &self->stack, number);
    }
}

/* A decoration's ids must come before its target, so they count as that one's operands. */
static bool link_notes_with_ids(sorter *self, sv_error *error) {
    self->keys.size = 0;
    for (uint32_t number = 0; number < self->first_global; number++) {
        sv_instruction note = sv_instruction_at(self->module, number);
        uint64_t order = note.opcode == SV_OpDecorateId
                             ? sv_word(note, SV_OpDecorateId_Decoration)
                             : (uint64_t)(sv_word(note, SV_OpMemberDecorateIdEXT_Member) + 1)
                                       << 32 |
                                   sv_word(note, SV_OpMemberDecorateIdEXT_Decoration);
        if (note.opcode == SV_OpDecorateId || note.opcode == SV_OpMemberDecorateIdEXT)
            sv_append(&self->keys, &(sort_key){.hash = order, .number = number}, sizeof(sort_key));
    }
    SV_TRY(sort_keys(self, error));
    for (uint32_t at = 0; at < SV_ROW_COUNT(sort_key, &self->keys); at++) {
        uint32_t number = SV_ROWS(sort_key, &self->keys)[at].number;
        uint32_t target = sv_definition_number(
            self->module, sv_word(sv_instruction_at(self->module, number), SV_OpDecorate_Target));
        if (target == SV_NONE) continue;
        self->facts[number].next_note = self->facts[target].next_note;
        self->facts[target].next_note = number + 1;
    }
    return true;
}

static bool require_operands(sorter *self, uint32_t number, sv_error *error) {
    for (uint32_t note = self->facts[number].next_note; note != 0;
         note = self->facts[note - 1].next_note) {
        self->instruction = sv_instruction_at(self->module, note - 1);
        SV_TRY(sv_visit_ids(self->module, self->instruction, require, self, error));
    }
    do {
        self->instruction = sv_instruction_at(self->module, number);
        SV_TRY(sv_visit_ids(self->module, self->instruction, require, self, error));
        number++;
    } while (number <= self->first_function && sv_is_continuation(opcode_of(self, number)));
    return true;
}

/* Places the globals on the stack, each after its operands. */
static bool place_required(sorter *self, sv_error *error) {
    while (!self->stack.failed && (self->stack.size > 0 || self->deferred.size > 0)) {
        uint32_t number = sv_pop(self->stack.size > 0 ? &self->stack : &self->deferred);
        facts *global = &self->facts[number];
        if (global->state == OPENED) {
            global->rank = ++self->next_rank;
            place(self, number, number + 1);
        } else if (global->state == NEW) {
            global->state = OPENED;
            sv_push(&self->stack, number);
            SV_TRY(require_operands(self, number, error));
        }
    }
    return true;
}

static uint32_t end_of_function(const sorter *self, uint32_t number) {
    for (; number < self->module->count; number++)
        if (opcode_of(self, number) == SV_OpFunctionEnd) return number + 1;
    return number;
}

/* Ranks the functions in the queue from `*next` on, and all that they lead to. */
static bool rank_functions(sorter *self, uint32_t *next, sv_error *error) {
    SV_TRY(place_required(self, error));
    for (; *next < sv_length(&self->functions); ++*next) {
        uint32_t first = sv_items(&self->functions)[*next];
        for (uint32_t number = first, end = end_of_function(self, first); number < end; number++) {
            self->facts[number].rank = ++self->next_rank;
            SV_TRY(require_operands(self, number, error));
            if (self->stack.size > 0) SV_TRY(place_required(self, error));
        }
    }
    return true;
}

static bool is_sortable_global(const sorter *self, uint32_t number) {
    uint32_t opcode = opcode_of(self, number);
    return number < self->first_function && !sv_is_extended(opcode) && !sv_is_line(opcode) &&
           !sv_is_continuation(opcode) && opcode != SV_OpTypeForwardPointer;
}

/* What nothing refers to goes first, and brings its operands with it. */
static bool rank_the_rest(sorter *self, uint32_t *next, sv_error *error) {
    self->keys.size = 0;
    for (uint32_t number = self->first_global; number < self->module->count; number++)
        if (self->facts[number].state == NEW &&
            (is_sortable_global(self, number) || opcode_of(self, number) == SV_OpFunction))
            sv_append(&self->keys,
                      &(sort_key){.hash = self->facts[number].hash >> 1 |
                                          (uint64_t)self->facts[number].is_operand << 63,
                                  .number = number},
                      sizeof(sort_key));
    SV_TRY(sort_keys(self, error));
    for (uint32_t at = 0; at < SV_ROW_COUNT(sort_key, &self->keys); at++) {
        uint32_t number = SV_ROWS(sort_key, &self->keys)[at].number;
        if (self->facts[number].state != NEW) continue;
        sv_push(number < self->first_function ? &self->stack : &self->functions, number);
        if (number >= self->first_function) self->facts[number].state = OPENED;
        SV_TRY(rank_functions(self, next, error));
    }
    return true;
}

/* Forward declarations go first, debug information last, and functions without a body before those
 * with one. */
static bool place_the_rest(sorter *self, sv_error *error) {
    self->keys.size = self->words.size = 0;
    for (uint32_t number = self->first_global; number < self->first_function; number++) {
        if (sv_is_extended(opcode_of(self, number))) {
            place(self, number, number + 1);
            self->facts[number].rank = ++self->next_rank;
        }
        if (opcode_of(self, number) != SV_OpTypeForwardPointer) continue;
        SV_TRY(copy_words(self, number, put_rank, error));
        sv_append(&self->keys,
                  &(sort_key){0, NULL, self->first_word, self->instruction.count, number},
                  sizeof(sort_key));
    }
    SV_TRY(sort_keys(self, error));
    for (uint32_t at = SV_ROW_COUNT(sort_key, &self->keys); at-- > 0;) {
        uint32_t node = sv_draft_node_of(self->draft, SV_ROWS(sort_key, &self->keys)[at].number),
                 first =
                     sv_node_at(self->draft, sv_section_end(self->draft, SV_SECTION_ANNOTATIONS))
                         ->next;
        if (node != first) sv_draft_move(self->draft, node, first);
    }
    for (uint32_t number = self->first_global; number < self->first_function; number++)
        if (sv_is_line(opcode_of(self, number)) && self->facts[number].state == NEW &&
            (self->keeps_functions || self->first_function == self->module->count))
            move_to_end(self, number);
    for (int wants_body = 0; wants_body < 2 && !self->keeps_functions; wants_body++) {
        for (uint32_t at = 0; at < sv_length(&self->functions); at++) {
            uint32_t first = sv_items(&self->functions)[at], end = end_of_function(self, first),
                     before_end = opcode_of(self, end - 2);
            if ((before_end != SV_OpFunction && before_end != SV_OpFunctionParameter) == wants_body)
                place(self, first, end);
        }
    }
    return true;
}

static bool sort_interfaces(sorter *self, sv_error *error) {
    for (uint32_t number = 0; number < self->first_global; number++) {
        sv_instruction entry = sv_instruction_at(self->module, number);
        if (entry.opcode != SV_OpEntryPoint) continue;
        self->keys.size = 0;
        for (uint32_t at = sv_interface_start(entry); at < entry.count; at++) {
            uint32_t variable = sv_definition_number(self->module, sv_word(entry, at));
            sv_append(&self->keys,
                      &(sort_key){
                          .hash = variable < self->first_function ? self->facts[variable].rank : 0,
                          .number = sv_word(entry, at)},
                      sizeof(sort_key));
        }
        SV_TRY(sort_keys(self, error));
        sv_append(&self->interfaces, entry.bytes, (size_t)sv_interface_start(entry) * 4);
        for (uint32_t at = 0; at < SV_ROW_COUNT(sort_key, &self->keys); at++)
            sv_push(&self->interfaces, SV_ROWS(sort_key, &self->keys)[at].number);
        SV_TRY(sv_draft_rewrite(self->draft, sv_draft_node_of(self->draft, number),
                                &self->interfaces, error));
    }
    return true;
}

static bool sort(sorter *self, sv_error *error) {
    static const uint32_t LISTS[] = {SV_SECTION_CAPABILITIES, SV_SECTION_EXTENSIONS,
                                     SV_SECTION_IMPORTS,      SV_SECTION_EXECUTION_MODES,
                                     SV_SECTION_NAMES,        SV_SECTION_ANNOTATIONS};
    uint32_t count = self->module->count, next = 0;
    while (self->first_global < count && section_of(self, self->first_global) < SV_SECTION_GLOBALS)
        self->first_global++;
    for (self->first_function = self->first_global;
         self->first_function < count &&
         section_of(self, self->first_function) == SV_SECTION_GLOBALS;)
        self->first_function++;
    SV_TRY(hash_all(self, error) && link_notes_with_ids(self, error));
    SV_TRY(sort_section(self, SV_SECTION_ENTRY_POINTS, error));
    for (uint32_t at = 0; at < SV_ROW_COUNT(sort_key, &self->keys); at++) {
        self->instruction =
            sv_instruction_at(self->module, SV_ROWS(sort_key, &self->keys)[at].number);
        require(self, 0, sv_word(self->instruction, SV_OpEntryPoint_EntryPoint), SV_FORM_ID);
    }
    SV_TRY(rank_functions(self, &next, error));
    SV_TRY(rank_the_rest(self, &next, error));
    SV_TRY(place_the_rest(self, error));
    for (uint32_t number = 0; number < self->first_global; number++)
        self->facts[number].rank = (uint32_t)self->facts[number].hash | 1u << 31;
    for (size_t at = 0; at < SV_COUNT(LISTS); at++) SV_TRY(sort_section(self, LISTS[at], error));
    if (self->stack.failed || self->deferred.failed || self->functions.failed)
        return sv_no_memory(error);
    return sort_interfaces(self, error);
}

/* A group is only a way to write decorations. Building the index refuses groups that are too large.
 */
static bool dissolve_groups(sv_draft *draft, sv_error *error) {
    const sv_module *module = &draft->writer.module;
    uint32_t count = 0;
    for (uint32_t number = 0;
         number < module->count && sv_instruction_at(module, number).opcode != SV_OpFunction;
         number++)
        if (sv_instruction_at(module, number).opcode == SV_OpDecorationGroup) count = module->count;
    if (count == 0) return true;
    sv_annotations annotations = {0};
    bool *doomed = calloc(count, sizeof *doomed);
    bool ok =
        doomed == NULL ? sv_no_memory(error) : sv_annotations_build(&annotations, module, error);
    for (uint32_t number = 0; ok && number < count; number++) {
        sv_instruction annotation = sv_instruction_at(module, number);
        doomed[number] = annotation.opcode == SV_OpDecorationGroup;
        for (uint32_t at = SV_OpGroupDecorate_Targets;
             ok && sv_is_group_application(annotation.opcode) && at < annotation.count;
             at += sv_target_step(annotation.opcode)) {
            ok = sv_copy_group(
                draft, sv_word(annotation, SV_OpGroupDecorate_DecorationGroup),
                sv_word(annotation, at),
                annotation.opcode == SV_OpGroupDecorate ? SV_NONE : sv_word(annotation, at + 1),
                error);
            annotation = sv_instruction_at(module, number); /* the words may have moved */
        }
    }
    ok = ok && sv_draft_sweep(draft, doomed, count, error) && sv_draft_flatten(draft, error);
    sv_annotations_free(&annotations);
    free(doomed);
    return ok;
}

bool sv_draft_sort(sv_draft *draft, sv_error *error) {
    SV_TRY(sv_draft_flatten(draft, error) && dissolve_groups(draft, error));
    sorter self = {.draft = draft,
                   .module = &draft->writer.module,
                   .facts = calloc((size_t)draft->writer.module.count + 1, sizeof(facts))};
    bool ok = self.facts == NULL ? sv_no_memory(error) : sort(&self, error);
    free(self.facts);
    sv_buffer *buffers[] = {&self.stack, &self.deferred, &self.functions,
                            &self.keys,  &self.words,    &self.interfaces};
    for (size_t at = 0; at < SV_COUNT(buffers); at++) sv_buffer_free(buffers[at]);
    return ok;
}
