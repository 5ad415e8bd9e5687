/* One finding for each rule and instruction, with a count of the invocations that broke it. */
#include "state.h"

bool sv_is_ignored(const sv_batch *self, sv_rule rule, uint32_t number) {
    const sv_job *job = self->job;
    return job->ignored_rules >> rule & 1 ||
           (job->ignored_instructions != NULL && job->ignored_instructions[number]);
}

/* An invocation counts once, however often it does the same. */
static bool is_first_in_lane(sv_batch *self, uint32_t finding, size_t lane) {
    size_t row_size = self->lanes / 8, end = (finding + (size_t)1) * row_size;
    sv_buffer *counted = &self->counted;
    if (counted->size < end) {
        if (!sv_reserve(counted, end - counted->size)) return sv_fail_machine(self->machine);
        memset(counted->data + counted->size, 0, end - counted->size);
        counted->size = end;
    }
    uint8_t *byte = (uint8_t *)counted->data + finding * row_size + lane / 8;
    bool is_first = !(*byte >> lane % 8 & 1);
    *byte |= (uint8_t)(1u << lane % 8);
    return is_first;
}

bool sv_tally(sv_batch *self, sv_rule rule, uint32_t number, uint32_t other_number, size_t lane) {
    return sv_tally_under(self, number, rule, number, other_number, lane);
}

bool sv_tally_under(sv_batch *self, uint32_t key, sv_rule rule, uint32_t number,
                    uint32_t other_number, size_t lane) {
    sv_machine *machine = self->machine;
    sv_report *report = &machine->report;
    if (sv_is_ignored(self, rule, number) || sv_is_ignored(self, rule, other_number)) return false;
    key = key * SV_RULE_COUNT + rule;
    uint32_t row = sv_idmap_get(&machine->finding_rows, key);
    bool is_new = row == 0;
    if (is_new && machine->has_ended) return false;
    if (is_new) {
        sv_push(&report->counts, 0);
        sv_idmap_set(&machine->finding_rows, key, row = sv_length(&report->counts));
        if (report->counts.failed || machine->finding_rows.failed) return sv_fail_machine(machine);
    }
    sv_items(&report->counts)[row - 1] += is_first_in_lane(self, row - 1, lane);
    if (self->job->blamed != NULL) self->job->blamed[self->rows[lane]] |= SV_RULES[rule].severity;
    return is_new;
}

void sv_add_finding(sv_machine *machine, const sv_finding *finding) {
    sv_report *report = &machine->report;
    sv_severity severity = SV_RULES[finding->rule].severity;
    if (machine->has_ended) return;
    sv_append(&report->findings, finding, sizeof *finding);
    if (severity == SV_FATAL) sv_push(&report->counts, finding->event.has_invocation);
    machine->has_ended =
        severity == SV_FATAL || (severity == SV_ERROR_FOUND && !machine->job->goes_on);
}
