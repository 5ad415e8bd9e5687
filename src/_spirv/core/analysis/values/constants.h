/* The values of constants and of expressions of them, each computed once, when first asked for. */
#ifndef SV_ANALYSIS_VALUES_CONSTANTS_H
#define SV_ANALYSIS_VALUES_CONSTANTS_H

#include "core/analysis/annotations.h"
#include "core/binary/numbers.h"

/* The most components, elements and members that one constant may have or take to compute. */
#define SV_MAX_CONSTANT_PARTS (1u << 22)
/* The most rows or columns of a cooperative matrix. */
#define SV_MAX_MATRIX_SIDE 1024u

typedef enum {
    SV_VALUE_BOOL,
    SV_VALUE_NUMBER,
    SV_VALUE_WIDE_NUMBER, /* of over 64 bits, or of an unknown encoding: see its instruction */
    SV_VALUE_COMPOSITE,
    SV_VALUE_REPEATED, /* a composite whose parts are all one value */
    SV_VALUE_NULL,     /* of a pointer or an opaque type */
    SV_VALUE_UNKNOWN,  /* valid, but only a driver knows it */
} sv_value_kind;

/* Values refer to each other by their indices. */
typedef struct {
    sv_value_kind kind;
    sv_number_format format;
    uint64_t bits;
    uint32_t count, first; /* of a composite's parts; for one that repeats, `first` is the part */
    uint32_t number;       /* the instruction that made it */
    bool is_undefined;     /* it comes from an OpUndef, which counts as zero */
    const char *reason;    /* why it is unknown */
} sv_value;

/* What the host gives a SpecId. It may be usable as an integer, as a float, as both or not at all.
 */
typedef struct {
    uint32_t spec_id;
    bool is_integer, is_negative, is_real;
    uint64_t integer; /* in two's complement */
    double real;
    char text[48]; /* for messages */
} sv_specialization;

typedef struct {
    const sv_module *module;
    const sv_annotations *annotations; /* needed only with specializations */
    sv_buffer specializations;         /* owned, and in order of SpecId */
    /* Zero if only a driver knows it. Set it before anything that has a cooperative matrix is
     * evaluated. */
    uint32_t subgroup_size;
    /* The rest starts zeroed. */
    sv_buffer values, parts;
    sv_idmap index_of; /* id to index + 1; a type's value is its null value */
} sv_constants;

SV_INLINE const sv_value *sv_value_at(const sv_constants *constants, uint32_t index) {
    assert(index < SV_ROW_COUNT(sv_value, &constants->values));
    return &SV_ROWS(sv_value, &constants->values)[index];
}

SV_INLINE bool sv_has_parts(const sv_value *value) {
    return value->kind == SV_VALUE_COMPOSITE || value->kind == SV_VALUE_REPEATED;
}

SV_INLINE uint32_t sv_value_part(const sv_constants *constants, const sv_value *value,
                                 uint32_t part) {
    assert(sv_has_parts(value) && part < value->count);
    if (value->kind == SV_VALUE_REPEATED) return value->first;
    return sv_items(&constants->parts)[value->first + part];
}

/* The index of a constant's value. `user` is the id to blame if `id` is no constant. */
bool sv_evaluate(sv_constants *constants, uint32_t id, uint32_t user, uint32_t *index,
                 sv_error *error);
/* The same for a type's null value. */
bool sv_evaluate_null(sv_constants *constants, uint32_t type_id, uint32_t *index, sv_error *error);
/* Whether a type is a cooperative matrix whose value is the elements of one invocation. */
SV_INLINE bool sv_is_dealt_out(const sv_constants *constants, uint32_t type_opcode) {
    return type_opcode == SV_OpTypeCooperativeMatrixKHR && constants->subgroup_size != 0;
}
/* Fails with the reason why a value is unknown. */
bool sv_explain_unknown(const sv_constants *constants, const sv_value *value, sv_error *error);
void sv_constants_free(sv_constants *constants);

/* The rest is for constant_expressions.c. SV_NONE is the index of a value that found no memory. */
uint32_t sv_add_value(sv_constants *constants, sv_value value);
/* A composite of the parts that were pushed since there were `first`. */
uint32_t sv_add_composite(sv_constants *constants, uint32_t first, uint32_t number);
/* The value of an OpSpecConstantOp whose operands have theirs. Adds its work to `parts_spent`. */
bool sv_evaluate_expression(sv_constants *constants, uint32_t number, uint64_t *parts_spent,
                            uint32_t *index, sv_error *error);

#endif
