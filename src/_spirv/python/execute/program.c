/* Program: a translated job. Each thread that calls `work` runs batches until none is left. */
#include "memories.h"
#include "python/analysis/values.h"

#include <stdlib.h>

#include "core/execute/machine.h"

typedef struct {
    PyObject_HEAD
    sv_source *source;
    sv_constants constants;
    sv_memories memories;
    Py_buffer discarded;
    sv_program program;
    sv_fault fault;
    bool is_stopped;
} program_object;

static bool read_job(program_object *self, sv_job *job, PyObject *keywords) {
    static char *names[] = {"module",        "function",  "stage",  "counts",    "workgroup_size",
                            "subgroup_size", "checks",    "traced", "max_steps", "specialization",
                            "memories",      "discarded", NULL};
    PyObject *module, *specialization, *memories, *no_arguments = PyTuple_New(0);
    uint32_t *counts = job->counts, *size = job->workgroup_size;
    unsigned long long max_steps = 0;
    int checks = 0;
    bool ok = no_arguments != NULL &&
              PyArg_ParseTupleAndKeywords(
                  no_arguments, keywords, "OII(III)(III)IpIKO!O!w*", names, &module, &job->function,
                  &job->stage, counts, counts + 1, counts + 2, size, size + 1, size + 2,
                  &job->subgroup_size, &checks, &job->traced, &max_steps, &PyDict_Type,
                  &specialization, &PyTuple_Type, &memories, &self->discarded);
    Py_XDECREF(no_arguments);
    SV_TRY(ok);
    self->source = (sv_source *)Py_XNewRef(
        (PyObject *)sv_source_of(PyType_GetModuleState(Py_TYPE((PyObject *)self)), module));
    SV_TRY(self->source && sv_constants_init(&self->constants, self->source, specialization));
    uint64_t invocations = 1;
    for (size_t axis = 0; axis < 3; axis++)
        invocations = sv_product(invocations, (uint64_t)counts[axis] * size[axis]);
    SV_TRY(sv_read_memories(&self->memories, memories, invocations));
    job->context = &self->source->context;
    job->constants = &self->constants;
    job->checks = checks;
    job->max_steps = max_steps;
    job->memories = self->memories.rows;
    job->memory_count = self->memories.count;
    job->discarded = (uint64_t)self->discarded.len >= invocations ? self->discarded.buf : NULL;
    return true;
}

static PyObject *program_new(PyTypeObject *type, PyObject *Py_UNUSED(arguments),
                             PyObject *keywords) {
    program_object *self = (program_object *)PyType_GenericAlloc(type, 0);
    sv_job job = {0};
    if (self == NULL || !read_job(self, &job, keywords)) return sv_keep_if(false, (PyObject *)self);
    sv_error error;
    PyThreadState *thread = PyEval_SaveThread();
    bool ok = sv_translate(&self->program, &job, &self->fault, &error);
    PyEval_RestoreThread(thread);
    if (!ok) sv_raise(self->source->state, &error);
    return sv_keep_if(ok, (PyObject *)self);
}

static void dealloc(program_object *self) {
    sv_program_free(&self->program);
    sv_constants_free(&self->constants);
    sv_free_memories(&self->memories);
    PyBuffer_Release(&self->discarded);
    Py_XDECREF((PyObject *)self->source);
    sv_free_object(self);
}

static PyObject *fault_of(const sv_fault *fault) {
    if (fault->kind == NULL) return SV_NOTHING;
    return Py_BuildValue("{ss sN sN sN sN sI sI sN ss}", "kind", fault->kind, "number",
                         sv_optional(fault->number), "invocation", sv_optional(fault->invocation),
                         "other_number", sv_optional(fault->other_number), "other_invocation",
                         sv_optional(fault->other_invocation), "variable", fault->variable,
                         "reached", fault->reached, "path",
                         sv_text(fault->path, strlen(fault->path)), "detail", fault->detail);
}

static PyObject *findings_of(program_object *self, const sv_machine *machine) {
    const sv_findings untranslated = {.fault = self->fault};
    const sv_findings *found = machine ? sv_machine_findings(machine) : &untranslated;
    size_t count = self->program.module->count;
    uint64_t *counts = calloc(count * 2 + 1, sizeof *counts);
    if (counts == NULL) return PyErr_NoMemory();
    if (machine != NULL) sv_machine_add_counts(machine, counts, counts + count);
    Py_ssize_t size = (Py_ssize_t)(count * sizeof *counts);
    PyObject *result = Py_BuildValue(
        "{sN sy# sy# sy# sI sy# sI}", "fault", fault_of(&found->fault), "runs", counts, size,
        "divergences", counts + count, size, "printed",
        found->printed.size ? found->printed.data : "", (Py_ssize_t)found->printed.size,
        "printed_count", found->printed_count, "trace", found->trace.size ? found->trace.data : "",
        (Py_ssize_t)found->trace.size, "trace_count", found->trace_count);
    free(counts);
    return result;
}

/* Between two stretches of work it takes the GIL, so that a signal can end the run. */
static bool run(program_object *self, sv_machine *machine, PyObject *on_long_run) {
    for (bool is_first = true;; is_first = false) {
        PyThreadState *thread = PyEval_SaveThread();
        bool goes_on = sv_machine_advance(machine);
        PyEval_RestoreThread(thread);
        if (sv_machine_failed(machine)) PyErr_NoMemory();
        SV_TRY(!PyErr_Occurred() && PyErr_CheckSignals() == 0);
        if (!goes_on || sv_read_flag(self, &self->is_stopped)) return true;
        if (!is_first || on_long_run == Py_None) continue;
        PyObject *answer = PyObject_CallNoArgs(on_long_run);
        SV_TRY(answer);
        Py_DECREF(answer);
    }
}

static PyObject *work(program_object *self, PyObject *on_long_run) {
    if (self->fault.kind != NULL) return findings_of(self, NULL);
    sv_error error;
    sv_machine *machine = sv_machine_new(&self->program, &error);
    if (machine == NULL) return sv_raise(self->source->state, &error);
    PyObject *findings = run(self, machine, on_long_run) ? findings_of(self, machine) : NULL;
    sv_machine_free(machine);
    return findings;
}

static PyObject *stop(program_object *self, PyObject *Py_UNUSED(argument)) {
    sv_set_busy(self, &self->is_stopped, true);
    Py_RETURN_NONE;
}

static PyMethodDef methods[] = {{"work", (PyCFunction)work, METH_O, NULL},
                                {"stop", (PyCFunction)stop, METH_NOARGS, NULL},
                                {NULL, NULL, 0, NULL}};

static PyType_Slot slots[] = {
    {Py_tp_new, program_new}, {Py_tp_dealloc, dealloc}, {Py_tp_methods, methods}, {0, NULL}};

PyType_Spec sv_program_spec = {"spirv._spirv.Program", sizeof(program_object), 0, SV_FINAL_TYPE,
                               slots};
