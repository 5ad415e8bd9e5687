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

typedef struct {
    sv_writer writer;
    sv_buffer nodes;
    sv_buffer owners; /* instruction number to node */
    uint32_t head; /* before all others; the node after it, by number, ends section 0, and so on */
    uint32_t bound;
    uint32_t highest_id; /* defined or handed out; the header's bound may be wrong */
    sv_uses index;
    bool broken; /* an allocation failed midway, so only freeing is safe */
} sv_draft;

bool sv_draft_init(sv_draft *draft, const sv_module *module, sv_error *error);
void sv_draft_free(sv_draft *draft);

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
/* Appends pairs of node and word index for the uses of an id up to a section, last written first.
 */
bool sv_draft_uses(sv_draft *draft, uint32_t id, uint32_t last_section, sv_buffer *pairs,
                   sv_error *error);
/* The first node with a word that might be this id, for all that the grammar knows, or SV_NONE.
 * Call sv_draft_uses first. */
uint32_t sv_draft_unknown_use(const sv_draft *draft, uint32_t id);
size_t sv_draft_size(const sv_draft *draft);
/* Writes that many bytes. A global that an edit made others depend on moves up before them. */
bool sv_draft_build(sv_draft *draft, uint8_t *out, sv_error *error);

#endif
