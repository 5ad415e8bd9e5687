/* Bad values: where they come from, where they spread, and where they become a finding.
 *
 * With checks, a register or a granule of memory has a shadow beside it, with a mark for each lane.
 * A mark is zero if the value is good, and else stands for an origin. */
#ifndef SV_EXECUTE_RUN_SHADOWS_H
#define SV_EXECUTE_RUN_SHADOWS_H

#include "state.h"

/* The mark of memory that nothing has written. A read of it makes an origin. */
#define SV_UNWRITTEN SV_NONE
/* In a mark: only some bits of the word are bad. */
#define SV_IS_PARTIAL 1u
/* In a mark: using the value is an error. It is high, so that the larger of two marks has it. */
#define SV_IS_GRAVE 0x40000000u

/* What a lane would need to tell of a fault that only counts if its value is used. */
typedef struct {
    uint32_t words[8];
} sv_details;

/* Makes the finding for such a fault, which `step` ran into. */
typedef sv_finding (*sv_describer)(const sv_batch *self, const sv_step *step, size_t lane,
                                   sv_details details);

/* origins.c */
/* The mark of a value that the step in hand makes bad, or zero if that is ignored. */
uint32_t sv_mark_of(sv_batch *self, sv_cause cause);
/* The same, where the bad value with the mark `source` led to it. */
uint32_t sv_mark_from(sv_batch *self, sv_cause cause, uint32_t source);
/* The same, for a fault that becomes a finding of its own when the value is used. */
uint32_t sv_deferred_mark(sv_batch *self, sv_cause cause, size_t lane, sv_describer describe,
                          sv_details details);
/* Hands a bad value in an output on to the next stage. One that can't wait is a finding at once,
 * and gives zero. */
sv_carried sv_carry(sv_batch *self, uint32_t mark, size_t lane);
/* Its mark in that stage. */
uint32_t sv_carried_mark(sv_batch *self, sv_carried carried);
/* SV_CAUSE_COUNT for a good value's. */
sv_cause sv_cause_of(const sv_batch *self, uint32_t mark);
uint32_t sv_bad_bits(const sv_batch *self, uint32_t mark);
/* A mark of the same origin for other bits, or zero for none. */
uint32_t sv_with_bits(sv_batch *self, uint32_t mark, uint32_t bits);
void sv_free_origins(sv_machine *machine);

/* A finding if an operand is bad in a real lane of the mask. It `reaches` something. */
void sv_require_defined_lanes(sv_batch *self, uint32_t which, const uint32_t *mask,
                              const char *reaches);

/* The same for a value on its way to the host, unless the job keeps such values. */
void sv_require_storable(sv_batch *self, uint32_t which, const uint32_t *mask, const char *reaches);
/* For such a job: records which bytes of a value are defined. Its first word is that operand. */
void sv_note_defined(const sv_batch *self, uint32_t which, size_t lane, uint8_t *written,
                     size_t size);

/* shadows.c */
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
/* Makes the results wholly bad where any of the operands from `first` to `end` is bad. */
void sv_inherit_shadows(sv_batch *self, uint32_t first, uint32_t end);
/* Gives the first result the shadow of the first operand. */
void sv_copy_shadow(sv_batch *self);
void sv_shadow_operation(sv_batch *self);

/* Requires the operands from `first` to `end` to be good in all active lanes. */
SV_INLINE void sv_require_defined(sv_batch *self, uint32_t first, uint32_t end,
                                  const char *reaches) {
    for (uint32_t which = first; which < end; which++) {
        if (!SV_UNLIKELY(sv_has_shadow(self, which))) continue;
        sv_need_mask(self);
        sv_require_defined_lanes(self, which, self->active, reaches);
    }
}

#endif
