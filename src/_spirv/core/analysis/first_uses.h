/* Where a module first uses each opcode and enumerant. */
#ifndef SV_FIRST_USES_H
#define SV_FIRST_USES_H

#include "context.h"

/* Appends triples of kind, value and instruction number: the first use of each grammar entry. A
 * built-in that compilers declare in every shader counts only where code uses it. */
bool sv_find_first_uses(sv_context *context, sv_buffer *triples, sv_error *error);

#endif
