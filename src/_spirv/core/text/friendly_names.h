/* The friendly names that spirv-dis gives to ids. */
#ifndef SV_FRIENDLY_NAMES_H
#define SV_FRIENDLY_NAMES_H

#include "append.h"

/* A longer suggestion falls back to the number. A suffix may come on top. */
#define SV_MAX_SUGGESTION 256u
#define SV_MAX_ID_NAME (SV_MAX_SUGGESTION + 16u)
/* In `places`: the id is named by its number. */
#define SV_NAMED_BY_NUMBER 1u

/* Zeroed names give every id its number. */
typedef struct {
    sv_idmap places; /* id to the offset of its name, which a 16-bit length precedes */
    sv_buffer text;
} sv_names;

bool sv_names_build(sv_names *names, const sv_module *module, sv_error *error);
void sv_names_free(sv_names *names);

SV_INLINE uint32_t sv_id_length(const sv_names *names, uint32_t id) {
    uint32_t place = sv_idmap_get(&names->places, id), length = 0;
    if (place > SV_NAMED_BY_NUMBER) memcpy(&length, names->text.data + place - 2, 2);
    else if (id < SV_EIGHT_DIGITS) sv_short_decimal(id, &length);
    else length = id < SV_EIGHT_DIGITS * 10 ? 9 : 10;
    return length;
}

/* Needs room for SV_MAX_ID_NAME + SV_STRING_PADDING bytes, and returns the end. */
SV_INLINE char *sv_format_id(char *out, const sv_names *names, uint32_t id) {
    uint32_t place = sv_idmap_get(&names->places, id);
    if (place <= SV_NAMED_BY_NUMBER) return sv_format_unsigned(out, id);
    uint16_t length;
    memcpy(&length, names->text.data + place - 2, 2);
    return sv_copy_padded(out, names->text.data + place, length);
}

SV_INLINE void sv_put_id(sv_buffer *out, const sv_names *names, uint32_t id) {
    if (sv_reserve(out, SV_MAX_ID_NAME + SV_STRING_PADDING))
        out->size = (size_t)(sv_format_id(out->data + out->size, names, id) - out->data);
}

#endif
