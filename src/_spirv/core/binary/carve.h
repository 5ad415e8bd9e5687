/* Finds modules inside other data. */
#ifndef SV_CARVE_H
#define SV_CARVE_H

#include "core/grammar/grammar.h"

typedef struct {
    size_t offset, size;
} sv_span;

/* Appends an sv_span for each whole module, in either byte order and at any alignment. */
bool sv_carve(const sv_grammar *grammar, const uint8_t *blob, size_t size, sv_buffer *spans,
              sv_error *error);

#endif
