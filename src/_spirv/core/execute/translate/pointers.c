/* Access chains, loads, stores and atomics. */
#include "translator.h"

/* A scalar of a variable that lives in registers. */
typedef struct {
    sv_scalar registers, known;
    uint32_t epoch, size;
} cell;

static void move_to_memory(sv_translator *self, uint32_t variable) {
    self->must_retry |= !sv_idmap_get(self->in_memory, variable);
    sv_idmap_set(self->in_memory, variable, 1);
}

/* NULL if the pointer's region is only known as the program runs. */
static const sv_region *region_of(const sv_translator *self, sv_scalar pointer) {
    uint64_t region;
    return sv_constant_bits(self, sv_narrow(pointer.high), &region)
               ? sv_region_at(self->program, (uint32_t)region)
               : NULL;
}

static bool constant_offset(const sv_translator *self, sv_scalar pointer, const sv_region *region,
                            sv_leaf leaf, uint64_t *offset) {
    bool is_constant = sv_constant_bits(self, sv_narrow(pointer.low), offset);
    *offset += leaf.offset;
    return is_constant && *offset + leaf.size <= region->memory.size;
}

/* NULL unless the scalar is in registers. */
static cell *cell_of(sv_translator *self, sv_scalar pointer, sv_leaf leaf) {
    const sv_region *region = region_of(self, pointer);
    uint64_t offset;
    if (region == NULL || region->kind != SV_REGION_REGISTERS) return NULL;
    if (constant_offset(self, pointer, region, leaf, &offset)) {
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
    move_to_memory(self, region->memory.id);
    return NULL;
}

static sv_step access_step(sv_translator *self, sv_step_kind kind, sv_leaf leaf,
                           uint32_t variable) {
    self->program->granule = sv_min(self->program->granule, leaf.size);
    return (sv_step){.kind = kind, .size = leaf.size, .detail = leaf.offset, .variable = variable};
}

sv_scalar sv_load_scalar(sv_translator *self, sv_scalar pointer, sv_leaf leaf, uint32_t variable) {
    cell *own = cell_of(self, pointer, leaf);
    if (own != NULL) {
        if (own->epoch != self->epoch) own->known = sv_copy(self, own->registers);
        own->epoch = self->epoch;
        return own->known;
    }
    const sv_region *region = region_of(self, pointer);
    uint64_t offset, bits = 0;
    if (region != NULL && region->kind == SV_REGION_HOST && !region->memory.is_written &&
        !region->memory.has_rows && constant_offset(self, pointer, region, leaf, &offset)) {
        memcpy(&bits, region->memory.data + offset, leaf.size);
        return sv_constant(self, bits);
    }
    uint32_t results[2] = {SV_ZERO, SV_ZERO};
    sv_emit(self, access_step(self, SV_STEP_LOAD, leaf, variable), results, leaf.size > 4 ? 2 : 1,
            (const uint32_t[]){pointer.low, pointer.high}, 2);
    return (sv_scalar){results[0], results[1]};
}

void sv_store_scalar(sv_translator *self, sv_scalar pointer, sv_leaf leaf, uint32_t variable,
                     sv_scalar value) {
    cell *own = cell_of(self, pointer, leaf);
    if (own == NULL) {
        sv_emit(self, access_step(self, SV_STEP_STORE, leaf, variable), NULL, 0,
                (const uint32_t[]){pointer.low, pointer.high, value.low, value.high}, 4);
        return;
    }
    sv_move(self, own->registers, value);
    own->known = value;
    own->epoch = self->epoch;
}

/* The offset and the region that a pointer of a storage class leads to. */
static sv_scalar resolved(sv_translator *self, sv_scalars pointer, uint32_t storage) {
    sv_scalar own = sv_scalar_at(self, pointer, 0);
    if ((storage == SV_StorageClass_Function || storage == SV_StorageClass_Private ||
         storage == SV_StorageClass_Input || storage == SV_StorageClass_Output) &&
        region_of(self, own) == NULL)
        move_to_memory(self, 0); /* it might lead to any variable */
    if (storage != SV_StorageClass_PhysicalStorageBuffer) return own;
    uint32_t results[2];
    sv_emit(self, (sv_step){.kind = SV_STEP_RESOLVE}, results, 2,
            (const uint32_t[]){own.low, own.high}, 2);
    return (sv_scalar){results[0], results[1]};
}

sv_scalars sv_load_value(sv_translator *self, sv_scalars pointer, uint32_t type_id,
                         uint32_t storage) {
    sv_scalar start = resolved(self, pointer, storage);
    uint32_t count = sv_find_leaves(self, type_id, pointer), first = sv_begin_value(self);
    for (uint32_t at = 0; at < count; at++) {
        if (storage != SV_StorageClass_UniformConstant) {
            sv_add_scalar(self,
                          sv_load_scalar(self, start, sv_leaf_at(self, at), pointer.variable));
            continue;
        }
        uint32_t region = sv_apply_words(self, SV_DO_IAdd, start.high, sv_word_constant(self, at));
        sv_add_scalar(self, (sv_scalar){region, region});
    }
    return sv_end_value(self, first);
}

void sv_store_value(sv_translator *self, sv_scalars pointer, uint32_t type_id, uint32_t storage,
                    sv_scalars value) {
    sv_scalar start = resolved(self, pointer, storage);
    for (uint32_t at = 0, count = sv_find_leaves(self, type_id, pointer); at < count; at++) {
        sv_scalar scalar = sv_scalar_at(self, value, at);
        if (storage == SV_StorageClass_Output && self->job->checks)
            sv_emit(self, (sv_step){.kind = SV_STEP_REQUIRE, .variable = pointer.variable}, NULL, 0,
                    &scalar.low, 1);
        sv_store_scalar(self, start, sv_leaf_at(self, at), pointer.variable, scalar);
    }
}

static uint32_t operand_storage(const sv_translator *self, uint32_t at) {
    return sv_storage_class(self->module, sv_operand_type(self, at));
}

static sv_scalars load_through(sv_translator *self, uint32_t at, uint32_t type_id) {
    return sv_load_value(self, sv_operand_value(self, at), type_id, operand_storage(self, at));
}

void sv_store_through(sv_translator *self, uint32_t at, sv_scalars value) {
    uint32_t type_id = self->own.opcode == SV_OpStore
                           ? sv_operand_type(self, SV_OpStore_Object)
                           : sv_pointee(self->module, sv_operand_type(self, at));
    sv_store_value(self, sv_operand_value(self, at), type_id, operand_storage(self, at), value);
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
    return sv_emit_one(self, (sv_step){.kind = SV_STEP_INDEX, .size = step, .variable = variable},
                       (const uint32_t[]){base, index, length}, 3);
}

/* How many elements fit between a pointer and the end of its region. The last needs no padding. */
static uint32_t runtime_length(sv_translator *self, sv_scalar pointer, uint64_t stride,
                               uint64_t element_size) {
    const sv_region *region = region_of(self, pointer);
    uint32_t size = region ? sv_word_constant(self, region->memory.size)
                           : sv_emit_one(self, (sv_step){.kind = SV_STEP_SIZE}, &pointer.high, 1);
    uint32_t room = sv_apply_words(
        self, SV_DO_ISub, sv_apply_words(self, SV_DO_UMax, size, pointer.low), pointer.low);
    room = sv_apply_words(
        self, SV_DO_IAdd, room,
        sv_word_constant(self, element_size < stride ? (uint32_t)(stride - element_size) : 0));
    return sv_apply_words(
        self, SV_DO_UDiv, room,
        sv_word_constant(self, stride - 1 < SV_FAR_OFFSET ? (uint32_t)stride : SV_NONE));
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

/* A signed index that has no bounds of its own. */
static void add_elements(sv_translator *self, chain *way, uint32_t word, uint64_t stride) {
    sv_number_format format = way->is_physical ? SV_UINT64 : SV_UINT32;
    sv_scalar index =
        sv_convert(self, SV_DO_SConvert, sv_format_of(self, sv_operand_type(self, word)), format,
                   sv_operand_scalar(self, word));
    add_offset(self, way,
               sv_apply(self, SV_DO_IMul, format, index,
                        sv_constant(self, stride & sv_low_bits(format.width))));
}

static void enter_descriptors(sv_translator *self, chain *way, uint32_t word) {
    const sv_type_row *array = sv_row(self, way->type);
    uint64_t each = 1;
    for (const sv_type_row *inner = sv_row(self, array->element);
         sv_is_array(inner->instruction.opcode); inner = sv_row(self, inner->element))
        each = sv_product(each, inner->count ? inner->count : 1);
    uint32_t length = sv_word_constant(self, (uint32_t)(way->pointer.descriptor_count / each));
    way->type = array->element;
    way->pointer.descriptor_count =
        sv_is_array(sv_row(self, way->type)->instruction.opcode) ? (uint32_t)each : 0;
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
    way->type = member->type;
    if (member->offset != 0)
        add_offset(
            self, way,
            sv_constant(self, member->offset < SV_FAR_OFFSET ? member->offset : SV_FAR_OFFSET));
}

static void enter_part(sv_translator *self, chain *way, uint32_t word) {
    sv_type_row type = *sv_row(self, way->type);
    if (type.element == SV_NONE || type.instruction.opcode >= SV_FIRST_EXTENSION_OPCODE) {
        sv_refuse_instruction(self);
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
        self, words.base_type ? sv_word(self->own, words.base_type)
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
    sv_chain_words words = sv_chain_words_of(self->own.opcode);
    chain way = start_chain(self, words);
    if (words.element != 0)
        add_elements(self, &way, words.element, pointer_stride(self, words.base, way.type));
    for (uint32_t word = words.first_index; word < self->own.count && sv_goes_on(self); word++) {
        uint32_t opcode = sv_row(self, way.type)->instruction.opcode;
        uint64_t index = SV_NONE;
        if (way.pointer.descriptor_count != 0 && sv_is_array(opcode))
            enter_descriptors(self, &way, word);
        else if (opcode != SV_OpTypeStruct) enter_part(self, &way, word);
        else
            enter_member(
                self, &way,
                sv_fixed_integer(self->module, sv_word(self->own, word), &index) ? index : SV_NONE);
    }
    sv_scalars end = sv_single(self, way.at);
    way.pointer.first = end.first;
    way.pointer.count = end.count;
    sv_define(self, sv_word(self->own, SV_OpAccessChain_Result), way.pointer);
}

static sv_scalar array_length(sv_translator *self) {
    bool is_typed = self->own.opcode == SV_OpArrayLength;
    sv_chain_words words =
        sv_chain_words_of(is_typed ? SV_OpAccessChain : SV_OpUntypedAccessChainKHR);
    chain way = start_chain(self, words);
    if (sv_goes_on(self)) enter_member(self, &way, sv_word(self->own, words.first_index));
    if (!sv_goes_on(self) || !sv_is_array(sv_row(self, way.type)->instruction.opcode))
        return sv_narrow(SV_ZERO);
    uint64_t stride = sv_part_stride(self, sv_row(self, way.type), &way.pointer);
    return sv_narrow(runtime_length(self, way.at, stride, stride));
}

static sv_scalar compare_pointers(sv_translator *self) {
    sv_scalar a = sv_operand_scalar(self, SV_OpPtrDiff_Operand1),
              b = sv_operand_scalar(self, SV_OpPtrDiff_Operand2);
    if (self->own.opcode != SV_OpPtrDiff)
        return sv_narrow(
            sv_apply(self, self->own.opcode == SV_OpPtrEqual ? SV_DO_IEqual : SV_DO_INotEqual,
                     SV_UINT64, a, b)
                .low);
    uint32_t target =
        sv_type_index(self, sv_pointee(self->module, sv_operand_type(self, SV_OpPtrDiff_Operand1)));
    sv_scalar stride = sv_constant(self, pointer_stride(self, SV_OpPtrDiff_Operand1, target));
    sv_scalar count =
        sv_apply(self, SV_DO_SDiv, SV_UINT64, sv_apply(self, SV_DO_ISub, SV_UINT64, a, b), stride);
    return sv_convert(self, SV_DO_SConvert, SV_UINT64,
                      sv_format_of(self, sv_type_of(self->module, self->own)), count);
}

static sv_operator atomic_operator(uint32_t opcode) {
    switch (opcode) {
    case SV_OpAtomicIIncrement:
    case SV_OpAtomicIAdd: return SV_DO_IAdd;
    case SV_OpAtomicIDecrement:
    case SV_OpAtomicISub: return SV_DO_ISub;
    case SV_OpAtomicSMin: return SV_DO_SMin;
    case SV_OpAtomicUMin: return SV_DO_UMin;
    case SV_OpAtomicSMax: return SV_DO_SMax;
    case SV_OpAtomicUMax: return SV_DO_UMax;
    case SV_OpAtomicAnd: return SV_DO_BitwiseAnd;
    case SV_OpAtomicOr: return SV_DO_BitwiseOr;
    case SV_OpAtomicXor: return SV_DO_BitwiseXor;
    case SV_OpAtomicFAddEXT: return SV_DO_FAdd;
    case SV_OpAtomicFMinEXT: return SV_DO_FMin;
    case SV_OpAtomicFMaxEXT: return SV_DO_FMax;
    default: return SV_DO_NOTHING; /* it loads, stores or exchanges */
    }
}

/* A barrier of which only the semantics at a word count, if they have any of these bits. */
static void fence(sv_translator *self, uint32_t scope, uint32_t at, uint32_t wanted,
                  uint32_t more) {
    uint64_t semantics = 0;
    sv_constant_bits(self, sv_operand_scalar(self, at), &semantics);
    if (self->job->checks && (semantics & wanted || scope != SV_NONE))
        sv_emit(
            self,
            (sv_step){.kind = SV_STEP_BARRIER, .code = scope, .detail = (uint32_t)semantics | more},
            NULL, 0, NULL, 0);
}

static void atomic(sv_translator *self) {
    const uint32_t both =
        SV_MemorySemantics_AcquireRelease | SV_MemorySemantics_SequentiallyConsistent;
    uint32_t opcode = self->own.opcode, at = sv_result_word(self->module->grammar, self->own) + 1,
             results[2];
    bool compares = opcode == SV_OpAtomicCompareExchange;
    uint32_t value_at = compares ? SV_OpAtomicCompareExchange_Value : at + 3;
    uint32_t type = opcode == SV_OpAtomicStore ? sv_operand_type(self, value_at)
                                               : sv_type_of(self->module, self->own);
    sv_number_format format = sv_format_of(self, type);
    sv_scalars pointer = sv_operand_value(self, at);
    sv_scalar start = resolved(self, pointer, operand_storage(self, at));
    sv_scalar value =
        value_at < self->own.count ? sv_operand_scalar(self, value_at) : sv_constant(self, 1);
    sv_scalar expected = sv_operand_scalar(self, SV_OpAtomicCompareExchange_Comparator);
    sv_step step =
        access_step(self, SV_STEP_ATOMIC, (sv_leaf){0, format.width / 8}, pointer.variable);
    step.code = opcode;
    step.operation = (sv_operation){atomic_operator(opcode), format, format};
    const sv_region *region = region_of(self, start);
    if (region != NULL && region->kind == SV_REGION_REGISTERS)
        move_to_memory(self, region->memory.id);
    if (sv_shape_of(self->module, type).rows != 1 || opcode == SV_OpAtomicFlagTestAndSet ||
        opcode == SV_OpAtomicFlagClear || opcode == SV_OpAtomicCompareExchangeWeak ||
        (step.operation.code != SV_DO_NOTHING && !sv_operation_is_sound(&step.operation)))
        sv_refuse_instruction(self);
    fence(self, SV_NONE, at + 2, both | SV_MemorySemantics_Release, 0);
    sv_emit(self, step, results, 2,
            (const uint32_t[]){start.low, start.high, value.low, value.high, expected.low,
                               expected.high},
            6);
    fence(self, SV_NONE, at + 2, both | SV_MemorySemantics_Acquire, 0);
    if (opcode != SV_OpAtomicStore)
        sv_define(
            self, sv_word(self->own, SV_OpAtomicLoad_Result),
            sv_single(self, (sv_scalar){results[0], format.width > 32 ? results[1] : SV_ZERO}));
}

static void control_barrier(sv_translator *self) {
    uint64_t scope = 0;
    sv_constant_bits(self, sv_operand_scalar(self, SV_OpControlBarrier_Execution), &scope);
    self->program->uses_subgroups |= scope == SV_Scope_Subgroup;
    fence(self, (uint32_t)scope, SV_OpControlBarrier_Semantics, 0, 0);
}

bool sv_translate_memory(sv_translator *self) {
    uint32_t opcode = self->own.opcode, result = sv_word(self->own, SV_OpLoad_Result);
    switch (opcode) {
    case SV_OpLoad:
        sv_define(self, result,
                  load_through(self, SV_OpLoad_Pointer, sv_type_of(self->module, self->own)));
        break;
    case SV_OpStore:
        sv_store_through(self, SV_OpStore_Pointer, sv_operand_value(self, SV_OpStore_Object));
        break;
    case SV_OpCopyMemory:
        sv_store_through(
            self, SV_OpCopyMemory_Target,
            load_through(self, SV_OpCopyMemory_Source,
                         sv_pointee(self->module, sv_operand_type(self, SV_OpCopyMemory_Source))));
        break;
    case SV_OpArrayLength:
    case SV_OpUntypedArrayLengthKHR:
        sv_define(self, result, sv_single(self, array_length(self)));
        break;
    case SV_OpPtrEqual:
    case SV_OpPtrNotEqual:
    case SV_OpPtrDiff: sv_define(self, result, sv_single(self, compare_pointers(self))); break;
    case SV_OpControlBarrier: control_barrier(self); break;
    case SV_OpMemoryBarrier: fence(self, SV_NONE, SV_OpMemoryBarrier_Semantics, SV_NONE, 0); break;
    default:
        if (sv_is_variable(opcode)) sv_declare_variable(self);
        else if (sv_is_access_chain(opcode) || sv_is_untyped_access_chain(opcode))
            access_chain(self);
        else if (sv_is_atomic(opcode)) atomic(self);
        else return false;
    }
    return true;
}
