/* What an instruction does besides giving a result: the one place that says what is pure. */
#ifndef SV_EFFECTS_H
#define SV_EFFECTS_H

#include "grammar.h"
#include "core/support/idmap.h"

typedef enum {
    /* Its result, if it has one, follows from its operands. Declarations, names, decorations and
     * debug information count as pure. */
    SV_EFFECT_PURE,
    /* Its result also depends on memory, on other invocations or on the path taken. It changes
     * nothing, so it can go when that result is unused. */
    SV_EFFECT_READS,
    /* It writes, emits, prints or synchronises. Atomic and volatile reads count too. */
    SV_EFFECT_WRITES,
    /* It does whatever the function that it calls does. */
    SV_EFFECT_CALLS,
    /* It gives a function its shape: its start and end, a label, a merge or a terminator. */
    SV_EFFECT_CONTROL,
    /* We don't know the instruction, so it might do anything. */
    SV_EFFECT_UNKNOWN,
} sv_effect;

/* The effect of the instruction in `count` words. `imports` is its module's map of that name. */
sv_effect sv_effect_of(const sv_grammar *grammar, const sv_idmap *imports, const uint8_t *words,
                       uint32_t count);

/* Whether running the instruction matters even when nothing uses its result. */
SV_INLINE bool sv_has_side_effects(sv_effect effect) { return effect >= SV_EFFECT_WRITES; }

#endif
