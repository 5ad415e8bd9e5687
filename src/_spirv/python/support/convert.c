/* Conversions between the core's values and Python's. */
#include "state.h"

static bool set_attribute(PyObject *object, const char *name, size_t number) {
    PyObject *value = PyLong_FromSize_t(number);
    bool ok = value != NULL && PyObject_SetAttrString(object, name, value) == 0;
    Py_XDECREF(value);
    return ok;
}

PyObject *sv_raise(sv_state *state, const sv_error *error) {
    if (error->status == SV_NO_MEMORY) return PyErr_NoMemory();
    PyObject *type = state->objects[error->status == SV_BAD_BINARY ? SV_DECODE_ERROR
                                    : error->status == SV_BAD_TEXT ? SV_ASSEMBLY_ERROR
                                                                   : SV_ERROR];
    PyObject *message =
        PyUnicode_DecodeUTF8(error->message, (Py_ssize_t)strlen(error->message), "replace");
    PyObject *exception = message ? PyObject_CallFunctionObjArgs(type, message, NULL) : NULL;
    bool ok = exception != NULL;
    if (ok && error->status == SV_BAD_BINARY)
        ok = set_attribute(exception, "offset", error->offset);
    /* spirv.text turns these into a line, a column and a suggestion. */
    if (ok && error->status == SV_BAD_TEXT)
        ok = set_attribute(exception, "_offset", error->offset) &&
             set_attribute(exception, "_name_length", error->name_length) &&
             set_attribute(exception, "_kind", error->kind);
    if (ok) PyErr_SetObject(type, exception);
    Py_XDECREF(message);
    Py_XDECREF(exception);
    return NULL;
}

PyObject *sv_text(const char *text, size_t length) {
    return PyUnicode_DecodeUTF8(length ? text : "", (Py_ssize_t)length, "surrogateescape");
}

PyObject *sv_optional(uint32_t number) {
    return number == SV_NONE ? Py_NewRef(Py_None) : PyLong_FromUnsignedLong(number);
}

int sv_to_word(PyObject *object, void *word) {
    int overflow = 0;
    long long value = PyLong_AsLongLongAndOverflow(object, &overflow);
    if (value == -1 && PyErr_Occurred()) return 0;
    if (value < 0 || value > UINT32_MAX) {
        PyErr_Format(PyExc_ValueError, "%R isn't a 32-bit unsigned number", object);
        return 0;
    }
    *(uint32_t *)word = (uint32_t)value;
    return 1;
}

bool sv_list_add(PyObject *list, PyObject *item) {
    bool ok = item != NULL && PyList_Append(list, item) == 0;
    Py_XDECREF(item);
    return ok;
}

bool sv_dict_put(PyObject *dict, PyObject *key_item, PyObject *item) {
    bool ok = key_item != NULL && item != NULL && PyDict_SetItem(dict, key_item, item) == 0;
    Py_XDECREF(key_item);
    Py_XDECREF(item);
    return ok;
}

PyObject *sv_keep_if(bool ok, PyObject *object) {
    if (!ok) Py_XDECREF(object);
    return ok ? object : NULL;
}

static PyObject *row(const uint32_t *words, uint32_t width) {
    if (width == 1) return sv_optional(*words);
    PyObject *tuple = PyTuple_New(width);
    bool ok = tuple != NULL;
    for (uint32_t at = 0; ok && at < width; at++) {
        PyObject *item = sv_optional(words[at]);
        ok = item != NULL && PyTuple_SetItem(tuple, at, item) == 0;
    }
    return sv_keep_if(ok, tuple);
}

PyObject *sv_take_rows(sv_buffer *words, uint32_t width) {
    PyObject *list = words->failed ? PyErr_NoMemory() : PyList_New(0);
    bool ok = list != NULL;
    for (uint32_t at = 0; ok && at + width <= sv_length(words); at += width)
        ok = sv_list_add(list, row(sv_items(words) + at, width));
    sv_buffer_free(words);
    return sv_keep_if(ok, list);
}

PyObject *sv_take_tuple(PyObject **items, size_t count) {
    bool ok = true;
    for (size_t at = 0; at < count; at++) ok &= items[at] != NULL;
    PyObject *tuple = ok ? PyTuple_New((Py_ssize_t)count) : NULL;
    for (size_t at = 0; at < count; at++) {
        if (tuple) PyTuple_SetItem(tuple, (Py_ssize_t)at, items[at]);
        else Py_XDECREF(items[at]);
    }
    return tuple;
}

PyObject *sv_take_bytes(sv_buffer *buffer) {
    PyObject *bytes = buffer->failed
                          ? PyErr_NoMemory()
                          : PyBytes_FromStringAndSize(buffer->data, (Py_ssize_t)buffer->size);
    sv_buffer_free(buffer);
    return bytes;
}

PyObject *sv_blank_bytes(size_t rows, size_t row_size, uint8_t **data) {
    PyObject *bytes = rows < PY_SSIZE_T_MAX / row_size
                          ? PyBytes_FromStringAndSize(NULL, (Py_ssize_t)(rows * row_size))
                          : PyErr_NoMemory();
    *data = bytes ? (uint8_t *)PyBytes_AsString(bytes) : NULL;
    return bytes;
}

void sv_free_object(void *object) {
    PyTypeObject *type = Py_TYPE((PyObject *)object);
    ((freefunc)PyType_GetSlot(type, Py_tp_free))(object);
    Py_DECREF((PyObject *)type);
}

bool sv_add_type(PyObject *extension, PyType_Spec *spec, PyObject **slot) {
    PyObject *type = PyType_FromModuleAndSpec(extension, spec, NULL);
    bool ok = type != NULL && PyModule_AddType(extension, (PyTypeObject *)type) == 0;
    if (slot != NULL) *slot = type;
    else Py_XDECREF(type);
    return ok;
}

bool sv_add_constants(PyObject *extension, const char *name, const sv_constant *constants,
                      size_t count) {
    PyObject *dict = PyDict_New();
    bool ok = dict != NULL;
    for (size_t at = 0; ok && at < count; at++) {
        PyObject *key = PyUnicode_FromString(constants[at].name);
        ok = key != NULL && sv_dict_put(dict, key, PyLong_FromUnsignedLong(constants[at].value));
    }
    ok = ok && PyModule_AddObjectRef(extension, name, dict) == 0;
    Py_XDECREF(dict);
    return ok;
}
