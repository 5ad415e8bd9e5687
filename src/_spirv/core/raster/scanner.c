/* A polygon covers the centres from where its left side crosses a row up to where its right side
 * does, in the rows from its top up to its bottom. That is the top-left rule, by which an edge that
 * two triangles share gives each pixel to just one. */
#include "scanner.h"

#include "core/support/processor.h"

enum { WORK_OF_A_TRIANGLE = 256, WORK_OF_A_ROW = 64, WORK_OF_A_QUAD = 64, MOST_WORK = 1 << 20 };

void sv_start_band(sv_scanner *self, uint32_t band) {
    self->band = band;
    self->has_band = true;
    self->next_triangle = 0;
    self->y = self->bottom = 0;
}

static int32_t top_of_band(const sv_scanner *self) {
    return (int32_t)(self->band * self->mesh->band_height);
}

static void cross_rows(sv_scanner *self, sv_point upper, sv_point lower) {
    int64_t across = (int64_t)lower.x - upper.x, down = (int64_t)lower.y - upper.y;
    int32_t end = sv_pixel_from(lower.y, self->y, self->bottom), width = (int32_t)self->mesh->width,
            top = top_of_band(self);
    for (int32_t y = sv_pixel_from(upper.y, self->y, self->bottom); y < end; y++) {
        int64_t place = upper.x * down + ((int64_t)y * SV_SUBPIXELS - upper.y) * across;
        int32_t x = sv_pixel_from(sv_divide_upward(place, down), 0, width);
        sv_row_span *span = &self->spans[y - top];
        *span = (sv_row_span){x < span->left ? x : span->left, x > span->right ? x : span->right};
    }
}

/* It fills the spans of whole quads. */
static void find_spans(sv_scanner *self, const sv_polygon *polygon) {
    int32_t top = top_of_band(self), end = top + (int32_t)self->mesh->band_height;
    self->x = 0;
    self->y = polygon->top > top ? polygon->top & ~1 : top;
    self->bottom = polygon->bottom < end ? polygon->bottom : end;
    for (int32_t y = self->y; y < self->bottom + self->bottom % 2; y++)
        self->spans[y - top] = (sv_row_span){INT32_MAX, 0};
    sv_point last = polygon->points[polygon->count - 1];
    for (uint32_t at = 0; at < polygon->count; last = polygon->points[at++]) {
        sv_point next = polygon->points[at];
        cross_rows(self, last.y < next.y ? last : next, last.y < next.y ? next : last);
    }
}

/* Gives its work. */
static uint64_t take_triangle(sv_scanner *self) {
    const sv_mesh *mesh = self->mesh;
    uint32_t first = self->next_triangle, number = first;
    while (number < mesh->triangle_count && !(mesh->bands[number] >> self->band & 1)) number++;
    self->has_band = number < mesh->triangle_count;
    if (!self->has_band) return number - first;
    self->next_triangle = number + 1;
    sv_triangle *triangle = &self->triangle;
    sv_polygon polygon;
    triangle->number = number;
    triangle->corners = sv_corners_of(mesh, number);
    if (sv_find_polygon(mesh, triangle->corners, &polygon)) {
        triangle->is_front = polygon.is_front;
        sv_set_up_triangle(mesh, triangle, polygon.is_clipped);
        find_spans(self, &polygon);
    }
    return number - first + WORK_OF_A_TRIANGLE;
}

SV_INLINE uint32_t covered_pair(sv_row_span span, int32_t x) {
    return (uint32_t)((x >= span.left) & (x < span.right)) |
           (uint32_t)((x + 1 >= span.left) & (x + 1 < span.right)) << 1;
}

static bool overlaps(const sv_quads *quads, sv_quad quad) {
    for (const sv_quad *other = quads->quads; other < quads->quads + quads->count; other++)
        if (other->x == quad.x && other->y == quad.y && other->coverage & quad.coverage)
            return true;
    return false;
}

/* Copies a quad's depths from the picture or to it, but for those past its odd edges. */
SV_INLINE void copy_depths(const sv_scanner *self, sv_quad quad, float lanes[4], bool stores) {
    size_t width = self->mesh->width;
    for (size_t row = 0; row < 2 && quad.y + row < self->mesh->height; row++) {
        float *pixels = self->early_test.depths + (quad.y + row) * width + quad.x,
              *pair = lanes + row * 2;
        if (quad.x + 1u == width) *(stores ? pixels : pair) = *(stores ? pair : pixels);
        else memcpy(stores ? pixels : pair, stores ? pair : pixels, 2 * sizeof(float));
    }
}

/* Fills the depths of a quad's lanes, and gives those of its coverage that pass the early test. */
SV_INLINE uint8_t test_quad(const sv_scanner *self, sv_quad quad, float *restrict depths) {
    static const uint32_t BITS[4] = {1, 2, 4, 8};
    const sv_plane *plane = &self->triangle.depth;
    const sv_depth_test test = self->early_test;
    const float nearest = self->triangle.nearest, farthest = self->triangle.farthest;
    const double first = sv_plane_at(plane, quad.x, quad.y), below = first + plane->by_y;
    const float exact[4] = {(float)first, (float)(first + plane->by_x), (float)below,
                            (float)(below + plane->by_x)};
    float held[4] = {0};
    uint32_t passed = 0, coverage = quad.coverage;
    copy_depths(self, quad, held, false);
    SV_ONE_VECTOR for (size_t lane = 0; lane < 4; lane++) {
        float depth = exact[lane] > nearest ? exact[lane] : nearest;
        depth = depth < farthest ? depth : farthest;
        uint32_t bit = coverage & BITS[lane],
                 passes = sv_passes_depth_test(&test, held[lane], depth) ? bit : 0;
        depths[lane] = bit ? depth : exact[lane];
        held[lane] = passes ? depth : held[lane];
        passed |= passes;
    }
    if (test.writes) copy_depths(self, quad, held, true);
    return (uint8_t)passed;
}

static void add_quad(const sv_scanner *self, sv_quads *quads, sv_quad quad) {
    if (quads->triangle_count == 0 ||
        quads->triangles[quads->triangle_count - 1].number != self->triangle.number)
        quads->triangles[quads->triangle_count++] = self->triangle;
    quad.triangle = (uint8_t)(quads->triangle_count - 1);
    quads->quads[quads->count++] = quad;
}

/* Goes on along two rows. False if the list can take no more. */
static bool scan_rows(sv_scanner *self, sv_quads *quads, uint64_t *work) {
    const sv_row_span *spans = &self->spans[self->y - top_of_band(self)];
    const sv_row_span upper = spans[0], lower = spans[1];
    int32_t left = (upper.left < lower.left ? upper.left : lower.left) & ~1;
    int32_t right = upper.right > lower.right ? upper.right : lower.right;
    for (int32_t x = self->x > left ? self->x : left; x < right; x += 2) {
        sv_quad quad = {.x = (uint16_t)x,
                        .y = (uint16_t)self->y,
                        .coverage =
                            (uint8_t)(covered_pair(upper, x) | covered_pair(lower, x) << 2)};
        if (quads->count == SV_QUAD_COUNT || (self->keeps_apart && overlaps(quads, quad))) {
            self->x = x;
            return false;
        }
        *work += WORK_OF_A_QUAD;
        quad.coverage = test_quad(self, quad, quads->depths + (size_t)quads->count * 4);
        if (quad.coverage != 0) add_quad(self, quads, quad);
    }
    *work += WORK_OF_A_ROW;
    self->x = 0;
    self->y += 2;
    return true;
}

uint64_t sv_scan(sv_scanner *self, sv_quads *quads) {
    uint64_t work = 0;
    quads->count = quads->triangle_count = 0;
    while (self->has_band && work < MOST_WORK) {
        if (self->y >= self->bottom) work += take_triangle(self);
        else if (!scan_rows(self, quads, &work)) break;
    }
    return work;
}
