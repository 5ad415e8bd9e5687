/* Pairs the ids of two modules, and finds the instructions that differ under that pairing. */
#ifndef SV_DIFF_MATCH_H
#define SV_DIFF_MATCH_H

#include "align.h"
#include "core/binary/reader.h"

typedef struct {
    sv_buffer gaps;  /* sv_gap rows, in instructions */
    sv_buffer twins; /* pairs of an id of the second module and its twin in the first */
} sv_match;

/* If `must_differ` and the pairing explains all, then ids count by their numbers, and none has a
 * twin. That is so with unknown instructions, or ids without a definition. Free both buffers. */
bool sv_match_modules(const sv_module *a, const sv_module *b, bool must_differ, sv_match *match,
                      sv_error *error);

#endif
