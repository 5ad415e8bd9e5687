/* In a loop that only computes, a lane's place doesn't matter. So once many lanes have left it, the
 * others trade places with those, and steps stop short. The trades are undone as soon as a step
 * asks for the mask of active lanes, which all do that care who is where, or that touch a shadow.
 */
#include "state.h"

/* Trading a lane in one register takes about as long as this much work. */
enum { WORK_OF_A_TRADE = 32 };

static bool has_bit(const uint64_t *bits, uint32_t lane) {
    return bits[lane / 64] >> lane % 64 & 1;
}

static void trade_bits(uint64_t *bits, sv_trade trade) {
    uint64_t differs = has_bit(bits, trade.low) != has_bit(bits, trade.high);
    bits[trade.low / 64] ^= differs << trade.low % 64;
    bits[trade.high / 64] ^= differs << trade.high % 64;
}

static void trade_words(uint32_t *lanes, const sv_trade *trades, const sv_trade *end) {
    for (; trades < end; trades++) {
        uint32_t word = lanes[trades->low];
        lanes[trades->low] = lanes[trades->high];
        lanes[trades->high] = word;
    }
}

/* No lane is in two of these trades, so doing them again undoes them. */
static void trade_lanes(sv_batch *self, const sv_trade *trades, const sv_trade *end) {
    for (uint32_t index = 0; index < self->program->register_count; index++)
        if (!(self->states[index] & SV_IS_UNIFORM))
            trade_words(sv_lanes_of(self, index), trades, end);
    if (self->job->costs != NULL) trade_words(self->costs, trades, end);
    for (; trades < end; trades++) {
        trade_bits(self->active_bits, *trades);
        for (const uint32_t *block = self->next_block; *block != SV_NONE; block--)
            trade_bits(sv_parked_at(self, *block), *trades);
    }
}

/* The first active lane from one on, or the first idle one. There must be such a lane. */
static uint32_t next_lane(const sv_batch *self, uint32_t lane, bool is_active) {
    for (;; lane += 32 - lane % 32) {
        uint32_t bits = (uint32_t)(self->active_bits[lane / 64] >> (lane & 32));
        bits = (is_active ? bits : ~bits) >> lane % 32;
        if (bits != 0) return lane + sv_lowest_bit(bits);
    }
}

void sv_compact(sv_batch *self, uint32_t header) {
    /* Only a loop that has gone on for a while is likely to go on long enough. */
    if (header != self->thinning_loop) self->spent_when_settled = self->machine->spent;
    self->thinning_loop = header;
    uint32_t count = self->active_count, wasted = self->end - self->first - count;
    uint64_t cost = (uint64_t)count * self->program->register_count * WORK_OF_A_TRADE / 2;
    if (wasted < sv_max(count / 2, 2 * SV_LANE_UNIT) || self->has_helpers ||
        self->machine->spent - self->spent_when_settled < cost)
        return;
    sv_buffer *rows = &self->trades;
    if (!sv_reserve(rows, ((size_t)count + 1) * sizeof(sv_trade))) return; /* it only saves time */
    sv_trade *first = SV_ROWS(sv_trade, rows) + SV_ROW_COUNT(sv_trade, rows), *end = first;
    for (uint32_t low = 0, high = count; (low = next_lane(self, low, false)) < count; end++) {
        high = next_lane(self, high, true);
        *end = (sv_trade){.low = (uint16_t)low++, .high = (uint16_t)high++};
    }
    trade_lanes(self, first, end);
    *end = (sv_trade){.count = (uint32_t)(end - first)};
    rows->size += (end->count + (size_t)1) * sizeof(sv_trade);
    self->spent_when_settled = self->machine->spent;
    sv_follow_bits(self);
}

void sv_undo_compaction(sv_batch *self) {
    const sv_trade *first = SV_ROWS(sv_trade, &self->trades);
    for (const sv_trade *end = first + SV_ROW_COUNT(sv_trade, &self->trades); end > first;
         end -= end->count) {
        end--;
        trade_lanes(self, end - end->count, end);
    }
    self->trades.size = 0;
    sv_follow_bits(self);
}
