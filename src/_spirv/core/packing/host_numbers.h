/* Numbers as a host holds them, and their conversion. Floats round, but an integer must fit. */
#ifndef SV_PACKING_HOST_NUMBERS_H
#define SV_PACKING_HOST_NUMBERS_H

#include "core/support/base.h"

typedef enum {
    SV_HOST_UNSIGNED,
    SV_HOST_SIGNED,
    SV_HOST_FLOAT, /* a half, a float or a double */
    SV_HOST_BITS,  /* a float of another encoding, as an unsigned integer that takes no float */
} sv_host_kind;

typedef struct {
    sv_host_kind kind;
    uint32_t size; /* in bytes */
} sv_host_type;

/* A number at its widest. Its kind is never SV_HOST_BITS. */
typedef struct {
    sv_host_kind kind;
    union {
        uint64_t natural;
        int64_t integer;
        double real;
    };
} sv_host_number;

/* What holds a scalar of SPIR-V. `is_encoded` says that a float has an FPEncoding. */
sv_host_type sv_host_type_of(uint32_t opcode, uint32_t width, bool is_signed, bool is_encoded);

/* The functions below take only such types. */
SV_INLINE bool sv_host_has(sv_host_type type) {
    return type.size == 1 || type.size == 2 || type.size == 4 || type.size == 8;
}

/* False if the number doesn't fit. */
bool sv_store_number(uint8_t *to, sv_host_type type, sv_host_number number);

typedef struct {
    size_t length;
    ptrdiff_t to_stride, from_stride;
} sv_copy_axis;

#define SV_MAX_COPY_AXES 64u

/* A copy between two arrays of the same shape, which are apart. */
typedef struct {
    sv_host_type to_type, from_type;
    uint32_t rank;
    sv_copy_axis axes[SV_MAX_COPY_AXES]; /* from the outermost in */
} sv_array_copy;

/* False at the first number that doesn't fit, which it gives as `misfit`. It may merge axes. */
bool sv_copy_numbers(sv_array_copy *copy, uint8_t *to, const uint8_t *from, sv_host_number *misfit);

#endif
