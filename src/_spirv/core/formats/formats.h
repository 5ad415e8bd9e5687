/* How a texel is stored, and Vulkan's conversions between that and a shader's 32-bit channels. */
#ifndef SV_FORMATS_H
#define SV_FORMATS_H

#include "core/support/base.h"

/* A shader sees the first three as floats. Floats of 10 and 11 bits have no sign. */
typedef enum {
    SV_TEXEL_FLOAT,
    SV_TEXEL_UNORM,
    SV_TEXEL_SNORM,
    SV_TEXEL_UINT,
    SV_TEXEL_SINT,
} sv_texel_kind;

/* The channels lie from a texel's lowest bit up, red first. Either all have 8, 16 or 32 bits, or
 * they are packed into one word, or there is one integer of 64 bits. */
typedef struct {
    sv_texel_kind kind;
    uint8_t bits[4]; /* zero after the last channel */
    bool is_srgb;    /* the first three channels are */
} sv_texel_format;

SV_INLINE uint32_t sv_channel_count(sv_texel_format format) {
    return (uint32_t)((format.bits[0] != 0) + (format.bits[1] != 0) + (format.bits[2] != 0) +
                      (format.bits[3] != 0));
}

/* The bytes of a stored texel. */
SV_INLINE uint32_t sv_texel_size(sv_texel_format format) {
    return (uint32_t)(format.bits[0] + format.bits[1] + format.bits[2] + format.bits[3]) / 8;
}

/* The words of a decoded texel: one for each channel, but a 64-bit integer keeps its two. */
SV_INLINE uint32_t sv_texel_words(sv_texel_format format) {
    return format.bits[0] == 64 ? 2 : sv_channel_count(format);
}

/* The format that an ImageFormat names. It has no channels for Unknown, or for a newer value. */
sv_texel_format sv_image_format(uint32_t image_format);
/* Whether a format is one that the comments above allow. The conversions take no other. */
bool sv_texel_format_is_sound(sv_texel_format format);

/* These convert `count` texels, of sv_texel_size bytes when stored and of sv_texel_words words
 * when decoded. The two memories are apart, and needn't be aligned.
 *
 * Where Vulkan leaves a choice, encoding rounds to the nearest value with ties to even, a float
 * that is too large becomes infinite, a normalized NaN is zero, and an integer that doesn't fit
 * keeps its low bits. */
void sv_decode_texels(sv_texel_format format, const uint8_t *stored, uint8_t *words, size_t count);
void sv_encode_texels(sv_texel_format format, const uint8_t *words, uint8_t *stored, size_t count);

/* Makes a texel what it would be after encoding and decoding. The channels that the format lacks
 * stay as they are, so a zeroed format changes nothing. */
void sv_round_texel(sv_texel_format format, uint32_t channels[4]);

#endif
