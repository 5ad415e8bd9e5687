/* A hash table from text, which lives elsewhere, to a number. */
#ifndef SV_TEXTMAP_H
#define SV_TEXTMAP_H

#include "hash.h"

typedef struct {
    uint32_t hash, offset, length; /* a length of zero marks a free slot */
    uint32_t value;
} sv_textmap_slot;

/* A zeroed map is an empty one. */
typedef struct {
    sv_textmap_slot *slots;
    uint32_t count, capacity;
} sv_textmap;

/* Makes room for `count` texts, and for at least as many again as it has. */
bool sv_textmap_grow(sv_textmap *map, size_t count);
void sv_textmap_free(sv_textmap *map);

/* The slot of the nonempty text at base + offset, added with the value zero if it is new. NULL for
 * want of memory. Every call passes the same `size` bytes as `base`, though they may have moved
 * or grown. */
SV_INLINE sv_textmap_slot *sv_textmap_add(sv_textmap *map, const char *base, size_t size,
                                          uint32_t offset, uint32_t length) {
    if (SV_UNLIKELY(map->count >= map->capacity / 2) && !sv_textmap_grow(map, 1)) return NULL;
    sv_key key = sv_make_key(base + offset, length, size - offset);
    /* The map's address seeds the hash, so that no file can be made to collide. */
    uint32_t hash = sv_hash_bits(sv_hash_key((uint32_t)((uintptr_t)map >> 4), &key));
    for (uint32_t at = hash;; at++) {
        sv_textmap_slot *slot = &map->slots[at & (map->capacity - 1)];
        if (slot->hash == hash && slot->length == length &&
            sv_key_matches(&key, base + slot->offset, size - slot->offset))
            return slot;
        if (slot->length == 0) {
            *slot = (sv_textmap_slot){hash, offset, length, 0};
            map->count++;
            return slot;
        }
    }
}

#endif
