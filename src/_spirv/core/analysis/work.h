/* What kind of work an instruction is, for counting a shader's cost. */
#ifndef SV_ANALYSIS_WORK_H
#define SV_ANALYSIS_WORK_H

#include "core/binary/reader.h"

/* OTHER is for what does no work of its own: declarations, debug data, addresses, swizzles,
 * and the loads and stores of locals, inputs and outputs. */
#define SV_WORK_CLASSES(X) X(OTHER) X(ARITHMETIC) X(TRANSCENDENTAL) X(TEXTURE) X(MEMORY) X(CONTROL)
#define SV_DECLARE_WORK(name) SV_WORK_##name,
typedef enum { SV_WORK_CLASSES(SV_DECLARE_WORK) } sv_work;

sv_work sv_work_of(const sv_module *module, sv_instruction instruction);
/* Fills two columns with a word for each instruction: its source line or zero, and its sv_work. */
void sv_fill_work_columns(const sv_module *module, uint8_t *columns);

#endif
