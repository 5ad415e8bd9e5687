/* A map from ids to nonzero numbers: an array for small ids, and a hash table for the rest. */
#ifndef SV_IDMAP_H
#define SV_IDMAP_H

#include "base.h"

typedef struct {
    uint32_t id, value;
} sv_idmap_slot;

/* A zeroed map is an empty one that keeps every id in its hash table. */
typedef struct {
    uint32_t *dense;
    sv_idmap_slot *sparse;
    uint32_t dense_count, sparse_count, sparse_capacity;
    bool failed; /* a store was lost for want of memory */
} sv_idmap;

/* `dense_count` must follow from the input's size, never from a header's bound alone. */
void sv_idmap_init(sv_idmap *map, uint32_t dense_count);
void sv_idmap_free(sv_idmap *map);
/* Sets `failed` in the copy for want of memory. */
sv_idmap sv_idmap_copy(const sv_idmap *map);
uint32_t sv_idmap_get_sparse(const sv_idmap *map, uint32_t id);
void sv_idmap_set_sparse(sv_idmap *map, uint32_t id, uint32_t value);

/* Zero if the id has no value. */
SV_INLINE uint32_t sv_idmap_get(const sv_idmap *map, uint32_t id) {
    return SV_UNLIKELY(id >= map->dense_count) ? sv_idmap_get_sparse(map, id) : map->dense[id];
}

SV_INLINE void sv_idmap_set(sv_idmap *map, uint32_t id, uint32_t value) {
    if (SV_UNLIKELY(id >= map->dense_count)) sv_idmap_set_sparse(map, id, value);
    else map->dense[id] = value;
}

#endif
