/* The optional operands of a load, a store or a copy. */
#ifndef SV_ANALYSIS_MEMORY_OPERANDS_H
#define SV_ANALYSIS_MEMORY_OPERANDS_H

#include "core/binary/reader.h"

typedef struct {
    uint32_t mask;      /* MemoryAccess */
    uint32_t alignment; /* or zero */
    uint32_t end;       /* the word after them */
    /* The words of two scopes, or zero. */
    uint32_t available, visible;
} sv_memory_operands;

/* They follow their mask, at the word `at`, in the order of its bits. */
SV_INLINE sv_memory_operands sv_memory_operands_at(sv_instruction instruction, uint32_t at) {
    sv_memory_operands found = {.mask = sv_word(instruction, at++)};
    if (found.mask & SV_MemoryAccess_Aligned) found.alignment = sv_word(instruction, at++);
    if (found.mask & SV_MemoryAccess_MakePointerAvailable) found.available = at++;
    if (found.mask & SV_MemoryAccess_MakePointerVisible) found.visible = at++;
    if (found.mask & SV_MemoryAccess_AliasScopeINTELMask) at++;
    if (found.mask & SV_MemoryAccess_NoAliasINTELMask) at++;
    found.end = at;
    return found;
}

#endif
