/* A program with its bindings, and a number of invocations to run. */
#ifndef SV_EXECUTE_JOB_H
#define SV_EXECUTE_JOB_H

#include "program.h"
#include "core/raster/scanner.h"

/* The most memory that one thread of the engine takes, beyond the host's buffers. */
#define SV_MAX_ENGINE_MEMORY ((uint64_t)1 << 31)
#define SV_MAX_TRACE_ENTRIES 100000u
#define SV_MAX_PRINTED_LINES 100000u
/* Steps work on whole multiples of this many lanes. */
#define SV_LANE_UNIT SV_RUN
/* A fragment shader's batch is a square of pixels. */
#define SV_TILE_SIDE 16u

/* Texels have 32 bits for each channel. They lie by level, layer, depth, row, column and sample. */
typedef struct {
    uint32_t width, height, depth, layers, levels, samples, channels;
    sv_texel_format format; /* to which writes are rounded */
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

typedef struct {
    uint32_t mag_filter, min_filter, mipmap_mode, address_modes[3], compare;
    float border[4], lod_bias, min_lod, max_lod;
} sv_sampler;

/* The index + 1 of a bad value that a vertex shader has left in an output, or zero. */
typedef uint16_t sv_carried;

/* A byte of a buffer or an image, and who wrote it last. The instruction is zero if none has. */
typedef struct {
    uint32_t offset, number, invocation;
} sv_watch;

/* The host's memory for a slot, or for a device address. The elements of an array of descriptors
 * follow each other, with one id. */
typedef struct sv_host_memory {
    sv_slot slot;
    uint32_t size; /* of the whole, or of a row */
    uint8_t *data;
    uint64_t address; /* its device address, or zero */
    /* NULL, or a byte for each of the data's, which is zero until that is written. */
    uint8_t *written;
    /* NULL, or rows like the data's, with an sv_carried in the place of each scalar. */
    uint8_t *carried;
    sv_watch *watch;    /* or NULL */
    bool lacks_members; /* the unwritten bytes are members that the host left out */
    sv_image image;
    sv_sampler sampler;
} sv_host_memory;

/* The bytes of some regions that overlap. The first allocation stands for all that isn't the
 * host's. */
typedef struct {
    const uint8_t *start, *end;
    bool is_written;
} sv_allocation;

typedef struct {
    uint32_t step, time;
    uint32_t batch;
    uint32_t word;
} sv_suspect_key;

/* A read that a later write raced with; see memory/conflicts.c. */
typedef struct {
    sv_suspect_key read;
    uint32_t rule, writing_step, writer;
} sv_suspect;

/* How some lanes spent their turn. A later one outweighs an earlier one. */
typedef enum {
    SV_TURN_STUCK,   /* they will repeat themselves until memory changes */
    SV_TURN_POLLING, /* they read the same again and again, but they may be counting */
    SV_TURN_FRUITFUL
} sv_turn;

/* What the machines have in common. An epoch ends whenever one of them gets somewhere. */
typedef struct {
    uint32_t next_batch, machines;
    uint64_t epoch;
    /* In this epoch: the machines that have had a round without fruit, and that see no way out. */
    uint32_t idle_machines, hopeless_machines;
    sv_turn best_turn;
} sv_progress;

/* A machine's place among them. Zeroed, it has none yet. */
typedef struct {
    bool is_taken;
    uint64_t round_began_in, idle_in, hopeless_in; /* epochs */
} sv_seat;

/* Where a drawn program's fragments come from, and what they go through. */
typedef struct {
    sv_mesh mesh;
    sv_depth_test depth_test;
    uint8_t *covered;              /* a byte for each pixel */
    const uint8_t *carried_causes; /* a byte for each of the vertex shader's bad values */
    uint32_t carried_count;
} sv_draw;

/* Set the first group, and zero the rest. It borrows all that it points to. */
typedef struct {
    const sv_program *program;
    uint32_t counts[3];  /* of workgroups, or of pixels or rows */
    const sv_draw *draw; /* NULL unless the program is drawn */
    uint32_t traced;     /* an invocation or a draw's pixel, or SV_NONE */
    uint64_t max_steps;  /* zero for the default */
    const sv_host_memory *memories;
    uint32_t memory_count;
    uint8_t *discarded; /* a byte for each pixel, or NULL */
    uint8_t *blamed;    /* likewise, for the severities of its findings */
    uint8_t *costs;     /* a word for each pixel, or NULL; only for one machine */
    bool goes_on;       /* past an error */
    bool allows_unused_reads;
    bool keeps_undefined; /* a bad value that is stored is no finding, and may leave unwritten bytes
                           */
    uint32_t ignored_rules;              /* a bit for each */
    const uint8_t *ignored_instructions; /* a byte for each, or NULL */
    sv_suspect *suspects;                /* of an earlier run; planning sorts them */
    uint32_t suspect_count;

    sv_region *regions;
    uint32_t region_count, first_host_region;
    sv_idmap first_regions; /* by variable */
    sv_buffer allocations;
    /* How invocations lie in the lanes of a batch. */
    uint32_t lanes, group_lanes, groups_in_batch, batch_count;
    uint32_t widening; /* how many times the usual number of lanes a batch may have */
    /* What the threads share as they run. */
    void *lock;
    sv_progress progress;
} sv_job;

/* Free the job either way. */
bool sv_job_plan(sv_job *job, sv_error *error);
void sv_job_free(sv_job *job);
/* The number of the batch that holds an invocation. */
uint32_t sv_batch_of(const sv_job *job, uint32_t invocation);

/* progress.c */
/* The number of a batch that no machine has taken yet, or SV_NONE. */
uint32_t sv_job_take_batch(sv_job *job, sv_seat *seat);
/* Takes the outcome of one machine's round, and gives that of all machines. */
sv_turn sv_job_report_round(sv_job *job, sv_seat *seat, sv_turn outcome);
/* For a machine that is stuck. True once all of them have said so. */
bool sv_job_gives_up(sv_job *job, sv_seat *seat);
/* No machine starts another batch after this, if the leaving one has ever taken one. */
void sv_job_leave(sv_job *job, sv_seat *seat);

/* NULL if there is none. */
const sv_suspect *sv_find_suspect(const sv_job *job, sv_suspect_key read);

SV_INLINE const sv_allocation *sv_allocation_of(const sv_job *job, const sv_region *region) {
    return &SV_ROWS(sv_allocation, &job->allocations)[region->allocation];
}

SV_INLINE uint64_t sv_job_groups(const sv_job *job) {
    return sv_product((uint64_t)job->counts[0] * job->counts[1], job->counts[2]);
}

/* All invocations' numbers are below this. */
SV_INLINE uint64_t sv_invocation_limit(const sv_job *job) {
    return job->draw ? SV_NONE : sv_job_groups(job) * job->program->group_size;
}

SV_INLINE bool sv_fits_row(const sv_host_memory *memory, sv_span span) {
    return memory->slot.has_rows && (uint64_t)span.offset + span.size <= memory->size;
}

/* The null pointer's region stands in for one that isn't there. */
SV_INLINE const sv_region *sv_region_at(const sv_job *job, uint32_t index) {
    return &job->regions[index < job->region_count ? index : 0];
}

#endif
