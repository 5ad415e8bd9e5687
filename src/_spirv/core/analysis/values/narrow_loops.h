/* Halves and bfloat16, to floats and back. It is part of kernel_loops.h. */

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

static inline void from_halves(uint32_t *restrict out, const uint32_t *in, size_t count) {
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

static inline void to_halves(uint32_t *restrict out, const uint32_t *in, size_t count) {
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
