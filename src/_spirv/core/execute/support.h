/* What the engine makes of each part of SPIR-V that could change a result. */
#ifndef SV_EXECUTE_SUPPORT_H
#define SV_EXECUTE_SUPPORT_H

#include "core/support/base.h"

typedef enum {
    SV_UNLISTED, /* and so refused */
    SV_REFUSED,
    SV_HARMLESS, /* known not to change a result */
    SV_IMPLEMENTED,
} sv_support;

typedef enum {
    SV_OPCODES, /* of types, and of the instructions in blocks */
    SV_EXECUTION_MODES,
    SV_DECORATIONS,
    SV_IMAGE_OPERANDS, /* by bit */
} sv_feature_kind;

sv_support sv_support_of(sv_feature_kind kind, uint32_t value);

SV_INLINE bool sv_is_supported(sv_feature_kind kind, uint32_t value) {
    return sv_support_of(kind, value) > SV_REFUSED;
}

#endif
