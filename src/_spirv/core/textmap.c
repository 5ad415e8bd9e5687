#include "textmap.h"

#include "hash.h"

static bool grow(sv_textmap *map) {
    uint32_t capacity = map->capacity ? map->capacity * (map->capacity < 4096 ? 4 : 2) : 128;
    sv_textmap_slot *slots = calloc(capacity, sizeof *slots);
    if (slots == NULL) return false;
    for (uint32_t old = 0; old < map->capacity; old++) {
        if (map->slots[old].length == 0) continue;
        uint32_t at = map->slots[old].hash & (capacity - 1);
        while (slots[at].length != 0) at = (at + 1) & (capacity - 1);
        slots[at] = map->slots[old];
    }
    free(map->slots);
    map->slots = slots;
    map->capacity = capacity;
    return true;
}

sv_textmap_slot *sv_textmap_add(sv_textmap *map, const char *base, uint32_t offset,
                                uint32_t length) {
    if (map->count >= map->capacity / 2 && !grow(map)) return NULL;
    /* The map's address seeds the hash, so that no file can be made to collide. */
    uint32_t hash = (uint32_t)sv_hash_text((uint32_t)((uintptr_t)map >> 4), base + offset, length);
    for (uint32_t at = hash;; at++) {
        sv_textmap_slot *slot = &map->slots[at & (map->capacity - 1)];
        if (slot->length == 0) {
            *slot = (sv_textmap_slot){hash, offset, length, 0};
            map->count++;
            return slot;
        }
        if (slot->hash == hash && slot->length == length &&
            sv_same_text(base + slot->offset, base + offset, length))
            return slot;
    }
}

void sv_textmap_free(sv_textmap *map) {
    free(map->slots);
    *map = (sv_textmap){0};
}
