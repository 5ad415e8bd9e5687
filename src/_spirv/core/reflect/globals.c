/* Bindings, push constants and the other variables that a shader shares. */
#include "builder.h"

static bool count_descriptors(sv_reflection_builder *self, sv_global *binding) {
    binding->descriptor_count = 1;
    for (const sv_type_row *type = sv_type_at(self->types, binding->layout.type);
         sv_is_array(type->instruction.opcode); type = sv_type_at(self->types, type->element)) {
        if (!type->has_count) {
            binding->descriptor_count = SV_ABSENT;
            return true;
        }
        binding->descriptor_count = sv_product(binding->descriptor_count, type->count);
    }
    return sv_check_size(self, binding->descriptor_count, binding->variable->id);
}

static void describe_binding(const sv_type_row *block, uint32_t accesses, sv_global *binding) {
    bool is_writable = sv_is_writable_descriptor(binding->variable->descriptor_type);
    uint32_t promised = binding->variable->decorations.present;
    if (is_writable) promised |= block->on_every_member;
    binding->layout.size = block->instruction.opcode == SV_OpTypeStruct ? block->size : 0;
    binding->type_name = binding->variable->type_name;
    binding->read_only = !is_writable || promised >> SV_HAS_NonWritable & 1;
    binding->write_only = promised >> SV_HAS_NonReadable & 1;
    binding->reads = accesses & SV_USE_READS;
    binding->writes = is_writable && accesses & SV_USE_WRITES;
}

/* A variable whose data's type is missing or unknown has no members. */
static bool promise_members(sv_reflection_builder *self, uint32_t block, uint32_t usage,
                            sv_global *global) {
    const sv_resource *variable = global->variable;
    uint32_t opcode = sv_type_at(self->types, block)->instruction.opcode;
    bool is_buffer = sv_is_buffer_descriptor(variable->descriptor_type);
    if (opcode == SV_OpTypeStruct)
        return sv_promise_members(self, block, 0, usage, &global->layout.members);
    bool needs_struct = is_buffer || global->kind == SV_PUSH_CONSTANT;
    return !needs_struct || variable->type == 0 || opcode == SV_OpNop ||
           sv_blame_definition(self, variable->id, "a buffer must be a struct");
}

/* Fills a row that has its kind and its variable. */
static bool describe(sv_reflection_builder *self, sv_global *global) {
    const sv_resource *variable = global->variable;
    SV_TRY(sv_expanded_type(self, variable, &global->layout.type));
    const sv_type_row *type = sv_type_at(self->types, global->layout.type);
    const sv_type_row *block = sv_type_at(self->types, type->inner);
    uint32_t usage = sv_usage_of(&self->usage, variable->id);
    global->used = usage != SV_NONE;
    global->type_name = block->decorations.name;
    global->layout.stride = SV_ABSENT;
    if (global->kind == SV_BINDING) {
        describe_binding(block, sv_usage_bits(&self->usage, usage), global);
    } else if (global->kind == SV_PUSH_CONSTANT) {
        sv_push_range range = sv_push_range_of(self->types, block);
        global->push_offset = range.offset;
        global->layout.size = range.size;
    } else if (variable->type != 0) {
        global->layout.size = sv_size_of(self->types, type, &SV_NO_DECORATIONS);
    }
    SV_TRY(sv_check_size(self, global->layout.size, variable->id));
    SV_TRY(promise_members(self, type->inner, usage, global));
    if (global->kind == SV_BINDING) SV_TRY(count_descriptors(self, global));
    return sv_fill_members(self);
}

/* What decides a variable's place. Bindings go by set, binding and id, the rest by module order. */
typedef struct {
    uint64_t slot, tie;
    const sv_resource *variable;
    sv_global_kind kind;
} choice;

static int compare_choices(const void *left, const void *right) {
    const choice *a = left, *b = right;
    if (a->slot != b->slot) return a->slot < b->slot ? -1 : 1;
    return (a->tie > b->tie) - (a->tie < b->tie);
}

static void choose(const sv_reflection_builder *self, const sv_resource *variable,
                   sv_buffer *chosen) {
    choice row = {UINT64_MAX, sv_idmap_get(&self->resource_of, variable->id), variable, SV_BINDING};
    if (variable->descriptor_type != SV_NONE) {
        uint64_t set = sv_decoration_or(&variable->decorations, SV_HAS_DescriptorSet, 0);
        row.slot = set << 32 | sv_decoration_or(&variable->decorations, SV_HAS_Binding, SV_NONE);
        row.tie = variable->id;
    } else if (variable->storage_class == SV_StorageClass_PushConstant) {
        row.kind = SV_PUSH_CONSTANT;
    } else if (sv_is_other_variable(variable)) {
        row.kind = SV_OTHER_VARIABLE;
    } else {
        return;
    }
    sv_append(chosen, &row, sizeof row);
}

static bool add_chosen(sv_reflection_builder *self, const sv_buffer *chosen, sv_range *globals) {
    if (chosen->failed) return sv_no_memory(self->error);
    uint32_t count = SV_ROW_COUNT(choice, chosen);
    if (count > 1) qsort(chosen->data, count, sizeof(choice), compare_choices);
    SV_TRY(sv_add_range(self, count, sizeof(sv_global), globals));
    for (uint32_t at = 0; at < count; at++) {
        const choice *row = &SV_ROWS(choice, chosen)[at];
        sv_global global = {.kind = row->kind, .variable = row->variable};
        SV_TRY(describe(self, &global));
        SV_RANGE(sv_global, self->reflection, *globals)[at] = global;
    }
    return true;
}

bool sv_add_globals(sv_reflection_builder *self, bool used_only, sv_range *globals) {
    const sv_buffer *resources = &self->reflection->resources, *roots = &self->usage.roots;
    sv_buffer chosen = {0};
    if (used_only) {
        for (uint32_t at = 0; at < sv_length(roots); at++) {
            const sv_resource *variable = sv_resource_with_id(self, sv_items(roots)[at]);
            if (variable != NULL) choose(self, variable, &chosen);
        }
    } else {
        for (uint32_t at = 0; at < sv_resource_count(resources); at++)
            choose(self, sv_resource_at(resources, at), &chosen);
    }
    bool ok = add_chosen(self, &chosen, globals);
    sv_buffer_free(&chosen);
    /* Other entry points use other members of the same pointees. */
    sv_idmap_free(&self->pointee_of);
    return ok;
}
