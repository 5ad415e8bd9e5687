/* A grammar's tables as a Python object, and its values as enum members. */
#ifndef SV_TABLES_H
#define SV_TABLES_H

#include "python/support/state.h"
#include "core/grammar/grammar.h"

/* A grammar's tables, with the enum classes and members made so far. */
typedef struct {
    PyObject_HEAD
    sv_state *state;
    sv_grammar grammar;
    PyObject *packed;              /* owns the tables' memory; NULL if built in */
    PyObject *owner;               /* the spirv.Grammar; NULL if built in */
    PyObject **members, **classes; /* by entry, and by kind */
} sv_tables;

sv_tables *sv_builtin_tables(sv_state *state);
/* A new reference to the tables of a spirv.Grammar, or to the built-in ones for None. */
sv_tables *sv_tables_of(sv_state *state, PyObject *grammar);
PyObject *sv_enum_class(sv_tables *tables, uint32_t kind);
PyObject *sv_make_member(sv_tables *tables, uint32_t kind, const sv_entry_row *entry);
PyObject *sv_mask(sv_tables *tables, uint32_t kind, uint32_t mask);
PyObject *sv_tables_spv(sv_tables *tables, PyObject *unused);
PyObject *sv_tables_opmap(sv_tables *tables, PyObject *unused);
PyObject *sv_tables_opname(sv_tables *tables, PyObject *unused);

/* The enum member of an entry; without one, the plain value. */
SV_INLINE PyObject *sv_member(sv_tables *tables, uint32_t kind, const sv_entry_row *entry,
                              uint32_t value) {
    if (SV_UNLIKELY(entry == NULL)) return PyLong_FromUnsignedLong(value);
    PyObject *member =
        sv_read_once(tables, (void **)&tables->members[entry - tables->grammar.entries]);
    return SV_UNLIKELY(member == NULL) ? sv_make_member(tables, kind, entry) : Py_NewRef(member);
}

SV_INLINE PyObject *sv_enumerant(sv_tables *tables, const char *kind_name, uint32_t value) {
    uint32_t kind = sv_find_kind(&tables->grammar, kind_name);
    return sv_member(tables, kind,
                     kind == SV_NONE ? NULL : sv_find_value(&tables->grammar, kind, value), value);
}

SV_INLINE PyObject *sv_opcode(sv_tables *tables, uint32_t opcode) {
    return sv_member(tables, SV_KIND_OP, sv_opcode_entry(&tables->grammar, opcode), opcode);
}

extern PyType_Spec sv_tables_spec;

#endif
