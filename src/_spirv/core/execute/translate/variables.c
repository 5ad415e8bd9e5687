/* Gives variables their memory, and copies inputs and outputs from and to the host's rows. */
#include "translator.h"

/* A variable with more scalars stays in memory, which needn't be written whole to start it. */
#define MAX_REGISTER_SCALARS 64u

static uint32_t add_region(sv_translator *self, sv_region region) {
    sv_append(&self->program->regions, &region, sizeof region);
    return self->program->regions.failed ? 0 : SV_ROW_COUNT(sv_region, &self->program->regions) - 1;
}

const sv_slot *sv_slot_of(const sv_translator *self, uint32_t id) {
    uint32_t index = sv_idmap_get(&self->slot_of, id);
    return index == 0 ? NULL : &self->recipe->slots[index - 1];
}

const sv_region *sv_known_region(const sv_translator *self, uint32_t index) {
    const sv_register *holder = sv_register_at(self, index);
    const sv_buffer *regions = &self->program->regions;
    if (!holder->is_constant) return NULL;
    return SV_ROWS(sv_region, regions) +
           (holder->value < SV_ROW_COUNT(sv_region, regions) ? holder->value : 0);
}

/* The registers that hold a slot's first region, and how many it has. */
typedef struct {
    uint32_t region, count;
} binding;

static binding binding_of(sv_translator *self, const sv_slot *slot) {
    uint32_t results[2];
    sv_emit(self, (sv_step){.kind = SV_STEP_BINDING, .variable = slot->id}, results, 2, NULL, 0);
    if (results[0] != SV_ZERO) sv_register_at(self, results[0])->slot = slot;
    return (binding){results[0], results[1]};
}

/* A finding follows this type from the variable to the element that it is about. */
static void note_type(sv_translator *self, uint32_t id, uint32_t type_id) {
    uint32_t type = sv_type_index(self, type_id);
    if (sv_goes_on(self)) sv_idmap_set(&self->program->variable_types, id, type + 1);
}

static sv_scalars pointer_to(sv_translator *self, uint32_t id, uint32_t region) {
    sv_scalars pointer = sv_single(self, (sv_scalar){SV_ZERO, region});
    pointer.variable = id;
    return pointer;
}

/* A region at the end of the memory whose size is `*used`. */
static uint32_t reserve(sv_translator *self, sv_region_kind kind, uint32_t *used, uint32_t id,
                        uint32_t type_id) {
    uint32_t type = sv_type_index(self, type_id);
    if (!sv_goes_on(self) || (kind != SV_REGION_REGISTERS && !sv_require_type(self, type)))
        return 0;
    uint64_t size = sv_size_of(&self->program->types, sv_row(self, type), &SV_NO_DECORATIONS);
    if (size < 8 && kind == SV_REGION_REGISTERS) size = 8; /* room for a handle */
    if (size > SV_MAX_REGION_SIZE - 8 - *used)
        return sv_refuse(self, sv_say("variables are limited to 2 GiB in all"));
    sv_region region = {.kind = kind, .variable = id, .size = (uint32_t)size, .start = *used};
    note_type(self, id, type_id);
    *used += ((uint32_t)size + 7) / 8 * 8;
    return add_region(self, region);
}

sv_scalars sv_new_private(sv_translator *self, uint32_t id, uint32_t type_id) {
    bool needs_memory = sv_idmap_get(self->in_memory, id) || sv_idmap_get(self->in_memory, 0) ||
                        sv_scalar_count(self, sv_type_index(self, type_id)) > MAX_REGISTER_SCALARS;
    if (sv_is_descriptor_type(sv_definition(self->module, type_id).opcode)) needs_memory = false;
    uint32_t region =
        needs_memory ? reserve(self, SV_REGION_PRIVATE, &self->program->private_size, id, type_id)
                     : reserve(self, SV_REGION_REGISTERS, &self->cell_space, id, type_id);
    return pointer_to(self, id, sv_word_constant(self, region));
}

static void make_undefined(sv_translator *self, sv_scalars pointer, uint32_t type_id) {
    sv_scalar start = sv_scalar_at(self, pointer, 0);
    if (!sv_goes_on(self)) return;
    if (sv_known_region(self, start.high)->kind != SV_REGION_REGISTERS) {
        uint32_t region = sv_register_at(self, start.high)->value;
        sv_emit(self, (sv_step){.kind = SV_STEP_FORGET, .forget.region = region}, NULL, 0, NULL, 0);
        return;
    }
    sv_scalar undefined = sv_undefined(self, SV_CAUSE_UNWRITTEN, pointer.variable, true);
    for (uint32_t at = 0, count = sv_find_leaves(self, type_id, pointer); at < count; at++) {
        sv_span span = sv_leaf_at(self, at).span;
        sv_store_scalar(self, start, span, pointer.variable,
                        span.size > 4 ? undefined : sv_narrow(undefined.low));
    }
}

/* Only IEEE floats are interpolated. */
static bool is_smooth(sv_translator *self, uint32_t id, sv_leaf leaf) {
    if (self->recipe->stage != SV_ExecutionModel_Fragment ||
        sv_mode_width(sv_scalar_format(self->module, sv_row(self, leaf.type)->id)) == 0)
        return false;
    uint32_t present = sv_decorations_of(self, id).present | leaf.decorations;
    return !(present & (1u << SV_HAS_Flat | 1u << SV_HAS_PerVertexKHR));
}

/* A slot without rows has one value for all invocations. */
static sv_scalar read_scalar(sv_translator *self, const sv_slot *slot, sv_leaf leaf,
                             uint32_t offset) {
    sv_span span = {offset, leaf.span.size};
    uint32_t region = binding_of(self, slot).region, results[2] = {SV_ZERO, SV_ZERO};
    if (!slot->has_rows) return sv_load_scalar(self, (sv_scalar){SV_ZERO, region}, span, slot->id);
    sv_emit(self,
            (sv_step){.kind = SV_STEP_INPUT,
                      .variable = slot->id,
                      .input = {span, is_smooth(self, slot->id, leaf)}},
            results, span.size > 4 ? 2 : 1, &region, 1);
    return (sv_scalar){results[0], results[1]};
}

bool sv_read_row(sv_translator *self, uint32_t id, uint32_t type_id, sv_scalars *value) {
    const sv_slot *slot = sv_slot_of(self, id);
    if (slot == NULL) return false;
    if (self->recipe->is_drawn) {
        *value = sv_read_varying(self, id, type_id, binding_of(self, slot).region);
        return true;
    }
    uint32_t count = sv_find_leaves(self, type_id, (sv_scalars){0}), first = sv_begin_value(self);
    for (uint32_t at = 0, offset = 0; at < count; offset += sv_leaf_at(self, at++).span.size)
        sv_add_scalar(self, read_scalar(self, slot, sv_leaf_at(self, at), offset));
    *value = sv_end_value(self, first);
    return true;
}

void sv_write_row(sv_translator *self, uint32_t id, uint32_t type_id, sv_scalars value) {
    const sv_slot *slot = sv_slot_of(self, id);
    if (slot == NULL || !slot->is_written) return;
    uint32_t region = binding_of(self, slot).region;
    uint32_t count = sv_find_leaves(self, type_id, (sv_scalars){0});
    for (uint32_t at = 0, offset = 0; at < count; offset += sv_leaf_at(self, at++).span.size) {
        sv_scalar scalar = sv_scalar_at(self, value, at);
        sv_step step = {.kind = SV_STEP_OUTPUT,
                        .variable = id,
                        .access = {offset, sv_leaf_at(self, at).span.size}};
        if (!sv_blend_scalar(self, step, region, sv_type_index(self, type_id), value, at))
            sv_emit(self, step, NULL, 0, (const uint32_t[]){region, scalar.low, scalar.high}, 3);
    }
}

static uint32_t built_in_component(sv_translator *self, uint32_t built_in, uint32_t at) {
    if (self->recipe->is_drawn && sv_is_drawn_built_in(built_in))
        return sv_built_in(self, built_in, at);
    switch (built_in) {
    case SV_BuiltIn_WorkgroupSize:
        return sv_word_constant(self, self->recipe->workgroup_size[at % 3]);
    case SV_BuiltIn_SubgroupSize: return sv_word_constant(self, self->recipe->subgroup_size);
    case SV_BuiltIn_NumSubgroups:
        return sv_word_constant(self,
                                (self->program->group_size - 1) / self->recipe->subgroup_size + 1);
    case SV_BuiltIn_FragSizeEXT:
    case SV_BuiltIn_FragInvocationCountEXT: return sv_word_constant(self, 1);
    case SV_BuiltIn_FullyCoveredEXT:
    case SV_BuiltIn_FrontFacing:
    case SV_BuiltIn_SampleMask: return sv_word_constant(self, at == 0);
    case SV_BuiltIn_PointCoord:
    case SV_BuiltIn_SamplePosition: return sv_real(self, SV_FLOAT32, 0.5).low;
    case SV_BuiltIn_InstanceIndex:
    case SV_BuiltIn_InstanceId:
    case SV_BuiltIn_BaseVertex:
    case SV_BuiltIn_BaseInstance:
    case SV_BuiltIn_DrawIndex:
    case SV_BuiltIn_DeviceIndex:
    case SV_BuiltIn_ViewIndex:
    case SV_BuiltIn_PrimitiveId:
    case SV_BuiltIn_Layer:
    case SV_BuiltIn_ViewportIndex:
    case SV_BuiltIn_SampleId:
    case SV_BuiltIn_ShadingRateKHR:
    case SV_BuiltIn_ClipDistance:
    case SV_BuiltIn_CullDistance: return SV_ZERO;
    default: break;
    }
    if (!sv_is_computed_built_in(built_in)) {
        sv_refuse(self, sv_say("the engine has no value for this input: give it one"));
        return SV_ZERO;
    }
    self->program->uses_subgroups |=
        built_in == SV_BuiltIn_SubgroupId || built_in == SV_BuiltIn_SubgroupLocalInvocationId ||
        (built_in >= SV_BuiltIn_SubgroupEqMask && built_in <= SV_BuiltIn_SubgroupLtMask);
    uint32_t value = sv_built_in(self, built_in, at);
    if (built_in != SV_BuiltIn_FragCoord || at >= 2 || !self->modes.has_integer_centres)
        return value;
    return sv_apply(self, SV_DO_Floor, SV_FLOAT32, sv_narrow(value), sv_narrow(SV_ZERO)).low;
}

static void add_built_in(sv_translator *self, const sv_decorations *decorations, uint32_t type_id) {
    uint32_t built_in = sv_decoration_or(decorations, SV_HAS_BuiltIn, SV_NONE);
    uint32_t count = sv_find_leaves(self, type_id, (sv_scalars){0});
    for (uint32_t at = 0; at < count; at++)
        sv_add_scalar(self, sv_narrow(built_in_component(self, built_in, at)));
}

static sv_scalars input_value(sv_translator *self, uint32_t id, uint32_t type_id) {
    sv_scalars value = {0};
    if (sv_read_row(self, id, type_id, &value)) return value;
    const sv_decorations decorations = sv_decorations_of(self, id);
    uint32_t first = sv_begin_value(self), type = sv_type_index(self, type_id);
    if (!sv_goes_on(self)) return value;
    const sv_types *types = &self->program->types;
    uint32_t members = sv_row(self, type)->member_count;
    if (sv_decoration_or(&decorations, SV_HAS_BuiltIn, SV_NONE) == SV_BuiltIn_HelperInvocation)
        self->helper_variable = id;
    if (members == 0) add_built_in(self, &decorations, type_id);
    for (uint32_t at = 0; at < members; at++) {
        sv_member_row member = *sv_member_at(types, sv_row(self, type), at);
        add_built_in(self, &member.decorations, sv_row(self, member.type)->id);
    }
    return sv_end_value(self, first);
}

void sv_update_helper_variable(sv_translator *self) {
    uint32_t id = self->helper_variable;
    if (id == 0) return;
    uint32_t type_id = sv_variable_type(self->module, sv_definition(self->module, id));
    sv_store_value(self, sv_value_of(self, id), type_id, SV_StorageClass_Input,
                   input_value(self, id, type_id));
}

/* The members of a block are outputs of their own, and those that no code uses needn't be written.
 */
static bool is_used(const sv_translator *self, uint32_t id, uint32_t type, uint32_t offset) {
    const sv_type_row *row = sv_row(self, type);
    uint32_t node = sv_usage_of(self->usage, id), member = 0;
    if (node == SV_NONE || row->instruction.opcode != SV_OpTypeStruct) return node != SV_NONE;
    while (member + 1 < row->member_count &&
           sv_member_at(&self->program->types, row, member + 1)->offset <= offset)
        member++;
    return sv_usage_of_member(self->usage, node, member) != SV_NONE;
}

static sv_scalars unwritten_output(sv_translator *self, uint32_t id, uint32_t type_id) {
    if (!self->recipe->checks || self->recipe->stage == SV_NONE) return (sv_scalars){0};
    uint32_t type = sv_type_index(self, type_id);
    uint32_t count = sv_find_leaves(self, type_id, (sv_scalars){0}), first = sv_begin_value(self);
    bool is_carried = sv_slot_of(self, id) != NULL && sv_slot_of(self, id)->is_carried;
    for (uint32_t at = 0; at < count && sv_goes_on(self); at++) {
        uint32_t offset = sv_leaf_at(self, at).span.offset;
        sv_step step = {.kind = SV_STEP_UNDEFINED,
                        .variable = id,
                        .doubt = {.cause = SV_CAUSE_UNWRITTEN_OUTPUT, .offset = offset}};
        self->work += sv_row(self, type)->member_count / 8;
        sv_add_scalar(self, sv_narrow(is_carried || is_used(self, id, type, offset)
                                          ? sv_emit_one(self, step, NULL, 0)
                                          : SV_ZERO));
    }
    return sv_end_value(self, first);
}

/* Blocks in workgroup memory all start at one address. */
static uint32_t workgroup_region(sv_translator *self, uint32_t id, uint32_t type_id) {
    uint32_t type = sv_type_index(self, type_id), alone = 0,
             *used = &self->program->workgroup_memory_size;
    if (!sv_goes_on(self) || !sv_has(&sv_row(self, type)->decorations, SV_HAS_Block))
        return reserve(self, SV_REGION_WORKGROUP, used, id, type_id);
    uint32_t region = reserve(self, SV_REGION_WORKGROUP, &alone, id, type_id);
    self->has_workgroup_blocks = true;
    *used = sv_max(*used, alone);
    return region;
}

static sv_scalars host_pointer(sv_translator *self, uint32_t id, uint32_t type_id) {
    const sv_slot *slot = sv_slot_of(self, id);
    if (slot == NULL) {
        sv_refuse(self, sv_say("the engine has no memory for a variable of this kind"));
        return (sv_scalars){0};
    }
    binding bound = binding_of(self, slot);
    sv_scalars pointer = pointer_to(self, id, bound.region);
    if (type_id != 0) note_type(self, id, sv_without_arrays(self->module, type_id));
    if (sv_is_array(sv_definition(self->module, type_id).opcode)) pointer.descriptors = bound.count;
    return pointer;
}

void sv_declare_variable(sv_translator *self) {
    uint32_t id = sv_word(self->instruction, SV_OpVariable_Result),
             storage = sv_word(self->instruction, SV_OpVariable_StorageClass);
    uint32_t type_id = sv_variable_type(self->module, self->instruction);
    uint32_t initializer = sv_initializer_of(self->instruction);
    if (storage == SV_StorageClass_Workgroup) {
        uint32_t region = workgroup_region(self, id, type_id);
        /* The only initializer that it can have is null, and its memory starts as zeros. */
        if (region != 0)
            SV_ROWS(sv_region, &self->program->regions)[region].starts_defined = initializer != 0;
        sv_define(self, id, pointer_to(self, id, sv_word_constant(self, region)));
        return;
    }
    if (storage != SV_StorageClass_Function && storage != SV_StorageClass_Private &&
        storage != SV_StorageClass_Input && storage != SV_StorageClass_Output) {
        sv_define(self, id, host_pointer(self, id, type_id));
        return;
    }
    sv_scalars pointer = sv_new_private(self, id, type_id);
    sv_define(self, id, pointer);
    if (storage == SV_StorageClass_Input)
        sv_store_value(self, pointer, type_id, storage, input_value(self, id, type_id));
    else if (initializer == 0 && storage == SV_StorageClass_Output)
        sv_store_value(self, pointer, type_id, SV_StorageClass_Private,
                       unwritten_output(self, id, type_id));
    else if (initializer != 0)
        sv_store_value(self, pointer, type_id, SV_StorageClass_Private,
                       sv_value_of(self, initializer));
    else make_undefined(self, pointer, type_id);
}
