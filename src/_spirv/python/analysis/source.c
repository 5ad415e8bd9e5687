/* Source: holds a buffer's export for as long as any module, instruction or view needs it. */
#include "source_methods.h"

#include <structmember.h>

/* The object behind a view of all of it, or else the buffer itself: see `traverse`. */
static PyObject *owner_of(PyObject *buffer) {
    Py_buffer part, whole;
    if (!PyMemoryView_Check(buffer)) return Py_NewRef(buffer);
    if (PyObject_GetBuffer(buffer, &part, PyBUF_STRIDES) != 0) return NULL;
    PyObject *owner = PyObject_GetAttrString(buffer, "obj");
    bool is_start = owner != NULL && PyObject_GetBuffer(owner, &whole, PyBUF_SIMPLE) == 0;
    if (is_start) {
        is_start =
            whole.buf == part.buf && whole.len == part.len && PyBuffer_IsContiguous(&part, 'C');
        PyBuffer_Release(&whole);
    }
    PyBuffer_Release(&part);
    PyErr_Clear();
    if (is_start) return owner;
    Py_XDECREF(owner);
    return Py_NewRef(buffer);
}

sv_source *sv_source_new(sv_state *state, PyObject *buffer, PyObject *grammar) {
    sv_source *self = (sv_source *)PyType_GenericAlloc(sv_type(state, SV_SOURCE_TYPE), 0);
    if (self == NULL) return NULL;
    self->state = state;
    self->can_be_in_cycle = !PyBytes_CheckExact(buffer);
    self->tables = sv_tables_of(state, grammar);
    PyObject *owner = self->tables ? owner_of(buffer) : NULL;
    bool ok = owner != NULL && PyObject_GetBuffer(owner, &self->view, PyBUF_STRIDES) == 0;
    Py_XDECREF(owner);
    sv_error error;
    size_t size = (size_t)self->view.len;
    if (ok && !PyBuffer_IsContiguous(&self->view, 'C'))
        ok = sv_fail(&error, SV_BAD_MEANING, 0,
                     "the buffer isn't contiguous: pass a copy, such as bytes(buffer)");
    else if (ok) ok = sv_check_header(self->view.buf, size, &error);
    if (ok && sv_load(self->view.buf, 0) == SV_SWAPPED_MAGIC) {
        self->swapped = calloc(size, 1);
        ok = self->swapped != NULL || sv_no_memory(&error);
        if (ok) sv_swap_words(self->swapped, self->view.buf, size / 4);
    }
    if (ok)
        self->context.plain = (sv_module){.grammar = &self->tables->grammar,
                                          .bytes = self->swapped ? self->swapped : self->view.buf,
                                          .size = size};
    else if (!PyErr_Occurred()) sv_raise(state, &error);
    return (sv_source *)sv_keep_if(ok, (PyObject *)self);
}

sv_source *sv_source_of(sv_state *state, PyObject *holder) {
    if (Py_IS_TYPE(holder, sv_type(state, SV_SOURCE_TYPE))) return (sv_source *)holder;
    if (PyObject_TypeCheck(holder, sv_type(state, SV_MODULE_TYPE)))
        return ((sv_py_module *)holder)->source;
    PyErr_SetString(PyExc_TypeError, "expected a Module");
    return NULL;
}

const void *sv_source_analysis(sv_source *source, sv_analysis analysis) {
    const void *built = sv_context_cached(&source->context, analysis);
    if (built != NULL) return built;
    sv_error error;
    PyThreadState *thread = sv_release_gil(source->context.plain.size / 8);
    built = sv_context_get(&source->context, analysis, &error);
    sv_acquire_gil(thread);
    return built ? built : sv_raise(source->state, &error);
}

/* The collector would clear a memoryview in a cycle while it is still exported, which some
 * versions of Python don't survive. So such a view counts as held from outside. */
static int traverse(sv_source *self, visitproc visit, void *arg) {
    Py_VISIT(Py_TYPE((PyObject *)self));
    if (self->view.obj != NULL && !PyMemoryView_Check(self->view.obj)) Py_VISIT(self->view.obj);
    return 0;
}

/* Releasing a buffer can free another source, and so on down a chain of views of any length. Those
 * wait in a list, so that the stack stays shallow. */
static void dealloc(sv_source *self) {
    static SV_THREAD_LOCAL sv_source *doomed;
    static SV_THREAD_LOCAL bool is_freeing;
    PyObject_GC_UnTrack(self);
    self->next_doomed = doomed;
    doomed = self;
    if (is_freeing) return;
    is_freeing = true;
    while ((self = doomed) != NULL) {
        doomed = self->next_doomed;
        sv_context_free(&self->context);
        free(self->swapped);
        PyBuffer_Release(&self->view);
        Py_XDECREF((PyObject *)self->tables);
        sv_free_object(self);
    }
    is_freeing = false;
}

/* The words in our byte order, as bytes. */
static int get_buffer(sv_source *self, Py_buffer *view, int flags) {
    return PyBuffer_FillInfo(view, (PyObject *)self, (void *)self->context.plain.bytes,
                             (Py_ssize_t)self->context.plain.size, 1, flags);
}

static PyObject *get_header(sv_source *self, void *Py_UNUSED(closure)) {
    const uint8_t *bytes = self->context.plain.bytes;
    return Py_BuildValue("IIII", sv_load(bytes, SV_HEADER_VERSION),
                         sv_load(bytes, SV_HEADER_GENERATOR), sv_load(bytes, SV_HEADER_BOUND),
                         sv_load(bytes, SV_HEADER_SCHEMA));
}

static PyObject *get_grammar(sv_source *self, void *Py_UNUSED(closure)) {
    return Py_NewRef(self->tables->owner ? self->tables->owner : Py_None);
}
static PyObject *get_big_endian(sv_source *self, void *Py_UNUSED(closure)) {
    return PyBool_FromLong(self->swapped != NULL);
}

#define SV_LIST_METHOD(name, flags) {#name, (PyCFunction)sv_source_##name, flags, NULL},
static PyMethodDef methods[] = {SV_SOURCE_METHODS(SV_LIST_METHOD){NULL, NULL, 0, NULL}};

static PyGetSetDef properties[] = {
    {"header", (getter)get_header, NULL, NULL, NULL},
    {"grammar", (getter)get_grammar, NULL, NULL, NULL},
    {"big_endian", (getter)get_big_endian, NULL, NULL, NULL},
    {NULL, NULL, NULL, NULL, NULL},
};

static PyMemberDef members[] = {
    {"tables", T_OBJECT_EX, offsetof(sv_source, tables), READONLY, NULL},
    {"buffer", T_OBJECT, offsetof(sv_source, view.obj), READONLY, NULL},
    {NULL, 0, 0, 0, NULL},
};

static PyType_Slot slots[] = {
    {Py_tp_dealloc, dealloc},
    {Py_bf_getbuffer, get_buffer},
    {Py_tp_methods, methods},
    {Py_tp_getset, properties},
    {Py_tp_members, members},
    {Py_tp_traverse, traverse},
    {0, NULL},
};

PyType_Spec sv_source_spec = {
    "spirv._spirv.Source", sizeof(sv_source), 0,
    SV_FINAL_TYPE | Py_TPFLAGS_HAVE_GC | Py_TPFLAGS_DISALLOW_INSTANTIATION, slots};
