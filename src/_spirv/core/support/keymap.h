/* A map from 64-bit keys to nonzero numbers. */
#ifndef SV_KEYMAP_H
#define SV_KEYMAP_H

#include "base.h"

typedef struct {
    uint64_t key;
    uint32_t value;
} sv_keymap_slot;

/* A zeroed map is an empty one. */
typedef struct {
    sv_keymap_slot *slots;
    size_t count, capacity;
} sv_keymap;

void sv_keymap_free(sv_keymap *map);
/* Zero if the key has no value. */
uint32_t sv_keymap_get(const sv_keymap *map, uint64_t key);
/* Adds a key that has no value yet. False for want of memory. */
bool sv_keymap_add(sv_keymap *map, uint64_t key, uint32_t value);

#endif
