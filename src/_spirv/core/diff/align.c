/* Small stretches get their longest common subsequence. Larger ones are first cut down at anchors,
 * as in patience diff: the longest ordered run of keys that both sides have equally often. */
#include "align.h"

#include <stdlib.h>

#define MAX_EXACT_LENGTH 200u
#define ROUNDS 8u

typedef struct {
    const uint64_t *a, *b;
    sv_buffer *gaps;
} aligner;

static void add_gap(aligner *self, sv_gap gap) {
    if (gap.a_start < gap.a_end || gap.b_start < gap.b_end) sv_append(self->gaps, &gap, sizeof gap);
}

static void align_exactly(aligner *self, sv_gap gap) {
    const uint64_t *a = self->a + gap.a_start, *b = self->b + gap.b_start;
    size_t rows = gap.a_end - gap.a_start, columns = gap.b_end - gap.b_start, width = columns + 1;
    uint8_t *common =
        calloc(rows + 1, width); /* the length for the rests from each pair of places */
    self->gaps->failed |= common == NULL;
    if (common == NULL) return;
    for (size_t i = rows; i-- > 0;)
        for (size_t j = columns; j-- > 0;)
            common[i * width + j] = (uint8_t)(a[i] == b[j] ? common[(i + 1) * width + j + 1] + 1u
                                                           : sv_max(common[(i + 1) * width + j],
                                                                    common[i * width + j + 1]));
    sv_gap open = gap;
    for (size_t i = 0, j = 0; i < rows && j < columns;) {
        if (a[i] == b[j]) {
            add_gap(self, (sv_gap){open.a_start, gap.a_start + (uint32_t)i, open.b_start,
                                   gap.b_start + (uint32_t)j});
            open.a_start = gap.a_start + (uint32_t)++i;
            open.b_start = gap.b_start + (uint32_t)++j;
        } else if (common[(i + 1) * width + j] >= common[i * width + j + 1]) {
            i++;
        } else {
            j++;
        }
    }
    add_gap(self, open);
    free(common);
}

typedef struct {
    uint64_t key;
    uint32_t is_in_b, place;
} occurrence;

static int compare_occurrences(const void *left, const void *right) {
    const occurrence *a = left, *b = right;
    if (a->key != b->key) return a->key < b->key ? -1 : 1;
    if (a->is_in_b != b->is_in_b) return a->is_in_b ? 1 : -1;
    return (a->place > b->place) - (a->place < b->place);
}

typedef enum { UNIQUE, BALANCED, SHARED, STRICTNESSES } strictness;

/* Pairs each key's nth place in `a` with its nth in `b`, + 1. False if no key qualifies. */
static bool pair_keys(const occurrence *sorted, size_t count, strictness wanted,
                      uint32_t *partners) {
    bool any = false;
    for (size_t first = 0, end = 0; first < count; first = end) {
        size_t in_a = 0;
        for (; end < count && sorted[end].key == sorted[first].key; end++)
            in_a += !sorted[end].is_in_b;
        size_t in_b = end - first - in_a;
        if ((wanted != SHARED && in_a != in_b) || (wanted == UNIQUE && in_a != 1)) continue;
        for (size_t at = 0; at < in_a && at < in_b; at++, any = true)
            partners[sorted[first + at].place] = sorted[first + in_a + at].place + 1;
    }
    return any;
}

/* Keeps the longest run of partners that rise. `scratch` has room for twice as many. */
static void keep_rising(uint32_t *partners, uint32_t count, uint32_t *scratch) {
    uint32_t *tails = scratch, *before = scratch + count, length = 0;
    for (uint32_t at = 0; at < count; at++) {
        uint32_t low = 0, high = length;
        if (partners[at] == 0) continue;
        while (low < high) {
            uint32_t middle = low + (high - low) / 2;
            if (partners[tails[middle]] < partners[at]) low = middle + 1;
            else high = middle;
        }
        before[at] = low ? tails[low - 1] : SV_NONE;
        tails[low] = at;
        length += low == length;
    }
    for (uint32_t at = count, kept = length ? tails[length - 1] : SV_NONE; at-- > 0;) {
        if (at == kept) kept = before[at];
        else partners[at] = 0;
    }
}

/* For each place of `a` in the gap, its anchor's place in `b` + 1, or zero. NULL for no memory. */
static uint32_t *find_anchors(const aligner *self, sv_gap gap) {
    uint32_t a_count = gap.a_end - gap.a_start, b_count = gap.b_end - gap.b_start;
    size_t count = (size_t)a_count + b_count;
    occurrence *sorted = calloc(count, sizeof *sorted);
    uint32_t *partners = sorted ? calloc((size_t)a_count * 3, sizeof *partners) : NULL;
    if (partners != NULL) {
        for (uint32_t at = 0; at < a_count; at++)
            sorted[at] = (occurrence){self->a[gap.a_start + at], false, at};
        for (uint32_t at = 0; at < b_count; at++)
            sorted[a_count + at] = (occurrence){self->b[gap.b_start + at], true, at};
        qsort(sorted, count, sizeof *sorted, compare_occurrences);
        for (strictness wanted = UNIQUE;
             wanted < STRICTNESSES && !pair_keys(sorted, count, wanted, partners);)
            wanted++;
        keep_rising(partners, a_count, partners + a_count);
    }
    free(sorted);
    return partners;
}

/* NOLINTNEXTLINE(misc-no-recursion): the rounds bound the depth. */
static void split(aligner *self, sv_gap gap, uint32_t rounds) {
    while (gap.a_start < gap.a_end && gap.b_start < gap.b_end &&
           self->a[gap.a_start] == self->b[gap.b_start])
        gap.a_start++, gap.b_start++;
    while (gap.a_start < gap.a_end && gap.b_start < gap.b_end &&
           self->a[gap.a_end - 1] == self->b[gap.b_end - 1])
        gap.a_end--, gap.b_end--;
    if (gap.a_start == gap.a_end || gap.b_start == gap.b_end || rounds == 0) {
        add_gap(self, gap);
        return;
    }
    if (sv_max(gap.a_end - gap.a_start, gap.b_end - gap.b_start) <= MAX_EXACT_LENGTH) {
        align_exactly(self, gap);
        return;
    }
    uint32_t *partners = find_anchors(self, gap);
    self->gaps->failed |= partners == NULL;
    sv_gap rest = gap;
    for (uint32_t at = 0; partners != NULL && at < gap.a_end - gap.a_start; at++) {
        if (partners[at] == 0) continue;
        split(
            self,
            (sv_gap){rest.a_start, gap.a_start + at, rest.b_start, gap.b_start + partners[at] - 1},
            rounds - 1);
        rest.a_start = gap.a_start + at + 1;
        rest.b_start = gap.b_start + partners[at];
    }
    free(partners);
    split(self, rest, rest.a_start == gap.a_start ? 0 : rounds - 1);
}

void sv_align(const uint64_t *a, const uint64_t *b, sv_gap within, sv_buffer *gaps) {
    split(&(aligner){a, b, gaps}, within, ROUNDS);
}
