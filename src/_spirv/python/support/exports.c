/* The exceptions, Id, Record and Deferred. */
#include "python/subjects.h"

#include "records.h"

static bool add_error(PyObject *module, int which, const char *name, const char *doc,
                      PyObject *defaults_item) {
    sv_state *state = PyModule_GetState(module);
    PyObject *base = which == SV_ERROR ? PyExc_ValueError : state->objects[SV_ERROR];
    state->objects[which] =
        defaults_item ? PyErr_NewExceptionWithDoc(name, doc, base, defaults_item) : NULL;
    Py_XDECREF(defaults_item);
    return state->objects[which] != NULL &&
           PyModule_AddObjectRef(module, strchr(name, '.') + 1, state->objects[which]) == 0;
}

static PyMethodDef functions[] = {
    {"register_record", sv_register_record, METH_O, NULL},
    {"read_small_files", sv_read_small_files, METH_O, NULL},
    {NULL, NULL, 0, NULL},
};

bool sv_add_support(PyObject *extension) {
    sv_state *state = PyModule_GetState(extension);
    state->new_int = (newfunc)PyType_GetSlot(&PyLong_Type, Py_tp_new);
    state->objects[SV_ID_TYPE] =
        PyType_FromModuleAndSpec(extension, &sv_id_spec, (PyObject *)&PyLong_Type);
    SV_TRY(state->objects[SV_ID_TYPE] != NULL);
    SV_TRY(PyModule_AddType(extension, sv_type(state, SV_ID_TYPE)) == 0);
    SV_TRY(sv_add_type(extension, &sv_record_spec, &state->objects[SV_RECORD_TYPE]));
    SV_TRY(sv_add_type(extension, &sv_deferred_spec, NULL));
    state->objects[SV_PENDING_TYPE] = PyType_FromModuleAndSpec(extension, &sv_pending_spec, NULL);
    SV_TRY(state->objects[SV_PENDING_TYPE] != NULL);
    SV_TRY(add_error(extension, SV_ERROR, "spirv.Error",
                     "The base of every error about a module, its text or a grammar.",
                     PyDict_New()));
    SV_TRY(add_error(extension, SV_DECODE_ERROR, "spirv.DecodeError",
                     "A binary is malformed at byte `offset`.",
                     Py_BuildValue("{si}", "offset", 0)));
    SV_TRY(add_error(extension, SV_ASSEMBLY_ERROR, "spirv.AssemblyError",
                     "A text is wrong at `line` and `column`, which count from 1.",
                     Py_BuildValue("{sisi}", "line", 1, "column", 1)));
    return PyModule_AddFunctions(extension, functions) == 0;
}
