/* Python values as an instruction's operands, checked against the grammar. */
#include "instruction.h"

#include "core/binary/walker.h"
#include "core/binary/writer.h"

typedef struct {
    sv_tables *tables;
    const sv_module *module;
    uint32_t id_limit;
    sv_buffer *words;
    sv_pattern pattern;
    const char *opname;
    /* The operand in hand. */
    const sv_operand_row *row;
    Py_ssize_t position;
    PyObject *value;
} encoder;

static bool refuse(const encoder *self, const char *wanted) {
    if (PyErr_Occurred() && PyErr_ExceptionMatches(PyExc_MemoryError)) return false;
    PyErr_Clear();
    PyErr_Format(self->tables->state->objects[SV_ERROR],
                 "%s: operand %zd ('%s') must be %s, not %R", self->opname, self->position,
                 sv_operand_label(self->module->grammar, self->row), wanted, self->value);
    return false;
}

static bool is_id(const encoder *self) {
    return Py_TYPE(self->value) == sv_type(self->tables->state, SV_ID_TYPE);
}

/* Not an Id, a bool or an enum member; NumPy's integers count. */
static bool is_plain_integer(const encoder *self) {
    return PyLong_CheckExact(self->value) ||
           (!PyLong_Check(self->value) && PyIndex_Check(self->value));
}

static bool put_id(encoder *self) {
    uint32_t id = 0;
    if (!(is_id(self) || is_plain_integer(self)) || !sv_to_word(self->value, &id) || id == 0 ||
        id > self->id_limit)
        return refuse(self, "an id of this module, or one from new_id()");
    sv_push(self->words, id);
    return true;
}

static bool put_string(encoder *self) {
    PyObject *bytes = PyUnicode_Check(self->value)
                          ? PyUnicode_AsEncodedString(self->value, "utf-8", "surrogateescape")
                          : NULL;
    char *text = NULL;
    bool ok = bytes != NULL && PyBytes_AsStringAndSize(bytes, &text, NULL) == 0;
    if (ok) {
        sv_append(self->words, text, strlen(text));
        sv_end_string(self->words);
    }
    Py_XDECREF(bytes);
    return ok || refuse(self, "a str without a zero character");
}

static bool integer_bits(PyObject *value, sv_number_format format, uint64_t *bits) {
    PyObject *index = PyNumber_Index(value);
    if (index == NULL) return false;
    *bits =
        format.is_signed ? (uint64_t)PyLong_AsLongLong(index) : PyLong_AsUnsignedLongLong(index);
    Py_DECREF(index);
    return !PyErr_Occurred() &&
           *bits == (format.is_signed ? (uint64_t)sv_sign_extend(*bits, format.width)
                                      : *bits & sv_low_bits(format.width));
}

static bool put_number(encoder *self, sv_number_format format) {
    if (format.width == 0 || format.width > 64)
        return refuse(self, "of a known number type of up to 64 bits");
    uint64_t bits = 0;
    bool ok = is_plain_integer(self) || (format.real && !PyLong_Check(self->value));
    if (ok && format.real) {
        double value = PyFloat_AsDouble(self->value);
        ok = !PyErr_Occurred() && sv_encode_float(format.real, value, &bits);
    } else if (ok) {
        ok = integer_bits(self->value, format, &bits);
    }
    char wanted[64];
    PyOS_snprintf(wanted, sizeof wanted, "a %u-bit %s", format.width,
                  format.real        ? "float"
                  : format.is_signed ? "signed integer"
                                     : "unsigned integer");
    if (ok) sv_push_number(self->words, bits, format.width);
    return ok || refuse(self, wanted);
}

static bool is_member_of(const encoder *self, const char *kind_name) {
    PyObject *name = PyLong_Check(self->value) ? PyType_GetName(Py_TYPE(self->value)) : NULL;
    const char *text = name ? PyUnicode_AsUTF8AndSize(name, NULL) : NULL;
    /* A versioned set's class, NonSemanticShaderDebugInfo100, stands for the set. */
    bool same = text != NULL && strncmp(text, kind_name, strlen(kind_name)) == 0 &&
                (unsigned char)text[strlen(kind_name)] <= '9';
    Py_XDECREF(name);
    return same;
}

/* A member of the kind's enum, its name or its number. */
static bool enum_value(encoder *self, uint32_t kind, uint32_t *value) {
    const sv_grammar *grammar = self->module->grammar;
    if (!PyUnicode_Check(self->value))
        return (is_plain_integer(self) ||
                is_member_of(self, sv_string(grammar, grammar->kinds[kind].name))) &&
               sv_to_word(self->value, value);
    Py_ssize_t length = 0;
    const char *text = PyUnicode_AsUTF8AndSize(self->value, &length);
    const sv_name_row *name = text ? sv_find_name(grammar, kind, text, (size_t)length) : NULL;
    if (name) *value = name->value;
    return name != NULL;
}

static uint32_t written_word(const encoder *self, uint32_t at) {
    return at < sv_length(self->words) ? sv_items(self->words)[at] : 0;
}

static bool put_enum(encoder *self) {
    const sv_grammar *grammar = self->module->grammar;
    uint32_t form = self->row->form,
             kind = form == SV_FORM_SPEC_OPCODE ? SV_KIND_OP : self->row->kind, import = 0,
             value = 0;
    if (form == SV_FORM_EXT_OPCODE) {
        import =
            sv_import_bits(self->module, written_word(self, sv_length(self->words) - 1), SV_NONE);
        kind = import & SV_IMPORT_KIND;
        if (kind == 0 && !((import & SV_IMPORT_NON_SEMANTIC) && is_plain_integer(self)))
            return refuse(self, "an instruction of a known, imported set");
    }
    bool ok = enum_value(self, kind, &value);
    const sv_entry_row *entry =
        form == SV_FORM_EXT_OPCODE && kind == 0 ? NULL : sv_find_value(grammar, kind, value);
    if (form == SV_FORM_EXT_OPCODE) ok = ok && sv_pattern_extended(&self->pattern, import, entry);
    else if (form == SV_FORM_SPEC_OPCODE) ok = ok && sv_pattern_inner_opcode(&self->pattern, entry);
    else if (form == SV_FORM_BIT_ENUM) ok = ok && sv_pattern_mask(&self->pattern, kind, value);
    else ok = ok && sv_pattern_enumerant(&self->pattern, kind, entry);
    sv_push(self->words, value);
    char wanted[SV_MAX_GRAMMAR_NAME + 16];
    PyOS_snprintf(wanted, sizeof wanted, "a member of %s",
                  sv_string(grammar, grammar->kinds[kind].name));
    return ok || refuse(self, wanted);
}

static bool put_operand(encoder *self) {
    uint32_t form = self->row->form;
    if (form <= SV_FORM_ID) return put_id(self);
    if (form == SV_FORM_STRING) return put_string(self);
    if (form == SV_FORM_INTEGER || form == SV_FORM_FLOAT)
        return put_number(self,
                          (sv_number_format){form == SV_FORM_FLOAT ? sv_float32 : NULL, 32, false});
    if (form == SV_FORM_NUMBER || form == SV_FORM_CASE)
        return put_number(self,
                          sv_operand_format(self->module, form, written_word(self, 1), SV_NONE));
    return put_enum(self);
}

bool sv_encode(sv_tables *tables, const sv_module *module, uint32_t id_limit, PyObject *operands,
               sv_buffer *words) {
    PyObject *error = tables->state->objects[SV_ERROR];
    encoder self = {.tables = tables, .module = module, .id_limit = id_limit, .words = words};
    const sv_entry_row *entry = sv_opcode_entry(module->grammar, written_word(&self, 0));
    if (words->failed) return PyErr_NoMemory();
    if (entry == NULL)
        return PyErr_Format(error, "the grammar has no opcode %u", written_word(&self, 0));
    self.opname = sv_string(module->grammar, entry->name);
    sv_pattern_begin(&self.pattern, module->grammar, entry);
    for (uint32_t at = 1; at < sv_length(words); at++) sv_pattern_take(&self.pattern);
    for (; self.position < PyTuple_Size(operands); self.position++) {
        self.value = PyTuple_GetItem(operands, self.position);
        self.row = sv_pattern_take(&self.pattern);
        if (self.row == NULL)
            return PyErr_Format(error, "%s: operand %zd (%R) is one too many", self.opname,
                                self.position, self.value);
        if (!put_operand(&self)) return false;
    }
    const sv_operand_row *missing = sv_pattern_finish(&self.pattern);
    if (missing)
        return PyErr_Format(error, "%s: operand %zd ('%s') is missing", self.opname, self.position,
                            sv_operand_label(module->grammar, missing));
    if (words->failed) return PyErr_NoMemory();
    if (sv_length(words) > SV_MAX_INSTRUCTION_WORDS)
        return PyErr_Format(error, "%s: an instruction is limited to 65535 words", self.opname);
    sv_items(words)[0] |= sv_length(words) << 16;
    return true;
}
