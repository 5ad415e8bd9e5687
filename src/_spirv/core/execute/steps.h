/* The steps of a program. Each does one thing for all lanes of a batch.
 *
 * A register holds 32 bits for each lane. A pair is two registers, a low and a high word. A pointer
 * is an offset and the index of a region. */
#ifndef SV_EXECUTE_STEPS_H
#define SV_EXECUTE_STEPS_H

#include "findings.h"
#include "sharing.h"
#include "core/formats/formats.h"

/* In an offset: an index on the way to it was out of bounds. */
#define SV_FAR_OFFSET 0x80000000u

/* NOLINTBEGIN(cert-int09-c): some operands take several places. */
/* The operands of the steps that go to memory. */
enum { SV_OFFSET, SV_REGION, SV_VALUE, SV_COMPARATOR = SV_VALUE + 2 };
/* Those of `index`. */
enum { SV_INDEX_BASE, SV_INDEX, SV_INDEX_LENGTH };
/* Those of `texel`. */
enum {
    SV_TEXEL_IMAGE,
    SV_TEXEL_PLACE,
    SV_TEXEL_LAYER = SV_TEXEL_PLACE + 3,
    SV_TEXEL_LEVEL,
    SV_TEXEL_SAMPLE,
    SV_TEXEL_OPERANDS
};
/* Those of `test`. */
enum { SV_TESTED_DEPTH, SV_TESTED_MASK };
/* Those of `sample`. */
enum {
    SV_LOOKUP_IMAGE,
    SV_LOOKUP_SAMPLER,
    SV_LOOKUP_PLACE,
    SV_LOOKUP_LAYER = SV_LOOKUP_PLACE + 3,
    SV_LOOKUP_REFERENCE,
    SV_LOOKUP_LOD, /* or the bias, with gradients */
    SV_LOOKUP_MIN_LOD,
    SV_LOOKUP_COMPONENT,
    SV_LOOKUP_OFFSETS,
    SV_LOOKUP_GRADIENTS = SV_LOOKUP_OFFSETS + 3, /* three along x, and three along y */
    SV_LOOKUP_OPERANDS = SV_LOOKUP_GRADIENTS + 6
};
/* NOLINTEND(cert-int09-c) */
/* The results of `measure`. */
enum { SV_MEASURE_LAYERS = 3, SV_MEASURE_LEVELS, SV_MEASURE_SAMPLES, SV_MEASURES };

typedef enum {
    SV_IS_PURE = 1,    /* its results follow from its operands and the bindings alone */
    SV_CAN_FAULT = 2,  /* with checks, it counts even if nothing uses its results */
    SV_HAS_EFFECT = 4, /* it always counts */
    SV_ENDS_BLOCK = 8,
    SV_HAS_TARGETS = 16,
    SV_GOES_BY_BITS = 32, /* it asks for the mask of active lanes itself, if it needs that */
} sv_step_effects;

/* In place of a count of registers that each step has for itself. */
#define SV_VARIES 255

/* A row has a kind, its name, its numbers of results and of operands, and its effects. The comment
 * gives the results, the operands, and the member of sv_step's union that it uses. */
/* clang-format off */
#define SV_INNER_STEPS(X) \
    /* one; three; `operate` */ \
    X(OPERATE, operate, 1, 3, SV_IS_PURE | SV_GOES_BY_BITS) \
    /* a pair; three pairs; `operate` */ \
    X(OPERATE_WIDE, operate_wide, 2, 6, SV_IS_PURE | SV_GOES_BY_BITS) \
    X(COPY, copy, 1, 1, SV_GOES_BY_BITS) \
    /* a variable, of which only the active lanes change; one; `move` */ \
    X(MOVE, move, 1, 1, SV_GOES_BY_BITS) \
    /* one that is bad in all lanes; none; `doubt` */ \
    X(UNDEFINED, undefined, 1, 0, 0) \
    /* one; one, and a condition under which it is bad; `doubt` */ \
    X(DOUBT, doubt, 1, 2, 0) \
    /* none; a condition under which a promise is broken; `doubt` */ \
    X(EXPECT, expect, 0, 1, SV_HAS_EFFECT) \
    /* none; one that must be the same in each cluster of lanes; `doubt` */ \
    X(EXPECT_UNIFORM, expect_uniform, 0, 1, SV_HAS_EFFECT) \
    /* one; none; `built_in` */ \
    X(BUILT_IN, built_in, 1, 0, 0) \
    /* one; a float; `derivative` */ \
    X(DERIVATIVE, derivative, 1, 1, 0) \
    /* four words; a condition */ \
    X(BALLOT, ballot, 4, 1, 0) \
    /* one; one, and the lane of the subgroup to read it in */ \
    X(SHUFFLE, shuffle, 1, 2, 0) \
    /* a pair; a pair, and the identity's; `reduce` */ \
    X(REDUCE, reduce, 2, 4, 0) \
    /* a cooperative matrix's scalars; those of A, B and C; `product`. High words follow low ones */ \
    X(MULTIPLY, multiply, SV_VARIES, SV_VARIES, 0) \
    /* the first region of `variable`, and how many it has; none */ \
    X(BINDING, binding, 2, 0, SV_IS_PURE) \
    /* how many elements fit before the region's end; a pointer; `array` */ \
    X(LENGTH, length, 1, 2, SV_IS_PURE) \
    /* an offset; an offset, an index and a length; `array` */ \
    X(INDEX, index, 1, 3, SV_CAN_FAULT) \
    /* a pointer; a device address as a pair */ \
    X(RESOLVE, resolve, 2, 2, SV_IS_PURE) \
    /* one, or a pair; a pointer; `access` */ \
    X(LOAD, load, SV_VARIES, 2, SV_CAN_FAULT) \
    /* none; a pointer and a pair; `access` */ \
    X(STORE, store, 0, 4, SV_HAS_EFFECT) \
    /* a pair; a pointer, a pair, and a pair to compare with; `atomic` */ \
    X(ATOMIC, atomic, 2, 6, SV_HAS_EFFECT) \
    /* none; none; `forget` */ \
    X(FORGET, forget, 0, 0, SV_HAS_EFFECT) \
    /* none; none; `barrier` */ \
    X(BARRIER, barrier, 0, 0, SV_HAS_EFFECT) \
    /* one, or a pair, from each lane's row; a region; `input` */ \
    X(INPUT, input, SV_VARIES, 1, 0) \
    /* none; a region, and a pair for each lane's row; `access` */ \
    X(OUTPUT, output, 0, 3, SV_HAS_EFFECT) \
    /* one, or a pair, from the rows of a triangle's vertices; a region; `varying` */ \
    X(VARYING, varying, SV_VARIES, 1, 0) \
    /* none; SV_TESTED_*. The fragments that fail become helpers */ \
    X(TEST, test, 0, 2, SV_HAS_EFFECT) \
    /* none; those of `output`, and its alpha as a pair; `blend` */ \
    X(BLEND, blend, 0, 5, SV_HAS_EFFECT) \
    /* an offset in the image's region; SV_TEXEL_*; `texel` */ \
    X(TEXEL, texel, 1, SV_TEXEL_OPERANDS, 0) \
    /* four channels; a pointer; `image` */ \
    X(READ_TEXEL, read_texel, 4, 2, 0) \
    /* none; a pointer and four channels; `image` */ \
    X(WRITE_TEXEL, write_texel, 0, 6, SV_HAS_EFFECT) \
    /* four channels; SV_LOOKUP_*; `image` */ \
    X(SAMPLE, sample, 4, SV_LOOKUP_OPERANDS, 0) \
    /* width, height, depth and SV_MEASURE_*; an image and a level; `image` */ \
    X(MEASURE, measure, SV_MEASURES, 2, SV_IS_PURE) \
    /* one; one that is being stored in the output `variable` */ \
    X(DELIVER, deliver, 1, 1, 0) \
    /* none; the region of a descriptor that is being loaded */ \
    X(REQUIRE, require, 0, 1, SV_HAS_EFFECT) \
    X(DEMOTE, demote, 0, 0, SV_HAS_EFFECT) \
    /* none; pairs */ \
    X(PRINT, print, 0, SV_VARIES, SV_HAS_EFFECT) \
    X(TRACE, trace, 0, SV_VARIES, SV_HAS_EFFECT)

#define SV_LEAVES (SV_HAS_EFFECT | SV_ENDS_BLOCK)
#define SV_LAST_STEPS(X) \
    /* none; none; `targets` */ \
    X(JUMP, jump, 0, 0, SV_LEAVES | SV_HAS_TARGETS | SV_GOES_BY_BITS) \
    /* none; a condition; `targets`, of which the first is for true */ \
    X(BRANCH, branch, 0, 1, SV_LEAVES | SV_HAS_TARGETS | SV_GOES_BY_BITS) \
    /* none; a pair; `targets`, of which the first is the default */ \
    X(SWITCH, switch, 0, 2, SV_LEAVES | SV_HAS_TARGETS) \
    X(DISCARD, discard, 0, 0, SV_LEAVES) \
    X(END, end, 0, 0, SV_LEAVES) \
    X(UNREACHABLE, unreachable, 0, 0, SV_LEAVES) \
    /* none; none; `refuse`. A job whose bindings let lanes come here doesn't start */ \
    X(REFUSE, refuse, 0, 0, SV_LEAVES)

#define SV_STEPS(X) SV_INNER_STEPS(X) SV_LAST_STEPS(X)
#define SV_DECLARE_STEP(kind, name, results, operands, effects) SV_STEP_##kind,
typedef enum { SV_STEPS(SV_DECLARE_STEP) SV_STEP_KINDS } sv_step_kind;
/* clang-format on */

typedef struct {
    const char *name;
    uint8_t results, operands, effects;
} sv_step_facts;

extern const sv_step_facts SV_STEP_FACTS[SV_STEP_KINDS];

/* Some bytes, counted from where a pointer leads. */
typedef struct {
    uint32_t offset, size;
} sv_span;

typedef enum {
    SV_ATOMIC_LOAD,
    SV_ATOMIC_STORE,
    SV_ATOMIC_EXCHANGE,
    SV_ATOMIC_COMPARE_EXCHANGE,
    SV_ATOMIC_OPERATE
} sv_atomic_action;

typedef enum { SV_SMOOTH, SV_LINEAR_ON_SCREEN, SV_FLAT } sv_interpolation_kind;

typedef enum { SV_FILTER, SV_GATHER, SV_FIND_LOD } sv_lookup_action;

/* What an instruction and its image's type say of a lookup. */
typedef struct {
    sv_lookup_action action;
    uint32_t axes;
    bool is_cube, compares, has_gradients, is_integer, is_unnormalized;
    sv_texel_format format; /* the one that a storage image declares, or zeros */
} sv_lookup_form;

typedef struct {
    sv_step_kind kind;
    uint32_t number;   /* the instruction that it came from */
    uint32_t call;     /* the index + 1 of the call that it was inlined for, or zero */
    uint32_t variable; /* the one that it is about, or zero */
    /* Its registers in the program's `arguments`: results, and then operands. */
    uint32_t first, result_count, operand_count;
    sv_sharing sharing; /* of a barrier, or of a step that goes to memory */
    union {
        struct {
            sv_operation operation;
            sv_kernel kernel;
            uint32_t arity; /* the operands from this one on are zeros */
            uint32_t flaws; /* the bits of sv_flaw that the checks look for */
        } operate;
        struct {
            uint32_t last_live_block; /* lanes that wait after it never read what they hold */
            bool ends_operand;        /* nothing else reads that, so its lanes can be taken */
        } move;
        struct {
            uint32_t which, component;
        } built_in;
        struct {
            uint32_t axis;
            bool is_fine;
        } derivative;
        struct {
            sv_operation operation;
            uint32_t how; /* a GroupOperation */
            uint32_t cluster_size;
        } reduce;
        struct {
            uint32_t rows, columns, depth; /* A has `depth` columns, and B as many rows */
            uint32_t words;                /* of each number */
            bool is_float;
        } product;
        struct {
            uint32_t stride;
            uint32_t padding; /* the part of a stride that the last element doesn't need */
        } array;
        struct {
            sv_cause cause;
            uint32_t offset; /* for an unwritten output: its byte in `variable` */
            uint32_t cluster_size;
        } doubt;
        sv_span access;
        struct {
            sv_span span;
            bool is_smooth; /* it is a float that varies across a primitive */
        } input;
        struct {
            sv_span span;
            sv_interpolation_kind how; /* unless it is flat, it gives 32 bits for a half too */
            uint32_t corner;           /* the one that a flat value comes from */
        } varying;
        struct {
            sv_span span;
            bool is_alpha;
        } blend;
        struct {
            bool may_be_missing, is_read;
        } texel;
        struct {
            sv_operation operation; /* its formats hold for every action */
            sv_atomic_action action;
        } atomic;
        struct {
            uint32_t region; /* the private one that becomes undefined */
        } forget;
        struct {
            sv_reach waiting; /* who waits for whom; a fence has the invocation alone */
        } barrier;
        sv_lookup_form image;
        struct {
            uint32_t first, count; /* in the program's `targets` */
        } targets;
        struct {
            uint32_t finding; /* in the program's `refusals` */
        } refuse;
    };
} sv_step;

SV_INLINE bool sv_step_is(const sv_step *step, sv_step_effects effects) {
    return SV_STEP_FACTS[step->kind].effects & effects;
}

#endif
