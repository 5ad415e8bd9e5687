/* Reflector: turns the core's types, constants and reflection rows into Python's objects. */
#ifndef SV_PYTHON_REFLECT_REFLECTOR_H
#define SV_PYTHON_REFLECT_REFLECTOR_H

#include "python/analysis/source_methods.h"
#include "python/support/records.h"
#include "core/reflect/reflection.h"

typedef struct {
    PyObject_HEAD
    sv_source *source;
    sv_state *state;
    const sv_module *module;
    sv_constants constants;
    sv_types types;
    sv_reflection rows;
    bool busy;
    PyObject *image_class;
    /* The arguments of `reflect`. The rest of these are lent by the first. */
    PyObject *arguments, *list_class, *descriptor_types, *formats, *merge_interfaces;
    /* Lists by the core's indices, or NULL until they are needed. */
    PyObject *value_objects, *type_objects, *pointee_objects;
} sv_reflector;

extern PyType_Spec sv_reflector_spec;

/* types.c: extends a list with a Type for each row that has none yet, or with nothing. */
bool sv_make_types(const sv_reflector *self, PyObject *objects);

/* What objects are made from, and the lists that they may refer to. It borrows everything. */
typedef struct {
    sv_reflector *reflector;
    PyObject *types, *pointees;
    PyObject *context; /* what the maker of one kind of row needs besides */
} sv_maker;

typedef PyObject *(*sv_row_maker)(const sv_maker *self, const void *row);

/* layouts.c. This gives the maker its lists, which are made once for each reflection. */
bool sv_prepare_maker(sv_maker *self, PyObject *reflector);
/* Appends an object for each row of a range, and returns the list, which it steals. */
PyObject *sv_extend(const sv_maker *self, PyObject *list, sv_range range, size_t row_size,
                    sv_row_maker make);
/* An sv_global's Binding, PushConstant or Variable. It needs none of the maker's lists. */
PyObject *sv_make_global(const sv_maker *self, const void *row);
/* entry_points.c. The context is a list of the module's globals. */
PyObject *sv_make_entry_point(const sv_maker *self, const void *row);
/* reflection.c */
PyObject *sv_make_reflection(sv_reflector *reflector);
/* Those of one kind among the objects for a range of globals. */
PyObject *sv_globals_of_kind(const sv_maker *self, PyObject *objects, sv_range globals,
                             sv_global_kind kind, bool used_only);

/* An empty list that also takes a name as its index. */
SV_INLINE PyObject *sv_named_list(const sv_maker *self) {
    return PyType_GenericAlloc((PyTypeObject *)self->reflector->list_class, 0);
}
SV_INLINE PyObject *sv_type_object(const sv_maker *self, uint32_t type) {
    return Py_XNewRef(PyList_GetItem(self->types, type));
}
SV_INLINE PyObject *sv_name(const sv_maker *self, sv_text_span name) {
    return sv_span_text(self->reflector->module, name);
}
SV_INLINE PyObject *sv_number_or_none(uint64_t number) {
    return number == SV_ABSENT ? SV_NOTHING : PyLong_FromUnsignedLongLong(number);
}
SV_INLINE PyObject *sv_enumerant_or_none(const sv_maker *self, const char *kind, uint64_t value) {
    if (value == SV_ABSENT) return SV_NOTHING;
    return sv_enumerant(self->reflector->source->tables, kind, (uint32_t)value);
}
/* layouts.c. A tuple, with None for what is absent. */
PyObject *sv_number_tuple(const uint64_t *numbers, uint32_t count);
/* An enum member from a dict of them, or None. */
PyObject *sv_vulkan_member(PyObject *members, uint32_t value);

#endif
