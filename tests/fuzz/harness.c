#include "harness.h"

#include <stdio.h>

#include "core/text/assembler.h"
#include "core/text/printer.h"

static _Thread_local size_t allocations, failing;

bool out_of_memory(void) { return failing != 0 && allocations >= failing; }

/* The core is compiled with these in place of malloc, calloc and realloc. */
void *fuzz_malloc(size_t size) { return ++allocations == failing ? NULL : malloc(size); }
void *fuzz_calloc(size_t count, size_t size) {
    return ++allocations == failing ? NULL : calloc(count, size);
}
void *fuzz_realloc(void *old, size_t size) {
    return ++allocations == failing ? NULL : realloc(old, size);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    allocations = failing = 0;
    fuzz(data, size);
    if (allocations == 0) return 0;
    sv_key key = sv_make_key((const char *)data, size, size);
    failing = 1 + sv_hash_key(0, &key) % allocations;
    allocations = 0;
    fuzz(data, size);
    return 0;
}

_Noreturn void report(const char *file, int line, const char *condition) {
    (void)fprintf(stderr, "%s:%d: failed: %s\n", file, line, condition);
    abort();
}

bool map_input(sv_module *module, const uint8_t *data, size_t size) {
    sv_error error;
    uint32_t count = 0;
    *module = (sv_module){.grammar = &sv_builtin_grammar, .bytes = data, .size = size};
    if (!sv_check_header(data, size, &error) || sv_load(data, 0) != SV_MAGIC ||
        !sv_count_instructions(module, &count, &error) || !sv_module_map(module, &error))
        return false;
    CHECK(module->count == count && (size_t)module->starts[count] * 4 == size);
    return true;
}

void check_round_trip(const sv_module *module, uint32_t options) {
    const sv_assembly_options same_header = {
        .version = sv_load(module->bytes, SV_HEADER_VERSION),
        .generator = sv_load(module->bytes, SV_HEADER_GENERATOR),
        .bound = sv_load(module->bytes, SV_HEADER_BOUND),
        .schema = sv_load(module->bytes, SV_HEADER_SCHEMA),
        .has_bound = true,
        .preserve_ids = true,
        .verbatim = true,
    };
    sv_buffer text = {0}, binary = {0};
    sv_error error;
    bool printed = sv_print_module(module, options | SV_PRINT_RAW_IDS, &text, &error);
    sv_append(&text, "", 1);
    if (printed && !text.failed) {
        bool ok =
            sv_assemble(module->grammar, text.data, text.size - 1, same_header, &binary, &error);
        if (!ok && !out_of_memory()) report(__FILE__, __LINE__, error.message);
        CHECK(!ok || (binary.size == module->size &&
                      memcmp(binary.data, module->bytes, binary.size) == 0));
    }
    sv_buffer_free(&text);
    sv_buffer_free(&binary);
}

sv_module unmapped(const sv_module *module) {
    return (sv_module){.grammar = module->grammar,
                       .bytes = module->bytes,
                       .size = module->size,
                       .count = module->count};
}

uint32_t chosen_number(const sv_module *module, uint32_t half) {
    return (sv_load(module->bytes, SV_HEADER_GENERATOR) >> 16 * half & 0xFFFF) % module->count;
}

uint32_t result_of(const sv_module *module, uint32_t number) {
    sv_instruction instruction = sv_instruction_at(module, number);
    return sv_word(instruction, sv_result_word(module->grammar, instruction));
}

void check_build(sv_draft *draft, const uint8_t *expected, size_t expected_size) {
    sv_error error;
    sv_module built = {0};
    size_t size = sv_draft_size(draft);
    uint8_t *bytes = calloc(size, 1);
    CHECK(bytes != NULL);
    if (sv_draft_build(draft, bytes, NULL, &error)) {
        CHECK(!expected || (size == expected_size && memcmp(bytes, expected, size) == 0));
        CHECK(map_input(&built, bytes, size) || out_of_memory());
    }
    sv_module_free(&built);
    free(bytes);
}
