/* Writes a draft out as a module. */
#include "draft.h"
#include "core/binary/walker.h"

enum { OPENED = 1, WRITTEN = 2, DECLARED = 4 };

typedef struct {
    sv_draft *draft;
    uint8_t *states; /* by node */
    sv_buffer pending, *order;
    uint32_t section; /* of the instruction in hand */
    bool moves_all;   /* the user is edited, or is itself moving */
    uint8_t *out;
    const uint8_t *run; /* instructions that follow each other, and are copied together */
    size_t run_size;
} builder;

static void require(void *context, uint32_t at, uint32_t id, uint32_t form) {
    (void)at;
    builder *self = context;
    uint32_t node = form == SV_FORM_ID ? sv_draft_definition(self->draft, id) : SV_NONE;
    if (node == SV_NONE || self->states[node] != 0) return;
    const sv_node *needed = sv_node_at(self->draft, node);
    if (needed->section == self->section && (self->moves_all || needed->edited))
        sv_push(&self->pending, node);
}

SV_INLINE void write_instruction(builder *self, uint32_t node) {
    sv_instruction instruction = sv_draft_instruction(self->draft, node);
    if (SV_UNLIKELY(self->order != NULL)) sv_push(self->order, node);
    if (instruction.bytes != self->run + self->run_size) {
        self->out = (uint8_t *)memcpy(self->out, self->run, self->run_size) + self->run_size;
        self->run = instruction.bytes;
        self->run_size = 0;
    }
    self->run_size += (size_t)instruction.count * 4;
}

static void write_after_operands(builder *self, uint32_t first) {
    sv_draft *draft = self->draft;
    sv_push(&self->pending, first);
    while (self->pending.size > 0 && !self->pending.failed) {
        uint32_t node = sv_pop(&self->pending);
        sv_instruction instruction = sv_draft_instruction(draft, node);
        if (self->states[node] & WRITTEN) continue;
        if (self->states[node] & OPENED) {
            self->states[node] |= WRITTEN;
            write_instruction(self, node);
            continue;
        }
        self->states[node] |= OPENED;
        sv_push(&self->pending, node);
        self->moves_all = node != first || sv_node_at(draft, node)->edited;
        uint32_t declared =
            instruction.opcode == SV_OpTypeForwardPointer
                ? sv_draft_definition(draft,
                                      sv_word(instruction, SV_OpTypeForwardPointer_PointerType))
                : SV_NONE;
        if (declared != SV_NONE) self->states[declared] |= DECLARED;
        /* A malformed instruction is written as it is. */
        if (instruction.opcode != SV_OpExtInstWithForwardRefsKHR)
            (void)sv_visit_ids(&draft->writer.module, instruction, require, self, NULL);
    }
}

size_t sv_draft_size(const sv_draft *draft) {
    size_t words = SV_HEADER_WORDS;
    for (uint32_t node = 0; node < sv_node_count(draft); node++)
        if (sv_node_at(draft, node)->number != SV_NONE)
            words += sv_draft_instruction(draft, node).count;
    return words * 4;
}

bool sv_draft_build(sv_draft *draft, uint8_t *out, sv_buffer *order, sv_error *error) {
    builder self = {.draft = draft,
                    .order = order,
                    .states = calloc(sv_max(sv_node_count(draft), 1), 1),
                    .out = out};
    if (self.states == NULL) return sv_no_memory(error);
    sv_items(&draft->writer.words)[SV_HEADER_BOUND] = draft->bound;
    self.run = draft->writer.module.bytes;
    self.run_size = (size_t)SV_HEADER_WORDS * 4;
    for (uint32_t node = sv_draft_next(draft, draft->head); node != SV_NONE;
         node = sv_draft_next(draft, node)) {
        self.section = sv_node_at(draft, node)->section;
        if (self.section == SV_SECTION_GLOBALS || self.section == SV_SECTION_SOURCES)
            write_after_operands(&self, node);
        else write_instruction(&self, node);
    }
    memcpy(self.out, self.run, self.run_size);
    bool failed = self.pending.failed;
    free(self.states);
    sv_buffer_free(&self.pending);
    return !failed || sv_no_memory(error);
}

static bool write_flat(sv_draft *draft, sv_writer *flat, sv_buffer *order, sv_error *error) {
    size_t size = sv_draft_size(draft);
    SV_TRY(sv_writer_init(flat, draft->writer.module.grammar, size,
                          draft->writer.module.definitions.dense_count, error));
    if (!sv_reserve(&flat->words, size)) return sv_no_memory(error);
    SV_TRY(sv_draft_build(draft, (uint8_t *)flat->words.data, order, error));
    for (uint32_t number = 0; number < sv_length(order); number++) {
        flat->words.size += (size_t)sv_draft_instruction(draft, sv_items(order)[number]).count * 4;
        SV_TRY(sv_writer_commit(flat, error));
        sv_record_definition(&flat->module, sv_instruction_at(&flat->module, number), number);
    }
    return order->failed ? sv_no_memory(error) : sv_writer_check(flat, error);
}

bool sv_draft_flatten(sv_draft *draft, sv_error *error) {
    if (draft->is_flat) return true;
    sv_writer flat = {0};
    sv_buffer order = {0};
    draft->is_flat = write_flat(draft, &flat, &order, error);
    if (draft->is_flat) {
        sv_draft_adopt(draft, &flat, &order);
        return true;
    }
    sv_writer_free(&flat);
    sv_buffer_free(&order);
    return false;
}
