/* What packing and unpacking share. The extension can't link NumPy, so both take a `host`: the
 * module spirv._reflect.packing, whose functions know NumPy's objects and word the errors. */
#ifndef SV_PYTHON_PACKING_H
#define SV_PYTHON_PACKING_H

#include "fields.h"

/* The way from the block to a value, for an error. It lies on the stack, and NULL is the block. */
typedef struct sv_path {
    const struct sv_path *outer;
    PyObject *key; /* a member's, or NULL for an element */
    Py_ssize_t index;
} sv_path;

/* refusals.c. This raises the error that the host's function `name` returns for the path and the
 * arguments, a tuple that it takes. It returns false. */
bool sv_refuse_value_with(PyObject *host, const char *name, const sv_path *path,
                          PyObject *arguments);
/* The same for a cause in the format of PyUnicode_FromFormat. */
bool sv_refuse_value(PyObject *host, const sv_path *path, const char *format, ...);
/* These refuse a field that the host can't hold, and one that the block can't. */
bool sv_require_host_type(PyObject *host, const sv_path *path, const sv_field *field);
bool sv_require_inside(PyObject *host, const sv_path *path, sv_span span, uint64_t start,
                       uint64_t block_size);

/* arrays.c. Whether an object is an array of numbers that sv_copy_numbers can read. If so, the view
 * must be released. It leaves no exception. */
bool sv_view_numbers(PyObject *object, Py_buffer *view, sv_host_type *type);

/* The extension's functions, from the files of their names. */
PyObject *sv_pack(PyObject *extension, PyObject *arguments);
PyObject *sv_unpack(PyObject *extension, PyObject *arguments);
PyObject *sv_leaves(PyObject *extension, PyObject *layout);

#endif
