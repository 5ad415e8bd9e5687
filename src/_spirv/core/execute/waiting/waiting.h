/* Lanes that wait for each other. docs/memory-model.md has the whole picture.
 *
 * Loops that branch on shared memory are watched now and then. If all lanes in one repeat
 * themselves, they step aside, and other lanes and batches run. Those step aside in turn at a
 * barrier or a subgroup operation that an absent lane belongs at. */
#ifndef SV_EXECUTE_WAITING_WAITING_H
#define SV_EXECUTE_WAITING_WAITING_H

#include "core/execute/memory/access.h"

/* What a loop did from one visit of its header to the next, as hashes. */
typedef struct {
    uint64_t variables, traffic, polls;
} sv_iteration;

/* Where an invocation waits, and for what. */
typedef struct {
    sv_event event;
    uint32_t variable, offset;
} sv_wait;

/* A batch's part. It has none if no loop is watched. */
typedef struct sv_waiting {
    /* By block: the visits until a header is watched, and between the last two watches. */
    uint32_t *countdowns, *intervals;

    /* The watch, while the batch `is_watched`. */
    uint32_t header, visits, active_count;
    uint32_t inner_visits, inner_patience; /* of loops in it, until one takes the watch over */
    sv_iteration last, present;
    bool has_just_woken;
    uint64_t spent_at_waking;
    sv_wait wait;

    /* The absent lanes. By lane: the step that it goes on at or SV_NONE, that one's block, and the
     * round in which it began to spin or zero. */
    uint32_t *steps, *blocks, *rounds;
    uint32_t *registers; /* theirs, and then their shadows; NULL until one has left */

} sv_waiting;

/* A machine's part. */
typedef struct sv_schedule {
    uint32_t *first_countdowns; /* by block; zero unless it heads a loop that is watched */
    uint32_t *loop_ends;        /* by such a block: the last of its loop */
    sv_buffer variables;        /* the registers that moves write */
    bool *is_steady;            /* by register */
    sv_idmap freed_steps;       /* subgroup operations that no longer wait for absent lanes */

    sv_buffer batches; /* the first `started` have lanes left, and the rest are spare */
    uint32_t started, cursor;
    uint32_t round, idle_rounds, starts_left;
    sv_turn outcome;
    sv_seat seat;
    bool others_are_busy;
} sv_schedule;

/* loops.c: fills the schedule's first four members from a new batch, if any loop is watched. False
 * for want of memory. */
bool sv_find_watched_loops(sv_schedule *schedule, const sv_batch *batch);
/* Whether a step reads memory in the way of one that polls. */
bool sv_is_poll(const sv_step *step);

/* spins.c */
/* At the start of a block. True if the active lanes have left. */
bool sv_spins(sv_batch *self);
void sv_begin_watch(sv_batch *self, bool has_just_woken);
void sv_watch_access(sv_batch *self, const sv_access *access);

/* absence.c */
/* False for want of memory. */
bool sv_add_waiting(sv_batch *self);
void sv_free_waiting(sv_batch *self);
void sv_start_waiting(sv_batch *self);
void sv_put_to_sleep(sv_batch *self);
/* Holds the lanes that must wait before the step in hand. True if that leaves none. */
bool sv_holds_all(sv_batch *self);
/* For a batch without running lanes. False if none can go on in this round. */
bool sv_wake_some(sv_batch *self);
/* Lets the first subgroup operation that holds lanes go on without the absent, if there is one. */
bool sv_free_held_step(sv_batch *self);

/* schedule.c */
/* Makes the machine's first batch. False for want of memory. */
bool sv_start_schedule(sv_machine *machine);
void sv_free_schedule(sv_machine *machine);
/* Gives the machine a batch with lanes to run. False if none is left, or the run has ended. */
bool sv_find_work(sv_machine *machine);

#endif
