/* What all of the core shares: limits, word access, errors and growable memory. */
#ifndef SV_BASE_H
#define SV_BASE_H

#include <assert.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#ifdef _MSC_VER
#include <intrin.h>
#define SV_INLINE static __forceinline
#define SV_NOINLINE static __declspec(noinline)
#define SV_PRINTF(format_at, first)
#define SV_UNLIKELY(condition) (condition)
#define SV_THREAD_LOCAL __declspec(thread)
#else
#define SV_INLINE static inline __attribute__((always_inline))
#define SV_NOINLINE static __attribute__((noinline))
#define SV_PRINTF(format_at, first) __attribute__((format(printf, format_at, first)))
#define SV_UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define SV_THREAD_LOCAL _Thread_local
#if __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "Strings are read in place, which needs a little-endian machine."
#endif
#endif

#ifdef __MINGW32__ /* where `printf` would mean the formats of an old C library */
#undef SV_PRINTF
#define SV_PRINTF(format_at, first) __attribute__((format(gnu_printf, format_at, first)))
#endif

#define SV_MAGIC 0x07230203u
#define SV_SWAPPED_MAGIC 0x03022307u
#define SV_HEADER_WORDS 5u
#define SV_NONE UINT32_MAX
#define SV_MAX_BYTES ((size_t)1 << 30)
#define SV_MAX_INSTRUCTION_WORDS 0xFFFFu
/* The specification's limits on the nesting of types and of control flow. */
#define SV_MAX_TYPE_DEPTH 255u
#define SV_MAX_NESTING 1023u
#define SV_COUNT(array) (sizeof(array) / sizeof((array)[0]))

enum { SV_HEADER_VERSION = 1, SV_HEADER_GENERATOR, SV_HEADER_BOUND, SV_HEADER_SCHEMA };

/* Callers' buffers may be misaligned, so words go through memcpy. */
SV_INLINE uint32_t sv_load(const uint8_t *bytes, size_t word) {
    uint32_t value;
    memcpy(&value, bytes + word * 4, 4);
    return value;
}

SV_INLINE void sv_store(uint8_t *bytes, size_t word, uint32_t value) {
    memcpy(bytes + word * 4, &value, 4);
}

SV_INLINE uint32_t sv_swap(uint32_t word) {
    return word << 24 | (word & 0xFF00u) << 8 | (word >> 8 & 0xFF00u) | word >> 24;
}

/* The index of the lowest set bit. */
SV_INLINE uint32_t sv_lowest_bit(uint32_t bits) {
    assert(bits != 0);
#ifdef _MSC_VER
    unsigned long index;
    _BitScanForward(&index, bits);
    return index;
#else
    return (uint32_t)__builtin_ctz(bits);
#endif
}

/* The index of the lowest byte that isn't zero; there is one. */
SV_INLINE uint32_t sv_lowest_byte(uint64_t bytes) {
#ifdef _MSC_VER
    return (uint32_t)bytes ? sv_lowest_bit((uint32_t)bytes) / 8
                           : sv_lowest_bit((uint32_t)(bytes >> 32)) / 8 + 4;
#else
    return (uint32_t)__builtin_ctzll(bytes) / 8;
#endif
}

SV_INLINE uint32_t sv_count_ones(uint64_t bits) {
    bits -= bits >> 1 & 0x5555555555555555u;
    bits = (bits & 0x3333333333333333u) + (bits >> 2 & 0x3333333333333333u);
    return (uint32_t)(((bits + (bits >> 4)) & 0x0F0F0F0F0F0F0F0Fu) * 0x0101010101010101u >> 56);
}

SV_INLINE uint32_t sv_min(uint32_t a, uint32_t b) { return a < b ? a : b; }
SV_INLINE uint32_t sv_max(uint32_t a, uint32_t b) { return a > b ? a : b; }

#define SV_MULTIPLIER UINT64_C(0x9E3779B97F4A7C15)

SV_INLINE uint64_t sv_mix(uint64_t state, uint64_t value) {
    state = (state * SV_MULTIPLIER ^ value) * SV_MULTIPLIER;
    return state ^ state >> 32;
}

/* Copies words, reversing the bytes of each. The two may be the same. */
void sv_swap_words(uint8_t *to, const uint8_t *from, size_t words);

typedef enum {
    SV_OK,
    SV_NO_MEMORY,
    SV_BAD_BINARY,  /* offset is a byte of the module */
    SV_BAD_TEXT,    /* offset is a byte of the text */
    SV_BAD_MEANING, /* well-formed, but senseless or past a limit */
} sv_status;

typedef struct {
    sv_status status;
    size_t offset;
    /* For a name that isn't in the grammar: its length, and the kind that lacks it. */
    size_t name_length;
    uint32_t kind;
    char message[640];
} sv_error;

/* A function that can fail returns false, and fills in its last parameter, an sv_error. This passes
 * such a failure up. */
#define SV_TRY(call)                                                                               \
    do {                                                                                           \
        if (SV_UNLIKELY(!(call))) return false;                                                    \
    } while (0)

/* These return false, so that a failing function can end with `return sv_fail(...)`. */
bool sv_fail(sv_error *error, sv_status status, size_t offset, const char *format, ...)
    SV_PRINTF(4, 5);
SV_INLINE bool sv_no_memory(sv_error *error) {
    error->status = SV_NO_MEMORY;
    return false;
}

/* As calloc, but quicker for a small block. */
void *sv_zeroed(size_t count, size_t size);

/* Growable memory. After a failed allocation, `failed` stays set, so that a run of appends needs
 * one check at its end. A zeroed buffer is an empty one. */
typedef struct {
    char *data;
    size_t size, capacity;
    bool failed;
} sv_buffer;

bool sv_buffer_grow(sv_buffer *buffer, size_t extra);
void sv_buffer_free(sv_buffer *buffer);

SV_INLINE bool sv_reserve(sv_buffer *buffer, size_t extra) {
    return !SV_UNLIKELY(buffer->capacity - buffer->size <= extra) || sv_buffer_grow(buffer, extra);
}

SV_INLINE void sv_append(sv_buffer *buffer, const void *data, size_t size) {
    if (sv_reserve(buffer, size)) {
        size_t used = buffer->size; /* read once, since the copy might alias it */
        memcpy(buffer->data + used, data, size);
        buffer->size = used + size;
    }
}

SV_INLINE void sv_push(sv_buffer *buffer, uint32_t word) { sv_append(buffer, &word, 4); }
SV_INLINE uint32_t *sv_items(const sv_buffer *buffer) { return (uint32_t *)(void *)buffer->data; }
SV_INLINE uint32_t sv_length(const sv_buffer *buffer) { return (uint32_t)(buffer->size / 4); }

/* A buffer as an array of one type. */
#define SV_ROWS(type, buffer) ((type *)(void *)(buffer)->data)
#define SV_ROW_COUNT(type, buffer) ((uint32_t)((buffer)->size / sizeof(type)))

SV_INLINE uint32_t sv_pop(sv_buffer *buffer) {
    assert(buffer->size >= 4);
    buffer->size -= 4;
    return sv_items(buffer)[sv_length(buffer)];
}

#endif
