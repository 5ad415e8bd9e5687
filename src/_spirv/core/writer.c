#include "writer.h"

static bool check(const sv_writer *writer, sv_error *error) {
    bool failed = writer->words.failed || writer->starts.failed ||
                  writer->module.definitions.failed || writer->module.imports.failed;
    return !failed || sv_no_memory(error);
}

bool sv_writer_init(sv_writer *writer, const sv_grammar *grammar, uint32_t dense_ids,
                    sv_error *error) {
    const uint32_t header[SV_HEADER_WORDS] = {SV_MAGIC};
    *writer = (sv_writer){.module.grammar = grammar};
    sv_idmap_init(&writer->module.definitions, dense_ids);
    sv_append(&writer->words, header, sizeof header);
    sv_push(&writer->starts, SV_HEADER_WORDS);
    sv_writer_view(writer);
    return check(writer, error);
}

void sv_writer_free(sv_writer *writer) {
    writer->module.starts = NULL;
    sv_module_free(&writer->module);
    sv_buffer_free(&writer->words);
    sv_buffer_free(&writer->starts);
}

bool sv_writer_commit(sv_writer *writer, sv_error *error) {
    if (writer->words.size > SV_MAX_BYTES)
        return sv_fail(error, SV_BAD_MEANING, 0, "a module is limited to 1 GiB");
    sv_push(&writer->starts, sv_length(&writer->words));
    sv_writer_view(writer);
    if (!check(writer, error)) return false;
    writer->module.count++;
    return true;
}
