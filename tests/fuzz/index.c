/* Uses, annotations, types, control flow, resources, fingerprints and the editor's draft. */
#include "harness.h"

#include "core/analysis/dominators.h"
#include "core/analysis/selection.h"
#include "core/diff/structure_hash.h"
#include "core/passes/passes.h"
#include "core/reflect/resources.h"

static bool has_word(sv_instruction instruction, uint32_t word) {
    for (uint32_t at = 1; at < instruction.count; at++)
        if (sv_word(instruction, at) == word) return true;
    return false;
}

static void check_uses(const sv_module *module) {
    sv_error error;
    sv_uses index = {0};
    sv_buffer users = {0};
    bool indexed = sv_uses_update(&index, module, &error);
    for (uint32_t number = 0; indexed && number < module->count; number++) {
        uint32_t id = result_of(module, number);
        if (sv_definition_number(module, id) != number) continue;
        sv_find_users(&index, module, id, &users);
        while (users.size > 0) CHECK(has_word(sv_instruction_at(module, sv_pop(&users)), id));
    }
    sv_buffer_free(&users);
    sv_uses_free(&index);
}

static void check_type(const sv_types *types, uint32_t index) {
    const sv_type_row *type = sv_type_at(types, index);
    bool is_pointer = type->instruction.opcode == SV_OpTypePointer;
    CHECK(type->depth <= SV_MAX_TYPE_DEPTH && type->inner <= index);
    CHECK(is_pointer ? type->element < sv_type_count(types)
                     : type->element == SV_NONE || type->element < index);
    for (uint32_t at = 0; at < type->member_count; at++) {
        const sv_member_row *member = sv_member_at(types, type, at);
        CHECK(member->type < index && sv_type_at(types, member->type)->depth < type->depth);
        uint64_t size = sv_size_of(types, sv_type_at(types, member->type), &member->decorations);
        CHECK(type->instruction.opcode != SV_OpTypeStruct ||
              sv_sum(member->offset, size) <= type->size);
    }
}

static void check_types(const sv_module *module, const sv_annotations *annotations) {
    sv_error error;
    sv_constants constants = {.module = module, .annotations = annotations};
    sv_specialization three = {0, true, false, true, 3, 3, "3"};
    sv_append(&constants.specializations, &three, sizeof three);
    sv_types types = {.module = module, .annotations = annotations, .constants = &constants};
    for (uint32_t number = 0; number < module->count; number++) {
        uint32_t id = result_of(module, number), index;
        if (sv_evaluate(&constants, id, id, &index, &error))
            CHECK(sv_value_at(&constants, index)->number < module->count);
        if (sv_find_type(&types, id, id, &index, &error))
            CHECK(index < sv_type_count(&types) && sv_type_at(&types, index)->id == id);
    }
    for (uint32_t index = 0; index < sv_type_count(&types); index++) check_type(&types, index);
    sv_types_free(&types);
    sv_constants_free(&constants);
}

static void check_annotations(const sv_module *module) {
    sv_error error;
    sv_annotations annotations = {0};
    sv_buffer resources = {0};
    if (sv_annotations_build(&annotations, module, &error)) {
        (void)sv_find_resources(module, &annotations, &resources, &error);
        check_types(module, &annotations);
        sv_annotation annotation;
        for (uint32_t number = 0; number < module->count; number++)
            for (sv_annotation_cursor cursor =
                     sv_annotations_of(&annotations, module, result_of(module, number));
                 sv_next_annotation(&cursor, &annotation);)
                CHECK(annotation.number < module->count);
    }
    sv_buffer_free(&resources);
    sv_annotations_free(&annotations);
}

static void check_blocks(sv_context *context, uint32_t first) {
    sv_error error;
    (void)sv_context_blocks(context, first, &error);
    const sv_functions *functions = sv_context_functions(context, &error);
    const sv_blocks *function = functions ? sv_function_at(functions, first) : NULL;
    if (function == NULL) return;
    uint32_t count = function->count, *dominators = calloc((size_t)count * 2 + 1, 4);
    CHECK(dominators != NULL);
    bool ok = sv_blocks_analyse(function, dominators, dominators + count, &error);
    for (uint32_t block = 0; ok && block < count; block++) {
        uint32_t steps = 0; /* the dominators form a tree */
        for (uint32_t at = block; at != SV_NONE; at = dominators[at])
            CHECK(at < count && steps++ < count);
    }
    free(dominators);
}

static void check_selection(sv_selection *selection, bool is_made) {
    for (uint32_t at = 0; is_made && at < sv_length(&selection->roots); at++) {
        uint32_t root = sv_usage_of(selection, sv_items(&selection->roots)[at]);
        (void)sv_usage_of_member(selection, root, at);
    }
    sv_selection_free(selection);
}

static void check_functions(const sv_module *module) {
    sv_error error;
    sv_context context = {.plain = unmapped(module)};
    sv_buffer callees = {0};
    uint32_t last = 0;
    for (uint32_t number = 0; number < module->count; number++) {
        if (sv_instruction_at(module, number).opcode != SV_OpFunction) continue;
        last = result_of(module, number);
        check_blocks(&context, number);
        (void)sv_find_callees(module, number, &callees, &error);
    }
    sv_buffer_free(&callees);
    sv_selection selection;
    bool ok = sv_selection_init(&selection, &context, &error);
    for (uint32_t number = 0; ok && number < module->count; number++)
        if (sv_is_entry_point(sv_instruction_at(module, number).opcode))
            ok = sv_select(&selection, sv_instruction_at(module, number), &error);
    check_selection(&selection, ok);
    check_selection(&selection, sv_selection_of_function(&selection, &context, last, &error));
    sv_context_free(&context);
}

static void check_fingerprints(const sv_module *module) {
    sv_error error;
    sv_idmap keys = {0};
    uint64_t *hashes = malloc((size_t)module->count * 8 + 1);
    CHECK(hashes != NULL);
    if (sv_structural_keys(module, &keys, &error))
        (void)sv_structure_hashes(module, &keys, 0, hashes, &error);
    free(hashes);
    sv_idmap_free(&keys);
}

/* Copies one instruction to a place before another. */
static bool edit(sv_draft *draft, const sv_module *module) {
    sv_error error;
    sv_instruction copied = sv_instruction_at(module, chosen_number(module, 0));
    uint32_t node = sv_draft_add_node(draft, chosen_number(module, 1));
    if (node == SV_NONE || !sv_draft_set(draft, node, copied.bytes, copied.count, &error))
        return false;
    sv_buffer pairs = {0};
    if (sv_draft_uses(draft, sv_word(copied, 1), SV_SECTION_FUNCTIONS, &pairs, &error))
        (void)sv_draft_unknown_use(draft, sv_word(copied, 1));
    sv_buffer_free(&pairs);
    return true;
}

static void check_draft(const sv_module *module) {
    sv_error error;
    sv_draft draft;
    sv_buffer old_ids = {0};
    bool ok = sv_draft_init(&draft, module, &error);
    if (ok) check_build(&draft, module->bytes, module->size);
    if (ok && module->count > 0 && edit(&draft, module)) {
        check_build(&draft, NULL, 0);
        (void)sv_draft_strip_debug(&draft, &error);
        (void)sv_draft_renumber(&draft, &old_ids, &error);
        check_build(&draft, NULL, 0);
    }
    sv_buffer_free(&old_ids);
    sv_draft_free(&draft);
}

void fuzz(const uint8_t *data, size_t size) {
    sv_module module;
    if (map_input(&module, data, size)) {
        check_uses(&module);
        check_annotations(&module);
        check_functions(&module);
        check_fingerprints(&module);
        check_draft(&module);
    }
    sv_module_free(&module);
}
