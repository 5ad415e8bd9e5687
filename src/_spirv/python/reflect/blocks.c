/* Bindings and push constants, with the members of their blocks. */
#include "reflector.h"

/* A list that waits for the members of a type. It borrows both objects. */
typedef struct {
    PyObject *members, *usage;
    uint32_t type;
    uint64_t base;
} task;

typedef struct {
    sv_reflector *reflector;
    const sv_types *types;
    PyObject *member_record, *layout_record, *binding_record, *push_constant_record;
    PyObject *descriptor_types, *usage;
    PyObject *pointees; /* a Layout by its type's id */
    PyObject *bindings, *push_constants;
    sv_buffer tasks;
} builder;

static const sv_decorations NO_FACTS = {0};

/* A list that `finish_tasks` will fill. */
static PyObject *promise_members(builder *self, uint32_t type, uint64_t base, PyObject *usage) {
    PyObject *members = PyList_New(0);
    if (members == NULL) return NULL;
    sv_append(&self->tasks, &(task){members, usage, type, base}, sizeof(task));
    return sv_keep_if(!self->tasks.failed || PyErr_NoMemory(), members);
}

static PyObject *pointee_of(builder *self, const sv_type_row *pointer) {
    if (pointer->instruction.opcode != SV_OpTypePointer) return SV_NOTHING;
    const sv_type_row *type = sv_type_at(self->types, pointer->element);
    PyObject *layout, *usage;
    uint32_t spelling = sv_text_weight(&sv_type_at(self->types, type->inner)->decorations);
    if (!sv_reflector_spend(self->reflector, spelling, type->id) ||
        !sv_look_up(self->pointees, type->id, &layout))
        return NULL;
    if (layout != NULL) return Py_NewRef(layout);
    if (!sv_look_up(self->usage, type->id, &usage) ||
        !sv_reflector_spend(self->reflector, sv_sum(type->member_total, 1), type->id))
        return NULL;
    PyObject *items[3] = {NULL}, **item = items;
    (void)(SV_NEXT(Py_NewRef(sv_type_object(self->reflector, type))) &&
           SV_NEXT(sv_reflector_size(self->reflector, sv_size_of(self->types, type, &NO_FACTS),
                                     type->id)) &&
           SV_NEXT(promise_members(self, pointer->element, 0, usage)));
    layout = sv_record_make(self->layout_record, items, SV_COUNT(items));
    return sv_keep_if(
        layout && sv_dict_put(self->pointees, PyLong_FromUnsignedLong(type->id), Py_NewRef(layout)),
        layout);
}

/* The lengths of a type's arrays from the outermost in, or with a member's decorations their
 * strides. */
static PyObject *dimensions(builder *self, const sv_type_row *type, const sv_decorations *member) {
    uint32_t count = type->depth - sv_type_at(self->types, type->inner)->depth;
    if (member && count > 1 && !sv_reflector_spend(self->reflector, count, type->id)) return NULL;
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
                             PyObject *usage) {
    sv_reflector *reflector = self->reflector;
    const sv_decorations *decorations = &member->decorations;
    const sv_type_row *type = sv_type_at(self->types, member->type);
    const sv_type_row *inner = sv_type_at(self->types, type->inner);
    bool is_matrix = inner->instruction.opcode == SV_OpTypeMatrix;
    uint64_t start = sv_sum(base, member->offset);
    PyObject *items[14] = {NULL}, **item = items;
    (void)(SV_NEXT(sv_span_text(reflector->module, decorations->name)) &&
           SV_NEXT(Py_NewRef(sv_type_object(reflector, type))) &&
           SV_NEXT(sv_reflector_size(reflector, member->offset, type->id)) &&
           SV_NEXT(sv_reflector_size(reflector, start, type->id)) &&
           SV_NEXT(sv_reflector_size(reflector, sv_size_of(self->types, type, decorations),
                                     type->id)) &&
           SV_NEXT(dimensions(self, type, NULL)) && SV_NEXT(dimensions(self, type, decorations)) &&
           SV_NEXT(is_matrix ? sv_reflector_size(reflector,
                                                 sv_matrix_stride(self->types, inner, decorations),
                                                 type->id)
                             : SV_NOTHING) &&
           SV_NEXT(PyBool_FromLong(is_matrix && sv_has(decorations, SV_HAS_RowMajor))) &&
           SV_NEXT(PyBool_FromLong(sv_has(decorations, SV_HAS_NonWritable))) &&
           SV_NEXT(PyBool_FromLong(sv_has(decorations, SV_HAS_NonReadable))) &&
           SV_NEXT(PyBool_FromLong(usage != NULL)) &&
           SV_NEXT(inner->instruction.opcode == SV_OpTypeStruct
                       ? promise_members(self, type->inner, start, usage)
                       : PyList_New(0)) &&
           SV_NEXT(pointee_of(self, inner)));
    return sv_record_make(self->member_record, items, SV_COUNT(items));
}

/* What isn't a struct is its own one member. */
static bool fill_members(builder *self, task job) {
    const sv_type_row *type = sv_type_at(self->types, job.type);
    if (type->instruction.opcode != SV_OpTypeStruct)
        return sv_list_add(job.members,
                           make_member(self, &(sv_member_row){.type = job.type}, 0, job.usage));
    PyObject *usage;
    for (uint32_t at = 0; at < type->member_count; at++) {
        const sv_member_row *member = sv_member_at(self->types, type, at);
        if (!sv_member_usage(job.usage, at, &usage)) return false;
        if (!sv_list_add(job.members, make_member(self, member, job.base, usage))) return false;
    }
    return true;
}

static bool finish_tasks(builder *self) {
    bool ok = true;
    while (ok && self->tasks.size > 0) {
        task job;
        self->tasks.size -= sizeof job;
        memcpy(&job, self->tasks.data + self->tasks.size, sizeof job);
        ok = fill_members(self, job);
    }
    return ok;
}

/* A variable whose data's type is missing or unknown has no members. */
static PyObject *block_members(builder *self, const sv_resource *variable, uint32_t index,
                               PyObject *usage) {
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
                              PyObject *usage) {
    sv_reflector *reflector = self->reflector;
    const sv_decorations *decorations = &variable->decorations;
    const sv_type_row *inner = sv_type_at(self->types, type->inner);
    uint32_t kind = variable->descriptor_type, access = decorations->present;
    bool is_buffer = kind == SV_VK_UNIFORM_BUFFER || kind == SV_VK_STORAGE_BUFFER;
    bool is_writable = kind == SV_VK_STORAGE_BUFFER || kind == SV_VK_STORAGE_IMAGE ||
                       kind == SV_VK_STORAGE_TEXEL_BUFFER || kind == SV_VK_TENSOR;
    if (is_writable) access |= inner->on_every_member;
    uint64_t size = inner->instruction.opcode == SV_OpTypeStruct ? inner->size : 0;
    PyObject *items[15] = {NULL}, **item = items;
    (void)(SV_NEXT(Py_NewRef(sv_type_object(reflector, type))) &&
           SV_NEXT(sv_reflector_size(reflector, size, variable->id)) &&
           SV_NEXT(is_buffer ? block_members(self, variable, type->inner, usage) : PyList_New(0)) &&
           SV_NEXT(sv_id(reflector->source->state, variable->id)) &&
           SV_NEXT(sv_span_text(reflector->module, decorations->name)) &&
           SV_NEXT(sv_span_text(reflector->module, variable->type_name)) &&
           SV_NEXT(sv_optional_decoration(decorations, SV_HAS_DescriptorSet)) &&
           SV_NEXT(sv_optional_decoration(decorations, SV_HAS_Binding)) &&
           SV_NEXT(sv_vulkan_member(self->descriptor_types, kind)) &&
           SV_NEXT(descriptor_count(self, type, variable->id)) &&
           SV_NEXT(PyBool_FromLong(usage != NULL)) &&
           SV_NEXT(PyBool_FromLong(!is_writable || access >> SV_HAS_NonWritable & 1)) &&
           SV_NEXT(PyBool_FromLong(access >> SV_HAS_NonReadable & 1)) &&
           SV_NEXT(sv_type_image(reflector, inner)) &&
           SV_NEXT(sv_optional_decoration(decorations, SV_HAS_InputAttachmentIndex)));
    return sv_record_make(self->binding_record, items, SV_COUNT(items));
}

static PyObject *make_push_constant(builder *self, const sv_resource *variable,
                                    const sv_type_row *type, PyObject *usage) {
    sv_reflector *reflector = self->reflector;
    const sv_type_row *block = sv_type_at(self->types, type->inner);
    uint64_t end = block->instruction.opcode == SV_OpTypeStruct ? block->size : 0, start = end;
    for (uint32_t at = 0; at < block->member_count; at++) {
        uint64_t offset = sv_member_at(self->types, block, at)->offset;
        if (offset < start) start = offset;
    }
    uint64_t size = end == SV_TOO_LARGE ? end : end - start;
    PyObject *items[8] = {NULL}, **item = items;
    (void)(SV_NEXT(Py_NewRef(sv_type_object(reflector, type))) &&
           SV_NEXT(sv_reflector_size(reflector, size, variable->id)) &&
           SV_NEXT(block_members(self, variable, type->inner, usage)) &&
           SV_NEXT(sv_id(reflector->source->state, variable->id)) &&
           SV_NEXT(sv_span_text(reflector->module, variable->decorations.name)) &&
           SV_NEXT(sv_span_text(reflector->module, block->decorations.name)) &&
           SV_NEXT(PyLong_FromUnsignedLongLong(start)) && SV_NEXT(PyBool_FromLong(usage != NULL)));
    return sv_record_make(self->push_constant_record, items, SV_COUNT(items));
}

static bool add_variable(builder *self, const sv_resource *variable) {
    bool is_binding = variable != NULL && variable->descriptor_type != SV_NONE;
    if (!is_binding &&
        (variable == NULL || variable->storage_class != SV_StorageClass_PushConstant))
        return true;
    PyObject *usage;
    const sv_type_row *type = sv_reflector_variable_type(self->reflector, variable);
    if (type == NULL || !sv_look_up(self->usage, variable->id, &usage)) return false;
    return (is_binding ? sv_list_add(self->bindings, make_binding(self, variable, type, usage))
                       : sv_list_add(self->push_constants,
                                     make_push_constant(self, variable, type, usage))) &&
           finish_tasks(self);
}

static bool add_variables(builder *self, bool used_only) {
    const sv_buffer *resources = &self->reflector->resources;
    bool ok = true;
    for (uint32_t at = 0; ok && !used_only && at < sv_resource_count(resources); at++)
        ok = add_variable(self, sv_resource_at(resources, at));
    PyObject *key;
    uint32_t id;
    for (Py_ssize_t at = 0; ok && used_only && PyDict_Next(self->usage, &at, &key, NULL);)
        ok = sv_to_word(key, &id) && add_variable(self, sv_reflector_resource(self->reflector, id));
    return ok;
}

PyObject *sv_reflector_blocks(sv_reflector *reflector, PyObject *arguments) {
    builder self = {.reflector = reflector, .types = &reflector->types};
    PyTypeObject *record = sv_type(reflector->source->state, SV_RECORD_TYPE);
    int used_only;
    if (!PyArg_ParseTuple(arguments, "O!O!O!O!O!O!p", record, &self.member_record, record,
                          &self.layout_record, record, &self.binding_record, record,
                          &self.push_constant_record, &PyDict_Type, &self.descriptor_types,
                          &PyDict_Type, &self.usage, &used_only))
        return NULL;
    bool ok = (self.pointees = PyDict_New()) != NULL && (self.bindings = PyList_New(0)) != NULL &&
              (self.push_constants = PyList_New(0)) != NULL && add_variables(&self, used_only);
    Py_XDECREF(self.pointees);
    sv_buffer_free(&self.tasks);
    return sv_take_tuple((PyObject *[]){sv_keep_if(ok, self.bindings), self.push_constants}, 2);
}
