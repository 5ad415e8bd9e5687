/* The inputs and outputs of an entry point, with blocks and structs taken apart. */
#include "reflector.h"

#include <stdlib.h>

#include "core/analysis/shapes.h"

#define INHERITED (1u << SV_HAS_Flat | 1u << SV_HAS_Patch | 1u << SV_HAS_PerPrimitiveEXT)

/* A variable or a member. It owns its name. */
typedef struct {
    PyObject *name;
    const sv_type_row *type;
    const sv_decorations *decorations;
    uint32_t usage, flags, next_member;
} part;

/* An InterfaceVariable, with what orders it. Built-ins come last. */
typedef struct {
    uint64_t keys[4]; /* location, component, index, and its place in the module */
    PyObject *object;
} found_variable;

typedef struct {
    sv_reflection *reflection;
    const sv_types *types;
    sv_buffer found;
    /* The rest is about the current variable. */
    uint32_t id;
    bool arrayed, has_location;
    uint64_t location;
} builder;

static void take_location(builder *self, const sv_decorations *decorations) {
    if (!sv_has(decorations, SV_HAS_Location)) return;
    self->has_location = true;
    self->location = decorations->numbers[SV_HAS_Location];
}

static bool add_leaf(builder *self, const part *leaf) {
    sv_reflector *reflector = self->reflection->reflector;
    const sv_decorations *decorations = leaf->decorations;
    /* An array of blocks stays whole, and has what its members have. */
    const sv_type_row *inner = sv_type_at(self->types, leaf->type->inner);
    if (!self->has_location && inner->member_count > 0)
        take_location(self, &sv_member_at(self->types, inner, 0)->decorations);
    uint32_t flags = leaf->flags | inner->on_every_member;
    uint32_t built_in = sv_decoration_or(decorations, SV_HAS_BuiltIn, SV_NONE);
    bool is_built_in = sv_has(decorations, SV_HAS_BuiltIn);
    bool is_placed = self->has_location && !is_built_in;
    uint64_t locations = is_built_in ? 0 : leaf->type->locations;
    uint32_t component = sv_decoration_or(decorations, SV_HAS_Component, 0);
    uint32_t index = sv_decoration_or(decorations, SV_HAS_Index, 0);
    sv_form form = {0};
    SV_FILL(form, InterfaceVariable_id, sv_id(reflector->state, self->id));
    SV_FILL(form, InterfaceVariable_name, Py_NewRef(leaf->name));
    SV_FILL(form, InterfaceVariable_type, sv_type_object(reflector, leaf->type));
    SV_FILL(form, InterfaceVariable_location,
            is_placed ? sv_reflector_size(reflector, self->location, self->id) : SV_NOTHING);
    SV_FILL(form, InterfaceVariable_locations, sv_reflector_size(reflector, locations, self->id));
    SV_FILL(form, InterfaceVariable_component, PyLong_FromUnsignedLong(component));
    SV_FILL(form, InterfaceVariable_index, PyLong_FromUnsignedLong(index));
    SV_FILL(form, InterfaceVariable_built_in,
            is_built_in ? sv_enumerant(reflector->source->tables, "BuiltIn", built_in)
                        : SV_NOTHING);
    SV_FILL(form, InterfaceVariable_format,
            sv_vulkan_member(self->reflection->formats, sv_vertex_format(self->types, leaf->type)));
    SV_FILL(form, InterfaceVariable_semantic,
            sv_optional_text(reflector->module, decorations->semantic));
    SV_FILL(form, InterfaceVariable_flat, PyBool_FromLong(flags >> SV_HAS_Flat & 1));
    SV_FILL(form, InterfaceVariable_patch, PyBool_FromLong(flags >> SV_HAS_Patch & 1));
    SV_FILL(form, InterfaceVariable_per_primitive,
            PyBool_FromLong(flags >> SV_HAS_PerPrimitiveEXT & 1));
    SV_FILL(form, InterfaceVariable_arrayed, PyBool_FromLong(self->arrayed));
    SV_FILL(form, InterfaceVariable_used, PyBool_FromLong(leaf->usage != SV_NONE));
    found_variable found = {
        {is_placed ? self->location : SV_TOO_LARGE, component, index, self->found.size},
        sv_make(reflector->state, SV_RECORD_InterfaceVariable, &form)};
    self->location = sv_sum(self->location, locations);
    SV_TRY(found.object);
    sv_append(&self->found, &found, sizeof found);
    if (!self->found.failed) return true;
    Py_DECREF(found.object);
    PyErr_NoMemory();
    return false;
}

/* Both halves are cut short, since names can be long and structs deep. */
static PyObject *path_to(const builder *self, const part *parent, uint32_t member) {
    sv_text_span name = sv_member_at(self->types, parent->type, member)->decorations.name;
    PyObject *own = sv_span_text(self->reflection->module, name);
    if (own == NULL || PyUnicode_GetLength(parent->name) == 0) return own;
    PyObject *path = name.length ? PyUnicode_FromFormat("%.512U.%.512U", parent->name, own)
                                 : PyUnicode_FromFormat("%.512U.%u", parent->name, member);
    Py_DECREF(own);
    return path;
}

static part next_member(const builder *self, part *parent) {
    uint32_t number = parent->next_member++;
    const sv_member_row *row = sv_member_at(self->types, parent->type, number);
    return (part){.name = path_to(self, parent, number),
                  .type = sv_type_at(self->types, row->type),
                  .decorations = &row->decorations,
                  .usage = sv_usage_of_member(&self->reflection->usage, parent->usage, number),
                  .flags = (parent->flags | row->decorations.present) & INHERITED};
}

static bool add_parts(builder *self, part whole) {
    part stack[SV_MAX_TYPE_DEPTH + 1];
    uint32_t height = 1;
    stack[0] = whole;
    bool ok = whole.name != NULL;
    while (ok && height > 0) {
        part *top = &stack[height - 1];
        if (top->next_member == 0) take_location(self, top->decorations);
        bool is_struct = top->type->instruction.opcode == SV_OpTypeStruct;
        if (is_struct && top->next_member < top->type->member_count) {
            stack[height] = next_member(self, top);
            ok = stack[height++].name != NULL;
            continue;
        }
        ok = is_struct || add_leaf(self, top);
        Py_DECREF(stack[--height].name);
    }
    while (height > 0) Py_XDECREF(stack[--height].name);
    return ok;
}

static bool add_variable(builder *self, uint32_t stage, const sv_resource *variable) {
    const sv_type_row *type = sv_expanded_type(self->reflection, variable);
    SV_TRY(type);
    self->id = variable->id;
    self->arrayed = sv_is_arrayed(self->types, stage, variable, type);
    self->has_location = false;
    return add_parts(
        self, (part){.name = sv_span_text(self->reflection->module, variable->decorations.name),
                     .usage = sv_usage_of(&self->reflection->usage, variable->id),
                     .type = self->arrayed ? sv_type_at(self->types, type->element) : type,
                     .decorations = &variable->decorations,
                     .flags = variable->decorations.present & INHERITED});
}

static bool add_variables(builder *self, sv_instruction entry, uint32_t storage, sv_idmap *seen) {
    sv_error error;
    for (uint32_t at = sv_interface_start(entry); at < entry.count; at++) {
        uint32_t id = sv_word(entry, at);
        const sv_resource *variable = sv_resource_with_id(self->reflection, id);
        if (variable == NULL || variable->storage_class == SV_NONE) {
            sv_fail_at(self->reflection->module, entry.start, SV_BAD_MEANING, &error,
                       "%%%u isn't a global variable", id);
            return sv_reflector_raise(self->reflection->reflector, &error);
        }
        if (variable->storage_class != storage || sv_idmap_get(seen, id)) continue;
        sv_idmap_set(seen, id, 1);
        SV_TRY(add_variable(self, sv_word(entry, SV_OpEntryPoint_ExecutionModel), variable));
    }
    if (seen->failed) PyErr_NoMemory();
    return !seen->failed;
}

static int compare_found(const void *left, const void *right) {
    const uint64_t *a = ((const found_variable *)left)->keys,
                   *b = ((const found_variable *)right)->keys;
    size_t at = 0;
    while (at < 3 && a[at] == b[at]) at++;
    return (a[at] > b[at]) - (a[at] < b[at]);
}

PyObject *sv_list_interface(sv_reflection *reflection, sv_instruction entry,
                            uint32_t storage_class) {
    builder self = {.reflection = reflection, .types = reflection->types};
    sv_idmap seen = {0};
    PyObject *list =
        add_variables(&self, entry, storage_class, &seen) ? sv_named_list(reflection) : NULL;
    uint32_t count = SV_ROW_COUNT(found_variable, &self.found);
    if (count > 1) qsort(self.found.data, count, sizeof(found_variable), compare_found);
    bool ok = list != NULL;
    for (uint32_t at = 0; at < count; at++) {
        PyObject *object = SV_ROWS(found_variable, &self.found)[at].object;
        ok = ok && PyList_Append(list, object) == 0;
        Py_DECREF(object);
    }
    sv_buffer_free(&self.found);
    sv_idmap_free(&seen);
    return sv_keep_if(ok, list);
}
