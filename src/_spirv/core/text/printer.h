/* Whole modules as text. */
#ifndef SV_PRINTER_H
#define SV_PRINTER_H

#include "core/binary/reader.h"

enum {
    SV_PRINT_RAW_IDS = 1,
    SV_PRINT_HEADER = 2,
    SV_PRINT_INDENT = 4,
    SV_PRINT_OFFSETS = 8,
    SV_PRINT_COMMENTS = 16,
    SV_PRINT_NESTED_INDENT = 32,
    SV_PRINT_REORDER_BLOCKS = 64,
    SV_PRINT_COLOR = 128,
};

/* As spirv-dis prints a mapped module. */
bool sv_print_module(const sv_module *module, uint32_t options, sv_buffer *out, sv_error *error);
#endif
