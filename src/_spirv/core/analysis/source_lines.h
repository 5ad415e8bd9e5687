/* Which source line each instruction came from. */
#ifndef SV_SOURCE_LINES_H
#define SV_SOURCE_LINES_H

#include "core/binary/reader.h"

/* Whether an extended instruction is of any version of NonSemantic.Shader.DebugInfo. */
bool sv_is_shader_debug_info(const sv_module *module, sv_instruction instruction);
/* Whether an instruction is a name, a source, a line, or of a debug or non-semantic set. */
bool sv_is_debug_data(const sv_module *module, sv_instruction instruction);
/* Gives each instruction the number of the OpLine or DebugLine in effect there, or SV_NONE. */
void sv_find_line_marks(const sv_module *module, uint8_t *marks);

#endif
