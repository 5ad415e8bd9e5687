/* From a triangle in clip coordinates to a polygon on the grid of subpixels. */
#ifndef SV_RASTER_CLIPPING_H
#define SV_RASTER_CLIPPING_H

#include "mesh.h"

/* Each plane adds at most one corner, unless rounding bends the polygon. */
#define SV_MAX_POLYGON_CORNERS 24u

typedef struct {
    sv_point points[SV_MAX_POLYGON_CORNERS];
    uint32_t count;
    int32_t top, bottom; /* the rows of the picture whose centres it spans, without the last */
    bool is_front, is_clipped;
} sv_polygon;

sv_placed_vertex sv_place_vertex(const sv_mesh *mesh, size_t vertex);
/* False if it is culled, or can't cover a pixel. */
bool sv_find_polygon(const sv_mesh *mesh, sv_corners corners, sv_polygon *polygon);

/* The divisor is positive. */
SV_INLINE int64_t sv_divide_upward(int64_t dividend, int64_t divisor) {
    return dividend / divisor + (dividend % divisor > 0);
}

/* The first pixel whose centre isn't before a place in subpixels, kept within some bounds. */
SV_INLINE int32_t sv_pixel_from(int64_t place, int32_t least, int32_t most) {
    int64_t pixel = sv_divide_upward(place, SV_SUBPIXELS);
    return pixel < least ? least : pixel > most ? most : (int32_t)pixel;
}

#endif
