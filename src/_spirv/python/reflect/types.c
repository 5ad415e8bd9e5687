/* A spirv.Type for each of the core's type rows. */
#include "reflector.h"

bool sv_reflector_read_count(void *reflector, sv_type_row *type, uint32_t id) {
    const sv_reflector *self = reflector;
    PyObject *count = PyObject_CallFunction(self->read_length, "II", id, type->id);
    type->has_count = count != NULL && count != Py_None;
    if (type->has_count) type->count = PyLong_AsUnsignedLongLong(count);
    Py_XDECREF(count);
    return !PyErr_Occurred();
}

static size_t object_count(const sv_reflector *self) {
    return self->type_objects.size / sizeof(PyObject *);
}

void sv_reflector_drop_types(sv_reflector *self, size_t keep) {
    while (object_count(self) > keep) {
        self->type_objects.size -= sizeof(PyObject *);
        Py_DECREF(sv_type_objects(self)[object_count(self)]);
    }
}

static PyObject *members_of(const sv_reflector *self, const sv_type_row *type, bool as_names) {
    uint32_t count =
        as_names && type->instruction.opcode != SV_OpTypeStruct ? 0 : type->member_count;
    PyObject *tuple = PyTuple_New(count);
    bool ok = tuple != NULL;
    for (uint32_t at = 0; ok && at < count; at++) {
        const sv_member_row *member = sv_member_at(&self->types, type, at);
        PyObject *item = as_names ? sv_span_text(self->module, member->decorations.name)
                                  : Py_NewRef(sv_type_objects(self)[member->type]);
        ok = item != NULL && PyTuple_SetItem(tuple, at, item) == 0;
    }
    return sv_keep_if(ok, tuple);
}

PyObject *sv_type_image(const sv_reflector *self, const sv_type_row *type) {
    const size_t place_in_slots = 10;
    return sv_record_get(self->type_record, sv_type_object(self, type), place_in_slots);
}

static PyObject *image_of(const sv_reflector *self, const sv_type_row *type) {
    sv_instruction image = type->instruction;
    if (image.opcode == SV_OpTypeSampledImage)
        return sv_type_image(self, sv_type_at(&self->types, type->element));
    if (image.opcode != SV_OpTypeImage) return Py_NewRef(Py_None);
    sv_tables *tables = self->source->tables;
    PyObject *items[6] = {NULL}, **item = items;
    (void)(SV_NEXT(sv_enumerant(tables, "Dim", sv_word(image, 3))) &&
           SV_NEXT(PyLong_FromUnsignedLong(sv_word(image, 4))) &&
           SV_NEXT(PyBool_FromLong(sv_word(image, 5) != 0)) &&
           SV_NEXT(PyBool_FromLong(sv_word(image, 6) != 0)) &&
           SV_NEXT(PyLong_FromUnsignedLong(sv_word(image, 7))) &&
           SV_NEXT(sv_enumerant(tables, "ImageFormat", sv_word(image, 8))));
    PyObject *fields = sv_take_tuple(items, SV_COUNT(items));
    PyObject *info = fields ? PyObject_CallObject(self->image_class, fields) : NULL;
    Py_XDECREF(fields);
    return info;
}

/* What its text depends on, beyond the public fields. */
static PyObject *detail_of(const sv_reflector *self, sv_instruction type) {
    size_t length = 0;
    if (type.opcode == SV_OpTypeOpaque) {
        const char *name = sv_string_at(type, 2, &length);
        return sv_text(name, name ? length : 0);
    }
    return type.opcode == SV_OpTypeFloat && type.count > 3
               ? sv_enumerant(self->source->tables, "FPEncoding", sv_word(type, 3))
               : Py_NewRef(Py_None);
}

static PyObject *make_type(const sv_reflector *self, const sv_type_row *type) {
    sv_tables *tables = self->source->tables;
    sv_instruction instruction = type->instruction;
    uint32_t opcode = instruction.opcode;
    bool is_named = opcode == SV_OpTypeStruct && type->decorations.name.word != 0;
    bool has_element = type->element != SV_NONE && !sv_is_pointer(opcode);
    PyObject *items[13] = {NULL}, **item = items;
    (void)(SV_NEXT(sv_id(tables->state, type->id)) && SV_NEXT(sv_opcode(tables, opcode)) &&
           SV_NEXT(is_named ? sv_span_text(self->module, type->decorations.name) : SV_NOTHING) &&
           SV_NEXT(has_element ? Py_NewRef(sv_type_objects(self)[type->element]) : SV_NOTHING) &&
           SV_NEXT(type->has_count ? PyLong_FromUnsignedLongLong(type->count) : SV_NOTHING) &&
           SV_NEXT(members_of(self, type, false)) && SV_NEXT(members_of(self, type, true)) &&
           SV_NEXT(sv_is_number(opcode) ? PyLong_FromUnsignedLong(type->width) : SV_NOTHING) &&
           SV_NEXT(opcode == SV_OpTypeInt ? PyBool_FromLong(sv_word(instruction, 3) != 0)
                                          : SV_NOTHING) &&
           SV_NEXT(sv_is_pointer(opcode)
                       ? sv_enumerant(tables, "StorageClass", sv_word(instruction, 2))
                       : SV_NOTHING) &&
           SV_NEXT(image_of(self, type)) && SV_NEXT(detail_of(self, instruction)) &&
           SV_NEXT(SV_NOTHING));
    return sv_record_make(self->type_record, items, SV_COUNT(items));
}

/* All or none, so that no pointer is left without its target. */
static bool make_new_types(sv_reflector *self) {
    uint32_t first = (uint32_t)object_count(self), end = sv_type_count(&self->types);
    bool ok =
        sv_reserve(&self->type_objects, (end - first) * sizeof(PyObject *)) || PyErr_NoMemory();
    for (uint32_t at = first; ok && at < end; at++) {
        PyObject *object = make_type(self, sv_type_at(&self->types, at));
        ok = object != NULL;
        if (ok) sv_append(&self->type_objects, (void *)&object, sizeof(PyObject *));
    }
    for (uint32_t at = first; ok && at < end; at++) {
        const sv_type_row *type = sv_type_at(&self->types, at);
        if (type->instruction.opcode == SV_OpTypePointer)
            ok = PyObject_SetAttrString(sv_type_objects(self)[at], "element",
                                        sv_type_objects(self)[type->element]) == 0;
    }
    if (!ok) sv_reflector_drop_types(self, first);
    return ok;
}

const sv_type_row *sv_reflector_find_type(sv_reflector *self, uint32_t id, uint32_t user) {
    sv_error error;
    uint32_t index;
    if (sv_find_type(&self->types, id, user, &index, &error))
        return make_new_types(self) ? sv_type_at(&self->types, index) : NULL;
    if (!PyErr_Occurred()) sv_raise(self->source->state, &error);
    return NULL;
}
