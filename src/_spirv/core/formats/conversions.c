/* Vulkan's "Fixed-Point Data Conversions" and "Floating-Point Format Conversions". Texels go
 * through in blocks, so that each step is a plain loop over words, which the compiler vectorises.
 */
#include "blocks.h"
#include "core/support/processor.h"

#define LOOPS sv_portable_block_loops
#include "block_loops.h"

enum { COLOR_CHANNELS = 3 };

static const sv_block_loops *choose_loops(void) {
#if SV_BUILDS_AVX2
    if (sv_has_avx2()) return &sv_avx2_block_loops;
#endif
    return &sv_portable_block_loops;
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

static void decode_blocks(sv_texel_format format, const uint8_t *stored, uint8_t *words,
                          size_t count) {
    const sv_block_loops *loops = choose_loops();
    uint32_t block[SV_TEXEL_BLOCK * 4], size = sv_texel_size(format),
                                        word_count = sv_texel_words(format);
    for (size_t done = 0; done < count; done += SV_TEXEL_BLOCK) {
        size_t texels = count - done < SV_TEXEL_BLOCK ? count - done : SV_TEXEL_BLOCK;
        if (is_packed(format)) loops->decode_packed(format, stored + done * size, block, texels);
        else loops->decode_alike(format, stored + done * size, block, texels);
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
    if (format.is_srgb && format.bits[0] == 8 && !is_packed(format) && count > SV_TEXEL_BLOCK)
        decode_srgb_bytes(format, stored, words, count);
    else decode_blocks(format, stored, words, count);
}

void sv_encode_texels(sv_texel_format format, const uint8_t *words, uint8_t *stored, size_t count) {
    assert(sv_texel_format_is_sound(format));
    const sv_block_loops *loops = choose_loops();
    uint32_t block[SV_TEXEL_BLOCK * 4], size = sv_texel_size(format),
                                        word_count = sv_texel_words(format);
    for (size_t done = 0; done < count; done += SV_TEXEL_BLOCK) {
        size_t texels = count - done < SV_TEXEL_BLOCK ? count - done : SV_TEXEL_BLOCK;
        memcpy(block, words + done * word_count * 4, texels * word_count * 4);
        if (format.is_srgb) map_colors(to_srgb, block, word_count, texels);
        if (is_packed(format)) loops->encode_packed(format, block, stored + done * size, texels);
        else loops->encode_alike(format, block, stored + done * size, texels);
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
