/* The extension module spirv._spirv: its functions, its state and its life cycle. */
#include "state.h"

#include "../core/assembler.h"
#include "../core/carve.h"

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
static PyObject *assemble(PyObject *module, PyObject *const *arguments, Py_ssize_t count) {
    if (count != 5) return PyErr_Format(PyExc_TypeError, "assemble takes 5 arguments");
    PyObject *text = arguments[0], *grammar = arguments[1];
    sv_assembly_options options = {.preserve_ids = arguments[3] == Py_True,
                                   .verbatim = arguments[4] == Py_True};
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
    return ok ? sv_take_bytes(&out) : sv_raise(state, &error);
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

static bool add_error(PyObject *module, int which, const char *name, const char *doc,
                      PyObject *defaults_item) {
    sv_state *state = PyModule_GetState(module);
    PyObject *base = which == SV_ERROR ? PyExc_ValueError : state->objects[SV_ERROR];
    state->objects[which] =
        defaults_item ? PyErr_NewExceptionWithDoc(name, doc, base, defaults_item) : NULL;
    Py_XDECREF(defaults_item);
    return state->objects[which] != NULL &&
           PyModule_AddObjectRef(module, strchr(name, '.') + 1, state->objects[which]) == 0;
}

static int execute(PyObject *module) {
    sv_state *state = PyModule_GetState(module);
    state->new_int = (newfunc)PyType_GetSlot(&PyLong_Type, Py_tp_new);
    PyType_Spec *const specs[] = {&sv_id_spec,          &sv_tables_spec,   &sv_source_spec,
                                  &sv_instruction_spec, &sv_iterator_spec, &sv_module_spec,
                                  &sv_draft_spec,       &sv_record_spec,   &sv_reflector_spec};
    for (int which = 0; which < (int)SV_COUNT(specs); which++) {
        state->objects[which] = PyType_FromModuleAndSpec(
            module, specs[which], which == SV_ID_TYPE ? (PyObject *)&PyLong_Type : NULL);
        if (state->objects[which] == NULL || PyModule_AddType(module, sv_type(state, which)) < 0)
            return -1;
    }
    bool ok =
        add_error(module, SV_ERROR, "spirv.Error",
                  "The base of every error about a module, its text or a grammar.", PyDict_New()) &&
        add_error(module, SV_DECODE_ERROR, "spirv.DecodeError",
                  "A binary is malformed at byte `offset`.", Py_BuildValue("{si}", "offset", 0)) &&
        add_error(module, SV_ASSEMBLY_ERROR, "spirv.AssemblyError",
                  "A text is wrong at `line` and `column`, which count from 1.",
                  Py_BuildValue("{sisi}", "line", 1, "column", 1)) &&
        (state->objects[SV_BUILTIN_TABLES] = (PyObject *)sv_builtin_tables(state)) != NULL;
    return ok ? PyModule_AddObjectRef(module, "builtin", state->objects[SV_BUILTIN_TABLES]) : -1;
}

static int traverse(PyObject *module, visitproc visit, void *arg) {
    sv_state *state = PyModule_GetState(module);
    for (int which = 0; which < SV_STATE_OBJECTS; which++) Py_VISIT(state->objects[which]);
    return 0;
}

static int clear(PyObject *module) {
    sv_state *state = PyModule_GetState(module);
    for (size_t at = 0; at < SV_ID_CACHE_SIZE; at++)
        if (state->ids[at].object != NULL) Py_CLEAR(state->ids[at].object);
    Py_CLEAR(state->id_arguments);
    for (int which = 0; which < SV_STATE_OBJECTS; which++) Py_CLEAR(state->objects[which]);
    return 0;
}

static void release(void *module) { clear(module); }

static PyMethodDef functions[] = {
    {"instructions", (PyCFunction)(void (*)(void))instructions, METH_VARARGS | METH_KEYWORDS,
     "instructions($module, /, buffer, *, grammar=None)\n--\n\n"
     "Streams the instructions of any contiguous buffer, without copying it.\n\n"
     "A fault in the header raises DecodeError at once, and a later one when the loop reaches it."},
    {"assemble", (PyCFunction)(void (*)(void))assemble, METH_FASTCALL, NULL},
    {"print_bytes", (PyCFunction)(void (*)(void))sv_print_bytes, METH_FASTCALL, NULL},
    {"unpadded_size", unpadded_size, METH_O, NULL},
    {"swap_words", swap_words, METH_O, NULL},
    {"carve", carve, METH_VARARGS, NULL},
    {"read_small_files", sv_read_small_files, METH_O, NULL},
    {"listing_dialect", sv_listing_dialect, METH_NOARGS, NULL},
    {NULL, NULL, 0, NULL},
};

static PyModuleDef_Slot slots[] = {
    {Py_mod_exec, execute},
#ifdef Py_GIL_DISABLED
    {Py_mod_gil, Py_MOD_GIL_NOT_USED},
#endif
    {0, NULL},
};

static PyModuleDef extension = {PyModuleDef_HEAD_INIT,
                                "spirv._spirv",
                                "The C core of spirv.",
                                sizeof(sv_state),
                                functions,
                                slots,
                                traverse,
                                clear,
                                release};

PyMODINIT_FUNC PyInit__spirv(void) { return PyModuleDef_Init(&extension); }
