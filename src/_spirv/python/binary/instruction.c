/* spirv.Instruction: a place in a source. Only its opcode is decoded in advance. */
#include "instruction.h"

#include <structmember.h>

PyObject *sv_instruction_new(sv_source *source, sv_instruction instruction) {
    PyObject *opcode = sv_opcode(source->tables, instruction.opcode);
    sv_py_instruction *self =
        opcode ? PyObject_GC_New(sv_py_instruction, sv_type(source->state, SV_INSTRUCTION_TYPE))
               : NULL;
    if (self == NULL) return sv_keep_if(false, opcode);
    self->opcode = opcode;
    self->source = (sv_source *)Py_NewRef((PyObject *)source);
    self->start = instruction.start;
    self->opcode_value = instruction.opcode;
    self->count = instruction.count;
    if (source->can_be_in_cycle) PyObject_GC_Track(self);
    return (PyObject *)self;
}

PyObject *sv_instruction_numbered(sv_source *source, size_t number) {
    const sv_module *module = sv_mapped(source);
    if (module == NULL) return NULL;
    if (number >= module->count)
        return PyErr_Format(source->state->objects[SV_ERROR],
                            "the buffer has changed since it was read");
    return sv_instruction_new(source, sv_instruction_at(module, (uint32_t)number));
}

static sv_instruction framed(const sv_py_instruction *self) {
    return (sv_instruction){self->source->context.plain.bytes + (size_t)self->start * 4,
                            self->start, (uint32_t)self->count, self->opcode_value};
}

SV_TRAVERSE_SOURCE(sv_py_instruction)

static void dealloc(sv_py_instruction *self) {
    if (self->source->can_be_in_cycle) PyObject_GC_UnTrack(self);
    Py_DECREF(self->opcode);
    Py_DECREF((PyObject *)self->source);
    sv_free_object(self);
}

static PyObject *decode(const sv_py_instruction *self, const sv_module *module) {
    return sv_decode(self->source->tables, module, self->start, (uint32_t)self->count,
                     self->opcode_value, 1);
}

static PyObject *get_operands(sv_py_instruction *self, void *Py_UNUSED(closure)) {
    sv_source *source = self->source;
    const sv_module *module = sv_context_cached(&source->context, SV_ANALYSIS_MAP);
    PyObject *operands = decode(self, module ? module : &source->context.plain);
    if (operands != Py_None) return operands;
    Py_DECREF(operands);
    module = sv_mapped(source);
    return module ? decode(self, module) : NULL;
}

static PyObject *leading_id(sv_py_instruction *self, uint32_t flag) {
    const sv_entry_row *entry =
        sv_opcode_entry(self->source->context.plain.grammar, self->opcode_value);
    if (entry == NULL || !(entry->flags & flag)) return Py_NewRef(Py_None);
    uint32_t at = flag == SV_ENTRY_RESULT && (entry->flags & SV_ENTRY_RESULT_TYPE) ? 2 : 1;
    if (at < self->count) return sv_id(self->source->state, sv_word(framed(self), at));
    sv_error error;
    sv_fail_at(&self->source->context.plain, self->start, SV_BAD_BINARY, &error,
               "its result %s is missing", flag == SV_ENTRY_RESULT ? "id" : "type");
    return sv_raise(self->source->state, &error);
}

static PyObject *get_result_id(sv_py_instruction *self, void *Py_UNUSED(closure)) {
    return leading_id(self, SV_ENTRY_RESULT);
}
static PyObject *get_type_id(sv_py_instruction *self, void *Py_UNUSED(closure)) {
    return leading_id(self, SV_ENTRY_RESULT_TYPE);
}
static PyObject *get_offset(sv_py_instruction *self, void *Py_UNUSED(closure)) {
    return PyLong_FromSize_t((size_t)self->start * 4);
}
static PyObject *get_words(PyObject *self, void *Py_UNUSED(closure)) {
    return PyMemoryView_FromObject(self);
}

static PyObject *get_opname(sv_py_instruction *self, void *Py_UNUSED(closure)) {
    const sv_grammar *grammar = self->source->context.plain.grammar;
    const sv_entry_row *entry = sv_opcode_entry(grammar, self->opcode_value);
    return PyUnicode_FromString(entry ? sv_string(grammar, entry->name) : "OpUnknown");
}

static int get_buffer(sv_py_instruction *self, Py_buffer *view, int flags) {
    if (PyBuffer_FillInfo(view, (PyObject *)self, (void *)framed(self).bytes, self->count * 4, 1,
                          flags) < 0)
        return -1;
    if ((flags & PyBUF_FORMAT) && view->shape != NULL) {
        view->format = "I";
        view->itemsize = 4; /* the strides point here too */
        view->shape = &self->count;
    }
    return 0;
}

static PyObject *to_str(sv_py_instruction *self) {
    return sv_source_line(self->source, self->start);
}

static PyObject *compare(PyObject *left, PyObject *right, int operation) {
    if (Py_TYPE(left) != Py_TYPE(right) || (operation != Py_EQ && operation != Py_NE))
        return Py_NewRef(Py_NotImplemented);
    sv_instruction a = framed((sv_py_instruction *)left), b = framed((sv_py_instruction *)right);
    return PyBool_FromLong((a.count == b.count && memcmp(a.bytes, b.bytes, (size_t)a.count * 4) ==
                                                      0) == (operation == Py_EQ));
}

static Py_hash_t hash(sv_py_instruction *self) {
    size_t size = (size_t)self->count * 4;
    sv_key key = sv_make_key((const char *)framed(self).bytes, size, size);
    return (Py_hash_t)(sv_hash_key(0, &key) & PY_SSIZE_T_MAX);
}

static PyMemberDef members[] = {
    {"opcode", T_OBJECT_EX, offsetof(sv_py_instruction, opcode), READONLY,
     "An Op, or a plain int if the grammar doesn't know it."},
    {"_source", T_OBJECT_EX, offsetof(sv_py_instruction, source), READONLY, NULL},
    {NULL, 0, 0, 0, NULL},
};

static PyGetSetDef properties[] = {
    {"operands", (getter)get_operands, NULL,
     "The operands after the result id, decoded, in binary order.", NULL},
    {"result_id", (getter)get_result_id, NULL, "The Id that it defines, or None.", NULL},
    {"type_id", (getter)get_type_id, NULL, "The Id of its result's type, or None.", NULL},
    {"offset", (getter)get_offset, NULL, "Its distance in bytes from the magic number.", NULL},
    {"words", get_words, NULL,
     "A read-only view of its words in the caller's buffer, the first included.", NULL},
    {"opname", (getter)get_opname, NULL, "The opcode's primary name, or \"OpUnknown\".", NULL},
    {NULL, NULL, NULL, NULL, NULL},
};

static PyType_Slot slots[] = {
    {Py_tp_doc, "One instruction. Two are equal if their words are. Matches as Instruction(opcode, "
                "operands)."},
    {Py_tp_dealloc, dealloc},
    {Py_tp_traverse, traverse},
    {Py_tp_members, members},
    {Py_tp_getset, properties},
    {Py_bf_getbuffer, get_buffer},
    {Py_tp_str, to_str},
    {Py_tp_richcompare, compare},
    {Py_tp_hash, hash},
    {0, NULL},
};

/* Not immutable: spirv.module adds the methods that need a Module. */
PyType_Spec sv_instruction_spec = {
    "spirv.Instruction", sizeof(sv_py_instruction), 0,
    Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_GC | Py_TPFLAGS_DISALLOW_INSTANTIATION, slots};
