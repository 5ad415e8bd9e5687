/* The extension module spirv._spirv: its state and its life cycle. */
#include "subjects.h"

static int execute(PyObject *module) {
#define SV_ADD(subject)                                                                            \
    if (!sv_add_##subject(module)) return -1;
    SV_SUBJECTS(SV_ADD)
    return 0;
}

static int traverse(PyObject *module, visitproc visit, void *arg) {
    sv_state *state = PyModule_GetState(module);
    for (int which = 0; which < SV_STATE_OBJECTS; which++) Py_VISIT(state->objects[which]);
    return 0;
}

static int clear(PyObject *module) {
    sv_state *state = PyModule_GetState(module);
    for (size_t at = 0; at < SV_ID_CACHE_SIZE; at++)
        if (state->ids[at].object != NULL) Py_CLEAR(state->ids[at].object);
    Py_CLEAR(state->id_arguments);
    for (int which = 0; which < SV_STATE_OBJECTS; which++) Py_CLEAR(state->objects[which]);
    return 0;
}

static void release(void *module) { clear(module); }

static PyModuleDef_Slot slots[] = {
    {Py_mod_exec, execute},
#ifdef Py_GIL_DISABLED
    {Py_mod_gil, Py_MOD_GIL_NOT_USED},
#endif
    {0, NULL},
};

static PyModuleDef extension = {PyModuleDef_HEAD_INIT,
                                "spirv._spirv",
                                "The C core of spirv.",
                                sizeof(sv_state),
                                NULL,
                                slots,
                                traverse,
                                clear,
                                release};

PyMODINIT_FUNC PyInit__spirv(void) { return PyModuleDef_Init(&extension); }
