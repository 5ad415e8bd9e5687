/* All functions of a module as one graph, with the links that a walk backward needs. */
#ifndef SV_ANALYSIS_SLICES_FLOW_GRAPH_H
#define SV_ANALYSIS_SLICES_FLOW_GRAPH_H

#include "core/analysis/context.h"

/* A list is its first link + 1, or zero. */
typedef struct {
    uint32_t value, next;
} sv_link;

typedef struct {
    uint32_t first, terminator, function; /* instruction numbers */
    uint32_t predecessors;                /* a list of blocks */
    uint32_t controllers; /* a list of the blocks whose branches decide if it runs */
} sv_flow_block;

typedef struct {
    uint32_t block; /* + 1 */
    /* Lists of instructions, for an OpFunction. */
    uint32_t calls, returns, branches;
    /* Too many blocks control each other, or some never end: each depends on all the branches. */
    bool is_tangled;
} sv_flow_facts;

typedef struct {
    sv_buffer blocks, links;
    sv_flow_facts *facts; /* by instruction */
} sv_flow_graph;

/* Free it either way. */
bool sv_flow_graph_build(sv_flow_graph *graph, sv_context *context, sv_error *error);
void sv_flow_graph_free(sv_flow_graph *graph);
void sv_add_link(sv_flow_graph *graph, uint32_t *list, uint32_t value);

/* NOLINTBEGIN(bugprone-macro-parentheses): `item` is a name to declare */
#define SV_EACH_LINK(item, graph, list)                                                            \
    for (sv_link item = {0, list};                                                                 \
         item.next != 0 && (item = SV_ROWS(sv_link, &(graph)->links)[item.next - 1], true);)
/* NOLINTEND(bugprone-macro-parentheses) */

#endif
