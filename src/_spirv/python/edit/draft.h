/* Draft: the store behind spirv.Editor. Instructions cross as bytes, and places as node numbers. */
#ifndef SV_PYTHON_EDIT_DRAFT_H
#define SV_PYTHON_EDIT_DRAFT_H

#include "python/grammar/tables.h"

#include "core/edit/draft.h"

typedef struct {
    PyObject_HEAD
    sv_tables *tables;
    sv_draft draft;
    bool busy;
} sv_py_draft;

/* The methods that edits.c defines. The stub says what each gives. */
/* clang-format off */
#define SV_EDIT_METHODS(X) \
    X(notes_of, METH_VARARGS) X(notes_with, METH_VARARGS) X(ungroup, METH_VARARGS) \
    X(copy_notes, METH_VARARGS) X(remove_notes, METH_O) X(remove, METH_O) \
    X(replace_uses, METH_VARARGS) X(split_block, METH_O) X(body_start, METH_VARARGS) \
    X(strip_debug, METH_NOARGS) X(strip_reflection, METH_NOARGS) X(renumber, METH_NOARGS) \
    X(remove_unused, METH_O) X(remove_output, METH_O) X(remove_stores, METH_VARARGS) \
    X(fold_constants, METH_O) \
    X(sort, METH_NOARGS) X(list_interfaces, METH_NOARGS) X(reduce, METH_VARARGS)
/* clang-format on */

#define SV_DECLARE_EDIT(name, flags)                                                               \
    PyObject *sv_edit_##name(sv_py_draft *self, PyObject *argument);
SV_EDIT_METHODS(SV_DECLARE_EDIT)

/* A node that has an instruction. False with an exception. */
bool sv_to_node(sv_py_draft *self, PyObject *argument, uint32_t *node);

#endif
