#include "texels.h"

#include <math.h>

#include "core/analysis/values/arithmetic.h"
#include "core/analysis/values/exponentials.h"

sv_level sv_level_of(const sv_image *image, uint32_t level) {
    sv_level found = {{image->width, image->height, image->depth}, 0};
    if (level >= sv_min(image->levels, 32)) return (sv_level){0};
    for (; level > 0; level--) {
        found.start += (uint64_t)found.size[0] * found.size[1] * found.size[2] * image->layers;
        for (size_t axis = 0; axis < 3; axis++) found.size[axis] = sv_max(found.size[axis] / 2, 1);
    }
    return found;
}

uint32_t sv_texel_offset(const sv_host_memory *image, sv_level level, const uint32_t place[3],
                         uint32_t layer, uint32_t sample) {
    const sv_image *shape = &image->image;
    if (place[0] >= level.size[0] || place[1] >= level.size[1] || place[2] >= level.size[2] ||
        layer >= shape->layers || sample >= shape->samples)
        return SV_NONE;
    uint64_t texel =
        level.start +
        (((uint64_t)layer * level.size[2] + place[2]) * level.size[1] + place[1]) * level.size[0] +
        place[0];
    uint64_t bytes = sv_texel_bytes(shape), offset = (texel * shape->samples + sample) * bytes;
    return offset < image->size && offset + bytes <= image->size ? (uint32_t)offset : SV_NONE;
}

sv_texel sv_read_texel(const sv_image *image, const sv_lookup_form *form, const uint8_t *bytes) {
    sv_texel texel = {{0, 0, 0, form->is_integer ? 1 : sv_float_bits(1)}};
    uint32_t channels = sv_kept_channels(image, form);
    if (channels == 4) memcpy(texel.words, bytes, sizeof texel.words);
    else
        for (size_t at = 0; at < channels; at++) texel.words[at] = sv_load(bytes, at);
    if (form->format.bits[0] != 0) sv_round_texel(form->format, texel.words);
    return texel;
}

void sv_write_texel(const sv_image *image, const sv_lookup_form *form, uint8_t *bytes,
                    sv_texel texel) {
    sv_round_texel(form->format, texel.words);
    sv_round_texel(image->format, texel.words);
    memcpy(bytes, texel.words, sv_kept_channels(image, form) * sizeof(uint32_t));
}

/* For each face of a cube: the axis and the sign of its s, of its t and of its normal. */
static const struct {
    uint8_t axis;
    float sign;
} CUBE[SV_CUBE_FACES][3] = {
    {{2, -1}, {1, -1}, {0, 1}}, {{2, 1}, {1, -1}, {0, -1}}, {{0, 1}, {2, 1}, {1, 1}},
    {{0, 1}, {2, -1}, {1, -1}}, {{0, 1}, {1, -1}, {2, 1}},  {{0, -1}, {1, -1}, {2, -1}},
};

static float on_face(const float direction[3], uint32_t face, size_t which) {
    return CUBE[face][which].sign * direction[CUBE[face][which].axis];
}

static uint32_t select_face(const float direction[3], float coordinates[2]) {
    float x = fabsf(direction[0]), y = fabsf(direction[1]), z = fabsf(direction[2]);
    uint32_t axis = z >= x && z >= y ? 2 : y >= x ? 1 : 0, face = axis * 2 + (direction[axis] < 0);
    for (size_t at = 0; at < 2; at++)
        coordinates[at] = 0.5f * on_face(direction, face, at) / on_face(direction, face, 2) + 0.5f;
    return face;
}

/* A lookup within one layer, or one face. */
typedef struct {
    const sv_lookup *lookup;
    uint32_t axes, layer, face;
    float coordinates[3];
} footprint;

static footprint footprint_of(const sv_lookup *lookup) {
    footprint area = {lookup, lookup->form.is_cube ? 2 : lookup->form.axes, 0, 0, {0}};
    uint32_t faces = lookup->form.is_cube ? SV_CUBE_FACES : 1,
             layers = sv_max(lookup->image->image.layers / faces, 1);
    if (layers > 1)
        area.layer =
            (uint32_t)sv_clamped(rintf(lookup->layer), 0, (float)sv_min(layers - 1, 1u << 24)) *
            faces;
    if (lookup->form.is_cube) area.face = select_face(lookup->coordinates, area.coordinates);
    else memcpy(area.coordinates, lookup->coordinates, sizeof area.coordinates);
    return area;
}

/* The squared length, in texels, of the step from one pixel to the next. */
static float squared_scale(const footprint *area, const float gradient[3]) {
    const sv_lookup *lookup = area->lookup;
    sv_level base = sv_level_of(&lookup->image->image, 0);
    float sum = 0;
    for (size_t axis = 0; axis < area->axes; axis++) {
        float change = gradient[axis];
        if (lookup->form.is_cube) {
            float normal = on_face(lookup->coordinates, area->face, 2);
            change = (on_face(gradient, area->face, axis) * normal -
                      on_face(lookup->coordinates, area->face, axis) *
                          on_face(gradient, area->face, 2)) /
                     (2 * normal * normal);
        }
        change *= (float)base.size[axis];
        sum += change * change;
    }
    return sum;
}

static float lod_at(const sv_lookup *lookup, float squared) {
    float lod = lookup->lod + lookup->sampler->lod_bias;
    return lookup->form.has_gradients ? lod + 0.5f * (float)sv_log2(squared) : lod;
}

static float unclamped_lod(const footprint *area) {
    const sv_lookup *lookup = area->lookup;
    if (!lookup->form.has_gradients) return lod_at(lookup, 1);
    return lod_at(lookup, fmaxf(squared_scale(area, lookup->gradients[0]),
                                squared_scale(area, lookup->gradients[1])));
}

static float clamped_lod(const sv_lookup *lookup, float lod) {
    return sv_clamped(lod, fmaxf(lookup->sampler->min_lod, lookup->min_lod),
                      lookup->sampler->max_lod);
}

static float level_of(const sv_lookup *lookup, float lod) {
    float level =
        sv_clamped(lod, 0, (float)(sv_max(sv_min(lookup->image->image.levels, 32), 1) - 1));
    return lookup->sampler->mipmap_mode == SV_NEAREST ? ceilf(level + 0.5f) - 1 : level;
}

float sv_choose_level(const sv_lookup *lookup, float squared_scale) {
    return level_of(lookup, clamped_lod(lookup, lod_at(lookup, squared_scale)));
}

void sv_find_lod(const sv_lookup *lookup, float *lod, float *level) {
    footprint area = footprint_of(lookup);
    *lod = unclamped_lod(&area);
    *level = level_of(lookup, clamped_lod(lookup, *lod));
}

uint32_t sv_wrapped(int64_t at, int64_t size, uint32_t mode) {
    if (at >= 0 && at < size) return (uint32_t)at;
    if (mode == SV_CLAMP_TO_BORDER || size == 0) return SV_NONE;
    if (mode == SV_REPEAT) return (uint32_t)((at % size + size) % size);
    if (mode == SV_MIRRORED_REPEAT) {
        at = (at % (2 * size) + 2 * size) % (2 * size);
        return (uint32_t)(at < size ? at : 2 * size - 1 - at);
    }
    if (mode == SV_MIRROR_CLAMP_TO_EDGE && at < 0) at = -1 - at;
    return (uint32_t)(at < 0 ? 0 : at < size ? at : size - 1);
}

/* A texel past the edge of a cube's face is on the neighbouring face. */
static uint32_t cross_edge(uint32_t face, float size, int64_t at[3]) {
    float direction[3], coordinates[2];
    for (size_t which = 0; which < 3; which++)
        direction[CUBE[face][which].axis] =
            CUBE[face][which].sign * (which == 2 ? 1 : (2 * (float)at[which] + 1) / size - 1);
    face = select_face(direction, coordinates);
    for (size_t axis = 0; axis < 2; axis++) at[axis] = sv_floor_of(coordinates[axis] * size);
    return face;
}

static sv_texel compared(const sv_lookup *lookup, sv_texel texel) {
    float depth = sv_as_float(texel.words[0]), reference = lookup->reference;
    if (lookup->image->image.format.kind == SV_TEXEL_UNORM) reference = sv_clamped(reference, 0, 1);
    uint32_t relation = reference < depth   ? SV_COMPARE_LESS
                        : reference > depth ? SV_COMPARE_GREATER
                                            : SV_COMPARE_EQUAL;
    return (sv_texel){{sv_float_bits(lookup->sampler->compare & relation ? 1.0f : 0.0f)}};
}

static sv_texel border_of(const sv_lookup *lookup) {
    sv_texel texel;
    for (size_t channel = 0; channel < 4; channel++) {
        float border = channel < lookup->image->image.channels ? lookup->sampler->border[channel]
                                                               : (float)(channel == 3);
        texel.words[channel] =
            lookup->form.is_integer ? (uint32_t)sv_floor_of(border) : sv_float_bits(border);
    }
    return texel;
}

static sv_texel lone_texel(const footprint *area, sv_level level, int64_t at[3]) {
    const sv_lookup *lookup = area->lookup;
    uint32_t face = area->face, place[3] = {0};
    if (lookup->form.is_cube &&
        ((uint64_t)at[0] >= level.size[0] || (uint64_t)at[1] >= level.size[1]))
        face = cross_edge(face, (float)level.size[0], at);
    for (size_t axis = 0; axis < area->axes; axis++)
        place[axis] = sv_wrapped(at[axis], level.size[axis],
                                 lookup->form.is_cube ? SV_CLAMP_TO_EDGE
                                                      : lookup->sampler->address_modes[axis]);
    uint32_t offset = sv_texel_offset(lookup->image, level, place, area->layer + face, 0);
    sv_texel texel = offset == SV_NONE ? border_of(lookup)
                                       : sv_read_texel(&lookup->image->image, &lookup->form,
                                                       lookup->image->data + offset);
    return lookup->form.compares ? compared(lookup, texel) : texel;
}

SV_INLINE void add_weighted(float sum[4], sv_texel texel, float weight) {
    for (size_t channel = 0; channel < 4; channel++)
        sum[channel] += weight * sv_as_float(texel.words[channel]);
}

static sv_texel texel_of(const float sum[4]) {
    sv_texel texel;
    memcpy(texel.words, sum, sizeof texel.words);
    return texel;
}

/* Past a cube's corner there is no texel, so Vulkan takes the mean of the three that meet there. */
static sv_texel texel_at(const footprint *area, sv_level level, int64_t at[3]) {
    bool is_corner = area->lookup->form.is_cube && (uint64_t)at[0] >= level.size[0] &&
                     (uint64_t)at[1] >= level.size[1];
    if (!is_corner || area->lookup->form.is_integer) return lone_texel(area, level, at);
    int64_t x = at[0] < 0 ? 0 : level.size[0] - 1, y = at[1] < 0 ? 0 : level.size[1] - 1;
    int64_t meeting[3][3] = {{x, y, 0}, {at[0], y, 0}, {x, at[1], 0}};
    float sum[4] = {0};
    for (size_t which = 0; which < 3; which++)
        add_weighted(sum, lone_texel(area, level, meeting[which]), 1.0f / 3);
    return texel_of(sum);
}

/* The first texel that a filter reads, and the weight of the next along each axis. */
static void find_corner(const footprint *area, sv_level level, bool is_linear, int64_t corner[3],
                        float weights[3]) {
    for (size_t axis = 0; axis < area->axes; axis++) {
        float place = area->coordinates[axis] *
                          (area->lookup->form.is_unnormalized ? 1 : (float)level.size[axis]) -
                      (is_linear ? 0.5f : 0);
        if (area->lookup->form.is_cube && !is_linear)
            place = sv_clamped(place, 0, (float)level.size[axis] - 1);
        corner[axis] = sv_floor_of(place);
        weights[axis] = sv_clamped(place - (float)corner[axis], 0, 1);
        corner[axis] += area->lookup->offsets[axis];
    }
}

static sv_texel filtered(const footprint *area, uint32_t level_number, bool is_linear) {
    sv_level level = sv_level_of(&area->lookup->image->image, level_number);
    int64_t corner[3] = {0};
    float weights[3] = {0}, sum[4] = {0};
    find_corner(area, level, is_linear, corner, weights);
    if (!is_linear) return texel_at(area, level, corner);
    for (uint32_t which = 0; which < 1u << area->axes; which++) {
        int64_t at[3];
        float weight = 1;
        for (size_t axis = 0; axis < 3; axis++) {
            at[axis] = corner[axis] + (which >> axis & 1);
            weight *= which >> axis & 1 ? weights[axis] : 1 - weights[axis];
        }
        if (weight != 0) add_weighted(sum, texel_at(area, level, at), weight);
    }
    return texel_of(sum);
}

/* Integers can't be filtered. */
sv_texel sv_sample(const sv_lookup *lookup) {
    const sv_sampler *sampler = lookup->sampler;
    footprint area = footprint_of(lookup);
    bool needs_lod = lookup->image->image.levels > 1 || sampler->mag_filter != sampler->min_filter;
    float lod = needs_lod ? clamped_lod(lookup, unclamped_lod(&area)) : 0,
          level = needs_lod ? level_of(lookup, lod) : 0;
    bool is_linear = (lod <= 0 ? sampler->mag_filter : sampler->min_filter) == SV_LINEAR &&
                     !lookup->form.is_integer;
    uint32_t finer = (uint32_t)(lookup->form.is_integer ? level + 0.5f : level);
    sv_texel texel = filtered(&area, finer, is_linear);
    if (level == (float)finer || lookup->form.is_integer) return texel;
    float sum[4] = {0};
    add_weighted(sum, texel, (float)finer + 1 - level);
    add_weighted(sum, filtered(&area, finer + 1, is_linear), level - (float)finer);
    return texel_of(sum);
}

sv_texel sv_gather(const sv_lookup *lookup, uint32_t component) {
    static const int STEPS[4][2] = {{0, 1}, {1, 1}, {1, 0}, {0, 0}};
    footprint area = footprint_of(lookup);
    sv_level level = sv_level_of(&lookup->image->image, (uint32_t)level_of(lookup, lookup->lod));
    int64_t corner[3] = {0};
    sv_texel gathered;
    find_corner(&area, level, true, corner, (float[3]){0});
    for (size_t at = 0; at < 4; at++)
        gathered.words[at] =
            texel_at(&area, level, (int64_t[3]){corner[0] + STEPS[at][0], corner[1] + STEPS[at][1]})
                .words[component % 4];
    return gathered;
}
