/* Data races, and the barriers and atomics that prevent them.
 *
 * A clock ticks at each fence and barrier. An earlier access by another invocation is in order if
 * a fence of its kind of memory came after it, and then either a barrier that both waited at, or an
 * atomic write of its workgroup, followed by an atomic read and a fence of ours. Which location
 * those atomics used isn't compared, so they can hide a race but never make one up. */
#include "state.h"

#include <stdlib.h>

/* In the step of a last read: the granule's `other_reads` has one. Until then that memory stays
 * untouched, and so costs nothing. */
#define SV_HAS_OTHER_READ 0x80000000u
#define MAX_HISTORY_BYTES ((uint64_t)1 << 32)

void sv_free_history(sv_history *history) { free(history->writes); }

SV_NOINLINE bool start_history(sv_machine *self, sv_history *history, uint64_t bytes, size_t lane) {
    uint64_t granules = bytes / self->program->granule + 8;
    self->history_bytes += granules * 3 * sizeof(sv_touch);
    if (self->history_bytes > MAX_HISTORY_BYTES)
        return SV_FAULT("unsupported", lane, "finding races in buffers this large would take over 4 GiB: pass check=False");
    history->writes = calloc((size_t)granules * 3, sizeof(sv_touch));
    self->failed |= history->writes == NULL;
    if (self->failed) return false;
    history->reads = history->writes + granules;
    history->other_reads = history->reads + granules;
    return true;
}

static sv_order *subgroup_order(const sv_machine *self, size_t lane) {
    return &self->subgroup_orders[lane >> sv_lowest_bit(self->program->job.subgroup_size)];
}

SV_INLINE bool is_in_my_group(const sv_machine *self, sv_touch earlier, size_t lane) {
    return earlier.invocation - 1 - (self->invocations[lane] - self->locals[lane]) < self->program->group_size;
}

SV_INLINE bool is_ordered(const sv_machine *self, sv_touch earlier, uint32_t kind, size_t lane) {
    if (earlier.invocation == 0 || earlier.invocation == self->invocations[lane] + 1) return true;
    const sv_order *group = &self->group_orders[self->groups[lane]];
    if (is_in_my_group(self, earlier, lane)) {
        if (earlier.time < group->ordered[kind]) return true;
        uint32_t local = earlier.invocation - 1 - (self->invocations[lane] - self->locals[lane]);
        if ((local ^ self->locals[lane]) < self->program->job.subgroup_size && earlier.time < subgroup_order(self, lane)->ordered[kind]) return true;
    }
    return self->released != NULL && earlier.time < group->acquired &&
           earlier.time < self->released[(earlier.invocation - 1) / self->program->group_size];
}

static bool is_write(const sv_step *step) { return step->kind != SV_STEP_LOAD && step->code != SV_OpAtomicLoad; }

SV_NOINLINE void report(sv_machine *self, const sv_region *region, size_t place, sv_touch earlier, size_t lane) {
    const sv_step *other = &self->steps[earlier.step & ~SV_HAS_OTHER_READ];
    if (sv_has_fault(self) || (other->kind == SV_STEP_ATOMIC && self->step->kind == SV_STEP_ATOMIC)) return;
    SV_FAULT("data race", lane, "it %s what another invocation %s, and no barrier orders the two",
             is_write(self->step) ? "writes" : "reads", is_write(other) ? "wrote" : "read");
    self->findings.fault.other_number = other->number;
    self->findings.fault.other_invocation = earlier.invocation - 1;
    if (region->kind == SV_REGION_WORKGROUP) place -= self->workgroup_starts[lane] + region->start;
    sv_blame_memory(self, region, (uint32_t)place);
}

static void note_atomic(sv_machine *self, size_t lane) {
    const uint32_t *counts = self->program->job.counts;
    sv_order *group = &self->group_orders[self->groups[lane]];
    uint32_t fenced = sv_max(group->fenced[SV_WORKGROUP_MEMORY], group->fenced[SV_BUFFER_MEMORY]);
    if (self->step->code != SV_OpAtomicStore) group->read_atomically = self->time;
    if (fenced == 0 || !is_write(self->step)) return;
    if (self->released == NULL) self->released = calloc((size_t)counts[0] * counts[1] * counts[2], sizeof *self->released);
    self->failed |= self->released == NULL;
    if (!self->failed) self->released[self->invocations[lane] / self->program->group_size] = fenced;
}

void sv_check_race(sv_machine *self, const sv_region *region, size_t place, size_t lane) {
    const sv_program *program = self->program;
    bool is_shared = region->kind == SV_REGION_WORKGROUP, writes = is_write(self->step);
    sv_history *history = is_shared ? &self->workgroup_history : &self->histories[region - sv_region_at(program, 0)];
    if (history->writes == NULL &&
        !start_history(self, history, is_shared ? (uint64_t)program->groups_in_batch * program->workgroup_memory_size : region->memory.size, lane))
        return;
    uint32_t kind = is_shared ? SV_WORKGROUP_MEMORY : SV_BUFFER_MEMORY, shift = sv_lowest_bit(program->granule);
    sv_touch own = {self->invocations[lane] + 1, self->time, sv_step_mark(self) - 1};
    for (size_t at = place >> shift, end = (place + self->step->size) >> shift; at < end; at++) {
        sv_touch read = history->reads[at];
        if (!is_ordered(self, history->writes[at], kind, lane)) report(self, region, place, history->writes[at], lane);
        bool follows_read = is_ordered(self, read, kind, lane);
        if (writes) {
            if (!follows_read) report(self, region, place, read, lane);
            if (read.step & SV_HAS_OTHER_READ && !is_ordered(self, history->other_reads[at], kind, lane))
                report(self, region, place, history->other_reads[at], lane);
            history->writes[at] = own;
            continue;
        }
        /* A reader in another workgroup is the one to keep, since no barrier can order it. */
        bool keeps_other = read.step & SV_HAS_OTHER_READ && !is_shared && !is_in_my_group(self, history->other_reads[at], lane);
        if (!follows_read && !keeps_other) history->other_reads[at] = read;
        history->reads[at] = own;
        if (!follows_read || read.step & SV_HAS_OTHER_READ) history->reads[at].step |= SV_HAS_OTHER_READ;
    }
    if (self->step->kind == SV_STEP_ATOMIC) note_atomic(self, lane);
}

static void pass_barrier(const sv_machine *self, sv_order *order, bool waits) {
    uint32_t semantics = self->step->detail;
    if (semantics & SV_MemorySemantics_WorkgroupMemory) order->fenced[SV_WORKGROUP_MEMORY] = self->time;
    if (semantics & (SV_MemorySemantics_UniformMemory | SV_MemorySemantics_ImageMemory)) order->fenced[SV_BUFFER_MEMORY] = self->time;
    if (order->read_atomically != 0) order->acquired = order->read_atomically + 1;
    if (waits) memcpy(order->ordered, order->fenced, sizeof order->ordered);
}

static void check_convergence(sv_machine *self, size_t lane) {
    size_t first = lane - self->locals[lane];
    for (size_t other = first; other < first + self->program->group_size; other++) {
        if (self->active[other]) continue;
        SV_FAULT("divergent barrier", lane, "it waits at a barrier that another invocation of its workgroup doesn't reach with it");
        self->findings.fault.other_invocation = self->invocations[other];
        return;
    }
}

void sv_run_barrier(sv_machine *self) {
    uint32_t scope = self->step->code, last_group = SV_NONE;
    const sv_order *last_subgroup = NULL;
    self->time++;
    SV_EACH_LANE(lane) {
        if (!self->active[lane]) continue;
        if (subgroup_order(self, lane) != last_subgroup) pass_barrier(self, subgroup_order(self, lane), scope != SV_NONE);
        last_subgroup = subgroup_order(self, lane);
        if (self->groups[lane] == last_group) continue;
        last_group = self->groups[lane];
        pass_barrier(self, &self->group_orders[last_group], scope == SV_Scope_Workgroup);
        if (scope == SV_Scope_Workgroup) check_convergence(self, lane);
    }
}
