/* The type of the numbers in a DLPack capsule: a code, bits and lanes. */
#ifndef SV_PYTHON_EXECUTE_DLPACK_H
#define SV_PYTHON_EXECUTE_DLPACK_H

#include "python/support/state.h"

PyObject *sv_dlpack_type(PyObject *extension, PyObject *capsule);
/* Takes a capsule that nothing has consumed, and a type of the same size. */
PyObject *sv_set_dlpack_type(PyObject *extension, PyObject *arguments);

#endif
