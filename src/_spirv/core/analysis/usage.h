/* What each function uses of the global variables, and which functions it leads to.
 *
 * It never changes once it is built. Questions go to a selection of entry points: see selection.h.
 */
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
} sv_usage_node;

typedef struct {
    uint32_t node, how; /* SV_USE bits */
} sv_node_use;

/* Its uses include those of its small callees, which are then not listed. */
typedef struct {
    uint32_t id, first_use, use_count, first_callee, callee_count;
} sv_usage_function;

typedef struct {
    const sv_module *module;
    sv_buffer nodes, functions, uses; /* of the three types above */
    sv_buffer callees;                /* indices of functions */
    sv_idmap node_of;                 /* pointer, or pointee type, to node + 1 */
    sv_idmap function_of;             /* id to index + 1 */
} sv_usage;

typedef enum { SV_FROM_ENTRY_POINTS, SV_FROM_ALL_FUNCTIONS } sv_usage_reach;

/* Reads each function in reach once. Free the usage either way. */
bool sv_usage_build(sv_usage *usage, const sv_module *module, sv_usage_reach reach,
                    sv_error *error);
void sv_usage_free(sv_usage *usage);

SV_INLINE const sv_usage_node *sv_usage_node_at(const sv_usage *usage, uint32_t node) {
    return &SV_ROWS(sv_usage_node, &usage->nodes)[node];
}

/* Appends the ids of the functions that the function at instruction `number` refers to, each once.
 */
bool sv_find_callees(const sv_module *module, uint32_t number, sv_buffer *ids, sv_error *error);

#endif
