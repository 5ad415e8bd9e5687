/* The capabilities, the extensions and the version that a module's instructions call for. */
#ifndef SV_ANALYSIS_REQUIREMENTS_H
#define SV_ANALYSIS_REQUIREMENTS_H

#include "availability.h"
#include "context.h"

/* Its texts lie in the grammar. */
typedef struct {
    sv_listed_name name;
    const char *choices; /* a list of the names that would do, this one included; may be empty */
    uint32_t number;     /* the first instruction that needs it */
} sv_requirement;

typedef struct {
    sv_buffer capabilities, extensions; /* sv_requirement, each name once */
    uint32_t version, version_cause;    /* an instruction's number, or SV_NONE for 1.0 */
} sv_requirements;

/* What a module declares counts as needed, with all that it implies. Free the result either way. */
bool sv_find_requirements(sv_context *context, sv_requirements *found, sv_error *error);
void sv_requirements_free(sv_requirements *found);

#endif
