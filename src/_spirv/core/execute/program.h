/* An entry point as a flat program, with its calls inlined. It holds nothing of the host's memory,
 * and never changes, so any number of jobs and threads can share it.
 *
 * Blocks are in an order in which every branch leads forward, but for a loop's way back. Running
 * the first block that has lanes waiting therefore rejoins them at each merge block. */
#ifndef SV_EXECUTE_PROGRAM_H
#define SV_EXECUTE_PROGRAM_H

#include "findings.h"
#include "steps.h"
#include "core/analysis/context.h"
#include "core/analysis/types.h"

#define SV_MAX_STEPS (1u << 21)
#define SV_MAX_WORKGROUP_SIZE 4096u
/* Offsets are 32 bits wide, and the top one marks an index that was out of bounds. */
#define SV_MAX_REGION_SIZE 0x7FFFFFFFu

/* The first block computes what is steady: the same for all invocations of a job. It runs once,
 * and invocations start at the second. */
enum { SV_SETUP_BLOCK, SV_ENTRY_BLOCK };

/* A variable, a parameter or a function's result for which each job will have memory. */
typedef struct {
    uint32_t id;
    bool has_rows;   /* one for each invocation, with a value's scalars packed in order */
    bool is_written; /* through this id or another; else its bytes are steady */
    bool is_carried; /* it is an output whose bad values are for the next stage to find */
    uint32_t least_size;
} sv_slot;

typedef enum { SV_BLEND_NONE, SV_BLEND_ALPHA, SV_BLEND_PREMULTIPLIED, SV_BLEND_ADD } sv_blend;

/* All that a translation depends on. */
typedef struct {
    sv_context *context;
    sv_constants *constants;
    uint32_t function;
    uint32_t stage; /* an ExecutionModel, or SV_NONE to call the function once for each row */
    uint32_t workgroup_size[3]; /* ones, unless it is a compute shader */
    uint32_t subgroup_size;
    bool checks, traces;
    bool relaxes_to_halves, flushes_denormals;
    bool is_drawn; /* it is a fragment shader whose inputs have a row for each vertex */
    sv_blend blend;
    const sv_slot *slots;
    uint32_t slot_count;
} sv_recipe;

typedef struct {
    uint64_t value; /* of a switch's case */
    uint32_t block;
} sv_target;

/* A call that was inlined. */
typedef struct {
    uint32_t number; /* of its instruction */
    uint32_t caller; /* the index + 1 of the call that it is in, or zero */
} sv_call;

typedef struct {
    uint32_t first_step;
    uint32_t instruction_count;
    uint32_t cost; /* how many of those do work; only for a fragment shader with checks */
} sv_program_block;

/* Some instructions in a row that a block stands for. Those of a block follow each other. */
typedef struct {
    uint32_t block, first_number, end_number;
    uint32_t fixed_way; /* + 1, if it ends in a branch on a constant, which became a jump */
} sv_stretch;

typedef enum {
    SV_REGION_HOST,
    SV_REGION_WORKGROUP,
    SV_REGION_PRIVATE,
    SV_REGION_REGISTERS /* only the translation knows these bytes */
} sv_region_kind;

/* The memory of a variable or a descriptor. The first region is the null pointer's, the program's
 * come next, and a job adds the host's. */
typedef struct {
    sv_region_kind kind;
    uint32_t variable, size;
    uint32_t start; /* within a workgroup's or an invocation's memory */
    bool starts_defined;
    const struct sv_host_memory *host; /* never NULL in a job */
    uint32_t allocation;               /* in a job */
} sv_region;

typedef struct {
    uint32_t index, value;
} sv_constant_register;

typedef struct {
    sv_recipe recipe;
    const sv_module *module;
    sv_types types;
    sv_idmap variable_types; /* a variable to the index + 1 of what one of its regions holds */
    sv_buffer steps, arguments, targets, blocks, stretches, regions, constants, calls;
    sv_buffer refusals; /* findings. Without blocks, the last is about the whole program */
    uint32_t register_count;
    uint32_t group_size, private_size, workgroup_memory_size;
    uint32_t last_step_for_helpers; /* after it, nothing that a helper computes can matter */
    uint32_t granule;               /* the smallest access, in bytes */
    bool uses_subgroups, has_atomics, prints;
    bool can_discard, replaces_depth, has_early_tests, has_interlock; /* of a fragment shader */
    bool has_square_quads;                                            /* DerivativeGroupQuadsKHR */
    bool has_vulkan_model;                                            /* else it has GLSL450's */
} sv_program;

/* Verifies the module, and translates the recipe's function. What the engine lacks is a refusal,
 * and no failure. Free the program either way; it borrows all that the recipe points to. */
bool sv_translate(sv_program *program, const sv_recipe *recipe, sv_error *error);
void sv_program_free(sv_program *program);
/* Appends a line for each block and each step. */
void sv_print_program(const sv_program *program, sv_buffer *text);

SV_INLINE uint32_t sv_block_count(const sv_program *program) {
    return SV_ROW_COUNT(sv_program_block, &program->blocks);
}
SV_INLINE const sv_program_block *sv_block_at(const sv_program *program, uint32_t block) {
    return &SV_ROWS(sv_program_block, &program->blocks)[block];
}
SV_INLINE const sv_step *sv_last_step(const sv_program *program, uint32_t block) {
    uint32_t end = block + 1 < sv_block_count(program) ? sv_block_at(program, block + 1)->first_step
                                                       : SV_ROW_COUNT(sv_step, &program->steps);
    return &SV_ROWS(sv_step, &program->steps)[end - 1];
}
SV_INLINE const sv_target *sv_targets_of(const sv_program *program, const sv_step *step) {
    return SV_ROWS(sv_target, &program->targets) + step->targets.first;
}

/* The engine numbers a workgroup's invocations in the order of their lanes, where four in a row are
 * a quad. This gives an invocation's number as the host counts, by LocalInvocationIndex. */
SV_INLINE uint32_t sv_host_invocation(const sv_program *program, uint32_t invocation) {
    if (!program->has_square_quads) return invocation;
    uint32_t width = program->recipe.workgroup_size[0], place = invocation % (2 * width);
    return invocation - place + (place >> 1 & 1) * width + place / 4 * 2 + (place & 1);
}

/* The built-ins that SV_STEP_BUILT_IN computes. */
bool sv_is_computed_built_in(uint32_t built_in);

#endif
