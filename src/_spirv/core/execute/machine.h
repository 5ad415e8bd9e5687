/* Runs a job's batches, one after another. Several machines may share a job, each on a thread of
 * its own, unless its program has checks. */
#ifndef SV_EXECUTE_MACHINE_H
#define SV_EXECUTE_MACHINE_H

#include "job.h"

typedef struct sv_machine sv_machine;

/* Each record is an instruction's number, its call, an invocation, a count and that many words. */
typedef struct {
    sv_buffer words;
    uint32_t count; /* those past the limit included */
} sv_records;

/* What a machine has seen. */
typedef struct {
    sv_buffer findings; /* in the order first seen */
    sv_buffer counts;   /* for each, of its invocations */
    sv_buffer suspects; /* if there are any, the findings are complete only after a run with them */
    sv_records printed, trace;
    uint32_t traced_triangle; /* of a draw, or SV_NONE */
    /* For each bad value in a carried output: a finding that says where it was made, and its cause
     * as a byte. */
    sv_buffer carried, carried_causes;
} sv_report;

/* NULL with an error. If the job is refused, the machine has that finding, and runs nothing. */
sv_machine *sv_machine_new(sv_job *job, sv_error *error);
void sv_machine_free(sv_machine *machine);
/* Runs for a few milliseconds at most. False once no batch is left, or a finding has ended the run.
 */
bool sv_machine_advance(sv_machine *machine);
const sv_report *sv_machine_report(const sv_machine *machine);
/* Whether an allocation failed as it ran. */
bool sv_machine_failed(const sv_machine *machine);
/* Adds to two numbers for each instruction: how often it ran, and how often it sent the lanes of a
 * batch different ways. */
void sv_machine_add_counts(const sv_machine *machine, uint64_t *runs, uint64_t *divergences);
/* Appends three 64-bit numbers for each way that a conditional branch or a switch took: the
 * instruction, the way's place among its labels, and how often. Each inlined call has its rows. */
void sv_machine_list_ways(const sv_machine *machine, sv_buffer *rows);

#endif
