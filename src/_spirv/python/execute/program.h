/* Program: a translated entry point, which any number of Jobs can run. */
#ifndef SV_PYTHON_EXECUTE_PROGRAM_H
#define SV_PYTHON_EXECUTE_PROGRAM_H

#include "python/binary/source.h"

#include "core/execute/program.h"

typedef struct {
    PyObject_HEAD
    sv_source *source;
    sv_constants constants;
    sv_slot *slots;
    sv_program program;
} sv_py_program;

extern PyType_Spec sv_program_spec, sv_job_spec;

#endif
