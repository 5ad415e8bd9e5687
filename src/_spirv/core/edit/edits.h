/* Edits of one instruction or id that must also mend what refers to it. */
#ifndef SV_EDIT_EDITS_H
#define SV_EDIT_EDITS_H

#include "draft.h"

/* Removes an instruction with its result's notes and interface entries. A function takes its body,
 * its entry points and their modes with it. `others` gets the nodes that went with it. */
bool sv_remove(sv_draft *draft, uint32_t node, sv_buffer *others, sv_error *error);

/* Makes all that uses one id use another, but for its notes. `changed` gets the nodes. */
bool sv_replace_uses(sv_draft *draft, uint32_t old, uint32_t new_id, sv_buffer *changed,
                     sv_error *error);

/* Starts a block before a node, and gives its label's id. Phis and a loop's merge are mended. */
bool sv_split_block(sv_draft *draft, uint32_t node, uint32_t *label, sv_error *error);

/* The first node of the body of the block that holds a node: after its phis and its variables.
 * With `of_function`, that of the function's first block. SV_NONE if it is in none. */
uint32_t sv_body_start(const sv_draft *draft, uint32_t node, bool of_function);

#endif
