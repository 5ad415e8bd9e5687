/* Loads and stores of cooperative matrices. Each invocation moves the elements that it holds, with
 * ordinary steps, so all checks see them. */
#include "matrices.h"

#include "core/analysis/memory_operands.h"

#define WORDS(name, a, b) sv_apply_words(self, SV_DO_##name, a, b)
#define WORD(bits) sv_word_constant(self, bits)

/* An element of an array whose length is fixed. */
typedef struct {
    uint32_t index;          /* a register */
    uint32_t length, stride; /* zero if there is no such array */
} array_element;

/* A matrix in memory. A line is a row or a column, whichever is contiguous. */
typedef struct {
    sv_matrix_type type;
    bool is_row_major;
    uint32_t element_size, line_size, line_count;
    uint32_t variable;
    array_element first;
    /* Registers. */
    sv_scalar start;
    uint32_t stride; /* in bytes */
    uint32_t lane, lane_start;
} placement;

/* The bytes that a stride counts in, or zero if the pointer can't lead to a matrix. */
static uint32_t stride_unit(sv_translator *self, uint32_t pointer_type) {
    uint32_t storage = sv_storage_class(self->module, pointer_type);
    uint32_t pointee = sv_pointee(self->module, pointer_type);
    if (storage != SV_StorageClass_Workgroup && storage != SV_StorageClass_StorageBuffer &&
        storage != SV_StorageClass_Uniform && storage != SV_StorageClass_PhysicalStorageBuffer)
        return 0;
    if (pointee == 0) return 1; /* it is untyped */
    uint32_t index = sv_type_index(self, pointee);
    if (!sv_goes_on(self)) return 0;
    const sv_type_row *type = sv_row(self, index);
    bool suits = sv_is_number(type->instruction.opcode) || sv_is_vector(type->instruction.opcode);
    return suits && type->width != 0 && type->size <= SV_MAX_REGION_SIZE ? (uint32_t)type->size : 0;
}

static bool read_layout(sv_translator *self, placement *place, uint32_t word) {
    uint64_t layout;
    if (sv_shape_of(self->module, sv_operand_type(self, word)).opcode != SV_OpTypeInt ||
        !sv_constant_bits(self, sv_operand_scalar(self, word), &layout))
        return sv_refuse_matrix_operands(self);
    if (layout > SV_CooperativeMatrixLayout_ColumnMajorKHR) {
        const char *name =
            sv_enumerant_name(self->module->grammar, "CooperativeMatrixLayout", (uint32_t)layout);
        return sv_refuse(self, name ? sv_say("the engine lacks the layout %s", name)
                                    : sv_say("the engine lacks the layout %u", (uint32_t)layout));
    }
    sv_matrix_type type = place->type;
    place->is_row_major = layout == SV_CooperativeMatrixLayout_RowMajorKHR;
    place->line_size = (place->is_row_major ? type.columns : type.rows) * place->element_size;
    place->line_count = place->is_row_major ? type.rows : type.columns;
    return true;
}

/* A matrix that would reach past any region starts out of bounds, so that no offset wraps. */
static void read_stride(sv_translator *self, placement *place, uint32_t word, uint32_t unit) {
    sv_scalar stride = sv_operand_scalar(self, word), zero = sv_narrow(SV_ZERO);
    uint32_t most = (SV_MAX_REGION_SIZE - place->line_size) / sv_max(place->line_count - 1, 1);
    sv_scalar is_far = sv_narrow(WORDS(UGreaterThan, stride.low, WORD(most / unit)));
    if (stride.high != SV_ZERO) is_far.low = WORDS(BitwiseOr, is_far.low, stride.high);
    if (place->line_count == 1) is_far = zero;
    uint32_t start = WORDS(UMin, place->start.low, WORD(SV_FAR_OFFSET));
    place->start.low =
        sv_choose(self, is_far, sv_constant(self, SV_FAR_OFFSET), sv_narrow(start)).low;
    place->stride =
        sv_choose(self, is_far, zero, sv_narrow(WORDS(IMul, stride.low, WORD(unit)))).low;
}

/* Vulkan wants the pointer and the stride aligned to a line's size, or to 16 bytes if that is
 * less. Of a size such as 12, only its power of two counts. The start of a buffer or a variable is
 * taken to be aligned. */
static void check_placement(sv_translator *self, const placement *place, uint32_t pointer_word) {
    if (!self->recipe->checks) return;
    uint32_t pointer = sv_operand_scalar(self, pointer_word).low;
    uint32_t alignment = WORD(1u << sv_lowest_bit(sv_min(place->line_size, 16)));
    uint32_t both = WORDS(BitwiseOr, pointer, place->stride);
    sv_expect_false(self, SV_CAUSE_MATRIX_ALIGNMENT, place->variable,
                    WORDS(BitwiseAnd, both, WORDS(ISub, alignment, WORD(1))));
    const uint32_t operands[] = {place->start.low, place->start.high, place->stride};
    for (size_t at = 0; at < SV_COUNT(operands); at++)
        sv_expect_uniform(self, SV_CAUSE_UNIFORM_OPERAND, place->variable, operands[at],
                          self->recipe->subgroup_size);
}

/* What a pointer leads to, if an access chain made it from an array that has more memory around it.
 * The bounds of the region do for any other array. */
static array_element element_at(sv_translator *self, uint32_t pointer_word) {
    const sv_module *module = self->module;
    const array_element none = {0};
    sv_instruction chain = sv_definition(module, sv_word(self->instruction, pointer_word));
    if (!sv_is_access_chain(chain.opcode) && !sv_is_untyped_access_chain(chain.opcode)) return none;
    sv_chain_words words = sv_chain_words_of(chain.opcode);
    uint32_t base = sv_word(chain, words.base), last = chain.count - 1;
    if (last < words.first_index ||
        (last == words.first_index && sv_definition(module, base).opcode == SV_OpVariable))
        return none;
    uint32_t outer =
        sv_type_index(self, words.base_type ? sv_word(chain, words.base_type)
                                            : sv_pointee(module, sv_value_type(module, base)));
    for (uint32_t word = words.first_index; word < last && outer != SV_NONE && sv_goes_on(self);
         word++) {
        const sv_type_row *type = sv_row(self, outer);
        uint64_t member;
        bool is_member = type->instruction.opcode == SV_OpTypeStruct &&
                         sv_fixed_integer(module, sv_word(chain, word), &member) &&
                         member < type->member_count;
        outer = is_member ? sv_member_at(&self->program->types, type, (uint32_t)member)->type
                          : type->element;
    }
    if (outer == SV_NONE || !sv_goes_on(self)) return none;
    sv_type_row array = *sv_row(self, outer);
    sv_scalars pointer = sv_operand_value(self, pointer_word);
    if (array.instruction.opcode != SV_OpTypeArray || !array.has_count) return none;
    uint64_t stride = sv_part_stride(self, &array, &pointer);
    if (array.count >= SV_FAR_OFFSET || stride >= SV_FAR_OFFSET) return none;
    uint32_t id = sv_word(chain, last);
    sv_scalar index =
        sv_convert(self, SV_DO_SConvert, sv_format_of(self, sv_value_type(module, id)), SV_UINT32,
                   sv_scalar_at(self, sv_value_of(self, id), 0));
    return (array_element){index.low, (uint32_t)array.count, (uint32_t)stride};
}

/* The offset of an element from the matrix's start, given the register with its number. */
static uint32_t offset_of(sv_translator *self, const placement *place, uint32_t element) {
    uint32_t columns = place->type.columns;
    uint32_t row = columns & (columns - 1)
                       ? WORDS(UDiv, element, WORD(columns))
                       : WORDS(ShiftRightLogical, element, WORD(sv_lowest_bit(columns)));
    uint32_t column = WORDS(ISub, element, WORDS(IMul, row, WORD(columns)));
    uint32_t line = place->is_row_major ? row : column, along = place->is_row_major ? column : row;
    uint32_t line_start = WORDS(IMul, line, place->stride);
    return WORDS(IAdd, line_start, WORDS(IMul, along, WORD(place->element_size)));
}

/* Reads the operands of the instruction in hand, and sets `sharing`. The stride and the memory
 * operands follow the layout. */
static bool find_placement(sv_translator *self, placement *place, uint32_t type_id,
                           uint32_t pointer_word, uint32_t layout_word) {
    uint32_t pointer_type = sv_operand_type(self, pointer_word), stride_word = layout_word + 1;
    *place = (placement){.type = sv_matrix_type_of(self, type_id)};
    place->element_size = place->type.format.width / 8;
    SV_TRY(sv_goes_on(self) && read_layout(self, place, layout_word));
    if (place->element_size == 0)
        return sv_refuse(self, sv_say("the engine can't load or store a cooperative matrix whose "
                                      "elements are smaller than a byte"));
    uint32_t unit = stride_unit(self, pointer_type);
    if (unit == 0 ||
        sv_shape_of(self->module, sv_operand_type(self, stride_word)).opcode != SV_OpTypeInt)
        return sv_refuse_matrix_operands(self);

    sv_memory_operands operands = sv_memory_operands_at(self->instruction, stride_word + 1);
    sv_scalars pointer = sv_operand_value(self, pointer_word);
    bool stores = self->instruction.opcode == SV_OpCooperativeMatrixStoreKHR;
    sv_expect_aligned(self, pointer_word, operands.alignment);
    self->sharing =
        sv_plain_sharing(self, pointer, sv_storage_class(self->module, pointer_type),
                         (sv_sharing_operands){stores ? operands.available : operands.visible,
                                               operands.mask & SV_MemoryAccess_NonPrivatePointer,
                                               operands.mask & SV_MemoryAccess_Volatile});
    place->variable = pointer.variable;
    place->start = sv_address_at(self, pointer_word);
    read_stride(self, place, stride_word, unit);
    check_placement(self, place, pointer_word);
    if (self->recipe->checks) place->first = element_at(self, pointer_word);
    place->lane = sv_built_in(self, SV_BuiltIn_SubgroupLocalInvocationId, 0);
    place->lane_start = WORDS(IAdd, place->start.low, offset_of(self, place, place->lane));
    return sv_goes_on(self);
}

typedef struct {
    sv_scalar pointer;
    sv_span span;
} location;

/* The address of what is `distance` bytes into a matrix. It is out of bounds if it ends past the
 * array: an index with a stride of zero checks that, and adds nothing. */
static uint32_t address_of(sv_translator *self, const placement *place, uint32_t distance) {
    uint32_t address = WORDS(IAdd, place->start.low, distance);
    if (place->first.stride == 0) return address;
    uint32_t last_byte = WORDS(IAdd, distance, WORD(place->element_size - 1));
    uint32_t index =
        WORDS(IAdd, place->first.index, WORDS(UDiv, last_byte, WORD(place->first.stride)));
    return sv_emit_one(self, (sv_step){.kind = SV_STEP_INDEX, .variable = place->variable},
                       (const uint32_t[]){address, index, WORD(place->first.length)}, 3);
}

/* Where an invocation's scalar lies. Unless the subgroup straddles the ends of rows, that is
 * equally far from its first scalar in all lanes. */
static location locate(sv_translator *self, const placement *place, uint32_t scalar) {
    uint32_t size = self->recipe->subgroup_size, columns = place->type.columns;
    uint32_t first = WORD(scalar * size);
    location found = {place->start, {0, place->element_size}};
    if (place->first.stride != 0 || (size % columns != 0 && columns % size != 0)) {
        found.pointer.low =
            address_of(self, place, offset_of(self, place, WORDS(IAdd, first, place->lane)));
        return found;
    }
    uint32_t distance = offset_of(self, place, first);
    const sv_register *known = sv_register_at(self, distance);
    if (known->is_constant) {
        found.span.offset = known->value;
        distance = SV_ZERO;
    }
    found.pointer.low = WORDS(IAdd, place->lane_start, distance);
    return found;
}

void sv_load_matrix(sv_translator *self) {
    placement place;
    if (!find_placement(self, &place, sv_type_of(self->module, self->instruction),
                        SV_OpCooperativeMatrixLoadKHR_Pointer,
                        SV_OpCooperativeMatrixLoadKHR_MemoryLayout))
        return;
    uint32_t first = sv_begin_value(self);
    for (uint32_t at = 0; at < place.type.length && sv_goes_on(self); at++) {
        location from = locate(self, &place, at);
        sv_add_scalar(self, sv_load_scalar(self, from.pointer, from.span, place.variable));
    }
    sv_define_result(self, first);
}

void sv_store_matrix(sv_translator *self) {
    placement place;
    if (!find_placement(self, &place, sv_operand_type(self, SV_OpCooperativeMatrixStoreKHR_Object),
                        SV_OpCooperativeMatrixStoreKHR_Pointer,
                        SV_OpCooperativeMatrixStoreKHR_MemoryLayout))
        return;
    sv_scalars value = sv_operand_value(self, SV_OpCooperativeMatrixStoreKHR_Object);
    for (uint32_t at = 0; at < place.type.length && sv_goes_on(self); at++) {
        location to = locate(self, &place, at);
        sv_store_scalar(self, to.pointer, to.span, place.variable, sv_scalar_at(self, value, at));
    }
}
