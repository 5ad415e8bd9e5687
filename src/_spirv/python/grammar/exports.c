/* Tables, the built-in grammar and the classes of opcodes. */
#include "python/subjects.h"
#include "tables.h"
#include "core/grammar/classes.h"

typedef bool (*opcode_test)(uint32_t opcode);

static opcode_test find_class(PyObject *name) {
#define SV_MATCH_CLASS(class)                                                                      \
    if (PyUnicode_CompareWithASCIIString(name, #class) == 0) return sv_is_##class;
    SV_OPCODE_CLASSES(SV_MATCH_CLASS)
    return NULL;
}

static PyObject *opcodes_of(PyObject *Py_UNUSED(extension), PyObject *name) {
    opcode_test is_member = PyUnicode_Check(name) ? find_class(name) : NULL;
    if (is_member == NULL) return PyErr_Format(PyExc_KeyError, "no class of opcodes is %R", name);
    PyObject *opcodes = PyFrozenSet_New(NULL);
    bool ok = opcodes != NULL;
    for (uint32_t opcode = 0; ok && opcode < sv_builtin_grammar.opcodes_count; opcode++) {
        if (!is_member(opcode)) continue;
        PyObject *number = PyLong_FromUnsignedLong(opcode);
        ok = number != NULL && PySet_Add(opcodes, number) == 0;
        Py_XDECREF(number);
    }
    return sv_keep_if(ok, opcodes);
}

static PyMethodDef functions[] = {
    {"opcodes_of", opcodes_of, METH_O, NULL},
    {NULL, NULL, 0, NULL},
};

bool sv_add_grammar(PyObject *extension) {
    sv_state *state = PyModule_GetState(extension);
    SV_TRY(sv_add_type(extension, &sv_tables_spec, &state->objects[SV_TABLES_TYPE]));
    state->objects[SV_BUILTIN_TABLES] = (PyObject *)sv_builtin_tables(state);
    SV_TRY(PyModule_AddObjectRef(extension, "builtin", state->objects[SV_BUILTIN_TABLES]) == 0);
    return PyModule_AddFunctions(extension, functions) == 0;
}
