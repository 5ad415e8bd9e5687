/* The way of a batch's lanes from block to block. */
#include "core/execute/waiting/waiting.h"

/* Work is counted in instructions, each weighted by its lanes and by this for its own cost. */
#define STEP_WEIGHT 16u
#define DEFAULT_WORK_LIMIT ((uint64_t)1 << 31)

SV_WIDE uint32_t wake(uint32_t *restrict active, const uint32_t *parked, uint32_t block,
                      size_t lanes) {
    uint32_t count = 0;
    for (size_t lane = 0; lane < lanes; lane++)
        count -= active[lane] = 0u - (parked[lane] == block);
    return count;
}

static bool is_idle(const uint32_t *active) {
    uint32_t any = 0;
    for (size_t lane = 0; lane < SV_LANE_UNIT; lane++) any |= active[lane];
    return any == 0;
}

void sv_resume(sv_batch *self, uint32_t block) {
    self->block = block;
    self->waiting[block] = 0;
    self->active_count = wake(self->active, self->parked, block, self->lanes);
    self->first = 0;
    self->end = self->lanes;
    while (self->first + SV_LANE_UNIT < self->end && is_idle(self->active + self->first))
        self->first += SV_LANE_UNIT;
    while (self->first + SV_LANE_UNIT < self->end &&
           is_idle(self->active + self->end - SV_LANE_UNIT))
        self->end -= SV_LANE_UNIT;
}

/* The first block from `from` on that has lanes waiting; or `limit`, if that comes first. */
static uint32_t first_waiting(const sv_batch *self, uint32_t from, uint32_t limit) {
    while (from < limit && self->waiting[from] == 0) from++;
    return from;
}

void sv_go_on_from(sv_batch *self, uint32_t from) {
    if (self->live_count > 0)
        sv_resume(self, first_waiting(self, from, sv_block_count(self->program) - 1));
}

SV_WIDE void park(sv_batch *self, const uint32_t *conditions, uint32_t if_true, uint32_t if_false) {
    uint32_t *restrict parked = self->parked;
    const uint32_t *active = self->active;
    SV_EACH_LANE(lane)
    parked[lane] = active[lane] ? (conditions[lane] ? if_true : if_false) : parked[lane];
}

/* If no other lane waits on the way or there, the masks stay as they are. */
static void jump(sv_batch *self, uint32_t target) {
    bool is_alone = self->active_count == self->live_count || target <= self->block ||
                    first_waiting(self, self->block + 1, target + 1) > target;
    if (is_alone && self->waiting[target] == 0) {
        self->block = target;
        return;
    }
    park(self, self->zeros, target, target);
    self->waiting[target] += self->active_count;
    sv_go_on_from(self, sv_min(target, self->block + 1));
}

void sv_run_jump(sv_batch *self) { jump(self, sv_targets_of(self->program, self->step)->block); }

SV_WIDE uint32_t count_active(const sv_batch *self, const uint32_t *conditions) {
    uint32_t count = 0;
    SV_EACH_LANE(lane) count += (self->active[lane] & conditions[lane]) != 0;
    return count;
}

static uint32_t count_taken(sv_batch *self) {
    if (!sv_is_uniform(self, 0)) return count_active(self, sv_operand(self, 0));
    return sv_uniform(self, 0) ? self->active_count : 0;
}

void sv_run_branch(sv_batch *self) {
    const sv_target *targets = sv_targets_of(self->program, self->step);
    uint32_t if_true = targets[0].block, if_false = targets[1].block, taken = count_taken(self);
    sv_require_defined(self, 0, 1, "a branch");
    if (taken == 0 || taken == self->active_count) {
        jump(self, taken != 0 ? if_true : if_false);
        return;
    }
    self->machine->divergences[self->block]++;
    park(self, sv_operand(self, 0), if_true, if_false);
    self->waiting[if_true] += taken;
    self->waiting[if_false] += self->active_count - taken;
    sv_go_on_from(self, sv_min(sv_min(if_true, if_false), self->block + 1));
}

void sv_run_switch(sv_batch *self) {
    const sv_target *targets = sv_targets_of(self->program, self->step);
    uint32_t count = self->step->targets.count, earliest = self->block + 1, previous = SV_NONE;
    bool diverges = false;
    sv_require_defined(self, 0, 2, "a branch");
    SV_EACH_LANE(lane) {
        if (!self->active[lane]) continue;
        uint64_t value = sv_pair_at(self, 0, lane);
        uint32_t at = 1;
        while (at < count && targets[at].value != value) at++;
        uint32_t target = self->parked[lane] = targets[at < count ? at : 0].block;
        self->waiting[target]++;
        sv_spend(self, at / 8);
        diverges |= previous != SV_NONE && previous != target;
        earliest = sv_min(earliest, previous = target);
    }
    self->machine->divergences[self->block] += diverges;
    sv_go_on_from(self, earliest);
}

size_t sv_first_real_lane(const sv_batch *self) {
    SV_EACH_LANE(lane) if (sv_is_real(self, lane)) return lane;
    return self->first;
}

void sv_run_end(sv_batch *self) {
    park(self, self->zeros, SV_GONE, SV_GONE);
    self->live_count -= self->active_count;
    sv_go_on_from(self, self->block + 1);
}

void sv_run_demote(sv_batch *self) {
    uint8_t *discarded = self->job->discarded;
    SV_EACH_LANE(lane) {
        if (discarded != NULL && sv_is_real(self, lane)) discarded[self->invocations[lane]] = 1;
        self->real[lane] &= ~self->active[lane];
    }
    self->has_helpers = true;
}

void sv_run_discard(sv_batch *self) {
    sv_run_demote(self);
    sv_run_end(self);
}

void sv_run_unreachable(sv_batch *self) {
    SV_EACH_LANE(lane)
    if (self->checks && sv_is_real(self, lane) &&
        sv_tally(self, SV_RULE_UNREACHABLE, self->step->number, 0, lane))
        sv_add_finding(self->machine,
                       &(sv_finding){.rule = SV_RULE_UNREACHABLE,
                                     .event = sv_event_of(self, lane),
                                     .detail = sv_say("it reached code that must never run")});
    sv_run_end(self);
}

/* No machine starts if this can happen. */
void sv_run_refuse(sv_batch *self) { sv_run_end(self); }

/* `max_steps` counts instructions, and the default limit work. */
void sv_spend(sv_batch *self, uint64_t work) {
    self->machine->spent += work;
    if (self->job->max_steps == 0) self->spent += work;
}

static bool is_within_limit(sv_batch *self, const sv_program_block *block) {
    uint64_t instructions = block->end_number - block->first_number;
    uint64_t steps = sv_step_index(self) - block->first_step + 1;
    sv_spend(self,
             (instructions + steps) / 2 * (STEP_WEIGHT + self->end - self->first) + STEP_WEIGHT);
    if (self->job->max_steps == 0) return self->spent <= DEFAULT_WORK_LIMIT;
    self->spent += instructions;
    return self->spent <= self->job->max_steps;
}

SV_NOINLINE void report_limit(sv_batch *self) {
    sv_add_finding(
        self->machine,
        &(sv_finding){.rule = SV_RULE_STEP_LIMIT,
                      .event = sv_event_of(self, sv_first_real_lane(self)),
                      .detail = sv_say("it ran for too long, so a loop may be endless; if not, "
                                       "raise max_steps")});
}

void sv_run_block(sv_batch *self) {
    const sv_program_block *block = sv_block_at(self->program, self->block);
    if (self->resumed_step == NULL) {
        if (self->waits != NULL && sv_spins(self)) return;
        self->machine->runs[self->block] +=
            self->has_helpers ? count_active(self, self->real) : self->active_count;
    }

    if (!sv_run_inner_steps(self)) return;
    if (!is_within_limit(self, block)) {
        report_limit(self);
        return;
    }
#define RUN(kind, name, results, operands, effects)                                                \
    case SV_STEP_##kind: sv_run_##name(self); break;
    switch (self->step->kind) {
        SV_LAST_STEPS(RUN)
    default: break;
    }
}
