/* The accesses to each word of memory that a later one might race with. */
#ifndef SV_EXECUTE_MEMORY_HISTORY_H
#define SV_EXECUTE_MEMORY_HISTORY_H

#include "access.h"
#include "core/execute/ordering/order.h"

#define SV_PAGE_WORDS 64u

typedef struct {
    uint32_t invocation; /* + 1, or zero for no access */
    uint32_t moment : 26;
    uint32_t bytes : 4; /* a bit for each of the word's */
    uint32_t writes : 1;
    uint32_t is_redundant : 1; /* it wrote what was there already */
} sv_touch;

/* A page has a list of layers. A word's touches lie in the first ones, oldest first. */
typedef struct sv_layer {
    sv_touch touches[SV_PAGE_WORDS];
    struct sv_layer *next;
} sv_layer;

typedef struct sv_history {
    sv_layer **pages;
    size_t page_count;
    uint32_t *settled; /* by word of workgroup memory; see races.c */
} sv_history;

typedef struct sv_histories {
    sv_history *by_allocation;
    size_t allocation_count;
    sv_records_by_key moments;
    sv_buffer chunks; /* of layers */
    sv_layer *free_layers;
    size_t free_count, layer_count;
    size_t extra_touches; /* that were kept beyond the fewest */
} sv_histories;

/* These give NULL if the run has ended for want of memory. */
sv_history *sv_history_of(sv_batch *self, const sv_region *region);
sv_layer *sv_new_layer(sv_batch *self);
const sv_moment *sv_moment_of(sv_batch *self, uint32_t step, uint32_t time);

SV_INLINE const sv_moment *sv_moments(const sv_batch *self) {
    return SV_ROWS(sv_moment, &self->machine->histories->moments.rows);
}

#endif
