/* Each row of the tables of operations and of flaws becomes a loop over words, and one over pairs.
 * It is compiled twice, as support/processor.h says, and fills the table named KERNELS. */

#include "narrow_loops.h"

/* NOLINTBEGIN(misc-redundant-expression,bugprone-branch-clone,bugprone-macro-parentheses) */
#define READ_WORDS                                                                                 \
    const uint32_t width = 32;                                                                     \
    int32_t sa = (int32_t)a, sb = (int32_t)b;                                                      \
    float x = sv_as_float(a), y = sv_as_float(b), z = sv_as_float(c);                              \
    (void)width, (void)sa, (void)sb, (void)x, (void)y, (void)z

#define EACH_RUN                                                                                   \
    for (const uint32_t *end = out + count; out < end; out += SV_RUN,                              \
                        first += (varying & 1) * (size_t)SV_RUN,                                   \
                        second += (varying >> 1 & 1) * (size_t)SV_RUN,                             \
                        third += (varying >> 2) * (size_t)SV_RUN)

SV_INLINE bool is_nan(uint32_t bits) { return sv_as_float(bits) != sv_as_float(bits); }

/* One comparison looks at two results. */
enum { HALF_RUN = SV_RUN / 2 };
SV_INLINE void seek_nans(uint32_t *nans, const uint32_t *run) {
    SV_VECTORISED for (size_t at = 0; at < HALF_RUN; at++) nans[at] |=
        0u - (uint32_t)isunordered(sv_as_float(run[at]), sv_as_float(run[at + HALF_RUN]));
}

SV_INLINE bool has_found(const uint32_t *nans) {
    uint32_t any = 0;
    SV_VECTORISED for (size_t at = 0; at < HALF_RUN; at++) any |= nans[at];
    return any != 0;
}

/* Where a NaN is the only flaw, looking for it on the way spares the checks a loop. */
#define WORD_KERNEL_OF(name, result, seeks_nans)                                                   \
    SV_INLINE uint32_t word_of_##name(uint32_t a, uint32_t b, uint32_t c) {                        \
        READ_WORDS;                                                                                \
        return result;                                                                             \
    }                                                                                              \
    static bool words_##name(uint32_t *restrict out, const uint32_t *first,                        \
                             const uint32_t *second, const uint32_t *third, size_t count,          \
                             uint32_t varying) {                                                   \
        uint32_t nans[HALF_RUN] = {0};                                                             \
        if (count == 1)                                                                            \
            return is_nan(*out = word_of_##name(*first, *second, *third)) || !(seeks_nans);        \
        EACH_RUN {                                                                                 \
            SV_VECTORISED for (size_t at = 0; at < SV_RUN; at++) out[at] =                         \
                word_of_##name(first[at], second[at], third[at]);                                  \
            if (seeks_nans) seek_nans(nans, out);                                                  \
        }                                                                                          \
        return !(seeks_nans) || has_found(nans);                                                   \
    }
#define WORD_KERNEL(name, result) WORD_KERNEL_OF(name, result, false)

#define WORD_SCREEN(name, condition, ...)                                                          \
    static bool words_have_##name(const sv_operation *operation, const sv_lanes *lanes) {          \
        const uint32_t *first = lanes->operands[0].low, *second = lanes->operands[1].low;          \
        const uint32_t *third = lanes->operands[2].low;                                            \
        const int32_t lowest = INT32_MIN;                                                          \
        const float range = 0x1p32f;                                                               \
        uint32_t any = 0;                                                                          \
        for (size_t lane = 0; lane < lanes->count; lane++) {                                       \
            uint32_t a = first[lane], b = second[lane], c = third[lane], r = lanes->low[lane];     \
            READ_WORDS;                                                                            \
            int32_t sr = (int32_t)r;                                                               \
            float fr = sv_as_float(r);                                                             \
            (void)operation, (void)lowest, (void)range, (void)sr, (void)fr;                        \
            any |= lanes->mask[lane] & (0u - (uint32_t)(condition));                               \
        }                                                                                          \
        return any != 0;                                                                           \
    }

#define INTEGER_WORDS(name, result, flaws) WORD_KERNEL(name, (uint32_t)(result))
#define FLOAT_WORDS(name, result, flaws)                                                           \
    WORD_KERNEL_OF(name, sv_float_bits((float)(result)), (flaws) == SV_IF(MAKES_NAN))
#define F(function) function##f
/* Doubles divide such integers exactly, and unlike them they vectorise. */
#define QUOTIENT(type, a, b) (type)((double)(a) / (double)((b) | !(b)))
#define real float
#define bits uint32_t
#define signed_bits int32_t
SV_INTEGER_OPERATIONS(INTEGER_WORDS)
SV_FLOAT_TESTS(INTEGER_WORDS)
SV_FLOAT_OPERATIONS(FLOAT_WORDS)
WORD_KERNEL(UConvert, a)
WORD_KERNEL(SConvert, a)
WORD_KERNEL(FConvert, a)
WORD_KERNEL(ConvertUToF, sv_float_bits((float)a))
WORD_KERNEL(ConvertSToF, sv_float_bits((float)sa))
WORD_KERNEL(ConvertFToU, x >= 0x1p32f ? UINT32_MAX : (uint32_t)(x > 0 ? x : 0))
WORD_KERNEL(ConvertFToS, x >= 0x1p31f ? INT32_MAX
                         : x != x     ? 0
                                      : (uint32_t)(int32_t)(x > -0x1p31f ? x : -0x1p31f))
SV_FLAWS(WORD_SCREEN)
#undef F
#undef QUOTIENT
#undef real
#undef bits
#undef signed_bits

#ifdef USES_AVX2
static bool one_half(sv_kernel kernel, uint32_t *out, const uint32_t *halves[3], bool gives_half) {
    const uint32_t floats[] = {from_half(*halves[0]), from_half(*halves[1]), from_half(*halves[2])};
    bool has_nan = kernel(out, floats, floats + 1, floats + 2, 1, 0);
    if (gives_half) *out = to_half(*out);
    return has_nan;
}

/* The processor's conversions are short enough to be part of each loop. */
#define HALF_KERNEL(name, gives_half)                                                              \
    static bool halves_##name(uint32_t *restrict out, const uint32_t *first,                       \
                              const uint32_t *second, const uint32_t *third, size_t count,         \
                              uint32_t varying) {                                                  \
        uint32_t nans[HALF_RUN] = {0};                                                             \
        if (count == 1)                                                                            \
            return one_half(words_##name, out, (const uint32_t *[]){first, second, third},         \
                            gives_half);                                                           \
        EACH_RUN {                                                                                 \
            uint32_t a[SV_RUN], b[SV_RUN], c[SV_RUN], results[SV_RUN];                             \
            from_halves(a, first, SV_RUN);                                                         \
            from_halves(b, second, SV_RUN);                                                        \
            from_halves(c, third, SV_RUN);                                                         \
            SV_VECTORISED for (size_t at = 0; at < SV_RUN; at++) results[at] =                     \
                word_of_##name(a[at], b[at], c[at]);                                               \
            if (gives_half) seek_nans(nans, results);                                              \
            if (gives_half) to_halves(out, results, SV_RUN);                                       \
            else memcpy(out, results, sizeof results);                                             \
        }                                                                                          \
        return has_found(nans);                                                                    \
    }
#define FLOAT_HALVES(name, ...) HALF_KERNEL(name, true)
#define TEST_HALVES(name, ...) HALF_KERNEL(name, false)
SV_FLOAT_OPERATIONS(FLOAT_HALVES)
SV_FLOAT_TESTS(TEST_HALVES)
#define LIST_HALVES(name, ...) [SV_DO_##name] = halves_##name,
#else
#define LIST_HALVES(name, ...) [SV_DO_##name] = NULL,
#endif

SV_INLINE sv_numbers next_run(sv_numbers numbers) {
    size_t step = numbers.is_uniform ? 0 : SV_RUN;
    return (sv_numbers){numbers.low + step, numbers.high + step, numbers.is_uniform};
}

SV_INLINE uint64_t pair_at(sv_numbers numbers, size_t lane) {
    return numbers.low[lane] | (uint64_t)numbers.high[lane] << 32;
}

/* Pairs go by parts of a run, within which their order is free. That halves the work of joining
 * words. */
#ifdef USES_AVX2
enum { PART = 8, SHORTEST_RUN = SV_RUN };

SV_INLINE void join_part(uint64_t *pairs, sv_numbers numbers, size_t lane) {
    __m256i low = _mm256_loadu_si256((const void *)(numbers.low + lane));
    __m256i high = _mm256_loadu_si256((const void *)(numbers.high + lane));
    _mm256_storeu_si256((void *)pairs, _mm256_unpacklo_epi32(low, high));
    _mm256_storeu_si256((void *)(pairs + 4), _mm256_unpackhi_epi32(low, high));
}

SV_INLINE void split_part(const uint64_t *pairs, uint32_t *low, uint32_t *high) {
    __m256 front = _mm256_loadu_ps((const void *)pairs),
           back = _mm256_loadu_ps((const void *)(pairs + 4));
    _mm256_storeu_ps((void *)low, _mm256_shuffle_ps(front, back, _MM_SHUFFLE(2, 0, 2, 0)));
    _mm256_storeu_ps((void *)high, _mm256_shuffle_ps(front, back, _MM_SHUFFLE(3, 1, 3, 1)));
}
#else
enum { PART = 1, SHORTEST_RUN = 1 };

SV_INLINE void join_part(uint64_t *pairs, sv_numbers numbers, size_t lane) {
    *pairs = pair_at(numbers, lane);
}

SV_INLINE void split_part(const uint64_t *pairs, uint32_t *low, uint32_t *high) {
    *low = (uint32_t)*pairs;
    *high = (uint32_t)(*pairs >> 32);
}
#endif

#define BEGIN_PAIRS                                                                                \
    sv_numbers first = lanes->operands[0], second = lanes->operands[1];                            \
    sv_numbers third = lanes->operands[2];                                                         \
    const uint32_t width = operation->from.width, to_width = operation->to.width;                  \
    const uint64_t sign = (uint64_t)1 << (width - 1), kept = sv_low_bits(to_width);                \
    const size_t count = lanes->count

#define READ_PAIRS(first_pair, second_pair, third_pair)                                            \
    uint64_t a = first_pair, b = second_pair, c = third_pair;                                      \
    int64_t sa = (int64_t)((a ^ sign) - sign), sb = (int64_t)((b ^ sign) - sign);                  \
    double x = sv_as_double(a), y = sv_as_double(b), z = sv_as_double(c);                          \
    (void)sa, (void)sb, (void)x, (void)y, (void)z, (void)kept

#define PAIR_KERNEL(name, result)                                                                  \
    static void pairs_##name(const sv_operation *operation, const sv_lanes *lanes) {               \
        BEGIN_PAIRS;                                                                               \
        uint32_t *low = lanes->low, *high = lanes->high;                                           \
        const size_t length = count < SV_RUN ? SHORTEST_RUN : SV_RUN;                              \
        for (size_t run = 0; run < count; run += SV_RUN) {                                         \
            for (size_t lane = 0; lane < length; lane += PART) {                                   \
                uint64_t firsts[PART], seconds[PART], thirds[PART], results[PART];                 \
                join_part(firsts, first, lane);                                                    \
                join_part(seconds, second, lane);                                                  \
                join_part(thirds, third, lane);                                                    \
                SV_VECTORISED for (size_t at = 0; at < PART; at++) {                               \
                    READ_PAIRS(firsts[at], seconds[at], thirds[at]);                               \
                    results[at] = result;                                                          \
                }                                                                                  \
                split_part(results, low + run + lane, high + run + lane);                          \
            }                                                                                      \
            if (count == 1) break;                                                                 \
            first = next_run(first), second = next_run(second), third = next_run(third);           \
        }                                                                                          \
    }

#define PAIR_SCREEN(name, condition, ...)                                                          \
    static bool pairs_have_##name(const sv_operation *operation, const sv_lanes *lanes) {          \
        BEGIN_PAIRS;                                                                               \
        const int64_t lowest = (int64_t)(0 - sign);                                                \
        const double range = 2 * (double)((uint64_t)1 << (to_width - 1));                          \
        uint32_t any = 0;                                                                          \
        for (size_t lane = 0; lane < count; lane++) {                                              \
            READ_PAIRS(pair_at(first, lane), pair_at(second, lane), pair_at(third, lane));         \
            uint64_t r = pair_at((sv_numbers){lanes->low, lanes->high, false}, lane);              \
            int64_t sr = (int64_t)((r ^ sign) - sign);                                             \
            double fr = sv_as_double(r);                                                           \
            (void)lowest, (void)range, (void)sr, (void)fr;                                         \
            any |= lanes->mask[lane] & (0u - (uint32_t)(condition));                               \
        }                                                                                          \
        return any != 0;                                                                           \
    }

#define INTEGER_PAIRS(name, result, flaws) PAIR_KERNEL(name, (uint64_t)(result) & kept)
#define FLOAT_PAIRS(name, result, flaws) PAIR_KERNEL(name, sv_double_bits((double)(result)))
#define F(function) function
#define QUOTIENT(type, a, b) ((a) / (b))
#define real double
#define bits uint64_t
#define signed_bits int64_t
SV_INTEGER_OPERATIONS(INTEGER_PAIRS)
SV_FLOAT_TESTS(INTEGER_PAIRS)
SV_FLOAT_OPERATIONS(FLOAT_PAIRS)
PAIR_KERNEL(UConvert, (a & kept))
PAIR_KERNEL(SConvert, ((uint64_t)sa & kept))
PAIR_KERNEL(FConvert, a)
PAIR_KERNEL(ConvertUToF, sv_double_bits((double)a))
PAIR_KERNEL(ConvertSToF, sv_double_bits((double)sa))
PAIR_KERNEL(ConvertFToU, float_to_unsigned(x, to_width))
PAIR_KERNEL(ConvertFToS, (float_to_signed(x, to_width) & kept))
PAIR_KERNEL(from_floats, sv_double_bits(sv_as_float((uint32_t)a)))
PAIR_KERNEL(from_doubles, sv_float_bits((float)x))
SV_FLAWS(PAIR_SCREEN)
#undef F
#undef QUOTIENT
#undef real
#undef bits
#undef signed_bits
/* NOLINTEND(misc-redundant-expression,bugprone-branch-clone,bugprone-macro-parentheses) */

static void resize(const sv_operation *operation, const sv_lanes *lanes) {
    const uint32_t *in = lanes->operands[0].low, kept = (uint32_t)sv_low_bits(operation->to.width);
    uint32_t sign = operation->code == SV_DO_SConvert ? 1u << (operation->from.width - 1) : 0;
    uint32_t *restrict out = lanes->low;
    for (size_t lane = 0, count = lanes->count; lane < count; lane++)
        out[lane] = ((in[lane] ^ sign) - sign) & kept;
}

#define LIST_WORDS(name, ...) [SV_DO_##name] = words_##name,
#define LIST_PAIRS(name, ...) [SV_DO_##name] = pairs_##name,
#define LIST_WORD_SCREENS(name, ...) words_have_##name,
#define LIST_PAIR_SCREENS(name, ...) pairs_have_##name,
const sv_kernels KERNELS = {
    .words = {SV_OPERATIONS(LIST_WORDS)},
    .halves = {SV_FLOAT_OPERATIONS(LIST_HALVES) SV_FLOAT_TESTS(LIST_HALVES)},
    .pairs = {SV_OPERATIONS(LIST_PAIRS)},
    .word_screens = {SV_FLAWS(LIST_WORD_SCREENS)},
    .pair_screens = {SV_FLAWS(LIST_PAIR_SCREENS)},
    .from_halves = from_halves,
    .to_halves = to_halves,
    .from_bfloats = from_bfloats,
    .to_bfloats = to_bfloats,
    .to_doubles = pairs_from_floats,
    .to_floats = pairs_from_doubles,
    .resize = resize};
