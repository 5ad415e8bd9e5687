/* Facts gathered in one pass over a module's instructions. */
#ifndef SV_SURVEY_H
#define SV_SURVEY_H

#include "reader.h"

enum {
    SV_COLUMN_OPCODE,
    SV_COLUMN_OFFSET,
    SV_COLUMN_WORD_COUNT,
    SV_COLUMN_RESULT_ID,
    SV_COLUMN_TYPE_ID,
    SV_COLUMN_FUNCTION,
    SV_COLUMN_BLOCK,
    SV_COLUMNS
};

/* An opcode, or an extended instruction if `set` isn't SV_KIND_OP. */
typedef struct {
    uint32_t set, opcode;
} sv_query;

/* The next four need no map, unless a query has a set. */

/* Appends pairs of opcode and count, in order of first appearance. */
bool sv_histogram(const sv_module *module, sv_buffer *pairs, sv_error *error);
/* Fills SV_COLUMNS columns of `rows` words, one after another. */
void sv_fill_columns(const sv_module *module, uint32_t rows, uint8_t *columns);
/* Counts the matches, and appends their first words to `starts` unless that is NULL. */
uint32_t sv_find_instructions(const sv_module *module, const sv_query *queries, size_t query_count,
                              sv_buffer *starts);
void sv_measure_sections(const sv_module *module, uint32_t words[SV_SECTION_FUNCTIONS + 1]);

/* Appends triples of kind, value and instruction number: the first use of each grammar entry. */
bool sv_find_first_uses(const sv_module *module, sv_buffer *triples, sv_error *error);
/* Gives each instruction the number of the OpLine or DebugLine in effect there, or SV_NONE. */
void sv_find_line_marks(const sv_module *module, uint8_t *marks);

#endif
