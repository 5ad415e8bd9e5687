#include "findings.h"

#include <stdarg.h>
#include <stdio.h>

#define RULE(rule, kind, name, severity) {kind, name, severity},
const sv_rule_facts SV_RULES[SV_RULE_COUNT] = {SV_RULE_ROWS(RULE)};

#define FLAW(name, condition, rule, words) {SV_RULE_##rule, words},
#define CAUSE(name, rule, words) {SV_RULE_##rule, words},
const sv_cause_facts SV_CAUSES[SV_CAUSE_COUNT] = {SV_FLAWS(FLAW) SV_OTHER_CAUSES(CAUSE)
                                                      SV_BROKEN_PROMISES(CAUSE)};

sv_phrase sv_say(const char *format, ...) {
    sv_phrase phrase;
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(phrase.text, sizeof phrase.text, format, arguments);
    va_end(arguments);
    return phrase;
}
