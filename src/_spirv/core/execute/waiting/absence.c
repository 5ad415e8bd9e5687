/* Lanes that have stepped aside. Steps write all lanes of a register, so theirs are kept apart. */
#include "waiting.h"

bool sv_add_waiting(sv_batch *self) {
    size_t blocks = sv_block_count(self->program), lanes = self->lanes;
    sv_waiting *waits = self->waits = calloc(1, sizeof *waits);
    SV_TRY(waits != NULL);
    waits->countdowns = calloc(2 * blocks + 3 * lanes, sizeof(uint32_t));
    SV_TRY(waits->countdowns != NULL);
    waits->intervals = waits->countdowns + blocks;
    waits->steps = waits->intervals + blocks;
    waits->blocks = waits->steps + lanes;
    waits->rounds = waits->blocks + lanes;
    sv_fill_lanes(self, waits->steps, SV_NONE, lanes);
    return true;
}

void sv_free_waiting(sv_batch *self) {
    if (self->waits == NULL) return;
    free(self->waits->countdowns);
    free(self->waits->registers);
    free(self->waits);
}

void sv_start_waiting(sv_batch *self) {
    size_t size = sv_block_count(self->program) * sizeof(uint32_t);
    memcpy(self->waits->countdowns, self->machine->schedule->first_countdowns, size);
    memcpy(self->waits->intervals, self->machine->schedule->first_countdowns, size);
    self->waits->inner_patience = 16;
    self->is_watched = false;
}

static uint32_t *saved(const sv_batch *self, uint32_t index, bool is_shadow) {
    size_t row = is_shadow ? (size_t)self->program->register_count + index : index;
    return self->waits->registers + row * self->lanes;
}

static bool save_registers(sv_batch *self, const uint32_t *mask) {
    uint32_t count = self->program->register_count;
    if (self->waits->registers == NULL)
        self->waits->registers = calloc((size_t)count * self->lanes, self->checks ? 8 : 4);
    if (self->waits->registers == NULL) return sv_fail_machine(self->machine);
    for (uint32_t index = 0; index < count; index++) {
        if (self->machine->schedule->is_steady[index]) continue;
        sv_blend_lanes(self, saved(self, index, false), sv_read(self, index), mask);
        if (!self->checks) continue;
        bool has_shadow = self->states[index] & SV_HAS_SHADOW;
        sv_blend_lanes(self, saved(self, index, true),
                       has_shadow ? self->shadows + (size_t)index * self->lanes : self->zeros,
                       mask);
    }
    self->machine->spent += (uint64_t)count * self->lanes;
    return true;
}

static void restore_registers(sv_batch *self) {
    size_t size = self->lanes * sizeof(uint32_t);
    for (uint32_t index = 0; index < self->program->register_count; index++) {
        if (self->machine->schedule->is_steady[index]) continue;
        memcpy(sv_lanes_of(self, index), saved(self, index, false), size);
        self->states[index] = 0;
        if (!self->checks || !sv_any_lane(self, saved(self, index, true), self->active)) continue;
        memcpy(self->shadows + (size_t)index * self->lanes, saved(self, index, true), size);
        self->states[index] = SV_HAS_SHADOW;
    }
}

/* `round` is zero for lanes that are held, and don't spin. */
static void leave(sv_batch *self, const uint32_t *mask, uint32_t step, uint32_t round) {
    sv_waiting *waits = self->waits;
    if (!save_registers(self, mask)) return;
    SV_EACH_LANE(lane) {
        if (!mask[lane]) continue;
        waits->steps[lane] = step;
        waits->blocks[lane] = self->block;
        waits->rounds[lane] = round;
        self->active_bits[lane / 64] ^= (uint64_t)1 << lane % 64;
        self->active[lane] = 0;
        self->active_count--;
        self->live_count--;
        self->absent_count++;
    }
    if (self->active_count == 0) sv_go_on(self);
}

void sv_put_to_sleep(sv_batch *self) {
    leave(self, self->active, sv_block_at(self->program, self->block)->first_step,
          self->machine->schedule->round);
}

/* Who takes part in a step together. */
static sv_reach company_of(const sv_batch *self, uint32_t index) {
    const sv_step *step = sv_step_at(self, index);
    if (sv_idmap_get(&self->machine->schedule->freed_steps, index)) return SV_TO_INVOCATION;
    switch (step->kind) {
    case SV_STEP_BARRIER: return sv_min(step->barrier.waiting, SV_TO_WORKGROUP);
    case SV_STEP_BALLOT:
    case SV_STEP_SHUFFLE:
    case SV_STEP_REDUCE:
    case SV_STEP_MULTIPLY:
    case SV_STEP_DERIVATIVE: return SV_TO_SUBGROUP;
    default: return SV_TO_INVOCATION;
    }
}

/* Fills `wanted` with the lanes whose company at a step lacks one that may yet come to it. Those
 * that are there already count if `wants_to_join`. */
static void find_incomplete(sv_batch *self, uint32_t step, bool wants_to_join) {
    const sv_waiting *waits = self->waits;
    sv_reach company = company_of(self, step);
    size_t size = company == SV_TO_WORKGROUP  ? self->job->group_lanes
                  : company == SV_TO_SUBGROUP ? self->program->recipe.subgroup_size
                                              : 1;
    for (size_t first = 0; first < self->lanes; first += size) {
        size_t end = first + size < self->lanes ? first + size : self->lanes;
        bool is_lacking = false;
        for (size_t lane = first; size > 1 && lane < end; lane++) {
            uint32_t other = waits->steps[lane];
            if (other == SV_NONE) continue;
            if (waits->rounds[lane] != 0 || other < step) is_lacking = true;
            else if (other == step) is_lacking |= wants_to_join;
            else is_lacking |= company == SV_TO_WORKGROUP && company_of(self, other) != company;
        }
        sv_fill_lanes(self, self->wanted + first, 0u - is_lacking, end - first);
    }
}

bool sv_holds_all(sv_batch *self) {
    uint32_t step = sv_step_index(self), count = 0;
    if (company_of(self, step) == SV_TO_INVOCATION) return false;
    find_incomplete(self, step, true);
    SV_EACH_LANE(lane) count -= self->wanted[lane] &= self->active[lane];
    bool is_all = count == self->active_count;
    if (count > 0) leave(self, self->wanted, step, 0);
    return is_all;
}

/* Brings back the lanes that are absent at a step, but for those in the mask `staying`. */
static bool bring_back(sv_batch *self, uint32_t step, bool spins, const uint32_t *staying) {
    sv_waiting *waits = self->waits;
    uint32_t block = SV_NONE;
    for (size_t lane = 0; lane < self->lanes; lane++) {
        self->pending[lane] =
            waits->steps[lane] == step && (waits->rounds[lane] != 0) == spins && !staying[lane];
        if (!self->pending[lane]) continue;
        block = waits->blocks[lane];
        waits->steps[lane] = SV_NONE;
    }
    SV_TRY(block != SV_NONE);
    sv_activate(self, block, self->pending);
    self->live_count = self->active_count;
    self->absent_count -= self->active_count;
    restore_registers(self);
    return true;
}

/* The first step from `least` on at which lanes are held, or SV_NONE. */
static uint32_t next_held_step(const sv_batch *self, uint32_t least) {
    const sv_waiting *waits = self->waits;
    uint32_t step = SV_NONE;
    for (size_t lane = 0; lane < self->lanes; lane++)
        if (waits->rounds[lane] == 0 && waits->steps[lane] >= least)
            step = sv_min(step, waits->steps[lane]);
    return step;
}

#define EACH_HELD_STEP(step)                                                                       \
    for (uint32_t step = next_held_step(self, 0); (step) != SV_NONE;                               \
         (step) = next_held_step(self, (step) + 1))

bool sv_wake_some(sv_batch *self) {
    const sv_waiting *waits = self->waits;
    sv_schedule *schedule = self->machine->schedule;
    EACH_HELD_STEP(step) {
        find_incomplete(self, step, false);
        if (!bring_back(self, step, false, self->wanted)) continue;
        self->resumed_step = sv_step_at(self, step);
        schedule->outcome = SV_TURN_FRUITFUL;
        return true;
    }
    uint32_t step = SV_NONE;
    for (size_t lane = 0; lane < self->lanes; lane++)
        if (waits->rounds[lane] != 0 && waits->rounds[lane] != schedule->round)
            step = sv_min(step, waits->steps[lane]);
    SV_TRY(step != SV_NONE && bring_back(self, step, true, self->zeros));
    sv_begin_watch(self, true);
    return true;
}

bool sv_free_held_step(sv_batch *self) {
    sv_idmap *freed = &self->machine->schedule->freed_steps;
    EACH_HELD_STEP(step) {
        if (company_of(self, step) != SV_TO_SUBGROUP) continue;
        sv_idmap_set(freed, step, 1);
        return !freed->failed || sv_fail_machine(self->machine);
    }
    return false;
}
