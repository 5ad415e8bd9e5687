/* The inputs and outputs of an entry point, with blocks and structs taken apart. */
#include "reflector.h"

#define INHERITED (1u << SV_HAS_Flat | 1u << SV_HAS_Patch)

/* A variable or a member. It owns its name. */
typedef struct {
    PyObject *name, *usage;
    const sv_type_row *type;
    const sv_decorations *decorations;
    uint32_t flags, next_member;
} part;

typedef struct {
    sv_reflector *reflector;
    const sv_types *types;
    PyObject *record, *formats, *usage;
    uint32_t stage;
    /* The rest is about the current variable. */
    PyObject *found;
    uint32_t id;
    bool arrayed, has_location;
    uint64_t location;
} builder;

/* The VkFormat of a number or a vector, or of those in a matrix or an array. Zero for none. */
static uint32_t format_of(const sv_types *types, const sv_type_row *type) {
    type = sv_type_at(types, type->inner);
    if (type->instruction.opcode == SV_OpTypeMatrix) type = sv_type_at(types, type->element);
    bool is_vector = sv_is_vector(type->instruction.opcode);
    uint64_t count = is_vector ? type->count : 1;
    sv_instruction scalar = (is_vector ? sv_type_at(types, type->element) : type)->instruction;
    bool is_float = scalar.opcode == SV_OpTypeFloat, is_encoded = is_float && scalar.count > 3;
    if (!sv_is_number(scalar.opcode) || is_encoded || count < 1 || count > 4) return 0;
    /* Each width's formats with one to four channels. UINT is followed by SINT and SFLOAT. */
    static const uint8_t unsigned_formats[4][4] = {
        {13, 20, 27, 41}, {74, 81, 88, 95}, {98, 101, 104, 107}, {110, 113, 116, 119}};
    uint32_t kind = is_float ? 2 : sv_word(scalar, 3) != 0;
    for (uint32_t row = is_float; row < 4; row++)
        if (type->width == 8u << row) return unsigned_formats[row][count - 1] + kind;
    return 0;
}

/* Whether the stage has one of these for each vertex or primitive. */
static bool is_arrayed(const builder *self, const sv_resource *variable, const sv_type_row *type) {
    if (!sv_is_array(type->instruction.opcode)) return false;
    const sv_decorations *decorations = &variable->decorations;
    if (sv_has(decorations, SV_HAS_PerVertexKHR)) return true;
    const sv_type_row *inner = sv_type_at(self->types, type->inner);
    uint32_t built_in = sv_decoration_or(decorations, SV_HAS_BuiltIn, SV_NONE), stage = self->stage;
    if ((decorations->present | inner->decorations.present | inner->on_any_member) >> SV_HAS_Patch &
            1 ||
        sv_has(decorations, SV_HAS_PerTaskNV) || built_in == SV_BuiltIn_TessLevelOuter ||
        built_in == SV_BuiltIn_TessLevelInner || built_in == SV_BuiltIn_PrimitiveIndicesNV)
        return false;
    if (stage == SV_ExecutionModel_TessellationControl) return true;
    if (variable->storage_class == SV_StorageClass_Input)
        return stage == SV_ExecutionModel_TessellationEvaluation ||
               stage == SV_ExecutionModel_Geometry;
    return stage == SV_ExecutionModel_MeshEXT || stage == SV_ExecutionModel_MeshNV;
}

static void take_location(builder *self, const sv_decorations *decorations) {
    if (!sv_has(decorations, SV_HAS_Location)) return;
    self->has_location = true;
    self->location = decorations->numbers[SV_HAS_Location];
}

static bool add_leaf(builder *self, const part *leaf) {
    sv_reflector *reflector = self->reflector;
    const sv_decorations *decorations = leaf->decorations;
    const sv_type_row *inner = sv_type_at(self->types, leaf->type->inner);
    if (!self->has_location && inner->member_count > 0) /* an array of blocks */
        take_location(self, &sv_member_at(self->types, inner, 0)->decorations);
    bool is_built_in = sv_has(decorations, SV_HAS_BuiltIn);
    uint64_t locations = is_built_in ? 0 : leaf->type->locations;
    PyObject *items[14] = {NULL}, **item = items;
    (void)(SV_NEXT(sv_id(reflector->source->state, self->id)) && SV_NEXT(Py_NewRef(leaf->name)) &&
           SV_NEXT(Py_NewRef(sv_type_object(reflector, leaf->type))) &&
           SV_NEXT(self->has_location && !is_built_in
                       ? sv_reflector_size(reflector, self->location, self->id)
                       : SV_NOTHING) &&
           SV_NEXT(sv_reflector_size(reflector, locations, self->id)) &&
           SV_NEXT(PyLong_FromUnsignedLong(sv_decoration_or(decorations, SV_HAS_Component, 0))) &&
           SV_NEXT(PyLong_FromUnsignedLong(sv_decoration_or(decorations, SV_HAS_Index, 0))) &&
           SV_NEXT(is_built_in ? sv_enumerant(reflector->source->tables, "BuiltIn",
                                              decorations->numbers[SV_HAS_BuiltIn])
                               : SV_NOTHING) &&
           SV_NEXT(sv_vulkan_member(self->formats, format_of(self->types, leaf->type))) &&
           SV_NEXT(decorations->semantic.word
                       ? sv_span_text(reflector->module, decorations->semantic)
                       : SV_NOTHING) &&
           SV_NEXT(PyBool_FromLong(leaf->flags >> SV_HAS_Flat & 1)) &&
           SV_NEXT(PyBool_FromLong(leaf->flags >> SV_HAS_Patch & 1)) &&
           SV_NEXT(PyBool_FromLong(self->arrayed)) &&
           SV_NEXT(PyBool_FromLong(leaf->usage != NULL)));
    self->location = sv_sum(self->location, locations);
    return sv_list_add(self->found, sv_record_make(self->record, items, SV_COUNT(items)));
}

/* Both halves are cut short, since names can be long and structs deep. */
static PyObject *path_to(const builder *self, const part *parent, uint32_t member) {
    sv_text_span name = sv_member_at(self->types, parent->type, member)->decorations.name;
    PyObject *own = sv_span_text(self->reflector->module, name);
    if (own == NULL || PyUnicode_GetLength(parent->name) == 0) return own;
    PyObject *path = name.length ? PyUnicode_FromFormat("%.512U.%.512U", parent->name, own)
                                 : PyUnicode_FromFormat("%.512U.%u", parent->name, member);
    Py_DECREF(own);
    return path;
}

static bool next_member(const builder *self, part *parent, part *member) {
    uint32_t number = parent->next_member++;
    const sv_member_row *row = sv_member_at(self->types, parent->type, number);
    *member = (part){.type = sv_type_at(self->types, row->type),
                     .decorations = &row->decorations,
                     .flags = (parent->flags | row->decorations.present) & INHERITED};
    return sv_member_usage(parent->usage, number, &member->usage) &&
           (member->name = path_to(self, parent, number)) != NULL;
}

static bool add_parts(builder *self, part whole) {
    part stack[SV_MAX_TYPE_DEPTH + 1];
    uint32_t height = 1;
    stack[0] = whole;
    bool ok = whole.name != NULL;
    while (ok && height > 0) {
        part *top = &stack[height - 1];
        if (top->next_member == 0) take_location(self, top->decorations);
        bool is_struct = top->type->instruction.opcode == SV_OpTypeStruct;
        if (is_struct && top->next_member < top->type->member_count) {
            ok = next_member(self, top, &stack[height++]);
            continue;
        }
        ok = is_struct || add_leaf(self, top);
        Py_DECREF(stack[--height].name);
    }
    while (height > 0) Py_XDECREF(stack[--height].name);
    return ok;
}

static bool add_variable(builder *self, const sv_resource *variable) {
    PyObject *usage;
    const sv_type_row *type = sv_reflector_variable_type(self->reflector, variable);
    if (type == NULL || !sv_look_up(self->usage, variable->id, &usage)) return false;
    self->id = variable->id;
    self->arrayed = is_arrayed(self, variable, type);
    self->has_location = false;
    return add_parts(
        self, (part){.name = sv_span_text(self->reflector->module, variable->decorations.name),
                     .usage = usage,
                     .type = self->arrayed ? sv_type_at(self->types, type->element) : type,
                     .decorations = &variable->decorations,
                     .flags = variable->decorations.present & INHERITED});
}

/* `lists` are the inputs and the outputs. */
static bool add_variables(builder *self, sv_instruction entry, PyObject **lists) {
    size_t length = 0;
    (void)sv_string_at(entry, 3, &length);
    sv_idmap seen = {0};
    sv_error error;
    bool ok = true;
    for (uint32_t at = 4 + (uint32_t)(length / 4); ok && at < entry.count; at++) {
        uint32_t id = sv_word(entry, at);
        if (sv_idmap_get(&seen, id)) continue;
        sv_idmap_set(&seen, id, 1);
        const sv_resource *variable = sv_reflector_resource(self->reflector, id);
        if (seen.failed) ok = PyErr_NoMemory();
        else if (variable == NULL || variable->storage_class == SV_NONE) {
            sv_fail_at(self->reflector->module, entry.start, SV_BAD_MEANING, &error,
                       "%%%u isn't a global variable", id);
            ok = sv_raise(self->reflector->source->state, &error);
        } else if (variable->storage_class == SV_StorageClass_Input ||
                   variable->storage_class == SV_StorageClass_Output) {
            self->found = lists[variable->storage_class == SV_StorageClass_Output];
            ok = add_variable(self, variable);
        }
    }
    sv_idmap_free(&seen);
    return ok;
}

PyObject *sv_reflector_interface(sv_reflector *reflector, PyObject *arguments) {
    builder self = {.reflector = reflector, .types = &reflector->types};
    uint32_t offset;
    if (!PyArg_ParseTuple(arguments, "O!O!O!O&", sv_type(reflector->source->state, SV_RECORD_TYPE),
                          &self.record, &PyDict_Type, &self.formats, &PyDict_Type, &self.usage,
                          sv_to_word, &offset))
        return NULL;
    sv_instruction entry;
    if (offset >= reflector->module->size || !sv_frame(reflector->module, offset / 4, &entry))
        return PyErr_Format(PyExc_ValueError, "no instruction is at byte %u", offset);
    self.stage = sv_word(entry, 1);
    PyObject *lists[2] = {PyList_New(0), NULL};
    lists[1] = lists[0] ? PyList_New(0) : NULL;
    bool ok = lists[1] != NULL && add_variables(&self, entry, lists);
    lists[0] = sv_keep_if(ok, lists[0]);
    return sv_take_tuple(lists, SV_COUNT(lists));
}
