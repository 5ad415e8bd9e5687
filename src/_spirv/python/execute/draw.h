/* A job's draw, from a dict of Python's. */
#ifndef SV_PYTHON_EXECUTE_DRAW_H
#define SV_PYTHON_EXECUTE_DRAW_H

#include "python/support/state.h"

#include "core/execute/job.h"

typedef struct {
    sv_draw draw;
    Py_buffer indices, positions, clip_distances, cull_distances, depths, covered, carried_causes;
} sv_py_draw;

/* Holds its buffers until it is freed, which the caller does either way. */
bool sv_read_draw(sv_py_draw *self, sv_state *state, PyObject *fields, const uint32_t size[3]);
void sv_free_draw(sv_py_draw *self);

#endif
