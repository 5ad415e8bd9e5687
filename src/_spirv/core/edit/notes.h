/* A draft's notes: the names and decorations that describe its ids and their members. */
#ifndef SV_EDIT_NOTES_H
#define SV_EDIT_NOTES_H

#include "draft.h"

/* In place of a decoration, to ask for a name. */
#define SV_NOTE_NAME (SV_NONE - 1)

typedef struct {
    uint32_t target, member; /* SV_NONE for the id itself */
    uint32_t node;           /* which may describe a group that the target is in */
    uint32_t value;          /* its first operand, or zero */
} sv_note;

SV_INLINE bool sv_is_note(uint32_t opcode) {
    return sv_is_naming(opcode) || sv_is_id_decoration(opcode) || sv_is_member_decoration(opcode);
}

/* The words from one target of a group's application to the next. */
SV_INLINE uint32_t sv_target_step(uint32_t opcode) {
    return opcode == SV_OpGroupMemberDecorate ? 2 : 1;
}

/* These append sv_note rows, latest first, in a time that follows their number. */
bool sv_notes_of(sv_draft *draft, uint32_t target, uint32_t member, uint32_t decoration,
                 sv_buffer *notes, sv_error *error);
/* It stops once it has more than `limit`. */
bool sv_notes_with(sv_draft *draft, uint32_t decoration, uint32_t value, uint32_t limit,
                   sv_buffer *notes, sv_error *error);

/* Takes a target out of each group that has a decoration, and gives it its own copy of them all. */
bool sv_ungroup(sv_draft *draft, uint32_t target, uint32_t member, uint32_t decoration,
                sv_error *error);
/* Gives a target its own copy of a group's decorations. */
bool sv_copy_group(sv_draft *draft, uint32_t group, uint32_t target, uint32_t member,
                   sv_error *error);
/* Gives one id all the names and decorations of another. */
bool sv_copy_notes(sv_draft *draft, uint32_t from, uint32_t to, sv_error *error);

/* Removes an id's notes, and its places in groups. */
bool sv_remove_notes(sv_draft *draft, uint32_t id, sv_error *error);
/* Takes the ids that `drops` names out of an entry point's interface or a group's application. */
bool sv_prune_list(sv_draft *draft, uint32_t node, bool (*drops)(void *context, uint32_t id),
                   void *context, sv_error *error);

#endif
