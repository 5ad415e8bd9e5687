/* Packing, unpacking, and the rules of layout that dtypes share with them. */
#include "packing.h"
#include "python/subjects.h"

static PyObject *dtype_name(PyObject *Py_UNUSED(extension), PyObject *scalar) {
    sv_host_type type;
    return sv_read_host_type(scalar, &type) ? sv_dtype_name(type) : NULL;
}

static PyObject *stored_axes(PyObject *Py_UNUSED(extension), PyObject *member) {
    sv_buffer axes = {0};
    PyObject *inner, *result = NULL;
    if (sv_read_stored_axes(member, &axes, &inner))
        result = Py_BuildValue(
            "NN", inner, sv_axes_object(SV_ROWS(sv_axis, &axes), SV_ROW_COUNT(sv_axis, &axes)));
    sv_buffer_free(&axes);
    return result;
}

static PyObject *member_keys(PyObject *Py_UNUSED(extension), PyObject *names) {
    Py_ssize_t count = PyTuple_Size(names);
    PyObject *keys = count >= 0 ? PyDict_New() : NULL;
    bool ok = keys != NULL;
    for (Py_ssize_t at = 0; ok && at < count; at++)
        ok = sv_add_key(keys, PyTuple_GetItem(names, at));
    return sv_keep_if(ok, keys);
}

static PyMethodDef functions[] = {
    {"pack_block", sv_pack, METH_VARARGS, NULL},
    {"unpack_block", sv_unpack, METH_VARARGS, NULL},
    {"block_leaves", sv_leaves, METH_O, NULL},
    {"dtype_name", dtype_name, METH_O, NULL},
    {"stored_axes", stored_axes, METH_O, NULL},
    {"member_keys", member_keys, METH_O, NULL},
    {NULL, NULL, 0, NULL},
};

bool sv_add_packing(PyObject *extension) {
    return PyModule_AddFunctions(extension, functions) == 0;
}
