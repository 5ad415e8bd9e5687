/* With "unused read" ignored, a read that races counts only if its value is used. If the write came
 * first, the value is marked. If the read came first, it is too late for that, so the read becomes
 * a suspect, and the host runs the job again to mark it then. */
#include "conflicts.h"

#include "core/execute/images/texels.h"
#include "core/execute/ordering/order.h"

#define MAX_SUSPECTS (1u << 22)

/* The bytes that a lane's store leaves, in place of those at `bytes`. */
static void stored_bytes(const sv_batch *self, const sv_access *access, size_t lane,
                         uint8_t *bytes) {
    sv_texel value = {{0}};
    for (uint32_t word = 0; SV_VALUE + word < self->step->operand_count && word < 4; word++)
        value.words[word] = sv_operand_at(self, SV_VALUE + word, lane);
    if (self->step->kind == SV_STEP_WRITE_TEXEL)
        sv_write_texel(&access->region->host->image, &self->step->image, bytes, value);
    else memcpy(bytes, value.words, access->size);
}

bool sv_stores_same_value(const sv_batch *self, const sv_access *access, size_t lane,
                          bool is_contested) {
    uint8_t before[sizeof(sv_texel)], after[sizeof(sv_texel)];
    if (!access->writes || self->step->kind == SV_STEP_ATOMIC) return false;
    memcpy(before, access->bytes + sv_place_of(access, lane), access->size);
    bool has_value = sv_holds_value(self, access, lane);
    for (size_t earlier = lane; is_contested && earlier-- > self->first;) {
        if (!access->inside[earlier] || sv_place_of(access, earlier) != sv_place_of(access, lane))
            continue;
        stored_bytes(self, access, earlier, before);
        has_value = true;
        break;
    }
    memcpy(after, before, access->size);
    stored_bytes(self, access, lane, after);
    return has_value && memcmp(before, after, access->size) == 0;
}

enum { RULE, RIVAL_STEP, RIVAL_INVOCATION, REGION, OFFSET, WRITES, RIVAL_WRITES, HAS_ARRIVED };

static sv_details details_of(const sv_batch *self, const sv_access *access, size_t lane,
                             sv_rule rule, sv_rival rival) {
    const sv_region *region = access->region;
    size_t offset = sv_offset_in_region(self, access, lane);
    return (sv_details){{[RULE] = rule,
                         [RIVAL_STEP] = rival.step,
                         [RIVAL_INVOCATION] = rival.invocation,
                         [REGION] = (uint32_t)(region - self->job->regions),
                         [OFFSET] = (uint32_t)offset,
                         [WRITES] = access->writes,
                         [RIVAL_WRITES] = rival.writes,
                         [HAS_ARRIVED] = rival.has_arrived}};
}

static sv_phrase detail_of(const sv_batch *self, const sv_step *step, size_t lane,
                           sv_details details) {
    const sv_program *program = self->program;
    const uint32_t *words = details.words;
    uint32_t later = (uint32_t)(step - sv_step_at(self, 0));
    sv_reach distance =
        sv_distance(program, self->invocations[lane], self->locals[lane], words[RIVAL_INVOCATION]);
    bool is_ordered = words[RULE] == SV_RULE_MISSING_VISIBILITY;
    return sv_say("it %s what another invocation %s%s, %s %s", words[WRITES] ? "writes" : "reads",
                  words[RIVAL_WRITES] ? "wrote" : "read",
                  words[RULE] == SV_RULE_SAME_VALUE_STORE ? ", with no change of value" : "",
                  is_ordered ? "in order, but" : "and",
                  is_ordered ? sv_missing_visibility(program, words[RIVAL_STEP], later, distance)
                             : sv_missing_order(program, words[RIVAL_STEP], later, distance,
                                                words[HAS_ARRIVED]));
}

static sv_finding describe(const sv_batch *self, const sv_step *step, size_t lane,
                           sv_details details) {
    const sv_step *other = sv_step_at(self, details.words[RIVAL_STEP]);
    const sv_region *region = sv_region_at(self->job, details.words[REGION]);
    sv_rule rule = details.words[RULE];
    return (sv_finding){
        .rule = rule,
        .event = sv_event_at(self, step, lane),
        .other = {other->number, other->call, details.words[RIVAL_INVOCATION], true},
        .variable = region->variable,
        .path = sv_path_to(self->program, region->variable, details.words[OFFSET], false),
        .detail = detail_of(self, step, lane, details),
        .may_be_unused = rule == SV_RULE_DATA_RACE &&
                         !(details.words[WRITES] && details.words[RIVAL_WRITES]) &&
                         !self->job->allows_unused_reads};
}

static sv_rule rule_of(const sv_batch *self, const sv_access *access, size_t lane, sv_rival rival) {
    const sv_step *other = sv_step_at(self, rival.step);
    const sv_step *reader = access->writes ? other : self->step;
    const sv_step *writer = access->writes ? self->step : other;
    if (rival.is_ordered) return SV_RULE_MISSING_VISIBILITY;
    if (writer->kind != SV_STEP_ATOMIC) {
        bool is_same =
            access->writes ? sv_stores_same_value(self, access, lane, true) : rival.is_redundant;
        return is_same && reader->kind != SV_STEP_ATOMIC ? SV_RULE_SAME_VALUE_STORE
                                                         : SV_RULE_DATA_RACE;
    }
    bool is_plain_read = reader->kind != SV_STEP_ATOMIC && !(access->writes && rival.writes);
    return is_plain_read ? SV_RULE_READ_BESIDE_ATOMIC : SV_RULE_DATA_RACE;
}

static void mark_read(sv_batch *self, const sv_access *access, size_t lane, sv_rule rule,
                      sv_rival writer) {
    if (sv_is_ignored(self, rule, sv_step_at(self, writer.step)->number)) return;
    self->marks[lane] = sv_deferred_mark(self, SV_CAUSE_RACE, lane, describe,
                                         details_of(self, access, lane, rule, writer));
    self->has_marks = true;
}

static sv_suspect_key key_of(const sv_batch *self, const sv_access *access, size_t lane,
                             sv_rival read) {
    const uint8_t *host_data = access->region->host->data;
    bool is_shared = access->region->kind == SV_REGION_WORKGROUP;
    const sv_allocation *allocation = sv_allocation_of(self->job, access->region);
    size_t place =
        sv_place_of(access, lane) + (is_shared ? 0 : (size_t)(host_data - allocation->start));
    return (sv_suspect_key){read.step, read.time, sv_batch_of(self->job, read.invocation),
                            (uint32_t)(place / 4)};
}

void sv_report_conflict(sv_batch *self, const sv_access *access, size_t lane, sv_rival rival) {
    const sv_step *other = sv_step_at(self, rival.step);
    sv_buffer *suspects = &self->machine->report.suspects;
    sv_rule rule = rule_of(self, access, lane, rival);
    bool has_read = !rival.is_ordered && !(access->writes && rival.writes);
    if (self->job->allows_unused_reads && has_read &&
        !sv_is_ignored(self, rule, self->step->number)) {
        if (!access->writes) {
            mark_read(self, access, lane, rule, rival);
            return;
        }
        if (SV_ROW_COUNT(sv_suspect, suspects) < MAX_SUSPECTS) {
            sv_suspect suspect = {key_of(self, access, lane, rival), rule, sv_step_index(self),
                                  self->invocations[lane]};
            sv_append(suspects, &suspect, sizeof suspect);
            return;
        }
    }
    if (!sv_tally(self, rule, self->step->number, other->number, lane)) return;
    sv_finding finding =
        describe(self, self->step, lane, details_of(self, access, lane, rule, rival));
    sv_add_finding(self->machine, &finding);
}

void sv_mark_suspects(sv_batch *self, const sv_access *access, uint32_t time) {
    if (access->writes || self->job->suspect_count == 0) return;
    SV_EACH_LANE(lane) {
        if (!sv_is_observed(self, access, lane)) continue;
        sv_suspect_key key = key_of(self, access, lane,
                                    (sv_rival){.step = sv_step_index(self),
                                               .invocation = self->invocations[lane],
                                               .time = time});
        for (uint32_t word = 0; word * 4 < access->size; word++, key.word++) {
            const sv_suspect *suspect = sv_find_suspect(self->job, key);
            if (suspect != NULL && suspect->writer != self->invocations[lane])
                mark_read(self, access, lane, suspect->rule,
                          (sv_rival){.step = suspect->writing_step,
                                     .invocation = suspect->writer,
                                     .writes = true});
        }
    }
}
