#define _DEFAULT_SOURCE /* NOLINT(*-reserved-identifier,cert-dcl*): for madvise */
#include "base.h"

#include <stdarg.h>
#include <stdio.h>
#ifdef __linux__
#include <sys/mman.h>
#include <unistd.h>
#endif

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

/* Inlined, this and the malloc before it would be turned back into calloc. */
SV_NOINLINE void *clear(void *block, size_t size) { return block ? memset(block, 0, size) : NULL; }

/* glibc keeps freed blocks of up to a kilobyte at hand, but only malloc looks there. */
void *sv_zeroed(size_t count, size_t size) {
    const size_t small = 1024;
    bool is_small = count <= small && size <= small && count * size <= small;
    return is_small ? clear(malloc(count * size), count * size) : calloc(count, size);
}

/* Faulting in a large buffer's pages one by one can take as long as filling them. */
static void ask_for_huge_pages(char *data, size_t size) {
#ifdef MADV_HUGEPAGE
    if (size < (size_t)4 << 20) return;
    size_t into_page = (uintptr_t)data % (size_t)sysconf(_SC_PAGESIZE);
    (void)madvise(data - into_page, size + into_page, MADV_HUGEPAGE);
#else
    (void)data, (void)size;
#endif
}

bool sv_buffer_grow(sv_buffer *buffer, size_t extra) {
    char *data = NULL;
    size_t capacity = buffer->size + buffer->size / 2 + extra + 256;
    if (!buffer->failed && extra < SIZE_MAX / 4 && buffer->size < SIZE_MAX / 4)
        data = realloc(buffer->data, capacity);
    if (data == NULL) {
        buffer->failed = true;
        buffer->capacity = buffer->size;
        return false;
    }
    ask_for_huge_pages(data, capacity);
    buffer->data = data;
    buffer->capacity = capacity;
    return true;
}

void sv_buffer_free(sv_buffer *buffer) {
    free(buffer->data);
    *buffer = (sv_buffer){0};
}
