/* An EntryPoint: its modes, its workgroups and a kernel's arguments. */
#include "reflector.h"

#include "python/binary/instruction.h"
#include "core/analysis/shapes.h"

/* The operands of a mode that stands several times follow each other. */
static bool add_mode(sv_reflection *self, sv_instruction mode, PyObject *modes) {
    PyObject *operands = sv_decode(self->reflector->source->tables, self->module, mode.start,
                                   mode.count, mode.opcode, SV_OpExecutionMode_Mode);
    PyObject *kind = operands ? PyTuple_GetItem(operands, 0) : NULL;
    PyObject *own = kind ? PyTuple_GetSlice(operands, 1, PY_SSIZE_T_MAX) : NULL;
    PyObject *earlier = own ? PyDict_GetItemWithError(modes, kind) : NULL;
    bool ok = own != NULL && !PyErr_Occurred();
    if (ok && earlier != NULL)
        ok = sv_count_members(self->reflector, (uint64_t)PyTuple_Size(earlier) / 64, 0);
    ok = ok && sv_dict_put(modes, Py_NewRef(kind),
                           earlier ? PySequence_Concat(earlier, own) : Py_NewRef(own));
    Py_XDECREF(own);
    Py_XDECREF(operands);
    return ok;
}

static PyObject *execution_modes(sv_reflection *self, const sv_buffer *numbers, uint32_t function) {
    PyObject *modes = numbers->failed ? PyErr_NoMemory() : PyDict_New();
    bool ok = modes != NULL && sv_count_members(self->reflector, sv_length(numbers), function);
    for (uint32_t at = sv_length(numbers); ok && at-- > 0;)
        ok = add_mode(self, sv_instruction_at(self->module, sv_items(numbers)[at]), modes);
    return sv_keep_if(ok, modes);
}

static PyObject *spec_id_of(sv_reflection *self, uint32_t id) {
    sv_decorations decorations;
    sv_error error;
    if (!sv_read_decorations(&decorations, self->module, self->types->annotations, id, &error))
        return sv_raise(self->state, &error);
    return sv_optional_decoration(&decorations, SV_HAS_SpecId);
}

static PyObject *spec_ids_of(sv_reflection *self, const uint32_t ids[3]) {
    PyObject *items[3] = {NULL};
    for (size_t at = 0; at < 3 && (at == 0 || items[at - 1] != NULL); at++)
        items[at] = spec_id_of(self, ids[at]);
    return sv_take_tuple(items, 3);
}

static void fill_workgroup_size(sv_reflection *self, sv_form *form, sv_instruction entry,
                                const sv_buffer *modes, uint32_t size_constant) {
    sv_workgroup_size size = {0};
    sv_instruction size_mode = {0};
    sv_error error;
    for (uint32_t at = 0; at < sv_length(modes); at++) {
        sv_instruction mode = sv_instruction_at(self->module, sv_items(modes)[at]);
        if (sv_is_size_mode(mode) && size_mode.opcode != SV_OpExecutionModeId) size_mode = mode;
    }
    if (!form->failed && entry.opcode == SV_OpEntryPoint &&
        sv_has_workgroups(sv_word(entry, SV_OpEntryPoint_ExecutionModel)) &&
        !sv_find_workgroup_size(&self->reflector->constants, entry, size_mode, size_constant, &size,
                                &error))
        form->failed = !sv_reflector_raise(self->reflector, &error);
    unsigned long long x = size.lengths[0], y = size.lengths[1], z = size.lengths[2];
    SV_FILL(*form, EntryPoint_workgroup_size,
            size.is_known ? Py_BuildValue("KKK", x, y, z) : SV_NOTHING);
    SV_FILL(*form, EntryPoint_workgroup_size_spec_ids,
            size.is_known ? spec_ids_of(self, size.ids) : SV_NOTHING);
}

/* Variables of the storage class Workgroup lie side by side, unless they are blocks, which alias.
 */
static PyObject *workgroup_memory(sv_reflection *self) {
    uint64_t total = 0;
    for (uint32_t at = 0; at < sv_length(&self->usage.roots); at++) {
        const sv_resource *variable = sv_resource_with_id(self, sv_items(&self->usage.roots)[at]);
        if (!variable || variable->storage_class != SV_StorageClass_Workgroup || !variable->type)
            continue;
        const sv_type_row *type = sv_reflector_find_type(self->reflector, variable->type, 0);
        if (type == NULL) return NULL;
        uint64_t size = sv_size_of(self->types, type, &SV_NO_DECORATIONS);
        if (!sv_has(&type->decorations, SV_HAS_Block)) total = sv_sum(total, size);
        else if (size > total) total = size;
    }
    return sv_reflector_size(self->reflector, total, 0);
}

static PyObject *make_argument(sv_reflection *self, sv_instruction parameter) {
    uint32_t id = sv_word(parameter, SV_OpFunctionParameter_Result);
    sv_decorations decorations;
    sv_error error;
    if (!sv_read_decorations(&decorations, self->module, self->types->annotations, id, &error))
        return sv_raise(self->state, &error);
    sv_form form = {.failed = !sv_count_members(self->reflector, 1, id)};
    SV_FILL(form, Argument_id, sv_id(self->state, id));
    SV_FILL(form, Argument_name, sv_span_text(self->module, decorations.name));
    SV_FILL(form, Argument_type,
            sv_reflector_type(self->reflector, sv_type_of(self->module, parameter), id));
    return sv_make(self->state, SV_RECORD_Argument, &form);
}

static PyObject *kernel_arguments(sv_reflection *self, uint32_t function) {
    PyObject *list = sv_named_list(self);
    bool ok = list != NULL;
    for (uint32_t number = sv_definition_number(self->module, function);
         ok && ++number < self->module->count;) {
        sv_instruction own = sv_instruction_at(self->module, number);
        if (own.opcode == SV_OpFunctionParameter) ok = sv_list_add(list, make_argument(self, own));
        else if (own.opcode == SV_OpLabel || own.opcode == SV_OpFunctionEnd) break;
    }
    return sv_keep_if(ok, list);
}

PyObject *sv_make_entry_point(sv_reflection *self, sv_instruction entry, const sv_buffer *modes,
                              uint32_t size_constant, sv_block_lists lists) {
    bool is_graph = entry.opcode == SV_OpGraphEntryPointARM;
    uint32_t id = sv_word(entry, sv_entry_name_word(entry) - 1);
    uint32_t stage = is_graph ? SV_NONE : sv_word(entry, SV_OpEntryPoint_ExecutionModel);
    size_t length = 0;
    const char *name = sv_string_at(entry, sv_entry_name_word(entry), &length);
    sv_form form = {0};
    SV_FILL(form, EntryPoint_bindings, lists.bindings);
    SV_FILL(form, EntryPoint_push_constants, lists.push_constants);
    SV_FILL(form, EntryPoint_variables, lists.variables);
    if (!is_graph && sv_definition(self->module, id).opcode != SV_OpFunction) {
        sv_error error;
        sv_fail_at(self->module, entry.start, SV_BAD_MEANING, &error, "%%%u isn't a function", id);
        form.failed = !sv_reflector_raise(self->reflector, &error);
    }
    SV_FILL(form, EntryPoint_id, sv_id(self->state, id));
    SV_FILL(form, EntryPoint_name, sv_text(name, length));
    SV_FILL(form, EntryPoint_stage,
            is_graph ? SV_NOTHING
                     : sv_enumerant(self->reflector->source->tables, "ExecutionModel", stage));
    SV_FILL(form, EntryPoint_execution_modes, execution_modes(self, modes, id));
    SV_FILL(form, EntryPoint_inputs, sv_list_interface(self, entry, SV_StorageClass_Input));
    SV_FILL(form, EntryPoint_outputs, sv_list_interface(self, entry, SV_StorageClass_Output));
    fill_workgroup_size(self, &form, entry, modes, size_constant);
    SV_FILL(form, EntryPoint_workgroup_memory, workgroup_memory(self));
    SV_FILL(form, EntryPoint_arguments,
            stage == SV_ExecutionModel_Kernel ? kernel_arguments(self, id) : sv_named_list(self));
    return sv_make(self->state, SV_RECORD_EntryPoint, &form);
}
