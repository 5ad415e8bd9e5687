/* The inputs and resources that can affect a value. */
#ifndef SV_ANALYSIS_SLICES_DEPENDENCIES_H
#define SV_ANALYSIS_SLICES_DEPENDENCIES_H

#include "core/analysis/context.h"

/* Appends the ids of those global variables, in module order. For a variable, it is about what the
 * shader leaves in it. The time is linear in the module's size. */
bool sv_find_dependencies(sv_context *context, uint32_t id, sv_buffer *ids, sv_error *error);

#endif
