#include "fields.h"

/* Takes the number. None reads as zero. */
static bool take_number(PyObject *item, uint64_t *number) {
    *number = item == NULL || item == Py_None ? 0 : PyLong_AsUnsignedLongLong(item);
    Py_XDECREF(item);
    return !PyErr_Occurred();
}

static bool read_number(PyObject *object, const char *name, uint64_t *number) {
    return take_number(PyObject_GetAttrString(object, name), number);
}

static bool read_word(PyObject *object, const char *name, uint32_t *word) {
    uint64_t number;
    SV_TRY(read_number(object, name, &number));
    *word = number < SV_NONE ? (uint32_t)number : SV_NONE;
    return true;
}

/* Replaces a reference with one to an attribute of its object. */
static bool follow(PyObject **object, const char *name) {
    PyObject *attribute = PyObject_GetAttrString(*object, name);
    SV_TRY(attribute != NULL);
    Py_DECREF(*object);
    *object = attribute;
    return true;
}

bool sv_read_host_type(PyObject *scalar, sv_host_type *type) {
    uint32_t opcode, width, is_signed;
    SV_TRY(read_word(scalar, "opcode", &opcode) && read_word(scalar, "width", &width) &&
           read_word(scalar, "signed", &is_signed));
    PyObject *encoding = PyObject_GetAttrString(scalar, "_detail");
    SV_TRY(encoding != NULL);
    *type = sv_host_type_of(opcode, width, is_signed, encoding != Py_None);
    Py_DECREF(encoding);
    return true;
}

/* A member's type without its arrays. */
typedef struct {
    PyObject *inner; /* its scalar, or its struct */
    bool is_struct;
    sv_host_type type;
    uint32_t rank;
    uint64_t counts[2]; /* of a vector's components, or of a matrix's columns and rows */
} element_type;

static bool read_element(PyObject *member, element_type *element) {
    uint32_t opcode = 0;
    element->inner = PyObject_GetAttrString(member, "type");
    SV_TRY(element->inner != NULL);
    for (uint32_t depth = 0; depth <= SV_MAX_TYPE_DEPTH; depth++) {
        SV_TRY(read_word(element->inner, "opcode", &opcode));
        bool has_components = sv_is_vector(opcode) || opcode == SV_OpTypeMatrix;
        if (!has_components && !sv_is_array(opcode)) break;
        if (has_components && element->rank < 2)
            SV_TRY(read_number(element->inner, "count", &element->counts[element->rank++]));
        SV_TRY(follow(&element->inner, "element"));
    }
    element->is_struct = opcode == SV_OpTypeStruct && element->rank == 0;
    return element->is_struct || sv_read_host_type(element->inner, &element->type);
}

static bool add_axes(sv_buffer *table, const sv_axis *axes, size_t count) {
    sv_append(table, axes, count * sizeof *axes);
    return !table->failed || PyErr_NoMemory() != NULL;
}

static bool add_array_axis(sv_buffer *table, PyObject *lengths, PyObject *strides, Py_ssize_t at) {
    PyObject *length = PySequence_GetItem(lengths, at);
    sv_axis axis = {.is_open = length == Py_None};
    return take_number(length, &axis.length) &&
           take_number(PySequence_GetItem(strides, at), &axis.stride) && add_axes(table, &axis, 1);
}

static bool add_array_axes(sv_buffer *table, PyObject *member) {
    PyObject *lengths = PyObject_GetAttrString(member, "dims");
    PyObject *strides = lengths ? PyObject_GetAttrString(member, "array_strides") : NULL;
    Py_ssize_t count = strides ? PySequence_Size(lengths) : -1;
    bool ok = count >= 0;
    for (Py_ssize_t at = 0; ok && at < count; at++)
        ok = add_array_axis(table, lengths, strides, at);
    Py_XDECREF(lengths);
    Py_XDECREF(strides);
    return ok;
}

/* In the order of the block's source, or of memory if `source` is NULL. */
static bool add_component_axes(sv_buffer *table, PyObject *member, const element_type *element,
                               const sv_fields *source) {
    sv_axis axes[2] = {{element->counts[0], element->type.size, false}};
    if (element->rank == 2) {
        uint64_t stride, is_row_major;
        SV_TRY(read_number(member, "matrix_stride", &stride) &&
               read_number(member, "row_major", &is_row_major));
        sv_matrix_layout matrix = {.rows = element->counts[1],
                                   .columns = element->counts[0],
                                   .stride = stride,
                                   .scalar_size = element->type.size,
                                   .is_row_major = is_row_major};
        if (source != NULL) sv_source_matrix_axes(matrix, source->is_transposed, axes);
        else sv_stored_matrix_axes(matrix, axes);
    }
    return add_axes(table, axes, element->rank);
}

bool sv_read_stored_axes(PyObject *member, sv_buffer *axes, PyObject **inner) {
    element_type element = {0};
    bool ok = read_element(member, &element) && add_array_axes(axes, member) &&
              add_component_axes(axes, member, &element, NULL);
    *inner = sv_keep_if(ok, element.inner);
    return ok;
}

bool sv_add_key(PyObject *keys, PyObject *name) {
    Py_ssize_t index = PyDict_Size(keys);
    int is_taken = PyObject_Not(name);
    if (is_taken == 0) is_taken = PyDict_Contains(keys, name);
    SV_TRY(is_taken >= 0);
    PyObject *key = is_taken ? PyUnicode_FromFormat("member%zd", index) : Py_NewRef(name);
    while (key != NULL && PyDict_Contains(keys, key) == 1)
        PyUnicode_AppendAndDel(&key, PyUnicode_FromString("_"));
    return sv_dict_put(keys, key, PyLong_FromSsize_t(index));
}

/* NOLINTNEXTLINE(misc-no-recursion): as deep as the fields, which read_members limits */
static void free_members(sv_field *field) {
    for (size_t at = 0; at < field->member_count; at++) {
        Py_XDECREF(field->members[at].name);
        Py_XDECREF(field->members[at].scalar);
        free_members(&field->members[at]);
    }
    PyMem_Free(field->members);
    Py_XDECREF(field->keys);
}

/* The bytes of an object's name, which are empty if it has none. */
static PyObject *encoded_name(PyObject *object) {
    PyObject *name = PyObject_GetAttrString(object, "name");
    if (name == NULL) return NULL;
    PyObject *bytes = name == Py_None ? PyBytes_FromString("")
                                      : PyUnicode_AsEncodedString(name, "utf-8", "surrogateescape");
    Py_DECREF(name);
    return bytes;
}

static bool read_name(PyObject *member, sv_field *field) {
    PyObject *name = encoded_name(member);
    SV_TRY(name != NULL);
    const char *text = PyBytes_AsString(name);
    field->name = sv_text(text, sv_is_made_up_name(text) ? 0 : strlen(text));
    Py_DECREF(name);
    return field->name != NULL;
}

/* If the struct is only a compiler's wrapper, the field becomes what that holds. */
static bool unwrap(sv_fields *fields, sv_field *field, PyObject *struct_type) {
    if (field->member_count != 1) return true;
    PyObject *name = encoded_name(struct_type);
    SV_TRY(name != NULL);
    sv_field inner = field->members[0];
    if (sv_unwrap(PyBytes_AsString(name), &field->placement, inner.placement,
                  SV_ROWS(sv_axis, &fields->axes))) {
        field->members[0] = (sv_field){.name = inner.name};
        free_members(field);
        inner.name = field->name;
        inner.placement = field->placement;
        *field = inner;
    }
    Py_DECREF(name);
    return true;
}

/* NOLINTBEGIN(misc-no-recursion): within Python's limit */
static bool read_members(sv_fields *fields, PyObject *holder, sv_field *field);

static bool read_field(sv_fields *fields, PyObject *member, sv_field *field) {
    element_type element = {0};
    sv_placement *placement = &field->placement;
    placement->first_axis = SV_ROW_COUNT(sv_axis, &fields->axes);
    bool ok = read_name(member, field) && read_number(member, "offset", &placement->offset) &&
              read_element(member, &element) && add_array_axes(&fields->axes, member);
    placement->array_count = SV_ROW_COUNT(sv_axis, &fields->axes) - placement->first_axis;
    placement->component_count = element.rank;
    if (ok && element.is_struct)
        ok = read_members(fields, member, field) && unwrap(fields, field, element.inner);
    else if (ok) {
        field->scalar = Py_NewRef(element.inner);
        field->type = element.type;
        ok = add_component_axes(&fields->axes, member, &element, fields);
    }
    Py_XDECREF(element.inner);
    return ok;
}

static bool read_each(sv_fields *fields, PyObject *members, sv_field *field) {
    size_t count = (size_t)PyTuple_Size(members);
    field->members = PyMem_Calloc(count, sizeof(sv_field));
    if (field->members == NULL) return PyErr_NoMemory() != NULL;
    field->member_count = count;
    field->keys = PyDict_New();
    SV_TRY(field->keys != NULL);
    for (size_t at = 0; at < count; at++)
        SV_TRY(read_field(fields, PyTuple_GetItem(members, (Py_ssize_t)at), &field->members[at]) &&
               sv_add_key(field->keys, field->members[at].name));
    return true;
}

/* `holder` is a Layout or a Member. */
static bool read_members(sv_fields *fields, PyObject *holder, sv_field *field) {
    SV_TRY(Py_EnterRecursiveCall(" in a block's members") == 0);
    PyObject *list = PyObject_GetAttrString(holder, "members");
    PyObject *members = list ? PySequence_Tuple(list) : NULL;
    bool ok = members != NULL && read_each(fields, members, field);
    Py_XDECREF(list);
    Py_XDECREF(members);
    Py_LeaveRecursiveCall();
    return ok;
}
/* NOLINTEND(misc-no-recursion) */

int sv_to_fields(PyObject *layout, void *address) {
    sv_fields *fields = address;
    uint64_t is_transposed;
    SV_TRY(read_number(layout, "transposed", &is_transposed));
    fields->is_transposed = is_transposed;
    return read_members(fields, layout, &fields->root);
}

void sv_free_fields(sv_fields *fields) {
    free_members(&fields->root);
    sv_buffer_free(&fields->axes);
}

PyObject *sv_dtype_name(sv_host_type type) {
    int letter = type.kind == SV_HOST_FLOAT ? 'f' : type.kind == SV_HOST_SIGNED ? 'i' : 'u';
    return PyUnicode_FromFormat("<%c%u", letter, (unsigned)type.size);
}

PyObject *sv_axes_object(const sv_axis *axes, size_t count) {
    PyObject *tuple = PyTuple_New((Py_ssize_t)count);
    bool ok = tuple != NULL;
    for (size_t at = 0; ok && at < count; at++) {
        PyObject *parts[] = {axes[at].is_open ? SV_NOTHING
                                              : PyLong_FromUnsignedLongLong(axes[at].length),
                             PyLong_FromUnsignedLongLong(axes[at].stride)};
        PyObject *axis = sv_take_tuple(parts, 2);
        ok = axis != NULL && PyTuple_SetItem(tuple, (Py_ssize_t)at, axis) == 0;
    }
    return sv_keep_if(ok, tuple);
}
