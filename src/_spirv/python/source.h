/* The methods of Source, which the Python package calls. _spirv.pyi says what each gives. */
#ifndef SV_SOURCE_H
#define SV_SOURCE_H

#include "state.h"

/* clang-format off */
#define SV_SOURCE_METHODS(X) \
    /* source_survey.c */ \
    X(find, METH_VARARGS) \
    X(histogram, METH_NOARGS) \
    X(columns, METH_O) \
    X(sections, METH_NOARGS) \
    X(first_uses, METH_NOARGS) \
    X(line_marks, METH_NOARGS) \
    X(fingerprints, METH_VARARGS) \
    X(summary, METH_NOARGS) \
    /* source_meaning.c */ \
    X(number_of, METH_O) \
    X(definition, METH_O) \
    X(words_of, METH_O) \
    X(continuations, METH_O) \
    X(users, METH_O) \
    X(notes, METH_O) \
    X(usage, METH_O) \
    X(callees, METH_O) \
    X(blocks, METH_O) \
    /* source_text.c */ \
    X(print, METH_O) \
    X(listing, METH_O) \
    X(tokens, METH_O)
/* clang-format on */

#define SV_DECLARE_METHOD(name, flags)                                                             \
    PyObject *sv_source_##name(sv_source *self, PyObject *argument);
SV_SOURCE_METHODS(SV_DECLARE_METHOD)

/* An instruction's line of assembly, with friendly names. */
PyObject *sv_source_line(sv_source *self, uint32_t start);
/* A row for each variable that needs a descriptor. */
PyObject *sv_descriptor_rows(sv_source *self);

#endif
