#include "mesh.h"

#include <stdlib.h>

#include "clipping.h"

/* A small triangle should seldom lie in two bands. */
#define LEAST_BAND_HEIGHT 32u

/* The triangle that ends with `last`, the vertex numbered `place` since the last restart. */
static void add_triangle(sv_mesh *mesh, uint32_t place, uint32_t hub, const uint32_t last[3]) {
    sv_corners corners = {{last[0], last[1], last[2]}};
    if (mesh->topology == SV_TRIANGLE_LIST && place % 3 != 2) return;
    if (mesh->topology == SV_TRIANGLE_STRIP && place % 2 != 0)
        corners = (sv_corners){{last[0], last[2], last[1]}};
    if (mesh->topology == SV_TRIANGLE_FAN) corners = (sv_corners){{last[1], last[2], hub}};
    sv_append(&mesh->corners, &corners, sizeof corners);
}

static bool assemble(sv_mesh *mesh, sv_error *error) {
    uint32_t count = mesh->indices ? mesh->index_count : mesh->vertex_count;
    uint32_t place = 0, hub = 0, last[3] = {0};
    for (uint32_t at = 0; at < count; at++) {
        uint32_t index = mesh->indices ? sv_load(mesh->indices, at) : at;
        if (index == SV_RESTART) {
            place = 0;
            continue;
        }
        if (index >= mesh->vertex_count)
            return sv_fail(error, SV_BAD_MEANING, 0, "the index %u is past the last vertex", index);
        last[0] = last[1];
        last[1] = last[2];
        last[2] = index;
        if (place == 0) hub = index;
        if (place >= 2) add_triangle(mesh, place, hub, last);
        place++;
    }
    return !mesh->corners.failed || sv_no_memory(error);
}

static uint32_t bands_of(const sv_mesh *mesh, uint32_t triangle) {
    sv_polygon polygon;
    if (!sv_find_polygon(mesh, sv_corners_of(mesh, triangle), &polygon)) return 0;
    uint32_t first = (uint32_t)polygon.top / mesh->band_height;
    uint32_t last = (uint32_t)(polygon.bottom - 1) / mesh->band_height;
    return (2u << last) - (1u << first);
}

bool sv_mesh_plan(sv_mesh *mesh, sv_error *error) {
    if (mesh->width > SV_MAX_PICTURE_SIDE || mesh->height > SV_MAX_PICTURE_SIDE)
        return sv_fail(error, SV_BAD_MEANING, 0, "a picture's sides are limited to %u pixels",
                       SV_MAX_PICTURE_SIDE);
    if (mesh->clip_distances.count > SV_MAX_DISTANCES ||
        mesh->cull_distances.count > SV_MAX_DISTANCES)
        return sv_fail(error, SV_BAD_MEANING, 0,
                       "a draw is limited to %u clip distances, and as many cull distances",
                       SV_MAX_DISTANCES);
    SV_TRY(assemble(mesh, error));
    uint64_t vertices = (uint64_t)mesh->vertex_count * mesh->instance_count;
    uint64_t triangles = (uint64_t)sv_primitive_count(mesh) * mesh->instance_count;
    if (vertices >= SV_NONE || triangles >= SV_NONE)
        return sv_fail(error, SV_BAD_MEANING, 0,
                       "a draw is limited to %u vertices, and as many triangles", SV_NONE - 1);
    if (mesh->width == 0 || mesh->height == 0 || triangles == 0 || vertices == 0) return true;
    mesh->placed = calloc(vertices, sizeof *mesh->placed);
    mesh->bands = calloc(triangles, sizeof *mesh->bands);
    if (mesh->placed == NULL || mesh->bands == NULL) return sv_no_memory(error);
    mesh->triangle_count = (uint32_t)triangles;
    mesh->band_height = sv_max((mesh->height - 1) / (2 * SV_MAX_BANDS) * 2 + 2, LEAST_BAND_HEIGHT);
    mesh->band_count = (mesh->height - 1) / mesh->band_height + 1;
    return true;
}

bool sv_mesh_advance(sv_mesh *mesh) {
    enum { STRETCH = 1 << 17 };
    if (mesh->triangle_count == 0) return false;
    uint32_t vertices = mesh->vertex_count * mesh->instance_count, left = STRETCH;
    for (; left > 0 && mesh->placed_count < vertices; left--, mesh->placed_count++)
        mesh->placed[mesh->placed_count] = sv_place_vertex(mesh, mesh->placed_count);
    for (; left > 0 && mesh->banded_count < mesh->triangle_count; left--, mesh->banded_count++)
        mesh->bands[mesh->banded_count] = bands_of(mesh, mesh->banded_count);
    return left == 0;
}

void sv_mesh_free(sv_mesh *mesh) {
    sv_buffer_free(&mesh->corners);
    free(mesh->placed);
    free(mesh->bands);
}
