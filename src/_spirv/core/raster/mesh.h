/* Triangles on their way to a picture, by the chapters "Drawing" and "Fixed-Function Vertex
 * Post-Processing" of Vulkan's specification. */
#ifndef SV_RASTER_MESH_H
#define SV_RASTER_MESH_H

#include "core/support/base.h"

#define SV_MAX_PICTURE_SIDE 16384u
#define SV_MAX_DISTANCES 8u /* of each kind */
#define SV_SUBPIXELS 256
#define SV_RESTART SV_NONE

/* A picture is cut into bands of rows, and only one thread works on each. */
#define SV_MAX_BANDS 32u
#define SV_MAX_BAND_HEIGHT (SV_MAX_PICTURE_SIDE / SV_MAX_BANDS)

typedef enum { SV_TRIANGLE_LIST, SV_TRIANGLE_STRIP, SV_TRIANGLE_FAN } sv_topology;
typedef enum { SV_CULL_NONE, SV_CULL_FRONT, SV_CULL_BACK } sv_culling;

/* So many floats for each vertex, one vertex after another. */
typedef struct {
    const uint8_t *data;
    uint32_t count;
} sv_vertex_floats;

/* In subpixels from the centre of the top left pixel. */
typedef struct {
    int32_t x, y;
} sv_point;

typedef struct {
    sv_point point;   /* if no plane cuts the vertex off */
    uint32_t outside; /* a bit for each plane that does; see clipping.c */
} sv_placed_vertex;

/* Three vertices, of which the first is the provoking one. Those of an instance follow those of the
 * instance before. */
typedef struct {
    uint32_t vertices[3];
} sv_corners;

/* Set the first group, and zero the rest. It borrows what that points to. */
typedef struct {
    uint32_t width, height;
    sv_topology topology;
    sv_culling culling;
    uint32_t vertex_count, instance_count; /* the first counts those of one instance */
    const uint8_t *indices;                /* words, or NULL for all vertices in order */
    uint32_t index_count;
    sv_vertex_floats positions, clip_distances, cull_distances;

    sv_buffer corners; /* of the first instance's primitives */
    sv_placed_vertex *placed;
    uint32_t *bands; /* by triangle: a bit for each band that it may touch */
    uint32_t triangle_count, band_count, band_height;
    uint32_t placed_count, banded_count;
} sv_mesh;

/* Free the mesh either way. */
bool sv_mesh_plan(sv_mesh *mesh, sv_error *error);
/* Fills a short stretch of `placed` and `bands`. Call it until it gives false, before scanning. */
bool sv_mesh_advance(sv_mesh *mesh);
void sv_mesh_free(sv_mesh *mesh);

/* Triangles are numbered by instance, and then by primitive. */
SV_INLINE uint32_t sv_primitive_count(const sv_mesh *mesh) {
    return SV_ROW_COUNT(sv_corners, &mesh->corners);
}

SV_INLINE sv_corners sv_corners_of(const sv_mesh *mesh, uint32_t triangle) {
    uint32_t instance = triangle / sv_primitive_count(mesh);
    sv_corners corners = SV_ROWS(sv_corners, &mesh->corners)[triangle % sv_primitive_count(mesh)];
    for (size_t at = 0; at < 3; at++) corners.vertices[at] += instance * mesh->vertex_count;
    return corners;
}

SV_INLINE float sv_vertex_float(sv_vertex_floats floats, size_t vertex, size_t at) {
    float value;
    memcpy(&value, floats.data + (vertex * floats.count + at) * sizeof value, sizeof value);
    return value;
}

#endif
