/* The life of views: where they are kept, how they combine, and when they are dropped. */
#include "order.h"

#define LEAST_SWEEP_SIZE ((size_t)1 << 20)

static void survey(sv_orders *all) {
    const sv_buffer *steps = &all->program->steps;
    bool has_atomics = false, has_releases = false;
    for (uint32_t at = 0; at < SV_ROW_COUNT(sv_step, steps); at++) {
        const sv_step *step = &SV_ROWS(sv_step, steps)[at];
        if (step->kind != SV_STEP_ATOMIC && step->kind != SV_STEP_BARRIER) continue;
        sv_reach waiting = step->kind == SV_STEP_BARRIER ? step->barrier.waiting : SV_TO_INVOCATION;
        all->reaches |= 1u << step->sharing.reach | 1u << waiting;
        /* Workgroup memory carries a release of the device only as far as its workgroup. */
        if (step->kind == SV_STEP_ATOMIC && step->sharing.memory == SV_WORKGROUP_MEMORY)
            all->reaches |= 1u << sv_min(step->sharing.reach, SV_TO_WORKGROUP);
        all->classes |= step->sharing.semantics.classes;
        all->pools_fences |= step->kind == SV_STEP_BARRIER && step->sharing.reach == SV_TO_DEVICE;
        has_atomics |= step->kind == SV_STEP_ATOMIC;
        /* What a workgroup's barrier releases within the workgroup needs no atomic to carry it. */
        has_releases |= step->sharing.semantics.releases &&
                        (waiting != SV_TO_WORKGROUP || step->sharing.reach > waiting);
    }
    all->has_relays = has_atomics && has_releases;
    all->pools_fences &= all->has_relays && !all->program->has_vulkan_model;
    all->is_coarse = !all->has_relays && !(all->reaches >> SV_TO_SUBGROUP & 1);
}

/* A scope instance's key follows from its first invocation. */
static uint64_t key_of(const sv_orders *all, sv_reach reach, uint32_t invocation) {
    uint32_t local = invocation % all->program->group_size;
    if (reach == SV_TO_WORKGROUP) invocation -= local;
    if (reach == SV_TO_SUBGROUP) invocation -= local % all->program->recipe.subgroup_size;
    return (uint64_t)invocation * SV_REACHES + reach;
}

sv_orders *sv_orders_new(const sv_job *job) {
    sv_orders *all = calloc(1, sizeof *all);
    if (all == NULL) return NULL;
    all->program = job->program;
    all->sweep_size = LEAST_SWEEP_SIZE;
    survey(all);
    sv_clocks_init(&all->clocks, sv_invocation_limit(job) * SV_REACHES);
    if (!all->clocks.nodes.failed) return all;
    sv_orders_free(all);
    return NULL;
}

sv_order *sv_order_new(sv_orders *all, uint32_t lanes) {
    sv_order *order = malloc(sizeof *order);
    if (order == NULL) return NULL;
    *order = (sv_order){.all = all, .next = all->first, .lanes = lanes};
    all->first = order;
    order->knowledge_of = calloc(lanes, sizeof *order->knowledge_of);
    sv_append(&order->knowledge, &(sv_knowledge){0}, sizeof(sv_knowledge));
    return order->knowledge_of == NULL || order->knowledge.failed ? NULL : order;
}

static void free_records(sv_records_by_key *records) {
    sv_keymap_free(&records->indices);
    sv_buffer_free(&records->rows);
}

void sv_orders_free(sv_orders *all) {
    if (all == NULL) return;
    for (sv_order *order = all->first, *next; order != NULL; order = next) {
        next = order->next;
        sv_buffer_free(&order->knowledge);
        free_records(&order->messages);
        free(order->knowledge_of);
        free(order);
    }
    for (uint32_t at = 0; at < SV_ROW_COUNT(sv_buffer, &all->logs.rows); at++)
        sv_buffer_free(&SV_ROWS(sv_buffer, &all->logs.rows)[at]);
    free_records(&all->logs);
    free_records(&all->messages);
    sv_buffer_free(&all->clocks.nodes);
    free(all);
}

void sv_start_order(sv_batch *self) {
    sv_order *order = self->order;
    if (order->time > 1) {
        memset(order->knowledge_of, 0, order->lanes * sizeof *order->knowledge_of);
        memset(order->knowledge.data, 0, sizeof(sv_knowledge));
        order->knowledge.size = sizeof(sv_knowledge);
        free_records(&order->messages);
    }
    order->time = order->kept_knowledge = 1;
}

void *sv_record_for(sv_batch *self, sv_records_by_key *records, uint64_t key, size_t size) {
    uint32_t index = sv_keymap_get(&records->indices, key);
    if (index == 0) {
        index = (uint32_t)(records->rows.size / size) + 1;
        if (!sv_reserve(&records->rows, size) || !sv_keymap_add(&records->indices, key, index)) {
            sv_fail_machine(self->machine);
            return NULL;
        }
        memset(records->rows.data + records->rows.size, 0, size);
        records->rows.size += size;
    }
    return records->rows.data + (index - 1) * size;
}

uint32_t sv_add_knowledge(sv_order *order, const sv_knowledge *knowledge) {
    uint32_t last = SV_ROW_COUNT(sv_knowledge, &order->knowledge) - 1;
    if (memcmp(sv_knowledge_at(order, last), knowledge, sizeof *knowledge) == 0) return last;
    sv_append(&order->knowledge, knowledge, sizeof *knowledge);
    return SV_ROW_COUNT(sv_knowledge, &order->knowledge) - 1;
}

void sv_join_view(sv_orders *all, sv_view *view, sv_view other) {
    for (size_t reach = 0; reach < SV_COUNT(view->times); reach++)
        view->times[reach] = sv_max(view->times[reach], other.times[reach]);
    if (other.clock != 0) view->clock = sv_clock_join(&all->clocks, view->clock, other.clock);
}

sv_clock sv_clock_with_view(sv_orders *all, sv_clock clock, sv_view view, uint32_t holder) {
    clock = sv_clock_join(&all->clocks, clock, view.clock);
    for (uint32_t reach = SV_TO_DEVICE, covered = 0; reach-- > 0;) {
        if (view.times[reach] <= covered) continue;
        covered = view.times[reach];
        clock = sv_clock_raise(&all->clocks, clock, key_of(all, reach, holder), covered);
    }
    return clock;
}

bool sv_clock_knows(const sv_orders *all, sv_clock clock, uint32_t invocation, uint32_t time) {
    for (uint32_t reach = SV_TO_DEVICE; reach-- > 0;)
        if ((reach == SV_TO_INVOCATION || all->reaches >> reach & 1) &&
            time < sv_clock_time(&all->clocks, clock, key_of(all, reach, invocation)))
            return true;
    return false;
}

/* Moves the knowledge that some lane has to the front. */
static bool drop_unused_knowledge(sv_order *order) {
    uint32_t count = SV_ROW_COUNT(sv_knowledge, &order->knowledge), kept = 0;
    uint32_t *places = calloc(count, sizeof *places);
    sv_knowledge *rows = SV_ROWS(sv_knowledge, &order->knowledge);
    SV_TRY(places != NULL);
    for (size_t lane = 0; lane < order->lanes; lane++) places[order->knowledge_of[lane]] = 1;
    for (uint32_t at = 0; at < count; at++) {
        if (!places[at]) continue;
        if (kept != at) rows[kept] = rows[at];
        places[at] = kept++;
    }
    for (size_t lane = 0; lane < order->lanes; lane++)
        order->knowledge_of[lane] = places[order->knowledge_of[lane]];
    order->knowledge.size = kept * sizeof *rows;
    order->kept_knowledge = kept;
    free(places);
    return true;
}

static size_t keep_views(sv_clock_sweep *sweep, sv_view *views, size_t size) {
    for (size_t at = 0; at < size / sizeof *views; at++) sv_keep_clock(sweep, &views[at].clock);
    return size;
}

static size_t keep_messages(sv_clock_sweep *sweep, const sv_buffer *rows) {
    for (uint32_t at = 0; at < SV_ROW_COUNT(sv_message, rows); at++)
        for (size_t memory = 0; memory < SV_MEMORY_CLASSES; memory++)
            sv_keep_clock(sweep, &SV_ROWS(sv_message, rows)[at].clocks[memory]);
    return rows->size;
}

/* The next sweep comes after as many new bytes as this one went through. */
static bool drop_unused_clocks(sv_orders *all) {
    sv_clock_sweep sweep;
    SV_TRY(sv_begin_sweep(&sweep, &all->clocks));
    size_t size = keep_messages(&sweep, &all->messages.rows);
    for (sv_order *order = all->first; order != NULL; order = order->next)
        size += keep_views(&sweep, SV_ROWS(sv_view, &order->knowledge), order->knowledge.size) +
                keep_messages(&sweep, &order->messages.rows);
    for (uint32_t group = 0; group < SV_ROW_COUNT(sv_buffer, &all->logs.rows); group++) {
        const sv_buffer *log = &SV_ROWS(sv_buffer, &all->logs.rows)[group];
        for (uint32_t at = 0; at < SV_ROW_COUNT(sv_flush, log); at++)
            size += keep_views(&sweep, SV_ROWS(sv_flush, log)[at].known,
                               sizeof(sv_view) * SV_MEMORY_CLASSES);
    }
    sv_end_sweep(&sweep);
    all->sweep_size = LEAST_SWEEP_SIZE + size + 2 * all->clocks.nodes.size;
    return true;
}

void sv_begin_synchronizing(sv_batch *self) { self->order->time++; }

void sv_end_synchronizing(sv_batch *self) {
    enum { SPARE_KNOWLEDGE = 24 };
    sv_order *order = self->order;
    sv_orders *all = order->all;
    bool ok = !order->knowledge.failed && !all->clocks.nodes.failed;
    order->time++;
    if (ok &&
        SV_ROW_COUNT(sv_knowledge, &order->knowledge) > 2 * order->kept_knowledge + SPARE_KNOWLEDGE)
        ok = drop_unused_knowledge(order);
    if (ok && all->clocks.nodes.size > all->sweep_size) ok = drop_unused_clocks(all);
    if (!ok || all->clocks.nodes.failed) sv_fail_machine(self->machine);
}
