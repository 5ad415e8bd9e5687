/* A machine, and the batch of invocations that it runs. All kinds of step work on these. */
#ifndef SV_EXECUTE_RUN_STATE_H
#define SV_EXECUTE_RUN_STATE_H

#include "core/analysis/values/kernels.h"
#include "core/execute/lanes/loops.h"
#include "core/execute/machine.h"

/* What is known of a register. */
enum {
    SV_IS_UNIFORM = 1,  /* all lanes have the value in `uniforms` */
    SV_IS_UNFILLED = 2, /* and the lanes themselves don't hold it yet */
    SV_HAS_SHADOW = 4,  /* its shadow counts; see shadows.h */
    SV_HAS_CEILING = 8  /* it holds offsets, and `uniforms` has the highest */
};

typedef struct sv_batch sv_batch;

/* Two lanes that have traded places; or, after some such rows, their count. */
typedef union {
    struct {
        uint16_t low, high;
    };
    uint32_t count;
} sv_trade;

struct sv_machine {
    sv_job *job;
    sv_batch *batch; /* the one that runs */
    struct sv_schedule *schedule;
    struct sv_drawing *drawing; /* NULL unless it is for a draw */
    sv_report report;
    bool has_ended, failed;
    uint64_t spent;               /* the work of all batches */
    uint64_t *runs, *divergences; /* by block */
    uint64_t *ways; /* by target of a branch or a switch: the real lanes that went there */
    uint64_t *switch_tallies;       /* by way; zero between steps */
    struct sv_orders *orders;       /* NULL without checks */
    struct sv_histories *histories; /* likewise */
    sv_idmap finding_rows;          /* by instruction and rule, + 1 */
    sv_buffer origins;              /* see origins.c */
    sv_idmap marks;                 /* by the hash of their origins */
};

/* An array "by lane" has a word for each lane. A mask is one with all bits set in its lanes. */
struct sv_batch {
    sv_machine *machine;
    const sv_job *job;
    const sv_program *program;
    const sv_loops *loops;
    uint32_t lanes;
    bool checks;

    /* The step in hand. */
    const sv_step *step;
    const uint32_t *results, *operands;

    void *allocation;
    /* By register. Its lanes have no fixed place, since a move may trade them. */
    uint32_t **registers;
    uint32_t (*uniforms)[SV_RUN];
    uint8_t *states;
    uint32_t *shadows; /* and then by lane */

    uint32_t number, block;
    uint32_t *active;      /* the mask of the lanes that run the block; see sv_need_mask */
    uint32_t *real;        /* the mask of those that are no helpers */
    uint64_t *active_bits; /* the same as `active`, with a bit for each lane */
    uint64_t *parked;      /* by block: such bits for the lanes that wait at it */
    uint32_t *waiting;     /* by block: how many do */
    uint32_t *next_block;  /* the top of a stack of those blocks, which is the first; or SV_NONE */
    uint32_t first, end;   /* all active lanes are between these */
    uint32_t mask_first, mask_end; /* the same for `active`, even if it is stale */
    sv_buffer trades;              /* see compaction.c */

    uint64_t
        spent_when_settled; /* by the machine, when lanes last traded or a step took the mask */
    uint32_t thinning_loop; /* the header that a thin batch last went back to */
    uint32_t active_count, live_count;
    uint32_t absent_count;       /* of lanes that wait for others, which aren't live meanwhile */
    const sv_step *resumed_step; /* where the block goes on, if not at its start */
    bool is_watched;             /* to see whether it spins */
    bool has_helpers, is_mask_stale;
    struct sv_waiting *waits;
    uint64_t spent; /* toward the step limit */

    /* By lane. A group is counted within the batch. */
    uint32_t *invocations, *groups, *locals;
    uint32_t *rows;  /* of the host's inputs and outputs: the invocations, or a draw's pixels */
    uint32_t *costs; /* of the blocks that it has run, if the job has costs */
    uint32_t *local_ids[3]; /* or its pixel's x and y */
    uint32_t *zeros, *private_starts, *workgroup_starts;
    /* By lane, for one step at a time. */
    uint32_t *pending, *wanted, *inside, *places;
    uint32_t *marks; /* that observers give to what is read; zeros, unless `has_marks` */
    bool has_marks;
    sv_buffer counted; /* by finding, a bit for each lane */

    uint8_t *private_memory, *workgroup_memory;
    uint32_t *private_shadow, *workgroup_shadow; /* by granule */
    uint32_t *defined_bytes; /* by workgroup region: how many are known to be, from its start */
    struct sv_order *order;
    struct sv_history *workgroup_history;
    struct sv_screen *screen;
    struct sv_fragments *fragments; /* NULL unless it is for a draw */
};

#define SV_DECLARE_RUNNER(kind, name, results, operands, effects)                                  \
    void sv_run_##name(sv_batch *self);
SV_STEPS(SV_DECLARE_RUNNER)
#define SV_RUN_STEP(kind, name, results, operands, effects)                                        \
    case SV_STEP_##kind:                                                                           \
        if (!((effects) & SV_GOES_BY_BITS)) sv_need_mask(self);                                    \
        sv_run_##name(self);                                                                       \
        break;

#define SV_EACH_LANE(lane)                                                                         \
    for (size_t lane = self->first, lane##_end = self->end; (lane) < lane##_end; (lane)++)

SV_INLINE size_t sv_bit_words(const sv_batch *self) { return (self->lanes + 63) / 64; }

SV_INLINE uint64_t *sv_parked_at(const sv_batch *self, uint32_t block) {
    return self->parked + block * sv_bit_words(self);
}

SV_INLINE void sv_fill_lanes(const sv_batch *self, uint32_t *lanes, uint32_t value, size_t count) {
    self->loops->fill(lanes, value, count);
}
/* Copies the lanes of a mask. */
SV_INLINE void sv_blend_lanes(const sv_batch *self, uint32_t *to, const uint32_t *from,
                              const uint32_t *mask) {
    size_t first = self->first;
    self->loops->blend(to + first, from + first, mask + first, self->end - first);
}
/* Whether `words` isn't zero in some lane of a mask. */
SV_INLINE bool sv_any_lane(const sv_batch *self, const uint32_t *words, const uint32_t *mask) {
    return self->loops->unite(words + self->first, mask + self->first, self->end - self->first) !=
           0;
}

SV_INLINE uint32_t *sv_lanes_of(const sv_batch *self, uint32_t index) {
    return self->registers[index];
}

SV_INLINE uint32_t *sv_read(sv_batch *self, uint32_t index) {
    if (self->states[index] & SV_IS_UNFILLED) {
        sv_fill_lanes(self, sv_lanes_of(self, index), self->uniforms[index][0], self->lanes);
        self->states[index] ^= SV_IS_UNFILLED;
    }
    return sv_lanes_of(self, index);
}

SV_INLINE const uint32_t *sv_operand(sv_batch *self, uint32_t which) {
    return sv_read(self, self->operands[which]);
}
SV_INLINE bool sv_is_uniform(const sv_batch *self, uint32_t which) {
    return self->states[self->operands[which]] & SV_IS_UNIFORM;
}
SV_INLINE uint32_t sv_uniform(const sv_batch *self, uint32_t which) {
    return self->uniforms[self->operands[which]][0];
}
SV_INLINE bool sv_all_uniform(const sv_batch *self) {
    for (uint32_t which = 0; which < self->step->operand_count; which++)
        SV_TRY(sv_is_uniform(self, which));
    return true;
}
/* A register's value in one lane, without filling the others. */
SV_INLINE uint32_t sv_word_at(const sv_batch *self, uint32_t index, size_t lane) {
    return self->states[index] & SV_IS_UNIFORM ? self->uniforms[index][0]
                                               : sv_lanes_of(self, index)[lane];
}
SV_INLINE uint32_t sv_operand_at(const sv_batch *self, uint32_t which, size_t lane) {
    return sv_word_at(self, self->operands[which], lane);
}
SV_INLINE uint64_t sv_pair_at(const sv_batch *self, uint32_t which, size_t lane) {
    return sv_operand_at(self, which, lane) | (uint64_t)sv_operand_at(self, which + 1, lane) << 32;
}

/* A result's lanes, to be written. It has no shadow until the step gives it one. */
SV_INLINE uint32_t *sv_result(sv_batch *self, uint32_t which) {
    self->states[self->results[which]] = 0;
    return sv_lanes_of(self, self->results[which]);
}

SV_INLINE void sv_make_uniform(sv_batch *self, uint32_t index, uint32_t value) {
    uint32_t *run = self->uniforms[index];
    for (size_t at = 0; at < SV_RUN; at++) run[at] = value;
    self->states[index] = SV_IS_UNIFORM | SV_IS_UNFILLED;
}
SV_INLINE void sv_set_uniform(sv_batch *self, uint32_t which, uint32_t value) {
    sv_make_uniform(self, self->results[which], value);
}

/* Sets one lane of a result of one register or two. */
SV_INLINE void sv_put_pair(sv_batch *self, size_t lane, uint64_t bits) {
    sv_lanes_of(self, self->results[0])[lane] = (uint32_t)bits;
    if (self->step->result_count > 1)
        sv_lanes_of(self, self->results[1])[lane] = (uint32_t)(bits >> 32);
}

/* Computes the results of a pure step lane by lane, or once if its operands are uniform. */
typedef void (*sv_lane_function)(const sv_batch *self, size_t lane, uint32_t *results);
void sv_compute_lanes(sv_batch *self, sv_lane_function compute);

/* The operands and results of the operation in hand, from the first active lane on. Uniform ones
 * have all their lanes only if it `fills` them. */
void sv_find_operation_lanes(sv_batch *self, sv_lanes *lanes, bool fills);

/* Whether what a lane does counts. */
SV_INLINE bool sv_is_real(const sv_batch *self, size_t lane) {
    return self->active[lane] & self->real[lane];
}

/* Puts the active lanes of a mask in `places`, and gives their count. A loop over them has no
 * branch to mispredict. */
SV_INLINE size_t sv_list_lanes(const sv_batch *self, const uint32_t *mask) {
    const uint32_t *active = self->active;
    uint32_t *restrict lanes = self->places;
    size_t count = 0;
    SV_EACH_LANE(lane) {
        lanes[count] = (uint32_t)lane;
        count += active[lane] & mask[lane] & 1;
    }
    return count;
}

SV_INLINE uint32_t sv_step_index(const sv_batch *self) {
    return (uint32_t)(self->step - SV_ROWS(sv_step, &self->program->steps));
}
SV_INLINE const sv_step *sv_step_at(const sv_batch *self, uint32_t index) {
    return &SV_ROWS(sv_step, &self->program->steps)[index];
}

/* A step as a lane runs it. */
SV_INLINE sv_event sv_event_at(const sv_batch *self, const sv_step *step, size_t lane) {
    return (sv_event){step->number, step->call, self->invocations[lane], true};
}
SV_INLINE sv_event sv_event_of(const sv_batch *self, size_t lane) {
    return sv_event_at(self, self->step, lane);
}

/* Ends the run for want of memory, and gives zero. */
SV_INLINE uint32_t sv_fail_machine(sv_machine *machine) {
    machine->failed = machine->has_ended = true;
    return 0;
}

/* Counts work that the number of steps doesn't show. */
void sv_spend(sv_batch *self, uint64_t work);

/* tallies.c */
bool sv_is_ignored(const sv_batch *self, sv_rule rule, uint32_t number);
/* Counts a lane that breaks a rule at an instruction, unless that or the other one is ignored. True
 * if no lane has done so before: the caller must then add the finding. A fatal one needs no tally.
 */
bool sv_tally(sv_batch *self, sv_rule rule, uint32_t number, uint32_t other_number, size_t lane);
/* The same, among those with one key in place of one instruction. */
bool sv_tally_under(sv_batch *self, uint32_t key, sv_rule rule, uint32_t number,
                    uint32_t other_number, size_t lane);
void sv_add_finding(sv_machine *machine, const sv_finding *finding);

/* batch.c */
uint64_t sv_batch_bytes(const sv_job *job);
/* It has run the setup block. NULL for want of memory. */
sv_batch *sv_batch_new(sv_machine *machine);
void sv_batch_free(sv_batch *self);
/* Gives it the invocations of the job's batch with that number. */
void sv_batch_start(sv_batch *self, uint32_t number);

/* flow.c */
/* Runs a block with the lanes of a mask, which may be `active` itself. */
void sv_activate(sv_batch *self, uint32_t block, const uint32_t *mask);
/* Goes on with the lanes that wait at the first block, if any are live. */
void sv_go_on(sv_batch *self);
/* Brings `first` and `end` in line with the active bits. */
void sv_follow_bits(sv_batch *self);
void sv_renew_mask(sv_batch *self);
/* Short blocks seldom need `active`, so it is only made from the bits when a step does. */
SV_INLINE void sv_need_mask(sv_batch *self) {
    self->spent_when_settled = self->machine->spent;
    if (self->is_mask_stale) sv_renew_mask(self);
}
size_t sv_first_real_lane(const sv_batch *self);
/* Runs the block in hand, and turns to the next. */
void sv_run_block(sv_batch *self);

/* compaction.c */
/* Moves the active lanes to the front, if that is likely to pay for a loop. */
void sv_compact(sv_batch *self, uint32_t header);
void sv_undo_compaction(sv_batch *self);

/* steps.c: runs the block in hand, and stops at its last step. False if the run has ended, or
 * all the active lanes have to wait. */
bool sv_run_inner_steps(sv_batch *self);

#endif
