/* The names and decorations of every id, with decoration groups expanded. */
#ifndef SV_ANNOTATIONS_H
#define SV_ANNOTATIONS_H

#include "core/binary/reader.h"

/* Groups multiply: a small module could apply a large one many times. */
#define SV_MAX_GROUP_ANNOTATIONS (1u << 20)

typedef struct {
    uint32_t number; /* the instruction */
    uint32_t member; /* or SV_NONE */
    uint32_t at;     /* the word of the name or the decoration; zero if it applies a group */
    uint32_t next;   /* the target's next annotation + 1, or zero */
    uint32_t rest;   /* how many annotations there are from this one on */
} sv_annotation;

typedef struct {
    sv_idmap first; /* id to its first annotation + 1 */
    sv_buffer annotations;
} sv_annotations;

bool sv_annotations_build(sv_annotations *annotations, const sv_module *module, sv_error *error);
void sv_annotations_free(sv_annotations *annotations);

typedef struct {
    const sv_annotations *annotations;
    const sv_module *module;
    uint32_t next, next_in_group, group_member;
} sv_annotation_cursor;

sv_annotation_cursor sv_annotations_of(const sv_annotations *annotations, const sv_module *module,
                                       uint32_t id);
/* Gives an id's names and decorations in module order, and false after the last. */
bool sv_next_annotation(sv_annotation_cursor *cursor, sv_annotation *annotation);

#endif
