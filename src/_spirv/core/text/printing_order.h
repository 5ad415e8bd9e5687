/* The order and indentation that spirv-dis gives to the blocks of structured control flow. */
#ifndef SV_PRINTING_ORDER_H
#define SV_PRINTING_ORDER_H

#include "core/binary/reader.h"

typedef struct {
    uint32_t first, end; /* instruction numbers */
    uint32_t level;      /* two for each construct, and one for a continue construct */
} sv_placed_block;

/* Appends an sv_placed_block for each block from the label `*number` on, and moves `*number` to
 * the function's end. */
bool sv_order_for_printing(const sv_module *module, uint32_t *number, bool reorder, sv_buffer *out,
                           sv_error *error);

#endif
