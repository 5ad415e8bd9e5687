/* Inputs and outputs: the host's memory that has a row for each invocation. */
#include "shadows.h"

/* Where the step's bytes are in the first row, or NULL if rows are too short for them. */
static uint8_t *first_row(const sv_batch *self, const sv_host_memory *memory) {
    sv_span span = self->step->access;
    bool fits = memory->slot.has_rows && (uint64_t)span.offset + span.size <= memory->size;
    return fits ? memory->data + span.offset : NULL;
}

void sv_run_input(sv_batch *self) {
    const sv_host_memory *memory = sv_region_at(self->job, sv_uniform(self, 0))->host;
    const uint8_t *data = first_row(self, memory);
    const uint32_t *rows = self->invocations;
    size_t row_size = memory->size, size = self->step->access.size;
    uint32_t *low = sv_result(self, 0);
    if (size > 4) (void)sv_result(self, 1);
    if (data != NULL && size == 4) {
        SV_EACH_LANE(lane) low[lane] = sv_load(data + rows[lane] * row_size, 0);
        return;
    }
    SV_EACH_LANE(lane) {
        uint64_t bits = 0;
        if (data != NULL) memcpy(&bits, data + rows[lane] * row_size, size);
        sv_put_pair(self, lane, bits);
    }
}

void sv_run_output(sv_batch *self) {
    const sv_host_memory *memory = sv_region_at(self->job, sv_uniform(self, 0))->host;
    uint8_t *data = first_row(self, memory);
    const uint32_t *rows = self->invocations, *low = sv_operand(self, 1);
    const uint32_t *active = self->active, *real = self->real;
    size_t row_size = memory->size, size = self->step->access.size;
    sv_require_defined(self, 1, 3, "an output");
    if (data == NULL || !memory->slot.is_written) return;
    if (size == 4) {
        SV_EACH_LANE(lane)
        if (active[lane] & real[lane]) sv_store(data + rows[lane] * row_size, 0, low[lane]);
        return;
    }
    SV_EACH_LANE(lane) {
        uint64_t bits = sv_pair_at(self, 1, lane);
        if (sv_is_real(self, lane)) memcpy(data + rows[lane] * row_size, &bits, size);
    }
}
