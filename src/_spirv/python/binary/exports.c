/* Instructions, their iterator, and the functions that work on raw bytes. */
#include "instruction.h"
#include "python/subjects.h"
#include "core/binary/carve.h"

static PyObject *instructions(PyObject *module, PyObject *arguments, PyObject *keywords) {
    static char *names[] = {"buffer", "grammar", NULL};
    PyObject *buffer, *grammar = Py_None;
    if (!PyArg_ParseTupleAndKeywords(arguments, keywords, "O|$O:instructions", names, &buffer,
                                     &grammar))
        return NULL;
    sv_state *state = PyModule_GetState(module);
    if (grammar == Py_None && PyObject_TypeCheck(buffer, sv_type(state, SV_MODULE_TYPE)))
        return PyObject_GetIter(buffer);
    sv_source *source = sv_source_new(state, buffer, grammar);
    PyObject *iterator = source ? sv_iterator_new(source) : NULL;
    Py_XDECREF((PyObject *)source);
    return iterator;
}

static PyObject *unpadded_size(PyObject *Py_UNUSED(module), PyObject *buffer) {
    Py_buffer view;
    if (PyObject_GetBuffer(buffer, &view, PyBUF_SIMPLE) < 0) return NULL;
    size_t size = sv_unpadded_size(view.buf, (size_t)view.len);
    PyBuffer_Release(&view);
    return PyLong_FromSize_t(size);
}

static PyObject *swap_words(PyObject *Py_UNUSED(module), PyObject *bytes) {
    Py_ssize_t size = PyBytes_Size(bytes) / 4 * 4;
    PyObject *swapped = PyErr_Occurred() ? NULL : PyBytes_FromStringAndSize(NULL, size);
    if (swapped)
        sv_swap_words((uint8_t *)PyBytes_AsString(swapped),
                      (const uint8_t *)PyBytes_AsString(bytes), (size_t)size / 4);
    return swapped;
}

static PyObject *carve(PyObject *module, PyObject *arguments) {
    Py_buffer view;
    PyObject *grammar;
    if (!PyArg_ParseTuple(arguments, "y*O", &view, &grammar)) return NULL;
    sv_state *state = PyModule_GetState(module);
    sv_tables *tables = sv_tables_of(state, grammar);
    sv_buffer spans = {0};
    PyObject *list = NULL;
    if (tables != NULL) {
        sv_error error;
        PyThreadState *thread = sv_release_gil((size_t)view.len);
        bool found = sv_carve(&tables->grammar, view.buf, (size_t)view.len, &spans, &error);
        sv_acquire_gil(thread);
        list = found ? PyList_New(0) : sv_raise(state, &error);
    }
    bool ok = list != NULL;
    for (size_t at = 0; ok && at < spans.size / sizeof(sv_span); at++) {
        const sv_span *span = (const sv_span *)(void *)spans.data + at;
        ok = sv_list_add(list,
                         Py_BuildValue("nn", (Py_ssize_t)span->offset, (Py_ssize_t)span->size));
    }
    sv_buffer_free(&spans);
    Py_XDECREF((PyObject *)tables);
    PyBuffer_Release(&view);
    return sv_keep_if(ok, list);
}

static PyMethodDef functions[] = {
    {"instructions", SV_FUNCTION(instructions), METH_VARARGS | METH_KEYWORDS,
     "instructions($module, /, buffer, *, grammar=None)\n--\n\n"
     "Streams the instructions of any contiguous buffer, without copying it.\n\n"
     "A fault in the header raises DecodeError at once, and a later one when the loop reaches it."},
    {"unpadded_size", unpadded_size, METH_O, NULL},
    {"swap_words", swap_words, METH_O, NULL},
    {"carve", carve, METH_VARARGS, NULL},
    {NULL, NULL, 0, NULL},
};

bool sv_add_binary(PyObject *extension) {
    sv_state *state = PyModule_GetState(extension);
    SV_TRY(sv_add_type(extension, &sv_instruction_spec, &state->objects[SV_INSTRUCTION_TYPE]));
    SV_TRY(sv_add_type(extension, &sv_iterator_spec, &state->objects[SV_ITERATOR_TYPE]));
    return PyModule_AddFunctions(extension, functions) == 0;
}
