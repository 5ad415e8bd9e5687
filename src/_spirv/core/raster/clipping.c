#include "clipping.h"

#include <float.h>
#include <math.h>

/* Triangles are cut this many pixels from the middle of the picture, and not at its sides. So their
 * visible edges keep their ends, and the products of subpixels still fit in 64 bits. */
#define GUARD_BAND 0x1p20

/* The planes. A vertex's bits have those, then one for each cull distance, and then UNUSABLE. */
enum {
    NEAR_PLANE,
    FAR_PLANE,
    LEFT_PLANE,
    RIGHT_PLANE,
    TOP_PLANE,
    BOTTOM_PLANE,
    EYE_PLANE,
    FIRST_CLIP_DISTANCE
};
#define FIRST_CULL_DISTANCE (FIRST_CLIP_DISTANCE + SV_MAX_DISTANCES)
#define PLANES ((1u << FIRST_CULL_DISTANCE) - 1)
#define UNUSABLE (1u << 31)

enum { X, Y, Z, W, DISTANCES };
typedef struct {
    double values[DISTANCES + SV_MAX_DISTANCES];
} clip_vertex;

static clip_vertex read_vertex(const sv_mesh *mesh, size_t index) {
    clip_vertex vertex = {{0}};
    for (size_t at = 0; at < DISTANCES; at++)
        vertex.values[at] = sv_vertex_float(mesh->positions, index, at);
    for (size_t at = 0; at < mesh->clip_distances.count; at++) {
        double distance = sv_vertex_float(mesh->clip_distances, index, at);
        vertex.values[DISTANCES + at] = isinf(distance) ? copysign(FLT_MAX, distance) : distance;
    }
    return vertex;
}

static double guard_of(const sv_mesh *mesh, size_t axis) {
    return 2 * GUARD_BAND / (axis == X ? mesh->width : mesh->height);
}

/* Negative where the plane cuts the vertex off. */
SV_INLINE double distance_to(const sv_mesh *mesh, uint32_t plane, const clip_vertex *vertex) {
    const double *values = vertex->values;
    switch (plane) {
    case NEAR_PLANE: return values[Z];
    case FAR_PLANE: return values[W] - values[Z];
    case LEFT_PLANE: return guard_of(mesh, X) * values[W] + values[X];
    case RIGHT_PLANE: return guard_of(mesh, X) * values[W] - values[X];
    case TOP_PLANE: return guard_of(mesh, Y) * values[W] + values[Y];
    case BOTTOM_PLANE: return guard_of(mesh, Y) * values[W] - values[Y];
    case EYE_PLANE: return values[W] - 0x1p-160; /* below the least float */
    default: return values[DISTANCES + plane - FIRST_CLIP_DISTANCE];
    }
}

/* In floats, as a GPU does it, so that a vertex near the middle of two subpixels goes its way. */
static int32_t snapped(const sv_mesh *mesh, const clip_vertex *vertex, size_t axis) {
    double w = vertex->values[W], guard = guard_of(mesh, axis);
    float half = (float)(axis == X ? mesh->width : mesh->height) / 2;
    double ratio = vertex->values[axis] / w;
    float place = !(ratio > -guard) ? (float)-guard : ratio > guard ? (float)guard : (float)ratio;
    if (fabs(ratio) < guard && w > 0x1p-100 && w < 0x1p100)
        place = (float)vertex->values[axis] * (1 / (float)w);
    float pixel = (float)((double)place * half + half); /* rounded once, as by an FMA */
    return (int32_t)lrintf((pixel - 0.5f) * SV_SUBPIXELS);
}

static sv_point point_of(const sv_mesh *mesh, const clip_vertex *vertex) {
    return (sv_point){snapped(mesh, vertex, X), snapped(mesh, vertex, Y)};
}

sv_placed_vertex sv_place_vertex(const sv_mesh *mesh, size_t index) {
    clip_vertex vertex = read_vertex(mesh, index);
    uint32_t outside = 0;
    for (size_t at = 0; at < DISTANCES + mesh->clip_distances.count; at++)
        if (!isfinite(vertex.values[at])) outside = UNUSABLE;
    for (uint32_t plane = 0; plane < FIRST_CLIP_DISTANCE + mesh->clip_distances.count; plane++)
        outside |= (uint32_t)(distance_to(mesh, plane, &vertex) < 0) << plane;
    for (uint32_t at = 0; at < mesh->cull_distances.count; at++)
        outside |= (uint32_t)(sv_vertex_float(mesh->cull_distances, index, at) < 0)
                   << (FIRST_CULL_DISTANCE + at);
    return (sv_placed_vertex){
        outside & (PLANES | UNUSABLE) ? (sv_point){0} : point_of(mesh, &vertex), outside};
}

/* Both triangles at an edge get the same bits, since neither asks which way the edge runs. */
static clip_vertex crossing(const sv_mesh *mesh, uint32_t plane, const clip_vertex *inner,
                            const clip_vertex *outer) {
    double near_part = distance_to(mesh, plane, inner), far_part = -distance_to(mesh, plane, outer);
    clip_vertex vertex;
    double *values = vertex.values;
    for (size_t at = 0; at < SV_COUNT(vertex.values); at++)
        values[at] =
            (near_part * outer->values[at] + far_part * inner->values[at]) / (near_part + far_part);
    /* Between huge coordinates, rounding would leave it far from the plane. */
    if (plane >= LEFT_PLANE && plane <= BOTTOM_PLANE) {
        size_t axis = plane <= RIGHT_PLANE ? X : Y;
        values[axis] = guard_of(mesh, axis) *
                       (plane == LEFT_PLANE || plane == TOP_PLANE ? -values[W] : values[W]);
    }
    return vertex;
}

static uint32_t cut(const sv_mesh *mesh, uint32_t plane, const clip_vertex *from, uint32_t count,
                    clip_vertex *to) {
    uint32_t kept = 0;
    for (uint32_t at = 0; at < count && kept + 2 <= SV_MAX_POLYGON_CORNERS; at++) {
        const clip_vertex *start = &from[at], *end = &from[(at + 1) % count];
        bool starts_inside = distance_to(mesh, plane, start) >= 0;
        if (starts_inside) to[kept++] = *start;
        if (starts_inside != (distance_to(mesh, plane, end) >= 0))
            to[kept++] = starts_inside ? crossing(mesh, plane, start, end)
                                       : crossing(mesh, plane, end, start);
    }
    return kept;
}

static void clip(const sv_mesh *mesh, sv_corners corners, uint32_t planes, sv_polygon *polygon) {
    clip_vertex rooms[2][SV_MAX_POLYGON_CORNERS];
    uint32_t count = 3, room = 0;
    for (size_t at = 0; at < 3; at++) rooms[0][at] = read_vertex(mesh, corners.vertices[at]);
    for (; planes != 0; planes &= planes - 1, room ^= 1)
        count = cut(mesh, sv_lowest_bit(planes), rooms[room], count, rooms[room ^ 1]);
    polygon->count = 0;
    for (uint32_t at = 0; at < count; at++)
        if (rooms[room][at].values[W] > 0)
            polygon->points[polygon->count++] = point_of(mesh, &rooms[room][at]);
}

/* With y downward, it is negative for one that is counter-clockwise. */
static int64_t double_area(const sv_polygon *polygon) {
    int64_t area = 0;
    sv_point last = polygon->points[polygon->count - 1];
    for (uint32_t at = 0; at < polygon->count; last = polygon->points[at++])
        area += (int64_t)last.x * polygon->points[at].y - (int64_t)polygon->points[at].x * last.y;
    return area;
}

/* Fills `top` and `bottom`, and says whether any pixel's centre is within its bounds. */
static bool spans_pixels(const sv_mesh *mesh, sv_polygon *polygon) {
    sv_point least = polygon->points[0], most = least;
    for (const sv_point *point = polygon->points + 1; point < polygon->points + polygon->count;
         point++) {
        least = (sv_point){point->x < least.x ? point->x : least.x,
                           point->y < least.y ? point->y : least.y};
        most = (sv_point){point->x > most.x ? point->x : most.x,
                          point->y > most.y ? point->y : most.y};
    }
    int32_t width = (int32_t)mesh->width, height = (int32_t)mesh->height;
    polygon->top = sv_pixel_from(least.y, 0, height);
    polygon->bottom = sv_pixel_from(most.y, 0, height);
    return polygon->top < polygon->bottom &&
           sv_pixel_from(least.x, 0, width) < sv_pixel_from(most.x, 0, width);
}

bool sv_find_polygon(const sv_mesh *mesh, sv_corners corners, sv_polygon *polygon) {
    uint32_t any_outside = 0, all_outside = UINT32_MAX;
    for (size_t at = 0; at < 3; at++) {
        sv_placed_vertex vertex = mesh->placed[corners.vertices[at]];
        polygon->points[at] = vertex.point;
        any_outside |= vertex.outside;
        all_outside &= vertex.outside;
    }
    if (all_outside != 0 || any_outside & UNUSABLE) return false;
    polygon->count = 3;
    polygon->is_clipped = (any_outside & PLANES) != 0;
    if (polygon->is_clipped) clip(mesh, corners, any_outside & PLANES, polygon);
    if (polygon->count < 3) return false;
    int64_t area = double_area(polygon);
    polygon->is_front = area < 0;
    return area != 0 && mesh->culling != (polygon->is_front ? SV_CULL_FRONT : SV_CULL_BACK) &&
           spans_pixels(mesh, polygon);
}
