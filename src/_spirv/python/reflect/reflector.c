/* The Reflector type, and what its methods share. */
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
    self->value_objects = PyList_New(0);
    if (self->value_objects == NULL || !sv_constants_init(&self->constants, source, specialization))
        return sv_keep_if(false, (PyObject *)self);
    self->module = self->constants.module;
    self->types = (sv_types){.module = self->module,
                             .annotations = self->constants.annotations,
                             .constants = &self->constants};
    sv_idmap_init(&self->types.index_of, sv_min(self->module->definitions.dense_count, 1024));
    return (PyObject *)self;
}

SV_TRAVERSE_SOURCE(sv_reflector)

static void dealloc(sv_reflector *self) {
    PyObject_GC_UnTrack(self);
    sv_reflector_drop_types(self, 0);
    sv_buffer_free(&self->type_objects);
    sv_types_free(&self->types);
    sv_constants_free(&self->constants);
    Py_XDECREF(self->value_objects);
    Py_DECREF(self->image_class);
    Py_DECREF((PyObject *)self->source);
    sv_free_object(self);
}

bool sv_reflector_raise(const sv_reflector *self, const sv_error *error) {
    sv_raise(self->state, error);
    return false;
}

bool sv_reflector_fail(sv_reflector *self, uint32_t id, const char *cause) {
    sv_error error;
    sv_instruction definition = sv_definition(self->module, id);
    if (definition.count == 0) sv_fail(&error, SV_BAD_MEANING, 0, "%s", cause);
    else sv_fail_at(self->module, definition.start, SV_BAD_MEANING, &error, "%s", cause);
    return sv_reflector_raise(self, &error);
}

bool sv_count_members(sv_reflector *self, uint64_t members, uint32_t id) {
    self->members_spent = sv_sum(self->members_spent, members);
    return self->members_spent <= SV_MAX_MEMBERS ||
           sv_reflector_fail(self, id, "expanded layouts are limited to 500,000 members in all");
}

PyObject *sv_reflector_size(sv_reflector *self, uint64_t size, uint32_t id) {
    if (size != SV_TOO_LARGE) return PyLong_FromUnsignedLongLong(size);
    sv_reflector_fail(self, id, "sizes and counts are limited to 64 bits");
    return NULL;
}

static PyObject *type(sv_reflector *self, PyObject *argument) {
    uint32_t id;
    if (!sv_to_word(argument, &id)) return NULL;
    uint32_t value_type = sv_type_of(self->module, sv_definition(self->module, id));
    return sv_reflector_type(self, value_type ? value_type : id, id);
}

static PyObject *constant(sv_reflector *self, PyObject *arguments) {
    uint32_t id, index;
    PyObject *not_computable;
    sv_error error;
    if (!PyArg_ParseTuple(arguments, "O&O", sv_to_word, &id, &not_computable)) return NULL;
    if (!sv_evaluate(&self->constants, id, 0, &index, &error)) return sv_raise(self->state, &error);
    const sv_value *value = sv_value_at(&self->constants, index);
    if (value->kind != SV_VALUE_UNKNOWN)
        return sv_value_object(self->source, &self->constants, index, self->value_objects);
    sv_explain_unknown(&self->constants, value, &error);
    return PyErr_Format(not_computable, "%s", error.message);
}

/* Making objects can run Python code, which must not get back in while a method points to rows. */
static PyObject *exclusively(sv_reflector *self, PyObject *(*method)(sv_reflector *, PyObject *),
                             PyObject *arguments) {
    if (sv_set_busy(self, &self->busy, true))
        return PyErr_Format(PyExc_RuntimeError, "a module's types are being read already");
    PyObject *result = method(self, arguments);
    sv_set_busy(self, &self->busy, false);
    return result;
}

/* clang-format off */
#define METHODS(X) \
    X(type, type, METH_O) \
    X(constant, constant, METH_VARARGS) \
    X(reflect, sv_reflect, METH_VARARGS)
/* clang-format on */
#define GUARD(name, method, flags)                                                                 \
    static PyObject *guarded_##name(PyObject *self, PyObject *arguments) {                         \
        return exclusively((sv_reflector *)self, method, arguments);                               \
    }
#define LIST(name, method, flags) {#name, guarded_##name, flags, NULL},

METHODS(GUARD)
static PyMethodDef methods[] = {METHODS(LIST){NULL, NULL, 0, NULL}};

static PyType_Slot slots[] = {{Py_tp_new, reflector_new},
                              {Py_tp_dealloc, dealloc},
                              {Py_tp_traverse, traverse},
                              {Py_tp_methods, methods},
                              {0, NULL}};

PyType_Spec sv_reflector_spec = {"spirv._spirv.Reflector", sizeof(sv_reflector), 0,
                                 SV_FINAL_TYPE | Py_TPFLAGS_HAVE_GC, slots};
