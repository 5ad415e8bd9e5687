#include "clocks.h"

enum { DIGIT_BITS = 4, WIDTH = 1 << DIGIT_BITS };

/* At the height zero it holds times, and above that nodes. */
typedef struct {
    uint32_t parts[WIDTH];
} node;

static const node *node_at(const sv_clocks *clocks, uint32_t index) {
    return &SV_ROWS(node, &clocks->nodes)[index];
}

static uint32_t add_node(sv_clocks *clocks, const node *added) {
    sv_append(&clocks->nodes, added, sizeof *added);
    return clocks->nodes.failed ? 0 : SV_ROW_COUNT(node, &clocks->nodes) - 1;
}

static uint32_t digit(uint64_t key, uint32_t height) {
    return key >> height * DIGIT_BITS % 64 & (WIDTH - 1);
}

static void start(sv_clocks *clocks, uint32_t height) {
    *clocks = (sv_clocks){.height = height};
    add_node(clocks, &(node){{0}});
}

void sv_clocks_init(sv_clocks *clocks, uint64_t key_count) {
    uint32_t height = 0;
    while (key_count >> (height + 1) * DIGIT_BITS != 0) height++;
    start(clocks, height);
}

uint32_t sv_clock_time(const sv_clocks *clocks, sv_clock clock, uint64_t key) {
    for (uint32_t height = clocks->height + 1; clock != 0 && height-- > 0;)
        clock = node_at(clocks, clock)->parts[digit(key, height)];
    return clock;
}

/* NOLINTNEXTLINE(misc-no-recursion): a key has few digits. */
static uint32_t with_time(sv_clocks *clocks, uint32_t index, uint32_t height, uint64_t key,
                          uint32_t time) {
    node changed = *node_at(clocks, index);
    uint32_t *part = &changed.parts[digit(key, height)];
    *part = height == 0 ? time : with_time(clocks, *part, height - 1, key, time);
    return add_node(clocks, &changed);
}

sv_clock sv_clock_raise(sv_clocks *clocks, sv_clock clock, uint64_t key, uint32_t time) {
    if (time == 0 || sv_clock_time(clocks, clock, key) >= time) return clock;
    if (clocks->last_raise.before != clock || clocks->last_raise.key != key ||
        clocks->last_raise.time != time) {
        clocks->last_raise.before = clock;
        clocks->last_raise.key = key;
        clocks->last_raise.time = time;
        clocks->last_raise.after = with_time(clocks, clock, clocks->height, key, time);
    }
    return clocks->last_raise.after;
}

/* Of two equal nodes it gives the older, so that clocks come to share them. */
/* NOLINTNEXTLINE(misc-no-recursion): a key has few digits. */
static uint32_t join(sv_clocks *clocks, uint32_t one, uint32_t other, uint32_t height) {
    uint32_t a = sv_min(one, other), b = sv_max(one, other);
    if (a == 0 || a == b) return b;
    size_t slot = sv_mix(a, b) % SV_COUNT(clocks->joins);
    if (clocks->joins[slot].a == a && clocks->joins[slot].b == b) return clocks->joins[slot].joined;
    node left = *node_at(clocks, a), right = *node_at(clocks, b), both;
    for (size_t at = 0; at < WIDTH; at++)
        both.parts[at] = height == 0 || left.parts[at] == right.parts[at]
                             ? sv_max(left.parts[at], right.parts[at])
                             : join(clocks, left.parts[at], right.parts[at], height - 1);
    uint32_t joined = memcmp(&both, &left, sizeof both) == 0    ? a
                      : memcmp(&both, &right, sizeof both) == 0 ? b
                                                                : add_node(clocks, &both);
    clocks->joins[slot].a = a;
    clocks->joins[slot].b = b;
    return clocks->joins[slot].joined = joined;
}

sv_clock sv_clock_join(sv_clocks *clocks, sv_clock a, sv_clock b) {
    return join(clocks, a, b, clocks->height);
}

bool sv_begin_sweep(sv_clock_sweep *sweep, sv_clocks *clocks) {
    *sweep = (sv_clock_sweep){clocks, clocks->nodes, NULL};
    sweep->moved = calloc(SV_ROW_COUNT(node, &clocks->nodes), sizeof *sweep->moved);
    SV_TRY(sweep->moved != NULL);
    start(clocks, clocks->height);
    return true;
}

/* NOLINTNEXTLINE(misc-no-recursion): a key has few digits. */
static uint32_t move_node(sv_clock_sweep *sweep, uint32_t index, uint32_t height) {
    if (index == 0 || sweep->moved[index] != 0) return sweep->moved[index];
    node kept = SV_ROWS(node, &sweep->old_nodes)[index];
    for (size_t at = 0; height > 0 && at < WIDTH; at++)
        kept.parts[at] = move_node(sweep, kept.parts[at], height - 1);
    return sweep->moved[index] = add_node(sweep->clocks, &kept);
}

void sv_keep_clock(sv_clock_sweep *sweep, sv_clock *clock) {
    *clock = move_node(sweep, *clock, sweep->clocks->height);
}

void sv_end_sweep(sv_clock_sweep *sweep) {
    sv_buffer_free(&sweep->old_nodes);
    free(sweep->moved);
}
