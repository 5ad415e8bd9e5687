#include "writer.h"

bool sv_writer_init(sv_writer *writer, const sv_grammar *grammar, size_t likely_size,
                    uint32_t dense_ids, sv_error *error) {
    const uint32_t header[SV_HEADER_WORDS] = {SV_MAGIC};
    *writer = (sv_writer){.module.grammar = grammar};
    sv_idmap_init(&writer->module.definitions, dense_ids);
    sv_reserve(&writer->words, likely_size);
    sv_reserve(&writer->starts, likely_size / 3);
    sv_append(&writer->words, header, sizeof header);
    sv_push(&writer->starts, SV_HEADER_WORDS);
    sv_writer_view(writer);
    return sv_writer_check(writer, error);
}

void sv_writer_free(sv_writer *writer) {
    writer->module.starts = NULL;
    sv_module_free(&writer->module);
    sv_buffer_free(&writer->words);
    sv_buffer_free(&writer->starts);
}
