#include "blocks.h"
#include "core/support/processor.h"

#if SV_BUILDS_AVX2
#define LOOPS sv_avx2_block_loops
SV_BEGIN_AVX2
#include "block_loops.h"
SV_END_AVX2
#endif
