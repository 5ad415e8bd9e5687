/* Where a member's numbers lie, as its source language sees them: without the compilers' wrappers,
 * and with a matrix's rows before its columns. */
#ifndef SV_PACKING_PLACEMENT_H
#define SV_PACKING_PLACEMENT_H

#include "core/support/base.h"

/* One index into a member. The stride is in bytes. */
typedef struct {
    uint64_t length, stride;
    bool is_open; /* its length is only known at run time, and is zero here */
} sv_axis;

/* Its axes are in a table: first its arrays', from the outermost in, and then its components'. */
typedef struct {
    uint64_t offset; /* from the enclosing struct */
    uint32_t first_axis, array_count, component_count;
} sv_placement;

SV_INLINE uint32_t sv_rank(sv_placement placement) {
    return placement.array_count + placement.component_count;
}

/* A matrix in SPIR-V's terms, with the decorations of its member. */
typedef struct {
    uint64_t rows, columns, stride;
    uint32_t scalar_size;
    bool is_row_major;
} sv_matrix_layout;

/* Its axes in the order of memory: that of its vectors, and the one within each. */
void sv_stored_matrix_axes(sv_matrix_layout matrix, sv_axis axes[2]);
/* Its axes as m[row][column] of the source. `is_transposed` says that the source's rows are
 * SPIR-V's columns, as in HLSL and Slang. */
void sv_source_matrix_axes(sv_matrix_layout matrix, bool is_transposed, sv_axis axes[2]);

/* Whether it is what DXC, Slang or glslang calls the one member of a StructuredBuffer. */
bool sv_is_made_up_name(const char *name);

/* Slang puts an array into a struct, and some versions a matrix's vectors too. If `outer` is such a
 * struct, it becomes its only member, `inner`, whose axes must follow its in the table. */
bool sv_unwrap(const char *struct_name, sv_placement *outer, sv_placement inner, sv_axis *table);

/* The bytes of some elements: from the first one's start to the last one's end, and without the
 * gaps between them. Both are zero if there are none, and stop at SV_TOO_LARGE. */
typedef struct {
    uint64_t extent, total;
} sv_span;

sv_span sv_repeat_span(sv_span element, sv_axis axis);
/* A struct's span, with one more member at an offset. */
sv_span sv_join_span(sv_span others, sv_span member, uint64_t offset);
sv_span sv_span_of(const sv_axis *axes, uint32_t rank, uint32_t element_size);

/* How many whole elements of a runtime array a block holds. */
SV_INLINE uint64_t sv_open_length(uint64_t start, uint64_t stride, uint64_t block_size) {
    return start < block_size ? (block_size - start) / (stride ? stride : 1) : 0;
}

#endif
