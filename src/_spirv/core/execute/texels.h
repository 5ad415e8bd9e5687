/* Reading an image as Vulkan's chapter "Image Operations" says, for one invocation. */
#ifndef SV_EXECUTE_TEXELS_H
#define SV_EXECUTE_TEXELS_H

#include "job.h"

enum { SV_CUBE_FACES = 6 };

typedef struct {
    uint32_t words[4]; /* floats or integers */
} sv_texel;

/* One level of an image. A size of zero stands for a level that isn't there. */
typedef struct {
    uint32_t size[3];
    uint64_t start; /* in texels */
} sv_level;

typedef struct {
    const sv_host_memory *image;
    const sv_sampler *sampler;
    sv_lookup_form form;
    float coordinates[3], layer, reference, lod /* or the bias */, min_lod, gradients[2][3];
    int32_t offsets[3];
} sv_lookup;

sv_level sv_level_of(const sv_image *image, uint32_t level);
SV_INLINE uint32_t sv_texel_bytes(const sv_image *image) { return sv_min(image->channels, 4) * 4; }
/* A texel's byte in the image's memory, or SV_NONE if it isn't there. */
uint32_t sv_texel_offset(const sv_host_memory *image, sv_level level, const uint32_t place[3],
                         uint32_t layer, uint32_t sample);
/* The channels that both an image and its declared format have. */
SV_INLINE uint32_t sv_kept_channels(const sv_image *image, const sv_lookup_form *form) {
    uint32_t declared = sv_texel_words(form->format);
    return sv_min(image->channels, declared ? declared : 4);
}
/* A texel holds what the declared format can. Missing channels are zero, and a missing alpha one.
 */
sv_texel sv_read_texel(const sv_image *image, const sv_lookup_form *form, const uint8_t *bytes);
void sv_write_texel(const sv_image *image, const sv_lookup_form *form, uint8_t *bytes,
                    sv_texel texel);

/* The level of detail before clamping, and the level that it selects. */
void sv_find_lod(const sv_lookup *lookup, float *lod, float *level);
sv_texel sv_sample(const sv_lookup *lookup);
/* Whether a lookup blends four texels of a 2D image's only level, whatever its coordinates. */
bool sv_is_bilinear(const sv_lookup *lookup);
/* The same as sv_sample, but quicker, for such a lookup at many places. All are floats' bits. */
void sv_sample_bilinear(const sv_lookup *lookup, const uint32_t *const places[2],
                        uint32_t *const channels[4], size_t first, size_t end);
sv_texel sv_gather(const sv_lookup *lookup, uint32_t component);

#endif
