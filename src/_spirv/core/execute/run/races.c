/* Data races, and the barriers and atomics that prevent them.
 *
 * A clock ticks at each fence and barrier. An earlier access by another invocation is in order if
 * a fence of its kind of memory came after it, and then either a barrier that both waited at, or an
 * atomic write of its workgroup, followed by an atomic read and a fence of ours. Which location
 * those atomics used isn't compared, so they can hide a race but never make one up. */
#include "state.h"

#include <stdlib.h>

/* What a history keeps for each granule: its last write, its last read, and a read by another. */
typedef enum { WRITE, READ, OTHER_READ, TOUCH_KINDS } touch_kind;

/* In the step of a last read: the granule has an OTHER_READ. */
#define SV_HAS_OTHER_READ 0x80000000u
#define MAX_HISTORY_BYTES ((uint64_t)1 << 32)
#define PAGE_GRANULES 1024u

void sv_clear_history(sv_history *history) {
    for (size_t at = 0; at < history->page_count; at++)
        if (history->pages[at] != NULL)
            memset(history->pages[at], 0, PAGE_GRANULES * sizeof(sv_touch));
}

void sv_free_history(sv_history *history) {
    for (size_t at = 0; at < history->page_count; at++) free(history->pages[at]);
    free((void *)history->pages);
}

/* NULL for want of memory. */
static sv_history *history_of(sv_machine *self, const sv_region *region) {
    const sv_program *program = self->program;
    bool is_shared = region->kind == SV_REGION_WORKGROUP;
    sv_history *history =
        is_shared ? &self->workgroup_history : &self->histories[region - sv_region_at(program, 0)];
    if (history->pages != NULL) return history;
    size_t bytes = is_shared ? (size_t)program->groups_in_batch * program->workgroup_memory_size
                             : region->memory.size;
    size_t count = (bytes / program->granule / PAGE_GRANULES + 1) * TOUCH_KINDS;
    history->pages = (sv_touch **)calloc(count, sizeof *history->pages);
    history->page_count = history->pages ? count : 0;
    self->failed |= history->pages == NULL;
    return history->pages ? history : NULL;
}

SV_NOINLINE bool add_page(sv_machine *self, sv_touch **page) {
    self->history_bytes += PAGE_GRANULES * sizeof(sv_touch);
    if (self->history_bytes > MAX_HISTORY_BYTES)
        return SV_FAULT(
            "unsupported", self->first,
            "finding races in buffers this large would take over 4 GiB: pass check=False");
    *page = calloc(PAGE_GRANULES, sizeof(sv_touch));
    self->failed |= *page == NULL;
    return *page != NULL;
}

/* Once the run has failed for want of a page, a spare touch stands in. */
SV_INLINE sv_touch *touch_at(sv_machine *self, const sv_history *history, touch_kind kind,
                             size_t granule) {
    sv_touch **page = &history->pages[granule / PAGE_GRANULES * TOUCH_KINDS + kind];
    if (SV_UNLIKELY(*page == NULL) && !add_page(self, page)) return &self->spare_touch;
    return &(*page)[granule % PAGE_GRANULES];
}

static sv_order *subgroup_order(const sv_machine *self, size_t lane) {
    return &self->subgroup_orders[lane >> sv_lowest_bit(self->program->job.subgroup_size)];
}

SV_INLINE bool is_in_my_group(const sv_machine *self, sv_touch earlier, size_t lane) {
    return earlier.invocation - 1 - (self->invocations[lane] - self->locals[lane]) <
           self->program->group_size;
}

SV_INLINE bool is_ordered(const sv_machine *self, sv_touch earlier, uint32_t kind, size_t lane) {
    if (earlier.invocation == 0 || earlier.invocation == self->invocations[lane] + 1) return true;
    const sv_order *group = &self->group_orders[self->groups[lane]];
    if (is_in_my_group(self, earlier, lane)) {
        if (earlier.time < group->ordered[kind]) return true;
        uint32_t local = earlier.invocation - 1 - (self->invocations[lane] - self->locals[lane]);
        if ((local ^ self->locals[lane]) < self->program->job.subgroup_size &&
            earlier.time < subgroup_order(self, lane)->ordered[kind])
            return true;
    }
    return self->released != NULL && earlier.time < group->acquired &&
           earlier.time < self->released[(earlier.invocation - 1) / self->program->group_size];
}

static bool is_write(const sv_step *step) {
    return step->kind != SV_STEP_LOAD && step->code != SV_OpAtomicLoad;
}

SV_NOINLINE void report(sv_machine *self, const sv_region *region, size_t place, sv_touch earlier,
                        size_t lane) {
    const sv_step *other = &self->steps[earlier.step & ~SV_HAS_OTHER_READ];
    if (sv_has_fault(self) || (other->kind == SV_STEP_ATOMIC && self->step->kind == SV_STEP_ATOMIC))
        return;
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
    if (self->released == NULL)
        self->released = calloc((size_t)counts[0] * counts[1] * counts[2], sizeof *self->released);
    self->failed |= self->released == NULL;
    if (!self->failed) self->released[self->invocations[lane] / self->program->group_size] = fenced;
}

/* The accesses of one step to one region. */
typedef struct {
    const sv_region *region;
    sv_history *history;
    uint32_t memory_kind, shift, size;
    bool writes;
    sv_touch own;
    /* A read at this time adds nothing to two others at this time. With subgroup barriers it may.
     */
    uint32_t settled_time;
} access;

SV_INLINE access access_of(sv_machine *self, const sv_region *region) {
    bool is_shared = region->kind == SV_REGION_WORKGROUP;
    return (access){region,
                    history_of(self, region),
                    is_shared ? SV_WORKGROUP_MEMORY : SV_BUFFER_MEMORY,
                    sv_lowest_bit(self->program->granule),
                    self->step->size,
                    is_write(self->step),
                    {0, self->time, sv_step_mark(self) - 1},
                    is_shared && !self->program->uses_subgroups && self->step->kind == SV_STEP_LOAD
                        ? self->time
                        : 0};
}

SV_INLINE void check_granule(sv_machine *self, const access *how, size_t at, size_t lane) {
    sv_touch *last_read = touch_at(self, how->history, READ, at), read = *last_read, own = how->own;
    bool has_other = read.step & SV_HAS_OTHER_READ;
    if (has_other && read.time == how->settled_time) return;
    sv_touch *last_write = touch_at(self, how->history, WRITE, at);
    own.invocation = self->invocations[lane] + 1;
    if (!is_ordered(self, *last_write, how->memory_kind, lane))
        report(self, how->region, at << how->shift, *last_write, lane);
    bool follows_read = is_ordered(self, read, how->memory_kind, lane);
    sv_touch *other =
        has_other || !follows_read ? touch_at(self, how->history, OTHER_READ, at) : NULL;
    has_other = has_other && !is_ordered(self, *other, how->memory_kind, lane);
    if (how->writes) {
        if (!follows_read) report(self, how->region, at << how->shift, read, lane);
        if (has_other) report(self, how->region, at << how->shift, *other, lane);
        *last_write = own;
        return;
    }
    /* A reader in another workgroup is the one to keep, since no barrier can order it. */
    bool keeps_other = has_other && !is_in_my_group(self, *other, lane);
    if (!follows_read && !keeps_other) *other = read;
    if (!follows_read || has_other ||
        (read.step & SV_HAS_OTHER_READ && how->memory_kind == SV_BUFFER_MEMORY))
        own.step |= SV_HAS_OTHER_READ;
    *last_read = own;
}

SV_INLINE void check_access(sv_machine *self, const access *how, size_t place, size_t lane) {
    for (size_t at = place >> how->shift, end = (place + how->size) >> how->shift; at < end; at++)
        check_granule(self, how, at, lane);
}

void sv_check_race(sv_machine *self, const sv_region *region, size_t place, size_t lane) {
    access how = access_of(self, region);
    if (how.history != NULL) check_access(self, &how, place, lane);
    if (self->step->kind == SV_STEP_ATOMIC) note_atomic(self, lane);
}

void sv_check_races(sv_machine *self, const sv_region *region, size_t start, const uint32_t *starts,
                    const uint32_t *offsets) {
    access how = access_of(self, region);
    const uint32_t *active = self->active, *real = self->real;
    if (how.history == NULL) return;
    SV_EACH_LANE(lane)
    if (active[lane] & real[lane])
        check_access(self, &how, start + starts[lane] + offsets[lane], lane);
}

static void pass_barrier(const sv_machine *self, sv_order *order, bool waits) {
    uint32_t semantics = self->step->detail;
    if (semantics & SV_MemorySemantics_WorkgroupMemory)
        order->fenced[SV_WORKGROUP_MEMORY] = self->time;
    if (semantics & (SV_MemorySemantics_UniformMemory | SV_MemorySemantics_ImageMemory))
        order->fenced[SV_BUFFER_MEMORY] = self->time;
    if (order->read_atomically != 0) order->acquired = order->read_atomically + 1;
    if (waits) memcpy(order->ordered, order->fenced, sizeof order->ordered);
}

static void check_convergence(sv_machine *self, size_t lane) {
    size_t first = lane - self->locals[lane];
    for (size_t other = first; other < first + self->program->group_size; other++) {
        if (self->active[other]) continue;
        SV_FAULT(
            "divergent barrier", lane,
            "it waits at a barrier that another invocation of its workgroup doesn't reach with it");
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
        if (subgroup_order(self, lane) != last_subgroup)
            pass_barrier(self, subgroup_order(self, lane), scope != SV_NONE);
        last_subgroup = subgroup_order(self, lane);
        if (self->groups[lane] == last_group) continue;
        last_group = self->groups[lane];
        pass_barrier(self, &self->group_orders[last_group], scope == SV_Scope_Workgroup);
        if (scope == SV_Scope_Workgroup) check_convergence(self, lane);
    }
}
