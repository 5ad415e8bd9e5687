/* Which bytes of memory are defined. The host's have no shadow, so all that reaches them must be.
 */
#include "access.h"

static size_t granule_of(const sv_batch *self, size_t place) {
    return place >> sv_lowest_bit(self->program->granule);
}

void sv_start_definedness(sv_batch *self) {
    const sv_job *job = self->job;
    size_t group_size = self->program->workgroup_memory_size;
    sv_fill_lanes(self->workgroup_shadow, SV_UNWRITTEN,
                  granule_of(self, job->groups_in_batch * group_size));
    for (uint32_t at = 0; at < job->first_host_region; at++) {
        const sv_region *region = &job->regions[at];
        for (size_t group = 0; region->starts_defined && group < job->groups_in_batch; group++)
            sv_fill_lanes(self->workgroup_shadow +
                              granule_of(self, group * group_size + region->start),
                          0, granule_of(self, region->size));
    }
}

/* It also zeroes the variable, so that no result depends on the batch before. */
void sv_run_forget(sv_batch *self) {
    const sv_region *region = sv_region_at(self->job, self->step->forget.region);
    SV_EACH_LANE(lane) {
        if (!self->active[lane]) continue;
        size_t place = (size_t)self->private_starts[lane] + region->start;
        memset(self->private_memory + place, 0, region->size);
        if (self->checks)
            sv_fill_lanes(self->private_shadow + granule_of(self, place), SV_UNWRITTEN,
                          granule_of(self, region->size));
    }
    sv_spend(self, (uint64_t)self->active_count * (region->size / 64));
}

void sv_check_stored_values(sv_batch *self, const sv_access *access) {
    if (access->shadow != NULL || !access->writes) return;
    bool is_texel = self->step->kind == SV_STEP_WRITE_TEXEL;
    /* The channels that an image lacks go nowhere. */
    uint32_t end = is_texel ? SV_VALUE + access->size / 4 : self->step->operand_count;
    for (uint32_t which = SV_VALUE; which < end; which++)
        if (sv_has_shadow(self, which))
            sv_require_defined_lanes(self, which, access->wanted,
                                     is_texel ? "an image" : "a buffer");
}

SV_INLINE uint32_t stored_mark(const sv_batch *self, const sv_access *access, size_t lane) {
    size_t place = sv_place_of(access, lane);
    uint32_t mark = 0;
    for (size_t at = granule_of(self, place); at < granule_of(self, place + access->size); at++)
        mark = sv_max(mark, access->shadow[at]);
    return mark;
}

static void give_mark(sv_batch *self, size_t lane, uint32_t mark) {
    for (uint32_t result = 0; mark != 0 && result < self->step->result_count; result++)
        sv_result_shadow(self, result)[lane] = mark == SV_UNWRITTEN ? sv_step_mark(self) : mark;
}

SV_INLINE void set_mark(const sv_batch *self, const sv_access *access, size_t lane, uint32_t mark) {
    size_t place = sv_place_of(access, lane);
    for (size_t at = granule_of(self, place); at < granule_of(self, place + access->size); at++)
        access->shadow[at] = mark;
}

SV_INLINE uint32_t value_mark(const sv_batch *self, size_t lane) {
    return sv_max(sv_operand_shadow(self, SV_VALUE)[lane],
                  sv_operand_shadow(self, SV_VALUE + 1)[lane]);
}

/* The usual case, in which nothing needs doing. */
static bool reads_defined_granules(const sv_batch *self, const sv_access *access) {
    if (!access->is_whole || access->size != self->program->granule) return false;
    const uint32_t *shadow = access->shadow + granule_of(self, access->start);
    const uint32_t *places = access->places, *active = self->active;
    uint32_t shift = sv_lowest_bit(access->size), any = 0;
    SV_EACH_LANE(lane) any |= shadow[places[lane] >> shift] & active[lane];
    return any == 0;
}

static void update_shadow(sv_batch *self, const sv_access *access, size_t lane) {
    uint32_t old = stored_mark(self, access, lane), given = value_mark(self, lane);
    give_mark(self, lane, old);
    switch (self->step->atomic.action) {
    case SV_ATOMIC_LOAD: return;
    case SV_ATOMIC_OPERATE: set_mark(self, access, lane, sv_max(old, given)); return;
    case SV_ATOMIC_COMPARE_EXCHANGE:
        for (uint32_t word = 0; word < 2; word++)
            if (sv_lanes_of(self, self->results[word])[lane] !=
                sv_operand_at(self, SV_COMPARATOR + word, lane))
                return;
        break;
    default: break;
    }
    set_mark(self, access, lane, given);
}

void sv_transfer_shadows(sv_batch *self, const sv_access *access) {
    if (access->shadow == NULL) return;
    if (self->step->kind == SV_STEP_ATOMIC) {
        SV_EACH_LANE(lane) if (access->inside[lane]) update_shadow(self, access, lane);
    } else if (access->writes) {
        SV_EACH_LANE(lane)
        if (access->inside[lane]) set_mark(self, access, lane, value_mark(self, lane));
    } else if (!reads_defined_granules(self, access)) {
        SV_EACH_LANE(lane)
        if (access->inside[lane]) give_mark(self, lane, stored_mark(self, access, lane));
    }
}
