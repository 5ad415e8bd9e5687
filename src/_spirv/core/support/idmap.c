#include "idmap.h"

void sv_idmap_init(sv_idmap *map, uint32_t dense_count) {
    *map = (sv_idmap){0};
    map->dense = sv_zeroed((size_t)dense_count + 1, sizeof(uint32_t));
    map->failed = map->dense == NULL;
    map->dense_count = map->failed ? 0 : dense_count;
}

void sv_idmap_free(sv_idmap *map) {
    free(map->dense);
    free(map->sparse);
    *map = (sv_idmap){0};
}

/* The table's address seeds the hash, so that no file can be made to collide. */
static sv_idmap_slot *find(sv_idmap_slot *slots, uint32_t capacity, uint32_t id) {
    uint32_t at = (uint32_t)sv_mix((uintptr_t)slots, id) & (capacity - 1);
    while (slots[at].value != 0 && slots[at].id != id) at = (at + 1) & (capacity - 1);
    return &slots[at];
}

uint32_t sv_idmap_get_sparse(const sv_idmap *map, uint32_t id) {
    return map->sparse ? find(map->sparse, map->sparse_capacity, id)->value : 0;
}

static bool grow(sv_idmap *map) {
    uint32_t capacity = map->sparse_capacity ? map->sparse_capacity * 2 : 32;
    sv_idmap_slot *slots = map->failed ? NULL : sv_zeroed(capacity, sizeof *slots);
    if (slots == NULL) return false;
    for (uint32_t at = 0; at < map->sparse_capacity; at++)
        if (map->sparse[at].value != 0)
            *find(slots, capacity, map->sparse[at].id) = map->sparse[at];
    free(map->sparse);
    map->sparse = slots;
    map->sparse_capacity = capacity;
    return true;
}

void sv_idmap_set_sparse(sv_idmap *map, uint32_t id, uint32_t value) {
    if (map->sparse_count >= map->sparse_capacity / 2 && !grow(map)) {
        map->failed = true;
        return;
    }
    sv_idmap_slot *slot = find(map->sparse, map->sparse_capacity, id);
    map->sparse_count += slot->value == 0;
    *slot = (sv_idmap_slot){id, value};
}

sv_idmap sv_idmap_copy(const sv_idmap *map) {
    sv_idmap copy;
    sv_idmap_init(&copy, map->dense_count);
    for (uint32_t id = 0; id < copy.dense_count; id++) copy.dense[id] = map->dense[id];
    for (uint32_t at = 0; at < map->sparse_capacity; at++)
        if (map->sparse[at].value != 0)
            sv_idmap_set(&copy, map->sparse[at].id, map->sparse[at].value);
    copy.failed |= copy.dense_count != map->dense_count;
    return copy;
}
