/* That each opcode and enumerant has the capability, the extension or the version that it needs. */
#include "verifier.h"

typedef bool (*reporter)(sv_verifier *self, const char *rule, const char *format, ...);

static uint32_t minor_of(uint32_t version) { return version >> 8 & 0xFF; }

static const char *if_several(const char *names) { return strchr(names, ' ') ? "of one of: " : ""; }

static bool has_version_or_extension(const sv_verifier *self, sv_need need) {
    return need.extension.is_met && need.version <= self->declared.version;
}

/* Only code that uses such a built-in needs its capability, and spirv-val doesn't look for that. */
static bool is_optional_built_in(const sv_verifier *self, uint32_t kind, uint32_t value) {
    return sv_needs_capability_only_if_used(value) &&
           strcmp(sv_string(self->grammar, self->grammar->kinds[kind].name), "BuiltIn") == 0;
}

/* spirv-val takes an opcode's capability, or an imported set, for proof that its extension or its
 * version is there. What it accepts is at most a warning. */
static bool is_taken_on_trust(const sv_verifier *self, uint32_t kind, const sv_entry_row *entry) {
    const sv_detail_row *details = &self->grammar->details[entry - self->grammar->entries];
    return self->grammar->kinds[kind].form == SV_FORM_SET ||
           (kind == SV_KIND_OP && *sv_string(self->grammar, details->capabilities) &&
            entry->value != SV_OpTerminateInvocation);
}

/* Whether the capability that an entry needs has a problem of its own, which tells the cause. */
static bool is_capability_blamed(const sv_verifier *self, sv_need need) {
    const sv_declared *declared = &self->declared;
    return !need.capability.is_met ||
           (need.chosen_capability != NULL &&
            !has_version_or_extension(
                self, sv_need_of(declared, declared->capability_kind, need.chosen_capability)));
}

static uint32_t *met_slot(sv_verifier *self, uint32_t list) {
    return &self->met_capabilities[list % SV_COUNT(self->met_capabilities)];
}

SV_NOINLINE void check_entry(sv_verifier *self, uint32_t kind, const sv_entry_row *entry,
                             uint32_t list) {
    const char *name = sv_string(self->grammar, entry->name);
    sv_need need = sv_need_of(&self->declared, kind, entry);
    if (need.capability.is_met && *need.capability.names) *met_slot(self, list) = list;
    if (!need.capability.is_met && !is_optional_built_in(self, kind, entry->value))
        sv_report(self, "capabilities", "%s needs the capability %s%s", name,
                  if_several(need.capability.names), need.capability.names);
    if (self->declared.version > entry->last_version)
        sv_report(self, "versions", "%s is gone after SPIR-V 1.%u", name,
                  minor_of(entry->last_version));
    if (has_version_or_extension(self, need)) return;
    bool is_trusted = is_taken_on_trust(self, kind, entry);
    if (is_trusted && is_capability_blamed(self, need)) return;
    reporter tell = is_trusted ? sv_warn : sv_report;
    if (need.extension.is_met)
        tell(self, "versions", "%s needs SPIR-V 1.%u", name, minor_of(need.version));
    else
        tell(self, "extensions", "%s needs the extension %s%s", name,
             if_several(need.extension.names), need.extension.names);
}

void sv_check_first_use(sv_verifier *self, uint32_t kind, const sv_entry_row *entry) {
    size_t index = (size_t)(entry - self->grammar->entries);
    uint32_t version = self->declared.version;
    self->is_entry_checked[index] = true;
    uint32_t list = self->grammar->details[index].capabilities;
    bool is_there = entry->version <= version && version <= entry->last_version &&
                    (*sv_string(self->grammar, list) == 0 || *met_slot(self, list) == list);
    if (!is_there) check_entry(self, kind, entry, list);
}

void sv_check_extensions(sv_verifier *self) {
    for (uint32_t at = 0; at < sv_length(&self->declared.extensions); at++) {
        sv_listed_name name = sv_declared_extension(&self->declared, at);
        uint32_t version = sv_version_for_extension(name);
        if (version == SV_VERSION_1_0 || version <= self->declared.version) continue;
        sv_turn_to(self, sv_items(&self->declared.extensions)[at]);
        sv_report(self, "versions", "%.*s needs SPIR-V 1.%u", (int)name.length, name.text,
                  minor_of(version));
    }
}
