/* What follows the shader: the late tests, and blending. Lanes go in order, and so do primitives.
 */
#include "draw.h"

static void swap_traces(sv_machine *machine) {
    sv_drawing *drawing = machine->drawing;
    sv_records records = machine->report.trace;
    uint32_t triangle = machine->report.traced_triangle;
    machine->report.trace = drawing->visible_trace;
    machine->report.traced_triangle = drawing->visible_triangle;
    drawing->visible_trace = records;
    drawing->visible_triangle = triangle;
}

/* An error leaves the trace that was under way, if there is one. */
void sv_finish_trace(sv_machine *machine) {
    if (!machine->has_ended || machine->report.trace.count == 0) swap_traces(machine);
}

static void keep_trace(sv_batch *self) {
    SV_EACH_LANE(lane) {
        if (!sv_is_real(self, lane) || self->rows[lane] != self->job->traced) continue;
        swap_traces(self->machine);
        self->machine->report.trace.words.size = self->machine->report.trace.count = 0;
    }
}

static void test_late(sv_batch *self, const sv_depth_test *test) {
    const float *depths = self->fragments->quads.depths;
    SV_EACH_LANE(lane) {
        if (!sv_is_real(self, lane)) continue;
        float depth = self->program->replaces_depth
                          ? sv_as_float(sv_operand_at(self, SV_TESTED_DEPTH, lane))
                          : depths[lane];
        float *old = &test->depths[self->rows[lane]];
        depth = depth > 0 ? (depth < 1 ? depth : 1) : 0;
        if (!(sv_operand_at(self, SV_TESTED_MASK, lane) & 1) ||
            !sv_passes_depth_test(test, *old, depth))
            self->real[lane] = 0;
        else if (test->writes) *old = depth;
    }
}

void sv_run_test(sv_batch *self) {
    const sv_depth_test *test = &self->machine->drawing->late_test;
    sv_require_defined(self, 0, 2, "an output");
    if (test->writes || test->compare != SV_COMPARE_ALWAYS || self->program->can_discard)
        test_late(self, test);
    uint8_t *covered = self->job->draw->covered;
    for (size_t at = 0, count = sv_list_lanes(self, self->real); at < count; at++)
        covered[self->rows[self->places[at]]] = 1;
    if (self->job->traced != SV_NONE && !self->machine->has_ended) keep_trace(self);
}

/* With the factors of the colour's channels, or those of alpha. */
#define BLENDED(value, alpha, old)                                                                 \
    ((value) * (scales ? (alpha) : 1) + (old) * (blend == SV_BLEND_ADD ? 1 : 1 - (alpha)))

void sv_run_blend(sv_batch *self) {
    const sv_host_memory *memory = sv_region_at(self->job, sv_uniform(self, 0))->host;
    const sv_span span = self->step->blend.span;
    const sv_float_format *format = sv_find_float_format(span.size * 8, SV_NONE);
    const sv_blend blend = self->program->recipe.blend;
    const bool scales = blend == SV_BLEND_ALPHA && !self->step->blend.is_alpha;
    const uint32_t *values = sv_operand(self, 1), *alphas = sv_operand(self, 3);
    sv_require_defined(self, 1, 3, "an output");
    if (!sv_fits_row(memory, span) || !memory->slot.is_written) return;
    SV_EACH_LANE(lane) {
        if (!sv_is_real(self, lane)) continue;
        uint8_t *bytes = memory->data + (size_t)self->rows[lane] * memory->size + span.offset;
        if (span.size == 4) {
            sv_store(bytes, 0,
                     sv_float_bits(BLENDED(sv_as_float(values[lane]), sv_as_float(alphas[lane]),
                                           sv_as_float(sv_load(bytes, 0)))));
            continue;
        }
        uint64_t bits = 0;
        memcpy(&bits, bytes, span.size);
        double alpha = sv_real_value(format, sv_pair_at(self, 3, lane));
        bits = sv_round_to(format, BLENDED(sv_real_value(format, sv_pair_at(self, 1, lane)), alpha,
                                           sv_real_value(format, bits)));
        memcpy(bytes, &bits, span.size);
    }
}
