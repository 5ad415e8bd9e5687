/* What entry points use of the global variables, through all the functions that they reach. */
#ifndef SV_ANALYSIS_USAGE_H
#define SV_ANALYSIS_USAGE_H

#include "core/binary/reader.h"

enum { SV_USE_WHOLE = 1, SV_USE_READS = 2, SV_USE_WRITES = 4 };

/* A node of a tree of struct members, in which arrays play no part. A root stands for a variable,
 * or for a type that buffer references point to. */
typedef struct {
    uint32_t id;           /* of a root's variable or type */
    uint32_t parent;       /* SV_NONE for a root */
    uint32_t type;         /* without its arrays */
    uint32_t first_member; /* its members' nodes follow each other; zero until one is used */
    uint32_t member_count;
    uint32_t selection, how; /* the last selection that uses it, and its SV_USE bits there */
} sv_usage_node;

/* Set `module`, and zero the rest. Each function is read once, when it is first reached. */
typedef struct {
    const sv_module *module;
    uint32_t also_from; /* a function to start from besides the entry points, or zero */
    sv_buffer nodes, functions, uses, callees;
    sv_idmap node_of;     /* pointer, or pointee type, to node + 1 */
    sv_idmap function_of; /* id to index + 1 */
    sv_idmap accesses;    /* pointer or handle to the SV_USE bits of what is done through it */
    uint32_t selection;
    sv_buffer roots; /* the ids of those that the selection uses */
} sv_usage;

/* Reads all that the module's entry points reach. */
bool sv_usage_build(sv_usage *usage, sv_error *error);
void sv_usage_free(sv_usage *usage);

/* The questions below are about a selection of entry points. This starts an empty one. */
void sv_usage_deselect(sv_usage *usage);
/* Adds an OpEntryPoint or an OpGraphEntryPointARM to the selection. */
bool sv_usage_select(sv_usage *usage, sv_instruction entry, sv_error *error);
bool sv_usage_select_function(sv_usage *usage, uint32_t id, sv_error *error);
/* These give a node, or SV_NONE for what is unused. */
uint32_t sv_usage_of(const sv_usage *usage, uint32_t id);
uint32_t sv_usage_of_member(const sv_usage *usage, uint32_t node, uint32_t member);
/* The SV_USE bits of a root, or zero for SV_NONE. */
uint32_t sv_usage_bits(const sv_usage *usage, uint32_t node);

/* Appends the ids of the functions that the function at instruction `number` refers to, each once.
 */
bool sv_find_callees(const sv_module *module, uint32_t number, sv_buffer *ids, sv_error *error);

#endif
