/* Where glslang's listing departs from the grammar. The printer and the reader share these tables.
 */
#ifndef SV_DIALECT_H
#define SV_DIALECT_H

#include "core/grammar/grammar.h"

typedef struct {
    uint32_t value;
    const char *text; /* empty for a mask bit that glslang leaves out */
} sv_listing_name;

/* The values of a kind that glslang names otherwise than some grammar does, or before it does. */
typedef struct {
    const char *kind;
    const sv_listing_name *names;
    size_t count;
    bool numeric; /* glslang prints all of the kind as numbers */
} sv_listing_kind;

/* How glslang prints an instruction's last words, whatever the grammar says they are. */
typedef enum {
    SV_LISTING_NO_TAIL,
    SV_LISTING_LITERALS,
    SV_LISTING_IDS,
    SV_LISTING_STRINGS,
    SV_LISTING_DATA,    /* one string, if that is what the words hold */
    SV_LISTING_CASES,   /* a line "case LITERAL: ID" for every two words */
    SV_LISTING_MEMBERS, /* a line "Type ID, member LITERAL" for every two words */
} sv_listing_tail;

typedef struct {
    uint32_t opcode;
    uint32_t shape; /* the opcode whose operands stand for this one's */
    sv_listing_tail tail;
    uint32_t tail_at; /* the tail's first word */
} sv_listing_layout;

#define SV_LISTING_KINDS 19u

extern const sv_listing_kind sv_listing_kinds[SV_LISTING_KINDS];
extern const sv_listing_layout sv_listing_layouts[];
extern const size_t sv_listing_layout_count;

sv_listing_layout sv_listing_layout_of(uint32_t opcode);

#endif
