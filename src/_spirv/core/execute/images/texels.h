/* Reading an image as Vulkan's chapter "Image Operations" says, for one invocation. */
#ifndef SV_EXECUTE_TEXELS_H
#define SV_EXECUTE_TEXELS_H

#include "core/execute/job.h"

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
/* The level, which may be between two, for a pixel that spans the root of so many texels. */
float sv_choose_level(const sv_lookup *lookup, float squared_scale);
sv_texel sv_gather(const sv_lookup *lookup, uint32_t component);

/* A NaN gives the least. */
SV_INLINE float sv_clamped(float value, float least, float most) {
    return value > least ? (value < most ? value : most) : least;
}

SV_INLINE int32_t sv_floor_of(float value) {
    value = sv_clamped(value, -1e9f, 1e9f);
    int32_t whole = (int32_t)value;
    return whole - ((float)whole > value);
}

/* A texel's place along an axis, by an address mode. SV_NONE for the border. */
uint32_t sv_wrapped(int64_t at, int64_t size, uint32_t mode);

/* bilinear.c */
/* Whether a lookup blends four texels in each of its levels of a 2D image, wherever it is made. */
bool sv_is_bilinear(const sv_lookup *lookup);
/* The same as sv_sample, but quicker, for such a lookup in a list of lanes. The operands are those
 * of a `sample` step. */
void sv_sample_bilinear(const sv_lookup *lookup, const uint32_t *const *operands,
                        uint32_t *const channels[4], const uint32_t *lanes, size_t count);

#endif
