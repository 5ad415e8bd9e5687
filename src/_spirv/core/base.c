#include "base.h"

#include <stdarg.h>
#include <stdio.h>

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
