#include "findings.h"

#include <stdarg.h>
#include <stdio.h>

#define KIND(rule, kind) kind,
const char *const SV_RULE_KINDS[SV_RULE_COUNT] = {SV_RULES(KIND)};

#define FLAW(name, condition, words) {SV_RULE_UNDEFINED_VALUE, words},
#define CAUSE(name, rule, words) {SV_RULE_##rule, words},
const sv_cause_facts SV_CAUSES[SV_CAUSE_COUNT] = {SV_FLAWS(FLAW) SV_OTHER_CAUSES(CAUSE)};

sv_phrase sv_say(const char *format, ...) {
    sv_phrase phrase;
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(phrase.text, sizeof phrase.text, format, arguments);
    va_end(arguments);
    return phrase;
}
