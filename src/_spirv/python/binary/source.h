/* Source: the one owner of a module's buffer, and of the core's context for it. */
#ifndef SV_SOURCE_H
#define SV_SOURCE_H

#include "python/grammar/tables.h"
#include "core/analysis/context.h"

typedef struct sv_source {
    PyObject_HEAD
    sv_state *state;
    bool can_be_in_cycle;          /* its buffer isn't plain bytes */
    struct sv_source *next_doomed; /* while it waits to be freed */
    sv_tables *tables;
    Py_buffer view;
    uint8_t *swapped; /* a big-endian module's words, in our byte order */
    sv_context context;
} sv_source;

typedef struct {
    PyObject_HEAD
    sv_source *source;
    uint32_t count;
} sv_py_module;

extern PyType_Spec sv_source_spec, sv_module_spec;

/* These give NULL with an exception. */
sv_source *sv_source_new(sv_state *state, PyObject *buffer, PyObject *grammar);
/* Lends the source of a Module, or a Source itself. */
sv_source *sv_source_of(sv_state *state, PyObject *holder);
/* One of the context's analyses, built without the GIL on first use. */
const void *sv_source_analysis(sv_source *source, sv_analysis analysis);

SV_INLINE const sv_module *sv_mapped(sv_source *source) {
    return sv_source_analysis(source, SV_ANALYSIS_MAP);
}

#endif
