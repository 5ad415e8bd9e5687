/* Which source line each instruction came from. */
#ifndef SV_SOURCE_LINES_H
#define SV_SOURCE_LINES_H

#include "core/binary/reader.h"

/* Gives each instruction the number of the OpLine or DebugLine in effect there, or SV_NONE. */
void sv_find_line_marks(const sv_module *module, uint8_t *marks);

#endif
