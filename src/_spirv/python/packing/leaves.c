/* A flat list of a block's numbers, by which two builds of it can be compared. */
#include "packing.h"

typedef struct {
    sv_fields fields;
    PyObject *leaves;
} lister;

/* Where a field is: tuples of the names and of the axes on the way to it, and its offset. */
typedef struct {
    PyObject *names, *axes;
    uint64_t offset;
} place;

/* Takes `end`. */
static PyObject *joined(PyObject *start, PyObject *end) {
    PyObject *whole = end ? PySequence_Concat(start, end) : NULL;
    Py_XDECREF(end);
    return whole;
}

/* NOLINTBEGIN(misc-no-recursion): as deep as the fields */
static bool add_members(lister *self, const sv_field *field, place at);

static bool add_field(lister *self, const sv_field *field, place outer, bool is_named) {
    place at = {.offset = sv_sum(outer.offset, field->placement.offset)};
    at.names = joined(outer.names, is_named ? PyTuple_Pack(1, field->name) : PyTuple_New(0));
    if (at.names != NULL)
        at.axes = joined(outer.axes, sv_axes_object(sv_axes_of(&self->fields, field),
                                                    sv_rank(field->placement)));
    bool ok = at.axes != NULL;
    if (ok && field->scalar == NULL) ok = add_members(self, field, at);
    else if (ok)
        ok =
            sv_list_add(self->leaves, Py_BuildValue("OKOO", at.names, (unsigned long long)at.offset,
                                                    field->scalar, at.axes));
    Py_XDECREF(at.names);
    Py_XDECREF(at.axes);
    return ok;
}

static bool add_members(lister *self, const sv_field *field, place at) {
    for (const sv_field *member = field->members; member < field->members + field->member_count;
         member++)
        SV_TRY(add_field(self, member, at, sv_has_name(member)));
    return true;
}
/* NOLINTEND(misc-no-recursion) */

static bool add_block(lister *self, PyObject *empty) {
    const sv_field *root = &self->fields.root;
    place start = {empty, empty, 0};
    /* Only some languages name a block's one array or struct. */
    if (root->member_count == 1 &&
        (root->members->placement.array_count > 0 || sv_lone_struct(root)))
        return add_field(self, root->members, start, false);
    return add_members(self, root, start);
}

PyObject *sv_leaves(PyObject *Py_UNUSED(extension), PyObject *layout) {
    lister self = {.leaves = PyList_New(0)};
    PyObject *empty = PyTuple_New(0);
    bool ok = self.leaves != NULL && empty != NULL && sv_to_fields(layout, &self.fields) &&
              add_block(&self, empty);
    Py_XDECREF(empty);
    sv_free_fields(&self.fields);
    return sv_keep_if(ok, self.leaves);
}
