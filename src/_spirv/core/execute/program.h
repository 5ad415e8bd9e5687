/* An entry point as a flat program. Calls are inlined, and a register holds 32 bits for each lane.
 *
 * Blocks are in an order in which every branch leads forward, but for a loop's way back. Running
 * the first block that has lanes waiting therefore rejoins them at each merge block. */
#ifndef SV_EXECUTE_PROGRAM_H
#define SV_EXECUTE_PROGRAM_H

#include "job.h"
#include "core/analysis/image_operands.h"
#include "core/analysis/types.h"
#include "core/analysis/values/arithmetic.h"

#define SV_MAX_STEPS (1u << 21)
/* Steps work on whole multiples of this many lanes. */
#define SV_LANE_UNIT 16u
#define SV_TILE_SIDE 16u
/* An offset that stays out of bounds whatever is added to it. */
#define SV_FAR_OFFSET 0x80000000u

/* Each comment gives the results, and then the operands. A pair is a low and a high word. */
typedef enum {
    SV_STEP_LANES,      /* one; three, for `kernel` */
    SV_STEP_WIDE,       /* a pair; three pairs, for `operation` */
    SV_STEP_COPY,       /* one; one */
    SV_STEP_MOVE,       /* the same, but only the active lanes change */
    SV_STEP_UNDEFINED,  /* one */
    SV_STEP_BUILT_IN,   /* component `detail` of the built-in `code` */
    SV_STEP_INDEX,      /* an offset; offset, index and length, with the stride `size` */
    SV_STEP_SIZE,       /* its bytes; a region */
    SV_STEP_RESOLVE,    /* offset and region; a device address as a pair */
    SV_STEP_LOAD,       /* a pair of `size` bytes; offset and region, `detail` bytes further on */
    SV_STEP_DERIVATIVE, /* one; one. `code` is the axis, and `detail` says that it is fine */
    SV_STEP_BALLOT,     /* four; a condition */
    SV_STEP_SHUFFLE,    /* one; one, and the lane of the subgroup to read it in */
    SV_STEP_REDUCE, /* a pair; a pair, and the identity's. GroupOperation `code`, clusters of `size`
                     */
    SV_STEP_IMAGE,  /* four; the SV_SLOT operands. `code` is an sv_image_action or query */
    /* The rest have effects. */
    SV_STEP_STORE,   /* none; as a load, and then a pair */
    SV_STEP_ATOMIC,  /* a pair; as a store, and a pair to compare with. `code` is the opcode */
    SV_STEP_FORGET,  /* makes the private region `code` undefined */
    SV_STEP_BARRIER, /* `code` is the Scope that waits, or SV_NONE; `detail` has MemorySemantics */
    SV_STEP_REQUIRE, /* none; one that must be defined, because it reaches an output */
    SV_STEP_DEMOTE,
    SV_STEP_PRINT, /* none; pairs */
    SV_STEP_TRACE, /* none; pairs */
    /* One of the rest ends each block. Its targets are `size` rows from `code` on. */
    SV_STEP_JUMP,
    SV_STEP_BRANCH, /* none; a condition */
    SV_STEP_SWITCH, /* none; a pair. The first target is the default */
    SV_STEP_DISCARD,
    SV_STEP_END,
    SV_STEP_UNREACHABLE,
} sv_step_kind;

/* The operands of an image step. */
enum {
    SV_SLOT_IMAGE,
    SV_SLOT_SAMPLER,
    SV_SLOT_COORDINATES,
    SV_SLOT_COORDINATE_Y,
    SV_SLOT_COORDINATE_Z,
    SV_SLOT_LAYER,
    SV_SLOT_REFERENCE,
    SV_SLOT_LOD, /* or the bias, with gradients */
    SV_SLOT_MIN_LOD,
    SV_SLOT_SAMPLE, /* or the component to gather */
    SV_SLOT_OFFSETS,
    SV_SLOT_OFFSET_Y,
    SV_SLOT_OFFSET_Z,
    SV_SLOT_GRADIENTS /* three along x and three along y, or a texel */
};
enum { SV_SLOTS = SV_SLOT_GRADIENTS + 6 };
enum { SV_IMAGE_SIZE = SV_IMAGE_WRITE + 1, SV_IMAGE_COUNTS, SV_IMAGE_LOD, SV_IMAGE_OFFSET };
/* The bits of an image step's `detail`. Its `size` is the number of axes. */
enum {
    SV_IS_CUBE = 1,
    SV_COMPARES = 2,
    SV_HAS_GRADIENTS = 4,
    SV_IS_INTEGER = 8,
    SV_IS_UNNORMALIZED = 16
};

typedef struct {
    sv_step_kind kind;
    uint32_t number;                     /* the instruction that it came from */
    uint32_t first, result_count, count; /* its registers in `arguments`: results, then operands */
    uint32_t code, size, detail, variable;
    sv_kernel kernel;
    sv_operation operation;
} sv_step;

typedef struct {
    uint64_t value; /* of a switch's case */
    uint32_t block;
} sv_target;

typedef struct {
    uint32_t first_step;
    uint32_t first_number, end_number; /* the instructions that it stands for */
} sv_program_block;

typedef enum {
    SV_REGION_HOST,
    SV_REGION_WORKGROUP,
    SV_REGION_PRIVATE,
    SV_REGION_REGISTERS
} sv_region_kind;

/* The memory of a variable or a descriptor. A pointer is an offset and the index of a region. The
 * first region is the null pointer's, and the host's follow it. */
typedef struct {
    sv_region_kind kind;
    sv_host_memory memory;
    uint32_t start; /* within a workgroup's or an invocation's memory */
    uint32_t type;  /* or zero */
    bool starts_defined;
} sv_region;

typedef struct {
    uint32_t index, value;
} sv_constant_register;

typedef struct {
    sv_job job;
    const sv_module *module;
    sv_types types;
    sv_buffer steps, arguments, targets, blocks, regions, constants;
    uint32_t register_count;
    uint32_t private_size, workgroup_memory_size;
    uint32_t granule; /* the smallest access, in bytes */
    bool uses_subgroups;
    /* How invocations lie in the lanes of a batch. */
    uint32_t lanes, group_size, group_lanes, groups_in_batch, batch_count;
    /* What the threads share as they run. */
    void *lock;
    uint32_t next_batch;
} sv_program;

/* Verifies the module, and translates the job's function. What the engine lacks is a fault, and no
 * failure. Free the program either way; it borrows all that the job points to. */
bool sv_translate(sv_program *program, const sv_job *job, sv_fault *fault, sv_error *error);
void sv_program_free(sv_program *program);

SV_INLINE const sv_region *sv_region_at(const sv_program *program, uint32_t index) {
    return &SV_ROWS(
        sv_region,
        &program->regions)[index < SV_ROW_COUNT(sv_region, &program->regions) ? index : 0];
}

/* The built-ins that SV_STEP_BUILT_IN computes. */
bool sv_varies_by_lane(uint32_t built_in);

/* Starts a fault, unless there is one already. It returns false. */
bool sv_set_fault(sv_fault *fault, const char *kind, uint32_t number, uint32_t invocation,
                  const char *format, ...) SV_PRINTF(5, 6);

#endif
