/* Fills the table of blocks.h that LOOPS names. */
#include "blocks.h"

SV_INLINE uint32_t ones(uint32_t bits) { return (uint32_t)sv_low_bits(bits); }

SV_INLINE int32_t sign_extended(uint32_t stored, uint32_t bits) {
    uint32_t sign = ones(bits) ^ ones(bits) >> 1;
    return (int32_t)((stored ^ sign) - sign);
}

/* `one` is the integer that stands for 1.0. */
SV_INLINE uint32_t from_normalized(int32_t stored, uint32_t one) {
    float value = (float)stored / (float)one;
    return sv_float_bits(value < -1 ? -1 : value);
}

SV_INLINE uint32_t to_normalized(uint32_t word, float least, uint32_t one) {
    float value = sv_as_float(word);
    float clamped = value > least ? (value < 1 ? value : 1) : value <= least ? least : 0;
    return (uint32_t)(int32_t)rintf(clamped * (float)one);
}

#define REPLACE_EACH(result)                                                                       \
    for (size_t at = 0; at < count; at++) {                                                        \
        uint32_t value = values[at];                                                               \
        values[at] = (result);                                                                     \
    }

/* These two work in place. A stored value has zeros above its bits. */
SV_INLINE void decode_values(sv_texel_kind kind, uint32_t bits, uint32_t *values, size_t count) {
    if (bits >= 32) return;
    switch (kind) {
    case SV_TEXEL_FLOAT: REPLACE_EACH(sv_from_small_float(value, bits)) break;
    case SV_TEXEL_UNORM: REPLACE_EACH(from_normalized((int32_t)value, ones(bits))) break;
    case SV_TEXEL_SNORM:
        REPLACE_EACH(from_normalized(sign_extended(value, bits), ones(bits - 1))) break;
    case SV_TEXEL_SINT: REPLACE_EACH((uint32_t)sign_extended(value, bits)) break;
    case SV_TEXEL_UINT: break;
    }
}

SV_INLINE void encode_values(sv_texel_kind kind, uint32_t bits, uint32_t *values, size_t count) {
    if (bits >= 32) return;
    switch (kind) {
    case SV_TEXEL_FLOAT: REPLACE_EACH(sv_to_small_float(value, bits)) break;
    case SV_TEXEL_UNORM: REPLACE_EACH(to_normalized(value, 0, ones(bits))) break;
    case SV_TEXEL_SNORM: REPLACE_EACH(to_normalized(value, -1, ones(bits - 1)) & ones(bits)) break;
    case SV_TEXEL_SINT:
    case SV_TEXEL_UINT: REPLACE_EACH(value & ones(bits)) break;
    }
}

static void decode_packed(sv_texel_format format, const uint8_t *stored, uint32_t *words,
                          size_t count) {
    uint32_t values[SV_TEXEL_BLOCK], channels = sv_channel_count(format);
    for (uint32_t channel = 0, shift = 0; channel < channels; shift += format.bits[channel++]) {
        uint32_t bits = format.bits[channel];
        for (size_t at = 0; at < count; at++)
            values[at] = sv_load(stored, at) >> shift & ones(bits);
        decode_values(format.kind, bits, values, count);
        for (size_t at = 0; at < count; at++) words[at * channels + channel] = values[at];
    }
}

static void encode_packed(sv_texel_format format, const uint32_t *words, uint8_t *stored,
                          size_t count) {
    uint32_t values[SV_TEXEL_BLOCK], packed[SV_TEXEL_BLOCK] = {0},
                                     channels = sv_channel_count(format);
    for (uint32_t channel = 0, shift = 0; channel < channels; shift += format.bits[channel++]) {
        for (size_t at = 0; at < count; at++) values[at] = words[at * channels + channel];
        encode_values(format.kind, format.bits[channel], values, count);
        for (size_t at = 0; at < count; at++) packed[at] |= values[at] << shift;
    }
    memcpy(stored, packed, count * 4);
}

/* Where all channels are alike, it doesn't matter which is which. */
static void decode_alike(sv_texel_format format, const uint8_t *restrict stored,
                         uint32_t *restrict words, size_t count) {
    size_t length = count * sv_texel_words(format);
    if (format.bits[0] == 8)
        for (size_t at = 0; at < length; at++) words[at] = stored[at];
    else if (format.bits[0] == 16)
        for (size_t at = 0; at < length; at++)
            words[at] = stored[2 * at] | (uint32_t)stored[2 * at + 1] << 8;
    else memcpy(words, stored, length * 4);
    decode_values(format.kind, format.bits[0], words, length);
}

static void encode_alike(sv_texel_format format, uint32_t *restrict words, uint8_t *restrict stored,
                         size_t count) {
    size_t length = count * sv_texel_words(format);
    encode_values(format.kind, format.bits[0], words, length);
    if (format.bits[0] == 8)
        for (size_t at = 0; at < length; at++) stored[at] = (uint8_t)words[at];
    else if (format.bits[0] == 16)
        for (size_t at = 0; at < length; at++)
            memcpy(stored + 2 * at, &(uint16_t){(uint16_t)words[at]}, 2);
    else memcpy(stored, words, length * 4);
}

const sv_block_loops LOOPS = {decode_packed, encode_packed, decode_alike, encode_alike};
