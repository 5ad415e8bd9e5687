#include "records.h"

#define FIELD_NAME(record, field) #field,
#define DESCRIBE(record) {#record, {SV_FIELDS_OF_##record(FIELD_NAME, record)}},

static const struct {
    const char *name, *fields[SV_MAX_FIELDS + 1];
} KINDS[] = {SV_RECORDS(DESCRIBE)};

static_assert(SV_RECORD_KINDS <= SV_STATE_OBJECTS - SV_FIRST_RECORD, "the state has no room");

PyObject *sv_make(const sv_state *state, sv_record_kind kind, sv_form *form) {
    PyObject *record = state->objects[SV_FIRST_RECORD + kind];
    if (record != NULL) return sv_record_make(record, form);
    for (size_t at = 0; at < SV_MAX_FIELDS; at++) Py_XDECREF(form->values[at]);
    return PyErr_Format(PyExc_SystemError, "no class is registered as %s", KINDS[kind].name);
}

static PyObject *fields_of(size_t kind) {
    PyObject *fields = PyDict_New();
    bool ok = fields != NULL;
    for (const char *const *name = KINDS[kind].fields; ok && *name != NULL; name++)
        ok = PyDict_SetItemString(fields, *name, Py_None) == 0;
    return sv_keep_if(ok, fields);
}

PyObject *sv_register_record(PyObject *extension, PyObject *class) {
    sv_state *state = PyModule_GetState(extension);
    PyObject *name = PyObject_GetAttrString(class, "__name__");
    if (name == NULL) return NULL;
    size_t kind = 0;
    while (kind < SV_RECORD_KINDS && PyUnicode_CompareWithASCIIString(name, KINDS[kind].name) != 0)
        kind++;
    Py_DECREF(name);
    if (kind == SV_RECORD_KINDS) return PyErr_Format(PyExc_KeyError, "%R is no record", class);
    PyObject *fields = fields_of(kind);
    PyObject *record =
        fields ? PyObject_CallFunctionObjArgs(state->objects[SV_RECORD_TYPE], class, fields, NULL)
               : NULL;
    if (record == NULL) return sv_keep_if(false, fields);
    /* The first one stays, since another thread may be filling it. */
    if (sv_write_once(extension, (void **)&state->objects[SV_FIRST_RECORD + kind], record) !=
        record)
        Py_DECREF(record);
    return fields;
}
