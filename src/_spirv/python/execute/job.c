/* Job: a program with its bindings. Each thread that calls `work` runs batches until none is left.
 */
#include "draw.h"
#include "memories.h"
#include "program.h"

#include "core/execute/machine.h"

typedef struct {
    PyObject_HEAD
    sv_py_program *program;
    sv_memories memories;
    Py_buffer discarded, blamed, costs, ignored_instructions, suspects;
    sv_py_draw draw;
    sv_job job;
    bool is_stopped;
} job_object;

static uint8_t *bytes_for(const Py_buffer *view, uint64_t count) {
    return (uint64_t)view->len >= count ? view->buf : NULL;
}

static bool read_job(job_object *self, PyObject *arguments, PyObject *keywords) {
    static char *names[] = {"program",
                            "counts",
                            "traced",
                            "max_steps",
                            "memories",
                            "discarded",
                            "blamed",
                            "costs",
                            "goes_on",
                            "allows_unused_reads",
                            "keeps_undefined",
                            "ignored_rules",
                            "ignored_instructions",
                            "suspects",
                            "draw",
                            NULL};
    sv_state *state = PyType_GetModuleState(Py_TYPE((PyObject *)self));
    sv_job *job = &self->job;
    PyObject *program, *memories, *draw;
    unsigned long long max_steps;
    int goes_on, allows_unused_reads, keeps_undefined;
    SV_TRY(PyArg_ParseTupleAndKeywords(
        arguments, keywords, "O!(III)IKO!w*w*w*pppIy*w*O", names, sv_type(state, SV_PROGRAM_TYPE),
        &program, job->counts, job->counts + 1, job->counts + 2, &job->traced, &max_steps,
        &PyTuple_Type, &memories, &self->discarded, &self->blamed, &self->costs, &goes_on,
        &allows_unused_reads, &keeps_undefined, &job->ignored_rules, &self->ignored_instructions,
        &self->suspects, &draw));
    self->program = (sv_py_program *)Py_NewRef(program);
    job->program = &self->program->program;
    uint64_t invocations = sv_product(sv_job_groups(job), job->program->group_size);
    uint64_t inputs = invocations;
    if (draw != Py_None) {
        SV_TRY(sv_read_draw(&self->draw, state, draw, job->counts));
        job->draw = &self->draw.draw;
        inputs = (uint64_t)job->draw->mesh.vertex_count * job->draw->mesh.instance_count;
    }
    SV_TRY(sv_read_memories(&self->memories, memories, inputs, invocations));
    job->max_steps = max_steps;
    job->memories = self->memories.rows;
    job->memory_count = self->memories.count;
    job->discarded = bytes_for(&self->discarded, invocations);
    job->blamed = bytes_for(&self->blamed, invocations);
    job->costs = bytes_for(&self->costs, sv_product(invocations, 4));
    job->goes_on = goes_on;
    job->allows_unused_reads = allows_unused_reads;
    job->keeps_undefined = keeps_undefined;
    job->ignored_instructions = bytes_for(&self->ignored_instructions, job->program->module->count);
    job->suspects = self->suspects.buf;
    job->suspect_count = (uint32_t)((size_t)self->suspects.len / sizeof(sv_suspect));
    sv_error error;
    return sv_job_plan(job, &error) || sv_raise(state, &error);
}

static PyObject *job_new(PyTypeObject *type, PyObject *arguments, PyObject *keywords) {
    job_object *self = (job_object *)PyType_GenericAlloc(type, 0);
    return sv_keep_if(self != NULL && read_job(self, arguments, keywords), (PyObject *)self);
}

static void dealloc(job_object *self) {
    sv_job_free(&self->job);
    sv_free_memories(&self->memories);
    sv_free_draw(&self->draw);
    PyBuffer_Release(&self->discarded);
    PyBuffer_Release(&self->blamed);
    PyBuffer_Release(&self->costs);
    PyBuffer_Release(&self->ignored_instructions);
    PyBuffer_Release(&self->suspects);
    Py_XDECREF((PyObject *)self->program);
    sv_free_object(self);
}

static PyObject *event_of(const sv_program *program, sv_event event) {
    uint32_t invocation = sv_host_invocation(program, event.invocation);
    return Py_BuildValue("NIN", sv_optional(event.number ? event.number : SV_NONE), event.call,
                         sv_optional(event.has_invocation ? invocation : SV_NONE));
}

static PyObject *finding_of(const sv_program *program, const sv_finding *finding, uint32_t count) {
    return Py_BuildValue(
        "{ss sI sz sN sN sN sI sI sI sN sN}", "rule", SV_RULES[finding->rule].name, "count", count,
        "other_is", finding->other_is, "may_be_unused", PyBool_FromLong(finding->may_be_unused),
        "event", event_of(program, finding->event), "other", event_of(program, finding->other),
        "variable", finding->variable, "reached", finding->reached, "carried", finding->carried,
        "path", sv_text(finding->path.text, strlen(finding->path.text)), "detail",
        sv_text(finding->detail.text, strlen(finding->detail.text)));
}

/* Without `counts`, each counts once. */
static PyObject *findings_of(const sv_program *program, const sv_buffer *findings,
                             const sv_buffer *counts) {
    PyObject *list = PyList_New(0);
    bool ok = list != NULL;
    for (uint32_t at = 0; ok && at < SV_ROW_COUNT(sv_finding, findings); at++)
        ok = sv_list_add(list, finding_of(program, &SV_ROWS(sv_finding, findings)[at],
                                          counts ? sv_items(counts)[at] : 1));
    return sv_keep_if(ok, list);
}

static PyObject *bytes_of(const sv_buffer *buffer) {
    return PyBytes_FromStringAndSize(buffer->data, (Py_ssize_t)buffer->size);
}

static PyObject *records_of(const sv_records *records) {
    return Py_BuildValue("NI", bytes_of(&records->words), records->count);
}

/* Its primitive and the rows of its vertices, or None. */
static PyObject *triangle_of(const sv_job *job, uint32_t triangle) {
    if (triangle == SV_NONE) Py_RETURN_NONE;
    const sv_corners corners = sv_corners_of(&job->draw->mesh, triangle);
    return Py_BuildValue("I(III)", triangle % sv_primitive_count(&job->draw->mesh),
                         corners.vertices[0], corners.vertices[1], corners.vertices[2]);
}

static PyObject *ways_of(const sv_machine *machine) {
    sv_buffer rows = {0};
    sv_machine_list_ways(machine, &rows);
    PyObject *ways = rows.failed ? PyErr_NoMemory() : bytes_of(&rows);
    sv_buffer_free(&rows);
    return ways;
}

static PyObject *report_of(const job_object *self, const sv_machine *machine) {
    const sv_report *report = sv_machine_report(machine);
    size_t count = self->job.program->module->count;
    uint64_t *counts = calloc(count * 2 + 1, sizeof *counts);
    if (counts == NULL) return PyErr_NoMemory();
    sv_machine_add_counts(machine, counts, counts + count);
    Py_ssize_t size = (Py_ssize_t)(count * sizeof *counts);
    PyObject *result = Py_BuildValue(
        "{sN sN sN sy# sy# sN sN sN sN sN}", "ways", ways_of(machine), "findings",
        findings_of(self->job.program, &report->findings, &report->counts), "suspects",
        bytes_of(&report->suspects), "runs", counts, size, "divergences", counts + count, size,
        "printed", records_of(&report->printed), "trace", records_of(&report->trace), "triangle",
        triangle_of(&self->job, report->traced_triangle), "carried",
        findings_of(self->job.program, &report->carried, NULL), "carried_causes",
        bytes_of(&report->carried_causes));
    free(counts);
    return result;
}

/* Between two stretches of work it takes the GIL, so that a signal can end the run. */
static bool run(job_object *self, sv_machine *machine, PyObject *on_long_run) {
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

static PyObject *work(job_object *self, PyObject *on_long_run) {
    sv_error error;
    sv_machine *machine = sv_machine_new(&self->job, &error);
    if (machine == NULL) return sv_raise(self->program->source->state, &error);
    PyObject *report = run(self, machine, on_long_run) ? report_of(self, machine) : NULL;
    sv_machine_free(machine);
    return report;
}

static PyObject *stop(job_object *self, PyObject *Py_UNUSED(argument)) {
    sv_set_busy(self, &self->is_stopped, true);
    Py_RETURN_NONE;
}

static PyMethodDef methods[] = {{"work", (PyCFunction)work, METH_O, NULL},
                                {"stop", (PyCFunction)stop, METH_NOARGS, NULL},
                                {NULL, NULL, 0, NULL}};

static PyType_Slot slots[] = {
    {Py_tp_new, job_new}, {Py_tp_dealloc, dealloc}, {Py_tp_methods, methods}, {0, NULL}};

PyType_Spec sv_job_spec = {"spirv._spirv.Job", sizeof(job_object), 0, SV_FINAL_TYPE, slots};
