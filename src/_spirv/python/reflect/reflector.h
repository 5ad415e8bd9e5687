/* Reflector: turns the core's types and resources into the objects that spirv.reflect gives. */
#ifndef SV_PYTHON_REFLECTOR_H
#define SV_PYTHON_REFLECTOR_H

#include "python/analysis/source_methods.h"

#include "core/reflect/resources.h"

/* A few words can declare a struct that doubles at each level. */
#define SV_MAX_MEMBERS 500000u

typedef struct {
    PyObject_HEAD
    sv_source *source;
    const sv_module *module;
    PyObject *type_record, *image_class, *read_length;
    sv_types types;
    sv_buffer type_objects; /* a Type for each row */
    sv_buffer resources;
    sv_idmap resource_of; /* id to index + 1 */
    uint64_t members_spent;
    bool has_resources, busy;
} sv_reflector;

extern PyType_Spec sv_reflector_spec;

/* types.c. This adds rows, which moves those that are there. NULL with an exception. */
const sv_type_row *sv_reflector_find_type(sv_reflector *self, uint32_t id, uint32_t user);
bool sv_reflector_read_count(void *reflector, sv_type_row *type, uint32_t id);
void sv_reflector_drop_types(sv_reflector *self, size_t keep);

SV_INLINE PyObject **sv_type_objects(const sv_reflector *self) {
    return (PyObject **)(void *)self->type_objects.data;
}
/* Lends a row's Type. */
SV_INLINE PyObject *sv_type_object(const sv_reflector *self, const sv_type_row *type) {
    return sv_type_objects(self)[type - sv_type_at(&self->types, 0)];
}

/* A row's ImageInfo, or None. */
PyObject *sv_type_image(const sv_reflector *self, const sv_type_row *type);

/* reflector.c. Those that take an `id` blame its definition. */
bool sv_reflector_spend(sv_reflector *self, uint64_t members, uint32_t id);
bool sv_reflector_fail(sv_reflector *self, uint32_t id, const char *cause);
PyObject *sv_reflector_size(sv_reflector *self, uint64_t size, uint32_t id);
/* NULL if the id is no resource. */
const sv_resource *sv_reflector_resource(const sv_reflector *self, uint32_t id);
/* The type of a variable that is about to be expanded, which counts toward the limit. */
const sv_type_row *sv_reflector_variable_type(sv_reflector *self, const sv_resource *variable);

/* Lends the value of a key, or NULL if there is none. */
bool sv_look_up(PyObject *dict, uint32_t key, PyObject **value);
/* An enum member from a dict of them, or None. */
PyObject *sv_vulkan_member(PyObject *members, uint32_t value);
/* Lends a branch of a tree from Source.usage. NULL stands for what is unused. */
bool sv_member_usage(PyObject *usage, uint32_t member, PyObject **branch);

/* The methods in reflector_blocks.c and reflector_interface.c. _spirv.pyi says what each gives. */
PyObject *sv_reflector_blocks(sv_reflector *self, PyObject *arguments);
PyObject *sv_reflector_interface(sv_reflector *self, PyObject *arguments);

#endif
