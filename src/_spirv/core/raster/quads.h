/* What the rasteriser hands on: quads of two by two pixels, in the order of their triangles. */
#ifndef SV_RASTER_QUADS_H
#define SV_RASTER_QUADS_H

#include "mesh.h"

#define SV_QUAD_COUNT 64u
/* A quad's lanes are its top two pixels, and then its bottom two. */
#define SV_QUAD_LANES (SV_QUAD_COUNT * 4)

/* A function of a pixel's column and row, for its centre. */
typedef struct {
    double by_x, by_y, at_origin;
} sv_plane;

SV_INLINE double sv_plane_at(const sv_plane *plane, double x, double y) {
    return plane->by_x * x + (plane->by_y * y + plane->at_origin);
}

/* These come from the whole triangle, so clipping changes no value in it. */
typedef struct {
    uint32_t number;
    sv_corners corners;
    sv_plane shares[3]; /* each vertex's barycentric coordinate, divided by the pixel's w */
    sv_plane depth;
    float w[3], nearest, farthest;
    bool is_front;
} sv_triangle;

typedef struct {
    uint16_t x, y;
    uint8_t coverage; /* a bit for each lane; the others are helpers */
    uint8_t triangle;
} sv_quad;

typedef struct {
    uint32_t count, triangle_count;
    sv_quad quads[SV_QUAD_COUNT];
    sv_triangle triangles[SV_QUAD_COUNT];
    float depths[SV_QUAD_LANES];
} sv_quads;

/* The barycentric coordinates of the second vertex and of the third, by lane. */
typedef struct {
    float second[SV_QUAD_LANES], third[SV_QUAD_LANES];
    bool has_perspective;
} sv_weights;

/* interpolation.c */
void sv_set_up_triangle(const sv_mesh *mesh, sv_triangle *triangle, bool is_clipped);
void sv_find_weights(const sv_quads *quads, bool has_perspective, sv_weights *weights);
/* The last coordinate of a fragment, which is 1 / w. */
void sv_find_inverse_w(const sv_quads *quads, float *out);
/* `values` has three for each triangle, and `out` gets the bits of a float for each lane. */
void sv_interpolate(const sv_quads *quads, const sv_weights *weights, const float *values,
                    uint32_t *out);

#endif
