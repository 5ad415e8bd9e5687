/* The operations and their flaws, for many lanes at once. */
#ifndef SV_ANALYSIS_VALUES_KERNELS_H
#define SV_ANALYSIS_VALUES_KERNELS_H

#include "arithmetic.h"

/* A number for each lane, as its low words and its high ones. */
typedef struct {
    const uint32_t *low, *high;
    bool is_uniform; /* there is only one run of them */
} sv_numbers;

/* The lanes of an operation. The operands from `arity` on are zeros. */
typedef struct {
    sv_numbers operands[3];
    uint32_t *low, *high; /* the results; only one of 64 bits has its high words written */
    const uint32_t *mask; /* the lanes whose flaws count */
    size_t count, arity;
} sv_lanes;

typedef void (*sv_pair_kernel)(const sv_operation *operation, const sv_lanes *lanes);
typedef bool (*sv_flaw_screen)(const sv_operation *operation, const sv_lanes *lanes);
typedef void (*sv_recoder)(uint32_t *restrict out, const uint32_t *in, size_t count);

/* Words are 32-bit integers and floats. Pairs are doubles, and integers of any width. A count is a
 * multiple of SV_RUN, or else one, which of the AVX2 kernels only those of the first row take. */
typedef struct {
    sv_kernel words[SV_OPERATOR_COUNT], halves[SV_OPERATOR_COUNT];
    sv_pair_kernel pairs[SV_OPERATOR_COUNT];
    sv_flaw_screen word_screens[SV_FLAW_COUNT], pair_screens[SV_FLAW_COUNT];
    sv_recoder from_halves, to_halves, from_bfloats, to_bfloats;
    /* From floats; to floats from doubles or integers; and between integers of up to 32 bits. */
    sv_pair_kernel to_doubles, to_floats, resize;
} sv_kernels;

extern const sv_kernels sv_portable_kernels, sv_avx2_kernels;

/* The same as sv_compute for each lane, if sv_has_lane_kernel says so. */
bool sv_has_lane_kernel(const sv_operation *operation);
/* It may change the pointers in `lanes`. */
void sv_compute_each(const sv_operation *operation, sv_lanes *lanes);
/* Whether a lane of such an operation has one of these flaws. No operand may be uniform. */
bool sv_has_flaw_anywhere(const sv_operation *operation, uint32_t flaws, const sv_lanes *lanes);

#endif
