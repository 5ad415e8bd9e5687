/* Turns the triangles in one band of a picture into quads, a list at a time. */
#ifndef SV_RASTER_SCANNER_H
#define SV_RASTER_SCANNER_H

#include "clipping.h"
#include "quads.h"

/* The bits of a VkCompareOp. */
enum { SV_COMPARE_LESS = 1, SV_COMPARE_EQUAL = 2, SV_COMPARE_GREATER = 4, SV_COMPARE_ALWAYS = 7 };

typedef struct {
    float *depths; /* by pixel */
    uint32_t compare;
    bool writes;
} sv_depth_test;

SV_INLINE bool sv_passes_depth_test(const sv_depth_test *test, float old, float depth) {
    return test->compare & (depth < old   ? SV_COMPARE_LESS
                            : depth > old ? SV_COMPARE_GREATER
                                          : SV_COMPARE_EQUAL);
}

/* The columns of a row that a polygon covers, without the last. */
typedef struct {
    int32_t left, right;
} sv_row_span;

/* Set the first group, and zero the rest. */
typedef struct {
    const sv_mesh *mesh;
    sv_depth_test early_test;
    bool keeps_apart; /* no list has two fragments of one pixel */

    uint32_t band, next_triangle;
    bool has_band;
    sv_triangle triangle;
    int32_t x, y, bottom;                  /* the next quad, and the end of the rows */
    sv_row_span spans[SV_MAX_BAND_HEIGHT]; /* from the band's top */
} sv_scanner;

void sv_start_band(sv_scanner *self, uint32_t band);
/* Makes the next list, and gives a measure of its work. A list can be short or empty even while the
 * scanner `has_band`, so that no call takes long. */
uint64_t sv_scan(sv_scanner *self, sv_quads *quads);

#endif
