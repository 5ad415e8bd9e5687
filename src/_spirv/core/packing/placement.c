#include "placement.h"

#include "core/analysis/types.h"

static void swap_axes(sv_axis axes[2]) {
    sv_axis first = axes[0];
    axes[0] = axes[1];
    axes[1] = first;
}

void sv_stored_matrix_axes(sv_matrix_layout matrix, sv_axis axes[2]) {
    axes[0] = (sv_axis){matrix.is_row_major ? matrix.rows : matrix.columns, matrix.stride, false};
    axes[1] =
        (sv_axis){matrix.is_row_major ? matrix.columns : matrix.rows, matrix.scalar_size, false};
}

void sv_source_matrix_axes(sv_matrix_layout matrix, bool is_transposed, sv_axis axes[2]) {
    sv_stored_matrix_axes(matrix, axes);
    bool stores_source_rows = matrix.is_row_major != is_transposed;
    if (!stores_source_rows) swap_axes(axes);
}

bool sv_is_made_up_name(const char *name) {
    return strcmp(name, "__member0") == 0 || strcmp(name, "@data") == 0;
}

static bool starts_with(const char *text, const char *start) {
    return strncmp(text, start, strlen(start)) == 0;
}

bool sv_unwrap(const char *struct_name, sv_placement *outer, sv_placement inner, sv_axis *table) {
    assert(inner.first_axis == outer->first_axis + outer->array_count);
    if (starts_with(struct_name, "_Array_") && inner.array_count > 0) {
        outer->array_count += inner.array_count;
        outer->component_count = inner.component_count;
    } else if (starts_with(struct_name, "_MatrixStorage") && inner.array_count == 1 &&
               inner.component_count == 1) {
        outer->component_count = 2;
        if (strstr(struct_name, "ColMajor") != NULL) swap_axes(table + inner.first_axis);
    } else return false;
    outer->offset = sv_sum(outer->offset, inner.offset);
    return true;
}

sv_span sv_repeat_span(sv_span element, sv_axis axis) {
    if (element.total == 0 || axis.length == 0) return (sv_span){0, 0};
    return (sv_span){sv_sum(sv_product(axis.length - 1, axis.stride), element.extent),
                     sv_product(axis.length, element.total)};
}

sv_span sv_join_span(sv_span others, sv_span member, uint64_t offset) {
    if (member.total == 0) return others;
    uint64_t end = sv_sum(offset, member.extent);
    return (sv_span){end > others.extent ? end : others.extent, sv_sum(others.total, member.total)};
}

sv_span sv_span_of(const sv_axis *axes, uint32_t rank, uint32_t element_size) {
    sv_span span = {element_size, element_size};
    for (uint32_t at = 0; at < rank; at++) span = sv_repeat_span(span, axes[at]);
    return span;
}
