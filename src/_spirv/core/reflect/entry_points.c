/* An entry point: its modes, its workgroups and a kernel's arguments. */
#include "builder.h"

#include "core/analysis/shapes.h"
#include "core/binary/walker.h"

/* Joining this many operands of a repeated mode to the next ones counts as one member. */
#define OPERANDS_IN_A_MEMBER 64u

static const sv_mode_link *link_at(const sv_reflection_builder *self, uint32_t link) {
    return &SV_ROWS(sv_mode_link, &self->modes)[link - 1];
}

static sv_instruction mode_at(const sv_reflection_builder *self, sv_range modes, uint32_t at) {
    return sv_instruction_at(self->module, SV_RANGE(uint32_t, self->reflection, modes)[at]);
}

static bool add_modes(sv_reflection_builder *self, uint32_t function, sv_range *modes) {
    uint32_t last = sv_idmap_get(&self->last_mode, function), count = 0;
    for (uint32_t link = last; link != 0; link = link_at(self, link)->earlier) count++;
    SV_TRY(sv_count_members(self, count, function));
    SV_TRY(sv_add_range(self, count, sizeof(uint32_t), modes));
    for (uint32_t link = last; link != 0; link = link_at(self, link)->earlier)
        SV_RANGE(uint32_t, self->reflection, *modes)[--count] = link_at(self, link)->number;
    return true;
}

static bool check_modes(sv_reflection_builder *self, sv_range modes) {
    sv_idmap operands_of = {0}; /* an ExecutionMode to its operands so far + 1 */
    bool ok = true;
    for (uint32_t at = 0; ok && at < modes.count; at++) {
        sv_instruction mode = mode_at(self, modes, at);
        uint32_t kind = sv_word(mode, SV_OpExecutionMode_Mode);
        uint32_t earlier = sv_max(sv_idmap_get(&operands_of, kind), 1) - 1;
        ok = sv_check_operands(self->module, mode, self->error) &&
             sv_count_members(self, earlier / OPERANDS_IN_A_MEMBER, 0);
        if (ok && at + 1 < modes.count)
            sv_idmap_set(&operands_of, kind, earlier + mode.count - SV_OpExecutionMode_Mode);
    }
    ok = ok && (!operands_of.failed || sv_no_memory(self->error));
    sv_idmap_free(&operands_of);
    return ok;
}

static bool read_decorations(sv_reflection_builder *self, uint32_t id, sv_decorations *found) {
    return sv_read_decorations(found, self->module, self->types->annotations, id, self->error);
}

/* The last size that is given by ids, or else the first. */
static sv_instruction size_mode(const sv_reflection_builder *self, sv_range modes) {
    sv_instruction found = {0};
    for (uint32_t at = modes.count; at-- > 0 && found.opcode != SV_OpExecutionModeId;)
        if (sv_is_size_mode(mode_at(self, modes, at))) found = mode_at(self, modes, at);
    return found;
}

static bool find_workgroup_size(sv_reflection_builder *self, sv_instruction entry,
                                sv_entry_point *row) {
    SV_TRY(sv_find_workgroup_size(self->types->constants, entry, size_mode(self, row->modes),
                                  self->size_constant, &row->workgroup_size, self->error));
    for (uint32_t axis = 0; row->workgroup_size.is_known && axis < 3; axis++) {
        sv_decorations decorations;
        SV_TRY(read_decorations(self, row->workgroup_size.ids[axis], &decorations));
        row->workgroup_spec_ids[axis] = sv_number_or_absent(&decorations, SV_HAS_SpecId);
    }
    return true;
}

/* Workgroup variables lie side by side, unless they are blocks, which alias. */
static bool sum_workgroup_memory(sv_reflection_builder *self, uint64_t *total) {
    const sv_buffer *roots = &self->usage.roots;
    for (uint32_t at = 0, index; at < sv_length(roots); at++) {
        const sv_resource *variable = sv_resource_with_id(self, sv_items(roots)[at]);
        if (!variable || variable->storage_class != SV_StorageClass_Workgroup || !variable->type)
            continue;
        SV_TRY(sv_find_type(self->types, variable->type, 0, &index, self->error));
        const sv_type_row *type = sv_type_at(self->types, index);
        uint64_t size = sv_size_of(self->types, type, &SV_NO_DECORATIONS);
        if (!sv_has(&type->decorations, SV_HAS_Block)) *total = sv_sum(*total, size);
        else if (size > *total) *total = size;
    }
    return sv_check_size(self, *total, 0);
}

static bool add_argument(sv_reflection_builder *self, sv_instruction parameter, sv_buffer *rows) {
    sv_argument row = {.id = sv_word(parameter, SV_OpFunctionParameter_Result)};
    sv_decorations decorations;
    SV_TRY(read_decorations(self, row.id, &decorations));
    SV_TRY(sv_count_members(self, 1, row.id));
    uint32_t type = sv_type_of(self->module, parameter);
    SV_TRY(sv_find_type(self->types, type, row.id, &row.type, self->error));
    row.name = decorations.name;
    sv_append(rows, &row, sizeof row);
    return true;
}

static bool add_arguments(sv_reflection_builder *self, uint32_t function, sv_range *arguments) {
    sv_buffer rows = {0};
    bool ok = true;
    for (uint32_t number = sv_definition_number(self->module, function);
         ok && ++number < self->module->count;) {
        sv_instruction instruction = sv_instruction_at(self->module, number);
        if (instruction.opcode == SV_OpLabel || instruction.opcode == SV_OpFunctionEnd) break;
        if (instruction.opcode == SV_OpFunctionParameter)
            ok = add_argument(self, instruction, &rows);
    }
    ok = ok && sv_copy_range(self, &rows, sizeof(sv_argument), arguments);
    sv_buffer_free(&rows);
    return ok;
}

bool sv_describe_entry_point(sv_reflection_builder *self, sv_instruction entry,
                             sv_entry_point *row) {
    bool is_graph = entry.opcode == SV_OpGraphEntryPointARM;
    uint32_t name_word = sv_entry_name_word(entry);
    size_t length = 0;
    (void)sv_string_at(entry, name_word, &length);
    row->name = (sv_text_span){entry.start + name_word, (uint32_t)length};
    row->id = sv_word(entry, name_word - 1);
    row->stage = is_graph ? SV_ABSENT : sv_word(entry, SV_OpEntryPoint_ExecutionModel);
    if (!is_graph) {
        if (sv_definition(self->module, row->id).opcode != SV_OpFunction)
            return sv_fail_at(self->module, entry.start, SV_BAD_MEANING, self->error,
                              "%%%u isn't a function", row->id);
        SV_TRY(add_modes(self, row->id, &row->modes));
        SV_TRY(check_modes(self, row->modes));
    }
    SV_TRY(sv_add_interface(self, entry, SV_StorageClass_Input, &row->inputs));
    SV_TRY(sv_add_interface(self, entry, SV_StorageClass_Output, &row->outputs));
    if (entry.opcode == SV_OpEntryPoint && sv_has_workgroups((uint32_t)row->stage))
        SV_TRY(find_workgroup_size(self, entry, row));
    SV_TRY(sum_workgroup_memory(self, &row->workgroup_memory));
    return row->stage != SV_ExecutionModel_Kernel || add_arguments(self, row->id, &row->arguments);
}
