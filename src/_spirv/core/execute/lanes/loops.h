/* The engine's own loops over lanes. Counts are multiples of SV_LANE_UNIT, but for those of
 * `fill` and `choose_bits`. */
#ifndef SV_EXECUTE_LANES_LOOPS_H
#define SV_EXECUTE_LANES_LOOPS_H

#include "core/execute/job.h"

/* The places of an access to memory, and the lanes that it is for. */
typedef struct {
    uint8_t *bytes;
    const uint32_t *places, *mask;
    size_t count, size;
} sv_spread;

/* The operands of an `index` step. One that is NULL has the value beside it in all lanes. */
typedef struct {
    const uint32_t *bases, *indices, *mask;
    uint32_t base, index, stride;
    size_t count;
} sv_indexing;

/* The highest of some lanes. An offset that is far stays so. */
typedef struct {
    uint32_t index, offset;
} sv_ceilings;

/* A row has a result, a name and parameters. */
/* clang-format off */
#define SV_LOOPS(X) \
    X(void, fill, (uint32_t *out, uint32_t value, size_t count)) \
    /* copies the lanes of a mask */ \
    X(void, blend, (uint32_t *restrict out, const uint32_t *in, const uint32_t *mask, size_t count)) \
    X(void, blend_by_bits, (uint32_t *restrict out, const uint32_t *in, const uint8_t *bits, size_t count)) \
    /* the union of the bits in the lanes of a mask */ \
    X(uint32_t, unite, (const uint32_t *words, const uint32_t *mask, size_t count)) \
    X(uint32_t, highest, (const uint32_t *words, size_t count)) \
    /* the highest of some bits, in the lanes of a mask */ \
    X(uint32_t, highest_bits, (const uint32_t *words, uint32_t bits, const uint32_t *mask, size_t count)) \
    /* whether all lanes are in the mask, and have the first one's word */ \
    X(bool, are_same, (const uint32_t *words, const uint32_t *mask, size_t count)) \
    /* of some bits, those whose words aren't zero, and their count. It reads 64 words for each */ \
    X(uint32_t, choose_bits, (uint64_t *restrict chosen, const uint32_t *words, const uint64_t *bits, size_t count)) \
    X(void, unpack_bits, (uint32_t *restrict mask, const uint8_t *bits, size_t count)) \
    /* bases plus strides, with an index of zero outside the mask */ \
    X(sv_ceilings, add_strides, (uint32_t *restrict out, const sv_indexing *given)) \
    /* places and a mask for the offsets that are below `room`. It gives the lanes that aren't */ \
    X(uint32_t, locate, (uint32_t *restrict places, uint32_t *restrict inside, const sv_spread *offsets, const uint32_t *starts, uint32_t room)) \
    /* `start` plus the places, or SV_NONE outside the mask */ \
    X(void, list_places, (uint32_t *restrict out, const sv_spread *from, uint32_t start)) \
    /* reads up to four bytes in all lanes, whatever the mask */ \
    X(void, gather, (uint32_t *restrict out, const sv_spread *from)) \
    /* writes up to four bytes in the lanes of the mask, in their order */ \
    X(void, scatter, (const sv_spread *to, const uint32_t *values))
/* NOLINTNEXTLINE(bugprone-macro-parentheses): it makes a declaration. */
#define SV_DECLARE_LOOP(result, name, parameters) result (*name) parameters;
typedef struct { SV_LOOPS(SV_DECLARE_LOOP) } sv_loops;
/* clang-format on */

extern const sv_loops sv_portable_loops, sv_avx2_loops;

const sv_loops *sv_choose_loops(void);

#endif
