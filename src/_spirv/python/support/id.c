/* spirv.Id, an int that is known to be an id. */
#include "state.h"

/* int's constructor is the stable ABI's only way to make an instance of a subclass. */
static PyObject *construct(sv_state *state, PyObject *arguments, uint32_t value) {
    PyObject *number = arguments ? PyLong_FromUnsignedLong(value) : NULL;
    if (number == NULL || PyTuple_SetItem(arguments, 0, number) < 0) return NULL;
    return state->new_int(sv_type(state, SV_ID_TYPE), arguments, NULL);
}

#ifdef Py_GIL_DISABLED /* there, a lock would cost more than the caches save */
PyObject *sv_make_id(sv_state *state, uint32_t value) {
    PyObject *arguments = PyTuple_New(1), *id = construct(state, arguments, value);
    Py_XDECREF(arguments);
    return id;
}
#else
PyObject *sv_make_id(sv_state *state, uint32_t value) {
    /* A tuple may only be refilled while nothing else, such as gc.get_objects(), refers to it. */
    if (state->id_arguments == NULL || Py_REFCNT(state->id_arguments) != 1) {
        Py_CLEAR(state->id_arguments);
        state->id_arguments = PyTuple_Pack(1, Py_None);
    }
    PyObject *id = construct(state, state->id_arguments, value);
    PyObject *evicted = state->ids[value % SV_ID_CACHE_SIZE].object;
    state->ids[value % SV_ID_CACHE_SIZE].object = Py_XNewRef(id);
    state->ids[value % SV_ID_CACHE_SIZE].value = value;
    Py_XDECREF(evicted);
    return id;
}
#endif

static void dealloc(PyObject *self) {
    PyObject *type = (PyObject *)Py_TYPE(self);
    PyObject_Free(self);
    Py_DECREF(type);
}

static PyObject *id_str(PyObject *self) {
    return ((reprfunc)PyType_GetSlot(&PyLong_Type, Py_tp_repr))(self);
}
static PyObject *id_repr(PyObject *self) { return PyUnicode_FromFormat("Id(%S)", self); }

static PyType_Slot slots[] = {
    {Py_tp_doc, "An int that names a result, as opposed to a literal."},
    {Py_tp_dealloc, dealloc},
    {Py_tp_repr, id_repr},
    {Py_tp_str, id_str},
    {0, NULL},
};

PyType_Spec sv_id_spec = {"spirv.Id", 0, 0, SV_FINAL_TYPE, slots};
