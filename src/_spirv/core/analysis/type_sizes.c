/* How many bytes and locations a type takes, and where a struct's members lie. */
#include "types.h"

uint32_t sv_scalar_size(uint32_t opcode, uint32_t width) {
    if (sv_is_number(opcode)) return (uint32_t)(((uint64_t)width + 7) / 8);
    return sv_is_pointer(opcode) ? 8 : opcode == SV_OpTypeBool ? 4 : 0;
}

static uint64_t row_count(const sv_types *types, const sv_type_row *matrix) {
    return sv_type_at(types, matrix->element)->count;
}

uint64_t sv_matrix_stride(const sv_types *types, const sv_type_row *matrix,
                          const sv_decorations *member) {
    if (sv_has(member, SV_HAS_MatrixStride)) return member->numbers[SV_HAS_MatrixStride];
    return sv_product(matrix->scalar_size,
                      sv_has(member, SV_HAS_RowMajor) ? matrix->count : row_count(types, matrix));
}

uint64_t sv_size_of(const sv_types *types, const sv_type_row *type, const sv_decorations *member) {
    uint64_t repeats = 1;
    for (; sv_is_array(type->instruction.opcode); type = sv_type_at(types, type->element)) {
        repeats = sv_product(repeats, type->count);
        if (sv_has(&type->decorations, SV_HAS_ArrayStride))
            return sv_product(repeats, type->decorations.numbers[SV_HAS_ArrayStride]);
    }
    if (type->instruction.opcode != SV_OpTypeMatrix) return sv_product(repeats, type->size);
    uint64_t vectors = sv_has(member, SV_HAS_RowMajor) ? row_count(types, type) : type->count;
    return sv_product(sv_product(repeats, vectors), sv_matrix_stride(types, type, member));
}

uint64_t sv_array_stride(const sv_types *types, const sv_type_row *array,
                         const sv_decorations *member) {
    return sv_has(&array->decorations, SV_HAS_ArrayStride)
               ? array->decorations.numbers[SV_HAS_ArrayStride]
               : sv_size_of(types, sv_type_at(types, array->element), member);
}

uint64_t sv_expanded_weight(const sv_types *types, const sv_type_row *type,
                            const sv_decorations *decorations) {
    uint32_t text =
        sv_text_weight(decorations) + sv_text_weight(&sv_type_at(types, type->inner)->decorations);
    return sv_sum(type->member_total, 1 + text);
}

static void measure_struct(const sv_types *types, sv_type_row *type) {
    type->locations = 0;
    type->on_every_member = type->member_count ? UINT32_MAX : 0;
    for (uint32_t number = 0; number < type->member_count; number++) {
        sv_member_row *member = sv_member_at(types, type, number);
        const sv_type_row *part = sv_type_at(types, member->type);
        /* Early compilers left some offsets out. Such a member follows the one before. */
        member->offset = sv_has(&member->decorations, SV_HAS_Offset)
                             ? member->decorations.numbers[SV_HAS_Offset]
                             : type->size;
        uint64_t end = sv_sum(member->offset, sv_size_of(types, part, &member->decorations));
        if (end > type->size) type->size = end;
        type->locations = sv_sum(type->locations, part->locations);
        type->member_total =
            sv_sum(type->member_total, sv_expanded_weight(types, part, &member->decorations));
        type->on_any_member |= member->decorations.present;
        type->on_every_member &= member->decorations.present;
    }
}

static void measure_repeated(const sv_type_row *element, sv_type_row *type) {
    type->locations = sv_product(type->count ? type->count : 1, element->locations);
    if (sv_is_array(type->instruction.opcode)) {
        type->inner = element->inner;
        type->member_total = element->member_total;
    } else {
        type->width = element->width;
        type->scalar_size = element->scalar_size;
    }
}

void sv_measure(const sv_types *types, sv_type_row *type) {
    uint32_t opcode = type->instruction.opcode;
    bool is_flat =
        sv_is_vector(opcode) || (opcode == SV_OpTypeCooperativeMatrixKHR && type->has_count);
    type->locations = 1;
    if (opcode == SV_OpTypeStruct) measure_struct(types, type);
    if (sv_is_number(opcode)) type->width = sv_word(type->instruction, SV_OpTypeInt_Width);
    type->scalar_size = sv_scalar_size(opcode, type->width);
    if (sv_is_array(opcode) || is_flat || opcode == SV_OpTypeMatrix)
        measure_repeated(sv_type_at(types, type->element), type);
    if (type->scalar_size == 0 && !is_flat) return;
    if (opcode == SV_OpTypeMatrix) return;
    uint64_t count = is_flat ? type->count : 1;
    type->size = sv_product(type->scalar_size, count);
    /* A location holds four components of 32 bits, and a narrower one takes as much room. */
    uint64_t bits = sv_product(count, type->width < 32 ? 32 : type->width);
    type->locations = bits == SV_TOO_LARGE ? bits : bits ? (bits - 1) / 128 + 1 : 1;
}
