#include "screen.h"

#include "core/execute/ordering/order.h"

/* A stamp leaves room for a lane, and for a mark that stands for several. */
enum { STAMP_STEP = 4 * SV_MAX_WORKGROUP_SIZE, SEVERAL_LANES = STAMP_STEP - 1 };
#define MAX_LOG_BYTES ((size_t)1 << 20)

static bool is_screenable(const sv_batch *self, const sv_step *step) {
    bool is_access = step->kind == SV_STEP_LOAD || step->kind == SV_STEP_STORE;
    if (step->sharing.memory != SV_WORKGROUP_MEMORY || (!is_access && step->kind != SV_STEP_ATOMIC))
        return true;
    /* A release sequence needs the history to see the store that ends it. */
    return !step->sharing.is_private && step->sharing.reach >= SV_TO_WORKGROUP &&
           (is_access || !self->order->all->has_relays);
}

sv_screen *sv_screen_new(sv_batch *self) {
    const sv_program *program = self->program;
    size_t granules =
        (size_t)self->job->groups_in_batch * program->workgroup_memory_size / program->granule;
    if (granules == 0) return NULL;
    for (uint32_t at = 0; at < SV_ROW_COUNT(sv_step, &program->steps); at++)
        if (!is_screenable(self, sv_step_at(self, at))) return NULL;
    sv_screen *screen = calloc(1, sizeof *screen);
    uint32_t *writers = calloc(granules, 2 * sizeof *writers);
    if (screen != NULL && writers != NULL) {
        *screen =
            (sv_screen){.writers = writers, .readers = writers + granules, .granules = granules};
        return screen;
    }
    free(screen);
    free(writers);
    sv_fail_machine(self->machine);
    return NULL;
}

void sv_screen_free(sv_screen *screen) {
    if (screen == NULL) return;
    sv_buffer_free(&screen->accesses);
    sv_buffer_free(&screen->places);
    free(screen->writers);
    free(screen);
}

void sv_reset_screen(sv_screen *screen) {
    screen->accesses.size = screen->places.size = screen->marked = screen->last_time = 0;
    screen->has_plain_writes = screen->has_plain_reads = screen->has_atomic_writes = false;
    screen->is_off = false;
    screen->stamp += STAMP_STEP;
    if (screen->stamp != 0) return;
    memset(screen->writers, 0, screen->granules * 2 * sizeof *screen->writers);
    screen->stamp = STAMP_STEP;
}

/* The lanes that take part in an access, once for each of its granules. */
#define EACH_PART(part, lane, logged, places)                                                      \
    for (uint32_t part = 0; (part) < (logged).size; (part) += 1u << shift)                         \
        for (uint32_t lane = (logged).first; (lane) < (logged).end; (lane)++)                      \
            if ((places)[lane] != SV_NONE)

static bool is_others(uint32_t mark, uint32_t stamp, uint32_t lane) {
    return mark >= stamp && mark != stamp + lane;
}

static void mark_readers(const sv_batch *self, sv_screen *screen, uint32_t shift) {
    uint32_t stamp = screen->stamp, *readers = screen->readers;
    for (; screen->marked < SV_ROW_COUNT(sv_logged_access, &screen->accesses); screen->marked++) {
        sv_logged_access logged = SV_ROWS(sv_logged_access, &screen->accesses)[screen->marked];
        const uint32_t *places = sv_items(&screen->places) + (size_t)screen->marked * self->lanes;
        EACH_PART(part, lane, logged, places) {
            uint32_t *reader = &readers[(places[lane] + part) >> shift];
            *reader = stamp + (is_others(*reader, stamp, lane) ? SEVERAL_LANES : lane);
        }
    }
}

static bool meets_no_writer(const sv_screen *screen, sv_logged_access logged,
                            const uint32_t *places, uint32_t shift) {
    bool meets = false;
    EACH_PART(part, lane, logged, places)
    meets |= is_others(screen->writers[(places[lane] + part) >> shift], screen->stamp, lane);
    return !meets;
}

static bool claims_all(sv_screen *screen, sv_logged_access logged, const uint32_t *places,
                       uint32_t shift) {
    uint32_t stamp = screen->stamp, *writers = screen->writers;
    const uint32_t *readers = screen->readers;
    bool meets = false;
    EACH_PART(part, lane, logged, places) {
        uint32_t granule = (places[lane] + part) >> shift;
        meets |=
            is_others(writers[granule], stamp, lane) || is_others(readers[granule], stamp, lane);
        writers[granule] = stamp + lane;
    }
    return !meets;
}

/* It only matters to which rule a later race breaks. */
static void mark_redundant(sv_batch *self, const sv_access *access, uint32_t *places) {
    const uint32_t *lows = sv_operand(self, SV_VALUE);
    SV_EACH_LANE(lane) {
        if (places[lane] == SV_NONE || access->bytes[places[lane]] != (uint8_t)lows[lane]) continue;
        uint64_t value = sv_pair_at(self, SV_VALUE, lane);
        bool is_same = access->size == 4
                           ? sv_load(access->bytes + places[lane], 0) == lows[lane]
                           : !memcmp(access->bytes + places[lane], &value, access->size);
        if (is_same && sv_holds_value(self, access, lane)) places[lane] |= SV_PLACE_IS_REDUNDANT;
    }
}

bool sv_passes_screen(sv_batch *self, const sv_access *access) {
    sv_screen *screen = self->screen;
    const sv_step *step = self->step;
    size_t row_size = self->lanes * sizeof(uint32_t);
    uint32_t shift = sv_lowest_bit(self->program->granule);
    bool is_atomic = step->kind == SV_STEP_ATOMIC, overwrites = access->writes && !is_atomic;
    screen->last_time = self->order->time;
    screen->has_plain_reads |= !access->writes && !is_atomic;
    screen->has_atomic_writes |= access->writes && is_atomic;
    SV_TRY(!screen->is_off && !(screen->has_plain_reads && screen->has_atomic_writes));
    SV_TRY(!is_atomic || step->atomic.action != SV_ATOMIC_COMPARE_EXCHANGE);
    SV_TRY(screen->places.size < MAX_LOG_BYTES && sv_reserve(&screen->places, row_size) &&
           sv_reserve(&screen->accesses, sizeof(sv_logged_access)));
    uint32_t *places = sv_items(&screen->places) + sv_length(&screen->places);
    sv_logged_access logged = {sv_step_index(self), self->order->time, access->size,
                               self->first,         self->end,         access->writes};
    sv_spread spread = sv_spread_of(self, access, 0);
    self->loops->list_places(places + self->first, &spread, (uint32_t)access->start);
    if (overwrites) {
        mark_readers(self, screen, shift);
        SV_TRY(claims_all(screen, logged, places, shift));
        mark_redundant(self, access, places);
        screen->has_plain_writes = true;
        screen->marked++;
    } else if (screen->has_plain_writes) {
        SV_TRY(meets_no_writer(screen, logged, places, shift));
    }
    screen->places.size += row_size;
    sv_append(&screen->accesses, &logged, sizeof logged);
    return true;
}
