#include "numbers.h"

#include <math.h>
#include <stdio.h>

/* The grammar names the encodings, but their layouts are only in the specifications. */
static const sv_float_format float_formats[] = {
    {SV_NONE, 32, 8, 23, SV_FLOAT_IEEE, "float"},    {SV_NONE, 64, 11, 52, SV_FLOAT_IEEE, "double"},
    {SV_NONE, 16, 5, 10, SV_FLOAT_IEEE, "half"},     {0, 16, 8, 7, SV_FLOAT_IEEE, "bfloat16"},
    {4214, 8, 4, 3, SV_FLOAT_ONE_NAN, "fp8e4m3"},    {4215, 8, 5, 2, SV_FLOAT_IEEE, "fp8e5m2"},
    {4223, 6, 2, 3, SV_FLOAT_FINITE, "fp6e2m3"},     {4224, 6, 3, 2, SV_FLOAT_FINITE, "fp6e3m2"},
    {4225, 4, 2, 1, SV_FLOAT_FINITE, "fp4e2m1"},     {4226, 8, 8, 0, SV_FLOAT_POWER, "fp8e8m0"},
    {4227, 8, 0, 6, SV_FLOAT_FIXED_POINT, "mxint8"},
};

const sv_float_format *const sv_float32 = float_formats;

const sv_float_format *sv_find_float_format(uint32_t width, uint32_t encoding) {
    for (size_t at = 0; at < SV_COUNT(float_formats); at++)
        if (float_formats[at].width == width && float_formats[at].encoding == encoding)
            return &float_formats[at];
    return NULL;
}

static bool knows_encoding(const sv_grammar *grammar, uint32_t encoding) {
    const sv_entry_row *entry = sv_opcode_entry(grammar, SV_OpTypeFloat);
    return entry != NULL && entry->operand_count == 3 &&
           sv_find_value(grammar, grammar->operands[entry->operands + 2].kind, encoding) != NULL;
}

sv_number_format sv_type_format(const sv_module *module, uint32_t type_id, uint32_t visible_end) {
    sv_instruction type = sv_definition_before(module, type_id, visible_end);
    uint32_t width = sv_word(type, SV_OpTypeInt_Width),
             last = sv_word(type, SV_OpTypeInt_Signedness);
    if (type.opcode == SV_OpTypeInt && type.count == 4)
        return (sv_number_format){NULL, width, last != 0};
    const sv_float_format *real = NULL;
    if (type.opcode == SV_OpTypeFloat && type.count == 3)
        real = sv_find_float_format(width, SV_NONE);
    if (type.opcode == SV_OpTypeFloat && type.count == 4 && knows_encoding(module->grammar, last))
        real = sv_find_float_format(width, last);
    return (sv_number_format){real, real ? width : 0, false};
}

/* The value is significand * 2^exponent, with the top exponent read like any other. */
typedef struct {
    uint64_t significand;
    int exponent;
    bool negative, top_exponent, subnormal;
} float_parts;

static float_parts split(const sv_float_format *format, uint64_t bits) {
    int fraction_bits = (int)format->fraction_bits;
    if (format->style == SV_FLOAT_FIXED_POINT) {
        int64_t value = sv_sign_extend(bits, format->width);
        return (float_parts){(uint64_t)(value < 0 ? -value : value), -fraction_bits, value < 0,
                             false, false};
    }
    int top = (int)sv_low_bits(format->exponent_bits),
        biased = (int)(bits >> fraction_bits & (uint64_t)top);
    if (format->style == SV_FLOAT_POWER)
        return (float_parts){1, biased - top / 2, false, biased == top, false};
    uint64_t fraction = bits & sv_low_bits(format->fraction_bits);
    return (float_parts){fraction | (uint64_t)(biased != 0) << fraction_bits,
                         (biased ? biased : 1) - top / 2 - fraction_bits,
                         bits >> (format->width - 1) & 1, biased == top,
                         biased == 0 && fraction != 0};
}

double sv_float_value(const sv_float_format *format, uint64_t bits) {
    float_parts parts = split(format, bits);
    uint64_t ones = sv_low_bits(format->fraction_bits), fraction = bits & ones;
    double value = 0;
    /* An infinity, or a NaN whose payload is kept at the top of the double's. */
    uint64_t special = (uint64_t)0x7FF << 52 | fraction << (52 - format->fraction_bits);
    if (parts.top_exponent && format->style == SV_FLOAT_IEEE)
        memcpy(&value, &special, sizeof value);
    else if (parts.top_exponent && format->style != SV_FLOAT_FINITE && fraction == ones)
        value = NAN;
    else value = ldexp((double)parts.significand, parts.exponent);
    return parts.negative ? -value : value;
}

char *sv_format_large(char *out, uint64_t value) {
    char *end = out + 1;
    for (uint64_t rest = value; rest >= 10; rest /= 10) end++;
    for (char *at = end; at > out; value /= 10) *--at = (char)('0' + value % 10);
    return end;
}

char *sv_format_hex(char *out, uint64_t value, uint32_t digits) {
    while (digits-- > 0) *out++ = "0123456789abcdef"[value >> digits * 4 & 15];
    return out;
}

static char *format_hex_float(char *out, float_parts parts) {
    *out++ = '0';
    *out++ = 'x';
    *out++ = parts.significand ? '1' : '0';
    uint32_t top = 0;
    while (parts.significand >> top > 1) top++;
    uint32_t digits = (top + 3) / 4;
    uint64_t fraction = (parts.significand & sv_low_bits(top)) << (digits * 4 - top);
    for (; digits > 0 && (fraction & 15) == 0; digits--) fraction >>= 4;
    if (digits > 0) *out++ = '.';
    out = sv_format_hex(out, fraction, digits);
    int exponent = parts.significand ? parts.exponent + (int)top : 0;
    *out++ = 'p';
    *out++ = exponent < 0 ? '-' : '+';
    return sv_format_unsigned(out, (uint64_t)abs(exponent));
}

/* "%.9g" of a 32-bit float from 1e-4 to 1e9, many times faster than snprintf. Times a power of ten
 * up to 1e12, its 24 bits still fit a double, so the rounding is exact. */
static char *format_nine_digits(char *out, double magnitude) {
    uint32_t decimals = 0;
    for (; magnitude < 1e8; decimals++) magnitude *= 10;
    uint32_t digits = (uint32_t)magnitude;
    double rest = magnitude - digits;
    digits += rest > 0.5 || (rest == 0.5 && (digits & 1));
    for (; decimals > 0 && digits % 10 == 0; decimals--) digits /= 10;
    char text[16 + SV_NUMBER_TEXT_SIZE] = "0000000000000000";
    const char *end = sv_format_unsigned(text + 16, digits), *point = end - decimals;
    for (const char *at = point > text + 16 ? text + 16 : point - 1; at < end; at++) {
        if (at == point) *out++ = '.';
        *out++ = *at;
    }
    return out;
}

static char *format_decimal(char *out, double magnitude, int precision) {
    if (magnitude < 1e9 && magnitude == (double)(uint32_t)magnitude)
        return sv_format_unsigned(out, (uint32_t)magnitude);
    if (precision == 9 && magnitude >= 1e-4 && magnitude < 1e9)
        return format_nine_digits(out, magnitude);
    char text[64];
    (void)snprintf(text, sizeof text, "%.*g", precision, magnitude);
    /* Whatever the locale's decimal point is, it becomes one dot. */
    bool pointed = false;
    for (const char *at = text; *at; at++) {
        if ((*at >= '0' && *at <= '9') || *at == 'e' || *at == '+' || *at == '-') {
            *out++ = *at;
        } else if (!pointed) {
            *out++ = '.';
            pointed = true;
        }
    }
    return out;
}

char *sv_format_number(char *out, sv_number_format format, uint64_t bits) {
    if (format.real == NULL) {
        /* Like spirv-dis, show the whole word even if a narrow value wasn't extended to it. */
        int64_t value = sv_sign_extend(bits, format.width > 32 ? 64 : 32);
        if (!format.is_signed || value >= 0) return sv_format_unsigned(out, bits);
        *out++ = '-';
        return sv_format_unsigned(out, 0 - (uint64_t)value);
    }
    float_parts parts = split(format.real, bits);
    if (parts.negative) *out++ = '-';
    if (format.width < 32 || parts.top_exponent || parts.subnormal)
        return format_hex_float(out, parts);
    return format_decimal(out, ldexp((double)parts.significand, parts.exponent),
                          format.width == 32 ? 9 : 17);
}
