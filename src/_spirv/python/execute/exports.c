/* Program. */
#include "python/subjects.h"
#include "python/support/state.h"

extern PyType_Spec sv_program_spec;

bool sv_add_execute(PyObject *extension) { return sv_add_type(extension, &sv_program_spec, NULL); }
