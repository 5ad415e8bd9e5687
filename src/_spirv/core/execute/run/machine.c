#include "core/execute/drawing/draw.h"
#include "core/execute/ordering/order.h"
#include "core/execute/waiting/waiting.h"

#define WORK_BETWEEN_PAUSES ((uint64_t)1 << 21)

static void refuse(sv_machine *self, sv_phrase detail) {
    sv_add_finding(self, &(sv_finding){.rule = SV_RULE_UNSUPPORTED, .detail = detail});
}

/* The one target that a steady condition lets a branch take, or SV_NONE. Right after the setup,
 * only what is steady is uniform. */
static uint32_t steady_target(sv_batch *batch, const sv_step *last) {
    const sv_target *targets = sv_targets_of(batch->program, last);
    batch->step = last;
    batch->operands = sv_items(&batch->program->arguments) + last->first;
    if (last->kind == SV_STEP_JUMP || !sv_all_uniform(batch)) return SV_NONE;
    if (last->kind == SV_STEP_BRANCH) return sv_uniform(batch, 0) ? 0 : 1;
    for (uint32_t at = 1; at < last->targets.count; at++)
        if (targets[at].value == sv_pair_at(batch, 0, 0)) return at;
    return 0;
}

/* What the engine lacks does no harm in code that the job's uniforms turn off. */
static void refuse_what_can_run(sv_machine *self) {
    const sv_program *program = self->job->program;
    bool *can_run = calloc(sv_block_count(program), sizeof *can_run);
    self->failed |= can_run == NULL;
    for (uint32_t block = 0; can_run != NULL && block < sv_block_count(program); block++) {
        const sv_step *last = sv_last_step(program, block);
        if (block != SV_SETUP_BLOCK && !can_run[block]) continue;
        if (last->kind == SV_STEP_REFUSE)
            sv_add_finding(self, SV_ROWS(sv_finding, &program->refusals) + last->refuse.finding);
        if (!sv_step_is(last, SV_HAS_TARGETS)) continue;
        uint32_t only = steady_target(self->batch, last);
        for (uint32_t at = 0; at < last->targets.count; at++)
            if (only == SV_NONE || only == at)
                can_run[sv_targets_of(program, last)[at].block] = true;
    }
    free(can_run);
}

static void prepare(sv_machine *self) {
    const sv_job *job = self->job;
    const sv_program *program = job->program;
    const sv_buffer *refusals = &program->refusals;
    if (sv_block_count(program) == 0)
        sv_add_finding(self,
                       SV_ROWS(sv_finding, refusals) + SV_ROW_COUNT(sv_finding, refusals) - 1);
    else if (sv_product(sv_job_groups(job), program->group_size) >= SV_NONE)
        refuse(self, sv_say("a run is limited to %u invocations", SV_NONE - 1));
    else if (sv_batch_bytes(job) > SV_MAX_ENGINE_MEMORY)
        refuse(self,
               sv_say("the variables of %u invocations would take more than the limit of 2 GiB",
                      job->lanes));
    if (self->has_ended) return;
    size_t blocks = sv_block_count(program), targets = SV_ROW_COUNT(sv_target, &program->targets);
    self->runs = calloc(2 * (blocks + targets) + 1, sizeof *self->runs);
    self->failed = self->runs == NULL;
    if (job->draw != NULL) self->failed |= (self->drawing = sv_drawing_new(job)) == NULL;
    if (program->recipe.checks) {
        self->orders = sv_orders_new(job);
        self->histories = sv_histories_new(job);
        self->failed |= self->orders == NULL || self->histories == NULL;
    }
    if (self->failed) return;
    self->divergences = self->runs + blocks;
    self->ways = self->divergences + blocks;
    self->switch_tallies = self->ways + targets;
    self->failed |= !sv_start_schedule(self);
    if (!self->failed && refusals->size > 0) refuse_what_can_run(self);
}

sv_machine *sv_machine_new(sv_job *job, sv_error *error) {
    sv_machine *self = calloc(1, sizeof *self);
    if (self != NULL) {
        self->job = job;
        self->report.traced_triangle = SV_NONE;
        prepare(self);
        if (!sv_machine_failed(self)) return self;
    }
    sv_machine_free(self);
    sv_no_memory(error);
    return NULL;
}

void sv_machine_free(sv_machine *self) {
    if (self == NULL) return;
    sv_free_schedule(self);
    sv_drawing_free(self->drawing);
    sv_orders_free(self->orders);
    sv_histories_free(self->histories);
    sv_free_origins(self);
    sv_idmap_free(&self->finding_rows);
    sv_buffer_free(&self->report.findings);
    sv_buffer_free(&self->report.counts);
    sv_buffer_free(&self->report.suspects);
    sv_buffer_free(&self->report.carried);
    sv_buffer_free(&self->report.carried_causes);
    sv_buffer_free(&self->report.printed.words);
    sv_buffer_free(&self->report.trace.words);
    free(self->runs);
    free(self);
}

bool sv_machine_advance(sv_machine *self) {
    uint64_t pause = self->spent + WORK_BETWEEN_PAUSES;
    while (!self->has_ended && (self->batch->live_count > 0 || sv_find_work(self))) {
        if (self->batch->live_count > 0) sv_run_block(self->batch); /* a draw's can be empty */
        if (self->spent >= pause) return true;
    }
    if (self->drawing != NULL) sv_finish_trace(self);
    if (self->schedule != NULL) sv_job_leave(self->job, &self->schedule->seat);
    return false;
}

const sv_report *sv_machine_report(const sv_machine *self) { return &self->report; }

bool sv_machine_failed(const sv_machine *self) {
    const sv_report *report = &self->report;
    return self->failed || report->findings.failed || report->counts.failed ||
           report->suspects.failed || report->carried.failed || report->carried_causes.failed ||
           report->printed.words.failed || report->trace.words.failed;
}

void sv_machine_add_counts(const sv_machine *self, uint64_t *runs, uint64_t *divergences) {
    const sv_program *program = self->job->program;
    const sv_stretch *stretch = SV_ROWS(sv_stretch, &program->stretches);
    const sv_stretch *end = stretch + SV_ROW_COUNT(sv_stretch, &program->stretches);
    for (; self->runs != NULL && stretch < end; stretch++) {
        bool ends_block = stretch + 1 == end || stretch[1].block != stretch->block;
        for (uint32_t number = stretch->first_number; number < stretch->end_number; number++) {
            runs[number] += self->runs[stretch->block];
            if (ends_block && sv_is_branch(sv_instruction_at(program->module, number).opcode))
                divergences[number] += self->divergences[stretch->block];
        }
    }
}

static void list_way(sv_buffer *rows, const sv_stretch *stretch, uint32_t way, uint64_t count) {
    const uint64_t row[] = {stretch->end_number - 1, way, count};
    if (count > 0) sv_append(rows, row, sizeof row);
}

void sv_machine_list_ways(const sv_machine *self, sv_buffer *rows) {
    const sv_program *program = self->job->program;
    const sv_stretch *stretch = SV_ROWS(sv_stretch, &program->stretches);
    const sv_stretch *end = stretch + SV_ROW_COUNT(sv_stretch, &program->stretches);
    for (; self->ways != NULL && stretch < end; stretch++) {
        if (stretch->fixed_way != 0)
            list_way(rows, stretch, stretch->fixed_way - 1, self->runs[stretch->block]);
        const sv_step *last = sv_last_step(program, stretch->block);
        bool ends_block = stretch + 1 == end || stretch[1].block != stretch->block;
        if (!ends_block || (last->kind != SV_STEP_BRANCH && last->kind != SV_STEP_SWITCH)) continue;
        for (uint32_t way = 0; way < last->targets.count; way++)
            list_way(rows, stretch, way, self->ways[last->targets.first + way]);
    }
}
