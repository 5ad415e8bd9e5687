#include "host_numbers.h"

#include <math.h>

#include "core/analysis/types.h"
#include "core/formats/small_floats.h"

enum { LONGEST_VECTOR = 4 }; /* which is quicker to copy without a call */

sv_host_type sv_host_type_of(uint32_t opcode, uint32_t width, bool is_signed, bool is_encoded) {
    sv_host_type type = {is_signed ? SV_HOST_SIGNED : SV_HOST_UNSIGNED,
                         sv_scalar_size(opcode, width)};
    if (opcode == SV_OpTypeFloat)
        type.kind =
            !is_encoded && sv_find_float_format(width, SV_NONE) ? SV_HOST_FLOAT : SV_HOST_BITS;
    return type;
}

/* Each size is a case, since a copy of a constant size is one instruction. */
SV_INLINE void copy_scalar(void *to, const void *from, uint32_t size) {
    switch (size) {
    case 1: memcpy(to, from, 1); break;
    case 2: memcpy(to, from, 2); break;
    case 4: memcpy(to, from, 4); break;
    default: memcpy(to, from, 8);
    }
}

/* Rounding to a float and then to a half could make a tie of what is none. So the float is the
 * neighbour whose last bit is odd, unless it is exact. */
SV_INLINE uint32_t half_bits(double value) {
    float nearest = (float)value;
    uint32_t bits = sv_float_bits(nearest);
    if (nearest != value && !isnan(value)) bits = (bits - (fabsf(nearest) > fabs(value))) | 1;
    return sv_to_small_float(bits, 16);
}

SV_INLINE uint64_t float_bits(uint32_t size, sv_host_number number) {
    if (size == 4 && number.kind == SV_HOST_SIGNED) return sv_float_bits((float)number.integer);
    if (size == 4 && number.kind == SV_HOST_UNSIGNED) return sv_float_bits((float)number.natural);
    double value = number.kind == SV_HOST_FLOAT    ? number.real
                   : number.kind == SV_HOST_SIGNED ? (double)number.integer
                                                   : (double)number.natural;
    if (size == 4) return sv_float_bits((float)value);
    return size == 8 ? sv_double_bits(value) : half_bits(value);
}

/* False for a float that isn't exactly a signed or an unsigned integer of 64 bits. */
SV_INLINE bool make_integer(sv_host_number *number) {
    double value = number->real;
    if (value >= 0 && value < 0x1p64) {
        *number = (sv_host_number){SV_HOST_UNSIGNED, .natural = (uint64_t)value};
        return (double)number->natural == value;
    }
    if (!(value < 0 && value >= -0x1p63)) return false;
    *number = (sv_host_number){SV_HOST_SIGNED, .integer = (int64_t)value};
    return (double)number->integer == value;
}

SV_INLINE bool integer_fits(sv_host_type type, sv_host_number number) {
    uint64_t most = sv_low_bits(8 * type.size - (type.kind == SV_HOST_SIGNED));
    if (number.kind == SV_HOST_SIGNED && number.integer < 0)
        return type.kind == SV_HOST_SIGNED && ~number.natural <= most;
    return number.natural <= most;
}

SV_INLINE bool store(uint8_t *to, sv_host_type type, sv_host_number number) {
    if (type.kind != SV_HOST_FLOAT) {
        if (number.kind == SV_HOST_FLOAT)
            SV_TRY(type.kind != SV_HOST_BITS && make_integer(&number));
        SV_TRY(integer_fits(type, number));
    }
    uint64_t bits = type.kind == SV_HOST_FLOAT ? float_bits(type.size, number) : number.natural;
    copy_scalar(to, &bits, type.size);
    return true;
}

bool sv_store_number(uint8_t *to, sv_host_type type, sv_host_number number) {
    return store(to, type, number);
}

SV_INLINE sv_host_number load(const uint8_t *from, sv_host_type type) {
    uint64_t bits = 0;
    copy_scalar(&bits, from, type.size);
    if (type.kind == SV_HOST_SIGNED)
        return (sv_host_number){SV_HOST_SIGNED, .integer = sv_sign_extend(bits, 8 * type.size)};
    if (type.kind != SV_HOST_FLOAT) return (sv_host_number){SV_HOST_UNSIGNED, .natural = bits};
    if (type.size == 2) bits = sv_from_small_float((uint32_t)bits, 16);
    return (sv_host_number){SV_HOST_FLOAT, .real = type.size == 8 ? sv_as_double(bits)
                                                                  : sv_as_float((uint32_t)bits)};
}

SV_INLINE bool is_same(sv_host_type a, sv_host_type b) {
    return a.kind == b.kind && a.size == b.size;
}

SV_INLINE bool convert_row(uint8_t *to, sv_host_type to_type, const uint8_t *from,
                           sv_host_type from_type, sv_copy_axis axis, sv_host_number *misfit) {
    for (ptrdiff_t at = 0; at < (ptrdiff_t)axis.length; at++) {
        sv_host_number number = load(from + at * axis.from_stride, from_type);
        if (SV_UNLIKELY(!store(to + at * axis.to_stride, to_type, number))) {
            *misfit = number;
            return false;
        }
    }
    return true;
}

SV_INLINE void copy_strided(uint8_t *to, const uint8_t *from, sv_copy_axis axis, uint32_t size) {
    for (ptrdiff_t at = 0; at < (ptrdiff_t)axis.length; at++)
        copy_scalar(to + at * axis.to_stride, from + at * axis.from_stride, size);
}

#define CONVERT_IF(to_kind, to_size, from_kind, from_size)                                         \
    do {                                                                                           \
        const sv_host_type wanted = {SV_HOST_##to_kind, to_size},                                  \
                           given = {SV_HOST_##from_kind, from_size};                               \
        if (is_same(to_type, wanted) && is_same(from_type, given))                                 \
            return convert_row(to, wanted, from, given, axis, misfit);                             \
    } while (0)

SV_INLINE bool copy_row(const sv_array_copy *copy, sv_copy_axis axis, uint8_t *to,
                        const uint8_t *from, sv_host_number *misfit) {
    sv_host_type to_type = copy->to_type, from_type = copy->from_type;
    /* From NumPy's default types to a shader's, the loop is compiled for the pair. */
    CONVERT_IF(FLOAT, 4, FLOAT, 8);
    CONVERT_IF(FLOAT, 4, SIGNED, 8);
    CONVERT_IF(SIGNED, 4, SIGNED, 8);
    CONVERT_IF(UNSIGNED, 4, SIGNED, 8);
    if (!is_same(to_type, from_type))
        return convert_row(to, to_type, from, from_type, axis, misfit);
    bool has_gaps = axis.to_stride != (ptrdiff_t)to_type.size || axis.from_stride != axis.to_stride;
    if (!has_gaps && axis.length > LONGEST_VECTOR) memcpy(to, from, axis.length * to_type.size);
    else if (to_type.size == 4) copy_strided(to, from, axis, 4);
    else copy_strided(to, from, axis, to_type.size);
    return true;
}

/* NOLINTNEXTLINE(misc-no-recursion): as deep as the rank */
static bool copy_from_axis(const sv_array_copy *copy, uint32_t depth, uint8_t *to,
                           const uint8_t *from, sv_host_number *misfit) {
    sv_copy_axis axis = copy->axes[depth], row = copy->axes[depth + 1];
    for (ptrdiff_t at = 0; at < (ptrdiff_t)axis.length; at++) {
        uint8_t *part = to + at * axis.to_stride;
        const uint8_t *given = from + at * axis.from_stride;
        SV_TRY(depth + 2 == copy->rank ? copy_row(copy, row, part, given, misfit)
                                       : copy_from_axis(copy, depth + 1, part, given, misfit));
    }
    return true;
}

/* Rows that follow each other without a gap, in both arrays, become one long row. */
static void merge_rows(sv_array_copy *copy) {
    for (; copy->rank > 1; copy->rank--) {
        sv_copy_axis *rows = &copy->axes[copy->rank - 2], row = rows[1];
        if ((size_t)rows->to_stride != (size_t)row.to_stride * row.length ||
            (size_t)rows->from_stride != (size_t)row.from_stride * row.length)
            return;
        *rows = (sv_copy_axis){rows->length * row.length, row.to_stride, row.from_stride};
    }
}

bool sv_copy_numbers(sv_array_copy *copy, uint8_t *to, const uint8_t *from,
                     sv_host_number *misfit) {
    for (uint32_t depth = 0; depth < copy->rank; depth++)
        if (copy->axes[depth].length == 0) return true;
    merge_rows(copy);
    if (copy->rank > 1) return copy_from_axis(copy, 0, to, from, misfit);
    return copy_row(copy, copy->rank ? copy->axes[0] : (sv_copy_axis){1, 0, 0}, to, from, misfit);
}
