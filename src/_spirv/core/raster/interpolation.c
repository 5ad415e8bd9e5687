/* Values across a triangle. They go by where its vertices truly are, while coverage goes by the
 * nearest subpixels. So a covered pixel can lie just outside, and is then given the values of the
 * edge. A helper's values carry on past the edge, for the sake of derivatives. */
#include "quads.h"

#include <math.h>

#include "core/support/processor.h"

typedef struct {
    double x, y, w;
} homogeneous;

static sv_plane plane_through(homogeneous a, homogeneous b) {
    return (sv_plane){a.y * b.w - a.w * b.y, a.w * b.x - a.x * b.w, a.x * b.y - a.y * b.x};
}

static sv_plane scaled(sv_plane plane, double factor) {
    return (sv_plane){plane.by_x * factor, plane.by_y * factor, plane.at_origin * factor};
}

SV_INLINE float lesser(float a, float b) { return a < b ? a : b; }
SV_INLINE float greater(float a, float b) { return a > b ? a : b; }

/* The shares are the inverse of the matrix of the vertices, which holds even behind the eye. */
void sv_set_up_triangle(const sv_mesh *mesh, sv_triangle *triangle, bool is_clipped) {
    homogeneous vertices[3];
    float z[3];
    for (size_t at = 0; at < 3; at++) {
        uint32_t vertex = triangle->corners.vertices[at];
        double w = triangle->w[at] = sv_vertex_float(mesh->positions, vertex, 3);
        z[at] = sv_vertex_float(mesh->positions, vertex, 2);
        vertices[at] = (homogeneous){
            ((sv_vertex_float(mesh->positions, vertex, 0) + w) * mesh->width - w) / 2,
            ((sv_vertex_float(mesh->positions, vertex, 1) + w) * mesh->height - w) / 2, w};
    }
    sv_plane *shares = triangle->shares, *depth = &triangle->depth;
    for (size_t at = 0; at < 3; at++)
        shares[at] = plane_through(vertices[(at + 1) % 3], vertices[(at + 2) % 3]);
    double inverse = 1 / (shares[0].by_x * vertices[0].x + shares[0].by_y * vertices[0].y +
                          shares[0].at_origin * vertices[0].w);
    *depth = (sv_plane){0};
    triangle->nearest = is_clipped ? 0 : 1;
    triangle->farthest = is_clipped ? 1 : 0;
    for (size_t at = 0; at < 3; at++) {
        /* Only snapping gave such a triangle an area, and all its pixels are at its middle. */
        if (!isfinite(inverse))
            shares[at] = (sv_plane){0, 0, 1 / (vertices[0].w + vertices[1].w + vertices[2].w)};
        else shares[at] = scaled(shares[at], inverse);
        sv_plane part = scaled(shares[at], z[at]);
        *depth = (sv_plane){depth->by_x + part.by_x, depth->by_y + part.by_y,
                            depth->at_origin + part.at_origin};
        if (is_clipped) continue;
        triangle->nearest = lesser(triangle->nearest, z[at] / triangle->w[at]);
        triangle->farthest = greater(triangle->farthest, z[at] / triangle->w[at]);
    }
}

/* By coverage: the least share that each lane may have. */
#define FLOOR(coverage, lane) ((coverage) >> (lane) & 1 ? 0 : -INFINITY)
#define FLOORS_OF(coverage)                                                                        \
    {FLOOR(coverage, 0), FLOOR(coverage, 1), FLOOR(coverage, 2), FLOOR(coverage, 3)}
#define FOUR_FLOORS(first)                                                                         \
    FLOORS_OF(first), FLOORS_OF((first) + 1), FLOORS_OF((first) + 2), FLOORS_OF((first) + 3)
static const float FLOORS[16][4] = {FOUR_FLOORS(0), FOUR_FLOORS(4), FOUR_FLOORS(8),
                                    FOUR_FLOORS(12)};

typedef struct {
    double by_vertex[3][4];
} quad_shares;

SV_INLINE quad_shares shares_in(const sv_triangle *triangle, sv_quad quad) {
    static const double RIGHT[4] = {0, 1, 0, 1}, DOWN[4] = {0, 0, 1, 1};
    quad_shares shares;
    for (size_t vertex = 0; vertex < 3; vertex++) {
        const sv_plane *plane = &triangle->shares[vertex];
        double first = sv_plane_at(plane, quad.x, quad.y);
        SV_ONE_VECTOR for (size_t lane = 0; lane < 4; lane++) {
            double share = first + plane->by_x * RIGHT[lane] + plane->by_y * DOWN[lane],
                   least = FLOORS[quad.coverage][lane];
            shares.by_vertex[vertex][lane] = share > least ? share : least;
        }
    }
    return shares;
}

/* A triangle that is seen edge on can have shares that add up to nothing. */
SV_INLINE float finite_or_zero(double value) {
    return fabsf((float)value) < 0x1p100f ? (float)value : 0;
}

void sv_find_weights(const sv_quads *quads, bool has_perspective, sv_weights *weights) {
    static const float ONES[3] = {1, 1, 1};
    weights->has_perspective = has_perspective;
    for (size_t at = 0; at < quads->count; at++) {
        const sv_triangle *triangle = &quads->triangles[quads->quads[at].triangle];
        const quad_shares shares = shares_in(triangle, quads->quads[at]);
        const float *factors = has_perspective ? ONES : triangle->w;
        const double by_first = factors[0], by_second = factors[1], by_third = factors[2];
        SV_ONE_VECTOR for (size_t lane = 0; lane < 4; lane++) {
            double second = shares.by_vertex[1][lane] * by_second,
                   third = shares.by_vertex[2][lane] * by_third;
            double inverse = 1 / (shares.by_vertex[0][lane] * by_first + second + third);
            weights->second[at * 4 + lane] = finite_or_zero(second * inverse);
            weights->third[at * 4 + lane] = finite_or_zero(third * inverse);
        }
    }
}

void sv_find_inverse_w(const sv_quads *quads, float *out) {
    for (size_t at = 0; at < quads->count; at++) {
        const sv_triangle *triangle = &quads->triangles[quads->quads[at].triangle];
        const quad_shares shares = shares_in(triangle, quads->quads[at]);
        for (size_t lane = 0; lane < 4; lane++) {
            double sum = 0, w = 0;
            for (size_t vertex = 0; vertex < 3; vertex++) {
                sum += shares.by_vertex[vertex][lane];
                w += shares.by_vertex[vertex][lane] * triangle->w[vertex];
            }
            out[at * 4 + lane] = w != 0 ? (float)(sum / w) : 0;
        }
    }
}

/* One value across a triangle. */
typedef struct {
    float first, to_second, to_third, least, most;
} ramp;

/* A value that all three vertices share stays exact. Rounding must take no covered pixel's below
 * the least of the three or above the greatest, which would be a false alarm in `sqrt`. Only a
 * value without perspective rightly leaves that range, past a vertex that is behind the eye. */
SV_INLINE ramp ramp_of(const sv_triangle *triangle, const float values[3], bool has_perspective) {
    const float first = values[0], second = values[1], third = values[2], *w = triangle->w;
    float slack = has_perspective || lesser(w[0], lesser(w[1], w[2])) >= 0 ? 0 : INFINITY;
    return (ramp){first, second == first ? 0 : second - first, third == first ? 0 : third - first,
                  lesser(first, lesser(second, third)) - slack,
                  greater(first, greater(second, third)) + slack};
}

void sv_interpolate(const sv_quads *quads, const sv_weights *weights, const float *values,
                    uint32_t *out) {
    ramp ramps[SV_QUAD_COUNT];
    for (size_t at = 0; at < quads->triangle_count; at++)
        ramps[at] = ramp_of(&quads->triangles[at], values + 3 * at, weights->has_perspective);
    for (size_t at = 0, count = quads->count; at < count; at++) {
        const ramp across = ramps[quads->quads[at].triangle];
        const float *floors = FLOORS[quads->quads[at].coverage];
        float lanes[4];
        SV_ONE_VECTOR for (size_t lane = 0; lane < 4; lane++) {
            float value = across.first + weights->second[at * 4 + lane] * across.to_second +
                          weights->third[at * 4 + lane] * across.to_third;
            lanes[lane] =
                lesser(across.most - floors[lane], greater(across.least + floors[lane], value));
        }
        memcpy(out + at * 4, lanes, sizeof lanes);
    }
}
