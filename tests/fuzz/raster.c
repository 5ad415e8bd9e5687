/* The rasteriser, on any bits as positions, distances and indices. */
#include "harness.h"

#include "core/raster/scanner.h"

enum { WIDTH, HEIGHT, MODES, INSTANCES, DISTANCES, INDEX_COUNT, HEADER_SIZE };
enum { MOST_VERTICES = 48, MOST_SIDE = 72 };

static void check_quads(const sv_mesh *mesh, uint32_t band, const sv_quads *quads,
                        uint32_t *last_triangle) {
    static const float VALUES[SV_QUAD_COUNT * 3] = {1, 2, 3};
    sv_weights weights;
    uint32_t bits[SV_QUAD_LANES];
    float inverse_w[SV_QUAD_LANES];
    sv_find_inverse_w(quads, inverse_w);
    sv_find_weights(quads, band % 2, &weights);
    sv_interpolate(quads, &weights, VALUES, bits);
    for (uint32_t lane = 0; lane < quads->count * 4; lane++) {
        sv_quad quad = quads->quads[lane / 4];
        CHECK(quad.coverage != 0 && quad.triangle < quads->triangle_count);
        CHECK(quads->triangles[quad.triangle].number >= *last_triangle);
        *last_triangle = quads->triangles[quad.triangle].number;
        if (!(quad.coverage >> lane % 4 & 1)) continue;
        uint32_t x = quad.x + lane % 2, y = quad.y + lane / 2 % 2;
        float value;
        memcpy(&value, &bits[lane], sizeof value);
        CHECK(x < mesh->width && y < mesh->height && y / mesh->band_height == band);
        CHECK(quads->depths[lane] >= 0 && quads->depths[lane] <= 1);
        CHECK(quad.triangle != 0 || band % 2 == 0 || (value >= 1 && value <= 3));
    }
}

static void scan(const sv_mesh *mesh, uint8_t modes) {
    static float depths[MOST_SIDE * MOST_SIDE];
    static sv_quads quads;
    sv_scanner scanner = {
        .mesh = mesh, .early_test = {depths, modes >> 4 & 7, true}, .keeps_apart = modes >> 7};
    for (uint32_t pixel = 0; pixel < mesh->width * mesh->height; pixel++) depths[pixel] = 0.5f;
    for (uint32_t band = 0; band < mesh->band_count; band++) {
        uint32_t last_triangle = 0;
        for (sv_start_band(&scanner, band); scanner.has_band;
             check_quads(mesh, band, &quads, &last_triangle))
            (void)sv_scan(&scanner, &quads);
    }
}

/* After the header come a byte for each index, and then the floats, which the distances share. */
void fuzz(const uint8_t *data, size_t size) {
    if (size < HEADER_SIZE || size < (size_t)HEADER_SIZE + data[INDEX_COUNT]) return;
    uint32_t indices[256], clips = data[DISTANCES] % 10, culls = data[DISTANCES] / 10 % 10;
    for (size_t at = 0; at < data[INDEX_COUNT]; at++)
        indices[at] =
            data[HEADER_SIZE + at] == 255 ? SV_RESTART : data[HEADER_SIZE + at] % MOST_VERTICES;
    const uint8_t *floats = data + HEADER_SIZE + data[INDEX_COUNT];
    size_t rows = (size_t)(data + size - floats) / sizeof(float) / sv_max(4, sv_max(clips, culls));
    uint32_t instances = data[INSTANCES] % 3 + 1;
    sv_mesh mesh = {.width = data[WIDTH] % MOST_SIDE,
                    .height = data[HEIGHT] % MOST_SIDE,
                    .topology = data[MODES] % 3,
                    .culling = data[MODES] / 3 % 3,
                    .vertex_count = sv_min((uint32_t)rows / instances, MOST_VERTICES),
                    .instance_count = instances,
                    .indices = data[INDEX_COUNT] ? (const uint8_t *)indices : NULL,
                    .index_count = data[INDEX_COUNT],
                    .positions = {floats, 4},
                    .clip_distances = {floats, clips},
                    .cull_distances = {floats, culls}};
    sv_error error;
    if (sv_mesh_plan(&mesh, &error)) {
        while (sv_mesh_advance(&mesh)) continue;
        scan(&mesh, data[MODES]);
    }
    sv_mesh_free(&mesh);
}
