/* Tables: the built-in grammar, or one that spirv.Grammar.load has packed. */
#include "tables.h"

static sv_tables *create(sv_state *state, const sv_grammar *grammar) {
    sv_tables *self = (sv_tables *)PyType_GenericAlloc(sv_type(state, SV_TABLES_TYPE), 0);
    if (self == NULL) return NULL;
    self->state = state;
    self->grammar = *grammar;
    self->members = (PyObject **)calloc((size_t)grammar->entries_count + grammar->kinds_count,
                                        sizeof(PyObject *));
    if (self->members == NULL) {
        Py_DECREF((PyObject *)self);
        return (sv_tables *)PyErr_NoMemory();
    }
    self->classes = self->members + grammar->entries_count;
    return self;
}

sv_tables *sv_builtin_tables(sv_state *state) { return create(state, &sv_builtin_grammar); }

sv_tables *sv_tables_of(sv_state *state, PyObject *grammar) {
    if (grammar == Py_None) return (sv_tables *)Py_NewRef(state->objects[SV_BUILTIN_TABLES]);
    PyObject *tables = PyObject_GetAttrString(grammar, "_tables");
    if (tables != NULL && Py_TYPE(tables) == sv_type(state, SV_TABLES_TYPE))
        return (sv_tables *)tables;
    Py_XDECREF(tables);
    PyErr_SetString(PyExc_TypeError, "grammar must be a spirv.Grammar or None");
    return NULL;
}

static const void *table_at(PyObject *packed, Py_ssize_t index, size_t row_size, uint32_t *count) {
    PyObject *bytes = PyTuple_GetItem(packed, index);
    if (bytes == NULL || !PyBytes_CheckExact(bytes) || (size_t)PyBytes_Size(bytes) > SV_MAX_BYTES)
        return NULL;
    *count = (uint32_t)((size_t)PyBytes_Size(bytes) / row_size);
    return PyBytes_AsString(bytes);
}

static PyObject *tables_new(PyTypeObject *type, PyObject *arguments, PyObject *keywords) {
    static char *names[] = {"packed", "owner", NULL};
    PyObject *packed, *owner;
    if (!PyArg_ParseTupleAndKeywords(arguments, keywords, "O!O", names, &PyTuple_Type, &packed,
                                     &owner))
        return NULL;
    sv_state *state = PyType_GetModuleState(type);
    sv_grammar grammar = {0};
    Py_ssize_t index = 0;
    bool ok = true;
#define READ(row, name)                                                                            \
    ok = ok &&                                                                                     \
         (grammar.name = table_at(packed, index++, sizeof(row), &grammar.name##_count)) != NULL;
    SV_TABLES(READ)
    if (!ok || !sv_grammar_is_sound(&grammar)) {
        PyErr_SetString(state->objects[SV_ERROR], "the grammar's tables are inconsistent");
        return NULL;
    }
    sv_tables *self = create(state, &grammar);
    if (self == NULL) return NULL;
    self->packed = Py_NewRef(packed);
    self->owner = Py_NewRef(owner);
    return (PyObject *)self;
}

static size_t cached_count(const sv_tables *self) {
    return self->members ? (size_t)self->grammar.entries_count + self->grammar.kinds_count : 0;
}

static int traverse(sv_tables *self, visitproc visit, void *arg) {
    Py_VISIT(Py_TYPE((PyObject *)self));
    Py_VISIT(self->owner);
    for (size_t at = 0; at < cached_count(self); at++) Py_VISIT(self->members[at]);
    return 0;
}

static int clear(sv_tables *self) {
    Py_CLEAR(self->owner);
    for (size_t at = 0; at < cached_count(self); at++) Py_CLEAR(self->members[at]);
    return 0;
}

static void dealloc(sv_tables *self) {
    PyObject_GC_UnTrack(self);
    clear(self);
    free((void *)self->members);
    Py_XDECREF(self->packed);
    sv_free_object(self);
}

static PyObject *pack(sv_tables *self, PyObject *Py_UNUSED(unused)) {
    PyObject *list = PyList_New(0);
    bool ok = list != NULL;
#define WRITE(row, name)                                                                           \
    ok = ok && sv_list_add(list, PyBytes_FromStringAndSize(                                        \
                                     (const char *)self->grammar.name,                             \
                                     (Py_ssize_t)(self->grammar.name##_count * sizeof(row))));
    SV_TABLES(WRITE)
    return sv_keep_if(ok, list);
}

static PyObject *enum_names(sv_tables *self, PyObject *Py_UNUSED(unused)) {
    PyObject *indices = PyDict_New();
    bool ok = indices != NULL;
    for (uint32_t kind = 0; ok && kind < self->grammar.kinds_count; kind++) {
        const sv_kind_row *row = &self->grammar.kinds[kind];
        if (row->form >= SV_FORM_VALUE_ENUM && row->form != SV_FORM_PAIR)
            ok = sv_dict_put(indices, PyUnicode_FromString(sv_string(&self->grammar, row->name)),
                             PyLong_FromUnsignedLong(kind));
    }
    return sv_keep_if(ok, indices);
}

static PyObject *enum_class(sv_tables *self, PyObject *argument) {
    uint32_t kind;
    if (!sv_to_word(argument, &kind)) return NULL;
    return kind < self->grammar.kinds_count ? sv_enum_class(self, kind)
                                            : PyErr_Format(PyExc_IndexError, "no kind %u", kind);
}

static PyObject *look_up(sv_tables *self, PyObject *arguments) {
    const char *kind_name;
    PyObject *name;
    if (!PyArg_ParseTuple(arguments, "sU", &kind_name, &name)) return NULL;
    Py_ssize_t length = 0;
    const char *text = PyUnicode_AsUTF8AndSize(name, &length);
    if (text == NULL) return NULL;
    uint32_t kind = sv_find_kind(&self->grammar, kind_name);
    const sv_name_row *row =
        kind == SV_NONE ? NULL : sv_find_name(&self->grammar, kind, text, (size_t)length);
    return row ? PyLong_FromUnsignedLong(row->value) : Py_NewRef(Py_None);
}

static PyObject *find_set(sv_tables *self, PyObject *name) {
    Py_ssize_t length = 0;
    const char *text = PyUnicode_AsUTF8AndSize(name, &length);
    if (text == NULL) return NULL;
    uint32_t kind = sv_find_set(&self->grammar, text, (size_t)length);
    return Py_BuildValue(
        "z", kind == SV_NONE ? NULL : sv_string(&self->grammar, self->grammar.kinds[kind].name));
}

static PyObject *set_info(sv_tables *self, PyObject *name) {
    const char *text = PyUnicode_AsUTF8AndSize(name, NULL);
    if (text == NULL) return NULL;
    uint32_t kind = sv_find_kind(&self->grammar, text);
    if (kind == SV_NONE || self->grammar.kinds[kind].form != SV_FORM_SET) Py_RETURN_NONE;
    return Py_BuildValue("Is", kind,
                         sv_string(&self->grammar, self->grammar.kinds[kind].import_name));
}

static PyObject *opcode_info(sv_tables *self, PyObject *argument) {
    uint32_t opcode;
    if (!sv_to_word(argument, &opcode)) return NULL;
    const sv_entry_row *entry = sv_opcode_entry(&self->grammar, opcode);
    if (entry == NULL) Py_RETURN_NONE;
    return Py_BuildValue("sNNI", sv_string(&self->grammar, entry->name),
                         PyBool_FromLong(entry->flags & SV_ENTRY_RESULT_TYPE),
                         PyBool_FromLong(entry->flags & SV_ENTRY_RESULT), entry->section);
}

static PyObject *vendor(sv_tables *self, PyObject *argument) {
    uint32_t number;
    if (!sv_to_word(argument, &number)) return NULL;
    const sv_vendor_row *row = sv_find_vendor(&self->grammar, number);
    if (row == NULL) Py_RETURN_NONE;
    return Py_BuildValue("ss", sv_string(&self->grammar, row->vendor),
                         sv_string(&self->grammar, row->tool));
}

static PyObject *vendor_number(sv_tables *self, PyObject *name) {
    for (uint32_t at = 0; at < self->grammar.vendors_count; at++) {
        const sv_vendor_row *row = &self->grammar.vendors[at];
        const char *tool = sv_string(&self->grammar, row->tool);
        PyObject *known = PyUnicode_FromFormat("%s%s%s", sv_string(&self->grammar, row->vendor),
                                               *tool ? " " : "", tool);
        int same = known ? PyObject_RichCompareBool(known, name, Py_EQ) : -1;
        Py_XDECREF(known);
        if (same != 0) return same < 0 ? NULL : PyLong_FromUnsignedLong(row->number);
    }
    Py_RETURN_NONE;
}

static PyObject *get_version(sv_tables *self, void *Py_UNUSED(closure)) {
    return PyLong_FromUnsignedLong(self->grammar.header[0]);
}

static PyMethodDef methods[] = {
    {"pack", (PyCFunction)pack, METH_NOARGS, NULL},
    {"enum_names", (PyCFunction)enum_names, METH_NOARGS, NULL},
    {"enum", (PyCFunction)enum_class, METH_O, NULL},
    {"look_up", (PyCFunction)look_up, METH_VARARGS, NULL},
    {"find_set", (PyCFunction)find_set, METH_O, NULL},
    {"set_info", (PyCFunction)set_info, METH_O, NULL},
    {"opcode_info", (PyCFunction)opcode_info, METH_O, NULL},
    {"vendor", (PyCFunction)vendor, METH_O, NULL},
    {"vendor_number", (PyCFunction)vendor_number, METH_O, NULL},
    {"spv", (PyCFunction)sv_tables_spv, METH_NOARGS, NULL},
    {"opmap", (PyCFunction)sv_tables_opmap, METH_NOARGS, NULL},
    {"opname", (PyCFunction)sv_tables_opname, METH_NOARGS, NULL},
    {NULL, NULL, 0, NULL},
};

static PyGetSetDef properties[] = {{"version", (getter)get_version, NULL, NULL, NULL},
                                   {NULL, NULL, NULL, NULL, NULL}};

static PyType_Slot slots[] = {
    {Py_tp_new, tables_new},
    {Py_tp_dealloc, dealloc},
    {Py_tp_traverse, traverse},
    {Py_tp_clear, clear},
    {Py_tp_methods, methods},
    {Py_tp_getset, properties},
    {0, NULL},
};

PyType_Spec sv_tables_spec = {"spirv._spirv.Tables", sizeof(sv_tables), 0,
                              SV_FINAL_TYPE | Py_TPFLAGS_HAVE_GC, slots};
