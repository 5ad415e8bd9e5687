/* A module's instructions as columns of numbers. The module needs no map. */
#ifndef SV_COLUMNS_H
#define SV_COLUMNS_H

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

/* Fills SV_COLUMNS columns of `rows` words, one after another. */
void sv_fill_columns(const sv_module *module, uint32_t rows, uint8_t *columns);

#endif
