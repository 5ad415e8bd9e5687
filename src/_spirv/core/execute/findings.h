/* What the engine has to say about a shader. A finding is built whole, and never changed. */
#ifndef SV_EXECUTE_FINDINGS_H
#define SV_EXECUTE_FINDINGS_H

#include "core/support/base.h"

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
/* clang-format on */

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
