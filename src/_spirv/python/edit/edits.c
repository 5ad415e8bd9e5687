/* Draft's methods that hand an edit or a pass to the core. */
#include "draft.h"

#include "core/edit/edits.h"
#include "core/edit/notes.h"
#include "core/passes/passes.h"

/* An "O&" converter for a member's index, which may be None. */
static int to_member(PyObject *object, void *member) {
    *(uint32_t *)member = SV_NONE;
    return object == Py_None || sv_to_word(object, member);
}

static PyObject *nothing_if(bool ok, sv_py_draft *self, const sv_error *error) {
    return ok ? SV_NOTHING : sv_raise(self->tables->state, error);
}

static PyObject *rows_if(bool ok, sv_py_draft *self, sv_buffer *rows, uint32_t width,
                         const sv_error *error) {
    if (ok) return sv_take_rows(rows, width);
    sv_buffer_free(rows);
    return sv_raise(self->tables->state, error);
}

PyObject *sv_edit_notes_of(sv_py_draft *self, PyObject *argument) {
    uint32_t target, member, decoration;
    sv_buffer notes = {0};
    sv_error error;
    if (!PyArg_ParseTuple(argument, "O&O&O&", sv_to_word, &target, to_member, &member, to_member,
                          &decoration))
        return NULL;
    bool ok = sv_notes_of(&self->draft, target, member,
                          decoration == SV_NONE ? SV_NOTE_NAME : decoration, &notes, &error);
    return rows_if(ok, self, &notes, sizeof(sv_note) / 4, &error);
}

PyObject *sv_edit_notes_with(sv_py_draft *self, PyObject *argument) {
    uint32_t decoration, value, limit = SV_NONE;
    sv_buffer notes = {0};
    sv_error error;
    if (!PyArg_ParseTuple(argument, "O&O&|O&", sv_to_word, &decoration, sv_to_word, &value,
                          sv_to_word, &limit))
        return NULL;
    return rows_if(sv_notes_with(&self->draft, decoration, value, limit, &notes, &error), self,
                   &notes, sizeof(sv_note) / 4, &error);
}

PyObject *sv_edit_ungroup(sv_py_draft *self, PyObject *argument) {
    uint32_t target, member, decoration;
    sv_error error;
    if (!PyArg_ParseTuple(argument, "O&O&O&", sv_to_word, &target, to_member, &member, sv_to_word,
                          &decoration))
        return NULL;
    return nothing_if(sv_ungroup(&self->draft, target, member, decoration, &error), self, &error);
}

PyObject *sv_edit_copy_notes(sv_py_draft *self, PyObject *argument) {
    uint32_t from, to;
    sv_error error;
    if (!PyArg_ParseTuple(argument, "O&O&", sv_to_word, &from, sv_to_word, &to)) return NULL;
    return nothing_if(sv_copy_notes(&self->draft, from, to, &error), self, &error);
}

PyObject *sv_edit_remove_notes(sv_py_draft *self, PyObject *argument) {
    uint32_t id;
    sv_error error;
    return sv_to_word(argument, &id)
               ? nothing_if(sv_remove_notes(&self->draft, id, &error), self, &error)
               : NULL;
}

PyObject *sv_edit_remove(sv_py_draft *self, PyObject *argument) {
    uint32_t node;
    sv_buffer others = {0};
    sv_error error;
    return sv_to_node(self, argument, &node)
               ? rows_if(sv_remove(&self->draft, node, &others, &error), self, &others, 1, &error)
               : NULL;
}

PyObject *sv_edit_replace_uses(sv_py_draft *self, PyObject *argument) {
    uint32_t old, new_id;
    sv_buffer changed = {0};
    sv_error error;
    if (!PyArg_ParseTuple(argument, "O&O&", sv_to_word, &old, sv_to_word, &new_id)) return NULL;
    return rows_if(sv_replace_uses(&self->draft, old, new_id, &changed, &error), self, &changed, 1,
                   &error);
}

PyObject *sv_edit_split_block(sv_py_draft *self, PyObject *argument) {
    uint32_t node, label = 0;
    sv_error error;
    if (!sv_to_node(self, argument, &node)) return NULL;
    return sv_split_block(&self->draft, node, &label, &error)
               ? sv_id(self->tables->state, label)
               : sv_raise(self->tables->state, &error);
}

PyObject *sv_edit_body_start(sv_py_draft *self, PyObject *argument) {
    PyObject *where;
    uint32_t node;
    int of_function;
    if (!PyArg_ParseTuple(argument, "Op", &where, &of_function) || !sv_to_node(self, where, &node))
        return NULL;
    return sv_optional(sv_body_start(&self->draft, node, of_function));
}

/* Returns the outcome of a call into the core, which runs without the GIL and may use `error`. */
#define RUN_PASS(call)                                                                             \
    sv_error error;                                                                                \
    PyThreadState *thread = sv_release_gil(self->draft.writer.words.size);                         \
    bool ok = (call);                                                                              \
    sv_acquire_gil(thread);                                                                        \
    return nothing_if(ok, self, &error)

PyObject *sv_edit_strip_debug(sv_py_draft *self, PyObject *Py_UNUSED(argument)) {
    RUN_PASS(sv_draft_strip_debug(&self->draft, &error));
}

PyObject *sv_edit_strip_reflection(sv_py_draft *self, PyObject *Py_UNUSED(argument)) {
    RUN_PASS(sv_draft_strip_reflection(&self->draft, &error));
}

PyObject *sv_edit_remove_unused(sv_py_draft *self, PyObject *argument) {
    RUN_PASS(sv_draft_remove_unused(&self->draft, argument == Py_True, &error));
}

PyObject *sv_edit_fold_constants(sv_py_draft *self, PyObject *argument) {
    RUN_PASS(sv_draft_fold_constants(&self->draft, argument == Py_True, &error));
}

PyObject *sv_edit_sort(sv_py_draft *self, PyObject *Py_UNUSED(argument)) {
    RUN_PASS(sv_draft_sort(&self->draft, &error));
}

PyObject *sv_edit_list_interfaces(sv_py_draft *self, PyObject *Py_UNUSED(argument)) {
    RUN_PASS(sv_draft_list_interfaces(&self->draft, &error));
}

PyObject *sv_edit_remove_output(sv_py_draft *self, PyObject *argument) {
    uint32_t id;
    if (!sv_to_word(argument, &id)) return NULL;
    RUN_PASS(sv_draft_remove_output(&self->draft, id, &error));
}

PyObject *sv_edit_remove_stores(sv_py_draft *self, PyObject *argument) {
    uint32_t id, path[SV_MAX_TYPE_DEPTH];
    PyObject *members;
    if (!PyArg_ParseTuple(argument, "O&O!", sv_to_word, &id, &PyTuple_Type, &members)) return NULL;
    Py_ssize_t length = PyTuple_Size(members);
    if (length > SV_MAX_TYPE_DEPTH) return PyErr_Format(PyExc_ValueError, "the path is too long");
    for (Py_ssize_t at = 0; at < length; at++)
        if (!sv_to_word(PyTuple_GetItem(members, at), &path[at])) return NULL;
    RUN_PASS(sv_draft_remove_stores(&self->draft, id, path, (uint32_t)length, &error));
}

PyObject *sv_edit_reduce(sv_py_draft *self, PyObject *argument) {
    uint32_t how;
    PyObject *chosen;
    if (!PyArg_ParseTuple(argument, "O&S", sv_to_word, &how, &chosen)) return NULL;
    const uint8_t *bytes = (const uint8_t *)PyBytes_AsString(chosen);
    size_t count = (size_t)PyBytes_Size(chosen);
    RUN_PASS(sv_draft_reduce(&self->draft, (sv_reduction)how, bytes, count, &error));
}

PyObject *sv_edit_renumber(sv_py_draft *self, PyObject *Py_UNUSED(argument)) {
    sv_buffer old_ids = {0};
    sv_error error;
    PyThreadState *thread = sv_release_gil(self->draft.writer.words.size);
    bool ok = sv_draft_renumber(&self->draft, &old_ids, &error);
    sv_acquire_gil(thread);
    if (ok) return sv_take_bytes(&old_ids);
    sv_buffer_free(&old_ids);
    return sv_raise(self->tables->state, &error);
}
