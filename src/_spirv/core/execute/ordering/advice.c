/* What to tell the author about two accesses that race. It is read from the code around them. */
#include "order.h"

static const sv_step *step_at(const sv_program *program, uint32_t index) {
    return &SV_ROWS(sv_step, &program->steps)[index];
}

/* How far a step's semantics reach for a class of memory. */
static uint32_t reach_for(const sv_step *step, uint32_t memory) {
    return step->sharing.semantics.classes >> memory & 1 ? step->sharing.reach : SV_TO_INVOCATION;
}

/* Whether a step is an atomic on memory that invocations so far apart share. */
static bool can_carry(const sv_step *step, sv_reach distance) {
    return step->kind == SV_STEP_ATOMIC &&
           (distance < SV_TO_DEVICE || step->sharing.memory != SV_WORKGROUP_MEMORY);
}

static const char *missing_acquire(const sv_program *program, uint32_t later, sv_reach distance) {
    uint32_t memory = step_at(program, later)->sharing.memory, widest = SV_TO_INVOCATION;
    for (uint32_t at = later + 1; at-- > 0;) {
        const sv_step *step = step_at(program, at);
        if (step->sharing.semantics.acquires) widest = sv_max(widest, reach_for(step, memory));
        if (!can_carry(step, distance) || step->atomic.action == SV_ATOMIC_STORE) continue;
        if (widest == SV_TO_INVOCATION || sv_min(widest, step->sharing.reach) >= distance) break;
        return "the acquire before it needs a wider scope";
    }
    return "it lacks an acquire of this memory after the other's release";
}

const char *sv_missing_order(const sv_program *program, uint32_t earlier_step, uint32_t later_step,
                             sv_reach distance, bool has_arrived) {
    static const char *const BARRIERS[] = {
        [SV_WORKGROUP_MEMORY] = "no barrier orders the two",
        [SV_BUFFER_MEMORY] = "no barrier orders the two for buffer memory",
        [SV_IMAGE_MEMORY] = "no barrier orders the two for image memory"};
    const sv_step *earlier = step_at(program, earlier_step);
    uint32_t memory = earlier->sharing.memory, widest = SV_TO_INVOCATION;
    bool has_signal = false;
    if (earlier->kind == SV_STEP_ATOMIC && step_at(program, later_step)->kind == SV_STEP_ATOMIC)
        return "the two atomics need a wider scope, which holds both invocations";
    if (has_arrived) return missing_acquire(program, later_step, distance);
    for (uint32_t at = earlier_step; at < SV_ROW_COUNT(sv_step, &program->steps); at++) {
        const sv_step *step = step_at(program, at);
        if (step->sharing.semantics.releases) widest = sv_max(widest, reach_for(step, memory));
        if (step->kind == SV_STEP_BARRIER && step->barrier.waiting != SV_TO_INVOCATION &&
            distance < SV_TO_DEVICE) {
            bool is_between = at < later_step && widest != SV_TO_INVOCATION;
            if (is_between && sv_min(widest, step->barrier.waiting) < distance)
                return "the barrier between the two needs a wider scope";
            if (!has_signal) break;
        }
        if (!can_carry(step, distance) || step->atomic.action == SV_ATOMIC_LOAD) continue;
        has_signal |= at != earlier_step && at != later_step;
        if (widest == SV_TO_INVOCATION) continue;
        if (sv_min(widest, step->sharing.reach) < distance)
            return "the release after the other access needs a wider scope";
        return missing_acquire(program, later_step, distance);
    }
    if (has_signal) return "the other access lacks a release of this memory after it";
    return distance < SV_TO_DEVICE
               ? BARRIERS[memory]
               : "no barrier orders two workgroups: that takes a release and an acquire";
}

const char *sv_missing_visibility(const sv_program *program, uint32_t earlier_step,
                                  uint32_t later_step, sv_reach distance) {
    sv_sharing earlier = step_at(program, earlier_step)->sharing;
    sv_sharing later = step_at(program, later_step)->sharing;
    if (!program->has_vulkan_model) return "memory that workgroups share must be coherent";
    if (earlier.is_private || later.is_private)
        return "a private access is never shared: make it coherent, or at least non-private";
    if (earlier.reach < distance)
        return earlier.reach == SV_TO_INVOCATION
                   ? "nothing makes the write available: make it coherent"
                   : "the write must be coherent in a wider scope";
    return later.reach == SV_TO_INVOCATION
               ? "nothing makes the write visible: make the read coherent"
               : "the read must be coherent in a wider scope";
}
