/* Runs a program's batches, one after another. Several machines may share a program, each on a
 * thread of its own, unless the job has checks. */
#ifndef SV_EXECUTE_MACHINE_H
#define SV_EXECUTE_MACHINE_H

#include "program.h"

typedef struct sv_machine sv_machine;

/* What a machine has seen. */
typedef struct {
    sv_fault fault;
    /* Each record is an instruction's number, an invocation, a count and that many words. */
    sv_buffer printed, trace;
    uint32_t printed_count, trace_count; /* those past the limits included */
} sv_findings;

/* NULL with an error. */
sv_machine *sv_machine_new(sv_program *program, sv_error *error);
void sv_machine_free(sv_machine *machine);
/* Runs for a few milliseconds at most. False once no batch is left, or a fault has ended the run.
 */
bool sv_machine_advance(sv_machine *machine);
const sv_findings *sv_machine_findings(const sv_machine *machine);
/* Whether an allocation failed as it ran. */
bool sv_machine_failed(const sv_machine *machine);
/* Adds to two numbers for each instruction: how often it ran, and how often it sent the lanes of a
 * batch different ways. */
void sv_machine_add_counts(const sv_machine *machine, uint64_t *runs, uint64_t *divergences);
/* Lets no machine start another batch. */
void sv_program_stop(sv_program *program);

#endif
