/* Fields of a record that are made on first use.
 *
 * Until then their slots hold a Pending, which nothing outside sees: the class has a Deferred in
 * place of each such slot's descriptor, and so pickles, copies and dataclasses get the value. */
#include "records.h"

PyObject *sv_defer(sv_state *state, sv_deferral deferral) {
    sv_pending *self = (sv_pending *)PyType_GenericAlloc(sv_type(state, SV_PENDING_TYPE), 0);
    if (self == NULL) return NULL;
    self->deferral = deferral;
    Py_INCREF(deferral.owner);
    Py_XINCREF(deferral.shared);
    return (PyObject *)self;
}

static int traverse_pending(sv_pending *self, visitproc visit, void *arg) {
    Py_VISIT(Py_TYPE((PyObject *)self));
    Py_VISIT(self->deferral.owner);
    Py_VISIT(self->deferral.shared);
    return 0;
}

static void dealloc_pending(sv_pending *self) {
    PyObject_GC_UnTrack(self);
    Py_DECREF(self->deferral.owner);
    Py_XDECREF(self->deferral.shared);
    sv_free_object(self);
}

static PyType_Slot pending_slots[] = {
    {Py_tp_dealloc, dealloc_pending}, {Py_tp_traverse, traverse_pending}, {0, NULL}};

PyType_Spec sv_pending_spec = {
    "spirv._spirv.Pending", sizeof(sv_pending), 0,
    SV_FINAL_TYPE | Py_TPFLAGS_HAVE_GC | Py_TPFLAGS_DISALLOW_INSTANTIATION, pending_slots};

typedef struct {
    PyObject_HEAD
    sv_state *state;
    PyObject *slot; /* the class's member descriptor */
    descrgetfunc get;
    descrsetfunc set;
} deferred_object;

static PyObject *deferred_new(PyTypeObject *type, PyObject *arguments, PyObject *keywords) {
    static char *names[] = {"", NULL};
    PyObject *slot;
    if (!PyArg_ParseTupleAndKeywords(arguments, keywords, "O!", names, &PyMemberDescr_Type, &slot))
        return NULL;
    deferred_object *self = (deferred_object *)PyType_GenericAlloc(type, 0);
    if (self == NULL) return NULL;
    self->state = PyType_GetModuleState(type);
    self->slot = Py_NewRef(slot);
    self->get = (descrgetfunc)PyType_GetSlot(&PyMemberDescr_Type, Py_tp_descr_get);
    self->set = (descrsetfunc)PyType_GetSlot(&PyMemberDescr_Type, Py_tp_descr_set);
    return (PyObject *)self;
}

static int traverse_deferred(deferred_object *self, visitproc visit, void *arg) {
    Py_VISIT(Py_TYPE((PyObject *)self));
    Py_VISIT(self->slot);
    return 0;
}

static void dealloc_deferred(deferred_object *self) {
    PyObject_GC_UnTrack(self);
    Py_DECREF(self->slot);
    sv_free_object(self);
}

static PyObject *get(deferred_object *self, PyObject *object, PyObject *class) {
    if (object == NULL) return Py_NewRef((PyObject *)self);
    PyObject *value = self->get(self->slot, object, class);
    if (value == NULL || !Py_IS_TYPE(value, sv_type(self->state, SV_PENDING_TYPE))) return value;
    const sv_deferral *deferral = &((sv_pending *)value)->deferral;
    sv_form form = {0};
    deferral->fill(deferral, &form);
    PyObject *record = self->state->objects[SV_FIRST_RECORD + deferral->kind];
    bool ok = sv_record_complete(record, object, value, &form);
    Py_DECREF(value);
    return ok ? self->get(self->slot, object, class) : NULL;
}

static int set(deferred_object *self, PyObject *object, PyObject *value) {
    return self->set(self->slot, object, value);
}

static PyType_Slot deferred_slots[] = {
    {Py_tp_new, deferred_new}, {Py_tp_dealloc, dealloc_deferred},   {Py_tp_descr_get, get},
    {Py_tp_descr_set, set},    {Py_tp_traverse, traverse_deferred}, {0, NULL}};

PyType_Spec sv_deferred_spec = {"spirv._spirv.Deferred", sizeof(deferred_object), 0,
                                SV_FINAL_TYPE | Py_TPFLAGS_HAVE_GC, deferred_slots};
