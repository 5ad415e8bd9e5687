/* Image steps, lane by lane. */
#include "state.h"

#include "core/execute/texels.h"

typedef const uint32_t *slot_lanes[SV_SLOTS];

static const sv_host_memory *memory_at(const sv_machine *self, uint32_t region) {
    return &sv_region_at(self->program, region)->memory;
}

static sv_lookup lookup_of(const sv_machine *self, slot_lanes slots, size_t lane) {
    uint32_t flags = self->step->detail;
    sv_lookup lookup = {.image = memory_at(self, slots[SV_SLOT_IMAGE][lane]),
                        .sampler = &memory_at(self, slots[SV_SLOT_SAMPLER][lane])->sampler,
                        .axes = self->step->size,
                        .is_cube = flags & SV_IS_CUBE,
                        .compares = flags & SV_COMPARES,
                        .has_gradients = flags & SV_HAS_GRADIENTS,
                        .is_integer = flags & SV_IS_INTEGER,
                        .is_unnormalized = flags & SV_IS_UNNORMALIZED,
                        .layer = sv_as_float(slots[SV_SLOT_LAYER][lane]),
                        .reference = sv_as_float(slots[SV_SLOT_REFERENCE][lane]),
                        .lod = sv_as_float(slots[SV_SLOT_LOD][lane]),
                        .min_lod = sv_as_float(slots[SV_SLOT_MIN_LOD][lane])};
    for (size_t axis = 0; axis < lookup.axes; axis++) {
        lookup.coordinates[axis] = sv_as_float(slots[SV_SLOT_COORDINATES + axis][lane]);
        lookup.offsets[axis] = (int32_t)slots[SV_SLOT_OFFSETS + axis][lane];
        lookup.gradients[0][axis] = sv_as_float(slots[SV_SLOT_GRADIENTS + axis][lane]);
        lookup.gradients[1][axis] = sv_as_float(slots[SV_SLOT_GRADIENTS + 3 + axis][lane]);
    }
    return lookup;
}

static void report_missing(sv_machine *self, size_t lane, const char *part, uint32_t number,
                           uint32_t count) {
    SV_FAULT("out of bounds", lane, "the %s is %d, but the image has %u", part, (int32_t)number,
             count);
}

static uint32_t offset_of(sv_machine *self, slot_lanes slots, const sv_host_memory *image,
                          size_t lane) {
    uint32_t place[3], layer = slots[SV_SLOT_LAYER][lane], level_number = slots[SV_SLOT_LOD][lane];
    for (size_t axis = 0; axis < 3; axis++)
        place[axis] = slots[SV_SLOT_COORDINATES + axis][lane] + slots[SV_SLOT_OFFSETS + axis][lane];
    sv_level level = sv_level_of(&image->image, level_number);
    uint32_t sample = slots[SV_SLOT_SAMPLE][lane];
    uint32_t offset = sv_texel_offset(image, level, place, layer, sample);
    if (offset != SV_NONE || !self->checks || !self->real[lane] || sv_has_fault(self))
        return offset;
    const sv_image *shape = &image->image;
    if (level_number >= shape->levels)
        report_missing(self, lane, "level", level_number, shape->levels);
    else if (layer >= shape->layers) report_missing(self, lane, "layer", layer, shape->layers);
    else if (sample >= shape->samples) report_missing(self, lane, "sample", sample, shape->samples);
    else
        SV_FAULT("out of bounds", lane, "the texel (%d, %d, %d) is outside %u x %u x %u texels",
                 (int32_t)place[0], (int32_t)place[1], (int32_t)place[2], level.size[0],
                 level.size[1], level.size[2]);
    self->findings.fault.variable = image->id;
    return offset;
}

static sv_texel filter(const sv_machine *self, slot_lanes slots, size_t lane) {
    sv_lookup lookup = lookup_of(self, slots, lane);
    if (self->step->code == SV_IMAGE_SAMPLE) return sv_sample(&lookup);
    if (self->step->code == SV_IMAGE_GATHER) return sv_gather(&lookup, slots[SV_SLOT_SAMPLE][lane]);
    float lod, level;
    sv_find_lod(&lookup, &lod, &level);
    return (sv_texel){{sv_float_bits(level), sv_float_bits(lod)}};
}

static sv_texel run_lane(sv_machine *self, slot_lanes slots, size_t lane) {
    const sv_host_memory *image = memory_at(self, slots[SV_SLOT_IMAGE][lane]);
    sv_texel texel = {{0}};
    switch (self->step->code) {
    case SV_IMAGE_FETCH:
    case SV_IMAGE_READ:
        return sv_read_texel(image, offset_of(self, slots, image, lane),
                             self->step->detail & SV_IS_INTEGER);
    case SV_IMAGE_OFFSET:
        return (sv_texel){{sv_min(offset_of(self, slots, image, lane), SV_FAR_OFFSET)}};
    case SV_IMAGE_COUNTS: return (sv_texel){{image->image.levels, image->image.samples}};
    case SV_IMAGE_SIZE:
        memcpy(texel.words, sv_level_of(&image->image, slots[SV_SLOT_LOD][lane]).size,
               3 * sizeof(uint32_t));
        texel.words[3] = image->image.layers / (self->step->detail & SV_IS_CUBE ? 6 : 1);
        return texel;
    case SV_IMAGE_WRITE:
        for (size_t at = 0; at < 4; at++) texel.words[at] = slots[SV_SLOT_GRADIENTS + at][lane];
        if (self->real[lane]) sv_write_texel(image, offset_of(self, slots, image, lane), texel);
        return texel;
    default: return filter(self, slots, lane);
    }
}

/* A texel's channels that its image lacks go nowhere, so they may be undefined. */
static bool check_operands(sv_machine *self) {
    uint32_t action = self->step->code;
    if (action != SV_IMAGE_WRITE && action != SV_IMAGE_OFFSET) return true;
    uint32_t channels =
        sv_min(memory_at(self, sv_operand_at(self, SV_SLOT_IMAGE, self->first))->image.channels, 4);
    return sv_require_defined(self, 0, SV_SLOT_GRADIENTS, "an address") &&
           sv_require_defined(self, SV_SLOT_GRADIENTS, SV_SLOT_GRADIENTS + channels, "an image");
}

/* The commonest lookup, for all lanes at once. False if the step is another. */
static bool samples_bilinearly(sv_machine *self, slot_lanes slots, uint32_t *const results[4]) {
    SV_TRY(self->step->code == SV_IMAGE_SAMPLE);
    const uint32_t shared[] = {SV_SLOT_IMAGE, SV_SLOT_SAMPLER, SV_SLOT_OFFSETS, SV_SLOT_OFFSET_Y};
    for (size_t at = 0; at < SV_COUNT(shared); at++) SV_TRY(sv_is_uniform(self, shared[at]));
    sv_lookup lookup = lookup_of(self, slots, self->first);
    SV_TRY(sv_is_bilinear(&lookup));
    sv_sample_bilinear(&lookup, &slots[SV_SLOT_COORDINATES], results, self->first, self->end);
    return true;
}

void sv_run_image(sv_machine *self) {
    slot_lanes slots;
    uint32_t *results[4], count = self->step->result_count;
    if (self->checks && !check_operands(self)) return;
    for (uint32_t at = 0; at < SV_SLOTS; at++) slots[at] = sv_operand(self, at);
    for (uint32_t at = 0; at < count; at++) results[at] = sv_result(self, at);
    if (count < 4 || !samples_bilinearly(self, slots, results)) {
        SV_EACH_LANE(lane) {
            if (!self->active[lane]) continue;
            sv_texel texel = run_lane(self, slots, lane);
            for (uint32_t at = 0; at < count; at++) results[at][lane] = texel.words[at];
        }
    }
    sv_inherit_shadows(self, 0, SV_SLOTS);
    if (self->program->job.max_steps == 0) self->spent += (uint64_t)self->active_count * 16;
}
