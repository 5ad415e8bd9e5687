/* Source and the base of Module. */
#include "python/binary/source.h"
#include "python/subjects.h"

#include "core/analysis/shapes.h"
#include "core/analysis/work.h"

#define LIST_WORK(name) {#name, SV_WORK_##name},

static PyObject *lists_all_globals(PyObject *Py_UNUSED(extension), PyObject *arguments) {
    unsigned char major, minor;
    if (!PyArg_ParseTuple(arguments, "(bb)", &major, &minor)) return NULL;
    return PyBool_FromLong(sv_lists_all_globals((uint32_t)major << 16 | (uint32_t)minor << 8));
}

static PyMethodDef functions[] = {
    {"lists_all_globals", lists_all_globals, METH_VARARGS, NULL},
    {NULL, NULL, 0, NULL},
};

bool sv_add_analysis(PyObject *extension) {
    SV_TRY(PyModule_AddFunctions(extension, functions) == 0);
    static const sv_constant WORK_CLASSES[] = {SV_WORK_CLASSES(LIST_WORK)};
    SV_TRY(sv_add_constants(extension, "WORK_CLASSES", WORK_CLASSES, SV_COUNT(WORK_CLASSES)));
    sv_state *state = PyModule_GetState(extension);
    SV_TRY(sv_add_type(extension, &sv_source_spec, &state->objects[SV_SOURCE_TYPE]));
    return sv_add_type(extension, &sv_module_spec, &state->objects[SV_MODULE_TYPE]);
}
