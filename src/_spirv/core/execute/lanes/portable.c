#include "loops.h"
#include "core/support/processor.h"

#define LOOPS sv_portable_loops
#include "bodies.h"

const sv_loops *sv_choose_loops(void) {
#if SV_BUILDS_AVX2
    if (sv_has_avx2()) return &sv_avx2_loops;
#endif
    return &sv_portable_loops;
}
