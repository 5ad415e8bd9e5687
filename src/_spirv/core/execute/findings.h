/* What the engine has to say about a shader. A finding is built whole, and never changed. */
#ifndef SV_EXECUTE_FINDINGS_H
#define SV_EXECUTE_FINDINGS_H

#include "core/analysis/values/arithmetic.h"

/* These are also the bits of a job's `blamed`. */
typedef enum {
    SV_WARNING = 1,
    SV_ERROR_FOUND = 2, /* it ends a run, unless the job goes on */
    SV_FATAL = 4        /* it ends any run, and can't be ignored */
} sv_severity;

/* A row has a rule, its kind, its name and its severity. */
/* clang-format off */
#define SV_RULE_ROWS(X) \
    X(OUT_OF_BOUNDS, "out of bounds", "out of bounds", SV_ERROR_FOUND) \
    X(UNDEFINED_VALUE, "undefined value", "undefined value", SV_ERROR_FOUND) \
    X(DATA_RACE, "data race", "data race", SV_ERROR_FOUND) \
    X(SAME_VALUE_STORE, "data race", "same-value store", SV_ERROR_FOUND) \
    X(READ_BESIDE_ATOMIC, "data race", "read beside atomic", SV_ERROR_FOUND) \
    X(MISSING_VISIBILITY, "missing visibility", "missing visibility", SV_WARNING) \
    X(DIVERGENT_BARRIER, "divergent barrier", "divergent barrier", SV_ERROR_FOUND) \
    X(UNREACHABLE, "unreachable", "unreachable", SV_ERROR_FOUND) \
    X(UNWRITTEN_OUTPUT, "unwritten output", "unwritten output", SV_WARNING) \
    X(ARITHMETIC, "undefined arithmetic", "undefined arithmetic", SV_WARNING) \
    X(NAN, "nan", "nan", SV_WARNING) \
    X(DERIVATIVE, "divergent derivative", "divergent derivative", SV_WARNING) \
    X(NON_UNIFORM, "non-uniform", "non-uniform", SV_WARNING) \
    X(MISALIGNED, "misaligned", "misaligned", SV_WARNING) \
    X(MEDIUMP, "mediump overflow", "mediump overflow", SV_WARNING) \
    X(MISSING_MEMBER, "missing member", "missing member", SV_WARNING) \
    X(PRINTF, "printf", "printf", SV_WARNING) \
    X(STEP_LIMIT, "step limit", "step limit", SV_FATAL) \
    X(UNSUPPORTED, "unsupported", "unsupported", SV_FATAL)
#define SV_DECLARE_RULE(rule, ...) SV_RULE_##rule,
typedef enum { SV_RULE_ROWS(SV_DECLARE_RULE) SV_RULE_COUNT } sv_rule;

/* Why a value is bad, besides the flaws of operations. A row has a name, the rule that such a value
 * breaks if it is used, and words that follow "a value from". */
#define SV_OTHER_CAUSES(X) \
    X(UNWRITTEN, UNDEFINED_VALUE, "memory that nothing has written") \
    X(UNDEF, UNDEFINED_VALUE, "an OpUndef, or a component that isn't there") \
    X(INACTIVE_LANE, UNDEFINED_VALUE, "a read of an invocation that isn't active") \
    X(INDEX, OUT_OF_BOUNDS, "an index that is out of bounds") \
    X(OUTSIDE, OUT_OF_BOUNDS, "a read that is out of bounds") \
    X(RACE, DATA_RACE, "a read that races") \
    X(UNWRITTEN_OUTPUT, UNWRITTEN_OUTPUT, "an output that nothing has written") \
    X(MISSING_MEMBER, MISSING_MEMBER, "a member that its dict left out") \
    X(BROKEN_QUAD, DERIVATIVE, "a derivative or an implicit level in a quad that has lost a lane") \
    X(CROSSED_LIMITS, ARITHMETIC, "a clamp whose minimum is above its maximum") \
    X(CROSSED_EDGES, ARITHMETIC, "a smoothstep whose first edge isn't below its second") \
    X(SINGULAR, ARITHMETIC, "the inverse of a singular matrix") \
    X(NO_COMPONENT, ARITHMETIC, "a component that isn't there") \
    X(NO_LEVEL, ARITHMETIC, "the size of a level that isn't there") \
    X(NO_BIT, ARITHMETIC, "a bit of a ballot that isn't there") \
    X(LARGE_CLUSTER, ARITHMETIC, "a cluster that is larger than the subgroup") \
    X(OUTSIDE_QUAD, ARITHMETIC, "an index that is outside the quad")
/* What is a finding at once, whatever becomes of a value. The words are the whole sentence. */
#define SV_BROKEN_PROMISES(X) \
    X(ASSUMPTION, ARITHMETIC, "the condition that it assumes is false") \
    X(ALIGNMENT, MISALIGNED, "the address isn't a multiple of its alignment") \
    X(MATRIX_ALIGNMENT, MISALIGNED, "a cooperative matrix's pointer and stride must be aligned to 16 bytes, or to a shorter row or column") \
    X(PARTIAL_SUBGROUP, NON_UNIFORM, "only some invocations of the subgroup work on its cooperative matrix") \
    X(DESCRIPTOR_INDEX, NON_UNIFORM, "the descriptor differs within a subgroup, and its index lacks NonUniform") \
    X(UNIFORM_OPERAND, NON_UNIFORM, "a value that must be uniform differs between invocations")
#define SV_DECLARE_CAUSE(name, ...) SV_CAUSE_##name,
/* A flaw's number is its cause's. */
typedef enum {
    SV_FLAWS(SV_DECLARE_CAUSE) SV_OTHER_CAUSES(SV_DECLARE_CAUSE) SV_BROKEN_PROMISES(SV_DECLARE_CAUSE)
    SV_CAUSE_COUNT
} sv_cause;
/* clang-format on */

typedef struct {
    const char *kind, *name;
    sv_severity severity;
} sv_rule_facts;

typedef struct {
    sv_rule rule;
    const char *words;
} sv_cause_facts;

extern const sv_cause_facts SV_CAUSES[SV_CAUSE_COUNT];

extern const sv_rule_facts SV_RULES[SV_RULE_COUNT];

typedef struct {
    char text[200];
} sv_phrase;

sv_phrase sv_say(const char *format, ...) SV_PRINTF(1, 2);

/* Who did something, and where. Zeroed, it is no one and nowhere. Invocations are numbered by
 * workgroup and then within it, or by row and then column. */
typedef struct {
    uint32_t number; /* of an instruction, or zero */
    uint32_t call;   /* the index + 1 of the call that it runs in, or zero */
    uint32_t invocation;
    bool has_invocation;
} sv_event;

typedef struct {
    sv_rule rule;
    sv_event event;
    sv_event other;
    const char *other_is; /* words before its place, if it has no invocation */
    uint32_t variable;    /* or zero */
    uint32_t reached;     /* the variable that a bad value reached, or zero */
    uint32_t carried;     /* the vertex shader's bad value that it is about, as an sv_carried */
    sv_phrase path;       /* from the variable to an element */
    sv_phrase detail;
    bool may_be_unused; /* it is about a read, which does no harm if nothing uses the value */
} sv_finding;

#endif
