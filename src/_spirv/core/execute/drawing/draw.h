/* A fragment shader's job within a draw. Its batches are the rasteriser's lists of quads, and the
 * numbers that machines take are those of bands. So the fragments of a pixel come in order. */
#ifndef SV_EXECUTE_DRAWING_DRAW_H
#define SV_EXECUTE_DRAWING_DRAW_H

#include "core/execute/run/shadows.h"

/* A batch's part. */
typedef struct sv_fragments {
    sv_quads quads;
    sv_weights weights[2]; /* without perspective, and with it */
    bool has_weights[2];
} sv_fragments;

/* A machine's part. */
typedef struct sv_drawing {
    sv_scanner scanner;
    sv_depth_test late_test;
    /* Of the last fragment that has reached the traced pixel. */
    sv_records visible_trace;
    uint32_t visible_triangle;
} sv_drawing;

/* fragments.c */
/* NULL for want of memory. */
sv_drawing *sv_drawing_new(const sv_job *job);
void sv_drawing_free(sv_drawing *self);
/* Gives the batch the next list of quads, and the mask of their lanes as `pending`. */
void sv_place_fragments(sv_batch *self);

/* varyings.c. False unless the built-in in hand is one that the rasteriser decides. */
bool sv_run_drawn_built_in(sv_batch *self);

/* attachments.c: leaves the visible fragment's trace in the report. */
void sv_finish_trace(sv_machine *machine);

SV_INLINE const sv_triangle *sv_triangle_of(const sv_batch *self, size_t lane) {
    const sv_quads *quads = &self->fragments->quads;
    return &quads->triangles[quads->quads[lane / 4].triangle];
}

#endif
