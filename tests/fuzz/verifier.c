/* The verifier, and the analyses that take any module: dependencies, work and matching. */
#include "harness.h"

#include "core/analysis/slices/dependencies.h"
#include "core/analysis/work.h"
#include "core/diff/match.h"
#include "core/verify/verify.h"

static void check_problems(const sv_module *module) {
    sv_error error;
    sv_context context = {.plain = unmapped(module)};
    sv_buffer problems = {0};
    if (sv_verify(&context, &problems, &error))
        for (uint32_t at = 0; at < SV_ROW_COUNT(sv_problem, &problems); at++) {
            const sv_problem *problem = &SV_ROWS(sv_problem, &problems)[at];
            CHECK(problem->number == SV_NONE || problem->number < module->count);
            CHECK(strlen(problem->message) > 0);
        }
    sv_buffer_free(&problems);
    sv_context_free(&context);
}

static void check_dependencies(const sv_module *module) {
    sv_error error;
    sv_context context = {.plain = unmapped(module)};
    sv_buffer ids = {0};
    uint32_t chosen = chosen_number(module, 0);
    for (uint32_t number = 0; number < module->count; number++) {
        sv_instruction variable = sv_instruction_at(module, number);
        bool is_output = variable.opcode == SV_OpVariable &&
                         sv_word(variable, SV_OpVariable_StorageClass) == SV_StorageClass_Output;
        if (number != chosen && (!is_output || number > 200)) continue;
        if (sv_find_dependencies(&context, result_of(module, number), &ids, &error))
            while (ids.size > 0) CHECK(sv_definition_number(module, sv_pop(&ids)) < module->count);
    }
    sv_buffer_free(&ids);
    sv_context_free(&context);
}

/* Against its own beginning. */
static void check_matching(const sv_module *module) {
    sv_error error;
    sv_module shorter;
    sv_match match = {0};
    if (map_input(&shorter, module->bytes, (size_t)module->starts[chosen_number(module, 1)] * 4) &&
        sv_match_modules(module, &shorter, true, &match, &error))
        CHECK(match.gaps.size > 0);
    sv_buffer_free(&match.gaps);
    sv_buffer_free(&match.twins);
    sv_module_free(&shorter);
}

void fuzz(const uint8_t *data, size_t size) {
    sv_module module;
    if (map_input(&module, data, size) && module.count > 0) {
        uint8_t *columns = malloc((size_t)module.count * 8);
        CHECK(columns != NULL);
        sv_fill_work_columns(&module, columns);
        free(columns);
        check_problems(&module);
        check_dependencies(&module);
        check_matching(&module);
    }
    sv_module_free(&module);
}
