/* Availability and visibility chains through the semantics of fences and atomics.
 *
 * A write becomes available to ever wider scopes by a chain of operations in its workgroup, and
 * visible to a read by a chain of ever narrower ones in the read's. Most accesses need no chain, so
 * the operations are only logged, and searched when an access does. */
#include "order.h"

enum { MAX_LINKS = 16 };

/* The part of an operation that belongs to a chain. */
typedef struct {
    uint32_t first, count, time;
    sv_reach reach;
    const sv_view *known;
} link;

typedef struct {
    link links[MAX_LINKS];
    size_t count;
} chains;

void sv_log_flush(sv_batch *self, size_t lane, uint8_t classes, bool is_availability) {
    uint32_t invocation = self->invocations[lane];
    sv_buffer *log = sv_record_for(self, &self->order->all->logs,
                                   invocation / self->program->group_size, sizeof *log);
    if (log == NULL) return;
    sv_flush flush = {.first = invocation,
                      .count = 1,
                      .time = self->order->time + !is_availability,
                      .reach = self->step->sharing.reach,
                      .classes = classes,
                      .is_availability = is_availability};
    memcpy(flush.known, sv_knowledge_of(self, lane)->known, sizeof flush.known);
    if (!sv_reserve(log, sizeof flush)) {
        sv_fail_machine(self->machine);
        return;
    }
    sv_flush *next = SV_ROWS(sv_flush, log) + SV_ROW_COUNT(sv_flush, log),
             *last = next - (log->size > 0);
    if (last != next && last->time == flush.time && last->classes == classes &&
        last->first + last->count == invocation &&
        self->locals[lane] % self->program->recipe.subgroup_size != 0 &&
        memcmp(last->known, flush.known, sizeof flush.known) == 0)
        last->count++;
    else sv_append(log, &flush, sizeof flush);
}

static sv_buffer log_of(const sv_orders *all, uint32_t invocation) {
    uint32_t index = sv_keymap_get(&all->logs.indices, invocation / all->program->group_size);
    return index ? SV_ROWS(sv_buffer, &all->logs.rows)[index - 1] : (sv_buffer){0};
}

static sv_reach distance_between(const sv_orders *all, const link *a, const link *b) {
    const sv_program *program = all->program;
    return sv_max(sv_distance(program, a->first, a->first % program->group_size, b->first),
                  SV_TO_SUBGROUP);
}

/* Whether one happens before the other, through a scope instance of at most `reach`. */
static bool leads_to(const sv_orders *all, const link *from, const link *to, sv_reach reach) {
    sv_reach distance = distance_between(all, from, to);
    for (uint32_t at = 0; distance <= reach && at < from->count; at++)
        if (sv_view_knows(all, to->known, distance, from->first + at, from->time)) return true;
    return false;
}

/* Narrows a link to the invocations that it shares with another. */
static bool overlaps(link *narrowed, const link *other) {
    uint32_t first = sv_max(narrowed->first, other->first);
    uint32_t end = sv_min(narrowed->first + narrowed->count, other->first + other->count);
    SV_TRY(first < end);
    narrowed->first = first;
    narrowed->count = end - first;
    return true;
}

static bool covers(const link *a, const link *b) {
    return a->reach >= b->reach && a->first <= b->first &&
           a->first + a->count >= b->first + b->count;
}

/* Adds an operation if it widens a chain, and no earlier find does so as well. */
static void extend(const sv_orders *all, chains *found, const sv_flush *flush, uint32_t memory) {
    const link whole = {flush->first, flush->count, flush->time, flush->reach,
                        &flush->known[memory]};
    link added = {0};
    if (!(flush->classes >> memory & 1) || found->count == MAX_LINKS) return;
    for (size_t at = 0; at < found->count && added.count < whole.count; at++) {
        const link *end = &found->links[at];
        link shared = whole;
        if (end->reach >= whole.reach) continue;
        if (flush->is_availability ? leads_to(all, end, &whole, end->reach)
                                   : leads_to(all, &whole, end, end->reach))
            added = whole;
        else if (overlaps(&shared, end) && shared.count > added.count) added = shared;
    }
    for (size_t at = 0; at < found->count; at++)
        if (covers(&found->links[at], &added)) return;
    if (added.count > 0) found->links[found->count++] = added;
}

static bool meets(const sv_orders *all, const link *available, const chains *visible) {
    for (size_t at = 0; available->reach != SV_TO_INVOCATION && at < visible->count; at++) {
        link end = visible->links[at];
        if (leads_to(all, available, &end, sv_min(available->reach, end.reach))) return true;
        if (end.reach != SV_TO_INVOCATION && available->time < end.time &&
            overlaps(&end, available))
            return true;
    }
    return false;
}

/* The index of the first operation after a time. */
static uint32_t first_after(const sv_buffer *log, uint32_t time) {
    uint32_t low = 0, high = SV_ROW_COUNT(sv_flush, log);
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (SV_ROWS(sv_flush, log)[middle].time <= time) low = middle + 1;
        else high = middle;
    }
    return low;
}

bool sv_is_flushed_to(sv_batch *self, const sv_moment *write, uint32_t writer,
                      const sv_moment *access, bool is_write, size_t lane) {
    const sv_orders *all = self->order->all;
    uint32_t memory = access->memory, invocation = self->invocations[lane];
    sv_reach needed = sv_distance(self->program, invocation, self->locals[lane], writer);
    chains available, visible;
    available.count = visible.count = 1;
    available.links[0] = (link){writer, 1, write->time, write->reach, NULL};
    visible.links[0] =
        (link){invocation, 1, access->time + 1, is_write ? SV_TO_DEVICE : access->reach,
               &sv_knowledge_of(self, lane)->known[memory]};
    sv_buffer log = log_of(all, invocation);
    for (uint32_t at = SV_ROW_COUNT(sv_flush, &log); at-- > 0;) {
        const link *last = &visible.links[visible.count - 1];
        if (last->reach >= needed && last->first == invocation && last->count == 1) break;
        sv_spend(self, 1);
        if (!SV_ROWS(sv_flush, &log)[at].is_availability)
            extend(all, &visible, &SV_ROWS(sv_flush, &log)[at], memory);
    }
    if (meets(all, &available.links[0], &visible)) return true;
    log = log_of(all, writer);
    for (uint32_t at = first_after(&log, write->time); at < SV_ROW_COUNT(sv_flush, &log); at++) {
        size_t count = available.count;
        sv_spend(self, 1);
        if (SV_ROWS(sv_flush, &log)[at].is_availability)
            extend(all, &available, &SV_ROWS(sv_flush, &log)[at], memory);
        if (available.count > count && meets(all, &available.links[count], &visible)) return true;
    }
    return false;
}
