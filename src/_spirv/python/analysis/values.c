#include "values.h"

#include "python/binary/instruction.h"

static void read_integer(PyObject *value, sv_specialization *given) {
    PyObject *integer = PyIndex_Check(value) ? PyNumber_Index(value) : NULL;
    if (integer == NULL) return;
    int overflow = 0;
    long long small = PyLong_AsLongLongAndOverflow(integer, &overflow);
    given->integer = overflow > 0 ? PyLong_AsUnsignedLongLong(integer) : (uint64_t)small;
    given->is_negative = overflow == 0 && small < 0;
    given->is_integer = overflow >= 0 && !PyErr_Occurred();
    Py_DECREF(integer);
}

/* What is no number suits no type, and the evaluator says so if a constant asks for it. */
static bool read_specialization(PyObject *value, sv_specialization *given) {
    given->real = PyFloat_AsDouble(value);
    given->is_real = !PyErr_Occurred();
    PyErr_Clear();
    read_integer(value, given);
    PyErr_Clear();
    PyObject *text = PyObject_ASCII(value);
    const char *bytes = text ? PyUnicode_AsUTF8AndSize(text, NULL) : NULL;
    if (bytes != NULL) PyOS_snprintf(given->text, sizeof given->text, "%s", bytes);
    Py_XDECREF(text);
    return bytes != NULL;
}

bool sv_constants_init(sv_constants *constants, sv_source *source, PyObject *specialization) {
    constants->module = sv_mapped(source);
    SV_TRY(constants->module != NULL);
    constants->annotations = sv_source_analysis(source, SV_ANALYSIS_ANNOTATIONS);
    SV_TRY(constants->annotations != NULL);
    if (PyDict_Size(specialization) == 0) return true;
    PyObject *items = PyDict_Items(specialization), *value;
    bool ok = items != NULL && PyList_Sort(items) == 0;
    for (Py_ssize_t at = 0; ok && at < PyList_Size(items); at++) {
        sv_specialization given = {0};
        ok = PyArg_ParseTuple(PyList_GetItem(items, at), "O&O", sv_to_word, &given.spec_id,
                              &value) &&
             read_specialization(value, &given);
        sv_append(&constants->specializations, &given, sizeof given);
    }
    Py_XDECREF(items);
    if (ok && constants->specializations.failed) PyErr_NoMemory();
    return ok && !constants->specializations.failed;
}

static PyObject *wide_number(sv_source *source, const sv_module *module, const sv_value *value) {
    sv_instruction constant = sv_instruction_at(module, value->number);
    if (constant.opcode != SV_OpConstant && constant.opcode != SV_OpSpecConstant)
        return PyLong_FromLong(0);
    PyObject *operands =
        sv_decode(source->tables, module, constant.start, constant.count, constant.opcode, 1);
    PyObject *number = operands ? PySequence_GetItem(operands, 0) : NULL;
    Py_XDECREF(operands);
    return number;
}

static PyObject *composite(const sv_constants *constants, const sv_value *value,
                           PyObject *objects) {
    PyObject *tuple = PyTuple_New(value->count);
    for (uint32_t at = 0; tuple != NULL && at < value->count; at++)
        PyTuple_SetItem(tuple, at,
                        Py_NewRef(PyList_GetItem(objects, sv_value_part(constants, value, at))));
    return tuple;
}

static PyObject *convert(sv_source *source, const sv_constants *constants, const sv_value *value,
                         PyObject *objects) {
    switch (value->kind) {
    case SV_VALUE_BOOL: return PyBool_FromLong(value->bits != 0);
    case SV_VALUE_NUMBER: return sv_number_object(value->format, value->bits);
    case SV_VALUE_WIDE_NUMBER: return wide_number(source, constants->module, value);
    case SV_VALUE_COMPOSITE:
    case SV_VALUE_REPEATED:
        /* One that is too large was refused, but stays among the values. */
        return value->count > SV_MAX_CONSTANT_PARTS ? SV_NOTHING
                                                    : composite(constants, value, objects);
    default: return SV_NOTHING;
    }
}

/* A value's parts come before it, so making all objects in order needs no recursion. */
PyObject *sv_value_object(sv_source *source, const sv_constants *constants, uint32_t index,
                          PyObject *objects) {
    if (!sv_has_parts(sv_value_at(constants, index)))
        return convert(source, constants, sv_value_at(constants, index), objects);
    for (uint32_t at = (uint32_t)PyList_Size(objects); at <= index; at++)
        if (!sv_list_add(objects, convert(source, constants, sv_value_at(constants, at), objects)))
            return NULL;
    return Py_NewRef(PyList_GetItem(objects, index));
}
