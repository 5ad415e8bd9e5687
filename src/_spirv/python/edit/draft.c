/* The type Draft, and its methods for single nodes. */
#include "draft.h"
#include "python/binary/instruction.h"

#include "core/binary/walker.h"

static PyObject *draft_new(PyTypeObject *type, PyObject *arguments, PyObject *keywords) {
    static char *names[] = {"source", NULL};
    sv_state *state = PyType_GetModuleState(type);
    PyObject *holder;
    if (!PyArg_ParseTupleAndKeywords(arguments, keywords, "O", names, &holder)) return NULL;
    sv_source *source = sv_source_of(state, holder);
    const sv_module *module = source ? sv_mapped(source) : NULL;
    sv_py_draft *self = module ? (sv_py_draft *)PyType_GenericAlloc(type, 0) : NULL;
    if (self == NULL) return NULL;
    self->tables = (sv_tables *)Py_NewRef((PyObject *)source->tables);
    sv_error error;
    PyThreadState *thread = sv_release_gil(module->size);
    bool ok = sv_draft_init(&self->draft, module, &error);
    sv_acquire_gil(thread);
    return sv_keep_if(ok || sv_raise(state, &error), (PyObject *)self);
}

static void dealloc(sv_py_draft *self) {
    sv_draft_free(&self->draft);
    Py_DECREF((PyObject *)self->tables);
    sv_free_object(self);
}

static PyObject *fail(sv_py_draft *self, const sv_error *error) {
    return sv_raise(self->tables->state, error);
}

bool sv_to_node(sv_py_draft *self, PyObject *argument, uint32_t *node) {
    if (!sv_to_word(argument, node)) return false;
    if (*node < sv_node_count(&self->draft) && sv_node_at(&self->draft, *node)->number != SV_NONE)
        return true;
    return PyErr_Format(self->tables->state->objects[SV_ERROR],
                        "that instruction has been removed");
}

static PyObject *words(sv_py_draft *self, PyObject *argument) {
    uint32_t node;
    if (!sv_to_node(self, argument, &node)) return NULL;
    sv_instruction instruction = sv_draft_instruction(&self->draft, node);
    return PyBytes_FromStringAndSize((const char *)instruction.bytes,
                                     (Py_ssize_t)instruction.count * 4);
}

static PyObject *decode(sv_py_draft *self, PyObject *argument) {
    uint32_t node;
    if (!sv_to_node(self, argument, &node)) return NULL;
    const sv_module *module = &self->draft.writer.module;
    sv_instruction instruction = sv_draft_instruction(&self->draft, node);
    uint32_t at = sv_result_word(module->grammar, instruction);
    return Py_BuildValue("IIINNi", instruction.opcode,
                         at == 2 ? sv_word(instruction, SV_OpUndef_ResultType) : 0,
                         at ? sv_word(instruction, at) : 0,
                         sv_decode(self->tables, module, instruction.start, instruction.count,
                                   instruction.opcode, 1),
                         PyBool_FromLong(sv_is_understood(module, instruction, SV_NONE)),
                         sv_node_at(&self->draft, node)->section);
}

static PyObject *encode(sv_py_draft *self, PyObject *arguments) {
    uint32_t leading[3];
    PyObject *operands;
    if (!PyArg_ParseTuple(arguments, "O&O&O&O!", sv_to_word, leading, sv_to_word, leading + 1,
                          sv_to_word, leading + 2, &PyTuple_Type, &operands))
        return NULL;
    sv_buffer out = {0};
    for (size_t at = 0; at < SV_COUNT(leading); at++)
        if (at == 0 || leading[at] != 0) sv_push(&out, leading[at]);
    if (sv_encode(self->tables, &self->draft.writer.module, sv_draft_id_limit(&self->draft),
                  operands, &out))
        return sv_take_bytes(&out);
    sv_buffer_free(&out);
    return NULL;
}

static PyObject *store(sv_py_draft *self, uint32_t node, PyObject *bytes) {
    if (node == SV_NONE) return PyErr_NoMemory();
    Py_ssize_t count = PyBytes_Size(bytes) / 4;
    const uint8_t *data = (const uint8_t *)PyBytes_AsString(bytes);
    if (count < 1 || (size_t)count > SV_MAX_BYTES / 4)
        return PyErr_Format(PyExc_ValueError, "an instruction needs a word");
    sv_error error;
    return sv_draft_set(&self->draft, node, data, (uint32_t)count, &error)
               ? PyLong_FromUnsignedLong(node)
               : fail(self, &error);
}

static PyObject *insert(sv_py_draft *self, PyObject *arguments) {
    PyObject *anchor, *bytes;
    int after;
    uint32_t node;
    if (!PyArg_ParseTuple(arguments, "OpS", &anchor, &after, &bytes) || !sv_to_word(anchor, &node))
        return NULL;
    if (node >= sv_node_count(&self->draft) || node == self->draft.head ||
        (after && sv_node_at(&self->draft, node)->next == SV_NONE))
        return PyErr_Format(PyExc_ValueError, "no such place");
    return store(
        self, sv_draft_add_node(&self->draft, after ? sv_node_at(&self->draft, node)->next : node),
        bytes);
}

static PyObject *append(sv_py_draft *self, PyObject *arguments) {
    uint32_t section;
    PyObject *bytes;
    if (!PyArg_ParseTuple(arguments, "O&S", sv_to_word, &section, &bytes)) return NULL;
    if (section > SV_SECTION_FUNCTIONS) return PyErr_Format(PyExc_ValueError, "no such section");
    sv_instruction instruction = {.bytes = (const uint8_t *)PyBytes_AsString(bytes),
                                  .count = (uint32_t)(PyBytes_Size(bytes) / 4)};
    uint32_t end = sv_draft_end_for(&self->draft, section, sv_word(instruction, 0) & 0xFFFF,
                                    sv_word(instruction, SV_OpDecorate_Target));
    return store(self, sv_draft_add_node(&self->draft, end), bytes);
}

static PyObject *outline(sv_py_draft *self, PyObject *argument) {
    uint32_t node;
    if (!sv_to_node(self, argument, &node)) return NULL;
    sv_instruction instruction = sv_draft_instruction(&self->draft, node);
    return Py_BuildValue("IIN", instruction.opcode, instruction.count,
                         PyBool_FromLong(sv_node_at(&self->draft, node)->edited));
}

static PyObject *copy(sv_py_draft *self, PyObject *Py_UNUSED(unused)) {
    sv_py_draft *twin = (sv_py_draft *)PyType_GenericAlloc(Py_TYPE((PyObject *)self), 0);
    sv_error error;
    if (twin == NULL) return NULL;
    twin->tables = (sv_tables *)Py_NewRef((PyObject *)self->tables);
    return sv_keep_if(sv_draft_copy(&twin->draft, &self->draft, &error) || fail(self, &error),
                      (PyObject *)twin);
}

static PyObject *set_version(sv_py_draft *self, PyObject *argument) {
    return sv_to_word(argument, sv_items(&self->draft.writer.words) + SV_HEADER_VERSION)
               ? SV_NOTHING
               : NULL;
}

static PyObject *replace(sv_py_draft *self, PyObject *arguments) {
    PyObject *where, *bytes;
    uint32_t node;
    return PyArg_ParseTuple(arguments, "OS", &where, &bytes) && sv_to_node(self, where, &node)
               ? store(self, node, bytes)
               : NULL;
}

static PyObject *discard(sv_py_draft *self, PyObject *argument) {
    uint32_t node;
    if (!sv_to_node(self, argument, &node)) return NULL;
    sv_draft_discard(&self->draft, node);
    Py_RETURN_NONE;
}

static PyObject *definition(sv_py_draft *self, PyObject *argument) {
    uint32_t id;
    return sv_to_word(argument, &id) ? sv_optional(sv_draft_definition(&self->draft, id)) : NULL;
}

static PyObject *uses(sv_py_draft *self, PyObject *arguments) {
    uint32_t id, last_section;
    if (!PyArg_ParseTuple(arguments, "O&O&", sv_to_word, &id, sv_to_word, &last_section))
        return NULL;
    sv_buffer pairs = {0};
    sv_error error;
    if (sv_draft_uses(&self->draft, id, last_section, &pairs, &error))
        return sv_take_rows(&pairs, 2);
    sv_buffer_free(&pairs);
    return fail(self, &error);
}

static PyObject *unknown_use(sv_py_draft *self, PyObject *argument) {
    uint32_t id;
    sv_error error;
    if (!sv_to_word(argument, &id)) return NULL;
    if (sv_uses_update(&self->draft.index, &self->draft.writer.module, &error))
        return sv_optional(sv_draft_unknown_use(&self->draft, id));
    sv_uses_free(&self->draft.index);
    return fail(self, &error);
}

static PyObject *list_section(const sv_draft *draft, uint32_t section) {
    sv_buffer pairs = {0};
    /* The node before a section's end, by number, is the end of the section before. */
    uint32_t end = sv_section_end(draft, section);
    for (uint32_t node = sv_node_at(draft, end - 1)->next; node != end;
         node = sv_node_at(draft, node)->next) {
        if (sv_node_at(draft, node)->number == SV_NONE) continue;
        sv_instruction instruction = sv_draft_instruction(draft, node);
        const uint32_t pair[] = {node, instruction.opcode};
        sv_append(&pairs, pair, sizeof pair);
    }
    return sv_take_rows(&pairs, 2);
}

static PyObject *in_section(sv_py_draft *self, PyObject *argument) {
    uint32_t section;
    if (!sv_to_word(argument, &section)) return NULL;
    if (section > SV_SECTION_FUNCTIONS) return PyErr_Format(PyExc_ValueError, "no such section");
    return list_section(&self->draft, section);
}

static PyObject *section_of(sv_py_draft *self, PyObject *argument) {
    uint32_t node;
    if (!sv_to_word(argument, &node)) return NULL;
    bool present =
        node < sv_node_count(&self->draft) && sv_node_at(&self->draft, node)->number != SV_NONE;
    return sv_optional(present ? sv_node_at(&self->draft, node)->section : SV_NONE);
}

static PyObject *in_function(sv_py_draft *self, PyObject *Py_UNUSED(unused)) {
    const sv_draft *draft = &self->draft;
    uint32_t last =
        sv_draft_previous(draft, sv_draft_end_for(draft, SV_SECTION_FUNCTIONS, SV_OpNop, 0));
    return PyBool_FromLong(last != SV_NONE &&
                           sv_node_at(draft, last)->section == SV_SECTION_FUNCTIONS &&
                           sv_draft_instruction(draft, last).opcode != SV_OpFunctionEnd);
}

static PyObject *new_id(sv_py_draft *self, PyObject *Py_UNUSED(unused)) {
    uint32_t id = sv_draft_new_id(&self->draft);
    return id ? sv_id(self->tables->state, id)
              : PyErr_Format(self->tables->state->objects[SV_ERROR],
                             "no id is left: renumber the module first");
}

static PyObject *id_limit(sv_py_draft *self, PyObject *Py_UNUSED(unused)) {
    return PyLong_FromUnsignedLong(sv_draft_id_limit(&self->draft));
}

static PyObject *build(sv_py_draft *self, PyObject *Py_UNUSED(unused)) {
    uint8_t *data = NULL;
    PyObject *bytes = sv_blank_bytes(sv_draft_size(&self->draft), 1, &data);
    if (bytes == NULL) return NULL;
    sv_error error;
    PyThreadState *thread = sv_release_gil(self->draft.writer.words.size / 8);
    bool ok = sv_draft_build(&self->draft, data, NULL, &error);
    sv_acquire_gil(thread);
    return sv_keep_if(ok || sv_raise(self->tables->state, &error), bytes);
}

/* A method may let other code run while it points into memory that an edit would move. */
static PyObject *exclusively(sv_py_draft *self, PyObject *(*method)(sv_py_draft *, PyObject *),
                             PyObject *argument) {
    if (sv_set_busy(self, &self->busy, true))
        return PyErr_Format(PyExc_RuntimeError, "an Editor can't be used by two threads at once");
    PyObject *result = self->draft.broken
                           ? PyErr_Format(self->tables->state->objects[SV_ERROR],
                                          "this Editor ran out of room, and can't go on")
                           : method(self, argument);
    sv_set_busy(self, &self->busy, false);
    return result;
}

/* clang-format off */
#define METHODS(X) \
    X(words, METH_O) X(outline, METH_O) X(decode, METH_O) X(encode, METH_VARARGS) \
    X(insert, METH_VARARGS) X(append, METH_VARARGS) X(replace, METH_VARARGS) X(discard, METH_O) \
    X(definition, METH_O) X(uses, METH_VARARGS) X(unknown_use, METH_O) X(in_section, METH_O) \
    X(section_of, METH_O) X(in_function, METH_NOARGS) X(new_id, METH_NOARGS) \
    X(id_limit, METH_NOARGS) X(set_version, METH_O) X(copy, METH_NOARGS) X(build, METH_NOARGS)
/* clang-format on */
#define GUARD(name, method)                                                                        \
    static PyObject *guarded_##name(PyObject *self, PyObject *argument) {                          \
        return exclusively((sv_py_draft *)self, method, argument);                                 \
    }
#define GUARD_OWN(name, flags) GUARD(name, name)
#define GUARD_EDIT(name, flags) GUARD(name, sv_edit_##name)
#define LIST(name, flags) {#name, guarded_##name, flags, NULL},

METHODS(GUARD_OWN)
SV_EDIT_METHODS(GUARD_EDIT)
static PyMethodDef methods[] = {METHODS(LIST) SV_EDIT_METHODS(LIST){NULL, NULL, 0, NULL}};

static PyType_Slot slots[] = {
    {Py_tp_new, draft_new}, {Py_tp_dealloc, dealloc}, {Py_tp_methods, methods}, {0, NULL}};

PyType_Spec sv_draft_spec = {"spirv._spirv.Draft", sizeof(sv_py_draft), 0, SV_FINAL_TYPE, slots};
