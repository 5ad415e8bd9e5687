/* What an instruction does with the memory or the image behind one of its operands. */
#ifndef SV_ANALYSIS_ACCESSES_H
#define SV_ANALYSIS_ACCESSES_H

#include "core/binary/reader.h"

/* `how` has SV_USE bits. If `heir` isn't zero, the operand is passed on to that id, and all that
 * is done through the heir is done to it too. A function's id is the heir of what it returns. */
typedef struct {
    uint32_t how, heir;
} sv_access;

/* Whether values of a type lead to memory or to a descriptor. */
bool sv_is_handle_type(const sv_module *module, uint32_t type_id);
/* The operand at word `at` is such a value. */
sv_access sv_access_of(const sv_module *module, sv_instruction user, uint32_t at);
/* The parameter that takes a call's argument at word `at`, or zero. */
uint32_t sv_parameter_for(const sv_module *module, sv_instruction call, uint32_t at);

#endif
