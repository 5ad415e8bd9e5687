/* Vulkan's "Fixed-Point Data Conversions" and "Floating-Point Format Conversions". Texels go
 * through in blocks, so that each step is a plain loop over words, which the compiler vectorises.
 */
#include "formats.h"

#include <math.h>

#include "small_floats.h"

enum { BLOCK = 256 /* texels */, COLOR_CHANNELS = 3 };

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

/* The sRGB transfer functions of the Khronos Data Format Specification. */
static uint32_t from_srgb(uint32_t word) {
    float value = sv_as_float(word);
    return sv_float_bits(value <= 0.04045f ? value / 12.92f
                                           : powf((value + 0.055f) / 1.055f, 2.4f));
}

static uint32_t to_srgb(uint32_t word) {
    float value = sv_as_float(word);
    return sv_float_bits(value <= 0.0031308f ? value * 12.92f
                                             : 1.055f * powf(value, (float)(1 / 2.4)) - 0.055f);
}

SV_INLINE void map_colors(uint32_t (*function)(uint32_t), uint32_t *words, uint32_t channels,
                          size_t count) {
    for (; count > 0; count--, words += channels)
        for (uint32_t channel = 0; channel < sv_min(channels, COLOR_CHANNELS); channel++)
            words[channel] = function(words[channel]);
}

SV_INLINE bool is_packed(sv_texel_format format) {
    uint32_t channels = sv_channel_count(format), first = format.bits[0];
    for (uint32_t channel = 1; channel < channels; channel++)
        if (format.bits[channel] != first) return true;
    return false;
}

SV_WIDE void decode_packed(sv_texel_format format, const uint8_t *stored, uint32_t *words,
                           size_t count) {
    uint32_t values[BLOCK], channels = sv_channel_count(format);
    for (uint32_t channel = 0, shift = 0; channel < channels; shift += format.bits[channel++]) {
        uint32_t bits = format.bits[channel];
        for (size_t at = 0; at < count; at++)
            values[at] = sv_load(stored, at) >> shift & ones(bits);
        decode_values(format.kind, bits, values, count);
        for (size_t at = 0; at < count; at++) words[at * channels + channel] = values[at];
    }
}

SV_WIDE void encode_packed(sv_texel_format format, const uint32_t *words, uint8_t *stored,
                           size_t count) {
    uint32_t values[BLOCK], packed[BLOCK] = {0}, channels = sv_channel_count(format);
    for (uint32_t channel = 0, shift = 0; channel < channels; shift += format.bits[channel++]) {
        for (size_t at = 0; at < count; at++) values[at] = words[at * channels + channel];
        encode_values(format.kind, format.bits[channel], values, count);
        for (size_t at = 0; at < count; at++) packed[at] |= values[at] << shift;
    }
    memcpy(stored, packed, count * 4);
}

/* Where all channels are alike, it doesn't matter which is which. */
SV_WIDE void decode_alike(sv_texel_format format, const uint8_t *restrict stored,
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

SV_WIDE void encode_alike(sv_texel_format format, uint32_t *restrict words,
                          uint8_t *restrict stored, size_t count) {
    size_t length = count * sv_texel_words(format);
    encode_values(format.kind, format.bits[0], words, length);
    if (format.bits[0] == 8)
        for (size_t at = 0; at < length; at++) stored[at] = (uint8_t)words[at];
    else if (format.bits[0] == 16)
        for (size_t at = 0; at < length; at++)
            memcpy(stored + 2 * at, &(uint16_t){(uint16_t)words[at]}, 2);
    else memcpy(stored, words, length * 4);
}

static void decode_blocks(sv_texel_format format, const uint8_t *stored, uint8_t *words,
                          size_t count) {
    uint32_t block[BLOCK * 4], size = sv_texel_size(format), word_count = sv_texel_words(format);
    for (size_t done = 0; done < count; done += BLOCK) {
        size_t texels = count - done < BLOCK ? count - done : BLOCK;
        if (is_packed(format)) decode_packed(format, stored + done * size, block, texels);
        else decode_alike(format, stored + done * size, block, texels);
        if (format.is_srgb) map_colors(from_srgb, block, word_count, texels);
        memcpy(words + done * word_count * 4, block, texels * word_count * 4);
    }
}

/* Powers are slow, and a byte has few values. So each of them is decoded once. */
static void decode_srgb_bytes(sv_texel_format format, const uint8_t *stored, uint8_t *words,
                              size_t count) {
    uint32_t colors[256], alphas[256], channels = sv_channel_count(format);
    for (uint32_t byte = 0; byte < 256; byte++) alphas[byte] = byte;
    decode_values(format.kind, 8, alphas, 256);
    for (uint32_t byte = 0; byte < 256; byte++) colors[byte] = from_srgb(alphas[byte]);
    for (size_t at = 0; at < count * channels;)
        for (uint32_t channel = 0; channel < channels; channel++, at++)
            sv_store(words, at, (channel < COLOR_CHANNELS ? colors : alphas)[stored[at]]);
}

void sv_decode_texels(sv_texel_format format, const uint8_t *stored, uint8_t *words, size_t count) {
    assert(sv_texel_format_is_sound(format));
    if (format.is_srgb && format.bits[0] == 8 && !is_packed(format) && count > BLOCK)
        decode_srgb_bytes(format, stored, words, count);
    else decode_blocks(format, stored, words, count);
}

void sv_encode_texels(sv_texel_format format, const uint8_t *words, uint8_t *stored, size_t count) {
    assert(sv_texel_format_is_sound(format));
    uint32_t block[BLOCK * 4], size = sv_texel_size(format), word_count = sv_texel_words(format);
    for (size_t done = 0; done < count; done += BLOCK) {
        size_t texels = count - done < BLOCK ? count - done : BLOCK;
        memcpy(block, words + done * word_count * 4, texels * word_count * 4);
        if (format.is_srgb) map_colors(to_srgb, block, word_count, texels);
        if (is_packed(format)) encode_packed(format, block, stored + done * size, texels);
        else encode_alike(format, block, stored + done * size, texels);
    }
}

void sv_round_texel(sv_texel_format format, uint32_t channels[4]) {
    uint32_t count = sv_channel_count(format);
    if (format.is_srgb) map_colors(to_srgb, channels, count, 1);
    for (uint32_t channel = 0; channel < count; channel++) {
        encode_values(format.kind, format.bits[channel], &channels[channel], 1);
        decode_values(format.kind, format.bits[channel], &channels[channel], 1);
    }
    if (format.is_srgb) map_colors(from_srgb, channels, count, 1);
}
