#include "job.h"

/* Enough lanes to hide the cost of a step, and few enough to keep registers in the cache. */
#define BATCH_LANES 256u
_Static_assert(BATCH_LANES == SV_QUAD_LANES, "a list of quads fills a batch");

static uint64_t units_in(uint64_t count, uint32_t unit) { return (count + unit - 1) / unit; }

static uint32_t round_up(uint32_t count, uint32_t unit) {
    return (uint32_t)units_in(count, unit) * unit;
}

/* A large job of a small program takes wider batches. The order of atomics shows in results, so
 * those keep to one width. */
static uint32_t widening_of(const sv_job *job) {
    enum { MOST = 4, FEWEST_BATCHES = 16, CACHE_BYTES = 1 << 17 };
    const sv_program *program = job->program;
    uint64_t registers =
        program->register_count - SV_ROW_COUNT(sv_constant_register, &program->constants);
    uint64_t bytes = (registers * sizeof(uint32_t) + program->private_size) * BATCH_LANES +
                     (uint64_t)program->workgroup_memory_size * (BATCH_LANES / job->group_lanes);
    uint64_t batches = sv_product(sv_job_groups(job), job->group_lanes) / BATCH_LANES;
    uint32_t widening =
        program->has_atomics || program->recipe.stage == SV_ExecutionModel_Fragment ? 1 : MOST;
    while (widening > 1 && (batches / widening < FEWEST_BATCHES || bytes * widening > CACHE_BYTES))
        widening /= 2;
    return widening;
}

/* A fragment shader's batch is a tile or a draw's list of quads, and any other's some whole
 * workgroups. */
static void plan_batches(sv_job *job) {
    const sv_program *program = job->program;
    const sv_recipe *recipe = &program->recipe;
    bool pads = program->uses_subgroups && recipe->stage == SV_ExecutionModel_GLCompute;
    uint64_t groups = sv_job_groups(job);
    job->group_lanes = round_up(program->group_size, pads ? recipe->subgroup_size : 1);
    job->widening = widening_of(job);
    job->groups_in_batch = sv_max(job->widening * BATCH_LANES / job->group_lanes, 1);
    if (job->draw != NULL) {
        job->batch_count = job->draw->mesh.band_count;
    } else if (recipe->stage == SV_ExecutionModel_Fragment) {
        job->batch_count = (uint32_t)(units_in(job->counts[0], SV_TILE_SIDE) *
                                      units_in(job->counts[1], SV_TILE_SIDE));
    } else {
        if (groups < job->groups_in_batch) job->groups_in_batch = sv_max((uint32_t)groups, 1);
        job->batch_count = (uint32_t)units_in(groups, job->groups_in_batch);
    }
    job->lanes = round_up(job->groups_in_batch * job->group_lanes,
                          sv_max(SV_LANE_UNIT, recipe->subgroup_size));
}

static bool list_regions(sv_job *job) {
    static const sv_host_memory NO_MEMORY = {0};
    const sv_buffer *declared = &job->program->regions;
    job->first_host_region = SV_ROW_COUNT(sv_region, declared);
    job->region_count = job->first_host_region + job->memory_count;
    job->regions = calloc(job->region_count, sizeof *job->regions);
    SV_TRY(job->regions != NULL);
    for (uint32_t index = 0; index < job->first_host_region; index++) {
        job->regions[index] = SV_ROWS(sv_region, declared)[index];
        job->regions[index].host = &NO_MEMORY;
    }
    for (uint32_t index = job->region_count; index-- > job->first_host_region;) {
        const sv_host_memory *memory = &job->memories[index - job->first_host_region];
        job->regions[index] =
            (sv_region){.variable = memory->slot.id, .size = memory->size, .host = memory};
        sv_idmap_set(&job->first_regions, memory->slot.id, index);
    }
    return !job->first_regions.failed;
}

static int compare_starts(const void *a, const void *b) {
    uintptr_t left = (uintptr_t)(*(const sv_region *const *)a)->host->data;
    uintptr_t right = (uintptr_t)(*(const sv_region *const *)b)->host->data;
    return (left > right) - (left < right);
}

static bool find_allocations(sv_job *job) {
    sv_region **sorted = (sv_region **)calloc((size_t)job->memory_count + 1, sizeof *sorted);
    SV_TRY(sorted != NULL);
    for (uint32_t at = 0; at < job->memory_count; at++)
        sorted[at] = &job->regions[job->first_host_region + at];
    qsort((void *)sorted, job->memory_count, sizeof *sorted, compare_starts);
    sv_allocation last = {0};
    for (uint32_t at = 0; at < job->memory_count; at++) {
        const sv_host_memory *memory = sorted[at]->host;
        if (memory->size == 0) continue;
        if ((uintptr_t)memory->data >= (uintptr_t)last.end) {
            sv_append(&job->allocations, &last, sizeof last);
            last = (sv_allocation){memory->data, memory->data, false};
        }
        if (memory->data + memory->size > last.end) last.end = memory->data + memory->size;
        last.is_written |= memory->slot.is_written;
        sorted[at]->allocation = SV_ROW_COUNT(sv_allocation, &job->allocations);
    }
    sv_append(&job->allocations, &last, sizeof last);
    free((void *)sorted);
    return !job->allocations.failed;
}

static int compare_reads(const void *a, const void *b) {
    return memcmp(a, b, sizeof(sv_suspect_key));
}

static int compare_suspects(const void *a, const void *b) {
    return memcmp(a, b, sizeof(sv_suspect));
}

const sv_suspect *sv_find_suspect(const sv_job *job, sv_suspect_key read) {
    return bsearch(&read, job->suspects, job->suspect_count, sizeof(sv_suspect), compare_reads);
}

bool sv_job_plan(sv_job *job, sv_error *error) {
    if (sv_block_count(job->program) == 0) return true; /* its machines will say why */
    const sv_recipe *recipe = &job->program->recipe;
    if (recipe->is_drawn != (job->draw != NULL) ||
        (recipe->is_drawn &&
         (recipe->stage != SV_ExecutionModel_Fragment || job->program->group_size != 1)))
        return sv_fail(error, SV_BAD_MEANING, 0,
                       "a draw takes a fragment shader that was translated for one");
    plan_batches(job);
    if (job->suspect_count > 0)
        qsort(job->suspects, job->suspect_count, sizeof(sv_suspect), compare_suspects);
    return (list_regions(job) && find_allocations(job)) || sv_no_memory(error);
}

void sv_job_free(sv_job *job) {
    free(job->regions);
    sv_buffer_free(&job->allocations);
    sv_idmap_free(&job->first_regions);
}

uint32_t sv_batch_of(const sv_job *job, uint32_t invocation) {
    uint32_t width = job->counts[0];
    if (job->draw != NULL) return invocation; /* no two fragments need share one */
    if (job->program->recipe.stage != SV_ExecutionModel_Fragment)
        return invocation / job->program->group_size / job->groups_in_batch;
    return invocation / width / SV_TILE_SIDE * (uint32_t)units_in(width, SV_TILE_SIDE) +
           invocation % width / SV_TILE_SIDE;
}
