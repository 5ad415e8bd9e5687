/* That each opcode and enumerant has the capability, the extension or the version that it needs. */
#include "verifier.h"

/* The grammar's lists of names are separated by spaces. This steps to the next name. */
static bool next_name(const char **name, size_t *length) {
    *name += *length;
    *name += **name == ' ';
    for (*length = 0; (*name)[*length] > ' ';) ++*length;
    return *length > 0;
}

static const sv_detail_row *details_of(const sv_verifier *self, const sv_entry_row *entry) {
    return &self->grammar->details[entry - self->grammar->entries];
}

/* SV_NONE for a name that the grammar lacks. */
static uint32_t capability_entry(const sv_verifier *self, const char *name, size_t length) {
    const sv_name_row *row = sv_find_name(self->grammar, self->capability_kind, name, length);
    return row ? row->entry : SV_NONE;
}

/* Declaring a capability declares those that it implies. */
static void declare(sv_verifier *self, const sv_entry_row *capability) {
    uint32_t pending[64] = {(uint32_t)(capability - self->grammar->entries)}, count = 1;
    while (count > 0) {
        uint32_t index = pending[--count];
        if (index == SV_NONE || self->entry_states[index] & SV_ENTRY_DECLARED) continue;
        self->entry_states[index] |= SV_ENTRY_DECLARED;
        const char *name = sv_string(self->grammar, self->grammar->details[index].capabilities);
        for (size_t length = 0; count < SV_COUNT(pending) && next_name(&name, &length);)
            pending[count++] = capability_entry(self, name, length);
    }
}

void sv_read_capabilities(sv_verifier *self) {
    const sv_entry_row *declaration = sv_opcode_entry(self->grammar, SV_OpCapability);
    if (declaration == NULL || declaration->operand_count == 0) return;
    self->capability_kind = self->grammar->operands[declaration->operands].kind;
    for (uint32_t number = 0; number < self->module->count; number++) {
        sv_instruction own = sv_instruction_at(self->module, number);
        if (own.opcode == SV_OpFunction) break;
        if (own.opcode == SV_OpExtension || own.opcode == SV_OpConditionalExtensionINTEL)
            sv_push(&self->extensions, number);
        if (own.opcode != SV_OpCapability && own.opcode != SV_OpConditionalCapabilityINTEL)
            continue;
        const sv_entry_row *capability =
            sv_find_value(self->grammar, self->capability_kind, sv_word(own, own.count - 1));
        if (capability != NULL) declare(self, capability);
        else self->has_unknown_capability = true;
    }
}

bool sv_has_capability(const sv_verifier *self, uint32_t capability) {
    const sv_entry_row *entry = sv_find_value(self->grammar, self->capability_kind, capability);
    return entry != NULL && self->entry_states[entry - self->grammar->entries] & SV_ENTRY_DECLARED;
}

bool sv_has_extension(const sv_verifier *self, const char *name, size_t length) {
    for (uint32_t at = 0; at < sv_length(&self->extensions); at++) {
        sv_instruction own = sv_instruction_at(self->module, sv_items(&self->extensions)[at]);
        size_t own_length = 0;
        uint32_t word = own.opcode == SV_OpExtension ? SV_OpExtension_Name
                                                     : SV_OpConditionalExtensionINTEL_Name;
        const char *text = sv_string_at(own, word, &own_length);
        if (text != NULL && own_length == length && memcmp(text, name, length) == 0) return true;
    }
    return false;
}

static bool has_any_capability(const sv_verifier *self, const char *name) {
    for (size_t length = 0; next_name(&name, &length);) {
        uint32_t index = capability_entry(self, name, length);
        if (index == SV_NONE || self->entry_states[index] & SV_ENTRY_DECLARED) return true;
    }
    return self->has_unknown_capability;
}

static bool has_any_extension(const sv_verifier *self, const char *name) {
    for (size_t length = 0; next_name(&name, &length);)
        if (sv_has_extension(self, name, length)) return true;
    return false;
}

/* Where the grammar names a capability that the specifications don't always ask for. */
static bool is_excused(const sv_verifier *self, uint32_t kind, const sv_entry_row *entry) {
    const char *kind_name = sv_string(self->grammar, self->grammar->kinds[kind].name);
    if (strcmp(kind_name, "BuiltIn") == 0) return sv_needs_capability_only_if_used(entry->value);
    if (strcmp(kind_name, "GroupOperation") == 0 || kind == SV_KIND_OP)
        return sv_has_extension(self, "SPV_AMD_shader_ballot", strlen("SPV_AMD_shader_ballot")) &&
               (kind != SV_KIND_OP || strstr(sv_string(self->grammar, entry->name), "AMD"));
    return strcmp(kind_name, "FPRoundingMode") == 0 ||
           self->grammar->kinds[kind].form == SV_FORM_SET;
}

static void check_entry(sv_verifier *self, uint32_t kind, const sv_entry_row *entry) {
    const char *name = sv_string(self->grammar, entry->name);
    const char *capabilities = sv_string(self->grammar, details_of(self, entry)->capabilities);
    const char *extensions = sv_string(self->grammar, details_of(self, entry)->extensions);
    if (*capabilities && kind != self->capability_kind && !has_any_capability(self, capabilities) &&
        !is_excused(self, kind, entry))
        sv_report(self, "capabilities", "%s needs the capability %s%s", name,
                  strchr(capabilities, ' ') ? "of one of: " : "", capabilities);
    if (self->grammar->kinds[kind].form == SV_FORM_SET) return;
    if (self->version > entry->last_version)
        sv_report(self, "versions", "%s is gone after SPIR-V 1.%u", name,
                  entry->last_version >> 8 & 0xFF);
    /* An opcode's capability brings the extension or the version with it. */
    bool is_brought =
        kind == SV_KIND_OP && *capabilities && entry->value != SV_OpTerminateInvocation;
    if (entry->version <= self->version || is_brought || has_any_extension(self, extensions))
        return;
    if (*extensions)
        sv_report(self, "extensions", "%s needs the extension %s%s", name,
                  strchr(extensions, ' ') ? "of one of: " : "", extensions);
    else if (entry->version != SV_NONE)
        sv_report(self, "versions", "%s needs SPIR-V 1.%u", name, entry->version >> 8 & 0xFF);
}

void sv_check_first_use(sv_verifier *self, uint32_t kind, const sv_entry_row *entry) {
    self->entry_states[entry - self->grammar->entries] |= SV_ENTRY_CHECKED;
    bool is_always_there = entry->version <= self->version &&
                           self->version <= entry->last_version &&
                           *sv_string(self->grammar, details_of(self, entry)->capabilities) == 0;
    if (!is_always_there) check_entry(self, kind, entry);
}
