/* The conversions of a block of texels, which are built twice: see support/processor.h. */
#ifndef SV_FORMATS_BLOCKS_H
#define SV_FORMATS_BLOCKS_H

#include "formats.h"

#include <math.h>

#include "small_floats.h"

enum { SV_TEXEL_BLOCK = 256 };

/* Each takes up to SV_TEXEL_BLOCK texels, and knows nothing of sRGB. */
typedef struct {
    void (*decode_packed)(sv_texel_format format, const uint8_t *stored, uint32_t *words,
                          size_t count);
    void (*encode_packed)(sv_texel_format format, const uint32_t *words, uint8_t *stored,
                          size_t count);
    void (*decode_alike)(sv_texel_format format, const uint8_t *restrict stored,
                         uint32_t *restrict words, size_t count);
    /* It spoils the words. */
    void (*encode_alike)(sv_texel_format format, uint32_t *restrict words, uint8_t *restrict stored,
                         size_t count);
} sv_block_loops;

extern const sv_block_loops sv_portable_block_loops, sv_avx2_block_loops;

#endif
