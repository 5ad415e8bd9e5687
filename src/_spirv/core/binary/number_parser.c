/* Text and doubles to the bits of a literal. */
#include "numbers.h"

#include <math.h>

/* More digits than this can't change how a double rounds, but for being zero or not. */
#define MAX_DECIMAL_DIGITS 800
#define MAX_EXPONENT 1000000000

typedef struct {
    const char *at, *end;
} cursor;

static bool take(cursor *text, char c) {
    bool found = text->at < text->end && *text->at == c;
    text->at += found;
    return found;
}

/* Takes a digit of the base, or gives -1. */
static int take_digit(cursor *text, int base) {
    if (text->at == text->end) return -1;
    int c = (unsigned char)*text->at, letter = (c | 0x20) - 'a';
    int digit = c >= '0' && c <= '9' ? c - '0' : letter >= 0 ? letter + 10 : base;
    if (digit >= base) return -1;
    text->at++;
    return digit;
}

static bool take_minus(cursor *text) { return !take(text, '+') && take(text, '-'); }

static bool take_hex_prefix(cursor *text) {
    bool found = text->end - text->at >= 2 && text->at[0] == '0' && (text->at[1] | 0x20) == 'x';
    text->at += found ? 2 : 0;
    return found;
}

static bool take_exponent(cursor *text, int64_t *exponent) {
    bool negative = take_minus(text);
    const char *first = text->at;
    int64_t value = 0;
    for (int digit; (digit = take_digit(text, 10)) >= 0;)
        value = value < MAX_EXPONENT ? value * 10 + digit : value;
    *exponent += negative ? -value : value;
    return text->at > first;
}

static sv_number_status parse_integer(cursor text, sv_number_format format, uint64_t *bits) {
    bool negative = take_minus(&text), hex = take_hex_prefix(&text);
    if (text.at == text.end) return SV_NUMBER_INVALID;
    uint64_t base = hex ? 16 : *text.at == '0' ? 8 : 10, value = 0;
    bool overflow = false;
    for (int digit; (digit = take_digit(&text, (int)base)) >= 0;) {
        overflow |= value >> 59 != 0 && value > (UINT64_MAX - (uint64_t)digit) / base;
        value = value * base + (uint64_t)digit;
    }
    if (text.at != text.end) return SV_NUMBER_INVALID;
    if (negative && !format.is_signed) return SV_NUMBER_NEGATIVE;
    /* Hex gives the bit pattern, so it may fill the sign bit. */
    bool pattern = !format.is_signed || (hex && !negative);
    if (overflow ||
        value > (pattern ? sv_low_bits(format.width) : sv_low_bits(format.width - 1) + negative))
        return SV_NUMBER_RANGE;
    *bits = format.is_signed ? (uint64_t)sv_sign_extend(negative ? 0 - value : value, format.width)
                             : value;
    return SV_NUMBER_OK;
}

static int top_bit(uint64_t value) {
    int top = 0;
    for (int step = 32; step > 0; step /= 2) top += value >> top >> step ? step : 0;
    return top;
}

/* value * 2^shift toward zero; the caller has made sure that it fits. */
static uint64_t scale(uint64_t value, int64_t shift) {
    return shift >= 0 ? value << shift : shift > -64 ? value >> -shift : 0;
}

/* The two formats without a float's fields take exact values only. */
static sv_number_status join_exactly(const sv_float_format *format, bool negative,
                                     uint64_t significand, int64_t exponent, uint64_t *bits) {
    for (; significand != 0 && !(significand & 1); significand >>= 1) exponent++;
    if (format->style == SV_FLOAT_POWER) {
        int64_t top = (int64_t)sv_low_bits(format->exponent_bits), biased = exponent + top / 2;
        *bits = (uint64_t)biased;
        return !negative && significand == 1 && biased >= 0 && biased <= top ? SV_NUMBER_OK
                                                                             : SV_NUMBER_RANGE;
    }
    int64_t shift = significand ? exponent + format->fraction_bits : 0;
    if (shift < 0 || shift + top_bit(significand) >= format->width) return SV_NUMBER_RANGE;
    uint64_t magnitude = significand << shift;
    *bits = (negative ? 0 - magnitude : magnitude) & sv_low_bits(format->width);
    return magnitude <= sv_low_bits(format->width - 1) + negative ? SV_NUMBER_OK : SV_NUMBER_RANGE;
}

/* Encodes significand * 2^exponent toward zero. The top exponent counts as any other, which is
 * how hex floats spell infinities and NaNs; past it comes the top exponent with no fraction. */
static sv_number_status join(const sv_float_format *format, bool negative, uint64_t significand,
                             int64_t exponent, uint64_t *bits) {
    if (format->style >= SV_FLOAT_POWER)
        return join_exactly(format, negative, significand, exponent, bits);
    *bits = (uint64_t)negative << (format->width - 1);
    if (significand == 0) return SV_NUMBER_OK;
    int64_t top = (int64_t)sv_low_bits(format->exponent_bits),
            fraction_bits = format->fraction_bits;
    int64_t biased = exponent + top_bit(significand) + top / 2;
    if (biased > top) {
        *bits |= (uint64_t)top << fraction_bits;
    } else if (biased > 0) {
        *bits |= (uint64_t)biased << fraction_bits |
                 (scale(significand, fraction_bits - top_bit(significand)) &
                  sv_low_bits(format->fraction_bits));
    } else {
        *bits |= scale(significand, exponent - (1 - top / 2 - fraction_bits));
    }
    return SV_NUMBER_OK;
}

/* Encodes a finite value toward zero, and refuses one that is too large. */
static sv_number_status narrow(const sv_float_format *format, double value, uint64_t *bits) {
    int exponent = 0;
    if (!isfinite(value)) return SV_NUMBER_RANGE;
    uint64_t significand = (uint64_t)ldexp(frexp(fabs(value), &exponent), 53);
    sv_number_status status = join(format, signbit(value) != 0, significand, exponent - 53, bits);
    if (status != SV_NUMBER_OK || !isfinite(sv_float_value(format, *bits))) return SV_NUMBER_RANGE;
    if (format->style == SV_FLOAT_IEEE || format->style >= SV_FLOAT_POWER) return SV_NUMBER_OK;
    uint64_t largest = sv_low_bits(format->width - 1) - (format->style == SV_FLOAT_ONE_NAN);
    return fabs(value) <= sv_float_value(format, largest) ? SV_NUMBER_OK : SV_NUMBER_RANGE;
}

bool sv_encode_float(const sv_float_format *format, double value, uint64_t *bits) {
    if (!isfinite(value)) {
        uint64_t ones = sv_low_bits(format->exponent_bits + format->fraction_bits);
        uint64_t given, fraction_ones = sv_low_bits(format->fraction_bits);
        memcpy(&given, &value, sizeof given);
        uint64_t payload = given >> (52 - format->fraction_bits) & fraction_ones;
        if (isnan(value) && payload == 0) payload = fraction_ones - fraction_ones / 2; /* quiet */
        *bits = format->style == SV_FLOAT_IEEE ? (ones & ~fraction_ones) | payload : ones;
        if (format->style != SV_FLOAT_POWER) *bits |= given >> 63 << (format->width - 1);
        return isnan(value) ? isnan(sv_float_value(format, *bits)) : format->style == SV_FLOAT_IEEE;
    }
    if (narrow(format, value, bits) != SV_NUMBER_OK) return false;
    double below = sv_float_value(format, *bits), above = sv_float_value(format, *bits + 1);
    if (below == value || !(fabs(above) > fabs(below))) return true;
    double short_by = fabs(value - below), over_by = fabs(above - value);
    *bits += over_by < short_by || (over_by == short_by && (*bits & 1));
    return true;
}

static sv_number_status parse_hex_float(cursor text, bool negative, const sv_float_format *format,
                                        uint64_t *bits) {
    uint64_t significand = 0;
    int64_t exponent = 0;
    bool pointed = false;
    for (;;) {
        int digit = take_digit(&text, 16);
        if (digit < 0 && (pointed || !take(&text, '.'))) break;
        if (digit < 0) {
            pointed = true;
        } else if (significand >> 60 == 0) {
            significand = significand << 4 | (uint64_t)digit;
            exponent -= pointed ? 4 : 0;
        } else {
            exponent += pointed ? 0 : 4;
        }
    }
    if (!take(&text, 'p') || !take_exponent(&text, &exponent) || text.at != text.end)
        return SV_NUMBER_INVALID;
    return join(format, negative, significand, exponent, bits);
}

/* strtod gets digits and an exponent but no decimal point, so the locale plays no part. */
static sv_number_status parse_decimal_float(cursor text, bool negative,
                                            const sv_float_format *format, uint64_t *bits) {
    char digits[MAX_DECIMAL_DIGITS + 2 + SV_NUMBER_TEXT_SIZE];
    digits[0] = '0';
    size_t count = 1;
    int64_t exponent = 0;
    bool pointed = false, any = false;
    for (;;) {
        int digit = take_digit(&text, 10);
        if (digit < 0 && (pointed || !take(&text, '.'))) break;
        if (digit < 0) {
            pointed = true;
            continue;
        }
        any = true;
        exponent -= pointed;
        if (count == MAX_DECIMAL_DIGITS) {
            exponent++;
            if (digit != 0) digits[count - 1] = '1';
        } else if (digit != 0 || count > 1) {
            digits[count++] = (char)('0' + digit);
        }
    }
    if ((take(&text, 'e') || take(&text, 'E')) && !take_exponent(&text, &exponent))
        return SV_NUMBER_INVALID;
    if (!any || text.at != text.end) return SV_NUMBER_INVALID;
    digits[count++] = 'e';
    digits[count++] = exponent < 0 ? '-' : '+';
    *sv_format_unsigned(digits + count, (uint64_t)llabs(exponent)) = 0;
    double value = format->width == 64 ? strtod(digits, NULL) : (double)strtof(digits, NULL);
    return narrow(format, negative ? -value : value, bits);
}

sv_number_status sv_parse_number(const char *text, size_t length, sv_number_format format,
                                 uint64_t *bits) {
    cursor rest = {text, text + length};
    if (format.real == NULL) return parse_integer(rest, format, bits);
    bool negative = take_minus(&rest);
    if (take_hex_prefix(&rest)) return parse_hex_float(rest, negative, format.real, bits);
    return parse_decimal_float(rest, negative, format.real, bits);
}
