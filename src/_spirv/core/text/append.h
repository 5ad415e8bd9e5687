/* Appending text to a buffer, for the printers. */
#ifndef SV_APPEND_H
#define SV_APPEND_H

#include "core/binary/numbers.h"

SV_INLINE void sv_put(sv_buffer *out, const char *text) { sv_append(out, text, strlen(text)); }
SV_INLINE void sv_put_char(sv_buffer *out, char c) { sv_append(out, &c, 1); }

/* Copies text that SV_STRING_PADDING readable bytes follow, to a place with that much room to
 * spare, and returns the end. A block of fixed size is faster than a call to memcpy. */
SV_INLINE char *sv_copy_padded(char *to, const char *text, size_t length) {
    memcpy(to, text, SV_STRING_PADDING);
    if (SV_UNLIKELY(length > SV_STRING_PADDING)) memcpy(to, text, length);
    return to + length;
}

SV_INLINE void sv_put_name(sv_buffer *out, const sv_grammar *grammar, const sv_entry_row *entry) {
    if (!sv_reserve(out, SV_MAX_GRAMMAR_NAME)) return;
    const char *name = sv_string(grammar, entry->name);
    out->size =
        (size_t)(sv_copy_padded(out->data + out->size, name, entry->name_length) - out->data);
}

SV_INLINE void sv_put_spaces(sv_buffer *out, size_t count) {
    if (sv_reserve(out, count)) {
        memset(out->data + out->size, ' ', count);
        out->size += count;
    }
}

SV_INLINE void sv_put_unsigned(sv_buffer *out, uint64_t value) {
    if (sv_reserve(out, SV_NUMBER_TEXT_SIZE))
        out->size = (size_t)(sv_format_unsigned(out->data + out->size, value) - out->data);
}

SV_INLINE void sv_put_hex_word(sv_buffer *out, uint32_t value) {
    char text[10] = {'0', 'x'};
    sv_format_hex(text + 2, value, 8);
    sv_append(out, text, sizeof text);
}

SV_INLINE void sv_put_number(sv_buffer *out, sv_number_format format, uint64_t bits) {
    if (sv_reserve(out, SV_NUMBER_TEXT_SIZE))
        out->size = (size_t)(sv_format_number(out->data + out->size, format, bits) - out->data);
}

/* Each byte as it goes into the name of an id: itself if it may, and else an underscore. */
extern const char sv_name_chars[257];

SV_INLINE bool sv_is_name_char(char c) { return sv_name_chars[(uint8_t)c] == c; }

SV_INLINE bool sv_is_name(const char *text, size_t length) {
    size_t at = 0;
    while (at < length && sv_is_name_char(text[at])) at++;
    return at == length && length > 0;
}

#endif
