/* The commonest lookup, for many lanes at once. It gives the bits that texels.c does. */
#include "texels.h"

enum { MOST_LEVELS = 16 };

bool sv_is_bilinear(const sv_lookup *lookup) {
    const sv_image *image = &lookup->image->image;
    const sv_sampler *sampler = lookup->sampler;
    const sv_lookup_form *form = &lookup->form;
    SV_TRY(form->action == SV_FILTER && form->axes == 2 && form->format.bits[0] == 0);
    SV_TRY(!form->compares && !form->is_integer && !form->is_unnormalized);
    SV_TRY(sampler->mag_filter == SV_LINEAR && sampler->min_filter == SV_LINEAR);
    SV_TRY(sampler->address_modes[0] != SV_CLAMP_TO_BORDER &&
           sampler->address_modes[1] != SV_CLAMP_TO_BORDER);
    SV_TRY(image->depth == 1 && image->layers == 1 && image->samples == 1 &&
           image->channels - 1 < 4);
    SV_TRY(image->levels - 1 < MOST_LEVELS && image->width - 1 < 1u << 24 &&
           image->height - 1 < 1u << 24);
    sv_level last = sv_level_of(image, image->levels - 1);
    return last.start + (uint64_t)last.size[0] * last.size[1] <=
           lookup->image->size / sv_texel_bytes(image);
}

/* Along one axis, by lane: the first of two texels, and the weight of the second. */
typedef struct {
    int32_t sizes[SV_MOST_LOOKUPS], corners[SV_MOST_LOOKUPS];
    float weights[SV_MOST_LOOKUPS];
} axis_places;

static void find_corners(axis_places *axis, const uint32_t *places, size_t count) {
    for (size_t lane = 0; lane < count; lane++) {
        float place = sv_as_float(places[lane]) * (float)axis->sizes[lane] - 0.5f;
        axis->corners[lane] = sv_floor_of(place);
        axis->weights[lane] = sv_clamped(place - (float)axis->corners[lane], 0, 1);
    }
}

typedef struct {
    size_t first, second;
} texel_pair;

SV_INLINE texel_pair pair_of(const sv_lookup *lookup, const axis_places *axes, size_t axis,
                             size_t lane) {
    int64_t at = (int64_t)axes[axis].corners[lane] + lookup->offsets[axis],
            size = axes[axis].sizes[lane];
    uint32_t mode = lookup->sampler->address_modes[axis];
    if (at >= 0 && at + 1 < size) return (texel_pair){(size_t)at, (size_t)at + 1};
    return (texel_pair){sv_wrapped(at, size, mode), sv_wrapped(at + 1, size, mode)};
}

/* Without weight, even a texel that is infinite counts for nothing. */
SV_INLINE void add_texel(float sum[4], const uint8_t *bytes, size_t channels, float weight) {
    float texel[4] = {0, 0, 0, 1};
    if (SV_UNLIKELY(weight == 0)) return;
    memcpy(texel, bytes, channels * sizeof *texel);
    for (size_t channel = 0; channel < 4; channel++) sum[channel] += weight * texel[channel];
}

SV_INLINE void blend_texels(const sv_lookup *lookup, const axis_places axes[2],
                            const uint8_t *const *starts, size_t channels,
                            float (*restrict sums)[4], size_t count) {
    const size_t size = channels * sizeof(float);
    for (size_t lane = 0; lane < count; lane++) {
        texel_pair x = pair_of(lookup, axes, 0, lane), y = pair_of(lookup, axes, 1, lane);
        size_t row_size = (size_t)axes[0].sizes[lane] * size;
        const uint8_t *upper = starts[lane] + y.first * row_size,
                      *lower = starts[lane] + y.second * row_size;
        float right = axes[0].weights[lane], down = axes[1].weights[lane], sum[4] = {0};
        add_texel(sum, upper + x.first * size, channels, (1 - right) * (1 - down));
        add_texel(sum, upper + x.second * size, channels, right * (1 - down));
        add_texel(sum, lower + x.first * size, channels, (1 - right) * down);
        add_texel(sum, lower + x.second * size, channels, right * down);
        memcpy(sums[lane], sum, sizeof sum);
    }
}

/* In the level below each lane's, or else in the one above. */
static void filter(const sv_lookup *lookup, const uint32_t *const places[2], const float *levels,
                   bool goes_up, float (*sums)[4], size_t count) {
    const sv_image *image = &lookup->image->image;
    const uint8_t *starts[SV_MOST_LOOKUPS];
    axis_places axes[2];
    sv_level level = {0};
    for (size_t lane = 0; lane < count; lane++) {
        if (lane == 0 || levels[lane] != levels[lane - 1])
            level = sv_level_of(image, sv_min((uint32_t)levels[lane] + goes_up, image->levels - 1));
        starts[lane] = lookup->image->data + level.start * sv_texel_bytes(image);
        for (size_t axis = 0; axis < 2; axis++) axes[axis].sizes[lane] = (int32_t)level.size[axis];
    }
    for (size_t axis = 0; axis < 2; axis++) find_corners(&axes[axis], places[axis], count);
    switch (image->channels) {
    case 1: blend_texels(lookup, axes, starts, 1, sums, count); break;
    case 2: blend_texels(lookup, axes, starts, 2, sums, count); break;
    case 3: blend_texels(lookup, axes, starts, 3, sums, count); break;
    default: blend_texels(lookup, axes, starts, 4, sums, count);
    }
}

void sv_sample_bilinear(const sv_lookup *lookup, const uint32_t *const places[2],
                        const float *levels, uint32_t *const channels[4], size_t count) {
    float finer[SV_MOST_LOOKUPS][4], coarser[SV_MOST_LOOKUPS][4];
    bool is_any_between = false;
    for (size_t lane = 0; lane < count; lane++)
        is_any_between |= levels[lane] != (float)(int32_t)levels[lane];
    filter(lookup, places, levels, false, finer, count);
    if (is_any_between) filter(lookup, places, levels, true, coarser, count);
    for (size_t lane = 0; is_any_between && lane < count; lane++) {
        float whole = (float)(int32_t)levels[lane], sum[4] = {0};
        if (levels[lane] == whole) continue;
        add_texel(sum, (const uint8_t *)finer[lane], 4, whole + 1 - levels[lane]);
        add_texel(sum, (const uint8_t *)coarser[lane], 4, levels[lane] - whole);
        memcpy(finer[lane], sum, sizeof sum);
    }
    for (size_t channel = 0; channel < 4; channel++)
        for (size_t lane = 0; lane < count; lane++)
            channels[channel][lane] = sv_float_bits(finer[lane][channel]);
}
