/* Bindings, push constants and other variables, with the members of their blocks. */
#include "reflector.h"

#include <stdlib.h>

/* A list that waits for the members of a type. It borrows the list. */
typedef struct {
    PyObject *members;
    uint32_t usage, type;
    uint64_t base;
} task;

typedef struct {
    sv_reflection *reflection;
    sv_reflector *reflector;
    const sv_types *types;
    PyObject *pointees; /* a Layout by the id of the pointer's type, or else of its target's */
    sv_buffer tasks;
} builder;

/* A list that `finish_tasks` will fill. */
static PyObject *promise_members(builder *self, uint32_t type, uint64_t base, uint32_t usage) {
    PyObject *members = sv_named_list(self->reflection);
    if (members == NULL) return NULL;
    sv_append(&self->tasks, &(task){members, usage, type, base}, sizeof(task));
    return self->tasks.failed ? sv_keep_if(PyErr_NoMemory() != NULL, members) : members;
}

/* All of a Layout's fields but its members. */
static void fill_layout(builder *self, sv_form *form, const sv_type_row *type, uint64_t size,
                        const sv_decorations *pointer, uint32_t blamed) {
    SV_FILL(*form, Layout_type, sv_type_object(self->reflector, type));
    SV_FILL(*form, Layout_size, sv_reflector_size(self->reflector, size, blamed));
    SV_FILL(*form, Layout_stride, sv_optional_decoration(pointer, SV_HAS_ArrayStride));
    SV_FILL(*form, Layout_transposed, PyBool_FromLong(self->reflection->is_transposed));
}

static PyObject *make_pointee(builder *self, const sv_type_row *pointer, const sv_type_row *type) {
    sv_form form = {0};
    form.failed = !sv_count_members(self->reflector, sv_sum(type->member_total, 1), type->id);
    fill_layout(self, &form, type, sv_size_of(self->types, type, &SV_NO_DECORATIONS),
                &pointer->decorations, type->id);
    SV_FILL(form, Layout_members,
            promise_members(self, pointer->element, 0,
                            sv_usage_of(&self->reflection->usage, type->id)));
    return sv_make(self->reflector->state, SV_RECORD_Layout, &form);
}

static PyObject *pointee_of(builder *self, const sv_type_row *pointer) {
    if (pointer->instruction.opcode != SV_OpTypePointer) return SV_NOTHING;
    const sv_type_row *type = sv_type_at(self->types, pointer->element);
    uint32_t spelling = sv_text_weight(&sv_type_at(self->types, type->inner)->decorations);
    if (!sv_count_members(self->reflector, spelling, type->id)) return NULL;
    if (self->pointees == NULL) self->pointees = PyDict_New();
    if (self->pointees == NULL) return NULL;
    uint32_t key = sv_has(&pointer->decorations, SV_HAS_ArrayStride) ? pointer->id : type->id;
    PyObject *layout = sv_vulkan_member(self->pointees, key);
    if (layout != Py_None) return layout;
    Py_DECREF(layout);
    layout = make_pointee(self, pointer, type);
    return sv_keep_if(
        layout && sv_dict_put(self->pointees, PyLong_FromUnsignedLong(key), Py_NewRef(layout)),
        layout);
}

/* The lengths of a type's arrays from the outermost in, or with a member's decorations their
 * strides. */
static PyObject *dimensions(builder *self, const sv_type_row *type, const sv_decorations *member) {
    uint32_t count = type->depth - sv_type_at(self->types, type->inner)->depth;
    if (member && count > 1 && !sv_count_members(self->reflector, count, type->id)) return NULL;
    PyObject *tuple = PyTuple_New(count);
    bool ok = tuple != NULL;
    for (uint32_t at = 0; ok && at < count; at++, type = sv_type_at(self->types, type->element)) {
        uint64_t number = member ? sv_array_stride(self->types, type, member) : type->count;
        PyObject *item = member || type->has_count
                             ? sv_reflector_size(self->reflector, number, type->id)
                             : SV_NOTHING;
        ok = item != NULL && PyTuple_SetItem(tuple, at, item) == 0;
    }
    return sv_keep_if(ok, tuple);
}

static PyObject *make_member(builder *self, const sv_member_row *member, uint64_t base,
                             uint32_t usage) {
    sv_reflector *reflector = self->reflector;
    const sv_decorations *decorations = &member->decorations;
    const sv_type_row *type = sv_type_at(self->types, member->type);
    const sv_type_row *inner = sv_type_at(self->types, type->inner);
    uint32_t opcode = inner->instruction.opcode;
    bool is_matrix = opcode == SV_OpTypeMatrix;
    uint64_t start = sv_sum(base, member->offset);
    sv_form form = {0};
    SV_FILL(form, Member_name, sv_span_text(reflector->module, decorations->name));
    SV_FILL(form, Member_type, sv_type_object(reflector, type));
    SV_FILL(form, Member_offset, sv_reflector_size(reflector, member->offset, type->id));
    SV_FILL(form, Member_absolute_offset, sv_reflector_size(reflector, start, type->id));
    SV_FILL(form, Member_size,
            sv_reflector_size(reflector, sv_size_of(self->types, type, decorations), type->id));
    SV_FILL(form, Member_dims, dimensions(self, type, NULL));
    SV_FILL(form, Member_array_strides, dimensions(self, type, decorations));
    SV_FILL(form, Member_matrix_stride,
            is_matrix ? sv_reflector_size(
                            reflector, sv_matrix_stride(self->types, inner, decorations), type->id)
                      : SV_NOTHING);
    SV_FILL(form, Member_row_major,
            PyBool_FromLong(is_matrix && sv_has(decorations, SV_HAS_RowMajor)));
    SV_FILL(form, Member_read_only, PyBool_FromLong(sv_has(decorations, SV_HAS_NonWritable)));
    SV_FILL(form, Member_write_only, PyBool_FromLong(sv_has(decorations, SV_HAS_NonReadable)));
    SV_FILL(form, Member_used, PyBool_FromLong(usage != SV_NONE));
    SV_FILL(form, Member_members,
            opcode == SV_OpTypeStruct ? promise_members(self, type->inner, start, usage)
                                      : PyList_New(0));
    SV_FILL(form, Member_pointee, pointee_of(self, inner));
    SV_FILL(form, Member_pointer_stride,
            sv_optional_decoration(&inner->decorations, SV_HAS_ArrayStride));
    return sv_make(reflector->state, SV_RECORD_Member, &form);
}

/* What isn't a struct is its own one member. */
static bool fill_members(builder *self, task job) {
    const sv_type_row *type = sv_type_at(self->types, job.type);
    if (type->instruction.opcode != SV_OpTypeStruct)
        return sv_list_add(job.members,
                           make_member(self, &(sv_member_row){.type = job.type}, 0, job.usage));
    for (uint32_t at = 0; at < type->member_count; at++) {
        uint32_t usage = sv_usage_of_member(&self->reflection->usage, job.usage, at);
        SV_TRY(sv_list_add(
            job.members, make_member(self, sv_member_at(self->types, type, at), job.base, usage)));
    }
    return true;
}

static bool finish_tasks(builder *self) {
    while (self->tasks.size > 0) {
        self->tasks.size -= sizeof(task);
        SV_TRY(fill_members(self, SV_ROWS(task, &self->tasks)[SV_ROW_COUNT(task, &self->tasks)]));
    }
    return true;
}

/* A variable whose data's type is missing or unknown has no members. */
static PyObject *block_members(builder *self, const sv_resource *variable, uint32_t index,
                               uint32_t usage) {
    const sv_type_row *block = sv_type_at(self->types, index);
    if (block->instruction.opcode == SV_OpTypeStruct) return promise_members(self, index, 0, usage);
    if (variable->type == 0 || block->instruction.opcode == SV_OpNop) return PyList_New(0);
    sv_reflector_fail(self->reflector, variable->id, "a buffer must be a struct");
    return NULL;
}

static PyObject *descriptor_count(builder *self, const sv_type_row *type, uint32_t variable) {
    uint64_t count = 1;
    for (; sv_is_array(type->instruction.opcode); type = sv_type_at(self->types, type->element)) {
        if (!type->has_count) return SV_NOTHING;
        count = sv_product(count, type->count);
    }
    return sv_reflector_size(self->reflector, count, variable);
}

static PyObject *make_binding(builder *self, const sv_resource *variable, const sv_type_row *type,
                              uint32_t usage) {
    sv_reflector *reflector = self->reflector;
    const sv_decorations *decorations = &variable->decorations;
    const sv_type_row *inner = sv_type_at(self->types, type->inner);
    uint32_t kind = variable->descriptor_type, promised = decorations->present;
    uint32_t done = sv_usage_bits(&self->reflection->usage, usage);
    bool is_writable = sv_is_writable_descriptor(kind);
    if (is_writable) promised |= inner->on_every_member;
    sv_form form = {0};
    fill_layout(self, &form, type, inner->instruction.opcode == SV_OpTypeStruct ? inner->size : 0,
                &SV_NO_DECORATIONS, variable->id);
    SV_FILL(form, Layout_members,
            sv_is_buffer_descriptor(kind) ? block_members(self, variable, type->inner, usage)
                                          : PyList_New(0));
    SV_FILL(form, Binding_id, sv_id(reflector->state, variable->id));
    SV_FILL(form, Binding_name, sv_span_text(reflector->module, decorations->name));
    SV_FILL(form, Binding_type_name, sv_span_text(reflector->module, variable->type_name));
    SV_FILL(form, Binding_set, sv_optional_decoration(decorations, SV_HAS_DescriptorSet));
    SV_FILL(form, Binding_binding, sv_optional_decoration(decorations, SV_HAS_Binding));
    SV_FILL(form, Binding_descriptor_type,
            sv_vulkan_member(self->reflection->descriptor_types, kind));
    SV_FILL(form, Binding_count, descriptor_count(self, type, variable->id));
    SV_FILL(form, Binding_used, PyBool_FromLong(usage != SV_NONE));
    SV_FILL(form, Binding_read_only,
            PyBool_FromLong(!is_writable || promised >> SV_HAS_NonWritable & 1));
    SV_FILL(form, Binding_write_only, PyBool_FromLong(promised >> SV_HAS_NonReadable & 1));
    SV_FILL(form, Binding_image, sv_type_image(reflector, inner));
    SV_FILL(form, Binding_input_attachment_index,
            sv_optional_decoration(decorations, SV_HAS_InputAttachmentIndex));
    SV_FILL(form, Binding_reads, PyBool_FromLong(done & SV_USE_READS));
    SV_FILL(form, Binding_writes, PyBool_FromLong(is_writable && done & SV_USE_WRITES));
    SV_FILL(form, Binding_user_type, sv_optional_text(reflector->module, decorations->user_type));
    SV_FILL(form, Binding_counter_id, sv_optional_decoration(decorations, SV_HAS_CounterBuffer));
    return sv_make(reflector->state, SV_RECORD_Binding, &form);
}

static PyObject *make_push_constant(builder *self, const sv_resource *variable,
                                    const sv_type_row *type, uint32_t usage) {
    const sv_module *module = self->reflector->module;
    const sv_type_row *block = sv_type_at(self->types, type->inner);
    sv_push_range range = sv_push_range_of(self->types, block);
    sv_form form = {0};
    fill_layout(self, &form, type, range.size, &SV_NO_DECORATIONS, variable->id);
    SV_FILL(form, Layout_members, block_members(self, variable, type->inner, usage));
    SV_FILL(form, PushConstant_id, sv_id(self->reflector->state, variable->id));
    SV_FILL(form, PushConstant_name, sv_span_text(module, variable->decorations.name));
    SV_FILL(form, PushConstant_type_name, sv_span_text(module, block->decorations.name));
    SV_FILL(form, PushConstant_offset, PyLong_FromUnsignedLongLong(range.offset));
    SV_FILL(form, PushConstant_used, PyBool_FromLong(usage != SV_NONE));
    return sv_make(self->reflector->state, SV_RECORD_PushConstant, &form);
}

static PyObject *make_variable(builder *self, const sv_resource *variable, const sv_type_row *type,
                               uint32_t usage) {
    const sv_module *module = self->reflector->module;
    sv_tables *tables = self->reflector->source->tables;
    const sv_decorations *decorations = &variable->decorations;
    const sv_type_row *inner = sv_type_at(self->types, type->inner);
    sv_form form = {0};
    fill_layout(self, &form, type,
                variable->type ? sv_size_of(self->types, type, &SV_NO_DECORATIONS) : 0,
                &SV_NO_DECORATIONS, variable->id);
    SV_FILL(form, Layout_members,
            inner->instruction.opcode == SV_OpTypeStruct
                ? promise_members(self, type->inner, 0, usage)
                : PyList_New(0));
    SV_FILL(form, Variable_id, sv_id(tables->state, variable->id));
    SV_FILL(form, Variable_name, sv_span_text(module, decorations->name));
    SV_FILL(form, Variable_type_name, sv_span_text(module, inner->decorations.name));
    SV_FILL(form, Variable_storage_class,
            sv_enumerant(tables, "StorageClass", variable->storage_class));
    SV_FILL(form, Variable_location, sv_optional_decoration(decorations, SV_HAS_Location));
    SV_FILL(form, Variable_binding, sv_optional_decoration(decorations, SV_HAS_Binding));
    SV_FILL(form, Variable_offset, sv_optional_decoration(decorations, SV_HAS_Offset));
    SV_FILL(form, Variable_built_in,
            sv_has(decorations, SV_HAS_BuiltIn)
                ? sv_enumerant(tables, "BuiltIn", decorations->numbers[SV_HAS_BuiltIn])
                : SV_NOTHING);
    SV_FILL(form, Variable_used, PyBool_FromLong(usage != SV_NONE));
    return sv_make(tables->state, SV_RECORD_Variable, &form);
}

static bool is_block(const sv_resource *variable) {
    return variable != NULL &&
           (variable->descriptor_type != SV_NONE || sv_is_other_variable(variable) ||
            variable->storage_class == SV_StorageClass_PushConstant);
}

static bool add_block(builder *self, const sv_resource *variable, sv_block_lists *lists) {
    const sv_type_row *type = sv_expanded_type(self->reflection, variable);
    SV_TRY(type);
    uint32_t usage = sv_usage_of(&self->reflection->usage, variable->id);
    if (variable->descriptor_type != SV_NONE)
        SV_TRY(sv_list_add(lists->bindings, make_binding(self, variable, type, usage)));
    else if (variable->storage_class == SV_StorageClass_PushConstant)
        SV_TRY(sv_list_add(lists->push_constants, make_push_constant(self, variable, type, usage)));
    else SV_TRY(sv_list_add(lists->variables, make_variable(self, variable, type, usage)));
    return finish_tasks(self);
}

/* Descriptors go by set, binding and id, and the rest stay in module order. */
static int compare_blocks(const void *left, const void *right) {
    const sv_resource *sides[] = {*(const sv_resource *const *)left,
                                  *(const sv_resource *const *)right};
    uint64_t keys[2];
    for (size_t at = 0; at < 2; at++)
        keys[at] =
            sides[at]->descriptor_type == SV_NONE
                ? UINT64_MAX
                : (uint64_t)sv_decoration_or(&sides[at]->decorations, SV_HAS_DescriptorSet, 0)
                          << 32 |
                      sv_decoration_or(&sides[at]->decorations, SV_HAS_Binding, SV_NONE);
    if (keys[0] != keys[1]) return keys[0] < keys[1] ? -1 : 1;
    if (keys[0] != UINT64_MAX) return (sides[0]->id > sides[1]->id) - (sides[0]->id < sides[1]->id);
    return (sides[0] > sides[1]) - (sides[0] < sides[1]);
}

static void choose_blocks(const sv_reflection *reflection, bool used_only, sv_buffer *chosen) {
    const sv_buffer *roots = &reflection->usage.roots;
    uint32_t count = used_only ? sv_length(roots) : sv_resource_count(&reflection->resources);
    for (uint32_t at = 0; at < count; at++) {
        const sv_resource *variable = used_only
                                          ? sv_resource_with_id(reflection, sv_items(roots)[at])
                                          : sv_resource_at(&reflection->resources, at);
        if (is_block(variable)) sv_append(chosen, (const void *)&variable, sizeof(void *));
    }
    if (chosen->size > sizeof(void *))
        qsort(chosen->data, chosen->size / sizeof(void *), sizeof(void *), compare_blocks);
}

bool sv_list_blocks(sv_reflection *reflection, bool used_only, sv_block_lists *lists) {
    lists->bindings = sv_named_list(reflection);
    SV_TRY(lists->bindings != NULL);
    lists->push_constants = sv_named_list(reflection);
    SV_TRY(lists->push_constants != NULL);
    lists->variables = sv_named_list(reflection);
    SV_TRY(lists->variables != NULL);
    builder self = {reflection, reflection->reflector, reflection->types, NULL, {0}};
    sv_buffer chosen = {0};
    choose_blocks(reflection, used_only, &chosen);
    if (chosen.failed) PyErr_NoMemory();
    bool ok = !chosen.failed;
    for (size_t at = 0; ok && at < chosen.size / sizeof(void *); at++)
        ok = add_block(&self, SV_ROWS(const sv_resource *, &chosen)[at], lists);
    Py_XDECREF(self.pointees);
    sv_buffer_free(&self.tasks);
    sv_buffer_free(&chosen);
    return ok;
}
