/* The hashes that diff aligns. */
#include "python/binary/source.h"
#include "python/subjects.h"
#include "core/diff/structure_hash.h"

static bool read_keys(PyObject *mapping, sv_idmap *keys) {
    PyObject *id, *key;
    for (Py_ssize_t at = 0; PyDict_Next(mapping, &at, &id, &key);) {
        uint32_t words[2];
        if (!sv_to_word(id, &words[0]) || !sv_to_word(key, &words[1])) return false;
        if (words[1] != 0) sv_idmap_set(keys, words[0], words[1]);
    }
    if (keys->failed) PyErr_NoMemory();
    return !keys->failed;
}

static PyObject *structure_hashes(PyObject *extension, PyObject *argument) {
    PyObject *holder;
    unsigned long long scale;
    if (!PyArg_ParseTuple(argument, "OOK", &holder, &argument, &scale)) return NULL;
    if (argument != Py_None && !PyDict_Check(argument))
        return PyErr_Format(PyExc_TypeError, "expected a dict or None");
    sv_source *self = sv_source_of(PyModule_GetState(extension), holder);
    const sv_module *module = self ? sv_mapped(self) : NULL;
    uint8_t *data = NULL;
    PyObject *bytes = module ? sv_blank_bytes(module->count, 8, &data) : NULL;
    if (bytes == NULL) return NULL;
    sv_idmap keys = {0};
    if (argument != Py_None) sv_idmap_init(&keys, module->definitions.dense_count);
    bool ok = argument == Py_None || read_keys(argument, &keys);
    if (ok) {
        sv_error error;
        PyThreadState *thread = sv_release_gil(module->size);
        ok = (argument != Py_None || sv_structural_keys(module, &keys, &error)) &&
             sv_structure_hashes(module, &keys, scale, data, &error);
        sv_acquire_gil(thread);
        if (!ok) sv_raise(self->state, &error);
    }
    sv_idmap_free(&keys);
    return sv_keep_if(ok, bytes);
}

static PyMethodDef functions[] = {
    {"structure_hashes", structure_hashes, METH_VARARGS, NULL},
    {NULL, NULL, 0, NULL},
};

bool sv_add_diff(PyObject *extension) { return PyModule_AddFunctions(extension, functions) == 0; }
