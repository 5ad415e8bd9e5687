/* Edits of a whole module. Each has a file of its own. */
#ifndef SV_PASSES_PASSES_H
#define SV_PASSES_PASSES_H

#include "core/analysis/context.h"
#include "core/binary/walker.h"
#include "core/edit/draft.h"

bool sv_draft_strip_debug(sv_draft *draft, sv_error *error);
/* Removes the decorations that only tell a host about the HLSL source, and their extensions. */
bool sv_draft_strip_reflection(sv_draft *draft, sv_error *error);

/* Numbers ids from 1 by first mention, and appends the old ids in that order. */
bool sv_draft_renumber(sv_draft *draft, sv_buffer *old_ids, sv_error *error);

/* Removes what no entry point, export or effect needs. With `only_declarations`, that is no more
 * than types, plain constants, strings and imports. */
bool sv_draft_remove_unused(sv_draft *draft, bool only_declarations, sv_error *error);

/* Removes an output variable and the stores to it. One that is also read becomes private. */
bool sv_draft_remove_output(sv_draft *draft, uint32_t variable, sv_error *error);
/* Removes the stores to the part of a variable that a path of struct members leads to, in each
 * element of any array on the way. They stay if the part may be read. */
bool sv_draft_remove_stores(sv_draft *draft, uint32_t variable, const uint32_t *path,
                            uint32_t length, sv_error *error);

/* Makes plain constants of all that no specialization can change; with `all`, of the rest too. */
bool sv_draft_fold_constants(sv_draft *draft, bool all, sv_error *error);

/* Puts declarations, notes and functions in an order that depends only on what they say. */
bool sv_draft_sort(sv_draft *draft, sv_error *error);

/* Makes each entry point list the variables that the header's version asks for. */
bool sv_draft_list_interfaces(sv_draft *draft, sv_error *error);

/* Ways to make a module smaller at the price of its meaning. */
typedef enum {
    SV_REDUCE_REMOVE,     /* an instruction or a function; an OpUndef stands in for its value */
    SV_REDUCE_SKIP,       /* a selection or a loop */
    SV_REDUCE_TAKE_FIRST, /* a branch's first way; a loop runs once */
    SV_REDUCE_TAKE_LAST,
    SV_REDUCE_JOIN,     /* a block and the next */
    SV_REDUCE_MAKE_ONE, /* a function's number, vector or matrix; ones stand in for it */
    SV_REDUCTIONS
} sv_reduction;

/* Reduces, where it can, at each instruction whose byte in `chosen` isn't zero. The module must be
 * sound, but the result may not be. */
bool sv_draft_reduce(sv_draft *draft, sv_reduction how, const uint8_t *chosen, size_t count,
                     sv_error *error);

/* snapshot.c, for other passes: a copy that analyses can read while the draft changes. */
typedef struct {
    sv_buffer words;
    sv_context context;
    const sv_module *module; /* mapped */
} sv_snapshot;

/* Flattens the draft, so that both number their instructions alike. Free the snapshot either way.
 */
bool sv_draft_snapshot(sv_draft *draft, sv_snapshot *snapshot, sv_error *error);
void sv_snapshot_free(sv_snapshot *snapshot);

/* volatile_accesses.c, for other passes. It sets the flags of a flattened draft's instructions. */
bool sv_find_volatile_accesses(sv_draft *draft, bool *accesses, sv_error *error);

/* vulkan_essentials.c, for the reducer. An essential decoration or mode goes only with its target.
 */
bool sv_is_vulkan_essential(sv_instruction instruction);
/* The number of the constant that gives a workgroup's size, or SV_NONE if a mode can replace it. */
uint32_t sv_essential_workgroup_size(const sv_module *module);

/* sweep.c, for other passes. Of a draft that had `count` instructions when it was flattened, it
 * removes the doomed ones, with their notes and their places in lists. */
bool sv_draft_sweep(sv_draft *draft, const bool *doomed, uint32_t count, sv_error *error);

#endif
