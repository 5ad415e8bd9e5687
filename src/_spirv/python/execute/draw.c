#include "draw.h"

static sv_vertex_floats floats_of(const Py_buffer *view, uint64_t vertices) {
    uint64_t count = vertices ? (uint64_t)view->len / sizeof(float) / vertices : 0;
    return (sv_vertex_floats){view->buf, count < SV_NONE ? (uint32_t)count : SV_NONE};
}

/* It is a dict of the keywords below, which is parsed like a call's. */
static bool parse(sv_py_draw *self, PyObject *fields) {
    static char *names[] = {"topology",       "culling",   "vertex_count",   "instance_count",
                            "indices",        "positions", "clip_distances", "cull_distances",
                            "depths",         "compare",   "writes_depth",   "covered",
                            "carried_causes", NULL};
    sv_mesh *mesh = &self->draw.mesh;
    uint32_t topology = 0, culling = 0;
    int writes_depth = 0;
    PyObject *no_arguments = PyTuple_New(0);
    bool ok = no_arguments != NULL &&
              PyArg_ParseTupleAndKeywords(no_arguments, fields, "IIIIz*y*y*y*w*Ipw*y*", names,
                                          &topology, &culling, &mesh->vertex_count,
                                          &mesh->instance_count, &self->indices, &self->positions,
                                          &self->clip_distances, &self->cull_distances,
                                          &self->depths, &self->draw.depth_test.compare,
                                          &writes_depth, &self->covered, &self->carried_causes);
    Py_XDECREF(no_arguments);
    mesh->topology = topology;
    mesh->culling = culling;
    self->draw.depth_test.writes = writes_depth;
    return ok;
}

/* Between two stretches it takes the GIL, so that a signal can end the draw. */
static bool finish_mesh(sv_mesh *mesh) {
    for (bool goes_on = true; goes_on;) {
        PyThreadState *thread = PyEval_SaveThread();
        goes_on = sv_mesh_advance(mesh);
        PyEval_RestoreThread(thread);
        SV_TRY(PyErr_CheckSignals() == 0);
    }
    return true;
}

bool sv_read_draw(sv_py_draw *self, sv_state *state, PyObject *fields, const uint32_t size[3]) {
    SV_TRY(parse(self, fields));
    sv_draw *draw = &self->draw;
    sv_mesh *mesh = &draw->mesh;
    uint64_t vertices = (uint64_t)mesh->vertex_count * mesh->instance_count,
             pixels = (uint64_t)size[0] * size[1];
    mesh->width = size[0];
    mesh->height = size[1];
    mesh->indices = self->indices.buf;
    mesh->index_count = floats_of(&self->indices, 1).count;
    mesh->positions = floats_of(&self->positions, vertices);
    mesh->clip_distances = floats_of(&self->clip_distances, vertices);
    mesh->cull_distances = floats_of(&self->cull_distances, vertices);
    draw->depth_test.depths = self->depths.buf;
    draw->covered = self->covered.buf;
    draw->carried_causes = self->carried_causes.buf;
    draw->carried_count = (uint32_t)self->carried_causes.len;
    if (size[2] != 1 || (vertices != 0 && mesh->positions.count != 4) ||
        (uint64_t)self->covered.len < pixels ||
        (uint64_t)self->depths.len / sizeof(float) < pixels) {
        PyErr_SetString(PyExc_ValueError, "a draw's buffers don't suit its sizes");
        return false;
    }
    sv_error error;
    PyThreadState *thread = PyEval_SaveThread();
    bool ok = sv_mesh_plan(mesh, &error);
    PyEval_RestoreThread(thread);
    return (ok || sv_raise(state, &error)) && finish_mesh(mesh);
}

void sv_free_draw(sv_py_draw *self) {
    Py_buffer *views[] = {&self->indices,        &self->positions, &self->clip_distances,
                          &self->cull_distances, &self->depths,    &self->covered,
                          &self->carried_causes};
    for (size_t at = 0; at < SV_COUNT(views); at++) PyBuffer_Release(views[at]);
    sv_mesh_free(&self->draw.mesh);
}
