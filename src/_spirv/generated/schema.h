/* The layout of a grammar's tables.
 * Written by `python -m spirv.codegen` from the SPIR-V grammar of The Khronos Group. */
#ifndef SV_SCHEMA_H
#define SV_SCHEMA_H

#include <stdint.h>

/* How an operand is encoded. */
enum {
    SV_FORM_TYPE_ID = 0,
    SV_FORM_RESULT_ID = 1,
    SV_FORM_ID = 2,
    SV_FORM_INTEGER = 3,
    SV_FORM_STRING = 4,
    SV_FORM_FLOAT = 5,
    SV_FORM_NUMBER = 6,
    SV_FORM_CASE = 7,
    SV_FORM_EXT_OPCODE = 8,
    SV_FORM_SPEC_OPCODE = 9,
    SV_FORM_VALUE_ENUM = 10,
    SV_FORM_BIT_ENUM = 11,
    SV_FORM_PAIR = 12,
    SV_FORM_OPCODES = 13,
    SV_FORM_SET = 14,
    SV_FORM_OPAQUE = 15,
    SV_FORM_UNKNOWN = 16,
};

/* How often an operand occurs. */
enum {
    SV_QUANTIFIER_ONE = 0,
    SV_QUANTIFIER_OPTIONAL = 1,
    SV_QUANTIFIER_MANY = 2,
};

/* What may follow an instruction's fixed words. */
enum {
    SV_TAIL_OTHER = 0,
    SV_TAIL_IDS = 1,
    SV_TAIL_LITERALS = 2,
};

/* The parts of a module, in the order of the specification's logical layout. */
enum {
    SV_SECTION_CAPABILITIES = 0,
    SV_SECTION_EXTENSIONS = 1,
    SV_SECTION_IMPORTS = 2,
    SV_SECTION_MEMORY_MODEL = 3,
    SV_SECTION_ENTRY_POINTS = 4,
    SV_SECTION_EXECUTION_MODES = 5,
    SV_SECTION_SOURCES = 6,
    SV_SECTION_NAMES = 7,
    SV_SECTION_PROCESSES = 8,
    SV_SECTION_ANNOTATIONS = 9,
    SV_SECTION_GLOBALS = 10,
    SV_SECTION_FUNCTIONS = 11,
    SV_SECTION_EITHER = 12,
};

/* Properties of a kind. */
enum {
    SV_KIND_PARAMETERS = 1,
    SV_KIND_LOCAL = 2,
    SV_KIND_PREFIX = 4,
    SV_KIND_LOOSE = 8,
    SV_KIND_NUMBERED = 16,
};

/* Properties of an instruction or enumerant. */
enum {
    SV_ENTRY_RESULT = 1,
    SV_ENTRY_RESULT_TYPE = 2,
    SV_ENTRY_ENABLED = 4,
    SV_ENTRY_TYPE = 8,
};

/* A kind. Its entries, names and bases are ranges of the other tables. */
typedef struct {
    uint32_t name;
    uint32_t form;
    uint32_t flags;
    uint32_t entries;
    uint32_t entry_count;
    uint32_t names;
    uint32_t name_count;
    uint32_t bases;
    uint32_t base_count;
    uint32_t import_name;
} sv_kind_row;

/* An instruction or enumerant. Bit n of id_mask says that fixed word n is an id. */
typedef struct {
    uint32_t name;
    uint32_t name_length;
    uint32_t value;
    uint32_t operands;
    uint32_t operand_count;
    uint32_t flags;
    uint32_t fixed_words;
    uint32_t id_mask;
    uint32_t tail;
    uint32_t leading_ids;
    uint32_t result_word;
    uint32_t section;
    uint32_t version;
    uint32_t last_version;
} sv_entry_row;

/* The rest of the entry of the same index. Lists are separated by spaces. */
typedef struct {
    uint32_t capabilities;
    uint32_t extensions;
    uint32_t class_name;
} sv_detail_row;

/* An operand of an instruction, a parameter of an enumerant or half of a pair. */
typedef struct {
    uint32_t kind;
    uint32_t form;
    uint32_t quantifier;
    uint32_t name;
} sv_operand_row;

/* A primary name, an alias or a withdrawn name, which has no entry. */
typedef struct {
    uint32_t text;
    uint32_t length;
    uint32_t identifier;
    uint32_t kind;
    uint32_t value;
    uint32_t entry;
} sv_name_row;

/* A registered generator. */
typedef struct {
    uint32_t number;
    uint32_t vendor;
    uint32_t tool;
} sv_vendor_row;

#define SV_TABLES(X) \
    X(char, strings) \
    X(sv_kind_row, kinds) \
    X(sv_entry_row, entries) \
    X(sv_detail_row, details) \
    X(sv_operand_row, operands) \
    X(sv_name_row, names) \
    X(sv_vendor_row, vendors) \
    X(uint32_t, opcodes) \
    X(uint32_t, salts) \
    X(uint32_t, slots) \
    X(uint32_t, header)

typedef struct {
    const char *strings;
    uint32_t strings_count;
    const sv_kind_row *kinds;
    uint32_t kinds_count;
    const sv_entry_row *entries;
    uint32_t entries_count;
    const sv_detail_row *details;
    uint32_t details_count;
    const sv_operand_row *operands;
    uint32_t operands_count;
    const sv_name_row *names;
    uint32_t names_count;
    const sv_vendor_row *vendors;
    uint32_t vendors_count;
    const uint32_t *opcodes;
    uint32_t opcodes_count;
    const uint32_t *salts;
    uint32_t salts_count;
    const uint32_t *slots;
    uint32_t slots_count;
    const uint32_t *header;
    uint32_t header_count;
} sv_grammar;

extern const sv_grammar sv_builtin_grammar;

#endif
