/* A fragment's inputs, which come from the rows of its triangle's vertices. */
#include "draw.h"

static const sv_weights *weights_of(sv_batch *self, bool has_perspective) {
    sv_fragments *fragments = self->fragments;
    if (!fragments->has_weights[has_perspective])
        sv_find_weights(&fragments->quads, has_perspective, &fragments->weights[has_perspective]);
    fragments->has_weights[has_perspective] = true;
    return &fragments->weights[has_perspective];
}

/* Gives each lane its triangle's word. */
static void spread(const sv_quads *quads, const uint32_t *by_triangle, uint32_t *restrict out) {
    for (size_t at = 0; at < quads->count; at++)
        for (size_t lane = 0; lane < 4; lane++)
            out[at * 4 + lane] = by_triangle[quads->quads[at].triangle];
}

static size_t place_of(const sv_batch *self, const sv_host_memory *memory, size_t triangle,
                       size_t corner) {
    size_t vertex = self->fragments->quads.triangles[triangle].corners.vertices[corner];
    return vertex * memory->size + self->step->varying.span.offset;
}

static void interpolate(sv_batch *self, const sv_host_memory *memory) {
    const sv_quads *quads = &self->fragments->quads;
    const sv_float_format *half =
        self->step->varying.span.size == 2 ? sv_find_float_format(16, SV_NONE) : NULL;
    float values[SV_QUAD_COUNT * 3];
    for (size_t triangle = 0; triangle < quads->triangle_count; triangle++) {
        for (size_t corner = 0; corner < 3; corner++) {
            const uint8_t *bytes = memory->data + place_of(self, memory, triangle, corner);
            values[triangle * 3 + corner] =
                half ? (float)sv_float_value(half, bytes[0] | (uint32_t)bytes[1] << 8)
                     : sv_as_float(sv_load(bytes, 0));
        }
    }
    sv_interpolate(quads, weights_of(self, self->step->varying.how == SV_SMOOTH), values,
                   sv_result(self, 0));
}

static void copy_from_corner(sv_batch *self, const sv_host_memory *memory) {
    const sv_quads *quads = &self->fragments->quads;
    for (uint32_t word = 0; word < self->step->result_count; word++) {
        uint32_t words[SV_QUAD_COUNT] = {0};
        for (size_t triangle = 0; triangle < quads->triangle_count; triangle++)
            memcpy(&words[triangle],
                   memory->data + place_of(self, memory, triangle, self->step->varying.corner) +
                       word * sizeof *words,
                   sv_min(self->step->varying.span.size, 4));
        spread(quads, words, sv_result(self, word));
    }
}

/* A value is bad wherever one of the vertices that it comes from left a bad one. */
static void take_marks(sv_batch *self, const sv_host_memory *memory) {
    const sv_quads *quads = &self->fragments->quads;
    uint32_t marks[SV_QUAD_COUNT] = {0}, any = 0;
    for (size_t triangle = 0; triangle < quads->triangle_count; triangle++) {
        for (uint32_t corner = 0; corner < 3; corner++) {
            if (self->step->varying.how == SV_FLAT && corner != self->step->varying.corner)
                continue;
            sv_carried carried;
            memcpy(&carried, memory->carried + place_of(self, memory, triangle, corner),
                   sizeof carried);
            if (carried != 0)
                any |= marks[triangle] = sv_max(marks[triangle], sv_carried_mark(self, carried));
        }
    }
    for (uint32_t word = 0; any != 0 && word < self->step->result_count; word++)
        spread(quads, marks, sv_result_shadow(self, word));
}

void sv_run_varying(sv_batch *self) {
    const sv_host_memory *memory = sv_region_at(self->job, sv_uniform(self, 0))->host;
    sv_span span = self->step->varying.span;
    if (!sv_fits_row(memory, span) || memory->slot.is_written) {
        for (uint32_t word = 0; word < self->step->result_count; word++)
            sv_set_uniform(self, word, 0);
        return;
    }
    if (self->step->varying.how == SV_FLAT) copy_from_corner(self, memory);
    else interpolate(self, memory);
    if (self->checks && memory->carried != NULL && span.size >= sizeof(sv_carried))
        take_marks(self, memory);
}

static void find_barycentric(sv_batch *self, bool has_perspective) {
    const sv_quads *quads = &self->fragments->quads;
    float values[SV_QUAD_COUNT * 3];
    for (uint32_t at = 0; at < quads->triangle_count * 3; at++)
        values[at] = (float)(at % 3 == self->step->built_in.component);
    sv_interpolate(quads, weights_of(self, has_perspective), values, sv_result(self, 0));
}

static void find_depth_or_w(sv_batch *self) {
    const sv_quads *quads = &self->fragments->quads;
    float inverse_w[SV_QUAD_LANES];
    bool is_depth = self->step->built_in.component == 2;
    if (!is_depth) sv_find_inverse_w(quads, inverse_w);
    memcpy(sv_result(self, 0), is_depth ? quads->depths : inverse_w,
           (size_t)quads->count * 4 * sizeof(float));
}

static void describe_triangles(sv_batch *self, bool gives_facing) {
    const sv_quads *quads = &self->fragments->quads;
    uint32_t words[SV_QUAD_COUNT];
    for (size_t at = 0; at < quads->triangle_count; at++)
        words[at] = gives_facing
                        ? quads->triangles[at].is_front
                        : quads->triangles[at].number % sv_primitive_count(&self->job->draw->mesh);
    spread(quads, words, sv_result(self, 0));
}

bool sv_run_drawn_built_in(sv_batch *self) {
    switch (self->step->built_in.which) {
    case SV_BuiltIn_FragCoord:
        SV_TRY(self->step->built_in.component >= 2);
        find_depth_or_w(self);
        return true;
    case SV_BuiltIn_FrontFacing: describe_triangles(self, true); return true;
    case SV_BuiltIn_PrimitiveId: describe_triangles(self, false); return true;
    case SV_BuiltIn_BaryCoordKHR: find_barycentric(self, true); return true;
    case SV_BuiltIn_BaryCoordNoPerspKHR: find_barycentric(self, false); return true;
    default: return false;
    }
}
