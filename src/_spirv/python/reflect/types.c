/* A spirv.Type for each of the core's type rows. */
#include "reflector.h"

static PyObject *members_of(const sv_reflector *self, PyObject *objects, const sv_type_row *type,
                            bool as_names) {
    uint32_t count =
        as_names && type->instruction.opcode != SV_OpTypeStruct ? 0 : type->member_count;
    PyObject *tuple = PyTuple_New(count);
    bool ok = tuple != NULL;
    for (uint32_t at = 0; ok && at < count; at++) {
        const sv_member_row *member = sv_member_at(&self->types, type, at);
        PyObject *item = as_names ? sv_span_text(self->module, member->decorations.name)
                                  : Py_XNewRef(PyList_GetItem(objects, member->type));
        ok = item != NULL && PyTuple_SetItem(tuple, at, item) == 0;
    }
    return sv_keep_if(ok, tuple);
}

static PyObject *image_of(const sv_reflector *self, PyObject *objects, const sv_type_row *type) {
    sv_instruction image = type->instruction;
    if (image.opcode == SV_OpTypeSampledImage)
        return sv_get(self->state, SV_RECORD_Type, SV_FIELD_Type_image,
                      PyList_GetItem(objects, type->element));
    if (image.opcode != SV_OpTypeImage) return Py_NewRef(Py_None);
    sv_tables *tables = self->source->tables;
    PyObject *dim = sv_enumerant(tables, "Dim", sv_word(image, SV_OpTypeImage_Dim));
    PyObject *format =
        dim ? sv_enumerant(tables, "ImageFormat", sv_word(image, SV_OpTypeImage_ImageFormat))
            : NULL;
    if (format == NULL) return sv_keep_if(false, dim);
    PyObject *fields = Py_BuildValue(
        "{sN sI sO sO sI sN}", "dim", dim, "depth", sv_word(image, SV_OpTypeImage_Depth), "arrayed",
        sv_word(image, SV_OpTypeImage_Arrayed) ? Py_True : Py_False, "multisampled",
        sv_word(image, SV_OpTypeImage_MS) ? Py_True : Py_False, "sampled",
        sv_word(image, SV_OpTypeImage_Sampled), "format", format);
    PyObject *no_arguments = fields ? PyTuple_New(0) : NULL;
    PyObject *info = no_arguments ? PyObject_Call(self->image_class, no_arguments, fields) : NULL;
    Py_XDECREF(no_arguments);
    Py_XDECREF(fields);
    return info;
}

/* What its text depends on, beyond the public fields. */
static PyObject *detail_of(const sv_reflector *self, sv_instruction type) {
    size_t length = 0;
    if (type.opcode == SV_OpTypeOpaque) {
        const char *name = sv_string_at(type, SV_OpTypeOpaque_Result + 1, &length);
        return sv_text(name, name ? length : 0);
    }
    return type.opcode == SV_OpTypeFloat && type.count > SV_OpTypeFloat_FloatingPointEncoding
               ? sv_enumerant(self->source->tables, "FPEncoding",
                              sv_word(type, SV_OpTypeFloat_FloatingPointEncoding))
               : Py_NewRef(Py_None);
}

static PyObject *make_type(const sv_reflector *self, PyObject *objects, const sv_type_row *type) {
    sv_tables *tables = self->source->tables;
    sv_instruction instruction = type->instruction;
    uint32_t opcode = instruction.opcode;
    bool is_named = opcode == SV_OpTypeStruct && type->decorations.name.word != 0;
    bool has_element = type->element != SV_NONE && !sv_is_pointer(opcode);
    sv_form form = {0};
    SV_FILL(form, Type_id, sv_id(self->state, type->id));
    SV_FILL(form, Type_opcode, sv_opcode(tables, opcode));
    SV_FILL(form, Type_name,
            is_named ? sv_span_text(self->module, type->decorations.name) : SV_NOTHING);
    SV_FILL(form, Type_element,
            Py_XNewRef(has_element ? PyList_GetItem(objects, type->element) : Py_None));
    SV_FILL(form, Type_count,
            type->has_count ? PyLong_FromUnsignedLongLong(type->count) : SV_NOTHING);
    SV_FILL(form, Type_members, members_of(self, objects, type, false));
    SV_FILL(form, Type_member_names, members_of(self, objects, type, true));
    SV_FILL(form, Type_width,
            sv_is_number(opcode) ? PyLong_FromUnsignedLong(type->width) : SV_NOTHING);
    SV_FILL(form, Type_signed,
            opcode == SV_OpTypeInt
                ? PyBool_FromLong(sv_word(instruction, SV_OpTypeInt_Signedness) != 0)
                : SV_NOTHING);
    SV_FILL(form, Type_storage_class,
            sv_is_pointer(opcode)
                ? sv_enumerant(tables, "StorageClass",
                               sv_word(instruction, SV_OpTypePointer_StorageClass))
                : SV_NOTHING);
    SV_FILL(form, Type_image, image_of(self, objects, type));
    SV_FILL(form, Type__detail, detail_of(self, instruction));
    SV_FILL(form, Type__text, SV_NOTHING);
    return sv_make(self->state, SV_RECORD_Type, &form);
}

/* All or none, so that no pointer is left without its target. */
bool sv_make_types(const sv_reflector *self, PyObject *objects) {
    uint32_t first = (uint32_t)PyList_Size(objects), end = sv_type_count(&self->types);
    bool ok = true;
    for (uint32_t at = first; ok && at < end; at++)
        ok = sv_list_add(objects, make_type(self, objects, sv_type_at(&self->types, at)));
    for (uint32_t at = first; ok && at < end; at++) {
        const sv_type_row *type = sv_type_at(&self->types, at);
        if (type->instruction.opcode == SV_OpTypePointer)
            ok = PyObject_SetAttrString(PyList_GetItem(objects, at), "element",
                                        PyList_GetItem(objects, type->element)) == 0;
    }
    /* One at a time, since deleting a longer slice takes memory. */
    for (Py_ssize_t size = PyList_Size(objects); !ok && size > first; size--)
        (void)PyList_SetSlice(objects, size - 1, size, NULL);
    return ok;
}
