/* The names and decorations of every id, with decoration groups expanded. */
#ifndef SV_NOTES_H
#define SV_NOTES_H

#include "reader.h"

/* Groups multiply: a small module could apply a large one many times. */
#define SV_MAX_GROUP_NOTES (1u << 20)

typedef struct {
    uint32_t number; /* the instruction */
    uint32_t member; /* or SV_NONE */
    uint32_t at;     /* the word of the name or the decoration; zero if it applies a group */
    uint32_t next;   /* the target's next note + 1, or zero */
    uint32_t rest;   /* how many notes there are from this one on */
} sv_note;

typedef struct {
    sv_idmap first; /* id to its first note + 1 */
    sv_buffer notes;
} sv_notes;

bool sv_notes_build(sv_notes *notes, const sv_module *module, sv_error *error);
void sv_notes_free(sv_notes *notes);

typedef struct {
    const sv_notes *notes;
    const sv_module *module;
    uint32_t next, next_in_group, group_member;
} sv_note_cursor;

sv_note_cursor sv_notes_of(const sv_notes *notes, const sv_module *module, uint32_t id);
/* Gives an id's names and decorations in module order, and false after the last. */
bool sv_next_note(sv_note_cursor *cursor, sv_note *note);

SV_INLINE bool sv_is_naming(uint32_t opcode) {
    return opcode == SV_OpName || opcode == SV_OpMemberName;
}

#endif
