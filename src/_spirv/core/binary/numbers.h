/* Literal numbers: their formats, and conversion to and from text in any C locale. */
#ifndef SV_NUMBERS_H
#define SV_NUMBERS_H

#include "reader.h"

typedef enum {
    SV_FLOAT_IEEE,        /* the top exponent is for infinities and NaNs */
    SV_FLOAT_ONE_NAN,     /* no infinity, and only all ones is a NaN */
    SV_FLOAT_FINITE,      /* neither */
    SV_FLOAT_POWER,       /* an unsigned exponent alone */
    SV_FLOAT_FIXED_POINT, /* two's complement, with `fraction_bits` after the point */
} sv_float_style;

typedef struct {
    uint32_t encoding; /* the FPEncoding, or SV_NONE */
    uint32_t width, exponent_bits, fraction_bits;
    sv_float_style style;
    const char *name;
} sv_float_format;

/* A width of zero stands for a type that isn't a number whose encoding we know. */
typedef struct {
    const sv_float_format *real; /* NULL for an integer */
    uint32_t width;
    bool is_signed;
} sv_number_format;

#define SV_NUMBER_TEXT_SIZE 40

extern const sv_float_format *const sv_float32;

const sv_float_format *sv_find_float_format(uint32_t width, uint32_t encoding);
sv_number_format sv_type_format(const sv_module *module, uint32_t type_id, uint32_t visible_end);

SV_INLINE uint32_t sv_number_words(sv_number_format format) { return (format.width - 1) / 32 + 1; }
SV_INLINE uint64_t sv_low_bits(uint32_t count) {
    return count >= 64 ? UINT64_MAX : ((uint64_t)1 << count) - 1;
}

SV_INLINE int64_t sv_sign_extend(uint64_t bits, uint32_t width) {
    uint64_t mask = sv_low_bits(width), sign = mask ^ mask >> 1;
    return (int64_t)(((bits & mask) ^ sign) - sign);
}

/* The one or two words of a number, low word first. */
SV_INLINE uint64_t sv_number_bits(sv_instruction instruction, uint32_t at, uint32_t words) {
    return sv_word(instruction, at) |
           (words > 1 ? (uint64_t)sv_word(instruction, at + 1) << 32 : 0);
}

double sv_float_value(const sv_float_format *format, uint64_t bits);

#define SV_EIGHT_DIGITS 100000000u

/* The decimal text of a number below SV_EIGHT_DIGITS, in the low `*length` bytes. It splits four
 * digits from four, two from two and one from one, in all lanes at once and without a branch. */
SV_INLINE uint64_t sv_short_decimal(uint32_t value, uint32_t *length) {
    if (value < 1000) { /* as most ids and literals of a shader are */
        uint32_t hundreds = value / 100, tens = value / 10;
        uint32_t digits = hundreds | (tens - hundreds * 10) << 8 | (value - tens * 10) << 16;
        *length = 1 + (value >= 10) + (value >= 100);
        return (digits | 0x303030u) >> (3 - *length) * 8;
    }
    uint64_t lanes = value / 10000 | (uint64_t)(value % 10000) << 32;
    uint64_t high = lanes * 10486 >> 20 & 0x0000007F0000007Fu; /* each lane / 100 */
    lanes = high | (lanes - high * 100) << 16;
    high = lanes * 103 >> 10 & 0x000F000F000F000Fu; /* each lane / 10 */
    lanes = high | (lanes - high * 10) << 8;
    uint32_t zeros = sv_lowest_byte(lanes | (uint64_t)1 << 56);
    *length = 8 - zeros;
    return (lanes | 0x3030303030303030u) >> zeros * 8;
}

/* These write at most SV_NUMBER_TEXT_SIZE bytes, with no terminator, and return the end. */
char *sv_format_large(char *out, uint64_t value);
SV_INLINE char *sv_format_unsigned(char *out, uint64_t value) {
    if (SV_UNLIKELY(value >= SV_EIGHT_DIGITS)) return sv_format_large(out, value);
    uint32_t length;
    uint64_t text = sv_short_decimal((uint32_t)value, &length);
    memcpy(out, &text, 8);
    return out + length;
}
char *sv_format_hex(char *out, uint64_t value, uint32_t digits);
/* A number of at most 64 bits, as spirv-dis prints it. */
char *sv_format_number(char *out, sv_number_format format, uint64_t bits);

typedef enum {
    SV_NUMBER_OK,
    SV_NUMBER_INVALID,
    SV_NUMBER_NEGATIVE,
    SV_NUMBER_RANGE
} sv_number_status;

/* Reads a number of at most 64 bits as spirv-as does. Narrow signed values come sign-extended. */
sv_number_status sv_parse_number(const char *text, size_t length, sv_number_format format,
                                 uint64_t *bits);
/* The nearest value of the format, ties to even. False if there is none. */
bool sv_encode_float(const sv_float_format *format, double value, uint64_t *bits);

#endif
