/* The passes, the reducer's steps, and the edits that mend what refers to their subject. */
#include "harness.h"

#include "core/edit/edits.h"
#include "core/passes/passes.h"
#include "core/verify/verify.h"

typedef enum {
    UNUSED,
    DECLARATIONS,
    OUTPUT,
    STORES,
    FOLD,
    SORT,
    INTERFACES,
    REFLECTION,
    REMOVE,
    REPLACE,
    SPLIT,
    REDUCE
} change;

static bool reduce(sv_draft *draft, const sv_module *module, sv_reduction how, sv_error *error) {
    sv_context context = {.plain = unmapped(module)};
    uint8_t *chosen = calloc(module->count, 1);
    CHECK(chosen != NULL);
    for (uint32_t at = chosen_number(module, 0); at <= chosen_number(module, 1); at++)
        chosen[at] = 1;
    bool ok = sv_require_sound(&context, error) &&
              sv_draft_reduce(draft, how, chosen, module->count, error);
    free(chosen);
    sv_context_free(&context);
    return ok;
}

static bool apply(sv_draft *draft, const sv_module *module, change kind, sv_buffer *nodes,
                  sv_error *error) {
    uint32_t node = chosen_number(module, 0), id = result_of(module, node);
    switch (kind) {
    case UNUSED:
    case DECLARATIONS: return sv_draft_remove_unused(draft, kind == DECLARATIONS, error);
    case OUTPUT: return id != 0 && sv_draft_remove_output(draft, id, error);
    case STORES: return sv_draft_remove_stores(draft, id, (uint32_t[]){node % 2}, 1, error);
    case FOLD: return sv_draft_fold_constants(draft, node % 2, error);
    case SORT: return sv_draft_sort(draft, error);
    case INTERFACES: return sv_draft_list_interfaces(draft, error);
    case REFLECTION: return sv_draft_strip_reflection(draft, error);
    case REMOVE: return sv_remove(draft, node, nodes, error);
    case REPLACE:
        return id != 0 && sv_replace_uses(draft, id, result_of(module, chosen_number(module, 1)),
                                          nodes, error);
    case SPLIT: return sv_split_block(draft, node, &id, error);
    default: return reduce(draft, module, (sv_reduction)(kind - REDUCE), error);
    }
}

void fuzz(const uint8_t *data, size_t size) {
    sv_module module;
    bool is_mapped = map_input(&module, data, size) && module.count > 0;
    for (change kind = 0; is_mapped && kind < REDUCE + SV_REDUCTIONS; kind++) {
        sv_error error;
        sv_draft draft;
        sv_buffer nodes = {0};
        if (sv_draft_init(&draft, &module, &error) && apply(&draft, &module, kind, &nodes, &error))
            check_build(&draft, NULL, 0);
        sv_buffer_free(&nodes);
        sv_draft_free(&draft);
    }
    sv_module_free(&module);
}
