#include "counts.h"

#define COMMON_OPCODES 512u

bool sv_histogram(const sv_module *module, sv_buffer *pairs, sv_error *error) {
    uint32_t common[COMMON_OPCODES] = {0};
    sv_idmap counts = {.dense = common, .dense_count = COMMON_OPCODES};
    const sv_module local = *module;
    sv_instruction instruction;
    for (uint32_t at = SV_HEADER_WORDS; sv_frame(&local, at, &instruction);
         at += instruction.count) {
        uint32_t count = sv_idmap_get(&counts, instruction.opcode),
                 pair[2] = {instruction.opcode, 0};
        if (SV_UNLIKELY(count == 0)) sv_append(pairs, pair, sizeof pair);
        sv_idmap_set(&counts, instruction.opcode, count + 1);
    }
    for (uint32_t at = 0; at < sv_length(pairs); at += 2)
        sv_items(pairs)[at + 1] = sv_idmap_get(&counts, sv_items(pairs)[at]);
    free(counts.sparse);
    return !(counts.failed || pairs->failed) || sv_no_memory(error);
}

void sv_measure_sections(const sv_module *module, uint32_t words[SV_SECTION_FUNCTIONS + 1]) {
    uint32_t section = 0;
    sv_instruction instruction;
    for (uint32_t at = SV_HEADER_WORDS; sv_frame(module, at, &instruction);
         at += instruction.count) {
        section = sv_next_section(module->grammar, section, instruction.opcode);
        words[section] += instruction.count;
    }
}
