#include "formulas.h"
#include "kernels.h"
#include "core/support/processor.h"

#if SV_BUILDS_AVX2
#include <immintrin.h>

#define USES_AVX2
#define KERNELS sv_avx2_kernels
SV_BEGIN_AVX2
#include "kernel_loops.h"
SV_END_AVX2
#endif
