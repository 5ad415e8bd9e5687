#include "loops.h"
#include "core/support/processor.h"

#if SV_BUILDS_AVX2
#include <immintrin.h>

#define USES_AVX2
#define LOOPS sv_avx2_loops
SV_BEGIN_AVX2
#include "bodies.h"
SV_END_AVX2
#endif
