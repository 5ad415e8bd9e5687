/* Inputs and outputs: the host's memory that has a row for each invocation. */
#include "shadows.h"

#include <math.h>

/* Where the step's bytes are in the first row, or NULL if rows are too short for them. */
static uint8_t *first_row(const sv_host_memory *memory, sv_span span) {
    return sv_fits_row(memory, span) ? memory->data + span.offset : NULL;
}

static uint64_t bits_at(const uint8_t *bytes, size_t size) {
    uint64_t bits = 0;
    memcpy(&bits, bytes, size);
    return bits;
}

/* At an odd width or height, helpers lie past the last column or row, and have read its values.
 * This carries them on by the slope of the last two. */
static void extrapolate(sv_batch *self, const uint8_t *data, size_t row_size) {
    const uint32_t *counts = self->job->counts, size = self->step->input.span.size;
    const sv_float_format *format = sv_find_float_format(size * 8, SV_NONE);
    SV_EACH_LANE(lane) {
        if (!self->active[lane] || self->real[lane]) continue;
        const uint8_t *edge = data + self->rows[lane] * row_size;
        double nearest = sv_float_value(format, bits_at(edge, size)), value = nearest;
        for (size_t axis = 0; axis < 2; axis++) {
            if (self->local_ids[axis][lane] < counts[axis] || counts[axis] < 2) continue;
            const uint8_t *inner = edge - (axis == 0 ? 1 : counts[0]) * row_size;
            value += nearest - sv_float_value(format, bits_at(inner, size));
        }
        if (isfinite(value)) sv_put_pair(self, lane, sv_round_to(format, value));
    }
}

void sv_run_input(sv_batch *self) {
    const sv_host_memory *memory = sv_region_at(self->job, sv_uniform(self, 0))->host;
    const uint8_t *data = first_row(memory, self->step->input.span);
    const uint32_t *rows = self->rows;
    size_t row_size = memory->size, size = self->step->input.span.size;
    uint32_t *low = sv_result(self, 0);
    if (size > 4) (void)sv_result(self, 1);
    if (data != NULL && size == 4) {
        SV_EACH_LANE(lane) low[lane] = sv_load(data + rows[lane] * row_size, 0);
    } else {
        SV_EACH_LANE(lane)
        sv_put_pair(self, lane, data ? bits_at(data + rows[lane] * row_size, size) : 0);
    }
    if (data != NULL && self->has_helpers && self->step->input.is_smooth)
        extrapolate(self, data, row_size);
}

static void carry_marks(sv_batch *self, const sv_host_memory *memory) {
    if (!sv_has_shadow(self, 1) && !sv_has_shadow(self, 2)) return;
    const uint32_t *low = sv_operand_shadow(self, 1), *high = sv_operand_shadow(self, 2);
    SV_EACH_LANE(lane) {
        if (!sv_is_real(self, lane) || (low[lane] | high[lane]) == 0) continue;
        sv_carried carried = sv_carry(self, sv_max(low[lane], high[lane]), lane);
        memcpy(memory->carried + (size_t)self->rows[lane] * memory->size +
                   self->step->access.offset,
               &carried, sizeof carried);
    }
}

static void note_defined(const sv_batch *self, const sv_host_memory *memory) {
    const sv_span span = self->step->access;
    SV_EACH_LANE(lane)
    if (sv_is_real(self, lane))
        sv_note_defined(self, 1, lane,
                        memory->written + (size_t)self->rows[lane] * memory->size + span.offset,
                        span.size);
}

void sv_run_output(sv_batch *self) {
    const sv_host_memory *memory = sv_region_at(self->job, sv_uniform(self, 0))->host;
    uint8_t *data = first_row(memory, self->step->access);
    const uint32_t *rows = self->rows, *low = sv_operand(self, 1);

    size_t row_size = memory->size, size = self->step->access.size;
    if (data != NULL && memory->carried != NULL && size >= sizeof(sv_carried))
        carry_marks(self, memory);
    else
        for (uint32_t which = 1; which < 3; which++)
            sv_require_storable(self, which, self->active, "an output");
    if (data == NULL || !memory->slot.is_written) return;
    if (memory->written != NULL) note_defined(self, memory);
    if (size == 4) {
        const uint32_t *lanes = self->places;
        for (size_t at = 0, count = sv_list_lanes(self, self->real); at < count; at++)
            sv_store(data + rows[lanes[at]] * row_size, 0, low[lanes[at]]);
        return;
    }
    SV_EACH_LANE(lane) {
        uint64_t bits = sv_pair_at(self, 1, lane);
        if (sv_is_real(self, lane)) memcpy(data + rows[lane] * row_size, &bits, size);
    }
}
