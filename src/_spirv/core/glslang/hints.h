/* Hints: the text in parentheses after an id in glslang's listing, as in 7(f16vec4). */
#ifndef SV_HINTS_H
#define SV_HINTS_H

#include "core/binary/reader.h"

typedef struct {
    const char *borrowed; /* a literal or a string of the module; NULL if the text is in `own` */
    uint32_t length;
    uint32_t widths; /* which of "8", "16" and "64" the text holds, a bit for each */
    char own[16];
} sv_hint;

typedef struct {
    sv_idmap places; /* id to index in `hints` + 1 */
    sv_buffer hints;
} sv_hints;

SV_INLINE const char *sv_hint_text(const sv_hint *hint) {
    return hint->borrowed ? hint->borrowed : hint->own;
}

SV_INLINE bool sv_hints_failed(const sv_hints *hints) {
    return hints->places.failed || hints->hints.failed;
}

void sv_hints_init(sv_hints *hints, const sv_module *module);
void sv_hints_free(sv_hints *hints);
/* NULL if the id has none so far. Valid until the next sv_hints_learn. */
const sv_hint *sv_hint_of(const sv_hints *hints, uint32_t id);
/* Takes the hint that an instruction gives, if any. Hints show only on later lines. */
void sv_hints_learn(sv_hints *hints, sv_instruction instruction);

#endif
