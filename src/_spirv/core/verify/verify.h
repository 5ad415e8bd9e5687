/* The verifier: the rules of SPIR-V that passes break and that the engine relies on.
 *
 * What it doesn't know, it accepts: an unknown opcode, enumerant or extended set is no error. */
#ifndef SV_VERIFY_H
#define SV_VERIFY_H

#include "core/analysis/context.h"

/* More problems than this are not listed. A last one says so. */
#define SV_MAX_PROBLEMS 10000u

typedef struct {
    const char *rule; /* static */
    bool is_error;    /* or else a warning */
    uint32_t number;  /* the instruction, or SV_NONE if it concerns the whole module */
    uint32_t rank;    /* how many were found before it */
    char message[240];
} sv_problem;

/* Appends the module's problems as sv_problem rows, in the order of their instructions. A faulty
 * module is no failure. */
bool sv_verify(sv_context *context, sv_buffer *problems, sv_error *error);
/* Fails with the first error that could mislead code that runs or transforms the module. What a
 * module declares about itself, such as its capabilities, can't. */
bool sv_require_sound(sv_context *context, sv_error *error);

#endif
