#include "types.h"

#include "core/binary/walker.h"

/* A type that waits for its parts. They are in `members`, where `type` is an id until it is read.
 */
typedef struct {
    sv_instruction instruction;
    uint32_t id, first_part, part_count, parts_read;
} frame;

typedef struct {
    sv_types *types;
    sv_error *error;
    uint32_t height;
    frame stack[SV_MAX_TYPE_DEPTH + 1];
} builder;

static uint32_t index_of(const sv_types *types, uint32_t id) {
    uint32_t index = sv_idmap_get(&types->index_of, id) - 1;
    return index < sv_type_count(types) && sv_type_at(types, index)->id == id ? index : SV_NONE;
}

static uint32_t part_count(const sv_types *types) {
    return (uint32_t)(types->members.size / sizeof(sv_member_row));
}

static sv_member_row *part_at(const sv_types *types, uint32_t index) {
    return (sv_member_row *)(void *)types->members.data + index;
}

static bool has_unknown_opcodes(sv_types *types) {
    const sv_module *module = types->module;
    for (uint32_t number = 0; !types->searched && number < module->count; number++)
        types->has_unknown_opcodes |=
            sv_opcode_entry(module->grammar, sv_instruction_at(module, number).opcode) == NULL;
    types->searched = true;
    return types->has_unknown_opcodes;
}

static bool blame(builder *self, uint32_t user, uint32_t id, const char *cause) {
    const sv_module *module = self->types->module;
    sv_instruction instruction = sv_definition(module, user);
    if (instruction.count == 0)
        return sv_fail(self->error, SV_BAD_MEANING, 0, "%%%u %s", id, cause);
    return sv_fail_at(module, instruction.start, SV_BAD_MEANING, self->error, "%%%u %s", id, cause);
}

static bool too_deep(builder *self, const frame *type) {
    return sv_fail_at(self->types->module, type->instruction.start, SV_BAD_MEANING, self->error,
                      "types are limited to a depth of %u, and can't hold themselves",
                      SV_MAX_TYPE_DEPTH);
}

static bool has_element(uint32_t opcode) {
    switch (opcode) {
    case SV_OpTypeMatrix:
    case SV_OpTypeFunction:
    case SV_OpTypeImage:
    case SV_OpTypeSampledImage:
    case SV_OpTypeCooperativeMatrixKHR:
    case SV_OpTypeCooperativeMatrixNV:
    case SV_OpTypeTensorARM: return true;
    default: return sv_is_array(opcode) || sv_is_vector(opcode);
    }
}

static void add_parts(sv_types *types, sv_instruction instruction, uint32_t first, uint32_t end) {
    for (uint32_t at = first; at < end; at++)
        sv_append(&types->members, &(sv_member_row){.type = sv_word(instruction, at)},
                  sizeof(sv_member_row));
}

static void add_parts_of(sv_types *types, sv_instruction type) {
    bool is_struct = type.opcode == SV_OpTypeStruct;
    uint32_t first = 2;
    if (has_element(type.opcode)) add_parts(types, type, first++, 3);
    if (is_struct || type.opcode == SV_OpTypeFunction) add_parts(types, type, first, type.count);
    while (is_struct && sv_frame(types->module, type.start + type.count, &type) &&
           type.opcode == SV_OpTypeStructContinuedINTEL)
        add_parts(types, type, 1, type.count);
}

static bool push(builder *self, uint32_t id, uint32_t user) {
    sv_types *types = self->types;
    const sv_grammar *grammar = types->module->grammar;
    for (uint32_t at = 0; at < self->height; at++)
        if (self->stack[at].id == id || at == SV_MAX_TYPE_DEPTH)
            return too_deep(self, &self->stack[at]);
    sv_instruction instruction = sv_definition(types->module, id);
    if (instruction.count == 0) {
        if (!has_unknown_opcodes(types)) return blame(self, user, id, "is not defined");
        instruction.opcode = SV_OpNop;
    } else {
        const sv_entry_row *entry = sv_opcode_entry(grammar, instruction.opcode);
        if (entry == NULL || strncmp(sv_string(grammar, entry->name), "OpType", 6) != 0)
            return blame(self, user, id, "isn't a type");
        if (!sv_check_operands(types->module, instruction, self->error)) return false;
    }
    uint32_t first = part_count(types);
    add_parts_of(types, instruction);
    self->stack[self->height++] = (frame){instruction, id, first, part_count(types) - first, 0};
    return !types->members.failed || sv_no_memory(self->error);
}

/* Its count is that of the elements that one invocation holds. */
static bool read_matrix_count(builder *self, sv_type_row *type) {
    uint32_t index;
    SV_TRY(sv_evaluate_null(self->types->constants, type->id, &index, self->error));
    const sv_value *null = sv_value_at(self->types->constants, index);
    type->has_count = sv_has_parts(null);
    type->count = null->count;
    type->why_uncounted =
        null->reason ? null->reason : "a cooperative matrix whose size can't be computed";
    return true;
}

static bool read_count(builder *self, sv_type_row *type) {
    uint32_t opcode = type->instruction.opcode, index;
    uint32_t operand = sv_word(type->instruction, SV_OpTypeArray_Length);
    type->has_count = opcode == SV_OpTypeVector || opcode == SV_OpTypeMatrix;
    if (type->has_count) type->count = operand;
    if (sv_is_dealt_out(self->types->constants, opcode)) return read_matrix_count(self, type);
    if (opcode != SV_OpTypeArray && opcode != SV_OpTypeVectorIdEXT) return true;
    SV_TRY(sv_evaluate(self->types->constants, operand, type->id, &index, self->error));
    const sv_value *length = sv_value_at(self->types->constants, index);
    if (length->kind == SV_VALUE_UNKNOWN) return true;
    if (length->kind != SV_VALUE_NUMBER || length->format.real != NULL ||
        (length->format.is_signed && sv_sign_extend(length->bits, length->format.width) < 0))
        return sv_fail_at(self->types->module, type->instruction.start, SV_BAD_MEANING, self->error,
                          "its length %%%u isn't a count", operand);
    type->has_count = true;
    type->count = length->bits;
    return true;
}

static bool read_decorations(builder *self, sv_type_row *type) {
    const sv_types *types = self->types;
    uint32_t opcode = type->instruction.opcode;
    if (opcode != SV_OpTypeStruct && !sv_is_array(opcode) && !sv_is_pointer(opcode)) return true;
    sv_annotation annotation;
    for (sv_annotation_cursor cursor =
             sv_annotations_of(types->annotations, types->module, type->id);
         sv_next_annotation(&cursor, &annotation);) {
        if (annotation.member != SV_NONE && annotation.member >= type->member_count) continue;
        sv_decorations *decorations =
            annotation.member == SV_NONE
                ? &type->decorations
                : &sv_member_at(types, type, annotation.member)->decorations;
        if (!sv_add_decoration(decorations, types->module, annotation, self->error)) return false;
    }
    return true;
}

static bool check_element(builder *self, const sv_type_row *type) {
    const sv_type_row *element = sv_type_at(self->types, type->element);
    uint32_t outer = type->instruction.opcode, inner = element->instruction.opcode;
    bool is_scalar = sv_is_number(inner) || sv_is_pointer(inner) || inner == SV_OpTypeBool;
    const char *fault = NULL;
    if (sv_is_vector(outer) && !is_scalar) fault = "isn't a scalar type";
    if (outer == SV_OpTypeMatrix && !sv_is_vector(inner)) fault = "isn't a vector type";
    if (outer == SV_OpTypeSampledImage && inner != SV_OpTypeImage) fault = "isn't an image type";
    return fault == NULL || inner == SV_OpNop || blame(self, type->id, element->id, fault);
}

static bool finish(builder *self, const frame *top) {
    sv_types *types = self->types;
    uint32_t index = sv_type_count(types), elements = has_element(top->instruction.opcode);
    sv_type_row type = {.instruction = top->instruction,
                        .id = top->id,
                        .element = elements ? part_at(types, top->first_part)->type : SV_NONE,
                        .inner = index,
                        .first_member = top->first_part + elements,
                        .member_count = top->part_count - elements};
    for (uint32_t at = 0; at < top->part_count; at++) {
        uint32_t depth = sv_type_at(types, part_at(types, top->first_part + at)->type)->depth;
        if (depth >= type.depth) type.depth = depth + 1;
    }
    if (type.depth > SV_MAX_TYPE_DEPTH) return too_deep(self, top);
    if ((elements && !check_element(self, &type)) || !read_count(self, &type) ||
        !read_decorations(self, &type))
        return false;
    sv_measure(types, &type);
    sv_append(&types->rows, &type, sizeof type);
    sv_idmap_set(&types->index_of, type.id, index + 1);
    return !(types->rows.failed || types->index_of.failed) || sv_no_memory(self->error);
}

/* Adds a type after its parts. A pointer's target isn't one of those. */
static bool build(builder *self, uint32_t id, uint32_t user) {
    bool ok = index_of(self->types, id) != SV_NONE || push(self, id, user);
    while (ok && self->height > 0) {
        frame *top = &self->stack[self->height - 1];
        if (top->parts_read == top->part_count) {
            ok = finish(self, top);
            self->height--;
            continue;
        }
        sv_member_row *part = part_at(self->types, top->first_part + top->parts_read);
        uint32_t index = index_of(self->types, part->type);
        if (index == SV_NONE) {
            ok = push(self, part->type, top->id);
            continue;
        }
        part->type = index;
        top->parts_read++;
    }
    return ok;
}

bool sv_find_type(sv_types *types, uint32_t id, uint32_t user, uint32_t *index, sv_error *error) {
    builder self; /* its stack is too large to zero for each type */
    self.types = types;
    self.error = error;
    self.height = 0;
    size_t rows_size = types->rows.size, members_size = types->members.size;
    uint32_t at = sv_type_count(types);
    bool ok = build(&self, id, user);
    /* Targets wait their turn, which ends cycles and keeps the stack within the limit. */
    for (; ok && at < sv_type_count(types); at++) {
        sv_instruction pointer = sv_type_at(types, at)->instruction;
        if (pointer.opcode != SV_OpTypePointer) continue;
        uint32_t target = sv_word(pointer, SV_OpTypePointer_Type);
        ok = build(&self, target, sv_type_at(types, at)->id);
        sv_type_at(types, at)->element = index_of(types, target);
    }
    if (!ok) {
        types->rows.size = rows_size;
        types->members.size = members_size;
    }
    *index = index_of(types, id);
    return ok;
}

void sv_types_free(sv_types *types) {
    sv_buffer_free(&types->rows);
    sv_buffer_free(&types->members);
    sv_idmap_free(&types->index_of);
}
