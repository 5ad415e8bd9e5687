/* A block's bytes to Python's values. A member of an array of structs is read for all elements at
 * once, into one array, whose rows then go into the elements' dicts. */
#include "packing.h"

typedef struct {
    sv_fields fields;
    Py_buffer block;
    PyObject *host;
    /* Those of the arrays around the field that is being read, and then those of the field. */
    sv_axis axes[SV_MAX_COPY_AXES];
} unpacker;

static PyObject *new_array(unpacker *self, const sv_field *field, uint32_t rank,
                           const sv_path *path) {
    PyObject *array =
        PyObject_CallMethod(self->host, "new_array", "NN", sv_axes_object(self->axes, rank),
                            sv_dtype_name(field->type));
    if (array != Py_None) return array;
    Py_DECREF(array);
    sv_refuse_value(self->host, path, "NumPy has no array of its shape");
    return NULL;
}

/* Fills an array that is contiguous, and has the shape of the axes. */
static bool fill(unpacker *self, PyObject *array, sv_host_type type, uint64_t start,
                 uint32_t rank) {
    Py_buffer view;
    SV_TRY(PyObject_GetBuffer(array, &view, PyBUF_WRITABLE) == 0);
    sv_array_copy copy = {.to_type = type, .from_type = type, .rank = rank};
    size_t size = type.size;
    for (uint32_t at = rank; at-- > 0; size *= (size_t)self->axes[at].length)
        copy.axes[at] = (sv_copy_axis){(size_t)self->axes[at].length, (ptrdiff_t)size,
                                       (ptrdiff_t)self->axes[at].stride};
    assert(size == (size_t)view.len);
    if (size > 0) sv_copy_numbers(&copy, view.buf, (const uint8_t *)self->block.buf + start, NULL);
    PyBuffer_Release(&view);
    return true;
}

static PyObject *read_numbers(unpacker *self, const sv_field *field, uint64_t start, uint32_t rank,
                              const sv_path *path) {
    sv_span span = sv_span_of(self->axes, rank, field->type.size);
    if (!sv_require_host_type(self->host, path, field) ||
        !sv_require_inside(self->host, path, span, start, (uint64_t)self->block.len))
        return NULL;
    PyObject *array = new_array(self, field, rank, path);
    if (array == NULL || !fill(self, array, field->type, start, rank))
        return sv_keep_if(false, array);
    if (rank > 0) return array;
    PyObject *number = PyObject_CallMethod(array, "__getitem__", "(())");
    Py_DECREF(array);
    return number;
}

/* Turns a dict of nested lists inside out, into nested lists of dicts. It takes the dict. */
/* NOLINTNEXTLINE(misc-no-recursion): as deep as the rank */
static PyObject *rows_of(PyObject *columns, const sv_axis *axes, uint32_t rank) {
    if (columns == NULL || rank == 0) return columns;
    PyObject *rows = PyList_New(0);
    bool ok = rows != NULL;
    for (Py_ssize_t at = 0; ok && (uint64_t)at < axes->length; at++) {
        PyObject *row = PyDict_New(), *key, *column;
        ok = row != NULL;
        for (Py_ssize_t position = 0; ok && PyDict_Next(columns, &position, &key, &column);)
            ok = sv_dict_put(row, Py_NewRef(key), PySequence_GetItem(column, at));
        ok = sv_list_add(rows, rows_of(sv_keep_if(ok, row), axes + 1, rank - 1));
    }
    Py_DECREF(columns);
    return sv_keep_if(ok, rows);
}

static PyObject *read_field(unpacker *self, const sv_field *field, uint64_t base, uint32_t rank,
                            const sv_path *path);

static PyObject *read_structs(unpacker *self, const sv_field *field, uint64_t start, uint32_t rank,
                              const sv_path *path) {
    if (field->member_count == 0 && rank > 0) {
        sv_refuse_value(self->host, path, "it is an array of empty structs");
        return NULL;
    }
    PyObject *columns = PyDict_New();
    sv_path inner = {path, NULL, 0};
    const sv_field *member = field->members;
    bool ok = columns != NULL;
    for (Py_ssize_t position = 0; ok && PyDict_Next(field->keys, &position, &inner.key, NULL);)
        ok = sv_dict_put(columns, Py_NewRef(inner.key),
                         read_field(self, member++, start, rank, &inner));
    return rows_of(sv_keep_if(ok, columns), self->axes, rank);
}

/* `rank` counts the axes of the arrays around it. */
static PyObject *read_field(unpacker *self, const sv_field *field, uint64_t base, uint32_t rank,
                            const sv_path *path) {
    uint64_t start = sv_sum(base, field->placement.offset);
    if (sv_rank(field->placement) > SV_MAX_COPY_AXES - rank) {
        sv_refuse_value(self->host, path, "NumPy has no array of its shape");
        return NULL;
    }
    for (uint32_t at = 0; at < sv_rank(field->placement); at++) {
        sv_axis axis = sv_axes_of(&self->fields, field)[at];
        if (axis.is_open && at == 0)
            axis.length = sv_open_length(start, axis.stride, (uint64_t)self->block.len);
        self->axes[rank++] = (sv_axis){axis.length, axis.stride, false};
    }
    return (field->scalar ? read_numbers : read_structs)(self, field, start, rank, path);
}

/* A block's only member may have no name. */
static bool name_only_member(sv_field *root, PyObject *name) {
    if (root->member_count != 1 || sv_has_name(root->members)) return true;
    PyDict_Clear(root->keys);
    return sv_add_key(root->keys, name);
}

PyObject *sv_unpack(PyObject *Py_UNUSED(extension), PyObject *arguments) {
    unpacker self = {0};
    PyObject *name, *values = NULL;
    if (PyArg_ParseTuple(arguments, "O&y*UO", sv_to_fields, &self.fields, &self.block, &name,
                         &self.host)) {
        if (name_only_member(&self.fields.root, name))
            values = read_structs(&self, &self.fields.root, 0, 0, NULL);
        PyBuffer_Release(&self.block);
    }
    sv_free_fields(&self.fields);
    return values;
}
