/* The base of spirv.Module: a source whose framing is checked, as a sequence and a buffer. */
#include "source_methods.h"

#include <structmember.h>

/* PyType_GetModuleByDef isn't in the limited API of Python 3.11. */
static sv_state *state_of(PyTypeObject *type) {
    for (PyTypeObject *base; (base = PyType_GetSlot(type, Py_tp_base)) != &PyBaseObject_Type;)
        type = base;
    return PyType_GetModuleState(type);
}

static PyObject *module_new(PyTypeObject *type, PyObject *arguments, PyObject *keywords) {
    static char *names[] = {"buffer", "grammar", NULL};
    PyObject *buffer, *grammar = Py_None;
    if (keywords == NULL && PyTuple_Size(arguments) == 1) buffer = PyTuple_GetItem(arguments, 0);
    else if (!PyArg_ParseTupleAndKeywords(arguments, keywords, "O|$O:Module", names, &buffer,
                                          &grammar))
        return NULL;
    sv_state *state = state_of(type);
    sv_py_module *self = state ? (sv_py_module *)PyType_GenericAlloc(type, 0) : NULL;
    if (self == NULL) return NULL;
    /* An instruction's source makes a Module again without a second export. */
    self->source = Py_TYPE(buffer) == sv_type(state, SV_SOURCE_TYPE)
                       ? (sv_source *)Py_NewRef(buffer)
                       : sv_source_new(state, buffer, grammar);
    if (self->source == NULL) return sv_keep_if(false, (PyObject *)self);
    sv_error error;
    PyThreadState *thread = sv_release_gil(self->source->context.plain.size / 16);
    bool ok = sv_count_instructions(&self->source->context.plain, &self->count, &error);
    sv_acquire_gil(thread);
    return sv_keep_if(ok || sv_raise(state, &error), (PyObject *)self);
}

SV_TRAVERSE_SOURCE(sv_py_module)

static void dealloc(sv_py_module *self) {
    PyObject_GC_UnTrack(self);
    Py_XDECREF((PyObject *)self->source);
    sv_free_object(self);
}

static Py_ssize_t length(sv_py_module *self) { return self->count; }
static PyObject *iterate(sv_py_module *self) { return sv_iterator_new(self->source); }

static PyObject *at(sv_py_module *self, PyObject *argument) {
    Py_ssize_t index = PyNumber_AsSsize_t(argument, PyExc_IndexError);
    if (index == -1 && PyErr_Occurred()) return NULL;
    if (index < 0) index += self->count;
    if (index < 0 || index >= length(self))
        return PyErr_Format(PyExc_IndexError, "instruction index out of range");
    return sv_instruction_numbered(self->source, (size_t)index);
}

/* The bytes as they were given, in either byte order. */
static int get_buffer(sv_py_module *self, Py_buffer *view, int flags) {
    return PyBuffer_FillInfo(view, (PyObject *)self, self->source->view.buf, self->source->view.len,
                             1, flags);
}

static PyObject *same_words(sv_py_module *self, PyObject *other) {
    if (!PyObject_TypeCheck(other, sv_type(self->source->state, SV_MODULE_TYPE)))
        return Py_NewRef(Py_NotImplemented);
    const sv_module *a = &self->source->context.plain,
                    *b = &((sv_py_module *)other)->source->context.plain;
    return PyBool_FromLong(a->size == b->size && memcmp(a->bytes, b->bytes, a->size) == 0);
}

static PyMethodDef methods[] = {{"_at", (PyCFunction)at, METH_O, NULL},
                                {"_same_words", (PyCFunction)same_words, METH_O, NULL},
                                {NULL, NULL, 0, NULL}};
static PyMemberDef members[] = {
    {"_source", T_OBJECT_EX, offsetof(sv_py_module, source), READONLY, NULL},
    {NULL, 0, 0, 0, NULL}};

static PyType_Slot slots[] = {
    {Py_tp_new, module_new},  {Py_tp_dealloc, dealloc},      {Py_sq_length, length},
    {Py_tp_iter, iterate},    {Py_bf_getbuffer, get_buffer}, {Py_tp_methods, methods},
    {Py_tp_members, members}, {Py_tp_traverse, traverse},    {0, NULL},
};

PyType_Spec sv_module_spec = {"spirv._spirv.ModuleBase", sizeof(sv_py_module), 0,
                              SV_FINAL_TYPE | Py_TPFLAGS_HAVE_GC | Py_TPFLAGS_BASETYPE, slots};
