/* A Reflection. Its entry points, inputs, outputs and constants are made on first use. */
#include "reflector.h"

#include "python/analysis/values.h"

PyObject *sv_globals_of_kind(const sv_maker *self, PyObject *objects, sv_range globals,
                             sv_global_kind kind, bool used_only) {
    const sv_global *rows = SV_RANGE(sv_global, &self->reflector->rows, globals);
    PyObject *list = sv_named_list(self);
    bool ok = list != NULL;
    for (uint32_t at = 0; ok && at < globals.count; at++)
        if (rows[at].kind == kind && (rows[at].used || !used_only))
            ok = PyList_Append(list, PyList_GetItem(objects, at)) == 0;
    return sv_keep_if(ok, list);
}

static PyObject *make_spec_constant(const sv_maker *self, const void *row) {
    const sv_spec_constant *constant = row;
    const sv_reflector *reflector = self->reflector;
    sv_form form = {0};
    SV_FILL(form, SpecConstant_id, sv_id(reflector->state, constant->id));
    SV_FILL(form, SpecConstant_name, sv_name(self, constant->name));
    SV_FILL(form, SpecConstant_spec_id, PyLong_FromUnsignedLong(constant->spec_id));
    SV_FILL(form, SpecConstant_type, sv_type_object(self, constant->type));
    SV_FILL(form, SpecConstant_default,
            sv_value_object(reflector->source, &reflector->rows.defaults, constant->value, NULL));
    return sv_make(reflector->state, SV_RECORD_SpecConstant, &form);
}

static PyObject *merged(const sv_maker *self, const sv_form *form, const char *side) {
    return PyObject_CallFunction(self->reflector->merge_interfaces, "Os",
                                 form->values[SV_FIELD_Reflection_entry_points], side);
}

static void fill_deferred(const sv_deferral *deferral, sv_form *form) {
    const sv_reflection *rows = deferral->row;
    sv_maker self;
    form->failed = !sv_prepare_maker(&self, deferral->owner);
    self.context = deferral->shared;
    SV_FILL(*form, Reflection_entry_points,
            sv_extend(&self, sv_named_list(&self), rows->entry_points, sizeof(sv_entry_point),
                      sv_make_entry_point));
    SV_FILL(*form, Reflection_spec_constants,
            sv_extend(&self, sv_named_list(&self), rows->spec_constants, sizeof(sv_spec_constant),
                      make_spec_constant));
    SV_FILL(*form, Reflection_inputs, merged(&self, form, "inputs"));
    SV_FILL(*form, Reflection_outputs, merged(&self, form, "outputs"));
}

PyObject *sv_make_reflection(sv_reflector *reflector) {
    const sv_maker self = {.reflector = reflector};
    sv_range all = reflector->rows.globals;
    PyObject *globals = sv_extend(&self, PyList_New(0), all, sizeof(sv_global), sv_make_global);
    sv_deferral later = {SV_RECORD_Reflection, fill_deferred, (PyObject *)reflector, globals,
                         &reflector->rows};
    sv_form form = {.failed = globals == NULL};
    SV_FILL(form, Reflection_bindings, sv_globals_of_kind(&self, globals, all, SV_BINDING, false));
    SV_FILL(form, Reflection_push_constants,
            sv_globals_of_kind(&self, globals, all, SV_PUSH_CONSTANT, false));
    SV_FILL(form, Reflection_variables,
            sv_globals_of_kind(&self, globals, all, SV_OTHER_VARIABLE, false));
    SV_FILL(form, Reflection_entry_points, sv_defer(reflector->state, later));
    PyObject *pending = form.values[SV_FIELD_Reflection_entry_points];
    SV_FILL(form, Reflection_spec_constants, Py_NewRef(pending));
    SV_FILL(form, Reflection_inputs, Py_NewRef(pending));
    SV_FILL(form, Reflection_outputs, Py_NewRef(pending));
    Py_XDECREF(globals);
    return sv_make(reflector->state, SV_RECORD_Reflection, &form);
}
