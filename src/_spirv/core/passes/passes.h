/* Edits of a whole module. Each has a file of its own. */
#ifndef SV_PASSES_H
#define SV_PASSES_H

#include "core/edit/draft.h"

bool sv_draft_strip_debug(sv_draft *draft, sv_error *error);
/* Numbers ids from 1 by first mention, and appends the old ids in that order. */
bool sv_draft_renumber(sv_draft *draft, sv_buffer *old_ids, sv_error *error);

#endif
