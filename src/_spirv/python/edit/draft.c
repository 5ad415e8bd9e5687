/* Draft: the store behind spirv.Editor. Instructions cross as bytes, and places as node numbers. */
#include "python/binary/instruction.h"

#include "core/binary/walker.h"
#include "core/passes/passes.h"

typedef struct {
    PyObject_HEAD
    sv_tables *tables;
    sv_draft draft;
    bool busy;
} draft_object;

static PyObject *draft_new(PyTypeObject *type, PyObject *arguments, PyObject *keywords) {
    static char *names[] = {"source", NULL};
    sv_state *state = PyType_GetModuleState(type);
    PyObject *holder;
    if (!PyArg_ParseTupleAndKeywords(arguments, keywords, "O", names, &holder)) return NULL;
    sv_source *source = sv_source_of(state, holder);
    const sv_module *module = source ? sv_mapped(source) : NULL;
    draft_object *self = module ? (draft_object *)PyType_GenericAlloc(type, 0) : NULL;
    if (self == NULL) return NULL;
    self->tables = (sv_tables *)Py_NewRef((PyObject *)source->tables);
    sv_error error;
    PyThreadState *thread = sv_release_gil(module->size);
    bool ok = sv_draft_init(&self->draft, module, &error);
    sv_acquire_gil(thread);
    return sv_keep_if(ok || sv_raise(state, &error), (PyObject *)self);
}

static void dealloc(draft_object *self) {
    sv_draft_free(&self->draft);
    Py_DECREF((PyObject *)self->tables);
    sv_free_object(self);
}

static PyObject *fail(draft_object *self, const sv_error *error) {
    return sv_raise(self->tables->state, error);
}

/* A node that has an instruction. */
static bool to_node(draft_object *self, PyObject *argument, uint32_t *node) {
    if (!sv_to_word(argument, node)) return false;
    if (*node < sv_node_count(&self->draft) && sv_node_at(&self->draft, *node)->number != SV_NONE)
        return true;
    return PyErr_Format(self->tables->state->objects[SV_ERROR],
                        "that instruction has been removed");
}

static PyObject *words(draft_object *self, PyObject *argument) {
    uint32_t node;
    if (!to_node(self, argument, &node)) return NULL;
    sv_instruction instruction = sv_draft_instruction(&self->draft, node);
    return PyBytes_FromStringAndSize((const char *)instruction.bytes,
                                     (Py_ssize_t)instruction.count * 4);
}

static PyObject *decode(draft_object *self, PyObject *argument) {
    uint32_t node;
    if (!to_node(self, argument, &node)) return NULL;
    const sv_module *module = &self->draft.writer.module;
    sv_instruction instruction = sv_draft_instruction(&self->draft, node);
    uint32_t at = sv_result_word(module->grammar, instruction);
    return Py_BuildValue("IIINNi", instruction.opcode, at == 2 ? sv_word(instruction, 1) : 0,
                         at ? sv_word(instruction, at) : 0,
                         sv_decode(self->tables, module, instruction.start, instruction.count,
                                   instruction.opcode, 1),
                         PyBool_FromLong(sv_is_understood(module, instruction, SV_NONE)),
                         sv_node_at(&self->draft, node)->section);
}

static PyObject *encode(draft_object *self, PyObject *arguments) {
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

static PyObject *store(draft_object *self, uint32_t node, PyObject *bytes) {
    if (node == SV_NONE) return PyErr_NoMemory();
    Py_ssize_t count = PyBytes_Size(bytes) / 4;
    const uint8_t *data = (const uint8_t *)PyBytes_AsString(bytes);
    if (count < 1 || sv_load(data, 0) >> 16 != (size_t)count)
        return PyErr_Format(PyExc_ValueError, "not one whole instruction");
    sv_error error;
    return sv_draft_set(&self->draft, node, data, (uint32_t)count, &error)
               ? PyLong_FromUnsignedLong(node)
               : fail(self, &error);
}

static PyObject *insert(draft_object *self, PyObject *arguments) {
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

static PyObject *section_end(draft_object *self, PyObject *argument) {
    uint32_t section;
    return sv_to_word(argument, &section) ? sv_optional(sv_section_end(&self->draft, section))
                                          : NULL;
}

static PyObject *replace(draft_object *self, PyObject *arguments) {
    PyObject *where, *bytes;
    uint32_t node;
    return PyArg_ParseTuple(arguments, "OS", &where, &bytes) && to_node(self, where, &node)
               ? store(self, node, bytes)
               : NULL;
}

static PyObject *discard(draft_object *self, PyObject *argument) {
    uint32_t node;
    if (!to_node(self, argument, &node)) return NULL;
    sv_node_at(&self->draft, node)->number = SV_NONE;
    Py_RETURN_NONE;
}

static PyObject *definition(draft_object *self, PyObject *argument) {
    uint32_t id;
    return sv_to_word(argument, &id) ? sv_optional(sv_draft_definition(&self->draft, id)) : NULL;
}

static PyObject *uses(draft_object *self, PyObject *arguments) {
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

static PyObject *unknown_use(draft_object *self, PyObject *argument) {
    uint32_t id;
    return sv_to_word(argument, &id) ? sv_optional(sv_draft_unknown_use(&self->draft, id)) : NULL;
}

/* Whether it has the decoration, or applies a group that might. */
static bool concerns(sv_instruction annotation, uint32_t decoration) {
    switch (annotation.opcode) {
    case SV_OpGroupDecorate:
    case SV_OpGroupMemberDecorate: return true;
    case SV_OpDecorate:
    case SV_OpDecorateId:
    case SV_OpDecorateString: return sv_word(annotation, 2) == decoration;
    case SV_OpMemberDecorate:
    case SV_OpMemberDecorateIdEXT:
    case SV_OpMemberDecorateString: return sv_word(annotation, 3) == decoration;
    default: return false;
    }
}

static PyObject *list_section(const sv_draft *draft, uint32_t section, uint32_t decoration) {
    sv_buffer pairs = {0};
    /* The node before a section's end, by number, is the end of the section before. */
    uint32_t end = sv_section_end(draft, section);
    for (uint32_t node = sv_node_at(draft, end - 1)->next; node != end;
         node = sv_node_at(draft, node)->next) {
        if (sv_node_at(draft, node)->number == SV_NONE) continue;
        sv_instruction instruction = sv_draft_instruction(draft, node);
        const uint32_t pair[] = {node, instruction.opcode};
        if (decoration == SV_NONE || concerns(instruction, decoration))
            sv_append(&pairs, pair, sizeof pair);
    }
    return sv_take_rows(&pairs, 2);
}

static PyObject *in_section(draft_object *self, PyObject *argument) {
    uint32_t section;
    if (!sv_to_word(argument, &section)) return NULL;
    if (section > SV_SECTION_FUNCTIONS) return PyErr_Format(PyExc_ValueError, "no such section");
    return list_section(&self->draft, section, SV_NONE);
}

static PyObject *decorations(draft_object *self, PyObject *argument) {
    uint32_t decoration;
    return sv_to_word(argument, &decoration)
               ? list_section(&self->draft, SV_SECTION_ANNOTATIONS, decoration)
               : NULL;
}

static PyObject *section_of(draft_object *self, PyObject *argument) {
    uint32_t node;
    if (!sv_to_word(argument, &node)) return NULL;
    bool present =
        node < sv_node_count(&self->draft) && sv_node_at(&self->draft, node)->number != SV_NONE;
    return sv_optional(present ? sv_node_at(&self->draft, node)->section : SV_NONE);
}

static PyObject *in_function(draft_object *self, PyObject *Py_UNUSED(unused)) {
    const sv_draft *draft = &self->draft;
    uint32_t node = sv_section_end(draft, SV_SECTION_FUNCTIONS), first = node - 1;
    while (node != first && sv_node_at(draft, node)->number == SV_NONE)
        node = sv_node_at(draft, node)->previous;
    return PyBool_FromLong(node != first &&
                           sv_draft_instruction(draft, node).opcode != SV_OpFunctionEnd);
}

static PyObject *new_id(draft_object *self, PyObject *Py_UNUSED(unused)) {
    uint32_t id = sv_draft_new_id(&self->draft);
    return id ? sv_id(self->tables->state, id)
              : PyErr_Format(self->tables->state->objects[SV_ERROR],
                             "no id is left: renumber the module first");
}

static PyObject *id_limit(draft_object *self, PyObject *Py_UNUSED(unused)) {
    return PyLong_FromUnsignedLong(sv_draft_id_limit(&self->draft));
}

typedef bool (*whole_pass)(sv_draft *draft, sv_buffer *out, sv_error *error);

static PyObject *run_pass(draft_object *self, whole_pass pass) {
    sv_buffer out = {0};
    sv_error error;
    PyThreadState *thread = sv_release_gil(self->draft.writer.words.size);
    bool ok = pass(&self->draft, &out, &error);
    sv_acquire_gil(thread);
    if (ok) return sv_take_bytes(&out);
    sv_buffer_free(&out);
    return fail(self, &error);
}

static bool strip_pass(sv_draft *draft, sv_buffer *Py_UNUSED(out), sv_error *error) {
    return sv_draft_strip_debug(draft, error);
}
static PyObject *strip_debug(draft_object *self, PyObject *Py_UNUSED(unused)) {
    return run_pass(self, strip_pass);
}
static PyObject *renumber(draft_object *self, PyObject *Py_UNUSED(unused)) {
    return run_pass(self, sv_draft_renumber);
}
static PyObject *build(draft_object *self, PyObject *Py_UNUSED(unused)) {
    uint8_t *data = NULL;
    PyObject *bytes = sv_blank_bytes(sv_draft_size(&self->draft), 1, &data);
    if (bytes == NULL) return NULL;
    sv_error error;
    PyThreadState *thread = sv_release_gil(self->draft.writer.words.size / 8);
    bool ok = sv_draft_build(&self->draft, data, &error);
    sv_acquire_gil(thread);
    return sv_keep_if(ok || sv_raise(self->tables->state, &error), bytes);
}

/* A method may let other code run while it points into memory that an edit would move. */
static PyObject *exclusively(draft_object *self, PyObject *(*method)(draft_object *, PyObject *),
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
    X(words, METH_O) \
    X(decode, METH_O) \
    X(encode, METH_VARARGS) \
    X(insert, METH_VARARGS) \
    X(section_end, METH_O) \
    X(replace, METH_VARARGS) \
    X(discard, METH_O) \
    X(definition, METH_O) \
    X(uses, METH_VARARGS) \
    X(unknown_use, METH_O) \
    X(in_section, METH_O) \
    X(decorations, METH_O) \
    X(section_of, METH_O) \
    X(in_function, METH_NOARGS) \
    X(new_id, METH_NOARGS) \
    X(id_limit, METH_NOARGS) \
    X(strip_debug, METH_NOARGS) \
    X(renumber, METH_NOARGS) \
    X(build, METH_NOARGS)
/* clang-format on */
#define GUARD(name, flags)                                                                         \
    static PyObject *guarded_##name(PyObject *self, PyObject *argument) {                          \
        return exclusively((draft_object *)self, name, argument);                                  \
    }
#define LIST(name, flags) {#name, guarded_##name, flags, NULL},

METHODS(GUARD)
static PyMethodDef methods[] = {METHODS(LIST){NULL, NULL, 0, NULL}};

static PyType_Slot slots[] = {
    {Py_tp_new, draft_new}, {Py_tp_dealloc, dealloc}, {Py_tp_methods, methods}, {0, NULL}};

PyType_Spec sv_draft_spec = {"spirv._spirv.Draft", sizeof(draft_object), 0, SV_FINAL_TYPE, slots};
