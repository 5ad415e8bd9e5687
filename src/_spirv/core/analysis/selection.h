/* What some entry points use of the global variables, through all the functions that they reach. */
#ifndef SV_ANALYSIS_SELECTION_H
#define SV_ANALYSIS_SELECTION_H

#include "context.h"

typedef struct {
    uint32_t round, how; /* the last round that reached it, and a node's SV_USE bits there */
} sv_selection_mark;

/* It belongs to one thread. A zeroed one can be freed. */
typedef struct {
    const sv_usage *usage;
    sv_selection_mark *marks; /* of the usage's nodes, and then of its functions */
    uint32_t round;
    sv_buffer roots; /* the ids of those that are used */
} sv_selection;

/* Starts an empty selection. */
bool sv_selection_init(sv_selection *selection, sv_context *context, sv_error *error);
/* Starts a selection of one function, which no entry point needs to reach. */
bool sv_selection_of_function(sv_selection *selection, sv_context *context, uint32_t id,
                              sv_error *error);
void sv_selection_free(sv_selection *selection);
/* Empties it in constant time. */
void sv_selection_clear(sv_selection *selection);
/* Adds an OpEntryPoint or an OpGraphEntryPointARM. */
bool sv_select(sv_selection *selection, sv_instruction entry, sv_error *error);

/* These give a node, or SV_NONE for what is unused. */
uint32_t sv_usage_of(const sv_selection *selection, uint32_t id);
uint32_t sv_usage_of_member(const sv_selection *selection, uint32_t node, uint32_t member);
/* The SV_USE bits of a root, or zero for SV_NONE. */
uint32_t sv_usage_bits(const sv_selection *selection, uint32_t node);

#endif
