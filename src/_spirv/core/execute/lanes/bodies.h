/* It is compiled twice, as support/processor.h says, and fills the table named LOOPS. */

#define EACH(lane, count) for (size_t lane = 0, lane##_end = (count); (lane) < lane##_end; (lane)++)

/* Neighbouring lanes mostly use one place, or places in a row, so memory goes by runs of this many.
 */
enum { RUN = 8 };

#ifdef USES_AVX2
SV_INLINE __m256i load_run(const uint32_t *words) {
    return _mm256_loadu_si256((const void *)words);
}

SV_INLINE bool rises_by(const uint32_t *places, uint32_t step) {
    __m256i steps =
        _mm256_mullo_epi32(_mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7), _mm256_set1_epi32((int)step));
    __m256i expected = _mm256_add_epi32(_mm256_set1_epi32((int)places[0]), steps);
    return _mm256_movemask_epi8(_mm256_cmpeq_epi32(load_run(places), expected)) == -1;
}

SV_INLINE uint32_t bits_of(const uint32_t *words) {
    __m256i is_zero = _mm256_cmpeq_epi32(load_run(words), _mm256_setzero_si256());
    return (uint32_t)_mm256_movemask_ps(_mm256_castsi256_ps(is_zero)) ^ 0xFF;
}

/* Packing saturates, so what isn't zero stays so. It also mixes the halves of its vectors. */
SV_INLINE uint32_t bits_of_32(const uint32_t *words) {
    __m256i bytes =
        _mm256_packs_epi16(_mm256_packs_epi32(load_run(words), load_run(words + 8)),
                           _mm256_packs_epi32(load_run(words + 16), load_run(words + 24)));
    bytes = _mm256_permutevar8x32_epi32(bytes, _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7));
    return ~(uint32_t)_mm256_movemask_epi8(_mm256_cmpeq_epi8(bytes, _mm256_setzero_si256()));
}

SV_INLINE void put_mask(uint32_t *mask, uint32_t bits) {
    __m256i each = _mm256_setr_epi32(1, 2, 4, 8, 16, 32, 64, 128);
    __m256i chosen = _mm256_and_si256(_mm256_set1_epi32((int)bits), each);
    _mm256_storeu_si256((void *)mask, _mm256_cmpeq_epi32(chosen, each));
}

SV_INLINE void blend_run(uint32_t *out, const uint32_t *in, uint8_t bits) {
    __m256i to_signs = _mm256_setr_epi32(7, 6, 5, 4, 3, 2, 1, 0);
    __m256 chosen = _mm256_castsi256_ps(_mm256_sllv_epi32(_mm256_set1_epi8((char)bits), to_signs));
    _mm256_storeu_ps((void *)out, _mm256_blendv_ps(_mm256_loadu_ps((void *)out),
                                                   _mm256_loadu_ps((const void *)in), chosen));
}
#else
SV_INLINE bool rises_by(const uint32_t *places, uint32_t step) {
    uint32_t differences = 0;
    SV_TRY(places[RUN - 1] == places[0] + (RUN - 1) * step);
    for (uint32_t at = 1; at < RUN - 1; at++) differences |= places[at] ^ (places[0] + at * step);
    return differences == 0;
}

SV_INLINE uint32_t bits_of(const uint32_t *words) {
    uint32_t bits = 0;
    for (uint32_t at = 0; at < RUN; at++) bits |= (uint32_t)(words[at] != 0) << at;
    return bits;
}

SV_INLINE uint32_t bits_of_32(const uint32_t *words) {
    uint32_t bits = 0;
    EACH(run, 32 / RUN) bits |= bits_of(words + run * RUN) << run * RUN;
    return bits;
}

SV_INLINE void put_mask(uint32_t *mask, uint32_t bits) {
    static const uint32_t EACH_BIT[RUN] = {1, 2, 4, 8, 16, 32, 64, 128};
    EACH(at, RUN) mask[at] = 0u - ((bits & EACH_BIT[at]) != 0);
}

SV_INLINE void blend_run(uint32_t *restrict out, const uint32_t *in, uint8_t bits) {
    uint32_t mask[RUN];
    put_mask(mask, bits);
    EACH(at, RUN) out[at] = (in[at] & mask[at]) | (out[at] & ~mask[at]);
}
#endif

static void fill(uint32_t *out, uint32_t value, size_t count) {
    EACH(lane, count) out[lane] = value;
}

static void blend(uint32_t *restrict out, const uint32_t *in, const uint32_t *mask, size_t count) {
    EACH(lane, count) out[lane] = (in[lane] & mask[lane]) | (out[lane] & ~mask[lane]);
}

static void blend_by_bits(uint32_t *restrict out, const uint32_t *in, const uint8_t *bits,
                          size_t count) {
    for (const uint32_t *end = out + count; out < end; out += RUN, in += RUN)
        blend_run(out, in, *bits++);
}

static uint32_t unite(const uint32_t *words, const uint32_t *mask, size_t count) {
    uint32_t bits = 0;
    EACH(lane, count) bits |= words[lane] & mask[lane];
    return bits;
}

static uint32_t highest(const uint32_t *words, size_t count) {
    uint32_t most = 0;
    EACH(lane, count) most = sv_max(most, words[lane]);
    return most;
}

static uint32_t highest_bits(const uint32_t *words, uint32_t bits, const uint32_t *mask,
                             size_t count) {
    uint32_t most = 0;
    EACH(lane, count) most = sv_max(most, words[lane] & bits & mask[lane]);
    return most;
}

static bool are_same(const uint32_t *words, const uint32_t *mask, size_t count) {
    uint32_t differences = 0;
    EACH(lane, count) differences |= ~mask[lane] | (words[lane] ^ words[0]);
    return differences == 0;
}

static uint32_t choose_bits(uint64_t *restrict chosen, const uint32_t *words, const uint64_t *bits,
                            size_t count) {
    uint32_t total = 0;
    for (size_t at = 0; at < count; at++, words += 64) {
        chosen[at] = bits[at] == 0
                         ? 0
                         : bits[at] & (bits_of_32(words) | (uint64_t)bits_of_32(words + 32) << 32);
        total += sv_count_ones(chosen[at]);
    }
    return total;
}

static void unpack_bits(uint32_t *restrict mask, const uint8_t *bits, size_t count) {
    EACH(run, count / RUN) put_mask(mask + run * RUN, bits[run]);
}

SV_INLINE sv_ceilings add_strides_of(uint32_t *restrict out, sv_indexing given, bool has_bases,
                                     bool has_indices) {
    uint32_t most = has_indices ? 0 : given.index, ceiling = 0;
    EACH(lane, given.count) {
        uint32_t base = has_bases ? given.bases[lane] : given.base;
        uint32_t index = has_indices ? given.indices[lane] & given.mask[lane] : given.index;
        out[lane] = base + index * given.stride;
        ceiling = sv_max(ceiling, sv_max(base, out[lane]));
        most = sv_max(most, index);
    }
    return (sv_ceilings){most, ceiling};
}

static sv_ceilings add_strides(uint32_t *restrict out, const sv_indexing *given) {
    if (given->indices == NULL) return add_strides_of(out, *given, true, false);
    return given->bases ? add_strides_of(out, *given, true, true)
                        : add_strides_of(out, *given, false, true);
}

static uint32_t locate(uint32_t *restrict places, uint32_t *restrict inside,
                       const sv_spread *offsets, const uint32_t *starts, uint32_t room) {
    const uint32_t *given = offsets->places, *mask = offsets->mask;
    uint32_t outside = 0;
    EACH(lane, offsets->count) {
        uint32_t fits = 0u - (given[lane] < room);
        places[lane] = (starts[lane] + given[lane]) & fits;
        inside[lane] = mask[lane] & fits;
        outside |= mask[lane] & ~fits;
    }
    return outside;
}

static void list_places(uint32_t *restrict out, const sv_spread *from, uint32_t start) {
    const uint32_t *places = from->places, *mask = from->mask;
    EACH(lane, from->count) out[lane] = (start + places[lane]) | ~mask[lane];
}

SV_INLINE uint32_t read_word(const uint8_t *bytes, size_t size) {
    uint16_t half;
    if (size != 2) return size == 1 ? *bytes : sv_load(bytes, 0);
    memcpy(&half, bytes, sizeof half);
    return half;
}

SV_INLINE void read_run(uint32_t *restrict out, const uint8_t *bytes, size_t size) {
#ifdef USES_AVX2
    __m256i words = size == 1   ? _mm256_cvtepu8_epi32(_mm_loadl_epi64((const void *)bytes))
                    : size == 2 ? _mm256_cvtepu16_epi32(_mm_loadu_si128((const void *)bytes))
                                : _mm256_loadu_si256((const void *)bytes);
    _mm256_storeu_si256((void *)out, words);
#else
    EACH(at, RUN) out[at] = read_word(bytes + at * size, size);
#endif
}

SV_INLINE void gather_sized(uint32_t *restrict out, sv_spread from, size_t size) {
    for (const uint32_t *places = from.places; places < from.places + from.count;
         places += RUN, out += RUN) {
        uint32_t span = places[RUN - 1] - places[0];
        if (span == (RUN - 1) * size && rises_by(places, (uint32_t)size)) {
            read_run(out, from.bytes + places[0], size);
        } else if (span == 0 && rises_by(places, 0)) {
            uint32_t word = read_word(from.bytes + places[0], size);
            EACH(at, RUN) out[at] = word;
        } else {
            EACH(at, RUN) out[at] = read_word(from.bytes + places[at], size);
        }
    }
}

static void gather(uint32_t *restrict out, const sv_spread *from) {
    if (from->size == 1) gather_sized(out, *from, 1);
    else if (from->size == 2) gather_sized(out, *from, 2);
    else gather_sized(out, *from, 4);
}

SV_INLINE void scatter_sized(sv_spread to, const uint32_t *values, size_t size) {
    for (size_t first = 0; first < to.count; first += RUN) {
        const uint32_t *places = to.places + first;
        uint32_t bits = bits_of(to.mask + first);
        if (bits == 0xFF && size == 4 && rises_by(places, 4))
            memcpy(to.bytes + places[0], values + first, RUN * size);
        else if (bits == 0xFF)
            EACH(at, RUN) memcpy(to.bytes + places[at], values + first + at, size);
        else
            for (; bits != 0; bits &= bits - 1)
                memcpy(to.bytes + places[sv_lowest_bit(bits)], values + first + sv_lowest_bit(bits),
                       size);
    }
}

static void scatter(const sv_spread *to, const uint32_t *values) {
    if (to->size == 1) scatter_sized(*to, values, 1);
    else if (to->size == 2) scatter_sized(*to, values, 2);
    else scatter_sized(*to, values, 4);
}

#define LIST(result, name, parameters) name,
const sv_loops LOOPS = {SV_LOOPS(LIST)};
