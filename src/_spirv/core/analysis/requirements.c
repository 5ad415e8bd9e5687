#include "requirements.h"

#include "selection.h"
#include "shapes.h"
#include "core/binary/walker.h"

/* Each look for a built-in's use goes over all variables. Past this many, it counts as used. */
#define MAX_BUILT_IN_CHECKS 64u

typedef struct {
    sv_context *context;
    const sv_module *module;
    sv_requirements *found;
    sv_declared declared;
    sv_selection selection; /* of all entry points, made on first use */
    uint32_t built_in_checks;
    bool *is_seen;         /* by entry */
    sv_idmap capabilities; /* the values of those that are found */
    sv_buffer implied;
    sv_buffer declarations; /* pairs of a capability's entry and the instruction that declares it */
} finder;

static void require_version(finder *self, uint32_t version, uint32_t number) {
    if (version <= self->found->version) return;
    self->found->version = version;
    self->found->version_cause = number;
}

static void require_extension(finder *self, sv_choice choice, uint32_t number) {
    sv_buffer *rows = &self->found->extensions;
    sv_listed_name name = choice.chosen;
    for (uint32_t at = 0; at < SV_ROW_COUNT(sv_requirement, rows); at++) {
        sv_listed_name known = SV_ROWS(sv_requirement, rows)[at].name;
        if (sv_is_same_name(known, name)) return;
    }
    sv_append(rows, &(sv_requirement){name, choice.names, number}, sizeof(sv_requirement));
    require_version(self, sv_version_for_extension(name), number);
}

static void require_version_or_extension(finder *self, sv_need need, uint32_t number) {
    if (*need.extension.names) require_extension(self, need.extension, number);
    require_version(self, need.version, number);
}

static void require_capability(finder *self, const sv_entry_row *capability, const char *choices,
                               uint32_t number) {
    const sv_grammar *grammar = self->module->grammar;
    self->implied.size = 0;
    sv_imply_capabilities(&self->declared, capability, &self->capabilities, &self->implied);
    for (uint32_t at = 0; at < sv_length(&self->implied); at++) {
        const sv_entry_row *entry = &grammar->entries[sv_items(&self->implied)[at]];
        sv_requirement row = {{sv_string(grammar, entry->name), entry->name_length},
                              entry == capability ? choices : "",
                              number};
        sv_append(&self->found->capabilities, &row, sizeof row);
    }
    require_version_or_extension(
        self, sv_need_of(&self->declared, self->declared.capability_kind, capability), number);
}

static void use_entry(finder *self, uint32_t kind, const sv_entry_row *entry, uint32_t number) {
    if (entry == NULL) return;
    uint32_t index = (uint32_t)(entry - self->module->grammar->entries);
    if (self->is_seen[index]) return;
    self->is_seen[index] = true;
    if (kind == self->declared.capability_kind) {
        sv_append(&self->declarations, (uint32_t[]){index, number}, 2 * sizeof(uint32_t));
        return;
    }
    sv_need need = sv_need_of(&self->declared, kind, entry);
    require_version_or_extension(self, need, number);
    if (need.chosen_capability != NULL)
        require_capability(self, need.chosen_capability, need.capability.names, number);
}

static bool use_operands(finder *self, uint32_t number, sv_error *error) {
    const sv_grammar *grammar = self->module->grammar;
    sv_walker walker;
    sv_walk_begin(&walker, self->module, sv_instruction_at(self->module, number), error);
    for (sv_operand operand; sv_walk(&walker, &operand);) {
        uint32_t form = operand.form, kind = operand.kind;
        if (form == SV_FORM_VALUE_ENUM || form == SV_FORM_EXT_OPCODE || form == SV_FORM_SPEC_OPCODE)
            use_entry(self, kind, operand.entry, number);
        for (uint32_t mask = form == SV_FORM_BIT_ENUM ? operand.value : 0; mask != 0;
             mask &= mask - 1)
            use_entry(self, kind, sv_find_value(grammar, kind, mask & (0 - mask)), number);
    }
    return !walker.failed;
}

static bool is_optional_built_in(sv_instruction decoration) {
    bool is_on_id = decoration.opcode == SV_OpDecorate;
    uint32_t at = is_on_id ? SV_OpDecorate_Decoration : SV_OpMemberDecorate_Decoration;
    return (is_on_id || decoration.opcode == SV_OpMemberDecorate) &&
           sv_word(decoration, at) == SV_Decoration_BuiltIn &&
           sv_needs_capability_only_if_used(sv_word(decoration, at + 1));
}

/* Whether any entry point's code uses what a decoration describes. */
static bool is_used(const sv_selection *selection, sv_instruction decoration) {
    uint32_t target = sv_word(decoration, SV_OpDecorate_Target),
             member = sv_word(decoration, SV_OpMemberDecorate_Member);
    if (decoration.opcode == SV_OpDecorate) return sv_usage_of(selection, target) != SV_NONE;
    for (uint32_t at = 0; at < sv_length(&selection->roots); at++) {
        uint32_t node = sv_usage_of(selection, sv_items(&selection->roots)[at]);
        if (node != SV_NONE && sv_usage_node_at(selection->usage, node)->type == target &&
            sv_usage_of_member(selection, node, member) != SV_NONE)
            return true;
    }
    return false;
}

static bool select_all(finder *self, sv_error *error) {
    SV_TRY(sv_selection_init(&self->selection, self->context, error));
    for (uint32_t number = 0; number < self->module->count; number++) {
        sv_instruction entry = sv_instruction_at(self->module, number);
        if (entry.opcode == SV_OpEntryPoint) SV_TRY(sv_select(&self->selection, entry, error));
    }
    return true;
}

static bool find_all(finder *self, sv_error *error) {
    const sv_grammar *grammar = self->module->grammar;
    SV_TRY(sv_declared_read(&self->declared, self->module, error));
    for (uint32_t number = 0; number < self->module->count; number++) {
        sv_instruction instruction = sv_instruction_at(self->module, number);
        use_entry(self, SV_KIND_OP, sv_opcode_entry(grammar, instruction.opcode), number);
        require_version(self, sv_later_form_of(&self->declared, &instruction).version, number);
        if (is_optional_built_in(instruction) && self->built_in_checks < MAX_BUILT_IN_CHECKS) {
            if (self->built_in_checks++ == 0) SV_TRY(select_all(self, error));
            if (!is_used(&self->selection, instruction)) continue;
        }
        SV_TRY(use_operands(self, number, error));
    }
    /* A use is a better cause than a declaration, so the declarations go last. */
    const uint32_t *pairs = sv_items(&self->declarations);
    for (uint32_t at = 0; at < sv_length(&self->declarations); at += 2)
        require_capability(self, &grammar->entries[pairs[at]], "", pairs[at + 1]);
    for (uint32_t at = 0; at < sv_length(&self->declared.extensions); at++)
        require_version(self, sv_version_for_extension(sv_declared_extension(&self->declared, at)),
                        sv_items(&self->declared.extensions)[at]);
    bool failed = self->found->capabilities.failed || self->found->extensions.failed ||
                  self->capabilities.failed || self->implied.failed || self->declarations.failed;
    return !failed || sv_no_memory(error);
}

bool sv_find_requirements(sv_context *context, sv_requirements *found, sv_error *error) {
    *found = (sv_requirements){.version = SV_VERSION_1_0, .version_cause = SV_NONE};
    finder self = {.context = context, .module = sv_context_module(context, error), .found = found};
    SV_TRY(self.module != NULL);
    self.is_seen = calloc((size_t)self.module->grammar->entries_count + 1, sizeof(bool));
    bool ok = self.is_seen != NULL ? find_all(&self, error) : sv_no_memory(error);
    free(self.is_seen);
    sv_declared_free(&self.declared);
    sv_selection_free(&self.selection);
    sv_idmap_free(&self.capabilities);
    sv_buffer_free(&self.implied);
    sv_buffer_free(&self.declarations);
    return ok;
}

void sv_requirements_free(sv_requirements *found) {
    sv_buffer_free(&found->capabilities);
    sv_buffer_free(&found->extensions);
}
