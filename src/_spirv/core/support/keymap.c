#include "keymap.h"

void sv_keymap_free(sv_keymap *map) {
    free(map->slots);
    *map = (sv_keymap){0};
}

static sv_keymap_slot *slot_of(const sv_keymap *map, uint64_t key) {
    size_t mask = map->capacity - 1, at = (size_t)sv_mix(key >> 32, key) & mask;
    while (map->slots[at].value != 0 && map->slots[at].key != key) at = (at + 1) & mask;
    return &map->slots[at];
}

uint32_t sv_keymap_get(const sv_keymap *map, uint64_t key) {
    return map->count == 0 ? 0 : slot_of(map, key)->value;
}

static bool grow(sv_keymap *map) {
    sv_keymap larger = {.count = map->count, .capacity = map->capacity ? map->capacity * 2 : 16};
    larger.slots = calloc(larger.capacity, sizeof *larger.slots);
    SV_TRY(larger.slots != NULL);
    for (size_t at = 0; at < map->capacity; at++)
        if (map->slots[at].value != 0) *slot_of(&larger, map->slots[at].key) = map->slots[at];
    free(map->slots);
    *map = larger;
    return true;
}

bool sv_keymap_add(sv_keymap *map, uint64_t key, uint32_t value) {
    SV_TRY(map->count * 4 < map->capacity * 3 || grow(map));
    *slot_of(map, key) = (sv_keymap_slot){key, value};
    map->count++;
    return true;
}
