#include "verify.h"

#include <stdio.h>

#include "core/binary/walker.h"

bool sv_verify(sv_context *context, sv_buffer *problems, sv_error *error) {
    const sv_module *module = sv_context_module(context, error);
    SV_TRY(module);
    for (uint32_t number = 0; number < module->count; number++) {
        sv_error fault;
        if (sv_check_operands(module, sv_instruction_at(module, number), &fault)) continue;
        sv_problem problem = {.rule = "operands", .is_error = true, .number = number};
        (void)snprintf(problem.message, sizeof problem.message, "%.200s", fault.message);
        sv_append(problems, &problem, sizeof problem);
    }
    return !problems->failed || sv_no_memory(error);
}

bool sv_require_sound(sv_context *context, sv_error *error) {
    sv_buffer problems = {0};
    bool ok = sv_verify(context, &problems, error);
    if (ok && problems.size > 0)
        ok = sv_fail(error, SV_BAD_MEANING, 0, "%s", SV_ROWS(sv_problem, &problems)->message);
    sv_buffer_free(&problems);
    return ok;
}
