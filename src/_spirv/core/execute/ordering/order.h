/* Happens-before, by Vulkan's memory model. docs/memory-model.md has the whole picture.
 *
 * Each batch has a time, which ticks at steps that synchronize. An invocation has a view for each
 * class of memory: for every other invocation, the time before which all that one did happens
 * before now. Releases copy views, atomics and barriers carry them, and acquires join them. */
#ifndef SV_EXECUTE_ORDERING_ORDER_H
#define SV_EXECUTE_ORDERING_ORDER_H

#include "clocks.h"
#include "core/execute/run/state.h"
#include "core/support/keymap.h"

/* The first three times are for its holder and all of the holder's subgroup and workgroup, so that
 * lanes can share a view. The clock has the rest. */
typedef struct {
    uint32_t times[SV_TO_DEVICE];
    sv_clock clock;
} sv_view;

/* By scope without the invocation's, by the class of the atomic that carries it, and by class. */
typedef sv_view sv_relayed_views[SV_TO_DEVICE][SV_MEMORY_CLASSES][SV_MEMORY_CLASSES];

/* All that an invocation knows. Lanes that have synchronized alike share one. */
typedef struct {
    sv_view known[SV_MEMORY_CLASSES];
    sv_relayed_views released; /* by its fences, for a later atomic write or barrier to carry */
    sv_relayed_views pending;  /* carried to it, for a later fence to acquire */
} sv_knowledge;

/* What a step did at a time, whichever lanes ran it. */
typedef struct {
    uint32_t step, time;
    uint8_t reach, memory;
    uint8_t classes; /* its memory's, and those of its semantics */
    bool is_atomic, is_private;
} sv_moment;

/* What the releases in a release sequence have left for the invocations of one scope instance. */
typedef struct {
    uint32_t sequence; /* of the location's so far */
    sv_clock clocks[SV_MEMORY_CLASSES];
} sv_message;

/* Records of one type, by key. */
typedef struct {
    sv_keymap indices; /* + 1 */
    sv_buffer rows;
} sv_records_by_key;

/* A batch's part. */
typedef struct sv_order {
    struct sv_orders *all;
    struct sv_order *next;
    uint32_t time;
    sv_buffer knowledge;
    uint32_t *knowledge_of; /* by lane */
    uint32_t kept_knowledge;
    sv_records_by_key messages; /* to subgroups and workgroups */
    uint32_t lanes;
} sv_order;

/* An availability or visibility operation in the semantics of some lanes of a subgroup. */
typedef struct {
    uint32_t first, count; /* invocations */
    uint32_t time;
    uint8_t reach, classes;
    bool is_availability;
    sv_view known[SV_MEMORY_CLASSES];
} sv_flush;

/* A machine's part. */
typedef struct sv_orders {
    const sv_program *program;
    uint32_t reaches;  /* a bit for each scope that the program synchronizes in */
    uint32_t classes;  /* and for each class of memory in its semantics */
    bool pools_fences; /* a barrier hands the device's fences on, as under GLSL450 */
    bool has_relays;   /* atomics can carry views */
    bool is_coarse;    /* only barriers of whole workgroups order anything */
    sv_clocks clocks;
    size_t sweep_size;          /* that the clocks may grow to */
    sv_records_by_key messages; /* to the device, by address */
    sv_records_by_key logs;     /* by workgroup, a buffer of sv_flush */
    sv_order *first;
} sv_orders;

/* order.c */
/* These give NULL for want of memory. */
sv_orders *sv_orders_new(const sv_job *job);
sv_order *sv_order_new(sv_orders *all, uint32_t lanes);
/* It frees the batches' parts too. */
void sv_orders_free(sv_orders *all);
void sv_start_order(sv_batch *self);
/* These enclose a step that synchronizes. */
void sv_begin_synchronizing(sv_batch *self);
void sv_end_synchronizing(sv_batch *self);
/* Gives the index of a copy, which may be the last one's. */
uint32_t sv_add_knowledge(sv_order *order, const sv_knowledge *knowledge);
void sv_join_view(sv_orders *all, sv_view *view, sv_view other);
/* A clock that also has all that an invocation's view has. */
sv_clock sv_clock_with_view(sv_orders *all, sv_clock clock, sv_view view, uint32_t holder);
bool sv_clock_knows(const sv_orders *all, sv_clock clock, uint32_t invocation, uint32_t time);
/* The record for a key, which starts as zeros. NULL for want of memory. */
void *sv_record_for(sv_batch *self, sv_records_by_key *records, uint64_t key, size_t size);

SV_INLINE const sv_knowledge *sv_knowledge_at(const sv_order *order, uint32_t index) {
    return &SV_ROWS(sv_knowledge, &order->knowledge)[index];
}
SV_INLINE const sv_knowledge *sv_knowledge_of(const sv_batch *self, size_t lane) {
    return sv_knowledge_at(self->order, self->order->knowledge_of[lane]);
}

/* The narrowest scope that holds two invocations. `local` is the first's index in its workgroup. */
SV_INLINE sv_reach sv_distance(const sv_program *program, uint32_t invocation, uint32_t local,
                               uint32_t other) {
    uint32_t other_local = other - (invocation - local);
    if (other_local >= program->group_size) return SV_TO_DEVICE;
    if ((other_local ^ local) >= program->recipe.subgroup_size) return SV_TO_WORKGROUP;
    return other_local != local ? SV_TO_SUBGROUP : SV_TO_INVOCATION;
}

/* Whether a view has what another invocation, at some distance from its holder, did at a time. */
SV_INLINE bool sv_view_knows(const sv_orders *all, const sv_view *view, sv_reach distance,
                             uint32_t invocation, uint32_t time) {
    if (distance <= SV_TO_WORKGROUP && time < view->times[SV_TO_WORKGROUP]) return true;
    if (distance <= SV_TO_SUBGROUP && time < view->times[SV_TO_SUBGROUP]) return true;
    return view->clock != 0 && sv_clock_knows(all, view->clock, invocation, time);
}

/* fences.c: runs a barrier step's semantics in the active lanes. */
void sv_synchronize(sv_batch *self);
/* The time before which each active lane knows all that its workgroup did to a class of memory. */
uint32_t sv_time_known_to_all(const sv_batch *self, sv_memory_class memory);

/* sequences.c: the two halves of a lane's atomic, around the check of its access. */
void sv_receive(sv_batch *self, size_t lane, const uint8_t *address, sv_semantics semantics);
void sv_send(sv_batch *self, size_t lane, const uint8_t *address, sv_semantics semantics);
/* For a write that doesn't read. */
void sv_end_sequence(sv_batch *self, const uint8_t *address);

/* visibility.c */
/* Notes the availability or visibility operation of the step in hand in a lane. */
void sv_log_flush(sv_batch *self, size_t lane, uint8_t classes, bool is_availability);
/* Whether such operations bring a write, which happens before it, to a lane's access. */
bool sv_is_flushed_to(sv_batch *self, const sv_moment *write, uint32_t writer,
                      const sv_moment *access, bool is_write, size_t lane);

/* advice.c: words for what two accesses lack, which are some distance apart. */
/* `has_arrived` says that the later one's invocation would only have to acquire. */
const char *sv_missing_order(const sv_program *program, uint32_t earlier_step, uint32_t later_step,
                             sv_reach distance, bool has_arrived);
const char *sv_missing_visibility(const sv_program *program, uint32_t earlier_step,
                                  uint32_t later_step, sv_reach distance);

#endif
