/* The choice between two builds of the loops over lanes.
 *
 * Loops are written once, in a header. One file includes it as it is, and one whose name ends in
 * `avx2.c` includes it between SV_BEGIN_AVX2 and SV_END_AVX2. MSVC has no such pragma, so setup.py
 * gives those files a flag instead. Each file fills a table of functions. */
#ifndef SV_PROCESSOR_H
#define SV_PROCESSOR_H

#include "base.h"

#if (defined(__x86_64__) || defined(_M_X64)) && !defined(SV_PORTABLE)
#define SV_BUILDS_AVX2 1
#else
#define SV_BUILDS_AVX2 0
#endif

#if defined(__clang__)
#define SV_BEGIN_AVX2                                                                              \
    _Pragma("clang attribute push(__attribute__((target(\"avx2,fma,f16c\"))), apply_to=function)")
#define SV_END_AVX2 _Pragma("clang attribute pop")
#elif defined(__GNUC__)
#define SV_BEGIN_AVX2 _Pragma("GCC push_options") _Pragma("GCC target(\"avx2,fma,f16c\")")
#define SV_END_AVX2 _Pragma("GCC pop_options")
#else
#define SV_BEGIN_AVX2
#define SV_END_AVX2
#endif

/* Before a short loop of a fixed length, which gcc would unroll before it tries vectors. */
#if defined(__GNUC__) && !defined(__clang__)
#define SV_VECTORISED _Pragma("GCC unroll 4")
#define SV_ONE_VECTOR _Pragma("GCC unroll 1") /* for one of four lanes */
#else
#define SV_VECTORISED
#define SV_ONE_VECTOR
#endif

/* False too if the environment has SPIRV_PORTABLE_LOOPS, which is for comparing the two. */
bool sv_has_avx2(void);

#endif
