/* Aligns two long sequences of keys in about linear time. */
#ifndef SV_DIFF_ALIGN_H
#define SV_DIFF_ALIGN_H

#include "core/support/base.h"

/* A stretch of each sequence. */
typedef struct {
    uint32_t a_start, a_end, b_start, b_end;
} sv_gap;

/* Appends the gaps, in order, outside of which the sequences pair off as equal within a stretch.
 * It sets the buffer's `failed` for want of any memory. */
void sv_align(const uint64_t *a, const uint64_t *b, sv_gap within, sv_buffer *gaps);

#endif
