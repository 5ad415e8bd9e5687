/* What can leave the result of an operation undefined or doubtful. */
#ifndef SV_ANALYSIS_VALUES_FLAWS_H
#define SV_ANALYSIS_VALUES_FLAWS_H

#include "core/support/base.h"

/* A row has a name, a condition, the rule that it breaks, and words that follow "a value from".
 * Conditions name the operands as arithmetic.h does, and the result `r`, `sr` or `fr`. `lowest` is
 * the lowest signed integer, and `range` is two to the width of the result. Of several flaws, the
 * first is the one to name. */
/* clang-format off */
#define SV_FLAWS(X) \
    X(ZERO_DIVISOR, b == 0, UNDEFINED_VALUE, "a division by zero") \
    X(LONG_SHIFT, b >= width, UNDEFINED_VALUE, "too large a shift") \
    X(LONG_FIELD, b > width || c > width - b, UNDEFINED_VALUE, "a bit field that is shifted past the width") \
    X(DIVISION_OVERFLOW, (sa == lowest) & (sb == -1), ARITHMETIC, "a division of the lowest integer by -1") \
    X(NEGATIVE_REMAINDER, (sa | sb) < 0, ARITHMETIC, "a remainder with a negative operand") \
    X(SIGNED_SUM, ((sa ^ sr) & (sb ^ sr)) < 0, ARITHMETIC, "a sum that overflows under NoSignedWrap") \
    X(SIGNED_DIFFERENCE, ((sa ^ sb) & (sa ^ sr)) < 0, ARITHMETIC, "a difference that overflows under NoSignedWrap") \
    X(SIGNED_PRODUCT, sa == -1 ? sb == lowest : sa != 0 && sr / sa != sb, ARITHMETIC, "a product that overflows under NoSignedWrap") \
    X(SIGNED_SHIFT, b < width && sr >> b != sa, ARITHMETIC, "a shift that overflows under NoSignedWrap") \
    X(SIGNED_NEGATION, sa == lowest, ARITHMETIC, "a negation that overflows under NoSignedWrap") \
    X(UNSIGNED_SUM, r < a, ARITHMETIC, "a sum that overflows under NoUnsignedWrap") \
    X(UNSIGNED_DIFFERENCE, a < b, ARITHMETIC, "a difference that overflows under NoUnsignedWrap") \
    X(UNSIGNED_PRODUCT, a != 0 && r / a != b, ARITHMETIC, "a product that overflows under NoUnsignedWrap") \
    X(UNSIGNED_SHIFT, b < width && r >> b != a, ARITHMETIC, "a shift that overflows under NoUnsignedWrap") \
    X(UNFIT_UNSIGNED, !((x > -1) & (x < range)), ARITHMETIC, "a conversion of a float that doesn't fit the unsigned integer") \
    X(UNFIT_SIGNED, !((x + range / 2 > -1) & (x < range / 2)), ARITHMETIC, "a conversion of a float that doesn't fit the integer") \
    X(NEGATIVE_ROOT, x < 0, ARITHMETIC, "the root of a negative number") \
    X(NOT_POSITIVE, x <= 0, ARITHMETIC, "a logarithm or an inverse root of a number that isn't positive") \
    X(BEYOND_ONE, F(fabs)(x) > 1, ARITHMETIC, "asin or acos of a number outside [-1, 1]") \
    X(NOT_WITHIN_ONE, F(fabs)(x) >= 1, ARITHMETIC, "atanh of a number outside (-1, 1)") \
    X(BELOW_ONE, x < 1, ARITHMETIC, "acosh of a number below 1") \
    X(NO_ANGLE, (x == 0) & (y == 0), ARITHMETIC, "atan of (0, 0)") \
    X(BAD_POWER, (x < 0) | ((x == 0) & (y <= 0)), ARITHMETIC, "pow of a negative base, or of 0 to a power that isn't positive") \
    X(ZERO_MODULUS, y == 0, ARITHMETIC, "a remainder of floats by zero") \
    X(LARGE_EXPONENT, (F(fabs)(x) < INFINITY) & (F(fabs)(fr) == INFINITY), ARITHMETIC, "ldexp with a result that is too large") \
    X(NOT_FINITE, !(F(fabs)(x) < INFINITY), ARITHMETIC, "frexp of an infinity or a NaN") \
    X(NAN_OPERAND, (x != x) | (y != y), ARITHMETIC, "min, max or clamp of a NaN") \
    X(PROMISED_NUMBER, (x != x) | (y != y) | (z != z) | (fr != fr), ARITHMETIC, "a NaN under the fast-math mode NotNaN") \
    X(PROMISED_FINITE, (F(fabs)(x) == INFINITY) | (F(fabs)(y) == INFINITY) | (F(fabs)(z) == INFINITY) | (F(fabs)(fr) == INFINITY), ARITHMETIC, "an infinity under the fast-math mode NotInf") \
    X(MAKES_NAN, fr != fr, NAN, "an operation that makes a NaN of numbers") \
    X(HALF_RANGE, (F(fabs)(fr) >= 65520) & (F(fabs)(fr) < INFINITY), MEDIUMP, "a RelaxedPrecision result that a 16-bit float can't hold")
#define SV_DECLARE_FLAW(name, ...) SV_FLAW_##name,
typedef enum { SV_FLAWS(SV_DECLARE_FLAW) SV_FLAW_COUNT } sv_flaw;
/* clang-format on */

#define SV_IF(flaw) (1u << SV_FLAW_##flaw)
#define SV_FLAWS_FROM(first, last) (2 * SV_IF(last) - SV_IF(first))
/* These count only under a decoration. */
#define SV_SIGNED_WRAPS SV_FLAWS_FROM(SIGNED_SUM, SIGNED_NEGATION)
#define SV_UNSIGNED_WRAPS SV_FLAWS_FROM(UNSIGNED_SUM, UNSIGNED_SHIFT)
/* These depend on the second and the third operand alone. */
#define SV_FLAWS_OF_LATER_OPERANDS (SV_FLAWS_FROM(ZERO_DIVISOR, LONG_FIELD) | SV_IF(ZERO_MODULUS))

struct sv_operation;

/* Which of the flaws in `candidates` an operation has with these three operands and this result. */
uint32_t sv_find_flaws(const struct sv_operation *operation, uint32_t candidates,
                       const uint64_t operands[3], uint64_t result);

#endif
