/* What a function, and those that it reaches, use of the global variables. */
#ifndef SV_USAGE_H
#define SV_USAGE_H

#include "core/binary/reader.h"

/* A node of a tree of struct members, in which arrays play no part. A root's key is a variable,
 * or a type that buffer references point to; any other's is a member's index. The same member may
 * have several nodes. A parent comes before its children. */
typedef struct {
    uint32_t parent, key; /* a root's parent is SV_NONE */
    uint32_t type;        /* without its arrays */
    bool whole;           /* everything below it is used */
    bool is_pointee;
} sv_usage_node;

/* Appends the nodes for the functions with these ids. */
bool sv_find_usage(const sv_module *module, const sv_buffer *function_ids, sv_buffer *nodes,
                   sv_error *error);
/* Appends the ids of the functions that the function at instruction `number` refers to, each once.
 */
bool sv_find_callees(const sv_module *module, uint32_t number, sv_buffer *ids, sv_error *error);

#endif
