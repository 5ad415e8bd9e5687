/* Record: makes instances of a class with slots, and plain dicts of them, with no Python frames. */
#include "state.h"

#include <structmember.h>

typedef struct {
    PyObject *name, *slot; /* the class's descriptor, which may be a Deferred */
    descrgetfunc get;
    Py_ssize_t offset; /* of the slot in an instance */
    PyObject *convert; /* NULL if the value is plain already */
} field;

typedef struct {
    PyObject_HEAD
    PyObject *class, *blank; /* a dict with every field's name */
    size_t count;
    field fields[SV_MAX_FIELDS];
} record_object;

/* Zero if neither the class nor a base has a slot of that name. */
static Py_ssize_t offset_of(PyTypeObject *class, PyObject *name) {
    for (; class != NULL; class = PyType_GetSlot(class, Py_tp_base))
        for (const PyMemberDef *member = PyType_GetSlot(class, Py_tp_members);
             member != NULL && member->name != NULL; member++)
            if (member->type == T_OBJECT_EX &&
                PyUnicode_CompareWithASCIIString(name, member->name) == 0)
                return member->offset;
    return 0;
}

static PyObject **slot_in(PyObject *object, const field *which) {
    return (PyObject **)(void *)((char *)object + which->offset);
}

static bool add_field(record_object *self, PyObject *name, PyObject *convert) {
    if (self->count == SV_MAX_FIELDS) return PyErr_Format(PyExc_TypeError, "too many fields");
    PyObject *slot = PyObject_GetAttr(self->class, name);
    if (slot == NULL) return false;
    field *added = &self->fields[self->count++];
    *added = (field){.name = Py_NewRef(name),
                     .slot = slot,
                     .get = (descrgetfunc)PyType_GetSlot(Py_TYPE(slot), Py_tp_descr_get),
                     .offset = offset_of((PyTypeObject *)self->class, name),
                     .convert = convert == Py_None ? NULL : Py_NewRef(convert)};
    return (added->get != NULL && added->offset != 0) ||
           PyErr_Format(PyExc_TypeError, "%R isn't a slot", name);
}

static PyObject *record_new(PyTypeObject *type, PyObject *arguments, PyObject *keywords) {
    static char *names[] = {"", "", NULL};
    PyObject *class, *fields, *name, *convert;
    if (!PyArg_ParseTupleAndKeywords(arguments, keywords, "O!O!", names, &PyType_Type, &class,
                                     &PyDict_Type, &fields))
        return NULL;
    record_object *self = (record_object *)PyType_GenericAlloc(type, 0);
    if (self == NULL) return NULL;
    self->class = Py_NewRef(class);
    self->blank = PyDict_Copy(fields);
    bool ok = self->blank != NULL;
    for (Py_ssize_t at = 0; ok && PyDict_Next(self->blank, &at, &name, &convert);)
        ok = add_field(self, name, convert) && PyDict_SetItem(self->blank, name, Py_None) == 0;
    return sv_keep_if(ok, (PyObject *)self);
}

static void dealloc(record_object *self) {
    for (size_t at = 0; at < self->count; at++) {
        Py_DECREF(self->fields[at].name);
        Py_DECREF(self->fields[at].slot);
        Py_XDECREF(self->fields[at].convert);
    }
    Py_DECREF(self->class);
    Py_XDECREF(self->blank);
    sv_free_object(self);
}

PyObject *sv_record_make(PyObject *record, sv_form *form) {
    const record_object *self = (record_object *)record;
    PyObject *object = form->failed ? NULL : PyType_GenericAlloc((PyTypeObject *)self->class, 0);
    bool ok = object != NULL;
    for (size_t at = 0; at < self->count; at++) {
        PyObject *value = form->values[at];
        if (ok && value == NULL)
            PyErr_Format(PyExc_SystemError, "nothing filled the field %R", self->fields[at].name);
        ok = ok && value != NULL;
        /* No other thread has the object yet, and its slots are empty. */
        if (ok) *slot_in(object, &self->fields[at]) = value;
        else Py_XDECREF(value);
    }
    return sv_keep_if(ok, object);
}

bool sv_record_complete(PyObject *record, PyObject *object, PyObject *pending, sv_form *form) {
    const record_object *self = (record_object *)record;
    bool ok = !form->failed;
    SV_LOCK(object);
    for (size_t at = 0; ok && at < self->count; at++)
        if (form->values[at] != NULL && *slot_in(object, &self->fields[at]) == pending)
            ok = PyObject_GenericSetAttr(object, self->fields[at].name, form->values[at]) == 0;
    SV_UNLOCK();
    for (size_t at = 0; at < self->count; at++) Py_XDECREF(form->values[at]);
    return ok;
}

PyObject *sv_record_get(PyObject *record, PyObject *object, size_t number) {
    const record_object *self = (record_object *)record;
    if (number >= self->count) return PyErr_Format(PyExc_TypeError, "no field %zu", number);
    return self->fields[number].get(self->fields[number].slot, object, NULL);
}

/* Steals the value. */
static PyObject *converted(const field *column, PyObject *value) {
    if (column->convert == NULL || value == NULL || value == Py_None) return value;
    PyObject *result = column->convert == (PyObject *)&PyList_Type   ? PySequence_List(value)
                       : column->convert == (PyObject *)&PyLong_Type ? PyNumber_Index(value)
                       : column->convert == (PyObject *)&PyUnicode_Type
                           ? PyObject_Str(value)
                           : PyObject_CallFunctionObjArgs(column->convert, value, NULL);
    Py_DECREF(value);
    return result;
}

/* Neighbours have much in common, so a row starts as a copy of the one before. `last` lends that
 * one's values. */
static PyObject *plain_row(const record_object *self, PyObject *object, PyObject *previous,
                           PyObject **last) {
    PyObject *row = PyDict_Copy(previous);
    bool ok = row != NULL;
    for (size_t at = 0; ok && at < self->count; at++) {
        const field *column = &self->fields[at];
        PyObject *value = converted(column, column->get(column->slot, object, NULL));
        ok = value != NULL && (value == last[at] || PyDict_SetItem(row, column->name, value) == 0);
        last[at] = value;
        Py_XDECREF(value);
    }
    return sv_keep_if(ok, row);
}

static PyObject *plain(record_object *self, PyObject *objects) {
    PyObject *rows = PySequence_List(objects), *previous = self->blank, *last[SV_MAX_FIELDS];
    for (size_t at = 0; at < SV_MAX_FIELDS; at++) last[at] = Py_None;
    bool ok = rows != NULL;
    for (Py_ssize_t at = 0; ok && at < PyList_Size(rows); at++) {
        previous = plain_row(self, PyList_GetItem(rows, at), previous, last);
        ok = previous != NULL && PyList_SetItem(rows, at, previous) == 0;
    }
    return sv_keep_if(ok, rows);
}

static PyMethodDef methods[] = {{"plain", (PyCFunction)plain, METH_O, NULL}, {NULL, NULL, 0, NULL}};

static PyType_Slot slots[] = {
    {Py_tp_new, record_new}, {Py_tp_dealloc, dealloc}, {Py_tp_methods, methods}, {0, NULL}};

PyType_Spec sv_record_spec = {"spirv._spirv.Record", sizeof(record_object), 0, SV_FINAL_TYPE,
                              slots};
