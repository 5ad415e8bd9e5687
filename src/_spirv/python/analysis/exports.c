/* Source and the base of Module. */
#include "python/binary/source.h"
#include "python/subjects.h"

#include "core/analysis/work.h"

#define LIST_WORK(name) {#name, SV_WORK_##name},

bool sv_add_analysis(PyObject *extension) {
    static const sv_constant WORK_CLASSES[] = {SV_WORK_CLASSES(LIST_WORK)};
    SV_TRY(sv_add_constants(extension, "WORK_CLASSES", WORK_CLASSES, SV_COUNT(WORK_CLASSES)));
    sv_state *state = PyModule_GetState(extension);
    SV_TRY(sv_add_type(extension, &sv_source_spec, &state->objects[SV_SOURCE_TYPE]));
    return sv_add_type(extension, &sv_module_spec, &state->objects[SV_MODULE_TYPE]);
}
