/* A block's members as its source language sees them. They are read from the attributes of Member
 * and Type, since a Layout may come from a pickle, without a module. */
#ifndef SV_PYTHON_PACKING_FIELDS_H
#define SV_PYTHON_PACKING_FIELDS_H

#include "python/support/state.h"

#include "core/analysis/types.h"
#include "core/packing/host_numbers.h"
#include "core/packing/placement.h"

/* Numbers of the type `scalar`, or else a struct, in any arrays. */
typedef struct sv_field {
    sv_placement placement;
    PyObject *name; /* empty if the source gave none */
    PyObject *scalar;
    sv_host_type type;
    struct sv_field *members;
    size_t member_count;
    PyObject *keys; /* a struct's dict from each member's key to its index, in order */
} sv_field;

typedef struct {
    sv_field root;
    sv_buffer axes; /* of sv_axis */
    bool is_transposed;
} sv_fields;

/* An "O&" converter from a Layout to zeroed sv_fields. Free them whether or not it fails. */
int sv_to_fields(PyObject *layout, void *fields);
void sv_free_fields(sv_fields *fields);

SV_INLINE const sv_axis *sv_axes_of(const sv_fields *fields, const sv_field *field) {
    return SV_ROWS(sv_axis, &fields->axes) + field->placement.first_axis;
}

SV_INLINE bool sv_has_name(const sv_field *field) { return PyUnicode_GetLength(field->name) > 0; }

/* The struct in a struct that holds nothing else, as in `cbuffer b { S s; }`, or NULL. */
SV_INLINE const sv_field *sv_lone_struct(const sv_field *field) {
    const sv_field *inner = field->members;
    bool is_lone = field->member_count == 1 && inner->placement.array_count == 0;
    return is_lone && inner->member_count > 0 ? inner : NULL;
}

/* Adds the next member's key to such a dict: its name, unless that is empty or taken. */
bool sv_add_key(PyObject *keys, PyObject *name);
/* What holds a Type that is a scalar. */
bool sv_read_host_type(PyObject *scalar, sv_host_type *type);
/* A member's axes in the order of memory, in `axes`, and its scalar or its struct as `inner`. */
bool sv_read_stored_axes(PyObject *member, sv_buffer *axes, PyObject **inner);

/* Like "<f4". */
PyObject *sv_dtype_name(sv_host_type type);
/* A tuple of (length or None, stride). */
PyObject *sv_axes_object(const sv_axis *axes, size_t count);

#endif
