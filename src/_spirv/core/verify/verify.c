#include "verifier.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

static void add_problem(sv_verifier *self, const char *rule, bool is_error, const char *format,
                        va_list arguments) SV_PRINTF(4, 0);

static void add_problem(sv_verifier *self, const char *rule, bool is_error, const char *format,
                        va_list arguments) {
    uint32_t count = SV_ROW_COUNT(sv_problem, self->problems);
    sv_problem problem = {
        .rule = rule, .is_error = is_error, .number = self->number, .rank = count};
    if (count > SV_MAX_PROBLEMS || (!is_error && count > SV_MAX_PROBLEMS / 2)) return;
    (void)vsnprintf(problem.message, sizeof problem.message, format, arguments);
    if (count == SV_MAX_PROBLEMS)
        problem = (sv_problem){"limit", true, SV_NONE, count, "further problems aren't listed"};
    sv_append(self->problems, &problem, sizeof problem);
}

bool sv_report(sv_verifier *self, const char *rule, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    add_problem(self, rule, true, format, arguments);
    va_end(arguments);
    return false;
}

bool sv_warn(sv_verifier *self, const char *rule, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    add_problem(self, rule, false, format, arguments);
    va_end(arguments);
    return false;
}

void *sv_verifier_memory(sv_verifier *self, size_t count, size_t size) {
    void *memory = sv_zeroed(count + 1, size);
    self->failed |= memory == NULL;
    return memory;
}

const char *sv_opcode_name(const sv_verifier *self, uint32_t opcode) {
    const sv_entry_row *entry = sv_opcode_entry(self->grammar, opcode);
    return entry ? sv_string(self->grammar, entry->name) : "unknown instruction";
}

bool sv_expect_type(sv_verifier *self, uint32_t at, uint32_t type_id) {
    uint32_t id = sv_operand_word(self, at), type = sv_operand_type(self, at);
    if (type == 0) return sv_report(self, "types", "%%%u isn't a value", id);
    return type == type_id ||
           sv_report(self, "types", "%%%u has the type %%%u, but needs %%%u", id, type, type_id);
}

bool sv_expect_result(sv_verifier *self, uint32_t type_id) {
    return sv_result_type(self) == type_id ||
           sv_report(self, "types", "its result type must be %%%u, not %%%u", type_id,
                     sv_result_type(self));
}

bool sv_is_data_type(const sv_verifier *self, uint32_t id) {
    uint32_t opcode = sv_opcode_of(self, id);
    return opcode != SV_OpTypeVoid && opcode != SV_OpTypeFunction && sv_is_type(self, id);
}

bool sv_is_foreign_type(const sv_verifier *self, uint32_t type_id) {
    uint32_t opcode = sv_opcode_of(self, type_id);
    return opcode >= SV_FIRST_EXTENSION_OPCODE && opcode != SV_NONE && !sv_is_pointer(opcode) &&
           !sv_is_vector(opcode);
}

sv_shape sv_value_shape(const sv_verifier *self, uint32_t type_id) {
    if (sv_opcode_of(self, type_id) != SV_OpTypeVectorIdEXT)
        return sv_shape_of(self->module, type_id);
    sv_instruction type = sv_definition(self->module, type_id);
    sv_shape shape = sv_shape_of(self->module, sv_word(type, SV_OpTypeVectorIdEXT_ComponentType));
    uint64_t count = 0;
    (void)sv_fixed_integer(self->module, sv_word(type, SV_OpTypeVectorIdEXT_ComponentCount),
                           &count);
    shape.id = type_id;
    shape.opcode = SV_OpTypeVector;
    shape.rows = (uint32_t)count;
    return shape;
}

/* That the version allows this use of the instruction in hand. */
static void check_form(sv_verifier *self) {
    sv_later_form form = sv_later_form_of(&self->declared, &self->instruction);
    if (form.what != NULL && form.version > self->declared.version)
        sv_report(self, "versions", "%s needs SPIR-V 1.%u", form.what, form.version >> 8 & 0xFF);
}

static bool check_family(sv_verifier *self) {
    if (self->entry->section < SV_SECTION_GLOBALS) return sv_check_annotation(self);
    if (self->entry->section == SV_SECTION_GLOBALS) return sv_check_declaration(self);
    return sv_check_memory(self) || sv_check_control_flow(self) || sv_check_composite(self) ||
           sv_check_signature(self) || sv_check_image(self) || sv_check_debug_info(self);
}

static void check_instructions(sv_verifier *self) {
    for (uint32_t number = 0; number < self->module->count && !self->failed; number++) {
        sv_turn_to(self, number);
        if (self->entry == NULL) continue;
        if (self->instruction.opcode == SV_OpFunction) sv_begin_function(self);
        sv_check_availability(self, SV_KIND_OP, self->entry);
        if (!sv_check_ids(self)) continue;
        check_form(self);
        (void)check_family(self);
    }
    sv_end_function(self);
}

static void check_header(sv_verifier *self) {
    self->number = SV_NONE;
    if (self->declared.version & 0xFF0000FFu || self->declared.version < SV_VERSION_1_0)
        sv_report(self, "header", "0x%08x isn't a version", self->declared.version);
    if (sv_load(self->module->bytes, SV_HEADER_SCHEMA) != 0)
        sv_warn(self, "header", "the header's schema word isn't zero");
}

static int compare_problems(const void *left, const void *right) {
    const sv_problem *a = left, *b = right;
    if (a->number != b->number) return a->number < b->number ? -1 : 1;
    return (a->rank > b->rank) - (a->rank < b->rank);
}

/* They share one block, which starts with `decorations`. */
static void make_tables(sv_verifier *self) {
    size_t words = self->module->size / 4, count = self->module->count;
    uint64_t size = (uint64_t)words * (sizeof *self->decorations + sizeof *self->offsets) +
                    (uint64_t)(count + 1) * (sizeof *self->places + sizeof *self->summaries) +
                    self->grammar->entries_count * sizeof(bool);
    self->decorations = sv_verifier_memory(self, (size_t)(size / 8), 8);
    if (self->decorations == NULL) return;
    self->offsets = (uint32_t *)(self->decorations + words);
    self->places = (sv_place *)(self->offsets + words);
    self->summaries = (sv_summary *)(self->places + count);
    self->is_entry_checked = (bool *)(self->summaries + count + 1);
    self->summaries[0].opcode = SV_NONE;
}

bool sv_verify(sv_context *context, sv_buffer *problems, sv_error *error) {
    const sv_module *module = sv_context_module(context, error);
    SV_TRY(module);
    sv_verifier self = {
        .context = context, .module = module, .grammar = module->grammar, .problems = problems};
    self.failed = !sv_declared_read(&self.declared, module, error);
    make_tables(&self);
    check_header(&self);
    if (!self.failed) sv_check_extensions(&self);
    if (!self.failed) sv_check_order(&self);
    check_instructions(&self);
    if (!self.failed) sv_check_layouts(&self);
    if (!self.failed) sv_check_entry_points(&self);
    bool failed =
        self.failed || problems->failed || self.forward_pointers.failed || self.unique_types.failed;
    free(self.decorations);
    sv_declared_free(&self.declared);
    sv_idmap_free(&self.forward_pointers);
    sv_idmap_free(&self.unique_types);
    if (problems->size > 0)
        qsort(problems->data, SV_ROW_COUNT(sv_problem, problems), sizeof(sv_problem),
              compare_problems);
    return !failed || sv_no_memory(error);
}

static bool concerns_declarations(const sv_problem *problem) {
    static const char *const RULES[] = {"capabilities", "extensions", "versions", "interfaces"};
    for (size_t at = 0; at < SV_COUNT(RULES); at++)
        if (strcmp(problem->rule, RULES[at]) == 0) return true;
    return false;
}

bool sv_require_sound(sv_context *context, sv_error *error) {
    sv_buffer problems = {0};
    bool ok = sv_verify(context, &problems, error);
    for (uint32_t at = 0; ok && at < SV_ROW_COUNT(sv_problem, &problems); at++) {
        const sv_problem *problem = &SV_ROWS(sv_problem, &problems)[at];
        const sv_module *module = sv_context_module(context, error);
        if (!problem->is_error || concerns_declarations(problem)) continue;
        ok = problem->number == SV_NONE
                 ? sv_fail(error, SV_BAD_MEANING, 0, "the module isn't sound: %s", problem->message)
                 : sv_fail_at(module, module->starts[problem->number], SV_BAD_MEANING, error,
                              "the module isn't sound: %s", problem->message);
    }
    sv_buffer_free(&problems);
    return ok;
}
