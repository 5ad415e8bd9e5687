/* Defines the function of products.h that MULTIPLY_WORDS names. */
#include "products.h"

SV_INLINE uint32_t add_product(uint32_t sum, uint32_t a, uint32_t b, bool is_float) {
    return is_float ? sv_float_bits(sv_as_float(sum) + sv_as_float(a) * sv_as_float(b))
                    : sum + a * b;
}

SV_INLINE void multiply_strip(const sv_factors *self, size_t column, size_t width, bool is_float) {
    const size_t columns = self->columns, depth = self->depth;
    const uint32_t *b = self->given + self->b + column, *c = self->given + self->c + column;
    uint32_t *restrict out = self->sums + column;
    for (size_t row = 0; row < self->rows; row++) {
        const uint32_t *a = self->given + row * depth;
        uint32_t sums[SV_STRIP];
        for (size_t at = 0; at < width; at++) sums[at] = c[row * columns + at];
        for (size_t inner = 0; inner < depth; inner++)
            for (size_t at = 0; at < width; at++)
                sums[at] = add_product(sums[at], a[inner], b[inner * columns + at], is_float);
        for (size_t at = 0; at < width; at++) out[row * columns + at] = sums[at];
    }
}

void MULTIPLY_WORDS(const sv_factors *self) {
    size_t column = 0;
    for (; column + SV_STRIP <= self->columns; column += SV_STRIP) {
        if (self->is_float) multiply_strip(self, column, SV_STRIP, true);
        else multiply_strip(self, column, SV_STRIP, false);
    }
    for (; column < self->columns; column++) multiply_strip(self, column, 1, self->is_float);
}
