/* The verifier's functions. */
#include "python/binary/source.h"
#include "python/subjects.h"

#include "core/verify/verify.h"

static PyObject *problem_list(const sv_buffer *problems) {
    PyObject *list = PyList_New(0);
    bool ok = list != NULL;
    for (uint32_t at = 0; ok && at < SV_ROW_COUNT(sv_problem, problems); at++) {
        const sv_problem *problem = &SV_ROWS(sv_problem, problems)[at];
        ok = sv_list_add(list, Py_BuildValue("{sNsssssN}", "number", sv_optional(problem->number),
                                             "rule", problem->rule, "severity",
                                             problem->is_error ? "error" : "warning", "message",
                                             sv_text(problem->message, strlen(problem->message))));
    }
    return sv_keep_if(ok, list);
}

static PyObject *find_problems(PyObject *extension, PyObject *module) {
    sv_source *source = sv_source_of(PyModule_GetState(extension), module);
    if (source == NULL) return NULL;
    sv_buffer problems = {0};
    sv_error error;
    PyThreadState *thread = sv_release_gil(source->context.plain.size);
    bool ok = sv_verify(&source->context, &problems, &error);
    sv_acquire_gil(thread);
    PyObject *list = ok ? problem_list(&problems) : sv_raise(source->state, &error);
    sv_buffer_free(&problems);
    return list;
}

/* For a small shader, making a Module would take a tenth of the time. */
static PyObject *find_problems_in_bytes(PyObject *extension, PyObject *binary) {
    sv_source *source = sv_source_new(PyModule_GetState(extension), binary, Py_None);
    const sv_module *module = source ? sv_mapped(source) : NULL;
    sv_error error;
    bool is_whole =
        module != NULL && (sv_check_end(module, module->starts[module->count], &error) ||
                           sv_raise(source->state, &error));
    PyObject *list = is_whole ? find_problems(extension, (PyObject *)source) : NULL;
    Py_XDECREF((PyObject *)source);
    return list;
}

static PyObject *require_sound(PyObject *extension, PyObject *module) {
    sv_source *source = sv_source_of(PyModule_GetState(extension), module);
    sv_error error;
    if (source == NULL) return NULL;
    return sv_require_sound(&source->context, &error) ? SV_NOTHING
                                                      : sv_raise(source->state, &error);
}

static PyMethodDef functions[] = {
    {"require_sound", require_sound, METH_O, NULL},
    {"find_problems", find_problems, METH_O, NULL},
    {"find_problems_in_bytes", find_problems_in_bytes, METH_O, NULL},
    {NULL, NULL, 0, NULL},
};

bool sv_add_verify(PyObject *extension) { return PyModule_AddFunctions(extension, functions) == 0; }
