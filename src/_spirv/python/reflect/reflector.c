/* The Reflector type: a module's types, constants and reflection, for one specialization. */
#include "reflector.h"

#include "python/analysis/values.h"

static PyObject *reflector_new(PyTypeObject *type, PyObject *arguments, PyObject *keywords) {
    static char *names[] = {"", "", "", NULL};
    sv_state *state = PyType_GetModuleState(type);
    PyObject *holder, *image_class, *specialization;
    if (!PyArg_ParseTupleAndKeywords(arguments, keywords, "OOO!", names, &holder, &image_class,
                                     &PyDict_Type, &specialization))
        return NULL;
    sv_source *source = sv_source_of(state, holder);
    sv_reflector *self = source ? (sv_reflector *)PyType_GenericAlloc(type, 0) : NULL;
    if (self == NULL) return NULL;
    self->source = (sv_source *)Py_NewRef((PyObject *)source);
    self->state = state;
    self->image_class = Py_NewRef(image_class);
    if (!sv_constants_init(&self->constants, source, specialization))
        return sv_keep_if(false, (PyObject *)self);
    self->module = self->constants.module;
    self->types = (sv_types){.module = self->module,
                             .annotations = self->constants.annotations,
                             .constants = &self->constants};
    sv_idmap_init(&self->types.index_of, sv_min(self->module->definitions.dense_count, 1024));
    self->rows.types = &self->types;
    return (PyObject *)self;
}

static int traverse(sv_reflector *self, visitproc visit, void *arg) {
    Py_VISIT(Py_TYPE((PyObject *)self));
    Py_VISIT(self->source);
    Py_VISIT(self->pointee_objects);
    return 0;
}

static void dealloc(sv_reflector *self) {
    PyObject_GC_UnTrack(self);
    sv_reflection_free(&self->rows);
    sv_types_free(&self->types);
    sv_constants_free(&self->constants);
    PyObject *objects[] = {self->value_objects, self->type_objects, self->pointee_objects,
                           self->arguments,     self->image_class,  (PyObject *)self->source};
    for (size_t at = 0; at < SV_COUNT(objects); at++) Py_XDECREF(objects[at]);
    sv_free_object(self);
}

static bool ensure_list(PyObject **list) {
    if (*list == NULL) *list = PyList_New(0);
    return *list != NULL;
}

static PyObject *type(sv_reflector *self, PyObject *argument) {
    uint32_t id, index;
    sv_error error;
    if (!sv_to_word(argument, &id) || !ensure_list(&self->type_objects)) return NULL;
    uint32_t value_type = sv_type_of(self->module, sv_definition(self->module, id));
    if (!sv_find_type(&self->types, value_type ? value_type : id, id, &index, &error))
        return sv_raise(self->state, &error);
    if (!sv_make_types(self, self->type_objects)) return NULL;
    return Py_XNewRef(PyList_GetItem(self->type_objects, index));
}

static PyObject *constant(sv_reflector *self, PyObject *arguments) {
    uint32_t id, index;
    PyObject *not_computable;
    sv_error error;
    if (!PyArg_ParseTuple(arguments, "O&O", sv_to_word, &id, &not_computable)) return NULL;
    if (!ensure_list(&self->value_objects)) return NULL;
    if (!sv_evaluate(&self->constants, id, 0, &index, &error)) return sv_raise(self->state, &error);
    const sv_value *value = sv_value_at(&self->constants, index);
    if (value->kind != SV_VALUE_UNKNOWN)
        return sv_value_object(self->source, &self->constants, index, self->value_objects);
    sv_explain_unknown(&self->constants, value, &error);
    return PyErr_Format(not_computable, "%s", error.message);
}

static PyObject *reflect(sv_reflector *self, PyObject *arguments) {
    if (!PyArg_ParseTuple(arguments, "O!O!O!O", &PyType_Type, &self->list_class, &PyDict_Type,
                          &self->descriptor_types, &PyDict_Type, &self->formats,
                          &self->merge_interfaces))
        return NULL;
    if (!PyType_IsSubtype((PyTypeObject *)self->list_class, &PyList_Type))
        return PyErr_Format(PyExc_TypeError, "expected a subclass of list");
    if (self->type_objects != NULL) return PyErr_Format(PyExc_RuntimeError, "it has been used");
    self->arguments = Py_NewRef(arguments);
    sv_error error;
    return sv_reflect(&self->rows, &self->source->context, &error) ? sv_make_reflection(self)
                                                                   : sv_raise(self->state, &error);
}

/* Making objects can run Python code, which must not get back in while a method points to rows. */
static PyObject *exclusively(sv_reflector *self, PyObject *(*method)(sv_reflector *, PyObject *),
                             PyObject *arguments) {
    if (sv_set_busy(self, &self->busy, true))
        return PyErr_Format(PyExc_RuntimeError, "a module's types are being read already");
    PyObject *result = method(self, arguments);
    /* A reflection's deferred fields point to rows for good. */
    if (self->arguments == NULL) sv_set_busy(self, &self->busy, false);
    return result;
}

#define METHODS(X) X(type, METH_O) X(constant, METH_VARARGS) X(reflect, METH_VARARGS)
#define GUARD(name, flags)                                                                         \
    static PyObject *guarded_##name(PyObject *self, PyObject *arguments) {                         \
        return exclusively((sv_reflector *)self, name, arguments);                                 \
    }
#define LIST(name, flags) {#name, guarded_##name, flags, NULL},

METHODS(GUARD)
static PyMethodDef methods[] = {METHODS(LIST){NULL, NULL, 0, NULL}};

static PyType_Slot slots[] = {{Py_tp_new, reflector_new},
                              {Py_tp_dealloc, dealloc},
                              {Py_tp_traverse, traverse},
                              {Py_tp_methods, methods},
                              {0, NULL}};

PyType_Spec sv_reflector_spec = {"spirv._spirv.Reflector", sizeof(sv_reflector), 0,
                                 SV_FINAL_TYPE | Py_TPFLAGS_HAVE_GC, slots};
