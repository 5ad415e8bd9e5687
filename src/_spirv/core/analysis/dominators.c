/* Dominators (Lengauer and Tarjan's simple algorithm) and loop depths, without recursion. */
#include "dominators.h"

/* `order` and `rank` link blocks and their depth-first ranks; the other arrays go by rank. */
typedef struct {
    const sv_blocks *function;
    uint32_t reached;
    uint32_t *order, *rank, *parent, *last_descendant;
    uint32_t *first_predecessor, *predecessors, *next_predecessor; /* chains, indexed by edge */
    uint32_t *semi, *ancestor, *best, *dominator, *bucket, *next_in_bucket, *stack;
} graph;

#define BLOCK_ARRAYS 12u

static void add_predecessor(graph *g, uint32_t edge, uint32_t from, uint32_t to) {
    g->predecessors[edge] = from;
    g->next_predecessor[edge] = g->first_predecessor[to];
    g->first_predecessor[to] = edge;
}

static void rank_blocks(graph *g) {
    uint32_t *next_edge = g->stack, current = 0;
    g->order[0] = g->rank[0] = next_edge[0] = 0;
    g->reached = 1;
    while (current != SV_NONE) {
        const sv_block *block = &g->function->blocks[g->order[current]];
        if (next_edge[current] == block->edge_count) {
            g->last_descendant[current] = g->reached - 1;
            current = g->parent[current];
            continue;
        }
        uint32_t edge = block->edges + next_edge[current]++, target = g->function->edges[edge],
                 from = current;
        if (g->rank[target] == SV_NONE) {
            current = g->rank[target] = g->reached++;
            g->order[current] = target;
            g->parent[current] = from;
            next_edge[current] = 0;
        }
        add_predecessor(g, edge, from, g->rank[target]);
    }
}

/* The node of least semidominator between `node` and its root, compressing the path. */
static uint32_t evaluate(graph *g, uint32_t node) {
    uint32_t depth = 0;
    for (uint32_t at = node; g->ancestor[at] != SV_NONE && g->ancestor[g->ancestor[at]] != SV_NONE;
         at = g->ancestor[at])
        g->stack[depth++] = at;
    while (depth > 0) {
        uint32_t at = g->stack[--depth], above = g->ancestor[at];
        if (g->semi[g->best[above]] < g->semi[g->best[at]]) g->best[at] = g->best[above];
        g->ancestor[at] = g->ancestor[above];
    }
    return g->best[node];
}

static void find_dominators(graph *g) {
    for (uint32_t node = 0; node < g->reached; node++) g->semi[node] = g->best[node] = node;
    for (uint32_t node = g->reached - 1; node > 0; node--) {
        for (uint32_t edge = g->first_predecessor[node]; edge != SV_NONE;
             edge = g->next_predecessor[edge]) {
            uint32_t semi = g->semi[evaluate(g, g->predecessors[edge])];
            if (semi < g->semi[node]) g->semi[node] = semi;
        }
        uint32_t parent = g->ancestor[node] = g->parent[node];
        g->next_in_bucket[node] = g->bucket[g->semi[node]];
        g->bucket[g->semi[node]] = node;
        for (uint32_t at = g->bucket[parent]; at != SV_NONE; at = g->next_in_bucket[at]) {
            uint32_t least = evaluate(g, at);
            g->dominator[at] = g->semi[least] < g->semi[at] ? least : parent;
        }
        g->bucket[parent] = SV_NONE;
    }
    for (uint32_t node = 1; node < g->reached; node++)
        if (g->dominator[node] != g->semi[node])
            g->dominator[node] = g->dominator[g->dominator[node]];
}

/* A structured loop holds what its header dominates and its merge block doesn't. */
static void structured_depths(const graph *g, uint32_t *depths) {
    uint32_t *outside = g->best; /* by block: the depth after the loop that merges there */
    memset(outside, 0xFF, g->function->count * sizeof *outside);
    for (uint32_t node = 0; node < g->reached; node++) {
        uint32_t index = g->order[node];
        const sv_block *block = &g->function->blocks[index];
        uint32_t depth = outside[index] != SV_NONE ? outside[index]
                         : node                    ? depths[g->order[g->dominator[node]]]
                                                   : 0;
        bool is_header = block->continue_target != SV_NONE;
        if (is_header && block->merge != SV_NONE) outside[block->merge] = depth;
        depths[index] = depth + is_header;
    }
}

static uint32_t outermost(uint32_t *merged_into, uint32_t node) {
    while (merged_into[node] != node) node = merged_into[node] = merged_into[merged_into[node]];
    return node;
}

/* Without merge instructions, a loop is the target of a back edge and the descendants that reach
 * that edge. Inner loops go first, and then count as their header alone. */
static void natural_depths(const graph *g, uint32_t *depths) {
    uint32_t *merged_into = g->ancestor, *enclosing = g->bucket;
    for (uint32_t node = 0; node < g->reached; node++) {
        merged_into[node] = node;
        enclosing[node] = SV_NONE;
    }
    for (uint32_t header = g->reached; header-- > 0;) {
        uint32_t pending = 0;
        g->stack[pending++] = header;
        while (pending > 0) {
            for (uint32_t edge = g->first_predecessor[g->stack[--pending]]; edge != SV_NONE;
                 edge = g->next_predecessor[edge]) {
                uint32_t from = outermost(merged_into, g->predecessors[edge]);
                if (from < header || from > g->last_descendant[header]) continue;
                depths[g->order[header]] = 1;
                if (from != header)
                    merged_into[from] = enclosing[from] = header, g->stack[pending++] = from;
            }
        }
    }
    for (uint32_t node = 0; node < g->reached; node++)
        if (enclosing[node] != SV_NONE) depths[g->order[node]] += depths[g->order[enclosing[node]]];
}

static void find_loop_depths(graph *g, uint32_t *depths) {
    bool is_structured = false;
    for (uint32_t index = 0; index < g->function->count; index++) {
        depths[index] = 0;
        is_structured |= g->function->blocks[index].continue_target != SV_NONE;
    }
    if (is_structured) structured_depths(g, depths);
    else natural_depths(g, depths);
}

bool sv_blocks_analyse(const sv_blocks *function, uint32_t *dominators, uint32_t *loop_depths,
                       sv_error *error) {
    size_t count = function->count, edges = function->edge_count;
    if (count == 0) return true;
    size_t size = (BLOCK_ARRAYS * count + 2 * edges) * sizeof(uint32_t);
    uint32_t *memory = malloc(size);
    if (memory == NULL) return sv_no_memory(error);
    memset(memory, 0xFF, size);
    graph g = {.function = function};
    uint32_t **arrays[BLOCK_ARRAYS] = {
        &g.order,    &g.rank, &g.parent,    &g.last_descendant, &g.first_predecessor, &g.semi,
        &g.ancestor, &g.best, &g.dominator, &g.bucket,          &g.next_in_bucket,    &g.stack};
    for (size_t at = 0; at < BLOCK_ARRAYS; at++) *arrays[at] = memory + at * count;
    g.predecessors = memory + BLOCK_ARRAYS * count;
    g.next_predecessor = g.predecessors + edges;
    rank_blocks(&g);
    find_dominators(&g);
    for (size_t index = 0; index < count; index++) {
        uint32_t node = g.rank[index];
        dominators[index] = node == SV_NONE || node == 0 ? SV_NONE : g.order[g.dominator[node]];
    }
    if (loop_depths != NULL) find_loop_depths(&g, loop_depths);
    free(memory);
    return true;
}

bool sv_dominator_spans(uint32_t count, const uint32_t *dominators, uint32_t *spans,
                        sv_error *error) {
    uint32_t *first_child = sv_zeroed((size_t)count * 2 + 1, sizeof *first_child);
    if (first_child == NULL) return sv_no_memory(error);
    uint32_t *next_sibling = first_child + count, rank = 0; /* the entry block stands for none */
    for (size_t block = count; block-- > 0;) {
        spans[block * 2] = SV_NONE;
        spans[block * 2 + 1] = 0;
        if (dominators[block] == SV_NONE) continue;
        next_sibling[block] = first_child[dominators[block]];
        first_child[dominators[block]] = (uint32_t)block;
    }
    for (size_t block = count ? 0 : SV_NONE; block != SV_NONE;) {
        if (spans[block * 2] == SV_NONE) spans[block * 2] = rank++;
        uint32_t child = first_child[block];
        if (child != 0) first_child[block] = next_sibling[child];
        else spans[block * 2 + 1] = rank - spans[block * 2];
        block = child != 0 ? child : dominators[block];
    }
    free(first_child);
    return true;
}

bool sv_add_structural_edges(const sv_blocks *function, sv_blocks *structured,
                             sv_block_store *store, sv_error *error) {
    *structured = *function;
    for (uint32_t index = 0; index < function->count; index++) {
        sv_block block = function->blocks[index];
        uint32_t first = sv_length(&store->edges);
        if (block.merge != SV_NONE) sv_push(&store->edges, block.merge);
        if (block.continue_target != SV_NONE && block.continue_target != index)
            sv_push(&store->edges, block.continue_target);
        for (uint32_t at = 0; at < block.edge_count; at++)
            sv_push(&store->edges, function->edges[block.edges + at]);
        block.edges = first;
        block.edge_count = sv_length(&store->edges) - first;
        sv_append(&store->blocks, &block, sizeof block);
    }
    return sv_block_store_view(store, structured, error);
}
