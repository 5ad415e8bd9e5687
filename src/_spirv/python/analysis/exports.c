/* Source and the base of Module. */
#include "python/binary/source.h"
#include "python/subjects.h"

bool sv_add_analysis(PyObject *extension) {
    sv_state *state = PyModule_GetState(extension);
    SV_TRY(sv_add_type(extension, &sv_source_spec, &state->objects[SV_SOURCE_TYPE]));
    return sv_add_type(extension, &sv_module_spec, &state->objects[SV_MODULE_TYPE]);
}
