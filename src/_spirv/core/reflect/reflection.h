/* All that a host must know of a module, as flat rows in one arena.
 *
 * A row refers to other rows by an sv_range, and to a type by its index in `types`. */
#ifndef SV_REFLECT_REFLECTION_H
#define SV_REFLECT_REFLECTION_H

#include "stages.h"
#include "core/analysis/context.h"

/* A few words can declare a struct that doubles at each level. */
#define SV_MAX_MEMBERS 500000u
/* In a 64-bit field, a number that doesn't apply. Real numbers of that size are refused. */
#define SV_ABSENT SV_TOO_LARGE

SV_INLINE uint64_t sv_number_or_absent(const sv_decorations *decorations, sv_decoration which) {
    return sv_has(decorations, which) ? decorations->numbers[which] : SV_ABSENT;
}

/* Rows of one type that follow each other, from a byte of the arena on. */
typedef struct {
    uint32_t start, count;
} sv_range;

/* A member of a block, or of a struct in it. Sizes, offsets and strides are in bytes. */
typedef struct {
    sv_text_span name;
    uint32_t type;
    uint32_t pointee; /* a buffer reference's index in `pointees`, or SV_NONE */
    uint64_t offset, absolute_offset, size, matrix_stride, pointer_stride;
    sv_range dims, array_strides; /* of uint64_t, from the outermost array in */
    sv_range members;             /* of a struct, or of an array's struct */
    bool row_major, read_only, write_only, used;
} sv_layout_member;

typedef struct {
    uint32_t type;
    uint64_t size, stride;
    sv_range members; /* of sv_layout_member */
} sv_layout;

typedef enum { SV_BINDING, SV_PUSH_CONSTANT, SV_OTHER_VARIABLE } sv_global_kind;

/* A variable that the host or another stage shares, other than an input or an output. */
typedef struct {
    sv_global_kind kind;
    const sv_resource *variable;
    sv_layout layout;
    sv_text_span type_name;
    uint64_t descriptor_count; /* of a binding */
    uint64_t push_offset;      /* of a push constant, whose range's size is the layout's */
    bool used;
    bool read_only, write_only, reads, writes; /* of a binding */
} sv_global;

typedef enum {
    SV_INTERPOLATE_SMOOTH,
    SV_INTERPOLATE_NO_PERSPECTIVE,
    SV_INTERPOLATE_FLAT,
    SV_INTERPOLATE_PER_VERTEX,
} sv_interpolation;

/* An input or output variable, or a member of a struct in one. A parent comes before its members.
 */
typedef struct {
    uint32_t parent, member; /* SV_NONE for a variable */
    sv_text_span name;
} sv_interface_part;

/* A part that is no struct. An array of structs stays whole. */
typedef struct {
    uint32_t variable; /* its id */
    uint32_t part;     /* see sv_interface_path */
    uint32_t type;     /* without the array of vertices, if `arrayed` */
    uint32_t component, index;
    uint32_t format; /* a VkFormat, or zero */
    uint64_t location, location_count, built_in;
    sv_text_span semantic;
    sv_interpolation interpolation;
    bool flat; /* as declared, even where PerVertexKHR decides the interpolation */
    bool patch, per_primitive, arrayed, used;
} sv_interface_row;

/* An entry point's inputs, or its outputs. */
typedef struct {
    sv_range rows;  /* of sv_interface_row: by location, component and index, with built-ins last */
    sv_range parts; /* of sv_interface_part */
} sv_interface;

/* A kernel's argument. */
typedef struct {
    uint32_t id, type;
    sv_text_span name;
} sv_argument;

typedef struct {
    uint32_t id, spec_id, type;
    uint32_t value; /* its index in `defaults` */
    sv_text_span name;
} sv_spec_constant;

typedef struct {
    uint32_t id;    /* of its function or graph */
    uint64_t stage; /* absent for a graph */
    sv_text_span name;
    sv_range modes; /* the numbers of its execution modes, as uint32_t in module order */
    /* Of sv_global. A module's only entry point has the module's range, unused ones included. */
    sv_range globals;
    sv_range arguments; /* of sv_argument */
    sv_interface inputs, outputs;
    sv_workgroup_size workgroup_size;
    uint64_t workgroup_spec_ids[3], workgroup_memory;
} sv_entry_point;

/* Set `types`, whose constants hold the specialization, and zero the rest. */
typedef struct {
    sv_types *types;
    sv_buffer arena, resources;
    sv_constants defaults; /* values without the specialization */
    sv_range entry_points; /* of sv_entry_point, in module order */
    sv_range globals;      /* of sv_global: bindings by set and binding, then the rest */
    sv_range spec_constants, pointees; /* of sv_spec_constant and of sv_layout */
    bool is_transposed;
} sv_reflection;

/* Builds all rows, for the context that the types are of. Nothing changes them afterwards. */
bool sv_reflect(sv_reflection *reflection, sv_context *context, sv_error *error);
/* Also after a failure. The types stay. */
void sv_reflection_free(sv_reflection *reflection);

SV_INLINE void *sv_range_start(const sv_reflection *reflection, sv_range range) {
    return reflection->arena.data + range.start;
}
/* A range as an array of its rows. */
#define SV_RANGE(type, reflection, range) ((type *)sv_range_start(reflection, range))

/* Writes the member indices that lead from a row's variable to it, and returns their number. If
 * the row is `arrayed`, they start from one element of the variable. */
uint32_t sv_interface_path(const sv_reflection *reflection, sv_interface side,
                           const sv_interface_row *row, uint32_t path[SV_MAX_TYPE_DEPTH]);

#endif
