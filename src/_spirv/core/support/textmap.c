#include "textmap.h"

bool sv_textmap_grow(sv_textmap *map, size_t count) {
    uint32_t capacity = map->capacity ? map->capacity * 2 : 64;
    while (capacity < 2 * count) capacity *= 2;
    sv_textmap_slot *slots = sv_zeroed(capacity, sizeof *slots);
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

void sv_textmap_free(sv_textmap *map) {
    free(map->slots);
    *map = (sv_textmap){0};
}
