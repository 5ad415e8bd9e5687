/* Constants and specializations between the core and Python. */
#ifndef SV_PYTHON_ANALYSIS_VALUES_H
#define SV_PYTHON_ANALYSIS_VALUES_H

#include "python/binary/source.h"
#include "core/analysis/values/constants.h"

/* Sets an evaluator up, with a dict from SpecId numbers to values. Free it either way. */
bool sv_constants_init(sv_constants *constants, sv_source *source, PyObject *specialization);
/* A value as a bool, a number, a tuple or None. `objects` is a list of those made so far. */
PyObject *sv_value_object(sv_source *source, const sv_constants *constants, uint32_t index,
                          PyObject *objects);

#endif
