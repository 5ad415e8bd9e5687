/* The assembler, and the round trip of what it accepts. The text's length chooses the options. */
#include "harness.h"

#include "core/text/assembler.h"

void fuzz(const uint8_t *data, size_t size) {
    char *text = calloc(size + 1, 1);
    CHECK(text != NULL);
    memcpy(text, data, size);
    const sv_assembly_options options = {
        .version = size & 4 ? 0x10000 : 0x10600, .preserve_ids = size & 1, .verbatim = size & 2};
    sv_buffer binary = {0};
    sv_module module = {0};
    sv_error error;
    if (!sv_assemble(&sv_builtin_grammar, text, size, options, &binary, &error))
        CHECK(error.status != SV_BAD_TEXT || error.offset + error.name_length <= size);
    else if (map_input(&module, (const uint8_t *)binary.data, binary.size))
        check_round_trip(&module, 0);
    else /* only raw words can break the framing */
        CHECK(memchr(text, '!', size) || strstr(text, "OpUnknown") || out_of_memory());
    sv_module_free(&module);
    sv_buffer_free(&binary);
    free(text);
}
