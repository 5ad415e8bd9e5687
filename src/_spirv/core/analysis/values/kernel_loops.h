/* Each row of the tables of operations and of flaws becomes a loop over words, and one over pairs.
 * It is compiled twice, as support/processor.h says, and fills the table named KERNELS. */

/* NOLINTBEGIN(misc-redundant-expression,bugprone-branch-clone,bugprone-macro-parentheses) */
#define READ_WORDS(lane)                                                                           \
    uint32_t a = first[lane], b = second[lane], c = third[lane];                                   \
    int32_t sa = (int32_t)a, sb = (int32_t)b;                                                      \
    float x = sv_as_float(a), y = sv_as_float(b), z = sv_as_float(c);                              \
    (void)width, (void)sa, (void)sb, (void)x, (void)y, (void)z

/* Where a NaN is the only flaw, looking for it on the way spares the checks a loop. */
#define WORD_KERNEL_OF(name, result, seeks_nans)                                                   \
    static bool words_##name(uint32_t *restrict out, const uint32_t *first,                        \
                             const uint32_t *second, const uint32_t *third, size_t count) {        \
        const uint32_t width = 32;                                                                 \
        uint32_t nans = 0;                                                                         \
        SV_UNROLLED for (size_t lane = 0; lane < count; lane++) {                                  \
            READ_WORDS(lane);                                                                      \
            out[lane] = result;                                                                    \
            nans |=                                                                                \
                0u - (uint32_t)((seeks_nans) && sv_as_float(out[lane]) != sv_as_float(out[lane])); \
        }                                                                                          \
        return nans != 0 || !(seeks_nans);                                                         \
    }
#define WORD_KERNEL(name, result) WORD_KERNEL_OF(name, result, false)

#define WORD_SCREEN(name, condition, ...)                                                          \
    static bool words_have_##name(const sv_operation *operation, const sv_lanes *lanes) {          \
        const uint32_t *first = lanes->operands[0].low, *second = lanes->operands[1].low;          \
        const uint32_t *third = lanes->operands[2].low, width = 32;                                \
        const int32_t lowest = INT32_MIN;                                                          \
        const float range = 0x1p32f;                                                               \
        uint32_t any = 0;                                                                          \
        for (size_t lane = 0; lane < lanes->count; lane++) {                                       \
            READ_WORDS(lane);                                                                      \
            uint32_t r = lanes->low[lane];                                                         \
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

SV_INLINE uint64_t pair_at(sv_numbers numbers, size_t lane) {
    return numbers.low[lane] | (uint64_t)numbers.high[lane] << 32;
}

/* Pairs go by runs, within which their order is free. That halves the work of joining words. */
#ifdef USES_AVX2
enum { PAIR_RUN = 8 };

SV_INLINE void join_run(uint64_t *pairs, sv_numbers numbers, size_t lane) {
    __m256i low = _mm256_loadu_si256((const void *)(numbers.low + lane));
    __m256i high = _mm256_loadu_si256((const void *)(numbers.high + lane));
    _mm256_storeu_si256((void *)pairs, _mm256_unpacklo_epi32(low, high));
    _mm256_storeu_si256((void *)(pairs + 4), _mm256_unpackhi_epi32(low, high));
}

SV_INLINE void split_run(const uint64_t *pairs, uint32_t *low, uint32_t *high) {
    __m256 front = _mm256_loadu_ps((const void *)pairs),
           back = _mm256_loadu_ps((const void *)(pairs + 4));
    _mm256_storeu_ps((void *)low, _mm256_shuffle_ps(front, back, _MM_SHUFFLE(2, 0, 2, 0)));
    _mm256_storeu_ps((void *)high, _mm256_shuffle_ps(front, back, _MM_SHUFFLE(3, 1, 3, 1)));
}
#else
enum { PAIR_RUN = 1 };

SV_INLINE void join_run(uint64_t *pairs, sv_numbers numbers, size_t lane) {
    *pairs = pair_at(numbers, lane);
}

SV_INLINE void split_run(const uint64_t *pairs, uint32_t *low, uint32_t *high) {
    *low = (uint32_t)*pairs;
    *high = (uint32_t)(*pairs >> 32);
}
#endif

#define BEGIN_PAIRS                                                                                \
    const sv_numbers first = lanes->operands[0], second = lanes->operands[1];                      \
    const sv_numbers third = lanes->operands[2];                                                   \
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
        for (size_t lane = 0; lane < count; lane += PAIR_RUN) {                                    \
            uint64_t firsts[PAIR_RUN], seconds[PAIR_RUN], thirds[PAIR_RUN], results[PAIR_RUN];     \
            join_run(firsts, first, lane);                                                         \
            join_run(seconds, second, lane);                                                       \
            join_run(thirds, third, lane);                                                         \
            for (size_t at = 0; at < PAIR_RUN; at++) {                                             \
                READ_PAIRS(firsts[at], seconds[at], thirds[at]);                                   \
                results[at] = result;                                                              \
            }                                                                                      \
            split_run(results, low + lane, high + lane);                                           \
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
            uint64_t r = pair_at((sv_numbers){lanes->low, lanes->high}, lane);                     \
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

enum { QUIET_FLOAT = 0x400000, INFINITE_FLOAT = 0x7F800000, HALF_SHIFT = 13 };

/* These two give the bits that the processor's own conversions do, for a NaN too. */
SV_INLINE uint32_t from_half(uint32_t half) {
    uint32_t size = (half & 0x7FFF) << HALF_SHIFT, sign = (half & 0x8000) << 16;
    uint32_t normal = size + (112u << 23), special = size | INFINITE_FLOAT;
    uint32_t subnormal = sv_float_bits((float)(int32_t)(half & 0x3FF) * 0x1p-24f);
    if (size > 0x7C00u << HALF_SHIFT) special |= QUIET_FLOAT;
    return sign | (size >= 0x7C00u << HALF_SHIFT ? special : size < 1u << 23 ? subnormal : normal);
}

SV_INLINE uint32_t to_half(uint32_t word) {
    uint32_t size = word & 0x7FFFFFFF, sign = word >> 16 & 0x8000;
    uint32_t normal = (size - (112u << 23) + 0xFFF + (size >> HALF_SHIFT & 1)) >> HALF_SHIFT;
    uint32_t subnormal = sv_float_bits(sv_as_float(size) + 0.5f) - sv_float_bits(0.5f);
    uint32_t number = size < 113u << 23 ? subnormal : sv_min(normal, 0x7C00);
    return sign | (size > INFINITE_FLOAT ? 0x7E00 | (size >> HALF_SHIFT & 0x3FF) : number);
}

static void from_halves(uint32_t *restrict out, const uint32_t *in, size_t count) {
#ifdef USES_AVX2
    for (size_t lane = 0; lane < count; lane += 8) {
        const __m128i *words = (const void *)(in + lane);
        __m128i halves = _mm_packus_epi32(_mm_loadu_si128(words), _mm_loadu_si128(words + 1));
        _mm256_storeu_ps((void *)(out + lane), _mm256_cvtph_ps(halves));
    }
#else
    for (size_t lane = 0; lane < count; lane++) out[lane] = from_half(in[lane]);
#endif
}

static void to_halves(uint32_t *restrict out, const uint32_t *in, size_t count) {
#ifdef USES_AVX2
    for (size_t lane = 0; lane < count; lane += 8) {
        __m128i halves = _mm256_cvtps_ph(_mm256_loadu_ps((const void *)(in + lane)), 0);
        _mm256_storeu_si256((void *)(out + lane), _mm256_cvtepu16_epi32(halves));
    }
#else
    for (size_t lane = 0; lane < count; lane++) out[lane] = to_half(in[lane]);
#endif
}

static void from_bfloats(uint32_t *restrict out, const uint32_t *in, size_t count) {
    for (size_t lane = 0; lane < count; lane++) out[lane] = in[lane] << 16;
}

static void to_bfloats(uint32_t *restrict out, const uint32_t *in, size_t count) {
    for (size_t lane = 0; lane < count; lane++) {
        uint32_t word = in[lane], rounded = word + 0x7FFF + (word >> 16 & 1);
        out[lane] = ((word & 0x7FFFFFFF) > INFINITE_FLOAT ? word | QUIET_FLOAT : rounded) >> 16;
    }
}

#define LIST_WORDS(name, ...) [SV_DO_##name] = words_##name,
#define LIST_PAIRS(name, ...) [SV_DO_##name] = pairs_##name,
#define LIST_WORD_SCREENS(name, ...) words_have_##name,
#define LIST_PAIR_SCREENS(name, ...) pairs_have_##name,
const sv_kernels KERNELS = {.words = {SV_OPERATIONS(LIST_WORDS)},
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
