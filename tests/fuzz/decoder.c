/* Framing, the operand walker, the one-pass surveys and the search for embedded modules. */
#include "harness.h"

#include "core/analysis/requirements.h"
#include "core/analysis/source_lines.h"
#include "core/binary/carve.h"
#include "core/binary/columns.h"
#include "core/binary/counts.h"
#include "core/binary/search.h"
#include "core/binary/walker.h"

static void add_id(void *sum, uint32_t at, uint32_t id, uint32_t form) {
    *(uint64_t *)sum += sv_mix(sv_mix(at, id), form);
}

/* The operands cover every word once, and the shortcut for ids finds what the walker does. */
static void check_operands(const sv_module *module, sv_instruction instruction) {
    sv_error error;
    sv_walker walker;
    uint64_t walked = 0, visited = 0;
    uint32_t next = 1;
    sv_walk_begin(&walker, module, instruction, &error);
    for (sv_operand operand; sv_walk(&walker, &operand); next += operand.words) {
        CHECK(operand.at == next && operand.words > 0);
        if (operand.form <= SV_FORM_ID || operand.form == SV_FORM_UNKNOWN)
            add_id(&walked, operand.at, operand.value,
                   operand.form == SV_FORM_TYPE_ID ? SV_FORM_ID : operand.form);
    }
    CHECK(sv_visit_ids(module, instruction, add_id, &visited, &error) == !walker.failed);
    CHECK(walker.failed || (next == instruction.count && walked == visited));
}

static void check_surveys(const sv_module *module) {
    sv_error error;
    sv_buffer pairs = {0}, rows = {0};
    if (sv_histogram(module, &pairs, &error) && pairs.size > 0) {
        const sv_query queries[] = {{SV_KIND_OP, sv_items(&pairs)[0]}, {1, 1}};
        CHECK(sv_find_instructions(module, queries, 1, NULL) == sv_items(&pairs)[1]);
        sv_find_instructions(module, queries, 2, &rows);
    }
    sv_context context = {.plain = unmapped(module)};
    sv_requirements requirements;
    (void)sv_find_requirements(&context, &requirements, &error);
    sv_requirements_free(&requirements);
    sv_context_free(&context);
    sv_buffer_free(&pairs);
    sv_buffer_free(&rows);

    uint32_t sections[SV_SECTION_FUNCTIONS + 1] = {0}, total = SV_HEADER_WORDS;
    sv_measure_sections(module, sections);
    for (size_t at = 0; at < SV_COUNT(sections); at++) total += sections[at];
    CHECK((size_t)total * 4 == module->size);

    uint8_t *cells = malloc((size_t)module->count * SV_COLUMNS * 4 + 1);
    CHECK(cells != NULL);
    sv_fill_columns(module, module->count, cells);
    sv_find_line_marks(module, cells);
    free(cells);
}

static void check_carving(const uint8_t *data, size_t size) {
    sv_error error;
    sv_buffer spans = {0};
    size_t end = 0;
    (void)sv_carve(&sv_builtin_grammar, data, size, &spans, &error);
    for (size_t at = 0; at < spans.size / sizeof(sv_span); at++) {
        sv_span span = ((const sv_span *)(void *)spans.data)[at];
        CHECK(span.offset >= end && span.offset + span.size <= size);
        CHECK(sv_check_header(data + span.offset, span.size, &error));
        end = span.offset + span.size;
    }
    sv_buffer_free(&spans);
}

void fuzz(const uint8_t *data, size_t size) {
    sv_module module;
    check_carving(data, size);
    if (map_input(&module, data, sv_unpadded_size(data, size))) {
        for (uint32_t number = 0; number < module.count; number++)
            check_operands(&module, sv_instruction_at(&module, number));
        check_surveys(&module);
    }
    sv_module_free(&module);
}
