/* Batches, and the way of their lanes from block to block. */
#include "state.h"

#include <stdlib.h>

#include "core/support/once.h"

/* Work is counted in instructions, each weighted by its lanes and by this for its own cost. */
#define STEP_WEIGHT 16u
#define DEFAULT_WORK_LIMIT ((uint64_t)1 << 31)
#define WORK_BETWEEN_PAUSES ((uint64_t)1 << 21)
#define GONE SV_NONE

enum { LANE_ARRAYS = 12, CACHE_LINE = 64 };

static uint32_t block_count(const sv_program *program) {
    return SV_ROW_COUNT(sv_program_block, &program->blocks);
}

static uint64_t memory_needed(const sv_program *program) {
    uint64_t shadows = program->job.checks ? sizeof(uint32_t) / program->granule : 0;
    uint64_t history = program->job.checks ? 3 * sizeof(sv_touch) / program->granule : 0;
    return (uint64_t)program->lanes * program->register_count * (program->job.checks ? 8 : 4) +
           (uint64_t)program->lanes * program->private_size * (1 + shadows) +
           (uint64_t)program->groups_in_batch * program->workgroup_memory_size *
               (1 + shadows + history);
}

static void *zeroed(sv_machine *self, size_t count, size_t size) {
    void *memory = calloc(count + 1, size);
    self->failed |= memory == NULL;
    return memory;
}

static void allocate(sv_machine *self) {
    const sv_program *program = self->program;
    size_t lanes = self->lanes, registers = program->register_count;
    size_t private_bytes = lanes * program->private_size;
    size_t workgroup_bytes = (size_t)program->groups_in_batch * program->workgroup_memory_size;
    self->register_memory =
        zeroed(self, (registers + LANE_ARRAYS) * lanes + CACHE_LINE, sizeof(uint32_t));
    self->uniforms = zeroed(self, registers, sizeof(uint32_t));
    self->states = zeroed(self, registers, 1);
    self->waiting = zeroed(self, block_count(program), sizeof(uint32_t));
    self->runs = zeroed(self, block_count(program), 2 * sizeof(uint64_t));
    self->private_memory = zeroed(self, private_bytes, 1);
    self->workgroup_memory = zeroed(self, workgroup_bytes, 1);
    if (!self->checks) return;
    self->shadows = zeroed(self, registers * lanes, sizeof(uint32_t));
    self->private_shadow = zeroed(self, private_bytes / program->granule, sizeof(uint32_t));
    self->workgroup_shadow = zeroed(self, workgroup_bytes / program->granule, sizeof(uint32_t));
    self->histories = zeroed(self, SV_ROW_COUNT(sv_region, &program->regions), sizeof(sv_history));
    self->group_orders = zeroed(self, lanes * 2, sizeof(sv_order));
}

static void lay_out_lanes(sv_machine *self) {
    const sv_program *program = self->program;
    const uint32_t *size = program->job.workgroup_size;
    /* A vector that straddles two cache lines takes twice as long. */
    size_t padding = (0 - (uintptr_t)self->register_memory) % CACHE_LINE;
    self->active = (void *)((uint8_t *)self->register_memory + padding);
    self->registers = self->active + (size_t)self->lanes * LANE_ARRAYS;
    uint32_t **arrays[] = {&self->real,           &self->parked,           &self->invocations,
                           &self->groups,         &self->locals,           &self->zeros,
                           &self->private_starts, &self->workgroup_starts, &self->local_ids};
    for (size_t at = 0; at < SV_COUNT(arrays); at++)
        *arrays[at] = self->active + (at + 1) * self->lanes;
    self->divergences = self->runs + block_count(program);
    if (self->checks) self->subgroup_orders = self->group_orders + self->lanes;
    for (uint32_t lane = 0; lane < self->lanes; lane++) {
        uint32_t local = self->locals[lane] = lane % program->group_lanes;
        self->groups[lane] = lane / program->group_lanes;
        self->private_starts[lane] = lane * program->private_size;
        self->workgroup_starts[lane] = sv_min(self->groups[lane], program->groups_in_batch - 1) *
                                       program->workgroup_memory_size;
        self->local_ids[lane] = local % size[0];
        self->local_ids[self->lanes + lane] = local / size[0] % size[1];
        self->local_ids[2 * self->lanes + lane] = local / size[0] / size[1];
    }
    for (uint32_t at = 0; at < SV_ROW_COUNT(sv_constant_register, &program->constants); at++) {
        sv_constant_register constant = SV_ROWS(sv_constant_register, &program->constants)[at];
        self->uniforms[constant.index] = constant.value;
        self->states[constant.index] = SV_IS_UNIFORM | SV_IS_UNFILLED;
    }
}

sv_machine *sv_machine_new(sv_program *program, sv_error *error) {
    sv_machine *self = calloc(1, sizeof *self);
    if (self == NULL) {
        sv_no_memory(error);
        return NULL;
    }
    *self = (sv_machine){.program = program,
                         .steps = SV_ROWS(sv_step, &program->steps),
                         .lanes = program->lanes,
                         .checks = program->job.checks};
    if (memory_needed(program) > SV_MAX_ENGINE_MEMORY) {
        sv_set_fault(&self->findings.fault, "unsupported", SV_NONE, SV_NONE,
                     "the variables of %u invocations would take more than the limit of 2 GiB",
                     program->lanes);
        return self;
    }
    allocate(self);
    if (!self->failed) {
        lay_out_lanes(self);
        return self;
    }
    sv_machine_free(self);
    sv_no_memory(error);
    return NULL;
}

void sv_machine_free(sv_machine *self) {
    if (self == NULL) return;
    for (uint32_t at = 0;
         self->histories != NULL && at < SV_ROW_COUNT(sv_region, &self->program->regions); at++)
        sv_free_history(&self->histories[at]);
    sv_free_history(&self->workgroup_history);
    void *memories[] = {self->register_memory,  self->uniforms,  self->states,
                        self->waiting,          self->runs,      self->private_memory,
                        self->workgroup_memory, self->shadows,   self->private_shadow,
                        self->workgroup_shadow, self->histories, self->group_orders,
                        self->released};
    for (size_t at = 0; at < SV_COUNT(memories); at++) free(memories[at]);
    sv_buffer_free(&self->findings.printed);
    sv_buffer_free(&self->findings.trace);
    free(self);
}

/* Four lanes in a row are a quad: its top two pixels, and then its bottom two. It runs if any of
 * them is in the picture, and its other lanes are then helpers. */
SV_WIDE void place_pixels(sv_machine *self) {
    uint32_t width = self->program->job.counts[0], height = self->program->job.counts[1];
    uint32_t across = (width - 1) / SV_TILE_SIDE + 1, lanes = self->lanes, helpers = 0;
    uint32_t left = self->batch % across * SV_TILE_SIDE, top = self->batch / across * SV_TILE_SIDE;
    uint32_t *xs = self->local_ids, *ys = xs + lanes;
    for (uint32_t lane = 0; lane < lanes; lane++)
        xs[lane] = left + lane / 4 % (SV_TILE_SIDE / 2) * 2 + (lane & 1);
    for (uint32_t lane = 0; lane < lanes; lane++)
        ys[lane] = top + lane / 4 / (SV_TILE_SIDE / 2) * 2 + (lane >> 1 & 1);
    uint32_t *real = self->real, *parked = self->parked, *invocations = self->invocations;
    for (size_t lane = 0; lane < lanes; lane++)
        real[lane] = 0u - ((xs[lane] < width) & (ys[lane] < height));
    for (size_t lane = 0; lane < lanes; lane++) {
        bool quad_runs = ((xs[lane] & ~1u) < width) & ((ys[lane] & ~1u) < height);
        parked[lane] = quad_runs ? 0 : GONE;
        helpers |= ~(parked[lane] | real[lane]);
    }
    for (size_t lane = 0; lane < lanes; lane++)
        invocations[lane] = sv_min(ys[lane], height - 1) * width + sv_min(xs[lane], width - 1);
    self->has_helpers = helpers != 0;
}

SV_WIDE void place_groups(sv_machine *self) {
    const sv_program *program = self->program;
    const uint32_t *counts = program->job.counts, *groups = self->groups, *locals = self->locals;
    uint32_t *restrict real = self->real, *restrict parked = self->parked,
                       *restrict invocations = self->invocations;
    uint32_t first = self->batch * program->groups_in_batch, size = program->group_size;
    uint32_t count = sv_min(program->groups_in_batch, counts[0] * counts[1] * counts[2] - first);
    for (size_t lane = 0, lanes = self->lanes; lane < lanes; lane++) {
        real[lane] = 0u - ((groups[lane] < count) & (locals[lane] < size));
        parked[lane] = ~real[lane];
        invocations[lane] = ((first + groups[lane]) * size + locals[lane]) & real[lane];
    }
}

static void reset_workgroup_memory(sv_machine *self) {
    const sv_program *program = self->program;
    size_t bytes = (size_t)program->groups_in_batch * program->workgroup_memory_size;
    memset(self->workgroup_memory, 0, bytes);
    if (!self->checks) return;
    memset(self->group_orders, 0, (size_t)self->lanes * 2 * sizeof(sv_order));
    memset(self->workgroup_shadow, 0xFF, bytes / program->granule * sizeof(uint32_t));
    sv_clear_history(&self->workgroup_history);
    for (uint32_t at = 0; at < SV_ROW_COUNT(sv_region, &program->regions); at++) {
        const sv_region *region = sv_region_at(program, at);
        for (size_t group = 0; region->starts_defined && group < program->groups_in_batch; group++)
            memset(self->workgroup_shadow +
                       (group * program->workgroup_memory_size + region->start) / program->granule,
                   0, region->memory.size / program->granule * sizeof(uint32_t));
    }
}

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

/* Goes on with the lanes that wait at a block. */
static void resume(sv_machine *self, uint32_t block) {
    self->block = block;
    self->waiting[block] = 0;
    self->active_count = wake(self->active, self->parked, block, self->lanes);
    for (self->first = 0;
         self->first + SV_LANE_UNIT < self->lanes && is_idle(self->active + self->first);)
        self->first += SV_LANE_UNIT;
    for (self->end = self->lanes; self->end - SV_LANE_UNIT > self->first &&
                                  is_idle(self->active + self->end - SV_LANE_UNIT);)
        self->end -= SV_LANE_UNIT;
}

static bool start_batch(sv_machine *self) {
    sv_program *program = self->program;
    sv_spin_lock(&program->lock);
    self->batch = program->next_batch;
    self->is_running = self->batch < program->batch_count;
    program->next_batch += self->is_running;
    sv_spin_unlock(&program->lock);
    if (!self->is_running) return false;
    self->has_helpers = false;
    self->spent = 0;
    self->time++;
    if (program->job.stage == SV_ExecutionModel_Fragment) place_pixels(self);
    else place_groups(self);
    reset_workgroup_memory(self);
    resume(self, 0);
    self->live_count = self->active_count;
    return true;
}

void sv_program_stop(sv_program *program) {
    sv_spin_lock(&program->lock);
    program->next_batch = program->batch_count;
    sv_spin_unlock(&program->lock);
}

/* The first block from `from` on that has lanes waiting; or `limit`, if that comes first. */
static uint32_t first_waiting(const sv_machine *self, uint32_t from, uint32_t limit) {
    while (from < limit && self->waiting[from] == 0) from++;
    return from;
}

static void go_on_from(sv_machine *self, uint32_t from) {
    self->is_running = self->live_count > 0;
    if (self->is_running) resume(self, first_waiting(self, from, block_count(self->program) - 1));
}

SV_WIDE void park(sv_machine *self, const uint32_t *conditions, uint32_t if_true,
                  uint32_t if_false) {
    uint32_t *restrict parked = self->parked;
    const uint32_t *active = self->active;
    SV_EACH_LANE(lane)
    parked[lane] = active[lane] ? (conditions[lane] ? if_true : if_false) : parked[lane];
}

/* If no other lane waits on the way or there, the masks stay as they are. */
static void jump(sv_machine *self, uint32_t target) {
    bool is_alone = self->active_count == self->live_count || target <= self->block ||
                    first_waiting(self, self->block + 1, target + 1) > target;
    if (is_alone && self->waiting[target] == 0) {
        self->block = target;
        return;
    }
    park(self, self->zeros, target, target);
    self->waiting[target] += self->active_count;
    go_on_from(self, sv_min(target, self->block + 1));
}

SV_WIDE uint32_t count_taken(const sv_machine *self, const uint32_t *conditions) {
    uint32_t count = 0;
    SV_EACH_LANE(lane) count += (self->active[lane] & conditions[lane]) != 0;
    return count;
}

static void branch(sv_machine *self, const sv_target *targets) {
    uint32_t taken = !sv_is_uniform(self, 0) ? count_taken(self, sv_operand(self, 0))
                     : sv_uniform(self, 0)   ? self->active_count
                                             : 0;
    if (taken == 0 || taken == self->active_count) {
        jump(self, targets[taken == 0].block);
        return;
    }
    self->divergences[self->block]++;
    park(self, sv_operand(self, 0), targets[0].block, targets[1].block);
    self->waiting[targets[0].block] += taken;
    self->waiting[targets[1].block] += self->active_count - taken;
    go_on_from(self, sv_min(sv_min(targets[0].block, targets[1].block), self->block + 1));
}

static void switch_lanes(sv_machine *self, const sv_target *targets) {
    uint32_t earliest = self->block + 1, last = SV_NONE;
    bool diverges = false;
    SV_EACH_LANE(lane) {
        if (!self->active[lane]) continue;
        uint64_t value = sv_pair_at(self, 0, lane);
        uint32_t at = 1;
        while (at < self->step->size && targets[at].value != value) at++;
        uint32_t target = self->parked[lane] = targets[at < self->step->size ? at : 0].block;
        self->waiting[target]++;
        self->spent += self->program->job.max_steps ? 0 : at / 8;
        diverges |= last != SV_NONE && last != target;
        earliest = sv_min(earliest, last = target);
    }
    self->divergences[self->block] += diverges;
    go_on_from(self, earliest);
}

static size_t first_real_lane(const sv_machine *self) {
    SV_EACH_LANE(lane) if (sv_is_real(self, lane)) return lane;
    return self->first;
}

static void retire(sv_machine *self) {
    uint8_t *discarded = self->step->kind == SV_STEP_DISCARD ? self->program->job.discarded : NULL;
    if (discarded != NULL)
        SV_EACH_LANE(lane) if (sv_is_real(self, lane)) discarded[self->invocations[lane]] = 1;
    if (self->step->kind == SV_STEP_UNREACHABLE && self->checks &&
        sv_is_real(self, first_real_lane(self)))
        SV_FAULT("unreachable", first_real_lane(self), "it reached code that must never run");
    park(self, self->zeros, GONE, GONE);
    self->live_count -= self->active_count;
    go_on_from(self, self->block + 1);
}

static void end_block(sv_machine *self) {
    sv_step_kind kind = self->step->kind;
    if (kind > SV_STEP_SWITCH) {
        retire(self);
        return;
    }
    const sv_target *targets = SV_ROWS(sv_target, &self->program->targets) + self->step->code;
    if (kind == SV_STEP_JUMP) jump(self, targets->block);
    else if (self->checks && !sv_require_defined(self, 0, 2, "a branch")) return;
    else if (kind == SV_STEP_BRANCH) branch(self, targets);
    else switch_lanes(self, targets);
}

static void run_block(sv_machine *self) {
    const sv_program_block *block = &SV_ROWS(sv_program_block, &self->program->blocks)[self->block];
    uint64_t limit = self->program->job.max_steps,
             instructions = block->end_number - block->first_number;
    self->runs[self->block] +=
        self->has_helpers ? count_taken(self, self->real) : self->active_count;
    self->step = self->steps + block->first_step;
    if (!sv_run_steps(self)) return;
    uint64_t work = (instructions + (uint64_t)(self->step - self->steps) - block->first_step + 1) /
                        2 * (STEP_WEIGHT + self->end - self->first) +
                    STEP_WEIGHT;
    self->total_spent += work;
    self->spent += limit ? instructions : work;
    if (self->spent <= (limit ? limit : DEFAULT_WORK_LIMIT)) end_block(self);
    else
        SV_FAULT("step limit", first_real_lane(self),
                 "it ran for too long, so a loop may be endless; if not, raise max_steps");
}

bool sv_machine_advance(sv_machine *self) {
    uint64_t pause = self->total_spent + WORK_BETWEEN_PAUSES;
    while (!sv_has_fault(self) && !self->failed && (self->is_running || start_batch(self))) {
        run_block(self);
        if (self->total_spent >= pause) return true;
    }
    sv_program_stop(self->program);
    return false;
}

const sv_findings *sv_machine_findings(const sv_machine *self) { return &self->findings; }

bool sv_machine_failed(const sv_machine *self) {
    return self->failed || self->findings.printed.failed || self->findings.trace.failed;
}

void sv_machine_add_counts(const sv_machine *self, uint64_t *runs, uint64_t *divergences) {
    for (uint32_t at = 0; self->runs != NULL && at < block_count(self->program); at++) {
        const sv_program_block *block = &SV_ROWS(sv_program_block, &self->program->blocks)[at];
        for (uint32_t number = block->first_number; number < block->end_number; number++) {
            runs[number] += self->runs[at];
            if (sv_is_branch(sv_instruction_at(self->program->module, number).opcode))
                divergences[number] += self->divergences[at];
        }
    }
}
