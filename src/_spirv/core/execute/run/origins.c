/* What each mark stands for, and the finding that it makes when it reaches something. */
#include "shadows.h"

/* Past this many, no origin is derived from another. */
#define MAX_ORIGINS (1u << 20)

/* Equal ones are kept once. */
typedef struct {
    sv_cause cause;
    uint32_t maker;     /* a step */
    uint32_t deliverer; /* the step + 1 that stored the value in an output, or zero */
    uint32_t bits;      /* the bad ones, for a partial mark */
} origin_key;

typedef struct {
    origin_key key;
    /* For a deferred fault: the details of each lane's last, and the lane of the very last. */
    sv_describer describe;
    sv_details *details;
    bool *has_details;
    size_t last_lane;
} origin;

/* A mark holds its origin's index + 1, above the flag. */
static origin *origin_of(const sv_batch *self, uint32_t mark) {
    return &SV_ROWS(origin, &self->machine->origins)[(mark >> 1) - 1];
}

/* Zero for want of memory. */
static uint32_t mark_for(sv_batch *self, origin_key key) {
    sv_machine *machine = self->machine;
    uint64_t hash = sv_mix(sv_mix(key.cause, key.maker), (uint64_t)key.deliverer << 32 | key.bits);
    uint32_t slot = (uint32_t)hash, mark;
    for (; (mark = sv_idmap_get(&machine->marks, slot)) != 0; slot++)
        if (memcmp(&origin_of(self, mark)->key, &key, sizeof key) == 0) return mark;
    sv_append(&machine->origins, &(origin){.key = key}, sizeof(origin));
    if (machine->origins.failed) return sv_fail_machine(machine);
    mark = SV_ROW_COUNT(origin, &machine->origins) << 1;
    sv_idmap_set(&machine->marks, slot, mark);
    return mark;
}

static bool is_crowded(const sv_batch *self) {
    return SV_ROW_COUNT(origin, &self->machine->origins) >= MAX_ORIGINS;
}

uint32_t sv_mark_of(sv_batch *self, sv_cause cause) {
    return mark_for(self, (origin_key){.cause = cause, .maker = sv_step_index(self)});
}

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
    return origin_of(self, mark)->key.cause;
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
    sv_fill_lanes(sv_result_shadow(self, 0), sv_mark_of(self, self->step->doubt.cause),
                  self->lanes);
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

static sv_finding finding_of(sv_batch *self, uint32_t mark, size_t lane, const char *reaches) {
    origin_key key = origin_of(self, mark)->key;
    const sv_step *maker = sv_step_at(self, key.maker), *sink = self->step;
    /* Only the origin that others are derived from has the details. */
    uint32_t root_mark = mark_for(self, (origin_key){.cause = key.cause, .maker = key.maker});
    const origin *root = origin_of(self, root_mark ? root_mark : mark);
    if (root->describe != NULL)
        return root->describe(self, maker, lane,
                              root->details[root->has_details[lane] ? lane : root->last_lane]);
    if (sink->kind == SV_STEP_OUTPUT && key.deliverer != 0)
        sink = sv_step_at(self, key.deliverer - 1);
    return (sv_finding){
        .rule = SV_CAUSES[key.cause].rule,
        .event = sv_event_at(self, sink, lane),
        .other = {.number = maker->number},
        .variable = maker->variable,
        .reached = sink->variable,
        .detail = sv_say("a value from %s reaches %s", SV_CAUSES[key.cause].words, reaches),
    };
}

void sv_require_defined_lanes(sv_batch *self, uint32_t which, const uint32_t *mask,
                              const char *reaches) {
    const uint32_t *marks = sv_operand_shadow(self, which);
    if (!sv_any_lane(self, marks, mask)) return;
    SV_EACH_LANE(lane) {
        if (!(marks[lane] & mask[lane] & self->real[lane])) continue;
        sv_finding finding = finding_of(self, marks[lane], lane, reaches);
        sv_add_finding(self->machine, &finding);
        return;
    }
}
