/* Values as lists of scalars, and where those lie in memory. */
#include "translator.h"

static bool repeats(uint32_t opcode) {
    return opcode == SV_OpTypeArray || opcode == SV_OpTypeCooperativeMatrixKHR ||
           sv_is_vector(opcode) || opcode == SV_OpTypeMatrix;
}

static bool is_handle(uint32_t opcode) {
    return opcode == SV_OpTypeImage || opcode == SV_OpTypeSampler ||
           opcode == SV_OpTypeSampledImage;
}

typedef struct {
    uint32_t scalar_count;
    uint32_t refused_part; /* the index + 1 of a type in it that no value may have, or zero */
} type_facts;

static type_facts facts_of(const sv_translator *self, uint32_t type) {
    bool is_there = type < SV_ROW_COUNT(type_facts, &self->type_facts);
    return is_there ? SV_ROWS(type_facts, &self->type_facts)[type] : (type_facts){0};
}

uint32_t sv_scalar_count(const sv_translator *self, uint32_t type) {
    return facts_of(self, type).scalar_count;
}

static bool is_computable(sv_number_format format) {
    if (format.real != NULL) return true;
    return format.width == 8 || format.width == 16 || format.width == 32 || format.width == 64;
}

static uint32_t find_refused_part(const sv_translator *self, uint32_t index) {
    const sv_type_row *type = sv_row(self, index);
    uint32_t opcode = type->instruction.opcode;
    if (!sv_is_supported(SV_OPCODES, opcode) || (repeats(opcode) && !type->has_count) ||
        (sv_is_number(opcode) && !is_computable(sv_scalar_format(self->module, type->id))))
        return index + 1;
    if (sv_is_vector(opcode) && type->count == 0) return index + 1;
    uint32_t found = repeats(opcode) ? facts_of(self, type->element).refused_part : 0;
    for (uint32_t at = 0; opcode == SV_OpTypeStruct && found == 0 && at < type->member_count; at++)
        found = facts_of(self, sv_member_at(&self->program->types, type, at)->type).refused_part;
    return found;
}

static sv_phrase describe_type(const sv_translator *self, const sv_type_row *type) {
    const sv_grammar *grammar = self->module->grammar;
    const sv_entry_row *entry = sv_opcode_entry(grammar, type->instruction.opcode);
    sv_number_format format = sv_scalar_format(self->module, type->id);
    if (type->instruction.opcode == SV_OpTypeArray)
        return sv_say("an array whose length can't be computed");
    if (type->instruction.opcode == SV_OpTypeCooperativeMatrixKHR)
        return sv_say("%s", type->why_uncounted);
    if (sv_is_vector(type->instruction.opcode))
        return sv_say("a vector whose length is zero, or can't be computed");
    if (type->instruction.opcode == SV_OpTypeInt)
        return sv_say("an integer of %u bits", format.width);
    if (type->instruction.opcode == SV_OpTypeFloat)
        return sv_say("a float of an unknown width or encoding");
    return sv_say("an %s", entry && type->instruction.count ? sv_string(grammar, entry->name)
                                                            : "unknown instruction");
}

bool sv_require_type(sv_translator *self, uint32_t type) {
    uint32_t refused = facts_of(self, type).refused_part;
    if (refused == 0) return true;
    const sv_type_row *part = sv_row(self, refused - 1);
    return sv_refuse(self, sv_say("the engine can't hold a value of the type %%%u, %s", part->id,
                                  describe_type(self, part).text));
}

/* A type's parts come before it in the table. */
static uint32_t count_scalars(const sv_translator *self, const sv_type_row *type) {
    uint64_t count = type->instruction.opcode == SV_OpTypeVoid ? 0 : 1;
    if (repeats(type->instruction.opcode))
        count = sv_product(type->count, sv_scalar_count(self, type->element));
    if (type->instruction.opcode == SV_OpTypeStruct) count = 0;
    for (uint32_t at = 0; type->instruction.opcode == SV_OpTypeStruct && at < type->member_count;
         at++)
        count += sv_scalar_count(self, sv_member_at(&self->program->types, type, at)->type);
    return count > SV_MAX_SCALARS ? SV_MAX_SCALARS + 1 : (uint32_t)count;
}

uint32_t sv_type_index(sv_translator *self, uint32_t type_id) {
    sv_types *types = &self->program->types;
    uint32_t index = 0;
    if (self->failed) return 0;
    self->failed = !sv_find_type(types, type_id, type_id, &index, self->error);
    for (uint32_t at = SV_ROW_COUNT(type_facts, &self->type_facts); at < sv_type_count(types);
         at++) {
        type_facts facts = {count_scalars(self, sv_type_at(types, at)),
                            find_refused_part(self, at)};
        sv_append(&self->type_facts, &facts, sizeof facts);
    }
    return self->failed ? 0 : index;
}

const sv_decorations *sv_member_decorations(const sv_translator *self, uint32_t member) {
    if (member == 0) return &SV_NO_DECORATIONS;
    return &SV_ROWS(sv_member_row, &self->program->types.members)[member - 1].decorations;
}

sv_decorations sv_decorations_of(sv_translator *self, uint32_t id) {
    sv_decorations decorations = {0};
    self->failed |= !sv_read_decorations(&decorations, self->module,
                                         self->program->types.annotations, id, self->error);
    return decorations;
}

uint64_t sv_part_stride(const sv_translator *self, const sv_type_row *type, sv_scalars *pointer) {
    const sv_types *types = &self->program->types;
    const sv_decorations *member = sv_member_decorations(self, pointer->member);
    if (sv_is_array(type->instruction.opcode)) return sv_array_stride(types, type, member);
    if (type->instruction.opcode != SV_OpTypeMatrix)
        return pointer->component_stride ? pointer->component_stride : type->scalar_size;
    uint64_t stride = sv_matrix_stride(types, type, member);
    if (!sv_has(member, SV_HAS_RowMajor)) return stride;
    pointer->component_stride = (uint32_t)stride;
    return type->scalar_size;
}

/* NOLINTNEXTLINE(misc-no-recursion): types are at most SV_MAX_TYPE_DEPTH deep. */
static void add_leaves(sv_translator *self, uint32_t index, sv_scalars pointer, uint64_t offset,
                       uint32_t decorations) {
    const sv_type_row *type = sv_row(self, index);
    uint32_t opcode = type->instruction.opcode;
    if (sv_scalar_count(self, index) == 0) return;
    if (opcode == SV_OpTypeStruct) {
        for (uint32_t at = 0; at < type->member_count && sv_goes_on(self); at++) {
            const sv_member_row *member = sv_member_at(&self->program->types, type, at);
            add_leaves(self, member->type, (sv_scalars){.member = type->first_member + at + 1},
                       sv_sum(offset, member->offset), decorations | member->decorations.present);
        }
    } else if (repeats(opcode)) {
        uint64_t stride = sv_part_stride(self, type, &pointer);
        for (uint64_t at = 0; at < type->count && sv_goes_on(self); at++)
            add_leaves(self, type->element, pointer, sv_sum(offset, sv_product(at, stride)),
                       decorations);
    } else {
        sv_leaf leaf = {{offset < SV_FAR_OFFSET ? (uint32_t)offset : SV_FAR_OFFSET,
                         is_handle(opcode) ? 8 : type->scalar_size},
                        index,
                        pointer.member,
                        decorations};
        if (leaf.span.size == 0) sv_refuse_instruction(self);
        else sv_append(&self->leaves, &leaf, sizeof leaf);
    }
}

uint32_t sv_find_leaves(sv_translator *self, uint32_t type_id, sv_scalars pointer) {
    uint32_t type = sv_type_index(self, type_id);
    self->leaves.size = 0;
    if (sv_scalar_count(self, type) > SV_MAX_SCALARS)
        return sv_refuse(self, sv_say("a value is limited to %u scalars", SV_MAX_SCALARS));
    if (sv_goes_on(self) && sv_require_type(self, type)) add_leaves(self, type, pointer, 0, 0);
    return SV_ROW_COUNT(sv_leaf, &self->leaves);
}

sv_number_format sv_format_of(sv_translator *self, uint32_t type_id) {
    sv_instruction type = sv_definition(self->module, type_id);
    if (type.opcode == SV_OpTypeCooperativeMatrixKHR)
        type_id = sv_word(type, SV_OpTypeCooperativeMatrixKHR_ComponentType);
    sv_shape shape = sv_shape_of(self->module, type_id);
    sv_number_format format =
        sv_is_pointer(shape.opcode) ? SV_UINT64 : sv_scalar_format(self->module, type_id);
    if (is_computable(format)) return format;
    if (sv_require_type(self, sv_type_index(self, type_id))) sv_refuse_instruction(self);
    return SV_UINT32;
}

sv_scalar sv_scalar_at(const sv_translator *self, sv_scalars value, uint32_t at) {
    return at < value.count ? SV_ROWS(sv_scalar, &self->scalars)[value.first + at]
                            : sv_narrow(SV_ZERO);
}

void sv_add_scalar(sv_translator *self, sv_scalar scalar) {
    self->work++;
    sv_append(&self->scalars, &scalar, sizeof scalar);
}

sv_scalars sv_end_value(const sv_translator *self, uint32_t first) {
    return (sv_scalars){.first = first, .count = sv_begin_value(self) - first};
}

sv_scalars sv_single(sv_translator *self, sv_scalar scalar) {
    uint32_t first = sv_begin_value(self);
    sv_add_scalar(self, scalar);
    return sv_end_value(self, first);
}

void sv_define(sv_translator *self, uint32_t id, sv_scalars value) {
    sv_append(&self->values, &value, sizeof value);
    if (!self->values.failed)
        sv_idmap_set(&self->value_of, id, SV_ROW_COUNT(sv_scalars, &self->values));
}

void sv_define_result(sv_translator *self, uint32_t first) {
    sv_define(self, sv_word(self->instruction, SV_OpUndef_Result), sv_end_value(self, first));
}

static bool is_vector_value(const sv_translator *self, uint32_t id) {
    return sv_is_vector(sv_definition(self->module, sv_value_type(self->module, id)).opcode);
}

static void require_count(sv_translator *self, uint32_t id, uint32_t count) {
    if (!self->has_vectors_by_id || !is_vector_value(self, id)) return;
    uint32_t type = sv_type_index(self, sv_value_type(self->module, id));
    if (sv_goes_on(self) && sv_require_type(self, type) && count != sv_scalar_count(self, type))
        sv_refuse(self, sv_say("%%%u has %u components, but its type has %llu", id, count,
                               (unsigned long long)sv_row(self, type)->count));
}

void sv_require_filled(sv_translator *self, uint32_t id) {
    if (self->has_vectors_by_id && sv_idmap_get(&self->value_of, id))
        require_count(self, id, sv_value_of(self, id).count);
}

void sv_require_like_vectors(sv_translator *self, uint32_t first_word, uint32_t end_word) {
    for (uint32_t word = first_word, before = 0; self->has_vectors_by_id && word < end_word;
         word++) {
        if (!is_vector_value(self, sv_word(self->instruction, word))) continue;
        uint32_t count = sv_operand_value(self, word).count;
        if (before != 0 && count != before)
            sv_refuse(self, sv_say("its vectors have %u and %u components", before, count));
        before = count;
    }
}

/* `undefined` is a register for the parts that come from an OpUndef. */
/* NOLINTNEXTLINE(misc-no-recursion): the depth is bounded. */
static void add_constant(sv_translator *self, uint32_t index, uint32_t depth, uint32_t undefined) {
    const sv_constants *constants = self->recipe->constants;
    const sv_value *value = sv_value_at(constants, index);
    if (value->is_undefined && undefined == SV_NONE)
        undefined = sv_undefined(self, SV_CAUSE_UNDEF, 0, false).low;
    if (value->kind == SV_VALUE_UNKNOWN || value->kind == SV_VALUE_WIDE_NUMBER ||
        depth > SV_MAX_TYPE_DEPTH) {
        sv_turn_to_instruction(self, value->number);
        sv_refuse(self, sv_say("%s", value->reason ? value->reason
                                                   : "the engine can't compute this constant"));
    } else if (!sv_has_parts(value)) {
        sv_add_scalar(self,
                      undefined != SV_NONE
                          ? (sv_scalar){undefined, value->format.width > 32 ? undefined : SV_ZERO}
                          : sv_constant(self, value->bits));
    }
    for (uint32_t at = 0; sv_has_parts(value) && at < value->count && sv_goes_on(self); at++)
        add_constant(self, sv_value_part(constants, value, at), depth + 1, undefined);
}

/* A constant is looked up anew for each use if it has undefined parts, whose steps must run there.
 */
sv_scalars sv_value_of(sv_translator *self, uint32_t id) {
    uint32_t index = sv_idmap_get(&self->value_of, id), first = sv_begin_value(self);
    if (index != 0) return SV_ROWS(sv_scalars, &self->values)[index - 1];
    if (id == 0 || !sv_goes_on(self)) return (sv_scalars){0};
    size_t steps = self->program->steps.size;
    self->failed = !sv_evaluate(self->recipe->constants, id, id, &index, self->error);
    if (sv_require_type(self, sv_type_index(self, sv_value_type(self->module, id))) &&
        !self->failed)
        add_constant(self, index, 0, SV_NONE);
    require_count(self, id, sv_begin_value(self) - first);
    if (steps == self->program->steps.size && sv_goes_on(self))
        sv_define(self, id, sv_end_value(self, first));
    return sv_end_value(self, first);
}

sv_scalars sv_new_variables(sv_translator *self, uint32_t type_id) {
    uint32_t count = sv_find_leaves(self, type_id, (sv_scalars){0}), first = sv_begin_value(self);
    for (uint32_t at = 0; at < count; at++)
        sv_add_scalar(self, sv_new_variable(self, sv_leaf_at(self, at).span.size > 4));
    return sv_end_value(self, first);
}

void sv_move_all(sv_translator *self, sv_scalars to, sv_scalars from) {
    for (uint32_t at = 0; at < to.count; at++)
        sv_move(self, sv_scalar_at(self, to, at), sv_scalar_at(self, from, at));
}
