/* A quick way past the race check for workgroup memory.
 *
 * A barrier that orders all accesses so far makes their history needless. From there on, accesses
 * are only logged, for as long as no granule is written by one lane and touched by another. If one
 * is, the log becomes history, and the full check takes over until the next such barrier. */
#ifndef SV_EXECUTE_MEMORY_SCREEN_H
#define SV_EXECUTE_MEMORY_SCREEN_H

#include "access.h"

/* In a logged place: the store left the value as it was. */
#define SV_PLACE_IS_REDUNDANT 0x80000000u

typedef struct {
    uint32_t step, time, size;
    uint32_t first, end; /* lanes */
    bool writes;
} sv_logged_access;

typedef struct sv_screen {
    sv_buffer accesses;
    sv_buffer places; /* for each access, by lane; SV_NONE for a lane without a part in it */
    /* By granule: the stamp, plus the lane that has touched it since the barrier. */
    uint32_t *writers, *readers;
    size_t granules;
    uint32_t stamp;
    uint32_t marked; /* the accesses before this one are in `readers` */
    uint32_t last_time;
    bool has_plain_writes, has_plain_reads, has_atomic_writes;
    bool is_off; /* the history is in use */
} sv_screen;

/* NULL if the program's accesses need more than a barrier, or for want of memory. */
sv_screen *sv_screen_new(sv_batch *self);
void sv_screen_free(sv_screen *screen);
void sv_reset_screen(sv_screen *screen);
/* True if it has logged an access, which can't race. */
bool sv_passes_screen(sv_batch *self, const sv_access *access);

#endif
