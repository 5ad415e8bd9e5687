#include "findings.h"

#include <stdarg.h>
#include <stdio.h>

#define KIND(rule, kind) kind,
const char *const SV_RULE_KINDS[SV_RULE_COUNT] = {SV_RULES(KIND)};

sv_phrase sv_say(const char *format, ...) {
    sv_phrase phrase;
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(phrase.text, sizeof phrase.text, format, arguments);
    va_end(arguments);
    return phrase;
}
