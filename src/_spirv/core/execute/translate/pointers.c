/* Access chains, loads and stores. */
#include "translator.h"

#include "core/analysis/memory_operands.h"

/* A scalar of a variable that lives in registers. */
typedef struct {
    sv_scalar registers, known;
    uint32_t epoch, size;
} cell;

static void move_to_memory(sv_translator *self, uint32_t variable) {
    self->must_retry |= !sv_idmap_get(self->in_memory, variable);
    sv_idmap_set(self->in_memory, variable, 1);
}

/* Whether a scalar's offset is a constant, at which it fits into `size` bytes. */
static bool constant_offset(const sv_translator *self, sv_scalar pointer, sv_span leaf,
                            uint32_t size, uint64_t *offset) {
    bool is_constant = sv_constant_bits(self, sv_narrow(pointer.low), offset);
    *offset += leaf.offset;
    return is_constant && *offset + leaf.size <= size;
}

/* NULL unless the scalar is in registers. */
static cell *cell_of(sv_translator *self, sv_scalar pointer, sv_span leaf) {
    const sv_region *region = sv_known_region(self, pointer.high);
    uint64_t offset;
    if (region == NULL || region->kind != SV_REGION_REGISTERS) return NULL;
    if (constant_offset(self, pointer, leaf, region->size, &offset)) {
        uint32_t key = region->start + (uint32_t)offset;
        if (sv_idmap_get(&self->cell_at, key) == 0) {
            cell added = {.registers = sv_new_variable(self, leaf.size > 4), .size = leaf.size};
            sv_append(&self->cells, &added, sizeof added);
            if (!self->cells.failed)
                sv_idmap_set(&self->cell_at, key, SV_ROW_COUNT(cell, &self->cells));
        }
        uint32_t index = sv_idmap_get(&self->cell_at, key);
        if (index != 0 && SV_ROWS(cell, &self->cells)[index - 1].size == leaf.size)
            return &SV_ROWS(cell, &self->cells)[index - 1];
    }
    move_to_memory(self, region->variable);
    return NULL;
}

static sv_step access_step(sv_translator *self, sv_step_kind kind, sv_span leaf,
                           uint32_t variable) {
    self->program->granule = sv_min(self->program->granule, leaf.size);
    return (sv_step){.kind = kind, .variable = variable, .sharing = self->sharing, .access = leaf};
}

/* Whether a load gives the same to all invocations of a job, and can't be out of bounds. */
static bool loads_steady_bytes(const sv_translator *self, sv_scalar pointer, sv_span leaf) {
    const sv_slot *slot = sv_register_at(self, pointer.high)->slot;
    uint64_t offset;
    return slot != NULL && !slot->is_written &&
           constant_offset(self, pointer, leaf, slot->least_size, &offset);
}

sv_scalar sv_load_scalar(sv_translator *self, sv_scalar pointer, sv_span leaf, uint32_t variable) {
    cell *held = cell_of(self, pointer, leaf);
    if (held != NULL) {
        if (held->epoch != self->epoch) held->known = sv_copy(self, held->registers);
        held->epoch = self->epoch;
        return held->known;
    }
    uint32_t results[2] = {SV_ZERO, SV_ZERO}, count = leaf.size > 4 ? 2 : 1;
    const uint32_t operands[] = {pointer.low, pointer.high};
    if (loads_steady_bytes(self, pointer, leaf))
        sv_emit_steady(self, (sv_step){.kind = SV_STEP_LOAD, .variable = variable, .access = leaf},
                       results, count, operands, 2);
    else
        sv_emit(self, access_step(self, SV_STEP_LOAD, leaf, variable), results, count, operands, 2);
    return (sv_scalar){results[0], results[1]};
}

void sv_store_scalar(sv_translator *self, sv_scalar pointer, sv_span leaf, uint32_t variable,
                     sv_scalar value) {
    cell *held = cell_of(self, pointer, leaf);
    if (held == NULL) {
        sv_emit(self, access_step(self, SV_STEP_STORE, leaf, variable), NULL, 0,
                (const uint32_t[]){pointer.low, pointer.high, value.low, value.high}, 4);
        return;
    }
    sv_move(self, held->registers, value);
    held->known = value;
    held->epoch = self->epoch;
}

/* The offset and the region that a pointer of a storage class leads to. */
static sv_scalar resolved(sv_translator *self, sv_scalars pointer, uint32_t storage) {
    sv_scalar start = sv_scalar_at(self, pointer, 0);
    if ((storage == SV_StorageClass_Function || storage == SV_StorageClass_Private ||
         storage == SV_StorageClass_Input || storage == SV_StorageClass_Output) &&
        sv_known_region(self, start.high) == NULL)
        move_to_memory(self, 0); /* it might lead to any variable */
    if (storage == SV_StorageClass_StorageBuffer || storage == SV_StorageClass_Uniform)
        sv_expect_uniform_descriptor(self, pointer, start.high);
    if (storage == SV_StorageClass_Output && !sv_idmap_get(&self->first_access, pointer.variable))
        sv_idmap_set(&self->first_access, pointer.variable, self->number);
    if (storage != SV_StorageClass_PhysicalStorageBuffer) return start;
    uint32_t results[2];
    sv_emit(self, (sv_step){.kind = SV_STEP_RESOLVE}, results, 2,
            (const uint32_t[]){start.low, start.high}, 2);
    return (sv_scalar){results[0], results[1]};
}

sv_scalars sv_load_value(sv_translator *self, sv_scalars pointer, uint32_t type_id,
                         uint32_t storage) {
    sv_scalar start = resolved(self, pointer, storage);
    uint32_t count = sv_find_leaves(self, type_id, pointer), first = sv_begin_value(self);
    for (uint32_t at = 0; at < count; at++) {
        if (storage != SV_StorageClass_UniformConstant) {
            sv_add_scalar(self,
                          sv_load_scalar(self, start, sv_leaf_at(self, at).span, pointer.variable));
            continue;
        }
        uint32_t region = sv_apply_words(self, SV_DO_IAdd, start.high, sv_word_constant(self, at));
        if (self->recipe->checks && !sv_register_at(self, region)->is_steady)
            sv_emit(self, (sv_step){.kind = SV_STEP_REQUIRE}, NULL, 0, &region, 1);
        sv_add_scalar(self, (sv_scalar){region, region});
    }
    sv_scalars value = sv_end_value(self, first);
    if (storage == SV_StorageClass_UniformConstant) {
        value.variable = pointer.variable;
        value.is_non_uniform = pointer.is_non_uniform;
    }
    return value;
}

static uint32_t delivered(sv_translator *self, uint32_t value, uint32_t output) {
    if (!self->recipe->checks || sv_register_at(self, value)->is_constant) return value;
    return sv_emit_one(self, (sv_step){.kind = SV_STEP_DELIVER, .variable = output}, &value, 1);
}

void sv_store_value(sv_translator *self, sv_scalars pointer, uint32_t type_id, uint32_t storage,
                    sv_scalars value) {
    sv_scalar start = resolved(self, pointer, storage);
    for (uint32_t at = 0, count = sv_find_leaves(self, type_id, pointer); at < count; at++) {
        sv_scalar scalar = sv_scalar_at(self, value, at);
        if (storage == SV_StorageClass_Output) {
            scalar.low = delivered(self, scalar.low, pointer.variable);
            scalar.high = delivered(self, scalar.high, pointer.variable);
        }
        sv_store_scalar(self, start, sv_leaf_at(self, at).span, pointer.variable, scalar);
    }
}

static uint32_t operand_storage(const sv_translator *self, uint32_t at) {
    return sv_storage_class(self->module, sv_operand_type(self, at));
}

sv_scalar sv_address_at(sv_translator *self, uint32_t at) {
    sv_scalar start = resolved(self, sv_operand_value(self, at), operand_storage(self, at));
    const sv_region *region = sv_known_region(self, start.high);
    if (region != NULL && region->kind == SV_REGION_REGISTERS)
        move_to_memory(self, region->variable);
    return start;
}

/* Sets `sharing` for the accesses through the pointer at a word. */
static void share(sv_translator *self, uint32_t at, uint32_t type_id, uint32_t mask,
                  uint32_t scope) {
    sv_scalars pointer = sv_operand_value(self, at);
    uint32_t type = sv_type_index(self, type_id);
    if (!sv_goes_on(self)) return;
    pointer.is_coherent |=
        (sv_row(self, sv_row(self, type)->inner)->on_any_member & SV_COHERENT_DECORATIONS) != 0;
    self->sharing =
        sv_plain_sharing(self, pointer, operand_storage(self, at),
                         (sv_sharing_operands){scope, mask & SV_MemoryAccess_NonPrivatePointer,
                                               mask & SV_MemoryAccess_Volatile});
}

static sv_scalars load_through(sv_translator *self, uint32_t at, uint32_t type_id,
                               sv_memory_operands operands) {
    sv_expect_aligned(self, at, operands.alignment);
    share(self, at, type_id, operands.mask, operands.visible);
    sv_scalars pointer = sv_operand_value(self, at);
    if (sv_idmap_get(&self->uninitialized, pointer.variable))
        sv_refuse(self, sv_say("the entry point gives this global its first value, from something "
                               "that a call lacks"));
    return sv_load_value(self, pointer, type_id, operand_storage(self, at));
}

static void store_through(sv_translator *self, uint32_t at, sv_scalars value,
                          sv_memory_operands operands) {
    uint32_t type_id = self->instruction.opcode == SV_OpStore
                           ? sv_operand_type(self, SV_OpStore_Object)
                           : sv_pointee(self->module, sv_operand_type(self, at));
    sv_scalars pointer = sv_operand_value(self, at);
    sv_expect_aligned(self, at, operands.alignment);
    share(self, at, type_id, operands.mask, operands.available);
    if (sv_idmap_get(&self->uninitialized, pointer.variable))
        sv_idmap_set(&self->uninitialized, pointer.variable, 0);
    if (pointer.is_relaxed) value = sv_relaxed_value(self, value, type_id);
    sv_store_value(self, pointer, type_id, operand_storage(self, at), value);
}

void sv_store_through(sv_translator *self, uint32_t at, sv_scalars value) {
    store_through(self, at, value, (sv_memory_operands){0});
}

/* An index as 32 bits. Negative and larger ones stay out of any bounds. */
static uint32_t index_word(sv_translator *self, uint32_t at) {
    sv_scalar index = sv_operand_scalar(self, at);
    sv_number_format format = sv_format_of(self, sv_operand_type(self, at));
    if (format.width <= 32) return sv_convert(self, SV_DO_SConvert, format, SV_UINT32, index).low;
    return sv_choose(self, sv_narrow(index.high), sv_constant(self, SV_NONE), sv_narrow(index.low))
        .low;
}

static uint32_t add_index(sv_translator *self, uint32_t base, uint32_t index, uint32_t length,
                          uint64_t stride, uint32_t variable) {
    uint64_t fixed_index, fixed_length;
    uint32_t step = stride < SV_FAR_OFFSET ? (uint32_t)stride : SV_FAR_OFFSET;
    if (sv_constant_bits(self, sv_narrow(index), &fixed_index) &&
        sv_constant_bits(self, sv_narrow(length), &fixed_length) && fixed_index < fixed_length &&
        fixed_index * step < SV_FAR_OFFSET)
        return sv_apply_words(self, SV_DO_IAdd, base,
                              sv_word_constant(self, (uint32_t)fixed_index * step));
    return sv_emit_one(self,
                       (sv_step){.kind = SV_STEP_INDEX, .variable = variable, .array.stride = step},
                       (const uint32_t[]){base, index, length}, 3);
}

/* How many elements fit between a pointer and the end of its region. The last needs no padding. */
static uint32_t runtime_length(sv_translator *self, sv_scalar pointer, uint64_t stride,
                               uint64_t element_size) {
    sv_step step = {.kind = SV_STEP_LENGTH, .array.stride = SV_NONE};
    if (stride - 1 < SV_FAR_OFFSET) {
        step.array.stride = (uint32_t)stride;
        step.array.padding = element_size < stride ? (uint32_t)(stride - element_size) : 0;
    }
    return sv_emit_one(self, step, (const uint32_t[]){pointer.low, pointer.high}, 2);
}

/* An access chain, part of the way along. */
typedef struct {
    sv_scalars pointer;
    sv_scalar at;
    uint32_t type;
    bool is_physical;
} chain;

static void add_offset(sv_translator *self, chain *way, sv_scalar offset) {
    if (way->is_physical) way->at = sv_apply(self, SV_DO_IAdd, SV_UINT64, way->at, offset);
    else way->at.low = sv_apply_words(self, SV_DO_IAdd, way->at.low, offset.low);
}

/* A pointer just past an array's end may be compared, and may step back. */
static uint32_t plain_offset(sv_translator *self, uint32_t offset) {
    return sv_apply_words(self, SV_DO_PlainOffset, offset, SV_ZERO);
}

/* A signed index that has no bounds of its own. */
static void add_elements(sv_translator *self, chain *way, uint32_t word, uint64_t stride) {
    sv_number_format format = way->is_physical ? SV_UINT64 : SV_UINT32;
    sv_scalar index =
        sv_convert(self, SV_DO_SConvert, sv_format_of(self, sv_operand_type(self, word)), format,
                   sv_operand_scalar(self, word));
    if (!way->is_physical) {
        sv_scalar steps_back = sv_apply(self, SV_DO_SLessThan, format, index, sv_narrow(SV_ZERO));
        way->at.low = sv_choose(self, steps_back, sv_narrow(plain_offset(self, way->at.low)),
                                sv_narrow(way->at.low))
                          .low;
    }
    add_offset(self, way,
               sv_apply(self, SV_DO_IMul, format, index,
                        sv_constant(self, stride & sv_low_bits(format.width))));
}

static void enter_descriptors(sv_translator *self, chain *way, uint32_t word) {
    uint32_t element = sv_row(self, way->type)->element; /* looking up a value can move the rows */
    uint64_t each = 1;
    for (const sv_type_row *inner = sv_row(self, element); sv_is_array(inner->instruction.opcode);
         inner = sv_row(self, inner->element))
        each = sv_product(each, inner->count ? inner->count : 1);
    uint32_t inner_count = sv_word_constant(self, each < SV_NONE ? (uint32_t)each : SV_NONE);
    uint32_t length = sv_apply_words(self, SV_DO_UDiv, way->pointer.descriptors, inner_count);
    way->pointer.is_non_uniform |= sv_operand_value(self, word).is_non_uniform;
    way->type = element;
    way->pointer.descriptors =
        sv_is_array(sv_row(self, way->type)->instruction.opcode) ? inner_count : SV_ZERO;
    way->at.high =
        add_index(self, way->at.high, index_word(self, word), length, each, way->pointer.variable);
}

static void enter_member(sv_translator *self, chain *way, uint64_t index) {
    const sv_type_row *type = sv_row(self, way->type);
    if (type->instruction.opcode != SV_OpTypeStruct || index >= type->member_count) {
        sv_refuse_instruction(self);
        return;
    }
    const sv_member_row *member = sv_member_at(&self->program->types, type, (uint32_t)index);
    way->pointer.member = type->first_member + (uint32_t)index + 1;
    way->pointer.is_coherent |= (member->decorations.present & SV_COHERENT_DECORATIONS) != 0;
    way->type = member->type;
    if (member->offset != 0)
        add_offset(
            self, way,
            sv_constant(self, member->offset < SV_FAR_OFFSET ? member->offset : SV_FAR_OFFSET));
}

static void enter_part(sv_translator *self, chain *way, uint32_t word) {
    sv_type_row type = *sv_row(self, way->type);
    if (type.element == SV_NONE || !sv_is_supported(SV_OPCODES, type.instruction.opcode) ||
        (!type.has_count && type.instruction.opcode != SV_OpTypeRuntimeArray)) {
        if (sv_require_type(self, way->type)) sv_refuse_instruction(self);
        return;
    }
    uint64_t stride = sv_part_stride(self, &type, &way->pointer);
    way->type = type.element;
    if (way->is_physical && !type.has_count) {
        add_elements(self, way, word, stride);
        return;
    }
    uint64_t size = sv_size_of(&self->program->types, sv_row(self, type.element),
                               sv_member_decorations(self, way->pointer.member));
    uint32_t length = type.has_count
                          ? sv_word_constant(self, type.count < SV_FAR_OFFSET ? (uint32_t)type.count
                                                                              : SV_FAR_OFFSET)
                          : runtime_length(self, way->at, stride, size);
    uint32_t offset = add_index(self, way->is_physical ? SV_ZERO : way->at.low,
                                index_word(self, word), length, stride, way->pointer.variable);
    if (way->is_physical) add_offset(self, way, sv_narrow(offset));
    else way->at.low = offset;
}

static chain start_chain(sv_translator *self, sv_chain_words words) {
    chain way = {.pointer = sv_operand_value(self, words.base)};
    way.at = sv_scalar_at(self, way.pointer, 0);
    way.is_physical = operand_storage(self, words.base) == SV_StorageClass_PhysicalStorageBuffer;
    way.type = sv_type_index(
        self, words.base_type ? sv_word(self->instruction, words.base_type)
                              : sv_pointee(self->module, sv_operand_type(self, words.base)));
    return way;
}

/* The distance between the targets of the pointer at a word. */
static uint64_t pointer_stride(sv_translator *self, uint32_t at, uint32_t target) {
    uint32_t pointer = sv_type_index(self, sv_operand_type(self, at));
    if (!sv_goes_on(self)) return 1;
    const sv_decorations *decorations = &sv_row(self, pointer)->decorations;
    /* Workgroup memory has the layout that a module states only if it is declared as blocks. */
    bool is_explicit =
        operand_storage(self, at) != SV_StorageClass_Workgroup || self->has_workgroup_blocks;
    return is_explicit && sv_has(decorations, SV_HAS_ArrayStride)
               ? decorations->numbers[SV_HAS_ArrayStride]
               : sv_size_of(&self->program->types, sv_row(self, target), &SV_NO_DECORATIONS);
}

static void access_chain(sv_translator *self) {
    sv_chain_words words = sv_chain_words_of(self->instruction.opcode);
    chain way = start_chain(self, words);
    if (words.element != 0)
        add_elements(self, &way, words.element, pointer_stride(self, words.base, way.type));
    for (uint32_t word = words.first_index; word < self->instruction.count && sv_goes_on(self);
         word++) {
        uint32_t opcode = sv_row(self, way.type)->instruction.opcode;
        uint64_t index = SV_NONE;
        if (way.pointer.descriptors != SV_ZERO && sv_is_array(opcode))
            enter_descriptors(self, &way, word);
        else if (opcode != SV_OpTypeStruct) enter_part(self, &way, word);
        else
            enter_member(self, &way,
                         sv_fixed_integer(self->module, sv_word(self->instruction, word), &index)
                             ? index
                             : SV_NONE);
    }
    sv_scalars end = sv_single(self, way.at);
    way.pointer.first = end.first;
    way.pointer.count = end.count;
    sv_define(self, sv_word(self->instruction, SV_OpAccessChain_Result), way.pointer);
}

static sv_scalar array_length(sv_translator *self) {
    bool is_typed = self->instruction.opcode == SV_OpArrayLength;
    sv_chain_words words =
        sv_chain_words_of(is_typed ? SV_OpAccessChain : SV_OpUntypedAccessChainKHR);
    chain way = start_chain(self, words);
    if (sv_goes_on(self)) enter_member(self, &way, sv_word(self->instruction, words.first_index));
    if (!sv_goes_on(self) || !sv_is_array(sv_row(self, way.type)->instruction.opcode))
        return sv_narrow(SV_ZERO);
    uint64_t stride = sv_part_stride(self, sv_row(self, way.type), &way.pointer);
    return sv_narrow(runtime_length(self, way.at, stride, stride));
}

static sv_scalar compare_pointers(sv_translator *self) {
    sv_scalar a = sv_operand_scalar(self, SV_OpPtrDiff_Operand1),
              b = sv_operand_scalar(self, SV_OpPtrDiff_Operand2);
    if (operand_storage(self, SV_OpPtrDiff_Operand1) != SV_StorageClass_PhysicalStorageBuffer) {
        a.low = plain_offset(self, a.low);
        b.low = plain_offset(self, b.low);
    }
    if (self->instruction.opcode != SV_OpPtrDiff)
        return sv_narrow(
            sv_apply(self,
                     self->instruction.opcode == SV_OpPtrEqual ? SV_DO_IEqual : SV_DO_INotEqual,
                     SV_UINT64, a, b)
                .low);
    uint32_t target =
        sv_type_index(self, sv_pointee(self->module, sv_operand_type(self, SV_OpPtrDiff_Operand1)));
    sv_scalar stride = sv_constant(self, pointer_stride(self, SV_OpPtrDiff_Operand1, target));
    sv_scalar count =
        sv_apply(self, SV_DO_SDiv, SV_UINT64, sv_apply(self, SV_DO_ISub, SV_UINT64, a, b), stride);
    return sv_convert(self, SV_DO_SConvert, SV_UINT64,
                      sv_format_of(self, sv_type_of(self->module, self->instruction)), count);
}

/* Of two sets of memory operands, the second is the source's. One set serves both. */
static void copy_memory(sv_translator *self) {
    sv_memory_operands target =
        sv_memory_operands_at(self->instruction, SV_OpCopyMemory_Source + 1);
    sv_memory_operands source = target.end < self->instruction.count
                                    ? sv_memory_operands_at(self->instruction, target.end)
                                    : target;

    uint32_t type = sv_pointee(self->module, sv_operand_type(self, SV_OpCopyMemory_Source));
    store_through(self, SV_OpCopyMemory_Target,
                  load_through(self, SV_OpCopyMemory_Source, type, source), target);
}

bool sv_translate_memory(sv_translator *self) {
    uint32_t opcode = self->instruction.opcode,
             result = sv_word(self->instruction, SV_OpLoad_Result);
    switch (opcode) {
    case SV_OpLoad:
        sv_define(self, result,
                  load_through(self, SV_OpLoad_Pointer, sv_type_of(self->module, self->instruction),
                               sv_memory_operands_at(self->instruction, SV_OpLoad_Pointer + 1)));
        break;
    case SV_OpStore:
        store_through(self, SV_OpStore_Pointer, sv_operand_value(self, SV_OpStore_Object),
                      sv_memory_operands_at(self->instruction, SV_OpStore_Object + 1));
        break;
    case SV_OpCopyMemory: copy_memory(self); break;
    case SV_OpArrayLength:
    case SV_OpUntypedArrayLengthKHR:
        sv_define(self, result, sv_single(self, array_length(self)));
        break;
    case SV_OpPtrEqual:
    case SV_OpPtrNotEqual:
    case SV_OpPtrDiff: sv_define(self, result, sv_single(self, compare_pointers(self))); break;

    default:
        if (sv_is_variable(opcode)) sv_declare_variable(self);
        else if (sv_is_access_chain(opcode) || sv_is_untyped_access_chain(opcode))
            access_chain(self);
        else return sv_translate_atomic(self);
    }
    return true;
}
