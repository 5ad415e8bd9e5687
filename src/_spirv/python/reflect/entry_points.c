/* An EntryPoint, with its modes, inputs, outputs and arguments. */
#include "reflector.h"

/* The operands of a mode that stands several times follow each other. */
static bool add_mode(const sv_reflector *reflector, uint32_t number, PyObject *modes) {
    sv_instruction mode = sv_instruction_at(reflector->module, number);
    PyObject *operands = sv_decode(reflector->source->tables, reflector->module, mode.start,
                                   mode.count, mode.opcode, SV_OpExecutionMode_Mode);
    PyObject *kind = operands ? PyTuple_GetItem(operands, 0) : NULL;
    PyObject *rest = kind ? PyTuple_GetSlice(operands, 1, PY_SSIZE_T_MAX) : NULL;
    PyObject *earlier = rest ? PyDict_GetItemWithError(modes, kind) : NULL;
    bool ok = rest != NULL && !PyErr_Occurred() &&
              sv_dict_put(modes, Py_NewRef(kind),
                          earlier ? PySequence_Concat(earlier, rest) : Py_NewRef(rest));
    Py_XDECREF(rest);
    Py_XDECREF(operands);
    return ok;
}

static PyObject *execution_modes(const sv_reflector *reflector, sv_range numbers) {
    PyObject *modes = PyDict_New();
    bool ok = modes != NULL;
    for (uint32_t at = 0; ok && at < numbers.count; at++)
        ok = add_mode(reflector, SV_RANGE(uint32_t, &reflector->rows, numbers)[at], modes);
    return sv_keep_if(ok, modes);
}

/* The context is a list of the names so far. Both halves are cut short, since names can be long
 * and structs deep. */
static PyObject *make_part_name(const sv_maker *self, const void *row) {
    const sv_interface_part *part = row;
    PyObject *name = sv_name(self, part->name);
    if (name == NULL || part->parent == SV_NONE) return name;
    PyObject *parent = PyList_GetItem(self->context, part->parent);
    if (PyUnicode_GetLength(parent) == 0) return name;
    PyObject *joined = part->name.length ? PyUnicode_FromFormat("%.512U.%.512U", parent, name)
                                         : PyUnicode_FromFormat("%.512U.%u", parent, part->member);
    Py_DECREF(name);
    return joined;
}

static PyObject *path_of(const sv_maker *self, sv_interface side, const sv_interface_row *row) {
    uint32_t path[SV_MAX_TYPE_DEPTH];
    uint64_t wide[SV_MAX_TYPE_DEPTH];
    uint32_t length = sv_interface_path(&self->reflector->rows, side, row, path);
    for (uint32_t at = 0; at < length; at++) wide[at] = path[at];
    return sv_number_tuple(wide, length);
}

/* The context is a list of the parts' names. */
static PyObject *make_variable(const sv_maker *self, sv_interface side,
                               const sv_interface_row *row) {
    const sv_reflector *reflector = self->reflector;
    sv_form form = {0};
    SV_FILL(form, InterfaceVariable_id, sv_id(reflector->state, row->variable));
    SV_FILL(form, InterfaceVariable_name, Py_XNewRef(PyList_GetItem(self->context, row->part)));
    SV_FILL(form, InterfaceVariable_type, sv_type_object(self, row->type));
    SV_FILL(form, InterfaceVariable_location, sv_number_or_none(row->location));
    SV_FILL(form, InterfaceVariable_locations, PyLong_FromUnsignedLongLong(row->location_count));
    SV_FILL(form, InterfaceVariable_component, PyLong_FromUnsignedLong(row->component));
    SV_FILL(form, InterfaceVariable_index, PyLong_FromUnsignedLong(row->index));
    SV_FILL(form, InterfaceVariable_built_in, sv_enumerant_or_none(self, "BuiltIn", row->built_in));
    SV_FILL(form, InterfaceVariable_format, sv_vulkan_member(reflector->formats, row->format));
    SV_FILL(form, InterfaceVariable_semantic, sv_optional_text(reflector->module, row->semantic));
    SV_FILL(form, InterfaceVariable_flat, PyBool_FromLong(row->flat));
    SV_FILL(form, InterfaceVariable_patch, PyBool_FromLong(row->patch));
    SV_FILL(form, InterfaceVariable_per_primitive, PyBool_FromLong(row->per_primitive));
    SV_FILL(form, InterfaceVariable_arrayed, PyBool_FromLong(row->arrayed));
    SV_FILL(form, InterfaceVariable_used, PyBool_FromLong(row->used));
    SV_FILL(form, InterfaceVariable__path, path_of(self, side, row));
    return sv_make(reflector->state, SV_RECORD_InterfaceVariable, &form);
}

static PyObject *list_interface(sv_maker self, sv_interface side) {
    self.context = PyList_New(0);
    if (!sv_extend(&self, self.context, side.parts, sizeof(sv_interface_part), make_part_name))
        return NULL;
    const sv_interface_row *rows = SV_RANGE(sv_interface_row, &self.reflector->rows, side.rows);
    PyObject *list = sv_named_list(&self);
    bool ok = list != NULL;
    for (uint32_t at = 0; ok && at < side.rows.count; at++)
        ok = sv_list_add(list, make_variable(&self, side, &rows[at]));
    Py_DECREF(self.context);
    return sv_keep_if(ok, list);
}

static PyObject *make_argument(const sv_maker *self, const void *row) {
    const sv_argument *argument = row;
    sv_form form = {0};
    SV_FILL(form, Argument_id, sv_id(self->reflector->state, argument->id));
    SV_FILL(form, Argument_name, sv_name(self, argument->name));
    SV_FILL(form, Argument_type, sv_type_object(self, argument->type));
    return sv_make(self->reflector->state, SV_RECORD_Argument, &form);
}

static void fill_globals(const sv_maker *self, sv_form *form, sv_range globals) {
    PyObject *objects =
        self->reflector->rows.entry_points.count == 1
            ? Py_NewRef(self->context)
            : sv_extend(self, PyList_New(0), globals, sizeof(sv_global), sv_make_global);
    form->failed = objects == NULL;
    SV_FILL(*form, EntryPoint_bindings,
            sv_globals_of_kind(self, objects, globals, SV_BINDING, true));
    SV_FILL(*form, EntryPoint_push_constants,
            sv_globals_of_kind(self, objects, globals, SV_PUSH_CONSTANT, true));
    SV_FILL(*form, EntryPoint_variables,
            sv_globals_of_kind(self, objects, globals, SV_OTHER_VARIABLE, true));
    Py_XDECREF(objects);
}

PyObject *sv_make_entry_point(const sv_maker *self, const void *row) {
    const sv_entry_point *entry = row;
    const sv_workgroup_size *size = &entry->workgroup_size;
    unsigned long long x = size->lengths[0], y = size->lengths[1], z = size->lengths[2];
    sv_form form = {0};
    fill_globals(self, &form, entry->globals);
    SV_FILL(form, EntryPoint_id, sv_id(self->reflector->state, entry->id));
    SV_FILL(form, EntryPoint_name, sv_name(self, entry->name));
    SV_FILL(form, EntryPoint_stage, sv_enumerant_or_none(self, "ExecutionModel", entry->stage));
    SV_FILL(form, EntryPoint_execution_modes, execution_modes(self->reflector, entry->modes));
    SV_FILL(form, EntryPoint_inputs, list_interface(*self, entry->inputs));
    SV_FILL(form, EntryPoint_outputs, list_interface(*self, entry->outputs));
    SV_FILL(form, EntryPoint_workgroup_size,
            size->is_known ? Py_BuildValue("KKK", x, y, z) : SV_NOTHING);
    SV_FILL(form, EntryPoint_workgroup_size_spec_ids,
            size->is_known ? sv_number_tuple(entry->workgroup_spec_ids, 3) : SV_NOTHING);
    SV_FILL(form, EntryPoint_workgroup_memory,
            PyLong_FromUnsignedLongLong(entry->workgroup_memory));
    SV_FILL(
        form, EntryPoint_arguments,
        sv_extend(self, sv_named_list(self), entry->arguments, sizeof(sv_argument), make_argument));
    return sv_make(self->reflector->state, SV_RECORD_EntryPoint, &form);
}
