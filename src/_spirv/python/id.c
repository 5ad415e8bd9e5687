/* spirv.Id, an int that is known to be an id. */
#include "state.h"

PyObject *sv_make_id(sv_state *state, uint32_t value) {
    PyObject *number = PyLong_FromUnsignedLong(value);
    PyObject *arguments = number ? PyTuple_Pack(1, number) : NULL;
    PyObject *id = arguments ? ((newfunc)PyType_GetSlot(&PyLong_Type, Py_tp_new))(
                                   sv_type(state, SV_ID_TYPE), arguments, NULL)
                             : NULL;
    Py_XDECREF(number);
    Py_XDECREF(arguments);
#ifndef Py_GIL_DISABLED /* there, a lock would cost more than the cache saves */
    PyObject *evicted = state->ids[value % SV_ID_CACHE_SIZE].object;
    state->ids[value % SV_ID_CACHE_SIZE].object = Py_XNewRef(id);
    state->ids[value % SV_ID_CACHE_SIZE].value = value;
    Py_XDECREF(evicted);
#endif
    return id;
}

static PyObject *id_str(PyObject *self) {
    return ((reprfunc)PyType_GetSlot(&PyLong_Type, Py_tp_repr))(self);
}
static PyObject *id_repr(PyObject *self) { return PyUnicode_FromFormat("Id(%S)", self); }

static PyType_Slot slots[] = {
    {Py_tp_doc, "An int that names a result, as opposed to a literal."},
    {Py_tp_dealloc, sv_free_object},
    {Py_tp_repr, id_repr},
    {Py_tp_str, id_str},
    {0, NULL},
};

PyType_Spec sv_id_spec = {"spirv.Id", 0, 0, SV_FINAL_TYPE, slots};
