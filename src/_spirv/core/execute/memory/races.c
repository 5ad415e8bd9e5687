/* Data races, and the barriers and atomics that prevent them.
 *
 * A clock ticks at each fence and barrier. An earlier access by another invocation is in order if
 * a fence of its kind of memory came after it, and then either a barrier that both waited at, or an
 * atomic write of its workgroup, followed by an atomic read and a fence of ours. Which location
 * those atomics used isn't compared, so they can hide a race but never make one up. */
#include "conflicts.h"

#define MAX_HISTORY_BYTES ((uint64_t)1 << 32)
#define PAGE_GRANULES 1024u

typedef struct {
    uint32_t invocation; /* + 1 */
    uint32_t time;
    uint32_t step : 30;
    uint32_t is_redundant : 1;
    uint32_t has_other_read : 1; /* for a last read */
} touch;

/* What a history keeps for each granule: its last write, its last read, and a read by another. */
typedef enum { WRITE, READ, OTHER_READ, TOUCH_KINDS } touch_kind;

/* The accesses to some memory, in pages that exist once they are touched. */
typedef struct {
    touch **pages;
    size_t page_count;
} history;

/* The kinds of memory that a barrier can order. */
enum { WORKGROUP_MEMORY, BUFFER_MEMORY, MEMORY_KINDS };

/* For a workgroup or a subgroup, as times. */
typedef struct {
    uint32_t fenced[MEMORY_KINDS];  /* its last fence */
    uint32_t ordered[MEMORY_KINDS]; /* the last fence before its last barrier */
    uint32_t read_atomically, acquired;
} order;

struct sv_races {
    const sv_job *job;
    history workgroup_history, *histories; /* the latter by region */
    order *group_orders, *subgroup_orders;
    uint32_t *released; /* by workgroup of the job: the fence that an atomic write has published */
    uint32_t time;
    uint64_t history_bytes;
    touch spare;
};

sv_races *sv_races_new(const sv_job *job) {
    sv_races *races = calloc(1, sizeof *races);
    if (races == NULL) return NULL;
    races->job = job;
    races->histories = calloc((size_t)job->region_count + 1, sizeof(history));
    races->group_orders = calloc(job->lanes, 2 * sizeof(order));
    if (races->histories == NULL || races->group_orders == NULL) {
        sv_races_free(races);
        return NULL;
    }
    races->subgroup_orders = races->group_orders + job->lanes;
    return races;
}

static void free_history(history *past) {
    for (size_t at = 0; at < past->page_count; at++) free(past->pages[at]);
    free((void *)past->pages);
}

void sv_races_free(sv_races *races) {
    if (races == NULL) return;
    for (uint32_t at = 0; races->histories != NULL && at <= races->job->region_count; at++)
        free_history(&races->histories[at]);
    free_history(&races->workgroup_history);
    free(races->histories);
    free(races->group_orders);
    free(races->released);
    free(races);
}

void sv_start_races(sv_batch *self) {
    sv_races *races = self->machine->races;
    races->time++;
    memset(races->group_orders, 0, (size_t)self->lanes * 2 * sizeof(order));
    for (size_t at = 0; at < races->workgroup_history.page_count; at++)
        if (races->workgroup_history.pages[at] != NULL)
            memset(races->workgroup_history.pages[at], 0, PAGE_GRANULES * sizeof(touch));
}

static void *zeroed(sv_machine *machine, size_t count, size_t size) {
    void *memory = calloc(count, size);
    if (memory == NULL) sv_fail_machine(machine);
    return memory;
}

/* NULL for want of memory. */
static history *history_of(sv_batch *self, const sv_region *region) {
    sv_races *races = self->machine->races;
    bool is_shared = region->kind == SV_REGION_WORKGROUP;
    history *past = is_shared ? &races->workgroup_history : &races->histories[region->allocation];
    if (past->pages != NULL) return past;
    size_t bytes = is_shared
                       ? (size_t)self->job->groups_in_batch * self->program->workgroup_memory_size
                       : (size_t)(sv_allocation_of(self->job, region)->end -
                                  sv_allocation_of(self->job, region)->start);
    size_t count = (bytes / self->program->granule / PAGE_GRANULES + 1) * TOUCH_KINDS;
    past->pages = (touch **)zeroed(self->machine, count, sizeof *past->pages);
    past->page_count = past->pages ? count : 0;
    return past->pages ? past : NULL;
}

/* One access, as it is checked. */
typedef struct {
    sv_batch *batch;
    sv_races *races;
    const sv_access *access;
    history *past;
    uint32_t memory_kind;
    touch now;
    /* A read at this time adds nothing to two others at this time. With subgroup barriers it may.
     */
    uint32_t settled_time;
} check;

SV_NOINLINE bool add_page(const check *self, touch **page) {
    self->races->history_bytes += PAGE_GRANULES * sizeof(touch);
    if (self->races->history_bytes <= MAX_HISTORY_BYTES)
        *page = zeroed(self->batch->machine, PAGE_GRANULES, sizeof(touch));
    else
        sv_add_finding(self->batch->machine,
                       &(sv_finding){.rule = SV_RULE_UNSUPPORTED,
                                     .detail = sv_say("finding races in buffers this large would "
                                                      "take over 4 GiB: pass check=False")});
    return *page != NULL;
}

/* Once the run has ended for want of a page, a spare touch stands in. */
SV_INLINE touch *touch_at(const check *self, touch_kind kind, size_t granule) {
    touch **page = &self->past->pages[granule / PAGE_GRANULES * TOUCH_KINDS + kind];
    if (SV_UNLIKELY(*page == NULL) && !add_page(self, page)) return &self->races->spare;
    return &(*page)[granule % PAGE_GRANULES];
}

static order *subgroup_order(const sv_batch *self, size_t lane) {
    return &self->machine->races
                ->subgroup_orders[lane >> sv_lowest_bit(self->program->recipe.subgroup_size)];
}

/* The earlier invocation's index within a lane's workgroup. It is too large if they are apart. */
SV_INLINE uint32_t local_index(const sv_batch *self, touch earlier, size_t lane) {
    return earlier.invocation - 1 - (self->invocations[lane] - self->locals[lane]);
}

SV_INLINE bool is_ordered(const check *self, touch earlier, size_t lane) {
    const sv_batch *batch = self->batch;
    if (earlier.invocation == 0 || earlier.invocation == batch->invocations[lane] + 1) return true;
    const order *group = &self->races->group_orders[batch->groups[lane]];
    uint32_t local = local_index(batch, earlier, lane), group_size = batch->program->group_size;
    if (local < group_size) {
        if (earlier.time < group->ordered[self->memory_kind]) return true;
        if ((local ^ batch->locals[lane]) < batch->program->recipe.subgroup_size &&
            earlier.time < subgroup_order(batch, lane)->ordered[self->memory_kind])
            return true;
    }
    return self->races->released != NULL && earlier.time < group->acquired &&
           earlier.time < self->races->released[(earlier.invocation - 1) / group_size];
}

SV_NOINLINE void report(const check *self, touch earlier, size_t lane) {
    if (sv_step_at(self->batch, earlier.step)->kind != SV_STEP_ATOMIC ||
        self->batch->step->kind != SV_STEP_ATOMIC)
        sv_report_conflict(
            self->batch, self->access, lane,
            (sv_rival){earlier.step, earlier.invocation - 1, earlier.time, earlier.is_redundant});
}

SV_INLINE void require_order(const check *self, touch earlier, size_t lane) {
    if (!is_ordered(self, earlier, lane)) report(self, earlier, lane);
}

/* A write must follow every earlier access. Of the reads that no later one is known to follow, the
 * history keeps the last, and one more if there is one. */
SV_INLINE void check_write(const check *self, size_t granule, size_t lane) {
    touch *last_write = touch_at(self, WRITE, granule), last_read = *touch_at(self, READ, granule);
    require_order(self, *last_write, lane);
    require_order(self, last_read, lane);
    if (last_read.has_other_read) require_order(self, *touch_at(self, OTHER_READ, granule), lane);
    bool is_contested = !is_ordered(self, *last_write, lane);
    *last_write = self->now;
    last_write->is_redundant = sv_stores_same_value(self->batch, self->access, lane, is_contested);
    last_write->invocation = self->batch->invocations[lane] + 1;
}

SV_INLINE void record_read(const check *self, size_t granule, size_t lane) {
    touch *last_read = touch_at(self, READ, granule), read = self->now;
    if (last_read->has_other_read && last_read->time == self->settled_time) return;
    require_order(self, *touch_at(self, WRITE, granule), lane);
    read.invocation = self->batch->invocations[lane] + 1;
    read.has_other_read = last_read->has_other_read;
    if (!is_ordered(self, *last_read, lane)) {
        touch *other = touch_at(self, OTHER_READ, granule);
        /* A reader in another workgroup is the one to keep, since no barrier can order it. */
        bool is_kept = read.has_other_read &&
                       local_index(self->batch, *other, lane) >= self->batch->program->group_size &&
                       !is_ordered(self, *other, lane);
        if (!is_kept) *other = *last_read;
        read.has_other_read = true;
    } else if (read.has_other_read && self->memory_kind == WORKGROUP_MEMORY) {
        read.has_other_read = !is_ordered(self, *touch_at(self, OTHER_READ, granule), lane);
    }
    *last_read = read;
}

static void note_atomic(const check *self, size_t lane) {
    const sv_batch *batch = self->batch;
    sv_races *races = self->races;
    order *group = &races->group_orders[batch->groups[lane]];
    uint32_t fenced = sv_max(group->fenced[WORKGROUP_MEMORY], group->fenced[BUFFER_MEMORY]);
    if (self->access->reads) group->read_atomically = races->time;
    if (fenced == 0 || !self->access->writes) return;
    if (races->released == NULL)
        races->released = zeroed(batch->machine, sv_job_groups(batch->job), sizeof(uint32_t));
    if (races->released != NULL)
        races->released[batch->invocations[lane] / batch->program->group_size] = fenced;
}

void sv_check_races(sv_batch *self, const sv_access *access) {
    const sv_region *region = access->region;
    bool is_shared = region->kind == SV_REGION_WORKGROUP;
    const sv_allocation *allocation = sv_allocation_of(self->job, region);
    if (!is_shared && !allocation->is_written) return;
    sv_races *races = self->machine->races;
    bool is_atomic = self->step->kind == SV_STEP_ATOMIC;
    const check how = {self,
                       races,
                       access,
                       history_of(self, region),
                       is_shared ? WORKGROUP_MEMORY : BUFFER_MEMORY,
                       {.time = races->time, .step = sv_step_index(self)},
                       is_shared && !self->program->uses_subgroups && !is_atomic ? races->time : 0};
    uint32_t shift = sv_lowest_bit(self->program->granule);
    sv_access seen = *access;
    if (!is_shared) seen.start += (size_t)(region->host->data - allocation->start);
    sv_mark_suspects(self, access, races->time);
    if (how.past == NULL) return;
    SV_EACH_LANE(lane) {
        if (!sv_is_observed(self, &seen, lane)) continue;
        size_t place = sv_place_of(&seen, lane);
        for (size_t at = place >> shift, end = (place + seen.size) >> shift; at < end; at++)
            if (seen.writes) check_write(&how, at, lane);
            else record_read(&how, at, lane);
        if (is_atomic) note_atomic(&how, lane);
    }
}

static void pass_barrier(const sv_batch *self, order *passing, bool waits) {
    uint32_t semantics = self->step->barrier.semantics, time = self->machine->races->time;
    if (semantics & SV_MemorySemantics_WorkgroupMemory) passing->fenced[WORKGROUP_MEMORY] = time;
    if (semantics & (SV_MemorySemantics_UniformMemory | SV_MemorySemantics_ImageMemory))
        passing->fenced[BUFFER_MEMORY] = time;
    if (passing->read_atomically != 0) passing->acquired = passing->read_atomically + 1;
    if (waits) memcpy(passing->ordered, passing->fenced, sizeof passing->ordered);
}

static void check_convergence(sv_batch *self, size_t lane) {
    size_t first = lane - self->locals[lane];
    for (size_t other = first; other < first + self->program->group_size; other++) {
        if (self->active[other]) continue;
        bool is_new = false;
        for (size_t waiter = lane; waiter < first + self->program->group_size; waiter++)
            is_new |= self->active[waiter] &&
                      sv_tally(self, SV_RULE_DIVERGENT_BARRIER, self->step->number, 0, waiter);
        if (is_new)
            sv_add_finding(
                self->machine,
                &(sv_finding){
                    .rule = SV_RULE_DIVERGENT_BARRIER,
                    .event = sv_event_of(self, lane),
                    .other = {.invocation = self->invocations[other], .has_invocation = true},
                    .detail = sv_say("it waits at a barrier that another invocation of its "
                                     "workgroup doesn't reach with it")});
        return;
    }
}

void sv_run_barrier(sv_batch *self) {
    sv_races *races = self->machine->races;
    uint32_t scope = self->step->barrier.waiting, last_group = SV_NONE;
    const order *last_subgroup = NULL;
    races->time++;
    SV_EACH_LANE(lane) {
        if (!self->active[lane]) continue;
        if (subgroup_order(self, lane) != last_subgroup)
            pass_barrier(self, subgroup_order(self, lane), scope != SV_NONE);
        last_subgroup = subgroup_order(self, lane);
        if (self->groups[lane] == last_group) continue;
        last_group = self->groups[lane];
        pass_barrier(self, &races->group_orders[last_group], scope == SV_Scope_Workgroup);
        if (scope == SV_Scope_Workgroup) check_convergence(self, lane);
    }
}
