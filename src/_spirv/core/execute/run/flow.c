/* The way of a batch's lanes from block to block. */
#include "core/execute/waiting/waiting.h"

/* Work is counted in instructions, each weighted by its lanes and by this for its own cost. */
#define STEP_WEIGHT 16u
#define DEFAULT_WORK_LIMIT ((uint64_t)1 << 31)

static uint64_t *parked_at(const sv_batch *self, uint32_t block) {
    return self->parked + block * sv_bit_words(self);
}

static bool is_idle(const sv_batch *self, uint32_t first_lane) {
    return (self->active_bits[first_lane / 64] >> first_lane % 64 & sv_low_bits(SV_LANE_UNIT)) == 0;
}

/* Brings `first`, `end` and `active` in line with the active bits. */
static void follow_bits(sv_batch *self) {
    uint32_t first = 0, end = self->lanes;
    while (first + SV_LANE_UNIT < end && is_idle(self, first)) first += SV_LANE_UNIT;
    while (first + SV_LANE_UNIT < end && is_idle(self, end - SV_LANE_UNIT)) end -= SV_LANE_UNIT;
    uint32_t from = sv_min(first, self->first), to = sv_max(end, self->end);
    self->loops->unpack_bits(self->active + from, (const uint8_t *)self->active_bits + from / 8,
                             to - from);
    self->first = first;
    self->end = end;
}

void sv_activate(sv_batch *self, uint32_t block, const uint32_t *mask) {
    self->loops->pack_bits((uint8_t *)self->active_bits, mask, self->lanes);
    self->block = block;
    self->active_count = 0;
    for (size_t at = 0; at < sv_bit_words(self); at++)
        self->active_count += sv_count_ones(self->active_bits[at]);
    follow_bits(self);
}

static void resume(sv_batch *self, uint32_t block) {
    uint64_t *parked = parked_at(self, block);
    for (size_t at = 0, words = sv_bit_words(self); at < words; at++) {
        self->active_bits[at] = parked[at];
        parked[at] = 0;
    }
    self->block = block;
    self->active_count = self->waiting[block];
    self->waiting[block] = 0;
    follow_bits(self);
}

/* The first block from `from` on that has lanes waiting; or `limit`, if that comes first. */
static uint32_t first_waiting(const sv_batch *self, uint32_t from, uint32_t limit) {
    while (from < limit && self->waiting[from] == 0) from++;
    return from;
}

void sv_go_on_from(sv_batch *self, uint32_t from) {
    if (self->live_count > 0)
        resume(self, first_waiting(self, from, sv_block_count(self->program) - 1));
}

static void park(sv_batch *self, uint32_t block, const uint64_t *bits, uint32_t count) {
    uint64_t *parked = parked_at(self, block);
    for (size_t at = 0, words = sv_bit_words(self); at < words; at++) parked[at] |= bits[at];
    self->waiting[block] += count;
}

/* If no other lane waits on the way or there, the masks stay as they are. */
static void jump(sv_batch *self, uint32_t target) {
    bool is_alone = self->active_count == self->live_count || target <= self->block ||
                    first_waiting(self, self->block + 1, target + 1) > target;
    if (is_alone && self->waiting[target] == 0) {
        self->block = target;
        return;
    }
    park(self, target, self->active_bits, self->active_count);
    sv_go_on_from(self, sv_min(target, self->block + 1));
}

void sv_run_jump(sv_batch *self) { jump(self, sv_targets_of(self->program, self->step)->block); }

/* Counts the active lanes whose word isn't zero, and leaves their bits after the active ones. */
static uint32_t choose_active(const sv_batch *self, const uint32_t *words) {
    uint64_t *chosen = self->active_bits + sv_bit_words(self);
    uint32_t count = 0, first = self->first;
    self->loops->pack_bits((uint8_t *)chosen + first / 8, words + first, self->end - first);
    for (size_t at = 0, end = sv_bit_words(self); at < end; at++)
        count += sv_count_ones(chosen[at] &= self->active_bits[at]);
    return count;
}

static uint32_t count_taken(sv_batch *self) {
    if (!sv_is_uniform(self, 0)) return choose_active(self, sv_operand(self, 0));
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
    const uint64_t *chosen = self->active_bits + sv_bit_words(self);
    for (size_t at = 0; at < sv_bit_words(self); at++) self->active_bits[at] ^= chosen[at];
    park(self, if_true, chosen, taken);
    park(self, if_false, self->active_bits, self->active_count - taken);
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
        uint32_t target = targets[at < count ? at : 0].block;
        parked_at(self, target)[lane / 64] |= (uint64_t)1 << lane % 64;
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
            self->has_helpers ? choose_active(self, self->real) : self->active_count;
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
