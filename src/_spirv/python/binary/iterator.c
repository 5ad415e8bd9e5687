/* The streaming iterator over a source's instructions. */
#include "instruction.h"

typedef struct {
    PyObject_HEAD
    sv_source *source;
    uint32_t next; /* a word */
    /* A loop still holds the last instruction when it asks for the next, but has usually dropped
     * the one before, which can then be used again. */
    uint32_t turn;
    sv_py_instruction *recent[2];
} iterator;

PyObject *sv_iterator_new(sv_source *source) {
    iterator *self = (iterator *)PyType_GenericAlloc(sv_type(source->state, SV_ITERATOR_TYPE), 0);
    if (self == NULL) return NULL;
    self->source = (sv_source *)Py_NewRef((PyObject *)source);
    self->next = SV_HEADER_WORDS;
    return (PyObject *)self;
}

static int traverse(iterator *self, visitproc visit, void *arg) {
    Py_VISIT(Py_TYPE((PyObject *)self));
    Py_VISIT(self->source);
    Py_VISIT(self->recent[0]);
    Py_VISIT(self->recent[1]);
    return 0;
}

static void dealloc(iterator *self) {
    PyObject_GC_UnTrack(self);
    Py_XDECREF((PyObject *)self->recent[0]);
    Py_XDECREF((PyObject *)self->recent[1]);
    Py_DECREF((PyObject *)self->source);
    sv_free_object(self);
}

static PyObject *finish(iterator *self, uint32_t at) {
    sv_error error;
    return sv_check_end(&self->source->context.plain, at, &error)
               ? NULL
               : sv_raise(self->source->state, &error);
}

#ifdef Py_GIL_DISABLED /* a reference count of one proves nothing there */
#define yield_instruction(self, instruction) sv_instruction_new((self)->source, instruction)
#else
static PyObject *yield_fresh(iterator *self, sv_instruction instruction) {
    PyObject *made = sv_instruction_new(self->source, instruction);
    PyObject *dropped = (PyObject *)self->recent[self->turn];
    self->recent[self->turn] = (sv_py_instruction *)Py_XNewRef(made);
    Py_XDECREF(dropped);
    return made;
}

SV_INLINE PyObject *yield_instruction(iterator *self, sv_instruction instruction) {
    const sv_tables *tables = self->source->tables;
    sv_py_instruction *spare = self->recent[self->turn ^= 1];
    uint32_t entry = instruction.opcode < tables->grammar.opcodes_count
                         ? tables->grammar.opcodes[instruction.opcode]
                         : SV_NONE;
    if (SV_UNLIKELY(spare == NULL || Py_REFCNT((PyObject *)spare) != 1 || entry == SV_NONE ||
                    tables->members[entry] == NULL))
        return yield_fresh(self, instruction);
    PyObject *old_opcode = spare->opcode;
    spare->opcode = Py_NewRef(tables->members[entry]);
    spare->start = instruction.start;
    spare->opcode_value = instruction.opcode;
    spare->count = instruction.count;
    Py_INCREF((PyObject *)spare);
    Py_DECREF(old_opcode);
    return (PyObject *)spare;
}
#endif

static PyObject *next(iterator *self) {
    sv_instruction instruction = {0};
    uint32_t at;
    bool found;
    SV_LOCK(self);
    at = self->next;
    found = sv_frame(&self->source->context.plain, at, &instruction);
    if (found) self->next = at + instruction.count;
    SV_UNLOCK();
    return SV_UNLIKELY(!found) ? finish(self, at) : yield_instruction(self, instruction);
}

static PyType_Slot slots[] = {{Py_tp_dealloc, dealloc},
                              {Py_tp_traverse, traverse},
                              {Py_tp_iter, PyObject_SelfIter},
                              {Py_tp_iternext, next},
                              {0, NULL}};

PyType_Spec sv_iterator_spec = {
    "spirv._spirv.InstructionIterator", sizeof(iterator), 0,
    SV_FINAL_TYPE | Py_TPFLAGS_HAVE_GC | Py_TPFLAGS_DISALLOW_INSTANTIATION, slots};
