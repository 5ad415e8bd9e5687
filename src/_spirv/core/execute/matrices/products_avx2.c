#include "products.h"
#include "core/support/processor.h"

#if SV_BUILDS_AVX2
#define MULTIPLY_WORDS sv_avx2_multiply_words
SV_BEGIN_AVX2
#include "product_loops.h"
SV_END_AVX2
#endif
