/* A machine's registers and memory, which the kinds of step share. */
#ifndef SV_EXECUTE_RUN_STATE_H
#define SV_EXECUTE_RUN_STATE_H

#include "core/execute/machine.h"

/* What is known of a register. */
enum {
    SV_IS_UNIFORM = 1,   /* all lanes have the value in `uniforms` */
    SV_IS_UNFILLED = 2,  /* and the lanes themselves don't hold it yet */
    SV_HAS_UNDEFINED = 4 /* its shadow counts: the step + 1 that made a lane undefined, or zero */
};

/* An access, for finding races. */
typedef struct {
    uint32_t invocation; /* + 1 */
    uint32_t time, step;
} sv_touch;

/* The accesses to some memory, in pages that exist once they are touched. */
typedef struct {
    sv_touch **pages;
    size_t page_count;
} sv_history;

/* The kinds of memory that a barrier can order. */
enum { SV_WORKGROUP_MEMORY, SV_BUFFER_MEMORY, SV_MEMORY_KINDS };

/* For a workgroup or a subgroup, as times. */
typedef struct {
    uint32_t fenced[SV_MEMORY_KINDS];  /* its last fence */
    uint32_t ordered[SV_MEMORY_KINDS]; /* the last fence before its last barrier */
    uint32_t read_atomically, acquired;
} sv_order;

struct sv_machine {
    sv_program *program;
    const sv_step *steps, *step;
    const uint32_t *arguments; /* of the step in hand */
    uint32_t lanes;
    bool checks, failed;
    sv_findings findings;

    void *register_memory;
    uint32_t *registers, *shadows, *uniforms;
    uint8_t *states;

    /* The batch in hand. A mask has all bits set in its lanes. */
    bool is_running;
    uint32_t batch, block;
    uint32_t *active;
    uint32_t *real;      /* the lanes that are no helpers */
    uint32_t *parked;    /* the block that a lane waits at */
    uint32_t first, end; /* all active lanes are between these */
    uint32_t active_count, live_count;
    bool has_helpers;
    uint32_t *waiting;                       /* by block */
    uint32_t *invocations, *groups, *locals; /* by lane; a group is counted within the batch */
    uint32_t *local_ids; /* x, y and z, each for all lanes; or those of their pixels */
    uint32_t *zeros, *private_starts, *workgroup_starts;
    uint64_t spent, total_spent;
    uint64_t *runs, *divergences; /* by block */

    uint8_t *private_memory, *workgroup_memory;
    uint32_t *private_shadow, *workgroup_shadow; /* by granule */
    sv_history workgroup_history, *histories;    /* the latter by region */
    sv_order *group_orders, *subgroup_orders;
    uint32_t *released; /* by workgroup of the job: the fence that an atomic write has published */
    uint32_t time;
    uint64_t history_bytes;
    sv_touch spare_touch;
};

/* The shadow of memory that nothing has written. */
#define SV_UNWRITTEN SV_NONE
#define SV_EACH_LANE(lane)                                                                         \
    for (size_t lane = self->first, lane##_end = self->end; (lane) < lane##_end; (lane)++)

SV_INLINE uint32_t *sv_lanes_of(const sv_machine *self, uint32_t index) {
    return self->registers + (size_t)index * self->lanes;
}
SV_INLINE uint32_t *sv_shadow_of(const sv_machine *self, uint32_t index) {
    return self->shadows + (size_t)index * self->lanes;
}
SV_INLINE uint32_t sv_step_mark(const sv_machine *self) {
    return (uint32_t)(self->step - self->steps) + 1;
}
void sv_fill_lanes(uint32_t *lanes, uint32_t value, size_t count);

SV_INLINE uint32_t *sv_read(sv_machine *self, uint32_t index) {
    if (self->states[index] & SV_IS_UNFILLED) {
        sv_fill_lanes(sv_lanes_of(self, index), self->uniforms[index], self->lanes);
        self->states[index] ^= SV_IS_UNFILLED;
    }
    return sv_lanes_of(self, index);
}

SV_INLINE uint32_t sv_operand_index(const sv_machine *self, uint32_t which) {
    return self->arguments[self->step->result_count + which];
}
SV_INLINE const uint32_t *sv_operand(sv_machine *self, uint32_t which) {
    return sv_read(self, sv_operand_index(self, which));
}
SV_INLINE bool sv_is_uniform(const sv_machine *self, uint32_t which) {
    return self->states[sv_operand_index(self, which)] & SV_IS_UNIFORM;
}
SV_INLINE uint32_t sv_uniform(const sv_machine *self, uint32_t which) {
    return self->uniforms[sv_operand_index(self, which)];
}
/* An operand's value in one lane, without filling the others. */
SV_INLINE uint32_t sv_operand_at(const sv_machine *self, uint32_t which, size_t lane) {
    return sv_is_uniform(self, which) ? sv_uniform(self, which)
                                      : sv_lanes_of(self, sv_operand_index(self, which))[lane];
}
SV_INLINE uint64_t sv_pair_at(const sv_machine *self, uint32_t which, size_t lane) {
    return sv_operand_at(self, which, lane) | (uint64_t)sv_operand_at(self, which + 1, lane) << 32;
}

/* A result's lanes, to be written. */
SV_INLINE uint32_t *sv_result(sv_machine *self, uint32_t which) {
    self->states[self->arguments[which]] = 0;
    return sv_lanes_of(self, self->arguments[which]);
}

SV_INLINE void sv_set_uniform(sv_machine *self, uint32_t which, uint32_t value) {
    self->states[self->arguments[which]] = SV_IS_UNIFORM | SV_IS_UNFILLED;
    self->uniforms[self->arguments[which]] = value;
}

/* Whether a lane's accesses count. */
SV_INLINE bool sv_is_real(const sv_machine *self, size_t lane) {
    return self->active[lane] & self->real[lane];
}
SV_INLINE bool sv_has_fault(const sv_machine *self) { return self->findings.fault.kind != NULL; }
#define SV_FAULT(kind, lane, ...)                                                                  \
    sv_set_fault(&self->findings.fault, kind, self->step->number, self->invocations[lane],         \
                 __VA_ARGS__)

/* shadows.c: undefined values. */
/* An operand's shadow, which is zeros if it has none. */
SV_INLINE const uint32_t *sv_operand_shadow(const sv_machine *self, uint32_t which) {
    uint32_t index = sv_operand_index(self, which);
    return self->states[index] & SV_HAS_UNDEFINED ? sv_shadow_of(self, index) : self->zeros;
}
/* A result's shadow, to be changed. It starts as zeros. */
uint32_t *sv_result_shadow(sv_machine *self, uint32_t which);
/* Makes the results undefined where any of the operands from `first` to `end` is. */
void sv_inherit_shadows(sv_machine *self, uint32_t first, uint32_t end);
void sv_shadow_operation(sv_machine *self);
void sv_shadow_move(sv_machine *self);
void sv_shadow_copy(sv_machine *self);
/* A fault if one of these operands is undefined in a lane that counts. It `reaches` something. */
bool sv_require_defined(sv_machine *self, uint32_t first, uint32_t end, const char *reaches);

/* memory.c */
void sv_run_index(sv_machine *self);
void sv_run_size(sv_machine *self);
void sv_run_resolve(sv_machine *self);
void sv_run_load(sv_machine *self);
void sv_run_store(sv_machine *self);
void sv_run_atomic(sv_machine *self);
void sv_run_forget(sv_machine *self);
/* Names the variable of the fault, and the element at an offset of its region. */
void sv_blame_memory(sv_machine *self, const sv_region *region, uint32_t offset);

/* races.c. `place` is the access's byte within all the memory that has this history. */
void sv_check_race(sv_machine *self, const sv_region *region, size_t place, size_t lane);
/* The same for all lanes that count. A lane's place is `start + starts[lane] + offsets[lane]`. */
void sv_check_races(sv_machine *self, const sv_region *region, size_t start, const uint32_t *starts,
                    const uint32_t *offsets);
void sv_run_barrier(sv_machine *self);
void sv_clear_history(sv_history *history);
void sv_free_history(sv_history *history);

/* lanes.c: what depends on a lane's place among the others. */
void sv_run_built_in(sv_machine *self);
void sv_run_derivative(sv_machine *self);
void sv_run_ballot(sv_machine *self);
void sv_run_shuffle(sv_machine *self);
void sv_run_reduce(sv_machine *self);

/* images.c */
void sv_run_image(sv_machine *self);

/* steps.c: runs the block in hand up to its last step. False at a fault. */
bool sv_run_steps(sv_machine *self);

#endif
