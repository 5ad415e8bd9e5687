/* Bindings, push constants and other variables. Their types and members are made on first use. */
#include "reflector.h"

PyObject *sv_extend(const sv_maker *self, PyObject *list, sv_range range, size_t row_size,
                    sv_row_maker make) {
    const char *rows = sv_range_start(&self->reflector->rows, range);
    bool ok = list != NULL;
    for (uint32_t at = 0; ok && at < range.count; at++)
        ok = sv_list_add(list, make(self, rows + at * row_size));
    return sv_keep_if(ok, list);
}

PyObject *sv_number_tuple(const uint64_t *numbers, uint32_t count) {
    PyObject *tuple = PyTuple_New(count);
    bool ok = tuple != NULL;
    for (uint32_t at = 0; ok && at < count; at++) {
        PyObject *item = sv_number_or_none(numbers[at]);
        ok = item != NULL && PyTuple_SetItem(tuple, at, item) == 0;
    }
    return sv_keep_if(ok, tuple);
}

PyObject *sv_vulkan_member(PyObject *members, uint32_t value) {
    PyObject *number = PyLong_FromUnsignedLong(value);
    PyObject *member = number ? PyDict_GetItemWithError(members, number) : NULL;
    Py_XDECREF(number);
    return member ? Py_NewRef(member) : PyErr_Occurred() ? NULL : SV_NOTHING;
}

static const sv_type_row *without_arrays(const sv_maker *self, uint32_t type) {
    return sv_type_at(&self->reflector->types, sv_type_at(&self->reflector->types, type)->inner);
}

static PyObject *make_member(const sv_maker *self, const void *row);

/* It recurses through structs, which are at most SV_MAX_TYPE_DEPTH deep. */
static PyObject *members_of(const sv_maker *self, uint32_t type, sv_range members) {
    if (without_arrays(self, type)->instruction.opcode != SV_OpTypeStruct) return PyList_New(0);
    return sv_extend(self, sv_named_list(self), members, sizeof(sv_layout_member), make_member);
}

static PyObject *numbers_in(const sv_maker *self, sv_range range) {
    return sv_number_tuple(sv_range_start(&self->reflector->rows, range), range.count);
}

static PyObject *make_member(const sv_maker *self, const void *row) {
    const sv_layout_member *member = row;
    sv_form form = {0};
    SV_FILL(form, Member_name, sv_name(self, member->name));
    SV_FILL(form, Member_type, sv_type_object(self, member->type));
    SV_FILL(form, Member_offset, PyLong_FromUnsignedLongLong(member->offset));
    SV_FILL(form, Member_absolute_offset, PyLong_FromUnsignedLongLong(member->absolute_offset));
    SV_FILL(form, Member_size, PyLong_FromUnsignedLongLong(member->size));
    SV_FILL(form, Member_dims, numbers_in(self, member->dims));
    SV_FILL(form, Member_array_strides, numbers_in(self, member->array_strides));
    SV_FILL(form, Member_matrix_stride, sv_number_or_none(member->matrix_stride));
    SV_FILL(form, Member_row_major, PyBool_FromLong(member->row_major));
    SV_FILL(form, Member_read_only, PyBool_FromLong(member->read_only));
    SV_FILL(form, Member_write_only, PyBool_FromLong(member->write_only));
    SV_FILL(form, Member_used, PyBool_FromLong(member->used));
    SV_FILL(form, Member_members, members_of(self, member->type, member->members));
    SV_FILL(form, Member_pointee,
            Py_XNewRef(member->pointee == SV_NONE
                           ? Py_None
                           : PyList_GetItem(self->pointees, member->pointee)));
    SV_FILL(form, Member_pointer_stride, sv_number_or_none(member->pointer_stride));
    return sv_make(self->reflector->state, SV_RECORD_Member, &form);
}

/* All of a Layout's fields but its type and its members. */
static void fill_layout(const sv_maker *self, sv_form *form, const sv_layout *layout) {
    SV_FILL(*form, Layout_size, PyLong_FromUnsignedLongLong(layout->size));
    SV_FILL(*form, Layout_stride, sv_number_or_none(layout->stride));
    SV_FILL(*form, Layout_transposed, PyBool_FromLong(self->reflector->rows.is_transposed));
}

static PyObject *make_empty_pointee(const sv_maker *self, const void *row) {
    sv_form form = {0};
    fill_layout(self, &form, row);
    SV_FILL(form, Layout_type, sv_type_object(self, ((const sv_layout *)row)->type));
    SV_FILL(form, Layout_members, sv_named_list(self));
    return sv_make(self->reflector->state, SV_RECORD_Layout, &form);
}

/* They can point to each other, so all exist before any has members. */
static PyObject *make_pointees(sv_maker self) {
    const sv_reflection *rows = &self.reflector->rows;
    self.pointees =
        sv_extend(&self, PyList_New(0), rows->pointees, sizeof(sv_layout), make_empty_pointee);
    bool ok = self.pointees != NULL;
    for (uint32_t at = 0; ok && at < rows->pointees.count; at++) {
        PyObject *list = PyObject_GetAttrString(PyList_GetItem(self.pointees, at), "members");
        list = sv_extend(&self, list, SV_RANGE(sv_layout, rows, rows->pointees)[at].members,
                         sizeof(sv_layout_member), make_member);
        ok = list != NULL;
        Py_XDECREF(list);
    }
    return sv_keep_if(ok, self.pointees);
}

static PyObject *make_types(sv_maker self) {
    PyObject *types = PyList_New(0);
    return sv_keep_if(types != NULL && sv_make_types(self.reflector, types), types);
}

/* Lends a list of the reflector's. If several threads make it, all get the first. */
static PyObject *made_once(const sv_maker *self, PyObject **field, PyObject *(*make)(sv_maker)) {
    PyObject *kept = sv_read_once(self->reflector, (void **)field);
    if (kept != NULL) return kept;
    PyObject *made = make(*self);
    kept = made ? sv_write_once(self->reflector, (void **)field, made) : NULL;
    if (kept != made) Py_DECREF(made);
    return kept;
}

bool sv_prepare_maker(sv_maker *self, PyObject *reflector) {
    *self = (sv_maker){.reflector = (sv_reflector *)reflector};
    self->types = made_once(self, &self->reflector->type_objects, make_types);
    SV_TRY(self->types != NULL);
    self->pointees = made_once(self, &self->reflector->pointee_objects, make_pointees);
    return self->pointees != NULL;
}

static void fill_deferred(const sv_deferral *deferral, sv_form *form) {
    const sv_layout *layout = &((const sv_global *)deferral->row)->layout;
    sv_maker self;
    form->failed = !sv_prepare_maker(&self, deferral->owner);
    SV_FILL(*form, Layout_type, sv_type_object(&self, layout->type));
    SV_FILL(*form, Layout_members, members_of(&self, layout->type, layout->members));
    if (deferral->kind == SV_RECORD_Binding)
        SV_FILL(*form, Binding_image,
                sv_get(self.reflector->state, SV_RECORD_Type, SV_FIELD_Type_image,
                       PyList_GetItem(self.types,
                                      sv_type_at(&self.reflector->types, layout->type)->inner)));
}

static void fill_binding(const sv_maker *self, sv_form *form, const sv_global *binding) {
    const sv_reflector *reflector = self->reflector;
    const sv_decorations *decorations = &binding->variable->decorations;
    SV_FILL(*form, Binding_set, sv_optional_decoration(decorations, SV_HAS_DescriptorSet));
    SV_FILL(*form, Binding_binding, sv_optional_decoration(decorations, SV_HAS_Binding));
    SV_FILL(*form, Binding_descriptor_type,
            sv_vulkan_member(reflector->descriptor_types, binding->variable->descriptor_type));
    SV_FILL(*form, Binding_count, sv_number_or_none(binding->descriptor_count));
    SV_FILL(*form, Binding_read_only, PyBool_FromLong(binding->read_only));
    SV_FILL(*form, Binding_write_only, PyBool_FromLong(binding->write_only));
    SV_FILL(*form, Binding_image, Py_NewRef(form->values[SV_FIELD_Layout_type]));
    SV_FILL(*form, Binding_input_attachment_index,
            sv_optional_decoration(decorations, SV_HAS_InputAttachmentIndex));
    SV_FILL(*form, Binding_reads, PyBool_FromLong(binding->reads));
    SV_FILL(*form, Binding_writes, PyBool_FromLong(binding->writes));
    SV_FILL(*form, Binding_user_type, sv_optional_text(reflector->module, decorations->user_type));
    SV_FILL(*form, Binding_counter_id, sv_optional_decoration(decorations, SV_HAS_CounterBuffer));
}

static void fill_variable(const sv_maker *self, sv_form *form, const sv_resource *variable) {
    const sv_decorations *decorations = &variable->decorations;
    SV_FILL(*form, Variable_storage_class,
            sv_enumerant_or_none(self, "StorageClass", variable->storage_class));
    SV_FILL(*form, Variable_location, sv_optional_decoration(decorations, SV_HAS_Location));
    SV_FILL(*form, Variable_binding, sv_optional_decoration(decorations, SV_HAS_Binding));
    SV_FILL(*form, Variable_offset, sv_optional_decoration(decorations, SV_HAS_Offset));
    SV_FILL(
        *form, Variable_built_in,
        sv_enumerant_or_none(self, "BuiltIn", sv_number_or_absent(decorations, SV_HAS_BuiltIn)));
}

PyObject *sv_make_global(const sv_maker *self, const void *row) {
    const sv_global *global = row;
    sv_state *state = self->reflector->state;
    sv_record_kind kind = global->kind == SV_BINDING         ? SV_RECORD_Binding
                          : global->kind == SV_PUSH_CONSTANT ? SV_RECORD_PushConstant
                                                             : SV_RECORD_Variable;
    sv_deferral later = {kind, fill_deferred, (PyObject *)self->reflector, NULL, row};
    sv_form form = {0};
    fill_layout(self, &form, &global->layout);
    SV_FILL(form, Layout_type, sv_defer(state, later));
    SV_FILL(form, Layout_members, Py_NewRef(form.values[SV_FIELD_Layout_type]));
    SV_FILL(form, Global_id, sv_id(state, global->variable->id));
    SV_FILL(form, Global_name, sv_name(self, global->variable->decorations.name));
    SV_FILL(form, Global_type_name, sv_name(self, global->type_name));
    SV_FILL(form, Global_used, PyBool_FromLong(global->used));
    if (kind == SV_RECORD_Binding) fill_binding(self, &form, global);
    else if (kind == SV_RECORD_Variable) fill_variable(self, &form, global->variable);
    else SV_FILL(form, PushConstant_offset, PyLong_FromUnsignedLongLong(global->push_offset));
    return sv_make(state, kind, &form);
}
