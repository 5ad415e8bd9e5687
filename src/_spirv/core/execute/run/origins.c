/* What each mark stands for, and the finding that it makes when it reaches something. */
#include "shadows.h"

#include "core/execute/memory/access.h"

/* Past this many, no origin is derived from another. */
#define MAX_ORIGINS (1u << 20)

/* Equal ones are kept once. */
typedef struct {
    sv_cause cause;
    uint32_t maker;     /* a step */
    uint32_t deliverer; /* the step + 1 that stored the value in an output, or zero */
    uint32_t bits;      /* the bad ones, for a partial mark */
    uint32_t source;    /* the step + 1 that made the NaN that led to it, or zero */
    uint32_t carried;   /* what the stage before knows it as, or zero */
} origin_key;

typedef struct {
    origin_key key;
    /* For a deferred fault: the details of each lane's last, and the lane of the very last. */
    sv_describer describe;
    sv_details *details;
    bool *has_details;
    size_t last_lane;
    sv_carried carried_as;
} origin;

/* A mark holds its origin's index + 1, above the flag. */
static origin *origin_of(const sv_batch *self, uint32_t mark) {
    return &SV_ROWS(origin, &self->machine->origins)[((mark & ~SV_IS_GRAVE) >> 1) - 1];
}

/* Zero for want of memory. */
static uint32_t mark_for(sv_batch *self, origin_key key) {
    sv_machine *machine = self->machine;
    uint64_t hash = sv_mix(sv_mix(key.cause, (uint64_t)key.source << 32 | key.maker),
                           (uint64_t)key.deliverer << 32 | (key.bits ^ key.carried));
    uint32_t slot = (uint32_t)hash, mark;
    for (; (mark = sv_idmap_get(&machine->marks, slot)) != 0; slot++)
        if (memcmp(&origin_of(self, mark)->key, &key, sizeof key) == 0) return mark;
    sv_append(&machine->origins, &(origin){.key = key}, sizeof(origin));
    if (machine->origins.failed) return sv_fail_machine(machine);
    mark = SV_ROW_COUNT(origin, &machine->origins) << 1;
    if (SV_RULES[SV_CAUSES[key.cause].rule].severity != SV_WARNING) mark |= SV_IS_GRAVE;
    sv_idmap_set(&machine->marks, slot, mark);
    return mark;
}

static bool is_crowded(const sv_batch *self) {
    return SV_ROW_COUNT(origin, &self->machine->origins) >= MAX_ORIGINS;
}

uint32_t sv_mark_from(sv_batch *self, sv_cause cause, uint32_t source) {
    origin_key key = {.cause = cause, .maker = sv_step_index(self)};
    if (sv_is_ignored(self, SV_CAUSES[cause].rule, self->step->number)) return 0;
    if (source != 0 && !is_crowded(self)) key.source = origin_of(self, source)->key.maker + 1;
    return mark_for(self, key);
}

uint32_t sv_mark_of(sv_batch *self, sv_cause cause) { return sv_mark_from(self, cause, 0); }

uint32_t sv_deferred_mark(sv_batch *self, sv_cause cause, size_t lane, sv_describer describe,
                          sv_details details) {
    uint32_t mark = sv_mark_of(self, cause);
    if (mark == 0) return 0;
    origin *made = origin_of(self, mark);
    if (made->details == NULL) {
        made->details = calloc(self->lanes, sizeof(sv_details) + sizeof(bool));
        if (made->details == NULL) return sv_fail_machine(self->machine);
        made->has_details = (bool *)(made->details + self->lanes);
        made->describe = describe;
    }
    made->details[made->last_lane = lane] = details;
    made->has_details[lane] = true;
    return mark;
}

sv_cause sv_cause_of(const sv_batch *self, uint32_t mark) {
    return mark ? origin_of(self, mark)->key.cause : SV_CAUSE_COUNT;
}

uint32_t sv_bad_bits(const sv_batch *self, uint32_t mark) {
    if (mark == 0) return 0;
    return mark & SV_IS_PARTIAL ? origin_of(self, mark)->key.bits : UINT32_MAX;
}

uint32_t sv_with_bits(sv_batch *self, uint32_t mark, uint32_t bits) {
    if (bits == 0) return 0;
    if (bits == UINT32_MAX || is_crowded(self)) return mark & ~SV_IS_PARTIAL;
    origin_key key = origin_of(self, mark)->key;
    key.bits = bits;
    mark = mark_for(self, key);
    return mark ? mark | SV_IS_PARTIAL : 0;
}

void sv_free_origins(sv_machine *machine) {
    for (uint32_t at = 0; at < SV_ROW_COUNT(origin, &machine->origins); at++)
        free(SV_ROWS(origin, &machine->origins)[at].details);
    sv_buffer_free(&machine->origins);
    sv_idmap_free(&machine->marks);
}

void sv_run_undefined(sv_batch *self) {
    sv_set_uniform(self, 0, 0);
    sv_fill_lanes(self, sv_result_shadow(self, 0), sv_mark_of(self, self->step->doubt.cause),
                  self->lanes);
}

void sv_run_doubt(sv_batch *self) {
    sv_run_copy(self);
    const uint32_t *conditions = sv_operand(self, 1);
    if (!sv_any_lane(self, conditions, self->active)) return;
    uint32_t *marks = sv_result_shadow(self, 0), mark = sv_mark_of(self, self->step->doubt.cause);
    SV_EACH_LANE(lane) if (conditions[lane] && marks[lane] == 0) marks[lane] = mark;
}

static void report_promise(sv_batch *self, size_t lane, sv_event other) {
    const sv_cause_facts *cause = &SV_CAUSES[self->step->doubt.cause];
    if (sv_tally(self, cause->rule, self->step->number, 0, lane))
        sv_add_finding(self->machine, &(sv_finding){.rule = cause->rule,
                                                    .event = sv_event_of(self, lane),
                                                    .other = other,
                                                    .variable = self->step->variable,
                                                    .detail = sv_say("%s", cause->words)});
}

void sv_run_expect(sv_batch *self) {
    const uint32_t *conditions = sv_operand(self, 0);
    if (!sv_any_lane(self, conditions, self->active)) return;
    SV_EACH_LANE(lane)
    if (conditions[lane] && sv_is_real(self, lane)) report_promise(self, lane, (sv_event){0});
}

/* Unless a program has subgroup operations, its workgroups aren't padded to whole subgroups. */
void sv_run_expect_uniform(sv_batch *self) {
    if (sv_is_uniform(self, 0)) return;
    const uint32_t *values = sv_operand(self, 0);
    bool is_compute = self->program->recipe.stage == SV_ExecutionModel_GLCompute;
    size_t leader = SV_NONE, cluster = SV_NONE;
    SV_EACH_LANE(lane) {
        if (!sv_is_real(self, lane)) continue;
        size_t start =
            lane - (is_compute ? self->locals[lane] : lane) % self->step->doubt.cluster_size;
        if (start != cluster) leader = lane;
        cluster = start;
        if (values[lane] != values[leader])
            report_promise(
                self, lane,
                (sv_event){.invocation = self->invocations[leader], .has_invocation = true});
    }
}

void sv_run_require(sv_batch *self) { sv_require_defined(self, 0, 1, "an address"); }

/* A value may still be overwritten before the shader ends, so its mark only notes the store. */
void sv_run_deliver(sv_batch *self) {
    sv_run_copy(self);
    if (!(self->states[self->results[0]] & SV_HAS_SHADOW) || is_crowded(self)) return;
    uint32_t *marks = sv_result_shadow(self, 0);
    SV_EACH_LANE(lane) {
        if (!(marks[lane] & self->active[lane])) continue;
        origin_key key = origin_of(self, marks[lane])->key;
        key.deliverer = sv_step_index(self) + 1;
        uint32_t mark = mark_for(self, key);
        marks[lane] = mark ? mark | (marks[lane] & SV_IS_PARTIAL) : 0;
    }
}

static void report_deferred(sv_batch *self, const origin *root, size_t lane) {
    const sv_step *maker = sv_step_at(self, root->key.maker);
    sv_details details = root->details[root->has_details[lane] ? lane : root->last_lane];
    sv_rule rule = root->key.cause == SV_CAUSE_RACE ? details.words[0] : SV_RULE_OUT_OF_BOUNDS;
    if (!sv_tally(self, rule, maker->number, self->step->number, lane)) return;
    sv_finding finding = root->describe(self, maker, lane, details);
    finding.may_be_unused = self->step->kind == SV_STEP_LOAD && !self->job->allows_unused_reads;
    sv_add_finding(self->machine, &finding);
}

static bool writes_output(const sv_step *step) {
    return step->kind == SV_STEP_OUTPUT || step->kind == SV_STEP_BLEND ||
           step->kind == SV_STEP_TEST;
}

static sv_phrase say_use(sv_cause cause, const char *reaches) {
    return sv_say("a value from %s reaches %s", SV_CAUSES[cause].words, reaches);
}

/* Only the host can name the place in the other stage. */
static void report_carried(sv_batch *self, origin_key key, const sv_step *user, size_t lane,
                           const char *reaches) {
    sv_rule rule = SV_CAUSES[key.cause].rule;
    bool is_placed_here = SV_RULES[rule].severity != SV_WARNING || rule == SV_RULE_UNWRITTEN_OUTPUT;
    uint32_t tally = is_placed_here ? user->number : self->program->module->count + key.carried;
    if (sv_tally_under(self, tally, rule, user->number, 0, lane))
        sv_add_finding(self->machine,
                       &(sv_finding){.rule = rule,
                                     .event = sv_event_at(self, user, lane),
                                     .variable = sv_step_at(self, key.maker)->variable,
                                     .reached = user->variable,
                                     .carried = key.carried,
                                     .detail = say_use(key.cause, reaches)});
}

/* An error is placed where the value is used, and a warning where it was made. */
static void report_use(sv_batch *self, origin_key key, size_t lane, const char *reaches) {
    const sv_step *maker = sv_step_at(self, key.maker), *user = self->step;
    if (writes_output(user) && key.deliverer != 0) user = sv_step_at(self, key.deliverer - 1);
    const sv_cause_facts *cause = &SV_CAUSES[key.cause];
    if (key.carried != 0) {
        report_carried(self, key, user, lane, reaches);
        return;
    }
    bool is_error = SV_RULES[cause->rule].severity != SV_WARNING;
    const sv_step *place = is_error ? user : maker, *other = is_error ? maker : user;
    if (!sv_tally(self, cause->rule, place->number, other->number, lane)) return;
    sv_finding finding = {
        .rule = cause->rule,
        .event = sv_event_at(self, place, lane),
        .other = {.number = other->number},
        .other_is = is_error ? "it comes from" : "it is used at",
        .variable = maker->variable,
        .reached = user->variable,
        .detail = say_use(key.cause, reaches),
    };
    if (key.source != 0) {
        finding.other.number = sv_step_at(self, key.source - 1)->number;
        finding.other_is = "the NaN comes from";
    }
    if (key.cause == SV_CAUSE_UNWRITTEN_OUTPUT)
        finding.path = sv_path_to(self->program, maker->variable, maker->doubt.offset, true);
    if (key.cause == SV_CAUSE_UNWRITTEN_OUTPUT && writes_output(user)) {
        finding.detail = sv_say("the shader ends without having written it");
        finding.other.number = finding.reached = 0;
    }
    sv_add_finding(self->machine, &finding);
}

static bool is_deferred(sv_cause cause) {
    return SV_CAUSES[cause].rule == SV_RULE_OUT_OF_BOUNDS || cause == SV_CAUSE_RACE;
}

static void report_mark(sv_batch *self, uint32_t mark, size_t lane, const char *reaches) {
    origin_key key = origin_of(self, mark)->key;
    if (!is_deferred(key.cause)) {
        report_use(self, key, lane, reaches);
        return;
    }
    /* Only the origin that the others are derived from has the details. */
    uint32_t root = mark_for(self, (origin_key){.cause = key.cause, .maker = key.maker});
    if (root != 0 && origin_of(self, root)->describe != NULL)
        report_deferred(self, origin_of(self, root), lane);
}

void sv_require_defined_lanes(sv_batch *self, uint32_t which, const uint32_t *mask,
                              const char *reaches) {
    const uint32_t *marks = sv_operand_shadow(self, which);
    if (!sv_any_lane(self, marks, mask)) return;
    SV_EACH_LANE(lane)
    if (marks[lane] & mask[lane] & self->real[lane]) report_mark(self, marks[lane], lane, reaches);
}

void sv_require_storable(sv_batch *self, uint32_t which, const uint32_t *mask,
                         const char *reaches) {
    if (!sv_has_shadow(self, which)) return;
    const uint32_t *marks = sv_operand_shadow(self, which);
    if (!self->job->keeps_undefined) sv_require_defined_lanes(self, which, mask, reaches);
    else SV_EACH_LANE(lane) {
            if (marks[lane] & mask[lane] & self->real[lane] &&
                is_deferred(origin_of(self, marks[lane])->key.cause))
                report_mark(self, marks[lane], lane, reaches);
        }
}

/* The other bad values are doubtful, but the same on any driver. */
static bool is_undefined(const sv_batch *self, uint32_t mark) {
    sv_rule rule = mark ? SV_CAUSES[origin_of(self, mark)->key.cause].rule : SV_RULE_NAN;
    return rule != SV_RULE_NAN && rule != SV_RULE_MEDIUMP && rule != SV_RULE_MISSING_MEMBER;
}

void sv_note_defined(const sv_batch *self, uint32_t which, size_t lane, uint8_t *written,
                     size_t size) {
    for (uint32_t at = 0; at < size; at++)
        written[at] = !is_undefined(self, sv_operand_shadow(self, which + at / 4)[lane]);
}

sv_carried sv_carry(sv_batch *self, uint32_t mark, size_t lane) {
    sv_report *report = &self->machine->report;
    origin *made = origin_of(self, mark);
    if (made->carried_as != 0) return made->carried_as;
    if (is_deferred(made->key.cause) || report->carried_causes.size == UINT16_MAX) {
        report_mark(self, mark, lane, "an output");
        return 0;
    }
    const sv_step *maker = sv_step_at(self, made->key.maker);
    sv_finding finding = {.rule = SV_CAUSES[made->key.cause].rule,
                          .event = sv_event_at(self, maker, lane),
                          .variable = maker->variable};
    if (made->key.cause == SV_CAUSE_UNWRITTEN_OUTPUT)
        finding.path = sv_path_to(self->program, maker->variable, maker->doubt.offset, true);
    sv_append(&report->carried, &finding, sizeof finding);
    sv_append(&report->carried_causes, &(uint8_t){(uint8_t)made->key.cause}, 1);
    return made->carried_as = (sv_carried)report->carried_causes.size;
}

uint32_t sv_carried_mark(sv_batch *self, sv_carried carried) {
    const sv_draw *draw = self->job->draw;
    if (carried > draw->carried_count || draw->carried_causes[carried - 1] >= SV_CAUSE_COUNT)
        return 0;
    return mark_for(self, (origin_key){.cause = draw->carried_causes[carried - 1],
                                       .maker = sv_step_index(self),
                                       .carried = carried});
}
