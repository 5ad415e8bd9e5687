/* The steps of a block, each over the whole batch. */
#include "state.h"

SV_WIDE void fill(uint32_t *lanes, uint32_t value, size_t count) {
    for (size_t lane = 0; lane < count; lane++) lanes[lane] = value;
}

void sv_fill_lanes(uint32_t *lanes, uint32_t value, size_t count) { fill(lanes, value, count); }

SV_INLINE void run_lanes(sv_machine *self) {
    uint32_t a = self->arguments[1], b = self->arguments[2], c = self->arguments[3],
             first = self->first;
    uint32_t states = self->states[a] | self->states[b] | self->states[c];
    if (self->states[a] & self->states[b] & self->states[c] & SV_IS_UNIFORM) {
        uint32_t result;
        self->step->kernel(&result, &self->uniforms[a], &self->uniforms[b], &self->uniforms[c], 1);
        sv_set_uniform(self, 0, result);
    } else {
        self->step->kernel(sv_result(self, 0) + first, sv_read(self, a) + first,
                           sv_read(self, b) + first, sv_read(self, c) + first, self->end - first);
    }
    if (SV_UNLIKELY(states & SV_HAS_UNDEFINED || (self->step->detail && self->checks)))
        sv_shadow_operation(self);
}

static void run_wide(sv_machine *self) {
    const sv_operation *operation = &self->step->operation;
    bool is_uniform = true;
    for (uint32_t which = 0; which < 6; which++) is_uniform &= sv_is_uniform(self, which);
    uint32_t *low = sv_result(self, 0), *high = sv_result(self, 1);
    SV_EACH_LANE(lane) {
        if (!self->active[lane]) continue;
        uint64_t result = sv_compute(operation, sv_pair_at(self, 0, lane),
                                     sv_pair_at(self, 2, lane), sv_pair_at(self, 4, lane));
        low[lane] = (uint32_t)result;
        high[lane] = (uint32_t)(result >> 32);
        if (!is_uniform) continue;
        sv_set_uniform(self, 0, low[lane]);
        sv_set_uniform(self, 1, high[lane]);
        break;
    }
    if (self->checks) sv_shadow_operation(self);
}

static void copy(sv_machine *self) {
    if (sv_is_uniform(self, 0)) sv_set_uniform(self, 0, sv_uniform(self, 0));
    else
        memcpy(sv_result(self, 0) + self->first, sv_operand(self, 0) + self->first,
               (self->end - self->first) * sizeof(uint32_t));
    if (self->states[sv_operand_index(self, 0)] & SV_HAS_UNDEFINED) sv_shadow_copy(self);
}

SV_WIDE void blend(const sv_machine *self, uint32_t *restrict to, const uint32_t *from) {
    const uint32_t *active = self->active;
    SV_EACH_LANE(lane) to[lane] = (from[lane] & active[lane]) | (to[lane] & ~active[lane]);
}

static void move(sv_machine *self) {
    uint32_t to = self->arguments[0], from = self->arguments[1];
    if (to == from) return;
    if (self->active_count == self->live_count) {
        copy(self);
        return;
    }
    blend(self, sv_read(self, to), sv_read(self, from));
    self->states[to] &= SV_HAS_UNDEFINED;
    if ((self->states[to] | self->states[from]) & SV_HAS_UNDEFINED) sv_shadow_move(self);
}

static void demote(sv_machine *self) {
    uint8_t *discarded = self->program->job.discarded;
    SV_EACH_LANE(lane) {
        if (discarded != NULL && sv_is_real(self, lane)) discarded[self->invocations[lane]] = 1;
        self->real[lane] &= ~self->active[lane];
    }
    self->has_helpers = true;
}

static void record(sv_machine *self, sv_buffer *records, uint32_t *count, uint32_t limit,
                   uint32_t invocation) {
    SV_EACH_LANE(lane) {
        if (!sv_is_real(self, lane) ||
            (invocation != SV_NONE && self->invocations[lane] != invocation))
            continue;
        *count += *count < SV_NONE;
        if (*count > limit) return;
        sv_push(records, self->step->number);
        sv_push(records, self->invocations[lane]);
        sv_push(records, self->step->count);
        for (uint32_t which = 0; which < self->step->count; which++)
            sv_push(records, sv_operand_at(self, which, lane));
    }
}

static void run_other(sv_machine *self) {
    sv_findings *findings = &self->findings;
    switch (self->step->kind) {
    case SV_STEP_WIDE: run_wide(self); break;
    case SV_STEP_COPY: copy(self); break;
    case SV_STEP_MOVE: move(self); break;
    case SV_STEP_UNDEFINED:
        sv_set_uniform(self, 0, 0);
        fill(sv_result_shadow(self, 0), sv_step_mark(self), self->lanes);
        break;
    case SV_STEP_BUILT_IN: sv_run_built_in(self); break;
    case SV_STEP_INDEX: sv_run_index(self); break;
    case SV_STEP_SIZE: sv_run_size(self); break;
    case SV_STEP_RESOLVE: sv_run_resolve(self); break;
    case SV_STEP_LOAD: sv_run_load(self); break;
    case SV_STEP_DERIVATIVE: sv_run_derivative(self); break;
    case SV_STEP_BALLOT: sv_run_ballot(self); break;
    case SV_STEP_SHUFFLE: sv_run_shuffle(self); break;
    case SV_STEP_REDUCE: sv_run_reduce(self); break;
    case SV_STEP_IMAGE: sv_run_image(self); break;
    case SV_STEP_STORE: sv_run_store(self); break;
    case SV_STEP_ATOMIC: sv_run_atomic(self); break;
    case SV_STEP_FORGET: sv_run_forget(self); break;
    case SV_STEP_BARRIER: sv_run_barrier(self); break;
    case SV_STEP_REQUIRE: sv_require_defined(self, 0, 1, "an output"); break;
    case SV_STEP_DEMOTE: demote(self); break;
    case SV_STEP_PRINT:
        record(self, &findings->printed, &findings->printed_count, SV_MAX_PRINTED_LINES, SV_NONE);
        break;
    default:
        record(self, &findings->trace, &findings->trace_count, SV_MAX_TRACE_ENTRIES,
               self->program->job.traced);
    }
}

bool sv_run_steps(sv_machine *self) {
    const uint32_t *arguments = sv_items(&self->program->arguments);
    for (;; self->step++) {
        self->arguments = arguments + self->step->first;
        if (self->step->kind == SV_STEP_LANES) {
            run_lanes(self);
            continue;
        }
        if (self->step->kind >= SV_STEP_JUMP) return true;
        run_other(self);
        if (sv_has_fault(self) || self->failed) return false;
    }
}
