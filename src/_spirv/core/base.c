#include "base.h"

#include <stdarg.h>
#include <stdio.h>

uint64_t sv_hash_text(uint32_t seed, const char *text, size_t length) {
    uint64_t state = (uint64_t)seed << 32 | (uint32_t)length, chunk = 0;
    size_t at = 0;
    for (; at + 8 <= length; at += 8) {
        memcpy(&chunk, text + at, 8);
        state = sv_mix(state, chunk);
    }
    size_t rest = length - at;
    if (rest == 0) return state;
    /* The last bytes as one zero-extended number, from loads that overlap. */
    const uint8_t *tail = (const uint8_t *)text + at;
    if (rest >= 4) {
        chunk = sv_load(tail, 0) | (uint64_t)sv_load(tail + rest - 4, 0) << 8 * (rest - 4);
    } else {
        chunk = tail[0] | (uint64_t)tail[rest / 2] << 8 * (rest / 2) |
                (uint64_t)tail[rest - 1] << 8 * (rest - 1);
    }
    return sv_mix(state, chunk);
}

void sv_swap_words(uint8_t *to, const uint8_t *from, size_t words) {
    for (size_t at = 0; at < words; at++) sv_store(to, at, sv_swap(sv_load(from, at)));
}

bool sv_fail(sv_error *error, sv_status status, size_t offset, const char *format, ...) {
    error->status = status;
    error->offset = offset;
    error->name_length = 0;
    error->kind = SV_NONE;
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
    return false;
}

bool sv_buffer_grow(sv_buffer *buffer, size_t extra) {
    char *data = NULL;
    size_t capacity = buffer->size + buffer->size / 2 + extra + 64;
    if (!buffer->failed && extra < SIZE_MAX / 4 && buffer->size < SIZE_MAX / 4)
        data = realloc(buffer->data, capacity);
    if (data == NULL) {
        buffer->failed = true;
        buffer->capacity = buffer->size;
        return false;
    }
    buffer->data = data;
    buffer->capacity = capacity;
    return true;
}

void sv_buffer_free(sv_buffer *buffer) {
    free(buffer->data);
    *buffer = (sv_buffer){0};
}
