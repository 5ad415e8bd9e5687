/* The inputs and outputs of an entry point, with blocks and structs taken apart, and Vulkan's
 * assignment of locations to them. */
#include "builder.h"

#include "core/analysis/shapes.h"

/* What a block or a struct passes on to its members. */
#define INHERITED                                                                                  \
    (1u << SV_HAS_Flat | 1u << SV_HAS_NoPerspective | 1u << SV_HAS_PerVertexKHR |                  \
     1u << SV_HAS_Patch | 1u << SV_HAS_PerPrimitiveEXT)
/* A path of this many members takes as much room as a long name, and counts as one does. */
#define LONG_PATH 32u

typedef struct {
    sv_reflection_builder *builder;
    const sv_types *types;
    sv_buffer *rows, *parts;
    /* The rest is about the current variable. */
    uint32_t id;
    bool arrayed, has_location;
    uint64_t location; /* the next free one */
} flattener;

/* A variable or a member, on the way down. */
typedef struct {
    uint32_t parent, member, depth, type, usage, inherited;
    const sv_decorations *decorations;
} branch;

/* A member without a Location follows the one before. */
static void take_location(flattener *self, const sv_decorations *decorations) {
    if (!sv_has(decorations, SV_HAS_Location)) return;
    self->has_location = true;
    self->location = decorations->numbers[SV_HAS_Location];
}

static sv_interpolation interpolation_of(uint32_t flags) {
    if (flags >> SV_HAS_PerVertexKHR & 1) return SV_INTERPOLATE_PER_VERTEX;
    if (flags >> SV_HAS_Flat & 1) return SV_INTERPOLATE_FLAT;
    if (flags >> SV_HAS_NoPerspective & 1) return SV_INTERPOLATE_NO_PERSPECTIVE;
    return SV_INTERPOLATE_SMOOTH;
}

static bool add_row(flattener *self, const branch *leaf, uint32_t part) {
    const sv_decorations *decorations = leaf->decorations;
    const sv_type_row *type = sv_type_at(self->types, leaf->type);
    /* An array of blocks stays whole, and has what its members have. */
    const sv_type_row *inner = sv_type_at(self->types, type->inner);
    if (!self->has_location && inner->member_count > 0)
        take_location(self, &sv_member_at(self->types, inner, 0)->decorations);
    uint32_t flags = leaf->inherited | decorations->present | inner->on_every_member;
    bool is_built_in = sv_has(decorations, SV_HAS_BuiltIn);
    bool is_placed = self->has_location && !is_built_in;
    sv_interface_row row = {.variable = self->id,
                            .part = part,
                            .type = leaf->type,
                            .component = sv_decoration_or(decorations, SV_HAS_Component, 0),
                            .index = sv_decoration_or(decorations, SV_HAS_Index, 0),
                            .format = sv_vertex_format(self->types, type),
                            .location = is_placed ? self->location : SV_ABSENT,
                            .location_count = is_built_in ? 0 : type->locations,
                            .built_in = sv_number_or_absent(decorations, SV_HAS_BuiltIn),
                            .semantic = decorations->semantic,
                            .interpolation = interpolation_of(flags),
                            .flat = flags >> SV_HAS_Flat & 1,
                            .patch = flags >> SV_HAS_Patch & 1,
                            .per_primitive = flags >> SV_HAS_PerPrimitiveEXT & 1,
                            .arrayed = self->arrayed,
                            .used = leaf->usage != SV_NONE};
    if (is_placed) SV_TRY(sv_check_size(self->builder, row.location, self->id));
    SV_TRY(sv_check_size(self->builder, row.location_count, self->id));
    self->location = sv_sum(self->location, row.location_count);
    sv_append(self->rows, &row, sizeof row);
    return sv_count_members(self->builder, leaf->depth / LONG_PATH, self->id);
}

/* Types are at most SV_MAX_TYPE_DEPTH deep. NOLINTNEXTLINE(misc-no-recursion) */
static bool flatten(flattener *self, const branch *whole) {
    uint32_t part = SV_ROW_COUNT(sv_interface_part, self->parts);
    sv_interface_part row = {whole->parent, whole->member, whole->decorations->name};
    sv_append(self->parts, &row, sizeof row);
    take_location(self, whole->decorations);
    const sv_type_row *type = sv_type_at(self->types, whole->type);
    if (type->instruction.opcode != SV_OpTypeStruct) return add_row(self, whole, part);
    for (uint32_t at = 0; at < type->member_count; at++) {
        const sv_member_row *declared = sv_member_at(self->types, type, at);
        branch member = {.parent = part,
                         .member = at,
                         .depth = whole->depth + 1,
                         .type = declared->type,
                         .usage = sv_usage_of_member(&self->builder->usage, whole->usage, at),
                         .inherited = (whole->inherited | whole->decorations->present) & INHERITED,
                         .decorations = &declared->decorations};
        SV_TRY(flatten(self, &member));
    }
    return true;
}

static bool add_variable(flattener *self, uint32_t stage, const sv_resource *variable) {
    branch whole = {.parent = SV_NONE,
                    .member = SV_NONE,
                    .usage = sv_usage_of(&self->builder->usage, variable->id),
                    .decorations = &variable->decorations};
    SV_TRY(sv_expanded_type(self->builder, variable, &whole.type));
    const sv_type_row *type = sv_type_at(self->types, whole.type);
    self->id = variable->id;
    self->arrayed = sv_is_arrayed(self->types, stage, variable, type);
    self->has_location = false;
    if (self->arrayed) whole.type = type->element;
    return flatten(self, &whole);
}

static bool add_variables(flattener *self, sv_instruction entry, uint32_t storage_class) {
    sv_reflection_builder *builder = self->builder;
    for (uint32_t at = sv_interface_start(entry); at < entry.count; at++) {
        uint32_t id = sv_word(entry, at);
        const sv_resource *variable = sv_resource_with_id(builder, id);
        if (variable == NULL || variable->storage_class == SV_NONE)
            return sv_fail_at(builder->module, entry.start, SV_BAD_MEANING, builder->error,
                              "%%%u isn't a global variable", id);
        /* An entry point may list a variable twice. */
        uint32_t *listed_in = &sv_items(
            &builder->listed_in)[variable - sv_resource_at(&builder->reflection->resources, 0)];
        if (variable->storage_class != storage_class || *listed_in == builder->interface_count)
            continue;
        *listed_in = builder->interface_count;
        SV_TRY(add_variable(self, sv_word(entry, SV_OpEntryPoint_ExecutionModel), variable));
    }
    return true;
}

static int compare_rows(const void *left, const void *right) {
    const sv_interface_row *a = left, *b = right;
    if (a->location != b->location) return a->location < b->location ? -1 : 1;
    if (a->component != b->component) return a->component < b->component ? -1 : 1;
    if (a->index != b->index) return a->index < b->index ? -1 : 1;
    return (a->part > b->part) - (a->part < b->part);
}

bool sv_add_interface(sv_reflection_builder *builder, sv_instruction entry, uint32_t storage_class,
                      sv_interface *side) {
    flattener self = {.builder = builder,
                      .types = builder->types,
                      .rows = &builder->interface_rows,
                      .parts = &builder->interface_parts};
    self.rows->size = self.parts->size = 0;
    builder->interface_count++;
    SV_TRY(add_variables(&self, entry, storage_class));
    SV_TRY(sv_copy_range(builder, self.parts, sizeof(sv_interface_part), &side->parts));
    SV_TRY(sv_copy_range(builder, self.rows, sizeof(sv_interface_row), &side->rows));
    qsort(sv_range_start(builder->reflection, side->rows), side->rows.count,
          sizeof(sv_interface_row), compare_rows);
    return true;
}

uint32_t sv_interface_path(const sv_reflection *reflection, sv_interface side,
                           const sv_interface_row *row, uint32_t path[SV_MAX_TYPE_DEPTH]) {
    const sv_interface_part *parts = SV_RANGE(sv_interface_part, reflection, side.parts);
    uint32_t length = 0;
    for (uint32_t at = row->part; parts[at].parent != SV_NONE; at = parts[at].parent) length++;
    for (uint32_t at = row->part, left = length; left > 0; at = parts[at].parent)
        path[--left] = parts[at].member;
    return length;
}
