/* What the families of rules share. Each family has a file of its own. */
#ifndef SV_VERIFY_VERIFIER_H
#define SV_VERIFY_VERIFIER_H

#include "verify.h"
#include "core/analysis/availability.h"
#include "core/analysis/shapes.h"
#include "core/binary/blocks.h"

/* Where an instruction is. Blocks are numbered within their function. */
typedef struct {
    uint32_t function; /* the number of its OpFunction, or SV_NONE */
    uint32_t block;    /* or SV_NONE */
} sv_place;

/* What most rules ask of the instruction that defines an operand. */
typedef struct {
    uint32_t opcode;
    uint32_t value_type; /* as sv_value_type gives it */
} sv_summary;

typedef struct {
    sv_context *context;
    const sv_module *module;
    const sv_grammar *grammar;
    sv_buffer *problems;
    sv_declared declared;
    bool failed;       /* for want of memory */
    bool has_unknown;  /* some instruction, which may define anything, isn't in the grammar */
    bool is_misshapen; /* some function isn't a sequence of whole blocks */

    /* The instruction in hand. */
    sv_instruction instruction;
    const sv_entry_row *entry;
    uint32_t number;

    sv_place *places;             /* by instruction */
    sv_summary *summaries;        /* by instruction + 1; the first stands for no instruction */
    bool *is_entry_checked;       /* by grammar entry */
    uint32_t met_capabilities[7]; /* some of the grammar's lists that are met, by their hash */
    sv_idmap forward_pointers;
    sv_idmap unique_types; /* a hash of a type's operands to its number + 1 */
    /* By word: a bit for each low decoration of the id defined at an instruction's first word, or
     * of the member whose type is at that word. */
    uint64_t *decorations;
    uint32_t *offsets; /* of members, in the same way, unless a group gives them */
    bool has_member_groups;

    /* The function in hand, if its blocks could be read. */
    sv_blocks function;
    uint32_t *spans; /* see sv_dominator_spans */
    uint32_t *predecessor_counts;
} sv_verifier;

/* These blame the instruction in hand, and return false, so that a check can end with them. */
bool sv_report(sv_verifier *self, const char *rule, const char *format, ...) SV_PRINTF(3, 4);
bool sv_warn(sv_verifier *self, const char *rule, const char *format, ...) SV_PRINTF(3, 4);
/* Takes an instruction in hand. */
SV_INLINE void sv_turn_to(sv_verifier *self, uint32_t number) {
    self->number = number;
    self->instruction = sv_instruction_at(self->module, number);
    self->entry = sv_opcode_entry(self->grammar, self->instruction.opcode);
}
/* Zeroed memory, or NULL with `failed` set. */
void *sv_verifier_memory(sv_verifier *self, size_t count, size_t size);
const char *sv_opcode_name(const sv_verifier *self, uint32_t opcode);

SV_INLINE uint32_t sv_opcode_at(const sv_verifier *self, uint32_t number) {
    return self->summaries[number + 1].opcode;
}
SV_INLINE sv_summary sv_summary_of(const sv_verifier *self, uint32_t id) {
    return self->summaries[sv_definition_number(self->module, id) + 1];
}

/* The operand at a word of the instruction in hand: the word itself, its type's id and that type's
 * shape. */
SV_INLINE uint32_t sv_operand_word(const sv_verifier *self, uint32_t at) {
    return sv_word(self->instruction, at);
}
SV_INLINE uint32_t sv_operand_type(const sv_verifier *self, uint32_t at) {
    return sv_summary_of(self, sv_operand_word(self, at)).value_type;
}
/* An OpTypeVectorIdEXT passes for a vector, which has no rows if specialization decides them. */
sv_shape sv_value_shape(const sv_verifier *self, uint32_t type_id);
SV_INLINE bool sv_rows_may_agree(uint32_t a, uint32_t b) { return a == b || a == 0 || b == 0; }
SV_INLINE sv_shape sv_operand_shape(const sv_verifier *self, uint32_t at) {
    return sv_value_shape(self, sv_operand_type(self, at));
}
SV_INLINE uint32_t sv_result_type(const sv_verifier *self) {
    return sv_operand_word(self, SV_OpUndef_ResultType);
}
SV_INLINE uint32_t sv_opcode_of(const sv_verifier *self, uint32_t id) {
    return sv_summary_of(self, id).opcode;
}
SV_INLINE bool sv_has_capability(const sv_verifier *self, uint32_t capability) {
    return sv_declares_capability(&self->declared, capability);
}
/* Reports unless the operand at a word is a value of this type. */
bool sv_expect_type(sv_verifier *self, uint32_t at, uint32_t type_id);
bool sv_expect_result(sv_verifier *self, uint32_t type_id);
/* Whether an id is a type that has values, so neither void nor a function's. */
bool sv_is_data_type(const sv_verifier *self, uint32_t id);
SV_INLINE bool sv_is_type(const sv_verifier *self, uint32_t id) {
    const sv_entry_row *entry = sv_opcode_entry(self->grammar, sv_opcode_of(self, id));
    return entry != NULL && (entry->flags & SV_ENTRY_TYPE);
}
/* A type from an extension that takes part in core instructions by rules of its own. */
bool sv_is_foreign_type(const sv_verifier *self, uint32_t type_id);

/* order.c: sections, and the shape of functions. It fills `places` and `summaries`. */
void sv_check_order(sv_verifier *self);
/* operands.c. False if the instruction is too faulty, or too new, for its other rules. */
bool sv_check_ids(sv_verifier *self);
/* capabilities.c */
void sv_check_extensions(sv_verifier *self);
void sv_check_first_use(sv_verifier *self, uint32_t kind, const sv_entry_row *entry);
/* Only an entry's first use is blamed. */
SV_INLINE void sv_check_availability(sv_verifier *self, uint32_t kind, const sv_entry_row *entry) {
    if (!self->is_entry_checked[entry - self->grammar->entries])
        sv_check_first_use(self, kind, entry);
}
/* control_flow.c and structure.c */
void sv_begin_function(sv_verifier *self);
void sv_end_function(sv_verifier *self);
void sv_check_dominance(sv_verifier *self, uint32_t id, uint32_t definition, uint32_t block);
void sv_check_structure(sv_verifier *self);
/* Each of these checks the instruction in hand, and says whether it is of its family. */
bool sv_check_control_flow(sv_verifier *self);
bool sv_check_declaration(sv_verifier *self);
bool sv_check_signature(sv_verifier *self);
bool sv_check_memory(sv_verifier *self);
bool sv_check_composite(sv_verifier *self);
bool sv_check_image(sv_verifier *self);
bool sv_check_annotation(sv_verifier *self);
bool sv_check_debug_info(sv_verifier *self);
/* composites.c: that the operands from the first constituent on are the parts of the result. */
void sv_check_constituents(sv_verifier *self);
/* These run last, over the whole module. */
void sv_check_layouts(sv_verifier *self);
void sv_check_entry_points(sv_verifier *self);

/* annotations.c. `member` is SV_NONE for the id itself. */
bool sv_is_decorated(const sv_verifier *self, uint32_t id, uint32_t member, uint32_t decoration);

#endif
