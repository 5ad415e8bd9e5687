/* Which batch runs. In a round, all lanes that spin get a turn. Another batch starts when none is
 * left, or when a round of every machine has brought nothing. */
#include "waiting.h"

#include "core/execute/drawing/draw.h"

/* A loop that polls may still end by itself, so its subgroup waits for it this long. */
enum { ROUNDS_OF_POLLING = 64 };

static sv_batch **batches_of(const sv_schedule *schedule) {
    return SV_ROWS(sv_batch *, &schedule->batches);
}

static bool adopt(sv_machine *machine, sv_batch *batch) {
    sv_schedule *schedule = machine->schedule;
    if (batch == NULL) return sv_fail_machine(machine);
    sv_append(&schedule->batches, (const void *)&batch, sizeof(sv_batch *));
    if (schedule->batches.failed) {
        sv_batch_free(batch);
        return sv_fail_machine(machine);
    }
    return schedule->first_countdowns == NULL || sv_add_waiting(batch) || sv_fail_machine(machine);
}

bool sv_start_schedule(sv_machine *machine) {
    sv_schedule *schedule = machine->schedule = calloc(1, sizeof *schedule);
    SV_TRY(schedule != NULL);
    schedule->round = 1;
    sv_batch *batch = sv_batch_new(machine);
    machine->failed |= batch != NULL && !sv_find_watched_loops(schedule, batch);
    SV_TRY(adopt(machine, batch));
    machine->batch = batch;
    return !machine->failed;
}

void sv_free_schedule(sv_machine *machine) {
    sv_schedule *schedule = machine->schedule;
    if (schedule == NULL) return;
    sv_job_leave(machine->job, &schedule->seat);
    for (uint32_t at = 0; at < SV_ROW_COUNT(sv_batch *, &schedule->batches); at++)
        sv_batch_free(batches_of(schedule)[at]);
    sv_buffer_free(&schedule->batches);
    sv_buffer_free(&schedule->variables);
    sv_idmap_free(&schedule->freed_steps);
    free(schedule->first_countdowns);
    free(schedule->is_steady);
    free(schedule);
}

/* Absent lanes have a second set of registers. */
static bool has_room(const sv_machine *machine) {
    uint64_t started = machine->schedule->started;
    return started == 0 || (started + 1) * 2 * sv_batch_bytes(machine->job) <= SV_MAX_ENGINE_MEMORY;
}

/* One of a draw's bands gives any number of batches. */
static uint32_t next_number(sv_machine *machine) {
    sv_scanner *scanner = machine->drawing ? &machine->drawing->scanner : NULL;
    if (scanner != NULL && scanner->has_band) return scanner->band;
    uint32_t number = sv_job_take_batch(machine->job, &machine->schedule->seat);
    if (scanner != NULL && number != SV_NONE) sv_start_band(scanner, number);
    return number;
}

static bool start_batch(sv_machine *machine) {
    sv_schedule *schedule = machine->schedule;
    uint32_t number = has_room(machine) ? next_number(machine) : SV_NONE;
    SV_TRY(number != SV_NONE);
    if (schedule->started == SV_ROW_COUNT(sv_batch *, &schedule->batches))
        SV_TRY(adopt(machine, sv_batch_new(machine)));
    schedule->cursor = schedule->started++;
    schedule->outcome = SV_TURN_FRUITFUL;
    machine->batch = batches_of(schedule)[schedule->cursor];
    sv_batch_start(machine->batch, number);
    return true;
}

/* Makes the batch at the cursor a spare one. */
static void retire(sv_schedule *schedule) {
    sv_batch **batches = batches_of(schedule), *done = batches[schedule->cursor];
    schedule->started--;
    memmove((void *)(batches + schedule->cursor), (const void *)(batches + schedule->cursor + 1),
            (schedule->started - schedule->cursor) * sizeof(sv_batch *));
    batches[schedule->started] = done;
    schedule->outcome = SV_TURN_FRUITFUL;
}

static void report_deadlock(sv_machine *machine) {
    const sv_schedule *schedule = machine->schedule;
    sv_wait wait = batches_of(schedule)[0]->waits->wait;
    uint32_t spinning = 0, held = 0;
    for (uint32_t at = 0; at < schedule->started; at++) {
        const sv_batch *batch = batches_of(schedule)[at];
        for (size_t lane = 0; lane < batch->lanes; lane++)
            if (batch->waits->steps[lane] != SV_NONE)
                *(batch->waits->rounds[lane] ? &spinning : &held) += 1;
    }
    sv_phrase others = held ? sv_say(", and %u at barriers", held) : (sv_phrase){""};
    sv_add_finding(
        machine, &(sv_finding){
                     .rule = SV_RULE_STEP_LIMIT,
                     .event = wait.event,
                     .variable = wait.variable,
                     .path = sv_path_to(machine->job->program, wait.variable, wait.offset, false),
                     .detail = sv_say(
                         "it waits for a change that nothing %s: %u %s%s",
                         has_room(machine) ? "is left to make"
                                           : "can make, as no more workgroups fit in 2 GiB",
                         spinning,
                         spinning == 1 ? "invocation waits in a loop" : "invocations wait in loops",
                         others.text)});
}

static bool free_held_step(const sv_schedule *schedule) {
    for (uint32_t at = 0; at < schedule->started; at++)
        if (sv_free_held_step(batches_of(schedule)[at])) return true;
    return false;
}

/* True if it has started a batch. Many may be needed, so each time it starts more. */
static bool end_round(sv_machine *machine) {
    sv_schedule *schedule = machine->schedule;
    sv_turn all = sv_job_report_round(machine->job, &schedule->seat, schedule->outcome);
    schedule->others_are_busy = all == SV_TURN_FRUITFUL && schedule->outcome != SV_TURN_FRUITFUL;
    schedule->idle_rounds = all == SV_TURN_FRUITFUL ? 0 : schedule->idle_rounds + 1;
    schedule->outcome = SV_TURN_STUCK;
    schedule->cursor = 0;
    schedule->round += schedule->round == SV_NONE ? 2 : 1;
    if (all == SV_TURN_FRUITFUL) return false;
    schedule->starts_left = schedule->started / 2;
    if (start_batch(machine)) return true;
    if (schedule->idle_rounds < (all == SV_TURN_STUCK ? 2 : ROUNDS_OF_POLLING)) return false;
    if (free_held_step(schedule)) schedule->outcome = SV_TURN_FRUITFUL;
    else if (all == SV_TURN_STUCK && sv_job_gives_up(machine->job, &schedule->seat))
        report_deadlock(machine);
    return false;
}

bool sv_find_work(sv_machine *machine) {
    sv_schedule *schedule = machine->schedule;
    /* Lanes that woke have gone on without falling asleep again. */
    if (machine->batch->is_watched) schedule->outcome = SV_TURN_FRUITFUL;
    machine->batch->is_watched = false;
    while (!machine->has_ended) {
        if (schedule->cursor < schedule->started) {
            sv_batch *batch = machine->batch = batches_of(schedule)[schedule->cursor];
            if (batch->absent_count == 0) retire(schedule);
            else if (sv_wake_some(batch)) return true;
            else schedule->cursor++;
        } else if (schedule->started == 0) {
            schedule->starts_left = 0;
            return start_batch(machine);
        } else if (schedule->starts_left > 0) {
            schedule->starts_left--;
            if (start_batch(machine)) return true;
        } else if (end_round(machine)) {
            return true;
        }
    }
    return false;
}
