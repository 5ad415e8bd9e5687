/* Text to a binary. */
#include "text.h"

#include "core/text/assembler.h"

/* Both str and bytes are immutable and end in a zero byte, as the assembler needs. */
static const char *text_of(PyObject *text, Py_ssize_t *size) {
    char *data = NULL;
    if (PyUnicode_Check(text)) return PyUnicode_AsUTF8AndSize(text, size);
    return PyBytes_AsStringAndSize(text, &data, size) == 0 ? data : NULL;
}

static bool read_header(PyObject *header, sv_assembly_options *options) {
    uint32_t *const fields[] = {&options->version, &options->generator, &options->bound,
                                &options->schema};
    for (Py_ssize_t at = 0; at < (Py_ssize_t)SV_COUNT(fields); at++) {
        PyObject *value = PyTuple_GetItem(header, at);
        if (value == NULL || (value != Py_None && !sv_to_word(value, fields[at]))) return false;
    }
    options->has_bound = PyTuple_GetItem(header, 2) != Py_None;
    return true;
}

/* For a small shader, PyArg_ParseTuple would take a noticeable part of the time. */
PyObject *sv_assemble_text(PyObject *module, PyObject *const *arguments, Py_ssize_t count) {
    if (count != 5 && count != 6)
        return PyErr_Format(PyExc_TypeError, "assemble takes 5 or 6 arguments");
    sv_buffer names = {0};
    PyObject *text = arguments[0], *grammar = arguments[1];
    sv_assembly_options options = {.preserve_ids = arguments[3] == Py_True,
                                   .verbatim = arguments[4] == Py_True,
                                   .names = count == 6 ? &names : NULL};
    if (!read_header(arguments[2], &options)) return NULL;
    sv_state *state = PyModule_GetState(module);
    Py_ssize_t size = 0;
    const char *data = text_of(text, &size);
    sv_tables *tables = data ? sv_tables_of(state, grammar) : NULL;
    if (tables == NULL) return NULL;
    sv_buffer out = {0};
    sv_error error;
    PyThreadState *thread = sv_release_gil((size_t)size / 2);
    bool ok = sv_assemble(&tables->grammar, data, (size_t)size, options, &out, &error);
    sv_acquire_gil(thread);
    Py_DECREF((PyObject *)tables);
    if (ok && options.names == NULL) return sv_take_bytes(&out);
    sv_buffer_free(&out);
    if (ok) return sv_take_rows(&names, 3);
    sv_buffer_free(&names);
    return sv_raise(state, &error);
}
