/* Lookups in images, and questions about them. Single texels take the path to memory. */
#include "shadows.h"

#include "core/execute/images/texels.h"

typedef const uint32_t *lookup_lanes[SV_LOOKUP_OPERANDS];

static const sv_host_memory *memory_at(const sv_batch *self, uint32_t region) {
    return sv_region_at(self->job, region)->host;
}

static sv_lookup lookup_of(const sv_batch *self, lookup_lanes operands, size_t lane) {
    sv_lookup lookup = {.form = self->step->image,
                        .image = memory_at(self, operands[SV_LOOKUP_IMAGE][lane]),
                        .sampler = &memory_at(self, operands[SV_LOOKUP_SAMPLER][lane])->sampler,
                        .layer = sv_as_float(operands[SV_LOOKUP_LAYER][lane]),
                        .reference = sv_as_float(operands[SV_LOOKUP_REFERENCE][lane]),
                        .lod = sv_as_float(operands[SV_LOOKUP_LOD][lane]),
                        .min_lod = sv_as_float(operands[SV_LOOKUP_MIN_LOD][lane])};
    for (size_t axis = 0; axis < lookup.form.axes; axis++) {
        lookup.coordinates[axis] = sv_as_float(operands[SV_LOOKUP_PLACE + axis][lane]);
        lookup.offsets[axis] = (int32_t)operands[SV_LOOKUP_OFFSETS + axis][lane];
        lookup.gradients[0][axis] = sv_as_float(operands[SV_LOOKUP_GRADIENTS + axis][lane]);
        lookup.gradients[1][axis] = sv_as_float(operands[SV_LOOKUP_GRADIENTS + 3 + axis][lane]);
    }
    return lookup;
}

static sv_texel look_up(const sv_batch *self, lookup_lanes operands, size_t lane) {
    sv_lookup lookup = lookup_of(self, operands, lane);
    if (lookup.form.action == SV_FILTER) return sv_sample(&lookup);
    if (lookup.form.action == SV_GATHER)
        return sv_gather(&lookup, operands[SV_LOOKUP_COMPONENT][lane]);
    float lod, level;
    sv_find_lod(&lookup, &lod, &level);
    return (sv_texel){{sv_float_bits(level), sv_float_bits(lod)}};
}

/* The commonest lookup, for all lanes at once. False if the step is another. */
static bool samples_bilinearly(sv_batch *self, lookup_lanes operands, uint32_t *const results[4],
                               size_t count) {
    const uint32_t shared[] = {SV_LOOKUP_IMAGE, SV_LOOKUP_SAMPLER, SV_LOOKUP_OFFSETS,
                               SV_LOOKUP_OFFSETS + 1};
    for (size_t at = 0; at < SV_COUNT(shared); at++) SV_TRY(sv_is_uniform(self, shared[at]));
    sv_lookup lookup = lookup_of(self, operands, self->first);
    SV_TRY(sv_is_bilinear(&lookup));
    sv_sample_bilinear(&lookup, operands, results, self->places, count);
    return true;
}

void sv_run_sample(sv_batch *self) {
    enum { WORK_OF_A_LOOKUP = 16 };
    lookup_lanes operands;
    uint32_t *results[4];
    for (uint32_t at = 0; at < SV_LOOKUP_OPERANDS; at++) operands[at] = sv_operand(self, at);
    for (uint32_t at = 0; at < 4; at++) results[at] = sv_result(self, at);
    bool skips_helpers =
        self->has_helpers && sv_step_index(self) > self->program->last_step_for_helpers;
    size_t count = sv_list_lanes(self, skips_helpers ? self->real : self->active);
    for (uint32_t at = 0; skips_helpers && at < 4; at++)
        sv_fill_lanes(self, results[at], 0, self->lanes);
    if (!samples_bilinearly(self, operands, results, count)) {
        for (const uint32_t *lane = self->places; lane < self->places + count; lane++) {
            sv_texel texel = look_up(self, operands, *lane);
            for (uint32_t at = 0; at < 4; at++) results[at][*lane] = texel.words[at];
        }
    }
    sv_inherit_shadows(self, 0, SV_LOOKUP_OPERANDS);
    sv_spend(self, (uint64_t)self->active_count * WORK_OF_A_LOOKUP);
}

static void measure(const sv_batch *self, size_t lane, uint32_t *results) {
    const sv_image *image = &memory_at(self, sv_operand_at(self, 0, lane))->image;
    sv_level level = sv_level_of(image, sv_operand_at(self, 1, lane));
    memcpy(results, level.size, sizeof level.size);
    results[SV_MEASURE_LAYERS] = image->layers / (self->step->image.is_cube ? SV_CUBE_FACES : 1);
    results[SV_MEASURE_LEVELS] = image->levels;
    results[SV_MEASURE_SAMPLES] = image->samples;
}

void sv_run_measure(sv_batch *self) {
    sv_compute_lanes(self, measure);
    sv_inherit_shadows(self, 0, 2);
}
