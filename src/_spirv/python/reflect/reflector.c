/* The Reflector type, and what its methods share. */
#include "reflector.h"

static PyObject *reflector_new(PyTypeObject *type, PyObject *arguments, PyObject *keywords) {
    static char *names[] = {"", "", "", "", NULL};
    sv_state *state = PyType_GetModuleState(type);
    sv_source *source;
    PyObject *type_record, *image_class, *read_length;
    if (!PyArg_ParseTupleAndKeywords(
            arguments, keywords, "O!O!OO", names, sv_type(state, SV_SOURCE_TYPE), &source,
            sv_type(state, SV_RECORD_TYPE), &type_record, &image_class, &read_length))
        return NULL;
    const sv_module *module = sv_mapped(source);
    const sv_annotations *annotations =
        module ? sv_source_analysis(source, SV_ANALYSIS_ANNOTATIONS) : NULL;
    sv_reflector *self = annotations ? (sv_reflector *)PyType_GenericAlloc(type, 0) : NULL;
    if (self == NULL) return NULL;
    self->source = (sv_source *)Py_NewRef((PyObject *)source);
    self->module = module;
    self->type_record = Py_NewRef(type_record);
    self->image_class = Py_NewRef(image_class);
    self->read_length = Py_NewRef(read_length);
    self->types = (sv_types){.module = module,
                             .annotations = annotations,
                             .read_count = sv_reflector_read_count,
                             .context = self};
    return (PyObject *)self;
}

static void dealloc(sv_reflector *self) {
    sv_reflector_drop_types(self, 0);
    sv_buffer_free(&self->type_objects);
    sv_types_free(&self->types);
    sv_buffer_free(&self->resources);
    sv_idmap_free(&self->resource_of);
    Py_DECREF(self->type_record);
    Py_DECREF(self->image_class);
    Py_DECREF(self->read_length);
    Py_DECREF((PyObject *)self->source);
    sv_free_object(self);
}

bool sv_reflector_fail(sv_reflector *self, uint32_t id, const char *cause) {
    sv_error error;
    sv_instruction definition = sv_definition(self->module, id);
    if (definition.count == 0) sv_fail(&error, SV_BAD_MEANING, 0, "%s", cause);
    else sv_fail_at(self->module, definition.start, SV_BAD_MEANING, &error, "%s", cause);
    sv_raise(self->source->state, &error);
    return false;
}

bool sv_reflector_spend(sv_reflector *self, uint64_t members, uint32_t id) {
    self->members_spent = sv_sum(self->members_spent, members);
    return self->members_spent <= SV_MAX_MEMBERS ||
           sv_reflector_fail(self, id, "expanded layouts are limited to 500,000 members in all");
}

PyObject *sv_reflector_size(sv_reflector *self, uint64_t size, uint32_t id) {
    if (size != SV_TOO_LARGE) return PyLong_FromUnsignedLongLong(size);
    sv_reflector_fail(self, id, "sizes and counts are limited to 64 bits");
    return NULL;
}

const sv_resource *sv_reflector_resource(const sv_reflector *self, uint32_t id) {
    uint32_t index = sv_idmap_get(&self->resource_of, id) - 1;
    return index < sv_resource_count(&self->resources) ? sv_resource_at(&self->resources, index)
                                                       : NULL;
}

const sv_type_row *sv_reflector_variable_type(sv_reflector *self, const sv_resource *variable) {
    /* An untyped variable without a data type has only its pointer type. */
    uint32_t pointer = sv_word(sv_definition(self->module, variable->id), 1);
    const sv_type_row *type =
        sv_reflector_find_type(self, variable->type ? variable->type : pointer, variable->id);
    bool ok =
        type && sv_reflector_spend(
                    self, sv_expanded_weight(&self->types, type, &variable->decorations), type->id);
    return ok ? type : NULL;
}

bool sv_look_up(PyObject *dict, uint32_t key, PyObject **value) {
    PyObject *number = PyLong_FromUnsignedLong(key);
    *value = number ? PyDict_GetItemWithError(dict, number) : NULL;
    Py_XDECREF(number);
    return *value != NULL || !PyErr_Occurred();
}

PyObject *sv_vulkan_member(PyObject *members, uint32_t value) {
    PyObject *member;
    return sv_look_up(members, value, &member) ? Py_NewRef(member ? member : Py_None) : NULL;
}

bool sv_member_usage(PyObject *usage, uint32_t member, PyObject **branch) {
    *branch = usage;
    return usage == NULL || PyDict_GetItemWithError(usage, Py_None) != NULL ||
           (!PyErr_Occurred() && sv_look_up(usage, member, branch));
}

static bool find_resources(sv_reflector *self) {
    sv_error error;
    self->resources.size = 0;
    bool ok = sv_find_resources(self->module, self->types.annotations, &self->resources, &error);
    for (uint32_t at = 0; ok && at < sv_resource_count(&self->resources); at++)
        sv_idmap_set(&self->resource_of, sv_resource_at(&self->resources, at)->id, at + 1);
    self->has_resources = ok && (!self->resource_of.failed || sv_no_memory(&error));
    return self->has_resources || sv_raise(self->source->state, &error);
}

static PyObject *type(sv_reflector *self, PyObject *arguments) {
    uint32_t id, user;
    if (!PyArg_ParseTuple(arguments, "O&O&", sv_to_word, &id, sv_to_word, &user)) return NULL;
    const sv_type_row *row = sv_reflector_find_type(self, id, user);
    return row ? Py_NewRef(sv_type_object(self, row)) : NULL;
}

static PyObject *spend(sv_reflector *self, PyObject *arguments) {
    uint32_t members, id;
    bool ok = PyArg_ParseTuple(arguments, "O&O&", sv_to_word, &members, sv_to_word, &id) &&
              sv_reflector_spend(self, members, id);
    return ok ? Py_NewRef(Py_None) : NULL;
}

static PyObject *workgroup_size(sv_reflector *self, PyObject *Py_UNUSED(arguments)) {
    uint32_t id = SV_NONE;
    for (uint32_t at = 0; at < sv_resource_count(&self->resources); at++) {
        const sv_resource *resource = sv_resource_at(&self->resources, at);
        if (resource->storage_class == SV_NONE &&
            sv_decoration_or(&resource->decorations, SV_HAS_BuiltIn, SV_NONE) ==
                SV_BuiltIn_WorkgroupSize)
            id = resource->id;
    }
    return sv_optional(id);
}

/* Methods call Python code, which must not get back in while they hold pointers to rows. */
static PyObject *exclusively(sv_reflector *self, PyObject *(*method)(sv_reflector *, PyObject *),
                             bool needs_resources, PyObject *arguments) {
    if (sv_set_busy(self, &self->busy, true))
        return PyErr_Format(PyExc_RuntimeError, "a module's types are being read already");
    bool ready = !needs_resources || self->has_resources || find_resources(self);
    PyObject *result = ready ? method(self, arguments) : NULL;
    sv_set_busy(self, &self->busy, false);
    return result;
}

/* clang-format off */
#define METHODS(X) \
    X(type, type, METH_VARARGS, false) \
    X(spend, spend, METH_VARARGS, false) \
    X(workgroup_size, workgroup_size, METH_NOARGS, true) \
    X(blocks, sv_reflector_blocks, METH_VARARGS, true) \
    X(interface, sv_reflector_interface, METH_VARARGS, true)
/* clang-format on */
#define GUARD(name, method, flags, needs_resources)                                                \
    static PyObject *guarded_##name(PyObject *self, PyObject *arguments) {                         \
        return exclusively((sv_reflector *)self, method, needs_resources, arguments);              \
    }
#define LIST(name, method, flags, needs_resources) {#name, guarded_##name, flags, NULL},

METHODS(GUARD)
static PyMethodDef methods[] = {METHODS(LIST){NULL, NULL, 0, NULL}};

static PyType_Slot slots[] = {
    {Py_tp_new, reflector_new}, {Py_tp_dealloc, dealloc}, {Py_tp_methods, methods}, {0, NULL}};

PyType_Spec sv_reflector_spec = {"spirv._spirv.Reflector", sizeof(sv_reflector), 0, SV_FINAL_TYPE,
                                 slots};
