/* Quick questions about one type or constant, answered from the words alone. */
#ifndef SV_ANALYSIS_SHAPES_H
#define SV_ANALYSIS_SHAPES_H

#include "core/binary/numbers.h"
#include "core/binary/reader.h"

/* A type as a grid of scalars. For what is no scalar, vector or matrix, `scalar` is `opcode`. */
typedef struct {
    uint32_t id, opcode;
    uint32_t scalar, scalar_id; /* the opcode and the id of its components' type */
    uint32_t width;             /* of a number */
    uint32_t rows, columns;     /* a vector is one column */
    bool is_signed;
} sv_shape;

SV_INLINE sv_shape sv_shape_of(const sv_module *module, uint32_t type_id) {
    sv_instruction type = sv_definition(module, type_id);
    sv_shape shape = {type_id, type.opcode, 0, type_id, 0, 1, 1, false};
    if (type.opcode == SV_OpTypeMatrix) {
        shape.columns = sv_word(type, SV_OpTypeMatrix_ColumnCount);
        type = sv_definition(module, sv_word(type, SV_OpTypeMatrix_ColumnType));
    }
    if (type.opcode == SV_OpTypeVector) {
        shape.rows = sv_word(type, SV_OpTypeVector_ComponentCount);
        shape.scalar_id = sv_word(type, SV_OpTypeVector_ComponentType);
        type = sv_definition(module, shape.scalar_id);
    }
    shape.scalar = type.opcode;
    if (sv_is_number(type.opcode)) shape.width = sv_word(type, SV_OpTypeInt_Width);
    shape.is_signed = type.opcode == SV_OpTypeInt && sv_word(type, SV_OpTypeInt_Signedness) != 0;
    return shape;
}

/* How the scalars of a type are computed with. A bool is a 32-bit zero or one. */
SV_INLINE sv_number_format sv_scalar_format(const sv_module *module, uint32_t type_id) {
    sv_instruction type = sv_definition(module, type_id);
    if (type.opcode == SV_OpTypeVectorIdEXT)
        type_id = sv_word(type, SV_OpTypeVectorIdEXT_ComponentType);
    sv_shape shape = sv_shape_of(module, type_id);
    if (shape.scalar == SV_OpTypeBool) return (sv_number_format){NULL, 32, false};
    return sv_type_format(module, shape.scalar_id, SV_NONE);
}

/* The type of a value, or zero for an id that is none, such as a type, a label or a function. */
SV_INLINE uint32_t sv_value_type(const sv_module *module, uint32_t id) {
    sv_instruction value = sv_definition(module, id);
    return value.opcode == SV_OpFunction ? 0 : sv_type_of(module, value);
}

/* What a typed pointer points to, or zero. */
SV_INLINE uint32_t sv_pointee(const sv_module *module, uint32_t pointer_type) {
    sv_instruction pointer = sv_definition(module, pointer_type);
    return pointer.opcode == SV_OpTypePointer ? sv_word(pointer, SV_OpTypePointer_Type) : 0;
}

/* The storage class of a pointer type, or SV_NONE. */
SV_INLINE uint32_t sv_storage_class(const sv_module *module, uint32_t pointer_type) {
    sv_instruction pointer = sv_definition(module, pointer_type);
    return sv_is_pointer(pointer.opcode) ? sv_word(pointer, SV_OpTypePointer_StorageClass)
                                         : SV_NONE;
}

/* The type that a variable holds, or zero. */
SV_INLINE uint32_t sv_variable_type(const sv_module *module, sv_instruction variable) {
    if (variable.opcode == SV_OpUntypedVariableKHR)
        return sv_word(variable, SV_OpUntypedVariableKHR_DataType);
    return sv_pointee(module, sv_word(variable, SV_OpVariable_ResultType));
}

/* The id of a variable's initializer, or zero. */
SV_INLINE uint32_t sv_initializer_of(sv_instruction variable) {
    return sv_word(variable, variable.opcode == SV_OpVariable
                                 ? SV_OpVariable_Initializer
                                 : SV_OpUntypedVariableKHR_Initializer);
}

SV_INLINE uint32_t sv_without_arrays(const sv_module *module, uint32_t type_id) {
    for (uint32_t depth = 0; depth < SV_MAX_TYPE_DEPTH; depth++) {
        sv_instruction type = sv_definition(module, type_id);
        if (!sv_is_array(type.opcode)) break;
        type_id = sv_word(type, SV_OpTypeArray_ElementType);
    }
    return type_id;
}

/* The type of a composite type's member, element, column or component; zero if it has none. */
SV_INLINE uint32_t sv_part_type(sv_instruction type, uint64_t index) {
    if (type.opcode == SV_OpTypeStruct)
        return index < type.count ? sv_word(type, SV_OpTypeStruct_Member0Type + (uint32_t)index)
                                  : 0;
    bool repeats =
        sv_is_array(type.opcode) || sv_is_vector(type.opcode) || type.opcode == SV_OpTypeMatrix;
    return repeats ? sv_word(type, SV_OpTypeArray_ElementType) : 0;
}

/* The value of an integer constant that specialization can't change. */
SV_INLINE bool sv_fixed_integer(const sv_module *module, uint32_t id, uint64_t *value) {
    sv_instruction constant = sv_definition(module, id);
    if (constant.opcode != SV_OpConstant && constant.opcode != SV_OpConstantNull) return false;
    *value = sv_number_bits(constant, SV_OpConstant_Value, 2);
    return sv_definition(module, sv_type_of(module, constant)).opcode == SV_OpTypeInt;
}

/* The word of the name of an OpEntryPoint or an OpGraphEntryPointARM. */
SV_INLINE uint32_t sv_entry_name_word(sv_instruction entry) {
    return entry.opcode == SV_OpEntryPoint ? SV_OpEntryPoint_Name : SV_OpGraphEntryPointARM_Name;
}

/* Where either lists its first interface variable. */
SV_INLINE uint32_t sv_interface_start(sv_instruction entry) {
    size_t length = 0;
    if (sv_string_at(entry, sv_entry_name_word(entry), &length) == NULL) return entry.count;
    return sv_entry_name_word(entry) + 1 + (uint32_t)(length / 4);
}

/* From 1.4 on, an entry point lists each global variable that it uses, once. Before, it lists only
 * inputs and outputs, and may repeat them. */
SV_INLINE bool sv_lists_all_globals(uint32_t version) { return version >= 0x10400; }

/* Whether an entry point lists a variable that it uses. */
SV_INLINE bool sv_belongs_in_interface(const sv_module *module, sv_instruction variable) {
    uint32_t storage = sv_word(variable, SV_OpVariable_StorageClass);
    return sv_is_variable(variable.opcode) && storage != SV_StorageClass_Function &&
           (sv_lists_all_globals(sv_load(module->bytes, SV_HEADER_VERSION)) ||
            storage == SV_StorageClass_Input || storage == SV_StorageClass_Output);
}

/* Whether the string at a word is this text. */
SV_INLINE bool sv_string_is(sv_instruction instruction, uint32_t at, const char *text) {
    size_t length = 0;
    const char *found = sv_string_at(instruction, at, &length);
    return found != NULL && length == strlen(text) && memcmp(found, text, length) == 0;
}

/* Whether an extended instruction is of the set with this name. */
SV_INLINE bool sv_is_of_set(const sv_module *module, sv_instruction extended, const char *name) {
    sv_instruction import = sv_definition(module, sv_word(extended, SV_OpExtInst_Set));
    return import.opcode == SV_OpExtInstImport &&
           sv_string_is(import, SV_OpExtInstImport_Name, name);
}

/* The words of an access chain's operands. Zero stands for one that it doesn't have. */
typedef struct {
    uint32_t base_type, base, element, first_index;
} sv_chain_words;

SV_INLINE sv_chain_words sv_chain_words_of(uint32_t opcode) {
    sv_chain_words words = {.base = SV_OpAccessChain_Base};
    if (sv_is_untyped_access_chain(opcode)) {
        words.base_type = SV_OpUntypedAccessChainKHR_BaseType;
        words.base = SV_OpUntypedAccessChainKHR_Base;
    }
    words.first_index = words.base + 1;
    if (sv_is_element_access_chain(opcode)) words.element = words.first_index++;
    return words;
}

#endif
