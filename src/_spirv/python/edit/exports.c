/* Draft. */
#include "python/subjects.h"

#include "core/passes/passes.h"

extern PyType_Spec sv_draft_spec;

bool sv_add_edit(PyObject *extension) {
    SV_TRY(PyModule_AddIntConstant(extension, "REDUCTIONS", SV_REDUCTIONS) == 0);
    return sv_add_type(extension, &sv_draft_spec, NULL);
}
