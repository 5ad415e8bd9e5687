/* An instruction's operands as Python values. */
#include "instruction.h"

#include "core/binary/walker.h"

#define STACK_ITEMS 32u

static PyObject *wide_integer(sv_instruction instruction, const sv_operand *operand) {
    size_t size = (size_t)operand->words * 4;
    PyObject *whole = PyObject_CallMethod((PyObject *)&PyLong_Type, "from_bytes", "y#s",
                                          instruction.bytes + (size_t)operand->at * 4,
                                          (Py_ssize_t)size, "little");
    uint32_t top = operand->format.width - 1;
    if (whole == NULL || !operand->format.is_signed ||
        !(sv_word(instruction, operand->at + top / 32) >> top % 32 & 1))
        return whole;
    PyObject *minus_one = PyLong_FromLong(-1);
    PyObject *sign = minus_one ? PyObject_CallMethod(minus_one, "__lshift__", "I", top) : NULL;
    PyObject *value = sign ? PyNumber_Or(whole, sign) : NULL;
    Py_DECREF(whole);
    Py_XDECREF(minus_one);
    Py_XDECREF(sign);
    return value;
}

PyObject *sv_number_object(sv_number_format format, uint64_t bits) {
    if (format.real) return PyFloat_FromDouble(sv_float_value(format.real, bits));
    if (format.is_signed) return PyLong_FromLongLong(sv_sign_extend(bits, format.width));
    return PyLong_FromUnsignedLongLong(bits & sv_low_bits(format.width));
}

static PyObject *number(sv_instruction instruction, const sv_operand *operand) {
    if (operand->format.width > 64) return wide_integer(instruction, operand);
    return sv_number_object(operand->format,
                            sv_number_bits(instruction, operand->at, operand->words));
}

static PyObject *value_of(sv_tables *tables, sv_instruction instruction,
                          const sv_operand *operand) {
    switch (operand->form) {
    case SV_FORM_ID: return sv_id(tables->state, operand->value);
    case SV_FORM_STRING:
        return sv_text((const char *)instruction.bytes + (size_t)operand->at * 4, operand->length);
    case SV_FORM_FLOAT:
    case SV_FORM_NUMBER:
    case SV_FORM_CASE: return number(instruction, operand);
    case SV_FORM_EXT_OPCODE:
    case SV_FORM_SPEC_OPCODE:
    case SV_FORM_VALUE_ENUM:
        return sv_member(tables, operand->kind, operand->entry, operand->value);
    default: break;
    }
    if (operand->form == SV_FORM_BIT_ENUM && operand->known)
        return sv_mask(tables, operand->kind, operand->value);
    return PyLong_FromUnsignedLong(operand->value);
}

SV_INLINE bool keep(PyObject **items, uint32_t *count, PyObject *item) {
    if (item != NULL) items[(*count)++] = item;
    return item != NULL;
}

/* Fills `items`, which has room for one a word. False with an exception, or if a map is needed. */
static bool walk_into(sv_tables *tables, const sv_module *module, sv_instruction instruction,
                      uint32_t first, PyObject **items, uint32_t *count) {
    const sv_entry_row *entry = sv_opcode_entry(module->grammar, instruction.opcode);
    uint32_t leading = sv_leading_ids(entry, instruction), result = sv_entry_result_word(entry);
    for (uint32_t at = first > result ? first : result + 1; at <= leading; at++)
        if (!keep(items, count, sv_id(tables->state, sv_load(instruction.bytes, at)))) return false;
    uint32_t kind = 0;
    const sv_entry_row *closing =
        first <= leading + 1
            ? sv_closing_enumerant(module->grammar, entry, instruction, leading, &kind)
            : NULL;
    if (closing != NULL)
        return keep(items, count, sv_member(tables, kind, closing, closing->value)) &&
               (closing->operand_count == 0 ||
                keep(items, count, PyLong_FromUnsignedLong(sv_word(instruction, leading + 2))));
    sv_error error;
    sv_walker walker;
    sv_walk_begin(&walker, module, instruction, &error);
    sv_walk_skip(&walker, leading);
    for (sv_operand operand; sv_walk(&walker, &operand);) {
        if (walker.used_definitions && module->starts == NULL) return false;
        if (operand.form < SV_FORM_ID || operand.at < first) continue;
        for (uint32_t word = operand.form == SV_FORM_OPAQUE ? operand.words : 1; word > 0; word--) {
            if (!keep(items, count, value_of(tables, instruction, &operand))) return false;
            operand.value = sv_word(instruction, ++operand.at);
        }
    }
    return !walker.failed || sv_raise(tables->state, &error);
}

static PyObject *decode_ids(sv_state *state, sv_instruction instruction, uint32_t first) {
    PyObject *tuple = PyTuple_New(instruction.count - first);
    bool ok = tuple != NULL;
    for (uint32_t at = first; ok && at < instruction.count; at++) {
        PyObject *id = sv_id(state, sv_load(instruction.bytes, at));
        ok = id != NULL && PyTuple_SetItem(tuple, at - first, id) == 0;
    }
    return ok ? tuple : sv_keep_if(false, tuple);
}

PyObject *sv_decode(sv_tables *tables, const sv_module *module, uint32_t start, uint32_t size,
                    uint32_t opcode, uint32_t first) {
    const sv_instruction instruction = {module->bytes + (size_t)start * 4, start, size, opcode};
    const sv_entry_row *entry = sv_opcode_entry(module->grammar, instruction.opcode);
    if (first == 1 && sv_has_only_ids(entry, instruction.count))
        return decode_ids(tables->state, instruction, sv_entry_result_word(entry) + 1);
    PyObject *stack[STACK_ITEMS];
    PyObject **items = instruction.count <= STACK_ITEMS
                           ? stack
                           : (PyObject **)malloc(instruction.count * sizeof(PyObject *));
    if (items == NULL) return PyErr_NoMemory();
    uint32_t count = 0;
    bool ok = walk_into(tables, module, instruction, first, items, &count);
    PyObject *tuple = ok ? PyTuple_New(count) : NULL;
    for (uint32_t at = 0; at < count; at++) {
        if (tuple) PyTuple_SetItem(tuple, at, items[at]);
        else Py_DECREF(items[at]);
    }
    if (items != stack) free((void *)items);
    return tuple != NULL || PyErr_Occurred() ? tuple : Py_NewRef(Py_None);
}
