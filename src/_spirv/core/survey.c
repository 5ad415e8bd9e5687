#include "survey.h"

#include "operands.h"

#define COMMON_OPCODES 512u
enum { DEBUG_LINE = 103, DEBUG_NO_LINE = 104 };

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

void sv_fill_columns(const sv_module *module, uint32_t rows, uint8_t *columns) {
    const sv_module local = *module;
    uint32_t function = 0, block = 0, at = SV_HEADER_WORDS;
    for (size_t row = 0; row < rows; row++) {
        sv_instruction instruction;
        if (!sv_frame(&local, at, &instruction))
            instruction = (sv_instruction){local.bytes, at, 0, 0};
        uint32_t result_at = sv_result_word(local.grammar, instruction);
        uint32_t result = result_at ? sv_load(instruction.bytes, result_at) : 0;
        if (instruction.opcode == SV_OpFunction) function = result;
        if (instruction.opcode == SV_OpLabel) block = result;
        if (instruction.opcode == SV_OpFunctionEnd) block = 0;
        const uint32_t cells[SV_COLUMNS] = {instruction.opcode,
                                            at * 4,
                                            instruction.count,
                                            result,
                                            result_at == 2 ? sv_load(instruction.bytes, 1) : 0,
                                            function,
                                            block};
        for (size_t column = 0; column < SV_COLUMNS; column++)
            sv_store(columns, column * rows + row, cells[column]);
        if (instruction.opcode == SV_OpFunctionEnd) function = 0;
        at += instruction.count;
    }
}

static bool matches(const sv_module *module, sv_instruction instruction, sv_query query) {
    if (query.set == SV_KIND_OP) return instruction.opcode == query.opcode;
    return sv_is_extended(instruction.opcode) && sv_word(instruction, 4) == query.opcode &&
           (sv_idmap_get(&module->imports, sv_word(instruction, 3)) & SV_IMPORT_KIND) == query.set;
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

void sv_measure_sections(const sv_module *module, uint32_t words[SV_SECTION_FUNCTIONS + 1]) {
    uint32_t section = 0;
    sv_instruction instruction;
    for (uint32_t at = SV_HEADER_WORDS; sv_frame(module, at, &instruction);
         at += instruction.count) {
        section = sv_next_section(module->grammar, section, instruction.opcode);
        words[section] += instruction.count;
    }
}

typedef struct {
    const sv_grammar *grammar;
    bool *seen; /* by entry */
    sv_buffer *triples;
    uint32_t number;
} first_uses;

static void note_use(first_uses *self, uint32_t kind, const sv_entry_row *entry) {
    if (entry == NULL || self->seen[entry - self->grammar->entries]) return;
    self->seen[entry - self->grammar->entries] = true;
    const uint32_t triple[] = {kind, entry->value, self->number};
    sv_append(self->triples, triple, sizeof triple);
}

bool sv_find_first_uses(const sv_module *module, sv_buffer *triples, sv_error *error) {
    const sv_grammar *grammar = module->grammar;
    first_uses self = {grammar, calloc((size_t)grammar->entries_count + 1, sizeof(bool)), triples,
                       0};
    if (self.seen == NULL) return sv_no_memory(error);
    sv_walker walker = {0};
    for (; self.number < module->count && !walker.failed; self.number++) {
        sv_instruction instruction = sv_instruction_at(module, self.number);
        note_use(&self, SV_KIND_OP, sv_opcode_entry(grammar, instruction.opcode));
        sv_walk_begin(&walker, module, instruction, error);
        for (sv_operand operand; sv_walk(&walker, &operand);) {
            uint32_t form = operand.form;
            if (form == SV_FORM_VALUE_ENUM || form == SV_FORM_EXT_OPCODE ||
                form == SV_FORM_SPEC_OPCODE)
                note_use(&self, operand.kind, operand.entry);
            for (uint32_t mask = form == SV_FORM_BIT_ENUM ? operand.value : 0; mask != 0;
                 mask &= mask - 1)
                note_use(&self, operand.kind,
                         sv_find_value(grammar, operand.kind, mask & (0 - mask)));
        }
    }
    free(self.seen);
    return !walker.failed && (!triples->failed || sv_no_memory(error));
}

static bool is_shader_debug_info(const sv_module *module, sv_instruction instruction) {
    static const char prefix[] = "NonSemantic.Shader.DebugInfo.";
    size_t length = 0;
    sv_instruction import = sv_definition(module, sv_word(instruction, 3));
    const char *name =
        import.opcode == SV_OpExtInstImport ? sv_string_at(import, 2, &length) : NULL;
    return name != NULL && length >= sizeof prefix - 1 &&
           memcmp(name, prefix, sizeof prefix - 1) == 0;
}

void sv_find_line_marks(const sv_module *module, uint8_t *marks) {
    uint32_t mark = SV_NONE;
    bool in_block = false;
    for (uint32_t number = 0; number < module->count; number++) {
        sv_instruction instruction = sv_instruction_at(module, number);
        uint32_t opcode = instruction.opcode,
                 inner = sv_is_extended(opcode) ? sv_word(instruction, 4) : 0;
        if ((inner == DEBUG_LINE || inner == DEBUG_NO_LINE) &&
            is_shader_debug_info(module, instruction))
            opcode = inner == DEBUG_LINE ? SV_OpLine : SV_OpNoLine;
        if (opcode == SV_OpLine || opcode == SV_OpNoLine)
            mark = opcode == SV_OpLine ? number : SV_NONE;
        if (opcode == SV_OpLabel || opcode == SV_OpFunctionEnd) {
            /* A mark ends with its block, but one just before a label is for the next. */
            if (in_block && mark != number - 1) mark = SV_NONE;
            in_block = opcode == SV_OpLabel;
        }
        sv_store(marks, number, mark);
    }
}
