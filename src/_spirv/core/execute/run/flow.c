/* The way of a batch's lanes from block to block. */
#include "core/execute/waiting/waiting.h"

/* Work is counted in instructions, each weighted by its lanes and by this for its own cost. */
#define STEP_WEIGHT 16u
#define DEFAULT_WORK_LIMIT ((uint64_t)1 << 31) /* for a batch of the usual width */

void sv_follow_bits(sv_batch *self) {
    uint32_t runs = 0;
    size_t low = 0, high = sv_bit_words(self) - 1;
    while (low < high && self->active_bits[low] == 0) low++;
    while (low < high && self->active_bits[high] == 0) high--;
    for (uint32_t lane = SV_LANE_UNIT; lane < 64; lane += SV_LANE_UNIT)
        runs += self->active_bits[high] >> lane != 0;
    self->end = (uint32_t)high * 64 + (runs + 1) * SV_LANE_UNIT;
    runs = 0;
    for (uint32_t lane = SV_LANE_UNIT; lane < 64; lane += SV_LANE_UNIT)
        runs += self->active_bits[low] << (64 - lane) == 0;
    self->first = sv_min((uint32_t)low * 64 + runs * SV_LANE_UNIT, self->end - SV_LANE_UNIT);
    self->is_mask_stale = true;
}

void sv_renew_mask(sv_batch *self) {
    if (self->trades.size > 0) sv_undo_compaction(self);
    uint32_t from = sv_min(self->first, self->mask_first), to = sv_max(self->end, self->mask_end);
    self->loops->unpack_bits(self->active + from, (const uint8_t *)self->active_bits + from / 8,
                             to - from);
    self->mask_first = self->first;
    self->mask_end = self->end;
    self->is_mask_stale = false;
}

void sv_activate(sv_batch *self, uint32_t block, const uint32_t *mask) {
    uint64_t *all = memset(self->active_bits + sv_bit_words(self), 0xFF, self->lanes / 8);
    self->active_count = self->loops->choose_bits(self->active_bits, mask, all, sv_bit_words(self));
    self->block = block;
    sv_follow_bits(self);
    sv_renew_mask(self);
}

void sv_go_on(sv_batch *self) {
    if (self->live_count == 0) return;
    uint32_t block = self->block = *self->next_block--;
    uint64_t *parked = sv_parked_at(self, block);
    for (size_t at = 0, words = sv_bit_words(self); at < words; at++) {
        self->active_bits[at] = parked[at];
        parked[at] = 0;
    }
    self->active_count = self->waiting[block];
    self->waiting[block] = 0;
    sv_follow_bits(self);
}

static void count_waiting(sv_batch *self, uint32_t block, uint32_t count) {
    if (self->waiting[block] == 0) {
        uint32_t *place = ++self->next_block;
        for (; place[-1] < block; place--) *place = place[-1];
        *place = block;
    }
    self->waiting[block] += count;
}

static void park(sv_batch *self, uint32_t block, const uint64_t *bits, uint32_t count) {
    uint64_t *parked = sv_parked_at(self, block);
    for (size_t at = 0, words = sv_bit_words(self); at < words; at++) parked[at] |= bits[at];
    count_waiting(self, block, count);
}

/* If no other lane waits on the way or there, the same lanes go on. */
static void jump(sv_batch *self, uint32_t target) {
    if (target < *self->next_block) {
        if (target <= self->block && self->active_count < self->end - self->first)
            sv_compact(self, target);
        self->block = target;
        return;
    }
    park(self, target, self->active_bits, self->active_count);
    sv_go_on(self);
}

void sv_run_jump(sv_batch *self) { jump(self, sv_targets_of(self->program, self->step)->block); }

/* Counts the active lanes whose word isn't zero, and leaves their bits after the active ones. */
static uint32_t choose_active(const sv_batch *self, const uint32_t *words) {
    uint64_t *chosen = self->active_bits + sv_bit_words(self);
    return self->loops->choose_bits(chosen, words, self->active_bits, sv_bit_words(self));
}

static uint32_t count_real(const sv_batch *self) {
    return self->has_helpers ? choose_active(self, self->real) : self->active_count;
}

static uint32_t count_taken(sv_batch *self) {
    if (!sv_is_uniform(self, 0)) return choose_active(self, sv_operand(self, 0));
    return sv_uniform(self, 0) ? self->active_count : 0;
}

void sv_run_branch(sv_batch *self) {
    const sv_target *targets = sv_targets_of(self->program, self->step);
    sv_require_defined(self, 0, 1, "a branch");
    uint32_t real = count_real(self); /* first, since it uses the room of the chosen bits */
    uint32_t if_true = targets[0].block, if_false = targets[1].block, taken = count_taken(self);
    uint64_t *ways = self->machine->ways + self->step->targets.first;

    if (taken == 0 || taken == self->active_count) {
        ways[taken == 0] += real;
        jump(self, taken != 0 ? if_true : if_false);
        return;
    }
    self->machine->divergences[self->block]++;
    const uint64_t *chosen = self->active_bits + sv_bit_words(self);
    for (size_t at = 0; at < sv_bit_words(self); at++) self->active_bits[at] ^= chosen[at];
    park(self, if_true, chosen, taken);
    self->active_count -= taken;
    park(self, if_false, self->active_bits, self->active_count);
    uint32_t real_left = count_real(self);
    ways[0] += real - real_left;
    ways[1] += real_left;
    sv_go_on(self);
}

/* A way's tally has its lanes in the high half, and the real ones among them in the low. */
void sv_run_switch(sv_batch *self) {
    const sv_target *targets = sv_targets_of(self->program, self->step);
    uint32_t count = self->step->targets.count, last_way = 0, previous = SV_NONE;
    uint64_t *tallies = self->machine->switch_tallies, work = 0;
    sv_require_defined(self, 0, 2, "a branch");
    SV_EACH_LANE(lane) {
        if (!self->active[lane]) continue;
        uint64_t value = sv_pair_at(self, 0, lane);
        uint32_t at = 1;
        while (at < count && targets[at].value != value) at++;
        uint32_t way = at < count ? at : 0;
        sv_parked_at(self, targets[way].block)[lane / 64] |= (uint64_t)1 << lane % 64;
        tallies[way] += (uint64_t)1 << 32 | (self->real[lane] & 1);
        last_way = sv_max(last_way, way);
        work += at / 8;
    }
    bool diverges = false;
    for (uint32_t way = 0; way <= last_way; way++) {
        if (tallies[way] == 0) continue;
        count_waiting(self, targets[way].block, (uint32_t)(tallies[way] >> 32));
        self->machine->ways[self->step->targets.first + way] += (uint32_t)tallies[way];
        tallies[way] = 0;
        diverges |= previous != SV_NONE && previous != targets[way].block;
        previous = targets[way].block;
    }
    sv_spend(self, work);
    self->machine->divergences[self->block] += diverges;
    sv_go_on(self);
}

size_t sv_first_real_lane(const sv_batch *self) {
    SV_EACH_LANE(lane) if (sv_is_real(self, lane)) return lane;
    return self->first;
}

/* It follows count_real, and goes by bits so that lanes may stay compacted. */
static void charge_lanes(sv_batch *self, uint32_t cost) {
    const uint64_t *bits = self->active_bits + (self->has_helpers ? sv_bit_words(self) : 0);
    uint32_t *restrict costs = self->costs, *restrict mask = self->pending;
    self->loops->unpack_bits(mask + self->first, (const uint8_t *)bits + self->first / 8,
                             self->end - self->first);
    SV_EACH_LANE(lane) costs[lane] += cost & mask[lane];
}

static void charge_pixels(sv_batch *self) {
    uint8_t *pixels = self->job->costs;
    sv_need_mask(self);
    SV_EACH_LANE(lane) {
        if (!self->active[lane] || self->costs[lane] == 0) continue;
        uint32_t row = self->rows[lane];
        sv_store(pixels, row, sv_load(pixels, row) + self->costs[lane]);
        self->costs[lane] = 0;
    }
}

void sv_run_end(sv_batch *self) {
    if (self->job->costs != NULL) charge_pixels(self);
    self->live_count -= self->active_count;
    sv_go_on(self);
}

void sv_run_demote(sv_batch *self) {
    uint8_t *discarded = self->job->discarded;
    SV_EACH_LANE(lane) {
        if (discarded != NULL && sv_is_real(self, lane)) discarded[self->rows[lane]] = 1;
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
    uint64_t instructions = block->instruction_count;
    uint64_t steps = sv_step_index(self) - block->first_step + 1;
    sv_spend(self,
             (instructions + steps) / 2 * (STEP_WEIGHT + self->end - self->first) + STEP_WEIGHT);
    if (self->job->max_steps == 0) return self->spent <= DEFAULT_WORK_LIMIT * self->job->widening;
    self->spent += instructions;
    return self->spent <= self->job->max_steps;
}

SV_NOINLINE void report_limit(sv_batch *self) {
    sv_need_mask(self);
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
        if (self->waits != NULL) sv_need_mask(self);
        if (self->waits != NULL && sv_spins(self)) return;
        self->machine->runs[self->block] += count_real(self);
        if (self->job->costs != NULL) charge_lanes(self, block->cost);
    }

    if (!sv_run_inner_steps(self)) return;
    if (!is_within_limit(self, block)) {
        report_limit(self);
        return;
    }
    switch (self->step->kind) {
        SV_LAST_STEPS(SV_RUN_STEP)
    default: break;
    }
}
