#include "processor.h"

#include "once.h"

#if !SV_BUILDS_AVX2
bool sv_has_avx2(void) { return false; }
#else
#ifndef _MSC_VER
#include <cpuid.h>
#endif

enum { EAX, EBX, ECX, EDX };

static uint32_t ask_processor(uint32_t leaf, int which) {
    int words[4] = {0};
#ifdef _MSC_VER
    __cpuidex(words, (int)leaf, 0);
#else
    __cpuid_count(leaf, 0, words[EAX], words[EBX], words[ECX], words[EDX]);
#endif
    return (uint32_t)words[which];
}

/* The kinds of register that the system saves when it switches threads. */
static uint32_t saved_registers(void) {
#ifdef _MSC_VER
    return (uint32_t)_xgetbv(0);
#else
    uint32_t low, high;
    /* NOLINTNEXTLINE(portability-no-assembler): the intrinsic needs a compiler flag. */
    __asm__("xgetbv" : "=a"(low), "=d"(high) : "c"(0));
    return low;
#endif
}

static bool detect(void) {
    const uint32_t fma = 1u << 12, xsave = 1u << 27, avx = 1u << 28, f16c = 1u << 29,
                   avx2 = 1u << 5;
    const uint32_t needed = fma | xsave | avx | f16c, vector_registers = 6;
    return getenv("SPIRV_PORTABLE_LOOPS") == NULL && ask_processor(0, EAX) >= 7 &&
           (ask_processor(1, ECX) & needed) == needed &&
           (saved_registers() & vector_registers) == vector_registers &&
           ask_processor(7, EBX) & avx2;
}

bool sv_has_avx2(void) {
    static bool answers[] = {false, true};
    static void *known;
    const bool *answer = sv_once_get(&known);
    return *(answer ? answer : (const bool *)sv_once_set(&known, &answers[detect()]));
}
#endif
