/* A module that grows at its end, and can be read like any other while it does. */
#ifndef SV_WRITER_H
#define SV_WRITER_H

#include "reader.h"

typedef struct {
    sv_module module; /* read it through sv_writer_view */
    sv_buffer words, starts;
} sv_writer;

/* Starts with a header that holds the magic number and zeros, and room for `likely_size` bytes. */
bool sv_writer_init(sv_writer *writer, const sv_grammar *grammar, size_t likely_size,
                    uint32_t dense_ids, sv_error *error);
void sv_writer_free(sv_writer *writer);

/* Valid until the next push. */
SV_INLINE sv_module *sv_writer_view(sv_writer *writer) {
    writer->module.bytes = (const uint8_t *)writer->words.data;
    writer->module.size = writer->words.size;
    writer->module.starts = sv_items(&writer->starts);
    return &writer->module;
}

SV_INLINE bool sv_writer_check(const sv_writer *writer, sv_error *error) {
    bool failed = writer->words.failed || writer->starts.failed ||
                  writer->module.definitions.failed || writer->module.imports.failed;
    return !SV_UNLIKELY(failed) || sv_no_memory(error);
}

/* Makes one instruction of the words pushed since the last; there is at least one. */
SV_INLINE bool sv_writer_commit(sv_writer *writer, sv_error *error) {
    if (SV_UNLIKELY(writer->words.size > SV_MAX_BYTES))
        return sv_fail(error, SV_BAD_MEANING, 0, "a module is limited to 1 GiB");
    sv_push(&writer->starts, sv_length(&writer->words));
    sv_writer_view(writer);
    if (!sv_writer_check(writer, error)) return false;
    writer->module.count++;
    return true;
}

/* Ends a string whose bytes were just appended: a zero byte, and padding to a whole word. */
SV_INLINE void sv_end_string(sv_buffer *words) { sv_append(words, "\0\0\0", 4 - words->size % 4); }

SV_INLINE void sv_push_number(sv_buffer *words, uint64_t bits, uint32_t width) {
    sv_push(words, (uint32_t)bits);
    if (width > 32) sv_push(words, (uint32_t)(bits >> 32));
}

#endif
