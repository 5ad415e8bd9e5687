/* Barriers. Lanes run together, so all that will ever reach one are there at once. */
#include "core/execute/memory/access.h"
#include "core/execute/ordering/order.h"

static void check_convergence(sv_batch *self, size_t lane) {
    size_t first = lane - self->locals[lane];
    for (size_t other = first; other < first + self->program->group_size; other++) {
        if (self->active[other]) continue;
        bool is_new = false;
        for (size_t waiter = lane; waiter < first + self->program->group_size; waiter++)
            is_new |= self->active[waiter] &&
                      sv_tally(self, SV_RULE_DIVERGENT_BARRIER, self->step->number, 0, waiter);
        if (is_new)
            sv_add_finding(
                self->machine,
                &(sv_finding){
                    .rule = SV_RULE_DIVERGENT_BARRIER,
                    .event = sv_event_of(self, lane),
                    .other = {.invocation = self->invocations[other], .has_invocation = true},
                    .detail = sv_say("it waits at a barrier that another invocation of its "
                                     "workgroup doesn't reach with it")});
        return;
    }
}

void sv_run_barrier(sv_batch *self) {
    if (!self->checks) return;
    sv_synchronize(self);
    if (self->step->barrier.waiting != SV_TO_WORKGROUP) return;
    sv_settle_workgroup_history(self);
    if (self->active_count == self->job->groups_in_batch * self->program->group_size) return;
    uint32_t last_group = SV_NONE;
    SV_EACH_LANE(lane) {
        if (!self->active[lane] || self->groups[lane] == last_group) continue;
        last_group = self->groups[lane];
        check_convergence(self, lane);
    }
}
