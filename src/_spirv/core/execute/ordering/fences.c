/* Fences and control barriers. A control barrier is a fence, an exchange of what the lanes that
 * wait at it have released, and the fence again. */
#include "order.h"

#define EACH_CLASS(memory, classes)                                                                \
    for (uint32_t memory = 0; (memory) < SV_MEMORY_CLASSES; (memory)++)                            \
        if ((classes) >> (memory) & 1)

static void acquire(sv_orders *all, sv_knowledge *state, sv_reach reach, uint32_t classes) {
    for (uint32_t scope = 0; scope < reach; scope++)
        EACH_CLASS(carrier, classes) EACH_CLASS(memory, classes) {
            sv_join_view(all, &state->known[memory], state->pending[scope][carrier][memory]);
            /* It stays for a barrier to hand on under GLSL450. */
            if (all->program->has_vulkan_model || scope + 1 < SV_TO_DEVICE)
                state->pending[scope][carrier][memory] = (sv_view){0};
        }
}

static void release(const sv_order *order, sv_knowledge *state, sv_reach reach, uint32_t classes) {
    EACH_CLASS(memory, classes) {
        sv_view view = state->known[memory];
        view.times[SV_TO_INVOCATION] = order->time + 1;
        for (uint32_t scope = 0; scope < reach; scope++) EACH_CLASS(carrier, classes)
        if (order->all->reaches >> (scope + 1) & 1) state->released[scope][carrier][memory] = view;
    }
}

static void pass_fence(const sv_batch *self, sv_knowledge *state) {
    sv_sharing sharing = self->step->sharing;
    if (sharing.semantics.acquires)
        acquire(self->order->all, state, sharing.reach, sharing.semantics.classes);
    if (sharing.semantics.releases)
        release(self->order, state, sharing.reach, sharing.semantics.classes);
}

/* GLSL450 has no rule that asks for a fence after a barrier, and shaders put it before. */
static void leave_barrier(const sv_batch *self, sv_knowledge *state) {
    sv_sharing sharing = self->step->sharing;
    if (!self->program->has_vulkan_model)
        acquire(self->order->all, state, self->step->barrier.waiting, self->order->all->classes);
    if (sharing.semantics.acquires)
        acquire(self->order->all, state, sharing.reach, sharing.semantics.classes);
    if (sharing.semantics.releases && self->order->all->has_relays)
        release(self->order, state, sharing.reach, sharing.semantics.classes);
}

/* Some lanes in a row. */
typedef struct {
    size_t first, end;
} row;

/* The next active lanes before `end` that share their knowledge. */
static row next_run(const sv_batch *self, size_t first, size_t end) {
    const uint32_t *knowledge_of = self->order->knowledge_of, *active = self->active;
    while (first < end && !active[first]) first++;
    size_t last = first;
    if (first < end && (first | end) % SV_LANE_UNIT == 0 &&
        self->loops->are_same(knowledge_of + first, active + first, end - first))
        return (row){first, end};
    while (last < end && active[last] && knowledge_of[last] == knowledge_of[first]) last++;
    return (row){first, last};
}

#define EACH_RUN(run, lanes)                                                                       \
    for (row run = next_run(self, (lanes).first, (lanes).end); (run).first < (run).end;            \
         (run) = next_run(self, (run).end, (lanes).end))

static void give(const sv_batch *self, row lanes, uint32_t knowledge) {
    sv_fill_lanes(self, self->order->knowledge_of + lanes.first, knowledge,
                  lanes.end - lanes.first);
}

static void change_all(sv_batch *self, void (*change)(const sv_batch *, sv_knowledge *)) {
    const row lanes = {self->first, self->end};
    uint32_t before = SV_NONE, after = 0;
    EACH_RUN(run, lanes) {
        if (self->order->knowledge_of[run.first] != before) {
            sv_knowledge state = *sv_knowledge_of(self, run.first);
            before = self->order->knowledge_of[run.first];
            change(self, &state);
            after = sv_add_knowledge(self->order, &state);
        }
        give(self, run, after);
    }
}

/* The lanes of a subgroup or a workgroup, as they exchange views. */
typedef struct {
    sv_reach reach;
    row lanes;
    bool is_whole;   /* all of them are active */
    bool is_uniform; /* and they share their knowledge */
} meeting;

/* The join of one view of each lane, at some offset in its knowledge, as any of them would hold it.
 */
static sv_view pool(const sv_batch *self, const meeting *at, const sv_view *of_first_knowledge) {
    sv_orders *all = self->order->all;
    size_t offset = (size_t)(of_first_knowledge - SV_ROWS(sv_view, &self->order->knowledge));
    sv_view pooled = {0};
#define VIEW_OF(lane) (((const sv_view *)sv_knowledge_of(self, lane))[offset])
    if (at->is_uniform) {
        pooled = VIEW_OF(at->lanes.first);
        for (uint32_t reach = 0; reach < at->reach; reach++)
            pooled.times[at->reach] = sv_max(pooled.times[at->reach], pooled.times[reach]);
        return pooled;
    }
    uint32_t common = at->is_whole ? SV_NONE : 0;
    EACH_RUN(run, at->lanes) common = sv_min(common, VIEW_OF(run.first).times[SV_TO_INVOCATION]);
    pooled.times[at->reach] = common;
    EACH_RUN(run, at->lanes) {
        sv_view shared = VIEW_OF(run.first), nearer = {0};
        for (uint32_t reach = 0; reach < at->reach; reach++) {
            nearer.times[reach] = shared.times[reach] > common ? shared.times[reach] : 0;
            shared.times[reach] = 0;
        }
        sv_join_view(all, &pooled, shared);
        for (size_t lane = run.first; lane < run.end && nearer.times[0] + nearer.times[1] != 0;
             lane++)
            pooled.clock = sv_clock_with_view(all, pooled.clock, nearer, self->invocations[lane]);
    }
    return pooled;
}

/* What the lanes of a meeting get from each other. Under GLSL450, a workgroup's barrier also lets
 * one lane's atomic carry what another has released, or carry something to another's fence. */
static void gather(const sv_batch *self, const meeting *at, sv_knowledge *gained) {
    const sv_knowledge *first = sv_knowledge_at(self->order, 0);
    uint32_t scope = at->reach - 1, device = SV_TO_DEVICE - 1;
    EACH_CLASS(memory, self->order->all->classes) {
        gained->pending[scope][memory][memory] =
            pool(self, at, &first->released[scope][memory][memory]);
        if (!self->order->all->pools_fences) continue;
        EACH_CLASS(carrier, self->order->all->classes) {
            gained->released[device][carrier][memory] =
                pool(self, at, &first->released[device][carrier][memory]);
            gained->pending[device][carrier][memory] =
                pool(self, at, &first->pending[device][carrier][memory]);
        }
    }
}

static void hold_meeting(sv_batch *self, const meeting *at) {
    sv_orders *all = self->order->all;
    uint32_t scope = at->reach - 1, device = SV_TO_DEVICE - 1;
    sv_knowledge gained = {0};
    gather(self, at, &gained);
    EACH_RUN(run, at->lanes) {
        sv_knowledge state = *sv_knowledge_of(self, run.first);
        EACH_CLASS(memory, self->order->all->classes) {
            sv_join_view(all, &state.pending[scope][memory][memory],
                         gained.pending[scope][memory][memory]);
            if (!all->pools_fences) continue;
            EACH_CLASS(carrier, self->order->all->classes) {
                sv_join_view(all, &state.released[device][carrier][memory],
                             gained.released[device][carrier][memory]);
                sv_join_view(all, &state.pending[device][carrier][memory],
                             gained.pending[device][carrier][memory]);
            }
        }
        give(self, run, sv_add_knowledge(self->order, &state));
    }
}

static meeting meeting_at(const sv_batch *self, sv_reach reach, size_t lane) {
    uint32_t group_size = self->program->group_size, local = self->locals[lane];
    uint32_t size = reach == SV_TO_SUBGROUP ? self->program->recipe.subgroup_size : group_size;
    uint32_t start = local - local % size;
    size_t first = lane - local + start;
    meeting at = {reach, {first, first + sv_min(size, group_size - start)}, true, false};
    row run = next_run(self, at.lanes.first, at.lanes.end);
    at.is_uniform = run.first == at.lanes.first && run.end == at.lanes.end;
    for (size_t member = first; !at.is_uniform && member < at.lanes.end; member++)
        at.is_whole &= self->active[member] != 0;
    return at;
}

static void exchange(sv_batch *self, sv_reach reach) {
    const uint32_t *knowledge_of = self->order->knowledge_of;
    uint32_t before = SV_NONE, after = 0;
    for (size_t lane = self->first; lane < self->end; lane++) {
        if (!self->active[lane]) continue;
        meeting at = meeting_at(self, reach, lane);
        if (at.is_uniform && knowledge_of[lane] == before) {
            give(self, at.lanes, after);
        } else {
            before = at.is_uniform ? knowledge_of[lane] : SV_NONE;
            hold_meeting(self, &at);
            after = knowledge_of[lane];
        }
        lane = at.lanes.end - 1;
    }
}

uint32_t sv_time_known_to_all(const sv_batch *self, sv_memory_class memory) {
    const row lanes = {self->first, self->end};
    uint32_t time = SV_NONE;
    EACH_RUN(run, lanes)
    time = sv_min(time, sv_knowledge_of(self, run.first)->known[memory].times[SV_TO_WORKGROUP]);
    return time;
}

static void log_flushes(sv_batch *self, bool is_availability) {
    SV_EACH_LANE(lane)
    if (self->active[lane])
        sv_log_flush(self, lane, self->step->sharing.semantics.classes, is_availability);
}

void sv_synchronize(sv_batch *self) {
    sv_semantics semantics = self->step->sharing.semantics;
    uint32_t waiting = sv_min(self->step->barrier.waiting, SV_TO_WORKGROUP);
    sv_begin_synchronizing(self);
    change_all(self, pass_fence);
    if (semantics.makes_available) log_flushes(self, true);
    for (uint32_t reach = SV_TO_SUBGROUP; reach <= waiting; reach++)
        if (self->order->all->reaches >> reach & 1) exchange(self, reach);
    if (waiting != SV_TO_INVOCATION) change_all(self, leave_barrier);
    if (semantics.makes_visible) log_flushes(self, false);
    sv_end_synchronizing(self);
}
