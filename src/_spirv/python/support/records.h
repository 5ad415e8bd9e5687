/* The fields of each class whose instances the glue makes. Python checks them as it imports. */
#ifndef SV_PYTHON_SUPPORT_RECORDS_H
#define SV_PYTHON_SUPPORT_RECORDS_H

#include "state.h"

/* clang-format off */
#define SV_FIELDS_OF_Type(X, R) X(R, id) X(R, opcode) X(R, name) X(R, element) X(R, count) \
    X(R, members) X(R, member_names) X(R, width) X(R, signed) X(R, storage_class) X(R, image) \
    X(R, _detail) X(R, _text)
#define SV_FIELDS_OF_Member(X, R) X(R, name) X(R, type) X(R, offset) X(R, absolute_offset) \
    X(R, size) X(R, dims) X(R, array_strides) X(R, matrix_stride) X(R, row_major) X(R, read_only) \
    X(R, write_only) X(R, used) X(R, members) X(R, pointee) X(R, pointer_stride)
/* A subclass's fields start with these, so they are filled as Layout's. */
#define SV_FIELDS_OF_Layout(X, R) X(R, type) X(R, size) X(R, members) X(R, stride) X(R, transposed)
/* No class of its own: what the next three share. */
#define SV_FIELDS_OF_Global(X, R) SV_FIELDS_OF_Layout(X, R) X(R, id) X(R, name) X(R, type_name) \
    X(R, used)
#define SV_FIELDS_OF_Binding(X, R) SV_FIELDS_OF_Global(X, R) X(R, set) X(R, binding) \
    X(R, descriptor_type) X(R, count) X(R, read_only) X(R, write_only) X(R, image) \
    X(R, input_attachment_index) X(R, reads) X(R, writes) X(R, user_type) X(R, counter_id)
#define SV_FIELDS_OF_PushConstant(X, R) SV_FIELDS_OF_Global(X, R) X(R, offset)
#define SV_FIELDS_OF_Variable(X, R) SV_FIELDS_OF_Global(X, R) X(R, storage_class) X(R, location) \
    X(R, binding) X(R, offset) X(R, built_in)
#define SV_FIELDS_OF_InterfaceVariable(X, R) X(R, id) X(R, name) X(R, type) X(R, location) \
    X(R, locations) X(R, component) X(R, index) X(R, built_in) X(R, format) X(R, semantic) \
    X(R, flat) X(R, patch) X(R, arrayed) X(R, used) X(R, per_primitive) X(R, _path)
#define SV_FIELDS_OF_SpecConstant(X, R) X(R, id) X(R, name) X(R, spec_id) X(R, type) X(R, default)
#define SV_FIELDS_OF_Argument(X, R) X(R, id) X(R, name) X(R, type)
#define SV_FIELDS_OF_EntryPoint(X, R) X(R, id) X(R, name) X(R, stage) X(R, execution_modes) \
    X(R, workgroup_size) X(R, workgroup_size_spec_ids) X(R, bindings) X(R, push_constants) \
    X(R, inputs) X(R, outputs) X(R, arguments) X(R, variables) X(R, workgroup_memory)
#define SV_FIELDS_OF_Reflection(X, R) X(R, entry_points) X(R, bindings) X(R, push_constants) \
    X(R, spec_constants) X(R, inputs) X(R, outputs) X(R, variables)
#define SV_FIELDS_OF_BlockRow(X, R) X(R, first) X(R, end) X(R, terminator) X(R, merge) \
    X(R, continue_target) X(R, dominator) X(R, loop_depth) X(R, successors)
#define SV_FIELDS_OF_DescriptorRow(X, R) X(R, name) X(R, type_name) X(R, type_id) X(R, set) \
    X(R, binding) X(R, descriptor_type) X(R, count)

#define SV_RECORDS(X) X(Type) X(Member) X(Layout) X(Binding) X(PushConstant) X(Variable) \
    X(InterfaceVariable) X(SpecConstant) X(Argument) X(EntryPoint) X(Reflection) X(BlockRow) \
    X(DescriptorRow)

#define SV_DECLARE_FIELD(record, field) SV_FIELD_##record##_##field,
#define SV_DECLARE_FIELDS(record) enum { SV_FIELDS_OF_##record(SV_DECLARE_FIELD, record) };
SV_RECORDS(SV_DECLARE_FIELDS)
SV_DECLARE_FIELDS(Global)
#define SV_DECLARE_RECORD(record) SV_RECORD_##record,
typedef enum { SV_RECORDS(SV_DECLARE_RECORD) SV_RECORD_KINDS } sv_record_kind;
/* clang-format on */

/* An instance of the class that Python registered for a kind. It takes the form's values. */
PyObject *sv_make(const sv_state *state, sv_record_kind kind, sv_form *form);
/* A field of such an instance. */
SV_INLINE PyObject *sv_get(const sv_state *state, sv_record_kind kind, size_t field,
                           PyObject *object) {
    return sv_record_get(state->objects[SV_FIRST_RECORD + kind], object, field);
}
/* The module's `register_record`. */
PyObject *sv_register_record(PyObject *extension, PyObject *class);

/* How to make some fields of a record later. */
typedef struct sv_deferral {
    sv_record_kind kind;
    /* Fills just those fields. Several threads may call it at once, and it is retried if it fails.
     */
    void (*fill)(const struct sv_deferral *deferral, sv_form *form);
    PyObject *owner;  /* of the row */
    PyObject *shared; /* objects that those fields share with others, or NULL */
    const void *row;
} sv_deferral;

typedef struct {
    PyObject_HEAD
    sv_deferral deferral;
} sv_pending;

/* deferred.c: a Pending, to put in each of those fields. Python must list them in `deferred`. */
PyObject *sv_defer(sv_state *state, sv_deferral deferral);

#endif
