/* Program and Job. */
#include "program.h"
#include "python/subjects.h"

bool sv_add_execute(PyObject *extension) {
    sv_state *state = PyModule_GetState(extension);
    return sv_add_type(extension, &sv_program_spec, &state->objects[SV_PROGRAM_TYPE]) &&
           sv_add_type(extension, &sv_job_spec, NULL);
}
