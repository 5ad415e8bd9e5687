/* Reflector.reflect: gathers a module's resources, for all entry points together and for each. */
#include "reflector.h"

#include "python/analysis/values.h"
#include "core/analysis/shapes.h"
#include "core/binary/walker.h"

/* The numbers of the instructions that reflection reads besides variables. */
typedef struct {
    sv_buffer entries, spec_constants;
    sv_buffer modes;    /* pairs of a number and the place + 1 of its function's mode before */
    sv_idmap last_mode; /* function to that place */
} declarations;

const sv_resource *sv_resource_with_id(const sv_reflection *self, uint32_t id) {
    uint32_t index = sv_idmap_get(&self->resource_of, id) - 1;
    return index == SV_NONE ? NULL : sv_resource_at(&self->resources, index);
}

const sv_type_row *sv_expanded_type(sv_reflection *self, const sv_resource *variable) {
    /* An untyped variable without a data type has only its pointer type. */
    uint32_t id = variable->type ? variable->type : sv_value_type(self->module, variable->id);
    const sv_type_row *type = sv_reflector_find_type(self->reflector, id, variable->id);
    if (type == NULL) return NULL;
    uint64_t weight = sv_expanded_weight(self->types, type, &variable->decorations);
    return sv_count_members(self->reflector, weight, type->id) ? type : NULL;
}

PyObject *sv_vulkan_member(PyObject *members, uint32_t value) {
    PyObject *number = PyLong_FromUnsignedLong(value);
    PyObject *member = number ? PyDict_GetItemWithError(members, number) : NULL;
    Py_XDECREF(number);
    return member ? Py_NewRef(member) : PyErr_Occurred() ? NULL : SV_NOTHING;
}

PyObject *sv_named_list(const sv_reflection *self) {
    return PyType_GenericAlloc((PyTypeObject *)self->list_class, 0);
}

static bool find_declarations(const sv_module *module, declarations *found, sv_error *error) {
    for (uint32_t number = 0; number < module->count; number++) {
        sv_instruction own = sv_instruction_at(module, number);
        if (sv_is_scalar_spec_constant(own.opcode)) sv_push(&found->spec_constants, number);
        if (sv_is_entry_point(own.opcode)) {
            SV_TRY(sv_check_operands(module, own, error));
            sv_push(&found->entries, number);
        }
        if (!sv_is_execution_mode(own.opcode)) continue;
        uint32_t function = sv_word(own, SV_OpExecutionMode_EntryPoint);
        sv_push(&found->modes, number);
        sv_push(&found->modes, sv_idmap_get(&found->last_mode, function));
        sv_idmap_set(&found->last_mode, function, sv_length(&found->modes));
    }
    bool failed = found->entries.failed || found->spec_constants.failed || found->modes.failed ||
                  found->last_mode.failed;
    return !failed || sv_no_memory(error);
}

static sv_instruction entry_at(const sv_reflection *self, const declarations *found, uint32_t at) {
    return sv_instruction_at(self->module, sv_items(&found->entries)[at]);
}

static bool analyse(sv_reflection *self, declarations *found, sv_error *error) {
    SV_TRY(find_declarations(self->module, found, error));
    SV_TRY(sv_selection_init(&self->usage, &self->reflector->source->context, error));
    for (uint32_t at = 0; at < sv_length(&found->entries); at++)
        SV_TRY(sv_select(&self->usage, entry_at(self, found, at), error));
    SV_TRY(sv_find_resources(self->module, self->types->annotations, &self->resources, error));
    for (uint32_t at = 0; at < sv_resource_count(&self->resources); at++)
        sv_idmap_set(&self->resource_of, sv_resource_at(&self->resources, at)->id, at + 1);
    self->is_transposed = sv_has_transposed_source(self->module);
    return !self->resource_of.failed || sv_no_memory(error);
}

static bool add_spec_constant(sv_reflection *self, sv_constants *defaults, uint32_t number,
                              PyObject *list) {
    sv_instruction own = sv_instruction_at(self->module, number);
    uint32_t id = sv_word(own, SV_OpSpecConstant_Result), index;
    sv_decorations decorations;
    sv_error error;
    if (!sv_read_decorations(&decorations, self->module, self->types->annotations, id, &error))
        return sv_reflector_raise(self->reflector, &error);
    if (!sv_has(&decorations, SV_HAS_SpecId)) return true;
    if (sv_definition_number(self->module, id) != number) {
        sv_fail_at(self->module, own.start, SV_BAD_MEANING, &error, "%%%u is already defined", id);
        return sv_reflector_raise(self->reflector, &error);
    }
    if (!sv_evaluate(defaults, id, id, &index, &error))
        return sv_reflector_raise(self->reflector, &error);
    sv_form form = {0};
    SV_FILL(form, SpecConstant_id, sv_id(self->state, id));
    SV_FILL(form, SpecConstant_name, sv_span_text(self->module, decorations.name));
    SV_FILL(form, SpecConstant_spec_id, sv_optional_decoration(&decorations, SV_HAS_SpecId));
    SV_FILL(form, SpecConstant_type,
            sv_reflector_type(self->reflector, sv_type_of(self->module, own), id));
    SV_FILL(form, SpecConstant_default,
            sv_value_object(self->reflector->source, defaults, index, NULL));
    return sv_list_add(list, sv_make(self->state, SV_RECORD_SpecConstant, &form));
}

static PyObject *list_spec_constants(sv_reflection *self, const sv_buffer *numbers) {
    sv_constants defaults = {.module = self->module};
    PyObject *list = sv_named_list(self);
    bool ok = list != NULL;
    for (uint32_t at = 0; ok && at < sv_length(numbers); at++)
        ok = add_spec_constant(self, &defaults, sv_items(numbers)[at], list);
    sv_constants_free(&defaults);
    return sv_keep_if(ok, list);
}

/* The used ones among blocks of one kind, whose field `used` is given. */
static PyObject *used_among(sv_reflection *self, PyObject *blocks, sv_record_kind kind,
                            size_t used) {
    PyObject *list = sv_named_list(self), *record = self->state->objects[SV_FIRST_RECORD + kind];
    bool ok = list != NULL;
    for (Py_ssize_t at = 0; ok && at < PyList_Size(blocks); at++) {
        PyObject *block = PyList_GetItem(blocks, at), *flag = sv_record_get(record, block, used);
        ok = flag != NULL && (flag == Py_False || PyList_Append(list, block) == 0);
        Py_XDECREF(flag);
    }
    return sv_keep_if(ok, list);
}

/* A module's only entry point shares its blocks with the module. */
static bool blocks_of_entry(sv_reflection *self, const declarations *found, uint32_t at,
                            sv_block_lists all, sv_block_lists *own) {
    if (sv_length(&found->entries) == 1) {
        own->bindings = used_among(self, all.bindings, SV_RECORD_Binding, SV_FIELD_Binding_used);
        SV_TRY(own->bindings);
        own->push_constants = used_among(self, all.push_constants, SV_RECORD_PushConstant,
                                         SV_FIELD_PushConstant_used);
        SV_TRY(own->push_constants);
        own->variables =
            used_among(self, all.variables, SV_RECORD_Variable, SV_FIELD_Variable_used);
        return own->variables != NULL;
    }
    sv_error error;
    sv_selection_clear(&self->usage);
    if (!sv_select(&self->usage, entry_at(self, found, at), &error))
        return sv_reflector_raise(self->reflector, &error);
    return sv_list_blocks(self, true, own);
}

static PyObject *entry_point(sv_reflection *self, const declarations *found, uint32_t at,
                             uint32_t size_constant, sv_block_lists all) {
    sv_instruction entry = entry_at(self, found, at);
    sv_block_lists own = {0};
    if (!blocks_of_entry(self, found, at, all, &own)) {
        Py_XDECREF(own.bindings);
        Py_XDECREF(own.push_constants);
        return sv_keep_if(false, own.variables);
    }
    sv_buffer modes = {0};
    uint32_t function =
        entry.opcode == SV_OpEntryPoint ? sv_word(entry, SV_OpEntryPoint_EntryPoint) : 0;
    for (uint32_t place = function ? sv_idmap_get(&found->last_mode, function) : 0; place != 0;
         place = sv_items(&found->modes)[place - 1])
        sv_push(&modes, sv_items(&found->modes)[place - 2]);
    PyObject *result = sv_make_entry_point(self, entry, &modes, size_constant, own);
    sv_buffer_free(&modes);
    return result;
}

static PyObject *list_entry_points(sv_reflection *self, const declarations *found,
                                   sv_block_lists all) {
    uint32_t size_constant = sv_workgroup_size_constant(&self->resources);
    PyObject *list = sv_named_list(self);
    bool ok = list != NULL;
    for (uint32_t at = 0; ok && at < sv_length(&found->entries); at++)
        ok = sv_list_add(list, entry_point(self, found, at, size_constant, all));
    return sv_keep_if(ok, list);
}

/* Python fills `inputs` and `outputs`, from those of the entry points. */
static PyObject *make_reflection(sv_reflection *self, const declarations *found) {
    sv_block_lists all = {0};
    sv_form form = {0};
    SV_FILL(form, Reflection_spec_constants, list_spec_constants(self, &found->spec_constants));
    form.failed = form.failed || !sv_list_blocks(self, false, &all);
    form.values[SV_FIELD_Reflection_bindings] = all.bindings;
    form.values[SV_FIELD_Reflection_push_constants] = all.push_constants;
    form.values[SV_FIELD_Reflection_variables] = all.variables;
    SV_FILL(form, Reflection_entry_points, list_entry_points(self, found, all));
    SV_FILL(form, Reflection_inputs, sv_named_list(self));
    SV_FILL(form, Reflection_outputs, sv_named_list(self));
    return sv_make(self->state, SV_RECORD_Reflection, &form);
}

PyObject *sv_reflect(sv_reflector *reflector, PyObject *arguments) {
    sv_reflection self = {.reflector = reflector,
                          .state = reflector->state,
                          .module = reflector->module,
                          .types = &reflector->types};
    if (!PyArg_ParseTuple(arguments, "O!O!O!", &PyType_Type, &self.list_class, &PyDict_Type,
                          &self.descriptor_types, &PyDict_Type, &self.formats))
        return NULL;
    if (!PyType_IsSubtype((PyTypeObject *)self.list_class, &PyList_Type))
        return PyErr_Format(PyExc_TypeError, "expected a subclass of list");
    declarations found = {0};
    sv_error error;
    PyObject *result = analyse(&self, &found, &error) ? make_reflection(&self, &found)
                                                      : sv_raise(self.state, &error);
    sv_buffer_free(&found.entries);
    sv_buffer_free(&found.spec_constants);
    sv_buffer_free(&found.modes);
    sv_idmap_free(&found.last_mode);
    sv_buffer_free(&self.resources);
    sv_idmap_free(&self.resource_of);
    sv_selection_free(&self.usage);
    return result;
}
