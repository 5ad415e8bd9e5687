/* What the machines of a job tell each other. */
#include "job.h"

#include "core/support/once.h"

static void end_epoch(sv_progress *progress) {
    progress->epoch++;
    progress->idle_machines = progress->hopeless_machines = 0;
    progress->best_turn = SV_TURN_STUCK;
}

uint32_t sv_job_take_batch(sv_job *job, sv_seat *seat) {
    sv_progress *progress = &job->progress;
    uint32_t number = SV_NONE;
    sv_spin_lock(&job->lock);
    if (progress->next_batch < job->batch_count) {
        number = progress->next_batch++;
        progress->machines += !seat->is_taken;
        seat->is_taken = true;
        end_epoch(progress);
    }
    sv_spin_unlock(&job->lock);
    return number;
}

sv_turn sv_job_report_round(sv_job *job, sv_seat *seat, sv_turn outcome) {
    sv_progress *progress = &job->progress;
    sv_spin_lock(&job->lock);
    if (outcome == SV_TURN_FRUITFUL) end_epoch(progress);
    if (seat->round_began_in == progress->epoch) {
        progress->idle_machines += seat->idle_in != progress->epoch;
        progress->best_turn = sv_max(progress->best_turn, outcome);
        seat->idle_in = progress->epoch;
    }
    seat->round_began_in = progress->epoch;
    sv_turn all =
        progress->idle_machines == progress->machines ? progress->best_turn : SV_TURN_FRUITFUL;
    sv_spin_unlock(&job->lock);
    return all;
}

bool sv_job_gives_up(sv_job *job, sv_seat *seat) {
    sv_progress *progress = &job->progress;
    sv_spin_lock(&job->lock);
    if (seat->idle_in == progress->epoch && seat->hopeless_in != progress->epoch) {
        progress->hopeless_machines++;
        seat->hopeless_in = progress->epoch;
    }
    bool is_over = progress->hopeless_machines == progress->machines;
    sv_spin_unlock(&job->lock);
    return is_over;
}

void sv_job_leave(sv_job *job, sv_seat *seat) {
    sv_progress *progress = &job->progress;
    if (!seat->is_taken) return;
    sv_spin_lock(&job->lock);
    progress->next_batch = job->batch_count;
    progress->machines--;
    end_epoch(progress);
    sv_spin_unlock(&job->lock);
    seat->is_taken = false;
}
