#include "reader.h"

#include <stdarg.h>
#include <stdio.h>

static uint32_t number_by_walking(const sv_module *module, uint32_t start) {
    uint32_t number = 0;
    sv_instruction instruction;
    for (uint32_t at = SV_HEADER_WORDS; at < start && sv_frame(module, at, &instruction);
         at += instruction.count)
        number++;
    return number;
}

bool sv_fail_at(const sv_module *module, uint32_t start, sv_status status, sv_error *error,
                const char *format, ...) {
    char cause[320], unknown[16];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    uint32_t opcode = sv_load(module->bytes, start) & 0xFFFF;
    const sv_entry_row *entry = sv_opcode_entry(module->grammar, opcode);
    (void)snprintf(unknown, sizeof unknown, "opcode %u", opcode);
    bool mapped = module->count > 0 && start < module->starts[module->count];
    return sv_fail(error, status, (size_t)start * 4, "byte 0x%x, instruction %u (%s): %s",
                   start * 4,
                   mapped ? sv_number_of_word(module, start) : number_by_walking(module, start),
                   entry ? sv_string(module->grammar, entry->name) : unknown, cause);
}

bool sv_check_end(const sv_module *module, uint32_t start, sv_error *error) {
    size_t offset = (size_t)start * 4, left = module->size - offset;
    if (left == 0) return true;
    if (left < 4)
        return sv_fail(error, SV_BAD_BINARY, offset,
                       "byte 0x%zx: the file ends %zu byte%s into a word", offset, left,
                       left == 1 ? "" : "s");
    uint32_t count = sv_load(module->bytes, start) >> 16;
    if (count == 0)
        return sv_fail_at(module, start, SV_BAD_BINARY, error, "its word count is zero");
    return sv_fail_at(module, start, SV_BAD_BINARY, error,
                      "needs %u words, but the file ends after %zu", count, left / 4);
}

static bool starts_with(const void *bytes, size_t size, const char *prefix) {
    return size >= strlen(prefix) && memcmp(bytes, prefix, strlen(prefix)) == 0;
}

/* What a file that isn't SPIR-V plainly is, or NULL. */
static const char *recognise(const uint8_t *bytes, size_t size) {
    static const char *const signatures[][2] = {
        {"version https://git-lfs", "a Git LFS pointer: run `git lfs pull`"},
        {"\x1f\x8b", "gzip data: decompress it first"},
        {"\x28\xb5\x2f\xfd", "Zstandard data: decompress it first"},
        {"PK\x03\x04", "a ZIP archive"},
        {"DXBC", "a DXBC or DXIL container: compile with `dxc -spirv`"},
        {"BC\xc0\xde", "LLVM bitcode"},
        {"\177ELF", "an ELF file: `spirv extract` finds embedded modules"},
        {"\xff\xfe", "UTF-16 text: save it as UTF-8"},
        {"\xfe\xff", "UTF-16 text: save it as UTF-8"},
    };
    for (size_t at = 0; at < SV_COUNT(signatures); at++)
        if (starts_with(bytes, size, signatures[at][0])) return signatures[at][1];
    if (size >= 4 && !bytes[0] != !bytes[1] && !bytes[0] == !bytes[2] && !bytes[1] == !bytes[3])
        return "UTF-16 text: save it as UTF-8";
    const char *text = "text";
    for (size_t at = 0; at < size && at < 2048; at++) {
        if (bytes[at] < '\t' || (bytes[at] > '\r' && bytes[at] < ' ')) return NULL;
        if (starts_with(bytes + at, size - at, "#version"))
            text = "GLSL source text: compile it first";
    }
    return text;
}

bool sv_check_header(const uint8_t *bytes, size_t size, sv_error *error) {
    if (size == 0) return sv_fail(error, SV_BAD_BINARY, 0, "byte 0x0: the file is empty");
    if (size > SV_MAX_BYTES)
        return sv_fail(error, SV_BAD_BINARY, SV_MAX_BYTES,
                       "%zu bytes: a module is limited to 1 GiB", size);
    uint32_t magic = size < 4 ? SV_MAGIC : sv_load(bytes, 0);
    if (magic != SV_MAGIC && magic != SV_SWAPPED_MAGIC) {
        const char *guess = recognise(bytes, size);
        return sv_fail(error, SV_BAD_BINARY, 0,
                       "byte 0x0: not SPIR-V: the magic number is 0x%08x, not 0x%08x%s%s", magic,
                       SV_MAGIC, guess ? "; this looks like " : "", guess ? guess : "");
    }
    if (size < (size_t)SV_HEADER_WORDS * 4)
        return sv_fail(error, SV_BAD_BINARY, size,
                       "byte 0x%zx: the header needs 20 bytes, but the file ends after %zu", size,
                       size);
    return true;
}

bool sv_count_instructions(const sv_module *module, uint32_t *count, sv_error *error) {
    uint32_t at = SV_HEADER_WORDS, found = 0;
    for (sv_instruction instruction; sv_frame(module, at, &instruction); at += instruction.count)
        found++;
    *count = found;
    return sv_check_end(module, at, error);
}

size_t sv_unpadded_size(const uint8_t *bytes, size_t size) {
    size_t used = size, at = SV_HEADER_WORDS;
    if (size <= at * 4 || size > SV_MAX_BYTES) return size;
    if (size % 4 == 0 && sv_load(bytes, size / 4 - 1) != 0) return size;
    while (used > 0 && bytes[used - 1] == 0) used--;
    bool swapped = sv_load(bytes, 0) == SV_SWAPPED_MAGIC;
    while (at * 4 < used && at < size / 4) {
        uint32_t count = (swapped ? sv_swap(sv_load(bytes, at)) : sv_load(bytes, at)) >> 16;
        if (count == 0) return size;
        at += count;
    }
    return at * 4 >= used && at * 4 <= size ? at * 4 : size;
}

uint32_t sv_dense_ids(const sv_module *module) {
    uint32_t bound = sv_load(module->bytes, SV_HEADER_BOUND);
    uint32_t affordable = (uint32_t)(module->size / 8) + 256;
    return bound < affordable ? bound : affordable;
}

const char *sv_string_at(sv_instruction instruction, uint32_t at, size_t *length) {
    if (at >= instruction.count) return NULL;
    const char *text = (const char *)instruction.bytes + (size_t)at * 4;
    const char *end = memchr(text, 0, (size_t)(instruction.count - at) * 4);
    if (end == NULL) return NULL;
    *length = (size_t)(end - text);
    return text;
}

void sv_record_import(sv_module *module, sv_instruction instruction, uint32_t id) {
    size_t length = 0;
    const char *name = sv_string_at(instruction, SV_OpExtInstImport_Name, &length);
    if (name == NULL || length / 4 + 3 != instruction.count) return;
    uint32_t kind = sv_find_set(module->grammar, name, length);
    uint32_t bits = SV_IMPORT_PRESENT | (kind == SV_NONE ? 0 : kind);
    if (starts_with(name, length, "NonSemantic.")) bits |= SV_IMPORT_NON_SEMANTIC | SV_IMPORT_DEBUG;
    if (starts_with(name, length, "DebugInfo") || starts_with(name, length, "OpenCL.DebugInfo."))
        bits |= SV_IMPORT_DEBUG;
    sv_idmap_set(&module->imports, id, bits);
}

bool sv_module_map(sv_module *module, sv_error *error) {
    /* Room for one-word instructions; pages that are never written cost nothing. */
    uint32_t *starts = malloc((module->size / 4 + 1) * sizeof *starts);
    if (starts == NULL) return sv_no_memory(error);
    sv_module mapped = *module;
    sv_idmap_init(&mapped.definitions, sv_dense_ids(module));
    const sv_module plain = *module; /* locals that the stores below can't alias */
    const sv_grammar grammar = *module->grammar;
    const sv_idmap known = mapped.definitions;
    uint32_t at = SV_HEADER_WORDS, count = 0;
    for (sv_instruction instruction; sv_frame(&plain, at, &instruction); at += instruction.count) {
        uint32_t result = sv_result_word(&grammar, instruction),
                 id = sv_load(instruction.bytes, result);
        starts[count++] = at;
        if (result == 0) continue;
        if (SV_UNLIKELY(id >= known.dense_count || known.dense[id] ||
                        instruction.opcode == SV_OpExtInstImport))
            sv_record_definition(&mapped, instruction, count - 1);
        else known.dense[id] = count;
    }
    starts[count] = at;
    mapped.starts = starts;
    mapped.count = count;
    *module = mapped;
    return (!mapped.definitions.failed && !mapped.imports.failed) || sv_no_memory(error);
}

void sv_module_free(sv_module *module) {
    free(module->starts);
    module->starts = NULL;
    module->count = 0;
    sv_idmap_free(&module->definitions);
    sv_idmap_free(&module->imports);
}

uint32_t sv_number_of_word(const sv_module *module, uint32_t word) {
    uint32_t low = 0, high = module->count;
    while (high - low > 1) {
        uint32_t middle = low + (high - low) / 2;
        if (module->starts[middle] <= word) low = middle;
        else high = middle;
    }
    return low;
}

uint32_t sv_next_section(const sv_grammar *grammar, uint32_t current, uint32_t opcode) {
    const sv_entry_row *entry = sv_opcode_entry(grammar, opcode);
    if (entry == NULL || opcode == SV_OpNop) return current;
    if (opcode == SV_OpFunction || sv_is_graph_part(opcode)) return SV_SECTION_FUNCTIONS;
    /* Only a function or a graph opens the last section, so a new kind of global can't. */
    uint32_t section = entry->section < SV_SECTION_FUNCTIONS ? entry->section : SV_SECTION_GLOBALS;
    return section > current ? section : current;
}
