/* Reflection: every row must lie in the arena, and refer only to what exists. */
#include "harness.h"

#include "core/analysis/shapes.h"
#include "core/reflect/reflection.h"

/* The rows of a range, which is checked first. */
#define ROWS(type, rows, range) ((const type *)checked(rows, range, sizeof(type)))

static const void *checked(const sv_reflection *rows, sv_range range, size_t row_size) {
    CHECK(range.start % 8 == 0 && range.start + range.count * row_size <= rows->arena.size);
    return sv_range_start(rows, range);
}

static void check_text(const sv_reflection *rows, sv_text_span text) {
    CHECK((size_t)text.word * 4 + text.length <= rows->types->module->size);
}

static const sv_type_row *checked_type(const sv_reflection *rows, uint32_t type) {
    CHECK(type < sv_type_count(rows->types));
    return sv_type_at(rows->types, type);
}

/* Types are at most SV_MAX_TYPE_DEPTH deep. NOLINTNEXTLINE(misc-no-recursion) */
static void check_members(const sv_reflection *rows, sv_range members, uint64_t base) {
    for (uint32_t at = 0; at < members.count; at++) {
        const sv_layout_member *member = &ROWS(sv_layout_member, rows, members)[at];
        const sv_type_row *inner = checked_type(rows, checked_type(rows, member->type)->inner);
        check_text(rows, member->name);
        CHECK(member->absolute_offset == base + member->offset && member->size != SV_ABSENT);
        CHECK(inner->instruction.opcode == SV_OpTypePointer ? member->pointee < rows->pointees.count
                                                            : member->pointee == SV_NONE);
        CHECK(member->dims.count == member->array_strides.count);
        (void)ROWS(uint64_t, rows, member->dims);
        for (uint32_t axis = 0; axis < member->dims.count; axis++)
            CHECK(ROWS(uint64_t, rows, member->array_strides)[axis] != SV_ABSENT);
        check_members(rows, member->members, member->absolute_offset);
    }
}

static void check_layout(const sv_reflection *rows, const sv_layout *layout) {
    (void)checked_type(rows, layout->type);
    CHECK(layout->size != SV_ABSENT);
    check_members(rows, layout->members, 0);
}

static void check_globals(const sv_reflection *rows, sv_range globals) {
    for (uint32_t at = 0; at < globals.count; at++) {
        const sv_global *global = &ROWS(sv_global, rows, globals)[at];
        CHECK((global->kind == SV_BINDING) == (global->variable->descriptor_type != SV_NONE));
        check_text(rows, global->type_name);
        check_layout(rows, &global->layout);
    }
}

/* A row's path must lead from its variable's type to its own. */
static void check_path(const sv_reflection *rows, sv_interface side, const sv_interface_row *row) {
    const sv_module *module = rows->types->module;
    uint32_t id = sv_variable_type(module, sv_definition(module, row->variable));
    uint32_t path[SV_MAX_TYPE_DEPTH], length = sv_interface_path(rows, side, row, path);
    if (id == 0) return;
    const sv_type_row *type = checked_type(rows, sv_idmap_get(&rows->types->index_of, id) - 1);
    if (row->arrayed) type = checked_type(rows, type->element);
    for (uint32_t at = 0; at < length; at++) {
        CHECK(type->instruction.opcode == SV_OpTypeStruct && path[at] < type->member_count);
        type = checked_type(rows, sv_member_at(rows->types, type, path[at])->type);
    }
    CHECK(type == checked_type(rows, row->type));
}

/* Each part of a variable is interpolated as the variable says, unless it says more itself. */
static void check_interpolation(const sv_reflection *rows, const sv_interface_row *row) {
    sv_decorations variable;
    sv_error error;
    CHECK(sv_read_decorations(&variable, rows->types->module, rows->types->annotations,
                              row->variable, &error));
    bool is_per_vertex = row->interpolation == SV_INTERPOLATE_PER_VERTEX;
    if (sv_has(&variable, SV_HAS_PerVertexKHR)) CHECK(is_per_vertex);
    if (sv_has(&variable, SV_HAS_Flat)) CHECK(row->flat);
    if (sv_has(&variable, SV_HAS_NoPerspective)) CHECK(row->interpolation != SV_INTERPOLATE_SMOOTH);
    if (!is_per_vertex) CHECK(row->flat == (row->interpolation == SV_INTERPOLATE_FLAT));
}

static void check_interface(const sv_reflection *rows, sv_interface side) {
    for (uint32_t at = 0; at < side.parts.count; at++) {
        const sv_interface_part *part = &ROWS(sv_interface_part, rows, side.parts)[at];
        CHECK(part->parent == SV_NONE || part->parent < at);
        check_text(rows, part->name);
    }
    for (uint32_t at = 0; at < side.rows.count; at++) {
        const sv_interface_row *row = &ROWS(sv_interface_row, rows, side.rows)[at];
        CHECK(row->part < side.parts.count && (at == 0 || row[-1].location <= row->location));
        CHECK(row->built_in == SV_ABSENT || row->location == SV_ABSENT);
        check_text(rows, row->semantic);
        check_path(rows, side, row);
        check_interpolation(rows, row);
    }
}

static void check_entry_point(const sv_reflection *rows, const sv_entry_point *entry) {
    const sv_module *module = rows->types->module;
    check_text(rows, entry->name);
    check_globals(rows, entry->globals);
    check_interface(rows, entry->inputs);
    check_interface(rows, entry->outputs);
    for (uint32_t at = 0; at < entry->modes.count; at++) {
        sv_instruction mode = sv_instruction_at(module, ROWS(uint32_t, rows, entry->modes)[at]);
        CHECK(sv_word(mode, SV_OpExecutionMode_EntryPoint) == entry->id);
    }
    for (uint32_t at = 0; at < entry->arguments.count; at++)
        (void)checked_type(rows, ROWS(sv_argument, rows, entry->arguments)[at].type);
}

static void check_rows(const sv_reflection *rows) {
    check_globals(rows, rows->globals);
    for (uint32_t at = 0; at < rows->pointees.count; at++)
        check_layout(rows, &ROWS(sv_layout, rows, rows->pointees)[at]);
    for (uint32_t at = 0; at < rows->entry_points.count; at++)
        check_entry_point(rows, &ROWS(sv_entry_point, rows, rows->entry_points)[at]);
    for (uint32_t at = 0; at < rows->spec_constants.count; at++) {
        const sv_spec_constant *constant = &ROWS(sv_spec_constant, rows, rows->spec_constants)[at];
        (void)checked_type(rows, constant->type);
        CHECK(!sv_has_parts(sv_value_at(&rows->defaults, constant->value)));
    }
}

static void check_reflection(sv_context *context) {
    sv_error error;
    const sv_module *module = sv_context_module(context, &error);
    const sv_annotations *annotations = module ? sv_context_annotations(context, &error) : NULL;
    if (annotations == NULL) return;
    sv_constants constants = {.module = module, .annotations = annotations};
    sv_types types = {.module = module, .annotations = annotations, .constants = &constants};
    sv_reflection rows = {.types = &types};
    if (sv_reflect(&rows, context, &error)) check_rows(&rows);
    sv_reflection_free(&rows);
    sv_types_free(&types);
    sv_constants_free(&constants);
}

void fuzz(const uint8_t *data, size_t size) {
    sv_module module;
    if (map_input(&module, data, size)) {
        sv_context context = {.plain = unmapped(&module)};
        check_reflection(&context);
        sv_context_free(&context);
    }
    sv_module_free(&module);
}
