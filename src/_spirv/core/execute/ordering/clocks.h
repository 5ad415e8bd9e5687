/* Vector clocks: maps from keys to times, in which a missing key has the time zero.
 *
 * A clock is a tree that never changes, so clocks share what they have in common, and joining two
 * costs only as much as they differ. */
#ifndef SV_EXECUTE_ORDERING_CLOCKS_H
#define SV_EXECUTE_ORDERING_CLOCKS_H

#include "core/support/base.h"

/* The index of a tree's root. Zero is the empty clock. */
typedef uint32_t sv_clock;

typedef struct {
    sv_buffer nodes;
    uint32_t height;
    /* Operations often repeat, for each class of memory and each lane. */
    struct {
        sv_clock a, b, joined;
    } joins[256];
    struct {
        uint64_t key;
        uint32_t time;
        sv_clock before, after;
    } last_raise;
} sv_clocks;

/* For want of memory, `nodes.failed` is set, and clocks are empty. */
void sv_clocks_init(sv_clocks *clocks, uint64_t key_count);
uint32_t sv_clock_time(const sv_clocks *clocks, sv_clock clock, uint64_t key);
/* The clock in which the key has at least that time. */
sv_clock sv_clock_raise(sv_clocks *clocks, sv_clock clock, uint64_t key, uint32_t time);
sv_clock sv_clock_join(sv_clocks *clocks, sv_clock a, sv_clock b);

/* To drop the clocks that are no longer used, take the old nodes, and keep each that is. */
typedef struct {
    sv_clocks *clocks;
    sv_buffer old_nodes;
    uint32_t *moved; /* by old node */
} sv_clock_sweep;

/* False, with nothing changed, for want of memory. */
bool sv_begin_sweep(sv_clock_sweep *sweep, sv_clocks *clocks);
void sv_keep_clock(sv_clock_sweep *sweep, sv_clock *clock);
void sv_end_sweep(sv_clock_sweep *sweep);

#endif
