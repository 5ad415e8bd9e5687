#include "selection.h"

#include "shapes.h"

static bool begin(sv_selection *self, const sv_usage *usage, sv_error *error) {
    *self = (sv_selection){.usage = usage, .round = 1};
    SV_TRY(usage != NULL);
    size_t count = (size_t)SV_ROW_COUNT(sv_usage_node, &usage->nodes) +
                   SV_ROW_COUNT(sv_usage_function, &usage->functions);
    self->marks = sv_zeroed(count + 1, sizeof *self->marks);
    return self->marks != NULL || sv_no_memory(error);
}

bool sv_selection_init(sv_selection *selection, sv_context *context, sv_error *error) {
    return begin(selection, sv_context_get(context, SV_ANALYSIS_USAGE, error), error);
}

void sv_selection_free(sv_selection *selection) {
    free(selection->marks);
    sv_buffer_free(&selection->roots);
}

void sv_selection_clear(sv_selection *selection) {
    selection->round++;
    selection->roots.size = 0;
}

/* To use a member is to use the structs around it. */
static void mark_node(sv_selection *self, uint32_t index, uint32_t how) {
    while (index != SV_NONE) {
        sv_selection_mark *mark = &self->marks[index];
        if (mark->round == self->round) {
            mark->how |= how;
            return;
        }
        *mark = (sv_selection_mark){self->round, how};
        const sv_usage_node *node = sv_usage_node_at(self->usage, index);
        if (node->parent == SV_NONE) sv_push(&self->roots, node->id);
        index = node->parent;
        how = 0;
    }
}

/* A graph reads its inputs, which its interface lists first, and writes the rest. */
static bool select_graph(sv_selection *self, sv_instruction entry, sv_error *error) {
    const sv_module *module = self->usage->module;
    uint32_t graph_type = sv_value_type(module, sv_word(entry, SV_OpGraphEntryPointARM_Graph));
    uint32_t inputs = sv_word(sv_definition(module, graph_type), SV_OpTypeGraphARM_NumInputs);
    for (uint32_t first = sv_interface_start(entry), at = first; at < entry.count; at++)
        if (sv_is_variable(sv_definition(module, sv_word(entry, at)).opcode))
            mark_node(self, sv_idmap_get(&self->usage->node_of, sv_word(entry, at)) - 1,
                      SV_USE_WHOLE | (at - first < inputs ? SV_USE_READS : SV_USE_WRITES));
    return !self->roots.failed || sv_no_memory(error);
}

static bool select_function(sv_selection *self, uint32_t id, sv_error *error) {
    const sv_usage *usage = self->usage;
    const sv_node_use *uses = SV_ROWS(sv_node_use, &usage->uses);
    sv_selection_mark *marks = self->marks + SV_ROW_COUNT(sv_usage_node, &usage->nodes);
    sv_buffer pending = {0};
    for (uint32_t index = sv_idmap_get(&usage->function_of, id) - 1; index != SV_NONE;
         index = pending.size > 0 ? sv_pop(&pending) : SV_NONE) {
        if (marks[index].round == self->round) continue;
        marks[index].round = self->round;
        sv_usage_function function = SV_ROWS(sv_usage_function, &usage->functions)[index];
        for (uint32_t at = function.first_use; at < function.first_use + function.use_count; at++)
            mark_node(self, uses[at].node, uses[at].how);
        for (uint32_t at = 0; at < function.callee_count; at++)
            sv_push(&pending, sv_items(&usage->callees)[function.first_callee + at]);
    }
    bool failed = pending.failed || self->roots.failed;
    sv_buffer_free(&pending);
    return !failed || sv_no_memory(error);
}

bool sv_select(sv_selection *selection, sv_instruction entry, sv_error *error) {
    return entry.opcode == SV_OpEntryPoint
               ? select_function(selection, sv_word(entry, SV_OpEntryPoint_EntryPoint), error)
               : select_graph(selection, entry, error);
}

bool sv_selection_of_function(sv_selection *selection, sv_context *context, uint32_t id,
                              sv_error *error) {
    const sv_usage *usage = sv_context_get(context, SV_ANALYSIS_USAGE, error);
    if (usage != NULL && sv_idmap_get(&usage->function_of, id) == 0)
        usage = sv_context_get(context, SV_ANALYSIS_LIBRARY_USAGE, error);
    return begin(selection, usage, error) && select_function(selection, id, error);
}

static uint32_t if_selected(const sv_selection *self, uint32_t node) {
    return node != SV_NONE && self->marks[node].round == self->round ? node : SV_NONE;
}

uint32_t sv_usage_of(const sv_selection *selection, uint32_t id) {
    return if_selected(selection, sv_idmap_get(&selection->usage->node_of, id) - 1);
}

uint32_t sv_usage_of_member(const sv_selection *selection, uint32_t node, uint32_t member) {
    if (node == SV_NONE || selection->marks[node].how & SV_USE_WHOLE) return node;
    const sv_usage_node *parent = sv_usage_node_at(selection->usage, node);
    return member < parent->member_count ? if_selected(selection, parent->first_member + member)
                                         : SV_NONE;
}

uint32_t sv_usage_bits(const sv_selection *selection, uint32_t node) {
    return node == SV_NONE ? 0 : selection->marks[node].how;
}
