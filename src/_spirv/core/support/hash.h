/* Hashing and comparing names. They are short and of every length, so a loop over one would
 * mispredict its end. Instead a name's head is read as one block, and masked to its length. */
#ifndef SV_HASH_H
#define SV_HASH_H

#include "base.h"

#define SV_HEAD_SIZE 24u

/* A text, with its first bytes zero-extended. */
typedef struct {
    const char *text;
    size_t length;
    uint64_t head[SV_HEAD_SIZE / 8];
} sv_key;

SV_INLINE uint64_t sv_load_eight(const char *text) {
    uint64_t bytes;
    /* NOLINTNEXTLINE(*.UninitializedRead): the analyser misses the memset below. */
    memcpy(&bytes, text, 8);
    return bytes;
}

/* `readable` counts the bytes from `text` on that may be read, which is at least `length`. */
SV_INLINE sv_key sv_make_key(const char *text, size_t length, size_t readable) {
    static const uint64_t ones[SV_HEAD_SIZE / 4] = {UINT64_MAX, UINT64_MAX, UINT64_MAX};
    size_t used = length < SV_HEAD_SIZE ? length : SV_HEAD_SIZE;
    const char *mask = (const char *)ones + SV_HEAD_SIZE - used, *from = text;
    char copy[SV_HEAD_SIZE];
    if (SV_UNLIKELY(readable < SV_HEAD_SIZE))
        from = memcpy(memset(copy, 0, sizeof copy), text, used);
    return (sv_key){text,
                    length,
                    {sv_load_eight(from) & sv_load_eight(mask),
                     sv_load_eight(from + 8) & sv_load_eight(mask + 8),
                     sv_load_eight(from + 16) & sv_load_eight(mask + 16)}};
}

/* A product's high half depends on all that went in, so it becomes the low half. */
SV_INLINE uint64_t sv_absorb(uint64_t state, uint64_t bytes) {
    uint64_t product = (state ^ bytes) * SV_MULTIPLIER;
    return product << 32 | product >> 32;
}

/* The twin of `hash_name` in spirv/_grammar/perfect_hash.py. Spread it with sv_hash_bits. */
SV_INLINE uint64_t sv_hash_key(uint32_t seed, const sv_key *key) {
    uint64_t state = (seed + (uint64_t)key->length) * SV_MULTIPLIER;
    for (size_t at = 0; at < SV_COUNT(key->head); at++) state = sv_absorb(state, key->head[at]);
    for (size_t at = SV_HEAD_SIZE; SV_UNLIKELY(at < key->length); at += 8)
        state =
            sv_mix(state, sv_load_eight(key->text + (at + 8 < key->length ? at : key->length - 8)));
    return state;
}

/* Each of these bits depends on every byte of the key. */
SV_INLINE uint32_t sv_hash_bits(uint64_t state) { return (uint32_t)sv_absorb(state, 0); }

/* Whether a text of the key's length is the key's. */
SV_INLINE bool sv_key_matches(const sv_key *key, const char *text, size_t readable) {
    sv_key other = sv_make_key(text, key->length, readable);
    uint64_t difference = (key->head[0] ^ other.head[0]) | (key->head[1] ^ other.head[1]) |
                          (key->head[2] ^ other.head[2]);
    return difference == 0 &&
           (!SV_UNLIKELY(key->length > SV_HEAD_SIZE) || memcmp(key->text, text, key->length) == 0);
}

#endif
