/* A batch's memory, and the invocations in its lanes. */
#include "state.h"

#include "core/execute/drawing/draw.h"
#include "core/execute/memory/screen.h"
#include "core/execute/ordering/order.h"
#include "core/execute/waiting/waiting.h"

/* `choose_bits` may read past the last register. */
enum { LANE_ARRAYS = 18, CACHE_LINE = 64, SPARE_WORDS = 64 };

static uint64_t private_bytes(const sv_job *job) {
    return (uint64_t)job->lanes * job->program->private_size;
}

static uint64_t workgroup_bytes(const sv_job *job) {
    return (uint64_t)job->groups_in_batch * job->program->workgroup_memory_size;
}

uint64_t sv_batch_bytes(const sv_job *job) {
    const sv_program *program = job->program;
    uint64_t registers =
        (uint64_t)(job->lanes + SV_RUN) * program->register_count * sizeof(uint32_t);
    uint64_t memory = private_bytes(job) + workgroup_bytes(job);
    uint64_t parked = (uint64_t)sv_block_count(program) * (job->lanes / 8 + 8);
    if (!program->recipe.checks) return registers + memory + parked;
    return 2 * registers + memory + parked + memory / program->granule * sizeof(uint32_t) +
           workgroup_bytes(job) * SV_HISTORY_BYTES;
}

static void *zeroed(sv_batch *self, size_t count, size_t size) {
    void *memory = calloc(count + 1, size);
    self->machine->failed |= memory == NULL;
    return memory;
}

static void allocate(sv_batch *self) {
    const sv_program *program = self->program;
    size_t lanes = self->lanes, registers = program->register_count;
    size_t rows = LANE_ARRAYS + registers * (self->checks ? 2 : 1);
    self->allocation = zeroed(self, rows * lanes + registers * SV_RUN + CACHE_LINE + SPARE_WORDS,
                              sizeof(uint32_t));
    self->registers = (uint32_t **)zeroed(self, registers, sizeof(uint32_t *));
    self->states = zeroed(self, registers, 1);
    self->waiting = zeroed(self, sv_block_count(program), 2 * sizeof(uint32_t));
    self->active_bits =
        zeroed(self, (2 + (size_t)sv_block_count(program)) * sv_bit_words(self), sizeof(uint64_t));
    self->private_memory = zeroed(self, private_bytes(self->job), 1);
    self->workgroup_memory = zeroed(self, workgroup_bytes(self->job), 1);
    if (self->job->draw != NULL) self->fragments = zeroed(self, 1, sizeof *self->fragments);
    if (!self->checks) return;
    self->order = sv_order_new(self->machine->orders, self->lanes);
    self->machine->failed |= self->order == NULL;
    if (self->order != NULL) self->screen = sv_screen_new(self);
    self->private_shadow =
        zeroed(self, private_bytes(self->job) / program->granule, sizeof(uint32_t));
    self->defined_bytes = zeroed(self, self->job->first_host_region, sizeof(uint32_t));
    self->workgroup_shadow =
        zeroed(self, workgroup_bytes(self->job) / program->granule, sizeof(uint32_t));
}

static void divide_allocation(sv_batch *self) {
    uint32_t **arrays[LANE_ARRAYS] = {&self->active,
                                      &self->real,
                                      &self->invocations,
                                      &self->groups,
                                      &self->locals,
                                      &self->local_ids[0],
                                      &self->local_ids[1],
                                      &self->local_ids[2],
                                      &self->zeros,
                                      &self->private_starts,
                                      &self->workgroup_starts,
                                      &self->pending,
                                      &self->wanted,
                                      &self->inside,
                                      &self->places,
                                      &self->marks,
                                      &self->costs,
                                      &self->rows};
    /* A vector that straddles two cache lines takes twice as long. */
    size_t padding = (0 - (uintptr_t)self->allocation) % CACHE_LINE;
    uint32_t *next = (void *)((uint8_t *)self->allocation + padding);
    for (size_t at = 0; at < LANE_ARRAYS; at++, next += self->lanes) *arrays[at] = next;
    if (self->job->draw == NULL) self->rows = self->invocations;
    self->parked = self->active_bits + 2 * sv_bit_words(self);
    self->next_block = self->waiting + sv_block_count(self->program);
    *self->next_block = SV_NONE;
    self->uniforms = (void *)next;
    next += (size_t)self->program->register_count * SV_RUN;
    for (size_t at = 0; at < self->program->register_count; at++, next += self->lanes)
        self->registers[at] = next;
    self->shadows = next;
}

static void number_lanes(sv_batch *self) {
    const sv_job *job = self->job;
    const sv_program *program = self->program;
    const uint32_t *size = program->recipe.workgroup_size;
    for (uint32_t lane = 0; lane < self->lanes; lane++) {
        self->locals[lane] = lane % job->group_lanes;
        uint32_t local = sv_host_invocation(program, self->locals[lane]);
        uint32_t group = self->groups[lane] = lane / job->group_lanes;
        self->private_starts[lane] = lane * program->private_size;
        self->workgroup_starts[lane] =
            sv_min(group, job->groups_in_batch - 1) * program->workgroup_memory_size;
        self->local_ids[0][lane] = local % size[0];
        self->local_ids[1][lane] = local / size[0] % size[1];
        self->local_ids[2][lane] = local / size[0] / size[1];
    }
}

/* All lanes run the setup as helpers, so it makes no findings. */
static void set_up(sv_batch *self) {
    const sv_buffer *constants = &self->program->constants;
    for (uint32_t at = 0; at < SV_ROW_COUNT(sv_constant_register, constants); at++) {
        sv_constant_register constant = SV_ROWS(sv_constant_register, constants)[at];
        sv_make_uniform(self, constant.index, constant.value);
    }
    sv_fill_lanes(self, self->pending, SV_NONE, self->lanes);
    sv_activate(self, SV_SETUP_BLOCK, self->pending);
    sv_run_inner_steps(self);
}

sv_batch *sv_batch_new(sv_machine *machine) {
    const sv_job *job = machine->job;
    sv_batch *self = malloc(sizeof *self);
    if (self == NULL) return NULL;
    *self = (sv_batch){.machine = machine,
                       .job = job,
                       .program = job->program,
                       .loops = sv_choose_loops(),
                       .lanes = job->lanes,
                       .checks = job->program->recipe.checks};
    allocate(self);
    if (machine->failed) {
        sv_batch_free(self);
        return NULL;
    }
    divide_allocation(self);
    number_lanes(self);
    set_up(self);
    return self;
}

void sv_batch_free(sv_batch *self) {
    if (self == NULL) return;
    void *memories[] = {self->allocation,     (void *)self->registers, self->states,
                        self->waiting,        self->private_memory,    self->workgroup_memory,
                        self->private_shadow, self->workgroup_shadow,  self->active_bits,
                        self->defined_bytes,  self->fragments};
    for (size_t at = 0; at < SV_COUNT(memories); at++) free(memories[at]);
    sv_buffer_free(&self->counted);
    sv_buffer_free(&self->trades);
    sv_free_workgroup_history(self);
    sv_screen_free(self->screen);
    sv_free_waiting(self);
    free(self);
}

/* Four lanes in a row are a quad: its top two pixels, and then its bottom two. It runs if any of
 * them is in the picture, and its other lanes are then helpers. */
static void place_pixels(sv_batch *self) {
    uint32_t width = self->job->counts[0], height = self->job->counts[1];
    uint32_t across = (width - 1) / SV_TILE_SIDE + 1, lanes = self->lanes, helpers = 0;
    uint32_t left = self->number % across * SV_TILE_SIDE;
    uint32_t top = self->number / across * SV_TILE_SIDE;
    uint32_t *xs = self->local_ids[0], *ys = self->local_ids[1];
    for (uint32_t lane = 0; lane < lanes; lane++)
        xs[lane] = left + lane / 4 % (SV_TILE_SIDE / 2) * 2 + (lane & 1);
    for (uint32_t lane = 0; lane < lanes; lane++)
        ys[lane] = top + lane / 4 / (SV_TILE_SIDE / 2) * 2 + (lane >> 1 & 1);
    uint32_t *real = self->real, *running = self->pending, *invocations = self->invocations;
    for (size_t lane = 0; lane < lanes; lane++)
        real[lane] = 0u - ((xs[lane] < width) & (ys[lane] < height));
    for (size_t lane = 0; lane < lanes; lane++) {
        uint32_t quad_runs = 0u - (((xs[lane] & ~1u) < width) & ((ys[lane] & ~1u) < height));
        running[lane] = quad_runs;
        helpers |= quad_runs & ~real[lane];
    }
    for (size_t lane = 0; lane < lanes; lane++)
        invocations[lane] = sv_min(ys[lane], height - 1) * width + sv_min(xs[lane], width - 1);
    self->has_helpers = helpers != 0;
}

static void place_groups(sv_batch *self) {
    const sv_job *job = self->job;
    const uint32_t *groups = self->groups, *locals = self->locals;
    uint32_t *restrict real = self->real, *restrict invocations = self->invocations;
    uint32_t first = self->number * job->groups_in_batch, size = self->program->group_size;
    uint32_t count = sv_min(job->groups_in_batch, (uint32_t)sv_job_groups(job) - first);
    for (size_t lane = 0, lanes = self->lanes; lane < lanes; lane++) {
        real[lane] = 0u - ((groups[lane] < count) & (locals[lane] < size));
        invocations[lane] = ((first + groups[lane]) * size + locals[lane]) & real[lane];
    }
    self->has_helpers = false;
}

void sv_batch_start(sv_batch *self, uint32_t number) {
    self->number = number;
    self->spent = 0;
    self->counted.size = 0;
    if (self->fragments != NULL) sv_place_fragments(self);
    else if (self->program->recipe.stage == SV_ExecutionModel_Fragment) place_pixels(self);
    else place_groups(self);
    memset(self->workgroup_memory, 0, workgroup_bytes(self->job));
    if (self->checks) {
        sv_start_definedness(self);
        sv_start_order(self);
        sv_clear_workgroup_history(self);
    }
    if (self->waits != NULL) sv_start_waiting(self);
    sv_activate(self, SV_ENTRY_BLOCK, self->has_helpers ? self->pending : self->real);
    self->live_count = self->active_count;
}
