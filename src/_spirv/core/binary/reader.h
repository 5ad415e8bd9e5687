/* Framing: where a module's instructions lie, and which one defines each id.
 *
 * The words may change while they are read. So lengths come from `starts`, which the module owns,
 * and every access goes through an sv_instruction, which knows its length. */
#ifndef SV_READER_H
#define SV_READER_H

#include "core/grammar/classes.h"
#include "core/grammar/grammar.h"
#include "core/support/idmap.h"

typedef struct {
    const sv_grammar *grammar;
    const uint8_t *bytes; /* little-endian, from the magic number on */
    size_t size;
    /* The rest is filled by sv_module_map. */
    uint32_t *starts; /* each instruction's first word, and the end of the last */
    uint32_t count;
    sv_idmap definitions; /* id to instruction number + 1; the first definition wins */
    sv_idmap imports;     /* id of an OpExtInstImport to SV_IMPORT bits */
} sv_module;

typedef struct {
    const uint8_t *bytes;
    uint32_t start, count, opcode; /* a count of zero stands for no instruction */
} sv_instruction;

/* Zero past the instruction's end. */
SV_INLINE uint32_t sv_word(sv_instruction instruction, uint32_t at) {
    return at < instruction.count ? sv_load(instruction.bytes, at) : 0;
}

SV_INLINE sv_instruction sv_instruction_at(const sv_module *module, uint32_t number) {
    assert(number < module->count);
    uint32_t start = module->starts[number];
    const uint8_t *bytes = module->bytes + (size_t)start * 4;
    return (sv_instruction){bytes, start, module->starts[number + 1] - start,
                            sv_load(bytes, 0) & 0xFFFF};
}

/* Frames the instruction at word `start` of an unmapped module. False at the end or at a fault. */
SV_INLINE bool sv_frame(const sv_module *module, uint32_t start, sv_instruction *instruction) {
    size_t left = module->size / 4 - start;
    if (SV_UNLIKELY(left == 0)) return false;
    uint32_t first = sv_load(module->bytes, start);
    *instruction =
        (sv_instruction){module->bytes + (size_t)start * 4, start, first >> 16, first & 0xFFFF};
    return !SV_UNLIKELY((size_t)(first >> 16) - 1 >= left);
}

/* Where sv_frame stopped: true at the module's end, else the fault. */
bool sv_check_end(const sv_module *module, uint32_t start, sv_error *error);
/* Checks the size and the magic number, in either byte order. */
bool sv_check_header(const uint8_t *bytes, size_t size, sv_error *error);
bool sv_count_instructions(const sv_module *module, uint32_t *count, sv_error *error);
/* The size without zero bytes that follow the last instruction. Takes either byte order. */
size_t sv_unpadded_size(const uint8_t *bytes, size_t size);

/* Maps the instructions before the first fault, and fails only for want of memory. */
bool sv_module_map(sv_module *module, sv_error *error);
void sv_module_free(sv_module *module);
/* How many ids are worth an array in this module. */
uint32_t sv_dense_ids(const sv_module *module);
void sv_record_import(sv_module *module, sv_instruction instruction, uint32_t id);
/* The number of the instruction that holds a word, in a mapped module that has instructions. */
uint32_t sv_number_of_word(const sv_module *module, uint32_t word);

SV_INLINE uint32_t sv_entry_result_word(const sv_entry_row *entry) {
    return entry == NULL ? 0 : entry->result_word;
}

/* Which word holds the result id, or zero. */
SV_INLINE uint32_t sv_result_word(const sv_grammar *grammar, sv_instruction instruction) {
    uint32_t at = sv_entry_result_word(sv_opcode_entry(grammar, instruction.opcode));
    return at < instruction.count ? at : 0;
}

SV_INLINE void sv_record_definition(sv_module *module, sv_instruction instruction,
                                    uint32_t number) {
    uint32_t at = sv_result_word(module->grammar, instruction), id = sv_load(instruction.bytes, at);
    if (at == 0 || sv_idmap_get(&module->definitions, id) != 0) return;
    sv_idmap_set(&module->definitions, id, number + 1);
    if (SV_UNLIKELY(instruction.opcode == SV_OpExtInstImport))
        sv_record_import(module, instruction, id);
}

/* The number of the instruction that defines an id, or SV_NONE. */
SV_INLINE uint32_t sv_definition_number(const sv_module *module, uint32_t id) {
    return sv_idmap_get(&module->definitions, id) - 1;
}

/* The definition of an id, if its number is below `visible_end`. */
SV_INLINE sv_instruction sv_definition_before(const sv_module *module, uint32_t id,
                                              uint32_t visible_end) {
    uint32_t number = sv_definition_number(module, id);
    return number < visible_end ? sv_instruction_at(module, number)
                                : (sv_instruction){NULL, 0, 0, SV_NONE};
}

SV_INLINE sv_instruction sv_definition(const sv_module *module, uint32_t id) {
    return sv_definition_before(module, id, SV_NONE);
}

/* The type of a value, or zero. */
SV_INLINE uint32_t sv_type_of(const sv_module *module, sv_instruction value) {
    return sv_result_word(module->grammar, value) == 2 ? sv_word(value, SV_OpUndef_ResultType) : 0;
}

/* The section of an instruction that follows one of section `current`. */
uint32_t sv_next_section(const sv_grammar *grammar, uint32_t current, uint32_t opcode);

/* The string that starts at word `at`, or NULL if it doesn't end within the instruction. */
const char *sv_string_at(sv_instruction instruction, uint32_t at, size_t *length);

/* Fails with a message that starts with the instruction's offset, number and name. */
bool sv_fail_at(const sv_module *module, uint32_t start, sv_status status, sv_error *error,
                const char *format, ...) SV_PRINTF(5, 6);

#endif
