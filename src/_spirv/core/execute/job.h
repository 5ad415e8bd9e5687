/* What the host asks the engine to run, and what can go wrong. */
#ifndef SV_EXECUTE_JOB_H
#define SV_EXECUTE_JOB_H

#include "core/analysis/context.h"
#include "core/analysis/values/constants.h"

/* The most memory that one thread of the engine takes, beyond the host's buffers. */
#define SV_MAX_ENGINE_MEMORY ((uint64_t)1 << 31)
#define SV_MAX_WORKGROUP_SIZE 4096u
/* Offsets are 32 bits wide, and the top one marks an index that was out of bounds. */
#define SV_MAX_REGION_SIZE 0x7FFFFFFFu
#define SV_MAX_TRACE_ENTRIES 100000u
#define SV_MAX_PRINTED_LINES 100000u

/* Texels have 32 bits for each channel. They lie by level, layer, depth, row, column and sample. */
typedef struct {
    uint32_t width, height, depth, layers, levels, samples, channels;
    uint32_t stored_bits; /* 8 for UNORM and 16 for half floats, to which writes are rounded */
} sv_image;

/* The values are Vulkan's: VkFilter, VkSamplerAddressMode and VkCompareOp. */
enum { SV_NEAREST, SV_LINEAR };
enum {
    SV_REPEAT,
    SV_MIRRORED_REPEAT,
    SV_CLAMP_TO_EDGE,
    SV_CLAMP_TO_BORDER,
    SV_MIRROR_CLAMP_TO_EDGE
};
enum { SV_COMPARE_LESS = 1, SV_COMPARE_EQUAL = 2, SV_COMPARE_GREATER = 4 }; /* its bits */

typedef struct {
    uint32_t mag_filter, min_filter, mipmap_mode, address_modes[3], compare;
    float border[4], lod_bias, min_lod, max_lod;
} sv_sampler;

/* The host's memory for a variable, a parameter, or a function's result. The elements of an array
 * of descriptors follow each other, with one id. */
typedef struct {
    uint32_t id;
    uint8_t *data;
    uint32_t size;    /* of the whole, or of a row */
    bool has_rows;    /* one for each invocation, with a value's scalars packed in order */
    bool is_written;  /* or else the engine takes it for constant */
    uint64_t address; /* its device address, or zero */
    sv_image image;
    sv_sampler sampler;
} sv_host_memory;

typedef struct {
    sv_context *context;
    sv_constants *constants;
    uint32_t function;
    uint32_t stage;     /* an ExecutionModel, or SV_NONE to call the function once for each row */
    uint32_t counts[3]; /* of workgroups, or of pixels or rows */
    uint32_t workgroup_size[3]; /* ones, unless it is a compute shader */
    uint32_t subgroup_size;
    bool checks;
    uint32_t traced;    /* an invocation, or SV_NONE */
    uint64_t max_steps; /* zero for the default */
    const sv_host_memory *memories;
    uint32_t memory_count;
    uint8_t *discarded; /* a byte for each pixel, or NULL */
} sv_job;

/* Invocations are numbered by workgroup and then within it, or by row and then column. */
typedef struct {
    const char *kind;                        /* NULL if there is no fault */
    uint32_t number, invocation;             /* or SV_NONE */
    uint32_t other_number, other_invocation; /* the other access, or where a value came from */
    uint32_t variable;                       /* or zero */
    uint32_t reached;                        /* the variable that an undefined value reached */
    char path[96];                           /* from the variable to an element */
    char detail[200];
} sv_fault;

#endif
