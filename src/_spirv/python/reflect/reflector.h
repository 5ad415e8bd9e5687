/* Reflector: turns the core's types, constants and resources into Python's objects. */
#ifndef SV_PYTHON_REFLECT_REFLECTOR_H
#define SV_PYTHON_REFLECT_REFLECTOR_H

#include "python/analysis/source_methods.h"
#include "python/support/records.h"
#include "core/analysis/selection.h"
#include "core/reflect/stages.h"

/* A few words can declare a struct that doubles at each level. */
#define SV_MAX_MEMBERS 500000u

typedef struct {
    PyObject_HEAD
    sv_source *source;
    sv_state *state;
    const sv_module *module;
    PyObject *image_class;
    sv_constants constants;
    PyObject *value_objects; /* a list, by the index of each value */
    sv_types types;
    sv_buffer type_objects; /* a Type for each row */
    uint64_t members_spent;
    bool busy;
} sv_reflector;

extern PyType_Spec sv_reflector_spec;

/* One call of `reflect`. It borrows its objects. */
typedef struct {
    sv_reflector *reflector;
    sv_state *state;
    const sv_module *module;
    const sv_types *types;
    PyObject *list_class, *descriptor_types, *formats;
    sv_buffer resources;
    sv_idmap resource_of; /* id to index + 1 */
    sv_selection usage;
    bool is_transposed;
} sv_reflection;

/* types.c. This adds rows, which moves those that are there. NULL with an exception. */
const sv_type_row *sv_reflector_find_type(sv_reflector *self, uint32_t id, uint32_t user);
/* The same, as a Type. */
PyObject *sv_reflector_type(sv_reflector *self, uint32_t id, uint32_t user);
void sv_reflector_drop_types(sv_reflector *self, size_t keep);
SV_INLINE PyObject **sv_type_objects(const sv_reflector *self) {
    return (PyObject **)(void *)self->type_objects.data;
}
/* A row's Type. */
SV_INLINE PyObject *sv_type_object(const sv_reflector *self, const sv_type_row *type) {
    return Py_NewRef(sv_type_objects(self)[type - sv_type_at(&self->types, 0)]);
}
/* A row's ImageInfo, or None. */
PyObject *sv_type_image(const sv_reflector *self, const sv_type_row *type);

/* reflector.c. Those that take an `id` blame its definition. */
bool sv_reflector_fail(sv_reflector *self, uint32_t id, const char *cause);
/* Counts toward SV_MAX_MEMBERS. */
bool sv_count_members(sv_reflector *self, uint64_t members, uint32_t id);
PyObject *sv_reflector_size(sv_reflector *self, uint64_t size, uint32_t id);
/* Raises the core's error, and gives false. */
bool sv_reflector_raise(const sv_reflector *self, const sv_error *error);

/* reflection.c */
PyObject *sv_reflect(sv_reflector *reflector, PyObject *arguments);
/* NULL if the id is no resource. */
const sv_resource *sv_resource_with_id(const sv_reflection *self, uint32_t id);
/* The type of a variable that is about to be expanded, which counts toward the limit. */
const sv_type_row *sv_expanded_type(sv_reflection *self, const sv_resource *variable);
/* An enum member from a dict of them, or None. */
PyObject *sv_vulkan_member(PyObject *members, uint32_t value);
/* An empty list that also takes a name as its index. */
PyObject *sv_named_list(const sv_reflection *self);

/* blocks.c: lists of Binding, PushConstant and Variable, for the usage's selection. */
typedef struct {
    PyObject *bindings, *push_constants, *variables;
} sv_block_lists;
/* The caller owns the lists, even after a failure. */
bool sv_list_blocks(sv_reflection *self, bool used_only, sv_block_lists *lists);
/* interface.c: an entry point's inputs or outputs. */
PyObject *sv_list_interface(sv_reflection *self, sv_instruction entry, uint32_t storage_class);
/* entry_points.c. `modes` has the numbers of its execution modes. It steals the lists. */
PyObject *sv_make_entry_point(sv_reflection *self, sv_instruction entry, const sv_buffer *modes,
                              uint32_t size_constant, sv_block_lists lists);

#endif
