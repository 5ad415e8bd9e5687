/* Findings of what is out of bounds: an index, a texel, or the bytes of an access. */
#include "access.h"

#include "core/execute/images/texels.h"

static bool is_plain_read(const sv_step *step) {
    return step->kind == SV_STEP_LOAD || (step->kind == SV_STEP_TEXEL && step->texel.is_read);
}

/* Gives a mark instead, for a read that may turn out to be unused. */
static uint32_t report(sv_batch *self, size_t lane, sv_describer describe, sv_details details) {
    if (is_plain_read(self->step) && self->job->allows_unused_reads)
        return sv_deferred_mark(self, SV_CAUSE_OUTSIDE, lane, describe, details);
    if (self->real[lane] && sv_tally(self, SV_RULE_OUT_OF_BOUNDS, self->step->number, 0, lane)) {
        sv_finding finding = describe(self, self->step, lane, details);
        finding.may_be_unused = is_plain_read(self->step);
        sv_add_finding(self->machine, &finding);
    }
    return 0;
}

static sv_finding describe_index(const sv_batch *self, const sv_step *step, size_t lane,
                                 sv_details details) {
    return (sv_finding){.rule = SV_RULE_OUT_OF_BOUNDS,
                        .event = sv_event_at(self, step, lane),
                        .variable = step->variable,
                        .detail = sv_say("the index is %d, but the length is %u",
                                         (int32_t)details.words[0], details.words[1])};
}

void sv_check_index(sv_batch *self) {
    SV_EACH_LANE(lane) {
        uint32_t index = sv_operand_at(self, SV_INDEX, lane);
        uint32_t length = sv_operand_at(self, SV_INDEX_LENGTH, lane);
        /* Of two in one chain, the first is the one to name. */
        if (!self->active[lane] || index < length || sv_operand_shadow(self, SV_INDEX_BASE)[lane])
            continue;
        sv_result_shadow(self, 0)[lane] = sv_deferred_mark(
            self, SV_CAUSE_INDEX, lane, describe_index, (sv_details){{index, length}});
    }
}

static sv_phrase missing_part(const sv_image *image, const uint32_t *words) {
    const struct {
        const char *name;
        uint32_t number, count;
    } parts[] = {{"level", words[SV_TEXEL_LEVEL], image->levels},
                 {"layer", words[SV_TEXEL_LAYER], image->layers},
                 {"sample", words[SV_TEXEL_SAMPLE], image->samples}};
    for (size_t at = 0; at < SV_COUNT(parts); at++)
        if (parts[at].number >= parts[at].count)
            return sv_say("the %s is %d, but the image has %u", parts[at].name,
                          (int32_t)parts[at].number, parts[at].count);
    const uint32_t *place = &words[SV_TEXEL_PLACE];
    sv_level level = sv_level_of(image, words[SV_TEXEL_LEVEL]);
    return sv_say("the texel (%d, %d, %d) is outside %u x %u x %u texels", (int32_t)place[0],
                  (int32_t)place[1], (int32_t)place[2], level.size[0], level.size[1],
                  level.size[2]);
}

static sv_finding describe_texel(const sv_batch *self, const sv_step *step, size_t lane,
                                 sv_details details) {
    const sv_region *region = sv_region_at(self->job, details.words[SV_TEXEL_IMAGE]);
    return (sv_finding){.rule = SV_RULE_OUT_OF_BOUNDS,
                        .event = sv_event_at(self, step, lane),
                        .variable = region->variable,
                        .detail = missing_part(&region->host->image, details.words)};
}

void sv_check_texel(sv_batch *self, size_t lane) {
    sv_details details = {{0}};
    if (self->step->texel.may_be_missing) return;
    for (uint32_t which = 0; which < SV_TEXEL_OPERANDS; which++)
        details.words[which] = sv_operand_at(self, which, lane);
    uint32_t mark = report(self, lane, describe_texel, details);
    if (mark != 0) sv_result_shadow(self, 0)[lane] = mark;
}

static bool has_bad_index(const sv_batch *self, size_t lane) {
    return sv_cause_of(self, sv_operand_shadow(self, SV_OFFSET)[lane]) == SV_CAUSE_INDEX ||
           sv_cause_of(self, sv_operand_shadow(self, SV_REGION)[lane]) == SV_CAUSE_INDEX;
}

/* As with a lookup, a bad place only makes a texel bad. So does a bad index, if reads may be
 * unused. */
void sv_check_address(sv_batch *self) {
    bool is_texel = self->step->kind == SV_STEP_READ_TEXEL;
    bool spares_indices = self->step->kind == SV_STEP_LOAD && self->job->allows_unused_reads;
    SV_EACH_LANE(lane) {
        bool is_spared =
            self->active[lane] && (is_texel || (spares_indices && has_bad_index(self, lane)));
        self->wanted[lane] = is_spared ? 0 : self->active[lane];
        if (!is_spared) continue;
        self->marks[lane] = sv_max(sv_operand_shadow(self, SV_OFFSET)[lane],
                                   sv_operand_shadow(self, SV_REGION)[lane]) &
                            ~SV_IS_PARTIAL;
        self->has_marks = true;
    }
    sv_require_defined_lanes(self, SV_REGION, self->wanted, "an address");
    /* Without a buffer, no index is within bounds. */
    SV_EACH_LANE(lane)
    if (self->wanted[lane] && sv_operand_shadow(self, SV_REGION)[lane] & SV_IS_GRAVE)
        self->wanted[lane] = 0;
    sv_require_defined_lanes(self, SV_OFFSET, self->wanted, "an address");
}

static sv_finding describe_bytes(const sv_batch *self, const sv_step *step, size_t lane,
                                 sv_details details) {
    const sv_region *region = sv_region_at(self->job, details.words[0]);
    return (sv_finding){
        .rule = SV_RULE_OUT_OF_BOUNDS,
        .event = sv_event_at(self, step, lane),
        .variable = region->variable,
        .detail =
            region == sv_region_at(self->job, 0)
                ? sv_say("the pointer is null, or leads to no buffer")
                : sv_say("%u bytes at offset %llu are outside its %u bytes", details.words[1],
                         (unsigned long long)details.words[2] + details.words[3], region->size)};
}

/* A texel has been checked as it was found, and an index as the address was. */
void sv_check_bounds(sv_batch *self, const sv_access *access) {
    const sv_region *region = access->region;
    if (access->is_whole || self->step->kind == SV_STEP_READ_TEXEL ||
        self->step->kind == SV_STEP_WRITE_TEXEL)
        return;
    SV_EACH_LANE(lane) {
        if (!(access->wanted[lane] & ~access->inside[lane]) || has_bad_index(self, lane)) continue;
        sv_details details = {{(uint32_t)(region - self->job->regions), access->size,
                               sv_operand_at(self, SV_OFFSET, lane),
                               (uint32_t)(access->start - region->start)}};
        self->marks[lane] = report(self, lane, describe_bytes, details);
        self->has_marks = true;
    }
}
