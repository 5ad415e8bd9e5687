/* Both printers, and the way back through the assembler. The schema word chooses the options. */
#include "harness.h"

#include "core/glslang/listing.h"

#include "core/text/line.h"
#include "core/text/printer.h"

static void check_tokens(const sv_module *module) {
    sv_error error;
    sv_names names = {0};
    sv_buffer text = {0}, tokens = {0};
    sv_line_printer printer = {
        .module = module, .names = &names, .out = &text, .tokens = &tokens, .error = &error};
    bool ok = sv_names_build(&names, module, &error);
    for (uint32_t number = 0; ok && number < module->count; number++) {
        text.size = tokens.size = 0;
        ok = sv_print_line(&printer, number, 0);
        for (size_t at = 0, end = 0; ok && at < tokens.size / sizeof(sv_token); at++) {
            sv_token token = ((const sv_token *)(void *)tokens.data)[at];
            CHECK(end <= token.start && token.start < token.end && token.end <= text.size);
            end = token.end;
        }
    }
    sv_buffer_free(&text);
    sv_buffer_free(&tokens);
    sv_names_free(&names);
}

void fuzz(const uint8_t *data, size_t size) {
    sv_module module;
    if (map_input(&module, data, size)) {
        sv_error error;
        sv_buffer text = {0}, listing = {0};
        uint32_t options = sv_load(data, SV_HEADER_SCHEMA) & 0xFF;
        (void)sv_print_module(&module, options, &text, &error);
        (void)sv_print_listing(&module, options & SV_PRINT_HEADER, &listing, &error);
        sv_buffer_free(&text);
        sv_buffer_free(&listing);
        check_tokens(&module);
        check_round_trip(&module, options & ~(SV_PRINT_COLOR | SV_PRINT_REORDER_BLOCKS));
    }
    sv_module_free(&module);
}
