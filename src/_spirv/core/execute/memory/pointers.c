/* The steps that make offsets and regions. None of them touches memory. */
#include "access.h"

#include "core/execute/images/texels.h"

void sv_run_binding(sv_batch *self) {
    const sv_job *job = self->job;
    uint32_t variable = self->step->variable;
    uint32_t first = sv_idmap_get(&job->first_regions, variable), end = first;
    while (end != 0 && end < job->region_count && job->regions[end].variable == variable) end++;
    sv_set_uniform(self, 0, first);
    sv_set_uniform(self, 1, end - first);
}

static void length(const sv_batch *self, size_t lane, uint32_t *results) {
    uint32_t size = sv_region_at(self->job, sv_operand_at(self, SV_REGION, lane))->size;
    uint32_t room = size - sv_min(size, sv_operand_at(self, SV_OFFSET, lane));
    results[0] = (room + self->step->array.padding) / self->step->array.stride;
}

void sv_run_length(sv_batch *self) { sv_compute_lanes(self, length); }

/* Whether some active lane is out of bounds. Its offset is still right under the flag, if it fits,
 * since a pointer past the end may be compared. */
static bool add_indices(const sv_batch *self, uint32_t *restrict out, const uint32_t *bases,
                        const uint32_t *indices, const uint32_t *lengths) {
    uint32_t stride = self->step->array.stride, most = (SV_FAR_OFFSET - 1) / sv_max(stride, 1);
    uint32_t any_outside = 0;
    const uint32_t *active = self->active;
    SV_EACH_LANE(lane) {
        uint32_t too_far = 0u - (indices[lane] > most);
        uint32_t outside = too_far | (0u - (indices[lane] >= lengths[lane]));
        uint32_t sum = (bases[lane] & ~SV_FAR_OFFSET) + indices[lane] * stride;
        out[lane] = (too_far ? SV_FAR_OFFSET / 2 : sum) | (SV_FAR_OFFSET & (outside | bases[lane]));
        any_outside |= outside & active[lane];
    }
    return any_outside != 0;
}

/* The usual case, in which all lanes have one length, and all active ones are within it. */
static bool adds_strides(sv_batch *self) {
    size_t first = self->first;
    bool has_bases = !sv_is_uniform(self, SV_INDEX_BASE),
         has_indices = !sv_is_uniform(self, SV_INDEX);
    SV_TRY(sv_is_uniform(self, SV_INDEX_LENGTH) && (has_bases || has_indices));
    const sv_indexing given = {.bases = has_bases ? sv_operand(self, SV_INDEX_BASE) + first : NULL,
                               .indices = has_indices ? sv_operand(self, SV_INDEX) + first : NULL,
                               .mask = self->active + first,
                               .base = sv_uniform(self, SV_INDEX_BASE),
                               .index = sv_uniform(self, SV_INDEX),
                               .stride = self->step->array.stride,
                               .count = self->end - first};
    sv_ceilings most = self->loops->add_strides(sv_result(self, 0) + first, &given);
    SV_TRY(most.index < sv_uniform(self, SV_INDEX_LENGTH) && most.offset < SV_FAR_OFFSET &&
           (uint64_t)most.index * given.stride < SV_FAR_OFFSET);
    self->states[self->results[0]] = SV_HAS_CEILING;
    self->uniforms[self->results[0]][0] = most.offset;
    return true;
}

void sv_run_index(sv_batch *self) {
    sv_require_defined(self, SV_INDEX, SV_INDEX + 1, "an address");
    uint32_t index = sv_uniform(self, SV_INDEX);
    uint64_t offset = sv_uniform(self, SV_INDEX_BASE) + (uint64_t)index * self->step->array.stride;
    if (sv_all_uniform(self) && index < sv_uniform(self, SV_INDEX_LENGTH) && offset < SV_FAR_OFFSET)
        sv_set_uniform(self, 0, (uint32_t)offset);
    else if (!adds_strides(self) &&
             add_indices(self, sv_result(self, 0), sv_operand(self, SV_INDEX_BASE),
                         sv_operand(self, SV_INDEX), sv_operand(self, SV_INDEX_LENGTH)) &&
             self->checks)
        sv_check_index(self);
    if (sv_has_shadow(self, SV_INDEX_BASE)) sv_inherit_shadows(self, SV_INDEX_BASE, SV_INDEX);
}

/* An address past a buffer's end still counts as that buffer's, so that a finding can name it. */
static void resolve(const sv_batch *self, size_t lane, uint32_t *results) {
    const sv_job *job = self->job;
    uint64_t address = sv_pair_at(self, 0, lane);
    results[SV_OFFSET] = SV_NONE;
    results[SV_REGION] = 0;
    for (uint32_t region = job->first_host_region; region < job->region_count; region++) {
        uint64_t start = job->regions[region].host->address;
        if (start == 0 || address - start >= results[SV_OFFSET]) continue;
        results[SV_OFFSET] = (uint32_t)(address - start);
        results[SV_REGION] = region;
    }
}

void sv_run_resolve(sv_batch *self) {
    sv_compute_lanes(self, resolve);
    sv_inherit_shadows(self, 0, 2);
}

static uint32_t texel_offset(const sv_batch *self, size_t lane) {
    uint32_t words[SV_TEXEL_OPERANDS];
    for (uint32_t which = 0; which < SV_TEXEL_OPERANDS; which++)
        words[which] = sv_operand_at(self, which, lane);
    const sv_host_memory *image = sv_region_at(self->job, words[SV_TEXEL_IMAGE])->host;
    return sv_texel_offset(image, sv_level_of(&image->image, words[SV_TEXEL_LEVEL]),
                           &words[SV_TEXEL_PLACE], words[SV_TEXEL_LAYER], words[SV_TEXEL_SAMPLE]);
}

void sv_run_texel(sv_batch *self) {
    uint32_t *offsets = sv_result(self, 0);
    SV_EACH_LANE(lane) {
        if (!self->active[lane]) continue;
        offsets[lane] = sv_min(texel_offset(self, lane), SV_FAR_OFFSET);
        if (offsets[lane] == SV_FAR_OFFSET && self->checks) sv_check_texel(self, lane);
    }
    sv_inherit_shadows(self, 0, SV_TEXEL_OPERANDS);
}
