/* The engine's functions. */
#include "python/subjects.h"

static PyMethodDef functions[] = {
    {NULL, NULL, 0, NULL},
};

bool sv_add_execute(PyObject *extension) { return PyModule_AddFunctions(extension, functions) == 0; }
