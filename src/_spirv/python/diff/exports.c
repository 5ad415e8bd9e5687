/* The matching of two modules, and the alignment under it. */
#include "python/binary/source.h"
#include "python/subjects.h"

#include "core/diff/match.h"

static PyObject *match_modules(PyObject *extension, PyObject *arguments) {
    PyObject *holders[2];
    const sv_module *modules[2];
    int must_differ;
    if (!PyArg_ParseTuple(arguments, "OOp", &holders[0], &holders[1], &must_differ)) return NULL;
    sv_state *state = PyModule_GetState(extension);
    for (size_t side = 0; side < 2; side++) {
        sv_source *source = sv_source_of(state, holders[side]);
        modules[side] = source == NULL ? NULL : sv_mapped(source);
        if (modules[side] == NULL) return NULL;
    }
    sv_match match;
    sv_error error;
    PyThreadState *thread = sv_release_gil(modules[0]->size);
    bool ok = sv_match_modules(modules[0], modules[1], must_differ, &match, &error);
    sv_acquire_gil(thread);
    PyObject *gaps = ok ? sv_take_rows(&match.gaps, sizeof(sv_gap) / 4) : sv_raise(state, &error);
    PyObject *result = gaps ? Py_BuildValue("NN", gaps, sv_take_bytes(&match.twins)) : NULL;
    if (!ok) sv_buffer_free(&match.gaps);
    if (gaps == NULL) sv_buffer_free(&match.twins);
    return result;
}

static PyObject *align(PyObject *Py_UNUSED(extension), PyObject *arguments) {
    PyObject *a, *b;
    if (!PyArg_ParseTuple(arguments, "SS", &a, &b)) return NULL;
    sv_buffer gaps = {0};
    sv_gap whole = {0, (uint32_t)(PyBytes_Size(a) / 8), 0, (uint32_t)(PyBytes_Size(b) / 8)};
    sv_align((const uint64_t *)(void *)PyBytes_AsString(a),
             (const uint64_t *)(void *)PyBytes_AsString(b), whole, &gaps);
    return sv_take_rows(&gaps, sizeof(sv_gap) / 4);
}

static PyMethodDef functions[] = {
    {"match_modules", match_modules, METH_VARARGS, NULL},
    {"align", align, METH_VARARGS, NULL},
    {NULL, NULL, 0, NULL},
};

bool sv_add_diff(PyObject *extension) { return PyModule_AddFunctions(extension, functions) == 0; }
