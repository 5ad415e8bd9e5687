/* From the rasteriser's quads to the lanes of a batch. */
#include "draw.h"

static bool has_effects(const sv_job *job) {
    for (uint32_t at = 0; at < job->memory_count; at++)
        if (job->memories[at].slot.is_written && !job->memories[at].slot.has_rows) return true;
    return job->program->prints;
}

/* Vulkan tests depth after the shader, unless that asks otherwise. An earlier test spares hidden
 * fragments their run and their findings, so it is made wherever no result could show it. */
static void plan_depth_tests(const sv_job *job, sv_depth_test *early, sv_depth_test *late) {
    const sv_program *program = job->program;
    const sv_depth_test test = job->draw->depth_test,
                        none = {test.depths, SV_COMPARE_ALWAYS, false};
    bool must_run = program->replaces_depth || has_effects(job);
    *early = none;
    *late = test;
    if (program->has_early_tests || (!must_run && !program->can_discard)) {
        *early = test;
        *late = none;
    } else if (!must_run && test.compare != (SV_COMPARE_LESS | SV_COMPARE_GREATER)) {
        early->compare = test.compare; /* what fails now would fail after any later write */
    }
}

sv_drawing *sv_drawing_new(const sv_job *job) {
    sv_drawing *self = calloc(1, sizeof *self);
    if (self == NULL) return NULL;
    self->scanner.mesh = &job->draw->mesh;
    self->scanner.keeps_apart = job->program->has_interlock || job->traced != SV_NONE;
    self->visible_triangle = SV_NONE;
    plan_depth_tests(job, &self->scanner.early_test, &self->late_test);
    return self;
}

void sv_drawing_free(sv_drawing *self) {
    if (self != NULL) sv_buffer_free(&self->visible_trace.words);
    free(self);
}

/* An invocation's number is its pixel's, plus a multiple of the picture's size that goes by its
 * triangle. So two fragments of one pixel can race, unless an interlock orders them. */
static void number_fragments(sv_batch *self) {
    const sv_quads *quads = &self->fragments->quads;
    uint32_t pixels = self->job->counts[0] * self->job->counts[1];
    uint32_t layers = self->program->has_interlock ? 1 : sv_max((SV_NONE - 1) / pixels, 1);
    for (size_t at = 0; at < quads->count; at++) {
        uint32_t first = quads->triangles[quads->quads[at].triangle].number % layers * pixels;
        for (size_t lane = at * 4; lane < at * 4 + 4; lane++)
            self->invocations[lane] = first + self->rows[lane];
    }
}

static void begin_trace(sv_batch *self) {
    sv_report *report = &self->machine->report;
    for (size_t lane = 0; lane < self->lanes; lane++) {
        if (!self->real[lane] || self->rows[lane] != self->job->traced) continue;
        report->trace.words.size = report->trace.count = 0;
        report->traced_triangle = sv_triangle_of(self, lane)->number;
    }
}

void sv_place_fragments(sv_batch *self) {
    static const uint32_t RIGHT[4] = {0, 1, 0, 1}, DOWN[4] = {0, 0, 1, 1}, BITS[4] = {1, 2, 4, 8};
    sv_fragments *fragments = self->fragments;
    self->machine->spent += sv_scan(&self->machine->drawing->scanner, &fragments->quads);
    fragments->has_weights[0] = fragments->has_weights[1] = false;
    size_t used = (size_t)fragments->quads.count * 4;
    uint32_t width = self->job->counts[0];
    uint32_t *restrict xs = self->local_ids[0], *restrict ys = self->local_ids[1];
    uint32_t *restrict real = self->real, *restrict rows = self->rows;
    for (size_t first = 0; first < used; first += 4) {
        const sv_quad quad = fragments->quads.quads[first / 4];
        const uint32_t pixel = quad.y * width + quad.x, below[4] = {0, 0, width, width};
        for (size_t at = 0; at < 4; at++) {
            xs[first + at] = quad.x + RIGHT[at];
            ys[first + at] = quad.y + DOWN[at];
            real[first + at] = 0u - ((quad.coverage & BITS[at]) != 0);
            rows[first + at] = (pixel + RIGHT[at] + below[at]) & real[first + at];
        }
    }
    sv_fill_lanes(self, self->real + used, 0, self->lanes - used);
    sv_fill_lanes(self, self->pending, SV_NONE, used);
    sv_fill_lanes(self, self->pending + used, 0, self->lanes - used);
    self->has_helpers = true;
    number_fragments(self);
    if (self->job->traced != SV_NONE) begin_trace(self);
}
