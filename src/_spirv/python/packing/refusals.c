/* Errors that name the member at fault. */
#include "packing.h"

/* Like "lights[2].color". */
/* NOLINTNEXTLINE(misc-no-recursion): as deep as the fields */
static PyObject *path_text(const sv_path *path) {
    if (path == NULL) return PyUnicode_FromString("");
    PyObject *outer = path_text(path->outer);
    if (outer == NULL) return NULL;
    const char *dot = PyUnicode_GetLength(outer) > 0 ? "." : "";
    PyObject *text = path->key != NULL ? PyUnicode_FromFormat("%U%s%S", outer, dot, path->key)
                                       : PyUnicode_FromFormat("%U[%zd]", outer, path->index);
    Py_DECREF(outer);
    return text;
}

bool sv_refuse_value_with(PyObject *host, const char *name, const sv_path *path,
                          PyObject *arguments) {
    PyObject *start = arguments ? Py_BuildValue("(N)", path_text(path)) : NULL;
    PyObject *all = start ? PySequence_Concat(start, arguments) : NULL;
    /* A lone tuple is taken for the arguments. */
    PyObject *error = all ? PyObject_CallMethod(host, name, "O", all) : NULL;
    if (error != NULL) PyErr_SetObject((PyObject *)Py_TYPE(error), error);
    Py_XDECREF(arguments);
    Py_XDECREF(start);
    Py_XDECREF(all);
    Py_XDECREF(error);
    return false;
}

bool sv_refuse_value(PyObject *host, const sv_path *path, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    PyObject *cause = PyUnicode_FromFormatV(format, arguments);
    va_end(arguments);
    return sv_refuse_value_with(host, "refusal", path, Py_BuildValue("(N)", cause));
}

bool sv_require_host_type(PyObject *host, const sv_path *path, const sv_field *field) {
    return sv_host_has(field->type) ||
           sv_refuse_value(host, path, "the host can't hold a %S", field->scalar);
}

bool sv_require_inside(PyObject *host, const sv_path *path, sv_span span, uint64_t start,
                       uint64_t block_size) {
    if (span.total > 0 && sv_sum(start, span.extent) > block_size)
        return sv_refuse_value(host, path, "its layout doesn't fit inside the block");
    return span.total <= block_size ||
           sv_refuse_value(host, path, "its strides make its elements overlap");
}
