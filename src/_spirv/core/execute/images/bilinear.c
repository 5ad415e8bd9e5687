/* The commonest lookup, for many lanes at once. It gives the bits that texels.c does. */
#include "texels.h"

#include <math.h>

#include "core/support/processor.h"

enum { MOST_LEVELS = 16, CHUNK = 64 };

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

/* Along one axis, for some lookups: the first of two texels, and the weight of the second. */
typedef struct {
    float places[CHUNK], weights[CHUNK];
    int32_t sizes[CHUNK], corners[CHUNK];
} axis_places;

/* Lookups, each in one level. */
typedef struct {
    size_t count;
    const uint8_t *starts[CHUNK];
    axis_places axes[2];
    float sums[CHUNK][4];
} filters;

static void find_corners(axis_places *axis, size_t count) {
    for (size_t at = 0; at < count; at++) {
        float place = axis->places[at] * (float)axis->sizes[at] - 0.5f;
        axis->corners[at] = sv_floor_of(place);
        axis->weights[at] = sv_clamped(place - (float)axis->corners[at], 0, 1);
    }
}

typedef struct {
    size_t first, second;
} texel_pair;

SV_INLINE texel_pair pair_of(const sv_lookup *lookup, const filters *self, size_t axis, size_t at) {
    int64_t corner = (int64_t)self->axes[axis].corners[at] + lookup->offsets[axis],
            size = self->axes[axis].sizes[at];
    uint32_t mode = lookup->sampler->address_modes[axis];
    if (corner >= 0 && corner + 1 < size) return (texel_pair){(size_t)corner, (size_t)corner + 1};
    return (texel_pair){sv_wrapped(corner, size, mode), sv_wrapped(corner + 1, size, mode)};
}

/* Without weight, even a texel that is infinite counts for nothing. */
SV_INLINE void add_texel(float sum[4], const void *bytes, size_t channels, float weight) {
    float texel[4] = {0, 0, 0, 1};
    if (SV_UNLIKELY(weight == 0)) return;
    memcpy(texel, bytes, channels * sizeof *texel);
    SV_ONE_VECTOR for (size_t channel = 0; channel < 4; channel++) sum[channel] +=
        weight * texel[channel];
}

SV_INLINE void blend_texels(const sv_lookup *lookup, filters *self, size_t channels) {
    const size_t size = channels * sizeof(float);
    for (size_t at = 0, count = self->count; at < count; at++) {
        texel_pair x = pair_of(lookup, self, 0, at), y = pair_of(lookup, self, 1, at);
        size_t row_size = (size_t)self->axes[0].sizes[at] * size;
        const uint8_t *upper = self->starts[at] + y.first * row_size,
                      *lower = self->starts[at] + y.second * row_size;
        float right = self->axes[0].weights[at], down = self->axes[1].weights[at], sum[4] = {0};
        add_texel(sum, upper + x.first * size, channels, (1 - right) * (1 - down));
        add_texel(sum, upper + x.second * size, channels, right * (1 - down));
        add_texel(sum, lower + x.first * size, channels, (1 - right) * down);
        add_texel(sum, lower + x.second * size, channels, right * down);
        memcpy(self->sums[at], sum, sizeof sum);
    }
}

static void filter(const sv_lookup *lookup, filters *self) {
    for (size_t axis = 0; axis < 2; axis++) find_corners(&self->axes[axis], self->count);
    switch (lookup->image->image.channels) {
    case 1: blend_texels(lookup, self, 1); break;
    case 2: blend_texels(lookup, self, 2); break;
    case 3: blend_texels(lookup, self, 3); break;
    default: blend_texels(lookup, self, 4);
    }
}

typedef struct {
    sv_lookup lookup; /* with the levels of detail of the last lane */
    const uint32_t *const *operands;
    sv_level levels[MOST_LEVELS];
    float squared_scale, level; /* of the last lane */
} sampling;

SV_INLINE float operand_at(const sampling *self, size_t which, size_t lane) {
    return sv_as_float(self->operands[which][lane]);
}

SV_INLINE float squared_scale(const sampling *self, size_t gradient, size_t lane) {
    float across = operand_at(self, gradient, lane) * (float)self->levels[0].size[0];
    float down = operand_at(self, gradient + 1, lane) * (float)self->levels[0].size[1];
    return across * across + down * down;
}

/* The lanes of a quad mostly share theirs. */
SV_INLINE float level_in(sampling *self, size_t lane) {
    float along_x = squared_scale(self, SV_LOOKUP_GRADIENTS, lane),
          along_y = squared_scale(self, SV_LOOKUP_GRADIENTS + 3, lane);
    float scale = along_y > along_x || isnan(along_x) ? along_y : along_x;
    float lod = operand_at(self, SV_LOOKUP_LOD, lane),
          min_lod = operand_at(self, SV_LOOKUP_MIN_LOD, lane);
    if (scale == self->squared_scale && lod == self->lookup.lod && min_lod == self->lookup.min_lod)
        return self->level;
    self->lookup.lod = lod;
    self->lookup.min_lod = min_lod;
    self->squared_scale = scale;
    return self->level = sv_choose_level(&self->lookup, scale);
}

SV_INLINE void add_filter(const sampling *self, filters *to, size_t lane, uint32_t level) {
    const sv_host_memory *image = self->lookup.image;
    to->starts[to->count] = image->data + self->levels[level].start * sv_texel_bytes(&image->image);
    for (size_t axis = 0; axis < 2; axis++) {
        to->axes[axis].sizes[to->count] = (int32_t)self->levels[level].size[axis];
        to->axes[axis].places[to->count] = operand_at(self, SV_LOOKUP_PLACE + axis, lane);
    }
    to->count++;
}

static void sample_chunk(sampling *self, uint32_t *const channels[4], const uint32_t *lanes,
                         size_t count) {
    filters finer, coarser;
    float levels[CHUNK];
    finer.count = coarser.count = 0;
    for (size_t at = 0; at < count; at++) {
        levels[at] = self->lookup.image->image.levels > 1 ? level_in(self, lanes[at]) : 0;
        uint32_t whole = (uint32_t)levels[at];
        add_filter(self, &finer, lanes[at], whole);
        if (levels[at] != (float)whole) add_filter(self, &coarser, lanes[at], whole + 1);
    }
    filter(&self->lookup, &finer);
    filter(&self->lookup, &coarser);
    for (size_t at = 0, next = 0; at < count; at++) {
        float whole = (float)(uint32_t)levels[at], between[4] = {0};
        const float *sum = finer.sums[at];
        if (levels[at] != whole) {
            add_texel(between, sum, 4, whole + 1 - levels[at]);
            add_texel(between, coarser.sums[next++], 4, levels[at] - whole);
            sum = between;
        }
        for (size_t channel = 0; channel < 4; channel++)
            channels[channel][lanes[at]] = sv_float_bits(sum[channel]);
    }
}

void sv_sample_bilinear(const sv_lookup *lookup, const uint32_t *const *operands,
                        uint32_t *const channels[4], const uint32_t *lanes, size_t count) {
    sampling self = {.lookup = *lookup, .operands = operands, .squared_scale = NAN};
    for (uint32_t level = 0; level < lookup->image->image.levels; level++)
        self.levels[level] = sv_level_of(&lookup->image->image, level);
    for (size_t first = 0; first < count; first += CHUNK)
        sample_chunk(&self, channels, lanes + first, count - first < CHUNK ? count - first : CHUNK);
}
