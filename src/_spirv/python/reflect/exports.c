/* Reflector. */
#include "python/subjects.h"
#include "reflector.h"

bool sv_add_reflect(PyObject *extension) {
    return sv_add_type(extension, &sv_reflector_spec, NULL);
}
