/* Rewrites the variables that entry points list, by the rule of sv_belongs_in_interface. */
#include "passes.h"
#include "core/analysis/selection.h"
#include "core/analysis/shapes.h"

typedef struct {
    const sv_module *module;
    sv_selection selection;
    sv_idmap listed_by;
    sv_buffer words;
} lister;

static void list(lister *self, uint32_t id, uint32_t number) {
    if (!sv_belongs_in_interface(self->module, sv_definition(self->module, id)) ||
        sv_idmap_get(&self->listed_by, id) == number + 1)
        return;
    sv_idmap_set(&self->listed_by, id, number + 1);
    sv_push(&self->words, id);
}

static bool list_all(lister *self, sv_draft *draft, sv_context *context, sv_error *error) {
    SV_TRY(sv_selection_init(&self->selection, context, error));
    for (uint32_t number = 0; number < self->module->count; number++) {
        sv_instruction entry = sv_instruction_at(self->module, number);
        if (entry.opcode != SV_OpEntryPoint) continue;
        sv_selection_clear(&self->selection);
        SV_TRY(sv_select(&self->selection, entry, error));
        sv_append(&self->words, entry.bytes, (size_t)sv_interface_start(entry) * 4);
        for (uint32_t at = sv_interface_start(entry); at < entry.count; at++)
            list(self, sv_word(entry, at), number);
        for (uint32_t at = 0; at < sv_length(&self->selection.roots); at++)
            list(self, sv_items(&self->selection.roots)[at], number);
        SV_TRY(sv_draft_rewrite(draft, sv_draft_node_of(draft, number), &self->words, error));
    }
    return !self->listed_by.failed || sv_no_memory(error);
}

bool sv_draft_list_interfaces(sv_draft *draft, sv_error *error) {
    sv_snapshot original;
    bool ok = sv_draft_snapshot(draft, &original, error);
    lister self = {.module = original.module};
    ok = ok && list_all(&self, draft, &original.context, error);
    sv_selection_free(&self.selection);
    sv_snapshot_free(&original);
    sv_idmap_free(&self.listed_by);
    sv_buffer_free(&self.words);
    return ok;
}
