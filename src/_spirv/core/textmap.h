/* A hash table from text, which lives elsewhere, to a number. */
#ifndef SV_TEXTMAP_H
#define SV_TEXTMAP_H

#include "base.h"

typedef struct {
    uint32_t hash, offset, length; /* a length of zero marks a free slot */
    uint32_t value;
} sv_textmap_slot;

/* A zeroed map is an empty one. */
typedef struct {
    sv_textmap_slot *slots;
    uint32_t count, capacity;
} sv_textmap;

/* The slot of the nonempty text at base + offset, added with the value zero if it is new. NULL for
 * want of memory. Every call passes the same text as `base`, though it may have moved. */
sv_textmap_slot *sv_textmap_add(sv_textmap *map, const char *base, uint32_t offset,
                                uint32_t length);
void sv_textmap_free(sv_textmap *map);

#endif
