/* What the files that build a reflection's rows share. */
#ifndef SV_REFLECT_BUILDER_H
#define SV_REFLECT_BUILDER_H

#include "reflection.h"
#include "core/analysis/selection.h"

typedef struct {
    sv_reflection *reflection;
    const sv_module *module;
    sv_types *types;
    sv_error *error;
    sv_selection usage;
    sv_idmap resource_of; /* id to index + 1 */
    uint64_t members_spent;
    sv_buffer modes;        /* of sv_mode_link */
    sv_idmap last_mode;     /* function to its last link + 1 */
    uint32_t size_constant; /* the id of the WorkgroupSize built-in, or zero */
    sv_buffer pointees;     /* of sv_layout, until all are known */
    sv_idmap pointee_of;    /* in this selection of entry points: a type's id to index + 1 */
    sv_buffer interface_rows, interface_parts; /* of the interface in hand */
    sv_buffer listed_in; /* by resource: the last interface that listed it, counted from 1 */
    uint32_t interface_count;
    sv_buffer unfilled; /* ranges that wait for their members */
} sv_reflection_builder;

typedef struct {
    uint32_t number;  /* of an execution mode */
    uint32_t earlier; /* its function's link before + 1 */
} sv_mode_link;

/* builder.c. Adding rows moves the arena, and finding a type moves the types. */
bool sv_add_range(sv_reflection_builder *self, uint32_t count, size_t row_size, sv_range *range);
/* Adds the rows of a buffer, which may have failed. */
bool sv_copy_range(sv_reflection_builder *self, const sv_buffer *rows, size_t row_size,
                   sv_range *range);
/* Those that take `blamed` fail at that id's definition. */
bool sv_blame_definition(sv_reflection_builder *self, uint32_t blamed, const char *cause);
/* Counts toward SV_MAX_MEMBERS. */
bool sv_count_members(sv_reflection_builder *self, uint64_t members, uint32_t blamed);
/* The type of a variable that is about to be expanded, which counts toward that limit. */
bool sv_expanded_type(sv_reflection_builder *self, const sv_resource *variable, uint32_t *type);
/* NULL if the id is no resource. */
const sv_resource *sv_resource_with_id(const sv_reflection_builder *self, uint32_t id);

SV_INLINE bool sv_check_size(sv_reflection_builder *self, uint64_t size, uint32_t blamed) {
    return size != SV_TOO_LARGE ||
           sv_blame_definition(self, blamed, "sizes and counts are limited to 64 bits");
}

/* members.c: makes room for a struct's members, or for anything else as its one member. */
bool sv_promise_members(sv_reflection_builder *self, uint32_t type, uint64_t base, uint32_t usage,
                        sv_range *members);
/* Fills all that were promised, with the structs and the pointees that they lead to. */
bool sv_fill_members(sv_reflection_builder *self);

/* The rest are about the usage's selection of entry points. */
bool sv_add_globals(sv_reflection_builder *self, bool used_only, sv_range *globals);
bool sv_add_interface(sv_reflection_builder *self, sv_instruction entry, uint32_t storage_class,
                      sv_interface *side);
/* Fills all of a row but its globals. */
bool sv_describe_entry_point(sv_reflection_builder *self, sv_instruction entry,
                             sv_entry_point *row);

#endif
