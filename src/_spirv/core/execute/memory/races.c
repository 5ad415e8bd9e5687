/* Data races: each access is compared with the earlier ones to its words, and then joins them.
 *
 * An earlier access is dropped when the new one would race with all that it would. Of accesses that
 * are alike and unordered, only a few are kept, which can hide a race but never makes one up. */
#include "conflicts.h"
#include "history.h"
#include "screen.h"

/* Two are enough where only whole workgroups synchronize. */
enum { FEWEST_ALIKE = 2, MOST_ALIKE = 8, MAX_EXTRA_TOUCHES = 1 << 13 };

/* One access, as it is checked. */
typedef struct {
    sv_batch *batch;
    sv_access access;
    const sv_orders *orders;
    sv_history *past;
    const uint8_t *first_byte; /* of the memory that the history is for */
    const sv_moment *moments, *now;
    bool is_late;      /* it is from the screen's log, and its lane may know more by now */
    uint32_t settling; /* what marks a word to which reads like this one add nothing, or zero */
} check;

SV_INLINE bool happens_before(const check *self, const sv_moment *then, uint32_t invocation,
                              sv_reach distance, size_t lane) {
    const sv_view *known = sv_knowledge_of(self->batch, lane)->known;
    for (uint32_t classes = then->classes & self->now->classes; classes; classes &= classes - 1)
        if (sv_view_knows(self->orders, &known[sv_lowest_bit(classes)], distance, invocation,
                          then->time))
            return true;
    return false;
}

SV_INLINE sv_reach distance_to(const check *self, sv_touch earlier, size_t lane) {
    const sv_batch *batch = self->batch;
    return sv_distance(batch->program, batch->invocations[lane], batch->locals[lane],
                       earlier.invocation - 1);
}

/* Whether the accesses' own operands make a write available and visible to the one in hand. */
SV_INLINE bool reaches_directly(const check *self, const sv_moment *write, sv_reach distance) {
    return write->reach >= distance && (self->access.writes || self->now->reach >= distance);
}

static bool is_write_seen(const check *self, sv_touch write, size_t lane) {
    const sv_moment *then = &self->moments[write.moment];
    return reaches_directly(self, then, distance_to(self, write, lane)) ||
           (self->orders->logs.rows.size > 0 &&
            sv_is_flushed_to(self->batch, then, write.invocation - 1, self->now,
                             self->access.writes, lane));
}

/* The operands of a later access to the word can serve an earlier write too. */
SV_NOINLINE bool is_seen_indirectly(const check *self, const sv_layer *layer, size_t slot,
                                    size_t lane) {
    sv_touch write = layer->touches[slot];
    sv_reach distance = distance_to(self, write, lane);
    sv_moment widened_write = self->moments[write.moment], widened_read = *self->now;
    while ((layer = layer->next) != NULL && layer->touches[slot].invocation != 0) {
        sv_touch later = layer->touches[slot];
        const sv_moment *then = &self->moments[later.moment];
        sv_reach apart = distance_to(self, later, lane);
        bool is_before = apart == SV_TO_INVOCATION ||
                         happens_before(self, then, later.invocation - 1, apart, lane);
        if (!(later.bytes & write.bytes) || then->is_private || !is_before) continue;
        if (later.writes && apart != SV_TO_INVOCATION)
            widened_write.reach = (uint8_t)sv_max(widened_write.reach, then->reach);
        if ((!later.writes || then->is_atomic) && apart <= self->now->reach)
            widened_read.reach = (uint8_t)sv_max(widened_read.reach, then->reach);
    }
    check widened = *self;
    widened.now = &widened_read;
    return reaches_directly(&widened, &widened_write, distance) ||
           is_write_seen(&widened, write, lane);
}

static bool has_arrived(const check *self, sv_touch earlier, size_t lane) {
    const sv_moment *then = &self->moments[earlier.moment];
    for (size_t scope = 0; scope < SV_TO_DEVICE; scope++)
        for (size_t carrier = 0; carrier < SV_MEMORY_CLASSES; carrier++)
            if (sv_view_knows(
                    self->orders,
                    &sv_knowledge_of(self->batch, lane)->pending[scope][carrier][then->memory],
                    distance_to(self, earlier, lane), earlier.invocation - 1, then->time))
                return true;
    return false;
}

SV_NOINLINE void report(const check *self, sv_touch earlier, bool is_ordered, size_t lane) {
    const sv_moment *then = &self->moments[earlier.moment];
    sv_report_conflict(self->batch, &self->access, lane,
                       (sv_rival){.step = then->step,
                                  .invocation = earlier.invocation - 1,
                                  .time = then->time,
                                  .writes = earlier.writes,
                                  .is_redundant = earlier.is_redundant,
                                  .is_ordered = is_ordered,
                                  .has_arrived = !is_ordered && has_arrived(self, earlier, lane)});
}

SV_INLINE bool are_alike(const sv_moment *a, const sv_moment *b) {
    return a->reach == b->reach && a->classes == b->classes && a->is_atomic == b->is_atomic &&
           a->is_private == b->is_private;
}

typedef enum { KEEP, DROP, ALIKE } verdict;

/* Reports a race with an earlier access to the same bytes, and says what becomes of that one. */
SV_INLINE verdict compare(const check *self, const sv_layer *layer, size_t slot, size_t lane) {
    sv_touch earlier = layer->touches[slot];
    const sv_moment *then = &self->moments[earlier.moment], *now = self->now;
    bool writes = self->access.writes, is_alike = earlier.writes == writes && are_alike(then, now);
    bool overwrites = writes && !now->is_atomic;
    sv_reach distance = distance_to(self, earlier, lane);
    if (distance == SV_TO_INVOCATION)
        return is_alike || (overwrites && then->is_private <= now->is_private) ? DROP : KEEP;
    bool are_atomics = then->is_atomic && now->is_atomic;
    bool conflicts =
        (writes || earlier.writes) && !(are_atomics && distance <= sv_min(then->reach, now->reach));
    if (!conflicts && !is_alike) return KEEP;
    bool is_ordered =
        !self->is_late && happens_before(self, then, earlier.invocation - 1, distance, lane);
    bool is_shared = is_ordered && !then->is_private && !now->is_private;
    if (conflicts && !(is_shared && (!earlier.writes || reaches_directly(self, then, distance) ||
                                     is_seen_indirectly(self, layer, slot, lane))))
        report(self, earlier, is_ordered, lane);
    if (overwrites) return DROP;
    if (!is_alike) return KEEP;
    return is_shared && (!are_atomics || distance <= now->reach) ? DROP : ALIKE;
}

/* The touches of a word, as a new one joins them. */
typedef struct {
    sv_layer **end; /* where the next one goes */
    sv_layer
        *spare; /* holds the alike one that adds least: the last of this workgroup, or of all */
    bool is_spare_near, is_contested;
    uint32_t alike, alike_now;
} survivors;

SV_INLINE void note_alike(const check *self, survivors *kept, sv_touch earlier, size_t lane) {
    bool is_near = distance_to(self, earlier, lane) <= SV_TO_WORKGROUP;
    if (is_near || !kept->is_spare_near) {
        kept->spare = *kept->end;
        kept->is_spare_near = is_near;
    }
    kept->alike++;
    kept->alike_now += self->moments[earlier.moment].time == self->now->time;
}

SV_INLINE survivors sift(const check *self, size_t word, uint32_t bytes, size_t lane) {
    survivors kept = {.end = &self->past->pages[word / SV_PAGE_WORDS]};
    size_t slot = word % SV_PAGE_WORDS;
    for (sv_layer *layer = *kept.end; layer && layer->touches[slot].invocation;
         layer = layer->next) {
        sv_touch earlier = layer->touches[slot];
        verdict fate = earlier.bytes & bytes ? compare(self, layer, slot, lane) : KEEP;
        layer->touches[slot].invocation = 0;
        if (fate == DROP && earlier.writes) {
            const sv_moment *then = &self->moments[earlier.moment];
            kept.is_contested |= then == self->now;
            if (then->is_atomic && !self->now->is_atomic)
                sv_end_sequence(self->batch,
                                self->first_byte + word * 4 + sv_lowest_bit(earlier.bytes));
        }
        if (fate == DROP) earlier.bytes = (uint32_t)earlier.bytes & ~bytes & 0xF;
        if (earlier.bytes == 0) continue;
        if (fate == ALIKE && earlier.bytes == bytes) note_alike(self, &kept, earlier, lane);
        (*kept.end)->touches[slot] = earlier;
        kept.end = &(*kept.end)->next;
    }
    return kept;
}

/* Adds one if there is none. False if the run has ended. */
SV_INLINE bool has_layer(const check *self, sv_layer **layer) {
    if (*layer == NULL) *layer = sv_new_layer(self->batch);
    return *layer != NULL;
}

static bool has_room(const check *self, const survivors *kept) {
    sv_histories *all = self->batch->machine->histories;
    if (kept->alike < FEWEST_ALIKE) return true;
    if (self->orders->is_coarse || kept->alike >= MOST_ALIKE) return false;
    return *kept->end != NULL || all->extra_touches++ < MAX_EXTRA_TOUCHES;
}

SV_NOINLINE void add_touch(const check *self, size_t word, sv_touch touch, size_t lane) {
    survivors kept = sift(self, word, touch.bytes, lane);
    size_t slot = word % SV_PAGE_WORDS;
    if (kept.is_contested && !self->is_late)

        touch.is_redundant = sv_stores_same_value(self->batch, &self->access, lane, true);
    if (self->past->settled != NULL)
        self->past->settled[word] = kept.alike_now > 0 && touch.bytes == 0xF ? self->settling : 0;
    if (!has_room(self, &kept)) {
        for (; &kept.spare->next != kept.end; kept.spare = kept.spare->next)
            kept.spare->touches[slot] = kept.spare->next->touches[slot];
        kept.spare->touches[slot] = touch;
    } else if (has_layer(self, kept.end)) {
        (*kept.end)->touches[slot] = touch;
    }
}

static void add_touches(const check *self, size_t place, sv_touch touch, size_t lane) {
    touch.invocation = self->batch->invocations[lane] + 1;
    touch.writes = self->access.writes;
    for (size_t end = place + self->access.size; place < end; place = (place | 3) + 1) {
        uint32_t count = end - place < 4 ? (uint32_t)(end - place) : 4;
        touch.bytes = ((1u << count) - 1) << place % 4 & 0xF;
        add_touch(self, place / 4, touch, lane);
    }
}

static void check_lane(const check *self, sv_touch touch, size_t lane) {
    const sv_access *access = &self->access;
    touch.is_redundant = sv_stores_same_value(self->batch, access, lane, false);
    add_touches(self, (size_t)(access->bytes - self->first_byte) + sv_place_of(access, lane), touch,
                lane);
}

/* Plain accesses to one word each. Most find it untouched, or touched only by themselves. */
typedef struct {
    const uint32_t *values; /* of a store */
    size_t start;           /* in the history's memory */
    bool replaces_mine;     /* nothing that the same invocation did before need be kept */
    sv_touch touches[2];    /* by whether it is redundant */
} word_check;

SV_INLINE sv_touch touch_of(const check *self, const word_check *words, size_t word, size_t lane) {
    bool is_redundant = words->values != NULL &&
                        words->values[lane] == sv_load(self->first_byte, word) &&
                        sv_holds_value(self->batch, &self->access, lane);
    sv_touch touch = words->touches[is_redundant];
    touch.invocation = self->batch->invocations[lane] + 1;
    return touch;
}

/* False unless a unit of lanes has words in a row, on one page, that no one else has touched. */
SV_INLINE bool claims_unit(const check *self, const word_check *words, size_t first) {
    const uint32_t *places = self->access.places + first, *inside = self->access.inside + first;
    const uint32_t *real = self->batch->real + first,
                   *invocations = self->batch->invocations + first;
    size_t place = words->start + places[0], word = place / 4;
    uint32_t faults = place % 4 != 0 || word % SV_PAGE_WORDS + SV_LANE_UNIT > SV_PAGE_WORDS;
    for (uint32_t at = 0; at < SV_LANE_UNIT; at++)
        faults |= ~(inside[at] & real[at]) | (places[at] ^ (places[0] + 4 * at));
    SV_TRY(faults == 0);
    sv_layer **page = &self->past->pages[word / SV_PAGE_WORDS];
    SV_TRY(has_layer(self, page));
    sv_touch *touches = &(*page)->touches[word % SV_PAGE_WORDS];
    uint32_t replaces = 0u - (words->replaces_mine && (*page)->next == NULL);
    for (size_t at = 0; at < SV_LANE_UNIT; at++)
        faults |= sv_min(touches[at].invocation,
                         touches[at].invocation ^ ((invocations[at] + 1) & replaces));
    SV_TRY(faults == 0);
    for (size_t at = 0; at < SV_LANE_UNIT; at++)
        touches[at] = touch_of(self, words, word + at, first + at);
    return true;
}

static void check_word(const check *self, const word_check *words, size_t lane) {
    size_t place = words->start + self->access.places[lane], word = place / 4;
    if (place % 4 != 0) {
        check_lane(self, words->touches[false], lane);
        return;
    }
    if (self->settling && self->past->settled && self->past->settled[word] == self->settling)
        return;
    sv_layer *layer = self->past->pages[word / SV_PAGE_WORDS];
    sv_touch touch = touch_of(self, words, word, lane);
    sv_touch *earlier = layer ? &layer->touches[word % SV_PAGE_WORDS] : NULL;
    if (earlier != NULL &&
        (earlier->invocation == 0 ||
         (earlier->invocation == touch.invocation && words->replaces_mine && layer->next == NULL)))
        *earlier = touch;
    else add_touch(self, word, touch, lane);
}

static void check_words(const check *self, sv_touch touch) {
    sv_batch *batch = self->batch;
    const sv_access *access = &self->access;
    touch.writes = access->writes;
    touch.bytes = 0xF;
    word_check words = {.values = access->writes ? sv_operand(batch, SV_VALUE) : NULL,
                        .start = (size_t)(access->bytes - self->first_byte) + access->start,
                        .replaces_mine =
                            access->writes && !self->orders->has_relays &&
                            (self->now->is_private || !batch->program->has_vulkan_model),
                        .touches = {touch, touch}};
    words.touches[true].is_redundant = true;
    for (size_t first = batch->first; first < batch->end; first += SV_LANE_UNIT) {
        if (claims_unit(self, &words, first)) continue;
        for (size_t lane = first; lane < first + SV_LANE_UNIT; lane++)
            if (sv_is_observed(batch, access, lane)) check_word(self, &words, lane);
    }
}

/* It runs after the transfer, whose results tell which comparisons failed. */
static void check_atomics(check *how, sv_touch touch) {
    sv_batch *self = how->batch;
    const sv_step *step = self->step;
    SV_EACH_LANE(lane) {
        if (!sv_is_observed(self, &how->access, lane)) continue;
        uint64_t old = sv_word_at(self, self->results[0], lane) |
                       (uint64_t)sv_word_at(self, self->results[1], lane) << 32;
        bool is_unequal = step->atomic.action == SV_ATOMIC_COMPARE_EXCHANGE &&
                          old != sv_pair_at(self, SV_COMPARATOR, lane);
        sv_semantics semantics = is_unequal ? step->sharing.if_unequal : step->sharing.semantics;
        const uint8_t *address = how->access.bytes + sv_place_of(&how->access, lane);
        how->access.writes = step->atomic.action != SV_ATOMIC_LOAD && !is_unequal;
        if (how->access.reads) sv_receive(self, lane, address, semantics);
        else sv_end_sequence(self, address);
        check_lane(how, touch, lane);
        if (how->access.writes && how->orders->has_relays) sv_send(self, lane, address, semantics);
    }
}

/* Gives the touch that its lanes make. False if the run has ended. */
static bool begin_check(check *how, uint32_t step, uint32_t time, sv_touch *touch) {
    sv_batch *self = how->batch;
    const sv_region *region = how->access.region;
    how->orders = self->order->all;
    how->past = sv_history_of(self, region);
    how->first_byte = region->kind == SV_REGION_WORKGROUP
                          ? self->workgroup_memory
                          : sv_allocation_of(self->job, region)->start;
    how->now = sv_moment_of(self, step, time);
    SV_TRY(how->past != NULL && how->now != NULL);
    how->moments = sv_moments(self);
    *touch = (sv_touch){.moment = (uint32_t)(how->now - how->moments) & 0x3FFFFFFu};
    return true;
}

static void turn_log_into_history(sv_batch *self, const sv_region *region) {
    sv_screen *screen = self->screen;
    screen->is_off = true;
    for (uint32_t at = 0; at < SV_ROW_COUNT(sv_logged_access, &screen->accesses); at++) {
        sv_logged_access logged = SV_ROWS(sv_logged_access, &screen->accesses)[at];
        const uint32_t *places = sv_items(&screen->places) + (size_t)at * self->lanes;
        check how = {.batch = self,
                     .access = {.region = region, .size = logged.size, .writes = logged.writes},
                     .is_late = true};
        sv_touch touch;
        if (!begin_check(&how, logged.step, logged.time, &touch)) return;
        for (size_t lane = logged.first; lane < logged.end; lane++) {
            if (places[lane] == SV_NONE) continue;
            touch.is_redundant = (places[lane] & SV_PLACE_IS_REDUNDANT) != 0;
            add_touches(&how, places[lane] & ~SV_PLACE_IS_REDUNDANT, touch, lane);
        }
    }
}

static void check_access(sv_batch *self, const sv_access *access) {
    check how = {.batch = self, .access = *access};
    sv_touch touch;
    if (!begin_check(&how, sv_step_index(self), self->order->time, &touch)) return;
    if (how.orders->is_coarse && !access->writes && !how.now->is_atomic)
        how.settling = how.now->time << 3 | (uint32_t)how.now->reach << 1 | how.now->is_private;

    if (how.now->is_atomic) check_atomics(&how, touch);
    else if (access->size == 4 && self->step->kind != SV_STEP_WRITE_TEXEL) check_words(&how, touch);
    else SV_EACH_LANE(lane) if (sv_is_observed(self, access, lane)) check_lane(&how, touch, lane);
}

void sv_check_races(sv_batch *self, const sv_access *access) {
    bool is_workgroup = access->region->kind == SV_REGION_WORKGROUP;
    sv_semantics semantics = self->step->sharing.semantics;
    if (!sv_is_shared(self->job, access->region)) return;
    sv_mark_suspects(self, access, self->order->time);
    if (is_workgroup && self->screen != NULL) {
        if (sv_passes_screen(self, access)) return;
        if (!self->screen->is_off) turn_log_into_history(self, access->region);
    }
    bool synchronizes = self->step->kind == SV_STEP_ATOMIC &&
                        (self->order->all->has_relays || semantics.classes != 0);
    if (synchronizes) sv_begin_synchronizing(self);
    check_access(self, access);
    if (synchronizes) sv_end_synchronizing(self);
}
