/* Python's values to a block's bytes. */
#include "packing.h"

#define MAX_BLOCK_SIZE ((uint64_t)1 << 32)

/* A field, or the part of it that its first `depth` indices pick. */
typedef struct {
    const sv_field *field;
    uint32_t depth;
    uint64_t start;
    const sv_path *path;
} target;

typedef struct {
    sv_fields fields;
    sv_buffer block;
    PyObject *host;
    PyObject *gaps; /* a list for the (start, end) of what is left out, or None */
    /* The field of numbers that is being packed, and all of its value, for an error. */
    target whole;
    PyObject *whole_value;
} packer;

static const sv_axis *axes_left(const packer *self, target to) {
    return sv_axes_of(&self->fields, to.field) + to.depth;
}

static uint32_t rank_left(target to) { return sv_rank(to.field->placement) - to.depth; }

static target member_of(target outer, const sv_field *member, const sv_path *path) {
    return (target){member, 0, sv_sum(outer.start, member->placement.offset), path};
}

static bool is_list(PyObject *value) { return PyList_Check(value) || PyTuple_Check(value); }

static bool grow(packer *self, uint64_t size, const sv_path *path) {
    if (size > MAX_BLOCK_SIZE)
        return sv_refuse_value(self->host, path, "a packed block is limited to 4 GiB");
    if (size <= self->block.size) return true;
    size_t extra = (size_t)(size - self->block.size);
    if (size > SIZE_MAX || !sv_reserve(&self->block, extra)) return PyErr_NoMemory() != NULL;
    memset(self->block.data + self->block.size, 0, extra);
    self->block.size += extra;
    return true;
}

/* NOLINTBEGIN(misc-no-recursion): as deep as the fields */
/* The bytes of a field, or of one element of its first `depth` axes. */
static sv_span span_of(const sv_fields *fields, const sv_field *field, uint32_t depth) {
    sv_span span = {0, 0};
    if (field->scalar != NULL) span = sv_span_of(NULL, 0, field->type.size);
    for (size_t at = 0; at < field->member_count; at++) {
        const sv_field *member = &field->members[at];
        span = sv_join_span(span, span_of(fields, member, 0), member->placement.offset);
    }
    for (uint32_t at = depth; at < sv_rank(field->placement); at++)
        span = sv_repeat_span(span, sv_axes_of(fields, field)[at]);
    return span;
}
/* NOLINTEND(misc-no-recursion) */

static bool note_gap(packer *self, uint64_t start, sv_span span) {
    unsigned long long first = start, end = sv_sum(start, span.extent);
    if (end > self->block.size) end = self->block.size;
    return first >= end || sv_list_add(self->gaps, Py_BuildValue("KK", first, end));
}

static bool note_missing_elements(packer *self, target to, uint64_t given) {
    sv_axis rest = *axes_left(self, to);
    if (self->gaps == Py_None || given >= rest.length) return true;
    rest.length -= given;
    return note_gap(self, sv_sum(to.start, sv_product(given, rest.stride)),
                    sv_repeat_span(span_of(&self->fields, to.field, to.depth + 1), rest));
}

static bool note_missing_members(packer *self, target to, PyObject *dict) {
    if (self->gaps == Py_None || (size_t)PyDict_Size(dict) == to.field->member_count) return true;
    PyObject *key, *index;
    for (Py_ssize_t position = 0; PyDict_Next(to.field->keys, &position, &key, &index);) {
        const sv_field *member = to.field->members + PyLong_AsSsize_t(index);
        int is_given = PyDict_Contains(dict, key);
        SV_TRY(is_given >= 0);
        if (!is_given)
            SV_TRY(note_gap(self, member_of(to, member, NULL).start,
                            span_of(&self->fields, member, 0)));
    }
    return true;
}

/* An array's last elements may be left out, and a runtime array takes as many as it is given. */
static bool make_room(packer *self, target to, Py_ssize_t count) {
    sv_axis axis = *axes_left(self, to);
    if (axis.is_open)
        return grow(self, sv_sum(to.start, sv_product((uint64_t)count, axis.stride)), to.path);
    if ((uint64_t)count <= axis.length) return note_missing_elements(self, to, (uint64_t)count);
    return sv_refuse_value_with(self->host, "too_many", to.path,
                                Py_BuildValue("Kn", (unsigned long long)axis.length, count));
}

typedef bool (*packing_function)(packer *self, target to, PyObject *value);

SV_INLINE bool pack_items(packer *self, target to, PyObject *items, Py_ssize_t count,
                          packing_function pack_item) {
    uint64_t stride = axes_left(self, to)->stride;
    sv_path path = {to.path, NULL, 0};
    target element = {to.field, to.depth + 1, to.start, &path};
    for (; path.index < count; path.index++, element.start = sv_sum(element.start, stride)) {
        PyObject *item = PySequence_GetItem(items, path.index);
        bool ok = item != NULL && pack_item(self, element, item);
        Py_XDECREF(item);
        SV_TRY(ok);
    }
    return true;
}

/* The whole value is to blame if it has a shape, and else the row that differs. */
static bool refuse_shape(packer *self, target to, PyObject *value) {
    PyObject *shape = PyObject_CallMethod(self->host, "shape_of", "(O)", self->whole_value);
    SV_TRY(shape != NULL);
    if (shape != Py_None) {
        to = self->whole;
        value = self->whole_value;
    }
    Py_DECREF(shape);
    PyObject *axes = sv_axes_object(axes_left(self, to), rank_left(to));
    return sv_refuse_value_with(self->host, "wrong_shape", to.path,
                                Py_BuildValue("NO", axes, value));
}

static bool refuse_kind(packer *self, target to, PyObject *value) {
    const char *wanted = to.field->type.kind == SV_HOST_BITS ? "the bits of" : "numbers that fit";
    return sv_refuse_value(self->host, to.path, "expected %s %S, not %.60R", wanted,
                           to.field->scalar, value);
}

static bool refuse_number(packer *self, target to, PyObject *number) {
    if (to.field->type.kind == SV_HOST_BITS && PyFloat_Check(number))
        return refuse_kind(self, to, number);
    return sv_refuse_value(self->host, to.path, "%.60S doesn't fit %S", number, to.field->scalar);
}

static bool is_outermost_array(target to) {
    return to.depth == 0 && to.field->placement.array_count > 0;
}

/* Checks the length of what is given for the first axis that is left. Once the field's first axis
 * has passed, all of its numbers are known to lie inside the block. */
static bool accept_length(packer *self, target to, PyObject *value, Py_ssize_t count) {
    const sv_axis *axes = axes_left(self, to);
    if (is_outermost_array(to)) SV_TRY(make_room(self, to, count));
    else if ((uint64_t)count != axes->length) return refuse_shape(self, to, value);
    if (to.depth > 0) return true;
    sv_axis given = {(uint64_t)count, axes->stride, false};
    sv_span span =
        sv_repeat_span(sv_span_of(axes + 1, rank_left(to) - 1, to.field->type.size), given);
    return sv_require_inside(self->host, to.path, span, to.start, self->block.size);
}

/* False for an integer that is too large for any type of the field's kind. */
static bool read_integer(PyObject *value, sv_host_type type, sv_host_number *number) {
    int overflow;
    long long integer = PyLong_AsLongLongAndOverflow(value, &overflow);
    if (!overflow) {
        *number = (sv_host_number){SV_HOST_SIGNED, .integer = integer};
        return true;
    }
    if (type.kind == SV_HOST_FLOAT)
        *number = (sv_host_number){SV_HOST_FLOAT, .real = PyLong_AsDouble(value)};
    else *number = (sv_host_number){SV_HOST_UNSIGNED, .natural = PyLong_AsUnsignedLongLong(value)};
    if (!PyErr_Occurred()) return true;
    PyErr_Clear();
    return false;
}

static uint8_t *bytes_of(packer *self, target to) { return (uint8_t *)self->block.data + to.start; }

SV_INLINE bool pack_number(packer *self, target to, PyObject *value, bool is_float) {
    if (rank_left(to) > 0) return refuse_shape(self, to, value);
    sv_host_number number = {SV_HOST_FLOAT, .real = is_float ? PyFloat_AsDouble(value) : 0};
    return ((is_float || read_integer(value, to.field->type, &number)) &&
            sv_store_number(bytes_of(self, to), to.field->type, number)) ||
           refuse_number(self, to, value);
}

static PyObject *number_object(sv_host_number number) {
    if (number.kind == SV_HOST_FLOAT) return PyFloat_FromDouble(number.real);
    return number.kind == SV_HOST_SIGNED ? PyLong_FromLongLong(number.integer)
                                         : PyLong_FromUnsignedLongLong(number.natural);
}

static bool pack_array(packer *self, target to, PyObject *value, const Py_buffer *view,
                       sv_host_type type) {
    const sv_axis *axes = axes_left(self, to);
    sv_array_copy copy; /* its axes are too many to clear for each call */
    copy.to_type = to.field->type;
    copy.from_type = type;
    copy.rank = (uint32_t)view->ndim;
    if (is_outermost_array(to) && copy.rank == 1 && view->shape[0] == 0)
        return note_missing_elements(self, to, 0);
    if (copy.rank != rank_left(to)) return refuse_shape(self, to, value);
    for (uint32_t at = 0; at < copy.rank; at++) {
        if (at > 0 && (uint64_t)view->shape[at] != axes[at].length)
            return refuse_shape(self, to, value);
        copy.axes[at] =
            (sv_copy_axis){(size_t)view->shape[at], (ptrdiff_t)axes[at].stride, view->strides[at]};
    }
    if (copy.rank > 0) SV_TRY(accept_length(self, to, value, view->shape[0]));
    sv_host_number misfit;
    if (view->len == 0 || sv_copy_numbers(&copy, bytes_of(self, to), view->buf, &misfit))
        return true;
    PyObject *number = number_object(misfit);
    if (number != NULL) refuse_number(self, to, number);
    Py_XDECREF(number);
    return false;
}

static bool pack_numbers(packer *self, target to, PyObject *value);

static bool pack_list(packer *self, target to, PyObject *list) {
    if (rank_left(to) == 0) return refuse_shape(self, to, list);
    Py_ssize_t count = PySequence_Size(list);
    return count >= 0 && accept_length(self, to, list, count) &&
           pack_items(self, to, list, count, pack_numbers);
}

typedef enum { FAILED, PACKED, UNKNOWN } outcome;

/* A float, an int, a list or an array. The checks that need no call come first. */
static outcome pack_plain(packer *self, target to, PyObject *value) {
    if (PyFloat_CheckExact(value)) return (outcome)pack_number(self, to, value, true);
    if (PyLong_CheckExact(value)) return (outcome)pack_number(self, to, value, false);
    if (is_list(value)) return (outcome)pack_list(self, to, value);
    if (PyLong_Check(value) || PyFloat_Check(value))
        return (outcome)pack_number(self, to, value, PyFloat_Check(value));
    Py_buffer view;
    sv_host_type type;
    if (!sv_view_numbers(value, &view, &type)) return UNKNOWN;
    bool ok = pack_array(self, to, value, &view, type);
    PyBuffer_Release(&view);
    return (outcome)ok;
}

static bool pack_numbers(packer *self, target to, PyObject *value) {
    outcome result = pack_plain(self, to, value);
    if (result != UNKNOWN) return result == PACKED;
    PyObject *plain = PyObject_CallMethod(self->host, "as_numbers", "OO", value, to.field->scalar);
    SV_TRY(plain != NULL);
    result = pack_plain(self, to, plain);
    Py_DECREF(plain);
    return result == UNKNOWN ? refuse_kind(self, to, value) : result == PACKED;
}

/* NOLINTBEGIN(misc-no-recursion): as deep as the fields */
static bool pack_structs(packer *self, target to, PyObject *value);

static bool pack_field(packer *self, target to, PyObject *value) {
    if (to.field->scalar == NULL) return pack_structs(self, to, value);
    SV_TRY(sv_require_host_type(self->host, to.path, to.field));
    if (rank_left(to) == 0) /* any other field is checked when its length is known */
        SV_TRY(sv_require_inside(self->host, to.path, sv_span_of(NULL, 0, to.field->type.size),
                                 to.start, self->block.size));
    self->whole = to;
    self->whole_value = value;
    return pack_numbers(self, to, value);
}

/* Gives new references, since packing a value can run code that changes the dict. */
static bool next_item(PyObject *dict, Py_ssize_t *position, PyObject **key, PyObject **value) {
    bool has_item;
    SV_LOCK(dict);
    has_item = PyDict_Next(dict, position, key, value);
    if (has_item) {
        Py_INCREF(*key);
        Py_INCREF(*value);
    }
    SV_UNLOCK();
    return has_item;
}

static bool pack_member(packer *self, target to, PyObject *key, PyObject *value, bool is_any_key) {
    const sv_field *member = to.field->members;
    PyObject *index = PyDict_GetItemWithError(to.field->keys, key);
    if (index != NULL) member += PyLong_AsSsize_t(index);
    else if (PyErr_Occurred()) return false;
    else if (!is_any_key)
        return sv_refuse_value_with(self->host, "unknown_member", to.path,
                                    Py_BuildValue("OO", key, to.field->keys));
    sv_path path = {to.path, key, 0};
    return pack_field(self, member_of(to, member, &path), value);
}

/* Whether a dict has a key that isn't that of a struct's only member, or -1 with an exception. */
static int has_other_key(const sv_field *field, PyObject *dict) {
    PyObject *key = NULL;
    Py_ssize_t size = PyDict_Size(dict);
    if (size != 1) return size > 1;
    PyDict_Next(field->keys, &(Py_ssize_t){0}, &key, NULL);
    int has_key = PyDict_Contains(dict, key);
    return has_key < 0 ? -1 : !has_key;
}

static bool pack_dict(packer *self, target to, PyObject *dict) {
    const sv_field *inner = sv_lone_struct(to.field);
    if (inner != NULL) {
        int is_for_inner = has_other_key(to.field, dict);
        if (is_for_inner)
            return is_for_inner > 0 && pack_dict(self, member_of(to, inner, to.path), dict);
    }
    /* A StructuredBuffer's one member has no name, so it takes any. */
    bool is_any_key =
        to.field->member_count == 1 && !sv_has_name(to.field->members) && PyDict_Size(dict) == 1;
    PyObject *key, *value;
    for (Py_ssize_t position = 0; next_item(dict, &position, &key, &value);) {
        bool ok = pack_member(self, to, key, value, is_any_key);
        Py_DECREF(key);
        Py_DECREF(value);
        SV_TRY(ok);
    }
    return note_missing_members(self, to, dict);
}

/* What is no dict stands for a struct's only member. */
static bool pack_only_member(packer *self, target to, PyObject *value) {
    if (to.field->member_count != 1)
        return sv_refuse_value(self->host, to.path, "expected a dict of members, not %.60R", value);
    sv_path name = {NULL, to.field->members->name, 0};
    return pack_field(self, member_of(to, to.field->members, to.path ? to.path : &name), value);
}

static bool pack_struct(packer *self, target to, PyObject *value) {
    if (PyDict_CheckExact(value)) return pack_dict(self, to, value);
    if (PyList_CheckExact(value) || PyTuple_CheckExact(value) || PyFloat_CheckExact(value) ||
        PyLong_CheckExact(value))
        return pack_only_member(self, to, value);
    PyObject *dict = PyObject_CallMethod(self->host, "as_dict", "(O)", value);
    SV_TRY(dict != NULL);
    bool ok = PyDict_Check(dict) ? pack_dict(self, to, dict) : pack_only_member(self, to, value);
    Py_DECREF(dict);
    return ok;
}

/* A struct, or an array of them. */
static bool pack_structs(packer *self, target to, PyObject *value) {
    if (rank_left(to) == 0) return pack_struct(self, to, value);
    if (!is_list(value)) {
        PyObject *answer = PyObject_CallMethod(self->host, "is_list", "(O)", value);
        SV_TRY(answer != NULL);
        bool is_other_list = answer == Py_True;
        Py_DECREF(answer);
        if (!is_other_list)
            return sv_refuse_value(self->host, to.path, "expected a list, not %.60R", value);
    }
    Py_ssize_t count = PySequence_Size(value);
    return count >= 0 && make_room(self, to, count) &&
           pack_items(self, to, value, count, pack_structs);
}
/* NOLINTEND(misc-no-recursion) */

PyObject *sv_pack(PyObject *Py_UNUSED(extension), PyObject *arguments) {
    packer self = {0};
    PyObject *values;
    unsigned long long size;
    bool ok = PyArg_ParseTuple(arguments, "O&KOOO", sv_to_fields, &self.fields, &size, &values,
                               &self.host, &self.gaps) &&
              grow(&self, size, NULL) &&
              pack_struct(&self, (target){&self.fields.root, 0, 0, NULL}, values);
    PyObject *bytes = ok ? sv_take_bytes(&self.block) : NULL;
    sv_buffer_free(&self.block);
    sv_free_fields(&self.fields);
    return bytes;
}
