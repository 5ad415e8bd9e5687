/* Findings of what is out of bounds: an index, a texel, or the bytes of an access. */
#include "access.h"

#include "core/execute/texels.h"

static void report(sv_batch *self, size_t lane, uint32_t variable, sv_phrase detail) {
    sv_add_finding(self->machine, &(sv_finding){.rule = SV_RULE_OUT_OF_BOUNDS,
                                                .event = sv_event_of(self, lane),
                                                .variable = variable,
                                                .detail = detail});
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

void sv_check_texel(sv_batch *self, size_t lane) {
    uint32_t words[SV_TEXEL_OPERANDS];
    for (uint32_t which = 0; which < SV_TEXEL_OPERANDS; which++)
        words[which] = sv_operand_at(self, which, lane);
    const sv_region *region = sv_region_at(self->job, words[SV_TEXEL_IMAGE]);
    if (self->real[lane] && !self->step->texel.may_be_missing)
        report(self, lane, region->variable, missing_part(&region->host->image, words));
}

void sv_check_bounds(sv_batch *self, const sv_access *access) {
    const sv_region *region = access->region;
    if (access->is_whole || self->step->kind == SV_STEP_WRITE_TEXEL) return;
    SV_EACH_LANE(lane) {
        if (!(access->wanted[lane] & ~access->inside[lane] & self->real[lane])) continue;
        unsigned long long offset = (unsigned long long)sv_operand_at(self, SV_OFFSET, lane) +
                                    access->start - region->start;
        report(self, lane, region->variable,
               region == sv_region_at(self->job, 0)
                   ? sv_say("the pointer is null, or leads to no buffer")
                   : sv_say("%u bytes at offset %llu are outside its %u bytes", access->size,
                            offset, region->size));
        return;
    }
}
