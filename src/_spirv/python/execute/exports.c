/* Program, Job and BufferBase. */
#include "buffer.h"
#include "dlpack.h"
#include "program.h"
#include "python/subjects.h"

#include "core/analysis/values/arithmetic.h"
#include "core/execute/support.h"
#include "core/raster/mesh.h"

static PyObject *engine_support(PyObject *Py_UNUSED(extension), PyObject *arguments) {
    static const char *const WORDS[] = {NULL, "refused", "harmless", "implemented"};
    uint32_t kind, value;
    if (!PyArg_ParseTuple(arguments, "II", &kind, &value)) return NULL;
    return Py_BuildValue("z", WORDS[sv_support_of(kind, value)]);
}

static PyObject *float_value(PyObject *Py_UNUSED(extension), PyObject *arguments) {
    unsigned long long bits;
    uint32_t width, encoding = SV_NONE;
    if (!PyArg_ParseTuple(arguments, "KI|I", &bits, &width, &encoding)) return NULL;
    const sv_float_format *format = sv_find_float_format(width, encoding);
    if (format == NULL) return PyErr_Format(PyExc_ValueError, "no float has that format");
    return PyFloat_FromDouble(sv_real_value(format, bits));
}

static bool add_rules(PyObject *extension) {
    PyObject *rules = PyDict_New();
    bool ok = rules != NULL;
    for (const sv_rule_facts *rule = SV_RULES; ok && rule < SV_RULES + SV_RULE_COUNT; rule++) {
        const char *severity = rule->severity == SV_WARNING ? "warning"
                               : rule->severity == SV_FATAL ? "fatal"
                                                            : "error";
        ok = sv_dict_put(rules, PyUnicode_FromString(rule->name),
                         Py_BuildValue("ss", rule->kind, severity));
    }
    ok = ok && PyModule_AddObjectRef(extension, "RULES", rules) == 0;
    Py_XDECREF(rules);
    return ok;
}

static PyMethodDef functions[] = {{"engine_support", engine_support, METH_VARARGS, NULL},
                                  {"dlpack_type", sv_dlpack_type, METH_O, NULL},
                                  {"set_dlpack_type", sv_set_dlpack_type, METH_VARARGS, NULL},
                                  {"float_value", float_value, METH_VARARGS, NULL},
                                  {NULL, NULL, 0, NULL}};

bool sv_add_execute(PyObject *extension) {
    sv_state *state = PyModule_GetState(extension);
    return PyModule_AddFunctions(extension, functions) == 0 && add_rules(extension) &&
           PyModule_AddIntConstant(extension, "MAX_PICTURE_SIDE", SV_MAX_PICTURE_SIDE) == 0 &&
           sv_add_type(extension, &sv_program_spec, &state->objects[SV_PROGRAM_TYPE]) &&
           sv_add_type(extension, &sv_buffer_base_spec, NULL) &&
           sv_add_type(extension, &sv_job_spec, NULL);
}
