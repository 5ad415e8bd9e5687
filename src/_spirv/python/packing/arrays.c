/* Arrays of numbers, through the buffer protocol. */
#include "packing.h"

/* The format is the struct module's. */
static bool read_format(const Py_buffer *view, sv_host_type *type) {
    const char *format = view->format != NULL ? view->format : "B";
    if (format[0] == '@' || format[0] == '=' || format[0] == '<') format++;
    if (strlen(format) != 1 || view->itemsize > 8) return false;
    type->size = (uint32_t)view->itemsize;
    if (strchr("bhilqn", format[0]) != NULL) type->kind = SV_HOST_SIGNED;
    else if (strchr("BHILQN?", format[0]) != NULL) type->kind = SV_HOST_UNSIGNED;
    else if (strchr("efd", format[0]) != NULL) type->kind = SV_HOST_FLOAT;
    else return false;
    return sv_host_has(*type);
}

bool sv_view_numbers(PyObject *object, Py_buffer *view, sv_host_type *type) {
    /* Bytes could be numbers of any type. */
    if (!PyObject_CheckBuffer(object) || PyBytes_Check(object)) return false;
    if (PyObject_GetBuffer(object, view, PyBUF_RECORDS_RO) != 0) {
        PyErr_Clear();
        return false;
    }
    bool has_strides = view->ndim == 0 || view->strides != NULL; /* ctypes gives none */
    if (has_strides && (uint32_t)view->ndim <= SV_MAX_COPY_AXES && read_format(view, type))
        return true;
    PyBuffer_Release(view);
    return false;
}
