/* The loop over a block's steps, and the steps that only compute and move. */
#include "core/execute/waiting/waiting.h"

void sv_compute_lanes(sv_batch *self, sv_lane_function compute) {
    uint32_t words[SV_MEASURES], count = self->step->result_count;
    if (sv_all_uniform(self)) {
        compute(self, 0, words);
        for (uint32_t which = 0; which < count; which++) sv_set_uniform(self, which, words[which]);
        return;
    }
    sv_need_mask(self);
    SV_EACH_LANE(lane) {
        if (!self->active[lane]) continue;
        compute(self, lane, words);
        for (uint32_t which = 0; which < count; which++)
            sv_result(self, which)[lane] = words[which];
    }
}

/* What a kernel reads of a register. */
SV_INLINE const uint32_t *runs_of(const sv_batch *self, uint32_t index, bool is_varying) {
    return is_varying ? sv_lanes_of(self, index) + self->first : self->uniforms[index];
}

void sv_run_operate(sv_batch *self) {
    uint32_t a = self->operands[0], b = self->operands[1], c = self->operands[2], result;
    const uint32_t states[] = {self->states[a], self->states[b], self->states[c]};
    uint32_t varying = 0;
    for (uint32_t at = 0; at < 3; at++) varying |= (~states[at] & SV_IS_UNIFORM) << at;
    sv_kernel kernel = self->step->operate.kernel;
    bool has_nan;
    if (varying == 0) {
        has_nan = kernel(&result, self->uniforms[a], self->uniforms[b], self->uniforms[c], 1, 0);
        sv_set_uniform(self, 0, result);
    } else {
        has_nan = kernel(sv_result(self, 0) + self->first, runs_of(self, a, varying & 1),
                         runs_of(self, b, varying & 2), runs_of(self, c, varying & 4),
                         self->end - self->first, varying);
    }
    uint32_t flaws = self->step->operate.flaws & (has_nan ? ~0u : ~SV_IF(MAKES_NAN));
    if (SV_UNLIKELY((states[0] | states[1] | states[2]) & SV_HAS_SHADOW || flaws))
        sv_shadow_operation(self);
}

static void operate_on_pairs(const sv_batch *self, size_t lane, uint32_t *results) {
    uint64_t bits = sv_compute(&self->step->operate.operation, sv_pair_at(self, 0, lane),
                               sv_pair_at(self, 2, lane), sv_pair_at(self, 4, lane));
    results[0] = (uint32_t)bits;
    results[1] = (uint32_t)(bits >> 32);
}

void sv_find_operation_lanes(sv_batch *self, sv_lanes *lanes, bool fills) {
    size_t first = self->first, words = self->step->result_count;
    for (uint32_t at = 0; at < 3; at++) {
        uint32_t low = self->operands[at * words], high = self->operands[at * words + words - 1];
        lanes->operands[at] =
            !fills && self->states[low] & self->states[high] & SV_IS_UNIFORM
                ? (sv_numbers){self->uniforms[low], self->uniforms[high], true}
                : (sv_numbers){sv_read(self, low) + first, sv_read(self, high) + first, false};
    }
    lanes->low = sv_lanes_of(self, self->results[0]) + first;
    lanes->high = sv_lanes_of(self, self->results[words - 1]) + first;
    lanes->mask = self->active + first;
    lanes->count = self->end - first;
    lanes->arity = self->step->operate.arity;
}

void sv_run_operate_wide(sv_batch *self) {
    const sv_operation *operation = &self->step->operate.operation;
    if (sv_all_uniform(self) || !sv_has_lane_kernel(operation)) {
        sv_compute_lanes(self, operate_on_pairs);
    } else {
        sv_lanes lanes;
        sv_find_operation_lanes(self, &lanes, false);
        sv_compute_each(operation, &lanes);
        (void)sv_result(self, 0);
        if (operation->to.width > 32) (void)sv_result(self, 1);
        else sv_set_uniform(self, 1, 0);
    }
    if (self->checks) sv_shadow_operation(self);
}

void sv_run_copy(sv_batch *self) {
    if (sv_is_uniform(self, 0)) sv_set_uniform(self, 0, sv_uniform(self, 0));
    else
        memcpy(sv_result(self, 0) + self->first, sv_operand(self, 0) + self->first,
               (self->end - self->first) * sizeof(uint32_t));
    if (sv_has_shadow(self, 0)) sv_copy_shadow(self);
}

static void take_lanes(sv_batch *self, uint32_t to, uint32_t from) {
    uint32_t *lanes = self->registers[from];
    self->registers[from] = self->registers[to];
    self->registers[to] = lanes;
    self->states[to] = 0;
}

void sv_run_move(sv_batch *self) {
    uint32_t to = self->results[0], from = self->operands[0];
    if (to == from) return;
    if (*self->next_block > self->step->move.last_live_block) {
        if (self->step->move.ends_operand && self->states[from] == 0) take_lanes(self, to, from);
        else sv_run_copy(self);
        return;
    }
    size_t first = self->first;
    self->loops->blend_by_bits(sv_read(self, to) + first, sv_read(self, from) + first,
                               (const uint8_t *)self->active_bits + first / 8, self->end - first);
    self->states[to] &= SV_HAS_SHADOW;
    if (!((self->states[to] | self->states[from]) & SV_HAS_SHADOW)) return;
    sv_need_mask(self);
    uint32_t *shadow = sv_result_shadow(self, 0);
    sv_blend_lanes(self, shadow, sv_operand_shadow(self, 0), self->active);
    if (self->loops->highest(shadow, self->lanes) == 0) self->states[to] = 0;
}

static void record(sv_batch *self, sv_records *records, uint32_t limit, uint32_t only_row) {
    SV_EACH_LANE(lane) {
        uint32_t recorder = sv_host_invocation(self->program, self->invocations[lane]);
        uint32_t row = sv_host_invocation(self->program, self->rows[lane]);
        if (!sv_is_real(self, lane) || (only_row != SV_NONE && row != only_row)) continue;
        records->count += records->count < SV_NONE;
        if (records->count > limit) return;
        sv_push(&records->words, self->step->number);
        sv_push(&records->words, self->step->call);
        sv_push(&records->words, recorder);
        sv_push(&records->words, self->step->operand_count);
        for (uint32_t which = 0; which < self->step->operand_count; which++)
            sv_push(&records->words, sv_operand_at(self, which, lane));
    }
}

void sv_run_print(sv_batch *self) {
    record(self, &self->machine->report.printed, SV_MAX_PRINTED_LINES, SV_NONE);
}

void sv_run_trace(sv_batch *self) {
    if (self->job->traced != SV_NONE)
        record(self, &self->machine->report.trace, SV_MAX_TRACE_ENTRIES, self->job->traced);
}

bool sv_run_inner_steps(sv_batch *self) {
    const uint32_t *arguments = sv_items(&self->program->arguments);
    const sv_step *step = sv_step_at(self, sv_block_at(self->program, self->block)->first_step);
    if (self->resumed_step != NULL) step = self->resumed_step;
    self->resumed_step = NULL;
    for (; !self->machine->has_ended; step++) {
        self->step = step;
        self->results = arguments + step->first;
        self->operands = self->results + step->result_count;
        if (SV_UNLIKELY(self->absent_count != 0) && sv_holds_all(self)) return false;
        switch (step->kind) {
            SV_INNER_STEPS(SV_RUN_STEP)
        default: return true;
        }
    }
    return false;
}
