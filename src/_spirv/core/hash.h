/* Hashing and comparing short texts, without the cost of a call. */
#ifndef SV_HASH_H
#define SV_HASH_H

#include "base.h"

SV_INLINE uint64_t sv_load_eight(const char *text) {
    uint64_t bytes;
    memcpy(&bytes, text, 8);
    return bytes;
}

/* The last one to eight bytes of a nonempty text as a number, from loads that overlap. */
SV_INLINE uint64_t sv_last_bytes(const char *text, size_t length) {
    const uint8_t *bytes = (const uint8_t *)text;
    if (length >= 8) return sv_load_eight(text + length - 8) >> (0 - length) % 8 * 8;
    if (length >= 4)
        return sv_load(bytes, 0) | (uint64_t)sv_load(bytes + length - 4, 0) << 8 * (length - 4);
    return bytes[0] | (uint64_t)bytes[length / 2] << 8 * (length / 2) |
           (uint64_t)bytes[length - 1] << 8 * (length - 1);
}

SV_INLINE uint64_t sv_hash_text(uint32_t seed, const char *text, size_t length) {
    uint64_t state = (uint64_t)seed << 32 | (uint32_t)length;
    for (size_t at = 0; at + 8 < length; at += 8) state = sv_mix(state, sv_load_eight(text + at));
    return length ? sv_mix(state, sv_last_bytes(text, length)) : state;
}

/* The texts aren't empty. */
SV_INLINE bool sv_same_text(const char *a, const char *b, size_t length) {
    uint64_t difference = sv_last_bytes(a, length) ^ sv_last_bytes(b, length);
    for (size_t at = 0; at + 8 < length; at += 8)
        difference |= sv_load_eight(a + at) ^ sv_load_eight(b + at);
    return difference == 0;
}

#endif
