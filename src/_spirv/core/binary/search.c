#include "search.h"

static bool matches(const sv_module *module, sv_instruction instruction, sv_query query) {
    if (query.set == SV_KIND_OP) return instruction.opcode == query.opcode;
    return sv_is_extended(instruction.opcode) &&
           sv_word(instruction, SV_OpExtInst_Instruction) == query.opcode &&
           (sv_idmap_get(&module->imports, sv_word(instruction, SV_OpExtInst_Set)) &
            SV_IMPORT_KIND) == query.set;
}

uint32_t sv_find_instructions(const sv_module *module, const sv_query *queries, size_t query_count,
                              sv_buffer *starts) {
    uint32_t found = 0;
    sv_instruction instruction;
    for (uint32_t at = SV_HEADER_WORDS; sv_frame(module, at, &instruction);
         at += instruction.count) {
        size_t query = 0;
        while (query < query_count && !matches(module, instruction, queries[query])) query++;
        if (query == query_count) continue;
        found++;
        if (starts) sv_push(starts, at);
    }
    return found;
}
