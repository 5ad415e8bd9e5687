/* How much of a module each opcode and each section takes. The module needs no map. */
#ifndef SV_COUNTS_H
#define SV_COUNTS_H

#include "reader.h"

/* Appends pairs of opcode and count, in order of first appearance. */
bool sv_histogram(const sv_module *module, sv_buffer *pairs, sv_error *error);
void sv_measure_sections(const sv_module *module, uint32_t words[SV_SECTION_FUNCTIONS + 1]);

#endif
