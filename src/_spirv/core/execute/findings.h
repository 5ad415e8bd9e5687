/* What the engine has to say about a shader. A finding is built whole, and never changed. */
#ifndef SV_EXECUTE_FINDINGS_H
#define SV_EXECUTE_FINDINGS_H

#include "core/analysis/values/arithmetic.h"

/* clang-format off */
#define SV_RULES(X) \
    X(OUT_OF_BOUNDS, "out of bounds") \
    X(UNDEFINED_VALUE, "undefined value") \
    X(DATA_RACE, "data race") \
    X(DIVERGENT_BARRIER, "divergent barrier") \
    X(UNREACHABLE, "unreachable") \
    X(STEP_LIMIT, "step limit") \
    X(UNSUPPORTED, "unsupported")
#define SV_DECLARE_RULE(rule, kind) SV_RULE_##rule,
typedef enum { SV_RULES(SV_DECLARE_RULE) SV_RULE_COUNT } sv_rule;

/* Why a value is bad, besides the flaws of operations. A row has a name, the rule that such a value
 * breaks if it is used, and words that follow "a value from". */
#define SV_OTHER_CAUSES(X) \
    X(UNWRITTEN, UNDEFINED_VALUE, "memory that nothing has written") \
    X(UNDEF, UNDEFINED_VALUE, "an OpUndef, or a component that isn't there") \
    X(INACTIVE_LANE, UNDEFINED_VALUE, "a read of an invocation that isn't active") \
    X(INDEX, OUT_OF_BOUNDS, "an index that is out of bounds")
#define SV_DECLARE_CAUSE(name, ...) SV_CAUSE_##name,
/* A flaw's number is its cause's. */
typedef enum { SV_FLAWS(SV_DECLARE_CAUSE) SV_OTHER_CAUSES(SV_DECLARE_CAUSE) SV_CAUSE_COUNT } sv_cause;
/* clang-format on */

typedef struct {
    sv_rule rule;
    const char *words;
} sv_cause_facts;

extern const sv_cause_facts SV_CAUSES[SV_CAUSE_COUNT];

extern const char *const SV_RULE_KINDS[SV_RULE_COUNT];

typedef struct {
    char text[200];
} sv_phrase;

sv_phrase sv_say(const char *format, ...) SV_PRINTF(1, 2);

/* Who did something, and where. Zeroed, it is no one and nowhere. Invocations are numbered by
 * workgroup and then within it, or by row and then column. */
typedef struct {
    uint32_t number; /* of an instruction, or zero */
    uint32_t invocation;
    bool has_invocation;
} sv_event;

typedef struct {
    sv_rule rule;
    sv_event event;
    sv_event other;    /* the other access, or where a value came from */
    uint32_t variable; /* or zero */
    uint32_t reached;  /* the variable that a bad value reached, or zero */
    sv_phrase path;    /* from the variable to an element */
    sv_phrase detail;
} sv_finding;

#endif
