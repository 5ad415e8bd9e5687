/* Gathers a module's rows, for all entry points together and for each. */
#include "builder.h"

#include "core/analysis/shapes.h"
#include "core/binary/walker.h"

/* The numbers of the instructions that reflection reads, besides variables and modes. */
typedef struct {
    sv_buffer entries, spec_constants;
} declarations;

static void link_mode(sv_reflection_builder *self, sv_instruction mode, uint32_t number) {
    uint32_t function = sv_word(mode, SV_OpExecutionMode_EntryPoint);
    sv_mode_link link = {number, sv_idmap_get(&self->last_mode, function)};
    sv_append(&self->modes, &link, sizeof link);
    sv_idmap_set(&self->last_mode, function, SV_ROW_COUNT(sv_mode_link, &self->modes));
}

static bool find_declarations(sv_reflection_builder *self, declarations *found) {
    const sv_module *module = self->module;
    for (uint32_t number = 0; number < module->count; number++) {
        sv_instruction instruction = sv_instruction_at(module, number);
        if (sv_is_scalar_spec_constant(instruction.opcode)) {
            sv_push(&found->spec_constants, number);
        } else if (sv_is_execution_mode(instruction.opcode)) {
            link_mode(self, instruction, number);
        } else if (sv_is_entry_point(instruction.opcode)) {
            SV_TRY(sv_check_operands(module, instruction, self->error));
            sv_push(&found->entries, number);
        }
    }
    bool failed = found->entries.failed || found->spec_constants.failed || self->modes.failed ||
                  self->last_mode.failed;
    return !failed || sv_no_memory(self->error);
}

static bool find_resources(sv_reflection_builder *self) {
    sv_buffer *resources = &self->reflection->resources;
    SV_TRY(sv_find_resources(self->module, self->types->annotations, resources, self->error));
    sv_idmap_init(&self->resource_of, sv_min(self->module->definitions.dense_count, 1024));
    for (uint32_t at = 0; at < sv_resource_count(resources); at++) {
        sv_idmap_set(&self->resource_of, sv_resource_at(resources, at)->id, at + 1);
        sv_push(&self->listed_in, 0);
    }
    self->size_constant = sv_workgroup_size_constant(resources);
    return !(self->resource_of.failed || self->listed_in.failed) || sv_no_memory(self->error);
}

/* One without a SpecId can't be set by the host, and gets no row. */
static bool add_spec_constant(sv_reflection_builder *self, uint32_t number, sv_range *rows) {
    const sv_module *module = self->module;
    sv_instruction constant = sv_instruction_at(module, number);
    uint32_t id = sv_word(constant, SV_OpSpecConstant_Result);
    sv_decorations decorations;
    SV_TRY(sv_read_decorations(&decorations, module, self->types->annotations, id, self->error));
    if (!sv_has(&decorations, SV_HAS_SpecId)) return true;
    if (sv_definition_number(module, id) != number)
        return sv_fail_at(module, constant.start, SV_BAD_MEANING, self->error,
                          "%%%u is already defined", id);
    sv_spec_constant row = {
        .id = id, .spec_id = decorations.numbers[SV_HAS_SpecId], .name = decorations.name};
    SV_TRY(sv_evaluate(&self->reflection->defaults, id, id, &row.value, self->error));
    SV_TRY(sv_find_type(self->types, sv_type_of(module, constant), id, &row.type, self->error));
    SV_RANGE(sv_spec_constant, self->reflection, *rows)[rows->count++] = row;
    return true;
}

static bool add_spec_constants(sv_reflection_builder *self, const sv_buffer *numbers) {
    sv_range *rows = &self->reflection->spec_constants;
    SV_TRY(sv_add_range(self, sv_length(numbers), sizeof(sv_spec_constant), rows));
    rows->count = 0;
    for (uint32_t at = 0; at < sv_length(numbers); at++)
        SV_TRY(add_spec_constant(self, sv_items(numbers)[at], rows));
    return true;
}

static bool add_entry_points(sv_reflection_builder *self, const sv_buffer *numbers) {
    sv_range *rows = &self->reflection->entry_points;
    SV_TRY(sv_add_range(self, sv_length(numbers), sizeof(sv_entry_point), rows));
    for (uint32_t at = 0; at < rows->count; at++) {
        sv_instruction entry = sv_instruction_at(self->module, sv_items(numbers)[at]);
        sv_entry_point row = {.globals = self->reflection->globals};
        if (rows->count > 1) {
            sv_selection_clear(&self->usage);
            SV_TRY(sv_select(&self->usage, entry, self->error));
            SV_TRY(sv_add_globals(self, true, &row.globals));
        }
        SV_TRY(sv_describe_entry_point(self, entry, &row));
        SV_RANGE(sv_entry_point, self->reflection, *rows)[at] = row;
    }
    return true;
}

/* Room for a usual shader. Growing to that size would take a tenth of its time. */
static bool make_room(sv_reflection_builder *self) {
    return (sv_reserve(&self->reflection->arena, 4096) &&
            sv_reserve(&self->reflection->resources, 16 * sizeof(sv_resource)) &&
            sv_reserve(&self->types->rows, 24 * sizeof(sv_type_row)) &&
            sv_reserve(&self->types->members, 32 * sizeof(sv_member_row)) &&
            sv_reserve(&self->interface_rows, 8 * sizeof(sv_interface_row))) ||
           sv_no_memory(self->error);
}

static bool build(sv_reflection_builder *self, sv_context *context, declarations *found) {
    sv_reflection *reflection = self->reflection;
    SV_TRY(make_room(self));
    SV_TRY(find_declarations(self, found));
    SV_TRY(sv_selection_init(&self->usage, context, self->error));
    for (uint32_t at = 0; at < sv_length(&found->entries); at++) {
        sv_instruction entry = sv_instruction_at(self->module, sv_items(&found->entries)[at]);
        SV_TRY(sv_select(&self->usage, entry, self->error));
    }
    SV_TRY(find_resources(self));
    SV_TRY(add_spec_constants(self, &found->spec_constants));
    SV_TRY(sv_add_globals(self, false, &reflection->globals));
    SV_TRY(add_entry_points(self, &found->entries));
    return sv_copy_range(self, &self->pointees, sizeof(sv_layout), &reflection->pointees);
}

bool sv_reflect(sv_reflection *reflection, sv_context *context, sv_error *error) {
    const sv_module *module = reflection->defaults.module = reflection->types->module;
    reflection->is_transposed = sv_has_transposed_source(module);
    sv_reflection_builder self = {
        .reflection = reflection, .module = module, .types = reflection->types, .error = error};
    declarations found = {0};
    bool ok = build(&self, context, &found);
    sv_buffer *buffers[] = {&found.entries,        &found.spec_constants, &self.modes,
                            &self.pointees,        &self.unfilled,        &self.interface_rows,
                            &self.interface_parts, &self.listed_in};
    for (size_t at = 0; at < SV_COUNT(buffers); at++) sv_buffer_free(buffers[at]);
    sv_idmap_free(&self.last_mode);
    sv_idmap_free(&self.resource_of);
    sv_selection_free(&self.usage);
    return ok;
}

void sv_reflection_free(sv_reflection *reflection) {
    sv_buffer_free(&reflection->arena);
    sv_buffer_free(&reflection->resources);
    sv_constants_free(&reflection->defaults);
}
