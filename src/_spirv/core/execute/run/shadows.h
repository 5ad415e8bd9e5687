/* Undefined values: where they spread, and where they become a finding.
 *
 * With checks, a register or a granule of memory has a shadow beside it. That holds a mark for each
 * lane: zero if the value is defined, and else the index + 1 of the step that made it. */
#ifndef SV_EXECUTE_RUN_SHADOWS_H
#define SV_EXECUTE_RUN_SHADOWS_H

#include "state.h"

/* The mark of memory that nothing has written. */
#define SV_UNWRITTEN SV_NONE

SV_INLINE uint32_t sv_step_mark(const sv_batch *self) { return sv_step_index(self) + 1; }

SV_INLINE bool sv_has_shadow(const sv_batch *self, uint32_t which) {
    return self->states[self->operands[which]] & SV_HAS_SHADOW;
}

/* An operand's shadow, which is zeros if it has none. */
SV_INLINE const uint32_t *sv_operand_shadow(const sv_batch *self, uint32_t which) {
    return sv_has_shadow(self, which) ? self->shadows + (size_t)self->operands[which] * self->lanes
                                      : self->zeros;
}

/* A result's shadow, to be changed. It starts as zeros. */
uint32_t *sv_result_shadow(sv_batch *self, uint32_t which);
/* Makes the results undefined where any of the operands from `first` to `end` is. */
void sv_inherit_shadows(sv_batch *self, uint32_t first, uint32_t end);
void sv_shadow_operation(sv_batch *self);

/* A finding if an operand is undefined in a real lane of the mask. It `reaches` something. */
void sv_require_defined_lanes(sv_batch *self, uint32_t which, const uint32_t *mask,
                              const char *reaches);

/* The same for the operands from `first` to `end`, in all active lanes. */
SV_INLINE void sv_require_defined(sv_batch *self, uint32_t first, uint32_t end,
                                  const char *reaches) {
    for (uint32_t which = first; which < end; which++)
        if (SV_UNLIKELY(sv_has_shadow(self, which)))
            sv_require_defined_lanes(self, which, self->active, reaches);
}

#endif
