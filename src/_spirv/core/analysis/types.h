/* A module's types, each read and measured once, when it is first asked for. */
#ifndef SV_TYPES_H
#define SV_TYPES_H

#include "decorations.h"
#include "core/analysis/values/constants.h"

/* Sizes and counts stop at this, and don't wrap. */
#define SV_TOO_LARGE UINT64_MAX

SV_INLINE uint64_t sv_sum(uint64_t a, uint64_t b) { return a + b < a ? SV_TOO_LARGE : a + b; }
SV_INLINE uint64_t sv_product(uint64_t a, uint64_t b) {
    return (a | b) >> 32 && b && a > SV_TOO_LARGE / b ? SV_TOO_LARGE : a * b;
}

/* Types refer to each other by their indices in the table, with SV_NONE for none. */
typedef struct {
    sv_instruction instruction; /* none, with OpNop, if an unknown opcode may define it */
    uint32_t id, element;
    uint32_t inner;                      /* itself, or what its arrays hold */
    uint32_t first_member, member_count; /* a struct's members or a function's parameters */
    uint32_t depth;
    uint32_t width;       /* of a number, or of a vector's or a matrix's numbers, in bits */
    uint32_t scalar_size; /* of the same, and of bools and pointers, in bytes */
    uint32_t on_any_member, on_every_member; /* bits of sv_decoration */
    bool has_count;
    const char *why_uncounted;  /* for a cooperative matrix: words for what it is */
    uint64_t count;             /* of components, columns or elements */
    uint64_t size;              /* in bytes; see sv_size_of for arrays and matrices */
    uint64_t locations;         /* that it takes as an input or an output */
    uint64_t member_total;      /* its members' weights */
    sv_decorations decorations; /* of a struct, an array or a pointer */
} sv_type_row;

typedef struct {
    uint32_t type;
    sv_decorations decorations;
    uint64_t offset;
} sv_member_row;

typedef struct {
    const sv_module *module;
    const sv_annotations *annotations;
    sv_constants *constants; /* for lengths */
    /* The rest starts zeroed. */
    sv_buffer rows, members;
    sv_idmap index_of; /* id to index + 1, which may be stale */
    bool searched, has_unknown_opcodes;
} sv_types;

SV_INLINE uint32_t sv_type_count(const sv_types *types) {
    return (uint32_t)(types->rows.size / sizeof(sv_type_row));
}
SV_INLINE sv_type_row *sv_type_at(const sv_types *types, uint32_t index) {
    return (sv_type_row *)(void *)types->rows.data + index;
}
SV_INLINE sv_member_row *sv_member_at(const sv_types *types, const sv_type_row *type,
                                      uint32_t number) {
    return (sv_member_row *)(void *)types->members.data + type->first_member + number;
}

/* The index of a type, which is added with all that it refers to, or else nothing is. Only a
 * pointer comes before its element. `user` is the id to blame if `id` is no type. */
bool sv_find_type(sv_types *types, uint32_t id, uint32_t user, uint32_t *index, sv_error *error);
void sv_types_free(sv_types *types);

/* The bytes of a number, a bool or a pointer. Zero for any other opcode. */
uint32_t sv_scalar_size(uint32_t opcode, uint32_t width);
/* A member's decorations decide how its matrices are laid out. */
uint64_t sv_size_of(const sv_types *types, const sv_type_row *type, const sv_decorations *member);
uint64_t sv_matrix_stride(const sv_types *types, const sv_type_row *matrix,
                          const sv_decorations *member);
uint64_t sv_array_stride(const sv_types *types, const sv_type_row *array,
                         const sv_decorations *member);
/* What a member or a variable counts toward the limit on members, with all that is in it. */
uint64_t sv_expanded_weight(const sv_types *types, const sv_type_row *type,
                            const sv_decorations *own);
/* Long names count too, since each expansion repeats them. */
SV_INLINE uint32_t sv_text_weight(const sv_decorations *decorations) {
    return (decorations->name.length + decorations->semantic.length +
            decorations->user_type.length) /
           256;
}
/* Fills in the sizes, offsets and totals of a new type, whose parts have theirs. */
void sv_measure(const sv_types *types, sv_type_row *type);

#endif
