/* A grammar's dictionaries and enum classes, built from its tables on first use. */
#include "tables.h"

static bool put_number(PyObject *dict, const char *name, uint32_t value) {
    PyObject *key = PyUnicode_FromString(name);
    return sv_dict_put(dict, key, key ? PyLong_FromUnsignedLong(value) : NULL);
}

typedef enum { ENUM_MEMBERS, HEADER_VALUES, HEADER_MASKS, HEADER_SHIFTS } spelling;

static PyObject *names_dict(const sv_grammar *grammar, uint32_t kind, spelling how) {
    const sv_kind_row *row = &grammar->kinds[kind];
    PyObject *dict = PyDict_New();
    bool ok = dict != NULL && (how != HEADER_MASKS || put_number(dict, "MaskNone", 0));
    for (uint32_t at = row->names; ok && at < row->names + row->name_count; at++) {
        const sv_name_row *name = &grammar->names[at];
        if (name->value == 0 && how >= HEADER_MASKS) continue;
        ok = put_number(dict, sv_string(grammar, name->identifier),
                        how == HEADER_SHIFTS ? sv_lowest_bit(name->value) : name->value);
        /* Dim["2D"] works too. */
        if (ok && how == ENUM_MEMBERS)
            ok = put_number(dict, sv_string(grammar, name->text), name->value);
    }
    return sv_keep_if(ok, dict);
}

static bool put_names(PyObject *spv, const sv_grammar *grammar, uint32_t kind, const char *suffix,
                      spelling how) {
    PyObject *key =
        PyUnicode_FromFormat("%s%s", sv_string(grammar, grammar->kinds[kind].name), suffix);
    return sv_dict_put(spv, key, key ? names_dict(grammar, kind, how) : NULL);
}

PyObject *sv_tables_spv(sv_tables *tables, PyObject *Py_UNUSED(unused)) {
    const sv_grammar *grammar = &tables->grammar;
    /* Khronos's headers give the revision as 1, whatever the grammar's is. */
    PyObject *spv =
        Py_BuildValue("{sIsIsisisi}", "MagicNumber", SV_MAGIC, "Version", grammar->header[0],
                      "Revision", 1, "OpCodeMask", 0xFFFF, "WordCountShift", 16);
    bool ok = spv != NULL;
    for (uint32_t kind = 0; ok && kind < grammar->kinds_count; kind++) {
        uint32_t form = grammar->kinds[kind].form;
        if (grammar->kinds[kind].flags & SV_KIND_LOCAL) continue;
        if (form == SV_FORM_OPCODES || form == SV_FORM_VALUE_ENUM)
            ok = put_names(spv, grammar, kind, "", HEADER_VALUES);
        if (form == SV_FORM_BIT_ENUM)
            ok = put_names(spv, grammar, kind, "Shift", HEADER_SHIFTS) &&
                 put_names(spv, grammar, kind, "Mask", HEADER_MASKS);
    }
    return sv_keep_if(ok, spv);
}

static PyObject *read_only(PyObject *dict_item) {
    PyObject *proxy = dict_item ? PyDictProxy_New(dict_item) : NULL;
    Py_XDECREF(dict_item);
    return proxy;
}

PyObject *sv_tables_opmap(sv_tables *tables, PyObject *Py_UNUSED(unused)) {
    return read_only(names_dict(&tables->grammar, SV_KIND_OP, HEADER_VALUES));
}

PyObject *sv_tables_opname(sv_tables *tables, PyObject *Py_UNUSED(unused)) {
    const sv_grammar *grammar = &tables->grammar;
    PyObject *dict = PyDict_New();
    bool ok = dict != NULL;
    for (uint32_t opcode = 0; ok && opcode < grammar->opcodes_count; opcode++) {
        const sv_entry_row *entry = sv_opcode_entry(grammar, opcode);
        PyObject *key = entry ? PyLong_FromUnsignedLong(opcode) : NULL;
        if (entry)
            ok = sv_dict_put(dict, key,
                             key ? PyUnicode_FromString(sv_string(grammar, entry->name)) : NULL);
    }
    return read_only(sv_keep_if(ok, dict));
}

static PyObject *make_class(sv_tables *tables, uint32_t kind) {
    const sv_kind_row *row = &tables->grammar.kinds[kind];
    const char *name = sv_string(&tables->grammar, row->name);
    PyObject *library = PyImport_ImportModule("enum");
    PyObject *base =
        library
            ? PyObject_GetAttrString(library, row->form == SV_FORM_BIT_ENUM ? "IntFlag" : "IntEnum")
            : NULL;
    PyObject *arguments =
        base ? Py_BuildValue("sN", name, names_dict(&tables->grammar, kind, ENUM_MEMBERS)) : NULL;
    PyObject *keywords = arguments ? Py_BuildValue("{ss}", "module", "spirv") : NULL;
    PyObject *made = keywords ? PyObject_Call(base, arguments, keywords) : NULL;
    PyObject *doc = made ? PyUnicode_FromFormat(row->form >= SV_FORM_OPCODES
                                                    ? "The instructions of %s."
                                                    : "The values of the operand kind %s.",
                                                row->form == SV_FORM_OPCODES ? "SPIR-V" : name)
                         : NULL;
    bool ok = doc != NULL && PyObject_SetAttrString(made, "__doc__", doc) == 0;
    PyObject *adopted =
        ok && tables->owner ? PyObject_CallMethod(tables->owner, "_adopt", "(O)", made) : NULL;
    ok = ok && (tables->owner == NULL || adopted != NULL);
    PyObject *temporaries[] = {library, base, arguments, keywords, doc, adopted};
    for (size_t at = 0; at < SV_COUNT(temporaries); at++) Py_XDECREF(temporaries[at]);
    return sv_keep_if(ok, made);
}

/* Stores the item unless another thread has stored its own, and returns the winner. */
static PyObject *cache(sv_tables *tables, PyObject **field, PyObject *item) {
    if (item == NULL) return NULL;
    PyObject *winner = NULL;
    bool stored = false;
    SV_LOCK(tables);
    stored = *field == NULL;
    if (stored) *field = item;
    winner = Py_NewRef(*field);
    SV_UNLOCK();
    if (!stored) Py_DECREF(item);
    return winner;
}

PyObject *sv_enum_class(sv_tables *tables, uint32_t kind) {
    PyObject *known = sv_read_once(tables, (void **)&tables->classes[kind]);
    return known ? Py_NewRef(known)
                 : cache(tables, &tables->classes[kind], make_class(tables, kind));
}

static PyObject *call_class(sv_tables *tables, uint32_t kind, uint32_t value) {
    PyObject *class_object = sv_enum_class(tables, kind);
    PyObject *member = class_object ? PyObject_CallFunction(class_object, "I", value) : NULL;
    Py_XDECREF(class_object);
    return member;
}

/* What another grammar shares with the built-in one is the built-in member, so `is` works. */
PyObject *sv_make_member(sv_tables *tables, uint32_t kind, const sv_entry_row *entry) {
    sv_tables *builtin = (sv_tables *)tables->state->objects[SV_BUILTIN_TABLES];
    const sv_grammar *own = &tables->grammar;
    uint32_t twin_kind = sv_find_kind(&builtin->grammar, sv_string(own, own->kinds[kind].name));
    const sv_entry_row *twin =
        twin_kind == SV_NONE ? NULL : sv_find_value(&builtin->grammar, twin_kind, entry->value);
    bool shared = twin != NULL && strcmp(sv_string(&builtin->grammar, twin->name),
                                         sv_string(own, entry->name)) == 0;
    return cache(tables, &tables->members[entry - own->entries],
                 shared ? call_class(builtin, twin_kind, entry->value)
                        : call_class(tables, kind, entry->value));
}

PyObject *sv_mask(sv_tables *tables, uint32_t kind, uint32_t mask) {
    const sv_entry_row *entry = sv_find_value(&tables->grammar, kind, mask);
    return entry ? sv_member(tables, kind, entry, mask) : call_class(tables, kind, mask);
}
