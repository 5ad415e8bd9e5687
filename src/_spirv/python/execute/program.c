#include "program.h"
#include "python/analysis/values.h"

static bool read_slots(sv_py_program *self, sv_recipe *recipe, PyObject *slots) {
    recipe->slot_count = (uint32_t)PyTuple_Size(slots);
    recipe->slots = self->slots = calloc((size_t)recipe->slot_count + 1, sizeof *self->slots);
    if (self->slots == NULL) return PyErr_NoMemory() != NULL;
    for (uint32_t at = 0; at < recipe->slot_count; at++) {
        sv_slot *slot = &self->slots[at];
        int has_rows, is_written, is_carried;
        SV_TRY(PyArg_Parse(PyTuple_GetItem(slots, at), "(IpppI)", &slot->id, &has_rows, &is_written,
                           &is_carried, &slot->least_size));
        slot->has_rows = has_rows;
        slot->is_written = is_written;
        slot->is_carried = is_carried;
    }
    return true;
}

static bool read_recipe(sv_py_program *self, sv_recipe *recipe, PyObject *arguments,
                        PyObject *keywords) {
    static char *names[] = {"module",
                            "function",
                            "stage",
                            "workgroup_size",
                            "subgroup_size",
                            "checks",
                            "traces",
                            "relaxes_to_halves",
                            "flushes_denormals",
                            "specialization",
                            "slots",
                            "blend",
                            NULL};
    PyObject *module, *specialization, *slots;
    int blend;
    uint32_t *size = recipe->workgroup_size;
    int checks, traces, relaxes, flushes;
    SV_TRY(PyArg_ParseTupleAndKeywords(
        arguments, keywords, "OII(III)IppppO!O!i", names, &module, &recipe->function,
        &recipe->stage, size, size + 1, size + 2, &recipe->subgroup_size, &checks, &traces,
        &relaxes, &flushes, &PyDict_Type, &specialization, &PyTuple_Type, &slots, &blend));
    self->source = (sv_source *)Py_XNewRef(
        (PyObject *)sv_source_of(PyType_GetModuleState(Py_TYPE((PyObject *)self)), module));
    SV_TRY(self->source && sv_constants_init(&self->constants, self->source, specialization));
    recipe->context = &self->source->context;
    recipe->constants = &self->constants;
    recipe->checks = checks;
    recipe->traces = traces;
    recipe->relaxes_to_halves = relaxes;
    recipe->flushes_denormals = flushes;
    recipe->is_drawn = blend >= 0;
    recipe->blend = recipe->is_drawn ? (sv_blend)blend : SV_BLEND_NONE;
    return read_slots(self, recipe, slots);
}

static PyObject *program_new(PyTypeObject *type, PyObject *arguments, PyObject *keywords) {
    sv_py_program *self = (sv_py_program *)PyType_GenericAlloc(type, 0);
    sv_recipe recipe = {0};
    if (self == NULL || !read_recipe(self, &recipe, arguments, keywords))
        return sv_keep_if(false, (PyObject *)self);
    sv_error error;
    PyThreadState *thread = PyEval_SaveThread();
    bool ok = sv_translate(&self->program, &recipe, &error);
    PyEval_RestoreThread(thread);
    if (!ok) sv_raise(self->source->state, &error);
    return sv_keep_if(ok, (PyObject *)self);
}

static void dealloc(sv_py_program *self) {
    sv_program_free(&self->program);
    sv_constants_free(&self->constants);
    free(self->slots);
    Py_XDECREF((PyObject *)self->source);
    sv_free_object(self);
}

static PyObject *to_text(sv_py_program *self) {
    sv_buffer text = {0};
    sv_print_program(&self->program, &text);
    PyObject *result = text.failed ? PyErr_NoMemory() : sv_text(text.data, text.size);
    sv_buffer_free(&text);
    return result;
}

static PyObject *calls(sv_py_program *self, PyObject *argument) {
    const sv_buffer *rows = &self->program.calls;
    uint32_t call = 0;
    PyObject *list = sv_to_word(argument, &call) ? PyList_New(0) : NULL;
    bool ok = list != NULL;
    for (; ok && call - 1 < SV_ROW_COUNT(sv_call, rows);
         call = SV_ROWS(sv_call, rows)[call - 1].caller)
        ok = sv_list_add(list, PyLong_FromUnsignedLong(SV_ROWS(sv_call, rows)[call - 1].number));
    return sv_keep_if(ok, list);
}

static PyMethodDef methods[] = {{"calls", (PyCFunction)calls, METH_O, NULL}, {NULL, NULL, 0, NULL}};

static PyType_Slot slots[] = {{Py_tp_new, program_new},
                              {Py_tp_dealloc, dealloc},
                              {Py_tp_str, to_text},
                              {Py_tp_methods, methods},
                              {0, NULL}};

PyType_Spec sv_program_spec = {"spirv._spirv.Program", sizeof(sv_py_program), 0, SV_FINAL_TYPE,
                               slots};
