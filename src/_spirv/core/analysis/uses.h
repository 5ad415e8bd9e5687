/* The uses of every id. */
#ifndef SV_USES_H
#define SV_USES_H

#include "core/binary/reader.h"

/* An id's uses are a chain of word positions, from the last back to the first. Zero ends it. */
typedef struct {
    sv_idmap last_use;
    sv_buffer earlier_use; /* by word position; only the positions of uses are written */
    sv_buffer unknown;     /* the positions of words that might be ids */
    uint32_t count;        /* how many instructions are in the index */
} sv_uses;

/* Adds the instructions that the index doesn't have yet. A zeroed index has none. */
bool sv_uses_update(sv_uses *index, const sv_module *module, sv_error *error);
void sv_uses_free(sv_uses *index);
/* Appends the numbers of the instructions that use an id, last first, each once. */
void sv_find_users(const sv_uses *index, const sv_module *module, uint32_t id, sv_buffer *numbers);

#endif
