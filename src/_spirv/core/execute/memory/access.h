/* The one path to memory.
 *
 * A step that touches a buffer, a variable in memory or a texel makes one record for the whole
 * batch, or one for each region if the lanes' pointers lead to several. With checks, bounds.c,
 * definedness.c and races.c each observe that record. Every access is bounded, with them or
 * without. */
#ifndef SV_EXECUTE_MEMORY_ACCESS_H
#define SV_EXECUTE_MEMORY_ACCESS_H

#include "core/execute/run/shadows.h"

typedef struct {
    const sv_region *region;
    uint32_t size; /* in bytes */
    bool reads, writes;
    /* Masks: the lanes that take part, and those of them that are within bounds. */
    const uint32_t *wanted, *inside;
    /* All active lanes are inside, and the places of the others are safe to read. */
    bool is_whole;
    /* All of the memory that holds the region, with its shadow or NULL. */
    uint8_t *bytes;
    uint32_t *shadow;
    /* A lane's first byte there is `start + places[lane]`. */
    size_t start;
    const uint32_t *places;
    bool is_uniform; /* the places are zeros */
} sv_access;

SV_INLINE size_t sv_place_of(const sv_access *access, size_t lane) {
    return access->start + access->places[lane];
}

/* The same from the start of the region, which each workgroup may have a copy of. */
SV_INLINE size_t sv_offset_in_region(const sv_batch *self, const sv_access *access, size_t lane) {
    size_t offset = sv_place_of(access, lane) - access->region->start;
    return access->region->kind == SV_REGION_WORKGROUP ? offset - self->workgroup_starts[lane]
                                                       : offset;
}

/* Whether one invocation can read there what another has written. */
SV_INLINE bool sv_is_shared(const sv_job *job, const sv_region *region) {
    return region->kind == SV_REGION_WORKGROUP || sv_allocation_of(job, region)->is_written;
}

/* One word of an access, or all of a smaller one, from the first active lane on. */
SV_INLINE sv_spread sv_spread_of(const sv_batch *self, const sv_access *access, uint32_t word) {
    return (sv_spread){access->bytes + access->start + word * sizeof(uint32_t),
                       access->places + self->first, access->inside + self->first,
                       self->end - self->first, sv_min(access->size, 4)};
}

/* Whether a lane's part in an access is observed. */
SV_INLINE bool sv_is_observed(const sv_batch *self, const sv_access *access, size_t lane) {
    return access->inside[lane] & self->real[lane];
}

/* Unwritten memory has zeros in it, but no value that a store could leave as it is. */
SV_INLINE bool sv_holds_value(const sv_batch *self, const sv_access *access, size_t lane) {
    size_t place = sv_place_of(access, lane);
    if (access->shadow != NULL)
        return access->shadow[place >> sv_lowest_bit(self->program->granule)] != SV_UNWRITTEN;
    return access->region->host->written == NULL || access->region->host->written[place];
}

/* Moves the bytes of an access, and fills the step's results in the lanes that it wants. */
typedef void (*sv_transfer)(sv_batch *self, const sv_access *access);
/* Does all that the step in hand does to memory. */
void sv_access_memory(sv_batch *self, sv_transfer transfer);
/* The members and indices that lead from a variable to the byte at an offset. */
sv_phrase sv_path_to(const sv_program *program, uint32_t variable, uint32_t offset,
                     bool to_component);

/* bounds.c */
/* Requires the pointer to be good. */
void sv_check_address(sv_batch *self);
void sv_check_bounds(sv_batch *self, const sv_access *access);
/* Marks the offsets of indices that are out of bounds. They are faults if they are accessed. */
void sv_check_index(sv_batch *self);
void sv_check_texel(sv_batch *self, size_t lane);

/* definedness.c */
void sv_start_definedness(sv_batch *self);
void sv_check_stored_values(sv_batch *self, const sv_access *access);
/* After the transfer: does to the shadows what that did to the values. */
void sv_transfer_shadows(sv_batch *self, const sv_access *access);
/* Keeps the host's record of which bytes are written, with checks or without. */
void sv_note_written(sv_batch *self, const sv_access *access);

/* history.c */
/* What it commonly keeps for one byte of workgroup memory. */
#define SV_HISTORY_BYTES 8u
/* NULL for want of memory. */
struct sv_histories *sv_histories_new(const sv_job *job);
void sv_histories_free(struct sv_histories *all);
void sv_clear_workgroup_history(sv_batch *self);
/* After a barrier: clears it if all of it is in order. */
void sv_settle_workgroup_history(sv_batch *self);
void sv_free_workgroup_history(sv_batch *self);

/* races.c: before the transfer of a plain access, and after that of an atomic. */
void sv_check_races(sv_batch *self, const sv_access *access);

#endif
