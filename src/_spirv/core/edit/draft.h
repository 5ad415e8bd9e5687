/* A module being edited: a list of nodes over instructions that are only ever appended.
 *
 * Node n starts as instruction n of the original, and keeps its number through every edit. */
#ifndef SV_DRAFT_H
#define SV_DRAFT_H

#include "core/analysis/uses.h"
#include "core/binary/writer.h"

typedef struct {
    uint32_t previous, next;
    uint32_t number; /* its instruction in the writer; SV_NONE if removed, or for a section's end */
    uint8_t section;
    bool edited;
} sv_node;

/* Names and decorations by what they describe and by their values: see notes.c. */
typedef struct {
    sv_idmap first; /* a key's hash to its first link + 1 */
    sv_buffer links;
    uint32_t count; /* how many instructions are in it */
} sv_note_index;

typedef struct {
    sv_writer writer;
    sv_buffer nodes;
    sv_buffer owners; /* instruction number to node */
    uint32_t head; /* before all others; the node after it, by number, ends section 0, and so on */
    uint32_t bound;
    uint32_t highest_id; /* defined or handed out; the header's bound may be wrong */
    sv_uses index;
    sv_note_index notes;
    uint32_t first_graph; /* the node before which functions end, or SV_NONE */
    bool is_flat;         /* the writer holds just the nodes' instructions, in order */
    bool broken;          /* an allocation failed midway, so only freeing is safe */
} sv_draft;

bool sv_draft_init(sv_draft *draft, const sv_module *module, sv_error *error);
/* Free the copy either way. */
bool sv_draft_copy(sv_draft *copy, const sv_draft *draft, sv_error *error);
void sv_draft_free(sv_draft *draft);
/* Gives the draft another writer, which has the instructions of the nodes in `owners`. It takes
 * both. */
void sv_draft_adopt(sv_draft *draft, sv_writer *writer, sv_buffer *owners);

SV_INLINE sv_node *sv_node_at(const sv_draft *draft, uint32_t node) {
    return (sv_node *)(void *)draft->nodes.data + node;
}
SV_INLINE uint32_t sv_node_count(const sv_draft *draft) {
    return (uint32_t)(draft->nodes.size / sizeof(sv_node));
}
SV_INLINE uint32_t sv_section_end(const sv_draft *draft, uint32_t section) {
    return draft->head + 1 + section;
}

/* The next node that has an instruction, or SV_NONE. */
SV_INLINE uint32_t sv_draft_next(const sv_draft *draft, uint32_t node) {
    do node = sv_node_at(draft, node)->next;
    while (node != SV_NONE && sv_node_at(draft, node)->number == SV_NONE);
    return node;
}

SV_INLINE sv_instruction sv_draft_instruction(const sv_draft *draft, uint32_t node) {
    return sv_instruction_at(&draft->writer.module, sv_node_at(draft, node)->number);
}

/* The same toward the start. */
SV_INLINE uint32_t sv_draft_previous(const sv_draft *draft, uint32_t node) {
    do node = sv_node_at(draft, node)->previous;
    while (node != SV_NONE && sv_node_at(draft, node)->number == SV_NONE);
    return node;
}

SV_INLINE void sv_draft_discard(sv_draft *draft, uint32_t node) {
    sv_node_at(draft, node)->number = SV_NONE;
    draft->is_flat = false;
}

/* The node that now holds an instruction of the writer, or SV_NONE. */
SV_INLINE uint32_t sv_draft_owner(const sv_draft *draft, uint32_t number) {
    if (number == SV_NONE) return SV_NONE;
    uint32_t node = sv_items(&draft->owners)[number];
    return sv_node_at(draft, node)->number == number ? node : SV_NONE;
}

SV_INLINE uint32_t sv_draft_definition(const sv_draft *draft, uint32_t id) {
    return sv_draft_owner(draft, sv_definition_number(&draft->writer.module, id));
}

/* The highest id that an operand may have. */
SV_INLINE uint32_t sv_draft_id_limit(const sv_draft *draft) {
    return draft->bound > draft->highest_id ? draft->bound - 1 : draft->highest_id;
}

/* An unused id, or zero if there is none. */
uint32_t sv_draft_new_id(sv_draft *draft);
/* Adds an empty node before another, in that one's section. SV_NONE for want of memory. */
uint32_t sv_draft_add_node(sv_draft *draft, uint32_t before);
/* Gives a node an instruction of `count` words, which don't lie in the draft. */
bool sv_draft_set(sv_draft *draft, uint32_t node, const uint8_t *words, uint32_t count,
                  sv_error *error);
/* Moves a node before another, into that one's section. */
void sv_draft_move(sv_draft *draft, uint32_t node, uint32_t before);
/* The node before which an instruction goes to be the last of a section. */
uint32_t sv_draft_end_for(const sv_draft *draft, uint32_t section, uint32_t opcode,
                          uint32_t first_operand);
/* Adds an instruction before a node. It fills in the word count, as the next two do. */
bool sv_draft_insert(sv_draft *draft, uint32_t before, uint32_t *words, uint32_t count,
                     sv_error *error);
/* Gives a node the words of a buffer, and empties that. */
bool sv_draft_rewrite(sv_draft *draft, uint32_t node, sv_buffer *words, sv_error *error);
/* Changes one word of a node's instruction. */
bool sv_draft_set_word(sv_draft *draft, uint32_t node, uint32_t at, uint32_t value,
                       sv_error *error);
/* Adds a global whose word `result_at` gets a new id. */
bool sv_draft_declare(sv_draft *draft, uint32_t *words, uint32_t count, uint32_t result_at,
                      sv_error *error);

/* Appends pairs of node and word index for the uses of an id up to a section, last written first.
 */
bool sv_draft_uses(sv_draft *draft, uint32_t id, uint32_t last_section, sv_buffer *pairs,
                   sv_error *error);
/* The first node with a word that might be this id, for all that the grammar knows, or SV_NONE.
 * Call sv_draft_uses first. */
uint32_t sv_draft_unknown_use(const sv_draft *draft, uint32_t id);
size_t sv_draft_size(const sv_draft *draft);
/* Writes that many bytes. A global or a string that an edit made others depend on moves up before
 * them. `order` gets the nodes as they are written, unless it is NULL. */
bool sv_draft_build(sv_draft *draft, uint8_t *out, sv_buffer *order, sv_error *error);
/* Makes the writer's module just what would be built, so that any analysis can read it. Edits then
 * append to it, and leave its first instructions as they were. */
bool sv_draft_flatten(sv_draft *draft, sv_error *error);

/* The node of an instruction of a flattened draft. */
SV_INLINE uint32_t sv_draft_node_of(const sv_draft *draft, uint32_t number) {
    return sv_items(&draft->owners)[number];
}

#endif
