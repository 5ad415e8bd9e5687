/* What to make of two accesses that nothing orders: which rule they break, and whether it counts.
 */
#ifndef SV_EXECUTE_MEMORY_CONFLICTS_H
#define SV_EXECUTE_MEMORY_CONFLICTS_H

#include "access.h"

/* An access that the one in hand conflicts with. */
typedef struct {
    uint32_t step, invocation, time;
    bool writes;
    bool is_redundant; /* it wrote what was there already */
    bool is_ordered;   /* it happens before, and only visibility is missing */
    bool has_arrived;  /* an acquire would have ordered it */
} sv_rival;

/* Whether a lane's plain store writes what is there already. If the place `is_contested`, an
 * earlier lane of the same step may be about to change that. */
bool sv_stores_same_value(const sv_batch *self, const sv_access *access, size_t lane,
                          bool is_contested);
void sv_report_conflict(sv_batch *self, const sv_access *access, size_t lane, sv_rival rival);
/* Marks the values of the reads that the job's suspects name. `time` is the access's. */
void sv_mark_suspects(sv_batch *self, const sv_access *access, uint32_t time);

#endif
