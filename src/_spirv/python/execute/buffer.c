/* BufferBase: gives spirv.Buffer the buffer protocol, which a class written in Python can only have
 * from 3.12 on. */
#include "buffer.h"

typedef struct {
    PyObject_HEAD
    PyObject *shown; /* a memoryview of plain memory, so it is in no cycle */
} buffer_base;

static PyObject *buffer_new(PyTypeObject *type, PyObject *arguments,
                            PyObject *Py_UNUSED(keywords)) {
    PyObject *shown;
    if (!PyArg_ParseTuple(arguments, "O!", &PyMemoryView_Type, &shown)) return NULL;
    buffer_base *self = (buffer_base *)PyType_GenericAlloc(type, 0);
    if (self != NULL) self->shown = Py_NewRef(shown);
    return (PyObject *)self;
}

static void dealloc(buffer_base *self) {
    Py_XDECREF(self->shown);
    sv_free_object(self);
}

static int get_buffer(buffer_base *self, Py_buffer *view, int flags) {
    return PyObject_GetBuffer(self->shown, view, flags);
}

static PyType_Slot slots[] = {
    {Py_tp_new, buffer_new}, {Py_tp_dealloc, dealloc}, {Py_bf_getbuffer, get_buffer}, {0, NULL}};

PyType_Spec sv_buffer_base_spec = {"spirv._spirv.BufferBase", sizeof(buffer_base), 0,
                                   SV_FINAL_TYPE | Py_TPFLAGS_BASETYPE, slots};
