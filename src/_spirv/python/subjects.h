/* The extension's subjects. Each folder's exports.c adds its types and functions. */
#ifndef SV_SUBJECTS_H
#define SV_SUBJECTS_H

#include "support/state.h"

/* clang-format off */
#define SV_SUBJECTS(X) \
    X(support) \
    X(grammar) \
    X(binary) \
    X(text) \
    X(analysis) \
    X(verify) \
    X(reflect) \
    X(edit) \
    X(diff) \
    X(formats) \
    X(packing) \
    X(execute)
/* clang-format on */

/* False with an exception. */
#define SV_DECLARE_SUBJECT(subject) bool sv_add_##subject(PyObject *extension);
SV_SUBJECTS(SV_DECLARE_SUBJECT)

#endif
