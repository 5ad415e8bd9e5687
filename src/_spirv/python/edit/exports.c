/* Draft. */
#include "python/subjects.h"

extern PyType_Spec sv_draft_spec;

bool sv_add_edit(PyObject *extension) { return sv_add_type(extension, &sv_draft_spec, NULL); }
