/* The product of whole matrices, whose loop is built twice: see support/processor.h. */
#ifndef SV_EXECUTE_MATRICES_PRODUCTS_H
#define SV_EXECUTE_MATRICES_PRODUCTS_H

#include "core/analysis/values/arithmetic.h"

/* The columns whose sums stay in one of the processor's vectors. */
enum { SV_STRIP = 8 };

/* One subgroup's A, B and C lie end to end in `given`. The high words of 64-bit numbers follow all
 * the low ones, there and in `sums`. Marks lie as their words do. */
typedef struct {
    size_t rows, columns, depth;
    size_t b, c, given_count; /* where B and C start, and where C ends */
    bool is_float, is_wide;
    uint32_t *given, *sums, *given_marks;
} sv_factors;

/* These fill `sums`, for numbers of one word. */
void sv_portable_multiply_words(const sv_factors *self);
void sv_avx2_multiply_words(const sv_factors *self);

#endif
