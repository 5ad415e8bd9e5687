/* Which bytes of memory are defined. The host's have no shadow, so all that reaches them must be,
 * but the host may say that some are unwritten.
 */
#include "access.h"

#include "core/execute/images/texels.h"

static size_t granule_of(const sv_batch *self, size_t place) {
    return place >> sv_lowest_bit(self->program->granule);
}

static void forget_defined_bytes(sv_batch *self) {
    if (self->program->workgroup_memory_size > 0)
        memset(self->defined_bytes, 0, self->job->first_host_region * sizeof *self->defined_bytes);
}

void sv_start_definedness(sv_batch *self) {
    const sv_job *job = self->job;
    size_t group_size = self->program->workgroup_memory_size;
    forget_defined_bytes(self);
    sv_fill_lanes(self, self->workgroup_shadow, SV_UNWRITTEN,
                  granule_of(self, job->groups_in_batch * group_size));
    for (uint32_t at = 0; at < job->first_host_region; at++) {
        const sv_region *region = &job->regions[at];
        for (size_t group = 0; region->starts_defined && group < job->groups_in_batch; group++)
            sv_fill_lanes(
                self, self->workgroup_shadow + granule_of(self, group * group_size + region->start),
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
            sv_fill_lanes(self, self->private_shadow + granule_of(self, place), SV_UNWRITTEN,
                          granule_of(self, region->size));
    }
    sv_spend(self, (uint64_t)self->active_count * (region->size / 64));
}

static bool is_written(const sv_access *access, size_t lane) {
    const uint8_t *written = access->region->host->written + sv_place_of(access, lane);
    for (uint32_t at = 0; at < access->size; at++) SV_TRY(written[at]);
    return true;
}

void sv_note_written(sv_batch *self, const sv_access *access) {
    SV_EACH_LANE(lane) {
        if (!sv_is_observed(self, access, lane)) continue;
        uint8_t *written = access->region->host->written + sv_place_of(access, lane);
        if (self->job->keeps_undefined)
            sv_note_defined(self, SV_VALUE, lane, written, access->size);
        else memset(written, 1, access->size);
    }
}

/* An atomic that works on unwritten bytes puts what it makes of them back into the buffer. */
static void read_unwritten(sv_batch *self, const sv_access *access) {
    const sv_step *step = self->step;
    sv_cause cause =
        access->region->host->lacks_members ? SV_CAUSE_MISSING_MEMBER : SV_CAUSE_UNWRITTEN;
    if (access->is_uniform && is_written(access, self->first)) return;
    bool writes_back =
        access->writes && step->atomic.action != SV_ATOMIC_EXCHANGE && cause == SV_CAUSE_UNWRITTEN;
    SV_EACH_LANE(lane) {
        if (!access->inside[lane] || is_written(access, lane)) continue;
        if (!writes_back) {
            self->marks[lane] = sv_max(self->marks[lane], sv_mark_of(self, cause));
            self->has_marks = true;
        } else if (self->real[lane] &&
                   sv_tally(self, SV_RULE_UNDEFINED_VALUE, step->number, 0, lane)) {
            sv_add_finding(
                self->machine,
                &(sv_finding){.rule = SV_RULE_UNDEFINED_VALUE,
                              .event = sv_event_of(self, lane),
                              .variable = step->variable,
                              .detail =
                                  sv_say("an atomic works on memory that nothing has written")});
        }
    }
}

void sv_check_stored_values(sv_batch *self, const sv_access *access) {
    if (access->shadow != NULL || !access->writes) return;
    bool is_texel = self->step->kind == SV_STEP_WRITE_TEXEL;
    /* The channels that an image lacks go nowhere. */
    uint32_t end =
        is_texel ? SV_VALUE + sv_kept_channels(&access->region->host->image, &self->step->image)
                 : self->step->operand_count;
    for (uint32_t which = SV_VALUE; which < end; which++)
        sv_require_storable(self, which, access->inside, is_texel ? "an image" : "a buffer");
}

/* A value's low and high words have a mark each. */
typedef struct {
    uint32_t words[2];
} pair_marks;

SV_INLINE pair_marks stored_marks(const sv_batch *self, const sv_access *access, size_t lane) {
    size_t place = sv_place_of(access, lane);
    pair_marks marks = {{0}};
    for (uint32_t at = 0; at < access->size; at += self->program->granule)
        marks.words[at / 4] =
            sv_max(marks.words[at / 4], access->shadow[granule_of(self, place + at)]);
    return marks;
}

SV_INLINE void store_marks(const sv_batch *self, const sv_access *access, size_t lane,
                           pair_marks marks) {
    size_t place = sv_place_of(access, lane);
    for (uint32_t at = 0; at < access->size; at += self->program->granule)
        access->shadow[granule_of(self, place + at)] = marks.words[at / 4];
}

static void give_marks(sv_batch *self, size_t lane, pair_marks marks) {
    for (uint32_t word = 0; word < sv_min(self->step->result_count, 2); word++) {
        uint32_t mark = marks.words[word];
        if (mark == SV_UNWRITTEN) mark = sv_mark_of(self, SV_CAUSE_UNWRITTEN);
        if (mark != 0) sv_result_shadow(self, word)[lane] = mark;
    }
}

SV_INLINE pair_marks value_marks(const sv_batch *self, size_t lane) {
    return (pair_marks){
        {sv_operand_shadow(self, SV_VALUE)[lane], sv_operand_shadow(self, SV_VALUE + 1)[lane]}};
}

static pair_marks mixed(pair_marks a, pair_marks b) {
    uint32_t mark = sv_max(sv_max(a.words[0], a.words[1]), sv_max(b.words[0], b.words[1]));
    if (mark != SV_UNWRITTEN) mark &= ~SV_IS_PARTIAL;
    return (pair_marks){{mark, mark}};
}

/* Whether all of a region is defined in all workgroups. Each call goes on where the last stopped.
 */
static bool is_wholly_defined(sv_batch *self, const sv_region *region) {
    SV_TRY(region->kind == SV_REGION_WORKGROUP);
    uint32_t *known = &self->defined_bytes[region - self->job->regions];
    for (; *known < region->size; *known += self->program->granule)
        for (size_t group = 0; group < self->job->groups_in_batch; group++)
            SV_TRY(
                self->workgroup_shadow[granule_of(
                    self, group * self->program->workgroup_memory_size + region->start + *known)] ==
                0);
    return true;
}

/* With granules of a word, the shadow of a word has the same place as the word. */
static bool has_word_shadows(const sv_batch *self, const sv_access *access, sv_spread *shadows) {
    sv_access beside = *access;
    beside.bytes = (uint8_t *)access->shadow;
    *shadows = sv_spread_of(self, &beside, 0);
    return access->size == 4 && self->program->granule == 4;
}

static void read_shadows(sv_batch *self, const sv_access *access) {
    sv_spread shadows;
    if (is_wholly_defined(self, access->region)) return;
    if (has_word_shadows(self, access, &shadows) && access->is_whole) {
        self->loops->gather(self->pending + self->first, &shadows);
        if (!sv_any_lane(self, self->pending, self->active)) return;
    }
    SV_EACH_LANE(lane)
    if (access->inside[lane]) give_marks(self, lane, stored_marks(self, access, lane));
}

static void write_shadows(sv_batch *self, const sv_access *access, bool is_good) {
    sv_spread shadows;
    if (is_good && is_wholly_defined(self, access->region)) return;
    if (has_word_shadows(self, access, &shadows))
        self->loops->scatter(&shadows, sv_operand_shadow(self, SV_VALUE) + self->first);
    else SV_EACH_LANE(lane)
    if (access->inside[lane]) store_marks(self, access, lane, value_marks(self, lane));
}

static void update_shadow(sv_batch *self, const sv_access *access, size_t lane) {
    pair_marks old = stored_marks(self, access, lane), given = value_marks(self, lane);
    give_marks(self, lane, old);
    switch (self->step->atomic.action) {
    case SV_ATOMIC_LOAD: return;
    case SV_ATOMIC_OPERATE: store_marks(self, access, lane, mixed(old, given)); return;
    case SV_ATOMIC_COMPARE_EXCHANGE:
        for (uint32_t word = 0; word < 2; word++)
            if (sv_lanes_of(self, self->results[word])[lane] !=
                sv_operand_at(self, SV_COMPARATOR + word, lane))
                return;
        break;
    default: break;
    }
    store_marks(self, access, lane, given);
}

void sv_transfer_shadows(sv_batch *self, const sv_access *access) {
    if (access->reads && access->region->host->written != NULL) read_unwritten(self, access);
    if (access->shadow == NULL) return;
    bool is_good =
        !access->writes || (!sv_has_shadow(self, SV_VALUE) && !sv_has_shadow(self, SV_VALUE + 1));
    if (!is_good && access->region->kind == SV_REGION_WORKGROUP) forget_defined_bytes(self);
    if (self->step->kind != SV_STEP_ATOMIC) {
        if (access->writes) write_shadows(self, access, is_good);
        else read_shadows(self, access);
    } else if (!is_good || !is_wholly_defined(self, access->region)) {
        SV_EACH_LANE(lane) if (access->inside[lane]) update_shadow(self, access, lane);
    }
}
