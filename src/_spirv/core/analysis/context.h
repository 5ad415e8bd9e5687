/* One module, with the analyses that have been asked of it.
 *
 * Each is built on first use and never changes, so any number of threads may share a context. */
#ifndef SV_CONTEXT_H
#define SV_CONTEXT_H

#include "annotations.h"
#include "usage.h"
#include "uses.h"
#include "core/binary/blocks.h"
#include "core/support/once.h"
#include "core/text/friendly_names.h"

typedef enum {
    SV_ANALYSIS_MAP,           /* an sv_module that is mapped */
    SV_ANALYSIS_NAMES,         /* sv_names */
    SV_ANALYSIS_ANNOTATIONS,   /* sv_annotations */
    SV_ANALYSIS_USES,          /* sv_uses */
    SV_ANALYSIS_FUNCTIONS,     /* sv_functions */
    SV_ANALYSIS_USAGE,         /* sv_usage of what the entry points reach */
    SV_ANALYSIS_LIBRARY_USAGE, /* sv_usage of all functions */
    SV_ANALYSES
} sv_analysis;

/* Set `plain`, whose words must outlive the context, and zero the rest. */
typedef struct {
    sv_module plain; /* unmapped */
    void *analyses[SV_ANALYSES];
} sv_context;

void sv_context_free(sv_context *context);

/* NULL if the analysis hasn't been built. */
SV_INLINE const void *sv_context_cached(const sv_context *context, sv_analysis analysis) {
    return sv_once_get(&context->analyses[analysis]);
}

/* Builds the analysis if need be. NULL with an error. */
const void *sv_context_get(sv_context *context, sv_analysis analysis, sv_error *error);

SV_INLINE const sv_module *sv_context_module(sv_context *context, sv_error *error) {
    return sv_context_get(context, SV_ANALYSIS_MAP, error);
}
SV_INLINE const sv_annotations *sv_context_annotations(sv_context *context, sv_error *error) {
    return sv_context_get(context, SV_ANALYSIS_ANNOTATIONS, error);
}
SV_INLINE const sv_uses *sv_context_uses(sv_context *context, sv_error *error) {
    return sv_context_get(context, SV_ANALYSIS_USES, error);
}
SV_INLINE const sv_functions *sv_context_functions(sv_context *context, sv_error *error) {
    return sv_context_get(context, SV_ANALYSIS_FUNCTIONS, error);
}
/* The blocks of the function that starts at an instruction. NULL with an error, also if one of its
 * branches is faulty. */
const sv_blocks *sv_context_blocks(sv_context *context, uint32_t number, sv_error *error);

#endif
