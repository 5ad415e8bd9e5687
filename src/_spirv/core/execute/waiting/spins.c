/* Watches a loop for a few iterations, to see whether its lanes only repeat themselves. */
#include "waiting.h"

/* How long lanes may poll while their variables change. Those that run on meanwhile could come to
 * a subgroup operation too early, so programs that have any get longer. */
enum { PATIENCE = 32, PATIENCE_WITH_SUBGROUPS = 1024 };
/* It takes two iterations to see that they are the same. */
enum { FEWEST_VISITS = 3 };

static uint64_t with_register(const sv_batch *self, uint64_t hash, uint32_t index,
                              const uint32_t *mask) {
    SV_EACH_LANE(lane) if (mask[lane]) hash = sv_mix(hash, sv_word_at(self, index, lane));
    return hash;
}

/* An atomic that adds something is no poll, whatever it reads. */
static bool polls(const sv_batch *self) {
    const sv_step *step = self->step;
    if (step->kind != SV_STEP_ATOMIC || step->atomic.action != SV_ATOMIC_OPERATE)
        return sv_is_poll(step);
    sv_operator code = step->atomic.operation.code;
    return (code != SV_DO_IAdd && code != SV_DO_ISub && code != SV_DO_FAdd) ||
           (sv_is_uniform(self, SV_VALUE) && sv_uniform(self, SV_VALUE) == 0);
}

static void note_wait(sv_batch *self, const sv_access *access) {
    const sv_region *region = access->region;
    SV_EACH_LANE(lane) {
        if (!access->inside[lane]) continue;
        size_t offset = sv_offset_in_region(self, access, lane);
        self->waits->wait = (sv_wait){sv_event_of(self, lane), region->variable, (uint32_t)offset};
        return;
    }
}

void sv_watch_access(sv_batch *self, const sv_access *access) {
    sv_iteration *present = &self->waits->present;
    uint64_t hash = sv_step_index(self);
    for (uint32_t at = 0; at < self->step->result_count + self->step->operand_count; at++)
        hash = with_register(self, hash, self->results[at], access->wanted);
    present->traffic = sv_mix(present->traffic, hash);
    if (!sv_is_shared(self->job, access->region) || !access->reads) return;
    if (present->polls == 0) note_wait(self, access);
    if (polls(self)) present->polls = sv_mix(present->polls, hash) | 1;
}

void sv_begin_watch(sv_batch *self, bool has_just_woken) {
    sv_waiting *watch = self->waits;

    self->is_watched = true;
    watch->header = self->block;
    watch->visits = watch->inner_visits = 0;
    watch->active_count = self->active_count;
    watch->has_just_woken = has_just_woken;
    watch->spent_at_waking = self->spent;
    if (!has_just_woken)
        watch->wait = (sv_wait){
            sv_event_at(self, sv_last_step(self->program, self->block), sv_first_real_lane(self)),
            0, 0};
    watch->countdowns[self->block] = watch->intervals[self->block];
    if (watch->intervals[self->block] < 1u << 30) watch->intervals[self->block] *= 2;
}

static void end_watch(sv_batch *self, sv_turn turn) {
    sv_schedule *schedule = self->machine->schedule;
    self->is_watched = false;
    if (!self->waits->has_just_woken) turn = SV_TURN_FRUITFUL;
    /* Waiting for others doesn't count toward the step limit. */
    if (turn == SV_TURN_STUCK || (turn == SV_TURN_POLLING && schedule->others_are_busy))
        self->spent = self->waits->spent_at_waking;
    if (turn > schedule->outcome) schedule->outcome = turn;
}

static bool yield(sv_batch *self, sv_turn turn) {
    sv_waiting *watch = self->waits;
    end_watch(self, turn);
    watch->countdowns[self->block] = watch->intervals[self->block] =
        self->machine->schedule->first_countdowns[self->block];
    sv_put_to_sleep(self);
    return true;
}

static bool judge_iteration(sv_batch *self) {
    sv_waiting *watch = self->waits;
    const sv_buffer *variables = &self->machine->schedule->variables;
    sv_iteration last = watch->last, present = watch->present;
    for (uint32_t at = 0; at < sv_length(variables); at++)
        present.variables =
            with_register(self, present.variables, sv_items(variables)[at], self->active);
    watch->inner_visits = 0;
    watch->last = present;
    watch->present = (sv_iteration){0};
    if (self->active_count != watch->active_count) {
        /* Those that are left may be waiting for those that have gone. */
        watch->active_count = self->active_count;
        watch->visits = 1;
        watch->has_just_woken = false;
        self->machine->schedule->outcome = SV_TURN_FRUITFUL;

        if (present.polls == 0) end_watch(self, SV_TURN_FRUITFUL);
        return false;
    }
    if (++watch->visits < FEWEST_VISITS) return false;
    if (present.variables == last.variables && present.traffic == last.traffic)
        return yield(self, watch->visits == FEWEST_VISITS ? SV_TURN_STUCK : SV_TURN_POLLING);
    if (present.polls == 0 || present.polls != last.polls) end_watch(self, SV_TURN_FRUITFUL);
    else if (watch->visits > (self->program->uses_subgroups ? PATIENCE_WITH_SUBGROUPS : PATIENCE))
        return yield(self, SV_TURN_POLLING);
    return false;
}

bool sv_spins(sv_batch *self) {
    sv_waiting *watch = self->waits;
    if (self->is_watched && (self->block < watch->header ||
                             self->block > self->machine->schedule->loop_ends[watch->header]))
        end_watch(self, SV_TURN_FRUITFUL);
    if (watch->countdowns[self->block] == 0) return false;
    if (self->is_watched && watch->header != self->block) {
        if (++watch->inner_visits < watch->inner_patience) return false;
        watch->inner_patience = sv_max(watch->inner_patience, watch->inner_patience * 2);
        end_watch(self, SV_TURN_FRUITFUL);
    }
    if (!self->is_watched) {
        if (--watch->countdowns[self->block] > 0) return false;
        sv_begin_watch(self, false);
    }
    return judge_iteration(self);
}
