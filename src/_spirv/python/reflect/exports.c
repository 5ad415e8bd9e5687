/* Reflector and scalar_size. */
#include "python/subjects.h"
#include "reflector.h"

static PyObject *scalar_size(PyObject *extension, PyObject *const *arguments, Py_ssize_t count) {
    (void)extension;
    uint32_t opcode, width;
    if (count != 2) return PyErr_Format(PyExc_TypeError, "expected an opcode and a width");
    if (!sv_to_word(arguments[0], &opcode) || !sv_to_word(arguments[1], &width)) return NULL;
    return PyLong_FromUnsignedLong(sv_scalar_size(opcode, width));
}

static PyMethodDef functions[] = {{"scalar_size", SV_FUNCTION(scalar_size), METH_FASTCALL, NULL},
                                  {NULL, NULL, 0, NULL}};

bool sv_add_reflect(PyObject *extension) {
    return sv_add_type(extension, &sv_reflector_spec, NULL) &&
           PyModule_AddFunctions(extension, functions) == 0;
}
