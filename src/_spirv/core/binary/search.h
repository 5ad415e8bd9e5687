/* Finds instructions by opcode. The module needs no map, unless a query has a set. */
#ifndef SV_SEARCH_H
#define SV_SEARCH_H

#include "reader.h"

/* An opcode, or an extended instruction if `set` isn't SV_KIND_OP. */
typedef struct {
    uint32_t set, opcode;
} sv_query;

/* Counts the matches, and appends their first words to `starts` unless that is NULL. */
uint32_t sv_find_instructions(const sv_module *module, const sv_query *queries, size_t query_count,
                              sv_buffer *starts);

#endif
